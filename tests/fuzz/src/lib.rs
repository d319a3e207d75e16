//! What each fuzz target does with its input. Each function returns whether it was accepted.
//!
//! Refusing an input is always right. A panic, a hang, a huge allocation or an answer that is not finite is a finding.

pub mod archive;
mod queries;
pub mod requests;

use std::io::Write;
use std::sync::Arc;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use glam::DVec3;
use waypost_engine::bake::{self, Triangles};
use waypost_engine::voxel::{self, Voxels};
use waypost_formats::curves::CurveFile;
use waypost_formats::folder::Folder;
use waypost_formats::movemap::{self, ClientSetOptions, ServerSetOptions, Terrain};
use waypost_formats::navmesh::{self, Family};
use waypost_formats::patrols::{self, Collector};
use waypost_formats::{self as formats, eqemu, links, tables, vmap};

/// The folder that move maps have in `gs.conf`.
pub const MAP: &str = "field";
/// The bytes in a `.nav` file before its compressed data.
pub const NAV_HEADER: usize = 21;

const FILE: &str = "input";
/// Larger maps are valid, but building them would take the time of thousands of inputs.
const MOST_VOXELS: u64 = 1 << 15;
const LARGEST_BAKED_SIDE: f64 = 16.0;

/// A byte that chooses one of the [`requests::CALLS`], then its request.
pub fn requests(bytes: &[u8]) -> bool {
    requests::send(bytes)
}

/// A Moving AI grid.
pub fn movingai(bytes: &[u8]) -> bool {
    formats::movingai::recognises(bytes);
    formats::movingai::read(FILE, bytes).map(|grid| queries::explore(&grid)).is_ok()
}

/// A `gs.conf`.
pub fn gs_conf(bytes: &[u8]) -> bool {
    terrain(bytes).is_some()
}

/// An [`archive`] of a server move map set and its `gs.conf`.
pub fn server_set(bytes: &[u8]) -> bool {
    let folder = archive::unpack(bytes);
    let terrain = folder.require("gs.conf").ok().and_then(|conf| terrain(&conf)).unwrap_or_default();
    let options = ServerSetOptions { terrain, open_missing_tiles: folder.require("open").is_ok(), regions: Vec::new() };
    movemap::read_server_set(&folder, &options).map(|map| queries::explore(&map.grid)).is_ok()
}

/// An [`archive`] of client move map sets, with their `gs.conf` and `instance.txt`.
pub fn client_set(bytes: &[u8]) -> bool {
    let folder = archive::unpack(bytes);
    let terrain = folder.require("gs.conf").ok().and_then(|conf| terrain(&conf)).unwrap_or_default();
    let mut options = ClientSetOptions { terrain, ..ClientSetOptions::default() };
    if let Some(instance) =
        tables::read_instances(FILE, &folder.require("instance.txt").unwrap_or_default()).table.pop()
    {
        (options.tiles, options.route_files) = (Some((instance.rows, instance.columns)), instance.route_files);
    }
    movemap::read_client_set(&folder, &options).map(|map| queries::explore(&map.grid)).is_ok()
}

fn terrain(conf: &[u8]) -> Option<Terrain> {
    movemap::read_gs_conf(FILE, conf).terrain_for(MAP).ok().flatten()
}

/// The inflated content of a `.nav` file, so that the checksum stops no change. It is also tried as a whole file.
pub fn nav(bytes: &[u8]) -> bool {
    let wrapped = deflated(b"EQNAVMESH\x02\0\0\0", bytes);
    [bytes, &wrapped]
        .iter()
        .any(|file| navmesh::read_nav(FILE, file, None).map(|nav| queries::explore(&nav.mesh)).is_ok())
}

/// As EQEmu's files have it, after `magic`.
fn deflated(magic: &[u8], bytes: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::none());
    let packed = encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("writing to memory cannot fail");
    [magic, [packed.len() as u32, bytes.len() as u32].map(u32::to_le_bytes).as_flattened(), &packed].concat()
}

/// An EQEmu `.map`, whole or inflated as for [`nav`].
pub fn zone_map(bytes: &[u8]) -> bool {
    [bytes, &deflated(&[0, 0, 0, 2], bytes)]
        .iter()
        .any(|file| queries::look(&eqemu::join(Some(eqemu::read_map(FILE, file)), None)))
}

/// An EQEmu `.wtr`.
pub fn zone_water(bytes: &[u8]) -> bool {
    queries::look(&eqemu::join(None, Some(eqemu::read_water(FILE, bytes))))
}

/// An [`archive`] of a World of Warcraft map's terrain tiles, lists of spawns and models.
pub fn vmap(bytes: &[u8]) -> bool {
    let folder: Arc<dyn Folder> = Arc::new(archive::unpack(bytes));
    let files =
        vmap::Files { terrain: folder.clone(), spawns: folder.clone(), models: folder, library: Arc::default() };
    queries::look(&vmap::read(&files, false))
}

/// An [`archive`] of a server move map set with its air map, its water map and its `gs.conf`.
pub fn air_and_water(bytes: &[u8]) -> bool {
    let folder: Arc<dyn Folder> = Arc::new(archive::unpack(bytes));
    let terrain = folder.require("gs.conf").ok().and_then(|conf| terrain(&conf)).unwrap_or_default();
    movemap::read_collision(&folder, &terrain).is_ok_and(|map| queries::look(&map))
}

/// A RecastDemo set.
pub fn mset(bytes: &[u8]) -> bool {
    navmesh::read_mset(FILE, bytes).map(|set| queries::explore(&set.mesh)).is_ok()
}

/// An [`archive`] of `001.mmap` and its tiles, or of `go1.mmtile`. A file `family` may name the server.
pub fn mmap(bytes: &[u8]) -> bool {
    let mut folder = archive::unpack(bytes);
    let family: Option<Family> = folder.remove("family").and_then(|name| str::from_utf8(&name).ok()?.parse().ok());
    let read = match folder.remove("go1.mmtile") {
        Some(tile) => navmesh::read_transport_tile(FILE, &tile, family),
        None => navmesh::read_mmap(&folder, "001.mmap", family, None),
    };
    read.map(|map| queries::explore(&map.mesh)).is_ok()
}

/// A Wavefront model.
pub fn obj(bytes: &[u8]) -> bool {
    formats::obj::read(FILE, bytes).map(|model| bake_if_small(&model)).is_ok()
}

/// A collision model.
pub fn vmo(bytes: &[u8]) -> bool {
    formats::vmo::read(FILE, bytes).map(|model| bake_if_small(&model)).is_ok()
}

fn bake_if_small(model: &Triangles) {
    let bounds = model.bounds();
    if (bounds.max - bounds.min).max_element() <= LARGEST_BAKED_SIDE
        && let Ok(mesh) = bake::bake(model, &bake::Settings::default())
    {
        queries::explore(&mesh);
    }
}

/// A `.3dmap` voxel map.
pub fn voxels(bytes: &[u8]) -> bool {
    let Ok(grid) = formats::voxels::read(FILE, bytes) else { return false };
    if grid.size().as_u64vec3().element_product() <= MOST_VOXELS
        && let Ok(placed) = grid.place(DVec3::ZERO, 1.0)
        && let Ok(space) = Voxels::new(vec![placed], &voxel::Settings::default())
    {
        queries::explore(&space);
    }
    true
}

/// A curve file, in either layout.
pub fn curves(bytes: &[u8]) -> bool {
    let banks = [CurveFile::Navigate, CurveFile::ServerPaths].map(|layout| layout.read(FILE, bytes));
    banks.iter().flatten().for_each(queries::ride);
    banks.iter().any(Result::is_ok)
}

/// A `coord_data.txt`.
pub fn coord_data(bytes: &[u8]) -> bool {
    tables::read_coord_data(FILE, bytes).problems.is_empty()
}

/// A `force_navigate.txt`.
pub fn force_navigate(bytes: &[u8]) -> bool {
    tables::read_force_navigate(FILE, bytes).problems.is_empty()
}

/// An `instance.txt`.
pub fn instances(bytes: &[u8]) -> bool {
    tables::read_instances(FILE, bytes).problems.is_empty()
}

/// A `task_npc.data`.
pub fn task_npcs(bytes: &[u8]) -> bool {
    tables::read_task_npcs(FILE, bytes).is_ok()
}

/// An [`archive`] of client tables, a `region.sev`, and scripts and exports of link tables.
pub fn links(bytes: &[u8]) -> bool {
    let folder = archive::unpack(bytes);
    let maps = ["0", "1", "world", "misty"].map(|map| (map.to_owned(), map.to_owned())).into();
    let ships = vec![links::Ship { entry: 1, path: 1, speed: 30.0, acceleration: 1.0 }];
    let mut collector = links::Collector::new(links::Settings { maps, ships, ..links::Settings::default() });
    let mut is_sound = true;
    for name in folder.names() {
        let bytes = folder.require(&name).unwrap_or_default();
        let read = match name.rsplit('.').next() {
            Some("dbc") => collector.add_dbc(&name, &bytes),
            Some("sev") => collector.add_regions(&name, &bytes, "world", &[].into()),
            _ => collector.add_file(&name, &bytes),
        };
        is_sound &= read.is_ok();
    }
    let found = collector.finish();
    assert!(found.links.iter().all(|link| link.from.position.0.is_finite() && link.to.position.0.is_finite()));
    for timetable in found.timetables.values() {
        for sailing in (0..=16).map(|step| timetable.at(step * timetable.period_ms() / 16)) {
            assert!(sailing.position.0.is_finite() && sailing.yaw.is_finite());
        }
    }
    is_sound && found.problems.is_empty() && !found.links.is_empty()
}

/// A script of patrol tables.
pub fn patrol_sql(bytes: &[u8]) -> bool {
    patrol_file("dump.sql", bytes)
}

/// An export of a patrol table.
pub fn patrol_csv(bytes: &[u8]) -> bool {
    patrol_file("export.csv", bytes)
}

fn patrol_file(name: &str, bytes: &[u8]) -> bool {
    let maps = [(MAP.to_owned(), MAP.to_owned())].into();
    let mut collector = Collector::new(patrols::Settings { maps, ..patrols::Settings::default() });
    collector.add_file(name, bytes, None);
    let patrols = collector.finish();
    for patrol in patrols.all() {
        let found = patrols.find(patrol.map.as_deref().unwrap_or(MAP), &patrol.name);
        assert!(found.is_some(), "{} is listed, but cannot be found", patrol.name);
        let points = patrol.route.iter().flat_map(|route| route.points());
        points.for_each(|point| queries::assert_finite(point.position.0));
    }
    patrols.problems().is_empty() && !patrols.all().is_empty()
}
