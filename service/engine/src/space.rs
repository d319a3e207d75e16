//! The questions that grids, meshes, voxels and volumes all answer.
//!
//! Inputs are finite and within the server's limits, but otherwise arbitrary: a point may be a million units from
//! the map, and a radius as large. Answers cross the wire as `f32`, and must still be legal after that rounding.

pub(crate) mod bend;
mod filter;
mod linked;
mod route;
pub(crate) mod tighten;
mod zone;
mod zoned;

use std::f64::consts::TAU;
use std::sync::Arc;

pub use filter::{Avoid, Filter, Shape, SlopeCost, Surface};
use glam::DVec3;
pub use linked::{Linked, PlacedLink};
use rand::RngExt;
pub use route::{Found, Line, Link, Route, Search};
pub use zone::Zone;
pub use zoned::Zoned;

use crate::budget::{Budget, Interrupted, Stop};
use crate::geometry::Bounds;
use crate::random::Rng;

/// How an agent moves through a space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TravelMode {
    /// On the ground.
    Ground,
    /// Through the air.
    Flight,
    /// Under water.
    Swim,
    /// On the ground, and on the surface of deep water.
    Amphibious,
}

impl TravelMode {
    /// Whether the agent moves freely in three dimensions, rather than on a surface.
    pub fn is_volume(self) -> bool {
        matches!(self, Self::Flight | Self::Swim)
    }
}

/// What a space can honour. The server refuses the rest, so a space is never asked for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Abilities {
    /// Surfaces also offer [`Line::Surface`], [`Space::slide`], [`Space::heights`] and
    /// [`Snap::ignore_height`].
    pub mode: TravelMode,
    /// Whether it offers [`Line::Grid`].
    pub grid_lines: bool,
    /// Whether it tells surfaces apart, so that a filter can exclude them or set their costs.
    pub surfaces: bool,
}

/// How far a point may be moved to reach usable space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Snap {
    /// The most it moves in plan view.
    pub radius: f64,
    /// The most it moves up or down. On a one-layer grid, height never prevents a snap.
    pub height: f64,
    /// Lifts the limit on height. Among stacked floors the nearest in height still wins.
    pub ignore_height: bool,
}

/// A usable point, with what its space needs to start work there. Only that space may be given it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Location {
    /// On the ground, or in free space.
    pub point: DVec3,
    /// The cell, polygon or box that holds the point, as the space numbers them.
    pub node: u64,
}

impl Snap {
    /// Keeps a point that was usable before where it is, or else finds nothing.
    pub(crate) const IN_PLACE: Self = Self { radius: 0.01, height: 0.5, ignore_height: false };
}

/// Where a straight move ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    /// The last usable point. On the ground it has the ground's height.
    pub end: Location,
    /// How much of the way was covered, from 0 to 1. On the ground it is measured in plan view.
    pub fraction: f64,
    /// The unit normal of what was hit, facing the ray; `None` if nothing was.
    pub normal: Option<DVec3>,
}

/// What a picture shows at one place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Floor {
    /// The height of the ground.
    pub height: f64,
    /// Equal for places that are joined without a jump or a teleport.
    pub component: u32,
    /// The kind of ground.
    pub surface: Surface,
    /// Equal within one polygon or layer.
    pub face: u32,
}

/// Where random points are wanted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Region {
    /// Without one, the whole space.
    pub ring: Option<Ring>,
    /// Keeps only points that can be reached from here, under the filter.
    pub reachable_from: Option<Location>,
}

/// The points between two distances from a centre: in plan view and on every floor on the ground, in 3D in flight.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ring {
    /// Need not be usable itself.
    pub center: DVec3,
    /// Zero or more.
    pub min_radius: f64,
    /// Above `min_radius`.
    pub radius: f64,
}

impl Ring {
    /// Whether the points at `distance` from the centre are in it.
    pub(crate) fn spans(self, distance: f64) -> bool {
        (self.min_radius..self.radius).contains(&distance)
    }

    /// A box around it in flight.
    pub(crate) fn bounds(self) -> Bounds {
        Bounds { min: self.center - self.radius, max: self.center + self.radius }
    }

    /// Whether it reaches into `bounds`, in flight.
    pub(crate) fn meets(self, bounds: &Bounds) -> bool {
        bounds.distance(self.center) < self.radius && bounds.farthest_distance(self.center) > self.min_radius
    }

    /// A point of it in flight, evenly by volume.
    pub(crate) fn draw(self, rng: &mut Rng) -> DVec3 {
        let (inner, outer) = (self.min_radius.powi(3), self.radius.powi(3));
        let distance = (inner + (outer - inner) * rng.random::<f64>()).cbrt();
        let (height, (sin, cos)) = (rng.random_range(-1.0..1.0_f64), (rng.random::<f64>() * TAU).sin_cos());
        let across = (1.0 - height * height).sqrt();
        self.center + DVec3::new(across * cos, height, across * sin) * distance
    }
}

/// Draws points from a region, evenly by area or volume.
pub trait Sampler {
    /// One attempt, which gives a usable point that passes the filter and is reachable if that was asked, or `None`.
    ///
    /// The point may lie outside the ring, which the caller tests. A point gets 30 attempts, so most must succeed
    /// however small, thin or sparse the region is. Draws never depend on whether the index is ready.
    fn draw(&mut self, rng: &mut Rng, budget: &mut Budget) -> Result<Option<DVec3>, Stop>;
}

/// Somewhere an agent can move: immutable once made, apart from an index that is added once.
pub trait Space: Send + Sync {
    /// What it can be asked.
    fn abilities(&self) -> Abilities;

    /// A box around all usable points that the map describes.
    fn bounds(&self) -> Bounds;

    /// The snap for requests that give none, from the agent's size.
    fn default_snap(&self) -> Snap;

    /// A start and a goal, well apart, with a complete path under the default filter. `None` if nothing is usable.
    fn example(&self) -> Option<(DVec3, DVec3)>;

    /// Heap bytes held now, the index included.
    fn memory_bytes(&self) -> usize;

    /// Builds whatever makes searches faster, while queries go on. The index may add `allowance` bytes to
    /// [`Space::memory_bytes`]. Returns `false`, and keeps nothing, if that is too little.
    fn build_index(&self, _allowance: usize, _budget: &mut Budget) -> Result<bool, Interrupted> {
        Ok(true)
    }

    /// Whether a filter has come into steady use that [`Space::customize`] would make faster. It is asked several
    /// times a second.
    fn wants_customizing(&self) -> bool {
        false
    }

    /// Adapts the index to the costs of `filter`, for good, or without one to those in steady use. `allowance` and
    /// the result are as for [`Space::build_index`]. Whatever the result, the wish for those costs is gone.
    fn customize(
        &self,
        _filter: Option<&Filter>,
        _allowance: usize,
        _budget: &mut Budget,
    ) -> Result<bool, Interrupted> {
        Ok(true)
    }

    /// Starts reading what it takes to snap both `ends`, so that the waits for memory overlap. It changes no answer.
    fn prefetch_snaps(&self, _ends: [DVec3; 2], _snap: &Snap) {}

    /// The usable point nearest `point`, within `snap`, that `filter` allows and that can be reached from
    /// `reachable_from` if that is given. A point that is already usable keeps its place in plan view.
    fn snap(
        &self,
        point: DVec3,
        snap: &Snap,
        filter: &Filter,
        reachable_from: Option<Location>,
        budget: &mut Budget,
    ) -> Result<Option<Location>, Stop>;

    /// The cheapest route between two locations that were snapped under the same filter.
    fn search(&self, search: &Search, filter: &Filter, budget: &mut Budget) -> Result<Found, Stop>;

    /// Moves straight towards `goal` until something is in the way. Links are not taken. On the ground the move
    /// follows the floor and ignores the height of `goal`.
    ///
    /// A ray from a route's point along its next segment is clear, unless that segment is a link.
    fn raycast(&self, start: Location, goal: DVec3, filter: &Filter, budget: &mut Budget) -> Result<Ray, Interrupted>;

    /// Moves towards `goal`, sliding along walls, and returns where the move ends.
    fn slide(
        &self,
        start: Location,
        goal: DVec3,
        filter: &Filter,
        budget: &mut Budget,
    ) -> Result<Location, Interrupted> {
        Ok(self.raycast(start, goal, filter, budget)?.end)
    }

    /// Whether it applies the cost of `zone` by itself, when a filter names that.
    fn charges(&self, _zone: &Arc<Zone>) -> bool {
        false
    }

    /// The area in plan view of the ground that is joined to `location`, where that is known.
    fn area_around(&self, _location: Location) -> f64 {
        f64::INFINITY
    }

    /// Each direction of each of its jumps, teleports and lifts.
    fn links(&self) -> Vec<PlacedLink> {
        Vec::new()
    }

    /// The surfaces that it has, in the order of [`Surface::ALL`].
    fn surfaces(&self) -> Vec<Surface> {
        if self.abilities().mode.is_volume() { Vec::new() } else { vec![Surface::Ground] }
    }

    /// The surfaces along a walked segment of a route, each with the point at which it ends. The last is `to`.
    fn surfaces_along(
        &self,
        _from: Location,
        to: Location,
        _filter: &Filter,
        _budget: &mut Budget,
    ) -> Result<Vec<(Surface, Location)>, Interrupted> {
        Ok(vec![(Surface::Ground, to)])
    }

    /// The height of every floor over or under `point`, lowest first, once each.
    fn heights(&self, point: DVec3) -> Vec<f64>;

    /// For pictures: the highest floor that is no higher than `point`. In flight, `point` itself if it is free.
    fn floor_under(&self, point: DVec3) -> Option<Floor>;

    /// Prepares to draw random points from `region`.
    fn sampler<'a>(
        &'a self,
        region: &Region,
        filter: &'a Filter,
        budget: &mut Budget,
    ) -> Result<Box<dyn Sampler + 'a>, Stop>;
}

/// The methods of a [`Space`] that wraps the one in its field `inner`, and changes nothing about these.
macro_rules! forward_to_inner {
    () => {
        fn abilities(&self) -> $crate::space::Abilities {
            self.inner.abilities()
        }

        fn bounds(&self) -> $crate::geometry::Bounds {
            self.inner.bounds()
        }

        fn default_snap(&self) -> $crate::space::Snap {
            self.inner.default_snap()
        }

        fn example(&self) -> Option<(glam::DVec3, glam::DVec3)> {
            self.inner.example()
        }

        fn prefetch_snaps(&self, ends: [glam::DVec3; 2], snap: &$crate::space::Snap) {
            self.inner.prefetch_snaps(ends, snap);
        }

        fn charges(&self, zone: &std::sync::Arc<$crate::space::Zone>) -> bool {
            self.inner.charges(zone)
        }

        fn area_around(&self, location: Location) -> f64 {
            self.inner.area_around(location)
        }

        fn surfaces_along(
            &self,
            from: Location,
            to: Location,
            filter: &Filter,
            budget: &mut Budget,
        ) -> Result<Vec<($crate::space::Surface, Location)>, Interrupted> {
            self.inner.surfaces_along(from, to, filter, budget)
        }

        fn heights(&self, point: glam::DVec3) -> Vec<f64> {
            self.inner.heights(point)
        }
    };
}
pub(crate) use forward_to_inner;
