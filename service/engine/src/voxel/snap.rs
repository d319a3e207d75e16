//! The nearest usable point.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::DVec3;

use super::Voxels;
use super::boxes::halves;
use super::cost::Surcharge;
use super::margin::{self, Margin};
use super::search::with_searcher;
use super::sight::Sight;
use super::tree::{Node, ROOT, WORLD};
use super::view::{Kind, SHAPE_CLEARANCE, View};
use crate::budget::{Budget, Interrupted, Stop};
use crate::geometry::{Bounds, plan_distance};
use crate::space::tighten::Lines;
use crate::space::{Filter, Location, Shape, Snap};

pub(super) fn snap(
    voxels: &Voxels,
    point: DVec3,
    snap: &Snap,
    filter: &Filter,
    reachable_from: Option<Location>,
    budget: &mut Budget,
) -> Result<Option<Location>, Stop> {
    // A point on a surface counts as usable, so stepping off it is not charged to the snap.
    let has_obstacles = filter.has_obstacles();
    let slack = voxels.margin.width() * (2.0 + if has_obstacles { SHAPE_CLEARANCE } else { 0.0 });
    let is_near = |found: DVec3, center: DVec3| {
        plan_distance(found, center) <= snap.radius + slack
            && (snap.ignore_height || (found.y - center.y).abs() <= snap.height + slack)
    };
    let in_range = |found| is_near(found, point);
    let finder = Finder { voxels, filter, component: reachable_from.map(|from| voxels.component(from)), point };
    let found = match finder.above_surface(is_near, budget)? {
        None => finder.nearest(in_range, budget)?,
        above => above,
    };
    // From inside an obstacle there is no search to make, so only solids count.
    let from = reachable_from.filter(|from| !filter.blocks(from.point));
    let (Some(found), Some(from), true) = (found, from, has_obstacles) else { return Ok(found) };

    // Obstacles may have cut the component in two. Then the search has seen all that can be reached.
    let mut cells = View::around_obstacles(voxels, filter, 1.0, [from.point, found.point]);
    let [first, last] = [from, found].map(|location| cells.locate(location.node as u32, location.point));
    with_searcher(|searcher| {
        searcher.begin(first, from.point, found.point);
        searcher.inform(voxels.landmark_distances(from, found), Surcharge::default());
        if searcher.run_to(last, usize::MAX, &mut cells, budget)? == Some(true) {
            return Ok(Some(found));
        }
        Ok(nearest_among(searcher.reached(), &cells, voxels.margin, point, in_range)
            .map(|(_, point)| voxels.location(point)))
    })
}

/// The point of a component nearest `point`, however far that is.
pub(super) fn nearest_in_component(
    voxels: &Voxels,
    point: DVec3,
    component: u32,
    budget: &mut Budget,
) -> Result<Option<Location>, Interrupted> {
    Finder { voxels, filter: &Filter::default(), component: Some(component), point }.nearest(|_| true, budget)
}

/// The point nearest `point` in any of `candidates`, with its cell.
pub(super) fn nearest_among(
    candidates: impl Iterator<Item = u32>,
    cells: &View,
    margin: Margin,
    point: DVec3,
    in_range: impl Fn(DVec3) -> bool,
) -> Option<(u32, DVec3)> {
    candidates
        .map(|cell| (cell, margin.inside(&cells.bounds(cell), point)))
        .filter(|&(_, found)| in_range(found))
        .min_by(|a, b| a.1.distance_squared(point).total_cmp(&b.1.distance_squared(point)))
}

struct Finder<'a> {
    voxels: &'a Voxels,
    filter: &'a Filter,
    component: Option<u32>,
    point: DVec3,
}

/// Something that may hold the nearest point.
#[derive(Clone, Copy)]
enum Lead {
    Node(u32, Bounds),
    Cell(u32),
    Point(DVec3),
}

impl Finder<'_> {
    /// The way out for a point inside the voxels of a model, if there is one that `is_near` it.
    ///
    /// A floor lies anywhere in its voxel, so the nearest free point to one on it is as often beneath as above. Looking
    /// from a voxel higher settles that, and leaves the side of a wall as it was.
    fn above_surface(
        &self,
        is_near: impl Fn(DVec3, DVec3) -> bool,
        budget: &mut Budget,
    ) -> Result<Option<Location>, Interrupted> {
        let Self { voxels, filter, point, .. } = *self;
        let sizes = voxels.models.iter().filter(|(bounds, _)| bounds.contains(point)).map(|&(_, size)| size);
        let Some(lift) = sizes.reduce(f64::max).filter(|_| voxels.tree.locate(point).is_none()) else {
            return Ok(None);
        };
        let raised = Finder { point: point + DVec3::Y * lift, ..*self };
        let Some(high) = raised.nearest(|found| is_near(found, raised.point), budget)? else { return Ok(None) };

        let level = high.point.with_y(point.y.min(high.point.y));
        let hit = Sight::new(voxels, filter, margin::ROUTE).first_hit(high.point, level, budget)?;
        let lowered = hit.map_or(level, |hit| high.point.lerp(level, hit.fraction));
        let found = if self.is_usable(lowered, budget)? { voxels.location(lowered) } else { high };
        Ok(is_near(found.point, point).then_some(found))
    }

    /// Follows leads, nearest first, until one is a point.
    fn nearest(&self, in_range: impl Fn(DVec3) -> bool, budget: &mut Budget) -> Result<Option<Location>, Interrupted> {
        let Self { voxels, filter, point, .. } = *self;
        if self.is_usable(point, budget)? {
            return Ok(Some(voxels.location(point)));
        }
        let mut cells = View::around_obstacles(voxels, filter, SHAPE_CLEARANCE, [point; 2]);
        let extent = self.component.map_or(WORLD, |component| voxels.graph.component_bounds(component));
        let mut leads = Vec::new();
        let mut queue = BinaryHeap::new();
        let mut fresh = vec![Lead::Node(ROOT, WORLD)];
        for exit in self.ways_out_of_spheres() {
            fresh.extend(self.is_usable(exit, budget)?.then_some(Lead::Point(exit)));
        }
        loop {
            for lead in fresh.drain(..) {
                let bounds = match lead {
                    Lead::Node(_, bounds) => bounds.overlap(extent),
                    Lead::Cell(cell) => cells.bounds(cell),
                    Lead::Point(found) => Bounds { min: found, max: found },
                };
                if bounds.min.cmple(bounds.max).all() && in_range(bounds.nearest(point)) {
                    queue.push(Reverse((bounds.distance(point).to_bits(), leads.len())));
                    leads.push(lead);
                }
            }
            budget.tick(1)?;
            let Some(Reverse((_, next))) = queue.pop() else { return Ok(None) };
            match leads[next] {
                Lead::Point(found) => return Ok(Some(voxels.location(found))),
                Lead::Cell(cell) => match cells.kind(cell) {
                    Kind::Passable(_) => fresh.push(Lead::Point(voxels.margin.inside(&cells.bounds(cell), point))),
                    Kind::Cut(low) => fresh.extend([Lead::Cell(low), Lead::Cell(low + 1)]),
                    Kind::Grazed | Kind::Blocked => {}
                },
                Lead::Node(node, bounds) => match voxels.tree.node(node) {
                    Node::Solid => {}
                    Node::Free(free_box) => fresh.extend(self.is_connected(free_box).then_some(Lead::Cell(free_box))),
                    Node::Split { axis, plane, low } => {
                        let [below, above] = halves(&bounds, axis.into(), plane.into());
                        fresh.extend([Lead::Node(low, below), Lead::Node(low + 1, above)]);
                    }
                },
            }
        }
    }

    /// The nearest point outside each sphere that holds the point. Cells only come close to these.
    fn ways_out_of_spheres(&self) -> impl Iterator<Item = DVec3> {
        self.filter.obstacles().filter_map(|shape| match self.voxels.margin.pad(shape, SHAPE_CLEARANCE + 1.0) {
            padded @ Shape::Sphere(sphere) if padded.contains(self.point) => {
                Some(sphere.center + padded.outward(self.point) * sphere.radius)
            }
            _ => None,
        })
    }

    fn is_usable(&self, point: DVec3, budget: &mut Budget) -> Result<bool, Interrupted> {
        let Self { voxels, filter, .. } = *self;
        Ok(Sight::new(voxels, &Filter::default(), margin::POINT).is_clear(point, point, budget)?
            && !filter.obstacles().any(|shape| voxels.margin.pad(shape, SHAPE_CLEARANCE - 1.0).contains(point))
            && (self.component.is_none() || voxels.tree.locate(point).is_some_and(|found| self.is_connected(found))))
    }

    fn is_connected(&self, free_box: u32) -> bool {
        self.component.is_none_or(|component| self.voxels.graph.component(free_box) == component)
    }
}
