//! Customization: the cost of every arc at one set of costs, and how each unpacks.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use glam::Vec4;

use super::overlay::Overlay;
use super::shortcuts::{LANES, Shortcuts};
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

/// By bundle and lane.
#[derive(Clone, Debug)]
pub(super) struct Weights {
    pub(super) costs: Vec<Vec4>,
    /// The lower node that each arc passes, or else the cluster that it crosses.
    pub(super) via: Vec<[u32; LANES]>,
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
        let bundles = shortcuts.bases.len();
        let mut up = Weights { costs: vec![Vec4::splat(CLOSED); bundles], via: vec![[0; LANES]; bundles] };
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
            let bases = &shortcuts.bases[shortcuts.bundles(node)];
            budget.tick(1 + (bases.len().pow(2) / 16) as u32)?;
            shortcuts.trace(node, &mut line, known);
            known = usize::from(shortcuts.node(node).depth) + 1;
            for (weights, costs) in [&up, down.as_ref().unwrap_or(&up)].into_iter().zip(&mut to_ancestor) {
                shortcuts
                    .bundle_costs(node, &weights.costs)
                    .for_each(|(base, arcs)| arcs.write_to_slice(&mut costs[base..]));
            }
            for depth in bases.iter().flat_map(|&base| (usize::from(base)..).take(LANES)) {
                up.offer_all(shortcuts, line[depth], to_ancestor[1][depth], &to_ancestor[0], node);
                if let Some(down) = &mut down {
                    down.offer_all(shortcuts, line[depth], to_ancestor[0][depth], &to_ancestor[1], node);
                }
            }
            for &base in bases {
                to_ancestor.iter_mut().for_each(|costs| costs[usize::from(base)..][..LANES].fill(CLOSED));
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
    fn offer(&mut self, (bundle, lane): (usize, usize), cost: f32, via: u32) {
        if cost < self.costs[bundle][lane] {
            (self.costs[bundle][lane], self.via[bundle][lane]) = (cost, via);
        }
    }

    /// Offers each arc of `node` the cost `first` plus that in `second` at the depth of its upper end.
    #[inline]
    fn offer_all(&mut self, shortcuts: &Shortcuts, node: u32, first: f32, second: &[f32], via: u32) {
        if first == CLOSED {
            return;
        }
        let bundles = shortcuts.bundles(node);
        let weights = self.costs[bundles.clone()].iter_mut().zip(&mut self.via[bundles.clone()]);
        for ((costs, known_via), &base) in weights.zip(&shortcuts.bases[bundles]) {
            let offered = first + Vec4::from_slice(&second[usize::from(base)..]);
            let is_cheaper = offered.cmplt(*costs);
            if is_cheaper.any() {
                *costs = offered.min(*costs);
                *known_via = std::array::from_fn(|lane| if is_cheaper.test(lane) { via } else { known_via[lane] });
            }
        }
    }
}
