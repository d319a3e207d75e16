//! Writes meshes in the formats that are read, for tests and the demo world.
//!
//! Tiles must be valid and within Detour's limits: 65,535 corner vertices, and 255 detail triangles and vertices a
//! polygon. They are written without a bounding-volume tree, as EQEmu's are.

use glam::{Vec2, Vec3, Vec3Swizzles};
use waypost_engine::mesh::{Agent, Neighbour, Polygon, Tile};

use super::areas::{Family, Mark, Scheme};
use super::{mmap, sets, tile};
use crate::binary::{deflated, floats, words};

/// The mmap version that tiles are given. Readers do not depend on it.
const MMAP_VERSION: u32 = 15;
/// Detour's code for a connection that ends in its own tile.
const SAME_TILE: u8 = 255;

/// The bytes in a polygon reference, which decide those in a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Width {
    Narrow = 4,
    Wide = 8,
}

/// A bare Detour tile with 32-bit references and RecastDemo's areas.
pub fn tile(tile: &Tile, agent: Agent) -> Vec<u8> {
    tile_bytes(tile, agent, Scheme::RecastDemo, Width::Narrow)
}

/// A RecastDemo set of square tiles.
pub fn mset(tiles: &[Tile], agent: Agent, tile_size: f32) -> Vec<u8> {
    mset_of_width(tiles, agent, tile_size, Width::Narrow)
}

pub(super) fn mset_of_width(tiles: &[Tile], agent: Agent, tile_size: f32, width: Width) -> Vec<u8> {
    let body = set(tiles, agent, tile_size, Scheme::RecastDemo, width);
    [sets::MSET_MAGIC, &sets::MSET_VERSION.to_le_bytes(), &body].concat()
}

/// An EQEmu `.nav` file of square tiles.
pub fn nav(tiles: &[Tile], agent: Agent, tile_size: f32) -> Vec<u8> {
    pack_nav(&set(tiles, agent, tile_size, Scheme::EqEmu, Width::Narrow))
}

pub(super) fn pack_nav(body: &[u8]) -> Vec<u8> {
    [sets::NAV_MAGIC, &words([sets::NAV_VERSION]), &deflated(body)].concat()
}

/// The `.mmap` file for square tiles.
pub fn mmap(tiles: &[Tile], tile_size: f32) -> Vec<u8> {
    let corner = |tile: &Tile| extent(tile)[0].xz() - Vec2::new(tile.column as f32, tile.row as f32) * tile_size;
    let origin = tiles.iter().map(corner).reduce(Vec2::min).unwrap_or_default();
    let most_polygons = tiles.iter().map(|tile| tile.polygons.len() + tile.connections.len()).max();
    let mut out = Bytes::default();
    out.floats([origin.x, 0.0, origin.y, tile_size, tile_size]);
    out.counts([tiles.len(), most_polygons.unwrap_or(0)]);
    out.0
}

/// A `.mmtile` file with the areas and flags of `family`.
pub fn mmtile(tile: &Tile, agent: Agent, family: Family) -> Vec<u8> {
    wrap_mmtile(&tile_bytes(tile, agent, family.schemes(MMAP_VERSION)[0], Width::Wide))
}

pub(super) fn wrap_mmtile(body: &[u8]) -> Vec<u8> {
    let mut out = Bytes(mmap::MAGIC.to_vec());
    let has_liquids = 1;
    out.counts([tile::VERSION as usize, MMAP_VERSION as usize, body.len(), has_liquids]);
    [&out.0, body].concat()
}

fn set(tiles: &[Tile], agent: Agent, tile_size: f32, scheme: Scheme, width: Width) -> Vec<u8> {
    let mut out = Bytes::default();
    out.counts([tiles.len()]);
    out.0.extend(mmap(tiles, tile_size));
    for (reference, tile) in (1..).zip(tiles) {
        let bytes = tile_bytes(tile, agent, scheme, width);
        match width {
            Width::Narrow => out.counts([reference, bytes.len()]),
            Width::Wide => out.counts([reference, 0, bytes.len(), 0]),
        }
        out.0.extend(bytes);
    }
    out.0
}

pub(super) fn tile_bytes(tile: &Tile, agent: Agent, scheme: Scheme, width: Width) -> Vec<u8> {
    let mut sections = Sections { numbers: vec![None; tile.vertices.len()], ..Sections::default() };
    for polygon in &tile.polygons {
        sections.add_polygon(tile, polygon, scheme.mark(polygon.area_type));
    }
    let [low, high] = extent(tile);
    for (connection, polygon) in tile.connections.iter().zip(tile.polygons.len()..) {
        let ends = [connection.start, connection.end].map(|end| (sections.add_vertex(end), 0));
        sections.add_record(&ends, scheme.mark(Some(connection.area_type)), true);
        let out = &mut sections.connections;
        out.floats([connection.start, connection.end].iter().flat_map(Vec3::to_array).chain([connection.radius]));
        out.shorts([polygon as u16]);
        out.0.extend([connection.two_way.into(), side_of(connection.end, low, high), 0, 0, 0, 0]);
    }

    let Sections { vertices, polygons, detail_meshes, detail_vertices, detail_triangles, connections, .. } = sections;
    let (ground, off_mesh) = (tile.polygons.len(), tile.connections.len());
    let links = 2 * Polygon::MAX_CORNERS * ground + 4 * off_mesh;
    let mut out = Bytes(tile::MAGIC.to_vec());
    out.0.extend([tile::VERSION as i32, tile.column, tile.row, 0, 0].iter().flat_map(|number| number.to_le_bytes()));
    out.counts([ground + off_mesh, vertices.0.len() / 12, links, ground]);
    out.counts([detail_vertices.0.len() / 12, detail_triangles.0.len() / 4, 0, off_mesh, ground]);
    out.floats([agent.height, agent.radius, agent.climb, low.x, low.y, low.z, high.x, high.y, high.z, 1.0]);
    let links = Bytes(vec![0; links * (8 + width as usize)]);
    [out, vertices, polygons, links, detail_meshes, detail_vertices, detail_triangles, connections]
        .map(|section| section.0)
        .concat()
}

/// The low and high corners of a tile's box.
fn extent(tile: &Tile) -> [Vec3; 2] {
    [Vec3::min, Vec3::max].map(|pick| tile.vertices.iter().copied().reduce(pick).unwrap_or_default())
}

/// Which of the eight tiles round a box holds `point`, counting from +X through +Z.
fn side_of(point: Vec3, low: Vec3, high: Vec3) -> u8 {
    let place = |axis: usize| usize::from(point[axis] >= low[axis]) + usize::from(point[axis] > high[axis]);
    [[5, 4, 3], [6, SAME_TILE, 2], [7, 0, 1]][place(0)][place(2)]
}

#[derive(Debug, Default)]
struct Bytes(Vec<u8>);

impl Bytes {
    fn floats(&mut self, values: impl IntoIterator<Item = f32>) {
        self.0.extend(floats(values));
    }

    fn shorts(&mut self, values: impl IntoIterator<Item = u16>) {
        self.0.extend(values.into_iter().flat_map(u16::to_le_bytes));
    }

    fn counts(&mut self, values: impl IntoIterator<Item = usize>) {
        self.0.extend(words(values.into_iter().map(|value| value as u32)));
    }
}

#[derive(Debug, Default)]
struct Sections {
    /// The number that each of the tile's vertices has in the file, once it is used as a corner.
    numbers: Vec<Option<u16>>,
    vertices: Bytes,
    polygons: Bytes,
    detail_meshes: Bytes,
    detail_vertices: Bytes,
    detail_triangles: Bytes,
    connections: Bytes,
}

impl Sections {
    fn add_vertex(&mut self, vertex: Vec3) -> u16 {
        self.vertices.floats(vertex.to_array());
        (self.vertices.0.len() / 12 - 1) as u16
    }

    /// Takes each corner's vertex and neighbour code.
    fn add_record(&mut self, corners: &[(u16, u16)], mark: Mark, is_off_mesh: bool) {
        let padded = || corners.iter().copied().chain(std::iter::repeat((0, 0))).take(Polygon::MAX_CORNERS);
        self.polygons.counts([0]);
        self.polygons.shorts(padded().map(|(vertex, _)| vertex).chain(padded().map(|(_, code)| code)));
        self.polygons.shorts([mark.flags]);
        self.polygons.0.extend([corners.len() as u8, mark.area | u8::from(is_off_mesh) << 6]);
    }

    fn add_polygon(&mut self, tile: &Tile, polygon: &Polygon, mark: Mark) {
        let mut corners = Vec::new();
        for corner in &polygon.corners {
            let vertex = corner.vertex as usize;
            let number = self.numbers[vertex].unwrap_or_else(|| self.add_vertex(tile.vertices[vertex]));
            self.numbers[vertex] = Some(number);
            let code = match corner.neighbour {
                Neighbour::Wall => 0,
                Neighbour::Polygon(polygon) => polygon as u16 + 1,
                Neighbour::Border(side) => {
                    tile::SIDES.iter().find(|known| known.1 == side).map_or(0, |known| tile::BORDER | known.0)
                }
            };
            corners.push((number, code));
        }
        self.add_record(&corners, mark, false);

        let mut used: Vec<u32> = polygon.corners.iter().map(|corner| corner.vertex).collect();
        let mut local = |vertex: u32| {
            used.extend((!used.contains(&vertex)).then_some(vertex));
            used.iter().take_while(|&&known| known != vertex).count() as u8
        };
        let mut triangles: Vec<[u8; 3]> = polygon.detail.iter().map(|triangle| triangle.map(&mut local)).collect();
        if triangles.is_empty() {
            triangles.extend((2..corners.len() as u8).map(|corner| [0, corner - 1, corner]));
        }
        let extra = &used[corners.len()..];
        self.detail_meshes.counts([self.detail_vertices.0.len() / 12, self.detail_triangles.0.len() / 4]);
        self.detail_meshes.0.extend([extra.len() as u8, triangles.len() as u8, 0, 0]);
        self.detail_vertices.floats(extra.iter().flat_map(|&vertex| tile.vertices[vertex as usize].to_array()));
        // Detour finds heights on the outline from the edges that are flagged as being on it.
        let is_shared =
            |a: u8, b: u8| triangles.iter().filter(|other| other.contains(&a) && other.contains(&b)).count() > 1;
        for &[a, b, c] in &triangles {
            let flags = u8::from(!is_shared(a, b)) | u8::from(!is_shared(b, c)) << 2 | u8::from(!is_shared(c, a)) << 4;
            self.detail_triangles.0.extend([a, b, c, flags]);
        }
    }
}
