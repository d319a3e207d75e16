//! The mesh as one request sees it: with its costs, and with its avoid shapes cut out.

mod carving;
pub(super) mod footprint;

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};

use crate::budget::{Budget, Interrupted};
use crate::geometry::Bounds;
use crate::mesh::cells::{CLOSED, Costs, MAX_AREA_TYPES, Portal, Way, bounded_cost};
use crate::mesh::charges::Charges;
use crate::mesh::hierarchy::Hierarchy;
use crate::mesh::view::carving::Carving;
use crate::mesh::{Mesh, plane};
use crate::space::{Filter, Location, Surface};

/// A point and the cell that holds it. Unlike a [`Location`], it means something to one [`View`] only.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Spot {
    pub(crate) cell: u32,
    pub(crate) point: DVec3,
}

pub(crate) struct View<'a> {
    pub(crate) mesh: &'a Mesh,
    pub(crate) costs: Costs,
    is_restricted: bool,
    /// Polygons of more degrees than this have this factor.
    slope: Option<(u8, f32)>,
    /// Those of the filter's zones.
    charges: Vec<&'a Charges>,
    carving: Option<Box<Carving<'a>>>,
}

impl<'a> View<'a> {
    /// Applies the filter's surfaces, and leaves out its shapes.
    pub(crate) fn plain(mesh: &'a Mesh, filter: &Filter) -> Self {
        let mut costs = [CLOSED; MAX_AREA_TYPES];
        for (index, (cost, area_type)) in costs.iter_mut().zip(&mesh.cells.area_types).enumerate() {
            let called = if mesh.cells.called_slime.contains(&index) { Surface::Slime } else { area_type.surface };
            if !filter.excludes(area_type.surface) && !filter.excludes(called) {
                *cost = filter.cost(area_type.surface).or(filter.cost(called)).map_or(area_type.cost, bounded_cost);
            }
        }
        let slope =
            filter.slope.filter(|slope| slope.cost > 1.0).map(|slope| (slope.degrees as u8, bounded_cost(slope.cost)));
        let is_restricted = costs[..mesh.cells.area_types.len()].contains(&CLOSED);
        let charges = mesh.charges.iter().filter(|charges| filter.zones.contains(&charges.zone)).collect();
        Self { mesh, costs, is_restricted, slope, charges, carving: None }
    }

    /// Applies the whole filter, as far as it bears on `window`.
    pub(crate) fn carved(
        mesh: &'a Mesh,
        filter: &Filter,
        window: Bounds,
        budget: &mut Budget,
    ) -> Result<Self, Interrupted> {
        let mut view = Self::plain(mesh, filter);
        if !filter.avoid.is_empty() {
            view.carving = Carving::new(mesh, &filter.avoid, window, budget)?.map(Box::new);
            view.is_restricted |= view.has_obstacles();
        }
        Ok(view)
    }

    /// Whether anything is closed, so that components no longer say what can be reached.
    pub(crate) fn is_restricted(&self) -> bool {
        self.is_restricted
    }

    /// Whether a shape closes anything, so that clusters no longer say what can be reached.
    pub(crate) fn has_obstacles(&self) -> bool {
        self.carving.as_ref().is_some_and(|carving| carving.closes_cells)
    }

    /// The lowest cost of any polygon.
    pub(crate) fn cheapest_walk(&self) -> f32 {
        self.costs[..self.mesh.cells.ground_area_types].iter().copied().fold(CLOSED, f32::min)
    }

    /// The lowest cost of any cell.
    pub(crate) fn cheapest(&self) -> f32 {
        self.costs[..self.mesh.cells.area_types.len()].iter().copied().fold(CLOSED, f32::min)
    }

    #[inline(always)]
    pub(crate) fn cost(&self, cell: u32) -> f32 {
        match &self.carving {
            None => self.uncarved_cost(cell),
            Some(carving) => self.uncarved_cost(carving.source(cell)) * carving.factor(cell),
        }
    }

    #[inline(always)]
    fn uncarved_cost(&self, cell: u32) -> f32 {
        let cost = match self.slope {
            Some((degrees, factor)) if self.mesh.cells.list[cell as usize].degrees > degrees => {
                self.area_cost(cell) * factor
            }
            _ => self.area_cost(cell),
        };
        if self.charges.is_empty() {
            cost
        } else {
            cost * self.charges.iter().map(|it| it.factors.of(cell)).fold(1.0, f32::max)
        }
    }

    /// The cost of a cell of the mesh itself, whatever its slope and the shapes on it.
    #[inline(always)]
    pub(crate) fn area_cost(&self, cell: u32) -> f32 {
        self.costs[self.mesh.cells.area_type_index(cell)]
    }

    /// Whether any shape lies on its ground.
    pub(crate) fn is_carved(&self) -> bool {
        self.carving.is_some()
    }

    /// That of its first zone which has one, or else the mesh's own.
    pub(crate) fn hierarchy(&self) -> Option<&'a Hierarchy> {
        self.charges.iter().find_map(|charges| charges.hierarchy.get()).or(self.mesh.hierarchy())
    }

    /// Whether costs can differ within a cluster in a way that its hierarchy knows nothing of.
    pub(crate) fn has_local_costs(&self) -> bool {
        let knows_charges = matches!(self.charges[..], [only] if only.hierarchy.get().is_some());
        self.is_carved() || self.slope.is_some() || !(self.charges.is_empty() || knows_charges)
    }

    /// Whether some open ground costs more than other.
    pub(crate) fn has_uneven_costs(&self) -> bool {
        self.has_local_costs()
            || !self.charges.is_empty()
            || self.costs.iter().any(|&cost| cost != CLOSED && cost != self.cheapest())
    }

    #[inline(always)]
    pub(crate) fn is_open(&self, cell: u32) -> bool {
        self.cost(cell) != CLOSED
    }

    /// Whether `portal` leads on foot to a cell that costs no more than `ceiling`.
    #[inline(always)]
    pub(crate) fn walks(&self, portal: &Portal, ceiling: f32) -> bool {
        portal.way == Way::Edge && self.cost(portal.to) <= ceiling
    }

    #[inline(always)]
    pub(crate) fn portals(&self, cell: u32) -> &[Portal] {
        match &self.carving {
            None => self.mesh.cells.portals(cell),
            Some(carving) => carving.portals(cell),
        }
    }

    #[inline(always)]
    pub(crate) fn vertex(&self, vertex: u32) -> DVec3 {
        match &self.carving {
            None => self.mesh.cells.vertex(vertex),
            Some(carving) => carving.vertex(vertex),
        }
    }

    /// The left and right ends of a portal, in plan view.
    #[inline(always)]
    pub(crate) fn ends(&self, portal: &Portal) -> (DVec2, DVec2) {
        (self.vertex(portal.left).xz(), self.vertex(portal.right).xz())
    }

    #[inline]
    pub(crate) fn gate(&self, gate: u32) -> Vec3 {
        match &self.carving {
            None => self.mesh.cells.gates[gate as usize],
            Some(carving) => carving.gate(gate),
        }
    }

    pub(crate) fn gate_count(&self) -> usize {
        self.carving.as_ref().map_or(self.mesh.cells.gates.len(), |carving| carving.gate_count())
    }

    #[inline(always)]
    pub(crate) fn outline(&self, cell: u32) -> impl DoubleEndedIterator<Item = DVec2> + Clone {
        let corners = match &self.carving {
            None => self.mesh.cells.corners(cell),
            Some(carving) => carving.corners(cell),
        };
        corners.iter().map(|&vertex| self.vertex(vertex).xz())
    }

    /// The cell of the mesh that `cell` is, or was cut from.
    #[inline(always)]
    pub(crate) fn source(&self, cell: u32) -> u32 {
        self.carving.as_ref().map_or(cell, |carving| carving.source(cell))
    }

    /// The open cells that make up `polygon`.
    #[inline]
    pub(crate) fn open_cells(&self, polygon: u32) -> impl Iterator<Item = u32> {
        let offcuts = self.carving.as_ref().map_or(&[][..], |carving| carving.offcuts(polygon));
        std::iter::once(polygon).chain(offcuts.iter().copied()).filter(|&cell| self.is_open(cell))
    }

    /// The point of `cell` nearest `point`. One that is only a rounding error outside stays where it is.
    #[inline]
    pub(crate) fn nearest(&self, cell: u32, point: DVec2) -> DVec2 {
        let nearest = plane::nearest_in(self.outline(cell), point);
        if nearest.distance_squared(point) <= (self.mesh.tolerance / 2.0).powi(2) { point } else { nearest }
    }

    /// `point`, which is in `cell`, at the height of the ground.
    pub(crate) fn spot(&self, cell: u32, point: DVec2) -> Spot {
        Spot { cell, point: self.mesh.cells.on_ground(self.source(cell), point) }
    }

    /// `None` if the location's polygon is closed.
    pub(crate) fn spot_of(&self, location: Location) -> Option<Spot> {
        let point = location.point;
        let gap = |cell| plane::nearest_in(self.outline(cell), point.xz()).distance_squared(point.xz());
        let cells = self.open_cells(location.node as u32);
        cells.min_by(|&a, &b| gap(a).total_cmp(&gap(b))).map(|cell| Spot { cell, point })
    }

    pub(crate) fn location(&self, spot: Spot) -> Location {
        Location { point: spot.point, node: self.source(spot.cell).into() }
    }
}
