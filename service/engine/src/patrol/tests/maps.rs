//! A small map of each kind.

use std::sync::Arc;

use glam::{DVec3, Vec3, vec3};

use crate::collision::{Collision, Model, Scene};
use crate::grid::{Bitmap, Grid};
use crate::mesh::{Agent, AreaType, Connection, Corner, Mesh, Neighbour, Polygon, Tile};
use crate::space::Surface;
use crate::voxel::{Settings, VoxelGrid, Voxels};

/// `.` is open and `#` is blocked.
pub(super) fn grid(rows: &[&str]) -> Grid {
    let is_open = |column: u32, row: u32| rows[row as usize].as_bytes()[column as usize] == b'.';
    Grid::flat(Bitmap::from_fn(rows[0].len() as u32, rows.len() as u32, is_open).unwrap()).unwrap()
}

pub(super) fn field() -> Grid {
    grid(&[".........."; 4])
}

pub(super) fn sky() -> Voxels {
    let air = VoxelGrid::new([8, 8, 8]).unwrap().place(DVec3::ZERO, 1.0).unwrap();
    Voxels::new(vec![air], &Settings::default()).unwrap()
}

/// Ground at height 0 in row 1, from column 0 to 9, and a bridge at height 4 in rows 0 and 1, from column 5 to 11.
/// The ground also covers row 0, in column 0 and under the bridge.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Bridge {
    Alone,
    /// In row 0, rising from column 1 to 4.
    WithRamp,
    /// One way, in row 1, from column 0 to column 11.
    WithTeleport,
}

impl Bridge {
    pub(super) fn mesh(self) -> Mesh {
        let level = |row: u8, height: f32| move |column: u8| (column, row, height, height);
        let mut squares: Vec<_> = (0..10).map(level(1, 0.0)).chain([0, 6, 7, 8].map(level(0, 0.0))).collect();
        squares.extend((5..12).map(level(0, 4.0)).chain((5..12).map(level(1, 4.0))));
        if self == Self::WithRamp {
            squares.extend((1..5).map(|column| (column, 0, f32::from(column - 1), f32::from(column))));
        }
        let mut tile = tile_of(&squares);
        if self == Self::WithTeleport {
            let (start, end, area_type) = (vec3(0.5, 0.0, 1.5), vec3(11.5, 4.0, 1.5), AreaType::of(Surface::Teleport));
            tile.connections.push(Connection { start, end, radius: 0.2, two_way: false, area_type });
        }
        Mesh::new(Agent { height: 2.0, radius: 0.1, climb: 0.5 }, &[tile]).unwrap()
    }
}

/// Unit squares, each a column, a row, and its heights at low and high x. Those that share an edge are joined.
fn tile_of(squares: &[(u8, u8, f32, f32)]) -> Tile {
    let corners_of = |&(column, row, low, high): &(u8, u8, f32, f32)| {
        let (x, z) = (f32::from(column), f32::from(row));
        [vec3(x, low, z), vec3(x, low, z + 1.0), vec3(x + 1.0, high, z + 1.0), vec3(x + 1.0, high, z)]
    };
    let outlines: Vec<[Vec3; 4]> = squares.iter().map(corners_of).collect();
    let vertices = outlines.concat();
    let corner = |own: &[Vec3; 4], index: usize| {
        let shares_edge =
            |other: &[Vec3; 4]| other != own && other.contains(&own[index]) && other.contains(&own[(index + 1) % 4]);
        Corner {
            vertex: vertices.iter().position(|&vertex| vertex == own[index]).unwrap() as u32,
            neighbour: outlines
                .iter()
                .position(shares_edge)
                .map_or(Neighbour::Wall, |at| Neighbour::Polygon(at as u32)),
        }
    };
    let polygon = |outline| Polygon {
        corners: (0..4).map(|index| corner(outline, index)).collect(),
        area_type: Some(AreaType::GROUND),
        detail: Vec::new(),
    };
    let polygons = outlines.iter().map(polygon).collect();
    Tile { vertices, polygons, ..Tile::default() }
}

/// A square of 20 at height 0, with a square platform in one corner that is not joined to it.
pub(super) fn platform(side: u8, height: f32) -> Mesh {
    let floor = |side: u8, y| (0..side).flat_map(move |row| (0..side).map(move |column| (column, row, y, y)));
    let squares: Vec<_> = floor(20, 0.0).chain(floor(side, height)).collect();
    Mesh::new(Agent { height: 2.0, radius: 0.1, climb: 0.5 }, &[tile_of(&squares)]).unwrap()
}

/// Level ground at height 0, and a mesh of it that wrongly rises by 3 in column 1.
pub(super) fn bumpy_mesh_of_level_ground() -> (Mesh, Collision) {
    let tile = tile_of(&[(0, 0, 0.0, 0.0), (1, 0, 0.0, 3.0)]);
    let ground = Model::new(vec![vec3(-9.0, 0.0, -9.0), vec3(0.0, 0.0, 9.0), vec3(9.0, 0.0, -9.0)], vec![[0, 1, 2]]);
    let mut collision = Collision::default();
    collision.add(Arc::new(Scene::of(ground.unwrap())));
    (Mesh::new(Agent { height: 2.0, radius: 0.1, climb: 0.5 }, &[tile]).unwrap(), collision)
}
