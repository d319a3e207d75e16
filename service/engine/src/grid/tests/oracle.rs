//! A grid as plain cells: a textbook search, and an exact test of segments in whole numbers.

use std::f64::consts::SQRT_2;

use glam::{DVec2, DVec3, IVec2, Vec3Swizzles, ivec2};
use pathfinding::prelude::{astar, bfs_reach};

use crate::grid::{Bitmap, Joint};
use crate::space::{Filter, Shape};

/// Units of the oracle's costs in one cell.
const UNIT: f64 = 1e9;

/// A layer and a cell.
pub(super) type Place = (usize, IVec2);

pub(super) struct Oracle<'a> {
    pub(super) layers: &'a [Bitmap],
    pub(super) joints: &'a [Joint],
    /// The corner of cell (0, 0). Cells have side 1.
    pub(super) origin: DVec2,
    pub(super) filter: &'a Filter,
}

impl Oracle<'_> {
    pub(super) fn cell(&self, point: DVec3) -> IVec2 {
        (point.xz() - self.origin).floor().as_ivec2()
    }

    /// What multiplies length in a cell; `None` if it cannot be entered.
    pub(super) fn rate(&self, (layer, cell): Place) -> Option<f64> {
        let (low, high) = (self.origin + cell.as_dvec2(), self.origin + cell.as_dvec2() + 1.0);
        let mut covering = self.filter.avoid.iter().filter(|avoid| match avoid.shape {
            Shape::Sphere(ball) => ball.center.xz().clamp(low, high).distance(ball.center.xz()) < ball.radius,
            Shape::Bounds(block) => block.min.xz().cmplt(high).all() && block.max.xz().cmpgt(low).all(),
        });
        self.layers[layer].contains(cell.as_uvec2()).then_some(())?;
        covering.try_fold(1.0, |rate, avoid| Some(avoid.cost?.max(rate)))
    }

    /// The cost of one step, if it is legal.
    fn step(&self, (layer, cell): Place, step: IVec2) -> Option<f64> {
        self.rate((layer, cell + step * IVec2::X)).and(self.rate((layer, cell + step * IVec2::Y)))?;
        let length = if step.x != 0 && step.y != 0 { SQRT_2 } else { 1.0 };
        Some(length * (self.rate((layer, cell))? + self.rate((layer, cell + step))?) / 2.0)
    }

    fn successors(&self, &(layer, cell): &Place) -> Vec<(Place, u64)> {
        let steps = (0..9).map(|n| ivec2(n % 3 - 1, n / 3 - 1)).filter(|&step| step != IVec2::ZERO);
        let walks =
            steps.filter_map(|step| Some(((layer, cell + step), (self.step((layer, cell), step)? * UNIT) as u64)));
        let joints = self.joints.iter().filter(|joint| joint.cell == cell.as_uvec2() && joint.layers.contains(&layer));
        walks.chain(joints.map(|joint| ((joint.layers[0] + joint.layers[1] - layer, cell), 0))).collect()
    }

    pub(super) fn cheapest(&self, start: Place, goal: Place) -> Option<f64> {
        let estimate = |(_, cell): &Place| (goal.1 - *cell).abs().max_element() as u64 * UNIT as u64;
        astar(&start, |place| self.successors(place), estimate, |&place| place == goal)
            .map(|(_, cost)| cost as f64 / UNIT)
    }

    pub(super) fn reachable(&self, start: Place) -> Vec<Place> {
        bfs_reach(start, |place| self.successors(place).into_iter().map(|(next, _)| next)).collect()
    }

    /// The cost of walking `points`, which must be cell centres joined by legal straight and diagonal runs.
    pub(super) fn walk(&self, layer: usize, points: &[DVec3]) -> f64 {
        let mut cost = 0.0;
        for pair in points.windows(2) {
            let (mut cell, end) = (self.cell(pair[0]), self.cell(pair[1]));
            assert_eq!(pair[1].xz(), self.origin + end.as_dvec2() + 0.5);
            let (size, step) = ((end - cell).abs(), (end - cell).signum());
            assert!(size.max_element() > 0 && (size.min_element() == 0 || size.x == size.y), "{pair:?} is askew");
            while cell != end {
                cost += self.step((layer, cell), step).unwrap_or_else(|| panic!("{cell} by {step} is not legal"));
                cell += step;
            }
        }
        cost
    }

    /// Whether the segment, once rounded to `f32`, keeps off every unusable cell, even their corners.
    ///
    /// A cell owns its low edges, so cells outside the box of the two end cells do not count.
    pub(super) fn is_clear(&self, layer: usize, from: DVec3, to: DVec3) -> bool {
        const SCALE: f64 = (1_u64 << 48) as f64;
        let exact = |point: DVec2| point.to_array().map(|value| (value * SCALE) as i128);
        let [from, to] = [from, to].map(|point| point.as_vec3().as_dvec3());
        let (a, b) = (exact(from.xz()), exact(to.xz()));
        let (min, max) = (self.cell(from).min(self.cell(to)), self.cell(from).max(self.cell(to)));
        let cells = (min.y..=max.y).flat_map(|z| (min.x..=max.x).map(move |x| ivec2(x, z)));
        cells.filter(|&cell| self.rate((layer, cell)).is_none()).all(|cell| {
            let sides = [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE].map(|corner| {
                let corner = exact(self.origin + (cell + corner).as_dvec2());
                ((b[0] - a[0]) * (corner[1] - a[1]) - (b[1] - a[1]) * (corner[0] - a[0])).signum()
            });
            sides == [1; 4] || sides == [-1; 4]
        })
    }
}
