//! Witness searches: short runs of A* with landmarks, which show that a shortcut is not needed.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::contraction::Arc;
use super::landmarks::LandmarkDistances;
use crate::budget::{Budget, Interrupted};
use crate::grid::moves::Headings;

/// A search that gives up costs a needless shortcut, and nothing worse.
const MAX_EXPANSIONS: usize = 16;

pub(super) struct Witnesses<'a> {
    distances: &'a [LandmarkDistances],
    /// For each corner, the least cost so far in this search.
    costs: Vec<u32>,
    reached: Vec<u32>,
    /// An estimated total, the estimated rest, a corner and the headings that can follow.
    queue: BinaryHeap<Reverse<(u32, u32, u32, Headings)>>,
    work: u64,
}

impl<'a> Witnesses<'a> {
    pub(super) fn new(distances: &'a [LandmarkDistances]) -> Self {
        Self {
            distances,
            costs: vec![u32::MAX; distances.len()],
            reached: Vec::new(),
            queue: BinaryHeap::new(),
            work: 0,
        }
    }

    /// How many arcs all searches have looked at.
    pub(super) fn work(&self) -> u64 {
        self.work
    }

    /// Whether it finds a way along `arcs` that costs at most `limit`. An arc between the two is always found.
    pub(super) fn finds_way(
        &mut self,
        arcs: &[Vec<Arc>],
        from: u32,
        to: u32,
        limit: u32,
        budget: &mut Budget,
    ) -> Result<bool, Interrupted> {
        self.reached.drain(..).for_each(|corner| self.costs[corner as usize] = u32::MAX);
        self.queue.clear();
        self.queue.push(Reverse((0, 0, from, Headings::ALL)));
        let goal = &self.distances[to as usize];
        for _ in 0..MAX_EXPANSIONS {
            let Some(Reverse((total, rest, corner, onward))) = self.queue.pop() else { break };
            let arcs = &arcs[corner as usize];
            self.work += arcs.len() as u64;
            budget.tick(1 + arcs.len() as u32 / 16)?;
            let so_far = total - rest;
            if arcs.iter().any(|Arc { edge, .. }| edge.target == to && so_far + edge.cost <= limit) {
                return Ok(true);
            }
            for Arc { edge, .. } in arcs {
                let cost = so_far + edge.cost;
                if !edge.joins.meets(onward) || cost >= limit || cost >= self.costs[edge.target as usize] {
                    continue;
                }
                let rest = self.distances[edge.target as usize].lower_bound(goal);
                if cost + rest <= limit {
                    self.costs[edge.target as usize] = cost;
                    self.reached.push(edge.target);
                    self.queue.push(Reverse((cost + rest, rest, edge.target, edge.onward)));
                }
            }
        }
        Ok(false)
    }
}
