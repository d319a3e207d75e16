//! Flight through the Warframe maps and the Recast sample models.

use glam::DVec3;
use waypost_engine::budget::Budget;
use waypost_engine::geometry::Bounds;
use waypost_engine::query::{PathOutcome, PathQuery, find_path};
use waypost_engine::space::{Filter, Space};
use waypost_engine::voxel::{PlacedGrid, Settings, Voxels, voxelise};
use waypost_formats::{obj, voxels};

use crate::read;

/// The length of the path, which must be complete and touch no solid voxel once it is rounded.
fn fly(space: &Voxels, placed: &PlacedGrid, start: DVec3, goal: DVec3) -> f64 {
    let query = PathQuery::new(start, goal, space.default_snap());
    let path = find_path(space, &query, &Filter::default(), &mut Budget::new(1_000_000, u64::MAX)).unwrap();
    assert_eq!(path.outcome, PathOutcome::Complete, "from {start} to {goal}");
    let in_voxels = |point: DVec3| (point.as_vec3().as_dvec3() - placed.bounds().min) / placed.voxel_size();
    for pair in path.points.windows(2) {
        let (from, to) = (in_voxels(pair[0]), in_voxels(pair[1]));
        for step in 0..=from.distance(to).ceil() as u32 {
            let near = from.move_towards(to, step.into()).floor();
            for min in (0..27).map(|n| near + DVec3::from_array([n % 3, n / 3 % 3, n / 9].map(f64::from)) - 1.0) {
                let is_solid = min.min_element() >= 0.0 && placed.grid().is_solid(min.as_uvec3());
                assert!(!is_solid || Bounds { min, max: min + 1.0 }.grown(1e-9).clip(from, to).is_none());
            }
        }
    }
    path.length
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn warframe_paths_are_clear_and_beat_the_published_lengths() {
    for name in ["Simple", "Complex", "DA1", "A1"] {
        let bytes = read(&format!("warframe/{name}.3dmap"));
        let placed = voxels::read(name, &bytes).unwrap().place(DVec3::ZERO, 1.0).unwrap();
        let space = Voxels::new(vec![placed.clone()], &Settings::default()).unwrap();
        let scenario = String::from_utf8(read(&format!("warframe/{name}.3dmap.3dscen"))).unwrap();
        let (mut ours, mut published) = (0.0, 0.0);
        for line in scenario.lines().skip(2).step_by(10) {
            let fields: Vec<f64> = line.split_whitespace().map(|field| field.parse().unwrap()).collect();
            let length = fly(&space, &placed, DVec3::from_slice(&fields) + 0.5, DVec3::from_slice(&fields[3..]) + 0.5);
            assert!(length <= 1.10 * fields[6], "{name}: {line}: {length}");
            (ours, published) = (ours + length, published + fields[6]);
        }
        assert!(ours <= 0.97 * published, "{name}: {}", ours / published);
    }
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn the_sample_models_can_be_flown_through() {
    for name in ["dungeon", "nav_test", "undulating"] {
        let placed = voxelise(&obj::read(name, &read(&format!("recast/{name}.obj"))).unwrap(), None).unwrap();
        let space = Voxels::new(vec![placed.clone()], &Settings { agent_radius: 0.0, outside_is_free: true }).unwrap();
        let (start, goal) = space.example().unwrap();
        assert!(fly(&space, &placed, start, goal) > 10.0);
        let (center, rise) = (space.bounds().min.midpoint(space.bounds().max), DVec3::Y * 100.0);
        assert!((200.0..260.0).contains(&fly(&space, &placed, center + rise, center - rise)), "{name}");
    }
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn points_on_the_floors_of_the_sample_models_take_off_upwards() {
    for name in ["dungeon", "nav_test", "undulating"] {
        let triangles = obj::read(name, &read(&format!("recast/{name}.obj"))).unwrap();
        let placed = voxelise(&triangles, None).unwrap();
        let space = Voxels::new(vec![placed.clone()], &Settings { agent_radius: 0.0, outside_is_free: true }).unwrap();
        let floors = triangles.corners().filter(|&[a, b, c]| (b - a).cross(c - a).normalize_or_zero().y > 0.75);
        let has_headroom = |point: &DVec3| {
            (3..7).all(|n| space.floor_under(point + DVec3::Y * f64::from(n) * 0.5 * placed.voxel_size()).is_some())
        };
        let points: Vec<_> = floors.map(|[a, b, c]| (a + b + c) / 3.0).filter(has_headroom).collect();
        assert!(points.len() > 100, "{name}");
        let rise = 3.0 * placed.voxel_size();
        for point in points {
            assert!(fly(&space, &placed, point, point + DVec3::Y * rise) <= rise, "{name}: {point}");
        }
    }
}
