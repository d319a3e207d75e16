//! Measures of boxes, and how they meet each other and shapes.

use glam::{DVec3, Vec3A};

use crate::geometry::Bounds;
use crate::space::Shape;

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

/// Zero for a box that is inside out.
pub(super) fn volume(bounds: &Bounds) -> f64 {
    (bounds.max - bounds.min).max(DVec3::ZERO).element_product()
}

/// The point of `bounds` nearest `point`.
pub(super) fn nearest_point(bounds: &Bounds, point: DVec3) -> DVec3 {
    point.max(bounds.min).min(bounds.max)
}

/// From `point` to the nearest point of `bounds`.
pub(super) fn distance(bounds: &Bounds, point: DVec3) -> f64 {
    nearest_point(bounds, point).distance(point)
}

/// From `point` to the farthest corner of `bounds`.
pub(super) fn farthest_distance(bounds: &Bounds, point: DVec3) -> f64 {
    (point - bounds.min).max(bounds.max - point).length()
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

pub(super) fn reaches_into(shape: &Shape, bounds: &Bounds) -> bool {
    match shape {
        Shape::Sphere(sphere) => distance(bounds, sphere.center) < sphere.radius,
        Shape::Bounds(shape) => {
            let shared = shape.overlap(*bounds);
            shared.min.cmplt(shared.max).all()
        }
    }
}

pub(super) fn covers(shape: &Shape, bounds: &Bounds) -> bool {
    match shape {
        Shape::Sphere(sphere) => farthest_distance(bounds, sphere.center) <= sphere.radius,
        Shape::Bounds(shape) => shape.contains(bounds.min) && shape.contains(bounds.max),
    }
}
