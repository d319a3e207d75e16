//! Geometry in plan view, where a point is (x, z). "Left" is the side on which `perp_dot` is positive, and a polygon
//! lies to the right of each of its edges.

use glam::DVec2;

/// A straight move, with its own coordinates: distance along it, and distance to its left.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Course {
    origin: DVec2,
    pub(crate) direction: DVec2,
    pub(crate) length: f64,
}

impl Course {
    pub(crate) fn new(from: DVec2, to: DVec2) -> Self {
        let (direction, length) = (to - from).normalize_and_length();
        Self { origin: from, direction, length }
    }

    #[inline]
    pub(crate) fn left_of(&self, point: DVec2) -> f64 {
        self.direction.perp_dot(point - self.origin)
    }

    #[inline]
    pub(crate) fn along(&self, point: DVec2) -> f64 {
        self.direction.dot(point - self.origin)
    }

    pub(crate) fn at(&self, distance: f64) -> DVec2 {
        self.origin + self.direction * distance
    }
}

/// How far from `a` to `b` the point nearest `point` is, from 0 to 1.
#[inline]
pub(crate) fn nearest_fraction(point: DVec2, a: DVec2, b: DVec2) -> f64 {
    let edge = b - a;
    ((point - a).dot(edge) / edge.length_squared().max(f64::MIN_POSITIVE)).clamp(0.0, 1.0)
}

/// Whether `point` is within `tolerance` of the segment from `a` to `b`.
#[inline]
pub(crate) fn touches(point: DVec2, a: DVec2, b: DVec2, tolerance: f64) -> bool {
    let edge = b - a;
    let limit = tolerance * tolerance;
    edge.perp_dot(point - a).powi(2) <= limit * edge.length_squared()
        && a.lerp(b, nearest_fraction(point, a, b)).distance_squared(point) <= limit
}

/// Each corner with the next, and the last with the first.
#[inline]
pub(crate) fn edges<T: Copy + Default>(
    corners: impl DoubleEndedIterator<Item = T> + Clone,
) -> impl Iterator<Item = (T, T)> + Clone {
    let last = corners.clone().next_back().unwrap_or_default();
    corners.scan(last, |previous, corner| Some((std::mem::replace(previous, corner), corner)))
}

/// The point of a convex polygon nearest `point`. The polygon may be wound either way, or have no area.
pub(crate) fn nearest_in(corners: impl DoubleEndedIterator<Item = DVec2> + Clone, point: DVec2) -> DVec2 {
    let (mut left, mut right) = (false, false);
    for (a, b) in edges(corners.clone()) {
        let side = (b - a).perp_dot(point - a);
        left |= side > 0.0;
        right |= side < 0.0;
    }
    if left != right {
        return point;
    }
    let mut best = (f64::INFINITY, point);
    for (a, b) in edges(corners) {
        let nearest = a.lerp(b, nearest_fraction(point, a, b));
        if nearest.distance_squared(point) < best.0 {
            best = (nearest.distance_squared(point), nearest);
        }
    }
    best.1
}

/// Whether `point` is surely over `distance` from a convex polygon. Far quicker than [`nearest_in`].
#[inline(always)]
pub(crate) fn is_far(corners: impl DoubleEndedIterator<Item = DVec2> + Clone, point: DVec2, distance: f64) -> bool {
    let (mut left, mut right) = (false, false);
    for (a, b) in edges(corners) {
        let side = (b - a).perp_dot(point - a);
        let is_clear = side * side > distance * distance * a.distance_squared(b);
        left |= is_clear & (side > 0.0);
        right |= is_clear & (side < 0.0);
    }
    left & right
}

/// The triangles that fan out from a polygon's first corner.
pub(crate) fn fan<T: Copy + Default>(mut corners: impl Iterator<Item = T>) -> impl Iterator<Item = [T; 3]> {
    let (first, second) = (corners.next().unwrap_or_default(), corners.next().unwrap_or_default());
    corners.scan(second, move |previous, corner| Some([first, std::mem::replace(previous, corner), corner]))
}

pub(crate) fn triangle_area([a, b, c]: [DVec2; 3]) -> f64 {
    (b - a).perp_dot(c - a).abs() / 2.0
}

pub(crate) fn area(corners: impl Iterator<Item = DVec2>) -> f64 {
    fan(corners).map(triangle_area).sum()
}
