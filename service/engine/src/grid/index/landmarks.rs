//! Lower bounds on the cost between corners, from their true distances to a few far-flung ones.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::IVec2;

use super::graph::{Fan, Graph};
use crate::budget::{Budget, Interrupted};
use crate::grid::Grid;
use crate::grid::moves::{DIAGONAL, STRAIGHT};

const LANES: usize = 32;
/// The first lanes are landmarks infinitely far away over open ground. Together they give the octile distance.
const HORIZON: usize = 4;
/// No corner may be further from a landmark, so that the sums in a search fit 32 bits. It is about 200,000 cells.
const MAX_DISTANCE: u32 = 1 << 29;

/// One place's distance to each landmark of its region.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Distances([i32; LANES]);

impl Distances {
    /// For a cell at `in_plan` on the map, with no way to a landmark known yet.
    pub(super) fn unknown(in_plan: IVec2) -> Self {
        let (long, short) = (in_plan * STRAIGHT as i32, in_plan * (DIAGONAL - STRAIGHT) as i32);
        let mut lanes = [i32::MAX; LANES];
        lanes[..HORIZON].copy_from_slice(&[long.x + short.y, long.x - short.y, long.y + short.x, long.y - short.x]);
        Self(lanes)
    }

    /// Takes in the ways through a neighbour that is `cost` away.
    pub(super) fn improve(&mut self, neighbour: &Self, cost: u32) {
        for (own, other) in self.0.iter_mut().zip(neighbour.0).skip(HORIZON) {
            *own = (*own).min(other + cost as i32);
        }
    }

    /// No path between the two places costs less, by the triangle inequality.
    #[inline]
    pub(super) fn lower_bound(&self, other: &Self) -> u32 {
        self.0.iter().zip(&other.0).map(|(own, other)| (own - other).abs()).fold(0, i32::max) as u32
    }
}

/// Gives every region its own landmarks, each as far as can be from those before it.
pub(super) fn measure(grid: &Grid, graph: &Graph, budget: &mut Budget) -> Result<Option<Vec<Distances>>, Interrupted> {
    let corners = graph.len() as usize;
    let mut table: Vec<_> =
        (0..graph.len()).map(|corner| Distances::unknown(grid.atlas.in_plan(graph.cell(corner)))).collect();
    let mut flood = Flood { graph, reached: vec![UNREACHED; corners], region: Vec::new(), open: BinaryHeap::new() };
    let mut to_nearest = vec![u32::MAX; corners];
    for seed in 0..graph.len() {
        if to_nearest[seed as usize] != u32::MAX {
            continue;
        }
        if !flood.spread(seed, budget)? {
            return Ok(None);
        }
        let mut landmark = flood.region.last().copied().unwrap_or(seed);
        for lane in HORIZON..LANES {
            if !flood.spread(landmark, budget)? {
                return Ok(None);
            }
            for &corner in &flood.region {
                let (corner, distance) = (corner as usize, flood.reached[corner as usize].0);
                table[corner].0[lane] = distance as i32;
                to_nearest[corner] = to_nearest[corner].min(distance);
            }
            landmark = flood.region.iter().copied().max_by_key(|&corner| to_nearest[corner as usize]).unwrap_or(seed);
        }
    }
    Ok(Some(table))
}

const UNREACHED: (u32, Fan) = (u32::MAX, Fan::EMPTY);

/// Dijkstra's search over one region.
struct Flood<'a> {
    graph: &'a Graph,
    /// Each corner's distance, and the edges that can follow its arrival.
    reached: Vec<(u32, Fan)>,
    /// The corners of the last flood, nearest first.
    region: Vec<u32>,
    /// A distance in the high half, and a corner in the low.
    open: BinaryHeap<Reverse<u64>>,
}

impl Flood<'_> {
    /// Returns whether the whole region is within [`MAX_DISTANCE`].
    fn spread(&mut self, source: u32, budget: &mut Budget) -> Result<bool, Interrupted> {
        for corner in self.region.drain(..) {
            self.reached[corner as usize] = UNREACHED;
        }
        self.reached[source as usize] = (0, self.graph.fan(source));
        self.open.push(Reverse(source.into()));
        while let Some(Reverse(entry)) = self.open.pop() {
            let (distance, fan) = self.reached[entry as u32 as usize];
            if distance != (entry >> 32) as u32 {
                continue;
            }
            if distance > MAX_DISTANCE {
                return Ok(false);
            }
            budget.tick(1)?;
            self.region.push(entry as u32);
            for edge in self.graph.edges(fan) {
                let (known, distance) = (&mut self.reached[edge.target as usize], distance + edge.cost);
                if distance < known.0 {
                    *known = (distance, edge.onward);
                    self.open.push(Reverse(u64::from(distance) << 32 | u64::from(edge.target)));
                }
            }
        }
        Ok(true)
    }
}
