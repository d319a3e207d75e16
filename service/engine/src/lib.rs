//! Geometry and search for Waypost. No files, no async, no protobuf.
//!
//! **Internal:** this crate is published only so that the `waypost` binary can be built, and any release may
//! change it. Programs should use `waypost-client`.
//!
//! Everything here is in one frame, Y up, in doubles; [`frame`] converts to and from a game's. Grids, meshes,
//! voxels and volumes implement [`space::Space`], and [`query`] builds whole answers from that interface.

pub mod bake;
pub mod budget;
mod bvh;
pub mod collision;
pub mod curve;
pub mod deck;
pub mod frame;
pub mod geometry;
pub mod grid;
pub mod journey;
pub mod mesh;
pub mod patrol;
pub mod projectile;
pub mod query;
mod queued;
pub mod random;
pub mod resolve;
pub mod space;
pub mod steering;
pub mod times;
pub mod volume;
pub mod voxel;
