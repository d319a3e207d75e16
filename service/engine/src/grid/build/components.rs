//! Which free cells are connected. Rows are stored as runs of free cells, each labelled with its component.

use glam::{IVec2, ivec2};

use super::lattice::Lattice;
use crate::budget::{Budget, Interrupted};
use crate::grid::cell::{Cuts, Span};
use crate::grid::{GridError, heap_bytes};

/// 256 MiB of them.
const MAX_RUNS: usize = 1 << 25;

#[derive(Clone, Copy)]
pub(crate) struct Run {
    first: u16,
    last: u16,
    /// The index of the component's first run. While components are being joined, of some earlier run of it.
    pub(crate) component: u32,
}

impl Run {
    pub(crate) fn span(self) -> Span {
        Span::new(self.first.into(), self.last.into())
    }
}

#[derive(Clone)]
pub(crate) struct Components {
    runs: Vec<Run>,
    /// Where each row's runs begin, and where the last row's end.
    rows: Vec<u32>,
}

impl Components {
    pub(crate) fn of(lattice: &Lattice) -> Result<Self, GridError> {
        let depth = lattice.size().y;
        let count: usize = (0..depth).map(|row| lattice.stretches(row).count()).sum();
        if count > MAX_RUNS {
            return Err(GridError::TooFragmented(MAX_RUNS));
        }
        let mut components = Self::with_capacity(count, depth);
        for row in 0..depth {
            lattice.stretches(row).for_each(|span| components.push(span));
            components.end_row();
        }
        Ok(components.finish(lattice))
    }

    /// The components that are left once each row's `cuts` are taken out.
    pub(crate) fn without(
        &self,
        cuts: impl Fn(i32) -> Cuts,
        lattice: &Lattice,
        budget: &mut Budget,
    ) -> Result<Self, Interrupted> {
        let depth = lattice.size().y;
        let mut components = Self::with_capacity(self.runs.len(), depth);
        for row in 0..depth {
            let cuts = cuts(row);
            budget.tick(1 + self.row(row).len() as u32 / 8)?;
            for run in self.row(row) {
                cuts.remains(run.span(), |span| components.push(span));
            }
            components.end_row();
        }
        Ok(components.finish(lattice))
    }

    fn with_capacity(runs: usize, depth: i32) -> Self {
        let mut rows = Vec::with_capacity(depth as usize + 1);
        rows.push(0);
        Self { runs: Vec::with_capacity(runs), rows }
    }

    fn push(&mut self, span: Span) {
        self.runs.push(Run { first: span.first as u16, last: span.last as u16, component: self.runs.len() as u32 });
    }

    /// Joins the new row to the one before. No corner is cut, so only runs that share a column connect.
    fn end_row(&mut self) {
        self.rows.push(self.runs.len() as u32);
        let &[.., before, start, end] = self.rows.as_slice() else { return };
        let mut old = before;
        let mut new = start;
        while old < start && new < end {
            let (old_span, new_span) = (self.runs[old as usize].span(), self.runs[new as usize].span());
            if !old_span.overlap(new_span).is_empty() {
                self.join(old, new);
            }
            if old_span.last < new_span.last { old += 1 } else { new += 1 }
        }
    }

    fn finish(mut self, lattice: &Lattice) -> Self {
        for (from, to) in lattice.joints() {
            if let (Some(from), Some(to)) = (self.component(from), self.component(to)) {
                self.join(from, to);
            }
        }
        // Every run points at an earlier one, which by then points at the first.
        for run in 0..self.runs.len() {
            self.runs[run].component = self.runs[self.runs[run].component as usize].component;
        }
        self
    }

    fn join(&mut self, a: u32, b: u32) {
        let (a, b) = (self.root(a), self.root(b));
        self.runs[a.max(b) as usize].component = a.min(b);
    }

    fn root(&mut self, mut run: u32) -> u32 {
        while self.runs[run as usize].component != run {
            let grandparent = self.runs[self.runs[run as usize].component as usize].component;
            self.runs[run as usize].component = grandparent;
            run = grandparent;
        }
        run
    }

    fn row(&self, row: i32) -> &[Run] {
        &self.runs[self.rows[row as usize] as usize..self.rows[row as usize + 1] as usize]
    }

    /// The runs of `row` that share a cell with `within`.
    pub(crate) fn runs(&self, row: i32, within: Span) -> &[Run] {
        let runs = self.row(row);
        let runs = &runs[runs.partition_point(|run| run.span().last < within.first)..];
        &runs[..runs.partition_point(|run| run.span().first <= within.last)]
    }

    /// `None` for a blocked cell.
    pub(crate) fn component(&self, cell: IVec2) -> Option<u32> {
        let runs = self.row(cell.y);
        let run = runs.get(runs.partition_point(|run| run.span().last < cell.x))?;
        run.span().contains(cell.x).then_some(run.component)
    }

    /// Two cells of the largest component: those an eighth of its area from either end, in the order of the rows.
    pub(crate) fn far_apart(&self) -> Option<(IVec2, IVec2)> {
        let mut areas = vec![0; self.runs.len()];
        for run in &self.runs {
            areas[run.component as usize] += run.span().len();
        }
        let (largest, &area) = areas.iter().enumerate().max_by_key(|&(_, area)| area)?;
        let cell = |mut skipped: u32| {
            for row in 0..self.rows.len() as i32 - 1 {
                for run in self.row(row).iter().filter(|run| run.component as usize == largest) {
                    match skipped.checked_sub(run.span().len()) {
                        Some(rest) => skipped = rest,
                        None => return Some(ivec2(run.span().first + skipped as i32, row)),
                    }
                }
            }
            None
        };
        cell(area / 8).zip(cell(area - 1 - area / 8))
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        heap_bytes(&self.runs) + heap_bytes(&self.rows)
    }
}
