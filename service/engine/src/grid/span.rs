//! A stretch of cells in a line.

/// The cells from `first` to `last` of one row or column. Empty if `first` is greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Span {
    pub(super) first: i32,
    pub(super) last: i32,
}

impl Span {
    pub(super) fn new(first: i32, last: i32) -> Self {
        Self { first, last }
    }

    pub(super) fn is_empty(self) -> bool {
        self.first > self.last
    }

    pub(super) fn len(self) -> u32 {
        (self.last - self.first + 1).max(0) as u32
    }

    pub(super) fn contains(self, position: i32) -> bool {
        self.first <= position && position <= self.last
    }

    pub(super) fn overlap(self, other: Self) -> Self {
        Self::new(self.first.max(other.first), self.last.min(other.last))
    }
}
