//! Thickening solids by the agent's radius, so that the agent can be treated as a point.

use glam::UVec3;

use super::{PlacedGrid, VoxelError, VoxelGrid};

/// The most runs of voxels to write: some seconds of work.
const MAX_WRITES: f64 = 2e9;
/// Keeps a radius of 0.3 at three voxels of 0.1, whichever way the division rounds.
const ROUNDING: f64 = 1e-6;

/// How many voxels `radius` adds to a flat wall.
pub(super) fn layers(radius: f64, voxel_size: f64) -> f64 {
    (radius / voxel_size - ROUNDING).ceil().max(0.0)
}

/// Makes solid every voxel with any part nearer than `radius` to a solid one. The grid grows to hold them.
pub(super) fn inflate(placed: PlacedGrid, radius: f64) -> Result<PlacedGrid, VoxelError> {
    let (source, voxel_size) = (placed.grid(), placed.voxel_size());
    let layers = layers(radius, voxel_size);
    if layers == 0.0 {
        return Ok(placed);
    }
    let mut grid = VoxelGrid::new((source.size().as_dvec3() + 2.0 * layers).as_u64vec3().to_array())?;
    if source.runs().count() as f64 * (2.0 * layers + 1.0).powi(2) > MAX_WRITES {
        return Err(VoxelError::TooIntricate("the agent radius"));
    }
    let brush = brush(radius / voxel_size - ROUNDING, layers as u32);
    for (first, length) in source.runs() {
        for &(offset, extra) in &brush {
            grid.fill_run(first + offset, length + extra);
        }
    }
    grid.place(placed.bounds().min - layers * voxel_size, voxel_size)
}

/// The rows that one solid voxel covers in the grown grid: where each starts, and its length beyond one voxel.
fn brush(radius: f64, layers: u32) -> Vec<(UVec3, u32)> {
    let gap = |index: u32| f64::from(index.abs_diff(layers).saturating_sub(1));
    let rows = (0..=2 * layers).flat_map(|z| (0..=2 * layers).map(move |y| (y, z)));
    rows.filter_map(|(y, z)| {
        let left = radius.powi(2) - gap(y).powi(2) - gap(z).powi(2);
        let reach = (left.sqrt().ceil() as u32).min(layers);
        (left > 0.0).then_some((UVec3::new(layers - reach, y, z), 2 * reach))
    })
    .collect()
}
