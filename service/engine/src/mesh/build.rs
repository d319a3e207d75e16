//! Building: checks tiles, and links them into a [`Mesh`].

mod borders;
pub(super) mod check;
pub(super) mod join;
mod liquids;

use std::convert::Infallible;
use std::sync::OnceLock;

use crate::space::Surface;
use glam::{DVec3, Vec3, Vec3Swizzles};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::bvh::Bvh;
use crate::geometry::Bounds;
use crate::mesh::build::borders::Borders;
use crate::mesh::build::check::MeshError;
use crate::mesh::build::join::{Join, add_portals};
use crate::mesh::cells::{Cell, Cells, MAX_AREA_TYPES, Surroundings, Way};
use crate::mesh::clusters::Clusters;
use crate::mesh::components::Components;
use crate::mesh::{Agent, AreaType, Connection, Mesh, Neighbour, Polygon, Thresholds, Tile, plane};

/// Keeps every index within 32 bits. It is ten times what a continent has.
const MAX_ITEMS: usize = 50_000_000;
const MAX_CONNECTIONS: usize = 65_536;

/// Makes a [`Mesh`] a tile at a time, so that the tiles need not all be in memory.
#[derive(Debug)]
pub struct MeshBuilder {
    agent: Agent,
    thresholds: Thresholds,
    cells: Cells,
    joins: Vec<Join>,
    borders: Borders,
    connections: Vec<Connection>,
    /// Those of polygons and of connections.
    area_types: Vec<AreaType>,
}

impl MeshBuilder {
    /// Starts an empty mesh.
    pub fn new(agent: Agent) -> Result<Self, MeshError> {
        check::agent(agent)?;
        let cells = Cells { list: vec![Cell::default()], ..Cells::default() };
        let borders = Borders::default();
        Ok(Self {
            agent,
            thresholds: Thresholds::default(),
            cells,
            joins: Vec::new(),
            borders,
            connections: Vec::new(),
            area_types: Vec::new(),
        })
    }

    /// Changes the sizes at which one search takes over from another.
    #[must_use]
    pub fn with_thresholds(self, thresholds: Thresholds) -> Self {
        Self { thresholds, ..self }
    }

    /// Checks and adds a tile. After an error the builder is of no further use.
    pub fn add(&mut self, tile: &Tile) -> Result<(), MeshError> {
        check::tile(tile)?;
        self.admit(tile)?;
        let first_vertex = self.cells.vertices.len() as u32;
        self.cells.vertices.extend(&tile.vertices);
        self.cells.surroundings.resize(self.cells.vertices.len(), Surroundings::Ground);
        self.connections.extend(&tile.connections);
        let add = |polygon: &Polygon| {
            let corners = polygon.corners.iter().map(|corner| first_vertex + corner.vertex);
            let area_type = polygon.area_type?;
            self.cells.corners.extend(corners.clone());
            if polygon.detail.is_empty() {
                self.cells.triangles.extend(plane::fan(corners));
            }
            self.cells.triangles.extend(polygon.detail.iter().map(|triangle| triangle.map(|v| first_vertex + v)));
            Some(self.close_cell(area_type))
        };
        let cells: Vec<Option<u32>> = tile.polygons.iter().map(add).collect();

        // For each vertex, its polygons less the joins between them. Where they close round it, that is 0.
        let mut gaps = vec![0_i32; tile.vertices.len()];
        for (index, (polygon, &cell)) in tile.polygons.iter().zip(&cells).enumerate() {
            let Some(from) = cell else { continue };
            for (neighbour, start, end) in edges(polygon) {
                let (left, right) = (first_vertex + start, first_vertex + end);
                gaps[start as usize] += 1;
                match neighbour {
                    // An edge is open only if both polygons say so. The first of the two makes the join.
                    Neighbour::Polygon(other) if other as usize > index => {
                        let back = (Neighbour::Polygon(index as u32), end, start);
                        let agreed = edges(&tile.polygons[other as usize]).any(|edge| edge == back);
                        if let (true, Some(to)) = (agreed, cells[other as usize]) {
                            self.joins.push(Join { from, to, left, right, way: Way::Edge });
                            gaps[start as usize] -= 1;
                            gaps[end as usize] -= 1;
                        }
                    }
                    Neighbour::Border(side) => {
                        self.borders.add(tile, side, from, [left, right].map(|v| (v, self.cells.vertex(v))))?;
                    }
                    Neighbour::Wall => {
                        self.cells.surroundings[left as usize] = Surroundings::Wall;
                        self.cells.surroundings[right as usize] = Surroundings::Wall;
                    }
                    Neighbour::Polygon(_) => {}
                }
            }
        }
        let surroundings = self.cells.surroundings[first_vertex as usize..].iter_mut();
        for (known, _) in surroundings.zip(gaps).filter(|&(_, gap)| gap != 0) {
            *known = Surroundings::Unknown.max(*known);
        }
        Ok(())
    }

    /// Notes the tile's area types, and makes sure that the mesh has room for it.
    fn admit(&mut self, tile: &Tile) -> Result<(), MeshError> {
        let area_types = tile.polygons.iter().filter_map(|polygon| polygon.area_type);
        for area_type in area_types.chain(tile.connections.iter().map(|connection| connection.area_type)) {
            if !(area_type.cost > 0.0 && area_type.cost.is_finite()) {
                return Err(MeshError::Cost(area_type.cost));
            }
            if index_of(&mut self.area_types, area_type) == MAX_AREA_TYPES {
                return Err(MeshError::TooMany("area types"));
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
    fn close_cell(&mut self, area_type: AreaType) -> u32 {
        let cells = &mut self.cells;
        let cell = cells.count();
        cells.list[cell as usize].area_type = index_of(&mut cells.area_types, area_type) as u8;
        let (first_corner, first_triangle) = (cells.corners.len() as u32, cells.triangles.len() as u32);
        cells.list.push(Cell { first_corner, first_triangle, ..Cell::default() });
        cell
    }

    /// Links the tiles to each other.
    pub fn finish(mut self) -> Mesh {
        let agent = self.agent;
        let polygons = 0..self.cells.count();
        self.cells.polygon_count = polygons.end;
        self.cells.ground_area_types = self.cells.area_types.len();
        self.borders.join(agent.climb.into(), &mut self.joins);
        let measure = |polygon| {
            let bounds = Bounds::around(self.cells.triangles(polygon).flatten().chain(self.cells.outline(polygon)));
            (bounds, (self.cells.mean_degrees(polygon) + 0.5) as u8)
        };
        let (boxes, slopes): (Vec<Bounds>, Vec<u8>) = polygons.clone().into_par_iter().map(measure).unzip();
        self.cells.list.iter_mut().zip(slopes).for_each(|(cell, degrees)| cell.degrees = degrees);
        let bvh = Bvh::new(boxes.iter().copied());
        for connection in std::mem::take(&mut self.connections) {
            self.attach(&connection, &bvh);
        }
        let Self { mut cells, joins, thresholds, .. } = self;
        add_portals(&mut cells, &joins);
        cells.shrink_to_fit();

        let areas: Vec<f64> =
            polygons.into_par_iter().map(|polygon| plane::area(cells.plan_outline(polygon))).collect();
        let components = Components::label(&mut cells, &joins, &areas, &boxes);
        let bounds = boxes.into_iter().reduce(Bounds::union).unwrap_or(Bounds::around([DVec3::ZERO]));
        let farthest = bounds.reach().xz().max_element();
        let clusters = Clusters::label(&mut cells, &joins, bvh.order(), thresholds.cluster_polygons);
        let used: FxHashSet<_> =
            (0..clusters.count()).map(|it| cells.area_type(clusters.get(it).cell).surface).collect();
        let mut total = 0.0;
        Mesh {
            agent,
            bvh,
            bounds,
            tolerance: 0.002 + 2.0 * f64::from(f32::EPSILON) * farthest,
            surface_tolerance: f64::from(agent.climb) / 2.0,
            example: components.example(&cells, &areas),
            running_area: (areas.into_iter())
                .map(|area| {
                    total += area;
                    total
                })
                .collect(),
            thresholds,
            surfaces: Surface::ALL.into_iter().filter(|surface| used.contains(surface)).collect(),
            clusters,
            index: OnceLock::new(),
            charges: Vec::new(),
            cells,
            components,
        }
    }

    /// Adds a connection as a cell, if there is ground at both of its ends.
    fn attach(&mut self, connection: &Connection, bvh: &Bvh) {
        let footing = |end: Vec3| self.footing(end.as_dvec3(), connection.radius.into(), bvh);
        let (Some((from, start)), Some((to, end))) = (footing(connection.start), footing(connection.end)) else {
            return;
        };
        let vertex = self.cells.vertices.len() as u32;
        self.cells.vertices.extend([start.as_vec3(), end.as_vec3()]);
        self.cells.corners.extend([vertex, vertex + 1]);
        let cell = self.close_cell(connection.area_type);
        let way = if connection.two_way { Way::Both } else { Way::With };
        self.joins.push(Join { from, to: cell, left: vertex, right: vertex, way });
        self.joins.push(Join { from: cell, to, left: vertex + 1, right: vertex + 1, way });
    }

    /// The polygon and point at which a connection's end meets the ground. As in Detour, ground straight under or
    /// over the end and within a step of it comes first.
    fn footing(&self, end: DVec3, radius: f64, bvh: &Bvh) -> Option<(u32, DVec3)> {
        let climb = f64::from(self.agent.climb);
        let reach = DVec3::new(radius, climb, radius);
        let mut best = (f64::INFINITY, None);
        let Ok(()) = bvh.overlapping::<Infallible>(Bounds { min: end - reach, max: end + reach }, |polygon| {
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

/// What lies beyond each edge, and the vertices at its start and end.
fn edges(polygon: &Polygon) -> impl Iterator<Item = (Neighbour, u32, u32)> {
    let next = polygon.corners.iter().cycle().skip(1);
    polygon.corners.iter().zip(next).map(|(corner, next)| (corner.neighbour, corner.vertex, next.vertex))
}

/// Adds `area_type` if it is new.
fn index_of(area_types: &mut Vec<AreaType>, area_type: AreaType) -> usize {
    area_types.iter().position(|&known| known == area_type).unwrap_or_else(|| {
        area_types.push(area_type);
        area_types.len() - 1
    })
}
