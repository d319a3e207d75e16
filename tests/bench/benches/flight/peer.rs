//! Optimal 26-neighbour A* from the `pathfinding` crate.
//!
//! It has integer costs, so that ties break towards the goal, the exact obstacle-free estimate, one look at each
//! neighbouring voxel, and no allocation for successors.

use std::array;

use glam::{IVec3, UVec3};
use pathfinding::prelude::astar;
use waypost_engine::voxel::VoxelGrid;

const UNIT: f64 = 1e9;
/// The cost of a step that changes 0, 1, 2 or 3 coordinates.
const COSTS: [u64; 4] = [0, 1_000_000_000, 1_414_213_562, 1_732_050_808];

/// A grid of `size`, as the peer takes it.
pub fn cells(size: IVec3, mut is_solid: impl FnMut(IVec3) -> bool) -> VoxelGrid {
    let mut grid = VoxelGrid::new(size.as_u64vec3().to_array()).expect("a small box");
    for cell in (0..size.element_product()).map(|n| IVec3::new(n % size.x, n / size.x % size.y, n / size.x / size.y)) {
        grid.set(cell.as_uvec3(), is_solid(cell));
    }
    grid
}

/// The length of the shortest path whose every step spans only free voxels.
pub fn shortest(grid: &VoxelGrid, start: UVec3, goal: UVec3) -> Option<f64> {
    let offsets: [IVec3; 27] = array::from_fn(|n| IVec3::new(n as i32 % 3, n as i32 / 3 % 3, n as i32 / 9) - 1);
    let mask = |wanted: &dyn Fn(IVec3) -> bool| (0..27).map(|n| u32::from(wanted(offsets[n])) << n).sum::<u32>();
    let steps = offsets.map(|step| {
        let spanned = mask(&|other| (other.cmpeq(step) | other.cmpeq(IVec3::ZERO)).all());
        (step, spanned, COSTS[step.abs().element_sum() as usize])
    });
    let successors = |&here: &UVec3| {
        let free = offsets.iter().enumerate().fold(0, |free, (n, &offset)| {
            let voxel = here.wrapping_add_signed(offset);
            free | u32::from(voxel.cmplt(grid.size()).all() && !grid.is_solid(voxel)) << n
        });
        let legal = steps.iter().filter(move |&&(_, spanned, cost)| cost > 0 && free & spanned == spanned);
        legal.map(move |&(step, _, cost)| (here.wrapping_add_signed(step), cost))
    };
    let estimate = |here: &UVec3| {
        let gaps = here.max(goal) - here.min(goal);
        let (least, most) = (u64::from(gaps.min_element()), u64::from(gaps.max_element()));
        let middle = u64::from(gaps.element_sum()) - least - most;
        least * COSTS[3] + (middle - least) * COSTS[2] + (most - middle) * COSTS[1]
    };
    astar(&start, successors, estimate, |&here| here == goal).map(|(_, cost)| cost as f64 / UNIT)
}
