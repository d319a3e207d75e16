//! The random mode: joined cubic Bezier legs around the target.

use std::f64::consts::{FRAC_PI_2, TAU};

use glam::DVec3;
use rand::RngExt;

use super::area::Volume;
use super::launch::{Launch, SLACK};
use super::{direction, rotate};
use crate::geometry::bezier;
use crate::random::Rng;

/// Without an area, legs of this length between waypoints within this radius keep every control point, and so the
/// whole curve, within 1 of the target.
const DEFAULT_LEG: f64 = 0.3;
const DEFAULT_RADIUS: f64 = 0.8;

pub(super) struct Wander {
    range: Range,
    /// The current leg's control points.
    controls: [DVec3; 4],
    /// Where the next leg ends.
    next: DVec3,
    /// Legs a second.
    rate: f64,
    /// From 0 to 1 along the current leg.
    progress: f64,
}

struct Range {
    area: Option<Volume>,
    leg_length: f64,
}

impl Range {
    /// The waypoint after `point`: up to a quarter turn off `heading`, or towards the target if that strays too far.
    fn waypoint_after(&self, point: DVec3, heading: DVec3, target: DVec3, rng: &mut Rng) -> DVec3 {
        let heading = direction(heading).unwrap_or(DVec3::Z);
        let side = if heading.y.abs() > 0.999 { heading.cross(DVec3::X) } else { DVec3::Y.cross(heading) };
        let axis = rotate(side.normalize(), heading, TAU * rng.random::<f64>());
        let candidate = point + self.leg_length * rotate(heading, axis, FRAC_PI_2 * rng.random::<f64>());
        let offset = candidate - target;
        if self.area.map_or(offset.length() <= DEFAULT_RADIUS, |area| area.is_in_range(offset)) {
            candidate
        } else {
            point + self.leg_length * direction(target - point).unwrap_or_default()
        }
    }

    /// The control point before `to` on the leg from `from`, and the waypoint after it.
    fn plan_leg(&self, from: DVec3, to: DVec3, target: DVec3, rng: &mut Rng) -> (DVec3, DVec3) {
        let next = self.waypoint_after(to, to - from, target, rng);
        (to - (next - from) / 6.0, next)
    }
}

impl Wander {
    pub(super) fn new(start: DVec3, heading: DVec3, launch: &Launch, rng: &mut Rng) -> Self {
        let leg_length = launch.area.map_or(DEFAULT_LEG, |area| area.size.max_element() / 2.0);
        let range = Range { area: launch.area, leg_length };
        let end = range.waypoint_after(start, heading, launch.target, rng);
        let (approach, next) = range.plan_leg(start, end, launch.target, rng);
        let rate = if leg_length > SLACK { launch.parameter / leg_length } else { 0.0 };
        Self { range, controls: [start, approach + (end - start) / 3.0, approach, end], next, rate, progress: 0.0 }
    }

    /// The position after `tick` more seconds. Time left over at the end of a leg is dropped.
    pub(super) fn advance(&mut self, tick: f64, target: DVec3, rng: &mut Rng) -> DVec3 {
        self.progress += tick * self.rate;
        if self.progress + SLACK < 1.0 {
            return bezier(self.controls, self.progress);
        }
        let [.., approach, end] = self.controls;
        let (next_approach, next) = self.range.plan_leg(end, self.next, target, rng);
        self.controls = [end, 2.0 * end - approach, next_approach, self.next];
        (self.next, self.progress) = (next, 0.0);
        end
    }
}
