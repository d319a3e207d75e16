//! Maps and oracles for the tests of flight.

mod building;
mod paths;
mod points;
mod shapes;

use glam::{DVec3, UVec3, uvec3};
use rand::RngExt;

use super::{PlacedGrid, Settings, VoxelGrid, Voxels};
use crate::budget::Budget;
use crate::geometry::{Bounds, Sphere};
use crate::query::{Path, PathQuery, find_path};
use crate::random::Rng;
use crate::space::{Avoid, Filter, Shape, Space};

pub(crate) const OPEN: Settings = Settings { agent_radius: 0.0, outside_is_free: true };
pub(crate) const CLOSED: Settings = Settings { agent_radius: 0.0, outside_is_free: false };

/// A space, with its solid voxels as plain boxes to check answers against.
pub(crate) struct World {
    pub space: Voxels,
    solids: Vec<Bounds>,
    /// Where answers must stay, if the outside is solid.
    limits: Option<Bounds>,
}

impl World {
    pub(crate) fn new(grids: Vec<PlacedGrid>, settings: Settings) -> Self {
        let cubes = |placed: &PlacedGrid| {
            let solid = voxels(placed.grid().size()).filter(|&voxel| placed.grid().is_solid(voxel));
            solid.map(|voxel| cube(placed, voxel)).collect::<Vec<_>>()
        };
        let solids = grids.iter().flat_map(cubes).collect();
        let space = Voxels::new(grids, &settings).unwrap();
        Self { limits: (!settings.outside_is_free).then(|| space.bounds()), space, solids }
    }

    /// A plan view, `#` for solid, with x across and z down, repeated `height` times. The outside is solid.
    pub(crate) fn drawn(height: u32, plan: &str) -> Self {
        Self::new(vec![drawn(height, plan).place(DVec3::ZERO, 1.0).unwrap()], CLOSED)
    }

    pub(crate) fn query(&self, start: DVec3, goal: DVec3) -> PathQuery {
        PathQuery::new(start, goal, self.space.default_snap())
    }

    pub(crate) fn find(&self, query: &PathQuery, filter: &Filter) -> Path {
        find_path(&self.space, query, filter, &mut Budget::new(1_000_000, u64::MAX)).unwrap()
    }

    pub(crate) fn path(&self, start: DVec3, goal: DVec3) -> Path {
        self.find(&self.query(start, goal), &Filter::default())
    }

    /// Fails if the line, once rounded, so much as touches a solid. That also rules out slipping through a corner.
    pub(crate) fn assert_clear(&self, points: &[DVec3], filter: &Filter) {
        for (index, &from) in points.iter().enumerate() {
            let (from, to) = (rounded(from), rounded(*points.get(index + 1).unwrap_or(&from)));
            let solid = self.solids.iter().find(|solid| solid.grown(1e-9).clip(from, to).is_some());
            assert_eq!(solid, None, "from {from} to {to}");
            assert_eq!(filter.obstacles().find(|shape| shape.clip(from, to).is_some()), None, "from {from} to {to}");
            assert!(self.limits.is_none_or(|limits| limits.contains(from)), "{from} is outside");
        }
    }
}

pub(crate) fn rounded(point: DVec3) -> DVec3 {
    point.as_vec3().as_dvec3()
}

pub(crate) fn voxels(size: UVec3) -> impl Iterator<Item = UVec3> {
    (0..size.element_product()).map(move |n| uvec3(n % size.x, n / size.x % size.y, n / size.x / size.y))
}

fn cube(placed: &PlacedGrid, voxel: UVec3) -> Bounds {
    let min = placed.bounds().min + voxel.as_dvec3() * placed.voxel_size();
    Bounds { min, max: min + placed.voxel_size() }
}

pub(crate) fn grid(size: UVec3, mut is_solid: impl FnMut(UVec3) -> bool) -> VoxelGrid {
    let mut grid = VoxelGrid::new(size.as_u64vec3().to_array()).unwrap();
    voxels(size).for_each(|voxel| grid.set(voxel, is_solid(voxel)));
    grid
}

fn drawn(height: u32, plan: &str) -> VoxelGrid {
    let rows: Vec<_> = plan.split_whitespace().map(str::as_bytes).collect();
    grid(uvec3(rows[0].len() as u32, height, rows.len() as u32), |at| rows[at.z as usize][at.x as usize] == b'#')
}

/// A small grid of random size and density, at a random scale, sometimes far from the origin.
pub(crate) fn rubble(rng: &mut Rng) -> PlacedGrid {
    let size = UVec3::from_array([(); 3].map(|()| rng.random_range(2..12)));
    let density = rng.random_range(0.05..0.65);
    let origin = (random_in(&Bounds { min: DVec3::NEG_ONE, max: DVec3::ONE }, rng))
        * [0.0, 10.0, 17_000.0][rng.random_range(0..3)];
    grid(size, |_| rng.random_bool(density)).place(origin, [1.0, 0.3, 2.5][rng.random_range(0..3)]).unwrap()
}

pub(crate) fn random_in(bounds: &Bounds, rng: &mut Rng) -> DVec3 {
    rounded(bounds.min + (bounds.max - bounds.min) * DVec3::new(rng.random(), rng.random(), rng.random()))
}

pub(crate) fn ball(center: DVec3, radius: f64) -> Shape {
    Shape::Sphere(Sphere { center, radius })
}

pub(crate) fn avoiding(cost: Option<f64>, shapes: impl IntoIterator<Item = Shape>) -> Filter {
    let mut filter = Filter::default();
    filter.avoid.extend(shapes.into_iter().map(|shape| Avoid { shape, cost }));
    filter
}
