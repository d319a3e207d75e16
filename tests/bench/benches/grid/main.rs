//! Grid search beside the `pathfinding` crate's A*, with every length checked.
//!
//! Name maps to run only those. `--no-baseline` leaves out the baseline, which takes nearly all of the time.

mod baseline;
mod cases;

use glam::DVec3;
use waypost_bench::{Memory, at_least, at_most, data, geometric_mean, mean_micros, read, timed, wanted};
use waypost_engine::budget::Budget;
use waypost_engine::geometry::{Sphere, plan_distance};
use waypost_engine::grid::Grid;
use waypost_engine::query::{Path, PathOutcome, PathQuery, PathShape, find_path};
use waypost_engine::space::{Avoid, Filter, Shape, Space};
use waypost_formats::movemap::{ServerSetOptions, read_server_set};
use waypost_test_support::read_folder;

use crate::baseline::Baseline;
use crate::cases::Case;

const MAPS: [&str; 4] = ["brc202d", "TheFrozenSea", "Berlin_0_1024", "scene_mp_2p_01"];
/// Queries given to the baseline, and to search without the index.
const MAP_SAMPLE: usize = 100;
const WORLD_SAMPLE: usize = 25;
const PASSES: usize = 5;
/// The server's default for one query.
const EXPANSIONS: u64 = 1_000_000;

fn main() -> std::process::ExitCode {
    // First, while the process's memory is this map's alone.
    if wanted("world") {
        world();
    }
    let ratios: Vec<_> = MAPS.into_iter().filter(|name| wanted(name)).filter_map(benchmark_map).collect();
    if ratios.len() == MAPS.len() {
        at_least("GRID, times the baseline, geometric mean of the four maps", geometric_mean(&ratios), 1000.0);
    }
    waypost_bench::exit_code()
}

fn benchmark_map(name: &str) -> Option<f64> {
    let file = format!("movingai/{name}.map");
    let grid = waypost_formats::movingai::read(&file, &read(&file)).expect("the map is sound");
    let cases = cases::scenario(&format!("{file}.scen"));
    let sample = cases::sample(&cases, MAP_SAMPLE);
    index(name, &grid, &sample);
    let micros = indexed(name, &grid, &cases);
    times_the_baseline(name, &grid, &sample, micros)
}

fn world() {
    let (unreachable, cases): (Vec<_>, Vec<_>) =
        cases::table("../cases/grid/world.tsv").into_iter().partition(|case| case.length.is_none());
    let folder = read_folder(&data("perfect-world/world"), |_| true);
    let (map, load) = timed(|| read_server_set(&folder, &ServerSetOptions::default()).expect("the map is sound"));
    let grid = &map.grid;
    let sample = cases::sample(&cases, WORLD_SAMPLE);
    let first = sample.iter().map(|case| timed(|| plain(grid, case, PathShape::Straight)).1).max().unwrap_or_default();
    at_most("world: load, s", load.as_secs_f64(), 1.0);
    at_most("world: load and the slowest first answer, s", (load + first).as_secs_f64(), 3.0);
    at_most("world: load and index, s", load.as_secs_f64() + index("world", grid, &sample), 20.0);

    let micros = indexed("world", grid, &cases);
    let spent = unreachable.iter().map(|case| {
        let (path, spent) = ask(grid, &query(grid, case, PathShape::Grid), &Filter::default());
        assert_eq!(path.outcome, PathOutcome::Unreachable);
        spent
    });
    at_most("world: expansions for all unreachable goals", spent.sum::<u64>() as f64, 0.0);
    let partial = mean_micros(&unreachable, PASSES, |case| {
        let query = PathQuery { allow_partial: true, ..query(grid, case, PathShape::Straight) };
        assert_eq!(ask(grid, &query, &Filter::default()).0.outcome, PathOutcome::Partial);
    });
    println!("       world: a partial path takes {partial:.0} us");
    avoiding(grid, &cases::sample(&cases, 40));

    let memory = Memory::of(std::process::id());
    at_most("world: resident memory, MB", memory.resident, 600.0);
    at_most("world: peak memory, MB", memory.peak, 1200.0);
    if let Some(ratio) = times_the_baseline("world", grid, &sample, micros) {
        at_least("world: GRID, times the baseline", ratio, 1000.0);
    }
}

/// Checks and times search without the index, then builds it. Returns the seconds that the build took.
fn index(name: &str, grid: &Grid, sample: &[Case]) -> f64 {
    let online =
        mean_micros(sample, 1, |case| case.check("no index", plan_length(&plain(grid, case, PathShape::Grid))));
    let megabytes = || grid.memory_bytes() as f64 / 1e6;
    let loaded = megabytes();
    let seconds =
        timed(|| grid.build_index(usize::MAX, &mut Budget::unlimited()).expect("nothing interrupts")).1.as_secs_f64();
    println!(
        "       {name}: {online:.0} us with no index; indexed in {seconds:.2} s; {loaded:.1} MB, then {:.1}",
        megabytes()
    );
    seconds
}

/// Checks and times both shapes, snapping and heights included. Returns the mean microseconds for GRID.
fn indexed(name: &str, grid: &Grid, cases: &[Case]) -> f64 {
    let (mut steps_length, mut straight_length, mut expansions) = (0.0, 0.0, 0);
    for case in cases {
        let (steps, spent) = ask(grid, &query(grid, case, PathShape::Grid), &Filter::default());
        case.check("GRID", plan_length(&steps));
        let [steps, straight] =
            [steps, plain(grid, case, PathShape::Straight)].map(|path| plan_length(&path).expect("a path exists"));
        assert!(straight <= steps + 1e-6, "STRAIGHT is longer from {} to {}", case.start, case.goal);
        (steps_length, straight_length, expansions) =
            (steps_length + steps, straight_length + straight, expansions + spent);
    }
    let [steps, straight] =
        [PathShape::Grid, PathShape::Straight].map(|shape| mean_micros(cases, PASSES, |case| plain(grid, case, shape)));
    println!(
        "       {name}: GRID {steps:.2} us and {} expansions; STRAIGHT {straight:.2} us, {:.2} % shorter",
        expansions / cases.len() as u64,
        100.0 * (1.0 - straight_length / steps_length)
    );
    at_most(&format!("{name}: STRAIGHT over GRID"), straight / steps, 2.0);
    steps
}

/// Puts a ball on the middle of each path.
fn avoiding(grid: &Grid, cases: &[Case]) {
    let mut most = 0;
    for (radius, cost) in [(10.0, None), (20.0, None), (20.0, Some(3.0)), (300.0, None), (300.0, Some(3.0))] {
        let micros = mean_micros(cases, 1, |case| {
            let line = plain(grid, case, PathShape::Grid).points;
            let center: DVec3 = line[line.len() / 2];
            let mut filter = Filter::default();
            filter.avoid.push(Avoid { shape: Shape::Sphere(Sphere { center, radius }), cost });
            let (path, spent) = ask(grid, &query(grid, case, PathShape::Straight), &filter);
            assert!(cost.is_none() || path.outcome == PathOutcome::Complete);
            most = most.max(spent);
        });
        println!("       world: a ball of radius {radius} and cost {cost:?} on the path takes {:.1} ms", micros / 1e3);
    }
    at_most("world: most expansions to avoid a ball", most as f64, (EXPANSIONS - 1) as f64);
}

/// The baseline's mean over an even sample, against ours over all the queries, which cannot stay in the cache.
fn times_the_baseline(name: &str, grid: &Grid, sample: &[Case], micros: f64) -> Option<f64> {
    if std::env::args().any(|argument| argument == "--no-baseline") {
        return None;
    }
    let baseline = Baseline::new(grid);
    let slow = mean_micros(sample, 1, |case| case.check("baseline", baseline.length(case.start, case.goal)));
    println!("       {name}: the baseline takes {slow:.0} us, {:.0} times GRID", slow / micros);
    Some(slow / micros)
}

fn query(grid: &Grid, case: &Case, shape: PathShape) -> PathQuery {
    PathQuery { shape, ..PathQuery::new(case.start, case.goal, grid.default_snap()) }
}

/// The path, and the expansions that it took.
fn ask(grid: &Grid, query: &PathQuery, filter: &Filter) -> (Path, u64) {
    let mut budget = Budget::new(EXPANSIONS, EXPANSIONS);
    (find_path(grid, query, filter, &mut budget).expect("nothing interrupts"), budget.spent())
}

fn plain(grid: &Grid, case: &Case, shape: PathShape) -> Path {
    ask(grid, &query(grid, case, shape), &Filter::default()).0
}

fn plan_length(path: &Path) -> Option<f64> {
    (path.outcome == PathOutcome::Complete)
        .then(|| path.points.windows(2).map(|pair| plan_distance(pair[0], pair[1])).sum())
}
