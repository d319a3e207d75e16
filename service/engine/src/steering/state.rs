//! What the caller carries from one call to the next.

use std::f64::consts::FRAC_PI_2;

use glam::{DQuat, DVec3};

use super::{FlightError, require};
use crate::geometry::is_within;
use crate::query::PathOutcome;

/// The least time between plans for a moving target.
pub(super) const REPATH_COOLDOWN_MS: u32 = 500;
/// No coordinate or speed may be larger, which keeps every product finite.
const MAX_MAGNITUDE: f64 = 1e9;
/// How far the length of an orientation may be from 1.
const UNIT_TOLERANCE: f64 = 0.01;

/// What an agent is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlightStatus {
    /// It has no path: it has arrived, was cancelled or has had no destination. It may still be coasting.
    Idle,
    /// It is following a path.
    Moving,
    /// Its last plan found no path.
    Failed,
}

/// Everything about an agent that lasts between calls. Each number may be rounded to `f32` on the way.
#[derive(Clone, Debug, PartialEq)]
pub struct FlightState {
    /// The visible position.
    pub position: DVec3,
    /// The velocity of the visible position.
    pub velocity: DVec3,
    /// Turns +X to the nose and +Y to the top, bank included.
    pub orientation: DQuat,
    /// Radians of lean into a turn, positive in a turn that is positive about +Y.
    pub bank: f64,
    /// From the start of the segment being flown to the end. Empty unless moving.
    pub path: Vec<DVec3>,
    /// On the first segment of `path`. Without it, the agent is at the start of `path`, or else at `position`.
    pub path_position: Option<DVec3>,
    /// The distance along that segment. It keeps steps that are too small to change a rounded `path_position`.
    pub path_progress: f64,
    /// The speed of the path position.
    pub path_speed: f64,
    /// Whether `path` is a direct move, which is not checked against the map.
    pub direct: bool,
    /// The destination of the last plan.
    pub planned_target: Option<DVec3>,
    /// Until a tracked target may earn a new plan.
    pub repath_cooldown_ms: u32,
    /// Why the last plan failed, if it did. Any `path` then only leads out of an obstacle.
    pub failure: Option<PathOutcome>,
}

impl FlightState {
    /// What the agent is doing.
    pub fn status(&self) -> FlightStatus {
        match (self.failure, self.path.is_empty()) {
            (_, false) => FlightStatus::Moving,
            (Some(_), true) => FlightStatus::Failed,
            (None, true) => FlightStatus::Idle,
        }
    }

    pub(super) fn check(&self) -> Result<(), FlightError> {
        for (field, vectors) in [
            ("state.position", &[self.position][..]),
            ("state.velocity", &[self.velocity]),
            ("state.path", &self.path),
            ("state.path_position", self.path_position.as_slice()),
            ("state.planned_target", self.planned_target.as_slice()),
        ] {
            let in_range = vectors.iter().all(|&vector| is_within(vector, MAX_MAGNITUDE));
            require(in_range, field, "must be finite and in range")?;
        }
        for (field, value) in [("state.path_progress", self.path_progress), ("state.path_speed", self.path_speed)] {
            require((0.0..=MAX_MAGNITUDE).contains(&value), field, "must be finite and not negative")?;
        }
        let is_unit = (self.orientation.length() - 1.0).abs() <= UNIT_TOLERANCE;
        require(is_unit, "state.orientation", "must be a unit quaternion")?;
        require(self.bank.abs() as f32 <= FRAC_PI_2 as f32, "state.bank", "must be within pi / 2 of 0")?;
        require(self.repath_cooldown_ms <= REPATH_COOLDOWN_MS, "state.repath_cooldown_ms", "must be at most 500")?;
        require(self.failure != Some(PathOutcome::Complete), "state.failure", "must be a failure")
    }
}
