//! Ways to name cells: by position, by key, and in spans.
//!
//! Throughout `grid`, a cell is an `IVec2` of the atlas, and a position is a `DVec2` in the same units.

use glam::{DVec2, IVec2, ivec2};

use crate::space::Location;

/// Rounds down, to well within `i32` so that differences cannot overflow. `f64::floor` is a library call.
#[inline]
pub(crate) fn floor(value: f64) -> i32 {
    let value = value.clamp(-1e9, 1e9);
    let whole = value as i32;
    whole - i32::from(f64::from(whole) > value)
}

#[inline]
pub(crate) fn cell_at(position: DVec2) -> IVec2 {
    ivec2(floor(position.x), floor(position.y))
}

/// A cell as one number, which sorts by row and then by column.
pub(crate) fn key(cell: IVec2) -> u32 {
    (cell.y as u32) << 16 | cell.x as u32
}

pub(crate) fn cell_of_key(key: u32) -> IVec2 {
    ivec2((key & 0xFFFF) as i32, (key >> 16) as i32)
}

pub(crate) fn cell_of(location: Location) -> IVec2 {
    cell_of_key(location.node as u32)
}

/// A point as the caller will receive it, in `f32`.
pub(crate) fn rounded(point: DVec2) -> DVec2 {
    point.as_vec2().as_dvec2()
}

/// Drops the cells from index `first` on that fail `keep`. It has no branch, so that the reads of `keep` overlap.
#[inline(always)]
pub(crate) fn retain_from(cells: &mut Vec<IVec2>, first: usize, keep: impl Fn(IVec2) -> bool) {
    let mut kept = first;
    for next in first..cells.len() {
        cells[kept] = cells[next];
        kept += usize::from(keep(cells[next]));
    }
    cells.truncate(kept);
}

/// The cells from `min` to `max`, both included.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CellBox {
    pub(crate) min: IVec2,
    pub(crate) max: IVec2,
}

impl CellBox {
    #[inline]
    pub(crate) fn between(a: IVec2, b: IVec2) -> Self {
        Self { min: a.min(b), max: a.max(b) }
    }

    #[inline]
    pub(crate) fn include(&mut self, cell: IVec2) {
        (self.min, self.max) = (self.min.min(cell), self.max.max(cell));
    }

    #[inline]
    pub(crate) fn meets(self, other: Self) -> bool {
        self.min.cmple(other.max).all() && self.max.cmpge(other.min).all()
    }
}

/// The cells from `first` to `last` of one row or column. Empty if `first` is greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Span {
    pub(crate) first: i32,
    pub(crate) last: i32,
}

impl Span {
    pub(crate) fn new(first: i32, last: i32) -> Self {
        Self { first, last }
    }

    pub(crate) fn is_empty(self) -> bool {
        self.first > self.last
    }

    pub(crate) fn len(self) -> u32 {
        (self.last - self.first + 1).max(0) as u32
    }

    pub(crate) fn contains(self, position: i32) -> bool {
        self.first <= position && position <= self.last
    }

    pub(crate) fn overlap(self, other: Self) -> Self {
        Self::new(self.first.max(other.first), self.last.min(other.last))
    }

    /// The shortest span that holds both.
    pub(crate) fn hull(self, other: Self) -> Self {
        Self::new(self.first.min(other.first), self.last.max(other.last))
    }
}

/// Spans to take out of one row, sorted by their first cell.
pub(crate) struct Cuts(pub(crate) Vec<Span>);

impl Cuts {
    /// Visits what is left of `span`, in order.
    #[inline]
    pub(crate) fn remains(&self, mut span: Span, mut visit: impl FnMut(Span)) {
        for cut in &self.0 {
            let before = Span::new(span.first, span.last.min(cut.first - 1));
            if !before.is_empty() {
                visit(before);
            }
            span.first = span.first.max(cut.last + 1);
        }
        if !span.is_empty() {
            visit(span);
        }
    }
}
