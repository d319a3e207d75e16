//! Readers for the files that Waypost serves: bytes in, checked engine types out. One module a format.
//!
//! **Internal:** this crate is published only so that the `waypost` binary can be built, and any release may
//! change it.
//!
//! A reader never panics or hangs, and checks each size against the bytes present before it allocates. Some modules
//! also write their format, which is how the tests and the demo world get files of their own.

// Lets the unit tests share a file with the support crate.
#[cfg(test)]
extern crate self as waypost_formats;

mod binary;
mod dump;
mod error;
#[cfg(test)]
mod testing;

pub mod collision;
pub mod curves;
pub mod eqemu;
pub mod folder;
pub mod links;
pub mod movemap;
pub mod movingai;
pub mod navmesh;
pub mod obj;
pub mod patrols;
pub mod tables;
pub mod text;
pub mod vmap;
pub mod vmo;
pub mod voxels;

pub use error::ReadError;
