//! From two requested points to a finished path: snap, search, shape, shorten, measure.

use glam::{DVec3, Vec3Swizzles};

use super::{sight, smooth, stop_short};
use crate::budget::{Budget, Interrupted, Stop, unless_exhausted};
use crate::collision::{Collision, CollisionError, Ignore};
use crate::space::{Filter, Found, Line, Link, Location, Route, Search, Snap, Space, Surface};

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
    /// Fills [`Path::surfaces`], and adds a point wherever the surface changes.
    pub with_surfaces: bool,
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
            with_surfaces: false,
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
    /// One for each segment, if they were asked for.
    pub surfaces: Vec<Surface>,
    /// The 3D length of `points`.
    pub length: f64,
    /// Where the start was moved to, if it snapped.
    pub start: Option<DVec3>,
    /// Where the goal was moved to, if it snapped.
    pub goal: Option<DVec3>,
}

impl Path {
    pub(super) fn empty(outcome: PathOutcome) -> Self {
        Self {
            outcome,
            points: Vec::new(),
            links: Vec::new(),
            surfaces: Vec::new(),
            length: 0.0,
            start: None,
            goal: None,
        }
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

/// Answers `query`, as one query of `budget`. The goal is in sight where it can be walked to in a straight line.
pub fn find_path(
    space: &dyn Space,
    query: &PathQuery,
    filter: &Filter,
    budget: &mut Budget,
) -> Result<Path, Interrupted> {
    find(space, query, filter, budget, |from, goal, budget| sight::sees(space, from, goal, filter, budget))
}

/// As [`find_path`], but the goal is in sight where no solid lies between points `eye_height` above the two.
pub fn find_path_by_sight(
    space: &dyn Space,
    query: &PathQuery,
    filter: &Filter,
    (collision, eye_height): (&Collision, f64),
    budget: &mut Budget,
) -> Result<Path, CollisionError> {
    let eye = |at: Location| at.point + DVec3::Y * eye_height;
    find(space, query, filter, budget, |from, goal, budget| {
        Ok(collision.first_hit(eye(from), eye(goal), Ignore::default(), budget)?.is_none())
    })
}

fn find<E: From<Interrupted>>(
    space: &dyn Space,
    query: &PathQuery,
    filter: &Filter,
    budget: &mut Budget,
    sees: impl Fn(Location, Location, &mut Budget) -> Result<bool, E>,
) -> Result<Path, E> {
    if query.shape == PathShape::Direct {
        return Ok(Path::direct(query));
    }
    budget.start_query();
    space.prefetch_snaps([query.start, query.goal], &query.snap);
    let (mut start, mut goal) = (None, None);
    let mut attempt = || {
        start = space.snap(query.start, &query.snap, filter, None, budget)?;
        goal = snap_goal(space, query.goal, &query.snap, filter, start, budget)?;
        route(space, query, start, goal, filter, budget)
    };
    let (outcome, mut route) = unless_exhausted(attempt())?.unwrap_or((PathOutcome::BudgetExceeded, Route::default()));
    if outcome == PathOutcome::Complete && query.stop_distance > 0.0 {
        stop_short::shorten(space, &mut route, query, filter, budget, sees)?;
    }
    let surfaces = if query.with_surfaces { mark_surfaces(space, &mut route, filter, budget)? } else { Vec::new() };
    let path = measured(query, outcome, route, surfaces);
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

/// The whole path between ends that have been snapped, or failed to.
pub fn between(
    space: &dyn Space,
    query: &PathQuery,
    start: Option<Location>,
    goal: Option<Location>,
    filter: &Filter,
    budget: &mut Budget,
) -> Result<Path, Stop> {
    route(space, query, start, goal, filter, budget).map(|(outcome, route)| measured(query, outcome, route, Vec::new()))
}

/// The route has no points unless the outcome is complete or partial.
fn route(
    space: &dyn Space,
    query: &PathQuery,
    start: Option<Location>,
    goal: Option<Location>,
    filter: &Filter,
    budget: &mut Budget,
) -> Result<(PathOutcome, Route), Stop> {
    let Some(start) = start else { return Ok((PathOutcome::StartOffMap, Route::default())) };
    let Some(goal) = goal else { return Ok((PathOutcome::GoalOffMap, Route::default())) };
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
        Found::Unreachable => return Ok((PathOutcome::Unreachable, Route::default())),
        Found::TooLong => return Ok((PathOutcome::TooLong, Route::default())),
    };
    if query.shape == PathShape::Smooth {
        route = smooth::round_corners(space, &route, filter, budget)?;
    }
    Ok((outcome, route))
}

/// Splits the segments of `route` where the surface changes, and returns the surface of each.
fn mark_surfaces(
    space: &dyn Space,
    route: &mut Route,
    filter: &Filter,
    budget: &mut Budget,
) -> Result<Vec<Surface>, Interrupted> {
    let mut marked = Route { points: route.points.first().copied().into_iter().collect(), links: Vec::new() };
    let mut surfaces = Vec::new();
    for (segment, pair) in route.points.windows(2).enumerate() {
        budget.tick(1)?;
        let stretches = match route.link_at(segment) {
            Some(Link { surface, .. }) => {
                marked.links.push(Link { segment: surfaces.len(), surface });
                vec![(surface, pair[1])]
            }
            None => space.surfaces_along(pair[0], pair[1], filter, budget)?,
        };
        surfaces.extend(stretches.iter().map(|stretch| stretch.0));
        let changes = &stretches[..stretches.len().saturating_sub(1)];
        marked.points.extend(changes.iter().map(|&(_, change)| onto_segment(change, pair[0].point, pair[1].point)));
        marked.points.push(pair[1]);
    }
    *route = marked;
    Ok(surfaces)
}

/// Takes the segment's height and not the ground's, so that the path's shape and length stay as they are.
fn onto_segment(at: Location, from: DVec3, to: DVec3) -> Location {
    let share = at.point.xz().distance(from.xz()) / to.xz().distance(from.xz()).max(f64::MIN_POSITIVE);
    Location { point: at.point.with_y(from.y + (to.y - from.y) * share.min(1.0)), ..at }
}

fn measured(query: &PathQuery, outcome: PathOutcome, route: Route, surfaces: Vec<Surface>) -> Path {
    let length = route.length();
    if query.is_too_long(length) {
        return Path::empty(PathOutcome::TooLong);
    }
    let points = route.points.iter().map(|location| location.point).collect();
    Path { points, links: route.links, surfaces, length, ..Path::empty(outcome) }
}
