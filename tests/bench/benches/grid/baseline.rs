//! The `pathfinding` crate's A*, set up as a careful user would: flat cells, whole costs, no allocation for each step.

use glam::{DVec2, DVec3, Vec3Swizzles, dvec3};
use waypost_engine::space::Space;

const STRAIGHT: u32 = 2378;
const DIAGONAL: u32 = 3363;

/// The cells of a grid with cells of side 1, inside a blocked border.
pub struct Baseline {
    free: Vec<bool>,
    width: u32,
    origin: DVec2,
}

impl Baseline {
    pub fn new(grid: &dyn Space) -> Self {
        let bounds = grid.bounds().grown(1.0);
        let (origin, size) = (bounds.min.xz(), (bounds.max - bounds.min).xz().round().as_uvec2());
        let center =
            |cell: u32| dvec3(origin.x + f64::from(cell % size.x), 0.0, origin.y + f64::from(cell / size.x)) + 0.5;
        let free = (0..size.x * size.y).map(|cell| !grid.heights(center(cell)).is_empty()).collect();
        Self { free, width: size.x, origin }
    }

    /// The length of the shortest eight-neighbour path.
    pub fn length(&self, start: DVec3, goal: DVec3) -> Option<f64> {
        let [start, goal] = [start, goal].map(|point| (point.xz() - self.origin).as_uvec2());
        let (first, last) = (start.y * self.width + start.x, goal.y * self.width + goal.x);
        let estimate = |&cell: &u32| {
            let (across, down) = ((cell % self.width).abs_diff(goal.x), (cell / self.width).abs_diff(goal.y));
            across.max(down) * STRAIGHT + across.min(down) * (DIAGONAL - STRAIGHT)
        };
        let (_, cost) = pathfinding::prelude::astar(&first, |&cell| self.steps(cell), estimate, |&cell| cell == last)?;
        Some(f64::from(cost) / f64::from(STRAIGHT))
    }

    fn steps(&self, cell: u32) -> impl Iterator<Item = (u32, u32)> + use<> {
        let (mut steps, mut count) = ([(0, 0); 8], 0);
        let mut add = |next: u32, cost| {
            steps[count] = (next, cost);
            count += usize::from(self.free[next as usize]);
            self.free[next as usize]
        };
        let (west, east) = (add(cell - 1, STRAIGHT), add(cell + 1, STRAIGHT));
        for beside in [cell - self.width, cell + self.width] {
            if add(beside, STRAIGHT) {
                for (is_open, next) in [(west, beside - 1), (east, beside + 1)] {
                    if is_open {
                        add(next, DIAGONAL);
                    }
                }
            }
        }
        steps.into_iter().take(count)
    }
}
