//! The graph of the portals between clusters, with the way between each two of them through a cluster.

use std::ops::Range;

use glam::Vec3;
use prefetch_index::prefetch_index;

use super::local::Local;
use crate::budget::{Budget, Interrupted};
use crate::mesh::Mesh;
use crate::mesh::cells::{CLOSED, Cells, Portal, Way};
use crate::mesh::charges::Factors;

/// Pairs of ports for each cell. Real meshes have one or two, and more would be quadratic in a tangle.
const MAX_PAIRS_PER_CELL: usize = 16;

/// A portal between two clusters, at its midpoint.
#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub(super) point: Vec3,
    /// Its port in each.
    pub(super) ports: [u32; 2],
}

/// A node, as one of its clusters has it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Port {
    pub(super) node: u32,
    pub(super) cluster: u32,
    /// The cell inside.
    pub(super) cell: u32,
    pub(super) first_gate: u32,
    /// Which portal of that cell leads out.
    portal: u8,
    /// How it is crossed on the way out.
    pub(super) way: Way,
}

/// The way through a cluster from one port to an earlier one.
#[derive(Clone, Copy, Debug)]
struct Pair {
    length: f32,
    /// Its steps end where those of the next pair begin.
    first_step: u32,
}

#[derive(Debug)]
pub(super) struct Overlay {
    pub(super) nodes: Vec<Node>,
    pub(super) ports: Vec<Port>,
    /// The first port and the first pair of each cluster, and one more entry that ends the last.
    firsts: Vec<(u32, u32)>,
    pairs: Vec<Pair>,
    /// Which portal to take from each cell of a way.
    steps: Vec<u8>,
}

impl Overlay {
    /// `None` if there would be too many pairs, or a cell has more portals than a step can tell apart.
    pub(super) fn build(mesh: &Mesh, factors: &Factors, budget: &mut Budget) -> Result<Option<Self>, Interrupted> {
        let cells = &mesh.cells;
        let mut ports = Vec::new();
        for cell in 0..cells.count() {
            budget.tick(1)?;
            let cluster = cells.cluster(cell);
            for (index, &Portal { to, first_gate, way, .. }) in cells.portals(cell).iter().enumerate() {
                let Ok(portal) = u8::try_from(index) else { return Ok(None) };
                if cells.cluster(to) != cluster {
                    ports.push(Port { node: 0, cluster, cell, first_gate, portal, way });
                }
            }
        }
        ports.sort_by_key(|port| port.cluster);
        ports.shrink_to_fit();
        let mut by_opening: Vec<(u32, u32)> =
            ports.iter().zip(0..).map(|(port, index)| (port.first_gate, index)).collect();
        by_opening.sort_unstable();
        let node = |&[(_, one), (_, other)]: &[(u32, u32); 2]| Node {
            point: cells.midpoint(&ports[one as usize].exit(cells)),
            ports: [one, other],
        };
        let nodes = by_opening.as_chunks().0.iter().map(node).collect();

        let mut counts = vec![0_usize; mesh.clusters.count() as usize];
        ports.iter().for_each(|port| counts[port.cluster as usize] += 1);
        let pairs: usize = counts.iter().map(|&count| pairs_among(count)).sum();
        if pairs > MAX_PAIRS_PER_CELL * cells.count() as usize {
            return Ok(None);
        }
        let mut firsts = vec![(0, 0)];
        for (cluster, count) in counts.into_iter().enumerate() {
            firsts.push((firsts[cluster].0 + count as u32, firsts[cluster].1 + pairs_among(count) as u32));
        }
        let mut overlay = Self { nodes, ports, firsts, pairs: Vec::with_capacity(pairs + 1), steps: Vec::new() };
        overlay.measure(cells, factors, budget)?;
        Ok(u32::try_from(overlay.steps.len()).is_ok().then_some(overlay))
    }

    fn measure(&mut self, cells: &Cells, factors: &Factors, budget: &mut Budget) -> Result<(), Interrupted> {
        let mut local = Local::default();
        for (from, port) in self.ports.iter().enumerate() {
            let earlier = &self.ports[self.firsts[port.cluster as usize].0 as usize..from];
            if !earlier.is_empty() {
                local.spread(cells, factors, port.cell, cells.midpoint(&port.exit(cells)), None, budget)?;
            }
            for to in earlier {
                let (length, visit) = local.exit(to.first_gate);
                let first_step = self.steps.len();
                self.steps.extend(local.way_back(visit).map(|(_, portal)| portal as u8));
                self.steps[first_step..].reverse();
                self.pairs.push(Pair { length, first_step: first_step as u32 });
            }
        }
        self.pairs.push(Pair { length: CLOSED, first_step: self.steps.len() as u32 });
        self.steps.shrink_to_fit();
        Ok(())
    }

    /// Numbers the nodes in the order of a key of their two clusters.
    pub(super) fn rank<K: Ord>(&mut self, key: impl Fn(u32, u32) -> K) {
        let ports = &mut self.ports;
        self.nodes.sort_by_cached_key(|node| {
            let [a, b] = node.ports.map(|port| ports[port as usize].cluster);
            key(a, b)
        });
        for (node, number) in self.nodes.iter().zip(0..) {
            node.ports.iter().for_each(|&port| ports[port as usize].node = number);
        }
    }

    pub(super) fn cluster_count(&self) -> u32 {
        self.firsts.len() as u32 - 1
    }

    #[inline]
    pub(super) fn ports_of(&self, cluster: u32) -> Range<u32> {
        self.firsts[cluster as usize].0..self.firsts[cluster as usize + 1].0
    }

    #[inline]
    pub(super) fn port(&self, port: u32) -> &Port {
        &self.ports[port as usize]
    }

    #[inline]
    pub(super) fn prefetch_node(&self, node: u32) {
        prefetch_index(&self.nodes, node as usize);
    }

    #[inline]
    pub(super) fn prefetch_port(&self, port: u32) {
        prefetch_index(&self.ports, port as usize);
    }

    /// Starts reading what [`Overlay::leg`] needs for these nodes and clusters, in waves whose reads overlap.
    pub(super) fn prefetch_hops(&self, hops: &[(u32, u32)]) {
        for &(node, cluster) in hops {
            self.prefetch_node(node);
            prefetch_index(&self.firsts, cluster as usize);
        }
        hops.iter().flat_map(|&(node, _)| self.nodes[node as usize].ports).for_each(|port| self.prefetch_port(port));
    }

    /// Starts reading the portals at both ends of `legs`.
    pub(super) fn prefetch_ends(&self, cells: &Cells, legs: &[Leg]) {
        let ports = legs.iter().flat_map(|leg| [leg.from, leg.to]).map(|port| self.port(port));
        ports.clone().for_each(|port| cells.prefetch(port.cell));
        ports.for_each(|port| cells.prefetch_portal(port.cell, port.portal.into()));
    }

    /// The port that `node` has in `cluster`, which is one of its two.
    #[inline]
    pub(super) fn port_in(&self, node: u32, cluster: u32) -> u32 {
        let [one, other] = self.nodes[node as usize].ports;
        if self.ports_of(cluster).contains(&one) { one } else { other }
    }

    #[inline]
    fn pair(&self, a: u32, b: u32) -> usize {
        let (first_port, first_pair) = self.firsts[self.port(a).cluster as usize];
        first_pair as usize + pairs_among((a.max(b) - first_port) as usize) + (a.min(b) - first_port) as usize
    }

    /// The length of the way between two ports of a cluster. It is infinite against a one-way connection.
    #[inline]
    pub(super) fn length(&self, from: u32, to: u32) -> f32 {
        let is_barred = self.port(from).way == Way::With || self.port(to).way == Way::Against;
        if is_barred { CLOSED } else { self.pairs[self.pair(from, to)].length }
    }

    /// The way through `cluster` from one of its nodes to another.
    #[inline]
    pub(super) fn leg(&self, from: u32, to: u32, cluster: u32) -> Leg {
        let (from, to) = (self.port_in(from, cluster), self.port_in(to, cluster));
        let pair = self.pair(from, to);
        let steps = self.pairs[pair].first_step..self.pairs[pair + 1].first_step;
        prefetch_index(&self.steps, steps.start as usize);
        Leg { from, to, cell: self.port(from.max(to)).cell, steps, place: 0 }
    }

    /// Fills the room that `legs` have reserved. Each step of a leg waits on memory, so several legs take turns.
    pub(super) fn write_legs(&self, cells: &Cells, legs: &mut [Leg], portals: &mut [Portal]) {
        for legs in legs.chunks_mut(32) {
            for _ in 0..legs.iter().map(|leg| leg.steps.len()).max().unwrap_or(0) {
                for leg in legs.iter().filter(|leg| !leg.steps.is_empty()) {
                    cells.prefetch_portal(leg.cell, self.steps[leg.steps.start as usize].into());
                }
                for leg in legs.iter_mut() {
                    let Some(step) = leg.steps.next() else { continue };
                    let portal = cells.portal(leg.cell, self.steps[step as usize].into());
                    cells.prefetch(portal.to);
                    cells.prefetch_ends(&portal);
                    if leg.from > leg.to {
                        portals[leg.place] = portal;
                        leg.place += 1;
                    } else {
                        leg.place -= 1;
                        portals[leg.place] = portal.reversed(leg.cell);
                    }
                    leg.cell = portal.to;
                }
            }
        }
    }

    pub(super) fn memory_bytes(&self) -> usize {
        size_of_val(&*self.nodes)
            + size_of_val(&*self.ports)
            + size_of_val(&*self.firsts)
            + size_of_val(&*self.pairs)
            + size_of_val(&*self.steps)
    }
}

/// A way through a cluster that is being written out. It is stored from the later port, so it may be written backwards.
#[derive(Debug)]
pub(super) struct Leg {
    pub(super) from: u32,
    pub(super) to: u32,
    /// The cell that the steps which are left start from.
    cell: u32,
    steps: Range<u32>,
    /// Where its next portal goes.
    place: usize,
}

impl Leg {
    /// Makes room for its portals at the end of `portals`.
    #[inline]
    pub(super) fn reserve(&mut self, portals: &mut Vec<Portal>) {
        let first = portals.len();
        portals.resize(first + self.steps.len(), Portal::default());
        self.place = if self.from > self.to { first } else { portals.len() };
    }
}

impl Port {
    /// The portal that leads out of its cluster.
    #[inline]
    pub(super) fn exit(&self, cells: &Cells) -> Portal {
        cells.portal(self.cell, self.portal.into())
    }
}

fn pairs_among(count: usize) -> usize {
    count * count.saturating_sub(1) / 2
}
