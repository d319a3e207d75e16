//! Recast's stages for one tile: solid spans, open spans, regions, outlines, polygons, heights.

use glam::{DVec3, Vec3, dvec3};
use landmark::{BuildError, CompactHeightfield, ContourSet, Heightfield, PolyMesh, PolyMeshDetail};

use super::layout::Layout;
use super::{BakeError, regions};
use crate::mesh::Polygon;

/// Components of fewer cells are dropped.
const MIN_REGION_CELLS: i32 = 64;
/// Regions of fewer cells join a neighbour.
const MERGE_REGION_CELLS: i32 = 400;
/// How far an outline may stray from its cells, in cells.
const EDGE_ERROR: f32 = 1.3;
/// The longest edge along a wall, in agent heights.
const EDGE_HEIGHTS: f64 = 6.0;
/// The distance between height samples, in cells.
const SAMPLE_CELLS: f32 = 6.0;

/// Bounds a tile's memory.
const MAX_SPANS: usize = 2_000_000;
/// Keeps a tile's vertices, edges and polygons within the builder's 16-bit indices, one bit of which is a flag.
const MAX_OUTLINE_VERTICES: usize = 30_000;

/// The builder's flag on an outline's vertex that lies on a tile's border.
const BORDER_VERTEX: i32 = 0x10000;

impl From<BuildError> for BakeError {
    fn from(error: BuildError) -> Self {
        Self::Failed(error.to_string())
    }
}

/// Bakes triangles that are measured from the low corner of the tile's border. The results are measured from the
/// corner of the tile itself. `None` if it has no ground.
pub(super) fn run(
    triangles: impl Iterator<Item = [DVec3; 3]>,
    layout: &Layout,
) -> Result<Option<(PolyMesh, PolyMeshDetail)>, BakeError> {
    let mut open = open_spans(solid_spans(triangles, layout)?, layout)?;
    let Some(polygons) = polygons(&mut open, layout)? else { return Ok(None) };
    let detail = PolyMeshDetail::build_from_poly_mesh(&polygons, &open, SAMPLE_CELLS * open.cs(), open.ch())?;
    Ok(Some((polygons, detail)))
}

fn solid_spans(triangles: impl Iterator<Item = [DVec3; 3]>, layout: &Layout) -> Result<Heightfield, BakeError> {
    let size = layout.tile_size + 2 * layout.border;
    let cell = layout.cell().as_vec3();
    let extent = dvec3(size.x.into(), layout.levels.into(), size.y.into()) * layout.cell();
    let mut solid = Heightfield::new(size.x, size.y, Vec3::ZERO, extent.as_vec3(), cell.x, cell.y);
    // Ground at exactly the steepest slope counts, however it was rounded.
    let least_up = layout.settings.max_slope_degrees.to_radians().cos() - 1e-6;
    let climb = layout.settings.climb_cells() as i32;
    for [a, b, c] in triangles {
        let Some(normal) = (b - a).cross(c - a).try_normalize() else { continue };
        let area = if normal.y >= least_up { landmark::RC_WALKABLE_AREA } else { landmark::RC_NULL_AREA };
        landmark::rasterize_triangle(&a.as_vec3(), &b.as_vec3(), &c.as_vec3(), area, &mut solid, climb)?;
        if solid.spans_arena().len() > MAX_SPANS {
            return Err(BakeError::TooIntricate);
        }
    }
    Ok(solid)
}

fn open_spans(mut solid: Heightfield, layout: &Layout) -> Result<CompactHeightfield, BakeError> {
    let (height, climb) = (layout.settings.height_cells() as i16, layout.settings.climb_cells() as i16);
    solid.filter_low_hanging_walkable_obstacles(climb)?;
    solid.filter_ledge_spans(height, climb)?;
    solid.filter_walkable_low_height_spans(height)?;
    let mut open = CompactHeightfield::build_from_heightfield(&solid, height.into(), climb.into())?;
    landmark::erode_walkable_area(&mut open, layout.settings.radius_cells() as i32)?;
    Ok(open)
}

fn polygons(open: &mut CompactHeightfield, layout: &Layout) -> Result<Option<PolyMesh>, BakeError> {
    open.build_regions(layout.border, MIN_REGION_CELLS, MERGE_REGION_CELLS)?;
    if regions::of_each_span(open).next().is_none() {
        return Ok(None);
    }
    let mut troubled = regions::overlapping(open);
    let mut band = layout.settings.height_cells() as i32;
    let mut edge_error = EDGE_ERROR;
    loop {
        regions::split(open, &troubled, band)?;
        let polygons = PolyMesh::build_from_contour_set(&outlines(open, edge_error, layout)?, Polygon::MAX_CORNERS)?;
        troubled = regions::lost(open, &polygons, MIN_REGION_CELLS);
        if troubled.is_empty() || edge_error < EDGE_ERROR {
            return Ok((polygons.poly_count() > 0).then_some(polygons));
        }
        // Smaller pieces with closer outlines are less likely to cross themselves.
        (band, edge_error) = (band / 2, edge_error / 2.0);
    }
}

fn outlines(open: &CompactHeightfield, edge_error: f32, layout: &Layout) -> Result<ContourSet, BakeError> {
    let settings = &layout.settings;
    let longest_edge = (EDGE_HEIGHTS * settings.agent_height / settings.cell_size).clamp(8.0, 1024.0);
    let mut outlines = ContourSet::build_from_compact_heightfield(open, edge_error, longest_edge.round() as i32, 0, 0)?;
    if outlines.contours.iter().map(|outline| outline.vertices.len()).sum::<usize>() > MAX_OUTLINE_VERTICES {
        return Err(BakeError::TooIntricate);
    }
    // The builder forgets the border at this stage, although the later ones expect it to be taken off.
    outlines.border_size = layout.border;
    (outlines.width, outlines.height) = layout.tile_size.into();
    for vertex in outlines.contours.iter_mut().flat_map(|outline| &mut outline.vertices) {
        vertex.x -= layout.border;
        vertex.z -= layout.border;
        // It also loses ground when it removes the vertices with this flag, and they do no harm.
        vertex.region &= !BORDER_VERTEX;
    }
    Ok(outlines)
}
