//! The real binary, on ephemeral loopback ports, called through the client crate.
//!
//! Tests on real game files are ignored unless asked for: `WAYPOST_TEST_DATA=<folder> cargo test -- --ignored`.
#![allow(clippy::unwrap_used)]

mod catalog;
mod client;
mod demo;
mod errors;
mod harness;
mod lifecycle;
mod paths;
mod points;
mod reload;
mod security;
