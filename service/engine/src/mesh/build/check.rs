//! What makes an agent or a tile unusable.

use glam::Vec3;

use crate::geometry::is_within;
use crate::mesh::{Agent, Connection, Neighbour, Polygon, Tile};

const MAX_COORDINATE: f32 = 1_000_000.0;

/// Why tiles do not make a mesh.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum MeshError {
    /// The agent's size is negative, zero in height or not a number.
    #[error("the agent's height, radius and climb ({}, {}, {}) are not a usable size", .0.height, .0.radius, .0.climb)]
    Agent(Agent),
    /// A vertex is not a place.
    #[error("vertex {0} is not finite, or is over {MAX_COORDINATE} from the origin")]
    Vertex(usize),
    /// A polygon is malformed, in the way given.
    #[error("polygon {0} {1}")]
    Polygon(usize, &'static str),
    /// A connection is malformed.
    #[error("off-mesh connection {0} has an end or a radius that is out of range")]
    Connection(usize),
    /// An area type's cost is unusable.
    #[error("a cost of {0} is not a finite number above 0")]
    Cost(f32),
    /// There is more of something than a mesh can hold.
    #[error("there are too many {0}")]
    TooMany(&'static str),
}

pub(crate) fn agent(agent: Agent) -> Result<(), MeshError> {
    let is_sound = agent.height != 0.0 && [agent.height, agent.radius, agent.climb].into_iter().all(is_size);
    is_sound.then_some(()).ok_or(MeshError::Agent(agent))
}

/// Afterwards every index in `tile` can be followed.
pub(crate) fn tile(tile: &Tile) -> Result<(), MeshError> {
    if let Some(vertex) = tile.vertices.iter().position(|&vertex| !is_place(vertex)) {
        return Err(MeshError::Vertex(vertex));
    }
    for (index, polygon) in tile.polygons.iter().enumerate() {
        check_polygon(polygon, tile).map_err(|fault| MeshError::Polygon(index, fault))?;
    }
    let is_sound = |link: &Connection| is_place(link.start) && is_place(link.end) && is_size(link.radius);
    if let Some(connection) = tile.connections.iter().position(|link| !is_sound(link)) {
        return Err(MeshError::Connection(connection));
    }
    Ok(())
}

fn is_place(point: Vec3) -> bool {
    is_within(point.as_dvec3(), MAX_COORDINATE.into())
}

fn is_size(size: f32) -> bool {
    (0.0..=MAX_COORDINATE).contains(&size)
}

fn check_polygon(polygon: &Polygon, tile: &Tile) -> Result<(), &'static str> {
    let is_missing = |vertex: u32| vertex as usize >= tile.vertices.len();
    let is_stranger = |neighbour| matches!(neighbour, Neighbour::Polygon(n) if n as usize >= tile.polygons.len());
    if !(3..=Polygon::MAX_CORNERS).contains(&polygon.corners.len()) {
        Err("does not have 3 to 6 corners")
    } else if polygon.corners.iter().any(|corner| is_missing(corner.vertex)) {
        Err("names a vertex that does not exist")
    } else if polygon.corners.iter().any(|corner| is_stranger(corner.neighbour)) {
        Err("names a neighbour that does not exist")
    } else if polygon.detail.iter().flatten().copied().any(is_missing) {
        Err("has a detail triangle with a vertex that does not exist")
    } else {
        Ok(())
    }
}
