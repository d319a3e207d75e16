//! From a clicked name to a place, and from there to what the player should do.
//!
//! Maps are only named here, so that the caller can load them between the steps:
//!
//! 1. [`ForcedRide::of`] says whether a task is ridden. If it is, [`ForcedRide::begin`] needs the map's curves.
//! 2. Otherwise [`Trip::plan`] finds the target, as [`resolve`] does alone.
//! 3. The caller takes the height of a [`Candidate`] that has none from the ground of its map.
//! 4. [`Trip::path_query`] is the path to find, and [`Trip::verdict`] judges its outcome.
//!
//! Positions stay in the game's own axes, as the tables hold them. Map names match in any ASCII letter case.

mod lookup;
mod plan;
mod tables;
#[cfg(test)]
mod tests;

pub use lookup::{Candidate, LiveObject, Lookup, RegionKind, Resolution, Source, TaskRegion, resolve};
pub use plan::{Action, ForcedRide, Trip, Verdict};
pub use tables::{CoordTable, ForcedTask, ForcedTasks, Key, Tables, TaskNpcs};

fn same_map(a: &str, b: &str) -> bool {
    // Names are nearly always spelled alike, and the exact test is the quicker.
    a == b || a.eq_ignore_ascii_case(b)
}
