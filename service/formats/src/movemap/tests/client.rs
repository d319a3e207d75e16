use glam::{dvec3, uvec2};
use waypost_engine::budget::Budget;
use waypost_engine::grid::Joint;
use waypost_engine::query::PathOutcome;
use waypost_engine::space::Space;

use super::{check_damage, edit, heights, path};
use crate::ReadError;
use crate::folder::Folder;
use crate::movemap::{ClientSetOptions, MoveMap, read_client_set, write};
use crate::testing::MemoryFolder;
use crate::testing::words;

const FOOT: Joint = Joint { cell: uvec2(2, 10), layers: [0, 1] };

/// A yard of 20 x 20 cells, and a ramp that rises eastwards over it.
fn yard(name: &str, joints: &[Joint]) -> MemoryFolder {
    let ramp = |x, z| (z == 10 && (2..18).contains(&x)).then_some(x as f32 - 2.0);
    write::client_set(name, 20, 20, &[&|_, _| Some(0.0), &ramp], joints).into_iter().collect()
}

fn read(folder: &MemoryFolder) -> Result<MoveMap, ReadError> {
    read_client_set(folder, &ClientSetOptions::default())
}

fn sized(rows: u32, columns: u32) -> ClientSetOptions {
    ClientSetOptions { tiles: Some((rows, columns)), ..ClientSetOptions::default() }
}

fn climb(map: &MoveMap) -> waypost_engine::query::Path {
    path(map, dvec3(7.5, 0.0, 0.5), dvec3(7.5, 15.0, 0.5))
}

#[test]
fn a_path_changes_layer_at_the_joint_with_or_without_prefixes_in_any_case() {
    let plain = yard("r0_0-c0_0", &[FOOT]);
    let toggled = plain.names().into_iter().map(|name| {
        let bytes = plain.require(&name).unwrap();
        (name.to_uppercase(), bytes.strip_prefix(b"MOXB").map_or([b"MOXB", &bytes[..]].concat(), <[u8]>::to_vec))
    });
    for folder in [toggled.collect(), plain] {
        let map = read(&folder).unwrap();
        assert_eq!((map.relative_heights, heights(&map, 7.5, 0.5)), (true, vec![0.0, 15.0]));
        let found = climb(&map);
        assert_eq!(found.points[1..], [dvec3(-7.5, 0.0, 0.5), dvec3(-7.5, 0.0, 0.5), dvec3(7.5, 15.0, 0.5)]);
        assert_eq!(found.links.iter().map(|link| link.segment).collect::<Vec<_>>(), [1]);
    }
}

#[test]
fn the_name_places_a_set_with_rows_counted_from_the_north() {
    for (name, corner) in
        [("r1_1-c1_2", (-1024.0, -512.0)), ("r0_0-c3_3", (1024.0, 512.0)), ("r1_2-c0_0", (-2048.0, -1536.0))]
    {
        let min = read_client_set(&yard(name, &[]), &sized(3, 4)).unwrap().grid.bounds().min;
        assert_eq!((min.x, min.z), corner);
    }
    let error = read_client_set(&yard("r3_3-c0_0", &[]), &sized(3, 4)).unwrap_err().to_string();
    assert_eq!(error, "movemap/r3_3-c0_0-l0.cfg: the name is not rA_B-cP_Q within 3 rows and 4 columns");
}

#[test]
fn a_lone_tile_on_a_map_of_unknown_size_is_centred_with_a_warning() {
    let map = read(&write::client_set("r0_0-c0_0", 1024, 4, &[&|_, _| Some(0.0)], &[]).into_iter().collect()).unwrap();
    assert_eq!(map.grid.bounds().min.x, -512.0);
    assert!(map.warnings[0].starts_with("the map's rows and columns are not known"));
}

#[test]
fn a_bad_joint_and_an_island_file_are_only_warnings() {
    let bad = [Joint { cell: uvec2(0, 0), ..FOOT }, Joint { cell: uvec2(900, 0), layers: [1, 7] }, FOOT];
    let mut folder = yard("r0_0-c0_0", &bad);
    // The first layer's third flag.
    edit(&mut folder, "movemap/r0_0-c0_0-l0.cfg", |bytes| bytes[40] = 1);
    // The second edge's second node.
    edit(&mut folder, "movemap/r0_0-c0_0.mlu", |bytes| *bytes.iter_mut().nth_back(19).unwrap() = 99);
    let map = read(&folder).unwrap();
    assert!(map.warnings[0].starts_with("movemap/r0_0-c0_0-l0.isl is not used"));
    assert!(map.warnings[1].ends_with("edges that name a missing node are left out: 1"));
    assert_eq!(
        map.warnings[2],
        "movemap/r0_0-c0_0.mlu: the joint at cell [0, 0] is left out: it is blocked in layer 1"
    );
    assert_eq!(climb(&map).outcome, PathOutcome::Complete);
}

#[test]
fn joints_are_found_among_the_clients_own_clusters_and_edges() {
    let mut folder = yard("r0_0-c0_0", &[]);
    assert_eq!(climb(&read(&folder).unwrap()).outcome, PathOutcome::Unreachable);
    let (foot, other) = (10 << 16 | 2, 10 << 16 | 3);
    let clusters = [&[1, 0, 0, 20, 20, 2, 0, 1, 1, 2, foot, other][..], &[1, 0, 0, 20, 20, 1, 2, 0]].concat();
    let graph = [3, 0, other, 0, foot, 1, foot, 2, 0, 1, 0x3F80_0000, 2, 1, 0];
    let bytes = [b"fulm".to_vec(), words(&[2, 100, 1, 1, 2]), words(&clusters), words(&graph)].concat();
    folder.insert("movemap/r0_0-c0_0.mlu", bytes);
    assert_eq!(climb(&read(&folder).unwrap()).links.len(), 1);
}

/// Two sets side by side. A river runs along their border, except in row 0, and each has half a bridge in row 8.
fn two_sets(east_deck: f32) -> MemoryFolder {
    let set = |name, to_border: fn(u32) -> u32, deck: f32| {
        let ground = move |x, z| (to_border(x) > 2 || z == 0).then_some(0.0);
        let bridge = move |x, z| (to_border(x) <= 5 && z == 8).then_some(if to_border(x) == 5 { 0.0 } else { deck });
        let foot = (0..1024).find(|&x| to_border(x) == 5).unwrap();
        write::client_set(name, 1024, 10, &[&ground, &bridge], &[Joint { cell: uvec2(foot, 8), layers: [0, 1] }])
    };
    [set("r0_0-c0_0", |x| 1023 - x, 3.0), set("r0_0-c1_1", |x| x, east_deck)].concat().into_iter().collect()
}

#[test]
fn paths_run_from_set_to_set_on_the_ground_and_on_layers_that_meet() {
    for (east_deck, links) in [(3.25, 2), (9.0, 0)] {
        let map = read_client_set(&two_sets(east_deck), &sized(1, 2)).unwrap();
        let found = path(&map, dvec3(-900.5, 0.0, -503.5), dvec3(900.5, 0.0, -503.5));
        assert_eq!((found.outcome, found.links.len()), (PathOutcome::Complete, links));
    }
}

/// Two sets that meet at x = 0. Their rows 0 to 9 lie at z = -512 to -502.
fn neighbours(west: &[write::Floor], east: &[write::Floor]) -> MoveMap {
    let sets = [("r0_0-c0_0", west), ("r0_0-c1_1", east)];
    let files = sets.into_iter().flat_map(|(name, floors)| write::client_set(name, 1024, 10, floors, &[]));
    read_client_set(&files.collect::<MemoryFolder>(), &sized(1, 2)).unwrap()
}

/// The length of the path along a row from 10 m west of the border to 10 m east, between two heights.
fn across(map: &MoveMap, row: u32, from: f64, to: f64) -> Option<f64> {
    let z = f64::from(row) - 511.5;
    let found = path(map, dvec3(-10.0, from, z), dvec3(10.0, to, z));
    assert_eq!((found.start.unwrap().y, found.goal.unwrap().y), (from, to));
    (found.outcome == PathOutcome::Complete).then_some(found.length)
}

fn mismatches(map: &MoveMap) -> Vec<&String> {
    map.warnings.iter().filter(|warning| warning.contains("different heights")).collect()
}

#[test]
fn no_path_crosses_a_cliff_between_sets() {
    let map = neighbours(&[&|_, _| Some(0.0)], &[&|_, _| Some(50.0)]);
    assert_eq!(across(&map, 4, 0.0, 50.0), None);
    assert!(mismatches(&map)[0].contains("r0_0-c1_1-l0.cfg meet at different heights in 10 places"));
}

#[test]
fn a_deck_goes_on_in_whichever_layer_has_its_height() {
    let (ground, deck) = (|_, _| Some(0.0), |_, z| (z == 8).then_some(20.0));
    // With the ground beside it in its layer, the deck cannot share a floor with its other half.
    let both = |_, z| if z < 5 { Some(0.0) } else { (z == 8).then_some(20.0) };
    for west in [&deck as write::Floor, &both] {
        let map = neighbours(&[west], &[&ground, &deck]);
        for _ in 0..2 {
            assert_eq!((across(&map, 8, 20.0, 20.0), across(&map, 8, 20.0, 0.0)), (Some(20.0), None));
            map.grid.build_index(usize::MAX, &mut Budget::unlimited()).unwrap();
        }
        assert!(mismatches(&map).is_empty());
    }
    assert_eq!(across(&neighbours(&[&both], &[&ground, &deck]), 2, 0.0, 0.0), Some(20.0));
}

#[test]
fn one_bridge_that_misses_does_not_cost_another_in_its_layer() {
    let ground = |_, _| Some(0.0);
    let west = |_, z| (z == 2 || z == 8).then_some(20.0);
    let east = |_, z| if z == 2 { Some(20.0) } else { (z == 8).then_some(22.0) };
    let map = neighbours(&[&ground, &west], &[&ground, &east]);
    assert_eq!((across(&map, 2, 20.0, 20.0), across(&map, 8, 20.0, 22.0)), (Some(20.0), None));
    assert_eq!((across(&map, 8, 0.0, 0.0), mismatches(&map).len()), (Some(20.0), 1));
}

#[test]
fn sets_that_overlap_share_their_ground() {
    let set = |name| write::client_set(name, 2048, 10, &[&|_, _| Some(3.0)], &[]);
    let map =
        read_client_set(&MemoryFolder::from_iter([set("r0_0-c0_1"), set("r0_0-c1_2")].concat()), &sized(1, 3)).unwrap();
    assert_eq!(path(&map, dvec3(-1500.0, 3.0, -505.0), dvec3(1500.0, 3.0, -509.0)).points.len(), 2);
    assert_eq!(heights(&map, 0.0, -505.0), [3.0]);
}

#[test]
fn only_listed_sets_are_read_and_one_inside_another_is_left_out() {
    let mut folder = two_sets(3.0);
    let listed = ClientSetOptions { route_files: vec!["R0_0-C1_1-l0.cfg".into()], ..sized(1, 2) };
    assert_eq!(read_client_set(&folder, &listed).unwrap().grid.bounds().min.x, 0.0);
    let half = ClientSetOptions { route_files: vec!["r0_0-c0_1-l0.cfg".into(), "r0_0-c1_1-l0".into()], ..sized(1, 2) };
    let warnings = read_client_set(&folder, &half).unwrap().warnings;
    assert_eq!(warnings[0], "movemap/r0_0-c0_1-l0.cfg is left out: it is listed, but the file is missing");
    let absent = ClientSetOptions { route_files: vec!["r0_0-c0_1-l0.cfg".into()], ..sized(1, 2) };
    assert_eq!(
        read_client_set(&folder, &absent).unwrap_err().to_string(),
        "movemap/r0_0-c0_1-l0.cfg: the file is missing"
    );

    for (name, bytes) in write::client_set("r0_0-c0_1", 2048, 10, &[&|_, _| Some(7.0)], &[]) {
        folder.insert(&name, bytes);
    }
    folder.insert("movemap/notes.cfg", Vec::new());
    let map = read(&folder).unwrap();
    assert_eq!(map.warnings.iter().filter(|warning| warning.contains(".cfg is left out")).count(), 3);
    assert!(map.warnings[3].starts_with("the map's rows and columns are not known"));
    assert_eq!(heights(&map, 0.5, 3.5), [7.0]);
}

#[test]
fn the_servers_terrain_makes_heights_absolute() {
    let mut folder = yard("r0_0-c0_0", &[FOOT]);
    folder.insert("map/1.hmap", 0.25_f32.to_le_bytes().repeat(513 * 513));
    let map = read_client_set(&folder, &sized(1, 1)).unwrap();
    assert_eq!((map.relative_heights, heights(&map, -494.5, -501.5)), (false, vec![200.0, 215.0]));
}

#[test]
fn damage_never_panics() {
    check_damage(&yard("r0_0-c0_0", &[FOOT]), read);
}
