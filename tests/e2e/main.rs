//! The real binary, on ephemeral loopback ports, called through the client crate.
//!
//! Tests on real game files are ignored unless asked for: `WAYPOST_TEST_DATA=<folder> cargo test -- --ignored`.
#![allow(clippy::unwrap_used)]

mod author;
mod catalog;
mod cli;
mod client;
mod collision;
mod decks;
mod demo;
mod deploy;
mod errors;
mod flight;
mod folders;
mod harness;
mod journeys;
mod lifecycle;
mod manual;
mod meshes;
mod modes;
mod passengers;
mod paths;
mod patrols;
mod points;
mod projectiles;
mod quests;
mod random_requests;
mod released;
mod reload;
mod security;
mod strain;
mod viewer;
