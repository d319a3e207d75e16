//! Checks tiles and links them into a [`Mesh`].

use std::convert::Infallible;
use std::sync::OnceLock;

use glam::{DVec3, Vec3, Vec3Swizzles};

use super::borders::Borders;
use super::cells::{self, Cell, Cells, MAX_TERRAINS, Portal, Way};
use super::islands::Islands;
use super::landmarks::Landmarks;
use super::tree::Tree;
use super::{Agent, Connection, Mesh, Neighbour, Polygon, Terrain, Tile, plane};
use crate::geometry::{Bounds, is_within};

const MAX_COORDINATE: f32 = 1_000_000.0;
/// Keeps every index within 32 bits. It is ten times what a continent has.
const MAX_ITEMS: usize = 50_000_000;
const MAX_CONNECTIONS: usize = 65_536;
/// The distance between gates, in median widths of a portal.
const GATE_SPACING: f64 = 3.0;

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
    /// A terrain's cost is unusable.
    #[error("a cost of {0} is not a finite number above 0")]
    Cost(f32),
    /// There is more of something than a mesh can hold.
    #[error("there are too many {0}")]
    TooMany(&'static str),
}

/// An opening between two cells, as seen on the way from the first to the second.
#[derive(Clone, Copy, Debug)]
pub(super) struct Join {
    pub from: u32,
    pub to: u32,
    pub left: u32,
    pub right: u32,
    pub way: Way,
}

/// Makes a [`Mesh`] a tile at a time, so that the tiles need not all be in memory.
#[derive(Debug)]
pub struct MeshBuilder {
    agent: Agent,
    cells: Cells,
    joins: Vec<Join>,
    borders: Borders,
    connections: Vec<Connection>,
    /// Those of polygons and of connections.
    terrains: Vec<Terrain>,
}

impl MeshBuilder {
    /// Starts an empty mesh.
    pub fn new(agent: Agent) -> Result<Self, MeshError> {
        if agent.height == 0.0 || ![agent.height, agent.radius, agent.climb].into_iter().all(is_size) {
            return Err(MeshError::Agent(agent));
        }
        let cells = Cells { list: vec![Cell::default()], ..Cells::default() };
        let borders = Borders::default();
        Ok(Self { agent, cells, joins: Vec::new(), borders, connections: Vec::new(), terrains: Vec::new() })
    }

    /// Checks and adds a tile. After an error the builder is of no further use.
    pub fn add(&mut self, tile: &Tile) -> Result<(), MeshError> {
        self.check(tile)?;
        let first_vertex = self.cells.vertices.len() as u32;
        self.cells.vertices.extend(&tile.vertices);
        self.cells.on_wall.resize(self.cells.vertices.len(), false);
        self.connections.extend(&tile.connections);
        let add = |polygon: &Polygon| {
            let corners = polygon.corners.iter().map(|corner| first_vertex + corner.vertex);
            let terrain = polygon.terrain?;
            self.cells.corners.extend(corners.clone());
            if polygon.detail.is_empty() {
                self.cells.triangles.extend(plane::fan(corners));
            }
            self.cells.triangles.extend(polygon.detail.iter().map(|triangle| triangle.map(|v| first_vertex + v)));
            Some(self.close_cell(terrain))
        };
        let cells: Vec<Option<u32>> = tile.polygons.iter().map(add).collect();

        for (index, (polygon, &cell)) in tile.polygons.iter().zip(&cells).enumerate() {
            let Some(from) = cell else { continue };
            for (neighbour, start, end) in edges(polygon) {
                let (left, right) = (first_vertex + start, first_vertex + end);
                match neighbour {
                    // An edge is open only if both polygons say so. The first of the two makes the join.
                    Neighbour::Polygon(other) if other as usize > index => {
                        let back = (Neighbour::Polygon(index as u32), end, start);
                        let agreed = edges(&tile.polygons[other as usize]).any(|edge| edge == back);
                        if let (true, Some(to)) = (agreed, cells[other as usize]) {
                            self.joins.push(Join { from, to, left, right, way: Way::Edge });
                        }
                    }
                    Neighbour::Border(side) => {
                        self.borders.add(tile, side, from, [left, right].map(|v| (v, self.cells.vertex(v))))?;
                    }
                    Neighbour::Wall => [left, right].into_iter().for_each(|v| self.cells.on_wall[v as usize] = true),
                    Neighbour::Polygon(_) => {}
                }
            }
        }
        Ok(())
    }

    fn check(&mut self, tile: &Tile) -> Result<(), MeshError> {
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
        let terrains = tile.polygons.iter().filter_map(|polygon| polygon.terrain);
        for terrain in terrains.chain(tile.connections.iter().map(|connection| connection.terrain)) {
            if !(terrain.cost > 0.0 && terrain.cost.is_finite()) {
                return Err(MeshError::Cost(terrain.cost));
            }
            if index_of(&mut self.terrains, terrain) == MAX_TERRAINS {
                return Err(MeshError::TooMany("kinds of terrain"));
            }
        }
        let triangles: usize = tile.polygons.iter().map(|polygon| polygon.detail.len().max(1)).sum();
        let sizes = [
            (self.cells.vertices.len() + tile.vertices.len(), MAX_ITEMS, "vertices"),
            (self.cells.triangles.len() + triangles, MAX_ITEMS, "triangles"),
            (self.connections.len() + tile.connections.len(), MAX_CONNECTIONS, "off-mesh connections"),
        ];
        sizes.into_iter().find(|(size, most, _)| size > most).map_or(Ok(()), |(.., what)| Err(MeshError::TooMany(what)))
    }

    /// Makes a cell of the corners and triangles added since the last, and returns its number.
    fn close_cell(&mut self, terrain: Terrain) -> u32 {
        let cells = &mut self.cells;
        let cell = cells.count();
        cells.list[cell as usize].terrain = index_of(&mut cells.terrains, terrain) as u8;
        let (first_corner, first_triangle) = (cells.corners.len() as u32, cells.triangles.len() as u32);
        cells.list.push(Cell { first_corner, first_triangle, ..Cell::default() });
        cell
    }

    /// Links the tiles to each other.
    pub fn finish(mut self) -> Mesh {
        let (agent, polygons) = (self.agent, 0..self.cells.count());
        self.cells.polygon_count = polygons.end;
        self.cells.ground_terrains = self.cells.terrains.len();
        self.borders.join(agent.climb.into(), &mut self.joins);
        let boxes: Vec<Bounds> = (polygons.clone())
            .map(|polygon| Bounds::around(self.cells.triangles(polygon).flatten().chain(self.cells.outline(polygon))))
            .collect();
        let tree = Tree::new(boxes.iter().copied());
        for connection in std::mem::take(&mut self.connections) {
            self.attach(&connection, &tree);
        }
        let Self { mut cells, joins, .. } = self;
        add_portals(&mut cells, &joins);
        cells.shrink_to_fit();

        let areas: Vec<f64> = polygons.map(|polygon| plane::area(cells.plan_outline(polygon))).collect();
        let islands = Islands::label(&mut cells, &joins, &areas, &boxes);
        let bounds = boxes.into_iter().reduce(Bounds::union).unwrap_or(Bounds::around([DVec3::ZERO]));
        let farthest = bounds.reach().xz().max_element();
        let first_landmarks = Landmarks::first(&cells, &islands);
        let mut total = 0.0;
        Mesh {
            agent,
            tree,
            bounds,
            tolerance: 0.002 + 2.0 * f64::from(f32::EPSILON) * farthest,
            surface_tolerance: f64::from(agent.climb) / 2.0,
            example: islands.example(&cells, &areas),
            running_area: (areas.into_iter())
                .map(|area| {
                    total += area;
                    total
                })
                .collect(),
            first_landmarks,
            index: OnceLock::new(),
            cells,
            islands,
        }
    }

    /// Adds a connection as a cell, if there is ground at both of its ends.
    fn attach(&mut self, connection: &Connection, tree: &Tree) {
        let footing = |end: Vec3| self.footing(end.as_dvec3(), connection.radius.into(), tree);
        let (Some((from, start)), Some((to, end))) = (footing(connection.start), footing(connection.end)) else {
            return;
        };
        let vertex = self.cells.vertices.len() as u32;
        self.cells.vertices.extend([start.as_vec3(), end.as_vec3()]);
        self.cells.corners.extend([vertex, vertex + 1]);
        let cell = self.close_cell(connection.terrain);
        let way = if connection.two_way { Way::Both } else { Way::With };
        self.joins.push(Join { from, to: cell, left: vertex, right: vertex, way });
        self.joins.push(Join { from: cell, to, left: vertex + 1, right: vertex + 1, way });
    }

    /// The polygon and point at which a connection's end meets the ground. As in Detour, ground straight under or
    /// over the end and within a step of it comes first.
    fn footing(&self, end: DVec3, radius: f64, tree: &Tree) -> Option<(u32, DVec3)> {
        let climb = f64::from(self.agent.climb);
        let reach = DVec3::new(radius, climb, radius);
        let mut best = (f64::INFINITY, None);
        let Ok(()) = tree.overlapping::<Infallible>(Bounds { min: end - reach, max: end + reach }, |polygon| {
            let nearest = plane::nearest_in(self.cells.plan_outline(polygon), end.xz());
            let point = self.cells.on_ground(polygon, nearest);
            let distance = point.distance(end) - if nearest == end.xz() { climb } else { 0.0 };
            if distance < best.0 && nearest.distance(end.xz()) <= radius {
                best = (distance, Some((polygon, point)));
            }
            Ok(())
        });
        best.1
    }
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

/// What lies beyond each edge, and the vertices at its start and end.
fn edges(polygon: &Polygon) -> impl Iterator<Item = (Neighbour, u32, u32)> {
    let next = polygon.corners.iter().cycle().skip(1);
    polygon.corners.iter().zip(next).map(|(corner, next)| (corner.neighbour, corner.vertex, next.vertex))
}

/// Adds `terrain` if it is new.
fn index_of(terrains: &mut Vec<Terrain>, terrain: Terrain) -> usize {
    terrains.iter().position(|&known| known == terrain).unwrap_or_else(|| {
        terrains.push(terrain);
        terrains.len() - 1
    })
}

/// Gives each join its gates, and a portal in each of its cells.
fn add_portals(cells: &mut Cells, joins: &[Join]) {
    let width = |join: &Join| cells.vertices[join.left as usize].distance(cells.vertices[join.right as usize]);
    let mut widths: Vec<f32> = joins.iter().map(width).filter(|&width| width > 0.0).collect();
    let middle = widths.len() / 2;
    let median = if widths.is_empty() { 1.0 } else { *widths.select_nth_unstable_by(middle, f32::total_cmp).1 };
    cells.gate_spacing = GATE_SPACING * f64::from(median);

    // Each cell's mark starts at the end of its portals and moves back as they are filled in.
    for cell in joins.iter().flat_map(|join| [join.from, join.to]) {
        cells.list[cell as usize].first_portal += 1;
    }
    for cell in 1..cells.list.len() {
        cells.list[cell].first_portal += cells.list[cell - 1].first_portal;
    }
    cells.portals = vec![Portal::default(); 2 * joins.len()];
    for &Join { from, to, left, right, way } in joins {
        let gates = cells::spread_gates(cells.vertex(left), cells.vertex(right), cells.gate_spacing);
        let portal =
            Portal { left, right, to, first_gate: cells.gates.len() as u32, gate_count: gates.len() as u8, way };
        cells.gates.extend(gates);
        for (cell, portal) in [(from, portal), (to, portal.reversed(from))] {
            let mark = &mut cells.list[cell as usize].first_portal;
            *mark -= 1;
            cells.portals[*mark as usize] = portal;
        }
    }
}
