//! What tells A* more than the straight line does about the cost that is left.

use std::collections::BinaryHeap;

use glam::Vec3;

use crate::budget::{Budget, Interrupted};
use crate::mesh::cells::{CLOSED, Way};
use crate::mesh::hierarchy::Potentials;
use crate::mesh::search::landmarks::LandmarkDistances;
use crate::mesh::view::{Spot, View};
use crate::queued::Queued;

/// A line through the centres of clusters zigzags, and is longer than the path by about this much.
const ZIGZAG: f32 = 1.1;

pub(crate) enum Guide<'a> {
    None,
    Landmarks(LandmarkDistances<'a>),
    Hierarchy(Potentials<'a>),
    /// The rough cost from each cluster's centre to the goal. It needs no index, and takes milliseconds on a continent.
    Clusters(Vec<f32>),
}

impl Guide<'_> {
    /// Dijkstra's search back from `goal`, over the clusters. `barred` is the way that the path cannot take.
    pub(crate) fn of_clusters(view: &View, goal: Spot, barred: Way, budget: &mut Budget) -> Result<Self, Interrupted> {
        let clusters = &view.mesh.clusters;
        let mut costs = vec![CLOSED; clusters.count() as usize];
        let last = view.mesh.cells.cluster(view.source(goal.cell));
        costs[last as usize] = 0.0;
        let mut queue = BinaryHeap::from([Queued::new(0.0, last)]);
        while let Some(next) = queue.pop() {
            budget.tick(2)?;
            if next.cost() > costs[next.item() as usize] {
                continue;
            }
            let here = clusters.get(next.item());
            for link in clusters.links(next.item()).iter().filter(|link| link.way.reversed() != barred) {
                let there = clusters.get(link.to);
                let rate = view.area_cost(here.cell).midpoint(view.area_cost(there.cell));
                let cost = next.cost() + rate * here.center.distance(there.center);
                if cost < costs[link.to as usize] {
                    costs[link.to as usize] = cost;
                    queue.push(Queued::new(cost, link.to));
                }
            }
        }
        Ok(Self::Clusters(costs))
    }

    /// The cost from `gate`, which is at `point` and leads into `cell`, to the goal. It is rarely too high.
    #[inline]
    pub(crate) fn estimate(&mut self, view: &View, gate: u32, point: Vec3, cell: u32) -> f32 {
        match self {
            Self::None => 0.0,
            Self::Landmarks(distances) => distances.bound(gate),
            Self::Hierarchy(potentials) => potentials.at_point(view.source(cell), point),
            Self::Clusters(costs) => {
                let (clusters, cell) = (&view.mesh.clusters, view.source(cell));
                let cluster = view.mesh.cells.cluster(cell);
                let rate = view.area_cost(cell);
                let by = |next: u32| costs[next as usize] + rate * point.distance(clusters.get(next).center);
                let onward = clusters.links(cluster).iter().map(|link| by(link.to)).fold(by(cluster), f32::min);
                if costs[cluster as usize] == 0.0 { 0.0 } else { onward / ZIGZAG }
            }
        }
    }
}
