//! A* over a subgoal graph (Uras, Koenig and Hernández), pruned by the heading of arrival as in jump-point search.
//!
//! It honours avoid shapes, and needs no index: each corner's neighbours are swept when it is expanded. With an
//! index, landmarks guide it, and it sweeps only from corners that may see a shape or the goal.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::IVec2;
use rustc_hash::FxHashMap;

use super::indexed::Neighbours;
use super::{Chain, Ends};
use crate::budget::{Budget, Stop};
use crate::grid::Grid;
use crate::grid::avoid::overlay::Overlay;
use crate::grid::avoid::rims::Rims;
use crate::grid::build::lattice::Lattice;
use crate::grid::cell::{CellBox, cell_of_key, key};
use crate::grid::index::Index;
use crate::grid::index::landmarks::LandmarkDistances;
use crate::grid::moves::{Headings, octile};
use crate::grid::scan::sweep::{Field, sweep};

/// Room kept between searches. Clearing a table costs its whole size, which a short search must not pay.
const KEPT_NODES: usize = 2048;

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

#[derive(Default)]
struct Scratch {
    nodes: FxHashMap<u32, Node>,
    /// The estimated total, the estimated rest and the cell's key.
    queue: BinaryHeap<Reverse<(u64, u32, u32)>>,
    neighbours: Vec<IVec2>,
}

#[derive(Clone, Copy)]
struct Node {
    cost: u64,
    parent: u32,
}

/// The lattice under an overlay, with the goal as one more stop.
struct OverlaidField<'a> {
    lattice: &'a Lattice,
    overlay: &'a Overlay,
    rims: Rims,
    goal: IVec2,
}

impl OverlaidField<'_> {
    #[inline]
    fn shores(&self) -> Option<&Rims> {
        self.overlay.water.as_ref().map(|(water, _)| &water.shores)
    }

    /// Whether the cost changes at `cell`.
    #[inline]
    fn is_rim(&self, cell: IVec2) -> bool {
        self.rims.contains(cell) || self.shores().is_some_and(|shores| shores.contains(cell))
    }

    /// Whether a sweep over these cells may differ from one over the bare lattice.
    #[inline]
    fn changes(&self, cells: CellBox) -> bool {
        cells.meets(CellBox::between(self.goal, self.goal)) || self.overlay.is_near(cells)
    }
}

impl Field for OverlaidField<'_> {
    #[inline]
    fn is_free(&self, cell: IVec2) -> bool {
        self.lattice.is_free(cell) && !self.overlay.blocks(cell)
    }

    #[inline]
    fn is_stop(&self, cell: IVec2) -> bool {
        self.lattice.is_stop(cell) || cell == self.goal || self.is_rim(cell)
    }

    #[inline]
    fn steps_to_stop<const AXIS: usize>(&self, from: IVec2, forward: bool, limit: i32) -> i32 {
        let mut nearest = self.rims.steps_to_rim(from, AXIS, forward);
        if let Some(shores) = self.shores() {
            nearest = nearest.min(shores.steps_to_rim(from, AXIS, forward));
        }
        let to_goal = self.goal - from;
        if to_goal[1 - AXIS] == 0 && to_goal[AXIS] != 0 && (to_goal[AXIS] > 0) == forward {
            nearest = nearest.min(to_goal[AXIS].abs());
        }
        nearest.min(self.lattice.steps_to_stop::<AXIS>(from, forward, limit.min(nearest)))
    }
}

/// What the index says about one search. Shapes only add cost, so its lower bounds still hold.
struct Guide<'a> {
    index: &'a Index,
    goal: LandmarkDistances,
}

impl Guide<'_> {
    #[inline]
    fn rest(&self, corner: u32) -> u32 {
        self.index.distances[corner as usize].lower_bound(&self.goal)
    }
}

pub(crate) fn search(
    grid: &Grid,
    index: Option<&Index>,
    overlay: &Overlay,
    ends: Ends,
    budget: &mut Budget,
) -> Result<Chain, Stop> {
    let field = OverlaidField { lattice: &grid.lattice, overlay, rims: Rims::new(overlay, budget)?, goal: ends.goal };
    let guide = match index {
        Some(index) => Some(Guide { index, goal: index.join(grid, ends.goal, &mut Neighbours::default(), budget)? }),
        None => None,
    };
    SCRATCH.with_borrow_mut(|scratch| {
        let chain = scratch.search(grid, guide.as_ref(), &field, ends, budget);
        scratch.reset();
        chain
    })
}

impl Scratch {
    fn search(
        &mut self,
        grid: &Grid,
        guide: Option<&Guide>,
        field: &OverlaidField,
        ends: Ends,
        budget: &mut Budget,
    ) -> Result<Chain, Stop> {
        let goal_in_plan = grid.atlas.in_plan(ends.goal);
        let has_costs = field.overlay.has_costs();
        let corner_at = |cell| guide.filter(|_| grid.lattice.is_stop(cell)).map(|it| (it, it.index.corners.at(cell)));
        self.reach(ends.start, Node { cost: 0, parent: key(ends.start) }, 0);
        while let Some(Reverse((total, rest, here))) = self.queue.pop() {
            let cell = cell_of_key(here);
            let node = self.nodes[&here];
            if total != node.cost + u64::from(rest) {
                continue;
            }
            if total > ends.max_cost {
                return Ok(Chain::TooLong);
            }
            if cell == ends.goal {
                return Ok(Chain::Found(self.trace_back(here)));
            }
            budget.expand()?;

            let corner = corner_at(cell).inspect(|(guide, corner)| guide.index.graph.prefetch(*corner));
            let sheet = grid.atlas.sheet_at(cell);
            let parent = cell_of_key(node.parent);
            let headings = if sheet.holds(parent) && !field.is_rim(cell) {
                Headings::of(cell - parent).onward(grid.lattice.obstacles(cell))
            } else {
                Headings::ALL
            };
            let rate = field.overlay.cost_at(cell);
            // The two rates differ only for a single step, half of which lies in each cell.
            let step_to = |next, length: u32| {
                let weighted = || (f64::from(length) * rate.midpoint(field.overlay.cost_at(next))) as u64;
                Node { cost: node.cost + if has_costs { weighted() } else { length.into() }, parent: here }
            };
            // A cell that is no corner has no landmarks, but is no nearer the goal than this one allows.
            let estimate = |next, in_plan: IVec2, length: u32| match corner_at(next) {
                Some((guide, corner)) => guide.rest(corner),
                None => octile(goal_in_plan - in_plan).max(rest.saturating_sub(length)),
            };
            if let Some((guide, corner)) = corner
                && !field.changes(guide.index.graph.view(corner))
            {
                let edges = guide.index.graph.edges(corner);
                budget.tick(edges.len() as u32 / 4)?;
                let onward = edges.iter().filter(|edge| edge.joins.meets(headings) && edge.joins != Headings::ALL);
                onward.clone().for_each(|edge| guide.index.distances[edge.target as usize].prefetch());
                for edge in onward {
                    let next = Node { cost: node.cost + u64::from(edge.cost), parent: here };
                    self.reach(guide.index.corners.cell(edge.target), next, guide.rest(edge.target));
                }
            } else {
                sweep(field, cell, headings, &mut self.neighbours, budget)?;
                budget.tick(self.neighbours.len() as u32)?;
                while let Some(next) = self.neighbours.pop() {
                    let length = octile(next - cell);
                    self.reach(next, step_to(next, length), estimate(next, next - sheet.shift, length));
                }
            }
            for next in grid.lattice.joined_to(cell).filter(|&next| field.is_free(next)) {
                let length = grid.atlas.joint_cost(cell, next);
                self.reach(next, step_to(next, length), estimate(next, grid.atlas.in_plan(next), length));
            }
        }
        Ok(Chain::Unreachable)
    }

    fn reach(&mut self, cell: IVec2, node: Node, rest: u32) {
        let known = self.nodes.entry(key(cell)).or_insert(Node { cost: u64::MAX, ..node });
        if node.cost < known.cost {
            *known = node;
            self.queue.push(Reverse((node.cost + u64::from(rest), rest, key(cell))));
        }
    }

    fn trace_back(&self, goal: u32) -> Vec<IVec2> {
        let parent = |here: &u32| Some(self.nodes[here].parent).filter(|parent| parent != here);
        let mut cells: Vec<_> = std::iter::successors(Some(goal), parent).map(cell_of_key).collect();
        cells.reverse();
        cells
    }

    fn reset(&mut self) {
        self.nodes.clear();
        self.nodes.shrink_to(KEPT_NODES);
        self.queue.clear();
        self.queue.shrink_to(KEPT_NODES);
        self.neighbours.clear();
    }
}
