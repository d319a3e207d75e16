//! A bridge over a river, with a path along the bank under each end.

use glam::{DVec2, DVec3, dvec3, uvec2};

use super::{Hills, at, avoiding, ball, bitmap, path, query};
use crate::grid::{Grid, GridError, Joint, Layer, Placement};
use crate::query::{PathOutcome, PathQuery, PathShape};
use crate::space::{Filter, Snap, Space};

const GROUND: &str = "
    ......###......
    ......###......
    ......###......";
const DECK: f64 = 10.0;
const WEST: Joint = Joint { cell: uvec2(1, 1), layers: [0, 1] };
const EAST: Joint = Joint { cell: uvec2(13, 1), layers: [1, 0] };

fn bridge(joints: &[Joint]) -> Result<Grid, GridError> {
    let relief = Hills(|cell, _| if matches!(cell.x, 1 | 13) { 0.0 } else { DECK });
    let deck = Layer { corner: uvec2(1, 1), cells: bitmap("............."), relief: Some(Box::new(relief)) };
    Grid::new(Placement { origin: DVec2::ZERO, cell_size: 1.0 }, vec![Layer::flat(bitmap(GROUND)), deck], joints)
}

fn crossing(grid: &Grid, filter: &Filter) -> crate::query::Path {
    path(grid, &query(grid, at(4.5, 1.5), at(10.5, 1.5), PathShape::Straight), filter)
}

#[test]
fn layers_connect_at_joints_and_nowhere_else() {
    let found = crossing(&bridge(&[WEST, EAST]).unwrap(), &Filter::default());
    assert_eq!(found.points, [4.5, 1.5, 1.5, 13.5, 13.5, 10.5].map(|x| at(x, 1.5)));
    assert_eq!(found.links.iter().map(|link| link.segment).collect::<Vec<_>>(), [1, 3]);
    assert_eq!(crossing(&bridge(&[WEST]).unwrap(), &Filter::default()).outcome, PathOutcome::Unreachable);
}

#[test]
fn every_floor_has_its_height_once() {
    let grid = bridge(&[]).unwrap();
    assert_eq!([0.5, 1.5, 4.5, 7.5].map(|x| grid.heights(at(x, 1.5))), [&[0.0][..], &[0.0], &[0.0, DECK], &[DECK]]);
}

#[test]
fn height_chooses_the_floor() {
    let grid = bridge(&[WEST]).unwrap();
    let goal = |goal: DVec3, ignore_height| {
        let snap = Snap { ignore_height, ..grid.default_snap() };
        path(&grid, &PathQuery::new(at(0.5, 0.5), goal, snap), &Filter::default()).goal.map(|goal| goal.y)
    };
    assert_eq!([4.0, 6.0, 50.0].map(|y| goal(dvec3(4.5, y, 1.5), false)), [Some(0.0), Some(DECK), None]);
    // Just off the deck, and right over the ground.
    assert_eq!(goal(dvec3(4.5, DECK, 0.9), false), Some(DECK));
    // The far bank is nearer in height, but only the deck can be reached.
    assert_eq!(goal(at(11.5, 1.5), true), Some(DECK));
}

#[test]
fn a_shape_blocks_only_the_floor_that_it_is_on() {
    let grid = bridge(&[WEST, EAST]).unwrap();
    let outcome = |y| crossing(&grid, &avoiding([(ball(dvec3(5.5, y, 1.5), 0.4), None)])).outcome;
    assert_eq!([-30.0, 1.0].map(outcome), [PathOutcome::Complete; 2]);
    assert_eq!([DECK + 1.0, 90.0].map(outcome), [PathOutcome::Unreachable; 2]);
}

#[test]
fn a_joint_needs_two_free_cells() {
    for joint in
        [Joint { cell: uvec2(7, 1), ..WEST }, Joint { cell: uvec2(0, 0), ..WEST }, Joint { layers: [0, 2], ..WEST }]
    {
        assert_eq!(bridge(&[joint]).unwrap_err(), GridError::BadJoint(joint));
    }
}
