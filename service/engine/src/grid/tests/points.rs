//! Rays, slides and random points.

use glam::DVec3;

use super::{at, avoiding, ball, block, drawn, locate, made};
use crate::budget::Budget;
use crate::grid::Grid;
use crate::query::{RandomPoints, RandomQuery, random_points};
use crate::random::seeded;
use crate::space::{Filter, Ring, Space};

const ROOM: &str = "
    ....#
    ....#
    ....#
    #####";

fn draw(grid: &Grid, ring: Option<Ring>, reachable: bool, filter: &Filter, count: usize) -> Vec<DVec3> {
    let query = RandomQuery { ring, reachable, snap: grid.default_snap(), count, attempts: 2, spacing: 0.0 };
    match random_points(grid, &query, filter, &mut seeded(7), &mut Budget::unlimited()).unwrap() {
        RandomPoints::Drawn(points) => points,
        RandomPoints::OffMap => panic!("off the map"),
    }
}

fn ring(x: f64, z: f64, min_radius: f64, radius: f64) -> Option<Ring> {
    Some(Ring { center: at(x, z), min_radius, radius })
}

fn share(points: &[DVec3], test: impl Fn(DVec3) -> bool) -> f64 {
    points.iter().filter(|&&point| test(point)).count() as f64 / points.len() as f64
}

#[test]
fn a_ray_stops_at_the_wall_and_faces_back() {
    let grid = drawn(ROOM);
    let ray =
        grid.raycast(locate(&grid, at(1.0, 1.5)), at(1_000_000.0, 1.5), &Filter::default(), &mut Budget::unlimited());
    let ray = ray.unwrap();
    assert_eq!(ray.normal, Some(DVec3::NEG_X));
    assert!((ray.fraction * 999_999.0 - 3.0).abs() < 1e-9 && (3.99..4.0).contains(&ray.end.point.x));
}

#[test]
fn a_slide_follows_a_wall_into_the_corner_and_down_a_staircase() {
    let slide = |grid: &Grid, goal| {
        grid.slide(locate(grid, at(0.5, 0.5)), goal, &Filter::default(), &mut Budget::unlimited()).unwrap().point
    };
    assert!(slide(&drawn(ROOM), at(9.0, 2.25)).distance(at(4.0, 2.25)) < 0.01);
    assert!(slide(&drawn(ROOM), at(9.0, 9.0)).distance(at(4.0, 3.0)) < 0.01);
    assert!(slide(&made(40, 40, |x, z| x <= z), at(30.0, 20.5)).distance(at(21.0, 20.5)) < 0.01);
}

#[test]
fn points_are_even_by_area_whichever_way_they_are_proposed() {
    // Half of the first map is blocked, and none of the second.
    for (grid, east) in [(made(40, 40, |x, z| x >= 20 || z % 2 == 0), 2.0 / 3.0), (made(40, 40, |_, _| true), 0.5)] {
        let points = draw(&grid, ring(20.0, 20.0, 5.0, 15.0), false, &Filter::default(), 6000);
        assert_eq!(points.len(), 6000);
        assert!((share(&points, |point| point.x >= 20.0) - east).abs() < 0.025);
        assert!((share(&points, |point| point.distance(at(20.0, 20.0)) < 10.0) - 0.375).abs() < 0.025);
        assert!(points.iter().all(|&point| !grid.heights(point).is_empty()));
    }
}

#[test]
fn tiny_thin_sparse_and_cut_off_regions_still_give_all_their_points() {
    let (open, none) = (made(500, 500, |_, _| true), Filter::default());
    assert_eq!(draw(&open, ring(9.0, 9.5, 0.0, 0.01), false, &none, 200).len(), 200);
    assert_eq!(draw(&open, ring(0.0, 0.0, 400.0, 400.01), false, &none, 200).len(), 200);
    let sparse = made(500, 500, |x, z| x % 200 == 7 && z % 200 == 7);
    assert_eq!(draw(&sparse, ring(0.0, 0.0, 0.0, 1e6), false, &none, 200).len(), 200);
    let islet = draw(&sparse, ring(207.5, 7.5, 0.0, 1e6), true, &none, 200);
    assert!(islet.len() == 200 && islet.iter().all(|point| point.floor() == at(207.0, 7.0)));
    assert_eq!(draw(&sparse, ring(207.5, 207.5, 5.0, 50.0), false, &none, 200), []);
}

#[test]
fn points_keep_out_of_shapes_and_on_their_side_of_them() {
    let (pit, fence) = (ball(at(5.0, 5.0), 4.0), block(at(12.0, -1.0), at(13.0, 99.0)));
    let (grid, filter) = (made(30, 10, |_, _| true), avoiding([(pit, None), (fence, None)]));
    let anywhere = draw(&grid, None, false, &filter, 500);
    assert!(anywhere.iter().all(|&point| !pit.contains(point) && !(12.0..13.0).contains(&point.x)));
    assert!(share(&anywhere, |point| point.x < 12.0) > 0.15);
    let east = draw(&grid, ring(20.0, 5.0, 0.0, 99.0), true, &filter, 500);
    assert!(east.len() == 500 && east.iter().all(|point| point.x >= 13.0));
}
