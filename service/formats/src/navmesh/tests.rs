use glam::{DVec3, Vec3, dvec3, vec3};
use rand::RngExt;
use waypost_engine::budget::Budget;
use waypost_engine::geometry::Sphere;
use waypost_engine::mesh::{Agent, AreaType, Connection, Corner, Neighbour, Polygon, Side, Tile};
use waypost_engine::query::{Path, PathOutcome, PathQuery, PathShape, RandomQuery, find_path, random_points};
use waypost_engine::random::{Rng, seeded};
use waypost_engine::space::Surface::{Ground, Jump, Lava, Road, Slime, Steep, Teleport, Water};
use waypost_engine::space::{Avoid, Filter, Ring, Shape, Space, Surface};

use super::write::Width;
use super::*;
use crate::testing::MemoryFolder;

const AGENT: Agent = Agent { height: 2.0, radius: 0.5, climb: 1.0 };
const SIZE: f32 = 10.0;

/// A row of tiles along X, one for each surface. Each has two triangles, and a hump in the first.
fn row(surfaces: &[Surface]) -> Vec<Tile> {
    let tile = |(&surface, column): (&Surface, i32)| {
        let places = [(0.0, 0.0, 0.0), (0.0, 0.0, SIZE), (SIZE, 0.0, SIZE), (SIZE, 0.0, 0.0), (2.0, 1.5, 7.0)];
        let polygon = |corners: [(u32, Neighbour); 3], detail| Polygon {
            corners: corners.map(|(vertex, neighbour)| Corner { vertex, neighbour }).to_vec(),
            area_type: Some(AreaType::of(surface)),
            detail,
        };
        let [low, high] = [Side::LowX, Side::HighX].map(Neighbour::Border);
        Tile {
            column,
            row: 0,
            vertices: places.map(|place| Vec3::from(place) + Vec3::X * SIZE * column as f32).to_vec(),
            polygons: vec![
                polygon(
                    [(0, low), (1, Neighbour::Wall), (2, Neighbour::Polygon(1))],
                    vec![[0, 1, 4], [1, 2, 4], [2, 0, 4]],
                ),
                polygon([(0, Neighbour::Polygon(0)), (2, high), (3, Neighbour::Wall)], Vec::new()),
            ],
            connections: Vec::new(),
        }
    };
    surfaces.iter().zip(0..).map(tile).collect()
}

/// Three tiles, a gap and a fourth, with a one-way connection over the gap.
fn with_gap(link: Surface) -> Vec<Tile> {
    let mut tiles = row(&[Ground, Water, Ground, Ground, Ground]);
    tiles.remove(3);
    let (start, end) = (vec3(29.0, 0.0, 1.0), vec3(42.0, 0.0, 1.0));
    tiles[2].connections.push(Connection { start, end, radius: 1.0, two_way: false, area_type: AreaType::of(link) });
    tiles
}

fn mmaps(tiles: &[Tile], write_tile: impl Fn(&Tile) -> Vec<u8>) -> MemoryFolder {
    let files = tiles.iter().map(|tile| (format!("00132{:02}.mmtile", tile.column), write_tile(tile)));
    files.chain([("001.mmap".to_owned(), write::mmap(tiles, SIZE))]).collect()
}

fn in_scheme(scheme: Scheme) -> impl Fn(&Tile) -> Vec<u8> {
    move |tile| write::wrap_mmtile(&write::tile_bytes(tile, AGENT, scheme, Width::Wide))
}

/// The surface of each tile.
fn surfaces(loaded: &NavMesh) -> Vec<Surface> {
    loaded.mesh.outlines().step_by(2).map(|outline| outline.surface).collect()
}

fn path(mesh: &Mesh, start: DVec3, goal: DVec3) -> Path {
    find_path(mesh, &PathQuery::new(start, goal, mesh.default_snap()), &Filter::default(), &mut Budget::unlimited())
        .unwrap()
}

fn put(bytes: &mut [u8], offset: usize, value: u32) {
    bytes[offset..offset + 4].copy_from_slice(&value.to_le_bytes());
}

#[test]
fn every_container_gives_the_same_mesh() {
    let tiles = with_gap(Jump);
    let wide = write::mset_of_width(&tiles, AGENT, SIZE, Width::Wide);
    let (nav, narrow) = (write::nav(&tiles, AGENT, SIZE), write::mset(&tiles, AGENT, SIZE));
    assert!(recognises_nav(&nav) && recognises_mset(&wide) && !recognises_nav(&wide) && !recognises_mset(&nav));
    assert_eq!(waypost_test_support::detour_tiles(&narrow)[2], write::tile(&tiles[2], AGENT));
    let mmap =
        read_mmap(&mmaps(&tiles, |tile| write::mmtile(tile, AGENT, Family::TrinityCore)), "001.mmap", None, None);
    for loaded in [read_nav("a.nav", &nav, None), read_mset("a.bin", &narrow), read_mset("a.bin", &wide), mmap] {
        let loaded = loaded.unwrap();
        assert_eq!((surfaces(&loaded), loaded.warnings.len()), (vec![Ground, Water, Ground, Ground], 0));
        assert_eq!(loaded.mesh.heights(dvec3(12.0, 0.0, 7.0)), [1.5]);
        let (west, east) = (dvec3(2.0, 0.0, 1.0), dvec3(48.0, 0.0, 1.0));
        assert_eq!(path(&loaded.mesh, west, east).links.iter().map(|link| link.surface).collect::<Vec<_>>(), [Jump]);
        assert_eq!(path(&loaded.mesh, east, west).outcome, PathOutcome::Unreachable);
    }
}

#[test]
fn eqemu_has_its_own_costs_teleports_and_disabled_area() {
    let mesh = read_nav("a.nav", &write::nav(&with_gap(Teleport), AGENT, SIZE), None).unwrap().mesh;
    assert_eq!(path(&mesh, dvec3(2.0, 0.0, 1.0), dvec3(48.0, 0.0, 1.0)).links[0].surface, Teleport);
    let area_type = |area: u8| Scheme::EqEmu.ground(areas::Mark { area, flags: 1 << area });
    let costs: Vec<f32> = (0..=11).filter_map(area_type).map(|area_type| area_type.cost).collect();
    assert_eq!(costs, [1.0, 3.0, 5.0, 1.0, 1.0, 2.0, 2.0, 4.0, 1.0, 0.1, 0.1]);
    assert_eq!(area_type(10).unwrap().surface, Road);
}

#[test]
fn a_tile_reads_alike_under_any_mmap_version_and_header_length() {
    let tiles = row(&[Ground, Steep, Water]);
    for (version, settings) in [(4, 0), (6, 0), (15, 0), (16, 0), (17, 36), (99, 36)] {
        let folder = mmaps(&tiles, |tile| {
            let mut bytes = write::mmtile(tile, AGENT, Family::TrinityCore);
            put(&mut bytes, 8, version);
            bytes.splice(20..20, vec![7; settings]);
            bytes
        });
        assert_eq!(surfaces(&read_mmap(&folder, "001.mmap", None, None).unwrap()), [Ground, Steep, Water]);
    }
}

#[test]
fn the_scheme_is_inferred_even_when_the_first_tile_does_not_settle_it() {
    for (scheme, expected) in [
        (Scheme::Mangos, &[Water, Ground, Lava, Slime][..]),
        (Scheme::Trinity, &[Lava, Ground, Steep, Water]),
        (Scheme::OldTrinity, &[Ground, Water, Lava]),
        (Scheme::Vmangos, &[Ground, Steep, Water, Lava, Slime]),
    ] {
        let loaded = read_mmap(&mmaps(&row(expected), in_scheme(scheme)), "001.mmap", None, None).unwrap();
        assert_eq!((&surfaces(&loaded)[..], loaded.warnings.len()), (expected, 0));
    }
}

#[test]
fn a_doubtful_scheme_warns_until_the_family_is_set() {
    let folder = mmaps(&row(&[Lava]), in_scheme(Scheme::Trinity));
    let guessed = read_mmap(&folder, "001.mmap", None, None).unwrap();
    assert!(guessed.warnings[0].ends_with("taken as WATER; set `family` under [maps.NAME] in waypost.toml"));
    let told = read_mmap(&folder, "001.mmap", "TrinityCore".parse().ok(), None).unwrap();
    assert_eq!((surfaces(&told), told.warnings.len()), (vec![Lava], 0));
    let wrong = read_mmap(&mmaps(&row(&[Ground]), in_scheme(Scheme::Trinity)), "001.mmap", Some(Family::Vmangos), None);
    assert!(wrong.unwrap().warnings[0].contains("which vmangos does not write"));
    assert!(
        "mangos".parse::<Family>().unwrap_err().to_string().contains("azerothcore, trinitycore, cmangos or vmangos")
    );
}

#[test]
fn tiles_belong_to_a_map_by_name() {
    for (mmap, tile) in
        [("001.mmap", "0014832.mmtile"), ("0001.MMAP", "0001_48_32.MmTile"), ("a/1.mmap", "a/14832.mmtile")]
    {
        assert!(is_tile_of(mmap, tile), "{tile}");
    }
    for tile in
        ["00104832.mmtile", "0024832.mmtile", "go3015.mmtile", "a/0014832.mmtile", "001é32.mmtile", "0014832.map"]
    {
        assert!(!is_tile_of("001.mmap", tile), "{tile}");
    }
}

#[test]
fn the_newer_mmap_is_read_and_a_stray_file_is_not() {
    let tiles = row(&[Ground, Ground]);
    let (mut folder, parameters) = (mmaps(&tiles, in_scheme(Scheme::Trinity)), write::mmap(&tiles, SIZE));
    folder.insert("0023200.mmtile", b"another map's".to_vec());
    folder.insert("001.mmap", [b"PAMM\x10\0\0\0", &parameters[..], &[1, 0, 0, 0], &[0; 44]].concat());
    assert_eq!(read_mmap(&folder, "001.mmap", None, None).unwrap().mesh.components().len(), 1);
    folder.insert("001.mmap", write::mmap(&tiles[..1], 3.0 * SIZE));
    assert!(read_mmap(&folder, "001.mmap", None, None).unwrap().warnings[0].contains("such as 0013201.mmtile"));
    folder.insert("001.mmap", b"MZ".repeat(500));
    assert!(read_mmap(&folder, "001.mmap", None, None).unwrap_err().to_string().starts_with("001.mmap: not a .mmap"));
}

#[test]
fn a_bad_tile_fails_its_map_by_name() {
    let tiles = row(&[Ground, Ground]);
    let error = |damage: fn(&mut Vec<u8>)| {
        let mut folder = mmaps(&tiles, in_scheme(Scheme::Mangos));
        let mut bytes = folder.remove("0013201.mmtile").unwrap();
        damage(&mut bytes);
        folder.insert("0013201.mmtile", bytes);
        let error = read_mmap(&folder, "001.mmap", None, None).unwrap_err();
        assert_eq!(error.file, "0013201.mmtile");
        error.cause
    };
    assert!(error(|bytes| put(bytes, 24, 6)).contains("Detour version 6"));
    assert!(error(|bytes| bytes.truncate(300)).starts_with("cut short"));
    assert!(error(|bytes| put(bytes, 48, 3)).contains("do not add up"));
    assert!(error(|bytes| put(bytes, 120, 500.0_f32.to_bits())).contains("polygon 0 has a vertex outside"));
    assert!(error(|bytes| put(bytes, 28, 0)).contains("the same place in the mesh as 0013200.mmtile"));
}

#[test]
fn a_nav_file_cannot_inflate_beyond_what_it_claims_or_the_limit() {
    let mut bytes = write::nav(&row(&[Ground]), AGENT, SIZE);
    for (claim, cause) in [(10, "does not inflate to the 10 bytes"), (u32::MAX, "over the limit")] {
        put(&mut bytes, 17, claim);
        assert!(read_nav("a.nav", &bytes, None).unwrap_err().cause.contains(cause));
    }
}

fn damage(bytes: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..rng.random_range(1..4) {
        let (at, word) = (rng.random_range(0..bytes.len()), rng.random_range(0..bytes.len() / 4) * 4);
        match rng.random_range(0..12) {
            0 => return bytes[..at].to_vec(),
            1 | 2 => put(&mut bytes, word, [0, 1, 3, 65_536, i32::MAX as u32, u32::MAX][rng.random_range(0..6)]),
            3..=5 => put(&mut bytes, word, rng.random_range(-1.0..SIZE).round().to_bits()),
            6 | 7 => bytes[at] = rng.random_range(0..4),
            _ => bytes[at] ^= 1 << rng.random_range(0..8),
        }
    }
    bytes
}

/// Asks everything of a mesh that may make no sense. Any answer will do if it is finite and comes in time.
fn exercise(mesh: &Mesh, rng: &mut Rng) {
    let budget = &mut Budget::unlimited().until(std::time::Instant::now() + std::time::Duration::from_secs(20));
    let mut anywhere = || dvec3(rng.random_range(-2.0..52.0), 0.0, rng.random_range(-2.0..12.0));
    let (mut filter, snap) = (Filter::default(), mesh.default_snap());
    for shape in [PathShape::Straight, PathShape::Surface, PathShape::Smooth] {
        let (start, goal) = (anywhere(), anywhere());
        let query = PathQuery { shape, allow_partial: true, stop_distance: 1.0, ..PathQuery::new(start, goal, snap) };
        assert!(find_path(mesh, &query, &filter, budget).unwrap().length.is_finite());
        assert!(mesh.heights(start).iter().all(|height| height.is_finite()));
        if let Some(from) = mesh.snap(start, &snap, &filter, None, budget).unwrap() {
            assert!(mesh.slide(from, goal, &filter, budget).unwrap().point.is_finite());
        }
        let ring = Some(Ring { center: start, min_radius: 1.0, radius: 8.0 });
        let random = RandomQuery { ring, reachable: true, snap, count: 2, attempts: 3, spacing: 0.0 };
        random_points(mesh, &random, &filter, &mut seeded(1), budget).unwrap();
        mesh.build_index(usize::MAX, budget).unwrap();
        filter.avoid.push(Avoid { shape: Shape::Sphere(Sphere { center: anywhere(), radius: 3.0 }), cost: None });
    }
}

#[test]
fn damaged_files_give_an_error_or_a_mesh_that_answers() {
    let (tiles, rng) = (with_gap(Jump), &mut seeded(7));
    let (mset, nav) = (write::mset(&tiles, AGENT, SIZE), write::nav(&tiles, AGENT, SIZE));
    let mmtile = write::mmtile(&tiles[2], AGENT, Family::Cmangos);
    let (mut loaded, mut refused) = (0, 0);
    for round in 0..6000 {
        let result = match round % 6 {
            0 => read_nav("a", &damage(&nav, rng), None),
            1 => read_nav("a", &write::pack_nav(&damage(&mset[8..], rng)), None),
            2 => read_transport_tile("a", &damage(&mmtile, rng), None),
            _ => read_mset("a", &damage(&mset, rng)),
        };
        match result {
            Ok(NavMesh { mesh, .. }) => {
                exercise(&mesh, rng);
                loaded += 1;
            }
            Err(error) => refused += usize::from(error.file == "a"),
        }
    }
    assert!(loaded > 1000 && refused > 1000 && loaded + refused == 6000, "{loaded} loaded and {refused} refused");
}
