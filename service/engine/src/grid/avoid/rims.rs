//! The cells along the edges of avoid shapes. The cost changes there, so a cheapest path may bend at any of them.

use glam::IVec2;

use super::footprint::Footprint;
use super::overlay::Overlay;
use crate::budget::{Budget, Interrupted};
use crate::grid::cell::Span;
use crate::grid::heap_bytes;

/// Every cell with both covered and uncovered cells in its 3 x 3 block, by rows and by columns.
#[derive(Default)]
pub(crate) struct Rims([Lines; 2]);

#[derive(Default)]
struct Lines {
    first: i32,
    spans: Vec<Vec<Span>>,
}

impl Rims {
    pub(crate) fn new(overlay: &Overlay, budget: &mut Budget) -> Result<Self, Interrupted> {
        Ok(Self([Lines::new(overlay, 0, budget)?, Lines::new(overlay, 1, budget)?]))
    }

    pub(crate) fn of_cells(mut cells: Vec<IVec2>) -> Self {
        Self([0, 1].map(|axis| {
            cells.sort_unstable_by_key(|cell| (cell[1 - axis], cell[axis]));
            let mut spans = vec![Vec::new(); cells.last().map_or(0, |last| last[1 - axis] as usize + 1)];
            for run in cells.chunk_by(|a, b| a[1 - axis] == b[1 - axis] && b[axis] - a[axis] <= 1) {
                spans[run[0][1 - axis] as usize].push(Span::new(run[0][axis], run[run.len() - 1][axis]));
            }
            Lines { first: 0, spans }
        }))
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        self.0.iter().map(|lines| heap_bytes(&lines.spans) + lines.spans.iter().map(heap_bytes).sum::<usize>()).sum()
    }

    #[inline]
    pub(crate) fn contains(&self, cell: IVec2) -> bool {
        self.0[0].line(cell.y).iter().any(|span| span.contains(cell.x))
    }

    /// Steps along `axis` to the next rim cell, or `i32::MAX`.
    #[inline]
    pub(crate) fn steps_to_rim(&self, from: IVec2, axis: usize, forward: bool) -> i32 {
        let steps = self.0[axis].line(from[1 - axis]).iter().filter_map(|span| {
            let (first, last) = (span.first - from[axis], span.last - from[axis]);
            let (near, far) = if forward { (first, last) } else { (-last, -first) };
            (far > 0).then_some(near.max(1))
        });
        steps.min().unwrap_or(i32::MAX)
    }
}

impl Lines {
    fn new(overlay: &Overlay, axis: usize, budget: &mut Budget) -> Result<Self, Interrupted> {
        let reach = |footprint: &Footprint| Span::new(footprint.min[1 - axis] - 1, footprint.max[1 - axis] + 1);
        let Some(all) = overlay.footprints.iter().map(reach).reduce(Span::hull) else { return Ok(Self::default()) };
        let mut spans = vec![Vec::new(); all.len() as usize];
        for footprint in &overlay.footprints {
            for line in reach(footprint).first..=reach(footprint).last {
                budget.tick(2)?;
                spans[(line - all.first) as usize].extend(rim(footprint, axis, line).into_iter().flatten());
            }
        }
        Ok(Self { first: all.first, spans })
    }

    #[inline]
    fn line(&self, line: i32) -> &[Span] {
        self.spans.get((line - self.first) as usize).map_or(&[], Vec::as_slice)
    }
}

/// The rim on one line: the cells next to the shape, less those that it surrounds.
fn rim(footprint: &Footprint, axis: usize, line: i32) -> [Option<Span>; 2] {
    let covered = [line - 1, line, line + 1].map(|line| footprint.span(axis, line));
    let Some(any) = covered.into_iter().flatten().reduce(Span::hull) else { return [None, None] };
    let outer = Span::new(any.first - 1, any.last + 1);
    if let [Some(before), Some(here), Some(after)] = covered {
        let all = before.overlap(here).overlap(after);
        if all.len() > 2 {
            return [Some(Span::new(outer.first, all.first)), Some(Span::new(all.last, outer.last))];
        }
    }
    [Some(outer), None]
}
