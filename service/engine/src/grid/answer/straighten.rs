//! Dropping the corners of a clear line that can be cut.

use glam::DVec2;

use crate::budget::{Budget, Interrupted};
use crate::grid::avoid::overlay::Overlay;
use crate::grid::build::atlas::Sheet;
use crate::grid::build::lattice::Lattice;
use crate::grid::scan::sight::Trace;

pub(crate) struct Straightener<'a> {
    pub(crate) lattice: &'a Lattice,
    pub(crate) overlay: &'a Overlay,
    pub(crate) sheet: &'a Sheet,
}

impl Straightener<'_> {
    /// `line` holds positions on the sheet. It stays clear, and costs no more.
    pub(crate) fn straighten(&self, line: &mut Vec<DVec2>, budget: &mut Budget) -> Result<(), Interrupted> {
        line.dedup();
        self.cut_stretches(line, budget)?;
        self.cut_corners(line, budget)
    }

    /// Tries the longest cuts first, and splits a blocked one at the corner furthest from it. A blocked test ends
    /// early, and the clear ones add up to the line's length, so this costs far less than looking ahead from each end.
    fn cut_stretches(&self, line: &mut Vec<DVec2>, budget: &mut Budget) -> Result<(), Interrupted> {
        let mut first = 0;
        let mut kept = 1;
        let mut lasts = Vec::with_capacity(16);
        lasts.push(line.len() - 1);
        while let Some(&last) = lasts.last().filter(|&&last| last > first) {
            let stretch = &line[first..=last];
            if stretch.len() == 2 || self.can_cut(stretch, budget)? {
                line[kept] = line[last];
                (first, kept) = (last, kept + 1);
                lasts.pop();
            } else {
                lasts.push(first + furthest_corner(stretch));
            }
        }
        line.truncate(kept);
        Ok(())
    }

    /// A corner that split a stretch may be needless once its neighbours are known.
    fn cut_corners(&self, line: &mut Vec<DVec2>, budget: &mut Budget) -> Result<(), Interrupted> {
        let mut kept = 0;
        for next in 0..line.len() {
            while kept >= 2 && self.can_cut(&[line[kept - 2], line[kept - 1], line[next]], budget)? {
                kept -= 1;
            }
            line[kept] = line[next];
            kept += 1;
        }
        line.truncate(kept);
        Ok(())
    }

    /// Whether one segment can replace `stretch`.
    fn can_cut(&self, stretch: &[DVec2], budget: &mut Budget) -> Result<bool, Interrupted> {
        let from = stretch[0];
        let to = stretch[stretch.len() - 1];
        let trace = Trace::new(from, to, self.sheet.margin);
        budget.tick(trace.ticks() + (stretch.len() * (1 + self.overlay.footprints.len()) / 32) as u32)?;
        let cost = |from, to| self.overlay.cost_along(self.sheet, from, to);
        let costs_no_more =
            || cost(from, to) <= stretch.windows(2).map(|pair| cost(pair[0], pair[1])).sum::<f64>() * (1.0 + 1e-9);
        Ok(trace.is_free(self.lattice)
            && !self.overlay.impassable().any(|footprint| footprint.touches(&trace))
            && (!self.overlay.has_costs() || costs_no_more()))
    }
}

/// The index of the inner point that is furthest from the line through the ends.
fn furthest_corner(stretch: &[DVec2]) -> usize {
    let from = stretch[0];
    let chord = stretch[stretch.len() - 1] - stretch[0];
    let distances = (1..stretch.len() - 1).map(|index| (chord.perp_dot(stretch[index] - from).abs(), index));
    distances.fold((0.0, stretch.len() / 2), |best, next| if next.0 > best.0 { next } else { best }).1
}
