//! From triangles to voxels.

use glam::{DVec3, UVec3};

use super::grid::check_voxel_size;
use super::margin::least_voxel_size;
use super::{PlacedGrid, VoxelError, VoxelGrid};
use crate::bake::Triangles;
use crate::geometry::{Bounds, clip_polygon};

/// The default voxel size, for a model that is neither small nor large.
const USUAL_SIZE: f64 = 0.5;
/// By default, a small model gets this many voxels along its longest side.
const MIN_RESOLUTION: f64 = 128.0;
/// By default, a large model gets at most this many voxels,
const USUAL_VOXELS: f64 = 128e6;
/// and about this many on its surface.
const USUAL_COLUMNS: f64 = 2e6;
/// The most columns of voxels to test against triangles: some seconds of work.
const MAX_COLUMNS: f64 = 1e8;
/// Voxels around the model. The half keeps its outer faces off the planes between voxels, where they would fill two
/// layers.
const BORDER: f64 = 1.5;
/// A triangle this many voxels from a voxel touches it.
const TOUCH: f64 = 1e-7;

/// A grid around `triangles`, in which a voxel is solid if a triangle overlaps or touches it. The inside of a closed
/// object is left as a sealed pocket.
///
/// The default size is 0.5, made finer for a small model and coarser for a large one.
pub fn voxelise(triangles: &Triangles, voxel_size: Option<f64>) -> Result<PlacedGrid, VoxelError> {
    let bounds = triangles.bounds();
    let extent = Extent::of(triangles);
    let voxel_size = voxel_size.unwrap_or_else(|| default_size(&bounds, &extent));
    check_voxel_size(voxel_size)?;
    let mut grid = VoxelGrid::new(grid_size(&bounds, voxel_size).as_u64vec3().to_array())?;
    if extent.columns(voxel_size) > MAX_COLUMNS {
        return Err(VoxelError::TooIntricate("the geometry"));
    }
    let origin = bounds.min - BORDER * voxel_size;
    let mut slicer = Slicer::default();
    for corners in triangles.corners() {
        slicer.mark(&mut grid, corners.map(|corner| (corner - origin) / voxel_size));
    }
    let mut placed = grid.place(origin, voxel_size)?;
    placed.holds_surfaces = true;
    Ok(placed)
}

/// The size that [`voxelise`] uses when it is given none.
pub fn default_voxel_size(triangles: &Triangles) -> f64 {
    default_size(&triangles.bounds(), &Extent::of(triangles))
}

/// The box that the grid from [`voxelise`] fills.
pub fn bounds_of_voxels(triangles: &Triangles, voxel_size: f64) -> Result<Bounds, VoxelError> {
    check_voxel_size(voxel_size)?;
    let min = triangles.bounds().min - BORDER * voxel_size;
    Ok(Bounds { min, max: min + grid_size(&triangles.bounds(), voxel_size) * voxel_size })
}

fn grid_size(bounds: &Bounds, voxel_size: f64) -> DVec3 {
    ((bounds.max - bounds.min) / voxel_size + 2.0 * BORDER).ceil()
}

fn default_size(bounds: &Bounds, extent: &Extent) -> f64 {
    let fine = USUAL_SIZE.min((bounds.max - bounds.min).max_element() / MIN_RESOLUTION);
    let mut size = fine.max(2.0 * least_voxel_size(bounds));
    while grid_size(bounds, size).element_product() > USUAL_VOXELS
        || extent.area / size.powi(2) > USUAL_COLUMNS
        || extent.columns(size) > MAX_COLUMNS / 2.0
    {
        size *= 1.125;
    }
    size
}

/// Totals over all triangles, which tell the work before it is done.
struct Extent {
    area: f64,
    perimeter: f64,
}

impl Extent {
    fn of(triangles: &Triangles) -> Self {
        Self {
            area: triangles.corners().map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum(),
            perimeter: triangles.corners().map(|[a, b, c]| a.distance(b) + b.distance(c) + c.distance(a)).sum(),
        }
    }

    fn columns(&self, voxel_size: f64) -> f64 {
        (self.area / voxel_size + self.perimeter) / voxel_size
    }
}

/// Cuts a triangle into rows, and those into columns. What is left in a column spans exactly the voxels it touches.
#[derive(Default)]
struct Slicer {
    row: Vec<DVec3>,
    column: Vec<DVec3>,
    half: Vec<DVec3>,
}

impl Slicer {
    /// `corners` are measured in voxels.
    fn mark(&mut self, grid: &mut VoxelGrid, corners @ [a, b, c]: [DVec3; 3]) {
        let depth = (b - a).cross(c - a).abs().max_position();
        let (across, along) = ((depth + 1) % 3, (depth + 2) % 3);
        let mut voxel = UVec3::ZERO;
        for row in touched(&corners, across) {
            slice(&corners, across, row, &mut self.half, &mut self.row);
            for column in touched(&self.row, along) {
                slice(&self.row, along, column, &mut self.half, &mut self.column);
                for layer in touched(&self.column, depth) {
                    (voxel[across], voxel[along], voxel[depth]) = (row, column, layer);
                    grid.set(voxel, true);
                }
            }
        }
    }
}

/// The layers of voxels along `axis` that `polygon` touches.
fn touched(polygon: &[DVec3], axis: usize) -> std::ops::Range<u32> {
    let Bounds { min, max } = Bounds::around(polygon.iter().copied());
    (min[axis] - TOUCH) as u32..(max[axis] + TOUCH + 1.0) as u32
}

/// Leaves in `sliced` the part of `polygon` that is in one layer of voxels.
fn slice(polygon: &[DVec3], axis: usize, layer: u32, half: &mut Vec<DVec3>, sliced: &mut Vec<DVec3>) {
    clip_polygon(polygon, |point| point[axis] - f64::from(layer) + TOUCH, half);
    clip_polygon(half, |point| f64::from(layer) + 1.0 + TOUCH - point[axis], sliced);
}
