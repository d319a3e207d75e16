//! Mesh paths beside C++ Detour on the two continents of World of Warcraft, on one thread.
//!
//! `WAYPOST_MMAPS` names a server's `mmaps` folder, which has `maps` and `vmaps` beside it. The parts are `000` and `001`.

mod detour;

use std::process::ExitCode;
use std::sync::Arc;

use detour::Detour;
use glam::DVec3;
use waypost_bench::{at_least, at_most, geometric_mean, mean_micros, timed, wanted};
use waypost_engine::budget::Budget;
use waypost_engine::geometry::plan_distance;
use waypost_engine::mesh::Mesh;
use waypost_engine::query::{Path, PathOutcome, PathQuery, RandomPoints, RandomQuery, find_path, random_points};
use waypost_engine::random::{Rng, seeded};
use waypost_engine::space::{Filter, Ring, Space, Surface};
use waypost_formats::folder::Folder;
use waypost_formats::navmesh::read_mmap;
use waypost_formats::vmap;

/// The server's default limit for one query.
const EXPANSIONS: u64 = 1_000_000;
const PASSES: usize = 3;
/// The least and the most length of a path, how many pairs, and how many times faster than Detour they should be.
const RANGES: [(f64, f64, usize, f64); 3] =
    [(0.0, 100.0, 2000, 2.0), (100.0, 1000.0, 600, 4.0), (1000.0, 4000.0, 150, 20.0)];
const CROSSINGS: usize = 100;

type Pair = [DVec3; 2];

fn main() -> ExitCode {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().expect("the first pool");
    ["000", "001"].into_iter().filter(|map| wanted(map)).for_each(measure);
    waypost_bench::exit_code()
}

fn measure(map: &str) {
    let root = std::env::var_os("WAYPOST_MMAPS").expect("WAYPOST_MMAPS names a folder of mmaps");
    collision(root.as_ref(), map);
    let (folder, mmap) =
        (waypost_test_support::read_folder(root.as_ref(), |name| name.starts_with(map)), format!("{map}.mmap"));
    let (mut detour, their_load) = timed(|| Detour::load(&folder, &mmap));
    let (mesh, load) = timed(|| read_mmap(&folder, &mmap, None, None).expect("a sound map").mesh);
    let loaded_bytes = mesh.memory_bytes();
    println!("map {map}: {} polygons, loaded in {load:.2?}; Detour in {their_load:.2?}", mesh.polygon_count());
    at_most("load over Detour's", load.div_duration_f64(their_load), 2.0);

    let mut even = Filter::default();
    Surface::ALL.into_iter().for_each(|surface| even.set_cost(surface, 1.0));
    let rng = &mut seeded(1);
    let crossings: Vec<Pair> =
        std::iter::repeat_with(|| pair(&mesh, 6000.0, 1e6, rng)).flatten().take(CROSSINGS).collect();
    cross("before the index", &mesh, &crossings, &even, 1);

    let index = timed(|| mesh.build_index(usize::MAX, &mut Budget::unlimited())).1;
    println!("  indexed in {index:.2?}; {} MiB, and {} before", mesh.memory_bytes() >> 20, loaded_bytes >> 20);
    mesh.customize(Some(&even), usize::MAX, &mut Budget::unlimited()).expect("no deadline");
    let (ours, theirs): (Vec<_>, Vec<_>) =
        RANGES.map(|range| race(&mesh, &mut detour, range, &even, rng)).into_iter().unzip();
    at_most("length over Detour's", ours.iter().sum::<f64>() / theirs.iter().sum::<f64>(), 0.996);
    cross("with costs of 1", &mesh, &crossings, &even, PASSES);

    let mut player = Filter::default();
    [Surface::Steep, Surface::Lava, Surface::Slime].into_iter().for_each(|surface| player.exclude(surface));
    player.set_cost(Surface::Water, 10.0);
    cross("with a player's filter, at first", &mesh, &crossings, &player, 1);
    let bytes = mesh.memory_bytes();
    let took = timed(|| mesh.customize(Some(&player), usize::MAX, &mut Budget::unlimited())).1;
    println!("  customized in {took:.2?}, for {} MiB", (mesh.memory_bytes() - bytes) >> 20);
    cross("with a player's filter", &mesh, &crossings, &player, PASSES);
}

/// The weight of the map's collision, and what marking its wet ground adds to its load.
fn collision(mmaps: &std::path::Path, map: &str) {
    let read = |folder: &str, is_wanted: &dyn Fn(&str) -> bool| -> Arc<dyn Folder> {
        Arc::new(waypost_test_support::read_folder(&mmaps.with_file_name(folder), is_wanted))
    };
    let [terrain, spawns, tiles] = ["maps", "vmaps", "mmaps"].map(|folder| read(folder, &|name| name.starts_with(map)));
    let files =
        vmap::Files { terrain, spawns, models: read("vmaps", &|name| name.ends_with(".vmo")), library: Arc::default() };
    let load = |is_wet: bool| {
        let liquids = || is_wet.then(|| vmap::read(&files, true).collision);
        timed(|| read_mmap(&*tiles, &format!("{map}.mmap"), None, liquids().as_ref())).1
    };
    // Memory that is new to the process is dear, so the two take turns and each keeps its best.
    let [dry, wet] =
        (0..PASSES).map(|_| [false, true].map(load)).reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1])]).expect("a pass");
    at_most("load with wet ground marked, over that without", wet.div_duration_f64(dry), 1.2);
    let whole = vmap::read(&files, false).collision;
    whole.read_all(&mut Budget::unlimited()).expect("no deadline");
    at_most("the whole collision, MiB", (whole.memory_bytes() >> 20) as f64, 300.0);
}

/// Two points of the mainland, drawn evenly by area, that are between two distances apart.
fn pair(mesh: &Mesh, least: f64, most: f64, rng: &mut Rng) -> Option<Pair> {
    let mut draw = |center, min_radius, radius| {
        let ring = Some(Ring { center, min_radius, radius });
        let query =
            RandomQuery { ring, reachable: true, snap: mesh.default_snap(), count: 1, attempts: 30, spacing: 0.0 };
        match random_points(mesh, &query, &Filter::default(), rng, &mut Budget::unlimited()).expect("no deadline") {
            RandomPoints::Drawn(points) => Some(points.first()?.as_vec3().as_dvec3()),
            RandomPoints::OffMap => None,
        }
    };
    let start = draw(mesh.components()[0].inside, 0.0, 1e6)?;
    // Drawing from a wide ring is slow, and drawing from the whole map soon lands in one.
    let goal = if most > 1000.0 { draw(start, 0.0, 1e6)? } else { draw(start, least, most)? };
    (least..most).contains(&plan_distance(start, goal)).then_some([start, goal])
}

fn path(mesh: &Mesh, [start, goal]: Pair, filter: &Filter) -> Path {
    let query = PathQuery::new(start, goal, mesh.default_snap());
    find_path(mesh, &query, filter, &mut Budget::new(EXPANSIONS, EXPANSIONS)).expect("no deadline")
}

fn plan_length(points: &[DVec3]) -> f64 {
    points.windows(2).map(|pair| plan_distance(pair[0], pair[1])).sum()
}

/// Times both sides on the same pairs, and returns the total length of each one's paths.
fn race(mesh: &Mesh, detour: &mut Detour, range: (f64, f64, usize, f64), filter: &Filter, rng: &mut Rng) -> (f64, f64) {
    let (least, most, count, target) = range;
    let length = |&pair: &Pair| plan_length(&path(mesh, pair, filter).points);
    let drawn = std::iter::repeat_with(|| pair(mesh, 0.0, most, rng)).flatten();
    let mut pairs: Vec<Pair> = drawn.filter(|pair| (least..most).contains(&length(pair))).take(count).collect();
    let mut their_length = |[start, goal]: Pair| {
        let points: Vec<_> =
            detour.path(start.as_vec3(), goal.as_vec3())?.iter().map(|point| point.as_dvec3()).collect();
        Some(plan_length(&points))
    };
    pairs.retain(|&pair| their_length(pair).is_some());
    let lengths: Vec<(f64, f64)> = pairs.iter().filter_map(|pair| Some((length(pair), their_length(*pair)?))).collect();
    let worst = lengths.iter().map(|(ours, theirs)| ours / (theirs + 0.01)).fold(0.0, f64::max);
    let (our_total, their_total) =
        lengths.iter().fold((0.0, 0.0), |sums, (ours, theirs)| (sums.0 + ours, sums.1 + theirs));

    let ours = micros_each(&pairs, |pair| path(mesh, pair, filter).points.len());
    let theirs =
        micros_each(&pairs, |[start, goal]| detour.path(start.as_vec3(), goal.as_vec3()).map_or(0, <[_]>::len));
    let mean = |micros: &[f64]| micros.iter().sum::<f64>() / micros.len() as f64;
    println!(
        "  {least} to {most}: {:.1} us, Detour {:.1} us, {:.1} times in total; length {:.4}, worst {worst:.3}; \
         {} of {count} left out, since Detour does not arrive",
        mean(&ours),
        mean(&theirs),
        mean(&theirs) / mean(&ours),
        our_total / their_total,
        count - pairs.len(),
    );
    at_least(
        &format!("{least} to {most}, times Detour for a typical path"),
        geometric_mean(&theirs) / geometric_mean(&ours),
        target,
    );
    (our_total, their_total)
}

/// The best time of each pair. Passes are whole, so that no query runs twice in a row.
fn micros_each(pairs: &[Pair], mut work: impl FnMut(Pair) -> usize) -> Vec<f64> {
    let mut best = vec![f64::MAX; pairs.len()];
    for _ in 0..PASSES {
        for (best, &pair) in best.iter_mut().zip(pairs) {
            let began = std::time::Instant::now();
            std::hint::black_box(work(pair));
            *best = best.min(began.elapsed().as_secs_f64() * 1e6);
        }
    }
    best
}

/// Paths that are too long for Detour.
fn cross(what: &str, mesh: &Mesh, pairs: &[Pair], filter: &Filter, passes: usize) {
    let mut paths = Vec::new();
    let micros = mean_micros(pairs, passes, |&pair| paths.push(path(mesh, pair, filter)));
    let length = paths.iter().map(|path| plan_length(&path.points)).sum::<f64>() / paths.len() as f64;
    println!("  crossings {what}: {micros:.0} us, {length:.0} long");
    let given_up = paths.iter().filter(|path| path.outcome == PathOutcome::BudgetExceeded).count();
    at_most("of those, out of budget", given_up as f64, 0.0);
}
