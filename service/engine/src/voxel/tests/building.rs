use glam::{DVec2, dvec2, dvec3};

use super::*;
use crate::bake::Triangles;
use crate::query::PathOutcome;
use crate::random::seeded;
use crate::voxel::inflate::inflate;
use crate::voxel::{VoxelError, voxelise};

fn triangles(corners: &[[DVec3; 3]]) -> Triangles {
    let indices = (0..corners.len() as u32).map(|n| [3 * n, 3 * n + 1, 3 * n + 2]).collect();
    Triangles::new(corners.as_flattened().to_vec(), indices).unwrap()
}

/// The separating axis test.
fn meets([a, b, c]: [DVec3; 3], cube: Bounds) -> bool {
    let (center, half) = (cube.min.midpoint(cube.max), (cube.max - cube.min) / 2.0);
    let crossed = [b - a, c - b, a - c].into_iter().flat_map(|edge| DVec3::AXES.map(|axis| edge.cross(axis)));
    crossed.chain(DVec3::AXES).chain([(b - a).cross(c - a)]).all(|axis| {
        let along = DVec3::from_array([a, b, c].map(|corner| (corner - center).dot(axis)));
        along.min_element() <= half.dot(axis.abs()) && along.max_element() >= -half.dot(axis.abs())
    })
}

#[test]
fn a_voxel_is_solid_exactly_when_a_triangle_meets_it() {
    let mut rng = seeded(1);
    for round in 0..200 {
        let mut corners = [(); 3].map(|()| random_in(&Bounds { min: DVec3::ZERO, max: DVec3::splat(6.0) }, &mut rng));
        match round % 4 {
            0 => corners = corners.map(|corner| (corner * 4.0).round() / 4.0),
            1 => corners[2] = corners[round % 8 / 4],
            _ => {}
        }
        let placed = voxelise(&triangles(&[corners]), Some(0.5)).unwrap();
        for voxel in voxels(placed.grid().size()) {
            assert_eq!(placed.grid().is_solid(voxel), meets(corners, cube(&placed, voxel).grown(5e-8)), "{corners:?}");
        }
    }
}

#[test]
fn the_inside_of_a_closed_model_is_a_sealed_pocket() {
    let [a, b, c, d] = [DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z].map(|corner| corner * 20.0);
    let placed = voxelise(&triangles(&[[a, b, c], [a, b, d], [a, c, d], [b, c, d]]), Some(1.0)).unwrap();
    let world = World::new(vec![placed], OPEN);
    assert_eq!(world.path(DVec3::splat(4.0), DVec3::splat(15.0)).outcome, PathOutcome::Unreachable);
    assert_eq!(world.path(DVec3::splat(-4.0), DVec3::splat(15.0)).outcome, PathOutcome::Complete);
}

#[test]
fn the_default_size_follows_the_model() {
    let size = |origin: f64, side: f64| {
        let corners = [DVec3::ZERO, DVec3::X * side, DVec3::Z * side / 100.0].map(|corner| corner + origin);
        let placed = voxelise(&triangles(&[corners]), None).unwrap();
        Voxels::new(vec![placed.clone()], &OPEN).unwrap();
        placed.voxel_size()
    };
    assert_eq!([size(0.0, 100.0), size(0.0, 2.0)], [0.5, 2.0 / 128.0]);
    assert!(size(0.0, 0.0) > 0.0 && size(900_000.0, 10.0) > 2.0 && size(0.0, 30_000.0) > 1.0);
}

#[test]
fn too_much_is_refused_before_it_is_attempted() {
    assert_eq!(VoxelGrid::new([u64::MAX; 3]), Err(VoxelError::TooLarge([u64::MAX; 3])));
    assert_eq!(VoxelGrid::new([u64::MAX, u64::MAX, 0]), Err(VoxelError::Empty));
    let wide = [DVec3::ZERO, DVec3::X * 1000.0, DVec3::Z * 1000.0];
    assert!(matches!(voxelise(&triangles(&[wide]), Some(1e-9)), Err(VoxelError::TooLarge(_))));
    assert!(matches!(voxelise(&triangles(&[wide; 1000]), Some(1.0)), Err(VoxelError::TooIntricate(_))));
    assert!(matches!(voxelise(&triangles(&[wide]), Some(f64::NAN)), Err(VoxelError::Setting { .. })));

    let build = |origin, size, agent_radius| {
        Voxels::new(vec![drawn(1, "#").place(DVec3::splat(origin), size)?], &Settings { agent_radius, ..OPEN })
    };
    assert!(matches!(build(0.0, 1.0, 1e4), Err(VoxelError::TooLarge(_))));
    assert!(matches!(build(1e5, 0.01, 0.0), Err(VoxelError::TooFine { .. })));
    for (origin, size, radius) in [(1e9, 1e5, 0.0), (f64::NAN, 1.0, 0.0), (0.0, 0.0, 0.0), (0.0, 1.0, -1.0)] {
        assert!(matches!(build(origin, size, radius), Err(VoxelError::Setting { .. })));
    }
    assert!(matches!(Voxels::new(Vec::new(), &OPEN), Err(VoxelError::Empty)));
}

#[test]
fn the_radius_closes_exactly_the_voxels_that_come_too_near_a_solid() {
    let mut rng = seeded(2);
    for radius in [0.2, 1.0, 1.5, 2.0, 2.3, 3.1] {
        let source = grid(uvec3(70, 3, 3), |at| rng.random_bool(0.01) || (at.x > 60 && at.y == 0));
        let solids: Vec<_> = voxels(source.size()).filter(|&at| source.is_solid(at)).collect();
        let grown = inflate(source.place(DVec3::ZERO, 1.0).unwrap(), radius).unwrap();
        for voxel in voxels(grown.grid().size()) {
            let gap = |solid: &UVec3| ((cube(&grown, voxel).min - solid.as_dvec3()).abs() - 1.0).max(DVec3::ZERO);
            assert_eq!(grown.grid().is_solid(voxel), solids.iter().any(|solid| gap(solid).length() < radius));
        }
    }
}

#[test]
fn a_wide_agent_takes_the_wide_door() {
    let plan = format!("{0} {0} {0} #.####...# {0} {0} {0}", "..........");
    let length = |agent_radius| {
        let grids = vec![drawn(1, &plan).place(DVec3::ZERO, 1.0).unwrap()];
        World::new(grids, Settings { agent_radius, ..CLOSED }).path(dvec3(1.5, 0.5, 0.5), dvec3(1.5, 0.5, 6.5)).length
    };
    assert_eq!([length(0.0), length(2.0)], [6.0, 0.0]);
    assert!((14.4..14.6).contains(&length(1.0)));
}

fn snapped(space: &Voxels, point: DVec3) -> DVec3 {
    space.snap(point, &space.default_snap(), &Filter::default(), None, &mut Budget::unlimited()).unwrap().unwrap().point
}

#[test]
fn a_point_on_a_floor_or_a_slope_snaps_to_above_it() {
    let mut rng = seeded(5);
    for round in 0..60 {
        let steepness = [0.0, 0.3, 0.8][round % 3];
        let slope = DVec2::from_angle(rng.random_range(0.0..7.0)) * steepness;
        let base = rng.random_range(0.0..1.0);
        let on_floor = |x: f64, z: f64| dvec3(x, base + slope.dot(dvec2(x, z)), z);
        let floor = [on_floor(-9.0, -9.0), on_floor(9.0, -9.0), on_floor(0.0, 9.0)];
        // The speck moves the floor about within its voxels.
        let placed = voxelise(&triangles(&[floor, [dvec3(0.0, -12.0, 0.0); 3]]), Some(0.5)).unwrap();
        let agent_radius = [0.0, 0.5][round % 2];
        let space = Voxels::new(vec![placed], &Settings { agent_radius, ..OPEN }).unwrap();
        for _ in 0..100 {
            let point = on_floor(rng.random_range(-2.0..2.0), rng.random_range(-2.0..2.0));
            let found = snapped(&space, point);
            assert!(found.y > on_floor(found.x, found.z).y, "{point} went to {found} in round {round}");
            assert!(steepness > 0.0 || found.distance(point) < 0.51 + agent_radius);
            assert_eq!(snapped(&space, rounded(found)), rounded(found));
        }
    }
}

#[test]
fn a_point_in_a_wall_or_under_a_floor_keeps_to_its_side() {
    let wall = [dvec3(0.0, 0.0, -9.0), dvec3(0.0, 0.0, 9.0), dvec3(0.0, 9.0, 0.0)];
    let floor = [dvec3(-9.0, 0.0, -9.0), dvec3(9.0, 0.0, -9.0), dvec3(0.0, 0.0, 9.0)];
    let space = Voxels::new(vec![voxelise(&triangles(&[wall, floor]), Some(1.0)).unwrap()], &OPEN).unwrap();
    for (point, expected) in [
        (dvec3(0.2, 3.0, 0.0), dvec3(0.5, 3.0, 0.0)),
        (dvec3(-0.2, -0.1, 0.0), dvec3(-0.5, 0.5, 0.0)),
        (dvec3(2.0, -0.5001, 0.0), dvec3(2.0, -0.5, 0.0)),
    ] {
        assert!(snapped(&space, point).distance(expected) < 0.01, "{point} went to {}", snapped(&space, point));
    }
}
