//! Grid maps: the Moving AI benchmarks and Perfect World's move maps.

use glam::{DVec3, dvec3};
use waypost_engine::budget::Budget;
use waypost_engine::geometry::plan_distance;
use waypost_engine::grid::Grid;
use waypost_engine::query::{PathOutcome, PathQuery, PathShape, find_path};
use waypost_engine::space::{Filter, Space};
use waypost_formats::movemap::{ClientSetOptions, MoveMap, ServerSetOptions, read_client_set, read_server_set, write};
use waypost_test_support::{MemoryFolder, read_folder};

use crate::{data, read};

/// A start, a goal and the shortest length in plan view, if there is a path.
type Case = (DVec3, DVec3, Option<f64>);

fn move_map(name: &str) -> MoveMap {
    let folder = read_folder(&data(&format!("perfect-world/{name}")), |_| true);
    read_server_set(&folder, &ServerSetOptions::default()).unwrap()
}

/// The last `N` fields of each line after the first. A word is NaN.
fn rows<const N: usize>(file: &str) -> Vec<[f64; N]> {
    let text = String::from_utf8(read(file)).unwrap();
    let numbers =
        |line: &str| line.split_whitespace().map(|field| field.parse().unwrap_or(f64::NAN)).collect::<Vec<_>>();
    text.lines().skip(1).filter_map(|line| numbers(line).last_chunk().copied()).collect()
}

fn move_map_cases(name: &str) -> Vec<Case> {
    let case = |[x, y, z, to_x, to_y, to_z, length]: [f64; 7]| {
        (dvec3(x, y, z), dvec3(to_x, to_y, to_z), length.is_finite().then_some(length))
    };
    rows(&format!("../cases/grid/{name}.tsv")).into_iter().map(case).collect()
}

/// Checks a sample of `cases` before indexing, and all of them after.
fn check_lengths(grid: &Grid, cases: &[Case]) {
    for step in [cases.len() / 12, 1] {
        for &(start, goal, expected) in cases.iter().step_by(step) {
            let query = PathQuery { shape: PathShape::Grid, ..PathQuery::new(start, goal, grid.default_snap()) };
            let mut budget = Budget::new(1_000_000, 1_000_000);
            let path = find_path(grid, &query, &Filter::default(), &mut budget).unwrap();
            let length: f64 = path.points.windows(2).map(|pair| plan_distance(pair[0], pair[1])).sum();
            match expected {
                Some(expected) => assert!((length - expected).abs() < 0.006 + 1e-5 * expected, "{start} to {goal}"),
                None => assert_eq!((path.outcome, budget.spent()), (PathOutcome::Unreachable, 0)),
            }
        }
        grid.build_index(usize::MAX, &mut Budget::unlimited()).unwrap();
    }
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn benchmark_maps_give_their_reference_lengths() {
    let names = "arena den520d brc202d icecrown maze512-8-0 random512-10-0 Berlin_0_1024 TheFrozenSea scene_mp_2p_01";
    for name in names.split(' ') {
        let file = format!("movingai/{name}.map");
        let case = |[x, z, to_x, to_z, length]: [f64; 5]| {
            (dvec3(x + 0.5, 0.0, z + 0.5), dvec3(to_x + 0.5, 0.0, to_z + 0.5), Some(length))
        };
        let cases: Vec<_> = rows(&format!("{file}.scen")).into_iter().step_by(3).map(case).collect();
        check_lengths(&waypost_formats::movingai::read(&file, &read(&file)).unwrap(), &cases);
    }
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn move_maps_give_their_reference_lengths() {
    for (name, relative_heights) in [("a02", false), ("a27", true), ("world", false)] {
        let map = move_map(name);
        assert_eq!(map.relative_heights, relative_heights);
        check_lengths(&map.grid, &move_map_cases(name));
    }
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn heights_are_the_terrain_plus_the_stored_height() {
    let (dungeon, world) = (move_map("a02"), move_map("world"));
    for (map, x, z, expected) in [
        (&dungeon, 88.26, 49.46, 218.795),
        (&dungeon, 328.79, -327.72, 223.030),
        (&world, 1529.78, 777.67, 219.749),
        (&world, 1795.71, 532.92, 220.005),
    ] {
        let heights = map.grid.heights(dvec3(x, 0.0, z));
        assert!(heights.len() == 1 && (heights[0] - expected).abs() < 0.005, "{heights:?} at {x}, {z}");
    }
    assert!(world.warnings[0].starts_with("42 of 88 tiles are missing, and blocked: 1-9, 17, 25,"));
}

fn variant(name: &str) -> Vec<u8> {
    read(&format!("../samples/angelica-variants/{name}"))
}

/// The height of the example's start, after checking that its path is found.
fn example_height(map: &MoveMap) -> f64 {
    let (start, goal) = map.grid.example().unwrap();
    let query = PathQuery::new(start, goal, map.grid.default_snap());
    let path = find_path(&map.grid, &query, &Filter::default(), &mut Budget::unlimited()).unwrap();
    assert_eq!(path.outcome, PathOutcome::Complete);
    start.y
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn a_sibling_games_client_images_are_read_and_its_odd_files_refused_by_name() {
    let mut folder: MemoryFolder = write::client_set("r0_0-c0_0", 1, 1, &[&|_, _| None], &[]).into_iter().collect();
    folder.insert("movemap/r0_0-c0_0-l0.prmap", variant("b11/movemap/1-0.prmap"));
    folder.insert("movemap/r0_0-c0_0-l0.pdhmap", variant("b11/movemap/1-0.pdhmap"));
    let map = read_client_set(&folder, &ClientSetOptions::default()).unwrap();
    assert!((map.grid.bounds().min.y..=map.grid.bounds().max.y).contains(&example_height(&map)));
    assert_eq!(map.grid.bounds().max.x, 512.0);

    folder.insert("movemap/r0_0-c0_0-l0.prmap", variant("b11/movemap/1-1.prmap"));
    let error = read_client_set(&folder, &ClientSetOptions::default()).unwrap_err().to_string();
    assert!(error.starts_with("movemap/r0_0-c0_0-l0.prmap: not a passability image"), "{error}");

    let folder = read_folder(&data("../samples/angelica-variants/x1"), |_| true);
    let error = read_client_set(&folder, &ClientSetOptions::default()).unwrap_err().to_string();
    assert!(error.starts_with("movemap/PfMap.cfg: it describes the server map of another game"), "{error}");
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn a_sibling_games_server_images_are_read_in_their_newer_forms() {
    let conf = "Map Width = 1\nMap Length = 1\nSubmap Width = 2048\nSubmap Length = 2048\nPixel Size = 1";
    for layer in ["1", "1-1", "1-2"] {
        let folder = MemoryFolder::from_iter([
            ("movemap/movemap.conf", conf.into()),
            ("movemap/1.rmap", variant(&format!("x1/movemap/{layer}.rmap"))),
            ("movemap/1.dhmap", variant(&format!("x1/movemap/{layer}.dhmap"))),
        ]);
        let map = read_server_set(&folder, &ServerSetOptions::default()).unwrap();
        assert!(layer == "1" || example_height(&map) > 0.0, "an upper layer is above the terrain");
    }
}
