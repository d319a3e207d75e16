//! ALT (Goldberg and Harrelson): A* with landmarks, here over the stored subgoal graph.
//!
//! Its time goes on waiting for memory. So the table that it writes to is tiny, and each hop carries all that is
//! needed to go on from it.

use std::cell::RefCell;

use glam::IVec2;

use super::queue::Queue;
use super::{Chain, Ends};
use crate::budget::{Budget, Interrupted, Stop};
use crate::grid::Grid;
use crate::grid::index::Index;
use crate::grid::index::landmarks::LandmarkDistances;
use crate::grid::index::network::{Fan, Hop};
use crate::grid::moves::{Headings, octile};
use crate::grid::scan::sweep::{Field, sweep};

/// No visit, or no cost known.
const NONE: u32 = u32::MAX;

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

#[derive(Default)]
struct Scratch {
    /// One for each corner. Those that differ from [`Costs::UNKNOWN`] have a visit.
    costs: Vec<Costs>,
    from_start: Vec<Visit<Fan>>,
    to_goal: Vec<Visit<Headings>>,
    /// Indices of `from_start`, by their estimated totals.
    queue: Queue,
    neighbours: Vec<IVec2>,
    links: Vec<Hop>,
}

/// The least known for one corner.
#[derive(Clone, Copy)]
struct Costs {
    from_start: u32,
    to_goal: u32,
}

impl Costs {
    const UNKNOWN: Self = Self { from_start: NONE, to_goal: NONE };
}

/// One way between a corner and an end.
#[derive(Clone, Copy)]
struct Visit<Onward> {
    corner: u32,
    cost: u32,
    /// The next visit towards that end.
    previous: u32,
    /// Decides how the way can be made longer.
    onward: Onward,
}

impl Index {
    /// The ends are connected, but not as neighbours.
    pub(crate) fn search(&self, grid: &Grid, ends: Ends, budget: &mut Budget) -> Result<Chain, Stop> {
        SCRATCH.with_borrow_mut(|scratch| {
            scratch.reset(self.corners.len());
            let goal = scratch.link_goal(self, grid, ends.goal, budget)?;
            scratch.trace_dead_ends(self, budget)?;
            let mut search = Search { index: self, scratch, goal, best: (NONE, NONE) };
            search.link_start(grid, ends.start, budget)?;
            search.run(ends, budget)
        })
    }
}

impl Scratch {
    fn reset(&mut self, corners: u32) {
        let visited = self.from_start.drain(..).map(|visit| visit.corner);
        for corner in visited.chain(self.to_goal.drain(..).map(|visit| visit.corner)) {
            self.costs[corner as usize] = Costs::UNKNOWN;
        }
        self.costs.resize(self.costs.len().max(corners as usize), Costs::UNKNOWN);
        self.queue.clear();
    }

    /// Lists the corners by which `cell` joins the graph.
    fn find_neighbours(&mut self, grid: &Grid, cell: IVec2, budget: &mut Budget) -> Result<(), Interrupted> {
        self.neighbours.clear();
        if grid.lattice.is_stop(cell) {
            self.neighbours.push(cell);
            return Ok(());
        }
        sweep(&grid.lattice, cell, Headings::ALL, &mut self.neighbours, budget)
    }

    /// Visits the goal's neighbours, and returns its distances to the landmarks.
    fn link_goal(
        &mut self,
        index: &Index,
        grid: &Grid,
        goal: IVec2,
        budget: &mut Budget,
    ) -> Result<LandmarkDistances, Interrupted> {
        self.find_neighbours(grid, goal, budget)?;
        for &cell in &self.neighbours {
            let corner = index.corners.at(cell);
            let cost = octile(goal - cell);
            self.costs[corner as usize].to_goal = cost;
            self.to_goal.push(Visit { corner, cost, previous: NONE, onward: Headings::of(goal - cell) });
        }
        let neighbours = self.to_goal.iter().map(|visit| (&index.distances[visit.corner as usize], visit.cost));
        Ok(LandmarkDistances::through(grid.atlas.in_plan(goal), neighbours))
    }

    /// Visits the corners from which dead ends lead to the goal.
    fn trace_dead_ends(&mut self, index: &Index, budget: &mut Budget) -> Result<(), Interrupted> {
        let mut next = 0;
        while let Some(&visit) = self.to_goal.get(next as usize) {
            budget.tick(1)?;
            for edge in index.network.behind(visit.corner, visit.onward) {
                let known = &mut self.costs[edge.target as usize];
                let cost = visit.cost + edge.cost;
                if cost < known.to_goal {
                    known.to_goal = cost;
                    self.to_goal.push(Visit { corner: edge.target, cost, previous: next, onward: edge.onward });
                }
            }
            next += 1;
        }
        Ok(())
    }
}

struct Search<'a> {
    index: &'a Index,
    scratch: &'a mut Scratch,
    goal: LandmarkDistances,
    /// The cost of the cheapest whole path so far, and its last visit from the start.
    best: (u32, u32),
}

impl Search<'_> {
    fn link_start(&mut self, grid: &Grid, start: IVec2, budget: &mut Budget) -> Result<(), Interrupted> {
        self.scratch.find_neighbours(grid, start, budget)?;
        let Index { corners, network, .. } = self.index;
        let mut links = std::mem::take(&mut self.scratch.links);
        links.clear();
        links.extend(self.scratch.neighbours.iter().map(|&cell| {
            let target = corners.at(cell);
            Hop { target, cost: octile(cell - start), onward: network.fan(target, Headings::of(cell - start)) }
        }));
        links.retain(|link| !link.onward.is_empty() | (self.scratch.costs[link.target as usize].to_goal != NONE));
        self.follow(&links, 0, NONE);
        self.scratch.links = links;
        Ok(())
    }

    fn run(&mut self, ends: Ends, budget: &mut Budget) -> Result<Chain, Stop> {
        while let Some((total, next)) = self.scratch.queue.pop()
            && total < self.best.0
        {
            if u64::from(total) > ends.max_cost {
                return Ok(Chain::TooLong);
            }
            let Visit { corner, cost, onward, .. } = self.scratch.from_start[next as usize];
            if cost == self.scratch.costs[corner as usize].from_start {
                budget.expand()?;
                self.follow(self.index.network.hops(onward), cost, next);
            }
        }
        Ok(match self.best {
            (NONE, _) => Chain::Unreachable,
            (cost, _) if u64::from(cost) > ends.max_cost => Chain::TooLong,
            (_, last) => Chain::Found(self.chain(last, ends)),
        })
    }

    /// Takes `hops` from the visit `previous`, which cost `so_far`.
    #[inline(always)]
    fn follow(&mut self, hops: &[Hop], so_far: u32, previous: u32) {
        let Scratch { costs, from_start, queue, .. } = &mut *self.scratch;
        for hop in hops {
            let known = &mut costs[hop.target as usize];
            let cost = so_far + hop.cost;
            if cost >= known.from_start {
                continue;
            }
            let total = cost + self.index.distances[hop.target as usize].lower_bound(&self.goal);
            if total < self.best.0 {
                let visit = from_start.len() as u32;
                known.from_start = cost;
                from_start.push(Visit { corner: hop.target, cost, previous, onward: hop.onward });
                queue.push(total, visit);
                if cost.saturating_add(known.to_goal) < self.best.0 {
                    self.best = (cost + known.to_goal, visit);
                }
            }
        }
    }

    /// The whole path through the visit `last`.
    fn chain(&self, last: u32, ends: Ends) -> Vec<IVec2> {
        let Scratch { from_start, to_goal, .. } = &*self.scratch;
        let meeting = from_start[last as usize].corner;
        let cell = |corner| self.index.corners.cell(corner);
        let mut cells = Vec::with_capacity(128);
        trail(from_start, from_start.get(last as usize)).for_each(|corner| cells.push(cell(corner)));
        cells.push(ends.start);
        cells.reverse();
        cells.extend(trail(to_goal, to_goal.iter().rfind(|visit| visit.corner == meeting)).map(cell));
        cells.push(ends.goal);
        cells.dedup();
        cells
    }
}

/// The corners from `first` to its end.
fn trail<'a, Onward>(visits: &'a [Visit<Onward>], first: Option<&'a Visit<Onward>>) -> impl Iterator<Item = u32> {
    std::iter::successors(first, |visit| visits.get(visit.previous as usize)).map(|visit| visit.corner)
}
