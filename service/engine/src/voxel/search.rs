//! Weighted A* over free boxes, with landmarks in caves.
//!
//! A box is entered at the point of its face that suits the way so far, rather than at its middle. The search runs a
//! step at a time, so that its caller can run one from each end.

use std::cell::RefCell;
use std::collections::BinaryHeap;
use std::mem::{replace, take};

use glam::{DVec3, Vec3A};

use super::boxes::Corners;
use super::cost::Surcharge;
use super::landmarks::LandmarkDistances;
use super::margin::Margin;
use super::view::View;
use crate::budget::{Budget, Stop};
use crate::queued::Queued;

/// How much the way left counts for against the way so far. More is quicker, but takes the wrong way round more often.
const WEIGHT: f32 = 1.2;

thread_local! {
    static SEARCHER: RefCell<Searcher> = RefCell::default();
}

/// Lends this thread's search memory.
pub(super) fn with_searcher<T>(work: impl FnOnce(&mut Searcher) -> T) -> T {
    SEARCHER.with_borrow_mut(work)
}

/// The cheapest way found into one cell.
#[derive(Clone, Copy, Debug)]
struct Visit {
    cell: u32,
    /// The visit before, or itself for the first.
    parent: u32,
    /// Where the cell is entered.
    entry: Vec3A,
    cost: f32,
    /// The cost, and the straight line on to the target.
    estimate: f32,
    closed: bool,
}

/// A search that spreads from an origin towards a target. Its memory is reused from one search to the next.
#[derive(Debug, Default)]
pub(super) struct Searcher {
    origin: DVec3,
    target: Vec3A,
    leash: Option<f32>,
    landmark_distances: Option<LandmarkDistances>,
    surcharge: Surcharge,
    /// Whether the leash kept it out of any cell.
    pub(super) held_back: bool,
    visits: Vec<Visit>,
    /// Each cell's place in `visits`. It is never cleared: an entry counts only if that visit names the cell.
    places: Vec<u32>,
    /// Places in `visits`, by priority.
    open: BinaryHeap<Queued>,
    buffer: Vec<u32>,
    steps: Vec<Visit>,
}

impl Searcher {
    /// Forgets the last search, and starts another at `origin`, which is in `cell`.
    pub(super) fn begin(&mut self, cell: u32, origin: DVec3, target: DVec3) {
        (self.origin, self.target) = (origin, target.as_vec3a());
        (self.leash, self.landmark_distances, self.surcharge, self.held_back) =
            (None, None, Surcharge::default(), false);
        self.visits.clear();
        self.open.clear();
        let first = Visit { cell, parent: 0, entry: origin.as_vec3a(), cost: 0.0, estimate: 0.0, closed: false };
        self.record(None, first, 0.0);
    }

    /// Leaves out the cells that no path of length `leash` can touch.
    pub(super) fn keep_within(&mut self, leash: Option<f64>) {
        let rounding = self.origin.abs().max_element() * 1e-6;
        self.leash = leash.map(|leash| (leash * (1.0 + 1e-5) + rounding) as f32);
    }

    /// Improves on the straight line as an estimate of the way left.
    pub(super) fn inform(&mut self, landmark_distances: Option<LandmarkDistances>, surcharge: Surcharge) {
        (self.landmark_distances, self.surcharge) = (landmark_distances, surcharge);
    }

    /// Whether `goal` can be reached, or `None` if `limit` expansions do not tell.
    pub(super) fn run_to(
        &mut self,
        goal: u32,
        limit: usize,
        cells: &mut View,
        budget: &mut Budget,
    ) -> Result<Option<bool>, Stop> {
        for _ in 0..limit {
            match self.advance(cells, budget)? {
                Some(cell) if cell != goal => {}
                closed => return Ok(Some(closed.is_some())),
            }
        }
        Ok(None)
    }

    /// Closes the most promising cell and returns it, or `None` if every cell in reach is closed.
    pub(super) fn advance(&mut self, cells: &mut View, budget: &mut Budget) -> Result<Option<u32>, Stop> {
        let Some(place) = self.pop() else { return Ok(None) };
        budget.expand()?;
        let here = self.visits[place as usize];
        let (bounds, rate) = (cells.corners(here.cell), cells.cost(here.cell));
        let (mut buffer, mut steps) = (take(&mut self.buffer), take(&mut self.steps));
        let neighbours = cells.neighbours(here.cell, &mut buffer, budget)?;
        // Measuring all the steps before judging any lets the processor overlap the square roots.
        steps.clear();
        steps.extend(neighbours.iter().map(|&cell| {
            let entry = crossing(bounds.portal(cells.corners(cell)), here.entry, self.target);
            let cost = here.cost + here.entry.distance(entry) * rate;
            Visit { cell, parent: place, entry, cost, estimate: cost + entry.distance(self.target), closed: false }
        }));
        for step in &steps {
            let known = self.place(step.cell);
            if known.is_some_and(|known| self.visits[known].closed | (self.visits[known].estimate <= step.estimate)) {
                continue;
            }
            if self.leash.is_some_and(|leash| self.shortest_through(cells.corners(step.cell)) > leash) {
                self.held_back = true;
                continue;
            }
            let straight = step.entry.distance(self.target);
            let rest = self
                .landmark_distances
                .as_ref()
                .map_or(straight, |landmark_distances| straight.max(cells.estimate(landmark_distances, step.cell)));
            self.record(known, *step, step.cost + (rest + self.surcharge.over(straight)) * WEIGHT);
        }
        (self.buffer, self.steps) = (buffer, steps);
        Ok(Some(here.cell))
    }

    pub(super) fn has_reached(&self, cell: u32) -> bool {
        self.place(cell).is_some()
    }

    pub(super) fn reached(&self) -> impl Iterator<Item = u32> {
        self.visits.iter().map(|visit| visit.cell)
    }

    /// A clear line from the origin to `end`, which is in a cell that was reached.
    ///
    /// Each face is crossed squarely between two points, so that every other segment stays inside one cell's margins.
    pub(super) fn trace(&self, cell: u32, end: DVec3, cells: &View, margin: Margin) -> Vec<DVec3> {
        let mut place = self.places[cell as usize];
        let mut bounds = cells.bounds(cell);
        let mut points = vec![end, margin.inside(&bounds, end)];
        while place != 0 {
            let visit = self.visits[place as usize];
            let before = cells.bounds(self.visits[visit.parent as usize].cell);
            let outer = margin.inside(&before, margin.inside(&bounds, visit.entry.as_dvec3()));
            points.extend([margin.inside(&bounds, outer), outer]);
            (place, bounds) = (visit.parent, before);
        }
        points.extend([margin.inside(&bounds, self.origin), self.origin]);
        points.dedup();
        points.reverse();
        points
    }

    /// No path from the origin to the target that touches `cell` is shorter.
    fn shortest_through(&self, cell: Corners) -> f32 {
        cell.distance(self.origin.as_vec3a()) + cell.distance(self.target)
    }

    fn place(&self, cell: u32) -> Option<usize> {
        let place = *self.places.get(cell as usize)? as usize;
        (self.visits.get(place)?.cell == cell).then_some(place)
    }

    #[inline]
    fn record(&mut self, known: Option<usize>, visit: Visit, priority: f32) {
        let place = known.unwrap_or(self.visits.len());
        if known.is_some() {
            self.visits[place] = visit;
        } else {
            if self.places.len() <= visit.cell as usize {
                self.places.resize(visit.cell as usize + 1, 0);
            }
            self.places[visit.cell as usize] = place as u32;
            self.visits.push(visit);
        }
        self.open.push(Queued::new(priority, place as u32));
    }

    fn pop(&mut self) -> Option<u32> {
        loop {
            let place = self.open.pop()?.item();
            if !replace(&mut self.visits[place as usize].closed, true) {
                return Some(place);
            }
        }
    }
}

/// About where the shortest way from `from` to `to` that touches the flat box `portal` does so.
fn crossing(portal: Corners, from: Vec3A, to: Vec3A) -> Vec3A {
    let (before, after) = (portal.distance(from), portal.distance(to));
    portal.nearest_point(from + (to - from) * (before / (before + after + f32::MIN_POSITIVE)))
}
