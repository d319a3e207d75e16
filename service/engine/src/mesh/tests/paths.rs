use glam::{Vec2, Vec3};

use super::*;
use crate::query::{DistanceQuery, distances_from};

const HOOK: &str = "
    .......
    #####..
    .......";

/// Rows joined at alternate ends.
fn maze(columns: usize, turns: usize) -> Drawing {
    let (open, wall) = (".".repeat(columns), "#".repeat(columns - 1));
    Drawing::new(&format!("{open} {wall}. {open} .{wall} ").repeat(turns))
}

#[test]
fn a_path_bends_only_at_the_corners_of_walls() {
    let path = path(&Drawing::new(HOOK).mesh(), square(0, 0), square(0, 2));
    assert_eq!(path.points, [square(0, 0), dvec3(5.0, 0.0, 1.0), dvec3(5.0, 0.0, 2.0), square(0, 2)]);
}

#[test]
fn a_line_over_a_hump_follows_it_between_its_points() {
    let hump = |x: f32| 3.0 * (x / 20.0 * std::f32::consts::PI).sin();
    let mesh = Drawing::field(20, 3).raised(move |at| hump(at.x)).mesh();
    let (start, goal) = (dvec3(0.0, 0.0, 0.5), dvec3(20.0, 0.0, 2.5));
    let ask = PathQuery { shape: PathShape::Surface, ..query(&mesh, start, goal) };
    let points = answer(&mesh, ask, &Filter::default()).points;
    assert!(points.len() < 15, "{points:?}");
    for pair in points.windows(2) {
        for point in (0..=10).map(|step| pair[0].lerp(pair[1], f64::from(step) / 10.0)) {
            assert_near(point.y, mesh.heights(point)[0], f64::from(AGENT.climb) / 2.0 + 1e-6);
        }
    }
    assert_eq!(answer(&mesh.with_surface_tolerance(1e-4), ask, &Filter::default()).points.len(), 21);
}

#[test]
fn a_very_long_corridor_is_walked_to_its_end() {
    let path = path(&Drawing::field(400, 1).mesh(), square(0, 0), square(399, 0));
    assert_eq!((path.outcome, path.length), (PathOutcome::Complete, 399.0));
}

#[test]
fn running_out_of_budget_is_not_being_unreachable() {
    let mesh = maze(60, 20).mesh();
    assert!(mesh.polygon_count() > 2048);
    let ask = query(&mesh, square(0, 0), square(0, 78));
    let within = |limit| find_path(&mesh, &ask, &Filter::default(), &mut Budget::new(limit, limit)).unwrap().outcome;
    assert_eq!([within(2048), within(5000)], [PathOutcome::BudgetExceeded, PathOutcome::Complete]);
}

#[test]
fn a_goal_on_another_component_is_unreachable_at_no_cost_or_partial_if_asked() {
    let mesh = Drawing::new("....#.. .##.#.. ....#..").mesh();
    let (ask, mut budget) = (query(&mesh, square(0, 1), square(6, 1)), Budget::unlimited());
    assert_eq!(find_path(&mesh, &ask, &Filter::default(), &mut budget).unwrap().outcome, PathOutcome::Unreachable);
    assert_eq!(budget.spent(), 0);
    let partial = answer(&mesh, PathQuery { allow_partial: true, ..ask }, &Filter::default());
    assert_eq!((partial.outcome, partial.points.last()), (PathOutcome::Partial, Some(&dvec3(4.0, 0.0, 1.5))));
}

#[test]
fn a_missing_tile_is_walked_round_and_never_across() {
    let mut tiles = Drawing::field(8, 8).tiles();
    tiles.remove(1);
    let mesh = Mesh::new(AGENT, &tiles).unwrap();
    assert_eq!(path(&mesh, square(0, 0), square(6, 1)).outcome, PathOutcome::GoalOffMap);
    assert_eq!(path(&mesh, square(3, 0), square(7, 4)).points, [square(3, 0), dvec3(4.0, 0.0, 4.0), square(7, 4)]);
    tiles.remove(1);
    assert_eq!(path(&Mesh::new(AGENT, &tiles).unwrap(), square(3, 0), square(7, 4)).outcome, PathOutcome::Unreachable);
}

#[test]
fn the_outcome_says_which_end_is_off_the_mesh() {
    let (mesh, outside) = (Drawing::field(3, 3).mesh(), dvec3(-0.9, 0.0, -0.9));
    assert_eq!(path(&mesh, outside, square(1, 1)).outcome, PathOutcome::StartOffMap);
    assert_eq!(path(&mesh, square(1, 1), outside).outcome, PathOutcome::GoalOffMap);
    assert_eq!(path(&mesh, dvec3(-0.1, 0.0, -0.1), square(1, 1)).start, Some(DVec3::ZERO));
}

#[test]
fn the_nearest_goal_is_the_nearest_on_foot() {
    let mesh = Drawing::new(HOOK).mesh();
    let targets = vec![square(0, 2), square(6, 0)];
    let ask = DistanceQuery { targets, snap: mesh.default_snap(), max_length: None, nearest: Some(1) };
    let found = distances_from(&mesh, square(0, 0), &ask, &Filter::default(), &mut Budget::unlimited()).unwrap();
    assert_eq!((found.len(), found[0].target, found[0].distance), (1, 1, Some(6.0)));
}

#[test]
fn open_ground_of_uneven_polygons_is_crossed_in_a_straight_line() {
    let stretch = |at: Vec2| Vec3::new(1.6_f32.powf(at.x), 0.0, 1.4_f32.powf(at.y));
    // The distant road is cheaper than the field, so the line has to come from a search.
    let mesh = Drawing::new(&("............#= ".repeat(12))).placed(stretch).mesh();
    for filter in [Filter::default(), costing(Surface::Road, 0.5)] {
        let (start, goal) = (dvec3(1.1, 0.0, 50.0), dvec3(270.0, 0.0, 1.2));
        assert_eq!(answer(&mesh, query(&mesh, start, goal), &filter).points, [start, goal]);
    }
}

#[test]
fn tiles_whose_vertices_differ_by_rounding_add_no_corner() {
    let origin = Vec3::new(5000.0, 0.0, 5000.0);
    let mut tiles =
        Drawing::new(&"........#= ".repeat(8)).placed(move |at| origin + Vec3::new(at.x, 0.0, at.y)).tiles();
    for (tile, error) in tiles.iter_mut().zip([0.0005, -0.0005, 0.0, -0.0005, 0.0005]) {
        tile.vertices.iter_mut().for_each(|vertex| *vertex += Vec3::new(error, 0.0, -error));
    }
    let mesh = Mesh::new(AGENT, &tiles).unwrap();
    for (start, goal) in [((0, 0), (7, 7)), ((7, 0), (0, 7)), ((1, 0), (6, 7)), ((5, 7), (2, 1))] {
        let [start, goal] = [start, goal].map(|(column, row)| origin.as_dvec3() + square(column, row));
        for filter in [Filter::default(), costing(Surface::Road, 0.5)] {
            assert_eq!(answer(&mesh, query(&mesh, start, goal), &filter).points, [start, goal]);
        }
    }
}

#[test]
fn a_leash_ends_the_search_early() {
    let mesh = maze(60, 20).mesh();
    let ask = |max_length| PathQuery { max_length, ..query(&mesh, square(0, 0), square(0, 2)) };
    let mut budget = Budget::unlimited();
    assert_eq!(
        find_path(&mesh, &ask(Some(10.0)), &Filter::default(), &mut budget).unwrap().outcome,
        PathOutcome::TooLong
    );
    assert!(budget.spent() < 20, "two searches each cover the leash once");
    let length = answer(&mesh, ask(None), &Filter::default()).length;
    assert_eq!(answer(&mesh, ask(Some(length + 0.01)), &Filter::default()).outcome, PathOutcome::Complete);
    assert_eq!(answer(&mesh, ask(Some(length - 0.01)), &Filter::default()).outcome, PathOutcome::TooLong);
}

#[test]
fn building_the_index_can_be_interrupted_and_done_again() {
    let mesh = maze(60, 2).mesh();
    let unindexed = mesh.memory_bytes();
    assert_eq!(
        mesh.build_index(usize::MAX, &mut Budget::unlimited().until(std::time::Instant::now())),
        Err(Interrupted)
    );
    assert_eq!(mesh.memory_bytes(), unindexed);
    assert!(indexed(mesh).memory_bytes() > unindexed);
}

#[test]
fn components_are_measured_and_the_example_crosses_the_largest() {
    let mesh = Drawing::new("..#..... ..#.###. ###.....").mesh();
    assert_eq!(mesh.components().iter().map(|component| component.area).collect::<Vec<_>>(), [12.0, 4.0]);
    assert_eq!(mesh.components()[1].bounds, Bounds { min: DVec3::ZERO, max: dvec3(2.0, 0.0, 2.0) });
    assert_eq!(mesh.component_of(locate(&mesh, mesh.components()[1].inside, &Filter::default()).unwrap()), 1);
    assert_eq!(mesh.outlines().filter(|outline| outline.component == 0).count(), 12);
    let (start, goal) = mesh.example().unwrap();
    assert!(path(&mesh, start, goal).length > 4.0);
}

#[test]
fn malformed_tiles_are_refused_and_an_empty_mesh_answers() {
    let damaged = |damage: fn(&mut Tile)| {
        let mut tiles = Drawing::field(2, 2).tiles();
        damage(&mut tiles[0]);
        Mesh::new(AGENT, &tiles).unwrap_err().to_string()
    };
    assert!(damaged(|tile| tile.vertices[3].y = f32::NAN).starts_with("vertex 3 is not finite"));
    assert_eq!(damaged(|tile| tile.polygons[1].corners.truncate(2)), "polygon 1 does not have 3 to 6 corners");
    assert_eq!(damaged(|tile| tile.polygons.truncate(3)), "polygon 1 names a neighbour that does not exist");
    let empty = indexed(Mesh::new(AGENT, &[]).unwrap());
    assert_eq!((empty.example(), path(&empty, DVec3::ZERO, DVec3::X).outcome), (None, PathOutcome::StartOffMap));
}
