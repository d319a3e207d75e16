//! A number for every corner.

use glam::IVec2;
use prefetch_index::prefetch_index;

use crate::budget::{Budget, Interrupted};
use crate::grid::build::lattice::Lattice;
use crate::grid::cell::{cell_of_key, key};
use crate::grid::heap_bytes;

/// Their landmarks take 256 MiB.
const MAX_CORNERS: usize = 1 << 21;
/// Cells of a row that share an entry in the lookup table. They are one word of a bitmap.
const BUCKET: i32 = 64;

/// Corners that are near each other get near numbers, so that a search touches few pages of memory.
pub(crate) struct Corners {
    /// The key of each.
    keys: Vec<u32>,
    /// The number of each, in the order of their keys.
    by_row: Vec<u32>,
    /// For each [`BUCKET`] cells of each row, where their corners begin in `by_row`.
    buckets: Vec<u32>,
    buckets_across: usize,
}

impl Corners {
    /// `None` if there are too many.
    pub(crate) fn list(lattice: &Lattice, budget: &mut Budget) -> Result<Option<Self>, Interrupted> {
        let buckets_across = (lattice.size().x / BUCKET + 1) as usize;
        let mut keys = Vec::new();
        let mut buckets = Vec::with_capacity(buckets_across * lattice.size().y as usize);
        for row in 0..lattice.size().y {
            budget.tick(8)?;
            for cell in lattice.corners(row) {
                buckets.resize(bucket(cell, buckets_across) + 1, keys.len() as u32);
                keys.push(key(cell));
            }
            if keys.len() > MAX_CORNERS {
                return Ok(None);
            }
        }
        buckets.shrink_to_fit();
        let mut order: Vec<_> = (0..).zip(&keys).map(|(place, &key)| (z_order(key), place)).collect();
        order.sort_unstable();
        let mut by_row = vec![0; keys.len()];
        for (number, &(_, place)) in (0..).zip(&order) {
            by_row[place] = number;
        }
        Ok(Some(Self { keys: order.iter().map(|&(_, place)| keys[place]).collect(), by_row, buckets, buckets_across }))
    }

    pub(crate) fn len(&self) -> u32 {
        self.keys.len() as u32
    }

    #[inline]
    pub(crate) fn cell(&self, corner: u32) -> IVec2 {
        cell_of_key(self.keys[corner as usize])
    }

    /// The number of the corner at `cell`, which must be one.
    #[inline]
    pub(crate) fn at(&self, lattice: &Lattice, cell: IVec2) -> u32 {
        self.by_row[self.place(lattice, cell) as usize]
    }

    /// Replaces `numbers` by those of the corners at `cells`. It works in waves, whose reads of memory overlap.
    pub(crate) fn at_all(&self, lattice: &Lattice, cells: &[IVec2], numbers: &mut Vec<u32>) {
        cells.iter().for_each(|&cell| prefetch_index(&self.buckets, bucket(cell, self.buckets_across)));
        numbers.clear();
        let places = cells.iter().map(|&cell| self.place(lattice, cell));
        numbers.extend(places.inspect(|&place| prefetch_index(&self.by_row, place as usize)));
        numbers.iter_mut().for_each(|place| *place = self.by_row[*place as usize]);
    }

    #[inline(always)]
    fn place(&self, lattice: &Lattice, cell: IVec2) -> u32 {
        self.buckets[bucket(cell, self.buckets_across)] + lattice.corners_before_in_word(cell)
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        heap_bytes(&self.keys) + heap_bytes(&self.by_row) + heap_bytes(&self.buckets)
    }
}

#[inline]
fn bucket(cell: IVec2, buckets_across: usize) -> usize {
    cell.y as usize * buckets_across + cell.x as usize / BUCKET as usize
}

/// Interleaves the bits of a key's row and column.
fn z_order(key: u32) -> u32 {
    (0..16).fold(0, |order, bit| order | (key >> bit & 1) << (2 * bit) | (key >> (16 + bit) & 1) << (2 * bit + 1))
}
