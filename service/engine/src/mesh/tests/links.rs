//! Tile borders and off-mesh connections.

use glam::Vec3;

use super::*;
use crate::space::Link;

const JUMP: AreaType = AreaType::of(Surface::Jump);

/// One polygon 4 wide, and beyond its high X side a tile with a polygon from Z 1 to 2 at each of `heights`.
fn wide_meets_narrow(heights: &[f32]) -> Vec<Tile> {
    let mut tiles = Drawing::field(1, 1).tiled(1).placed(|at| Vec3::new(4.0 * at.x, 0.0, 4.0 * at.y)).tiles();
    for &height in heights {
        let narrow = Drawing::field(1, 1).tiled(1).placed(move |at| Vec3::new(4.0 + 4.0 * at.x, height, 1.0 + at.y));
        tiles.push(Tile { column: 1, ..narrow.tiles().remove(0) });
    }
    tiles
}

#[test]
fn a_long_border_edge_opens_only_where_a_shorter_one_faces_it() {
    let mesh = Mesh::new(AGENT, &wide_meets_narrow(&[0.0])).unwrap();
    let (wide, corner, narrow) = (square(3, 3), dvec3(4.0, 0.0, 2.0), square(7, 1));
    assert_eq!(path(&mesh, wide, narrow).points, [wide, corner, narrow]);
    assert_eq!(path(&mesh, narrow, wide).points, [narrow, corner, wide]);
    let (filter, budget) = (Filter::default(), &mut Budget::unlimited());
    let start = locate(&mesh, wide, &filter).unwrap();
    let ray = mesh.raycast(start, square(5, 3), &filter, budget).unwrap();
    assert_eq!((ray.end.point, ray.fraction, ray.normal), (dvec3(4.0, 0.0, 3.5), 0.25, Some(DVec3::NEG_X)));
    assert_at(mesh.slide(start, narrow, &filter, budget).unwrap().point, narrow);
}

#[test]
fn a_slide_along_a_wall_passes_tile_borders_and_stops_in_a_corner() {
    let (mesh, filter) = (Drawing::field(12, 2).mesh(), Filter::default());
    let start = locate(&mesh, square(0, 0), &filter).unwrap();
    let slide = |goal| mesh.slide(start, goal, &filter, &mut Budget::unlimited()).unwrap().point;
    assert_at(slide(dvec3(10.25, 0.0, -5.0)), dvec3(10.25, 0.0, 0.0));
    assert_at(slide(dvec3(30.0, 0.0, -30.0)), dvec3(12.0, 0.0, 0.0));
}

#[test]
fn a_border_is_crossed_up_to_twice_the_climb() {
    for (height, outcome) in [(0.39, PathOutcome::Complete), (0.41, PathOutcome::Unreachable)] {
        let mesh = Mesh::new(AGENT, &wide_meets_narrow(&[height])).unwrap();
        assert_eq!(path(&mesh, square(0, 0), square(7, 1)).outcome, outcome);
    }
}

#[test]
fn a_ray_takes_whichever_floor_beyond_a_border_lets_it_through() {
    let mut tiles = wide_meets_narrow(&[0.0, 0.35]);
    tiles[1].vertices.iter_mut().for_each(|vertex| vertex.x = vertex.x.min(6.0));
    let (mesh, filter) = (Mesh::new(AGENT, &tiles).unwrap(), Filter::default());
    let start = locate(&mesh, square(0, 1), &filter).unwrap();
    let end = |goal| mesh.raycast(start, goal, &filter, &mut Budget::unlimited()).unwrap().end.point;
    assert_at(end(square(5, 1)), square(5, 1));
    assert_at(end(square(7, 1)), square(7, 1).with_y(0.35));
}

#[test]
fn a_path_between_two_floors_that_meet_one_edge_goes_to_that_edge() {
    let mesh = Mesh::new(AGENT, &wide_meets_narrow(&[-0.35, 0.35])).unwrap();
    let (lower, upper) = (dvec3(7.0, -0.35, 1.2), dvec3(6.0, 0.35, 1.4));
    let corners: Vec<_> = path(&mesh, lower, upper).points.iter().map(|point| point.xz().to_array()).collect();
    assert_eq!(corners, [[7.0, 1.2], [4.0, 1.0], [6.0, 1.4]]);
}

#[test]
fn a_path_to_the_floor_straight_above_does_not_go_through_it() {
    let mesh = Mesh::new(AGENT, &wide_meets_narrow(&[-0.35, 0.35])).unwrap();
    let found = path(&mesh, dvec3(7.0, -0.35, 1.5), dvec3(7.0, 0.35, 1.5));
    assert!(found.points.iter().any(|point| point.x == 4.0) && found.length > 6.0, "{found:?}");
}

#[test]
fn a_connection_is_marked_and_a_one_way_one_is_not_taken_backwards() {
    for two_way in [false, true] {
        let mesh = indexed(Drawing::new("...##...").linked([square(2, 0), square(5, 0)], two_way, JUMP).mesh());
        let there = path(&mesh, square(0, 0), square(7, 0));
        assert_eq!(there.points, [0, 2, 5, 7].map(|column| square(column, 0)));
        assert_eq!(there.links, [Link { segment: 1, surface: Surface::Jump }]);
        assert_eq!(path(&mesh, square(7, 0), square(0, 0)).outcome == PathOutcome::Complete, two_way);
        let without = answer(&mesh, query(&mesh, square(0, 0), square(7, 0)), &excluding(Surface::Jump));
        assert_eq!(without.outcome, PathOutcome::Unreachable);
    }
}

#[test]
fn a_drop_within_one_component_is_a_short_cut_down_only() {
    let mesh =
        indexed(Drawing::new("........ #######. ........").linked([square(0, 0), square(0, 2)], false, JUMP).mesh());
    assert_eq!(path(&mesh, square(0, 0), square(1, 2)).points, [square(0, 0), square(0, 2), square(1, 2)]);
    assert!(path(&mesh, square(1, 2), square(0, 0)).links.is_empty());
}

#[test]
fn a_cheap_teleport_is_found_even_behind_the_start() {
    let teleport = AreaType { surface: Surface::Teleport, cost: 0.1 };
    let drawing = Drawing::field(60, 1).linked([square(0, 0), square(59, 0)], false, teleport);
    for mesh in [drawing.mesh(), indexed(drawing.mesh())] {
        let ask = query(&mesh, square(10, 0), square(50, 0));
        assert_eq!(answer(&mesh, ask, &Filter::default()).links, [Link { segment: 1, surface: Surface::Teleport }]);
        assert_eq!(answer(&mesh, ask, &costing(Surface::Teleport, 1.0)).length, 40.0);
    }
}

#[test]
fn a_connection_with_an_end_in_the_air_is_left_out() {
    let mesh = Drawing::new("...##...").linked([square(2, 0), square(5, 0).with_y(3.0)], true, JUMP).mesh();
    assert_eq!(path(&mesh, square(0, 0), square(7, 0)).outcome, PathOutcome::Unreachable);
}
