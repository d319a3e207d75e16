//! The ship's deck beside C++ Recast and Detour. The parts are `build` and `paths`.

mod recast;

use glam::{DVec3, Vec3, dvec3};
use waypost_bench::detour::Detour;
use waypost_bench::{at_most, mean_micros, read, timed, wanted};
use waypost_engine::bake::{Settings, Triangles, bake, bake_tiles};
use waypost_engine::budget::Budget;
use waypost_engine::deck::{Deck, Pause, Tuning, WalkPlan, Walker};
use waypost_engine::frame::{Frame, GameVec};
use waypost_engine::geometry::length;
use waypost_engine::random::seeded;
use waypost_engine::space::{Filter, Region, Space};
use waypost_formats::vmo;

const SHIP: &str = "wow/vmaps/Transportship.wmo.vmo";
const PASSES: usize = 7;

fn main() -> std::process::ExitCode {
    let ship = vmo::read(SHIP, &read(SHIP)).expect("the ship is undamaged");
    if wanted("build") {
        compare_builds(&ship);
    }
    if wanted("paths") {
        let deck = build(&ship);
        let path_micros = compare_paths(&ship, &deck);
        at_most("planning ten walkers, in paths", planning_micros(&deck) / path_micros, 100.0);
    }
    waypost_bench::exit_code()
}

fn build(model: &Triangles) -> Deck {
    Deck::new(bake(model, &Settings::DECK).expect("the model bakes")).expect("the model has ground")
}

fn on_main_deck(x: f64, y: f64) -> DVec3 {
    Frame::ZUp.to_engine(GameVec(dvec3(x, y, 6.1)))
}

/// Ours includes linking and indexing the mesh; Recast stops at the detail mesh.
fn compare_builds(ship: &Triangles) {
    let peer = recast::Model::new(ship);
    let area: f64 = build(ship).mesh().components().iter().map(|component| component.area).sum();
    let peer_area = peer.bake(&Settings::DECK);
    assert!((area / peer_area - 1.0).abs() < 0.02, "the areas differ: {area} and {peer_area}");

    let (mut ours, mut theirs) = (f64::MAX, f64::MAX);
    for _ in 0..PASSES {
        ours = ours.min(timed(|| build(ship)).1.as_secs_f64() * 1e3);
        theirs = theirs.min(timed(|| peer.bake(&Settings::DECK)).1.as_secs_f64() * 1e3);
    }
    println!("build: {ours:.1} ms for an area of {area:.0}; Recast {theirs:.1} ms for {peer_area:.0}");
    at_most("build time over Recast's", ours / theirs, 1.5);
}

/// Pairs of points anywhere that can be reached from the main deck.
fn trips(deck: &Deck) -> Vec<[DVec3; 2]> {
    let (mesh, filter) = (deck.mesh(), Filter::default());
    let (mut rng, mut budget) = (seeded(1), Budget::unlimited());
    let stand = mesh.snap(on_main_deck(12.0, 5.0), &mesh.default_snap(), &filter, None, &mut budget).expect("no limit");
    let region = Region { ring: None, reachable_from: Some(stand.expect("the ship has a main deck")) };
    let mut sampler = mesh.sampler(&region, &filter, &mut budget).expect("no limit");
    let mut point = || sampler.draw(&mut rng, &mut budget).expect("no limit").expect("the deck has room");
    (0..2000).map(|_| [point(), point()]).collect()
}

/// Detour gives a point at every polygon crossing, which is its nearest to following the floor. Returns the
/// microseconds that one of our paths takes.
fn compare_paths(ship: &Triangles, deck: &Deck) -> f64 {
    let tiles = bake_tiles(ship, &Settings::DECK).expect("the ship bakes");
    let [tile] = &tiles[..] else { panic!("the ship is one tile") };
    let mut detour = Detour::from_tiles(&[recast::detour_tile(tile, &Settings::DECK)]);
    detour.crossings = true;

    let (tuning, trips) = (Tuning::default(), trips(deck));
    let reach = Vec3::splat(tuning.snap.radius as f32).with_y(tuning.snap.height as f32);
    let our_path = |&[start, goal]: &[DVec3; 2]| {
        deck.find_path(start, goal, &tuning, &mut Budget::unlimited()).expect("no limit").expect("we find a path")
    };
    let (mut our_length, mut their_length) = (0.0, 0.0);
    for trip @ [start, goal] in &trips {
        let points = detour.path(start.as_vec3(), goal.as_vec3(), reach).expect("Detour finds a path");
        their_length += length(points.iter().map(|point| point.as_dvec3().with_y(0.0)));
        our_length += length(our_path(trip).points.iter().map(|point| point.with_y(0.0)));
    }
    at_most("path length in plan view over Detour's", our_length / their_length, 1.0);

    let mut their_path =
        |[start, goal]: &[DVec3; 2]| detour.path(start.as_vec3(), goal.as_vec3(), reach).map(<[_]>::len);
    let (mut ours, mut theirs) = (f64::MAX, f64::MAX);
    for _ in 0..PASSES {
        ours = ours.min(mean_micros(&trips, 1, our_path));
        theirs = theirs.min(mean_micros(&trips, 1, &mut their_path));
    }
    println!("path: {ours:.2} us; Detour {theirs:.2} us");
    at_most("path time over Detour's", ours / theirs, 1.0);
    ours
}

/// Ten walkers with an anchor to return to, among eight passengers who stand still.
fn planning_micros(deck: &Deck) -> f64 {
    let rows = |xs: &[f64], y: f64| xs.iter().flat_map(|&x| [on_main_deck(x, -y), on_main_deck(x, y)]).collect();
    let (stands, occupied): (Vec<_>, Vec<_>) =
        (rows(&[6.0, 9.0, 12.0, 15.0, 18.0], 6.0), rows(&[7.0, 10.0, 13.0, 16.0], 2.0));
    let exit_anchor = Some(on_main_deck(12.0, 5.0));
    let walkers: Vec<_> = stands.into_iter().map(|position| Walker { position, exit_anchor }).collect();
    let (pause, tuning) = (Pause { remaining_ms: 60_000, lag_ms: 250 }, Tuning::default());
    let seeds: Vec<u64> = (0..200).collect();
    let micros = mean_micros(&seeds, PASSES, |&seed| {
        let plans = deck.plan_walks(&walkers, &occupied, pause, &tuning, &mut seeded(seed), &mut Budget::unlimited());
        assert!(plans.expect("no limit").iter().all(|plan| matches!(plan, WalkPlan::Walk { .. })));
    });
    println!("planning ten walkers: {micros:.1} us");
    micros
}
