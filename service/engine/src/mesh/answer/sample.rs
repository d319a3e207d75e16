//! Random points, even by area in plan view.

use std::f64::consts::{PI, TAU};

use glam::{DVec2, DVec3, Vec3Swizzles};
use rand::RngExt;

use crate::budget::{Budget, Stop};
use crate::geometry::Bounds;
use crate::mesh::answer::snap;
use crate::mesh::search::reach::Reach;
use crate::mesh::view::View;
use crate::mesh::{Mesh, plane};
use crate::random::Rng;
use crate::space::{Filter, Region, Ring, Sampler};

/// Points tried in one draw.
const TRIES: usize = 32;

/// An area that holds all of one cell's share of the region, and little else.
#[derive(Clone, Copy, Debug)]
enum Patch {
    Cell,
    /// A part of the ring, between two angles and two squared radii.
    Sector {
        center: DVec2,
        angles: [f64; 2],
        squared_radii: [f64; 2],
    },
}

pub(crate) struct MeshSampler<'a> {
    view: View<'a>,
    ring: Option<Ring>,
    reach: Option<Reach>,
    /// Each cell in the region, with its patch and the area of all patches so far. A region that is much of the mesh
    /// does without this list for as long as draws from the whole mesh keep landing in it.
    patches: Option<Vec<(u32, Patch, f64)>>,
}

impl<'a> MeshSampler<'a> {
    pub(crate) fn new(mesh: &'a Mesh, region: &Region, filter: &Filter, budget: &mut Budget) -> Result<Self, Stop> {
        let ring = region.ring;
        let carved = if region.reachable_from.is_some() { mesh.bounds } else { window(mesh, ring) };
        let view = View::carved(mesh, filter, carved, budget)?;
        let reach = region.reachable_from.map(|from| Reach::new(&view, from));
        let mut sampler = Self { view, ring, reach, patches: None };
        let total = mesh.running_area.last().copied().unwrap_or(0.0);
        if total == 0.0 || ring.is_some_and(|ring| PI * (ring.radius.powi(2) - ring.min_radius.powi(2)) < total / 8.0) {
            sampler.list_patches(budget)?;
        }
        Ok(sampler)
    }

    fn list_patches(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        let Self { view, ring, reach, .. } = self;
        let mut patches = Vec::new();
        let mut total = 0.0;
        view.mesh.bvh.overlapping::<Stop>(window(view.mesh, *ring), |polygon| {
            for cell in view.open_cells(polygon) {
                budget.tick(2)?;
                let (patch, area) = patch(view, cell, *ring);
                if area > 0.0 && reach.as_mut().map_or(Ok(true), |reach| reach.includes(view, cell, budget))? {
                    total += area;
                    patches.push((cell, patch, total));
                }
            }
            Ok(())
        })?;
        self.patches = Some(patches);
        Ok(())
    }

    /// A point from the whole mesh, with its cell unless that is closed or out of reach.
    fn try_anywhere(&mut self, rng: &mut Rng, budget: &mut Budget) -> Result<Option<(u32, DVec2)>, Stop> {
        let view = &self.view;
        let Some(polygon) = pick(&view.mesh.running_area, |&area| area, rng) else { return Ok(None) };
        let point = point_in(view.mesh.cells.plan_outline(polygon as u32), rng);
        let cell = view.open_cells(polygon as u32).find(|&cell| holds(view, cell, point));
        let Some(cell) = cell.filter(|_| is_in(self.ring, point)) else { return Ok(None) };
        let is_reached = self.reach.as_mut().map_or(Ok(true), |reach| reach.includes(view, cell, budget))?;
        Ok(is_reached.then_some((cell, point)))
    }

    fn try_patch(&self, patches: &[(u32, Patch, f64)], rng: &mut Rng) -> Option<(u32, DVec2)> {
        let (cell, patch, _) = patches[pick(patches, |&(.., area)| area, rng)?];
        let point = match patch {
            Patch::Cell => point_in(self.view.outline(cell), rng),
            Patch::Sector { center, angles, squared_radii } => {
                let [angle, squared] =
                    [angles, squared_radii].map(|[low, high]| low + (high - low) * rng.random::<f64>());
                center + DVec2::from_angle(angle) * squared.sqrt()
            }
        };
        (is_in(self.ring, point) && holds(&self.view, cell, point)).then_some((cell, point))
    }
}

impl Sampler for MeshSampler<'_> {
    fn draw(&mut self, rng: &mut Rng, budget: &mut Budget) -> Result<Option<DVec3>, Stop> {
        for _ in 0..TRIES {
            budget.tick(2)?;
            let drawn = match &self.patches {
                Some(patches) => self.try_patch(patches, rng),
                None => self.try_anywhere(rng, budget)?,
            };
            if let Some((cell, point)) = drawn {
                return Ok(Some(self.view.spot(cell, point).point));
            }
        }
        if self.patches.is_some() {
            return Ok(None);
        }
        self.list_patches(budget)?;
        self.draw(rng, budget)
    }
}

fn window(mesh: &Mesh, ring: Option<Ring>) -> Bounds {
    ring.map_or(mesh.bounds, |ring| snap::column(ring.bounds()))
}

fn is_in(ring: Option<Ring>, point: DVec2) -> bool {
    ring.is_none_or(|ring| ring.spans(ring.center.xz().distance(point)))
}

fn holds(view: &View, cell: u32, point: DVec2) -> bool {
    plane::nearest_in(view.outline(cell), point) == point
}

/// The cell itself or the sector of the ring that covers it, whichever is smaller, with its area.
fn patch(view: &View, cell: u32, ring: Option<Ring>) -> (Patch, f64) {
    let whole = (Patch::Cell, plane::area(view.outline(cell)));
    let Some(ring) = ring else { return whole };
    let center = ring.center.xz();
    let offsets = view.outline(cell).map(|corner| corner - center);
    let nearest = plane::nearest_in(offsets.clone(), DVec2::ZERO);
    let furthest = offsets.clone().map(DVec2::length).fold(0.0, f64::max);
    let squared_radii = [nearest.length().max(ring.min_radius).powi(2), furthest.min(ring.radius).powi(2)];
    let angles = if nearest.length() <= view.mesh.tolerance {
        [0.0, TAU]
    } else {
        let turns = offsets.map(|offset| nearest.perp_dot(offset).atan2(nearest.dot(offset)));
        let (low, high) = turns.fold((0.0_f64, 0.0_f64), |(low, high), turn| (low.min(turn), high.max(turn)));
        [low, high].map(|turn| nearest.to_angle() + turn)
    };
    let area = (angles[1] - angles[0]) * (squared_radii[1] - squared_radii[0]) / 2.0;
    if area < whole.1 { (Patch::Sector { center, angles, squared_radii }, area) } else { whole }
}

/// The index of a random item, given a running total of their weights.
fn pick<T>(items: &[T], running_weight: impl Fn(&T) -> f64, rng: &mut Rng) -> Option<usize> {
    let mark = running_weight(items.last()?) * rng.random::<f64>();
    Some(items.partition_point(|item| running_weight(item) <= mark).min(items.len() - 1))
}

fn point_in(corners: impl Iterator<Item = DVec2> + Clone, rng: &mut Rng) -> DVec2 {
    let mut mark = plane::area(corners.clone()) * rng.random::<f64>();
    let mut chosen = [DVec2::ZERO; 3];
    for triangle in plane::fan(corners) {
        chosen = triangle;
        mark -= plane::triangle_area(triangle);
        if mark < 0.0 {
            break;
        }
    }
    let [a, b, c] = chosen;
    a.lerp(b.lerp(c, rng.random()), rng.random::<f64>().sqrt())
}
