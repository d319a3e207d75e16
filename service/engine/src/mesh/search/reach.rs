//! Bidirectional flood fill: what can be reached from one place, worked out only as far as it is asked.
//!
//! It floods clusters, unless obstacles cut those up, and then it floods cells. Either is called a place here.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use glam::Vec3;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::budget::{Budget, Stop};
use crate::geometry::Bounds;
use crate::mesh::cells::{CLOSED, Way};
use crate::mesh::view::View;
use crate::space::Location;

pub(crate) struct Reach {
    start: Vec3,
    components: FxHashSet<u32>,
    reached: FxHashSet<u32>,
    /// Reached places whose neighbours have not been looked at.
    frontier: VecDeque<u32>,
    cut_off: FxHashSet<u32>,
}

impl Reach {
    pub(crate) fn new(view: &View, start: Location) -> Self {
        let place = view.spot_of(start).map(|spot| place_of(view, spot.cell));
        Self {
            start: start.point.as_vec3(),
            components: view.mesh.components.reached_from(view.mesh.cells.component(start.node as u32)),
            reached: place.into_iter().collect(),
            frontier: place.into_iter().collect(),
            cut_off: FxHashSet::default(),
        }
    }

    /// A quick test, which is never wrong when it says no.
    pub(crate) fn may_include(&self, view: &View, cell: u32) -> bool {
        self.components.contains(&view.mesh.cells.component(view.source(cell)))
    }

    /// A box around all that can be reached. If closed ground shuts the start in closely, the box shows that too.
    pub(crate) fn bounds(&mut self, view: &View, budget: &mut Budget) -> Result<Bounds, Stop> {
        /// The most places to flood in the hope of that.
        const SMALL: usize = 512;
        let mesh = view.mesh;
        while view.is_restricted() && !self.frontier.is_empty() && self.reached.len() < SMALL {
            self.spread(view, budget)?;
        }
        if !view.is_restricted() || !self.frontier.is_empty() {
            let boxes = self.components.iter().map(|&component| mesh.components.list[component as usize].bounds);
            return Ok(boxes.fold(Bounds::EMPTY, Bounds::union));
        }
        let mut bounds = Bounds::EMPTY;
        let cell_of = |&place: &u32| if view.has_obstacles() { place } else { mesh.clusters.get(place).cell };
        let mut waiting: Vec<u32> = self.reached.iter().map(cell_of).collect();
        let mut seen: FxHashSet<u32> = waiting.iter().copied().collect();
        while let Some(cell) = waiting.pop() {
            budget.tick(1)?;
            let polygon = view.source(cell);
            bounds = bounds
                .union(Bounds::around(mesh.cells.outline(polygon).chain(mesh.cells.triangles(polygon).flatten())));
            let within = view.portals(cell).iter().map(|portal| portal.to);
            waiting.extend(within.filter(|&to| self.reached.contains(&place_of(view, to)) && seen.insert(to)));
        }
        Ok(bounds)
    }

    /// Whether there is a way to `cell`, which is open.
    ///
    /// One flood spreads from the start while another heads back to it from the cell, so the work is bounded by
    /// the smaller side when either is shut in.
    pub(crate) fn includes(&mut self, view: &View, cell: u32, budget: &mut Budget) -> Result<bool, Stop> {
        let target = place_of(view, cell);
        if !self.may_include(view, cell) || self.cut_off.contains(&target) {
            return Ok(false);
        }
        if !view.is_restricted() || self.reached.contains(&target) {
            return Ok(true);
        }
        if self.frontier.is_empty() {
            return Ok(false);
        }
        // For each place that leads to the target, the next place on the way.
        let mut onward = FxHashMap::from_iter([(target, target)]);
        let mut waiting = BinaryHeap::from([Reverse((0, target))]);
        while let Some(Reverse((_, place))) = waiting.pop() {
            if self.reached.contains(&place) {
                let way = std::iter::successors(Some(place), |place| (*place != target).then(|| onward[place]));
                self.frontier.extend(way.filter(|&place| self.reached.insert(place)));
                return Ok(true);
            }
            budget.expand()?;
            each_neighbour(view, place, Way::With, |next, point| {
                onward.entry(next).or_insert_with(|| {
                    waiting.push(Reverse((point.distance_squared(self.start).to_bits(), next)));
                    place
                });
            });
            self.spread(view, budget)?;
            if self.frontier.is_empty() {
                return Ok(self.reached.contains(&target));
            }
        }
        self.cut_off.extend(onward.into_keys());
        Ok(false)
    }

    /// Takes one step of the flood from the start, unless it has ended.
    fn spread(&mut self, view: &View, budget: &mut Budget) -> Result<(), Stop> {
        budget.expand()?;
        let Some(place) = self.frontier.pop_front() else { return Ok(()) };
        each_neighbour(view, place, Way::Against, |next, _| {
            if self.reached.insert(next) {
                self.frontier.push_back(next);
            }
        });
        Ok(())
    }
}

fn place_of(view: &View, cell: u32) -> u32 {
    if view.has_obstacles() { cell } else { view.mesh.cells.cluster(view.source(cell)) }
}

/// Visits each open place next to `place` that is not reached by the `barred` way, with a point of it.
fn each_neighbour(view: &View, place: u32, barred: Way, mut visit: impl FnMut(u32, Vec3)) {
    if view.has_obstacles() {
        let open = view.portals(place).iter().filter(|portal| portal.way != barred && view.is_open(portal.to));
        return open.for_each(|portal| visit(portal.to, view.gate(portal.first_gate)));
    }
    for link in view.mesh.clusters.links(place).iter().filter(|link| link.way != barred) {
        let cluster = view.mesh.clusters.get(link.to);
        if view.area_cost(cluster.cell) != CLOSED {
            visit(link.to, cluster.center);
        }
    }
}
