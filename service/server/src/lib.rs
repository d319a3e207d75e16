//! Waypost: a stateless gRPC navigation service for game servers and bots.
//!
//! **Internal:** this library is the body of the `waypost` binary. Programs should use `waypost-client`.
//!
//! A request goes `serve` (admit, authenticate, count) -> `rpc` (validate, convert) -> `catalog` (get the loaded
//! map) -> `work` (run the engine) -> `rpc` (encode), and never back.

mod asset;
mod catalog;
mod cli;
mod data;
mod demo;
mod error;
mod json;
mod logs;
mod picture;
mod rpc;
mod serve;
mod settings;
mod sources;
mod work;

use std::process::ExitCode;

use clap::Parser;
#[cfg(feature = "fuzzing")]
pub use serve::fuzzing;

/// Does what the command line asks.
#[doc(hidden)]
pub fn run() -> ExitCode {
    cli::Cli::parse().run().unwrap_or_else(|error| {
        eprintln!("waypost: {error:#}");
        ExitCode::from(2)
    })
}
