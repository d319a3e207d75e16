//! Every corner's neighbours, swept once.

use prefetch_index::prefetch_index;

use super::corners::Corners;
use crate::budget::{Budget, Interrupted};
use crate::grid::cell::CellBox;
use crate::grid::moves::{Headings, octile};
use crate::grid::scan::sweep::sweep;
use crate::grid::{Grid, heap_bytes};

/// They take 192 MiB, and twice that again while the hierarchy is built.
const MAX_EDGES: usize = 1 << 24;

/// A hop from one corner to another. It can follow an edge whose `onward` meets its `joins`.
#[derive(Clone, Copy)]
pub(crate) struct Edge {
    pub(crate) target: u32,
    pub(crate) cost: u32,
    pub(crate) joins: Headings,
    pub(crate) onward: Headings,
}

/// The subgoal graph. Here an edge's `joins` is its own heading, and every edge has a twin that runs the other way.
pub(crate) struct Graph {
    /// Where each corner's edges begin, and where the last corner's end.
    firsts: Vec<u32>,
    edges: Vec<Edge>,
    /// For each corner, the cells that its sweep looked at. Nothing outside them can change its edges.
    views: Vec<CellBox>,
}

impl Graph {
    /// `None` if there are too many edges.
    pub(crate) fn sweep(
        Grid { atlas, lattice, .. }: &Grid,
        corners: &Corners,
        budget: &mut Budget,
    ) -> Result<Option<Self>, Interrupted> {
        let mut firsts = vec![0];
        let mut edges = Vec::new();
        let mut views = Vec::with_capacity(corners.len() as usize);
        let mut neighbours = Vec::new();
        for corner in 0..corners.len() {
            let cell = corners.cell(corner);
            views.push(sweep(lattice, cell, Headings::ALL, &mut neighbours, budget)?);
            budget.tick(1 + neighbours.len() as u32)?;
            if edges.len() + neighbours.len() + lattice.joined_to(cell).count() > MAX_EDGES {
                return Ok(None);
            }
            let hops = neighbours.drain(..).map(|next| (next, octile(next - cell), Headings::of(next - cell)));
            let joints = lattice.joined_to(cell).map(|next| (next, atlas.joint_cost(cell, next), Headings::ALL));
            edges.extend(hops.chain(joints).map(|(next, cost, joins)| Edge {
                target: corners.at(next),
                cost,
                joins,
                onward: joins.onward(lattice.obstacles(next)),
            }));
            firsts.push(edges.len() as u32);
        }
        edges.shrink_to_fit();
        Ok(Some(Self { firsts, edges, views }))
    }

    #[inline]
    pub(crate) fn view(&self, corner: u32) -> CellBox {
        self.views[corner as usize]
    }

    /// Starts reading the view and the edges of `corner`.
    #[inline]
    pub(crate) fn prefetch(&self, corner: u32) {
        prefetch_index(&self.views, corner as usize);
        let edges = self.edges(corner);
        (0..edges.len()).step_by(64 / size_of::<Edge>()).for_each(|edge| prefetch_index(edges, edge));
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        heap_bytes(&self.firsts) + heap_bytes(&self.edges) + heap_bytes(&self.views)
    }

    #[inline]
    pub(crate) fn edges(&self, corner: u32) -> &[Edge] {
        &self.edges[self.firsts[corner as usize] as usize..self.firsts[corner as usize + 1] as usize]
    }
}
