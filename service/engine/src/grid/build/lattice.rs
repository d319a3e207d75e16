//! The free cells and the corners among them, by rows and by columns.

use glam::{IVec2, ivec2};

use super::bitmap::{Bitmap, set_bits};
use crate::grid::cell::{Span, cell_of_key, key};
use crate::grid::heap_bytes;
use crate::grid::moves::Headings;

/// Each pair of bitmaps is indexed by the axis that its lines run along: rows, then columns. The border is blocked.
///
/// A corner is a free cell that a shortest path may have to bend at: one beside the convex corner of an obstacle, or
/// one with a joint.
pub(crate) struct Lattice {
    pub(crate) free: [Bitmap; 2],
    /// Blocked cells and corners.
    pub(crate) stops: [Bitmap; 2],
    /// The keys of the two ends of each joint, both ways round, sorted.
    joints: Vec<(u32, u32)>,
}

impl Lattice {
    pub(crate) fn new(free: Bitmap, joints: &[(IVec2, IVec2)]) -> Self {
        let mut joints: Vec<_> = joints.iter().flat_map(|&(a, b)| [(key(a), key(b)), (key(b), key(a))]).collect();
        joints.sort_unstable();
        joints.dedup();
        let mut stops = stops(&free);
        for &(end, _) in &joints {
            stops.set(cell_of_key(end));
        }
        let with_columns = |rows: Bitmap| {
            let columns = rows.transposed();
            [rows, columns]
        };
        Self { free: with_columns(free), stops: with_columns(stops), joints }
    }

    pub(crate) fn size(&self) -> IVec2 {
        self.free[0].size().as_ivec2()
    }

    #[inline]
    pub(crate) fn is_free(&self, cell: IVec2) -> bool {
        self.free[0].get(cell)
    }

    /// The diagonal directions in which `cell` has a blocked neighbour.
    #[inline]
    pub(crate) fn obstacles(&self, cell: IVec2) -> Headings {
        Headings::diagonals(|step| !self.is_free(cell + step))
    }

    /// Whether `span` is free on a line that runs along `axis`.
    #[inline]
    pub(crate) fn all_free(&self, axis: usize, line: i32, span: Span) -> bool {
        self.free[axis].all_set(line, span)
    }

    /// The stretches of free cells in a row, in order.
    pub(crate) fn stretches(&self, row: i32) -> impl Iterator<Item = Span> {
        let words = self.free[0].line(row);
        let mut changes = set_bits((0..words.len()).map(|index| words[index] ^ from_west(words, index)));
        std::iter::from_fn(move || Some(Span::new(changes.next()?, changes.next()? - 1)))
    }

    /// The corners in a row, in order.
    pub(crate) fn corners(&self, row: i32) -> impl Iterator<Item = IVec2> {
        let words = self.free[0].line(row).iter().zip(self.stops[0].line(row));
        set_bits(words.map(|(free, stops)| free & stops)).map(move |column| ivec2(column, row))
    }

    pub(crate) fn joints(&self) -> impl Iterator<Item = (IVec2, IVec2)> {
        self.joints.iter().map(|&(from, to)| (cell_of_key(from), cell_of_key(to)))
    }

    /// The other ends of the joints at `cell`.
    pub(crate) fn joined_to(&self, cell: IVec2) -> impl Iterator<Item = IVec2> {
        let first = self.joints.partition_point(|&(from, _)| from < key(cell));
        self.joints[first..].iter().take_while(move |&&(from, _)| from == key(cell)).map(|&(_, to)| cell_of_key(to))
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        self.free.iter().chain(&self.stops).map(Bitmap::memory_bytes).sum::<usize>() + heap_bytes(&self.joints)
    }
}

/// A word in which each cell has the bit of its western neighbour.
fn from_west(words: &[u64], index: usize) -> u64 {
    words[index] << 1 | index.checked_sub(1).map_or(0, |before| words[before] >> 63)
}

fn from_east(words: &[u64], index: usize) -> u64 {
    words[index] >> 1 | words.get(index + 1).map_or(0, |after| after << 63)
}

/// Blocked cells, and free ones with a blocked diagonal neighbour whose two flanking cells are free.
fn stops(free: &Bitmap) -> Bitmap {
    let mut stops = Bitmap::clear(free.size());
    let last = free.size().y as i32 - 1;
    for row in 0..=last {
        let here = free.line(row);
        let beside = [free.line((row - 1).max(0)), free.line((row + 1).min(last))];
        for (index, word) in stops.line_mut(row).iter_mut().enumerate() {
            let (west, east) = (from_west(here, index), from_east(here, index));
            let corners =
                |next: &[u64]| next[index] & (west & !from_west(next, index) | east & !from_east(next, index));
            *word = !here[index] | corners(beside[0]) | corners(beside[1]);
        }
    }
    stops
}
