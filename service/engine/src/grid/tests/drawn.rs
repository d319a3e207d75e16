//! Paths on small drawn maps, and on a few large awkward ones.

use std::time::Instant;

use glam::{DVec2, DVec3, Vec3Swizzles, dvec2, dvec3};

use super::{Hills, at, avoiding, ball, bitmap, block, drawn, made, path, query};
use crate::budget::{Budget, Interrupted};
use crate::grid::{Bitmap, Grid, GridError, Layer, Placement};
use crate::query::{PathOutcome, PathQuery, PathShape, find_path};
use crate::space::{Filter, Space};

const WALL: &str = "
    .......
    ...#...
    ...#...
    ...#...";

fn points(grid: &Grid, start: DVec3, goal: DVec3, shape: PathShape, filter: &Filter) -> Vec<DVec3> {
    path(grid, &query(grid, start, goal, shape), filter).points
}

#[test]
fn an_unreachable_goal_costs_no_search_even_across_a_touching_corner() {
    let (grid, mut budget) = (drawn(".# #."), Budget::new(0, 0));
    let query = query(&grid, at(0.5, 0.5), at(1.5, 1.5), PathShape::Straight);
    assert_eq!(find_path(&grid, &query, &Filter::default(), &mut budget).unwrap().outcome, PathOutcome::Unreachable);
}

#[test]
fn a_straight_path_in_the_open_is_its_two_ends() {
    let (grid, start, goal) = (made(200, 90, |_, _| true), at(0.0, 0.25), at(199.75, 77.0));
    assert_eq!(points(&grid, start, goal, PathShape::Straight, &Filter::default()), [start, goal]);
    assert_eq!(points(&grid, start, start, PathShape::Straight, &Filter::default()), [start]);
}

#[test]
fn a_straight_path_bends_only_beside_the_wall() {
    let (start, goal) = (at(0.25, 3.75), at(6.75, 3.75));
    let found = points(&drawn(WALL), start, goal, PathShape::Straight, &Filter::default());
    assert_eq!(found, [start, at(2.5, 0.5), at(4.5, 0.5), goal]);
}

#[test]
fn the_leash_and_the_budget_each_have_their_outcome() {
    let grid = drawn(WALL);
    let query = query(&grid, at(0.5, 3.5), at(6.5, 3.5), PathShape::Grid);
    for _ in 0..2 {
        let outcome = |leash| path(&grid, &PathQuery { max_length: Some(leash), ..query }, &Filter::default()).outcome;
        assert_eq!([1.0, 9.6, 9.7].map(outcome), [PathOutcome::TooLong, PathOutcome::TooLong, PathOutcome::Complete]);
        grid.build_index(usize::MAX, &mut Budget::unlimited()).unwrap();
    }
    let starved = find_path(&drawn(WALL), &query, &Filter::default(), &mut Budget::new(1, 1)).unwrap();
    assert_eq!(starved.outcome, PathOutcome::BudgetExceeded);
}

#[test]
fn a_cheap_shape_is_crossed_and_a_dear_one_is_walked_around_at_any_height() {
    let (grid, start, goal) = (made(60, 60, |_, _| true), at(5.5, 30.5), at(55.5, 30.5));
    let pond = block(dvec3(28.0, 70.0, 10.0), dvec3(32.0, 70.0, 50.0));
    assert_eq!(points(&grid, start, goal, PathShape::Straight, &avoiding([(pond, Some(1.5))])), [start, goal]);
    for cost in [Some(20.0), Some(1e300), None] {
        let around = points(&grid, start, goal, PathShape::Straight, &avoiding([(pond, cost)]));
        assert!(around.len() == 4 && around[1].z == 50.5 && around[2].z == 50.5, "{around:?}");
    }
}

#[test]
fn a_long_path_through_a_wide_shape_takes_few_expansions() {
    let grid = made(3000, 400, |x, z| x % 50 > 2 || (z + x / 50 * 17) % 60 > 2);
    let query = query(&grid, at(10.5, 200.5), at(2990.5, 190.5), PathShape::Straight);
    let filter = avoiding([(ball(at(1500.0, 200.0), 250.0), Some(4.0))]);
    assert_eq!(
        find_path(&grid, &query, &filter, &mut Budget::new(20_000, 20_000)).unwrap().outcome,
        PathOutcome::Complete
    );
}

#[test]
fn a_surface_path_keeps_to_the_ground_over_slopes_and_steps() {
    let ground = |point: DVec2| (point.x / 3.0).sin() * 4.0 + if point.x >= 20.0 { 3.0 } else { 0.0 };
    let hills = Hills(|cell, point| (point.x / 3.0).sin() * 4.0 + if cell.x >= 20 { 3.0 } else { 0.0 });
    let layer = Layer { relief: Some(Box::new(hills)), ..Layer::flat(Bitmap::from_fn(40, 9, |_, _| true).unwrap()) };
    let grid = Grid::new(Placement { origin: DVec2::ZERO, cell_size: 1.0 }, vec![layer], &[]).unwrap();
    let found = points(&grid, at(0.5, 0.5), at(39.5, 8.5), PathShape::Surface, &Filter::default());
    assert!((6..30).contains(&found.len()));
    for pair in found.windows(2).filter(|pair| pair[0].xz().distance(pair[1].xz()) > 0.03) {
        for point in (0..=50).map(|step| pair[0].lerp(pair[1], f64::from(step) / 50.0)) {
            assert!((point.y - ground(point.xz())).abs() <= 0.25, "{point}");
        }
    }
}

#[test]
fn cells_of_another_size_scale_the_answers() {
    let placement = Placement { origin: dvec2(-100.0, 50.0), cell_size: 0.3 };
    let grid = Grid::new(placement, vec![Layer::flat(bitmap(WALL))], &[]).unwrap();
    let query = query(&grid, at(-99.85, 51.05), at(-98.05, 51.05), PathShape::Grid);
    let found = path(&grid, &PathQuery { max_length: Some(2.9), ..query }, &Filter::default());
    assert!((found.length - 0.3 * (4.0 + 4.0 * 2_f64.sqrt())).abs() < 1e-4);
}

#[test]
fn a_grid_that_cannot_be_served_is_refused() {
    assert_eq!(Bitmap::new(20_000, 20_000), Err(GridError::TooLarge { width: 20_000, depth: 20_000 }));
    for (origin, cell_size) in [(0.0, 0.0), (0.0, f64::NAN), (f64::NAN, 1.0), (900_000.0, 0.5), (0.0, 1e38)] {
        let placement = Placement { origin: DVec2::splat(origin), cell_size };
        assert!(matches!(Grid::new(placement, vec![Layer::flat(bitmap(WALL))], &[]), Err(GridError::BadPlacement(_))));
    }
}

#[test]
fn a_grid_with_no_free_cell_has_no_answers() {
    let grid = drawn("## ##");
    grid.build_index(usize::MAX, &mut Budget::unlimited()).unwrap();
    assert_eq!(grid.example(), None);
    let found = path(&grid, &query(&grid, at(0.5, 0.5), at(1.5, 1.5), PathShape::Grid), &Filter::default());
    assert_eq!(found.outcome, PathOutcome::StartOffMap);
}

#[test]
fn an_interrupted_index_can_be_built_again_and_is_then_weighed() {
    let grid = made(200, 200, |x, z| x % 5 > 0 || z % 7 > 0);
    let loaded = grid.memory_bytes();
    assert_eq!(grid.build_index(usize::MAX, &mut Budget::unlimited().until(Instant::now())), Err(Interrupted));
    assert_eq!(grid.memory_bytes(), loaded);
    grid.build_index(usize::MAX, &mut Budget::unlimited()).unwrap();
    assert!(grid.memory_bytes() > loaded + 4000 * 64);
}

#[test]
fn a_map_with_too_many_corners_goes_without_an_index() {
    let pillars: Vec<u8> = (0..3000).flat_map(|row| [if row % 2 == 0 { 0xFF } else { 0x55 }; 375]).collect();
    let grid = Grid::flat(Bitmap::from_bytes(3000, 3000, &pillars).unwrap()).unwrap();
    let loaded = grid.memory_bytes();
    grid.build_index(usize::MAX, &mut Budget::unlimited()).unwrap();
    assert_eq!(grid.memory_bytes(), loaded);
    assert_eq!(
        path(&grid, &query(&grid, at(0.5, 0.5), at(40.5, 40.5), PathShape::Grid), &Filter::default()).length,
        80.0
    );
}

#[test]
fn a_checkerboard_has_nothing_to_index() {
    let grid = made(600, 600, |x, z| (x + z) % 2 == 0);
    let loaded = grid.memory_bytes();
    grid.build_index(usize::MAX, &mut Budget::unlimited()).unwrap();
    assert!(grid.memory_bytes() < loaded + 10_000);
}
