//! A cave system: chambers in solid rock, joined by winding tunnels with loops and dead ends.

use glam::{DVec3, UVec3};
use rand::RngExt;
use waypost_engine::random::{self, Rng};
use waypost_engine::voxel::VoxelGrid;

use crate::Case;

const SIZE: UVec3 = UVec3::new(384, 128, 384);
const CHAMBERS: usize = 120;
const QUERIES: usize = 1000;

/// The same caves every time, and queries between their chambers.
pub fn generate() -> (VoxelGrid, Vec<Case>) {
    let mut rng = random::seeded(7);
    let mut grid = VoxelGrid::new(SIZE.as_u64vec3().to_array()).expect("a modest size");
    grid.fill();
    let mut chambers: Vec<DVec3> = Vec::new();
    for index in 0..CHAMBERS {
        let center = SIZE.as_dvec3() / 2.0 + (SIZE.as_dvec3() / 2.0 - 16.0) * jitter(&mut rng);
        for _ in 0..4 {
            carve(&mut grid, center + jitter(&mut rng) * 5.0, rng.random_range(5.0..11.0));
        }
        chambers.sort_by(|a, b| a.distance(center).total_cmp(&b.distance(center)));
        for &other in chambers.iter().take(if index % 3 == 0 { 2 } else { 1 }) {
            dig(&mut grid, center, other, &mut rng);
        }
        chambers.push(center);
    }
    let mut chamber = || chambers[rng.random_range(0..CHAMBERS)].as_uvec3();
    let cases = std::iter::repeat_with(|| Case { start: chamber(), goal: chamber(), optimum: None });
    (grid, cases.filter(|case| case.start != case.goal).take(QUERIES).collect())
}

fn dig(grid: &mut VoxelGrid, mut at: DVec3, to: DVec3, rng: &mut Rng) {
    let (radius, mut drift) = (rng.random_range(2.0..4.5), DVec3::ZERO);
    while at.distance(to) > 2.0 {
        carve(grid, at, radius);
        drift = drift * 0.92 + jitter(rng) * 0.45;
        at += ((to - at).normalize() + drift).normalize_or_zero();
        at = at.clamp(DVec3::splat(6.0), SIZE.as_dvec3() - 6.0);
    }
    carve(grid, at.midpoint(to), radius + 1.0);
}

fn carve(grid: &mut VoxelGrid, center: DVec3, radius: f64) {
    let (min, max) = ((center - radius).as_uvec3(), (center + radius).as_uvec3());
    for z in min.z..=max.z {
        for y in min.y..=max.y {
            let row = (min.x..=max.x).map(|x| UVec3::new(x, y, z));
            for voxel in row.filter(|voxel| center.distance(voxel.as_dvec3() + 0.5) < radius) {
                grid.set(voxel, false);
            }
        }
    }
}

fn jitter(rng: &mut Rng) -> DVec3 {
    DVec3::new(rng.random(), rng.random(), rng.random()) * 2.0 - 1.0
}
