use waypost_engine::geometry::Bounds;

use super::*;
use crate::testing::MemoryFolder;

/// Tile 1 is the north-west one of four.
const TREE: &str = "airmap/1.octr";
const IN_THE_HUT: DVec3 = dvec3(-9.0, 5.0, 21.0);

fn folder() -> MemoryFolder {
    let hut = Bounds { min: dvec3(-10.0, 4.0, 20.0), max: dvec3(-6.0, 6.0, 22.0) };
    write::air_map(uvec2(2, 2), 32, &[hut]).into_iter().collect()
}

/// The one warning for a damaged tree, whose tile must be free.
fn warning(damage: impl FnOnce(&mut Vec<u8>)) -> String {
    let mut folder = folder();
    let mut bytes = folder.remove(TREE).unwrap();
    damage(&mut bytes);
    folder.insert(TREE, bytes);
    let mut map = read_air_map(&folder).unwrap();
    assert!(!map.octrees.is_solid(IN_THE_HUT));
    assert_eq!(map.warnings.len(), 1);
    map.warnings.remove(0)
}

#[test]
fn solids_are_read_where_they_were_written() {
    let map = read_air_map(&folder()).unwrap();
    assert_eq!(map.warnings, [""; 0]);
    assert_eq!(map.octrees.bounds(), Bounds { min: dvec3(-32.0, 0.0, -32.0), max: DVec3::splat(32.0) });
    let solid = map.octrees.contents(&map.octrees.bounds()).solid;
    assert_eq!(solid, Bounds { min: dvec3(-10.0, 4.0, 20.0), max: dvec3(-6.0, 6.0, 22.0) });
    assert!(map.octrees.is_solid(IN_THE_HUT));
}

#[test]
fn a_tree_that_cannot_be_used_is_a_warning_and_leaves_its_tile_free() {
    let garbage = |bytes: &mut Vec<u8>| *bytes = [&bytes[..5], &[0xCD; 20], &[0; 4]].concat();
    assert!(warning(garbage).starts_with("airmap/1.octr: it has no nodes, and garbage in its header"));
    assert!(warning(|bytes| bytes[13] += 32).contains("misplaced"));
    assert!(warning(|bytes| bytes[17] = 8).contains("a side of 16 m"));
    assert!(warning(|bytes| bytes[0] = 2).contains("another version"));
    assert!(warning(|bytes| bytes.truncate(40)).contains("cut short"));
    assert!(warning(|bytes| bytes[29] = 200).contains("damaged: node 0"));
}

#[test]
fn a_bad_layout_is_an_error_that_names_its_file() {
    for conf in ["Map Width = 2\nMap Length = 2\n", "Map Width = 999\nMap Length = 999\nSubmap Size = 2\n"] {
        let mut folder = folder();
        folder.insert(CONF, conf.into());
        assert_eq!(read_air_map(&folder).unwrap_err().file, CONF);
    }
}
