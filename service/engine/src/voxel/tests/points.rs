use glam::dvec3;

use super::*;
use crate::query::{PathOutcome, RandomPoints, RandomQuery, random_points};
use crate::random::seeded;
use crate::space::{Ring, Snap};

const ANYWHERE: Snap = Snap { radius: 1e6, height: 1e6, ignore_height: false };

fn draw(world: &World, ring: Option<Ring>, reachable_from: Option<DVec3>, filter: &Filter) -> Vec<DVec3> {
    let ring = ring.or(reachable_from.map(|center| Ring { center, min_radius: 0.0, radius: 1e6 }));
    let reachable = reachable_from.is_some();
    let query = RandomQuery { ring, reachable, snap: ANYWHERE, count: 2000, attempts: 2, spacing: 0.0 };
    let drawn = random_points(&world.space, &query, filter, &mut seeded(1), &mut Budget::unlimited());
    let Ok(RandomPoints::Drawn(points)) = drawn else { panic!("{drawn:?}") };
    points.iter().for_each(|&point| world.assert_clear(&[point], filter));
    points
}

fn assert_share(points: &[DVec3], expected: f64, wanted: impl Fn(DVec3) -> bool) {
    assert_eq!(points.len(), 2000);
    let share = points.iter().filter(|&&point| wanted(point)).count() as f64 / 2000.0;
    assert!((share - expected).abs() < 0.04, "{share}");
}

#[test]
fn the_nearest_point_agrees_with_trying_every_voxel() {
    let mut rng = seeded(1);
    for _ in 0..300 {
        let placed = rubble(&mut rng);
        let world = World::new(vec![placed.clone()], CLOSED);
        let point = random_in(&placed.bounds().grown(2.0), &mut rng);
        let free = voxels(placed.grid().size()).filter(|&voxel| !placed.grid().is_solid(voxel));
        let gap =
            free.map(|it| cube(&placed, it)).map(|it| point.clamp(it.min, it.max).distance(point)).reduce(f64::min);
        let found = world.space.snap(point, &ANYWHERE, &Filter::default(), None, &mut Budget::unlimited()).unwrap();
        assert_eq!(found.is_some(), gap.is_some());
        if let Some((found, gap)) = found.zip(gap) {
            assert!((0.0..0.04).contains(&(found.point.distance(point) - gap)));
            world.assert_clear(&[found.point], &Filter::default());
        }
    }
}

#[test]
fn the_nearest_reachable_point_stays_on_its_side_of_a_wall_or_an_obstacle() {
    let world = World::drawn(1, "........#...");
    let from = Some(world.space.location(DVec3::splat(0.5)));
    let nearest = |filter: &Filter| {
        world.space.snap(dvec3(10.0, 0.5, 0.5), &ANYWHERE, filter, from, &mut Budget::unlimited()).unwrap().unwrap()
    };
    assert!((nearest(&Filter::default()).point.x - 8.0).abs() < 0.01);
    assert!((2.7..3.3).contains(&nearest(&avoiding(None, [ball(dvec3(4.0, 0.5, 0.5), 1.0)])).point.x));
}

#[test]
fn a_ray_stops_at_the_first_solid_or_obstacle_and_faces_it() {
    let (mut rng, mut hits) = (seeded(2), 0);
    for _ in 0..1000 {
        let placed = rubble(&mut rng);
        let bounds = placed.bounds();
        let world = World::new(vec![placed], OPEN);
        let filter = avoiding(None, [ball(random_in(&bounds, &mut rng), 1.0)]);
        let (budget, goal) = (&mut Budget::unlimited(), random_in(&bounds, &mut rng));
        let start = world.space.snap(random_in(&bounds, &mut rng), &ANYWHERE, &filter, None, budget).unwrap().unwrap();
        let ray = world.space.raycast(start, goal, &filter, budget).unwrap();
        world.assert_clear(&[start.point, ray.end.point], &filter);
        assert!(ray.end.point.distance(start.point.lerp(goal, ray.fraction)) < 1e-6);
        let Some(normal) = ray.normal else { continue };
        let is_near = |bounds: &Bounds| bounds.grown(0.04).contains(ray.end.point);
        assert!(world.solids.iter().any(is_near) || is_near(&filter.avoid[0].shape.bounds()));
        assert!(normal.is_normalized() && normal.dot(goal - start.point) < 0.0);
        assert_eq!(world.space.raycast(ray.end, start.point, &filter, budget).unwrap().normal, None);
        hits += 1;
    }
    assert!(hits > 500);
}

#[test]
fn a_ray_reports_the_face_that_it_hits() {
    let world = World::drawn(2, "...#");
    let start = world.space.location(DVec3::splat(0.5));
    let normal = |goal| world.space.raycast(start, goal, &Filter::default(), &mut Budget::unlimited()).unwrap().normal;
    assert_eq!(normal(dvec3(9.0, 1.0, 0.6)), Some(DVec3::NEG_X));
    assert_eq!(normal(dvec3(2.0, -1.0, 0.6)), Some(DVec3::Y));
    assert_eq!(normal(dvec3(2.0, 1.0, 0.6)), None);
}

#[test]
fn random_points_are_even_by_volume_in_open_and_in_sparse_space() {
    for plan in ["...#.".to_owned(), format!("...{}.", "#".repeat(300))] {
        let world = World::drawn(1, &plan);
        assert_share(&draw(&world, None, None, &Filter::default()), 0.75, |point| point.x < 3.0);
        let huge = Ring { center: DVec3::ZERO, min_radius: 0.0, radius: 1e6 };
        assert_share(&draw(&world, Some(huge), None, &Filter::default()), 0.75, |point| point.x < 3.0);
    }
    let open = World::new(vec![drawn(1, "#").place(DVec3::ZERO, 1.0).unwrap()], OPEN);
    let ring = Ring { center: DVec3::ZERO, min_radius: 0.0, radius: 100.0 };
    assert_share(&draw(&open, Some(ring), None, &Filter::default()), 0.125, |point| point.length() < 50.0);
}

#[test]
fn a_thin_ring_through_a_narrow_tunnel_still_gives_points() {
    let world = World::drawn(1, &".".repeat(400));
    let ring = Ring { center: dvec3(200.0, 0.5, 0.5), min_radius: 99.9, radius: 100.0 };
    assert_share(&draw(&world, Some(ring), None, &Filter::default()), 0.5, |point| point.x < 200.0);
}

#[test]
fn reachable_points_stay_out_of_pockets_and_behind_no_obstacle() {
    let (world, from) = (World::drawn(1, "........#..."), Some(DVec3::splat(0.5)));
    let points = draw(&world, None, from, &Filter::default());
    assert!(points.iter().all(|point| point.x < 8.0));
    assert_share(&points, 0.5, |point| point.x < 4.0);
    let points = draw(&world, None, from, &avoiding(None, [ball(dvec3(4.0, 0.5, 0.5), 1.0)]));
    assert!(points.len() == 2000 && points.iter().all(|point| point.x < 4.0));
}

#[test]
fn the_example_has_a_path() {
    let mut rng = seeded(3);
    for round in 0..100 {
        let world = World::new(vec![rubble(&mut rng)], if round % 2 == 0 { OPEN } else { CLOSED });
        let (start, goal) = world.space.example().unwrap();
        assert_eq!(world.path(start, goal).outcome, PathOutcome::Complete);
    }
    assert_eq!(World::drawn(1, "#").space.example(), None);
}

#[test]
fn points_share_a_component_if_they_are_connected() {
    let space = World::drawn(1, "..#.").space;
    let [first, second, wall, beyond] = [0.5, 1.5, 2.5, 3.5].map(|x| space.component_at(dvec3(x, 0.5, 0.5)));
    assert!(first.is_some() && first == second && wall.is_none() && beyond.is_some() && beyond != first);
    let open = World::new(vec![grid(UVec3::ONE, |_| false).place(DVec3::ZERO, 1.0).unwrap()], OPEN).space;
    assert_eq!(open.component_at(DVec3::splat(2.0)), None);
}
