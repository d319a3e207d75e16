//! Every corner's neighbours, swept once and kept.

use glam::IVec2;

use crate::budget::{Budget, Interrupted};
use crate::grid::atlas::{cell_of_key, key};
use crate::grid::heap_bytes;
use crate::grid::lattice::Lattice;
use crate::grid::moves::{JOINT, Moves, STEPS, octile};
use crate::grid::sweep::sweep;

/// With their landmarks, these keep an index under about 550 MB.
const MAX_CORNERS: usize = 1 << 21;
const MAX_EDGES: usize = 1 << 24;

/// Some consecutive edges of one corner.
#[derive(Clone, Copy)]
pub(super) struct Fan {
    first: u32,
    end: u32,
}

impl Fan {
    pub(super) const EMPTY: Self = Self { first: 0, end: 0 };

    pub(super) fn is_empty(self) -> bool {
        self.first == self.end
    }
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub(super) target: u32,
    pub(super) cost: u32,
    /// The target's edges that can follow this one on a shortest path.
    pub(super) onward: Fan,
}

/// Corners are numbered in the order of their keys.
pub(super) struct Graph {
    keys: Vec<u32>,
    /// Where each row's corners begin, and where the last row's end.
    rows: Vec<u32>,
    /// Likewise for each corner's edges, which are in the order of their angles.
    fans: Vec<u32>,
    edges: Vec<Edge>,
}

impl Graph {
    pub(super) fn build(lattice: &Lattice, budget: &mut Budget) -> Result<Option<Self>, Interrupted> {
        let mut graph = Self { keys: Vec::new(), rows: vec![0], fans: vec![0], edges: Vec::new() };
        for row in 0..lattice.size().y {
            budget.tick(8)?;
            graph.keys.extend(lattice.corners(row).map(key));
            graph.rows.push(graph.keys.len() as u32);
            if graph.keys.len() > MAX_CORNERS {
                return Ok(None);
            }
        }
        let Some(moves) = graph.add_edges(lattice, budget)? else { return Ok(None) };
        graph.narrow_fans(lattice, &moves, budget)?;
        graph.keys.shrink_to_fit();
        graph.fans.shrink_to_fit();
        graph.edges.shrink_to_fit();
        Ok(Some(graph))
    }

    /// Returns the moves of each edge; a joint has none.
    fn add_edges(&mut self, lattice: &Lattice, budget: &mut Budget) -> Result<Option<Vec<Moves>>, Interrupted> {
        let (mut moves, mut neighbours) = (Vec::new(), Vec::new());
        for corner in 0..self.len() {
            let cell = self.cell(corner);
            sweep(lattice, cell, Moves::ALL, budget, |next| {
                neighbours.push((next, octile(next - cell), Moves::covering(next - cell)));
            })?;
            // No path turns through an obstacle, so starting from one keeps each onward fan in one piece.
            let obstacle = [1, 3, 5, 7].into_iter().find(|&diagonal| !lattice.is_free(cell + STEPS[diagonal]));
            neighbours.sort_by_key(|&(.., moves)| moves.angle_from(obstacle.unwrap_or(0)));
            neighbours.extend(lattice.joined_to(cell).map(|next| (next, JOINT, Moves::covering(IVec2::ZERO))));
            budget.tick(1 + neighbours.len() as u32)?;
            if self.edges.len() + neighbours.len() > MAX_EDGES {
                return Ok(None);
            }
            for (next, cost, covering) in neighbours.drain(..) {
                self.edges.push(Edge { target: self.corner_at(next), cost, onward: Fan::EMPTY });
                moves.push(covering);
            }
            self.fans.push(self.edges.len() as u32);
        }
        Ok(Some(moves))
    }

    fn narrow_fans(&mut self, lattice: &Lattice, moves: &[Moves], budget: &mut Budget) -> Result<(), Interrupted> {
        for (edge, arrival) in moves.iter().enumerate() {
            let target = self.edges[edge].target;
            let (all, allowed) = (self.fan(target), arrival.onward(lattice, self.cell(target)));
            budget.tick(1 + (all.end - all.first) / 64)?;
            let follows = |&next: &u32| allowed.includes(moves[next as usize]);
            if let (Some(first), Some(last)) = ((all.first..all.end).find(follows), (all.first..all.end).rfind(follows))
            {
                self.edges[edge].onward = Fan { first, end: last + 1 };
            }
        }
        Ok(())
    }

    pub(super) fn len(&self) -> u32 {
        self.keys.len() as u32
    }

    pub(super) fn cell(&self, corner: u32) -> IVec2 {
        cell_of_key(self.keys[corner as usize])
    }

    /// The number of the corner at `cell`, which must be one.
    pub(super) fn corner_at(&self, cell: IVec2) -> u32 {
        let (first, end) = (self.rows[cell.y as usize], self.rows[cell.y as usize + 1]);
        first + self.keys[first as usize..end as usize].partition_point(|&other| other < key(cell)) as u32
    }

    /// All of a corner's edges.
    pub(super) fn fan(&self, corner: u32) -> Fan {
        Fan { first: self.fans[corner as usize], end: self.fans[corner as usize + 1] }
    }

    #[inline]
    pub(super) fn edges(&self, fan: Fan) -> &[Edge] {
        &self.edges[fan.first as usize..fan.end as usize]
    }

    pub(super) fn memory_bytes(&self) -> usize {
        heap_bytes(&self.keys) + heap_bytes(&self.rows) + heap_bytes(&self.fans) + heap_bytes(&self.edges)
    }
}
