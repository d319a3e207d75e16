//! Meshes drawn as text: a square polygon for each character, columns along X and lines along Z.
//!
//! `.` is ground, `~` water, `^` steep and `=` road. Anything else is a hole.

use glam::{DVec3, IVec2, Vec2, Vec3, ivec2};

use crate::mesh::{Agent, AreaType, Connection, Corner, Mesh, MeshBuilder, Neighbour, Polygon, Side, Thresholds, Tile};
use crate::space::Surface;

pub(super) const AGENT: Agent = Agent { height: 0.5, radius: 0.1, climb: 0.2 };

pub(super) struct Drawing {
    rows: Vec<Vec<u8>>,
    /// Squares along the edge of a tile.
    tile_size: i32,
    /// Where a corner of the squares lies in the world.
    place: Box<dyn Fn(Vec2) -> Vec3>,
    connections: Vec<Connection>,
}

impl Drawing {
    pub(super) fn new(text: &str) -> Self {
        let rows = text.split_whitespace().map(|row| row.bytes().collect()).collect();
        Self { rows, tile_size: 4, place: Box::new(|at| Vec3::new(at.x, 0.0, at.y)), connections: Vec::new() }
    }

    pub(super) fn field(columns: usize, rows: usize) -> Self {
        Self::new(&(".".repeat(columns) + " ").repeat(rows))
    }

    pub(super) fn placed(self, place: impl Fn(Vec2) -> Vec3 + 'static) -> Self {
        Self { place: Box::new(place), ..self }
    }

    pub(super) fn raised(self, height: impl Fn(Vec2) -> f32 + 'static) -> Self {
        self.placed(move |at| Vec3::new(at.x, height(at), at.y))
    }

    /// With holes in place of one letter.
    pub(super) fn without(mut self, letter: u8) -> Self {
        self.rows.iter_mut().flatten().filter(|square| **square == letter).for_each(|square| *square = b'#');
        self
    }

    pub(super) fn tiled(self, tile_size: i32) -> Self {
        Self { tile_size, ..self }
    }

    pub(super) fn linked(mut self, [start, end]: [DVec3; 2], two_way: bool, area_type: AreaType) -> Self {
        self.connections.push(Connection {
            start: start.as_vec3(),
            end: end.as_vec3(),
            radius: 0.3,
            two_way,
            area_type,
        });
        self
    }

    pub(super) fn unlinked(self) -> Self {
        Self { connections: Vec::new(), ..self }
    }

    pub(super) fn surface(&self, square: IVec2) -> Option<Surface> {
        match self.rows.get(square.y as usize)?.get(square.x as usize)? {
            b'.' => Some(Surface::Ground),
            b'~' => Some(Surface::Water),
            b'^' => Some(Surface::Steep),
            b'=' => Some(Surface::Road),
            _ => None,
        }
    }

    pub(super) fn mesh(&self) -> Mesh {
        Mesh::new(AGENT, &self.tiles()).unwrap()
    }

    pub(super) fn mesh_with(&self, thresholds: Thresholds) -> Mesh {
        let mut builder = MeshBuilder::new(AGENT).unwrap().with_thresholds(thresholds);
        self.tiles().iter().for_each(|tile| builder.add(tile).unwrap());
        builder.finish()
    }

    pub(super) fn tiles(&self) -> Vec<Tile> {
        let count = (ivec2(self.rows[0].len() as i32, self.rows.len() as i32) + self.tile_size - 1) / self.tile_size;
        let mut tiles: Vec<Tile> = grid(count).map(|place| self.tile(place)).collect();
        tiles[0].connections.clone_from(&self.connections);
        tiles
    }

    fn tile(&self, place: IVec2) -> Tile {
        let (size, origin) = (IVec2::splat(self.tile_size), place * self.tile_size);
        let open: Vec<IVec2> = grid(size).filter(|&square| self.surface(origin + square).is_some()).collect();
        let edges = [
            (ivec2(0, 0), IVec2::NEG_X, Side::LowX),
            (ivec2(0, 1), IVec2::Y, Side::HighZ),
            (ivec2(1, 1), IVec2::X, Side::HighX),
            (ivec2(1, 0), IVec2::NEG_Y, Side::LowZ),
        ];
        let polygon = |&square: &IVec2| {
            let corners = edges.map(|(offset, outward, side)| {
                let (corner, next) = (square + offset, square + outward);
                let neighbour = match open.iter().position(|&other| other == next) {
                    Some(index) => Neighbour::Polygon(index as u32),
                    None if next.clamp(IVec2::ZERO, size - 1) != next => Neighbour::Border(side),
                    None => Neighbour::Wall,
                };
                Corner { vertex: (corner.y * (size.x + 1) + corner.x) as u32, neighbour }
            });
            let area_type = self.surface(origin + square).map(AreaType::of);
            Polygon { corners: corners.to_vec(), area_type, detail: Vec::new() }
        };
        Tile {
            column: place.x,
            row: place.y,
            vertices: grid(size + 1).map(|corner| (self.place)((origin + corner).as_vec2())).collect(),
            polygons: open.iter().map(polygon).collect(),
            connections: Vec::new(),
        }
    }
}

fn grid(size: IVec2) -> impl Iterator<Item = IVec2> {
    (0..size.x * size.y).map(move |index| ivec2(index % size.x, index / size.x))
}
