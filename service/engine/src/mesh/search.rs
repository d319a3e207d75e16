//! A* from gate to gate, which picks the cells that a route passes through.

use glam::{Vec3, Vec3Swizzles};

use super::cells::{Portal, Way};
use super::cone::Cone;
use super::ground::{Ground, Spot};
use super::landmarks::{Bearings, Landmarks};
use super::nodes::{MAX_KEPT, Node, Nodes};
use super::plane;
use super::queue::Queue;
use super::reach::Reach;
use crate::budget::{Budget, Stop};
use crate::queued::Queued;

/// What estimates are multiplied by. A little over 1 spares the search from trying every near-equal way.
const GREED: f32 = 1.06;
/// After this many expansions a search makes sure that closed cells have not cut its goal off.
const DOUBT_AFTER: usize = 4096;
/// After this many expansions, and again at each doubling, a search gets greedier so that it ends within its budget.
const HURRY_AFTER: usize = 32_768;
const HURRY: f32 = 1.15;
/// The share of its cost that a new way to an expanded gate must come under, where that is allowed at all.
const WORTH_REOPENING: f32 = 0.999;
/// The cost of a gate that has been expanded. No way there can be cheaper.
const DONE: f32 = -1.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    Found,
    Unreachable,
    TooLong,
}

pub(super) struct Query<'a> {
    pub(super) ground: &'a Ground<'a>,
    pub(super) start: Spot,
    pub(super) goal: Spot,
    pub(super) landmarks: &'a [Landmarks],
    /// Portals that no route this long can touch are left out.
    pub(super) leash: Option<f64>,
}

impl Query<'_> {
    fn is_beyond_leash(&self, portal: &Portal) -> bool {
        self.leash.is_some_and(|leash| {
            let (left, right) = self.ground.ends(portal);
            let gap = |spot: Spot| {
                left.lerp(right, plane::nearest_fraction(spot.point.xz(), left, right)).distance(spot.point.xz())
            };
            gap(self.start) + gap(self.goal) > leash + self.ground.mesh.tolerance
        })
    }
}

/// A lower bound on the cost from a gate to the goal.
struct Estimate<'a> {
    goal: Vec3,
    /// The cost of the cheapest ground.
    rate: f32,
    /// The least that a route can cost if it takes a connection that is cheaper than any ground.
    by_connection: f32,
    bearings: Option<Bearings<'a>>,
}

impl<'a> Estimate<'a> {
    fn new(query: &Query<'a>) -> Self {
        let (ground, goal, rate) = (query.ground, query.goal.point.as_vec3(), query.ground.cheapest_walk());
        let cells = &ground.mesh.cells;
        let mut by_connection = f32::INFINITY;
        if ground.cheapest() < rate {
            for connection in cells.connections().filter(|&connection| ground.cost(connection) < rate) {
                let [a, b] = [0, 1].map(|end| cells.vertices[cells.corners(connection)[end] as usize]);
                let cost = ground.cost(connection) * a.distance(b) + rate * a.distance(goal).min(b.distance(goal));
                by_connection = by_connection.min(cost);
            }
        }
        Self { goal, rate, by_connection, bearings: Landmarks::bearings(query.landmarks, ground, query.goal) }
    }

    #[inline]
    fn at(&self, gate: u32, point: Vec3) -> f32 {
        let direct = (self.rate * point.distance(self.goal)).min(self.by_connection);
        self.bearings.as_ref().map_or(direct, |bearings| direct.max(bearings.bound(gate)))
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
pub(super) struct Searcher {
    nodes: Nodes,
    queue: Queue,
    expansions: Vec<Expansion>,
    greed: f32,
}

impl Searcher {
    /// If a way is found, `portals` become those that it crosses.
    pub(super) fn search(
        &mut self,
        query: &Query,
        portals: &mut Vec<Portal>,
        budget: &mut Budget,
    ) -> Result<Outcome, Stop> {
        let Query { ground, start, goal, .. } = *query;
        let estimate = Estimate::new(query);
        self.reset(ground);
        let cone = Cone::open(start.point.as_vec3(), 0.0, ground.cost(start.cell));
        let mut next = Some(Expansion { portal: Portal { to: start.cell, ..Portal::default() }, cone, parent: None });
        // The cost of the best whole way so far, and its last expansion.
        let (mut best, mut is_leashed) = ((f32::INFINITY, 0), false);
        while let Some(expansion) = next {
            budget.expand()?;
            if expansion.portal.to == goal.cell && expansion.cone.cost_to(estimate.goal) < best.0 {
                best = (expansion.cone.cost_to(estimate.goal), self.expansions.len());
            }
            is_leashed |= self.expand(query, &estimate, expansion);
            let count = self.expansions.len();
            if count == DOUBT_AFTER
                && ground.is_restricted()
                && !Reach::new(ground, ground.location(start)).includes(ground, goal.cell, budget)?
            {
                return Ok(Outcome::Unreachable);
            }
            if count >= HURRY_AFTER && count.is_power_of_two() {
                self.hurry();
            }
            next = self.take_next(ground, best.0);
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
        Ok(Outcome::Found)
    }

    fn reset(&mut self, ground: &Ground) {
        self.nodes.reset(ground.gate_count());
        self.queue.drain().for_each(drop);
        self.expansions.clear();
        self.expansions.shrink_to(MAX_KEPT);
        self.greed = GREED;
    }

    /// Offers a way to each gate of the expansion's cell, and says whether the leash kept it from any.
    #[inline]
    fn expand(&mut self, query: &Query, estimate: &Estimate, expansion: Expansion) -> bool {
        let (ground, parent, mut is_leashed) = (query.ground, self.expansions.len() as u32, false);
        let came_from = expansion.parent.map(|parent| self.expansions[parent as usize].portal.to);
        self.expansions.push(expansion);
        for (portal, index) in ground.portals(expansion.portal.to).iter().zip(0..) {
            let turns_back = came_from == Some(portal.to) && portal.way == Way::Edge;
            if turns_back || portal.way == Way::Against || (ground.is_restricted() && !ground.is_open(portal.to)) {
                continue;
            }
            if query.is_beyond_leash(portal) {
                is_leashed = true;
                continue;
            }
            for gate in portal.gates() {
                let point = ground.gate(gate);
                let (cost, node) = (expansion.cone.cost_to(point), self.nodes.get(gate));
                if cost < node.cost {
                    let estimate = if node.cost.is_finite() { node.estimate } else { estimate.at(gate, point) };
                    *node = Node { cost, estimate, parent, portal: index };
                    self.queue.push(Queued::new(cost + self.greed * estimate, gate));
                }
            }
        }
        is_leashed
    }

    /// The way through the most promising gate, unless none can beat `to_beat`.
    #[inline]
    fn take_next(&mut self, ground: &Ground, to_beat: f32) -> Option<Expansion> {
        loop {
            let next = self.queue.pop().filter(|next| next.cost() < to_beat)?;
            let node = self.nodes.get(next.item());
            if node.cost == DONE || next.cost() > node.cost + self.greed * node.estimate {
                continue;
            }
            // Landmarks know nothing of gates made by carving, so those come up early and may yet be bettered.
            let is_carved = next.item() as usize >= ground.mesh.cells.gates.len();
            node.cost = if is_carved { node.cost * WORTH_REOPENING } else { DONE };
            let parent = &self.expansions[node.parent as usize];
            let portal = ground.portals(parent.portal.to)[node.portal as usize];
            let ends = [portal.left, portal.right].map(|vertex| ground.vertex(vertex).as_vec3());
            let cone = parent.cone.through(ground.gate(next.item()), ends, ground.cost(portal.to));
            return Some(Expansion { portal, cone, parent: Some(node.parent) });
        }
    }

    fn hurry(&mut self) {
        self.greed *= HURRY;
        for queued in std::mem::take(&mut self.queue).drain() {
            let node = self.nodes.get(queued.item());
            if node.cost != DONE {
                self.queue.push(Queued::new(node.cost + self.greed * node.estimate, queued.item()));
            }
        }
    }
}
