use glam::{DVec3, Vec3, vec3};
use waypost_engine::bake::Triangles;
use waypost_engine::collision::{Ignore, Liquid, Pool, Probe};
use waypost_engine::frame::{Frame, GameVec};

use super::write::{self, Spawn};
use super::*;
use crate::binary::{floats, words};
use crate::testing::MemoryFolder;

const CELL: f64 = TILE / 128.0;
/// A shelf at z 5, from x 1 to 3 and y -1 to 1.
const SHELF: Spawn = Spawn { name: "Shelf.wmo", position: vec3(-100.0, -200.0, 10.0), angles: Vec3::ZERO, scale: 1.0 };

fn game(x: f64, y: f64, z: f64) -> DVec3 {
    Frame::ZUp.to_engine(GameVec(dvec3(x, y, z)))
}

fn open(files: &[(&str, Vec<u8>)]) -> CollisionMap {
    let corners = [(1.0, -1.0), (3.0, -1.0), (3.0, 1.0), (1.0, 1.0)].map(|(x, y)| game(x, y, 5.0));
    let shelf = vmo::write(&Triangles::new(corners.into(), vec![[0, 1, 2], [0, 2, 3]]).unwrap());
    let models = [("shelf.wmo.vmo", shelf.clone()), ("Shelf.m2.vmo", shelf), ("Cut.wmo.vmo", b"VMAP_7.0WMOD".to_vec())];
    let folder: Arc<dyn Folder> = Arc::new(files.iter().cloned().chain(models).collect::<MemoryFolder>());
    read(&Files { terrain: folder.clone(), spawns: folder.clone(), models: folder, library: Arc::default() }, false)
}

fn probe(map: &CollisionMap, point: DVec3) -> Probe {
    map.collision.probe(point, &mut Budget::unlimited()).unwrap()
}

fn ground(map: &CollisionMap, x: f64, y: f64) -> Option<f32> {
    probe(map, game(x, y, 900.0)).ground.map(|height| (height * 100.0).round() as f32 / 100.0)
}

/// The middle of a cell of tile 32, 32.
fn in_cell(row: u32, column: u32, z: f64) -> DVec3 {
    game(-(f64::from(row) + 0.5) * CELL, -(f64::from(column) + 0.5) * CELL, z)
}

/// A tile of this version, whose header has `before` words in front of the heights.
fn tile_of(version: &[u8], before: usize, sections: &[Vec<u8>]) -> CollisionMap {
    let mut offset = 8 + 4 * before + 8 * sections.len();
    let places = sections.iter().flat_map(|section| {
        offset += section.len();
        [if section.is_empty() { 0 } else { (offset - section.len()) as u32 }, section.len() as u32]
    });
    open(&[("0003232.map", [b"MAPS", version, &vec![0; 4 * before], &words(places), &sections.concat()].concat())])
}

fn heights(flags: u32, samples: &[u8]) -> Vec<u8> {
    [b"MHGT", &words([flags])[..], &floats([10.0, 265.0]), samples].concat()
}

#[test]
fn names_give_the_map_and_the_tile() {
    for (name, map, kind) in [
        ("0014832.map", 1, Kind::Terrain([48, 32])),
        ("1220_48_32.MAP", 1220, Kind::Terrain([48, 32])),
        ("001_32_48.vmtile", 1, Kind::Spawns([48, 32])),
        ("389.vmtree", 389, Kind::Tree),
    ] {
        assert_eq!(Name::parse(name), Some(Name { map, kind }));
    }
    assert!(
        ["arena.map", "0019932.map", "12.map", "1_2.vmtile", ".vmtree", "é004832.map"]
            .iter()
            .all(|it| Name::parse(it).is_none())
    );
}

#[test]
fn rows_run_against_x_and_columns_against_y() {
    let map = open(&[("0003132.map", write::terrain(|row, column| row + 2.0 * column, Some(50.0)))]);
    assert_eq!(ground(&map, TILE - 10.25 * CELL, -3.5 * CELL), Some(17.25));
    assert_eq!(ground(&map, -1.0, -1.0), None);
    let pool_at = |row: f64| probe(&map, game(TILE - row * CELL, -1.0, 200.0)).pool;
    assert_eq!([pool_at(40.0), pool_at(60.0)], [Some(Pool { liquid: Liquid::Water, level: Some(50.0) }), None]);
}

#[test]
fn every_kind_of_sample_gives_its_height() {
    let count = 129 * 129 + 128 * 128;
    for (flags, sample, height) in
        [(1, &[][..], 10.0), (2, &[0xFF, 0xFF], 265.0), (4, &[20], 30.0), (8, &7_f32.to_le_bytes(), 7.0)]
    {
        let map = tile_of(&[9, 0, 0, 0], 3, &[heights(flags, &sample.repeat(count)), vec![], vec![]]);
        assert_eq!(ground(&map, -9.0, -9.0), Some(height));
    }
}

#[test]
fn holes_of_both_sizes_remove_their_cells() {
    // In chunk 17, which starts at row 8 and column 8.
    for (size, byte, bit, hole, beside) in
        [(512, 34, 1 << 6, (11, 13), (11, 14)), (2048, 139, 1 << 5, (11, 13), (11, 12))]
    {
        let mut holes = vec![0; size];
        holes[byte] = bit;
        let map = tile_of(&[10, 0, 0, 0], 3, &[heights(1, &[]), vec![], holes]);
        let grounds = [hole, beside].map(|(row, column)| probe(&map, in_cell(row, column, 50.0)).ground);
        assert_eq!(grounds, [None, Some(10.0)]);
    }
}

#[test]
fn each_version_has_its_own_kind_bits() {
    use Liquid::{Lava, Slime, Water};
    for (version, before, head, kind) in [
        (*b"z1.3", 2, [3, 0, 1, 0], Lava),
        (*b"z1.3", 2, [3, 0, 18, 0], Water),
        (*b"z1.4", 2, [3, 4, 0, 0], Slime),
        (*b"v1.1", 3, [3, 0, 4, 0], Lava),
        ([9, 0, 0, 0], 3, [3, 8, 0, 0], Slime),
        ([10, 0, 0, 0], 3, [3, 1, 0, 0], Water),
    ] {
        let liquid = [&b"MLIQ"[..], &head, &[0, 0, 128, 128], &floats([20.0])].concat();
        let map = tile_of(&version, before, &[heights(1, &[]), liquid, vec![]]);
        assert_eq!(probe(&map, in_cell(5, 5, 15.0)).pool, Some(Pool { liquid: kind, level: Some(20.0) }));
    }
}

#[test]
fn a_window_of_levels_starts_with_its_column() {
    let levels = floats([21.0, 22.0, -500.0, f32::MAX]);
    let liquid = [&b"MLIQ"[..], &[0, 0, 0, 0, 3, 9, 2, 2], &floats([0.0]), &[0; 512], &[8; 256], &levels].concat();
    let map = tile_of(b"z1.3", 2, &[heights(1, &[]), liquid, vec![]]);
    let level = |(row, column)| probe(&map, in_cell(row, column, 15.0)).pool.and_then(|pool| pool.level);
    assert_eq!([(9, 3), (9, 4), (10, 3), (10, 4), (3, 9)].map(level), [Some(21.0), Some(22.0), None, None, None]);
}

#[test]
fn a_spawn_is_turned_scaled_and_placed_in_the_games_frame() {
    // The files' x and y run against the game's.
    assert_eq!(ground(&open(&[("000.vmtree", write::tree(&[SHELF]))]), -102.0, -200.0), Some(15.0));
    let turned = Spawn { angles: vec3(0.0, 90.0, 180.0), scale: 2.0, ..SHELF };
    assert_eq!(ground(&open(&[("000_32_32.vmtile", write::tile(&[turned]))]), -100.0, -205.0), Some(0.0));
    let tilted = Spawn { angles: vec3(180.0, 0.0, 0.0), ..SHELF };
    assert_eq!(ground(&open(&[("000_32_32.vmtile", write::tile(&[tilted]))]), -98.0, -200.0), Some(5.0));
}

#[test]
fn every_layout_of_a_tile_is_read() {
    let named_with_nul = Spawn { name: "Shelf.wmo\0", ..SHELF };
    for (magic, head, is_solid) in [
        ("VMAP_4.9", &[0; 6][..], true),
        ("VMAP_4.C", &[0; 2], true),
        ("VMAP_4.E", &[2, 0], true),
        ("VMAP_4.E", &[4, 0], false),
    ] {
        let tile = [magic.as_bytes(), &words([1]), head, &named_with_nul.body(7)].concat();
        let map = open(&[("0000_32_32.vmtile", tile)]);
        assert_eq!((ground(&map, -102.0, -200.0).is_some(), map.damaged.len()), (is_solid, 0), "{magic}");
    }
}

#[test]
fn an_m2_can_be_seen_through() {
    let map = open(&[("000_32_32.vmtile", write::tile(&[Spawn { name: "Shelf.m2", ..SHELF }]))]);
    let [above, below] = [20.0, 0.0].map(|z| game(-102.0, -200.0, z));
    let is_blocked =
        |props| map.collision.first_hit(above, below, Ignore { props, terrain: false }, &mut Budget::unlimited());
    assert_eq!([false, true].map(|props| is_blocked(props).unwrap().is_some()), [true, false]);
}

#[test]
fn an_absent_model_is_a_warning_and_a_damaged_file_fails_only_the_queries_near_it() {
    let others = [
        Spawn { name: "Stormwind.wmo", ..SHELF },
        Spawn { name: "Cut.wmo", position: vec3(-2000.0, 0.0, 0.0), ..SHELF },
    ];
    let mut lying = write::tile(&[SHELF]);
    lying[8..12].fill(0xFF);
    let map = open(&[
        ("000_32_32.vmtile", write::tile(&[SHELF, others[0], others[1]])),
        ("000_32_31.vmtile", lying),
        ("0003231.map", b"MAPSv1.8".to_vec()),
    ]);
    assert!(map.warnings.len() == 1 && map.warnings[0].ends_with(": Stormwind.wmo.vmo"), "{:?}", map.warnings);
    assert_eq!(ground(&map, -102.0, -200.0), Some(15.0));
    for (x, y, start) in [
        (100.0, -200.0, "000_32_31.vmtile: cut short or damaged: the number of spawns"),
        (-100.0, 200.0, "0003231.map: its version is \"v1.8\""),
        (-2000.0, 0.0, "Cut.wmo.vmo: cut short"),
    ] {
        let error = map.collision.probe(game(x, y, 0.0), &mut Budget::unlimited()).unwrap_err().to_string();
        assert!(error.starts_with(start), "{error}");
    }
}
