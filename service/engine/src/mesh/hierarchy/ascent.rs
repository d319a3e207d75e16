//! One end's walk up the elimination tree.

use glam::{Vec3, Vec4};

use super::Hierarchy;
use super::local::Local;
use super::metric::Weights;
use super::shortcuts::{LANES, NO_NODE, Ranked};
use crate::mesh::cells::CLOSED;

/// In place of the depth before a node that the end reaches directly.
const FROM_END: f32 = -1.0;

/// Ancestors are kept by their depth.
#[derive(Debug, Default)]
pub(super) struct Ascent {
    pub(super) local: Local,
    /// The ancestor to visit next.
    pub(super) next: u32,
    /// The ancestors that have been passed.
    line: Vec<u32>,
    costs: Vec<f32>,
    /// The depth before each. They are floats so that they are chosen in one vector operation with the costs.
    before: Vec<f32>,
}

impl Ascent {
    /// Labels the nodes of `cluster`, over which `local` has spread. They all lie on one line of ancestors.
    pub(super) fn begin(&mut self, hierarchy: &Hierarchy, cluster: u32, rate: f32) {
        let Hierarchy { overlay, shortcuts, .. } = hierarchy;
        let ports = overlay.ports_of(cluster).map(|port| overlay.port(port));
        self.next = ports.clone().map(|port| port.node).min().unwrap_or(NO_NODE);
        let length = if self.next == NO_NODE { 0 } else { usize::from(shortcuts.node(self.next).depth) + 1 };
        self.line.resize(length, 0);
        self.costs.clear();
        self.costs.resize(length, CLOSED);
        self.before.resize(length, FROM_END);
        for port in ports {
            let depth = usize::from(shortcuts.node(port.node).depth);
            (self.costs[depth], self.before[depth]) = (rate * self.local.exit(port.first_gate).0, FROM_END);
        }
    }

    #[inline]
    pub(super) fn cost(&self, depth: usize) -> f32 {
        self.costs[depth]
    }

    /// Visits the next ancestor, unless no way through it to `target` can beat `to_beat`. Returns the ticks that it took.
    #[inline(always)]
    pub(super) fn step(&mut self, hierarchy: &Hierarchy, weights: &Weights, target: Vec3, to_beat: f32) -> u32 {
        let Hierarchy { overlay, shortcuts, .. } = hierarchy;
        let node = self.next;
        let Ranked { depth, run, .. } = *shortcuts.node(node);
        let (depth, run) = (usize::from(depth), usize::from(run));
        let cost = self.costs[depth];
        self.line[depth] = node;
        let mut ticks = 0;
        if cost < to_beat && cost + overlay.nodes[node as usize].point.distance(target) < to_beat {
            self.relax(depth as f32, cost, shortcuts.bundle_costs(node, &weights.costs));
            ticks = 1 + shortcuts.bundles(node).len() as u32 / 64;
        }
        // Most of a far separator is too dear, and is passed over without reading its nodes.
        self.next = match self.costs[depth - run..depth].iter().rev().position(|&cost| cost < to_beat) {
            Some(passed) => node + 1 + passed as u32,
            None => shortcuts.node(node + run as u32).parent,
        };
        ticks
    }

    #[inline(always)]
    fn relax(&mut self, from: f32, cost: f32, bundles: impl Iterator<Item = (usize, Vec4)>) {
        let costs = &mut self.costs[..];
        let before = &mut self.before[..costs.len()];
        for (base, steps) in bundles {
            let (costs, before) = (&mut costs[base..base + LANES], &mut before[base..base + LANES]);
            let (known, new) = (Vec4::from_slice(costs), steps + cost);
            Vec4::select(new.cmplt(known), Vec4::splat(from), Vec4::from_slice(before)).write_to_slice(before);
            new.min(known).write_to_slice(costs);
        }
    }

    /// The nodes of the way up to the ancestor at depth `top`, from there down.
    pub(super) fn nodes_below(&self, top: usize) -> impl Iterator<Item = u32> {
        let before = |&depth: &usize| (self.before[depth] != FROM_END).then(|| self.before[depth] as usize);
        std::iter::successors(Some(top), before).map(|depth| self.line[depth])
    }
}
