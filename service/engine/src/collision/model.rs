//! Triangles in a frame of their own, with any liquids that they hold.

use std::ops::Range;

use glam::{DVec2, DVec3, UVec2, Vec3, Vec3Swizzles};

use super::{Liquid, Wetness};
use crate::bake::{Triangles, TrianglesError};
use crate::budget::{Budget, Interrupted};
use crate::bvh::Bvh;
use crate::geometry::{Bounds, is_within};

/// Widens triangles by this share, so that no line slips between two that share an edge.
const EDGE_SLACK: f64 = 1e-9;

/// A box over more of a sheet's cells than this is not looked into.
const MOST_CELLS: u32 = 256;

/// The surface of a liquid in a model, as a grid of cells.
#[derive(Clone, Debug)]
pub struct Sheet {
    /// What it holds.
    pub liquid: Liquid,
    /// Its low corner in plan view.
    pub corner: DVec2,
    /// The size of a cell.
    pub cell: DVec2,
    /// Cells along x and z.
    pub count: UVec2,
    /// At the corners of the cells, along z and then x. A cell is split from its low corner to its high one.
    pub levels: Vec<f32>,
    /// For each cell, in the same order.
    pub is_wet: Vec<bool>,
    /// The model's triangles that make the room which it is in.
    pub room: Range<u32>,
    /// The lowest point of that room.
    pub bottom: f64,
}

impl Sheet {
    pub(super) fn wetness(&self, region: &Bounds) -> Wetness {
        let [one, other] = [region.min, region.max].map(|corner| (corner.xz() - self.corner) / self.cell);
        let (low, high, count) = (one.min(other), one.max(other), self.count.as_dvec2());
        if region.max.y < self.bottom
            || high.min_element() < 0.0
            || low.cmpge(count).any()
            || count.min_element() == 0.0
        {
            return Wetness::Dry;
        }
        let (first, last) = (low.as_uvec2(), high.as_uvec2().min(self.count - 1));
        if (last - first + 1).element_product() > MOST_CELLS {
            return Wetness::Mixed;
        }
        let depth = self.count.y as usize;
        let (mut is_dry, mut is_wet) = (true, low.min_element() >= 0.0 && high.cmplt(count).all());
        for (x, z) in (first.x..=last.x).flat_map(|x| (first.y..=last.y).map(move |z| (x as usize, z as usize))) {
            let has_liquid = self.is_wet.get(x * depth + z) == Some(&true);
            for corner in [0, 1, depth + 1, depth + 2] {
                let level = self.levels.get(x * (depth + 1) + z + corner).filter(|_| has_liquid);
                is_dry &= level.is_none_or(|&level| f64::from(level) <= region.min.y);
                is_wet &= level.is_some_and(|&level| f64::from(level) > region.max.y);
            }
        }
        match (is_dry, is_wet && region.min.y >= self.bottom) {
            (true, _) => Wetness::Dry,
            (false, true) => Wetness::Even,
            (false, false) => Wetness::Mixed,
        }
    }

    fn level(&self, point: DVec2) -> Option<f64> {
        let place = (point - self.corner) / self.cell;
        let cell = Some(place.as_uvec2()).filter(|cell| place.min_element() >= 0.0 && cell.cmplt(self.count).all())?;
        let (x, z, depth) = (cell.x as usize, cell.y as usize, self.count.y as usize);
        self.is_wet.get(x * depth + z).filter(|&&is_wet| is_wet)?;
        let level =
            |dx: usize, dz: usize| self.levels.get((x + dx) * (depth + 1) + z + dz).map(|&level| f64::from(level));
        let within = place - cell.as_dvec2();
        let (more, less) = (within.max_element(), within.min_element());
        let third = if within.x > within.y { level(1, 0) } else { level(0, 1) };
        Some(level(0, 0)? * (1.0 - more) + third? * (more - less) + level(1, 1)? * less)
            .filter(|level| level.is_finite())
    }
}

/// Triangles, which may be none, with a tree over them.
#[derive(Debug)]
pub struct Model {
    vertices: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
    bvh: Bvh,
    bounds: Bounds,
    /// Its liquids. A model that has any is Y up.
    pub sheets: Vec<Sheet>,
    /// Whether its own file says that it is a tree, a rock or the like.
    pub is_prop: bool,
}

impl Model {
    /// Checks `triangles`, which index `vertices` from 0.
    pub fn new(mut vertices: Vec<Vec3>, mut triangles: Vec<[u32; 3]>) -> Result<Self, TrianglesError> {
        if triangles.len() > Triangles::MAX_COUNT {
            return Err(TrianglesError::TooMany);
        }
        for (index, triangle) in triangles.iter().enumerate() {
            for &vertex in triangle {
                let point = vertices.get(vertex as usize).ok_or(TrianglesError::MissingVertex(index))?;
                if !is_within(point.as_dvec3(), Triangles::MAX_COORDINATE) {
                    return Err(TrianglesError::WildVertex(vertex as usize));
                }
            }
        }
        vertices.shrink_to_fit();
        triangles.shrink_to_fit();
        let mut bounds = Bounds::EMPTY;
        let boxes =
            triangles.iter().map(|triangle| Bounds::around(triangle.map(|at| vertices[at as usize].as_dvec3())));
        let bvh = Bvh::new(boxes.inspect(|&each| bounds = bounds.union(each)));
        Ok(Self { vertices, triangles, bvh, bounds, sheets: Vec::new(), is_prop: false })
    }

    /// A box around its triangles, or [`Bounds::EMPTY`].
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// Visits the triangles whose boxes touch `region`.
    pub(super) fn triangles_in<E>(
        &self,
        region: Bounds,
        mut visit: impl FnMut([DVec3; 3]) -> Result<(), E>,
    ) -> Result<(), E> {
        self.bvh.overlapping(region, |triangle| visit(self.triangle(triangle)))
    }

    /// Heap bytes held.
    pub fn memory_bytes(&self) -> usize {
        let sheets =
            self.sheets.iter().map(|sheet| size_of::<Sheet>() + size_of_val(&*sheet.levels) + sheet.is_wet.len());
        size_of_val(&*self.vertices) + size_of_val(&*self.triangles) + self.bvh.memory_bytes() + sheets.sum::<usize>()
    }

    #[inline]
    pub(super) fn triangle(&self, triangle: u32) -> [DVec3; 3] {
        let [a, b, c] = self.triangles[triangle as usize];
        [
            self.vertices[a as usize].as_dvec3(),
            self.vertices[b as usize].as_dvec3(),
            self.vertices[c as usize].as_dvec3(),
        ]
    }

    /// The fraction of the way at which a segment first meets a triangle, and which that is.
    pub(super) fn first_hit(
        &self,
        from: DVec3,
        to: DVec3,
        budget: &mut Budget,
    ) -> Result<Option<(f64, u32)>, Interrupted> {
        let mut first = None;
        let nodes = self.bvh.along(from, to, |triangle, limit| {
            if let Some(fraction) = meet(self.triangle(triangle), from, to - from).filter(|fraction| fraction <= limit)
            {
                (*limit, first) = (fraction, Some((fraction, triangle)));
            }
            budget.tick(1)
        })?;
        budget.tick(nodes / 4).map(|()| first)
    }

    /// Each liquid that `point` is in or over, with its level.
    pub(super) fn liquids(
        &self,
        point: DVec3,
        budget: &mut Budget,
        mut visit: impl FnMut(Liquid, f64),
    ) -> Result<(), Interrupted> {
        budget.tick(self.sheets.len() as u32 / 8)?;
        for sheet in self.sheets.iter().filter(|sheet| point.y >= sheet.bottom) {
            let Some(level) = sheet.level(point.xz()) else { continue };
            // With something between it and the surface, the point may be on a dry floor further down.
            if level > point.y && self.first_hit(point, point.with_y(level), budget)?.is_some() {
                let floor = self.first_hit(point, point.with_y(self.bounds.min.y - 1.0), budget)?;
                if !floor.is_some_and(|(_, triangle)| sheet.room.contains(&triangle)) {
                    continue;
                }
            }
            visit(sheet.liquid, level);
        }
        Ok(())
    }
}

impl Default for Model {
    fn default() -> Self {
        Self::new(Vec::new(), Vec::new()).expect("nothing is wrong with nothing")
    }
}

impl From<&Triangles> for Model {
    fn from(model: &Triangles) -> Self {
        let vertices = model.vertices().iter().map(|vertex| vertex.as_vec3()).collect();
        Self::new(vertices, model.triangles().to_vec()).expect("they were checked against the same limits")
    }
}

/// The fraction of `step`, from 0 up, at which a line meets a triangle (Möller and Trumbore).
#[inline]
pub(super) fn meet([a, b, c]: [DVec3; 3], from: DVec3, step: DVec3) -> Option<f64> {
    let (to_b, to_c, offset) = (b - a, c - a, from - a);
    let (p, q) = (step.cross(to_c), offset.cross(to_b));
    let inverse = to_b.dot(p).recip();
    let (u, v, fraction) = (offset.dot(p) * inverse, step.dot(q) * inverse, to_c.dot(q) * inverse);
    ((u >= -EDGE_SLACK) & (v >= -EDGE_SLACK) & (u + v <= 1.0 + EDGE_SLACK) & (fraction >= 0.0)).then_some(fraction)
}
