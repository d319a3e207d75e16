//! One piece of solid geometry, and where a box or a ball would touch it.

use glam::DVec3;

use crate::geometry::Bounds;

/// What blocks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Solid {
    /// It has no inside.
    Triangle([DVec3; 3]),
    /// The leaf of an octree.
    Leaf(Bounds),
}

/// The places where the middle of a body cannot be, as the space between pairs of planes: one pair for each axis of the
/// separating axis test. That is exact for a cube, and a little too much for a ball.
pub(crate) struct Slabs {
    /// A direction, and the least and the most that a point's product with it may be.
    list: [(DVec3, f64, f64); 13],
    count: usize,
}

impl Slabs {
    /// For a cube that reaches `half_side` each way, grown by `radius`. A triangle that only touches the cube counts,
    /// or a wall between two cubes would be in neither. A leaf must reach `slack` into it, as leaves and cubes align.
    pub(crate) fn around(solid: Solid, half_side: f64, radius: f64, slack: f64) -> Self {
        let mut list = [(DVec3::ZERO, 0.0, 0.0); 13];
        let corners @ [a, b, c] = match solid {
            Solid::Triangle(corners) => corners,
            Solid::Leaf(leaf) => {
                let Bounds { min, max } = leaf.grown(half_side + radius - slack);
                list[..3].copy_from_slice(&[0, 1, 2].map(|axis| (DVec3::AXES[axis], min[axis], max[axis])));
                return Self { list, count: 3 };
            }
        };
        let edges = [b - a, c - b, a - c];
        let crosses = edges.into_iter().flat_map(|edge| DVec3::AXES.map(|axis| axis.cross(edge)));
        let axes = DVec3::AXES.into_iter().chain([edges[0].cross(edges[1])]).chain(crosses);
        for (slab, axis) in list.iter_mut().zip(axes) {
            let [a, b, c] = corners.map(|corner| corner.dot(axis));
            let rounding = if radius > 0.0 { radius * axis.length() } else { 0.0 };
            let reach = (half_side + slack) * axis.abs().element_sum() + rounding;
            *slab = (axis, a.min(b).min(c) - reach, a.max(b).max(c) + reach);
        }
        Self { list, count: 13 }
    }

    fn each(&self) -> impl Iterator<Item = &(DVec3, f64, f64)> {
        self.list[..self.count].iter()
    }

    pub(crate) fn bounds(&self) -> Bounds {
        let [x, y, z] = [0, 1, 2].map(|axis| self.list[axis]);
        Bounds { min: DVec3::new(x.1, y.1, z.1), max: DVec3::new(x.2, y.2, z.2) }
    }

    pub(crate) fn contain(&self, point: DVec3) -> bool {
        self.each().all(|&(axis, low, high)| (low..=high).contains(&axis.dot(point)))
    }

    /// The range of `t`, within `span`, for which `from + step * t` is inside, and the axis at which it enters.
    #[inline]
    pub(crate) fn clip(&self, from: DVec3, step: DVec3, mut span: (f64, f64)) -> Option<((f64, f64), DVec3)> {
        let mut entered = step;
        for &(axis, low, high) in self.each() {
            let (start, rate) = (axis.dot(from), axis.dot(step));
            if rate == 0.0 {
                (low..=high).contains(&start).then_some(())?;
                continue;
            }
            let (one, other) = ((low - start) / rate, (high - start) / rate);
            if one.min(other) > span.0 {
                (span.0, entered) = (one.min(other), axis);
            }
            span.1 = span.1.min(one.max(other));
            if span.0 > span.1 {
                return None;
            }
        }
        Some((span, entered))
    }
}
