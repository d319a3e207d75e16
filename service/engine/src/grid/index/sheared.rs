//! Copies of the stops (blocked cells and corners) that a sweep reads in order. The ends of a search join the graph by them.
//!
//! A sweep looks along an axis from each cell of a diagonal. Here each line is moved one cell further than the last,
//! which stands the diagonal upright. The cells to look at are then the same bits of consecutive words.

use glam::{IVec2, ivec2};
use prefetch_index::prefetch_index;

use crate::budget::{Budget, Interrupted};
use crate::grid::build::bitmap::Bitmap;
use crate::grid::build::lattice::Lattice;
use crate::grid::heap_bytes;

/// The numbers of the two blocks that much of a large map shares.
const OPEN: u32 = 0;
const SOLID: u32 = 1;

/// By the axis that lines run along; then for rising diagonals, and for falling ones.
pub(crate) struct ShearedStops([[Sheared; 2]; 2]);

impl ShearedStops {
    pub(crate) fn new(lattice: &Lattice, budget: &mut Budget) -> Result<Self, Interrupted> {
        let mut both = |stops| Ok([Sheared::new(stops, 1, budget)?, Sheared::new(stops, -1, budget)?]);
        Ok(Self([both(&lattice.stops[0])?, both(&lattice.stops[1])?]))
    }

    /// Visits the stops that `origin` reaches directly. It must not be a stop itself. The free ones are its
    /// neighbours, as [`crate::grid::scan::sweep`] finds them.
    pub(crate) fn sweep(
        &self,
        lattice: &Lattice,
        origin: IVec2,
        mut visit: impl FnMut(IVec2),
        budget: &mut Budget,
    ) -> Result<(), Interrupted> {
        let words = self.quadrant::<1, 1>(lattice, origin, &mut visit)
            + self.quadrant::<-1, 1>(lattice, origin, &mut visit)
            + self.quadrant::<-1, -1>(lattice, origin, &mut visit)
            + self.quadrant::<1, -1>(lattice, origin, &mut visit);
        budget.tick(4 + words / 64)
    }

    /// Sweeps both sides of the diagonal whose step is `X`, `Z`. Returns about how many words it passed.
    fn quadrant<const X: i32, const Z: i32>(
        &self,
        lattice: &Lattice,
        origin: IVec2,
        visit: &mut impl FnMut(IVec2),
    ) -> u32 {
        let step = ivec2(X, Z);
        // Diagonal steps to the first stop on the diagonal, and to the first cell that has one beside it.
        let (mut to_stop, mut to_first_beside) = (0, i32::MAX);
        let mut stop_at = |axis: usize, diagonals: i32, straights: i32| {
            if straights == 1 {
                to_first_beside = to_first_beside.min(diagonals);
            }
            // A straight line from the origin borders two quadrants, and only one of them may report its stop.
            let is_ours = diagonals > 0 || (axis == 0) == (X == Z);
            if straights == 0 {
                to_stop = diagonals;
            } else if is_ours {
                visit(origin + step * diagonals + IVec2::AXES[axis] * step * straights);
            }
        };
        let [rows, columns] = self.0.each_ref().map(|slopes| &slopes[usize::from(X != Z)]);
        let transposed = ivec2(origin.y, origin.x);
        let mut words = rows.octant::<X, Z>(origin, |diagonals, straights| stop_at(0, diagonals, straights));
        words += columns.octant::<Z, X>(transposed, |diagonals, straights| stop_at(1, diagonals, straights));
        // A diagonal step may not cut a corner. Blocked cells are stops, so none lies beside the earlier steps.
        let can_step_from = |cell: IVec2| lattice.is_free(cell + ivec2(X, 0)) && lattice.is_free(cell + ivec2(0, Z));
        if (to_first_beside..to_stop).all(|diagonals| can_step_from(origin + step * diagonals)) {
            visit(origin + step * to_stop);
        }
        words
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        self.0.as_flattened().iter().map(|it| heap_bytes(&it.directory) + heap_bytes(&it.blocks)).sum()
    }
}

/// A bitmap in which cell x of line y is at the position `x - slope * y + offset`. A strip is 64 positions wide.
struct Sheared {
    slope: i32,
    offset: i32,
    strips: usize,
    /// For each 64 lines, the number of the block in each strip.
    directory: Vec<u32>,
    blocks: Vec<Block>,
}

/// One strip's words from 64 lines.
#[derive(PartialEq)]
#[repr(align(64))]
struct Block([u64; 64]);

impl Sheared {
    fn new(stops: &Bitmap, slope: i32, budget: &mut Budget) -> Result<Self, Interrupted> {
        let size = stops.size();
        let offset = if slope > 0 { size.y as i32 } else { 0 };
        let strips = (size.x + size.y).div_ceil(64) as usize;
        let mut directory = Vec::with_capacity(strips * size.y.div_ceil(64) as usize);
        let mut blocks = vec![Block([0; 64]), Block([u64::MAX; 64])];
        for first_line in (0..size.y as i32).step_by(64) {
            budget.tick(2 * strips as u32)?;
            for position in (0..).step_by(64).take(strips) {
                let word = |line: i32| stops.word_from(ivec2(position + slope * line - offset, line));
                let block = Block(std::array::from_fn(|index| word(first_line + index as i32)));
                let shared = [OPEN, SOLID].into_iter().find(|&number| blocks[number as usize] == block);
                directory.push(shared.unwrap_or(blocks.len() as u32));
                blocks.extend(shared.is_none().then_some(block));
            }
        }
        blocks.shrink_to_fit();
        Ok(Self { slope, offset, strips, directory, blocks })
    }

    /// Visits each stop that is nearer the diagonal from `origin` than any on the lines before it, with the diagonal and
    /// the straight steps to it. `ALONG` and `ACROSS` are the diagonal's step. Returns about how many words it passed.
    #[inline(always)]
    fn octant<const ALONG: i32, const ACROSS: i32>(&self, origin: IVec2, mut visit: impl FnMut(i32, i32)) -> u32 {
        let diagonal = origin.x - self.slope * origin.y + self.offset;
        let mut strip = diagonal >> 6;
        let mut in_view = !bits_before::<ALONG>(diagonal as u32 & 63);
        // A stop hides the farther strips, on its own line and all later ones. The map's border ends both loops.
        let mut lines_in_view = i32::MAX;
        let mut words = 0;
        while lines_in_view > 0 {
            self.prefetch(strip + ALONG, origin.y);
            let lines_to_read = lines_in_view;
            let mut lines_read = 0;
            while lines_read < lines_to_read && in_view != 0 {
                let line = origin.y + ACROSS * lines_read;
                let left_in_block = if ACROSS > 0 { 64 - (line & 63) } else { 1 + (line & 63) };
                let ahead = lines_read..lines_to_read.min(lines_read + left_in_block);
                lines_read = ahead.end;
                self.prefetch(strip, line);
                if lines_read < lines_to_read {
                    self.prefetch(strip, line + 64 * ACROSS);
                }
                let number = self.directory[self.place(strip, line)];
                if number == OPEN {
                    continue;
                }
                let Block(block) = &self.blocks[number as usize];
                for diagonals in ahead {
                    let stops = block[(origin.y + ACROSS * diagonals) as usize & 63] & in_view;
                    if stops != 0 {
                        let bit = if ALONG > 0 { stops.trailing_zeros() } else { stops.ilog2() };
                        visit(diagonals, ALONG * (strip * 64 + bit as i32 - diagonal));
                        lines_in_view = lines_in_view.min(diagonals);
                        in_view &= bits_before::<ALONG>(bit);
                        if in_view == 0 {
                            break;
                        }
                    }
                }
            }
            words += lines_read as u32;
            strip += ALONG;
            in_view = u64::MAX;
        }
        words
    }

    /// Where in the directory a strip's word of `line` is.
    #[inline(always)]
    fn place(&self, strip: i32, line: i32) -> usize {
        ((line >> 6) * self.strips as i32 + strip) as usize
    }

    /// Starts reading a block, which need not be on the map.
    #[inline(always)]
    fn prefetch(&self, strip: i32, line: i32) {
        if let Some(&number) = self.directory.get(self.place(strip, line)).filter(|&&number| number > SOLID) {
            (0..64).step_by(8).for_each(|word| prefetch_index(&self.blocks[number as usize].0[..], word));
        }
    }
}

/// The bits that a look in the direction `ALONG` passes before it comes to `bit`.
#[inline(always)]
fn bits_before<const ALONG: i32>(bit: u32) -> u64 {
    if ALONG > 0 { !(u64::MAX << bit) } else { (u64::MAX - 1) << bit }
}

#[cfg(test)]
mod tests {
    use glam::{UVec2, uvec2};
    use rand::RngExt;

    use super::*;
    use crate::grid::Grid;
    use crate::grid::cell::key;
    use crate::grid::moves::Headings;
    use crate::grid::scan::sweep::{Field, sweep};
    use crate::grid::tests::random_cell;
    use crate::random::seeded;

    #[test]
    fn finds_the_neighbours_that_the_plain_sweep_finds() {
        let (rng, budget) = (&mut seeded(1), &mut Budget::unlimited());
        let mut farthest = 0;
        for _ in 0..150 {
            let size = random_cell(UVec2::splat(400), rng) + 1;
            let specks = [0.0, 0.0001, 0.002, 0.03, 0.3][rng.random_range(0..5)];
            let (lake, radius) = (random_cell(size, rng).as_vec2(), rng.random_range(0.0..120.0));
            let is_free = |x, z| !rng.random_bool(specks) && uvec2(x, z).as_vec2().distance(lake) > radius;
            let lattice = Grid::flat(Bitmap::from_fn(size.x, size.y, is_free).unwrap()).unwrap().lattice;
            let stops = ShearedStops::new(&lattice, budget).unwrap();
            let cells = (0..200).map(|_| random_cell(size, rng).as_ivec2() + 1);
            for origin in cells.filter(|&cell| cell.cmplt(lattice.size()).all() && !lattice.is_stop(cell)) {
                let (mut expected, mut found) = (Vec::new(), Vec::new());
                sweep(&lattice, origin, Headings::ALL, &mut expected, budget).unwrap();
                stops.sweep(&lattice, origin, |stop| found.push(stop), budget).unwrap();
                found.retain(|&stop| lattice.is_free(stop));
                expected.sort_by_key(|&cell| key(cell));
                found.sort_by_key(|&cell| key(cell));
                assert_eq!(found, expected, "from {origin} on a map of {size}");
                farthest = found.iter().map(|cell| cell.chebyshev_distance(origin)).fold(farthest, u32::max);
            }
        }
        assert!(farthest > 256, "no sweep crossed many blocks");
    }
}
