//! The mesh as one request sees it: with its costs, and with its avoid shapes cut out.

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};

use super::carving::Carving;
use super::cells::{MAX_TERRAINS, Portal, Way};
use super::{Mesh, plane};
use crate::budget::{Budget, Interrupted};
use crate::geometry::Bounds;
use crate::space::{Filter, Location};

/// The cost of a cell that cannot be entered.
pub(super) const CLOSED: f32 = f32::INFINITY;

/// The cost of each of a mesh's terrains.
pub(super) type Costs = [f32; MAX_TERRAINS];

/// A request's cost, within what sums in `f32` can bear.
pub(super) fn bounded_cost(cost: f64) -> f32 {
    cost.clamp(1e-6, 1e9) as f32
}

/// A point and the cell that holds it. Unlike a [`Location`], it means something to one [`Ground`] only.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Spot {
    pub(super) cell: u32,
    pub(super) point: DVec3,
}

pub(super) struct Ground<'a> {
    pub(super) mesh: &'a Mesh,
    pub(super) costs: Costs,
    is_restricted: bool,
    carving: Option<Box<Carving<'a>>>,
}

impl<'a> Ground<'a> {
    /// Applies the filter's surfaces, and leaves out its shapes.
    pub(super) fn plain(mesh: &'a Mesh, filter: &Filter) -> Self {
        let mut costs = [CLOSED; MAX_TERRAINS];
        for (cost, terrain) in costs.iter_mut().zip(&mesh.cells.terrains) {
            if !filter.excludes(terrain.surface) {
                *cost = filter.cost(terrain.surface).map_or(terrain.cost, bounded_cost);
            }
        }
        let is_restricted = costs[..mesh.cells.terrains.len()].contains(&CLOSED);
        Self { mesh, costs, is_restricted, carving: None }
    }

    /// Applies the whole filter, as far as it bears on `window`.
    pub(super) fn carved(
        mesh: &'a Mesh,
        filter: &Filter,
        window: Bounds,
        budget: &mut Budget,
    ) -> Result<Self, Interrupted> {
        let mut ground = Self::plain(mesh, filter);
        if !filter.avoid.is_empty() {
            ground.carving = Carving::new(mesh, &filter.avoid, window, budget)?.map(Box::new);
            ground.is_restricted |= ground.carving.as_ref().is_some_and(|carving| carving.closes_cells);
        }
        Ok(ground)
    }

    /// Whether anything is closed, so that islands no longer say what can be reached.
    pub(super) fn is_restricted(&self) -> bool {
        self.is_restricted
    }

    /// The lowest cost of any polygon.
    pub(super) fn cheapest_walk(&self) -> f32 {
        self.costs[..self.mesh.cells.ground_terrains].iter().copied().fold(CLOSED, f32::min)
    }

    /// The lowest cost of any cell.
    pub(super) fn cheapest(&self) -> f32 {
        self.costs[..self.mesh.cells.terrains.len()].iter().copied().fold(CLOSED, f32::min)
    }

    #[inline]
    pub(super) fn cost(&self, cell: u32) -> f32 {
        match &self.carving {
            None => self.costs[self.mesh.cells.terrain_index(cell)],
            Some(carving) => self.costs[self.mesh.cells.terrain_index(carving.source(cell))] * carving.factor(cell),
        }
    }

    #[inline]
    pub(super) fn is_open(&self, cell: u32) -> bool {
        self.cost(cell) != CLOSED
    }

    /// Whether `portal` leads on foot to a cell that costs no more than `ceiling`.
    #[inline]
    pub(super) fn walks(&self, portal: &Portal, ceiling: f32) -> bool {
        portal.way == Way::Edge && self.cost(portal.to) <= ceiling
    }

    #[inline]
    pub(super) fn portals(&self, cell: u32) -> &[Portal] {
        match &self.carving {
            None => self.mesh.cells.portals(cell),
            Some(carving) => carving.portals(cell),
        }
    }

    #[inline]
    pub(super) fn vertex(&self, vertex: u32) -> DVec3 {
        match &self.carving {
            None => self.mesh.cells.vertex(vertex),
            Some(carving) => carving.vertex(vertex),
        }
    }

    /// The left and right ends of a portal, in plan view.
    #[inline]
    pub(super) fn ends(&self, portal: &Portal) -> (DVec2, DVec2) {
        (self.vertex(portal.left).xz(), self.vertex(portal.right).xz())
    }

    #[inline]
    pub(super) fn gate(&self, gate: u32) -> Vec3 {
        match &self.carving {
            None => self.mesh.cells.gates[gate as usize],
            Some(carving) => carving.gate(gate),
        }
    }

    pub(super) fn gate_count(&self) -> usize {
        self.carving.as_ref().map_or(self.mesh.cells.gates.len(), |carving| carving.gate_count())
    }

    #[inline]
    pub(super) fn outline(&self, cell: u32) -> impl DoubleEndedIterator<Item = DVec2> + Clone {
        let corners = match &self.carving {
            None => self.mesh.cells.corners(cell),
            Some(carving) => carving.corners(cell),
        };
        corners.iter().map(|&vertex| self.vertex(vertex).xz())
    }

    /// The cell of the mesh that `cell` is, or was cut from.
    #[inline]
    pub(super) fn source(&self, cell: u32) -> u32 {
        self.carving.as_ref().map_or(cell, |carving| carving.source(cell))
    }

    /// The open cells that make up `polygon`.
    #[inline]
    pub(super) fn open_cells(&self, polygon: u32) -> impl Iterator<Item = u32> {
        let offcuts = self.carving.as_ref().map_or(&[][..], |carving| carving.offcuts(polygon));
        std::iter::once(polygon).chain(offcuts.iter().copied()).filter(|&cell| self.is_open(cell))
    }

    /// The point of `cell` nearest `point`. One that is only a rounding error outside stays where it is.
    #[inline]
    pub(super) fn nearest(&self, cell: u32, point: DVec2) -> DVec2 {
        let nearest = plane::nearest_in(self.outline(cell), point);
        if nearest.distance_squared(point) <= (self.mesh.tolerance / 2.0).powi(2) { point } else { nearest }
    }

    /// `point`, which is in `cell`, at the height of the ground.
    pub(super) fn spot(&self, cell: u32, point: DVec2) -> Spot {
        Spot { cell, point: self.mesh.cells.on_ground(self.source(cell), point) }
    }

    /// `None` if the location's polygon is closed.
    pub(super) fn spot_of(&self, location: Location) -> Option<Spot> {
        let point = location.point;
        let gap = |cell| plane::nearest_in(self.outline(cell), point.xz()).distance_squared(point.xz());
        let cells = self.open_cells(location.node as u32);
        cells.min_by(|&a, &b| gap(a).total_cmp(&gap(b))).map(|cell| Spot { cell, point })
    }

    pub(super) fn location(&self, spot: Spot) -> Location {
        Location { point: spot.point, node: self.source(spot.cell).into() }
    }
}
