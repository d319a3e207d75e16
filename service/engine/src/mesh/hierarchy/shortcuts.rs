//! Contraction without witnesses: every node is joined to all the higher ones that it can reach over lower ones.
//!
//! Those are all among its ancestors in the elimination tree, where a node's parent is the lowest of them. So an arc
//! names its upper end by that node's depth, and a search along one line of ancestors needs only a small array.
//!
//! Most arcs lead to whole separators, whose depths are consecutive. So they are kept in bundles, each for four
//! consecutive depths, which one vector operation takes. A depth that the node is not joined to is an arc that stays closed.

use std::ops::Range;

use glam::Vec4;
use prefetch_index::prefetch_index;

use super::overlay::Overlay;
use crate::budget::{Budget, Interrupted};

pub(super) const NO_NODE: u32 = u32::MAX;
/// Arcs in a bundle.
pub(super) const LANES: usize = 4;
/// The depth of a root. It is not 0, so that a bundle whose deepest arc leads to a root has no negative depth.
pub(super) const ROOT_DEPTH: usize = LANES - 1;
/// Triangles for each node, which is what customizing costs. A continent has a few hundred.
const MAX_TRIANGLES_PER_NODE: usize = 6_000;

#[derive(Clone, Copy, Debug)]
pub(super) struct Ranked {
    pub(super) parent: u32,
    first_bundle: u32,
    /// One more than its parent's, or [`ROOT_DEPTH`].
    pub(super) depth: u16,
    /// How many of its ancestors follow it in number without a gap, as in a separator.
    pub(super) run: u16,
}

#[derive(Debug)]
pub(super) struct Shortcuts {
    /// With one more that ends the last.
    nodes: Vec<Ranked>,
    /// The depth of each bundle's first lane, which is its least. A node's deepest bundle comes first.
    pub(super) bases: Vec<u16>,
    /// One more than the greatest depth.
    pub(super) height: usize,
}

impl Shortcuts {
    /// `None` if the separators are too large for it to pay.
    pub(super) fn contract(overlay: &Overlay, budget: &mut Budget) -> Result<Option<Self>, Interrupted> {
        let count = overlay.nodes.len();
        // A cluster's nodes are all joined, which follows from joining its lowest to the rest.
        let mut above = vec![Vec::new(); count];
        for cluster in 0..overlay.cluster_count() {
            let members = overlay.ports_of(cluster).map(|port| overlay.port(port).node);
            if let Some(lowest) = members.clone().min() {
                above[lowest as usize].extend(members.filter(|&node| node != lowest));
            }
        }
        let mut nodes = Vec::with_capacity(count + 1);
        let mut upper_ends: Vec<u32> = Vec::new();
        let mut counts = Vec::with_capacity(count);
        let mut triangles = 0;
        for node in 0..count {
            let mut joined = std::mem::take(&mut above[node]);
            joined.sort();
            joined.dedup();
            budget.tick(1 + joined.len() as u32 / 8)?;
            triangles += joined.len().pow(2) / 2;
            if triangles > MAX_TRIANGLES_PER_NODE * count || u32::try_from(upper_ends.len() + joined.len()).is_err() {
                return Ok(None);
            }
            let parent = joined.first().copied().unwrap_or(NO_NODE);
            nodes.push(Ranked { parent, first_bundle: 0, depth: 0, run: 0 });
            counts.push(joined.len());
            upper_ends.extend(&joined);
            if let Some(of_parent) = above.get_mut(parent as usize) {
                of_parent.extend(&joined[1..]);
            }
        }
        for node in (0..count).rev() {
            let depth = nodes
                .get(nodes[node].parent as usize)
                .map_or(Some(ROOT_DEPTH as u16), |parent| parent.depth.checked_add(1));
            let Some(depth) = depth else { return Ok(None) };
            nodes[node].depth = depth;
            if nodes[node].parent as usize == node + 1 {
                nodes[node].run = nodes[node + 1].run + 1;
            }
        }
        let height = nodes.iter().map(|node| usize::from(node.depth) + 1).max().unwrap_or(0);
        let mut bases = Vec::new();
        let mut upper_ends = upper_ends.iter();
        for (node, count) in counts.into_iter().enumerate() {
            nodes[node].first_bundle = bases.len() as u32;
            let mut base = u16::MAX;
            for depth in upper_ends.by_ref().take(count).map(|&end| nodes[end as usize].depth) {
                if depth < base {
                    base = depth - (LANES as u16 - 1);
                    bases.push(base);
                }
            }
        }
        bases.shrink_to_fit();
        nodes.push(Ranked { parent: NO_NODE, first_bundle: bases.len() as u32, depth: 0, run: 0 });
        Ok(Some(Self { nodes, bases, height }))
    }

    #[inline]
    pub(super) fn node(&self, node: u32) -> &Ranked {
        &self.nodes[node as usize]
    }

    #[inline]
    pub(super) fn prefetch(&self, node: u32) {
        prefetch_index(&self.nodes, node as usize);
    }

    #[inline]
    pub(super) fn bundles(&self, node: u32) -> Range<usize> {
        self.node(node).first_bundle as usize..self.node(node + 1).first_bundle as usize
    }

    /// Starts reading the first bundles of `node`, and their entries in `weights`.
    #[inline]
    pub(super) fn prefetch_arcs<T>(&self, node: u32, weights: &[T]) {
        let bundles = self.bundles(node);
        prefetch_index(&self.bases, bundles.start);
        bundles.step_by(64 / size_of::<T>()).take(3).for_each(|bundle| prefetch_index(weights, bundle));
    }

    /// The bundle and the lane of the arc from `lower` to `upper`, which must be joined.
    #[inline]
    pub(super) fn arc(&self, lower: u32, upper: u32) -> (usize, usize) {
        let (bundles, depth) = (self.bundles(lower), self.node(upper).depth);
        let bundle = bundles.start + self.bases[bundles].partition_point(|&base| base > depth);
        (bundle, usize::from(depth - self.bases[bundle]))
    }

    /// Each bundle of `node`: its least depth, and its entry in `costs`.
    #[inline]
    pub(super) fn bundle_costs<'a>(&'a self, node: u32, costs: &'a [Vec4]) -> impl Iterator<Item = (usize, Vec4)> {
        let bundles = self.bundles(node);
        self.bases[bundles.clone()].iter().zip(&costs[bundles]).map(|(&base, &costs)| (base.into(), costs))
    }

    /// Makes `line` hold the ancestors of `node`, and itself, by depth. Returns the least depth that changed.
    ///
    /// `line` must hold an earlier such line down to the depth `known`, exclusive.
    #[inline]
    pub(super) fn trace(&self, mut node: u32, line: &mut [u32], known: usize) -> usize {
        while node != NO_NODE {
            let Ranked { parent, depth, .. } = *self.node(node);
            if usize::from(depth) < known && line[usize::from(depth)] == node {
                return usize::from(depth) + 1;
            }
            line[usize::from(depth)] = node;
            node = parent;
        }
        ROOT_DEPTH
    }

    pub(super) fn memory_bytes(&self) -> usize {
        size_of_val(&*self.nodes) + size_of_val(&*self.bases)
    }
}
