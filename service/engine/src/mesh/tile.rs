//! What a mesh is made from, whether read from a file or baked. Nothing here has been checked yet.

use glam::Vec3;

use crate::space::Surface;

/// The body that a mesh was built for, in world units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Agent {
    /// The headroom that it needs.
    pub height: f32,
    /// How far the mesh stays from walls.
    pub radius: f32,
    /// The highest step that it takes.
    pub climb: f32,
}

/// One square of a mesh. A small mesh is a single tile.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tile {
    /// Its place in the grid of tiles, along X.
    pub column: i32,
    /// Its place along Z. Tiles in one place are layers.
    pub row: i32,
    /// The corners of the polygons and of their detail triangles, in world coordinates.
    pub vertices: Vec<Vec3>,
    /// The ground.
    pub polygons: Vec<Polygon>,
    /// The off-mesh connections that start here.
    pub connections: Vec<Connection>,
}

/// A piece of ground, convex in plan view. Slivers and polygons of no area are accepted.
#[derive(Clone, Debug, PartialEq)]
pub struct Polygon {
    /// Three to [`Polygon::MAX_CORNERS`], wound so that (b - a) x (c - a) points up.
    pub corners: Vec<Corner>,
    /// `None` if the polygon is switched off.
    pub area_type: Option<AreaType>,
    /// Triangles that cover the polygon and give its true heights, as indices into [`Tile::vertices`]. Without any,
    /// the corners give them.
    pub detail: Vec<[u32; 3]>,
}

impl Polygon {
    /// The most corners that one may have.
    pub const MAX_CORNERS: usize = 6;
}

/// A corner of a polygon, and the edge from it to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Corner {
    /// An index into [`Tile::vertices`].
    pub vertex: u32,
    /// What lies beyond the edge.
    pub neighbour: Neighbour,
}

/// What lies beyond an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Neighbour {
    /// Nothing.
    Wall,
    /// This one of [`Tile::polygons`], which shares both vertices of the edge.
    Polygon(u32),
    /// Whichever polygons of the next tile face the edge.
    Border(Side),
}

/// A side of a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// Towards the next column.
    HighX,
    /// Towards the next row.
    HighZ,
    /// Towards the column before.
    LowX,
    /// Towards the row before.
    LowZ,
}

/// What a polygon or a connection is to an agent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AreaType {
    /// What filters call it.
    pub surface: Surface,
    /// Multiplies length, unless a request sets the surface's cost. Above 0.
    pub cost: f32,
}

impl AreaType {
    /// Ordinary ground.
    pub const GROUND: Self = Self::of(Surface::Ground);

    /// A surface at the usual cost of 1.
    pub const fn of(surface: Surface) -> Self {
        Self { surface, cost: 1.0 }
    }
}

/// A jump, a ladder or a teleport between two points on the ground.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Connection {
    /// Where it is entered.
    pub start: Vec3,
    /// Where it is left.
    pub end: Vec3,
    /// How far from the ground each end may be, in plan view.
    pub radius: f32,
    /// Whether it can also be taken from the end to the start.
    pub two_way: bool,
    /// Its surface and its cost.
    pub area_type: AreaType,
}
