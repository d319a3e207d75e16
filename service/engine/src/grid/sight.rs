//! Whether straight lines are clear, tested a row or a column at a time.

use glam::{DVec2, IVec2};

use super::atlas::cell_at;
use super::footprint::Footprint;
use super::lattice::Lattice;
use super::span::Span;

/// Fixed-point positions have this many bits after the point.
const FRACTION_BITS: u32 = 32;
const ONE: f64 = (1_u64 << FRACTION_BITS) as f64;

/// The cells within a margin of a segment, as one span on each line along its longer axis.
///
/// Only cells in the box of its two end cells count. Rounding never moves a point of the segment out of that box, and
/// so an agent that stands against a wall can still walk along it or away from it.
pub(super) struct Trace {
    axis: usize,
    lines: Span,
    along: Span,
    /// The span on the first line before it is cut to the box, and how far it moves with each line.
    low: i64,
    high: i64,
    slope: i64,
}

impl Trace {
    pub(super) fn new(from: DVec2, to: DVec2, margin: f64) -> Self {
        let (min, max) = (cell_at(from.min(to)), cell_at(from.max(to)));
        let axis = usize::from((to.y - from.y).abs() > (to.x - from.x).abs());
        let across = 1 - axis;
        let (lines, along) = (Span::new(min[across], max[across]), Span::new(min[axis], max[axis]));
        let slope = (to[axis] - from[axis]) / (to[across] - from[across]);
        // So shallow a line takes its whole box, which has at most two lines. This keeps the sums in range.
        if lines.len() == 1 || slope.abs() > 1e8 {
            return Self { axis, lines, along, low: 0, high: i64::from(along.last) << FRACTION_BITS, slope: 0 };
        }
        let middle = from[axis] + (f64::from(lines.first) + 0.5 - from[across]) * slope;
        let half = (0.5 + margin) * slope.abs() + margin;
        let fixed = |value: f64| (value * ONE) as i64;
        Self { axis, lines, along, low: fixed(middle - half), high: fixed(middle + half), slope: fixed(slope) }
    }

    /// The work of testing it, in ticks.
    pub(super) fn ticks(&self) -> u32 {
        1 + self.lines.len() / 32
    }

    #[inline]
    fn span(&self, line: i32) -> Span {
        let moved = self.slope * i64::from(line - self.lines.first);
        let cell = |position: i64| ((position + moved) >> FRACTION_BITS) as i32;
        Span::new(cell(self.low), cell(self.high)).overlap(self.along)
    }

    pub(super) fn is_free(&self, lattice: &Lattice) -> bool {
        (self.lines.first..self.lines.last + 1).all(|line| lattice.all_free(self.axis, line, self.span(line)))
    }

    pub(super) fn touches(&self, footprint: &Footprint) -> bool {
        let extent = |axis: usize| Span::new(footprint.min[axis], footprint.max[axis]);
        let lines = self.lines.overlap(extent(1 - self.axis));
        !self.along.overlap(extent(self.axis)).is_empty()
            && (lines.first..=lines.last).any(|line| {
                footprint.span(self.axis, line).is_some_and(|covered| !covered.overlap(self.span(line)).is_empty())
            })
    }
}

/// Whether the straight and diagonal steps from one cell to another on its sheet are legal in every order.
pub(super) fn is_open(lattice: &Lattice, from: IVec2, to: IVec2) -> bool {
    let (size, sign) = ((to - from).abs(), (to - from).signum());
    let axis = usize::from(size.y > size.x);
    let (length, diagonals) = (size[axis], size[1 - axis]);
    (0..=diagonals).all(|line| {
        // One cell more at each end, for the corners that the diagonal steps pass.
        let [near, far] =
            [line - 1, line + length - diagonals + 1].map(|steps| from[axis] + sign[axis] * steps.clamp(0, length));
        lattice.all_free(axis, from[1 - axis] + sign[1 - axis] * line, Span::new(near.min(far), near.max(far)))
    })
}
