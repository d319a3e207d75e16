//! The costs of avoid shapes, as a search counts them.

use glam::DVec3;

use crate::space::Shape;

/// Costs above this are not told apart, which keeps lengths visible beside them in single precision.
const MAX_COST: f64 = 1e4;

pub(super) fn bounded_cost(cost: f64) -> f32 {
    cost.min(MAX_COST) as f32
}

/// What the last stretch to a target must cost beyond its length. A search that did not expect it would try every
/// other place on the map before paying.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Surcharge {
    extra: f32,
    depth: f32,
}

impl Surcharge {
    /// From the costed shape around `target` that adds most to any way of reaching it.
    pub(super) fn new(shapes: &[(Shape, f64)], target: DVec3) -> Self {
        let surcharges = shapes.iter().filter(|(shape, cost)| cost.is_finite() && shape.contains(target));
        let surcharges = surcharges.map(|(shape, cost)| {
            let depth = match shape {
                Shape::Sphere(sphere) => sphere.radius - sphere.center.distance(target),
                Shape::Bounds(bounds) => (target - bounds.min).min(bounds.max - target).min_element(),
            };
            Self { extra: bounded_cost(*cost) - 1.0, depth: depth as f32 }
        });
        surcharges.max_by(|a, b| a.over(f32::MAX).total_cmp(&b.over(f32::MAX))).unwrap_or_default()
    }

    /// From a point at `distance` from the target.
    pub(super) fn over(self, distance: f32) -> f32 {
        self.extra * distance.min(self.depth)
    }
}
