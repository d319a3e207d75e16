//! One end's walk up the elimination tree.

use glam::{Vec3, Vec4};

use super::Hierarchy;
use super::local::Local;
use super::metric::Weights;
use super::shortcuts::{NO_NODE, Ranked};
use crate::mesh::cells::CLOSED;

/// The place before a node that the end reaches directly.
const FROM_END: f32 = -1.0;

/// Ancestors are kept by their place, which counts up from 0 for the lowest.
#[derive(Debug, Default)]
pub(super) struct Ascent {
    pub(super) local: Local,
    /// The ancestor to visit next.
    pub(super) next: u32,
    /// The depth of the lowest.
    lowest: usize,
    /// The ancestors that have been passed.
    line: Vec<u32>,
    costs: Vec<f32>,
    /// The place before each. They are floats so that they are chosen in one vector operation with the costs.
    before: Vec<f32>,
}

impl Ascent {
    /// Labels the nodes of `cluster`, over which `local` has spread. They all lie on one line of ancestors.
    pub(super) fn begin(&mut self, hierarchy: &Hierarchy, cluster: u32, rate: f32) {
        let Hierarchy { overlay, shortcuts, .. } = hierarchy;
        let ports = overlay.ports_of(cluster).map(|port| overlay.port(port));
        self.next = ports.clone().map(|port| port.node).min().unwrap_or(NO_NODE);
        self.lowest = if self.next == NO_NODE { 0 } else { shortcuts.node(self.next).depth.into() };
        self.line.resize(self.lowest + 1, 0);
        self.costs.clear();
        self.costs.resize(self.lowest + 1, CLOSED);
        self.before.resize(self.lowest + 1, FROM_END);
        for port in ports {
            let place = self.lowest - usize::from(shortcuts.node(port.node).depth);
            (self.costs[place], self.before[place]) = (rate * self.local.exit(port.first_gate).0, FROM_END);
        }
    }

    #[inline]
    pub(super) fn cost(&self, depth: usize) -> f32 {
        self.costs[self.lowest - depth]
    }

    /// Visits the next ancestor, unless no way through it to `target` can beat `to_beat`. Returns the ticks that it took.
    #[inline(always)]
    pub(super) fn step(&mut self, hierarchy: &Hierarchy, weights: &Weights, target: Vec3, to_beat: f32) -> u32 {
        let Hierarchy { overlay, shortcuts, .. } = hierarchy;
        let node = self.next;
        let Ranked { depth, run, .. } = *shortcuts.node(node);
        let place = self.lowest - usize::from(depth);
        let cost = self.costs[place];
        self.line[place] = node;
        let mut ticks = 0;
        if cost < to_beat && cost + overlay.nodes[node as usize].point.distance(target) < to_beat {
            let arcs = shortcuts.arcs(node);
            self.relax(place as f32, cost, &shortcuts.heads[arcs.clone()], &weights.costs[arcs.clone()]);
            ticks = 1 + arcs.len() as u32 / 128;
        }
        // Most of a far separator is too dear, and is passed over without reading its nodes.
        self.next = match self.costs[place + 1..][..run.into()].iter().position(|&cost| cost < to_beat) {
            Some(passed) => node + 1 + passed as u32,
            None => shortcuts.node(node + u32::from(run)).parent,
        };
        ticks
    }

    /// Most arcs lead to whole separators, whose depths are consecutive, and those are taken four at a time.
    fn relax(&mut self, from: f32, cost: f32, heads: &[u16], steps: &[f32]) {
        let (costs, before) = (&mut self.costs[..], &mut self.before[..]);
        let mut arc = 0;
        while arc < heads.len() {
            let place = self.lowest - usize::from(heads[arc]);
            if heads.get(arc + 3).is_some_and(|&last| last + 3 == heads[arc]) {
                let (known, new) = (Vec4::from_slice(&costs[place..]), Vec4::from_slice(&steps[arc..]) + cost);
                Vec4::select(new.cmplt(known), Vec4::splat(from), Vec4::from_slice(&before[place..]))
                    .write_to_slice(&mut before[place..]);
                new.min(known).write_to_slice(&mut costs[place..]);
                arc += 4;
            } else {
                let new = cost + steps[arc];
                before[place] = std::hint::select_unpredictable(new < costs[place], from, before[place]);
                costs[place] = new.min(costs[place]);
                arc += 1;
            }
        }
    }

    /// The nodes of the way up to the ancestor at depth `top`, from there down.
    pub(super) fn nodes_below(&self, top: usize) -> impl Iterator<Item = u32> {
        let before = |&place: &usize| (self.before[place] != FROM_END).then(|| self.before[place] as usize);
        std::iter::successors(Some(self.lowest - top), before).map(|place| self.line[place])
    }
}
