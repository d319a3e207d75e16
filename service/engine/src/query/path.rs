//! From two requested points to a finished path: snap, search, shape, shorten, measure.

use glam::DVec3;

use super::{smooth, stop_short};
use crate::budget::{Budget, Interrupted, Stop, unless_exhausted};
use crate::space::{Filter, Found, Line, Link, Location, Route, Search, Snap, Space};

/// Which points describe a path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PathShape {
    /// See [`Line::Straight`].
    #[default]
    Straight,
    /// See [`Line::Grid`].
    Grid,
    /// See [`Line::Surface`].
    Surface,
    /// Corners rounded where the rounded line is still clear.
    Smooth,
    /// The start and the goal as given, with no search and no check.
    Direct,
}

/// How a path query ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PathOutcome {
    /// The path reaches the goal, or stops short as asked.
    Complete,
    /// The path ends at the reachable point nearest the goal.
    Partial,
    /// No path exists.
    Unreachable,
    /// Nothing usable is within the snap of the start.
    StartOffMap,
    /// Nothing usable is within the snap of the goal.
    GoalOffMap,
    /// The path is longer than the leash.
    TooLong,
    /// The search gave up. A path may exist.
    BudgetExceeded,
}

/// One request for a path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PathQuery {
    /// Where the agent is.
    pub start: DVec3,
    /// Where it wants to be.
    pub goal: DVec3,
    /// How far either may be moved.
    pub snap: Snap,
    /// Which points to return.
    pub shape: PathShape,
    /// See [`Search::allow_partial`].
    pub allow_partial: bool,
    /// Ends a complete path this far along it from the goal.
    pub stop_distance: f64,
    /// Goes on past the stop distance until the goal is in sight.
    pub stop_needs_sight: bool,
    /// The longest path to return.
    pub max_length: Option<f64>,
    /// See [`Search::repeatable`].
    pub repeatable: bool,
}

impl PathQuery {
    /// A plain query for corners.
    pub fn new(start: DVec3, goal: DVec3, snap: Snap) -> Self {
        Self {
            start,
            goal,
            snap,
            shape: PathShape::Straight,
            allow_partial: false,
            stop_distance: 0.0,
            stop_needs_sight: false,
            max_length: None,
            repeatable: false,
        }
    }

    /// Judged as the caller sees lengths, so that a path fits a leash of its own reported length.
    fn is_too_long(&self, length: f64) -> bool {
        self.max_length.is_some_and(|leash| length as f32 > leash as f32)
    }
}

/// The answer to a [`PathQuery`].
#[derive(Clone, Debug, PartialEq)]
pub struct Path {
    /// How it ended.
    pub outcome: PathOutcome,
    /// Empty unless the outcome is complete or partial.
    pub points: Vec<DVec3>,
    /// The segments that are not walked.
    pub links: Vec<Link>,
    /// The 3D length of `points`.
    pub length: f64,
    /// Where the start was moved to, if it snapped.
    pub start: Option<DVec3>,
    /// Where the goal was moved to, if it snapped.
    pub goal: Option<DVec3>,
}

impl Path {
    pub(super) fn empty(outcome: PathOutcome) -> Self {
        Self { outcome, points: Vec::new(), links: Vec::new(), length: 0.0, start: None, goal: None }
    }

    /// The answer for [`PathShape::Direct`], which needs no space.
    pub fn direct(query: &PathQuery) -> Self {
        let length = (query.start.distance(query.goal) - query.stop_distance).max(0.0);
        let path = if query.is_too_long(length) {
            Self::empty(PathOutcome::TooLong)
        } else {
            let mut points = vec![query.start];
            if query.stop_distance == 0.0 {
                points.push(query.goal);
            } else if length > 0.0 {
                points.push(query.start.move_towards(query.goal, length));
            }
            Self { points, length, ..Self::empty(PathOutcome::Complete) }
        };
        Self { start: Some(query.start), goal: Some(query.goal), ..path }
    }
}

/// Answers `query`, as one query of `budget`.
pub fn find_path(
    space: &dyn Space,
    query: &PathQuery,
    filter: &Filter,
    budget: &mut Budget,
) -> Result<Path, Interrupted> {
    if query.shape == PathShape::Direct {
        return Ok(Path::direct(query));
    }
    budget.start_query();
    let (mut start, mut goal) = (None, None);
    let mut attempt = || {
        start = space.snap(query.start, &query.snap, filter, None, budget)?;
        goal = snap_goal(space, query.goal, &query.snap, filter, start, budget)?;
        between(space, query, start, goal, filter, budget)
    };
    let path = or_budget_exceeded(attempt())?;
    Ok(Path { start: start.map(|start| start.point), goal: goal.map(|goal| goal.point), ..path })
}

pub(super) fn or_budget_exceeded(result: Result<Path, Stop>) -> Result<Path, Interrupted> {
    Ok(unless_exhausted(result)?.unwrap_or_else(|| Path::empty(PathOutcome::BudgetExceeded)))
}

/// A goal of unknown height takes a floor that the start can reach, if there is one.
pub(crate) fn snap_goal(
    space: &dyn Space,
    goal: DVec3,
    snap: &Snap,
    filter: &Filter,
    start: Option<Location>,
    budget: &mut Budget,
) -> Result<Option<Location>, Stop> {
    let nearest = space.snap(goal, snap, filter, None, budget)?;
    let (true, Some(nearest), Some(_)) = (snap.ignore_height, nearest, start) else { return Ok(nearest) };
    // With a single floor there is nothing to choose, and a goal behind a wall must stay behind it.
    if space.heights(nearest.point).len() < 2 {
        return Ok(Some(nearest));
    }
    Ok(space.snap(goal, snap, filter, start, budget)?.or(Some(nearest)))
}

/// The path between ends that have been snapped, or failed to.
pub(super) fn between(
    space: &dyn Space,
    query: &PathQuery,
    start: Option<Location>,
    goal: Option<Location>,
    filter: &Filter,
    budget: &mut Budget,
) -> Result<Path, Stop> {
    let Some(start) = start else { return Ok(Path::empty(PathOutcome::StartOffMap)) };
    let Some(goal) = goal else { return Ok(Path::empty(PathOutcome::GoalOffMap)) };
    let search = Search {
        start,
        goal,
        line: match query.shape {
            PathShape::Grid => Line::Grid,
            PathShape::Surface => Line::Surface,
            PathShape::Straight | PathShape::Smooth | PathShape::Direct => Line::Straight,
        },
        allow_partial: query.allow_partial,
        max_length: query.max_length.map(|leash| leash * (1.0 + f64::from(f32::EPSILON)) + query.stop_distance),
        repeatable: query.repeatable,
    };
    let (outcome, mut route) = match space.search(&search, filter, budget)? {
        Found::Complete(route) => (PathOutcome::Complete, route),
        Found::Partial(route) => (PathOutcome::Partial, route),
        Found::Unreachable => return Ok(Path::empty(PathOutcome::Unreachable)),
        Found::TooLong => return Ok(Path::empty(PathOutcome::TooLong)),
    };
    if query.shape == PathShape::Smooth {
        route = smooth::round_corners(space, &route, filter, budget)?;
    }
    if outcome == PathOutcome::Complete && query.stop_distance > 0.0 {
        stop_short::shorten(space, &mut route, query, filter, budget)?;
    }
    let length = route.length();
    if query.is_too_long(length) {
        return Ok(Path::empty(PathOutcome::TooLong));
    }
    let Route { points, links } = route;
    Ok(Path { points: points.iter().map(|location| location.point).collect(), links, length, ..Path::empty(outcome) })
}
