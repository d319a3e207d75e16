//! Compiles the C++ side of the Recast and Detour peers, each `.cpp` file in `peers/`.

fn main() {
    println!("cargo::rerun-if-changed=peers");
    #[cfg(feature = "recast")]
    {
        let files = std::fs::read_dir("peers").expect("the peers folder").flatten().map(|entry| entry.path());
        cc::Build::new()
            .cpp(true)
            .include("/usr/include/recastnavigation")
            .files(files.filter(|path| path.extension().is_some_and(|extension| extension == "cpp")))
            .compile("peers");
        println!("cargo::rustc-link-lib=Detour");
        println!("cargo::rustc-link-lib=Recast");
    }
}
