//! Compiles the schema into messages, without `protoc`.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use prost::Message;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=waypost");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut files = fs::read_dir("waypost/v1")?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    files.sort();
    let schema = protox::compile(files, ["."])?;
    fs::write(out.join("schema.bin"), schema.encode_to_vec())?;

    // Enums gain values in later releases.
    prost_build::Config::new().enum_attribute(".", "#[non_exhaustive]").compile_fds(schema)?;
    Ok(())
}
