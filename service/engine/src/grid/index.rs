//! The graph of corners, stored, with landmarks to guide a search over it.

mod graph;
mod landmarks;
mod search;

use self::graph::Graph;
use self::landmarks::Distances;
use super::{Grid, heap_bytes};
use crate::budget::{Budget, Interrupted};

pub(super) struct Index {
    graph: Graph,
    /// For each corner.
    distances: Vec<Distances>,
}

impl Index {
    /// `None` if the map has too many corners or edges, or paths too long for 32-bit costs.
    pub(super) fn build(grid: &Grid, budget: &mut Budget) -> Result<Option<Self>, Interrupted> {
        let Some(graph) = Graph::build(&grid.lattice, budget)? else { return Ok(None) };
        Ok(landmarks::measure(grid, &graph, budget)?.map(|distances| Self { graph, distances }))
    }

    pub(super) fn memory_bytes(&self) -> usize {
        self.graph.memory_bytes() + heap_bytes(&self.distances)
    }
}
