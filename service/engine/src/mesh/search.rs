//! A* from gate to gate, which picks the cells that a route passes through.

use std::collections::BinaryHeap;

use glam::{Vec3, Vec3Swizzles};

use super::cells::{Portal, Way};
use super::ground::{Ground, Spot};
use super::landmarks::{Bearings, Landmarks};
use super::nodes::{Node, Nodes, Queued};
use super::plane;
use super::reach::Reach;
use crate::budget::{Budget, Stop};

/// What estimates are multiplied by. Just over 1 spares the search from trying every near-equal way.
const GREED: f32 = 1.02;
/// After this many expansions a search makes sure that closed cells have not cut its goal off.
const DOUBT_AFTER: u32 = 4096;
/// After this many expansions, and again at each doubling, a search gets greedier so that it ends within its budget.
const HURRY_AFTER: u32 = 32_768;
const HURRY: f32 = 1.15;
/// The parent of the gates next to the start.
const START: u32 = u32::MAX;
/// The cost of a gate that has been expanded. No way there can be cheaper.
const DONE: f32 = -1.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    Found,
    Unreachable,
    TooLong,
}

pub(super) struct Query<'a> {
    pub ground: &'a Ground<'a>,
    pub start: Spot,
    pub goal: Spot,
    pub landmarks: &'a [Landmarks],
    /// Portals that no route this long can touch are left out.
    pub leash: Option<f64>,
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

/// The memory of a search, kept for the next.
#[derive(Debug, Default)]
pub(super) struct Searcher {
    nodes: Nodes,
    queue: BinaryHeap<Queued>,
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
        let own_gates = ground.mesh.cells.gates.len() as u32;
        self.nodes.reset(ground.gate_count());
        self.queue.clear();

        let (mut greed, mut failure) = (GREED, Outcome::Unreachable);
        // The cost of the best whole way so far, and its last gate.
        let mut best = (f32::INFINITY, START);
        let (mut gate, mut point, mut cell, mut so_far) = (START, start.point.as_vec3(), start.cell, 0.0);
        let mut came_from = None;
        for expansions in 1_u32.. {
            budget.expand()?;
            let rate = ground.cost(cell);
            if cell == goal.cell && so_far + rate * point.distance(estimate.goal) < best.0 {
                best = (so_far + rate * point.distance(estimate.goal), gate);
            }
            for portal in ground.portals(cell) {
                let turns_back = came_from == Some(portal.to) && portal.way == Way::Edge;
                if turns_back || portal.way == Way::Against || !ground.is_open(portal.to) {
                    continue;
                }
                if query.is_beyond_leash(portal) {
                    failure = Outcome::TooLong;
                    continue;
                }
                for next in portal.gates() {
                    let next_point = ground.gate(next);
                    let (cost, node) = (so_far + rate * point.distance(next_point), self.nodes.get(next));
                    if cost < node.cost {
                        let estimate =
                            if node.cost.is_finite() { node.estimate } else { estimate.at(next, next_point) };
                        *node = Node { cost, estimate, parent: gate, cell: portal.to, from: cell };
                        self.queue.push(Queued::new(cost + greed * estimate, next));
                    }
                }
            }

            if expansions == DOUBT_AFTER
                && ground.is_restricted()
                && !Reach::new(ground, ground.location(start)).includes(ground, goal.cell, budget)?
            {
                return Ok(Outcome::Unreachable);
            }
            if expansions >= HURRY_AFTER && expansions.is_power_of_two() {
                greed *= HURRY;
                self.requeue(greed);
            }
            let Some((next, node)) = self.take_next(greed, best.0) else { break };
            (gate, point, cell, so_far, came_from) = (next, ground.gate(next), node.cell, node.cost, Some(node.from));
            // Landmarks know nothing of gates made by carving, so those come up early and may yet be bettered.
            if next < own_gates {
                self.nodes.get(next).cost = DONE;
            }
        }
        if best.0.is_infinite() {
            return Ok(failure);
        }
        self.write_way(ground, best.1, portals);
        Ok(Outcome::Found)
    }

    /// The most promising gate, unless none can beat `to_beat`.
    #[inline]
    fn take_next(&mut self, greed: f32, to_beat: f32) -> Option<(u32, Node)> {
        loop {
            let next = self.queue.pop().filter(|next| next.cost() < to_beat)?;
            let node = *self.nodes.get(next.gate());
            if node.cost != DONE && next.cost() <= node.cost + greed * node.estimate {
                return Some((next.gate(), node));
            }
        }
    }

    fn requeue(&mut self, greed: f32) {
        let waiting = std::mem::take(&mut self.queue).into_iter().filter_map(|queued| {
            let node = self.nodes.get(queued.gate());
            (node.cost != DONE).then(|| Queued::new(node.cost + greed * node.estimate, queued.gate()))
        });
        self.queue = waiting.collect();
    }

    fn write_way(&mut self, ground: &Ground, mut gate: u32, portals: &mut Vec<Portal>) {
        portals.clear();
        while gate != START {
            let node = self.nodes.get(gate);
            portals.extend(ground.portals(node.from).iter().find(|portal| portal.gates().contains(&gate)));
            gate = node.parent;
        }
        portals.reverse();
    }
}
