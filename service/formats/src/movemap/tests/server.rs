use glam::dvec3;
use waypost_engine::space::Space;

use super::{check_damage, edit, heights, path};
use crate::ReadError;
use crate::folder::Folder;
use crate::movemap::{MoveMap, ServerSetOptions, Terrain, read_gs_conf, read_server_set, write};
use crate::testing::MemoryFolder;
use crate::testing::words;

const SIDE: u32 = 10;
const ONE_METRE: i32 = 0x3F80_0000;

/// Three tiles by two, on a slope, with a platform in the north-west and one blocked cell in the south-east.
fn six_tiles() -> MemoryFolder {
    let raised = |x, z| if x < 5 && z >= 15 { 2.5 } else { 0.0 };
    let slope = |x: f64, z: f64| (100.0 + x + 2.0 * z) as f32;
    write::server_set(30, 20, SIDE, |x, z| (x, z) != (28, 1), raised, slope).into_iter().collect()
}

fn options() -> ServerSetOptions {
    ServerSetOptions { terrain: write::terrain(SIDE), ..ServerSetOptions::default() }
}

fn read(folder: &MemoryFolder) -> Result<MoveMap, ReadError> {
    read_server_set(folder, &options())
}

#[test]
fn tiles_join_into_one_map_around_the_origin() {
    let map = read(&six_tiles()).unwrap();
    assert_eq!((map.relative_heights, map.warnings.len()), (false, 0));
    assert_eq!(heights(&map, -14.5, 9.25), [106.5]);
    assert_eq!(heights(&map, 12.5, -8.5), [95.5]);
    assert_eq!(heights(&map, 13.5, -8.5), []);
    assert_eq!(path(&map, dvec3(-14.5, 0.0, 9.5), dvec3(14.5, 0.0, -1.5)).points.len(), 2);
    assert!(map.grid.bounds().contains(dvec3(14.9, 134.5, 9.9)));
}

#[test]
fn tiles_count_from_the_north_and_cells_from_the_south_in_both_header_forms() {
    let mut bits = words(&[2, 10, 10, 10, ONE_METRE]);
    bits.extend([0b10, 0b1111_1110].into_iter().chain([0; 18]));
    // Version 2, with a default of -1 m and no stored block.
    let blocks = [&words(&[2])[..], &(-64_i16).to_le_bytes(), &words(&[1, 1, 4, 10, 10, ONE_METRE, -1, 0])].concat();
    for header in [words(&[1]), [&b"fpmb"[..], &words(&[3])].concat(), [&b"MOXBfpmb"[..], &words(&[3])].concat()] {
        let mut folder = six_tiles();
        folder.insert("MoveMap/1.RMAP", [header, words(&[bits.len() as i32]), bits.clone()].concat());
        folder.insert("movemap/1.dhmap", [words(&[2, blocks.len() as i32]), blocks.clone()].concat());
        let map = read(&folder).unwrap();
        let row: Vec<_> = (0..10).map(|x| heights(&map, f64::from(x) - 14.5, 0.5).len()).collect();
        assert_eq!(row, [0, 1, 0, 0, 0, 0, 0, 0, 0, 1]);
        assert_eq!(heights(&map, -13.5, 0.5), [86.5]);
    }
}

#[test]
fn terrain_squares_split_from_north_west_to_south_east() {
    let peak = |x: f64, z: f64| if (x, z) == (-1.0, 1.0) { 80.0 } else { 0.0 };
    let map = read(&write::server_set(10, 10, SIDE, |_, _| true, |_, _| 0.0, peak).into_iter().collect()).unwrap();
    assert_eq!(
        [(0.0, 0.0), (0.0, 2.0), (-0.5, 0.0), (0.0, 0.5)].map(|(x, z)| heights(&map, x, z)[0]),
        [40.0, 0.0, 40.0, 40.0]
    );
}

#[test]
fn one_missing_terrain_file_makes_every_height_relative() {
    let mut folder = six_tiles();
    folder.remove("map/6.hmap");
    let map = read(&folder).unwrap();
    assert!(map.relative_heights && map.warnings[0].ends_with("add map/N.hmap for N = 6"));
    assert_eq!(heights(&map, -14.5, 9.25), [2.5]);
}

#[test]
fn a_missing_tile_is_blocked_unless_it_is_opened() {
    let mut folder = six_tiles();
    for name in ["movemap/2.dhmap", "movemap/3.rmap", "movemap/3.dhmap", "map/3.hmap"] {
        folder.remove(name);
    }
    let map = read(&folder).unwrap();
    let expected = [
        "movemap/2.dhmap is missing, so tile 2 counts as missing",
        "2 of 6 tiles are missing, and blocked: 2-3; add their N.rmap and N.dhmap, or set open_missing_tiles",
    ];
    assert_eq!(map.warnings, expected);
    assert!(!map.relative_heights && heights(&map, 0.0, 5.0).is_empty());
    let map = read_server_set(&folder, &ServerSetOptions { open_missing_tiles: true, ..options() }).unwrap();
    assert_eq!([heights(&map, 0.0, 5.0), heights(&map, 10.0, 5.0)], [[110.0], [0.0]]);
}

#[test]
fn a_fault_names_its_file_and_cause() {
    let conf = String::from_utf8(six_tiles().require("movemap/movemap.conf").unwrap()).unwrap();
    let conf = |from, to| ("movemap/movemap.conf", conf.replace(from, to).into_bytes());
    for ((name, bytes), expected) in [
        (conf("Length = 2", "Length = two"), "movemap.conf: line 2: `Map Length` must be a whole number above 0"),
        (conf("Pixel Size = 1.0", ""), "movemap.conf: `Pixel Size` is missing"),
        (conf("1.0", "1.0\nMap Width = 4"), "movemap.conf: line 6: `Map Width` has two values"),
        (conf("= 3", "= 4000000000"), "movemap.conf: 4000000000 x 2 tiles are too many"),
        (conf("= 10", "= 1000000"), "movemap.conf: a grid of 3000000 x 2000000 cells is too large"),
        (conf("= 10", "= 12"), "1.rmap: it has 10 x 10 cells of 1.0 m, but movemap/movemap.conf has 12 x 12"),
        (("movemap/4.rmap", vec![0xFC, 0x5D, 0x20, 0]), "4.rmap: not a passability image"),
        (("movemap/4.dhmap", vec![]), "4.dhmap: cut short"),
        (("map/4.hmap", vec![0xFF; 144]), "4.hmap: damaged: height 0 is NaN"),
    ] {
        let mut folder = six_tiles();
        folder.insert(name, bytes);
        let error = read(&folder).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn the_conf_may_be_saved_any_way_and_carry_a_comment_in_cp936() {
    let mut folder = six_tiles();
    edit(&mut folder, "movemap/movemap.conf", |bytes| {
        *bytes =
            b"pixel size=1\nMap  Width\t= 3 ;wide\nMap Length = 2\nSubmap Width = 10\nSubmap Length = 10\n;\xb8\xf1"
                .to_vec();
    });
    assert_eq!(heights(&read(&folder).unwrap(), -14.5, 9.25), [106.5]);
}

#[test]
fn gs_conf_gives_each_folder_its_own_terrain() {
    let low = Terrain { squares: (32, 16), step: 0.5, min_height: -5.0, max_height: 100.0 };
    let mut text = write::gs_conf(&[("world", Terrain::default()), ("a01", low.clone())]);
    text.extend(
        b"[Instance_is02]\r\n;base_path = a09/\r\nbase_path\t=\tmaps/A02/ \r\n[Terrain_is02]\r\nnAreaWidth = x\r\n",
    );
    let conf = read_gs_conf("gs.conf", &text);
    assert_eq!(conf.terrain_for("World"), Ok(Some(Terrain::default())));
    assert_eq!(conf.terrain_for("a01"), Ok(Some(low)));
    assert_eq!(conf.terrain_for("a09"), Ok(None));
    assert_eq!(conf.terrain_for("a02").unwrap_err().line, Some(25));
}

#[test]
fn a_gs_conf_without_any_terrain_has_a_warning() {
    assert_eq!(read_gs_conf("gs.conf", &write::gs_conf(&[("world", Terrain::default())])).warning(), None);
    for bytes in [&b""[..], b"\x7FELF\x02\x01", b"[General]\nroot = /home\n"] {
        let conf = read_gs_conf("gs.conf", bytes);
        assert_eq!(conf.terrain_for("world"), Ok(None));
        assert!(conf.warning().unwrap().starts_with("gs.conf: it has no [Terrain_"));
    }
}

#[test]
fn damage_never_panics() {
    check_damage(&six_tiles(), read);
}
