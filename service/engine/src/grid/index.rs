//! The graph of corners, stored, with landmarks to guide a search over it.

mod corners;
mod graph;
pub(super) mod landmarks;
pub(super) mod network;

use self::corners::Corners;
use self::graph::Graph;
use self::landmarks::LandmarkDistances;
use self::network::Network;
use super::{Grid, heap_bytes};
use crate::budget::{Budget, Interrupted};

pub(crate) struct Index {
    pub(crate) corners: Corners,
    pub(crate) network: Network,
    /// For each corner.
    pub(crate) distances: Vec<LandmarkDistances>,
}

impl Index {
    /// `None` if the map has too many corners or edges, or paths too long for 32-bit costs.
    pub(crate) fn build(grid: &Grid, budget: &mut Budget) -> Result<Option<Self>, Interrupted> {
        let Some(corners) = Corners::list(&grid.lattice, budget)? else { return Ok(None) };
        let Some(graph) = Graph::sweep(grid, &corners, budget)? else { return Ok(None) };
        let Some(network) = Network::sort(&grid.lattice, &graph, budget)? else { return Ok(None) };
        let Some(distances) = landmarks::measure(grid, &graph, budget)? else { return Ok(None) };
        Ok(Some(Self { corners, network, distances }))
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        self.corners.memory_bytes() + self.network.memory_bytes() + heap_bytes(&self.distances)
    }
}
