//! From a chain of cells to the points of a route.

use glam::{DVec2, IVec2, Vec3Swizzles};

use super::straighten::Straightener;
use crate::budget::{Budget, Interrupted};
use crate::geometry::simplify_profile;
use crate::grid::Grid;
use crate::grid::avoid::overlay::Overlay;
use crate::grid::build::atlas::Sheet;
use crate::grid::cell::{cell_at, cell_of};
use crate::grid::moves::split;
use crate::grid::scan::sight::{Crossings, Trace};
use crate::space::{Line, Link, Location, Route, Search, Surface};

/// How far a surface line may stray from the sampled ground, in cells. Agents are taken to climb half a cell, and the
/// rest of half that is left for the ground between samples.
const SURFACE_TOLERANCE: f64 = 0.2;
/// The ground is sampled this often along a surface line, in cells, and this near each edge, where it may step.
const SAMPLE_SPACING: f64 = 0.25;
const EDGE_GAP: f64 = 0.01;

/// Draws the line that a search asked for.
pub(crate) struct RouteBuilder<'a> {
    pub(crate) grid: &'a Grid,
    pub(crate) overlay: &'a Overlay,
    pub(crate) search: &'a Search,
}

impl RouteBuilder<'_> {
    /// The route for ends that see each other.
    pub(crate) fn direct(&self, budget: &mut Budget) -> Result<Route, Interrupted> {
        let Search { start, goal, .. } = *self.search;
        let mut points = vec![start];
        self.extend(&mut points, self.grid.atlas.sheet_at(cell_of(start)), goal, budget)?;
        Ok(Route { points, links: Vec::new() })
    }

    /// Whether the line through `chain` would touch an avoid shape or dear water before it is straightened.
    pub(crate) fn meets_a_shape(&self, chain: &[IVec2], budget: &mut Budget) -> Result<bool, Interrupted> {
        if self.overlay.footprints.is_empty() && self.overlay.water.is_none() {
            return Ok(false);
        }
        for (sheet, cells) in self.legs(chain) {
            let mut cells = if self.search.line == Line::Grid { turning_points(cells) } else { cells.to_vec() };
            // A leg may be a single cell, between two joints.
            cells.push(cells[cells.len() - 1]);
            for pair in cells.windows(2) {
                let trace = Trace::new(center(pair[0]), center(pair[1]), sheet.margin);
                budget.tick(trace.ticks())?;
                if self.overlay.footprints.iter().any(|footprint| footprint.touches(&trace))
                    || self.overlay.water_cost(center(pair[0]), center(pair[1])) > 1.0
                {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    pub(crate) fn draw(&self, chain: &[IVec2], budget: &mut Budget) -> Result<Route, Interrupted> {
        budget.tick(chain.len() as u32 / 4)?;
        let mut route = Route { points: Vec::with_capacity(chain.len() + 2), links: Vec::new() };
        let mut cells_left = chain.len();
        for (sheet, cells) in self.legs(chain) {
            let joint = route.points.len().checked_sub(1);
            route.links.extend(joint.map(|segment| Link { segment, surface: Surface::Ground }));
            cells_left -= cells.len();
            if self.search.line == Line::Grid {
                route.points.extend(sheet.centers(&turning_points(cells)));
                continue;
            }
            let first = if joint.is_none() { self.search.start } else { sheet.center(cells[0]) };
            let last = if cells_left == 0 { self.search.goal } else { sheet.center(cells[cells.len() - 1]) };
            let mut line = Vec::with_capacity(cells.len() + 2);
            line.push(sheet.position(first.point.xz()));
            line.extend(cells.iter().copied().map(center));
            line.push(sheet.position(last.point.xz()));
            Straightener { lattice: &self.grid.lattice, overlay: self.overlay, sheet }.straighten(&mut line, budget)?;

            route.points.push(first);
            for &corner in line.iter().skip(1).take(line.len().saturating_sub(2)) {
                self.extend(&mut route.points, sheet, sheet.center(cell_at(corner)), budget)?;
            }
            self.extend(&mut route.points, sheet, last, budget)?;
        }
        Ok(route)
    }

    /// The parts of `chain` between joints.
    fn legs<'c>(&self, chain: &'c [IVec2]) -> impl Iterator<Item = (&Sheet, &'c [IVec2])> {
        let atlas = &self.grid.atlas;
        chain.chunk_by(|&a, &b| atlas.sheet_at(a).holds(b)).map(|cells| (atlas.sheet_at(cells[0]), cells))
    }

    /// Adds the clear segment from the last of `points` to `to`, with a point at each shore.
    fn extend(
        &self,
        points: &mut Vec<Location>,
        sheet: &Sheet,
        to: Location,
        budget: &mut Budget,
    ) -> Result<(), Interrupted> {
        let (Some(water), Some(&from)) = (&self.grid.water, points.last()) else {
            return self.follow_ground(points, sheet, to, budget);
        };
        water
            .stretches(sheet, from, to, budget)?
            .into_iter()
            .try_for_each(|(_, end)| self.follow_ground(points, sheet, end, budget))
    }

    fn follow_ground(
        &self,
        points: &mut Vec<Location>,
        sheet: &Sheet,
        to: Location,
        budget: &mut Budget,
    ) -> Result<(), Interrupted> {
        let Some(&from) = points.last().filter(|&&from| from != to) else { return Ok(()) };
        if self.search.line != Line::Surface || sheet.is_flat() {
            points.push(to);
            return Ok(());
        }
        let samples = ground_samples(sheet, from, to, budget)?;
        let profile: Vec<_> = samples.iter().map(|sample| sample.point).collect();
        let kept = simplify_profile(&profile, SURFACE_TOLERANCE * sheet.cell_size);
        points.extend(kept.into_iter().skip(1).map(|index| samples[index]));
        Ok(())
    }
}

fn center(cell: IVec2) -> DVec2 {
    cell.as_dvec2() + 0.5
}

/// The ends of the straight and diagonal runs that join `cells`. Each hop first keeps its heading, if it can.
fn turning_points(cells: &[IVec2]) -> Vec<IVec2> {
    let mut points = Vec::with_capacity(2 * cells.len());
    let mut here = cells[0];
    let mut heading = IVec2::ZERO;
    for &next in cells {
        let (diagonal, straight) = split(next - here);
        for run in if straight.signum() == heading { [straight, diagonal] } else { [diagonal, straight] } {
            if run != IVec2::ZERO && run.signum() != heading {
                points.push(here);
                heading = run.signum();
            }
            here += run;
        }
    }
    points.push(here);
    points
}

/// The ground along a clear segment, ends included.
fn ground_samples(
    sheet: &Sheet,
    from: Location,
    to: Location,
    budget: &mut Budget,
) -> Result<Vec<Location>, Interrupted> {
    let (start, end) = (sheet.position(from.point.xz()), sheet.position(to.point.xz()));
    let length = start.distance(end);
    let mut samples = vec![from];
    let mut entered = 0.0;
    for left in Crossings::new(start, end).map(|crossing| crossing.fraction * length).chain([length]) {
        budget.tick(2)?;
        let first = entered + EDGE_GAP;
        let stretch = left - entered - 2.0 * EDGE_GAP;
        entered = left;
        if stretch <= 0.0 {
            continue;
        }
        let pieces = (stretch / SAMPLE_SPACING) as u32 + 1;
        for piece in 0..=pieces {
            let point = sheet.point(start.lerp(end, (first + stretch * f64::from(piece) / f64::from(pieces)) / length));
            samples.push(sheet.location(cell_at(sheet.position(point)), point));
        }
    }
    samples.push(to);
    samples.dedup();
    Ok(samples)
}
