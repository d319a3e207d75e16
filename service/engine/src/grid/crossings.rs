//! The cells that a segment passes through.

use glam::{DVec2, IVec2};

use super::atlas::cell_at;

/// A line this near a corner, in cells, touches it. It covers the error of the arithmetic.
const TOUCH: f64 = 1e-9;

/// The edges that a segment crosses, in order.
pub(super) struct Crossings {
    from: DVec2,
    offset: DVec2,
    cell: IVec2,
    last: IVec2,
    sign: IVec2,
}

/// One step from a cell to the next.
pub(super) struct Crossing {
    /// How much of the segment lies before it.
    pub(super) fraction: f64,
    pub(super) from: IVec2,
    pub(super) step: IVec2,
    /// The other step that it could have been, if the segment passes through a corner.
    pub(super) or_step: Option<IVec2>,
}

impl Crossings {
    pub(super) fn new(from: DVec2, to: DVec2) -> Self {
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
