//! The free boxes as one request sees them: cut into pieces where its shapes reach into them.
//!
//! A cell is a whole box, numbered as in the tree, or a piece, numbered after the boxes. Pieces are cut only when
//! something looks at them.

use std::iter::successors;

use glam::DVec3;
use rustc_hash::FxHashMap;

use super::Voxels;
use super::boxes::{Corners, halves, meet_over_an_area};
use super::cost::{Surcharge, bounded_cost};
use super::landmarks::LandmarkDistances;
use crate::budget::{Budget, Interrupted};
use crate::geometry::Bounds;
use crate::space::{Filter, Shape};

/// Pieces at the surface of a sphere are at most this share of its radius,
const SPHERE_DETAIL: f64 = 1.0 / 4.0;
/// this share of the thickness of their box, so that tight places beside an obstacle stay open,
const BOX_DETAIL: f64 = 1.0 / 2.0;
/// and this share of their distance from a point of interest, so that it is not buried.
const FOCUS_DETAIL: f64 = 1.0 / 2.0;
/// Pieces are not cut finer for a sphere once there are this many, which bounds memory.
const MAX_PIECES: usize = 2_000_000;
/// How many margins a point must keep from a shape to be sure of lying in a passable piece.
pub(super) const SHAPE_CLEARANCE: f64 = 12.0;

/// What a cell turns out to be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    /// Holds the multiplier on length.
    Passable(f64),
    /// Partly inside an obstacle, and too small to cut.
    Grazed,
    /// Wholly inside an obstacle.
    Blocked,
    /// Holds the first of its two halves.
    Cut(u32),
}

struct Piece {
    bounds: Bounds,
    free_box: u32,
    /// The cell that it is a half of.
    parent: u32,
    kind: Option<Kind>,
}

pub(super) struct View<'a> {
    voxels: &'a Voxels,
    /// With the cost of each, which is infinite for an obstacle.
    shapes: Vec<(Shape, f64)>,
    focus: [DVec3; 2],
    /// Multiplies the size of the pieces at the surface of a sphere.
    scale: f64,
    /// What a piece that is partly inside an obstacle counts as.
    grazed: Kind,
    boxes: FxHashMap<u32, Kind>,
    pieces: Vec<Piece>,
}

impl<'a> View<'a> {
    /// Cells for a search between the two points of `focus`.
    pub(super) fn new(voxels: &'a Voxels, filter: &Filter, focus: [DVec3; 2]) -> Self {
        let padded = |shape| voxels.margin.pad(shape, 1.0);
        let shapes = filter.avoid.iter().map(|avoid| (padded(&avoid.shape), avoid.cost.unwrap_or(f64::INFINITY)));
        Self {
            voxels,
            shapes: shapes.collect(),
            focus,
            scale: 1.0,
            grazed: Kind::Grazed,
            boxes: FxHashMap::default(),
            pieces: Vec::new(),
        }
    }

    /// Cells for choosing points: they ignore costs, are finer, and keep `share` margins from obstacles.
    pub(super) fn around_obstacles(voxels: &'a Voxels, filter: &Filter, share: f64, focus: [DVec3; 2]) -> Self {
        let shapes = filter.obstacles().map(|shape| (voxels.margin.pad(shape, share), f64::INFINITY)).collect();
        Self { shapes, ..Self::new(voxels, &Filter::default(), focus) }.scaled(0.5)
    }

    /// Follows spheres with pieces `scale` times the usual size.
    pub(super) fn scaled(self, scale: f64) -> Self {
        Self { scale, ..self }
    }

    /// Opens the pieces that are only partly inside an obstacle. What cannot be reached then cannot be at any scale.
    pub(super) fn hopeful(self) -> Self {
        Self { grazed: Kind::Passable(1.0), ..self }
    }

    pub(super) fn bounds(&self, cell: u32) -> Bounds {
        self.piece(cell).map_or_else(|| self.voxels.tree.bounds(cell), |piece| piece.bounds)
    }

    #[inline]
    pub(super) fn corners(&self, cell: u32) -> Corners {
        match self.piece(cell) {
            Some(Piece { bounds, .. }) => Corners { min: bounds.min.as_vec3a(), max: bounds.max.as_vec3a() },
            None => self.voxels.tree.corners(cell),
        }
    }

    pub(super) fn kind(&mut self, cell: u32) -> Kind {
        if self.shapes.is_empty() {
            return Kind::Passable(1.0);
        }
        if let Some(known) = self.piece(cell).map_or_else(|| self.boxes.get(&cell).copied(), |piece| piece.kind) {
            return known;
        }
        let kind = self.examine(cell);
        match cell.checked_sub(self.voxels.tree.box_count()) {
            Some(piece) => self.pieces[piece as usize].kind = Some(kind),
            None => drop(self.boxes.insert(cell, kind)),
        }
        kind
    }

    pub(super) fn is_passable(&mut self, cell: u32) -> bool {
        matches!(self.kind(cell), Kind::Passable(_))
    }

    /// The multiplier on length in a passable cell.
    pub(super) fn cost(&mut self, cell: u32) -> f32 {
        if let Kind::Passable(cost) = self.kind(cell) { bounded_cost(cost) } else { 1.0 }
    }

    /// The uncut cell that holds `point`, which is in the cell `within`.
    pub(super) fn locate(&mut self, mut within: u32, point: DVec3) -> u32 {
        while let Kind::Cut(low) = self.kind(within) {
            within = low + u32::from(!self.bounds(low).contains(point));
        }
        within
    }

    /// The passable cells that share a face with `cell`. `buffer` holds them if the map does not.
    pub(super) fn neighbours<'b>(
        &mut self,
        cell: u32,
        buffer: &'b mut Vec<u32>,
        budget: &mut Budget,
    ) -> Result<&'b [u32], Interrupted>
    where
        'a: 'b,
    {
        let voxels = self.voxels;
        let free_box = self.free_box(cell);
        let beside = voxels.graph.neighbours(free_box);
        budget.tick(beside.len() as u32 / 4)?;
        if self.shapes.is_empty() {
            return Ok(beside);
        }
        buffer.clear();
        let bounds = self.bounds(cell);
        let surrounds = |other: Bounds| other.min.cmplt(bounds.min).all() && other.max.cmpgt(bounds.max).all();
        let mut ancestors = successors(Some(cell), |&cell| Some(self.piece(cell)?.parent));
        let (around, beside) = match ancestors.find(|&ancestor| surrounds(self.bounds(ancestor))) {
            Some(ancestor) => (ancestor, &[][..]),
            None => (free_box, beside),
        };
        for &other in beside.iter().chain([&around]) {
            self.uncut(other, &|part| meet_over_an_area(part, &bounds), budget, &mut |cell, part, kind| {
                if matches!(kind, Kind::Passable(_)) && voxels.margin.portal(&bounds, part).is_some() {
                    buffer.push(cell);
                }
            })?;
        }
        Ok(buffer)
    }

    /// Visits the uncut cells within `cell` that are `wanted`. Parts of an unwanted cell are not looked at.
    pub(super) fn uncut(
        &mut self,
        cell: u32,
        wanted: &impl Fn(&Bounds) -> bool,
        budget: &mut Budget,
        visit: &mut impl FnMut(u32, &Bounds, Kind),
    ) -> Result<(), Interrupted> {
        let bounds = self.bounds(cell);
        if wanted(&bounds) {
            budget.tick(1)?;
            match self.kind(cell) {
                Kind::Cut(low) => (low..low + 2).try_for_each(|half| self.uncut(half, wanted, budget, visit))?,
                kind => visit(cell, &bounds, kind),
            }
        }
        Ok(())
    }

    pub(super) fn surcharge(&self, target: DVec3) -> Surcharge {
        Surcharge::new(&self.shapes, target)
    }

    /// About the least length of a path from `cell` to the target of `landmark_distances`.
    pub(super) fn estimate(&self, landmark_distances: &LandmarkDistances, cell: u32) -> f32 {
        self.voxels.landmarks.estimate(landmark_distances, &self.voxels.tree, self.free_box(cell))
    }

    /// The box that `cell` is, or is a piece of.
    pub(super) fn free_box(&self, cell: u32) -> u32 {
        self.piece(cell).map_or(cell, |piece| piece.free_box)
    }

    fn piece(&self, cell: u32) -> Option<&Piece> {
        cell.checked_sub(self.voxels.tree.box_count()).map(|piece| &self.pieces[piece as usize])
    }

    fn examine(&mut self, cell: u32) -> Kind {
        let (bounds, free_box) = (self.bounds(cell), self.free_box(cell));
        let touching = || self.shapes.iter().filter(|(shape, _)| shape.reaches_into(&bounds));
        let highest = |cost: f64, &(_, other): &(Shape, f64)| cost.max(other);
        let throughout = touching().filter(|(shape, _)| shape.covers(&bounds)).fold(1.0, highest);
        let mut dearer = touching().filter(|&&(_, cost)| cost > throughout);
        let Some((axis, plane)) = dearer.find_map(|(shape, cost)| self.cut_for(shape, *cost, &bounds, free_box)) else {
            return match touching().fold(1.0, highest) {
                cost if cost.is_finite() => Kind::Passable(cost),
                _ if throughout.is_finite() => self.grazed,
                _ => Kind::Blocked,
            };
        };
        let low = self.voxels.tree.box_count() + self.pieces.len() as u32;
        self.pieces.extend(halves(&bounds, axis, plane).map(|bounds| Piece {
            bounds,
            free_box,
            parent: cell,
            kind: None,
        }));
        Kind::Cut(low)
    }

    /// A plane that helps to part `bounds` from `shape`, unless `bounds` is small enough already.
    fn cut_for(&self, shape: &Shape, cost: f64, bounds: &Bounds, free_box: u32) -> Option<(usize, f64)> {
        let size = bounds.max - bounds.min;
        let thinnest = self.voxels.margin.thinnest();
        match shape {
            Shape::Bounds(shape) => {
                let faces = (0..3).flat_map(|axis| [(axis, shape.min[axis]), (axis, shape.max[axis])]);
                faces
                    .filter(|&(axis, plane)| bounds.min[axis] < plane && plane < bounds.max[axis])
                    .find(|&(axis, _)| size[axis] > 2.0 * thinnest)
                    .map(|(axis, plane)| {
                        (axis, plane.max(bounds.min[axis] + thinnest).min(bounds.max[axis] - thinnest))
                    })
            }
            Shape::Sphere(sphere) => {
                let whole = self.voxels.tree.bounds(free_box);
                let mut detail = sphere.radius * SPHERE_DETAIL;
                if self.pieces.len() < MAX_PIECES {
                    let thickness = (whole.max - whole.min).min_element();
                    let from_focus = bounds.distance(self.focus[0]).min(bounds.distance(self.focus[1]));
                    detail = detail.min(if cost.is_finite() { 2.0 * thickness } else { thickness * BOX_DETAIL });
                    detail = (detail * self.scale).min(from_focus * FOCUS_DETAIL);
                }
                let axis = size.max_position();
                (size[axis] > detail.max(2.0 * thinnest)).then(|| (axis, bounds.min[axis] + size[axis] / 2.0))
            }
        }
    }
}
