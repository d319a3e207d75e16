//! A server set's terrain, floors, buildings and water.

use std::sync::Arc;

use glam::{DVec3, dvec2, dvec3, uvec2};
use waypost_engine::budget::Budget;
use waypost_engine::collision::{CollisionError, Ignore, Probe};
use waypost_engine::geometry::Bounds;

use crate::collision::CollisionMap;
use crate::folder::Folder;
use crate::movemap::{read_collision, write};
use crate::testing::MemoryFolder;

/// Tile 1 is the north-west one of four.
const TREE: &str = "airmap/1.octr";

/// The ground rises to the east, with water up to 10. In the north a hut floats, and the last row is a bridge.
fn open(file: &str, damage: impl FnOnce(&mut Vec<u8>)) -> CollisionMap {
    let raised = |_, row| if row == 63 { 12.0 } else { 0.0 };
    let set = write::server_set(64, 64, 32, |_, row| row > 9, raised, |x, _| 10.0 + x as f32 / 4.0);
    let hut = Bounds { min: dvec3(-10.0, 14.0, 20.0), max: dvec3(-6.0, 16.0, 22.0) };
    let water = write::water_map(uvec2(2, 2), 32, &[(dvec2(-32.0, -32.0), dvec2(32.0, 32.0), 10.0)]);
    let mut folder: MemoryFolder = [set, write::air_map(uvec2(2, 2), 32, &[hut]), water].concat().into_iter().collect();
    let mut bytes = folder.remove(file).unwrap();
    damage(&mut bytes);
    folder.insert(file, bytes);
    read_collision(&(Arc::new(folder) as Arc<dyn Folder>), &write::terrain(32)).unwrap()
}

/// The ground, the ceiling and the water's level, in tenths.
fn probe(map: &CollisionMap, point: DVec3) -> Result<[Option<i32>; 3], CollisionError> {
    let Probe { ground, ceiling, pool } = map.collision.probe(point, &mut Budget::unlimited())?;
    Ok([ground, ceiling, pool.and_then(|pool| pool.level)]
        .map(|height| height.map(|height| (height * 10.0).round() as i32)))
}

fn to_the_hut(map: &CollisionMap) -> Result<Option<f64>, CollisionError> {
    let hit = map.collision.first_hit(
        dvec3(-30.0, 15.0, 21.0),
        dvec3(10.0, 15.0, 21.0),
        Ignore::default(),
        &mut Budget::unlimited(),
    );
    Ok(hit?.map(|hit| (hit.fraction * 100.0).round()))
}

#[test]
fn ground_is_the_floor_or_else_the_terrain_and_water_ends_at_the_shore() {
    let map = open(TREE, |_| {});
    assert_eq!((map.warnings.len(), map.damaged.len(), to_the_hut(&map)), (0, 0, Ok(Some(50.0))));
    for (point, expected) in [
        (dvec3(-8.0, 9.0, 21.0), [Some(80), Some(140), Some(100)]),
        (dvec3(-8.0, 30.0, 21.0), [Some(80), None, Some(100)]),
        (dvec3(8.0, 30.0, -30.0), [Some(120), None, None]),
        (dvec3(8.0, 5.0, -30.0), [None, Some(120), None]),
        (dvec3(-8.0, 30.0, 31.5), [Some(200), None, None]),
        (dvec3(-8.0, 15.0, 31.5), [Some(80), None, Some(100)]),
    ] {
        assert_eq!(probe(&map, point), Ok(expected), "{point}");
    }
}

#[test]
fn a_tree_with_a_garbage_header_or_made_for_another_place_is_a_warning() {
    let garbage = |bytes: &mut Vec<u8>| *bytes = [&bytes[..5], &[0xCD; 20], &[0; 4]].concat();
    for (map, words) in
        [(open(TREE, garbage), "garbage in its header"), (open(TREE, |bytes| bytes[13] += 32), "misplaced")]
    {
        assert!(map.warnings.len() == 1 && map.warnings[0].contains(words), "{:?}", map.warnings);
        assert_eq!(to_the_hut(&map), Ok(None));
    }
}

#[test]
fn a_damaged_file_fails_the_queries_in_its_own_tile() {
    for file in [TREE, "map/1.hmap", "watermap/1.wmap", "movemap/1.dhmap"] {
        let map = open(file, |bytes| bytes.truncate(18));
        assert!(probe(&map, dvec3(-8.0, 30.0, 21.0)).unwrap_err().to_string().starts_with(file));
        assert!(probe(&map, dvec3(8.0, 30.0, 21.0)).is_ok());
    }
    assert!(to_the_hut(&open(TREE, |bytes| bytes[29] = 200)).unwrap_err().to_string().contains("damaged: node 0"));
}
