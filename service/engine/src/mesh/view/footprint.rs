//! The part of a polygon's ground that an avoid shape covers.

use std::f64::consts::{PI, TAU};

use glam::{DVec2, DVec3, Vec3Swizzles};

use crate::geometry::{Bounds, Sphere, clip_polygon};
use crate::mesh::Mesh;
use crate::space::Shape;

/// How far the outline drawn round a sphere may stand off it, if that takes no more than [`MAX_SIDES`].
const ROUNDNESS: f64 = 0.1;
const MAX_SIDES: u32 = 64;

/// The points that are no further than `limit` along `normal`, in plan view.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HalfPlane {
    pub(crate) normal: DVec2,
    limit: f64,
}

impl HalfPlane {
    /// How far outside `point` is; negative inside.
    pub(crate) fn excess(&self, point: DVec3) -> f64 {
        self.normal.dot(point.xz()) - self.limit
    }

    /// Where the segment from `a` to `b` crosses the boundary, which it must do.
    pub(crate) fn crossing(&self, a: DVec3, b: DVec3) -> DVec3 {
        a.lerp(b, self.excess(a) / (self.excess(a) - self.excess(b)))
    }

    fn clip(&self, polygon: &[DVec3]) -> Vec<DVec3> {
        let mut kept = Vec::with_capacity(polygon.len() + 1);
        clip_polygon(polygon, |point| -self.excess(point), &mut kept);
        kept
    }
}

/// The room left round a shape, so that a path stays outside it in spite of tolerances and rounding.
pub(crate) fn margin(mesh: &Mesh) -> f64 {
    3.0 * mesh.tolerance
}

/// A convex outline round all the ground of `polygon` that is inside `shape`, or `None` if none is.
pub(crate) fn footprint(mesh: &Mesh, polygon: u32, shape: &Shape) -> Option<Vec<HalfPlane>> {
    let margin = margin(mesh);
    let sides = rectangle(shape.bounds().grown(margin));
    let (lowest, highest) = heights_within(mesh, polygon, &sides)?;
    match *shape {
        // A box that stands on the ground covers it. One that only reaches up to it does not.
        Shape::Bounds(Bounds { min, max }) => (min.y - margin <= highest && lowest < max.y).then(|| sides.to_vec()),
        Shape::Sphere(Sphere { center, radius }) => {
            let gap = (center.y - center.y.clamp(lowest, highest)).abs();
            (gap < radius).then(|| circle(center.xz(), ((radius + margin).powi(2) - gap * gap).sqrt()))
        }
    }
}

fn rectangle(Bounds { min, max }: Bounds) -> [HalfPlane; 4] {
    [(DVec2::X, max.x), (DVec2::NEG_X, -min.x), (DVec2::Y, max.z), (DVec2::NEG_Y, -min.z)]
        .map(|(normal, limit)| HalfPlane { normal, limit })
}

/// Tangents in an order that halves the gaps between them, so that each cut leaves a compact piece.
fn circle(center: DVec2, radius: f64) -> Vec<HalfPlane> {
    let needed = (PI / (radius / (radius + ROUNDNESS)).acos()).ceil() as u32;
    let tangent = |side: u32| {
        let normal = DVec2::from_angle(TAU * f64::from(side.reverse_bits()) / 2.0_f64.powi(32));
        HalfPlane { normal, limit: normal.dot(center) + radius }
    };
    (0..needed.clamp(8, MAX_SIDES).next_power_of_two()).map(tangent).collect()
}

/// The lowest and highest ground of `polygon` inside `sides`.
fn heights_within(mesh: &Mesh, polygon: u32, sides: &[HalfPlane; 4]) -> Option<(f64, f64)> {
    let mut bounds = Bounds::EMPTY;
    for triangle in mesh.cells.triangles(polygon) {
        let outside = |side: &HalfPlane| triangle.iter().filter(|&&corner| side.excess(corner) > 0.0).count();
        if sides.iter().all(|side| outside(side) < 3) {
            let cutting = sides.iter().filter(|side| outside(side) > 0);
            bounds = bounds.union(Bounds::around(cutting.fold(triangle.to_vec(), |kept, side| side.clip(&kept))));
        }
    }
    (bounds.min.y <= bounds.max.y).then_some((bounds.min.y, bounds.max.y))
}
