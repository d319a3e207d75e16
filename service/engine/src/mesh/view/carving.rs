//! Cuts a request's avoid shapes out of the polygons that they touch, without changing the mesh.
//!
//! The pieces are convex cells with portals like any other, so searches, rays and snaps need no rules for shapes.
//! New cells, vertices and gates are numbered on from the mesh's own.

use glam::{DVec3, Vec3, Vec3Swizzles};
use rustc_hash::FxHashMap;

use crate::budget::{Budget, Interrupted};
use crate::geometry::Bounds;
use crate::mesh::cells::{self, CLOSED, Cells, Portal, Way, bounded_cost};
use crate::mesh::view::footprint::{self, HalfPlane};
use crate::mesh::{Mesh, plane};
use crate::space::Avoid;

/// A vertex this near a cut lies on it.
const ON_CUT: f64 = 1e-7;

/// A cell that is new, or whose outline or portals have changed.
#[derive(Clone, Debug, Default)]
struct Piece {
    corners: Vec<u32>,
    portals: Vec<Portal>,
}

pub(crate) struct Carving<'a> {
    cells: &'a Cells,
    pieces: FxHashMap<u32, Piece>,
    /// The polygon that each new cell was cut from.
    sources: Vec<u32>,
    /// The new cells cut from each polygon. One more piece keeps the polygon's number.
    offcuts: FxHashMap<u32, Vec<u32>>,
    /// What shapes multiply the cost of cells by.
    factors: FxHashMap<u32, f32>,
    vertices: Vec<DVec3>,
    gates: Vec<Vec3>,
    pub(crate) closes_cells: bool,
}

impl<'a> Carving<'a> {
    /// `None` if no shape covers any ground in `window`.
    pub(crate) fn new(
        mesh: &'a Mesh,
        shapes: &[Avoid],
        window: Bounds,
        budget: &mut Budget,
    ) -> Result<Option<Self>, Interrupted> {
        let mut carving = Self {
            cells: &mesh.cells,
            pieces: FxHashMap::default(),
            sources: Vec::new(),
            offcuts: FxHashMap::default(),
            factors: FxHashMap::default(),
            vertices: Vec::new(),
            gates: Vec::new(),
            closes_cells: false,
        };
        let window = window.grown(footprint::margin(mesh));
        for Avoid { shape, cost } in shapes {
            let bounds = shape.bounds().grown(footprint::margin(mesh));
            let factor = cost.map_or(CLOSED, bounded_cost);
            if !bounds.touches(&window) {
                continue;
            }
            mesh.bvh.overlapping(bounds.overlap(window), |polygon| {
                budget.tick(10)?;
                let Some(sides) = footprint::footprint(mesh, polygon, shape) else { return Ok(()) };
                let cells: Vec<u32> = carving.offcuts(polygon).iter().copied().chain([polygon]).collect();
                cells.into_iter().try_for_each(|cell| carving.cover(cell, &sides, factor, budget))
            })?;
            for connection in mesh.cells.connections() {
                budget.tick(1)?;
                let [start, end] = [0, 1].map(|end| mesh.cells.vertex(mesh.cells.corners(connection)[end]));
                if let Some((enter, leave)) = shape.clip(start, end) {
                    carving.raise(connection, 1.0 + (factor - 1.0) * ((leave - enter) as f32).max(f32::MIN_POSITIVE));
                }
            }
        }
        Ok((!carving.factors.is_empty()).then_some(carving))
    }

    pub(crate) fn source(&self, cell: u32) -> u32 {
        cell.checked_sub(self.cells.count()).map_or(cell, |new| self.sources[new as usize])
    }

    pub(crate) fn offcuts(&self, polygon: u32) -> &[u32] {
        self.offcuts.get(&polygon).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn factor(&self, cell: u32) -> f32 {
        self.factors.get(&cell).copied().unwrap_or(1.0)
    }

    pub(crate) fn corners(&self, cell: u32) -> &[u32] {
        self.pieces.get(&cell).map_or_else(|| self.cells.corners(cell), |piece| &piece.corners)
    }

    pub(crate) fn portals(&self, cell: u32) -> &[Portal] {
        self.pieces.get(&cell).map_or_else(|| self.cells.portals(cell), |piece| &piece.portals)
    }

    pub(crate) fn vertex(&self, vertex: u32) -> DVec3 {
        let new = (vertex as usize).checked_sub(self.cells.vertices.len());
        new.map_or_else(|| self.cells.vertex(vertex), |new| self.vertices[new])
    }

    pub(crate) fn gate(&self, gate: u32) -> Vec3 {
        let new = (gate as usize).checked_sub(self.cells.gates.len());
        new.map_or_else(|| self.cells.gates[gate as usize], |new| self.gates[new])
    }

    pub(crate) fn gate_count(&self) -> usize {
        self.cells.gates.len() + self.gates.len()
    }

    fn raise(&mut self, cell: u32, factor: f32) {
        self.factors.insert(cell, self.factor(cell).max(factor));
        self.closes_cells |= factor == CLOSED;
    }

    /// Trims `cell` to the part inside all of `sides`, and gives that part the factor.
    fn cover(&mut self, cell: u32, sides: &[HalfPlane], factor: f32, budget: &mut Budget) -> Result<(), Interrupted> {
        budget.tick(1)?;
        if self.factor(cell) >= factor || sides.iter().any(|side| !self.has_corner(cell, side, -1)) {
            return Ok(());
        }
        for side in sides {
            if !self.has_corner(cell, side, -1) {
                return Ok(());
            }
            if self.has_corner(cell, side, 1) {
                budget.tick(10)?;
                self.cut(cell, side);
            }
        }
        self.raise(cell, factor);
        Ok(())
    }

    /// 1 outside `side`, -1 inside and 0 on its boundary.
    fn sign(&self, vertex: u32, side: &HalfPlane) -> i8 {
        let excess = side.excess(self.vertex(vertex));
        i8::from(excess > ON_CUT) - i8::from(excess < -ON_CUT)
    }

    fn has_corner(&self, cell: u32, side: &HalfPlane, sign: i8) -> bool {
        self.corners(cell).iter().any(|&corner| self.sign(corner, side) == sign)
    }

    /// Moves the part of `cell` that is outside `side` to a new cell.
    fn cut(&mut self, cell: u32, side: &HalfPlane) {
        let source = self.source(cell);
        let offcut = self.cells.count() + self.sources.len() as u32;
        self.sources.push(source);
        self.offcuts.entry(source).or_default().push(offcut);
        if let Some(&factor) = self.factors.get(&cell) {
            self.factors.insert(offcut, factor);
        }
        let Piece { corners, portals } = std::mem::take(self.piece(cell));
        self.pieces.insert(offcut, Piece::default());
        let owner = |sign: i8| if sign < 0 { cell } else { offcut };

        let mut seam = Vec::new();
        for (a, b) in plane::edges(corners.into_iter()) {
            let sign = self.sign(b, side);
            let crossing = (self.sign(a, side) * sign < 0).then(|| self.add_crossing(a, b, side, source));
            if let Some(shared) = crossing.or((sign == 0).then_some(b)) {
                seam.push(shared);
                self.piece(cell).corners.push(shared);
                self.piece(offcut).corners.push(shared);
            }
            if sign != 0 {
                self.piece(owner(sign)).corners.push(b);
            }
        }

        for portal in portals {
            self.piece(portal.to).portals.retain(|back| back.first_gate != portal.first_gate);
            let (left, right) = (self.sign(portal.left, side), self.sign(portal.right, side));
            if left * right < 0 {
                let middle = self.add_crossing(portal.left, portal.right, side, source);
                self.open(owner(left), portal.to, portal.left, middle);
                self.open(owner(right), portal.to, middle, portal.right);
            } else {
                self.add_portal(owner(left + right), portal);
            }
        }

        let leftness = |vertex: u32| side.normal.perp_dot(self.vertex(vertex).xz());
        seam.sort_by(|&a, &b| leftness(a).total_cmp(&leftness(b)));
        if let [right, .., left] = seam[..] {
            self.open(cell, offcut, left, right);
        }
    }

    /// The piece for `cell`, which starts as a copy of the mesh's.
    fn piece(&mut self, cell: u32) -> &mut Piece {
        let copy = || Piece { corners: self.cells.corners(cell).to_vec(), portals: self.cells.portals(cell).to_vec() };
        self.pieces.entry(cell).or_insert_with(copy)
    }

    fn add_crossing(&mut self, a: u32, b: u32, side: &HalfPlane, polygon: u32) -> u32 {
        self.vertices.push(self.cells.on_ground(polygon, side.crossing(self.vertex(a), self.vertex(b)).xz()));
        (self.cells.vertices.len() + self.vertices.len() - 1) as u32
    }

    /// Makes a new opening between two cells.
    fn open(&mut self, from: u32, to: u32, left: u32, right: u32) {
        let gates = cells::spread_gates(self.vertex(left), self.vertex(right), self.cells.gate_spacing);
        let (first_gate, gate_count) = (self.gate_count() as u32, gates.len() as u8);
        self.gates.extend(gates);
        self.add_portal(from, Portal { left, right, to, first_gate, gate_count, way: Way::Edge });
    }

    fn add_portal(&mut self, from: u32, portal: Portal) {
        self.piece(from).portals.push(portal);
        self.piece(portal.to).portals.push(portal.reversed(from));
    }
}
