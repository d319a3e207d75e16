//! Ways that are made of walks and links, on one map or across many.
//!
//! `planner` finds the cheapest over a graph of links, and asks for a walk only once it may be on that way. `footing`
//! says where the ground is at the end of a link, and `timetable` where a ship is.

mod footing;
mod planner;
#[cfg(test)]
mod tests;
mod timetable;

pub(crate) use footing::SCRAP_AREA;
pub use footing::{Footing, REACH};
pub use planner::{Crossing, Leg, Place, Planner, Walker};
pub use timetable::{Call, PathNode, Sailing, Timetable};
