//! Writes a starting corpus for every target, and fails if one of its seeds is refused.

mod requests;

use std::io::{self, Read};
use std::path::Path;

use flate2::read::ZlibDecoder;
use glam::{DVec2, DVec3, Vec3, uvec2, vec3};
use waypost_engine::curve::CurveRecord;
use waypost_engine::geometry::Bounds;
use waypost_engine::grid::Joint;
use waypost_engine::mesh::{Agent, AreaType, Connection, Corner, Neighbour, Polygon, Side, Tile};
use waypost_formats::curves::CurveFile;
use waypost_formats::navmesh::{self, Family};
use waypost_formats::{eqemu, links, movemap, obj, tables, vmap, vmo};
use waypost_fuzz::{MAP, NAV_HEADER, archive};

const AGENT: Agent = Agent { height: 2.0, radius: 0.5, climb: 1.0 };
const TILE_SIZE: f32 = 10.0;

const GRID: &str = "type octile\nheight 4\nwidth 6\nmap\n..@...\n.GT.W.\n.SO.@.\n....@.\n";
const VOXELS: &str = "voxel 4 3 3\n1 0 0\n1 1 0\n1 1 1\n3 2 1\n";
const FLOOR: &str = "# a floor with a notch\nv 0 0 0\nv 0 0 6\nv 6 0 6\nv 6 0 4\nv 4 0 4 1\nv 4 0 0\nv 2 3 2\n\
    f 4 5 6 \\\n1 2 3\nf 1/1/1 2//1 -1\n";
const COORDINATES: &str = "ID map x y z\n7 field 1.5 2 -3 // note\n\"cave\",field,7,8,9e1\n/* a */ 8 洞穴 4 5 6\n";
const FORCED: &str = "\"101,-1001,8.5,90,1,models\\kite.ecm\"\n(102, -1002, 30, 0, 0)\n";
const INSTANCES: &str = "\"Field\"\n{\n1 // id\n\"field\"\n1, 2\n0\n\"\"\n{\n\"a.dds\"\n}\n}\n";
const SCRIPTS: [&str; 3] = [
    "/*!40101 SET NAMES utf8 */;\n-- note\nDROP TABLE IF EXISTS `grid_entries`;\n\
     CREATE TABLE `grid_entries` (`zoneid` int, `gridid` int, `number` int, `x` float(8,2), `y` float, `z` float,\n\
     `pause` int DEFAULT 0, PRIMARY KEY (`gridid`));\n\
     INSERT INTO `grid_entries` VALUES (11,5,7,3,2,-1.5e1,-1),(11,5,2,3,2,1,4);\n\
     REPLACE INTO grid (id, zoneid, type, type2) VALUES (5, '11', 3, 1);\n",
    "SET @PATH := 4 * 10;\nDELETE FROM waypoint_path_node WHERE PathId IN (@PATH, 2);\n\
     INSERT INTO waypoint_path VALUES (@PATH,0,1,3.5,'it\\'s');\n\
     INSERT INTO waypoint_path_node VALUES (@PATH+0,1,1,2,3,NULL,250);\n",
    "DELIMITER ;;\nTRUNCATE waypoints;;\nDELIMITER ;\n\
     INSERT INTO path_points VALUES (1,7,'field',1,2,0,1.5,0),(2,7,'field',2,2,4,0,1);\n\
     INSERT IGNORE INTO waypoint_data VALUES (1,0,1,2,3,0,500,1,0,100,0);\n\
     INSERT INTO creature_movement_template SET Entry=8, PathId=2, Point=1, PositionX=1, PositionY=2, PositionZ=3;\n",
];
const EXPORT: &str = "gridid,zoneid,number,x,y,z,heading,pause\n4,11,1,\"1.5\",2,3,NULL,0\n4,11,2,-12,2,3,\\N,7\n";

macro_rules! seed {
    ($($target:ident: $seeds:expr,)*) => {$(
        save(stringify!($target), waypost_fuzz::$target, &$seeds)?;
    )*};
}

fn link_files() -> [(&'static str, Vec<u8>); 4] {
    let round: Vec<_> =
        [0, 0, 60, 0, 60, 0, 0].into_iter().zip(1_u8..).map(|(pause, x)| (Vec3::splat(x.into()), pause)).collect();
    let columns = "id,zone,x,y,z,target_x,target_y,target_z,target_zone_id";
    let script = format!(
        "INSERT INTO zone_points ({columns}) VALUES (1,'misty',1,2,3,4,5,6,33); UPDATE zone_points SET x = 7 WHERE id = 1;"
    );
    [
        ("TaxiPathNode.dbc", links::write::dbc(&links::write::path_nodes(1, 0, &round))),
        ("region.sev", links::write::regions(&[(1, Vec3::ONE, 1, Vec3::X)])),
        ("dump.sql", script.into()),
        ("zone_points.csv", format!("{columns}\n1,misty,1,2,3,4,5,6,33\n").into()),
    ]
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let nav = navmesh::write::nav(&tiles(), AGENT, TILE_SIZE);
    let mut inflated = Vec::new();
    ZlibDecoder::new(&nav[NAV_HEADER..]).read_to_end(&mut inflated)?;
    let zone = eqemu::write::map(&[Vec3::AXES]);
    let mut inflated_zone = Vec::new();
    ZlibDecoder::new(&zone[12..]).read_to_end(&mut inflated_zone)?;
    let model = vmo::write(&obj::read("floor.obj", FLOOR.as_bytes())?);
    let curves = curves();
    seed! {
        air_and_water: [air_and_water()],
        client_set: client_sets(),
        coord_data: texts(&[COORDINATES]),
        curves: [CurveFile::Navigate.write(&curves), CurveFile::ServerPaths.write(&curves)],
        force_navigate: texts(&[FORCED]),
        gs_conf: [gs_conf(8).1],
        instances: texts(&[INSTANCES]),
        links: link_files().map(|(name, bytes)| archive::pack(&[(name.to_owned(), bytes)])),
        mmap: mmaps(),
        movingai: texts(&[GRID]),
        mset: [navmesh::write::mset(&tiles(), AGENT, TILE_SIZE)],
        nav: [inflated, nav],
        obj: texts(&[FLOOR, &FLOOR.replace("v 2 3", "v 2 30")]),
        patrol_csv: texts(&[EXPORT, &EXPORT.replace(',', "\t")]),
        patrol_sql: texts(&SCRIPTS),
        requests: requests::all(),
        server_set: server_sets(),
        task_npcs: [tables::write_task_npcs(&[(7, [1, 2, 3]), (8, [-4, 5, 6])])],
        vmap: vmaps(&model),
        vmo: [model],
        voxels: texts(&[VOXELS, &format!("rev_{VOXELS}")]),
        zone_map: [inflated_zone, zone],
        zone_water: [eqemu::write::water(&[(1, Vec3::ZERO, Vec3::ONE)]), [&b"EQEMUWATER\x01\0\0\0\x01"[..], &[0; 39]].concat()],
    }
    Ok(())
}

fn save(target: &str, accepts: fn(&[u8]) -> bool, seeds: &[Vec<u8>]) -> io::Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    std::fs::create_dir_all(&folder)?;
    for (number, seed) in seeds.iter().enumerate() {
        std::fs::write(folder.join(format!("seed-{number}")), seed)?;
        assert!(accepts(seed), "{target} refuses seed {number}");
    }
    Ok(())
}

/// Each in UTF-8, and the first in UTF-16 too.
fn texts(texts: &[&str]) -> Vec<Vec<u8>> {
    let wide = texts[0].encode_utf16().flat_map(u16::to_le_bytes).collect();
    texts.iter().map(|text| text.as_bytes().to_vec()).chain([wide]).collect()
}

fn file(name: &str, bytes: impl Into<Vec<u8>>) -> (String, Vec<u8>) {
    (name.to_owned(), bytes.into())
}

fn gs_conf(tile_side: u32) -> (String, Vec<u8>) {
    file("gs.conf", movemap::write::gs_conf(&[(MAP, movemap::write::terrain(tile_side))]))
}

fn is_passable(column: u32, row: u32) -> bool {
    column % 4 != 2 || row == column % 7
}

fn air_and_water() -> Vec<u8> {
    let set = movemap::write::server_set(16, 8, 8, is_passable, |_, _| 1.0, |x, _| 8.0 + x as f32);
    let air = movemap::write::air_map(uvec2(2, 1), 8, &[Bounds { min: DVec3::ZERO, max: DVec3::ONE }]);
    let water = movemap::write::water_map(uvec2(2, 1), 8, &[(DVec2::splat(-8.0), DVec2::ONE, 9.0)]);
    archive::pack(&[set, air, water, vec![gs_conf(8)]].concat())
}

/// With tiles, without, and terrain alone.
fn vmaps(model: &[u8]) -> [Vec<u8>; 3] {
    let spawn = vmap::write::Spawn { name: "a.wmo", position: Vec3::ONE, angles: vec3(0.0, 30.0, 0.0), scale: 2.0 };
    let model = file("a.wmo.vmo", model);
    [
        vec![
            file("001.vmtree", vmap::write::tree(&[])),
            file("001_31_31.vmtile", vmap::write::tile(&[spawn])),
            model.clone(),
        ],
        vec![file("001.vmtree", vmap::write::tree(&[spawn])), model],
        vec![file("0013131.map", vmap::write::terrain(|row, _| row, Some(50.0)))],
    ]
    .map(|files| archive::pack(&files))
}

/// Level, raised, and with the eastern tile missing.
fn server_sets() -> [Vec<u8>; 3] {
    let set = |raised: f32| {
        let mut files = movemap::write::server_set(16, 8, 8, is_passable, |_, _| raised, |x, _| 20.0 + x as f32);
        files.push(gs_conf(8));
        files
    };
    let mut open = set(0.0);
    open.retain(|(name, _)| !name.starts_with("movemap/2"));
    open.push(file("open", ""));
    [set(0.0), set(1.5), open].map(|files| archive::pack(&files))
}

/// Two joined floors, level and raised, and two sets side by side on a terrain.
fn client_sets() -> [Vec<u8>; 3] {
    let set = |name: &str, raised: f32| {
        let ground = |column, row| is_passable(column, row).then_some(0.0);
        let bridge = |_, row| (row == 3).then_some(raised);
        let joints = [1, 7].map(|column| Joint { cell: uvec2(column, 3), layers: [0, 1] });
        movemap::write::client_set(name, 8, 8, &[&ground, &bridge], &joints)
    };
    let terrain = movemap::Terrain { squares: (1, 1), step: 1024.0, ..movemap::Terrain::default() };
    let surroundings = vec![
        file("instance.txt", INSTANCES),
        file("gs.conf", movemap::write::gs_conf(&[(MAP, terrain)])),
        file("map/1.hmap", [0; 16]),
        file("map/2.hmap", [0; 16]),
    ];
    let pair = [set("r0_0-c0_0", 0.0), set("r0_0-c1_1", 0.0), surroundings].concat();
    [set("r0_0-c0_0", 0.0), set("r0_0-c0_0", 0.5), pair].map(|files| archive::pack(&files))
}

/// Two tiles side by side, then a gap with a connection over it, then a third. Each has a hump.
fn tiles() -> [Tile; 3] {
    let polygon = |corners: [(u32, Neighbour); 3], detail| Polygon {
        corners: corners.map(|(vertex, neighbour)| Corner { vertex, neighbour }).to_vec(),
        area_type: Some(AreaType::GROUND),
        detail,
    };
    let [west, east] = [Side::LowX, Side::HighX].map(Neighbour::Border);
    let places = [Vec3::ZERO, Vec3::Z, Vec3::X + Vec3::Z, Vec3::X, vec3(0.2, 0.15, 0.7)];
    let mut tiles = [0, 1, 3].map(|column| Tile {
        column,
        row: 0,
        vertices: places.map(|place| (place + Vec3::X * column as f32) * TILE_SIZE).to_vec(),
        polygons: vec![
            polygon(
                [(0, west), (1, Neighbour::Wall), (2, Neighbour::Polygon(1))],
                vec![[0, 1, 4], [1, 2, 4], [2, 0, 4]],
            ),
            polygon([(0, Neighbour::Polygon(0)), (2, east), (3, Neighbour::Wall)], Vec::new()),
        ],
        connections: Vec::new(),
    });
    let (start, end) = (vec3(19.0, 0.0, 1.0), vec3(32.0, 0.0, 1.0));
    tiles[1].connections.push(Connection { start, end, radius: 1.0, two_way: true, area_type: AreaType::GROUND });
    tiles
}

/// A map of an unstated family, and a transport of a stated one.
fn mmaps() -> [Vec<u8>; 2] {
    let tiles = tiles();
    let write = |tile| navmesh::write::mmtile(tile, AGENT, Family::TrinityCore);
    let mut map = vec![file("001.mmap", navmesh::write::mmap(&tiles, TILE_SIZE))];
    map.extend(tiles.iter().map(|tile| file(&format!("00132{:02}.mmtile", tile.column), write(tile))));
    [archive::pack(&map), archive::pack(&[file("go1.mmtile", write(&tiles[0])), file("family", "trinitycore")])]
}

fn curves() -> [CurveRecord; 2] {
    let bends = CurveRecord::through(1, &[Vec3::ZERO, vec3(9.0, 2.0, 0.0), vec3(9.0, 4.0, 20.0)]);
    let first = CurveRecord { global_id: -1001, next_global_id: -1002, action_name: "fly".into(), ..bends.clone() };
    [first, CurveRecord { object_id: 2, global_id: -1002, ..bends }]
}
