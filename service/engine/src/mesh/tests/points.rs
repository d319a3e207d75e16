//! Snaps, heights and random points.

use glam::Vec3;

use super::*;
use crate::query::{RandomPoints, RandomQuery, random_points};
use crate::random::seeded;
use crate::space::Ring;

/// A field at height 0, and over its first 4 by 4 squares a deck at height 1 that is not joined to it.
pub(super) fn two_floors() -> Mesh {
    let deck = Drawing::field(4, 4).raised(|_| 1.0).tiles();
    Mesh::new(AGENT, &[Drawing::field(8, 4).tiles(), deck].concat()).unwrap()
}

fn draw(mesh: &Mesh, ring: Option<Ring>, reachable: bool, filter: &Filter) -> Vec<DVec3> {
    let ask = RandomQuery { ring, reachable, snap: mesh.default_snap(), count: 1000, attempts: 30, spacing: 0.0 };
    let RandomPoints::Drawn(points) =
        random_points(mesh, &ask, filter, &mut seeded(1), &mut Budget::unlimited()).unwrap()
    else {
        panic!("the centre is off the mesh")
    };
    assert_eq!(points.len(), 1000);
    points
}

fn share(points: &[DVec3], test: impl Fn(DVec3) -> bool) -> f64 {
    points.iter().filter(|&&point| test(point)).count() as f64 / points.len() as f64
}

#[test]
fn stacked_floors_are_listed_once_each_and_a_hint_picks_the_nearer() {
    let mesh = two_floors();
    for point in [square(1, 1), dvec3(2.0, 9.0, 2.0), dvec3(4.0, 0.0, 1.0)] {
        assert_eq!(mesh.heights(point), [0.0, 1.0]);
    }
    for (hint, floor) in [(-0.5, 0.0), (0.4, 0.0), (0.6, 1.0), (2.0, 1.0)] {
        assert_eq!(
            locate(&mesh, square(1, 1).with_y(hint), &Filter::default()).unwrap().point,
            square(1, 1).with_y(floor)
        );
    }
    assert_eq!(locate(&mesh, square(1, 1).with_y(2.5), &Filter::default()), None);
}

#[test]
fn a_goal_with_no_height_takes_the_floor_that_the_start_can_reach() {
    let mesh = two_floors();
    let snap = Snap { ignore_height: true, ..mesh.default_snap() };
    for (start, hint) in [(square(7, 0), 500.0), (square(3, 0).with_y(1.0), -500.0)] {
        let path = answer(&mesh, PathQuery::new(start, square(1, 1).with_y(hint), snap), &Filter::default());
        assert_eq!((path.outcome, path.goal), (PathOutcome::Complete, Some(square(1, 1).with_y(start.y))));
    }
}

#[test]
fn a_point_just_under_or_beside_a_deck_stays_on_the_deck() {
    let (mesh, filter) = (two_floors(), Filter::default());
    assert_eq!(locate(&mesh, square(1, 1).with_y(0.9), &filter).unwrap().point, square(1, 1).with_y(1.0));
    assert_eq!(locate(&mesh, dvec3(4.1, 0.95, 1.5), &filter).unwrap().point, dvec3(4.0, 1.0, 1.5));
}

#[test]
fn a_point_over_a_slope_drops_straight_down() {
    let mesh = Drawing::field(8, 1).raised(|at| at.x).mesh();
    assert_at(locate(&mesh, dvec3(2.9, 4.0, 0.5), &Filter::default()).unwrap().point, dvec3(2.9, 2.9, 0.5));
}

#[test]
fn a_point_on_a_tile_border_has_its_height_with_or_without_the_next_tile() {
    let tiles = Drawing::field(8, 4).raised(|at| 7.0 + at.y / 2.0).tiles();
    for tiles in [&tiles[..], &tiles[..1], &tiles[1..]] {
        let (mesh, border) = (Mesh::new(AGENT, tiles).unwrap(), dvec3(4.0, 7.75, 1.5));
        assert_eq!(mesh.heights(border), [7.75]);
        assert_eq!(path(&mesh, mesh.components()[0].inside, border.with_y(8.0)).points.last(), Some(&border));
    }
}

#[test]
fn the_bottom_of_a_bowl_is_found_far_below_its_polygon() {
    let mut tiles = Drawing::field(1, 1).tiled(1).placed(|at| Vec3::new(20.0 * at.x, 0.0, 20.0 * at.y)).tiles();
    tiles[0].vertices.push(Vec3::new(10.0, -8.0, 10.0));
    tiles[0].polygons[0].detail = vec![[0, 2, 4], [2, 3, 4], [3, 1, 4], [1, 0, 4]];
    let mesh = Mesh::new(AGENT, &tiles).unwrap();
    for point in [dvec3(10.0, -8.0, 10.0), dvec3(5.0, -4.0, 10.0), DVec3::ZERO] {
        assert_at(locate(&mesh, point, &Filter::default()).unwrap().point, point);
    }
}

#[test]
fn a_small_circle_or_a_thin_ring_on_a_large_polygon_is_filled_evenly() {
    let mesh = Drawing::field(1, 1).placed(|at| Vec3::new(10.0 * at.x, 0.0, 10.0 * at.y)).mesh();
    let center = dvec3(5.0, 0.0, 5.0);
    let points = draw(&mesh, Some(Ring { center, min_radius: 0.0, radius: 1.0 }), false, &Filter::default());
    assert_eq!(share(&points, |point| point.distance(center) < 1.0), 1.0);
    assert_near(share(&points, |point| point.distance(center) < 0.5), 0.25, 0.05);
    let thin = Ring { center, min_radius: 3.999, radius: 4.0 };
    let points = draw(&Drawing::field(10, 10).mesh(), Some(thin), false, &Filter::default());
    assert_near(share(&points, |point| point.x > 7.0), 1.0 / 3.0, 0.05);
}

#[test]
fn random_points_follow_area_and_not_polygons() {
    let mesh = Drawing::field(4, 1).placed(|at| Vec3::new(at.x * at.x, 0.0, at.y)).mesh();
    assert_near(share(&draw(&mesh, None, false, &Filter::default()), |point| point.x < 4.0), 0.25, 0.05);
}

#[test]
fn reachable_random_points_stay_on_their_side_however_small_it_is() {
    let around = |center| Some(Ring { center, min_radius: 0.0, radius: 1000.0 });
    for (divide, filter) in [('#', Filter::default()), ('~', excluding(Surface::Water))] {
        let mesh = Drawing::new(&format!(".{divide}{}", ".".repeat(500))).mesh();
        assert_eq!(share(&draw(&mesh, around(square(0, 0)), true, &filter), |point| point.x <= 1.0), 1.0);
        assert_eq!(share(&draw(&mesh, around(square(9, 0)), true, &filter), |point| point.x >= 2.0), 1.0);
    }
}
