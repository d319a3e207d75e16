//! The geometry of one cubic piece: its points, its arc length and the way a rider faces.

use glam::DVec3;

use crate::geometry;

/// Equal steps of the parameter, at each of which the arc length is kept.
const STEPS: usize = 16;

/// Three-point Gauss-Legendre nodes and weights on 0 to 1.
const QUADRATURE: [(f64, f64); 3] =
    [(0.112_701_665_379_258_3, 5.0 / 18.0), (0.5, 8.0 / 18.0), (0.887_298_334_620_741_7, 5.0 / 18.0)];

/// A cubic Bezier, whose parameter `u` runs from 0 to 1.
#[derive(Clone, Debug)]
pub(super) struct Bezier {
    controls: [DVec3; 4],
    /// The arc length at the end of each step.
    distances: [f64; STEPS],
}

impl Bezier {
    pub(super) fn new(controls: [DVec3; 4]) -> Self {
        let mut bezier = Self { controls, distances: [0.0; STEPS] };
        let mut distance = 0.0;
        for step in 0..STEPS {
            distance += bezier.arc(step as f64 / STEPS as f64, (step + 1) as f64 / STEPS as f64);
            bezier.distances[step] = distance;
        }
        bezier
    }

    pub(super) fn length(&self) -> f64 {
        self.distances[STEPS - 1]
    }

    pub(super) fn position(&self, u: f64) -> DVec3 {
        geometry::bezier(self.controls, u)
    }

    /// The parameter that lies `distance` along the arc.
    pub(super) fn parameter_at(&self, distance: f64) -> f64 {
        let step = self.distances.partition_point(|&end| end <= distance);
        let Some(&end) = self.distances.get(step) else { return 1.0 };
        let start = step.checked_sub(1).map_or(0.0, |previous| self.distances[previous]);
        let (wanted, span) = (distance - start, end - start);
        let from = step as f64 / STEPS as f64;
        let mut low = from;
        let mut high = from + 1.0 / STEPS as f64;
        let mut u = low + (high - low) * wanted / span;
        // Newton's method, with bisection where the curve stalls and a step would leave the bracket.
        for _ in 0..20 {
            let excess = self.arc(from, u) - wanted;
            if excess.abs() <= span * 1e-6 {
                break;
            }
            *(if excess > 0.0 { &mut high } else { &mut low }) = u;
            let next = u - excess / self.rate(u);
            u = if low < next && next < high { next } else { low.midpoint(high) };
        }
        u
    }

    /// Arc length for each unit of the parameter.
    fn rate(&self, u: f64) -> f64 {
        let ([a, b, c, d], v) = (self.controls, 1.0 - u);
        3.0 * ((b - a) * (v * v) + (c - b) * (2.0 * v * u) + (d - c) * (u * u)).length()
    }

    fn arc(&self, from: f64, to: f64) -> f64 {
        let width = to - from;
        QUADRATURE.iter().map(|(node, weight)| weight * self.rate(from + width * node)).sum::<f64>() * width
    }
}

/// A checked piece of a curve.
#[derive(Clone, Debug)]
pub(super) struct Segment {
    pub(super) bezier: Bezier,
    pub(super) stored_length: f32,
    /// The unit direction at the head.
    facing: DVec3,
    /// The unit direction a quarter turn on from `facing`, towards the tail's.
    sideways: DVec3,
    /// Radians from the head's direction to the tail's.
    turn: f64,
    /// A level unit direction, for when the rider faces straight up or down.
    heading: DVec3,
}

impl Segment {
    /// A direction that is zero or not finite is replaced by the tangent.
    pub(super) fn new(controls: [DVec3; 4], directions: [DVec3; 2], stored_length: f32) -> Self {
        let [a, b, c, d] = controls;
        let facing = first_unit([directions[0], b - a, c - a, d - a]);
        let last = first_unit([directions[1], d - c, d - b, d - a, facing]);
        let heading = first_unit([facing, last, d - a].map(|direction| direction.with_y(0.0)));
        let across = last.reject_from_normalized(facing);
        // An about-turn has no plane of its own, and is made on the level.
        let sideways = first_unit([across, DVec3::Y.cross(facing), heading]);
        let turn = across.length().atan2(facing.dot(last));
        Self { bezier: Bezier::new(controls), stored_length, facing, sideways, turn, heading }
    }

    /// Unit forward and up. Forward turns at an even rate between the stored directions, whatever the tangent does.
    pub(super) fn orientation(&self, u: f64, reverse: bool, level: bool) -> (DVec3, DVec3) {
        let (sin, cos) = (u * self.turn).sin_cos();
        let forward = self.facing * cos + self.sideways * sin;
        let heading = unit(forward.with_y(0.0)).unwrap_or(self.heading);
        let (forward, up) = if level { (heading, DVec3::Y) } else { (forward, forward.cross(DVec3::Y.cross(heading))) };
        (if reverse { -forward } else { forward }, up)
    }
}

/// `None` for what is too short to be more than rounding.
fn unit(vector: DVec3) -> Option<DVec3> {
    let length = vector.length();
    (length.is_finite() && length > 1e-6).then(|| vector / length)
}

fn first_unit<const N: usize>(choices: [DVec3; N]) -> DVec3 {
    choices.into_iter().find_map(unit).unwrap_or(DVec3::Z)
}
