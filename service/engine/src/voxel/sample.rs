//! Random points, evenly by volume.

use std::f64::consts::PI;

use glam::DVec3;
use rand::RngExt;

use super::boxes::halves;
use super::search::with_searcher;
use super::sight::Sight;
use super::tree::ROOT;
use super::view::{Kind, View};
use super::{Voxels, margin};
use crate::budget::{Budget, Interrupted, Stop};
use crate::geometry::Bounds;
use crate::random::{self, Rng};
use crate::space::tighten::Lines;
use crate::space::{Filter, Location, Region, Ring, Sampler};

/// Points tried in one draw.
const TRIES: usize = 64;
/// A region is open enough to need no list of its cells if a quarter of this many points in it are usable.
const PROBES: usize = 32;
/// Limits on halving cells to fit a thin ring.
const MAX_TRIMS: usize = 48;
const MAX_PARTS: usize = 16_384;

/// Proposes points, from the whole region or from a list of its cells, and keeps the usable ones.
pub(super) struct VolumeSampler<'a> {
    voxels: &'a Voxels,
    sight: Sight<'a>,
    ring: Option<Ring>,
    /// A box around the region.
    extent: Bounds,
    component: Option<u32>,
    /// The usable parts of the region, each with the volume up to and including it.
    parts: Option<Vec<(Bounds, f64)>>,
    /// If obstacles limit what can be reached: the cells, and those that can be, in order.
    reach: Option<(View<'a>, Vec<u32>)>,
}

impl<'a> VolumeSampler<'a> {
    pub(super) fn new(voxels: &'a Voxels, region: &Region, filter: &Filter, budget: &mut Budget) -> Result<Self, Stop> {
        let mut sampler = Self {
            voxels,
            sight: Sight::new(voxels, filter, margin::ROUTE),
            ring: region.ring,
            extent: region.ring.map_or(voxels.bounds, Ring::bounds),
            component: region.reachable_from.map(|from| voxels.component(from)),
            parts: None,
            reach: None,
        };
        let fenced_from = region.reachable_from.filter(|_| filter.has_obstacles());
        if fenced_from.is_none() && sampler.is_open(budget)? {
            return Ok(sampler);
        }
        let focus = fenced_from.map_or(sampler.center(), |from| from.point);
        let mut cells = View::around_obstacles(voxels, filter, 1.0, [focus; 2]);
        let mut usable = sampler.cells_in_region(&mut cells, budget)?;
        if let Some(from) = fenced_from {
            keep_reachable(&mut usable, &mut cells, from, sampler.center(), budget)?;
        }
        let parts = usable.iter().map(|&cell| cells.bounds(cell).overlap(sampler.extent)).collect();
        usable.sort_unstable();
        sampler.reach = fenced_from.map(|_| (cells, usable));
        sampler.draw_from(parts, budget)?;
        Ok(sampler)
    }

    /// Proposes points from `parts`, first trimming them to the ring if too little of them is in it.
    fn draw_from(&mut self, mut parts: Vec<Bounds>, budget: &mut Budget) -> Result<(), Interrupted> {
        for _ in 0..MAX_TRIMS {
            budget.tick(parts.len() as u32 / 4)?;
            let mut total = 0.0;
            let weighed = parts.iter().map(|&part| {
                total += part.volume();
                (part, total)
            });
            self.parts = Some(weighed.collect());
            let Some(ring) = self.ring else { break };
            if 4.0 / 3.0 * PI * (ring.radius.powi(3) - ring.min_radius.powi(3)) < total {
                self.parts = None;
            }
            if !(1..MAX_PARTS).contains(&parts.len()) || self.is_open(budget)? {
                break;
            }
            let halved = parts.iter().flat_map(|part| {
                let axis = (part.max - part.min).max_position();
                halves(part, axis, part.min[axis].midpoint(part.max[axis]))
            });
            parts = halved.filter(|part| ring.meets(part)).collect();
        }
        Ok(())
    }

    fn center(&self) -> DVec3 {
        self.extent.min.midpoint(self.extent.max)
    }

    fn is_open(&mut self, budget: &mut Budget) -> Result<bool, Interrupted> {
        let mut rng = random::seeded(0);
        let mut usable = 0;
        for _ in 0..PROBES {
            usable += usize::from(self.try_once(&mut rng, budget)?.is_some());
        }
        Ok(usable >= PROBES / 4)
    }

    fn cells_in_region(&self, cells: &mut View, budget: &mut Budget) -> Result<Vec<u32>, Interrupted> {
        let graph = &self.voxels.graph;
        let extent = self.component.map_or(self.extent, |it| self.extent.overlap(graph.component_bounds(it)));
        let in_region =
            |bounds: &Bounds| bounds.overlap(extent).volume() > 0.0 && self.ring.is_none_or(|ring| ring.meets(bounds));
        let mut found = Vec::new();
        self.voxels.tree.free_boxes_in(ROOT, &extent, &mut |free_box| {
            budget.tick(1)?;
            if self.component.is_some_and(|component| graph.component(free_box) != component) {
                return Ok(());
            }
            let mut keep = |cell, _: &Bounds, kind| found.extend((kind != Kind::Blocked).then_some(cell));
            cells.uncut(free_box, &in_region, budget, &mut keep)
        })?;
        Ok(found)
    }

    fn propose(&self, rng: &mut Rng) -> Option<DVec3> {
        let bounds = match (&self.parts, self.ring) {
            (None, Some(ring)) => return Some(ring.draw(rng)),
            (None, None) => self.extent,
            (Some(parts), _) => {
                let wanted = rng.random::<f64>() * parts.last()?.1;
                parts.get(parts.partition_point(|&(_, total)| total < wanted))?.0
            }
        };
        Some(bounds.min + (bounds.max - bounds.min) * DVec3::new(rng.random(), rng.random(), rng.random()))
    }

    fn try_once(&mut self, rng: &mut Rng, budget: &mut Budget) -> Result<Option<DVec3>, Interrupted> {
        budget.tick(1)?;
        let Some(point) = self.propose(rng) else { return Ok(None) };
        let Some(free_box) = self.voxels.tree.locate(point) else { return Ok(None) };
        let usable = self.ring.is_none_or(|ring| ring.spans(ring.center.distance(point)))
            && self.component.is_none_or(|component| self.voxels.graph.component(free_box) == component)
            && self.sight.is_clear(point, point, budget)?
            && (self.reach.as_mut())
                .is_none_or(|(cells, reached)| reached.binary_search(&cells.locate(free_box, point)).is_ok());
        Ok(usable.then_some(point))
    }
}

impl Sampler for VolumeSampler<'_> {
    fn draw(&mut self, rng: &mut Rng, budget: &mut Budget) -> Result<Option<DVec3>, Stop> {
        Ok((0..TRIES).find_map(|_| self.try_once(rng, budget).transpose()).transpose()?)
    }
}

/// Spreads from `from`, around `center` first, until each of `candidates` is reached or cannot be.
fn keep_reachable(
    candidates: &mut Vec<u32>,
    cells: &mut View,
    from: Location,
    center: DVec3,
    budget: &mut Budget,
) -> Result<(), Stop> {
    candidates.retain(|&cell| cells.is_passable(cell));
    with_searcher(|searcher| {
        searcher.begin(cells.locate(from.node as u32, from.point), from.point, center);
        for &cell in candidates.iter() {
            while !searcher.has_reached(cell) && searcher.advance(cells, budget)?.is_some() {}
        }
        candidates.retain(|&cell| searcher.has_reached(cell));
        Ok(())
    })
}
