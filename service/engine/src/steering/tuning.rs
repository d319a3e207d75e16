//! How an agent flies.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_6, PI};

use super::{FlightError, require};

/// No setting may be larger, which keeps every product finite.
const MAX_MAGNITUDE: f64 = 1e6;
/// No setting that must be above zero may be smaller.
const MIN_MAGNITUDE: f64 = 1e-6;
/// The share of its speed that an agent keeps in the sharpest turn.
const TURNING_SHARE: f64 = 0.05;
/// Braking slows an agent to this speed and no further, so that it arrives.
const CREEP_SPEED: f64 = 0.5;

/// How an agent flies. Distances are in map units, times in seconds and angles in radians.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tuning {
    /// The cruising speed. Above 0.
    pub speed: f64,
    /// Above 0.
    pub acceleration: f64,
    /// Above 0.
    pub deceleration: f64,
    /// The flight is over this far along the path from its end. Zero or more.
    pub reached_distance: f64,
    /// The nose aims this far along the path from the path position. At least 0.1.
    pub look_ahead_distance: f64,
    /// Farther than this from the path position, the visible position is pulled back. At least 0.1.
    pub max_path_offset: f64,
    /// How quickly it is pulled back, as a rate of decay. Zero or more.
    pub corridor_correction_rate: f64,
    /// Above 0.
    pub max_turn_rate: f64,
    /// The bank, as a multiple of the angle turned in a sixtieth of a second. Below 0, it leans out of turns.
    pub bank_amount: f64,
    /// From 0 to a right angle.
    pub max_bank_angle: f64,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            speed: 5.0,
            acceleration: 3.0,
            deceleration: 8.0,
            reached_distance: 1.0,
            look_ahead_distance: 3.0,
            max_path_offset: 3.0,
            corridor_correction_rate: 8.0,
            max_turn_rate: PI,
            bank_amount: 3.0,
            max_bank_angle: FRAC_PI_6,
        }
    }
}

impl Tuning {
    pub(super) fn check(&self) -> Result<(), FlightError> {
        let positive = (MIN_MAGNITUDE..=MAX_MAGNITUDE, "must be above 0 and at most 1,000,000");
        let not_negative = (0.0..=MAX_MAGNITUDE, "must be from 0 to 1,000,000");
        let distance = (0.1..=MAX_MAGNITUDE, "must be from 0.1 to 1,000,000");
        let any = (-MAX_MAGNITUDE..=MAX_MAGNITUDE, "must be within 1,000,000 of 0");
        // A right angle is slightly larger in single precision.
        let acute = (0.0..=f64::from(FRAC_PI_2 as f32), "must be from 0 to pi / 2");
        [
            ("tuning.speed", self.speed, &positive),
            ("tuning.acceleration", self.acceleration, &positive),
            ("tuning.deceleration", self.deceleration, &positive),
            ("tuning.reached_distance", self.reached_distance, &not_negative),
            ("tuning.look_ahead_distance", self.look_ahead_distance, &distance),
            ("tuning.max_path_offset", self.max_path_offset, &distance),
            ("tuning.corridor_correction_rate", self.corridor_correction_rate, &not_negative),
            ("tuning.max_turn_rate", self.max_turn_rate, &positive),
            ("tuning.bank_amount", self.bank_amount, &any),
            ("tuning.max_bank_angle", self.max_bank_angle, &acute),
        ]
        .into_iter()
        .try_for_each(|(field, value, (range, problem))| require(range.contains(&value), field, problem))
    }

    /// The distance needed to brake from cruising speed to rest.
    pub(super) fn braking_distance(&self) -> f64 {
        self.speed.powi(2) / (2.0 * self.deceleration)
    }

    /// The speed to aim for, with `angle` still to turn and `remaining` still to fly.
    pub(super) fn wanted_speed(&self, angle: f64, remaining: f64) -> f64 {
        let speed = self.speed * (1.0 - angle / FRAC_PI_2).clamp(TURNING_SHARE, 1.0);
        let share = remaining / self.braking_distance();
        if share < 1.0 { (speed * share).max(CREEP_SPEED.min(self.speed)) } else { speed }
    }

    /// `speed` after `seconds` of changing towards `wanted`.
    pub(super) fn ramp(&self, speed: f64, wanted: f64, seconds: f64) -> f64 {
        wanted.min(speed + self.acceleration * seconds).max(speed - self.deceleration * seconds)
    }
}
