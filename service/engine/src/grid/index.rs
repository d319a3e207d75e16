//! The graph of corners, stored, with a hierarchy over it and landmarks to guide searches.

pub(super) mod contraction;
mod corners;
mod graph;
pub(super) mod hierarchy;
pub(super) mod landmarks;
mod sheared;
mod witness;

use self::corners::Corners;
use self::graph::Graph;
use self::hierarchy::Hierarchy;
use self::landmarks::LandmarkDistances;
use self::sheared::ShearedStops;
use super::{Grid, heap_bytes};
use crate::budget::{Budget, Interrupted};

pub(crate) struct Index {
    pub(crate) corners: Corners,
    /// `None` if there is no corner for a sweep to find.
    pub(crate) stops: Option<ShearedStops>,
    /// Shortcuts know nothing of avoid shapes, so searches round those use this.
    pub(crate) graph: Graph,
    pub(crate) hierarchy: Hierarchy,
    /// For each corner.
    pub(crate) distances: Vec<LandmarkDistances>,
}

impl Index {
    /// `None` if the map has too many corners or edges, or paths too long for 32-bit costs.
    pub(crate) fn build(grid: &Grid, budget: &mut Budget) -> Result<Option<Self>, Interrupted> {
        let Some(corners) = Corners::list(&grid.lattice, budget)? else { return Ok(None) };
        let Some(graph) = Graph::sweep(grid, &corners, budget)? else { return Ok(None) };
        let Some(distances) = landmarks::measure(grid, &corners, &graph, budget)? else { return Ok(None) };
        let contracted = contraction::contract(grid, &corners, &graph, &distances, budget)?;
        let Some(hierarchy) = Hierarchy::sort(contracted, budget)? else { return Ok(None) };
        let stops = (corners.len() > 0).then(|| ShearedStops::new(&grid.lattice, budget)).transpose()?;
        Ok(Some(Self { corners, stops, graph, hierarchy, distances }))
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        self.corners.memory_bytes()
            + self.stops.as_ref().map_or(0, ShearedStops::memory_bytes)
            + self.graph.memory_bytes()
            + self.hierarchy.memory_bytes()
            + heap_bytes(&self.distances)
    }
}
