//! The deployment files, with the real programs that read them.
//!
//! They are ignored unless asked for: `PATH="$(.ci/deploy-tools):$PATH" cargo test deploy:: -- --ignored`.
#![cfg(unix)]

mod chart;
mod cluster;
mod compose;
mod monitoring;
mod programs;
mod proxy;
