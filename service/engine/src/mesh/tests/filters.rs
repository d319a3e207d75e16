//! Surfaces, costs and avoid shapes.

use glam::Vec3;

use super::*;
use crate::geometry::Sphere;
use crate::space::{Avoid, Shape};

fn ball(center: DVec3, radius: f64) -> Shape {
    Shape::Sphere(Sphere { center, radius })
}

fn avoiding(shape: Shape, cost: Option<f64>) -> Filter {
    let mut filter = Filter::default();
    filter.avoid.push(Avoid { shape, cost });
    filter
}

fn one_large_polygon() -> Mesh {
    Drawing::field(1, 1).placed(|at| Vec3::new(100.0 * at.x, 0.0, 100.0 * at.y)).mesh()
}

fn enters(path: &Path, shape: Shape) -> bool {
    assert_eq!(path.outcome, PathOutcome::Complete);
    path.points.windows(2).any(|pair| shape.clip(pair[0], pair[1]).is_some())
}

#[test]
fn a_steep_short_cut_can_be_excluded_or_priced() {
    let mesh = indexed(Drawing::new("..^.. .###. .....").mesh());
    let length = |filter| answer(&mesh, query(&mesh, square(0, 0), square(4, 0)), &filter).length;
    assert_eq!([length(Filter::default()), length(costing(Surface::Steep, 2.0))], [4.0, 4.0]);
    for filter in [excluding(Surface::Steep), costing(Surface::Steep, 10.0)] {
        assert_near(length(filter), 3.0 + 2.0 * 0.5_f64.hypot(1.5), 1e-6);
    }
}

#[test]
fn a_cheap_road_is_worth_going_out_of_the_way_for() {
    let drawing = Drawing::new(&[".".repeat(30), ".".repeat(30), ".".repeat(30), "=".repeat(30)].join(" "));
    for mesh in [drawing.mesh(), indexed(drawing.mesh())] {
        let path = answer(&mesh, query(&mesh, square(0, 0), square(29, 0)), &costing(Surface::Road, 0.1));
        let on_road = path.points.windows(2).filter(|pair| pair[0].z >= 3.0 && pair[1].z >= 3.0);
        assert!(on_road.map(|pair| pair[0].distance(pair[1])).sum::<f64>() > 25.0, "{:?}", path.points);
    }
}

#[test]
fn a_goal_that_a_filter_shuts_in_is_unreachable_without_searching_the_whole_mesh() {
    let field = (".".repeat(150) + " ").repeat(150);
    let mesh = Drawing::new(&format!("{field} {} .", "~".repeat(150))).tiled(8).mesh();
    let (ask, filter) = (query(&mesh, square(149, 0), square(0, 151)), excluding(Surface::Water));
    assert_eq!(
        find_path(&mesh, &ask, &filter, &mut Budget::new(5000, 5000)).unwrap().outcome,
        PathOutcome::Unreachable
    );
    let partial = answer(&mesh, PathQuery { allow_partial: true, ..ask }, &filter);
    assert_eq!((partial.outcome, partial.points.last()), (PathOutcome::Partial, Some(&dvec3(0.5, 0.0, 150.0))));
}

#[test]
fn avoiding_one_corridor_takes_the_other_and_avoiding_both_is_unreachable() {
    let mesh = indexed(Drawing::new("....... .#####. .......").mesh());
    let (ask, shape) = (query(&mesh, square(0, 0), square(6, 0)), ball(square(3, 0), 0.6));
    for cost in [None, Some(20.0)] {
        assert_eq!(answer(&mesh, ask, &avoiding(shape, cost)).points[1], dvec3(1.0, 0.0, 2.0));
    }
    assert_eq!(answer(&mesh, ask, &avoiding(ball(square(3, 1), 1.6), None)).outcome, PathOutcome::Unreachable);
    assert_eq!(answer(&mesh, ask, &avoiding(ball(square(3, 1), 1.6), Some(20.0))).outcome, PathOutcome::Complete);
}

#[test]
fn a_small_shape_in_a_large_polygon_is_walked_round_closely() {
    let (mesh, round) = (one_large_polygon(), ball(dvec3(50.0, 0.0, 50.0), 2.0));
    let ask = query(&mesh, dvec3(40.0, 0.0, 50.0), dvec3(60.0, 0.0, 50.0));
    let round_length = 2.0 * (96.0_f64.sqrt() + 2.0 * 0.2_f64.asin());
    for (shape, shortest) in [(round, round_length), (Shape::Bounds(round.bounds()), 4.0 + 2.0 * 8.0_f64.hypot(2.0))] {
        for cost in [None, Some(5.0)] {
            let path = answer(&mesh, ask, &avoiding(shape, cost));
            assert!(!enters(&path, shape));
            assert_near(path.length, shortest, 0.05);
        }
        assert!(!enters(&answer(&mesh, PathQuery { shape: PathShape::Smooth, ..ask }, &avoiding(shape, None)), shape));
    }
}

#[test]
fn snaps_rays_and_slides_stop_at_an_obstacle() {
    let mesh = one_large_polygon();
    let standing = Bounds { min: dvec3(48.0, 0.0, 48.0), max: dvec3(52.0, 2.0, 52.0) };
    let (filter, budget) = (avoiding(Shape::Bounds(standing), None), &mut Budget::unlimited());
    assert_eq!(locate(&mesh, dvec3(50.0, 0.0, 50.0), &filter), None);
    assert_near(locate(&mesh, dvec3(48.5, 0.0, 50.0), &filter).unwrap().point.x, 47.99, 0.01);
    let start = locate(&mesh, dvec3(40.0, 0.0, 49.0), &filter).unwrap();
    let ray = mesh.raycast(start, dvec3(60.0, 0.0, 49.0), &filter, budget).unwrap();
    assert_near(ray.fraction, 0.4, 0.001);
    assert_at(ray.normal.unwrap(), DVec3::NEG_X);
    let slid = mesh.slide(start, dvec3(49.0, 0.0, 51.0), &filter, budget).unwrap().point;
    assert!(slid.distance(dvec3(48.0, 0.0, 51.0)) < 0.01, "{slid}");
}

#[test]
fn a_shape_on_another_floor_is_not_in_the_way() {
    let (mesh, filter) = (points::two_floors(), avoiding(ball(square(2, 1).with_y(1.0), 0.9), None));
    let length =
        |floor| answer(&mesh, query(&mesh, square(0, 1).with_y(floor), dvec3(3.9, floor, 1.5)), &filter).length;
    assert_near(length(0.0), 3.4, 1e-9);
    assert!(length(1.0) > 3.8);
}

#[test]
fn a_segment_over_a_dip_goes_under_a_shape_that_hangs_there() {
    let mesh = Drawing::field(10, 1).raised(|at| (at.x - 5.0).abs()).mesh();
    let shape = ball(dvec3(5.0, 4.0, 0.5), 2.0);
    let ask = query(&mesh, dvec3(1.0, 4.0, 0.5), dvec3(9.0, 4.0, 0.5));
    assert!(enters(&answer(&mesh, ask, &Filter::default()), shape));
    assert!(!enters(&answer(&mesh, ask, &avoiding(shape, None)), shape));
}

#[test]
fn an_obstacle_closes_a_connection_that_passes_through_it() {
    let mesh = Drawing::new("..###..").linked([square(1, 0), square(5, 0)], true, AreaType::of(Surface::Jump)).mesh();
    let outcome = |shape| answer(&mesh, query(&mesh, square(0, 0), square(6, 0)), &avoiding(shape, None)).outcome;
    assert_eq!(outcome(ball(square(3, 0), 0.5)), PathOutcome::Unreachable);
    assert_eq!(outcome(ball(dvec3(1.1, 0.0, 0.2), 0.35)), PathOutcome::Complete);
}
