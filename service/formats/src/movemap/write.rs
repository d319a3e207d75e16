//! Writing move maps, for tests and the demo world.
//!
//! Cells are 1 m, and are given as (column, row) from the south-west corner. Files are returned as names, relative to
//! the map's folder, and bytes.

use glam::{DVec2, UVec2, dvec2, uvec2};
use waypost_engine::grid::Joint;

use super::Terrain;
pub use super::air::write::air_map;
use super::image::HEIGHT_UNIT;
use super::server::CONF;
use super::terrain::Tiling;
pub use super::water::write as water_map;
use crate::binary::{CLIENT_MARK, floats, sized, words};

const BLOCK_EXPONENT: u32 = 6;
const CLUSTER_SIDE: u32 = 100;

/// A server set of `width` x `depth` cells, centred on the origin. Both are multiples of `tile_side`, which is even.
///
/// `raised` is a cell's height above the terrain. `terrain_height` takes a world x and z, and gives 0 to 800. The
/// terrain files need [`terrain`]`(tile_side)` to be read, which [`gs_conf`] writes.
pub fn server_set(
    width: u32,
    depth: u32,
    tile_side: u32,
    passable: impl Fn(u32, u32) -> bool,
    raised: impl Fn(u32, u32) -> f32,
    terrain_height: impl Fn(f64, f64) -> f32,
) -> Vec<(String, Vec<u8>)> {
    let size = UVec2::splat(tile_side);
    let tiling = Tiling { count: uvec2(width, depth) / tile_side, size: size.as_dvec2() };
    let conf = format!(
        "Map Width = {}\r\nMap Length = {}\r\nSubmap Width = {tile_side}\r\nSubmap Length = {tile_side}\r\n\
         Pixel Size = 1.0\r\n",
        tiling.count.x, tiling.count.y
    );
    let mut files = vec![(CONF.to_owned(), conf.into_bytes())];
    for tile in tiling.tiles() {
        let (number, UVec2 { x: west, y: south }) = (tiling.number(tile), tile * tile_side);
        let north_west = tiling.origin() + uvec2(west, south + tile_side).as_dvec2();
        files.extend([
            (format!("movemap/{number}.rmap"), bit_image(size, |column, row| passable(west + column, south + row))),
            (format!("movemap/{number}.dhmap"), block_image(size, |column, row| raised(west + column, south + row))),
            (format!("map/{number}.hmap"), terrain_tile(&terrain(tile_side), north_west, &terrain_height)),
        ]);
    }
    files
}

/// The terrain settings of what [`server_set`] writes.
pub fn terrain(tile_side: u32) -> Terrain {
    Terrain { squares: (tile_side / 2, tile_side / 2), ..Terrain::default() }
}

/// A `gs.conf` that gives each named map folder its terrain settings.
pub fn gs_conf(maps: &[(&str, Terrain)]) -> Vec<u8> {
    let sections = maps.iter().map(|(folder, Terrain { squares: (across, down), step, min_height, max_height })| {
        format!(
            "[World_{folder}]\nbase_path = {folder}/\n\n[Terrain_{folder}]\nnAreaWidth = {across}\n\
             nAreaHeight = {down}\nvGridSize = {step:?}f\nvHeightMin = {min_height:?}f\nvHeightMax = {max_height:?}f\n\n"
        )
    });
    sections.collect::<String>().into_bytes()
}

/// One layer of a client set: the height of each passable cell above the terrain, and `None` for a blocked one.
pub type Floor<'a> = &'a dyn Fn(u32, u32) -> Option<f32>;

/// A client set of `width` x `depth` cells. `name` places it: `r0_0-c0_0` is the north-west tile of 1,024 cells a
/// side. A lone set on a map of unknown size is centred on the origin, and may have any size.
///
/// The `.mlu` holds the joints and empty clusters, which is too little for the game's own search.
pub fn client_set(name: &str, width: u32, depth: u32, floors: &[Floor], joints: &[Joint]) -> Vec<(String, Vec<u8>)> {
    let size = uvec2(width, depth);
    let mut cfg = [CLIENT_MARK, b"fgfc", &words([1, floors.len() as u32])].concat();
    let mut files = Vec::new();
    for (number, floor) in floors.iter().enumerate() {
        let layer = format!("{name}-l{number}");
        cfg.extend(sized(layer.as_bytes()).into_iter().chain(words([1, 1, 0])));
        files.extend([
            (format!("movemap/{layer}.prmap"), bit_image(size, |column, row| floor(column, row).is_some())),
            (format!("movemap/{layer}.pdhmap"), block_image(size, |column, row| floor(column, row).unwrap_or(0.0))),
        ]);
    }
    cfg.extend(sized(name.as_bytes()));
    files.push((format!("movemap/{name}-l0.cfg"), cfg));
    files.push((format!("movemap/{name}.mlu"), cluster_graph(size, floors.len() as u32, joints)));
    files
}

/// Every (column, row) of a rectangle, a row at a time.
fn cells(size: UVec2) -> impl Iterator<Item = UVec2> {
    (0..size.y).flat_map(move |row| (0..size.x).map(move |column| uvec2(column, row)))
}

fn bit_image(size: UVec2, passable: impl Fn(u32, u32) -> bool) -> Vec<u8> {
    let stride = size.x.div_ceil(8);
    let mut bits = vec![0; (stride * size.y) as usize];
    for cell in cells(size) {
        bits[(cell.y * stride + cell.x / 8) as usize] |= u8::from(passable(cell.x, cell.y)) << (cell.x % 8);
    }
    [words([1]), sized(&[words([stride, size.y, size.x, size.y, 1_f32.to_bits()]), bits].concat())].concat()
}

fn block_image(size: UVec2, raised: impl Fn(u32, u32) -> f32) -> Vec<u8> {
    let side = 1 << BLOCK_EXPONENT;
    let blocks = size.map(|cells| cells.div_ceil(side));
    let value =
        |cell: UVec2| if cell.cmplt(size).all() { f64::from(raised(cell.x, cell.y)) / HEIGHT_UNIT } else { 0.0 };
    let mut index = Vec::new();
    let mut stored = Vec::new();
    for block in cells(blocks) {
        let values = cells(UVec2::splat(side)).map(|cell| value(block * side + cell).round() as i16);
        let bytes: Vec<_> = values.flat_map(i16::to_le_bytes).collect();
        if bytes.iter().all(|&byte| byte == 0) {
            index.push(u32::MAX);
        } else {
            index.push(stored.len() as u32);
            stored.push(bytes);
        }
    }
    let header = words([blocks.x, blocks.y, BLOCK_EXPONENT, size.x, size.y, 1_f32.to_bits()]);
    [words([1]), sized(&[header, words(index), words([stored.len() as u32]), stored.concat()].concat())].concat()
}

fn terrain_tile(terrain: &Terrain, north_west: DVec2, height: impl Fn(f64, f64) -> f32) -> Vec<u8> {
    floats(cells(UVec2::from(terrain.squares) + 1).map(|vertex| {
        let point = north_west + vertex.as_dvec2() * dvec2(1.0, -1.0) * f64::from(terrain.step);
        (height(point.x, point.y) - terrain.min_height) / (terrain.max_height - terrain.min_height)
    }))
}

fn cluster_graph(size: UVec2, layers: u32, joints: &[Joint]) -> Vec<u8> {
    let clusters = size.map(|cells| cells.div_ceil(CLUSTER_SIDE));
    let mut values = vec![2, CLUSTER_SIDE, clusters.y, clusters.x, layers];
    for _ in 0..layers {
        values.push(clusters.element_product());
        for corner in cells(clusters).map(|cluster| cluster * CLUSTER_SIDE) {
            let extent = (size - corner).min(UVec2::splat(CLUSTER_SIDE));
            values.extend([corner.x, corner.y, extent.x, extent.y, 0, 0]);
        }
    }
    let count = joints.len() as u32;
    values.push(2 * count);
    for Joint { cell, layers } in joints {
        values.extend(layers.iter().flat_map(|&layer| [layer as u32, cell.y << 16 | cell.x]));
    }
    values.push(count);
    values.extend((0..count).flat_map(|joint| [2 * joint, 2 * joint + 1, 0_f32.to_bits()]));
    [CLIENT_MARK, b"fulm", &words(values)].concat()
}
