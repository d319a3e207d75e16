//! Navigation meshes: convex polygons of ground, joined at their edges and by off-mesh connections.
//!
//! `build` checks [`Tile`]s and flattens them into `cells`. Each request sees those through a `view`, which adds its
//! costs and cuts its avoid shapes out. `search` picks a corridor of cells, through a `hierarchy` on a
//! large mesh, and `answer` pulls a line taut through it
//! and lays that line on the ground.

mod amphibious;
mod answer;
mod build;
mod cells;
mod charges;
mod clusters;
mod components;
mod hierarchy;
mod plane;
mod search;
#[cfg(test)]
mod tests;
mod tile;
mod view;

use std::fmt;
use std::sync::{Arc, OnceLock};

pub use amphibious::AmphibiousMesh;
pub use build::MeshBuilder;
pub use build::check::MeshError;
pub use components::Component;
use glam::{DVec3, Vec3Swizzles};
pub use tile::{Agent, AreaType, Connection, Corner, Neighbour, Polygon, Side, Tile};

use self::answer::{ray, route, sample, snap};
use self::cells::{Cells, Portal, Way};
use self::charges::{Charges, Factors};
use self::clusters::Clusters;
use self::components::Components;
use self::hierarchy::Hierarchy;
use self::search::landmarks::Landmarks;
use self::search::reach::Reach;
use self::view::View;
use crate::budget::{Budget, Interrupted, Stop};
use crate::bvh::Bvh;
use crate::geometry::Bounds;
use crate::space::{
    Abilities, Filter, Floor, Found, Location, PlacedLink, Ray, Region, Sampler, Search, Snap, Space, Surface,
    TravelMode, Zone,
};

/// Walkable ground, checked and linked.
pub struct Mesh {
    agent: Agent,
    cells: Cells,
    bvh: Bvh,
    components: Components,
    bounds: Bounds,
    /// Points closer than this in plan view are one point. It covers the rounding of `f32` coordinates.
    tolerance: f64,
    surface_tolerance: f64,
    /// The plan area of each polygon and all before it.
    running_area: Vec<f64>,
    example: Option<(DVec3, DVec3)>,
    surfaces: Vec<Surface>,
    clusters: Clusters,
    thresholds: Thresholds,
    index: OnceLock<Index>,
    charges: Vec<Charges>,
}

enum Index {
    /// A table for each of a few sets of costs.
    Landmarks(Vec<Landmarks>),
    Hierarchy(Box<Hierarchy>),
}

impl Index {
    fn memory_bytes(&self) -> usize {
        match self {
            Self::Landmarks(tables) => tables.iter().map(Landmarks::memory_bytes).sum(),
            Self::Hierarchy(hierarchy) => hierarchy.memory_bytes(),
        }
    }
}

/// The sizes at which one search takes over from another. Tests lower them, to reach the code for large meshes.
#[derive(Clone, Copy, Debug)]
pub struct Thresholds {
    /// Paths up to this long, over ground of one cost, are the true shortest in plan view.
    pub exact_length: f64,
    /// The most polygons in a cluster. It is a power of two.
    pub cluster_polygons: usize,
    /// A mesh with this many is indexed by a hierarchy, and a smaller one by landmarks.
    pub hierarchy_polygons: usize,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self { exact_length: 100.0, cluster_polygons: 64, hierarchy_polygons: 100_000 }
    }
}

/// One polygon, for drawing.
#[derive(Clone, Debug, PartialEq)]
pub struct Outline {
    /// Its corners, in order round it.
    pub corners: Vec<DVec3>,
    /// The kind of ground.
    pub surface: Surface,
    /// An index into [`Mesh::components`].
    pub component: usize,
}

impl Mesh {
    /// Checks and links `tiles`.
    pub fn new(agent: Agent, tiles: &[Tile]) -> Result<Self, MeshError> {
        let mut builder = MeshBuilder::new(agent)?;
        tiles.iter().try_for_each(|tile| builder.add(tile))?;
        Ok(builder.finish())
    }

    /// Sets how far a surface line may stray from the ground in height, in place of half the agent's climb.
    #[must_use]
    pub fn with_surface_tolerance(self, surface_tolerance: f64) -> Self {
        Self { surface_tolerance, ..self }
    }

    /// Resolves those of `zones` that are large and costly, so that naming one costs a query little.
    #[must_use]
    pub fn with_zones<'a>(self, zones: impl IntoIterator<Item = &'a Arc<Zone>>) -> Self {
        Self { charges: zones.into_iter().filter_map(|zone| Charges::new(&self, zone)).collect(), ..self }
    }

    /// How many polygons are in use.
    pub fn polygon_count(&self) -> usize {
        self.cells.polygon_count as usize
    }

    /// The stretches of ground that can be crossed without a connection, largest first.
    pub fn components(&self) -> &[Component] {
        &self.components.list
    }

    /// The index in [`Mesh::components`] of the one that holds `location`.
    pub fn component_of(&self, location: Location) -> usize {
        self.cells.component(location.node as u32) as usize
    }

    fn is_large(&self) -> bool {
        self.polygon_count() >= self.thresholds.hierarchy_polygons
    }

    /// Starts reading the cluster that holds `cell`.
    fn prefetch_cluster(&self, cell: u32) {
        let cluster = self.cells.cluster(cell);
        let mut runs = self.bvh.order().chunks(self.thresholds.cluster_polygons);
        self.cells.prefetch_cluster(runs.nth(self.clusters.get(cluster).run as usize).unwrap_or_default(), cluster);
    }

    fn hierarchy(&self) -> Option<&Hierarchy> {
        match self.index.get()? {
            Index::Hierarchy(hierarchy) => Some(hierarchy),
            Index::Landmarks(_) => None,
        }
    }

    /// Its own, and that of each zone.
    fn hierarchies(&self) -> impl Iterator<Item = &Hierarchy> {
        self.hierarchy().into_iter().chain(self.charges.iter().filter_map(|charges| charges.hierarchy.get()))
    }

    /// Every polygon in use.
    pub fn outlines(&self) -> impl Iterator<Item = Outline> {
        (0..self.cells.polygon_count).map(|polygon| Outline {
            corners: self.cells.outline(polygon).collect(),
            surface: self.cells.area_type(polygon).surface,
            component: self.cells.component(polygon) as usize,
        })
    }
}

impl fmt::Debug for Mesh {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Mesh of {} polygons in {} components", self.polygon_count(), self.components().len())
    }
}

impl Space for Mesh {
    fn abilities(&self) -> Abilities {
        Abilities { mode: TravelMode::Ground, grid_lines: false, surfaces: true }
    }

    fn bounds(&self) -> Bounds {
        self.bounds
    }

    fn default_snap(&self) -> Snap {
        let Agent { height, radius, climb } = self.agent;
        Snap {
            radius: (2.0 * height).max(4.0 * radius).into(),
            height: (2.5 * height).max(2.0 * climb).into(),
            ignore_height: false,
        }
    }

    fn example(&self) -> Option<(DVec3, DVec3)> {
        self.example
    }

    fn memory_bytes(&self) -> usize {
        self.cells.memory_bytes()
            + self.bvh.memory_bytes()
            + self.components.memory_bytes()
            + size_of_val(&*self.running_area)
            + self.clusters.memory_bytes()
            + self.charges.iter().map(Charges::memory_bytes).sum::<usize>()
            + self.index.get().map_or(0, Index::memory_bytes)
    }

    fn build_index(&self, allowance: usize, budget: &mut Budget) -> Result<bool, Interrupted> {
        let ceiling = self.memory_bytes().saturating_add(allowance);
        if self.index.get().is_none() {
            let index = match if self.is_large() { Hierarchy::build(self, Factors::default(), budget)? } else { None } {
                Some(hierarchy) => Index::Hierarchy(Box::new(hierarchy)),
                None => Index::Landmarks(Landmarks::index(self, budget)?),
            };
            if index.memory_bytes() > allowance {
                return Ok(false);
            }
            self.index.get_or_init(|| index);
        }
        for charges in self.charges.iter().filter(|charges| charges.hierarchy.get().is_none()) {
            // It will weigh what the mesh's own does.
            let Some(own) = self.hierarchy() else { break };
            if self.memory_bytes() + own.memory_bytes() > ceiling {
                return Ok(false);
            }
            if let Some(hierarchy) = Hierarchy::build(self, charges.factors.clone(), budget)? {
                charges.hierarchy.get_or_init(|| hierarchy);
            }
        }
        Ok(true)
    }

    fn wants_customizing(&self) -> bool {
        self.hierarchies().any(Hierarchy::wants_customizing)
    }

    fn customize(&self, filter: Option<&Filter>, allowance: usize, budget: &mut Budget) -> Result<bool, Interrupted> {
        let costs = filter.map(|filter| View::plain(self, filter).costs);
        let hierarchy =
            if filter.is_some() { self.hierarchy() } else { self.hierarchies().find(|it| it.wants_customizing()) };
        hierarchy.map_or(Ok(true), |hierarchy| hierarchy.customize(self, costs.as_ref(), allowance, budget))
    }

    fn charges(&self, zone: &Arc<Zone>) -> bool {
        self.charges.iter().any(|charges| charges.zone == *zone)
    }

    fn links(&self) -> Vec<PlacedLink> {
        let end = |portal: &Portal| Location { point: self.cells.vertex(portal.left), node: portal.to.into() };
        let mut links = Vec::new();
        for cell in self.cells.connections() {
            let (portals, surface) = (self.cells.portals(cell), self.cells.area_type(cell).surface);
            for entry in portals.iter().filter(|portal| portal.way != Way::With) {
                let exits = portals.iter().filter(|exit| exit.way != Way::Against && exit.left != entry.left);
                links.extend(exits.map(|exit| PlacedLink { from: end(entry), to: end(exit), surface }));
            }
        }
        links
    }

    fn area_around(&self, location: Location) -> f64 {
        self.components()[self.component_of(location)].area
    }

    fn prefetch_snaps(&self, ends: [DVec3; 2], snap: &Snap) {
        // A small mesh is in the processor's cache anyway.
        if self.is_large() {
            snap::prefetch(self, ends, snap);
        }
    }

    fn snap(
        &self,
        point: DVec3,
        snap: &Snap,
        filter: &Filter,
        reachable_from: Option<Location>,
        budget: &mut Budget,
    ) -> Result<Option<Location>, Stop> {
        // A shape far from the point can still cut it off.
        let window = if reachable_from.is_some() { self.bounds } else { snap::window(point, snap) };
        let view = View::carved(self, filter, window, budget)?;
        let mut reach = reachable_from.map(|from| Reach::new(&view, from));
        Ok(snap::snap(&view, point, snap, reach.as_mut(), budget)?.map(|spot| view.location(spot)))
    }

    fn search(&self, search: &Search, filter: &Filter, budget: &mut Budget) -> Result<Found, Stop> {
        route::find(self, None, search, filter, budget)
    }

    fn raycast(&self, start: Location, goal: DVec3, filter: &Filter, budget: &mut Budget) -> Result<Ray, Interrupted> {
        let window = snap::column(Bounds::around([start.point, goal]));
        ray::cast(&View::carved(self, filter, window, budget)?, start, goal.xz(), budget)
    }

    fn slide(
        &self,
        start: Location,
        goal: DVec3,
        filter: &Filter,
        budget: &mut Budget,
    ) -> Result<Location, Interrupted> {
        // A slide only ever gets nearer to its goal.
        let window = snap::column(Bounds::around([goal]).grown(start.point.xz().distance(goal.xz())));
        ray::slide(&View::carved(self, filter, window, budget)?, start, goal.xz(), budget)
    }

    fn surfaces(&self) -> Vec<Surface> {
        self.surfaces.clone()
    }

    fn surfaces_along(
        &self,
        from: Location,
        to: Location,
        filter: &Filter,
        budget: &mut Budget,
    ) -> Result<Vec<(Surface, Location)>, Interrupted> {
        ray::surfaces(&View::plain(self, filter), [from, to], filter, budget)
    }

    fn heights(&self, point: DVec3) -> Vec<f64> {
        snap::heights(self, point)
    }

    fn floor_under(&self, point: DVec3) -> Option<Floor> {
        snap::floor_under(self, point)
    }

    fn sampler<'a>(
        &'a self,
        region: &Region,
        filter: &'a Filter,
        budget: &mut Budget,
    ) -> Result<Box<dyn Sampler + 'a>, Stop> {
        Ok(Box::new(sample::MeshSampler::new(self, region, filter, budget)?))
    }
}
