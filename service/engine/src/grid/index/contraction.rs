//! Builds a contraction hierarchy (Geisberger, Sanders, Schultes and Delling) over the corners.
//!
//! Corners are taken out of the graph one by one, and shortcuts keep the distances among the rest. Here each arc
//! keeps its heading at both ends, so only turns that a shortest path can make are tried. Where the work runs out,
//! the corners that are left stay as a core.

use super::corners::Corners;
use super::graph::{Edge, Graph};
use super::landmarks::{LandmarkDistances, MAX_DISTANCE};
use super::witness::Witnesses;
use crate::budget::{Budget, Interrupted};
use crate::grid::Grid;
use crate::grid::cell::key;
use crate::grid::moves::Headings;

/// Arcs that witness searches may look at. It is about ten seconds' work.
pub(crate) const EFFORT: u64 = 1 << 29;
/// They take 192 MiB, and their arcs as much again.
const MAX_SHORTCUTS: usize = 1 << 24;
/// Each round takes about one corner in this many, in the order of their numbers, which keeps its work in the cache.
const ROUND_SHARE: usize = 6;

/// An edge or a shortcut.
#[derive(Clone, Copy)]
pub(crate) struct Arc {
    pub(crate) edge: Edge,
    pub(crate) way: Way,
}

/// What an arc stands for: one edge, or a shortcut in one of its two directions.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Way(u32);

impl Way {
    pub(crate) const EDGE: Self = Self(0);

    fn along(shortcut: usize) -> Self {
        Self(2 * (shortcut as u32 + 1))
    }

    #[inline]
    pub(crate) fn reversed(self) -> Self {
        Self(self.0 ^ 1)
    }

    /// The shortcut as it is walked, or `None` for an edge.
    #[inline]
    pub(crate) fn open(self, shortcuts: &[Shortcut]) -> Option<Shortcut> {
        let Shortcut { via, halves: [first, second] } = shortcuts[(self.0 as usize / 2).checked_sub(1)?];
        Some(Shortcut {
            via,
            halves: if self.0 & 1 == 0 { [first, second] } else { [second.reversed(), first.reversed()] },
        })
    }
}

/// Two arcs that meet at a corner.
#[derive(Clone, Copy)]
pub(crate) struct Shortcut {
    /// The key of that corner's cell.
    pub(crate) via: u32,
    pub(crate) halves: [Way; 2],
}

/// What is left when the contraction ends.
pub(crate) struct Contracted {
    /// For each corner, its arcs to those that were contracted later or never.
    pub(crate) arcs: Vec<Vec<Arc>>,
    pub(crate) obstacles: Vec<Headings>,
    /// The contracted corners, first to last.
    pub(crate) order: Vec<u32>,
    pub(crate) core: Vec<u32>,
    pub(crate) shortcuts: Vec<Shortcut>,
}

pub(crate) fn contract(
    grid: &Grid,
    corners: &Corners,
    graph: &Graph,
    distances: &[LandmarkDistances],
    budget: &mut Budget,
) -> Result<Contracted, Interrupted> {
    let all = 0..corners.len();
    let arcs = |corner| graph.edges(corner).iter().map(|&edge| Arc { edge, way: Way::EDGE }).collect();
    let mut contractor = Contractor {
        corners,
        graph: Contracted {
            arcs: all.clone().map(arcs).collect(),
            obstacles: all.clone().map(|corner| grid.lattice.obstacles(corners.cell(corner))).collect(),
            order: Vec::with_capacity(all.len()),
            core: Vec::new(),
            shortcuts: Vec::new(),
        },
        levels: vec![0; all.len()],
        witnesses: Witnesses::new(distances),
        inward: Vec::new(),
    };
    let mut left: Vec<_> = all.collect();
    let has_room = |it: &Contractor| it.witnesses.work() < grid.effort && it.graph.shortcuts.len() < MAX_SHORTCUTS;
    while !left.is_empty() && has_room(&contractor) {
        let priorities = left.iter().map(|&corner| budget.tick(1).map(|()| contractor.priority(corner)));
        let priorities = priorities.collect::<Result<Vec<_>, _>>()?;
        let threshold = *priorities.clone().select_nth_unstable_by(left.len() / ROUND_SHARE, f32::total_cmp).1;
        for (corner, priority) in std::mem::take(&mut left).into_iter().zip(priorities) {
            // Its neighbours' shortcuts may have raised it since.
            if priority <= threshold && has_room(&contractor) && contractor.priority(corner) <= threshold {
                contractor.contract(corner, budget)?;
            } else {
                left.push(corner);
            }
        }
    }
    Ok(Contracted { core: left, ..contractor.graph })
}

struct Contractor<'a> {
    corners: &'a Corners,
    graph: Contracted,
    /// The longest run of contracted corners below each.
    levels: Vec<u16>,
    witnesses: Witnesses<'a>,
    /// The twins of the arcs of the corner that is being contracted.
    inward: Vec<Arc>,
}

impl Contractor<'_> {
    /// Low for a corner that few paths turn at, among neighbours that are still there.
    fn priority(&self, corner: u32) -> f32 {
        let arcs = &self.graph.arcs[corner as usize];
        let turns = Headings::count_turns(arcs.iter().map(|arc| arc.edge.joins), self.graph.obstacles[corner as usize]);
        f32::from(self.levels[corner as usize]) + turns as f32 / arcs.len().max(1) as f32
    }

    fn contract(&mut self, corner: u32, budget: &mut Budget) -> Result<(), Interrupted> {
        let Contracted { arcs, order, shortcuts, .. } = &mut self.graph;
        let mut outward = std::mem::take(&mut arcs[corner as usize]);
        let level = self.levels[corner as usize].saturating_add(1);
        self.inward.clear();
        for arc in &outward {
            let neighbour = arc.edge.target as usize;
            budget.tick(1 + arcs[neighbour].len() as u32 / 64)?;
            let twin = arcs[neighbour].iter().position(|twin| twin.edge.target == corner);
            self.inward.push(arcs[neighbour].swap_remove(twin.expect("every arc has a twin")));
            self.levels[neighbour] = self.levels[neighbour].max(level);
        }
        for (first, (arrival, back)) in self.inward.iter().zip(&outward).enumerate() {
            budget.tick(1 + outward.len() as u32 / 64)?;
            let from = back.edge.target;
            for (departure, retreat) in outward.iter().zip(&self.inward).skip(first + 1) {
                let (to, cost) = (departure.edge.target, arrival.edge.cost + departure.edge.cost);
                let may_be_shortest = arrival.edge.onward.meets(departure.edge.joins) && cost <= 2 * MAX_DISTANCE;
                if !may_be_shortest || self.witnesses.finds_way(arcs, from, to, cost, budget)? {
                    continue;
                }
                let way = Way::along(shortcuts.len());
                shortcuts.push(Shortcut { via: key(self.corners.cell(corner)), halves: [arrival.way, departure.way] });
                let there = Edge { cost, joins: arrival.edge.joins, ..departure.edge };
                let back = Edge { cost, joins: retreat.edge.joins, ..back.edge };
                set_arc(&mut arcs[from as usize], Arc { edge: there, way });
                set_arc(&mut arcs[to as usize], Arc { edge: back, way: way.reversed() });
            }
        }
        outward.shrink_to_fit();
        arcs[corner as usize] = outward;
        order.push(corner);
        Ok(())
    }
}

/// An arc that is there already is dearer, or it would have been a witness.
fn set_arc(arcs: &mut Vec<Arc>, arc: Arc) {
    match arcs.iter_mut().find(|known| known.edge.target == arc.edge.target) {
        Some(known) => *known = arc,
        None => arcs.push(arc),
    }
}
