//! Mesh paths beside C++ Detour: on real maps, and against true shortest paths.
//!
//! The parts are the maps by name and, with `--features polyanya`, `shortest`.

mod maps;
#[cfg(feature = "polyanya")]
mod shortest;

use glam::DVec3;
use waypost_engine::budget::Budget;
use waypost_engine::geometry::plan_distance;
use waypost_engine::mesh::Mesh;
use waypost_engine::query::{Path, PathQuery, find_path};
use waypost_engine::space::{Filter, Space};

/// The server's default limit for one query.
const EXPANSIONS: u64 = 1_000_000;

fn main() -> std::process::ExitCode {
    maps::run();
    #[cfg(feature = "polyanya")]
    if waypost_bench::wanted("shortest") {
        shortest::run();
    }
    waypost_bench::exit_code()
}

/// Two snaps, the search and the straight path, with the expansions that they took.
fn path(mesh: &Mesh, [start, goal]: [DVec3; 2], filter: &Filter) -> (Path, u64) {
    let (query, mut budget) = (PathQuery::new(start, goal, mesh.default_snap()), Budget::new(EXPANSIONS, EXPANSIONS));
    (find_path(mesh, &query, filter, &mut budget).expect("there is no deadline"), budget.spent())
}

fn plan_length(points: impl Iterator<Item = DVec3> + Clone) -> f64 {
    points.clone().zip(points.skip(1)).map(|(from, to)| plan_distance(from, to)).sum()
}
