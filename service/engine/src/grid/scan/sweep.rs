//! Finding the corners that a cell reaches directly.
//!
//! The shortest ways between two cells in the open fill a parallelogram. Two cells are neighbours if theirs holds no
//! blocked cell and no other corner. Every shortest path on the grid is as long as some chain of neighbours, and the
//! straight line between neighbours is clear too.

use glam::{IVec2, ivec2};

use crate::budget::{Budget, Interrupted};
use crate::grid::build::lattice::Lattice;
use crate::grid::cell::{CellBox, retain_from};
use crate::grid::moves::{Headings, STEPS};

/// Cells as a sweep sees them.
pub(crate) trait Field {
    fn is_free(&self, cell: IVec2) -> bool;

    /// Whether a sweep ends at `cell`. This holds for every blocked cell next to a free one.
    fn is_stop(&self, cell: IVec2) -> bool;

    /// Steps along `AXIS` to the next stop. Any answer over `limit` means only "further".
    fn steps_to_stop<const AXIS: usize>(&self, from: IVec2, forward: bool, limit: i32) -> i32;

    /// Starts reading whether `cell` is free.
    fn prefetch(&self, _cell: IVec2) {}

    /// A faster way over open ground: diagonal steps from `from` that are certain to be legal and to meet no stop.
    fn plain_diagonals(&self, _from: IVec2, _step: IVec2) -> i32 {
        0
    }

    /// Likewise, how many of the next `count` diagonal cells are certain to have no stop within `limit` along `AXIS`.
    fn plain_lines<const AXIS: usize>(&self, _from: IVec2, _step: IVec2, _count: i32, _limit: i32) -> i32 {
        0
    }
}

impl Field for Lattice {
    #[inline]
    fn is_free(&self, cell: IVec2) -> bool {
        self.is_free(cell)
    }

    #[inline]
    fn is_stop(&self, cell: IVec2) -> bool {
        self.stops[0].get(cell)
    }

    #[inline(always)]
    fn steps_to_stop<const AXIS: usize>(&self, from: IVec2, forward: bool, limit: i32) -> i32 {
        self.stops[AXIS].steps_to_set(from[1 - AXIS], from[AXIS], forward, limit)
    }

    #[inline]
    fn prefetch(&self, cell: IVec2) {
        self.free[0].prefetch_ahead(self.free[0].bit(cell), 0);
    }

    #[inline]
    fn plain_diagonals(&self, from: IVec2, step: IVec2) -> i32 {
        let stops = &self.stops[0];
        let (along_x, along_z) = (stops.bit(step * IVec2::X), stops.bit(step * IVec2::Y));
        let mut bit = stops.bit(from);
        let mut steps = 0;
        while !(stops.test(bit + along_x) | stops.test(bit + along_z) | stops.test(bit + along_x + along_z)) {
            stops.prefetch_ahead(bit, along_x + along_z);
            (bit, steps) = (bit + along_x + along_z, steps + 1);
        }
        steps
    }

    #[inline]
    fn plain_lines<const AXIS: usize>(&self, from: IVec2, step: IVec2, count: i32, limit: i32) -> i32 {
        let stops = &self.stops[AXIS];
        let turned = |cell: IVec2| ivec2(cell[AXIS], cell[1 - AXIS]);
        let first = stops.bit(turned(from + step)) + if step[AXIS] > 0 { 1 } else { -limit as isize };
        stops.clear_windows(first, limit as usize, stops.bit(turned(step)), count)
    }
}

/// Adds to `found` the neighbours of `origin` that have one of `headings`. Returns a box round the cells it read.
pub(crate) fn sweep(
    field: &impl Field,
    origin: IVec2,
    headings: Headings,
    found: &mut Vec<IVec2>,
    budget: &mut Budget,
) -> Result<CellBox, Interrupted> {
    let first = found.len();
    let mut sweep = Sweep { field, origin, found, view: CellBox::between(origin, origin) };
    let east = if headings.has(0) { sweep.straight::<0>(1) } else { 0 };
    let north = if headings.has(2) { sweep.straight::<1>(1) } else { 0 };
    let west = if headings.has(4) { sweep.straight::<0>(-1) } else { 0 };
    let south = if headings.has(6) { sweep.straight::<1>(-1) } else { 0 };
    for (direction, along_x, along_z) in [(1, east, north), (3, west, north), (5, west, south), (7, east, south)] {
        if headings.has(direction) {
            let step = STEPS[direction];
            let lines = sweep.diagonal(STEPS[direction]);
            sweep.octant::<0>(step, lines, along_x);
            sweep.octant::<1>(step, lines, along_z);
            budget.tick(1 + (lines * (1 + (along_x + along_z) / 512) / 16) as u32)?;
        }
    }
    let view = sweep.view;
    retain_from(found, first, |stop| field.is_free(stop));
    Ok(view)
}

struct Sweep<'a, F> {
    field: &'a F,
    origin: IVec2,
    found: &'a mut Vec<IVec2>,
    view: CellBox,
}

impl<F: Field> Sweep<'_, F> {
    #[inline(always)]
    fn stop_at(&mut self, cell: IVec2) {
        self.field.prefetch(cell);
        self.found.push(cell);
    }

    /// Returns how many plain cells come before the stop.
    fn straight<const AXIS: usize>(&mut self, sign: i32) -> i32 {
        let steps = self.field.steps_to_stop::<AXIS>(self.origin, sign > 0, i32::MAX);
        let stop = self.origin + IVec2::AXES[AXIS] * sign * steps;
        self.view.include(stop);
        self.stop_at(stop);
        steps - 1
    }

    /// Returns how many plain cells can be stepped to.
    fn diagonal(&mut self, step: IVec2) -> i32 {
        let field = self.field;
        let mut cell = self.origin + step * field.plain_diagonals(self.origin, step);
        while field.is_free(cell + step * IVec2::X) & field.is_free(cell + step * IVec2::Y) {
            if field.is_stop(cell + step) {
                self.stop_at(cell + step);
                break;
            }
            cell += step;
            cell += step * field.plain_diagonals(cell, step);
        }
        self.view.include(cell + step);
        (cell.x - self.origin.x).abs()
    }

    /// Looks along `AXIS` from each of the diagonal's cells. A line can reach no further than the one before it, or
    /// the parallelogram would hold a stop.
    fn octant<const AXIS: usize>(&mut self, step: IVec2, lines: i32, mut limit: i32) {
        let mut done = 0;
        while limit > 0 {
            done += self.field.plain_lines::<AXIS>(self.origin + step * done, step, lines - done, limit) + 1;
            self.view.include(self.origin + IVec2::AXES[AXIS] * step * (done + limit));
            if done > lines {
                break;
            }
            let cell = self.origin + step * done;
            let steps = self.field.steps_to_stop::<AXIS>(cell, step[AXIS] > 0, limit);
            if steps <= limit {
                self.stop_at(cell + IVec2::AXES[AXIS] * step * steps);
                limit = steps - 1;
            }
        }
    }
}
