//! The thin gap that answers keep from solids, so that they are still clear when rounded to `f32`.
//!
//! Each kind of answer keeps a share of the margin. The shares differ by more than rounding can move a point, so a
//! route that has been over the wire still snaps to itself and still passes a ray.

use glam::DVec3;

use super::VoxelError;
use crate::geometry::{Bounds, Sphere};
use crate::space::Shape;

/// The share that a route keeps.
pub(super) const ROUTE: f64 = 0.875;
/// The share that a point needs to be left where it is.
pub(super) const POINT: f64 = 0.7;
/// The share that a ray keeps.
pub(super) const RAY: f64 = 0.5;

/// The margin as a share of a coordinate: 16 times what rounding can move it.
const RELATIVE: f64 = 8.0 * f32::EPSILON as f64;
/// The margin in voxels, near the origin.
const IN_VOXELS: f64 = 1.0 / 1024.0;
/// The least voxel size, in margins.
const FINEST: f64 = 3.0;
/// The farthest that a grid may reach from the origin.
const MAX_COORDINATE: f64 = 2e6;

/// One map's margin.
#[derive(Clone, Copy, Debug)]
pub(super) struct Margin(f64);

impl Margin {
    pub(super) fn new(voxel_size: f64, bounds: Bounds) -> Result<Self, VoxelError> {
        if bounds.reach().max_element() > MAX_COORDINATE {
            return Err(VoxelError::Setting { name: "every voxel", range: "within 2,000,000 of the origin" });
        }
        let least = least_voxel_size(&bounds);
        if voxel_size < least {
            return Err(VoxelError::TooFine { size: voxel_size, least });
        }
        Ok(Self((least / FINEST).max(voxel_size * IN_VOXELS)))
    }

    pub(super) fn width(self) -> f64 {
        self.0
    }

    /// The margin along each axis at `point`. It is wider than [`Margin::width`] only far outside the grids.
    pub(super) fn at(self, point: DVec3) -> DVec3 {
        (point.abs() * RELATIVE).max(DVec3::splat(self.0))
    }

    /// The least thickness of a box, which leaves room inside its margins.
    pub(super) fn thinnest(self) -> f64 {
        2.5 * self.0
    }

    /// The point of `bounds` nearest `point` that keeps the margin from its faces.
    pub(super) fn inside(self, bounds: &Bounds, point: DVec3) -> DVec3 {
        point.max(bounds.min + self.0).min(bounds.max - self.0)
    }

    /// `shape`, grown by `share` of the margin.
    pub(super) fn pad(self, shape: &Shape, share: f64) -> Shape {
        match *shape {
            Shape::Bounds(Bounds { min, max }) => {
                Shape::Bounds(Bounds { min: min - self.at(min) * share, max: max + self.at(max) * share })
            }
            Shape::Sphere(Sphere { center, radius }) => {
                let margin = self.at(center.abs() + radius).max_element();
                Shape::Sphere(Sphere { center, radius: radius + margin * share })
            }
        }
    }

    /// The face that two boxes share, if it is wide enough to pass through.
    pub(super) fn portal(self, a: &Bounds, b: &Bounds) -> Option<Bounds> {
        let shared = a.overlap(*b);
        let size = shared.max - shared.min;
        let wide = size.cmpge(DVec3::splat(2.0 * self.0)).bitmask().count_ones();
        (size.min_element() == 0.0 && wide == 2).then_some(shared)
    }
}

/// The finest voxels that can be told apart everywhere in `bounds`.
pub(super) fn least_voxel_size(bounds: &Bounds) -> f64 {
    bounds.reach().max_element().max(1.0) * RELATIVE * FINEST
}
