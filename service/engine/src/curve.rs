//! Authored Bezier curves, and rides along them.
//!
//! A [`CurveRecord`] is what a file says. A [`CurveBank`] checks records and finds them by id, and a [`Ride`] gives
//! the pose at any elapsed time. Positions are the file's own, Y up, and are never converted.

mod bank;
mod record;
mod ride;
mod segment;
#[cfg(test)]
pub(crate) mod tests;

use std::fmt;

pub use bank::{Curve, CurveBank};
pub use record::{CurvePoint, CurveRecord, NO_CURVE, SegmentRecord};
pub use ride::{Pacing, Ride, RideOptions, Sample};

use crate::budget::Interrupted;
use crate::times::TooManySamples;

/// The two ways to name a curve.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CurveId {
    /// The id that tasks and chains use. Most server curves have none.
    Global(i32),
    /// The id that the map editor gave it.
    Object(i32),
}

impl fmt::Display for CurveId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Global(id) => write!(formatter, "global id {id}"),
            Self::Object(id) => write!(formatter, "object id {id}"),
        }
    }
}

/// A curve, or a whole file of them, that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}: {cause}")]
pub struct Damage {
    /// The name that the bank was given for the file.
    pub file: String,
    /// Which curve, and what is wrong with it.
    pub cause: String,
}

/// Why there is no ride.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum CurveError {
    /// No file of the bank has the id.
    #[error("no curve has {id}{}", suggestion(.near))]
    NotFound {
        /// What was asked for.
        id: CurveId,
        /// The ids of the same kind on either side of it.
        near: Vec<i32>,
    },
    /// The curve, one in its chain, or a file that might hold it is damaged.
    #[error(transparent)]
    Damaged(#[from] Damage),
    /// The speed is zero, negative or not finite.
    #[error("the speed must be finite and above 0")]
    BadSpeed,
    /// The duration does not fit in 32 bits.
    #[error("the speed is too low: the ride would last more than {} ms", u32::MAX)]
    TooSlow,
    /// The times come to more samples than allowed.
    #[error(transparent)]
    TooManySamples(#[from] TooManySamples),
    /// Nobody is waiting for the answer any more.
    #[error(transparent)]
    Interrupted(#[from] Interrupted),
}

fn suggestion(near: &[i32]) -> String {
    let ids: Vec<_> = near.iter().map(i32::to_string).collect();
    if ids.is_empty() { String::new() } else { format!("; did you mean {}?", ids.join(" or ")) }
}
