//! From two locations to a route.

use glam::DVec3;

use super::search::{Searcher, with_searcher};
use super::sight::Sight;
use super::view::View;
use super::{Voxels, margin, snap};
use crate::budget::{Budget, Stop};
use crate::space::tighten::{Lines, tighten};
use crate::space::{Filter, Found, Location, Route, Search, Shape, bend};

/// Expansions allowed for finding that obstacles shut the goal in, before all that the start can reach is searched.
const POCKET_EXPANSIONS: usize = 4096;
/// Ever smaller pieces to follow spheres with, each tried only if the size before may have closed a gap.
const FINER_SCALES: [f64; 2] = [0.25, 0.0625];

/// How a search through the cells ended. Lines are clear, but not yet tight.
enum Trail {
    Complete(Vec<DVec3>),
    Partial(Vec<DVec3>),
    Unreachable,
    TooLong,
}

pub(super) fn find(voxels: &Voxels, search: &Search, filter: &Filter, budget: &mut Budget) -> Result<Found, Stop> {
    let Search { start, goal, .. } = *search;
    let connected = voxels.component(start) == voxels.component(goal);
    let end = match (connected, search.allow_partial) {
        (true, _) => Some(goal),
        (false, true) => snap::nearest_in_component(voxels, goal.point, voxels.component(start), budget)?,
        (false, false) => None,
    };
    let Some(end) = end else { return Ok(Found::Unreachable) };

    let sight = Sight::new(voxels, filter, margin::ROUTE);
    let direct = start.point.distance(end.point);
    let ends = [start.point, end.point];
    let simple = match sight.blocked_at(start.point, end.point, budget)? {
        None => (sight.cost(start.point, end.point) <= direct).then(|| ends.to_vec()),
        Some(fraction) if filter.avoid.is_empty() && search.max_length.is_none() => {
            bend::corner(&sight, ends, fraction, budget)?.map(|corner| vec![start.point, corner, end.point])
        }
        Some(_) => None,
    };
    let explore = |searcher: &mut Searcher, budget: &mut Budget| {
        Explorer { voxels, search, end, filter, searcher }.explore(budget)
    };
    let (complete, points) = match simple {
        Some(points) => (connected, points),
        None => match with_searcher(|searcher| explore(searcher, budget))? {
            Trail::Complete(points) => (connected, tighten(points, &sight, budget)?),
            Trail::Partial(points) => (false, tighten(points, &sight, budget)?),
            Trail::Unreachable => return Ok(Found::Unreachable),
            Trail::TooLong => return Ok(Found::TooLong),
        },
    };
    let route = Route { points: points.into_iter().map(|point| voxels.location(point)).collect(), links: Vec::new() };
    Ok(if complete { Found::Complete(route) } else { Found::Partial(route) })
}

/// A search through the cells from the start to `end`, which is in the same component.
struct Explorer<'a> {
    voxels: &'a Voxels,
    search: &'a Search,
    end: Location,
    filter: &'a Filter,
    searcher: &'a mut Searcher,
}

impl Explorer<'_> {
    fn explore(&mut self, budget: &mut Budget) -> Result<Trail, Stop> {
        let Self { voxels, search, end, filter, .. } = *self;
        let cells = |scale| View::new(voxels, filter, [search.start.point, end.point]).scaled(scale);
        let has_spheres = filter.obstacles().any(|shape| matches!(shape, Shape::Sphere(_)));
        let mut scale = 1.0;
        let mut trail = self.attempt(cells(1.0), search.allow_partial, budget)?;
        for finer in FINER_SCALES {
            if !has_spheres
                || matches!(trail, Trail::Complete(_))
                || !matches!(self.attempt(cells(scale).hopeful(), false, budget)?, Trail::Complete(_))
            {
                break;
            }
            (scale, trail) = (finer, self.attempt(cells(finer), search.allow_partial, budget)?);
        }
        Ok(trail)
    }

    fn attempt(&mut self, mut cells: View, allow_partial: bool, budget: &mut Budget) -> Result<Trail, Stop> {
        let Self { voxels, search, end, .. } = *self;
        let start = search.start;
        let searcher = &mut *self.searcher;
        let has_obstacles = self.filter.has_obstacles();
        let [first, last] = [start, end].map(|location| cells.locate(location.node as u32, location.point));
        // A partial route may end anywhere, so its leash says nothing about where it can go.
        let leash = search.max_length.filter(|_| !(allow_partial && has_obstacles));
        let search_forward = |searcher: &mut Searcher, cells: &mut View, limit, budget: &mut Budget| {
            searcher.begin(first, start.point, end.point);
            searcher.keep_within(leash);
            searcher.inform(voxels.landmark_distances(start, end), cells.surcharge(end.point));
            searcher.run_to(last, limit, cells, budget)
        };

        let patience = if has_obstacles && !allow_partial { POCKET_EXPANSIONS } else { usize::MAX };
        let mut arrived = search_forward(searcher, &mut cells, patience, budget)?;
        if arrived.is_none() {
            searcher.begin(last, end.point, start.point);
            if searcher.run_to(first, POCKET_EXPANSIONS, &mut cells, budget)? == Some(false) {
                return Ok(Trail::Unreachable);
            }
            arrived = search_forward(searcher, &mut cells, usize::MAX, budget)?;
        }

        let trace = |(cell, end)| searcher.trace(cell, end, &cells, voxels.margin);
        Ok(if arrived == Some(true) {
            Trail::Complete(trace((last, end.point)))
        } else if searcher.held_back {
            Trail::TooLong
        } else if allow_partial {
            let nearest = snap::nearest_among(searcher.reached(), &cells, voxels.margin, search.goal.point, |_| true);
            nearest.map(trace).map_or(Trail::Unreachable, Trail::Partial)
        } else {
            Trail::Unreachable
        })
    }
}
