//! Whole answers, built from the [`Space`](crate::space::Space) interface alone.

mod distances;
mod path;
mod points;
mod sight;
mod smooth;
mod stop_short;

pub use distances::{Distance, DistanceQuery, distances_from};
pub(crate) use path::snap_goal;
pub use path::{Path, PathOutcome, PathQuery, PathShape, between, find_path, find_path_by_sight};
pub use points::{RandomPoints, RandomQuery, random_points};
