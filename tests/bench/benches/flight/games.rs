//! Flight in the games' own maps: beside A* on Perfect World's air cells, and beside walking on real collision.

use std::sync::Arc;

use glam::{DVec3, IVec3, dvec3};
use waypost_bench::maps::{move_map, move_map_collision, zone_collision, zone_mesh};
use waypost_bench::{at_least, at_most, geometric_mean, mean_micros, table, timed};
use waypost_engine::budget::Budget;
use waypost_engine::collision::{Collision, Ignore};
use waypost_engine::frame::GameVec;
use waypost_engine::grid::Grid;
use waypost_engine::mesh::AmphibiousMesh;
use waypost_engine::query::{Path, PathOutcome, PathQuery, RandomPoints, RandomQuery, find_path, random_points};
use waypost_engine::random::seeded;
use waypost_engine::space::{Filter, Snap, Space, TravelMode};
use waypost_engine::volume::{Settings, Volume};

use crate::{EXPANSIONS, mean, peer, worst};

const PASSES: usize = 5;
/// The side of Perfect World's air cells.
const CELL: f64 = 2.0;
/// How far above the ground a flight begins and ends.
const LIFT: f64 = 1.5;

type Pair = [DVec3; 2];

fn path(space: &dyn Space, &[start, goal]: &Pair, snap: Snap) -> Path {
    let budget = &mut Budget::new(EXPANSIONS, u64::MAX);
    find_path(space, &PathQuery::new(start, goal, snap), &Filter::default(), budget).expect("a sound map")
}

fn micros(space: &dyn Space, pair: &Pair) -> f64 {
    mean_micros(&[pair], PASSES, |pair| path(space, pair, space.default_snap()))
}

pub fn air_map(name: &str) {
    let collision = move_map_collision(name);
    let air = Volume::new(collision.clone(), TravelMode::Flight, Settings { is_closed: true, ..Settings::open(1.0) });
    let (air, budget) = (air.expect("a sound map"), &mut Budget::unlimited());
    let (mut speedups, mut times, mut lengths, mut failed) = (Vec::new(), Vec::new(), Vec::new(), 0);
    for row in table(&format!("air/flights-{name}.tsv")) {
        let pair = [0, 3].map(|at| dvec3(row[at], row[at + 1], row[at + 2]));
        let found = path(&air, &pair, air.default_snap());
        failed += usize::from(found.outcome != PathOutcome::Complete);

        // The peer has its cells as a bitmap, which is made beforehand and not timed.
        let [start, goal] = pair.map(|end| (end / CELL).floor().as_ivec3());
        let margin = ((row[6] - pair[0].distance(pair[1])).max(20.0) * row[6]).sqrt() / CELL;
        let corner = start.min(goal) - margin as i32;
        let cells = peer::cells(start.max(goal) + margin as i32 - corner, |cell: IVec3| {
            let middle = ((corner + cell).as_dvec3() + 0.5) * CELL;
            let is_wet = collision.pool(middle, budget).expect("a sound map").is_some_and(|pool| pool.covers(middle.y));
            is_wet || collision.is_in_rock(middle, budget).expect("a sound map")
        });
        let search = |_: &()| peer::shortest(&cells, (start - corner).as_uvec3(), (goal - corner).as_uvec3());
        let optimum = CELL * search(&()).expect("a path");
        assert!((optimum - row[6]).abs() < 0.01, "the peer gives {optimum}, and the case {}", row[6]);
        times.push(micros(&air, &pair));
        speedups.push(mean_micros(&[()], PASSES, search) / times[times.len() - 1]);
        lengths.push(found.length / optimum);
    }
    println!(
        "\n{name}: {} flights, typically {:.0} us; worst length {:.3}",
        times.len(),
        geometric_mean(&times),
        worst(&lengths)
    );
    at_most(&format!("{name} failed flights"), failed as f64, 0.0);
    at_least(&format!("{name} times faster than A* for a typical query"), geometric_mean(&speedups), 100.0);
    at_most(&format!("{name} mean length over the optimum"), mean(&lengths), 1.0);
    println!("  its octree weighs {:.1} MB", air.memory_bytes() as f64 / 1e6);
}

/// Between ends that are hidden from each other, and joined by a walk of up to 300 units. Returns the typical ratio.
pub fn beside_walks(name: &str) -> f64 {
    let ((collision, frame), mesh) = (zone_collision(name), zone_mesh(name));
    mesh.build_index(usize::MAX, &mut Budget::unlimited()).expect("no deadline");
    let voxel_size = if name.parse::<u32>().is_ok() { 0.5 } else { 1.0 };
    let air = Volume::new(collision.clone(), TravelMode::Flight, Settings::open(voxel_size)).expect("a sound map");
    let (mut ratios, mut times, mut lengths, mut firsts, mut failed) = (vec![], vec![], vec![], vec![], 0);
    for row in table(&format!("collision/sight-{name}.tsv")) {
        let ends = [0, 3].map(|at| frame.to_engine(GameVec(dvec3(row[at], row[at + 1], row[at + 2]))));
        let walk = path(&mesh, &ends, Snap { height: 30.0, ..mesh.default_snap() });
        let (Some(start), Some(goal)) = (walk.start, walk.goal) else { continue };
        let is_walked = walk.outcome == PathOutcome::Complete && walk.links.is_empty() && walk.length <= 300.0;
        let Some(pair) = take_off(&collision, [start, goal]).filter(|_| is_walked) else { continue };
        let (flight, first) = timed(|| path(&air, &pair, air.default_snap()));
        firsts.push(first.as_secs_f64() * 1e3);
        if flight.outcome != PathOutcome::Complete {
            failed += 1;
            continue;
        }
        times.push(micros(&air, &pair));
        ratios.push(times[times.len() - 1] / micros(&mesh, &[start, goal]));
        lengths.push(flight.length / walk.length);
    }
    println!(
        "{name}: {} flights and {failed} that failed; typically {:.0} us, {:.1} times the walk; length {:.3} of it; \
         the slowest first flight {:.0} ms",
        times.len(),
        geometric_mean(&times),
        geometric_mean(&ratios),
        geometric_mean(&lengths),
        worst(&firsts),
    );
    geometric_mean(&ratios)
}

/// Ends over dry ground that do not see each other.
fn take_off(collision: &Collision, ends: Pair) -> Option<Pair> {
    let budget = &mut Budget::unlimited();
    let [start, goal] = ends.map(|end| {
        let probe = collision.probe(end + DVec3::Y * LIFT, budget).expect("a sound map");
        let ground = probe.ground.filter(|ground| (ground - end.y).abs() < LIFT && probe.pool.is_none())?;
        Some(end.with_y(ground + LIFT))
    });
    collision.first_hit(start?, goal?, Ignore::default(), budget).expect("a sound map").and(Some([start?, goal?]))
}

pub fn amphibious() {
    let (ground, collision) = (Arc::new(move_map("world")), move_map_collision("world"));
    let (wet, took) = timed(|| Grid::amphibious(ground.clone(), &collision).expect("a sound map"));
    println!("\nworld, amphibious: made in {took:.1?} on this thread");
    compare("world", &*ground, &wet);
    println!(
        "  it weighs {:.0} MB, and the ground {:.0}",
        wet.memory_bytes() as f64 / 1e6,
        ground.memory_bytes() as f64 / 1e6
    );
    let mesh = Arc::new(zone_mesh("0"));
    compare("0", &*mesh, &AmphibiousMesh::new(mesh.clone(), zone_collision("0").0));
}

/// The time for a unit of length, between random points that are joined on foot.
fn compare(name: &str, ground: &dyn Space, amphibious: &dyn Space) {
    let budget = &mut Budget::unlimited();
    [ground, amphibious].iter().for_each(|space| _ = space.build_index(usize::MAX, budget).expect("no deadline"));
    let query = RandomQuery {
        ring: None,
        reachable: false,
        snap: ground.default_snap(),
        count: 4000,
        attempts: 30,
        spacing: 0.0,
    };
    let Ok(RandomPoints::Drawn(points)) = random_points(ground, &query, &Filter::default(), &mut seeded(1), budget)
    else {
        panic!("{name} has no ground");
    };
    let ratio = |pair: &Pair| {
        let [walk, swim] = [ground, amphibious].map(|space| path(space, pair, space.default_snap()));
        (walk.outcome == PathOutcome::Complete && walk.length > 1.0)
            .then(|| (micros(amphibious, pair) / swim.length) / (micros(ground, pair) / walk.length))
    };
    let ratios: Vec<_> = points.as_chunks().0.iter().filter_map(ratio).collect();
    at_most(
        &format!("{name} amphibious over ground, by length, of {} paths", ratios.len()),
        geometric_mean(&ratios),
        2.0,
    );
}
