//! The readers and the engine on real game files, which are not part of the repository.
//!
//! Each test is ignored unless asked for: `WAYPOST_TEST_DATA=<folder> cargo test -- --ignored`.
#![allow(clippy::unwrap_used)]

mod collision;
mod curves;
mod decks;
mod grids;
mod meshes;
mod patrols;
mod tables;
mod voxels;

use std::path::PathBuf;

/// A path in the data folder. Odd files and expected answers lie beside it, in `../samples` and `../cases`.
fn data(relative: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("WAYPOST_TEST_DATA").expect("WAYPOST_TEST_DATA names the data folder"))
        .join(relative)
}

fn read(relative: &str) -> Vec<u8> {
    std::fs::read(data(relative)).unwrap_or_else(|error| panic!("{relative}: {error}"))
}
