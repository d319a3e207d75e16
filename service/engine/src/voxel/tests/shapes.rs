use glam::dvec3;

use super::*;
use crate::query::{PathOutcome, PathShape};
use crate::random::seeded;

fn hall(size: UVec3) -> World {
    World::new(vec![grid(size, |_| false).place(DVec3::ZERO, 1.0).unwrap()], CLOSED)
}

#[test]
fn a_path_wraps_closely_around_a_sphere() {
    let world = hall(UVec3::splat(40));
    let filter = avoiding(None, [ball(DVec3::splat(20.0), 8.0)]);
    let path = world.find(&world.query(dvec3(4.0, 20.0, 20.0), dvec3(36.0, 20.0, 20.0)), &filter);
    world.assert_clear(&path.points, &filter);
    let shortest = 2.0 * 192.0_f64.sqrt() + 8.0 * std::f64::consts::FRAC_PI_3;
    assert!((shortest..shortest * 1.03).contains(&path.length), "{}", path.length);
}

#[test]
fn a_sphere_closes_a_tunnel_only_if_it_fills_it() {
    let world = hall(uvec3(30, 2, 2));
    let query = PathQuery { allow_partial: true, ..world.query(dvec3(1.0, 1.0, 1.0), dvec3(29.0, 1.0, 1.0)) };
    let find = |center, radius| world.find(&query, &avoiding(None, [ball(center, radius)]));
    assert_eq!(find(dvec3(15.0, 1.0, 1.0), 1.35).outcome, PathOutcome::Complete);
    assert_eq!(find(dvec3(15.0, -99.0, 1.0), 100.2).outcome, PathOutcome::Complete);
    let closed = find(dvec3(15.0, 1.0, 1.0), 3.0);
    assert_eq!(closed.outcome, PathOutcome::Partial);
    assert!((11.5..12.4).contains(&closed.points.last().unwrap().x));
}

#[test]
fn a_goal_fenced_in_by_shapes_is_unreachable() {
    let world = World::new(vec![drawn(1, ".").place(DVec3::ZERO, 1.0).unwrap()], OPEN);
    let filter =
        avoiding(None, DVec3::AXES.into_iter().flat_map(|axis| [ball(axis * 10.0, 9.0), ball(axis * -10.0, 9.0)]));
    assert_eq!(world.find(&world.query(DVec3::splat(50.0), DVec3::ZERO), &filter).outcome, PathOutcome::Unreachable);
}

#[test]
fn a_costed_shape_is_crossed_only_when_that_is_cheaper() {
    let world = hall(uvec3(30, 4, 30));
    let wall = Shape::Bounds(Bounds { min: dvec3(14.0, -1.0, -1.0), max: dvec3(16.0, 5.0, 20.0) });
    let query = world.query(dvec3(5.0, 2.0, 5.0), dvec3(25.0, 2.0, 5.0));
    assert!((world.find(&query, &avoiding(Some(3.0), [wall])).length - 20.0).abs() < 1e-6);
    let shortest = 2.0 * 9.0_f64.hypot(15.0) + 2.0;
    for cost in [20.0, 1e30] {
        let length = world.find(&query, &avoiding(Some(cost), [wall])).length;
        assert!((shortest * 0.99..shortest * 1.02).contains(&length), "{length}");
    }
}

#[test]
fn an_end_inside_a_shape_moves_to_its_surface_and_can_leave() {
    let world = hall(UVec3::splat(40));
    let filter = avoiding(None, [ball(DVec3::splat(20.0), 10.0)]);
    let path = world.find(&world.query(DVec3::splat(15.0), DVec3::splat(25.0)), &filter);
    assert_eq!(path.outcome, PathOutcome::Complete);
    assert!(path.points[0].distance(DVec3::splat(20.0 - 10.0 / 3.0_f64.sqrt())) < 0.02);
    world.assert_clear(&path.points, &filter);
}

#[test]
fn no_segment_enters_an_obstacle() {
    let (mut rng, mut bent) = (seeded(4), 0);
    for round in 0..200 {
        let placed = rubble(&mut rng);
        let (bounds, scale) = (placed.bounds(), placed.voxel_size());
        let world = World::new(vec![placed], if round % 2 == 0 { OPEN } else { CLOSED });
        let mut filter = Filter::default();
        for index in 0..4 {
            let round = ball(random_in(&bounds, &mut rng), rng.random_range(0.0..2.5) * scale);
            let shape = if index % 2 == 0 { round } else { Shape::Bounds(round.bounds()) };
            filter.avoid.push(Avoid { shape, cost: rng.random_bool(0.25).then_some(4.0) });
        }
        for shape in [PathShape::Straight, PathShape::Smooth, PathShape::Straight] {
            let query = world.query(random_in(&bounds, &mut rng), random_in(&bounds, &mut rng));
            let path = world.find(&PathQuery { shape, allow_partial: true, ..query }, &filter);
            assert!(!matches!(path.outcome, PathOutcome::BudgetExceeded | PathOutcome::Unreachable));
            world.assert_clear(&path.points, &filter);
            bent += usize::from(path.points.len() > 2);
        }
    }
    assert!(bent > 200, "{bent}");
}

#[test]
fn a_box_blocks_exactly_what_the_same_voxels_would() {
    let (mut rng, mut cut_off) = (seeded(5), 0);
    for _ in 0..300 {
        let open = grid(UVec3::splat(7), |_| rng.random_bool(0.45));
        let [a, b] = [(); 2].map(|()| UVec3::from_array([(); 3].map(|()| rng.random_range(0..7))));
        let (min, max) = (a.min(b), a.max(b));
        let filled = grid(open.size(), |at| open.is_solid(at) || at.clamp(min, max) == at);
        let filter = avoiding(None, [Shape::Bounds(Bounds { min: min.as_dvec3(), max: max.as_dvec3() + 1.0 })]);
        let free: Vec<_> = voxels(open.size()).filter(|&at| !filled.is_solid(at)).collect();
        let [open, filled] = [open, filled].map(|it| World::new(vec![it.place(DVec3::ZERO, 1.0).unwrap()], CLOSED));
        for _ in 0..free.len().min(5) {
            let [start, goal] = [(); 2].map(|()| free[rng.random_range(0..free.len())].as_dvec3() + 0.5);
            let expected = filled.path(start, goal).outcome;
            assert_eq!(open.find(&open.query(start, goal), &filter).outcome, expected);
            cut_off += usize::from(expected != open.path(start, goal).outcome);
        }
    }
    assert!(cut_off > 10);
}

#[test]
fn a_goal_deep_in_a_costed_shape_does_not_flood_the_map() {
    let mut rng = seeded(6);
    let debris = grid(UVec3::splat(48), |_| rng.random_bool(0.05));
    let world = World::new(vec![debris.place(DVec3::ZERO, 1.0).unwrap()], CLOSED);
    let (query, mut budget) = (world.query(DVec3::splat(2.0), DVec3::splat(24.0)), Budget::unlimited());
    let filter = avoiding(Some(100.0), [Shape::Bounds(ball(query.goal, 4.0).bounds())]);
    assert_eq!(find_path(&world.space, &query, &filter, &mut budget).unwrap().outcome, PathOutcome::Complete);
    assert!(budget.spent() < u64::from(world.space.tree.box_count()) / 4, "{}", budget.spent());
}
