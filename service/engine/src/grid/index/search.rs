//! A* over the stored graph.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::IVec2;

use super::Index;
use super::graph::Fan;
use super::landmarks::Distances;
use crate::budget::{Budget, Interrupted, Stop};
use crate::grid::Grid;
use crate::grid::moves::{Moves, octile};
use crate::grid::route::{Chain, Ends};
use crate::grid::sweep::{Field, sweep};

/// No corner, or no cost known.
const NONE: u32 = u32::MAX;

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

#[derive(Default)]
struct Scratch {
    /// One for each corner. Only those that carry the current stamp belong to this search.
    nodes: Vec<Node>,
    stamp: u32,
    /// An estimated total in the high half, and a corner in the low.
    open: BinaryHeap<Reverse<u64>>,
    /// Corners whose estimate ties with the one being expanded. They skip the heap, and the newest goes first.
    ties: Vec<u64>,
    links: Vec<(u32, u32)>,
}

#[derive(Clone, Copy)]
#[repr(align(32))]
struct Node {
    stamp: u32,
    cost: u32,
    /// A lower bound on the cost from here to the goal.
    rest: u32,
    /// The true cost, if the goal is a neighbour.
    to_goal: u32,
    parent: u32,
    onward: Fan,
}

impl Node {
    const UNSEEN: Self = Self { stamp: 0, cost: NONE, rest: 0, to_goal: NONE, parent: NONE, onward: Fan::EMPTY };
}

impl Index {
    /// The ends are connected, but not as neighbours.
    pub(in crate::grid) fn search(&self, grid: &Grid, ends: Ends, budget: &mut Budget) -> Result<Chain, Stop> {
        SCRATCH.with_borrow_mut(|scratch| {
            scratch.reset(self.graph.len());
            let mut links = std::mem::take(&mut scratch.links);
            let goal = Distances::unknown(grid.atlas.in_plan(ends.goal));
            let mut search = Search { index: self, scratch, goal, total: 0, best: (NONE, NONE) };

            self.link(grid, ends.goal, &mut links, budget)?;
            for &(corner, cost) in &links {
                search.goal.improve(&self.distances[corner as usize], cost);
            }
            for &(corner, cost) in &links {
                search.node(corner).to_goal = cost;
            }
            self.link(grid, ends.start, &mut links, budget)?;
            for &(corner, cost) in &links {
                search.reach(corner, cost, NONE, self.graph.fan(corner));
            }
            search.scratch.links = links;
            search.run(ends, budget)
        })
    }

    /// Lists the corners through which `cell` joins the graph, with their costs.
    fn link(
        &self,
        grid: &Grid,
        cell: IVec2,
        links: &mut Vec<(u32, u32)>,
        budget: &mut Budget,
    ) -> Result<(), Interrupted> {
        links.clear();
        let mut add = |corner| links.push((self.graph.corner_at(corner), octile(corner - cell)));
        if grid.lattice.is_stop(cell) {
            add(cell);
            return Ok(());
        }
        sweep(&grid.lattice, cell, Moves::ALL, budget, add)
    }
}

impl Scratch {
    fn reset(&mut self, corners: u32) {
        if self.stamp == u32::MAX {
            *self = Self::default();
        }
        self.stamp += 1;
        if self.nodes.len() < corners as usize {
            self.nodes = vec![Node::UNSEEN; corners as usize];
        }
        self.open.clear();
        self.ties.clear();
    }
}

struct Search<'a> {
    index: &'a Index,
    scratch: &'a mut Scratch,
    goal: Distances,
    /// The estimate of the corner being expanded.
    total: u32,
    /// The cost of the cheapest whole path so far, and its last corner.
    best: (u32, u32),
}

impl Search<'_> {
    fn run(&mut self, ends: Ends, budget: &mut Budget) -> Result<Chain, Stop> {
        while let Some(entry) = self.scratch.ties.pop().or_else(|| self.scratch.open.pop().map(|entry| entry.0)) {
            let corner = entry as u32;
            self.total = (entry >> 32) as u32;
            if self.total >= self.best.0 {
                break;
            }
            if u64::from(self.total) > ends.max_cost {
                return Ok(Chain::TooLong);
            }
            let node = self.scratch.nodes[corner as usize];
            if node.cost + node.rest == self.total {
                budget.expand()?;
                for edge in self.index.graph.edges(node.onward) {
                    self.reach(edge.target, node.cost + edge.cost, corner, edge.onward);
                }
            }
        }
        Ok(match self.best {
            (NONE, _) => Chain::Unreachable,
            (cost, _) if u64::from(cost) > ends.max_cost => Chain::TooLong,
            (_, last) => Chain::Found(self.trace_back(last, ends)),
        })
    }

    #[inline]
    fn node(&mut self, corner: u32) -> &mut Node {
        let (node, stamp) = (&mut self.scratch.nodes[corner as usize], self.scratch.stamp);
        if node.stamp != stamp {
            *node = Node { stamp, rest: self.index.distances[corner as usize].lower_bound(&self.goal), ..Node::UNSEEN };
        }
        node
    }

    #[inline]
    fn reach(&mut self, corner: u32, cost: u32, parent: u32, onward: Fan) {
        let node = self.node(corner);
        if cost >= node.cost {
            return;
        }
        (node.cost, node.parent, node.onward) = (cost, parent, onward);
        let (total, whole) = (cost + node.rest, cost.saturating_add(node.to_goal));
        if whole < self.best.0 {
            self.best = (whole, corner);
        }
        if onward.is_empty() || total >= self.best.0 {
            return;
        }
        let entry = u64::from(total) << 32 | u64::from(corner);
        if total == self.total { self.scratch.ties.push(entry) } else { self.scratch.open.push(Reverse(entry)) }
    }

    fn trace_back(&self, last: u32, ends: Ends) -> Vec<IVec2> {
        let parent = |&corner: &u32| Some(self.scratch.nodes[corner as usize].parent).filter(|&parent| parent != NONE);
        let mut cells = Vec::with_capacity(64);
        cells.push(ends.goal);
        cells.extend(std::iter::successors(Some(last), parent).map(|corner| self.index.graph.cell(corner)));
        cells.push(ends.start);
        cells.dedup();
        cells.reverse();
        cells
    }
}
