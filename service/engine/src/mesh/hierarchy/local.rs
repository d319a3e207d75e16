//! Dijkstra's search within one cluster, from a point to the portals that leave it, measured along taut lines.

use glam::Vec3;

use crate::budget::{Budget, Interrupted};
use crate::mesh::cells::{Cells, Portal, Way};
use crate::mesh::charges::Factors;
use crate::mesh::search::cone::Cone;
use crate::mesh::search::nodes::{Nodes, Queue};
use crate::queued::Queued;

/// The length of an opening that has been gone through. No way there can be shorter.
const SETTLED: f32 = -1.0;

/// A cell that has been entered.
#[derive(Clone, Copy, Debug)]
struct Visit {
    cell: u32,
    cone: Cone,
    parent: u32,
    /// Which portal of the parent's cell led here.
    portal: u32,
}

/// The memory of a search, kept for the next. Its answers hold until then.
#[derive(Debug, Default)]
pub(crate) struct Local {
    /// By the first gate of each opening.
    nodes: Nodes,
    queue: Queue,
    visits: Vec<Visit>,
}

impl Local {
    /// Spreads from `point` in `cell` over all of its cluster. It does not leave by the `barred` way.
    pub(super) fn spread(
        &mut self,
        cells: &Cells,
        factors: &Factors,
        cell: u32,
        point: Vec3,
        barred: Option<Way>,
        budget: &mut Budget,
    ) -> Result<(), Interrupted> {
        self.nodes.reset(cells.gates.len());
        self.queue.drain().for_each(drop);
        self.visits.clear();
        let cluster = cells.cluster(cell);
        let mut next = Some(Visit { cell, cone: Cone::open(point, 0.0, factors.of(cell)), parent: 0, portal: 0 });
        while let Some(visit) = next {
            let parent = self.visits.len() as u32;
            self.visits.push(visit);
            for (portal, index) in cells.portals(visit.cell).iter().zip(0..) {
                let node = self.nodes.get(portal.first_gate);
                if node.cost == SETTLED || Some(portal.way) == barred {
                    continue;
                }
                let length = visit.cone.cost_to(cells.midpoint(portal));
                if length < node.cost {
                    (node.cost, node.parent, node.portal) = (length, parent, index);
                    if cells.cluster(portal.to) == cluster {
                        self.queue.push(Queued::new(length, portal.first_gate));
                    }
                }
            }
            next = self.take_next(cells, factors);
        }
        budget.tick(self.visits.len() as u32 / 2)
    }

    #[inline]
    fn take_next(&mut self, cells: &Cells, factors: &Factors) -> Option<Visit> {
        loop {
            let node = self.nodes.get(self.queue.pop()?.item());
            if std::mem::replace(&mut node.cost, SETTLED) == SETTLED {
                continue;
            }
            let parent = &self.visits[node.parent as usize];
            let portal = &cells.portals(parent.cell)[node.portal as usize];
            let ends = [portal.left, portal.right].map(|vertex| cells.vertices[vertex as usize]);
            let cone = parent.cone.through(ends[0].midpoint(ends[1]), ends, factors.of(portal.to));
            return Some(Visit { cell: portal.to, cone, parent: node.parent, portal: node.portal });
        }
    }

    /// The length to the middle of a portal that leaves the cluster, and the visit to its cell.
    pub(super) fn exit(&mut self, first_gate: u32) -> (f32, u32) {
        let node = self.nodes.get(first_gate);
        (node.cost, node.parent)
    }

    /// The same for `point` in `cell`, if that is in the cluster.
    pub(super) fn to_point(&self, cell: u32, point: Vec3) -> Option<(f32, u32)> {
        let entries = self.visits.iter().zip(0..).filter(|(visit, _)| visit.cell == cell);
        entries.map(|(visit, index)| (visit.cone.cost_to(point), index)).min_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// The way to a visit, from its end back: each cell, with which of its portals is taken.
    pub(super) fn way_back(&self, visit: u32) -> impl Iterator<Item = (u32, u32)> {
        let visits = std::iter::successors(Some(visit), |&visit| Some(self.visits[visit as usize].parent));
        let entered = visits.take_while(|&visit| visit != 0).map(|visit| &self.visits[visit as usize]);
        entered.map(|visit| (self.visits[visit.parent as usize].cell, visit.portal))
    }

    /// Adds the portals on the way to a visit.
    pub(super) fn write_way(&self, cells: &Cells, visit: u32, portals: &mut Vec<Portal>) {
        let first = portals.len();
        portals.extend(self.way_back(visit).map(|(cell, portal)| cells.portals(cell)[portal as usize]));
        portals[first..].reverse();
    }
}
