//! Lower bounds on the cost between corners, from their true distances to a few far-flung ones.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{IVec2, Vec4};
use prefetch_index::prefetch_index;

use super::corners::Corners;
use super::graph::Graph;
use crate::budget::{Budget, Interrupted};
use crate::grid::Grid;
use crate::grid::moves::{DIAGONAL, Headings, STRAIGHT};

/// No corner may be further from a landmark, so that the sums in a search fit 32 bits. It is about 200,000 cells.
pub(crate) const MAX_DISTANCE: u32 = 1 << 29;
const LANES: usize = 32;
/// The first lanes are landmarks infinitely far away over open ground. Together they give the octile distance.
const HORIZON: usize = 4;

/// One place's distance to each landmark of its component.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct LandmarkDistances([i32; LANES]);

impl LandmarkDistances {
    /// For a cell at `in_plan` on the map, with no way to a landmark known yet.
    fn unknown(in_plan: IVec2) -> Self {
        let long = in_plan * STRAIGHT as i32;
        let short = in_plan * (DIAGONAL - STRAIGHT) as i32;
        let mut lanes = [i32::MAX; LANES];
        lanes[..HORIZON].copy_from_slice(&[long.x + short.y, long.x - short.y, long.y + short.x, long.y - short.x]);
        Self(lanes)
    }

    /// For a cell at `in_plan`, from its neighbours and the cost to each.
    pub(crate) fn through<'a>(in_plan: IVec2, neighbours: impl Iterator<Item = (&'a Self, u32)>) -> Self {
        let mut least = [Vec4::MAX; LANES / 4];
        for (neighbour, cost) in neighbours {
            for (least, way) in least.iter_mut().zip(as_floats(|lane| neighbour.0[lane] + cost as i32)) {
                *least = least.min(way);
            }
        }
        let mut distances = Self::unknown(in_plan);
        for lane in HORIZON..LANES {
            distances.0[lane] = least[lane / 4][lane % 4].to_bits() as i32;
        }
        distances
    }

    /// Starts reading both of its cache lines.
    #[inline]
    pub(crate) fn prefetch(&self) {
        prefetch_index(&self.0[..], 0);
        prefetch_index(&self.0[..], LANES - 1);
    }

    /// No path between the two places costs less, by the triangle inequality.
    #[inline(always)]
    pub(crate) fn lower_bound(&self, other: &Self) -> u32 {
        let gaps = as_floats(|lane| (self.0[lane] - other.0[lane]).abs());
        gaps.into_iter().fold(Vec4::ZERO, Vec4::max).max_element().to_bits()
    }
}

/// Gives every component its own landmarks, each as far as can be from those before it. `None` if paths are too long.
pub(crate) fn measure(
    grid: &Grid,
    corners: &Corners,
    graph: &Graph,
    budget: &mut Budget,
) -> Result<Option<Vec<LandmarkDistances>>, Interrupted> {
    let unknown = |corner| LandmarkDistances::unknown(grid.atlas.in_plan(corners.cell(corner)));
    let mut table: Vec<_> = (0..corners.len()).map(unknown).collect();
    let mut flood = Flood::new(graph, corners.len());
    let mut to_nearest = vec![u32::MAX; table.len()];
    for seed in 0..corners.len() {
        if to_nearest[seed as usize] != u32::MAX {
            continue;
        }
        if !flood.spread(seed, budget)? {
            return Ok(None);
        }
        for lane in HORIZON..LANES {
            let landmark = flood.component.iter().copied().max_by_key(|&corner| to_nearest[corner as usize]);
            if !flood.spread(landmark.unwrap_or(seed), budget)? {
                return Ok(None);
            }
            for &corner in &flood.component {
                let (corner, distance) = (corner as usize, flood.distance(corner));
                table[corner].0[lane] = distance as i32;
                to_nearest[corner] = to_nearest[corner].min(distance);
            }
        }
    }
    Ok(Some(table))
}

/// Whole numbers from 0 up sort the same when their bits are read as floats, and only floats have a vector minimum and
/// maximum on every processor.
#[inline(always)]
fn as_floats(lane: impl Fn(usize) -> i32) -> [Vec4; LANES / 4] {
    let mut floats = [0.0; LANES];
    for (index, float) in floats.iter_mut().enumerate() {
        *float = f32::from_bits(lane(index) as u32);
    }
    let mut vectors = [Vec4::ZERO; LANES / 4];
    for (vector, four) in vectors.iter_mut().zip(floats.as_chunks().0) {
        *vector = Vec4::from_array(*four);
    }
    vectors
}

/// Dijkstra's search from one corner to all the others of its component.
struct Flood<'a> {
    graph: &'a Graph,
    arrivals: Vec<Arrival>,
    /// The corners of the last flood, nearest first.
    component: Vec<u32>,
    /// A distance in the high half, and a corner in the low.
    queue: BinaryHeap<Reverse<u64>>,
}

#[derive(Clone, Copy)]
struct Arrival {
    distance: u32,
    onward: Headings,
}

const UNREACHED: Arrival = Arrival { distance: u32::MAX, onward: Headings::NONE };

impl<'a> Flood<'a> {
    fn new(graph: &'a Graph, corners: u32) -> Self {
        let arrivals = vec![UNREACHED; corners as usize];
        Self { graph, arrivals, component: Vec::new(), queue: BinaryHeap::new() }
    }

    /// Returns whether the whole component is within [`MAX_DISTANCE`]. If not, the flood cannot be used again.
    fn spread(&mut self, source: u32, budget: &mut Budget) -> Result<bool, Interrupted> {
        for corner in self.component.drain(..) {
            self.arrivals[corner as usize] = UNREACHED;
        }
        self.arrivals[source as usize] = Arrival { distance: 0, onward: Headings::ALL };
        self.queue.push(Reverse(source.into()));
        while let Some(Reverse(entry)) = self.queue.pop() {
            let corner = entry as u32;
            let Arrival { distance, onward } = self.arrivals[corner as usize];
            if distance != (entry >> 32) as u32 {
                continue;
            }
            if distance > MAX_DISTANCE {
                return Ok(false);
            }
            budget.tick(1)?;
            self.component.push(corner);
            for edge in self.graph.edges(corner).iter().filter(|edge| edge.joins.meets(onward)) {
                let known = &mut self.arrivals[edge.target as usize];
                let distance = distance + edge.cost;
                if distance < known.distance {
                    *known = Arrival { distance, onward: edge.onward };
                    self.queue.push(Reverse(u64::from(distance) << 32 | u64::from(edge.target)));
                }
            }
        }
        Ok(true)
    }

    fn distance(&self, corner: u32) -> u32 {
        self.arrivals[corner as usize].distance
    }
}
