//! A rectangle of bits, stored by lines so that 64 cells are tested at once.

use glam::{IVec2, UVec2, ivec2, uvec2};
use prefetch_index::prefetch_index;

use crate::grid::cell::Span;
use crate::grid::{GridError, heap_bytes};

/// How many lines ahead of a scan memory is asked for. Each is in a cache line of its own.
const AHEAD: isize = 12;

/// One bit for each cell of a rectangle.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bitmap {
    size: UVec2,
    /// Words a row. It is odd, so that a column's words do not all fall into one cache set.
    stride: usize,
    words: Vec<u64>,
}

impl Bitmap {
    /// The most columns or rows.
    pub(crate) const MAX_SIDE: u64 = 1 << 15;
    /// The most cells.
    pub const MAX_CELLS: u64 = 1 << 28;

    /// All clear.
    pub fn new(width: u64, depth: u64) -> Result<Self, GridError> {
        if width.max(depth) > Self::MAX_SIDE || width * depth > Self::MAX_CELLS {
            return Err(GridError::TooLarge { width, depth });
        }
        Ok(Self::clear(uvec2(width as u32, depth as u32)))
    }

    /// Set where `is_set(column, row)`.
    pub fn from_fn(width: u32, depth: u32, mut is_set: impl FnMut(u32, u32) -> bool) -> Result<Self, GridError> {
        let mut bitmap = Self::new(width.into(), depth.into())?;
        for (row, words) in (0..).zip(bitmap.words.chunks_exact_mut(bitmap.stride)) {
            for column in 0..width {
                words[column as usize / 64] |= u64::from(is_set(column, row)) << (column % 64);
            }
        }
        Ok(bitmap)
    }

    /// From rows of whole bytes, lowest bit first. Rows that `bytes` lacks stay clear.
    pub fn from_bytes(width: u32, depth: u32, bytes: &[u8]) -> Result<Self, GridError> {
        let mut bitmap = Self::new(width.into(), depth.into())?;
        let rows = bytes.chunks_exact(width.div_ceil(8).max(1) as usize);
        for (row, words) in rows.zip(bitmap.words.chunks_exact_mut(bitmap.stride)) {
            for ((column, chunk), word) in (0..).step_by(64).zip(row.chunks(8)).zip(words) {
                let bits = chunk.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
                *word = bits & low_bits(width - column);
            }
        }
        Ok(bitmap)
    }

    /// Columns and rows.
    pub fn size(&self) -> UVec2 {
        self.size
    }

    /// Whether `cell` is inside and set.
    pub fn contains(&self, cell: UVec2) -> bool {
        cell.cmplt(self.size).all() && self.get(cell.as_ivec2())
    }

    /// Clears `cell`, if it is inside.
    pub fn remove(&mut self, cell: UVec2) {
        if self.contains(cell) {
            self.line_mut(cell.y as i32)[cell.x as usize / 64] &= !(1 << (cell.x % 64));
        }
    }

    /// The lowest and highest corners of the box around all set cells.
    pub fn occupied(&self) -> Option<(UVec2, UVec2)> {
        let ends = (0..self.size.y).filter_map(|row| {
            let words = self.line(row as i32);
            let first = words.iter().position(|&word| word != 0)?;
            let last = words.iter().rposition(|&word| word != 0)?;
            let first = first as u32 * 64 + words[first].trailing_zeros();
            Some((uvec2(first, row), uvec2(last as u32 * 64 + words[last].ilog2(), row)))
        });
        ends.reduce(|all, row| (all.0.min(row.0), all.1.max(row.1)))
    }

    /// Sets the cells that are set in `source`, moved by `shift`. Those that fall outside are left out.
    pub fn paste(&mut self, source: &Self, shift: IVec2) {
        let min = shift.max(IVec2::ZERO);
        let end = (source.size.as_ivec2() + shift).min(self.size.as_ivec2());
        for row in min.y..end.y {
            let mut column = min.x;
            while column < end.x {
                let count = (64 - column % 64).min(end.x - column);
                let bits = source.word_from(ivec2(column, row) - shift) & low_bits(count as u32);
                self.line_mut(row)[column as usize / 64] |= bits << (column % 64);
                column += count;
            }
        }
    }

    /// Heap bytes held.
    pub fn memory_bytes(&self) -> usize {
        heap_bytes(&self.words)
    }

    pub(crate) fn clear(size: UVec2) -> Self {
        let stride = size.x.div_ceil(64) as usize | 1;
        Self { size, stride, words: vec![0; stride * size.y as usize] }
    }

    #[inline]
    pub(crate) fn line(&self, line: i32) -> &[u64] {
        &self.words[line as usize * self.stride..][..self.stride]
    }

    pub(crate) fn line_mut(&mut self, line: i32) -> &mut [u64] {
        &mut self.words[line as usize * self.stride..][..self.stride]
    }

    #[inline]
    fn word_index(&self, line: i32, position: i32) -> usize {
        line as usize * self.stride + (position as usize >> 6)
    }

    #[inline]
    pub(crate) fn get(&self, cell: IVec2) -> bool {
        self.test(self.bit(cell))
    }

    /// A cell as one number, or a step as what it adds to that.
    #[inline]
    pub(crate) fn bit(&self, cell: IVec2) -> isize {
        cell.y as isize * 64 * self.stride as isize + cell.x as isize
    }

    #[inline]
    pub(crate) fn test(&self, bit: isize) -> bool {
        self.words[bit as usize >> 6] >> (bit & 63) & 1 != 0
    }

    /// Starts reading what a walk from `bit` by `step` will soon come to.
    #[inline]
    pub(crate) fn prefetch_ahead(&self, bit: isize, step: isize) {
        prefetch_index(&self.words, (bit + AHEAD * step) as usize >> 6);
    }

    /// How many windows of `length` bits are all clear, up to `count`. They begin at `first` and at every `step` after
    /// it, and none is in the last row.
    #[inline(always)]
    pub(crate) fn clear_windows(&self, mut first: isize, length: usize, step: isize, count: i32) -> i32 {
        let whole = (length - 1) / 64;
        let last_mask = u64::MAX >> (63 - (length - 1) % 64);
        let window =
            |words: &[u64], first: isize| ((u128::from(words[1]) << 64 | u128::from(words[0])) >> (first & 63)) as u64;
        for done in 0..count {
            self.prefetch_ahead(first, step);
            let words = &self.words[first as usize >> 6..][..whole + 2];
            let mut set = window(&words[whole..], first) & last_mask;
            if whole > 0 {
                set |= words[0] >> (first & 63) | words[whole] & low_bits(first as u32 & 63);
                set = words[1..whole].iter().fold(set, |set, word| set | word);
            }
            if set != 0 {
                return done;
            }
            first += step;
        }
        count
    }

    pub(crate) fn set(&mut self, cell: IVec2) {
        self.line_mut(cell.y)[cell.x as usize / 64] |= 1 << (cell.x % 64);
    }

    /// The 64 bits of a row that begin at `cell`. What lies outside the rows' words counts as set.
    #[inline]
    pub(crate) fn word_from(&self, cell: IVec2) -> u64 {
        let words = if (cell.y as u32) < self.size.y { self.line(cell.y) } else { &[] };
        let word = |index: i32| u128::from(words.get(index as usize).copied().unwrap_or(u64::MAX));
        ((word(cell.x >> 6) | word((cell.x >> 6) + 1) << 64) >> (cell.x & 63)) as u64
    }

    /// Whether all of `span`, which is not empty, is set.
    #[inline(always)]
    pub(crate) fn all_set(&self, line: i32, span: Span) -> bool {
        let (first, last) = (self.word_index(line, span.first), self.word_index(line, span.last));
        let head = u64::MAX << (span.first & 63);
        let tail = u64::MAX >> (63 - (span.last & 63));
        if first == last {
            return !self.words[first] & head & tail == 0;
        }
        (!self.words[first] & head) | (!self.words[last] & tail) == 0
            && self.words[first + 1..last].iter().all(|&word| word == u64::MAX)
    }

    /// Steps from `position` to the next set bit, which must exist. Any answer over `limit` means only "further".
    #[inline(always)]
    pub(crate) fn steps_to_set(&self, line: i32, position: i32, forward: bool, limit: i32) -> i32 {
        if forward {
            let mut index = self.word_index(line, position + 1);
            let offset = (position + 1) & 63;
            let mut word = self.words[index] >> offset << offset;
            let mut steps = 1 - offset;
            while word == 0 && steps + 64 <= limit {
                (index, steps) = (index + 1, steps + 64);
                word = self.words[index];
            }
            steps + word.trailing_zeros() as i32
        } else {
            let mut index = self.word_index(line, position - 1);
            let offset = 63 - ((position - 1) & 63);
            let mut word = self.words[index] << offset >> offset;
            let mut steps = 1 - offset;
            while word == 0 && steps + 64 <= limit {
                (index, steps) = (index - 1, steps + 64);
                word = self.words[index];
            }
            steps + word.leading_zeros() as i32
        }
    }

    /// With rows and columns exchanged.
    pub(crate) fn transposed(&self) -> Self {
        let mut result = Self::clear(uvec2(self.size.y, self.size.x));
        for (target_word, rows) in self.words.chunks(64 * self.stride).enumerate() {
            for (source_word, columns) in result.words.chunks_mut(64 * result.stride).enumerate() {
                let mut block = [0; 64];
                for (word, row) in block.iter_mut().zip(rows.chunks_exact(self.stride)) {
                    *word = row[source_word];
                }
                transpose(&mut block);
                for (word, column) in block.into_iter().zip(columns.chunks_exact_mut(result.stride)) {
                    column[target_word] = word;
                }
            }
        }
        result
    }
}

fn low_bits(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

/// Swaps the off-diagonal quarters of the block, then of each quarter, and so on down to single bits.
fn transpose(block: &mut [u64; 64]) {
    let mut mask = u64::from(u32::MAX);
    for half in [32, 16, 8, 4, 2, 1] {
        for square in block.chunks_exact_mut(2 * half) {
            let (low, high) = square.split_at_mut(half);
            for (low, high) in low.iter_mut().zip(high) {
                let difference = (*low >> half ^ *high) & mask;
                *high ^= difference;
                *low ^= difference << half;
            }
        }
        mask ^= mask << (half / 2);
    }
}

/// The positions of the set bits in a line of words.
pub(crate) fn set_bits(words: impl Iterator<Item = u64>) -> impl Iterator<Item = i32> {
    (0..).step_by(64).zip(words).flat_map(|(base, mut word)| {
        std::iter::from_fn(move || {
            let position = (word != 0).then(|| base + word.trailing_zeros() as i32);
            word &= word.wrapping_sub(1);
            position
        })
    })
}
