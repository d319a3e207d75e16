//! Weighted A* from gate to gate, which picks the cells that a route passes through. It honours any filter.
//!
//! Unlike Detour's, it measures each way along its taut line, and a wide portal has several nodes.

use glam::{Vec3, Vec3Swizzles};

use crate::budget::{Budget, Stop};
use crate::mesh::cells::{Portal, Way};
use crate::mesh::plane;
use crate::mesh::search::cone::Cone;
use crate::mesh::search::guide::Guide;
use crate::mesh::search::nodes::{MAX_KEPT, Node, Nodes, Queue};
use crate::mesh::search::reach::Reach;
use crate::mesh::view::{Spot, View};
use crate::queued::Queued;

/// What estimates are multiplied by. A little over 1 spares the search from trying every near-equal way.
const WEIGHT: f32 = 1.06;
/// After this many expansions a search checks that closed cells have not cut its goal off.
const CHECK_REACH_AFTER: usize = 4096;
/// After this many expansions, and again at each doubling, the weight rises, so that a search ends within its budget.
/// A search with no guide first starts again with one.
const RAISE_WEIGHT_AFTER: usize = 32_768;
const WEIGHT_STEP: f32 = 1.15;
/// The share of its cost that a new way to an expanded gate must come under, where that is allowed at all.
const WORTH_REOPENING: f32 = 0.999;
/// The cost of a gate that has been expanded. No way there can be cheaper.
const SETTLED: f32 = -1.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    /// Says whether the leash kept the search from anywhere, so that it could have ended otherwise without one.
    Found {
        was_held_back: bool,
    },
    Unreachable,
    TooLong,
}

pub(crate) struct Query<'a> {
    pub(crate) view: &'a View<'a>,
    pub(crate) start: Spot,
    pub(crate) goal: Spot,
    /// `Against`, or `With` for a search that runs from a path's goal to its start.
    pub(crate) barred: Way,
    /// Portals that no route this long can touch are left out.
    pub(crate) leash: Option<f64>,
}

impl Query<'_> {
    fn is_beyond_leash(&self, portal: &Portal) -> bool {
        self.leash.is_some_and(|leash| {
            let (left, right) = self.view.ends(portal);
            let gap = |spot: Spot| {
                left.lerp(right, plane::nearest_fraction(spot.point.xz(), left, right)).distance(spot.point.xz())
            };
            gap(self.start) + gap(self.goal) > leash + self.view.mesh.tolerance
        })
    }
}

/// The estimated cost from a gate to the goal.
struct Estimate<'a> {
    goal: Vec3,
    /// The cost of the cheapest ground.
    rate: f32,
    /// The least that a route can cost if it takes a connection that is cheaper than any ground.
    by_connection: f32,
    guide: Guide<'a>,
}

impl<'a> Estimate<'a> {
    fn new(query: &Query, guide: Guide<'a>) -> Self {
        let view = query.view;
        let goal = query.goal.point.as_vec3();
        let rate = query.view.cheapest_walk();
        let cells = &view.mesh.cells;
        let mut by_connection = f32::INFINITY;
        if view.cheapest() < rate {
            for connection in cells.connections().filter(|&connection| view.cost(connection) < rate) {
                let [a, b] = [0, 1].map(|end| cells.vertices[cells.corners(connection)[end] as usize]);
                let cost = view.cost(connection) * a.distance(b) + rate * a.distance(goal).min(b.distance(goal));
                by_connection = by_connection.min(cost);
            }
        }
        Self { goal, rate, by_connection, guide }
    }

    #[inline]
    fn at(&mut self, view: &View, gate: u32, point: Vec3, cell: u32) -> f32 {
        let direct = (self.rate * point.distance(self.goal)).min(self.by_connection);
        direct.max(self.guide.estimate(view, gate, point, cell))
    }
}

/// A cell that the search has entered, and how.
#[derive(Clone, Copy, Debug)]
struct Expansion {
    portal: Portal,
    cone: Cone,
    parent: Option<u32>,
}

/// The memory of a search, kept for the next.
#[derive(Debug, Default)]
pub(crate) struct Searcher {
    nodes: Nodes,
    queue: Queue,
    expansions: Vec<Expansion>,
    weight: f32,
}

impl Searcher {
    /// If a way is found, `portals` become those that it crosses.
    pub(crate) fn search(
        &mut self,
        query: &Query,
        guide: Guide,
        portals: &mut Vec<Portal>,
        budget: &mut Budget,
    ) -> Result<Outcome, Stop> {
        let Query { view, start, goal, .. } = *query;
        let mut estimate = Estimate::new(query, guide);
        self.reset(view);
        let cone = Cone::open(start.point.as_vec3(), 0.0, view.cost(start.cell));
        let mut next = Some(Expansion { portal: Portal { to: start.cell, ..Portal::default() }, cone, parent: None });
        // The cost of the best whole way so far, and its last expansion.
        let mut best = (f32::INFINITY, 0);
        let mut is_leashed = false;
        while let Some(expansion) = next {
            budget.expand()?;
            if expansion.portal.to == goal.cell && expansion.cone.cost_to(estimate.goal) < best.0 {
                best = (expansion.cone.cost_to(estimate.goal), self.expansions.len());
            }
            is_leashed |= self.expand(query, &mut estimate, expansion);
            let count = self.expansions.len();
            if count == CHECK_REACH_AFTER && view.is_restricted() {
                let (from, to) = if query.barred == Way::Against { (start, goal) } else { (goal, start) };
                if !Reach::new(view, view.location(from)).includes(view, to.cell, budget)? {
                    return Ok(Outcome::Unreachable);
                }
            }
            if count == RAISE_WEIGHT_AFTER && matches!(estimate.guide, Guide::None) {
                return self.search(query, Guide::of_clusters(view, goal, query.barred, budget)?, portals, budget);
            }
            if count >= RAISE_WEIGHT_AFTER && count.is_power_of_two() {
                self.raise_weight();
            }
            next = self.take_next(view, best.0);
        }
        if best.0.is_infinite() {
            return Ok(if is_leashed { Outcome::TooLong } else { Outcome::Unreachable });
        }
        portals.clear();
        let mut last = best.1;
        while let Expansion { portal, parent: Some(parent), .. } = self.expansions[last] {
            portals.push(portal);
            last = parent as usize;
        }
        portals.reverse();
        Ok(Outcome::Found { was_held_back: is_leashed })
    }

    fn reset(&mut self, view: &View) {
        self.nodes.reset(view.gate_count());
        self.queue.drain().for_each(drop);
        self.expansions.clear();
        self.expansions.shrink_to(MAX_KEPT);
        self.weight = WEIGHT;
    }

    /// Offers a way to each gate of the expansion's cell, and says whether the leash kept it from any.
    #[inline]
    fn expand(&mut self, query: &Query, estimate: &mut Estimate, expansion: Expansion) -> bool {
        let view = query.view;
        let parent = self.expansions.len() as u32;
        let mut is_leashed = false;
        let came_from = expansion.parent.map(|parent| self.expansions[parent as usize].portal.to);
        self.expansions.push(expansion);
        for (portal, index) in view.portals(expansion.portal.to).iter().zip(0..) {
            let turns_back = came_from == Some(portal.to) && portal.way == Way::Edge;
            if turns_back || portal.way == query.barred || (view.is_restricted() && !view.is_open(portal.to)) {
                continue;
            }
            if query.is_beyond_leash(portal) {
                is_leashed = true;
                continue;
            }
            for gate in portal.gates() {
                let point = view.gate(gate);
                let cost = expansion.cone.cost_to(point);
                let node = self.nodes.get(gate);
                if cost < node.cost {
                    let estimate =
                        if node.cost.is_finite() { node.estimate } else { estimate.at(view, gate, point, portal.to) };
                    *node = Node { cost, estimate, parent, portal: index };
                    self.queue.push(Queued::new(cost + self.weight * estimate, gate));
                }
            }
        }
        is_leashed
    }

    /// The way through the most promising gate, unless none can beat `to_beat`.
    #[inline]
    fn take_next(&mut self, view: &View, to_beat: f32) -> Option<Expansion> {
        loop {
            let next = self.queue.pop().filter(|next| next.cost() < to_beat)?;
            let node = self.nodes.get(next.item());
            if node.cost == SETTLED || next.cost() > node.cost + self.weight * node.estimate {
                continue;
            }
            // Landmarks know nothing of gates made by carving, so those come up early and may yet be bettered.
            let is_carved = next.item() as usize >= view.mesh.cells.gates.len();
            node.cost = if is_carved { node.cost * WORTH_REOPENING } else { SETTLED };
            let parent = &self.expansions[node.parent as usize];
            let portal = view.portals(parent.portal.to)[node.portal as usize];
            let ends = [portal.left, portal.right].map(|vertex| view.vertex(vertex).as_vec3());
            let cone = parent.cone.through(view.gate(next.item()), ends, view.cost(portal.to));
            return Some(Expansion { portal, cone, parent: Some(node.parent) });
        }
    }

    fn raise_weight(&mut self) {
        self.weight *= WEIGHT_STEP;
        for queued in std::mem::take(&mut self.queue).drain() {
            let node = self.nodes.get(queued.item());
            if node.cost != SETTLED {
                self.queue.push(Queued::new(node.cost + self.weight * node.estimate, queued.item()));
            }
        }
    }
}
