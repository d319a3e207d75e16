//! Small drawn maps for each behaviour, and random ones against an independent oracle.

mod drawn;
mod layers;
mod oracle;
mod points;
mod random;

use glam::{DVec2, DVec3, UVec2, dvec3, uvec2};
use rand::RngExt;

use super::{Bitmap, Grid, Relief};
use crate::budget::Budget;
use crate::geometry::{Bounds, Sphere};
use crate::query::{Path, PathQuery, PathShape, find_path};
use crate::random::Rng;
use crate::space::{Avoid, Filter, Location, Shape, Space};

/// `#` is blocked. The first line is row 0.
fn bitmap(drawing: &str) -> Bitmap {
    let rows: Vec<_> = drawing.split_whitespace().map(str::as_bytes).collect();
    Bitmap::from_fn(rows[0].len() as u32, rows.len() as u32, |x, z| rows[z as usize][x as usize] != b'#').unwrap()
}

fn drawn(drawing: &str) -> Grid {
    Grid::flat(bitmap(drawing)).unwrap()
}

fn made(width: u32, depth: u32, is_free: impl FnMut(u32, u32) -> bool) -> Grid {
    Grid::flat(Bitmap::from_fn(width, depth, is_free).unwrap()).unwrap()
}

pub(super) fn random_cell(size: UVec2, rng: &mut Rng) -> UVec2 {
    uvec2(rng.random_range(0..size.x), rng.random_range(0..size.y))
}

fn at(x: f64, z: f64) -> DVec3 {
    dvec3(x, 0.0, z)
}

fn query(grid: &Grid, start: DVec3, goal: DVec3, shape: PathShape) -> PathQuery {
    PathQuery { shape, ..PathQuery::new(start, goal, grid.default_snap()) }
}

fn path(grid: &Grid, query: &PathQuery, filter: &Filter) -> Path {
    find_path(grid, query, filter, &mut Budget::unlimited()).unwrap()
}

fn locate(grid: &Grid, point: DVec3) -> Location {
    grid.snap(point, &grid.default_snap(), &Filter::default(), None, &mut Budget::unlimited()).unwrap().unwrap()
}

fn avoiding(shapes: impl IntoIterator<Item = (Shape, Option<f64>)>) -> Filter {
    let mut filter = Filter::default();
    filter.avoid.extend(shapes.into_iter().map(|(shape, cost)| Avoid { shape, cost }));
    filter
}

fn ball(center: DVec3, radius: f64) -> Shape {
    Shape::Sphere(Sphere { center, radius })
}

fn block(min: DVec3, max: DVec3) -> Shape {
    Shape::Bounds(Bounds { min, max })
}

/// Heights from a formula.
struct Hills(fn(UVec2, DVec2) -> f64);

impl Relief for Hills {
    fn height(&self, cell: UVec2, point: DVec2) -> f64 {
        self.0(cell, point)
    }

    fn range(&self) -> (f64, f64) {
        (-100.0, 100.0)
    }

    fn memory_bytes(&self) -> usize {
        0
    }
}
