//! Shapes and measures that every kind of map uses.

use std::collections::BinaryHeap;

use glam::{DVec2, DVec3, Vec3Swizzles, dvec3};

/// A box along the axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The low corner.
    pub min: DVec3,
    /// The high corner.
    pub max: DVec3,
}

impl Bounds {
    /// Holds nothing; the start of a fold over [`Bounds::union`].
    pub const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    /// The smallest box around some points.
    pub fn around(points: impl IntoIterator<Item = DVec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, |bounds, point| bounds.union(Self { min: point, max: point }))
    }

    /// The smallest box around both.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// What both share. If that is nothing, the result is inside out.
    #[must_use]
    pub(crate) fn overlap(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    /// How far it reaches from the origin along each axis.
    pub(crate) fn reach(&self) -> DVec3 {
        self.min.abs().max(self.max.abs())
    }

    /// This box with `margin` added on every side.
    #[must_use]
    pub fn grown(self, margin: f64) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    /// Whether `point` is inside or on the surface.
    pub fn contains(&self, point: DVec3) -> bool {
        point.cmpge(self.min).all() && point.cmple(self.max).all()
    }

    /// Whether the boxes overlap or touch.
    pub(crate) fn touches(&self, other: &Self) -> bool {
        self.min.cmple(other.max).all() && other.min.cmple(self.max).all()
    }

    /// Its point that is nearest `point`.
    pub(crate) fn nearest(&self, point: DVec3) -> DVec3 {
        point.max(self.min).min(self.max)
    }

    /// From `point` to its nearest point.
    pub(crate) fn distance(&self, point: DVec3) -> f64 {
        self.nearest(point).distance(point)
    }

    /// From `point` to its farthest corner.
    pub(crate) fn farthest_distance(&self, point: DVec3) -> f64 {
        (point - self.min).max(self.max - point).length()
    }

    /// Zero if it is inside out.
    pub(crate) fn volume(&self) -> f64 {
        (self.max - self.min).max(DVec3::ZERO).element_product()
    }

    /// The part of a segment strictly inside, as fractions of the way from `from` to `to`.
    pub fn clip(&self, from: DVec3, to: DVec3) -> Option<(f64, f64)> {
        let (mut enter, mut leave) = (0.0_f64, 1.0_f64);
        for axis in 0..3 {
            let start = from[axis];
            let step = to[axis] - from[axis];
            if step == 0.0 {
                if start <= self.min[axis] || start >= self.max[axis] {
                    return None;
                }
                continue;
            }
            let (low, high) = ((self.min[axis] - start) / step, (self.max[axis] - start) / step);
            enter = enter.max(low.min(high));
            leave = leave.min(low.max(high));
        }
        (enter < leave).then_some((enter, leave))
    }
}

/// A ball.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sphere {
    /// Its middle.
    pub center: DVec3,
    /// Zero or more.
    pub radius: f64,
}

impl Sphere {
    /// The part of a segment strictly inside, as fractions of the way from `from` to `to`.
    pub(crate) fn clip(&self, from: DVec3, to: DVec3) -> Option<(f64, f64)> {
        let (step, offset) = (to - from, from - self.center);
        let a = step.length_squared();
        let half_b = offset.dot(step);
        let c = offset.length_squared() - self.radius.powi(2);
        if a == 0.0 {
            return (c < 0.0).then_some((0.0, 1.0));
        }
        let root = (half_b * half_b - a * c).max(0.0).sqrt();
        let (enter, leave) = (((-half_b - root) / a).max(0.0), ((-half_b + root) / a).min(1.0));
        (enter < leave).then_some((enter, leave))
    }
}

/// Whether every coordinate is within `limit` of 0, which a NaN is not.
pub(crate) fn is_within(point: DVec3, limit: f64) -> bool {
    point.abs().cmple(DVec3::splat(limit)).all()
}

/// `point` as it will be after crossing the wire.
pub(crate) fn rounded(point: DVec3) -> DVec3 {
    point.as_vec3().as_dvec3()
}

/// A point in plan view, put at `height`.
#[inline]
pub(crate) fn lift(point: DVec2, height: f64) -> DVec3 {
    dvec3(point.x, height, point.y)
}

/// The distance in plan view, leaving out height.
pub fn plan_distance(a: DVec3, b: DVec3) -> f64 {
    a.xz().distance(b.xz())
}

/// The 3D length of a line through `points`.
pub fn length(points: impl IntoIterator<Item = DVec3>) -> f64 {
    let mut points = points.into_iter();
    let Some(first) = points.next() else { return 0.0 };
    points.fold((0.0, first), |(total, last), point| (total + last.distance(point), point)).0
}

/// The mean cost along a segment. Each of `parts` is a range of fractions of it, with a cost of at least 1. Where
/// parts overlap the highest cost applies, and outside them all the cost is 1.
pub(crate) fn mean_cost(parts: &[((f64, f64), f64)]) -> f64 {
    let mut ends: Vec<f64> = parts.iter().flat_map(|&((enter, leave), _)| [enter, leave]).collect();
    ends.sort_by(f64::total_cmp);
    let mut waiting = parts.to_vec();
    waiting.sort_by(|((one, _), _), ((other, _), _)| other.total_cmp(one));
    // The costs, whose bits are in order, of the parts that have begun. Each has where it ends.
    let mut begun = BinaryHeap::new();
    let extra = ends.windows(2).map(|piece| {
        while let Some(((_, leave), cost)) = waiting.pop_if(|((enter, _), _)| *enter <= piece[0]) {
            begun.push((cost.to_bits(), leave.to_bits()));
        }
        while begun.peek().is_some_and(|&(_, leave)| f64::from_bits(leave) <= piece[0]) {
            begun.pop();
        }
        begun.peek().map_or(0.0, |&(cost, _)| f64::from_bits(cost) - 1.0) * (piece[1] - piece[0])
    });
    1.0 + extra.sum::<f64>()
}

/// The point of a cubic Bezier curve at the parameter `u`, from 0 to 1.
pub(crate) fn bezier([a, b, c, d]: [DVec3; 4], u: f64) -> DVec3 {
    let v = 1.0 - u;
    a * (v * v * v) + b * (3.0 * v * v * u) + c * (3.0 * v * u * u) + d * (u * u * u)
}

/// Leaves in `clipped` the part of a convex `polygon` where `inside` is not negative.
pub(crate) fn clip_polygon(polygon: &[DVec3], inside: impl Fn(DVec3) -> f64, clipped: &mut Vec<DVec3>) {
    clipped.clear();
    for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        let (here, there) = (inside(from), inside(to));
        if here >= 0.0 {
            clipped.push(from);
        }
        if (here >= 0.0) != (there >= 0.0) {
            clipped.push(from.lerp(to, here / (here - there)));
        }
    }
}

/// Which points of a ground profile to keep, so that the line through them stays within `tolerance` of all of them
/// in height. The profile is straight in plan view. Returns rising indices that include both ends.
pub(crate) fn simplify_profile(profile: &[DVec3], tolerance: f64) -> Vec<usize> {
    let Some(&origin) = profile.first() else { return Vec::new() };
    let mut kept = vec![0];
    // The slopes from the last kept point that pass within the tolerance of every point since.
    let (mut low, mut high) = (f64::NEG_INFINITY, f64::INFINITY);
    let mut anchor = 0;
    let mut index = 1;
    while index < profile.len() {
        let run = (plan_distance(origin, profile[index]) - plan_distance(origin, profile[anchor])).max(1e-9);
        let rise = profile[index].y - profile[anchor].y;
        if (low..=high).contains(&(rise / run)) || index == anchor + 1 {
            low = low.max((rise - tolerance) / run);
            high = high.min((rise + tolerance) / run);
            index += 1;
        } else {
            anchor = index - 1;
            kept.push(anchor);
            (low, high) = (f64::NEG_INFINITY, f64::INFINITY);
        }
    }
    if profile.len() > 1 {
        kept.push(profile.len() - 1);
    }
    kept
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn a_segment_is_clipped_to_the_inside_of_a_shape() {
        let from = dvec3(-4.0, 0.0, 0.0);
        let to = dvec3(4.0, 0.0, 0.0);
        let cube = Bounds { min: DVec3::splat(-2.0), max: DVec3::splat(2.0) };
        let ball = Sphere { center: DVec3::ZERO, radius: 2.0 };
        assert_eq!(cube.clip(from, to), Some((0.25, 0.75)));
        assert_eq!(ball.clip(from, to), Some((0.25, 0.75)));
        let grazing = dvec3(0.0, 2.0, 0.0);
        assert_eq!(cube.clip(from + grazing, to + grazing), None);
        assert_eq!(ball.clip(from + grazing, to + grazing), None);
    }

    #[test]
    fn where_parts_overlap_the_highest_cost_applies() {
        assert_eq!(mean_cost(&[]), 1.0);
        assert_eq!(mean_cost(&[((0.0, 0.5), 3.0), ((0.25, 0.75), 5.0)]), 0.25 * 3.0 + 0.5 * 5.0 + 0.25);
    }

    #[test]
    fn an_even_slope_needs_only_its_ends() {
        let slope: Vec<_> = (0..50).map(|x| dvec3(f64::from(x), f64::from(x) * 0.3, 0.0)).collect();
        assert_eq!(simplify_profile(&slope, 0.1), [0, 49]);
    }

    #[test]
    fn a_simplified_profile_stays_within_its_tolerance() {
        let mut rng = crate::random::seeded(1);
        let mut height = 0.0;
        let profile: Vec<_> = (0..2000)
            .map(|x| {
                height += rng.random_range(-0.3..0.3);
                dvec3(f64::from(x), height, 0.0)
            })
            .collect();
        let kept = simplify_profile(&profile, 0.5);
        assert!(kept.len() < profile.len() / 4);
        for pair in kept.windows(2) {
            let (from, to) = (profile[pair[0]], profile[pair[1]]);
            for point in &profile[pair[0]..pair[1]] {
                let line = from.lerp(to, (point.x - from.x) / (to.x - from.x));
                assert!((line.y - point.y).abs() <= 0.5 + 1e-9);
            }
        }
    }
}
