//! Flight paths beside optimal 26-neighbour A*, on three Warframe maps, a generated cave system and the games' maps.
//!
//! Parts: `Complex`, `DA1`, `A1`, `caves`, `air`, `collision` and `amphibious`.
//! `FLIGHT_SAMPLES` sets how many queries of each the peer runs.

mod caves;
mod games;
mod peer;

use glam::{DVec3, UVec3};
use waypost_bench::{Memory, at_least, at_most, geometric_mean, read, timed, wanted};
use waypost_engine::budget::Budget;
use waypost_engine::query::{Path, PathOutcome, PathQuery, find_path};
use waypost_engine::space::{Filter, Space};
use waypost_engine::voxel::{Settings, VoxelGrid, Voxels};
use waypost_formats::voxels;

/// The server's default limit for one query.
const EXPANSIONS: u64 = 1_000_000;
const DEFAULT_SAMPLES: usize = 40;

struct Case {
    start: UVec3,
    goal: UVec3,
    /// The published length of the best 26-neighbour path.
    optimum: Option<f64>,
}

fn main() -> std::process::ExitCode {
    let samples = std::env::var("FLIGHT_SAMPLES").map_or(DEFAULT_SAMPLES, |text| text.parse().expect("a count"));
    let mut speedups = Vec::new();
    // The largest comes first, while the peak memory of the process is still its own.
    for name in ["A1", "DA1", "Complex"].into_iter().filter(|name| wanted(name)) {
        let load = || voxels::read(name, &read(&format!("warframe/{name}.3dmap"))).expect("a voxel map");
        let (space, ready) = timed(|| build(load()));
        println!("\n{name}: ready in {:.3} s", ready.as_secs_f64());
        if name == "A1" {
            at_most("A1 seconds until ready", ready.as_secs_f64(), 2.0);
            at_most("A1 megabytes held", space.memory_bytes() as f64 / 1e6, 64.0);
            at_most("A1 peak megabytes of the process", Memory::of(std::process::id()).peak, 64.0);
        }
        let cases = scenario(name);
        let ratios = check_all(name, &space, &cases);
        at_most(&format!("{name} mean length over the optimum"), mean(&ratios), 0.97);
        at_most(&format!("{name} worst length over the optimum"), worst(&ratios), 1.10);
        speedups.push(race(&space, &load(), &cases, samples));
    }
    if !speedups.is_empty() {
        println!();
        let (in_total, typical): (Vec<_>, Vec<_>) = speedups.into_iter().unzip();
        at_least("times faster than A* in total, geometric mean of the maps", geometric_mean(&in_total), 100.0);
        at_least("times faster than A* for a typical query", geometric_mean(&typical), 60.0);
    }
    if wanted("caves") {
        let (grid, cases) = caves::generate();
        let (space, ready) = timed(|| build(grid.clone()));
        println!("\ncaves: ready in {:.3} s", ready.as_secs_f64());
        check_all("caves", &space, &cases);
        race(&space, &grid, &cases, samples);
    }
    if wanted("air") {
        ["a29", "world"].into_iter().for_each(games::air_map);
    }
    if wanted("collision") {
        println!();
        let ratios = ["0", "389", "gfaydark", "najena", "poknowledge"].map(games::beside_walks);
        at_most("a warm flight over the walk, geometric mean of the maps", geometric_mean(&ratios), 10.0);
    }
    if wanted("amphibious") {
        games::amphibious();
    }
    waypost_bench::exit_code()
}

fn build(grid: VoxelGrid) -> Voxels {
    let grid = grid.place(DVec3::ZERO, 1.0).expect("a valid place");
    let space = Voxels::new(vec![grid], &Settings::default()).expect("a usable map");
    space.build_index(usize::MAX, &mut Budget::unlimited()).expect("no deadline");
    space
}

fn scenario(name: &str) -> Vec<Case> {
    let text = String::from_utf8(read(&format!("warframe/{name}.3dmap.3dscen"))).expect("text");
    let case = |line: &str| {
        let fields: Vec<f64> = line.split_whitespace().map(|field| field.parse().expect("a number")).collect();
        let voxel = |first: usize| DVec3::from_slice(&fields[first..]).as_uvec3();
        Case { start: voxel(0), goal: voxel(3), optimum: Some(fields[6]) }
    };
    text.lines().skip(2).filter(|line| !line.trim().is_empty()).map(case).collect()
}

fn fly(space: &Voxels, case: &Case, budget: &mut Budget) -> Path {
    let query = PathQuery::new(case.start.as_dvec3() + 0.5, case.goal.as_dvec3() + 0.5, space.default_snap());
    find_path(space, &query, &Filter::default(), budget).expect("no deadline")
}

/// Runs every case, and returns each length over its published optimum.
fn check_all(name: &str, space: &Voxels, cases: &[Case]) -> Vec<f64> {
    let mut budget = Budget::new(EXPANSIONS, u64::MAX);
    let (paths, time) = timed(|| cases.iter().map(|case| fly(space, case, &mut budget)).collect::<Vec<_>>());
    println!(
        "  {:.1} MB; all {} queries: {:.1} us and {} expansions each, {:.1} long",
        space.memory_bytes() as f64 / 1e6,
        cases.len(),
        time.as_secs_f64() * 1e6 / cases.len() as f64,
        budget.spent() / cases.len() as u64,
        paths.iter().map(|path| path.length).sum::<f64>() / cases.len() as f64,
    );
    let failed = paths.iter().filter(|path| path.outcome != PathOutcome::Complete).count();
    at_most(&format!("{name} failed queries"), failed as f64, 0.0);
    paths.iter().zip(cases).filter_map(|(path, case)| Some(path.length / case.optimum?)).collect()
}

/// Times both sides on evenly spaced cases. Returns the peer's time over ours: in total, and for a typical query.
fn race(space: &Voxels, grid: &VoxelGrid, cases: &[Case], samples: usize) -> (f64, f64) {
    let sampled: Vec<&Case> = cases.iter().step_by(cases.len().div_ceil(samples.max(1))).collect();
    let mut budget = Budget::new(EXPANSIONS, u64::MAX);
    let (mut ours, mut theirs, mut ratios) = (Vec::new(), Vec::new(), Vec::new());
    for case in &sampled {
        // One run each, so that neither side finds its own query in the cache.
        let (path, time) = timed(|| fly(space, case, &mut budget));
        ours.push(time.as_secs_f64() * 1e6);
        ratios.push(path.length);
    }
    for (case, ratio) in sampled.iter().zip(&mut ratios) {
        let (optimum, time) = timed(|| peer::shortest(grid, case.start, case.goal).expect("a path"));
        assert!(case.optimum.is_none_or(|published| (optimum - published).abs() < 1e-3), "the peer is not optimal");
        theirs.push(time.as_secs_f64() * 1e6);
        *ratio /= optimum;
    }
    let speedup = mean(&theirs) / mean(&ours);
    println!(
        "  {} sampled: {:.1} us against {:.0} us for A*, {speedup:.0} times faster",
        ours.len(),
        mean(&ours),
        mean(&theirs)
    );
    // A few hard queries take most of the peer's time, so the typical one gains less.
    let typical = geometric_mean(&theirs) / geometric_mean(&ours);
    println!("  geometric mean over single queries: {typical:.0} times faster");
    println!("  their length over the optimum: mean {:.3}, worst {:.3}", mean(&ratios), worst(&ratios));
    (speedup, typical)
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn worst(values: &[f64]) -> f64 {
    values.iter().copied().fold(0.0, f64::max)
}
