//! Navigation meshes: convex polygons of ground, joined at their edges and by off-mesh connections.

mod tile;

pub use tile::{Agent, Connection, Corner, Neighbour, Polygon, Side, Terrain, Tile};
