//! A client's tables.

use glam::dvec3;
use waypost_engine::budget::Budget;
use waypost_engine::frame::GameVec;
use waypost_engine::resolve::{Action, Key, Lookup, Source, Tables, Trip, resolve};
use waypost_formats::tables::{main_map, read_coord_data, read_instances, read_task_npcs};

use crate::read;

fn tables() -> Tables {
    let coordinates = read_coord_data("coord_data.txt", &read("perfect-world/coord_data.txt"));
    assert_eq!(coordinates.problems, []);
    let task_npcs = read_task_npcs("task_npc.data", &read("perfect-world/task_npc.data")).unwrap();
    Tables { coordinates: coordinates.table, task_npcs, ..Tables::default() }
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn every_row_and_instance_is_read() {
    let rows: Vec<_> = tables().coordinates.keys().map(|(_, rows)| rows).collect();
    assert_eq!((rows.len(), rows.iter().sum(), rows.iter().max()), (6604, 44084, Some(&660)));

    let instances = read_instances("instance.txt", &read("perfect-world/instance.txt"));
    assert_eq!((instances.table.len(), instances.problems), (47, Vec::new()));
    assert_eq!(main_map(&instances.table), Some("world"));
    assert_eq!((instances.table[0].rows, instances.table[0].columns), (11, 8));
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn known_npcs_resolve_from_either_table() {
    let tables = tables();
    for (id, map, row, record) in [
        (3124, "world", dvec3(1778.31, 218.02, 3447.56), dvec3(1778.0, 218.02, 3447.0)),
        (22485, "world", dvec3(1529.83, 276.77, 1018.42), dvec3(1529.0, 276.0, 1017.0)),
        (19686, "a33", dvec3(-281.49, 258.01, 419.81), dvec3(-281.0, 258.0, 419.0)),
    ] {
        for (order, source, position) in
            [(&[][..], Source::TaskNpc, record), (&[Source::CoordData], Source::CoordData, row)]
        {
            let lookup = Lookup { order, ..Lookup::new(Key::Id(id)) };
            let best = resolve(&[&tables], &lookup, &mut Budget::unlimited()).unwrap().best.unwrap();
            assert_eq!((best.source, best.map, best.position.0, best.height_known), (source, map, position, true));
        }
    }
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn only_task_records_with_no_row_beside_them_need_the_ground() {
    let tables = tables();
    let record = |id| {
        let lookup = Lookup { order: &[Source::TaskNpc], ..Lookup::new(Key::Id(id)) };
        resolve(&[&tables], &lookup, &mut Budget::unlimited()).unwrap().best
    };
    let placed: Vec<_> = (0..100_000).filter_map(record).collect();
    assert_eq!((placed.len(), placed.iter().filter(|npc| !npc.height_known).count()), (515, 18));
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn a_dungeon_is_entered_from_the_main_map() {
    let tables = tables();
    let entrance = GameVec(dvec3(1672.963, 244.077, 1932.442));
    let named = resolve(&[&tables], &Lookup::new(Key::Name("A02")), &mut Budget::unlimited()).unwrap().best.unwrap();
    assert_eq!((named.map, named.position), ("world", entrance));

    let target = Lookup::new(Key::Id(20813));
    let trip = Trip::plan(&[&tables], "world", GameVec::default(), &target, &mut Budget::unlimited()).unwrap();
    assert_eq!(trip.entrance, Some(entrance));
    assert_eq!(trip.verdict(None).action, Action::OtherMap);
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn a_sibling_games_task_table_is_refused_by_name() {
    let error = read_task_npcs("task_npc.data", &read("../samples/angelica-variants/task_npc.data")).unwrap_err();
    assert_eq!(error.to_string(), "task_npc.data: version 2 is not supported; only 1 is");
}
