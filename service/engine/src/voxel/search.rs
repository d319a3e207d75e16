//! From two locations to a route.

use glam::DVec3;

use super::cells::Cells;
use super::front::{Front, with_front};
use super::sight::Sight;
use super::{Voxels, margin, nearest, tighten};
use crate::budget::{Budget, Stop};
use crate::space::{Filter, Found, Location, Route, Search};

/// Expansions allowed for finding that obstacles shut the goal in, before all that the start can reach is searched.
const POCKET_EXPANSIONS: usize = 4096;

/// How a search through the cells ended. Lines are clear, but not yet tight.
enum Trail {
    Complete(Vec<DVec3>),
    Partial(Vec<DVec3>),
    Unreachable,
    TooLong,
}

pub(super) fn search(voxels: &Voxels, search: &Search, filter: &Filter, budget: &mut Budget) -> Result<Found, Stop> {
    let Search { start, goal, .. } = *search;
    let connected = voxels.component(start) == voxels.component(goal);
    let end = match (connected, search.allow_partial) {
        (true, _) => Some(goal),
        (false, true) => nearest::in_component(voxels, goal.point, voxels.component(start), budget)?,
        (false, false) => None,
    };
    let Some(end) = end else { return Ok(Found::Unreachable) };

    let sight = Sight::new(voxels, filter, margin::ROUTE);
    let direct = start.point.distance(end.point);
    let trail = if sight.cost(start.point, end.point) <= direct && sight.is_clear(start.point, end.point, budget)? {
        Trail::Complete(vec![start.point, end.point])
    } else {
        with_front(|front| explore(voxels, search, end, filter, front, budget))?
    };
    let (complete, points) = match trail {
        Trail::Complete(points) => (connected, points),
        Trail::Partial(points) => (false, points),
        Trail::Unreachable => return Ok(Found::Unreachable),
        Trail::TooLong => return Ok(Found::TooLong),
    };
    let points = tighten::tighten(points, &sight, budget)?;
    let route = Route { points: points.into_iter().map(|point| voxels.location(point)).collect(), links: Vec::new() };
    Ok(if complete { Found::Complete(route) } else { Found::Partial(route) })
}

/// Searches the cells from the start to `end`, which is in the same component.
fn explore(
    voxels: &Voxels,
    search: &Search,
    end: Location,
    filter: &Filter,
    front: &mut Front,
    budget: &mut Budget,
) -> Result<Trail, Stop> {
    let (start, has_obstacles) = (search.start, filter.obstacles().next().is_some());
    let mut cells = Cells::new(voxels, filter, [start.point, end.point]);
    let [first, last] = [start, end].map(|location| cells.locate(location.node as u32, location.point));
    // A partial route may end anywhere, so its leash says nothing about where it can go.
    let leash = search.max_length.filter(|_| !(search.allow_partial && has_obstacles));
    let search_forward = |front: &mut Front, cells: &mut Cells, limit, budget: &mut Budget| {
        front.begin(first, start.point, end.point);
        front.keep_within(leash);
        front.follow(voxels.guide(start, end));
        front.run_to(last, limit, cells, budget)
    };

    let mut arrived =
        search_forward(front, &mut cells, if has_obstacles { POCKET_EXPANSIONS } else { usize::MAX }, budget)?;
    if arrived.is_none() {
        front.begin(last, end.point, start.point);
        if !search.allow_partial && front.run_to(first, POCKET_EXPANSIONS, &mut cells, budget)? == Some(false) {
            return Ok(Trail::Unreachable);
        }
        arrived = search_forward(front, &mut cells, usize::MAX, budget)?;
    }

    Ok(if arrived == Some(true) {
        Trail::Complete(front.trace(last, end.point, &cells, voxels.margin))
    } else if front.held_back {
        Trail::TooLong
    } else if search.allow_partial {
        let nearest = nearest::among(front.reached(), &cells, voxels.margin, search.goal.point, |_| true);
        nearest.map_or(Trail::Unreachable, |(cell, end)| Trail::Partial(front.trace(cell, end, &cells, voxels.margin)))
    } else {
        Trail::Unreachable
    })
}
