//! Waypost: a stateless gRPC navigation service for game servers and bots.
//!
//! A request goes [`serve`] (admit, authenticate, count) -> [`rpc`] (validate, convert) -> [`catalog`] (get the
//! loaded map) -> [`work`] (run the engine) -> [`rpc`] (encode), and never back.

mod catalog;
mod cli;
mod data;
mod demo;
mod error;
mod json;
mod picture;
mod rpc;
mod serve;
mod settings;
mod telemetry;
mod work;

use std::process::ExitCode;

use clap::Parser;

/// A short call makes dozens of small allocations, for which this is quicker than the system's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    match cli::Cli::parse().run() {
        Ok(status) => status,
        Err(error) => {
            eprintln!("waypost: {error:#}");
            ExitCode::from(2)
        }
    }
}
