//! `valley`: a Perfect World server set, 256 m square, with hills, woods, a lake and a walled village.

use glam::{DVec2, UVec2, dvec2, dvec3};
use waypost_engine::geometry::Bounds;
use waypost_formats::movemap::write;

use super::File;

const SIDE: u32 = 256;
const TILE_SIDE: u32 = 128;

pub(super) const CAMP: DVec2 = dvec2(-100.0, -90.0);
pub(super) const VILLAGE: DVec2 = dvec2(60.0, 50.0);
/// Its island cannot be walked to.
pub(super) const LAKE: DVec2 = dvec2(-30.0, -25.0);
const LAKE_RADII: DVec2 = dvec2(43.2, 32.0);
const LAKE_LEVEL: f64 = 10.5;
const VILLAGE_HEIGHT: f64 = 20.0;
const WOODS: [(DVec2, f64); 3] = [(dvec2(-70.0, 70.0), 46.0), (dvec2(70.0, -70.0), 44.0), (dvec2(10.0, 30.0), 20.0)];
const HOUSES: [DVec2; 5] =
    [dvec2(-12.0, 12.0), dvec2(2.0, 14.0), dvec2(14.0, 4.0), dvec2(-10.0, -9.0), dvec2(10.0, -12.0)];

pub(super) fn files() -> Vec<File> {
    let center = |column: u32, row: u32| dvec2(column.into(), row.into()) + 0.5 - f64::from(SIDE / 2);
    let set = write::server_set(
        SIDE,
        SIDE,
        TILE_SIDE,
        |column, row| is_walkable(center(column, row)),
        |_, _| 0.0,
        |x, z| height(dvec2(x, z)) as f32,
    );
    let tiles = UVec2::splat(SIDE / TILE_SIDE);
    let water = write::water_map(tiles, TILE_SIDE, &[(LAKE - LAKE_RADII, LAKE + LAKE_RADII, LAKE_LEVEL as f32)]);
    let mut files = super::in_folder("valley", [set, write::air_map(tiles, TILE_SIDE, &buildings()), water].concat());
    files.push(("gs.conf".to_owned(), write::gs_conf(&[("valley", write::terrain(TILE_SIDE))])));
    files
}

/// Hills that flatten towards the village. Only arithmetic, so that every platform makes the same bytes.
pub(super) fn height(point: DVec2) -> f64 {
    let wave = |along: f64| {
        let from_crest = 2.0 * along.rem_euclid(1.0) - 1.0;
        2.0 * (1.0 - from_crest * from_crest).powi(2) - 1.0
    };
    let hills = 5.0 * wave(point.x / 90.0) + 4.0 * wave(point.y / 70.0 + point.x / 200.0);
    let land = VILLAGE_HEIGHT + hills * ((point.distance(VILLAGE) - 30.0) / 40.0).clamp(0.0, 1.0);
    // The lake's bed falls away from both of its shores.
    let depth = (from_lake(point) - 7.0).min(32.0 - from_lake(point));
    land + (LAKE_LEVEL - 6.0 - land) * (depth / 5.0).clamp(0.0, 1.0)
}

fn from_lake(point: DVec2) -> f64 {
    ((point - LAKE) / dvec2(1.35, 1.0)).length()
}

/// The village's houses, and its wall in the stretches between its gates.
fn buildings() -> Vec<Bounds> {
    let block = |min: DVec2, max: DVec2, height: f64| {
        let [min, max] = [min, max].map(|corner| VILLAGE + corner);
        Bounds { min: dvec3(min.x, VILLAGE_HEIGHT - 2.0, min.y), max: dvec3(max.x, VILLAGE_HEIGHT + height, max.y) }
    };
    let walls = [
        [-26, -26, 26, -24],
        [24, -26, 26, 26],
        [-26, -26, -24, -2],
        [-26, 6, -24, 26],
        [-26, 24, -8, 26],
        [0, 24, 26, 26],
    ];
    let walls =
        walls.map(|wall| wall.map(f64::from)).map(|[x, z, to_x, to_z]| block(dvec2(x, z), dvec2(to_x, to_z), 4.0));
    walls.into_iter().chain(HOUSES.map(|house| block(house - dvec2(4.0, 3.0), house + dvec2(4.0, 3.0), 8.0))).collect()
}

fn is_walkable(point: DVec2) -> bool {
    let is_water = (7.0..32.0).contains(&from_lake(point)) && height(point) < LAKE_LEVEL;
    !is_water && !is_built(point - VILLAGE) && !is_tree(point)
}

/// The wall, which has a gate to the west and one to the north, and the houses.
fn is_built(point: DVec2) -> bool {
    let is_gate = (point.x < 0.0 && (point.y - 2.0).abs() < 3.0) || (point.y > 0.0 && (point.x + 4.0).abs() < 3.0);
    let is_wall = (24.0..26.0).contains(&point.abs().max_element()) && !is_gate;
    is_wall || HOUSES.iter().any(|&house| (point - house).abs().cmplt(dvec2(5.0, 4.0)).all())
}

/// One tree in each 7 m square of a wood, somewhere near its middle.
fn is_tree(point: DVec2) -> bool {
    let square = (point / 7.0).floor();
    let shift = dvec2(
        (square.x * 3.0 + square.y * 7.0).rem_euclid(5.0),
        (square.x * 7.0 + square.y * square.y).rem_euclid(5.0),
    );
    let trunk = square * 7.0 + 1.9 + shift * 0.8;
    point.distance(trunk) < 1.8 && WOODS.iter().any(|&(center, radius)| trunk.distance(center) < radius)
}
