//! Compiles the schema without `protoc`: messages and server traits apart, so that the client can offer only messages.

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

    let generate = |folder: &str| -> std::io::Result<_> {
        fs::create_dir_all(out.join(folder))?;
        Ok(tonic_prost_build::configure().out_dir(out.join(folder)).build_client(false))
    };
    // Enums gain values in later releases.
    generate("messages")?.build_server(false).enum_attribute(".", "#[non_exhaustive]").compile_fds(schema.clone())?;
    generate("servers")?
        .codec_path("crate::codec::Guarded")
        .extern_path(".waypost.v1", "crate::v1")
        .compile_fds(schema)?;
    Ok(())
}
