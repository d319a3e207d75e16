//! Finding the corners that a cell reaches directly.
//!
//! The shortest ways between two cells in the open fill a parallelogram. Two cells are neighbours if theirs holds no
//! blocked cell and no other corner. Every shortest path on the grid is as long as some chain of neighbours, and the
//! straight line between neighbours is clear too.

use glam::IVec2;

use super::moves::{Moves, STEPS};
use crate::budget::{Budget, Interrupted};

/// Cells as a sweep sees them.
pub(super) trait Field {
    fn is_free(&self, cell: IVec2) -> bool;

    /// Whether a sweep ends at `cell`. This holds for every blocked cell next to a free one.
    fn is_stop(&self, cell: IVec2) -> bool;

    /// Steps along `axis` to the next stop. Any answer over `limit` means only "further".
    fn steps_to_stop(&self, from: IVec2, axis: usize, forward: bool, limit: i32) -> i32;
}

/// Visits the neighbours of `origin` that `moves` alone lead to.
pub(super) fn sweep(
    field: &impl Field,
    origin: IVec2,
    moves: Moves,
    budget: &mut Budget,
    mut visit: impl FnMut(IVec2),
) -> Result<(), Interrupted> {
    let mut stop_at = |cell| {
        if field.is_free(cell) {
            visit(cell);
        }
    };
    // How many plain cells lie in each straight direction.
    let mut clear = [0; 8];
    for direction in [0, 2, 4, 6] {
        if moves.has(direction) {
            let steps = field.steps_to_stop(origin, direction / 2 % 2, direction < 4, i32::MAX);
            stop_at(origin + STEPS[direction] * steps);
            clear[direction] = steps - 1;
        }
    }
    let is_blocked = |cell| field.is_stop(cell) && !field.is_free(cell);
    for (diagonal, along_x, along_z) in [(1, 0, 2), (3, 4, 2), (5, 4, 6), (7, 0, 6)] {
        if !moves.has(diagonal) {
            continue;
        }
        let (step, sides) = (STEPS[diagonal], [STEPS[along_x], STEPS[along_z]]);
        // Each line can reach no further than the one before it, or the parallelogram would hold a stop.
        let mut limits = [clear[along_x], clear[along_z]];
        let mut cell = origin;
        while !is_blocked(cell + sides[0]) && !is_blocked(cell + sides[1]) {
            cell += step;
            if field.is_stop(cell) {
                stop_at(cell);
                break;
            }
            for axis in 0..2 {
                if limits[axis] > 0 {
                    let steps = field.steps_to_stop(cell, axis, step[axis] > 0, limits[axis]);
                    if steps <= limits[axis] {
                        stop_at(cell + sides[axis] * steps);
                        limits[axis] = steps - 1;
                    }
                }
            }
            if cell.x % 16 == 0 {
                budget.tick(1 + (limits[0] + limits[1]) as u32 / 512)?;
            }
        }
    }
    Ok(())
}
