//! The cells that a segment covers: a row or a column at a time to test that it is clear, or one by one to walk it.

use glam::{DVec2, IVec2};

use crate::grid::build::lattice::Lattice;
use crate::grid::cell::{Span, cell_at};

/// A line this near a corner, in cells, touches it. It covers the error of the arithmetic.
const TOUCH: f64 = 1e-9;
/// Fixed-point positions have this many bits after the point.
const FRACTION_BITS: u32 = 32;
const ONE: f64 = (1_u64 << FRACTION_BITS) as f64;

/// The cells within a margin of a segment, as one span on each line along its longer axis.
///
/// Only cells in the box of its two end cells count. Rounding never moves a point of the segment out of that box, and
/// so an agent that stands against a wall can still walk along it or away from it.
pub(crate) struct Trace {
    axis: usize,
    lines: Span,
    along: Span,
    /// The span on the first line before it is cut to the box, and how far it moves with each line.
    low: i64,
    high: i64,
    slope: i64,
}

impl Trace {
    pub(crate) fn new(from: DVec2, to: DVec2, margin: f64) -> Self {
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
    pub(crate) fn ticks(&self) -> u32 {
        1 + self.lines.len() / 32
    }

    #[inline]
    fn span(&self, line: i32) -> Span {
        let moved = self.slope * i64::from(line - self.lines.first);
        let cell = |position: i64| ((position + moved) >> FRACTION_BITS) as i32;
        Span::new(cell(self.low), cell(self.high)).overlap(self.along)
    }

    pub(crate) fn is_free(&self, lattice: &Lattice) -> bool {
        (self.lines.first..self.lines.last + 1).all(|line| lattice.all_free(self.axis, line, self.span(line)))
    }

    /// Whether it meets a shape that lies between `min` and `max`, and has the span `covered(axis, line)` on a line.
    pub(crate) fn touches(&self, min: IVec2, max: IVec2, covered: impl Fn(usize, i32) -> Option<Span>) -> bool {
        let extent = |axis: usize| Span::new(min[axis], max[axis]);
        let lines = self.lines.overlap(extent(1 - self.axis));
        !self.along.overlap(extent(self.axis)).is_empty()
            && (lines.first..=lines.last).any(|line| {
                covered(self.axis, line).is_some_and(|covered| !covered.overlap(self.span(line)).is_empty())
            })
    }
}

/// Whether the straight and diagonal steps from one cell to another on its sheet are legal in every order.
pub(crate) fn is_open(lattice: &Lattice, from: IVec2, to: IVec2) -> bool {
    let (size, sign) = ((to - from).abs(), (to - from).signum());
    let axis = usize::from(size.y > size.x);
    let length = size[axis];
    let diagonals = size[1 - axis];
    (0..=diagonals).all(|line| {
        // One cell more at each end, for the corners that the diagonal steps pass.
        let [near, far] =
            [line - 1, line + length - diagonals + 1].map(|steps| from[axis] + sign[axis] * steps.clamp(0, length));
        lattice.all_free(axis, from[1 - axis] + sign[1 - axis] * line, Span::new(near.min(far), near.max(far)))
    })
}

/// The edges that a segment crosses, in order.
pub(crate) struct Crossings {
    from: DVec2,
    offset: DVec2,
    cell: IVec2,
    last: IVec2,
    sign: IVec2,
}

/// One step from a cell to the next.
pub(crate) struct Crossing {
    /// How much of the segment lies before it.
    pub(crate) fraction: f64,
    pub(crate) from: IVec2,
    pub(crate) step: IVec2,
    /// The other step that it could have been, if the segment passes through a corner.
    pub(crate) or_step: Option<IVec2>,
}

impl Crossings {
    pub(crate) fn new(from: DVec2, to: DVec2) -> Self {
        let (cell, last) = (cell_at(from), cell_at(to));
        Self { from, offset: to - from, cell, last, sign: (last - cell).signum() }
    }
}

impl Iterator for Crossings {
    type Item = Crossing;

    #[inline]
    fn next(&mut self) -> Option<Crossing> {
        if self.cell == self.last {
            return None;
        }
        let to_edges = ((self.cell + self.sign.max(IVec2::ZERO)).as_dvec2() - self.from) / self.offset;
        let fractions = DVec2::select(self.cell.cmpeq(self.last), DVec2::INFINITY, to_edges);
        let axis = usize::from(fractions.y < fractions.x);
        let step = |axis: usize| IVec2::AXES[axis] * self.sign;
        let at_corner = (fractions.x - fractions.y).abs() * self.offset.abs().min_element() < TOUCH;
        let crossing = Crossing {
            fraction: fractions[axis].clamp(0.0, 1.0),
            from: self.cell,
            step: step(axis),
            or_step: at_corner.then(|| step(1 - axis)),
        };
        self.cell += crossing.step;
        Some(crossing)
    }
}
