//! One Detour tile, version 7, with links of either width.

use std::ops::Range;

use glam::{Vec2, Vec3, Vec3Swizzles};
use waypost_engine::mesh::{Agent, AreaType, Connection, Corner, Neighbour, Polygon, Side, Tile};

use super::areas::{Mark, Scheme};
use crate::ReadError;
use crate::binary::Cursor;

pub(super) const MAGIC: &[u8; 4] = b"VAND";
pub(super) const VERSION: u32 = 7;
/// Set in the neighbour code of an edge on the tile's border. The rest of the code is the side.
pub(super) const BORDER: u16 = 0x8000;
pub(super) const SIDES: [(u16, Side); 4] = [(0, Side::HighX), (2, Side::HighZ), (4, Side::LowX), (6, Side::LowZ)];

/// A tile whose marks have not been given a meaning yet.
#[derive(Debug)]
pub(super) struct StoredTile {
    /// Its area types are placeholders.
    pub(super) tile: Tile,
    pub(super) layer: i32,
    pub(super) agent: Agent,
    /// The middle of its box, in plan view.
    pub(super) center: Vec2,
    pub(super) polygon_marks: Vec<Mark>,
    connection_marks: Vec<Mark>,
}

/// The numbers of records, in the order of the header.
#[derive(Clone, Copy, Debug)]
struct Counts {
    polygons: usize,
    vertices: usize,
    links: usize,
    detail_meshes: usize,
    detail_vertices: usize,
    detail_triangles: usize,
    tree_nodes: usize,
    connections: usize,
    ground_polygons: usize,
}

impl Counts {
    fn read(cursor: &mut Cursor) -> Result<Self, ReadError> {
        Ok(Self {
            polygons: cursor.count(32, "the polygon count")?,
            vertices: cursor.count(12, "the vertex count")?,
            links: cursor.count(12, "the link count")?,
            detail_meshes: cursor.count(12, "the detail mesh count")?,
            detail_vertices: cursor.count(12, "the detail vertex count")?,
            detail_triangles: cursor.count(4, "the detail triangle count")?,
            tree_nodes: cursor.count(16, "the tree node count")?,
            connections: cursor.count(36, "the off-mesh connection count")?,
            ground_polygons: cursor.count(32, "the first off-mesh polygon")?,
        })
    }

    /// The size of the link section, given that of all sections. Nothing else says how wide a link is.
    fn link_bytes(&self, body: usize) -> Option<usize> {
        let others = 12 * (self.vertices + self.detail_meshes + self.detail_vertices)
            + 32 * self.polygons
            + 4 * self.detail_triangles
            + 16 * self.tree_nodes
            + 36 * self.connections;
        let is_sound = self.ground_polygons + self.connections == self.polygons;
        body.checked_sub(others).filter(|&links| is_sound && (links == 12 * self.links || links == 16 * self.links))
    }
}

impl StoredTile {
    pub(super) fn read(file: &str, bytes: &[u8]) -> Result<Self, ReadError> {
        let mut cursor = Cursor::new(file, bytes);
        if !cursor.eat(MAGIC) {
            return Err(cursor.error("damaged: the Detour tile does not start with VAND"));
        }
        check_version(cursor.u32("the Detour version")?).map_err(|cause| cursor.error(cause))?;
        let (column, row, layer) = (cursor.i32("the column")?, cursor.i32("the row")?, cursor.i32("the layer")?);
        cursor.u32("the user id")?;
        let counts = Counts::read(&mut cursor)?;
        let [height, radius, climb] = cursor.vec3("the agent's size")?.to_array();
        let (low, high) = (cursor.vec3("the tile's box")?.xz(), cursor.vec3("the tile's box")?.xz());
        cursor.f32("the quantisation factor")?;
        let Some(link_bytes) = counts.link_bytes(cursor.rest().len()) else {
            return Err(
                cursor.error("cut short or damaged: the counts in the tile's header do not add up to its length")
            );
        };

        let vertices = cursor.records::<12>(counts.vertices, "the vertices")?;
        let polygons = cursor.records::<32>(counts.polygons, "the polygons")?;
        cursor.take(link_bytes, "the links")?;
        let detail_meshes = cursor.records::<12>(counts.detail_meshes, "the detail meshes")?;
        let detail_vertices = cursor.records::<12>(counts.detail_vertices, "the detail vertices")?;
        let detail_triangles = cursor.records::<4>(counts.detail_triangles, "the detail triangles")?;
        cursor.records::<16>(counts.tree_nodes, "the tree")?;
        let connections = cursor.records::<36>(counts.connections, "the off-mesh connections")?;

        if detail_triangles.last() == Some(&[0; 4]) || connections.last() == Some(&[0; 36]) {
            return Err(cursor.error("it ends in zeros, as a file does that is half copied"));
        }

        let vertices: Vec<Vec3> = vertices.iter().chain(detail_vertices).map(|record| vec3_at(record, 0)).collect();
        let slack = 1.0 + (high - low) / 100.0;
        let is_inside = |vertex: Vec3| vertex.xz().cmpge(low - slack).all() && vertex.xz().cmple(high + slack).all();
        let mut tile = Tile { column, row, vertices, ..Tile::default() };
        let mut triangles_left = detail_triangles.len();
        let mut read_polygon = |index: usize| {
            let corners = corners(&polygons[index], &counts)?;
            let detail = match detail_meshes.get(index) {
                Some(record) => detail(record, &corners, detail_triangles, &counts)?,
                None => Vec::new(),
            };
            triangles_left = triangles_left.checked_sub(detail.len()).ok_or("shares its detail triangles")?;
            let mut used = corners.iter().map(|corner| corner.vertex).chain(detail.iter().flatten().copied());
            if !used.all(|vertex| is_inside(tile.vertices[vertex as usize])) {
                return Err("has a vertex outside the tile's box");
            }
            Ok(Polygon { corners, area_type: None, detail })
        };
        tile.polygons = (0..counts.ground_polygons)
            .map(|index| read_polygon(index).map_err(|fault| cursor.error(format!("damaged: polygon {index} {fault}"))))
            .collect::<Result<_, _>>()?;
        tile.connections = connections.iter().map(connection).collect();

        let (ground, off_mesh) = polygons.split_at(counts.ground_polygons);
        Ok(Self {
            tile,
            layer,
            agent: Agent { height, radius, climb },
            center: low.midpoint(high),
            polygon_marks: ground.iter().map(mark).collect(),
            connection_marks: off_mesh.iter().map(mark).collect(),
        })
    }

    /// The tile with the area types that `scheme` gives its marks.
    pub(super) fn interpret(self, scheme: Scheme) -> Tile {
        let mut tile = self.tile;
        for (polygon, mark) in tile.polygons.iter_mut().zip(self.polygon_marks) {
            polygon.area_type = scheme.ground(mark);
        }
        let marked = tile.connections.into_iter().zip(self.connection_marks);
        let connections =
            marked.filter_map(|(link, mark)| Some(Connection { area_type: scheme.connection(mark)?, ..link }));
        Tile { connections: connections.collect(), ..tile }
    }
}

pub(super) fn check_version(version: u32) -> Result<(), String> {
    match version {
        VERSION => Ok(()),
        6 => Err("this is a Detour version 6 tile, and only version 7 is read; generate the mesh again".to_owned()),
        _ => Err(format!("the Detour version is {version}, and only version 7 is read")),
    }
}

fn u16_at(record: &[u8], offset: usize) -> u16 {
    u16::from_le_bytes([record[offset], record[offset + 1]])
}

fn u32_at(record: &[u8], offset: usize) -> u32 {
    u32::from_le_bytes([record[offset], record[offset + 1], record[offset + 2], record[offset + 3]])
}

fn vec3_at(record: &[u8], offset: usize) -> Vec3 {
    Vec3::from_array([0, 4, 8].map(|axis| f32::from_bits(u32_at(record, offset + axis))))
}

fn mark(polygon: &[u8; 32]) -> Mark {
    Mark { area: polygon[31] & 0x3F, flags: u16_at(polygon, 28) }
}

fn corners(polygon: &[u8; 32], counts: &Counts) -> Result<Vec<Corner>, &'static str> {
    let count = usize::from(polygon[30]);
    if !(3..=Polygon::MAX_CORNERS).contains(&count) || polygon[31] >> 6 != 0 {
        return Err("is not ground with 3 to 6 corners");
    }
    let corner = |index: usize| {
        let (vertex, code) = (u16_at(polygon, 4 + 2 * index), u16_at(polygon, 16 + 2 * index));
        if usize::from(vertex) >= counts.vertices {
            return Err("names a vertex that does not exist");
        }
        let neighbour = match code {
            0 => Neighbour::Wall,
            1..BORDER => Neighbour::Polygon(u32::from(code) - 1),
            BORDER.. => match SIDES.iter().find(|(side, _)| BORDER | side == code) {
                Some(&(_, side)) => Neighbour::Border(side),
                None => Neighbour::Wall,
            },
        };
        Ok(Corner { vertex: vertex.into(), neighbour })
    };
    (0..count).map(corner).collect()
}

/// A polygon's detail triangles, as indices into the tile's vertices followed by its detail vertices.
fn detail(
    record: &[u8; 12],
    corners: &[Corner],
    triangles: &[[u8; 4]],
    counts: &Counts,
) -> Result<Vec<[u32; 3]>, &'static str> {
    let span = |first: u32, count: u8| -> Range<usize> { first as usize..first as usize + usize::from(count) };
    let (vertices, own) = (span(u32_at(record, 0), record[8]), span(u32_at(record, 4), record[9]));
    let vertex = |index: u8| match usize::from(index).checked_sub(corners.len()) {
        None => Ok(corners[usize::from(index)].vertex),
        Some(extra) if vertices.start + extra < counts.detail_vertices && extra < vertices.len() => {
            Ok((counts.vertices + vertices.start + extra) as u32)
        }
        Some(_) => Err("names a detail vertex that does not exist"),
    };
    let own = triangles.get(own).ok_or("names detail triangles that do not exist")?;
    own.iter().map(|&[a, b, c, _]| Ok([vertex(a)?, vertex(b)?, vertex(c)?])).collect()
}

fn connection(record: &[u8; 36]) -> Connection {
    Connection {
        start: vec3_at(record, 0),
        end: vec3_at(record, 12),
        radius: f32::from_bits(u32_at(record, 24)),
        two_way: record[30] & 1 != 0,
        area_type: AreaType::GROUND,
    }
}
