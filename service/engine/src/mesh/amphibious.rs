//! A mesh as a player travels it: the same searches over the same polygons, with deep water crossed at its surface.

use std::sync::Arc;

use glam::{DVec3, Vec3Swizzles};

use super::Mesh;
use super::answer::route;
use super::answer::waterline::Waterline;
use crate::budget::{Budget, Interrupted, Stop};
use crate::collision::Collision;
use crate::geometry::Bounds;
use crate::random::Rng;
use crate::space::{
    Abilities, Filter, Floor, Found, Location, PlacedLink, Ray, Region, Sampler, Search, Snap, Space, Surface,
    TravelMode, Zone,
};

/// It has no index, and no weight, of its own.
pub struct AmphibiousMesh {
    inner: Arc<Mesh>,
    liquids: Collision,
}

impl AmphibiousMesh {
    /// The ground of `mesh` has been marked from the same `liquids`.
    pub fn new(mesh: Arc<Mesh>, liquids: Collision) -> Self {
        Self { inner: mesh, liquids }
    }

    fn waterline(&self) -> Waterline<'_> {
        Waterline { mesh: &self.inner, liquids: &self.liquids }
    }

    /// The ground under a location that may be afloat.
    fn sunk(&self, location: Location) -> Location {
        Location { point: self.inner.cells.on_ground(location.node as u32, location.point.xz()), ..location }
    }

    /// The bed of the water that `point` is in, or no more than `height` above.
    fn bed_under(&self, point: DVec3, height: f64, budget: &mut Budget) -> Result<Option<DVec3>, Interrupted> {
        let pool = self.liquids.pool(point, budget).map_err(|error| error.interrupt(budget))?;
        let is_near = pool.and_then(|pool| pool.level).is_some_and(|level| point.y - level <= height);
        let probe = is_near.then(|| self.liquids.probe(point, budget)).transpose();
        let probe = probe.map_err(|error| error.interrupt(budget))?;
        Ok(probe.filter(|probe| probe.pool.is_some()).and_then(|probe| Some(point.with_y(probe.ground?))))
    }
}

impl Space for AmphibiousMesh {
    fn abilities(&self) -> Abilities {
        Abilities { mode: TravelMode::Amphibious, ..self.inner.abilities() }
    }

    fn bounds(&self) -> Bounds {
        self.inner.bounds()
    }

    fn default_snap(&self) -> Snap {
        self.inner.default_snap()
    }

    fn example(&self) -> Option<(DVec3, DVec3)> {
        self.inner.example()
    }

    fn memory_bytes(&self) -> usize {
        0
    }

    fn charges(&self, zone: &Arc<Zone>) -> bool {
        self.inner.charges(zone)
    }

    fn links(&self) -> Vec<PlacedLink> {
        self.inner.links()
    }

    fn area_around(&self, location: Location) -> f64 {
        self.inner.area_around(location)
    }

    fn prefetch_snaps(&self, ends: [DVec3; 2], snap: &Snap) {
        self.inner.prefetch_snaps(ends, snap);
    }

    /// A point in deep water comes to its surface, however far that is.
    fn snap(
        &self,
        point: DVec3,
        snap: &Snap,
        filter: &Filter,
        reachable_from: Option<Location>,
        budget: &mut Budget,
    ) -> Result<Option<Location>, Stop> {
        let from = reachable_from.map(|from| self.sunk(from));
        let mut best: Option<Location> = None;
        for place in [Some(point), self.bed_under(point, snap.height, budget)?].into_iter().flatten() {
            if let Some(found) = self.inner.snap(place, snap, filter, from, budget)? {
                let found = self.waterline().afloat(found, budget)?;
                best = best.filter(|best| best.point.distance(point) <= found.point.distance(point)).or(Some(found));
            }
        }
        Ok(best)
    }

    fn search(&self, search: &Search, filter: &Filter, budget: &mut Budget) -> Result<Found, Stop> {
        let search = Search { start: self.sunk(search.start), goal: self.sunk(search.goal), ..*search };
        // A shape on the surface is in the way of a swimmer, whose polygons lie far below it.
        let filter = self.waterline().sunk_shapes(filter, budget)?;
        route::find(&self.inner, Some(self.waterline()), &search, &filter, budget)
    }

    fn raycast(&self, start: Location, goal: DVec3, filter: &Filter, budget: &mut Budget) -> Result<Ray, Interrupted> {
        let filter = self.waterline().sunk_shapes(filter, budget)?;
        let ray = self.inner.raycast(self.sunk(start), goal, &filter, budget)?;
        Ok(Ray { end: self.waterline().afloat(ray.end, budget)?, ..ray })
    }

    fn surfaces(&self) -> Vec<Surface> {
        self.inner.surfaces()
    }

    fn surfaces_along(
        &self,
        from: Location,
        to: Location,
        filter: &Filter,
        budget: &mut Budget,
    ) -> Result<Vec<(Surface, Location)>, Interrupted> {
        self.inner.surfaces_along(from, to, filter, budget)
    }

    fn heights(&self, point: DVec3) -> Vec<f64> {
        self.inner.heights(point)
    }

    fn floor_under(&self, point: DVec3) -> Option<Floor> {
        let floor = self.inner.floor_under(point)?;
        let ground = Location { point: point.with_y(floor.height), node: floor.face.into() };
        Some(Floor {
            height: self.waterline().afloat(ground, &mut Budget::unlimited()).unwrap_or(ground).point.y,
            ..floor
        })
    }

    fn sampler<'a>(
        &'a self,
        region: &Region,
        filter: &'a Filter,
        budget: &mut Budget,
    ) -> Result<Box<dyn Sampler + 'a>, Stop> {
        let region = Region { reachable_from: region.reachable_from.map(|from| self.sunk(from)), ..*region };
        Ok(Box::new(Floating {
            ground: self.inner.sampler(&region, filter, budget)?,
            waterline: self.waterline(),
            filter,
        }))
    }
}

struct Floating<'a> {
    ground: Box<dyn Sampler + 'a>,
    waterline: Waterline<'a>,
    filter: &'a Filter,
}

impl Sampler for Floating<'_> {
    fn draw(&mut self, rng: &mut Rng, budget: &mut Budget) -> Result<Option<DVec3>, Stop> {
        let Some(point) = self.ground.draw(rng, budget)? else { return Ok(None) };
        let point = point.with_y(self.waterline.deep_level(point, budget)?.unwrap_or(point.y));
        Ok(Some(point).filter(|&point| !self.filter.blocks(point)))
    }
}
