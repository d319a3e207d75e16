//! Real mmaps, `.nav` and MSET files, against paths found by C++ Detour.

use glam::{DVec3, Vec3Swizzles};
use rand::RngExt;
use waypost_engine::budget::Budget;
use waypost_engine::frame::{Frame, GameVec};
use waypost_engine::geometry::{Sphere, plan_distance};
use waypost_engine::mesh::Mesh;
use waypost_engine::query::{Path, PathOutcome, PathQuery, find_path};
use waypost_engine::random::seeded;
use waypost_engine::space::{Avoid, Filter, Found, Line, Location, Route, Search, Shape, Space, Surface};
use waypost_formats::navmesh::{read_mmap, read_mset, read_nav, read_transport_tile};
use waypost_test_support::read_folder;

use crate::{data, read};

const MAPS: [&str; 9] =
    ["all_tiles_navmesh", "389", "0", "najena", "runnyeye", "misty", "poknowledge", "gfaydark", "dreadlands"];

struct Case {
    start: DVec3,
    goal: DVec3,
    /// Of Detour's path, in plan view.
    length: Option<f64>,
}

fn load(name: &str) -> (Mesh, Vec<Case>) {
    let (loaded, frame) = if name.parse::<u32>().is_ok() {
        let folder = read_folder(&data("wow/mmaps"), |_| true);
        (read_mmap(&folder, &format!("{name:0>3}.mmap"), None, None), Frame::ZUp)
    } else if name.contains("all_tiles") {
        (read_mset(name, &read(&format!("recast/{name}.bin"))), Frame::YUp)
    } else {
        (read_nav(name, &read(&format!("eqemu/nav/{name}.nav")), None), Frame::ZUpMirrored)
    };
    let loaded = loaded.unwrap();
    assert_eq!(loaded.warnings, [""; 0]);
    let table = String::from_utf8(read(&format!("../cases/mesh/{name}.tsv"))).unwrap();
    let case = |line: &str| {
        let numbers: Vec<f64> = line.split('\t').filter_map(|field| field.parse().ok()).collect();
        let [start, goal] = [0, 3].map(|first| frame.to_engine(GameVec(DVec3::from_slice(&numbers[first..]))));
        Case { start, goal, length: numbers.get(6).copied() }
    };
    (loaded.mesh, table.lines().filter(|line| !line.starts_with('#')).map(case).collect())
}

fn unit_costs() -> Filter {
    let mut filter = Filter::default();
    Surface::ALL.into_iter().for_each(|surface| filter.set_cost(surface, 1.0));
    filter
}

fn path(mesh: &Mesh, case: &Case, filter: &Filter) -> Path {
    let query = PathQuery::new(case.start, case.goal, mesh.default_snap());
    find_path(mesh, &query, filter, &mut Budget::new(1_000_000, 1_000_000)).unwrap()
}

fn locate(mesh: &Mesh, point: DVec3, filter: &Filter) -> Option<Location> {
    mesh.snap(point, &mesh.default_snap(), filter, None, &mut Budget::unlimited()).unwrap()
}

fn route(mesh: &Mesh, case: &Case, line: Line, filter: &Filter) -> Option<Route> {
    let search = Search::between(locate(mesh, case.start, filter)?, locate(mesh, case.goal, filter)?);
    match mesh.search(&Search { line, ..search }, filter, &mut Budget::unlimited()).unwrap() {
        Found::Complete(route) => Some(route),
        _ => None,
    }
}

fn walked(route: &Route) -> impl Iterator<Item = (Location, Location)> {
    let segments = route.points.windows(2).enumerate();
    segments.filter(|(segment, _)| route.link_at(*segment).is_none()).map(|(_, pair)| (pair[0], pair[1]))
}

fn assert_clear(name: &str, mesh: &Mesh, route: &Route, filter: &Filter) {
    for (from, to) in walked(route) {
        let ray = mesh.raycast(from, to.point, filter, &mut Budget::unlimited()).unwrap();
        assert!(ray.normal.is_none(), "{name}: {from:?} to {to:?} gave {ray:?}");
        assert!(plan_distance(ray.end.point, to.point) < 0.02, "{name}: {from:?} to {to:?} gave {ray:?}");
    }
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn paths_reach_what_detour_reaches_and_are_no_longer() {
    for name in MAPS {
        let (mesh, cases) = load(name);
        for _unindexed_then_indexed in 0..2 {
            let (mut ours, mut detours, mut long) = (0.0, 0.0, 0);
            for case in &cases {
                let path = path(&mesh, case, &unit_costs());
                let expected = if case.length.is_some() { PathOutcome::Complete } else { PathOutcome::Unreachable };
                assert_eq!(path.outcome, expected, "{name}: {} to {}", case.start, case.goal);
                let Some(detour) = case.length else { continue };
                for (asked, end) in [(case.start, path.points[0]), (case.goal, *path.points.last().unwrap())] {
                    assert!(plan_distance(asked, end) < 0.02 && asked.distance(end) < 0.1, "{name}: {asked} to {end}");
                }
                let length: f64 = path.points.windows(2).map(|pair| plan_distance(pair[0], pair[1])).sum();
                (ours, detours, long) = (ours + length, detours + detour, long + usize::from(length > 1.05 * detour));
            }
            println!("{name}: {:.4} of Detour's length, {long} over 1.05", ours / detours);
            assert!(ours <= detours && long <= 2, "{name}: {} of Detour's length, {long} long", ours / detours);
            mesh.build_index(usize::MAX, &mut Budget::unlimited()).unwrap();
        }
    }
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn rays_follow_routes_and_surface_lines_follow_the_ground() {
    for name in MAPS {
        let ((mesh, cases), filter) = (load(name), Filter::default());
        let mesh = mesh.with_surface_tolerance(0.25);
        mesh.build_index(usize::MAX, &mut Budget::unlimited()).unwrap();
        let (mut samples, mut strays) = (0, 0);
        for case in &cases {
            let Some(straight) = route(&mesh, case, Line::Straight, &filter) else { continue };
            assert_clear(name, &mesh, &straight, &filter);
            let surface = route(&mesh, case, Line::Surface, &filter).unwrap();
            assert_clear(name, &mesh, &surface, &filter);
            for (from, to) in walked(&surface).filter(|(from, to)| plan_distance(from.point, to.point) > 0.5) {
                let middle = from.point.lerp(to.point, 0.4);
                let ground = mesh.raycast(from, middle, &filter, &mut Budget::unlimited()).unwrap().end.point;
                samples += 1;
                strays += usize::from((ground.y - middle.y).abs() > 0.3);
            }
        }
        // Along an edge, the polygons on either side can disagree on its height.
        println!("{name}: {strays} of {samples} samples are off the ground");
        assert!(strays * 200 <= samples, "{name}: {strays} of {samples} samples are off the ground");
    }
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn paths_keep_out_of_obstacles_dropped_on_them() {
    let mut rng = seeded(3);
    for name in MAPS {
        let (mesh, cases) = load(name);
        mesh.build_index(usize::MAX, &mut Budget::unlimited()).unwrap();
        let (mut tried, mut rerouted) = (0, 0);
        for case in cases.iter().step_by(3) {
            let Some(open) = route(&mesh, case, Line::Surface, &Filter::default()) else { continue };
            let mut filter = Filter::default();
            for round in [true, false, true] {
                let center = open.points[rng.random_range(0..open.points.len())].point;
                let radius = mesh.default_snap().radius * rng.random_range(0.02..0.4);
                let sphere = Shape::Sphere(Sphere { center, radius });
                let shape = if round { sphere } else { Shape::Bounds(sphere.bounds()) };
                filter.avoid.push(Avoid { shape, cost: None });
            }
            tried += 1;
            let Some(route) = route(&mesh, case, Line::Straight, &filter) else { continue };
            rerouted += 1;
            assert_clear(name, &mesh, &route, &filter);
            for pair in route.points.windows(2) {
                let [from, to] = [0, 1].map(|end| pair[end].point.as_vec3().as_dvec3());
                assert!(filter.obstacles().all(|shape| shape.clip(from, to).is_none()), "{name}: {from} to {to}");
            }
        }
        assert!(rerouted * 3 > tried, "{name}: only {rerouted} of {tried} found a way round");
    }
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn every_polygon_of_a_tile_with_a_faulty_tree_is_found() {
    let mesh = read_transport_tile("0004832.mmtile", &read("wow/mmaps/0004832.mmtile"), None).unwrap().mesh;
    assert_eq!(mesh.polygon_count(), 4825);
    assert!((mesh.components().iter().map(|component| component.area).sum::<f64>() - 239_922.0).abs() < 2.0);
    assert_eq!(mesh.outlines().filter(|outline| outline.surface == Surface::Water).count(), 16);
    for corner in mesh.outlines().flat_map(|outline| outline.corners) {
        let found = locate(&mesh, corner, &Filter::default()).unwrap().point;
        assert!(found.xz() == corner.xz() && (found.y - corner.y).abs() < 0.01, "{corner} went to {found}");
    }
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn both_widths_of_one_set_give_one_mesh() {
    let [wide, narrow] = ["", "_32bit"]
        .map(|suffix| read_mset("set", &read(&format!("recast/dungeon_all_tiles_navmesh{suffix}.bin"))).unwrap().mesh);
    assert_eq!(wide.polygon_count(), 143);
    assert!(wide.outlines().eq(narrow.outlines()));
    assert_eq!(wide.components(), narrow.components());
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn a_version_6_tile_is_refused_by_name() {
    let error = read_transport_tile("old.mmtile", &read("../samples/detour6_3893132.mmtile"), None).unwrap_err();
    assert!(error.to_string().starts_with("old.mmtile: this is a Detour version 6 tile"), "{error}");
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn an_indexed_path_fits_a_leash_of_its_own_length() {
    for name in ["najena", "runnyeye"] {
        let ((mesh, cases), filter) = (load(name), Filter::default());
        mesh.build_index(usize::MAX, &mut Budget::unlimited()).unwrap();
        for case in &cases {
            let free = path(&mesh, case, &filter);
            let leashed = PathQuery {
                max_length: Some(free.length),
                ..PathQuery::new(case.start, case.goal, mesh.default_snap())
            };
            let leashed = find_path(&mesh, &leashed, &filter, &mut Budget::unlimited()).unwrap();
            assert_eq!(leashed.outcome, free.outcome, "{name}: {} to {}", case.start, case.goal);
        }
    }
}
