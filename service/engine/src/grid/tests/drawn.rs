//! Paths on small drawn maps.

use super::{at, drawn, made, path, query};
use crate::query::{PathOutcome, PathShape};
use crate::space::Filter;

#[test]
fn no_path_slips_between_cells_that_touch_at_a_corner() {
    let grid = drawn(".# #.");
    let found = path(&grid, &query(&grid, at(0.5, 0.5), at(1.5, 1.5), PathShape::Straight), &Filter::default());
    assert_eq!(found.outcome, PathOutcome::Unreachable);
}

#[test]
fn a_straight_path_in_the_open_is_its_two_ends() {
    let (grid, start, goal) = (made(200, 90, |_, _| true), at(0.0, 0.25), at(199.75, 77.0));
    assert_eq!(path(&grid, &query(&grid, start, goal, PathShape::Straight), &Filter::default()).points, [start, goal]);
}
