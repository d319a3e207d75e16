//! The query of a contraction hierarchy: a search upwards from each end. Here both are A* with landmarks (ALT, by
//! Goldberg and Harrelson), and only the one from the start crosses the core.
//!
//! Its time goes on waiting for memory. So the table that it writes to is tiny, and each hop carries all that is
//! needed to go on from it.

use std::cell::RefCell;

use glam::IVec2;
use prefetch_index::prefetch_index;

use super::queue::Queue;
use super::{Chain, Ends};
use crate::budget::{Budget, Interrupted, Stop};
use crate::grid::Grid;
use crate::grid::cell::{key, retain_from};
use crate::grid::index::Index;
use crate::grid::index::contraction::Way;
use crate::grid::index::hierarchy::{Fan, Hop};
use crate::grid::index::landmarks::{LandmarkDistances, MAX_DISTANCE};
use crate::grid::moves::{Headings, octile};
use crate::grid::scan::sweep::Field;

/// No visit, no hop, or no cost known.
const NONE: u32 = u32::MAX;
/// More than any shortest path costs, and little enough that sums fit 32 bits.
const TOO_DEAR: u32 = 3 * MAX_DISTANCE;

const START: usize = 0;
const GOAL: usize = 1;

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

#[derive(Default)]
struct Scratch {
    /// For each corner, the least known cost from each end. One that is not [`NONE`] has a visit.
    costs: Vec<[u32; 2]>,
    sides: [Side; 2],
    neighbours: Neighbours,
    /// Costs and visits, on their way to a queue.
    estimates: Vec<(u32, u32)>,
}

/// The corners that a cell reaches directly, as cells and by number.
#[derive(Default)]
pub(crate) struct Neighbours {
    cells: Vec<IVec2>,
    corners: Vec<u32>,
}

/// The search from one end.
#[derive(Default)]
struct Side {
    /// The hops by which the end joins the graph.
    links: Vec<Hop>,
    visits: Vec<Visit>,
    /// Indices of `visits`, by their estimated totals.
    queue: Queue,
}

/// One way from an end to a corner.
#[derive(Clone, Copy)]
struct Visit {
    corner: u32,
    cost: u32,
    /// The visit before it, and the hop from there.
    previous: u32,
    hop: u32,
    onward: Fan,
}

impl Index {
    /// The ends are connected, but not as neighbours.
    pub(crate) fn search(&self, grid: &Grid, ends: Ends, budget: &mut Budget) -> Result<Chain, Stop> {
        SCRATCH.with_borrow_mut(|scratch| {
            scratch.reset(self.corners.len());
            let start = scratch.link(START, self, grid, ends.start, budget)?;
            let goal = scratch.link(GOAL, self, grid, ends.goal, budget)?;
            Search { index: self, scratch, ends: [start, goal], best: TOO_DEAR, summit: NONE }.run(ends, budget)
        })
    }

    /// Lists the corners by which a free cell joins the graph, and returns its distances to the landmarks.
    pub(crate) fn join(
        &self,
        grid: &Grid,
        cell: IVec2,
        neighbours: &mut Neighbours,
        budget: &mut Budget,
    ) -> Result<LandmarkDistances, Interrupted> {
        let Neighbours { cells, corners } = neighbours;
        cells.clear();
        if grid.lattice.is_stop(cell) {
            cells.push(cell);
        } else if let Some(stops) = &self.stops {
            let keep = |stop| {
                self.corners.prefetch(stop);
                cells.push(stop);
            };
            stops.sweep(&grid.lattice, cell, keep, budget)?;
            retain_from(cells, 0, |stop| self.corners.contains(stop));
        }
        corners.clear();
        corners.extend(cells.iter().map(|&cell| self.corners.at(cell)).inspect(|&corner| {
            self.distances[corner as usize].prefetch();
            self.hierarchy.prefetch(corner);
        }));
        let ways = cells.iter().zip(&*corners).map(|(next, &at)| (&self.distances[at as usize], octile(next - cell)));
        Ok(LandmarkDistances::through(grid.atlas.in_plan(cell), ways))
    }
}

impl Scratch {
    fn reset(&mut self, corners: u32) {
        for side in &mut self.sides {
            side.visits.drain(..).for_each(|visit| self.costs[visit.corner as usize] = [NONE; 2]);
            side.queue.clear();
        }
        self.costs.resize(self.costs.len().max(corners as usize), [NONE; 2]);
    }

    /// Finds the links of one end, and returns its distances to the landmarks.
    fn link(
        &mut self,
        side: usize,
        index: &Index,
        grid: &Grid,
        end: IVec2,
        budget: &mut Budget,
    ) -> Result<LandmarkDistances, Interrupted> {
        let distances = index.join(grid, end, &mut self.neighbours, budget)?;
        let links = &mut self.sides[side].links;
        links.clear();
        links.extend(self.neighbours.cells.iter().zip(&self.neighbours.corners).map(|(&cell, &target)| Hop {
            target,
            cost: octile(cell - end),
            onward: index.hierarchy.fan(target, Headings::of(cell - end)),
        }));
        Ok(distances)
    }
}

struct Search<'a> {
    index: &'a Index,
    scratch: &'a mut Scratch,
    ends: [LandmarkDistances; 2],
    /// The cost of the cheapest whole path so far, and the corner where its halves meet.
    best: u32,
    summit: u32,
}

impl Search<'_> {
    fn run(&mut self, ends: Ends, budget: &mut Budget) -> Result<Chain, Stop> {
        let mut next = [START, GOAL].map(|side| {
            let links = std::mem::take(&mut self.scratch.sides[side].links);
            self.follow(side, &links, 0, 0, NONE);
            self.scratch.sides[side].links = links;
            self.take_next(side)
        });
        loop {
            let side = usize::from(next[GOAL].0 < next[START].0);
            let (total, number) = next[side];
            if total >= self.best {
                break;
            }
            if u64::from(total) > ends.max_cost {
                return Ok(Chain::TooLong);
            }
            let Visit { corner, cost, onward, .. } = self.scratch.sides[side].visits[number as usize];
            if cost == self.scratch.costs[corner as usize][side] {
                budget.expand()?;
                self.follow(side, self.index.hierarchy.hops(onward), onward.first, cost, number);
            }
            next[side] = self.take_next(side);
        }
        Ok(match self.summit {
            NONE => Chain::Unreachable,
            _ if u64::from(self.best) > ends.max_cost => Chain::TooLong,
            _ => Chain::Found(self.chain(ends, budget)?),
        })
    }

    #[inline]
    fn take_next(&mut self, side: usize) -> (u32, u32) {
        self.scratch.sides[side].queue.pop().unwrap_or((NONE, NONE))
    }

    /// Takes `hops`, which are numbered from `first`, from the visit `previous`, which cost `so_far`.
    fn follow(&mut self, side: usize, hops: &[Hop], first: u32, so_far: u32, previous: u32) {
        let Scratch { costs, sides, estimates, .. } = &mut *self.scratch;
        let Side { visits, queue, .. } = &mut sides[side];
        hops.iter().for_each(|hop| prefetch_index(&*costs, hop.target as usize));
        for (hop, &Hop { target, cost, onward }) in (first..).zip(hops) {
            let known = &mut costs[target as usize];
            let cost = so_far + cost;
            if cost >= known[side].min(self.best) {
                continue;
            }
            known[side] = cost;
            if cost.saturating_add(known[1 - side]) < self.best {
                (self.best, self.summit) = (cost + known[1 - side], target);
            }
            if !onward.is_empty() && (side == START || !self.index.hierarchy.is_in_core(onward)) {
                self.index.distances[target as usize].prefetch();
                estimates.push((cost, visits.len() as u32));
            }
            visits.push(Visit { corner: target, cost, previous, hop, onward });
        }
        let distances = |visit: u32| &self.index.distances[visits[visit as usize].corner as usize];
        for (cost, visit) in estimates.drain(..) {
            let total = cost + distances(visit).lower_bound(&self.ends[1 - side]);
            if total < self.best {
                self.index.hierarchy.prefetch_hops(visits[visit as usize].onward);
                queue.push(total, visit);
            }
        }
    }

    /// The whole path through the summit.
    fn chain(&self, ends: Ends, budget: &mut Budget) -> Result<Vec<IVec2>, Interrupted> {
        let Index { corners, hierarchy, .. } = self.index;
        let downwards = |side: usize| {
            let visits = &self.scratch.sides[side].visits;
            let top = visits.iter().rfind(|visit| visit.corner == self.summit);
            std::iter::successors(top, |visit| visits.get(visit.previous as usize))
        };
        let cell = |visit: &Visit| key(corners.cell(visit.corner));
        let way_to = |visit: &Visit| if visit.previous == NONE { Way::EDGE } else { hierarchy.way(visit.hop) };
        let mut path = Vec::with_capacity(256);
        let sources = downwards(START).skip(1).map(cell).chain([key(ends.start)]);
        path.extend(sources.zip(downwards(START).map(way_to)));
        path.reverse();
        path.extend(downwards(GOAL).map(|visit| (cell(visit), way_to(visit).reversed())));
        path.push((key(ends.goal), Way::EDGE));
        let mut cells = hierarchy.unpack(path, budget)?;
        cells.dedup();
        Ok(cells)
    }
}
