//! The mesh as flat arrays.
//!
//! A *cell* is a polygon or a connection. A *portal* is the stretch of edge, or for a connection the point, at which
//! one cell leads to another. Searches go from *gate* to gate, points spread along each portal.

use std::ops::Range;

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};
use prefetch_index::prefetch_index;

use crate::geometry::lift;
use crate::mesh::{AreaType, plane};

/// The most area types in one mesh.
pub(crate) const MAX_AREA_TYPES: usize = 32;
/// The most gates on one portal.
const MAX_GATES: f64 = 8.0;

/// Two tiles' edges may lie this far apart and still meet. It is also how much of each end does not count as overlap.
pub(crate) const BORDER_SLACK: f64 = 0.01;
/// The cost of a cell that cannot be entered.
pub(crate) const CLOSED: f32 = f32::INFINITY;

/// The cost of each of a mesh's area types.
pub(crate) type Costs = [f32; MAX_AREA_TYPES];

/// A request's cost, within what sums in `f32` can bear.
pub(crate) fn bounded_cost(cost: f64) -> f32 {
    cost.clamp(1e-6, 1e9) as f32
}

/// How a portal is crossed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Way {
    /// On foot, from polygon to polygon.
    #[default]
    Edge,
    /// Into or out of a two-way connection.
    Both,
    /// Into or out of a one-way connection, in its direction.
    With,
    /// Against a one-way connection: not at all.
    Against,
}

impl Way {
    pub(crate) fn reversed(self) -> Self {
        match self {
            Self::With => Self::Against,
            Self::Against => Self::With,
            way => way,
        }
    }
}

/// One direction of an opening between two cells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Portal {
    /// The vertex on the left of someone passing through.
    pub(crate) left: u32,
    pub(crate) right: u32,
    pub(crate) to: u32,
    /// Both directions share their gates, so this also identifies the opening.
    pub(crate) first_gate: u32,
    pub(crate) gate_count: u8,
    pub(crate) way: Way,
}

impl Portal {
    #[inline]
    pub(crate) fn gates(&self) -> Range<u32> {
        self.first_gate..self.first_gate + u32::from(self.gate_count)
    }

    /// The other direction, which leads to `from`.
    pub(crate) fn reversed(self, from: u32) -> Self {
        Self { left: self.right, right: self.left, to: from, way: self.way.reversed(), ..self }
    }
}

/// Turns a way that leaves the cell `start` through `portals` into the way back to it.
pub(crate) fn reverse(mut start: u32, portals: &mut [Portal]) {
    for portal in portals.iter_mut() {
        (*portal, start) = (portal.reversed(start), portal.to);
    }
    portals.reverse();
}

/// The gates of a portal with these ends, about `spacing` apart.
pub(crate) fn spread_gates(left: DVec3, right: DVec3, spacing: f64) -> impl ExactSizeIterator<Item = Vec3> {
    let count = (left.distance(right) / spacing).ceil().clamp(1.0, MAX_GATES) as u8;
    (0..count).map(move |gate| left.lerp(right, (f64::from(gate) + 0.5) / f64::from(count)).as_vec3())
}

/// Where a cell's parts start in the arrays of [`Cells`]. They end where the next cell's start.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cell {
    pub(crate) first_corner: u32,
    pub(crate) first_triangle: u32,
    pub(crate) first_portal: u32,
    pub(crate) component: u32,
    pub(crate) cluster: u32,
    /// An index into [`Cells::area_types`].
    pub(crate) area_type: u8,
    /// The mean slope of a polygon, in whole degrees.
    pub(crate) degrees: u8,
}

#[derive(Debug, Default)]
pub(crate) struct Cells {
    /// The polygons, then the connections, then one entry that ends the last.
    pub(crate) list: Vec<Cell>,
    pub(crate) polygon_count: u32,
    /// Exactly as they were given. All arithmetic on them is in doubles.
    pub(crate) vertices: Vec<Vec3>,
    /// For each vertex of a tile.
    pub(crate) surroundings: Vec<Surroundings>,
    pub(crate) corners: Vec<u32>,
    pub(crate) triangles: Vec<[u32; 3]>,
    pub(crate) portals: Vec<Portal>,
    pub(crate) gates: Vec<Vec3>,
    pub(crate) gate_spacing: f64,
    pub(crate) area_types: Vec<AreaType>,
    /// How many of the area types polygons use. The rest are those of connections alone.
    pub(crate) ground_area_types: usize,
    /// The area types that are of another liquid, where the mesh itself says slime.
    pub(crate) called_slime: Vec<usize>,
}

/// What lies round a vertex. Of two that apply, the later holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Surroundings {
    /// Polygons on all sides.
    Ground,
    /// As on the border of a tile.
    Unknown,
    Wall,
}

impl Cells {
    #[inline]
    pub(crate) fn count(&self) -> u32 {
        self.list.len() as u32 - 1
    }

    pub(crate) fn connections(&self) -> Range<u32> {
        self.polygon_count..self.count()
    }

    #[inline]
    fn span(&self, cell: u32, first: impl Fn(&Cell) -> u32) -> Range<usize> {
        first(&self.list[cell as usize]) as usize..first(&self.list[cell as usize + 1]) as usize
    }

    #[inline]
    pub(crate) fn vertex(&self, vertex: u32) -> DVec3 {
        self.vertices[vertex as usize].as_dvec3()
    }

    #[inline]
    pub(crate) fn surroundings(&self, vertex: u32) -> Surroundings {
        self.surroundings.get(vertex as usize).copied().unwrap_or(Surroundings::Unknown)
    }

    /// A polygon's corners, or a connection's start and end.
    #[inline]
    pub(crate) fn corners(&self, cell: u32) -> &[u32] {
        &self.corners[self.span(cell, |cell| cell.first_corner)]
    }

    pub(crate) fn outline(&self, cell: u32) -> impl DoubleEndedIterator<Item = DVec3> + Clone {
        self.corners(cell).iter().map(|&vertex| self.vertex(vertex))
    }

    pub(crate) fn plan_outline(&self, cell: u32) -> impl DoubleEndedIterator<Item = DVec2> + Clone {
        self.outline(cell).map(Vec3Swizzles::xz)
    }

    #[inline]
    pub(crate) fn portals(&self, cell: u32) -> &[Portal] {
        &self.portals[self.span(cell, |cell| cell.first_portal)]
    }

    /// Starts reading a cell, which will soon be needed. On a continent, searches spend most of their time waiting for memory.
    #[inline]
    pub(crate) fn prefetch(&self, cell: u32) {
        prefetch_index(&self.list, cell as usize);
        prefetch_index(&self.list, cell as usize + 1);
    }

    /// Likewise for what a cell points to.
    #[inline]
    pub(crate) fn prefetch_parts(&self, cell: u32) {
        let cell = &self.list[cell as usize];
        prefetch_index(&self.corners, cell.first_corner as usize);
        prefetch_index(&self.triangles, cell.first_triangle as usize);
        prefetch_index(&self.portals, cell.first_portal as usize);
    }

    #[inline]
    pub(crate) fn prefetch_ends(&self, portal: &Portal) {
        prefetch_index(&self.vertices, portal.left as usize);
        prefetch_index(&self.vertices, portal.right as usize);
    }

    /// Starts reading all of `polygons` and the cells next to them, in waves whose reads overlap.
    pub(crate) fn prefetch_polygons(&self, polygons: &[u32]) {
        polygons.iter().for_each(|&polygon| self.prefetch(polygon));
        polygons.iter().for_each(|&polygon| self.prefetch_parts(polygon));
        for &polygon in polygons {
            let first_triangle = &self.triangles[self.list[polygon as usize].first_triangle as usize];
            for &vertex in self.corners(polygon).iter().chain(first_triangle) {
                prefetch_index(&self.vertices, vertex as usize);
            }
            self.portals(polygon).iter().for_each(|portal| self.prefetch(portal.to));
        }
    }

    /// Starts reading the portals of those of `polygons` that are in `cluster`, in waves whose reads overlap.
    pub(crate) fn prefetch_cluster(&self, polygons: &[u32], cluster: u32) {
        polygons.iter().for_each(|&polygon| self.prefetch(polygon));
        for &polygon in polygons {
            let portals = self.span(polygon, |cell| cell.first_portal);
            prefetch_index(&self.portals, portals.start);
            prefetch_index(&self.portals, portals.end);
        }
        let members = polygons.iter().filter(|&&polygon| self.cluster(polygon) == cluster);
        members.flat_map(|&polygon| self.portals(polygon)).for_each(|portal| self.prefetch_ends(portal));
    }

    /// One of the portals of `cell`.
    #[inline]
    pub(crate) fn portal(&self, cell: u32, index: u32) -> Portal {
        self.portals[(self.list[cell as usize].first_portal + index) as usize]
    }

    #[inline]
    pub(crate) fn prefetch_portal(&self, cell: u32, index: u32) {
        prefetch_index(&self.portals, (self.list[cell as usize].first_portal + index) as usize);
    }

    /// The triangles that give a polygon's heights. There is at least one.
    #[inline]
    pub(crate) fn triangles(&self, polygon: u32) -> impl Iterator<Item = [DVec3; 3]> {
        let triangles = &self.triangles[self.span(polygon, |cell| cell.first_triangle)];
        triangles.iter().map(|&[a, b, c]| [self.vertex(a), self.vertex(b), self.vertex(c)])
    }

    /// The slope of a polygon's triangles, weighted by their area.
    pub(crate) fn mean_degrees(&self, polygon: u32) -> f32 {
        let normals = self.triangles(polygon).map(|[a, b, c]| (b - a).cross(c - a));
        let (rise, run) =
            normals.fold((0.0, 0.0), |(rise, run), normal| (rise + normal.xz().length(), run + normal.y.abs()));
        ((rise / run) as f32).atan().to_degrees()
    }

    /// Whether all of a polygon's ground is at exactly `height`.
    #[inline]
    pub(crate) fn is_level_at(&self, polygon: u32, height: f64) -> bool {
        let triangles = &self.triangles[self.span(polygon, |cell| cell.first_triangle)];
        triangles.as_flattened().iter().all(|&vertex| f64::from(self.vertices[vertex as usize].y) == height)
    }

    #[inline]
    pub(crate) fn component(&self, cell: u32) -> u32 {
        self.list[cell as usize].component
    }

    #[inline]
    pub(crate) fn cluster(&self, cell: u32) -> u32 {
        self.list[cell as usize].cluster
    }

    #[inline]
    pub(crate) fn midpoint(&self, portal: &Portal) -> Vec3 {
        self.vertices[portal.left as usize].midpoint(self.vertices[portal.right as usize])
    }

    /// The cost of each area type where a request sets none.
    pub(crate) fn own_costs(&self) -> Costs {
        std::array::from_fn(|index| self.area_types.get(index).map_or(CLOSED, |area_type| area_type.cost))
    }

    #[inline]
    pub(crate) fn area_type_index(&self, cell: u32) -> usize {
        usize::from(self.list[cell as usize].area_type) % MAX_AREA_TYPES
    }

    pub(crate) fn area_type(&self, cell: u32) -> AreaType {
        self.area_types[self.area_type_index(cell)]
    }

    /// The ground of `polygon` at `point`, which is in it or very near.
    pub(crate) fn on_ground(&self, polygon: u32, point: DVec2) -> DVec3 {
        let height = self.triangles(polygon).find_map(|triangle| height_in(triangle, point));
        lift(point, height.unwrap_or_else(|| self.height_of_nearest_edge(polygon, point)))
    }

    fn height_of_nearest_edge(&self, polygon: u32, point: DVec2) -> f64 {
        let mut best = (f64::INFINITY, 0.0);
        for (a, b) in self.triangles(polygon).flat_map(|[a, b, c]| [(a, b), (b, c), (c, a)]) {
            let nearest = a.lerp(b, plane::nearest_fraction(point, a.xz(), b.xz()));
            if nearest.xz().distance_squared(point) < best.0 {
                best = (nearest.xz().distance_squared(point), nearest.y);
            }
        }
        best.1
    }

    /// The mean of a polygon's corners, on the ground.
    pub(crate) fn middle(&self, polygon: u32) -> DVec3 {
        self.on_ground(polygon, self.plan_outline(polygon).sum::<DVec2>() / self.corners(polygon).len() as f64)
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.list.shrink_to_fit();
        self.vertices.shrink_to_fit();
        self.surroundings.shrink_to_fit();
        self.corners.shrink_to_fit();
        self.triangles.shrink_to_fit();
        self.gates.shrink_to_fit();
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        size_of_val(&*self.list)
            + size_of_val(&*self.vertices)
            + size_of_val(&*self.surroundings)
            + size_of_val(&*self.corners)
            + size_of_val(&*self.triangles)
            + size_of_val(&*self.portals)
            + size_of_val(&*self.gates)
    }
}

#[inline]
fn height_in([a, b, c]: [DVec3; 3], point: DVec2) -> Option<f64> {
    let (to_a, to_b, to_c) = (a.xz() - point, b.xz() - point, c.xz() - point);
    let (u, v, w) = (to_b.perp_dot(to_c), to_c.perp_dot(to_a), to_a.perp_dot(to_b));
    let inside = ((u <= 0.0) & (v <= 0.0) & (w <= 0.0)) | ((u >= 0.0) & (v >= 0.0) & (w >= 0.0));
    // Measured from one corner, so that level ground gives its height exactly.
    (inside && (u + v + w).abs() > 1e-9).then(|| a.y + (v * (b.y - a.y) + w * (c.y - a.y)) / (u + v + w))
}
