//! Measures of boxes, and how they meet.

use glam::Vec3A;

use crate::geometry::Bounds;

/// A box in single precision, which is quicker, and enough for estimating lengths.
#[derive(Clone, Copy, Debug)]
pub(super) struct Corners {
    pub(super) min: Vec3A,
    pub(super) max: Vec3A,
}

impl Corners {
    pub(super) fn nearest_point(self, point: Vec3A) -> Vec3A {
        point.max(self.min).min(self.max)
    }

    pub(super) fn distance(self, point: Vec3A) -> f32 {
        self.nearest_point(point).distance(point)
    }

    /// The face shared with a neighbour.
    pub(super) fn portal(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }
}

/// The parts of `bounds` below and above a plane across `axis`.
pub(super) fn halves(bounds: &Bounds, axis: usize, plane: f64) -> [Bounds; 2] {
    let (mut low, mut high) = (*bounds, *bounds);
    (low.max[axis], high.min[axis]) = (plane, plane);
    [low, high]
}

/// Whether the boxes overlap or share part of a face.
pub(super) fn meet_over_an_area(a: &Bounds, b: &Bounds) -> bool {
    let Bounds { min, max } = a.overlap(*b);
    min.cmple(max).all() && min.cmplt(max).bitmask().count_ones() >= 2
}
