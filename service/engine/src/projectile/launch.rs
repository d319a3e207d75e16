//! What every mode of motion starts from.

use std::f64::consts::TAU;

use glam::{DVec3, dvec3};
use rand::RngExt;

use super::area::Volume;
use crate::random::Rng;

const BASE_SPEED: f64 = 20.0;

/// Keeps rounding from putting off an arrival that falls exactly on a tick.
pub(super) const SLACK: f64 = 1e-9;

/// What is known at a launch.
pub(super) struct Launch {
    pub(super) source: DVec3,
    pub(super) target: DVec3,
    /// Above zero.
    pub(super) fly_time: f64,
    pub(super) parameter: f64,
    pub(super) clustered: bool,
    pub(super) area: Option<Volume>,
}

impl Launch {
    pub(super) fn area_offset(&self, rng: &mut Rng) -> DVec3 {
        self.area.map_or(DVec3::ZERO, |area| area.draw(self.target - self.source, rng))
    }

    /// A level offset for a member of a cluster, denser towards the centre.
    pub(super) fn scatter(&self, rng: &mut Rng) -> DVec3 {
        if !self.clustered {
            return DVec3::ZERO;
        }
        let (sin, cos) = (TAU * rng.random::<f64>()).sin_cos();
        dvec3(cos, 0.0, sin) * self.parameter * rng.random::<f64>()
    }

    /// The base speed, or as much more as meets the deadline.
    pub(super) fn cruise_speed(&self, distance: f64) -> f64 {
        BASE_SPEED.max(distance / self.fly_time)
    }
}
