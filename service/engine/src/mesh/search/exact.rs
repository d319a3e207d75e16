//! Polyanya (Cui, Harabor and Grastien): the corridor of the true shortest path in plan view, over ground of one cost.
//!
//! A node is a stretch of a portal, with the last corner from which all of it is seen. Where a filter closes cells, any
//! vertex may be a corner. Only the corridor is kept, and the funnel finds the points again, so that rounding on real
//! meshes can cost a little length but never leave the ground.

use glam::{DVec2, Vec3Swizzles};
use rustc_hash::FxHashMap;

use crate::budget::{Budget, Stop};
use crate::mesh::cells::{Portal, Surroundings, Way};
use crate::mesh::plane;
use crate::mesh::search::Ends;
use crate::mesh::search::nodes::Queue;
use crate::mesh::view::{Spot, View};
use crate::queued::Queued;

/// Multiplies the estimate of the rest, so a path may be this much too long. It spares many near-equal ways.
const WEIGHT: f64 = 1.009;
/// The most for one search. On a mesh that is very fine for its units, the other searches then take over.
const MAX_EXPANSIONS: usize = 4096;
const NO_VERTEX: u32 = u32::MAX;
/// A way to a corner must be this much shorter than the last to count.
const SHORTER: f64 = 1e-6;

/// A point, and the vertex that it is if it is one.
#[derive(Clone, Copy, Debug)]
struct End {
    point: DVec2,
    vertex: u32,
}

#[derive(Clone, Copy, Debug)]
struct Root {
    corner: End,
    /// Of the way from the start to the corner.
    length: f64,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    root: Root,
    /// The left and right ends of the stretch. `None` if the root is on the portal, and sees all of the next cell.
    window: Option<[End; 2]>,
    portal: Portal,
    parent: u32,
}

/// The memory of a search, kept for the next.
#[derive(Debug, Default)]
pub(crate) struct Exact {
    nodes: Vec<Node>,
    queue: Queue,
    /// The shortest way so far to each corner, by its vertex and by the portal that it lies on if it does.
    shortest: FxHashMap<(u32, u32), f64>,
}

struct Expander<'a> {
    exact: &'a mut Exact,
    view: &'a View<'a>,
    goal: Spot,
    barred: Way,
    limit: f64,
    parent: u32,
}

impl Exact {
    /// Whether it found the shortest way, in which case `portals` become those that it crosses. It gives up on ways
    /// over `limit` long, and as soon as ground that costs more than the cheapest could matter.
    pub(crate) fn search(
        &mut self,
        view: &View,
        Ends { start, goal, barred }: Ends,
        limit: f64,
        portals: &mut Vec<Portal>,
        budget: &mut Budget,
    ) -> Result<bool, Stop> {
        self.nodes.clear();
        self.queue.drain().for_each(drop);
        self.shortest.clear();
        let root = Root { corner: End { point: start.point.xz(), vertex: NO_VERTEX }, length: 0.0 };
        self.nodes.push(Node { root, window: None, portal: Portal { to: start.cell, ..Portal::default() }, parent: 0 });
        let cheapest = view.cheapest();
        let mut next = 0;
        for _ in 0..MAX_EXPANSIONS {
            let node = self.nodes[next as usize];
            if view.cost(node.portal.to) != cheapest {
                break;
            }
            if node.portal.to == goal.cell {
                portals.clear();
                while next != 0 {
                    portals.push(self.nodes[next as usize].portal);
                    next = self.nodes[next as usize].parent;
                }
                portals.reverse();
                return Ok(true);
            }
            budget.expand()?;
            Expander { exact: self, view, goal, barred, limit, parent: next }.expand(&node);
            let Some(queued) = self.queue.pop() else { break };
            next = queued.item();
        }
        Ok(false)
    }

    /// Records `root` under `key`, unless a way there is already as short.
    fn improves(&mut self, root: Root, key: u32) -> bool {
        let known = self.shortest.entry((root.corner.vertex, key)).or_insert(f64::INFINITY);
        let is_shorter = root.length < *known - SHORTER;
        if is_shorter {
            *known = root.length;
        }
        is_shorter
    }
}

impl Root {
    fn on_to(self, corner: End) -> Self {
        Self { corner, length: self.length + self.corner.point.distance(corner.point) }
    }
}

impl Expander<'_> {
    #[inline]
    fn expand(&mut self, node: &Node) {
        let view = self.view;
        let from = node.root.corner.point;
        // The root at each end of the window, once something has been found to lie behind it.
        let mut turns = [None; 2];
        for portal in view.portals(node.portal.to) {
            let is_back = self.parent != 0 && portal.first_gate == node.portal.first_gate;
            if is_back || portal.way == self.barred || !view.is_open(portal.to) {
                continue;
            }
            if portal.to != self.goal.cell && view.portals(portal.to).len() == 1 {
                continue;
            }
            let (left, right) = view.ends(portal);
            let ends = [End { point: left, vertex: portal.left }, End { point: right, vertex: portal.right }];
            let Some(window) = node.window else {
                self.offer(node.root, ends, portal);
                continue;
            };
            let mut seen = Some(ends);
            for (side, sign) in [(0, 1.0), (1, -1.0)] {
                let Some(stretch) = seen else { break };
                let ray = window[side].point - from;
                let hidden;
                (hidden, seen) = split(stretch, stretch.map(|end| sign * ray.perp_dot(end.point - from)));
                // What lies behind an end that is no corner has a node of its own.
                let Some(hidden) = hidden.filter(|_| self.may_be_corner(window[side].vertex)) else { continue };
                let turn = turns[side].get_or_insert_with(|| {
                    Some(node.root.on_to(window[side])).filter(|&root| self.exact.improves(root, NO_VERTEX))
                });
                if let Some(root) = *turn {
                    self.offer(root, hidden, portal);
                }
            }
            if let Some(seen) = seen {
                self.offer(node.root, seen, portal);
            }
        }
    }

    #[inline]
    fn may_be_corner(&self, vertex: u32) -> bool {
        let view = self.view;
        vertex != NO_VERTEX
            && (view.is_restricted()
                || view.is_carved()
                || view.mesh.cells.surroundings(vertex) != Surroundings::Ground)
    }

    /// Queues the way from `root` through a stretch of `portal`.
    #[inline(always)]
    fn offer(&mut self, mut root: Root, [left, right]: [End; 2], portal: &Portal) {
        let (to_left, to_right) = (left.point - root.corner.point, right.point - root.corner.point);
        let goal = self.goal.point.xz();
        let slack = self.view.mesh.tolerance / 4.0;
        let opening = to_right.perp_dot(to_left);
        let (window, rest) =
            if opening > 0.0 && opening * opening > slack * slack * (to_left - to_right).length_squared() {
                (Some([left, right]), length_through(to_left, to_right, goal - root.corner.point))
            } else {
                // It is a point, or is seen edge on or from behind, as where an edge leads on to another floor.
                let fraction = plane::nearest_fraction(root.corner.point, left.point, right.point);
                let point = left.point.lerp(right.point, fraction);
                if point.distance_squared(root.corner.point) > slack * slack {
                    let vertex = if fraction < 0.5 { left.vertex } else { right.vertex };
                    root = root.on_to(End { point, vertex });
                }
                if !self.exact.improves(root, 2 * portal.first_gate + u32::from(portal.left < portal.right)) {
                    return;
                }
                (None, root.corner.point.distance(goal))
            };
        if root.length + rest <= self.limit {
            self.exact.queue.push(Queued::new((root.length + WEIGHT * rest) as f32, self.exact.nodes.len() as u32));
            self.exact.nodes.push(Node { root, window, portal: *portal, parent: self.parent });
        }
    }
}

/// The part of a stretch on which a linear function, given at its ends, is above 0, and the rest.
#[inline]
fn split([left, right]: [End; 2], [at_left, at_right]: [f64; 2]) -> (Option<[End; 2]>, Option<[End; 2]>) {
    if at_left <= 0.0 && at_right <= 0.0 {
        return (None, Some([left, right]));
    }
    if at_left >= 0.0 && at_right >= 0.0 {
        return (Some([left, right]), None);
    }
    let cut = End { point: left.point.lerp(right.point, at_left / (at_left - at_right)), vertex: NO_VERTEX };
    if at_left > 0.0 { (Some([left, cut]), Some([cut, right])) } else { (Some([cut, right]), Some([left, cut])) }
}

/// The length of the shortest line from the origin to `goal` that touches the segment from `left` to `right`.
#[inline]
fn length_through(left: DVec2, right: DVec2, mut goal: DVec2) -> f64 {
    let outward = (right - left).perp();
    let beyond = outward.dot(goal - right);
    if beyond < 0.0 {
        goal -= outward * (2.0 * beyond / outward.length_squared());
    }
    let corner = match (left.perp_dot(goal) > 0.0, right.perp_dot(goal) < 0.0) {
        (true, _) => left,
        (_, true) => right,
        _ => return goal.length(),
    };
    corner.length() + corner.distance(goal)
}
