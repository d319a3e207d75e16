//! Customization: the cost of every arc at one set of costs, and how each unpacks.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::overlay::Overlay;
use super::shortcuts::Shortcuts;
use crate::budget::{Budget, Interrupted};
use crate::mesh::Mesh;
use crate::mesh::cells::{CLOSED, Costs, Way};

/// Marks a [`Weights::via`] that is a cluster.
pub(super) const THROUGH_CLUSTER: u32 = 1 << 31;
/// A metric that has gone unused this long may be replaced. It is long, so that costs cannot drive one another out.
const IDLE_AFTER: Duration = Duration::from_secs(60);

#[derive(Debug)]
pub(crate) struct Metric {
    /// The lowest is 1.
    pub(super) costs: Costs,
    /// From the lower end of each arc to the upper.
    pub(super) up: Weights,
    /// The other way, if one-way connections make that differ.
    down: Option<Weights>,
    pub(super) is_permanent: bool,
    last_use: Mutex<Instant>,
}

#[derive(Clone, Debug)]
pub(super) struct Weights {
    pub(super) costs: Vec<f32>,
    /// The lower node that each arc passes, or else the cluster that it crosses.
    pub(super) via: Vec<u32>,
}

impl Metric {
    pub(super) fn customize(
        mesh: &Mesh,
        overlay: &Overlay,
        shortcuts: &Shortcuts,
        costs: Costs,
        is_permanent: bool,
        budget: &mut Budget,
    ) -> Result<Self, Interrupted> {
        let mut up = Weights { costs: vec![CLOSED; shortcuts.heads.len()], via: vec![0; shortcuts.heads.len()] };
        let mut down = overlay.ports.iter().any(|port| port.way == Way::With).then(|| up.clone());
        let mut line = vec![0; shortcuts.height];
        let mut known = 0;
        // For each depth, the cost between the current node and its ancestor there, going up and coming down.
        let mut to_ancestor = [0; 2].map(|_| vec![CLOSED; shortcuts.height]);
        for node in 0..overlay.nodes.len() as u32 {
            for own in overlay.nodes[node as usize].ports {
                let cluster = overlay.port(own).cluster;
                let rate = costs[mesh.cells.area_type_index(overlay.port(own).cell)];
                for other in overlay.ports_of(cluster).filter(|&other| overlay.port(other).node > node) {
                    let arc = shortcuts.arc(node, overlay.port(other).node);
                    up.offer(arc, rate * overlay.length(own, other), THROUGH_CLUSTER | cluster);
                    if let Some(down) = &mut down {
                        down.offer(arc, rate * overlay.length(other, own), THROUGH_CLUSTER | cluster);
                    }
                }
            }

            // Its arcs are now final, so the way through it is offered to each pair of their upper ends.
            let arcs = shortcuts.arcs(node);
            budget.tick(1 + (arcs.len().pow(2) / 128) as u32)?;
            shortcuts.trace(node, &mut line, known);
            known = usize::from(shortcuts.node(node).depth) + 1;
            for arc in arcs.clone() {
                let depth = usize::from(shortcuts.heads[arc]);
                to_ancestor[0][depth] = up.costs[arc];
                to_ancestor[1][depth] = down.as_ref().unwrap_or(&up).costs[arc];
            }
            for arc in arcs.clone() {
                let depth = usize::from(shortcuts.heads[arc]);
                let onward = shortcuts.arcs(line[depth]);
                up.offer_all(shortcuts, onward.clone(), to_ancestor[1][depth], &to_ancestor[0], node);
                if let Some(down) = &mut down {
                    down.offer_all(shortcuts, onward, to_ancestor[0][depth], &to_ancestor[1], node);
                }
            }
            for &depth in &shortcuts.heads[arcs] {
                to_ancestor.iter_mut().for_each(|costs| costs[usize::from(depth)] = CLOSED);
            }
        }
        Ok(Self { costs, up, down, is_permanent, last_use: Mutex::new(Instant::now()) })
    }

    #[inline]
    pub(super) fn down(&self) -> &Weights {
        self.down.as_ref().unwrap_or(&self.up)
    }

    pub(super) fn note_use(&self) {
        // If another thread has the lock, it is noting the same.
        if let Ok(mut last_use) = self.last_use.try_lock() {
            *last_use = Instant::now();
        }
    }

    pub(super) fn is_idle(&self) -> bool {
        !self.is_permanent && self.last_use.lock().is_ok_and(|last_use| last_use.elapsed() > IDLE_AFTER)
    }

    pub(super) fn memory_bytes(&self) -> usize {
        (size_of_val(&*self.up.costs) + size_of_val(&*self.up.via)) * (1 + usize::from(self.down.is_some()))
    }
}

impl Weights {
    #[inline]
    fn offer(&mut self, arc: usize, cost: f32, via: u32) {
        if cost < self.costs[arc] {
            (self.costs[arc], self.via[arc]) = (cost, via);
        }
    }

    /// Offers each of `arcs` the cost `first` plus that in `second` at the depth of its upper end.
    #[inline]
    fn offer_all(&mut self, shortcuts: &Shortcuts, arcs: std::ops::Range<usize>, first: f32, second: &[f32], via: u32) {
        if first == CLOSED {
            return;
        }
        let weights = self.costs[arcs.clone()].iter_mut().zip(&mut self.via[arcs.clone()]);
        for ((cost, known_via), &depth) in weights.zip(&shortcuts.heads[arcs]) {
            let offered = first + second[usize::from(depth)];
            if offered < *cost {
                (*cost, *known_via) = (offered, via);
            }
        }
    }
}
