//! Dijkstra's search from one corner to all the others of its region.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::graph::Graph;
use crate::budget::{Budget, Interrupted};
use crate::grid::moves::Headings;

/// No corner may be further from a landmark, so that the sums in a search fit 32 bits. It is about 200,000 cells.
const MAX_DISTANCE: u32 = 1 << 29;

pub(super) struct Flood<'a> {
    graph: &'a Graph<'a>,
    arrivals: Vec<Arrival>,
    /// The corners of the last flood, nearest first.
    pub(super) region: Vec<u32>,
    /// A distance in the high half, and a corner in the low.
    open: BinaryHeap<Reverse<u64>>,
}

#[derive(Clone, Copy)]
struct Arrival {
    distance: u32,
    onward: Headings,
}

const UNREACHED: Arrival = Arrival { distance: u32::MAX, onward: Headings::NONE };

impl<'a> Flood<'a> {
    pub(super) fn new(graph: &'a Graph) -> Self {
        let arrivals = vec![UNREACHED; graph.corners.len() as usize];
        Self { graph, arrivals, region: Vec::new(), open: BinaryHeap::new() }
    }

    /// Returns whether the whole region is within [`MAX_DISTANCE`]. If not, the flood cannot be used again.
    pub(super) fn spread(&mut self, source: u32, budget: &mut Budget) -> Result<bool, Interrupted> {
        for corner in self.region.drain(..) {
            self.arrivals[corner as usize] = UNREACHED;
        }
        self.arrivals[source as usize] = Arrival { distance: 0, onward: Headings::ALL };
        self.open.push(Reverse(source.into()));
        while let Some(Reverse(entry)) = self.open.pop() {
            let corner = entry as u32;
            let Arrival { distance, onward } = self.arrivals[corner as usize];
            if distance != (entry >> 32) as u32 {
                continue;
            }
            if distance > MAX_DISTANCE {
                return Ok(false);
            }
            budget.tick(1)?;
            self.region.push(corner);
            for edge in self.graph.edges(corner).iter().filter(|edge| edge.joins.meets(onward)) {
                let (known, distance) = (&mut self.arrivals[edge.target as usize], distance + edge.cost);
                if distance < known.distance {
                    *known = Arrival { distance, onward: edge.onward };
                    self.open.push(Reverse(u64::from(distance) << 32 | u64::from(edge.target)));
                }
            }
        }
        Ok(true)
    }

    pub(super) fn distance(&self, corner: u32) -> u32 {
        self.arrivals[corner as usize].distance
    }
}
