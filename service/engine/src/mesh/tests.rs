mod drawing;
mod filters;
mod hierarchy;
mod links;
mod liquids;
mod oracle;
mod paths;
mod points;

use glam::{DVec3, Vec3Swizzles, dvec3};

use self::drawing::{AGENT, Drawing};
use super::*;
use crate::query::{Path, PathOutcome, PathQuery, PathShape, find_path};
use crate::space::Route;

/// The middle of a square of a drawing, on level ground.
fn square(column: u32, row: u32) -> DVec3 {
    dvec3(f64::from(column) + 0.5, 0.0, f64::from(row) + 0.5)
}

fn query(mesh: &Mesh, start: DVec3, goal: DVec3) -> PathQuery {
    PathQuery::new(start, goal, mesh.default_snap())
}

fn answer(mesh: &Mesh, query: PathQuery, filter: &Filter) -> Path {
    find_path(mesh, &query, filter, &mut Budget::unlimited()).unwrap()
}

fn path(mesh: &Mesh, start: DVec3, goal: DVec3) -> Path {
    answer(mesh, query(mesh, start, goal), &Filter::default())
}

fn locate(mesh: &Mesh, point: DVec3, filter: &Filter) -> Option<Location> {
    mesh.snap(point, &mesh.default_snap(), filter, None, &mut Budget::unlimited()).unwrap()
}

fn indexed(mesh: Mesh) -> Mesh {
    mesh.build_index(usize::MAX, &mut Budget::unlimited()).unwrap();
    mesh
}

fn excluding(surface: Surface) -> Filter {
    let mut filter = Filter::default();
    filter.exclude(surface);
    filter
}

fn costing(surface: Surface, cost: f64) -> Filter {
    let mut filter = Filter::default();
    filter.set_cost(surface, cost);
    filter
}

#[track_caller]
fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance, "{actual} is not within {tolerance} of {expected}");
}

#[track_caller]
fn assert_at(actual: DVec3, expected: DVec3) {
    assert!(actual.distance(expected) < 1e-3, "{actual} is not at {expected}");
}
