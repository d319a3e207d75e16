//! From two locations to a route: which searches to run, and the points that describe what they find.

use std::cell::RefCell;

use super::cells::{Portal, Way};
use super::corridor::Corridor;
use super::ground::{Ground, Spot};
use super::profile::Profile;
use super::reach::Reach;
use super::search::{Outcome, Query, Searcher};
use super::{Mesh, footprint, snap};
use crate::budget::{Budget, Interrupted, Stop};
use crate::geometry::plan_distance;
use crate::space::{Filter, Found, Line, Link, Location, Route, Search};

/// Searches with and without the index can pick different routes, whose lengths are well within this ratio.
const CLOSE_CALL: f64 = 1.25;

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

#[derive(Debug, Default)]
struct Scratch {
    searcher: Searcher,
    portals: Vec<Portal>,
    corridor: Corridor,
    profile: Profile,
}

pub(super) fn find(mesh: &Mesh, search: &Search, filter: &Filter, budget: &mut Budget) -> Result<Found, Stop> {
    // Most shapes are nowhere near the route, and then need not be carved.
    let mut found = find_on(&Ground::plain(mesh, filter), search, filter, budget)?;
    let must_carve = match &found {
        Found::Complete(route) | Found::Partial(route) => passes_shapes(mesh, route, filter),
        Found::TooLong => search.allow_partial && !filter.avoid.is_empty(),
        Found::Unreachable => false,
    };
    if must_carve {
        found = find_on(&Ground::carved(mesh, filter, mesh.bounds, budget)?, search, filter, budget)?;
    }
    // A route that fitted its leash before the index was ready must still be found.
    if let (Found::Complete(route) | Found::Partial(route), Some(leash)) = (&found, search.max_length)
        && route.length() > leash
        && route.length() <= leash * CLOSE_CALL
        && !search.repeatable
        && mesh.index.get().is_some()
    {
        return find(mesh, &Search { repeatable: true, ..*search }, filter, budget);
    }
    Ok(found)
}

/// Whether `route` comes near any of the filter's shapes in plan view.
fn passes_shapes(mesh: &Mesh, route: &Route, filter: &Filter) -> bool {
    filter.avoid.iter().any(|avoid| {
        let column = snap::column(avoid.shape.bounds().grown(footprint::margin(mesh)));
        route.points.windows(2).any(|pair| column.clip(pair[0].point.with_y(0.0), pair[1].point.with_y(0.0)).is_some())
    })
}

fn find_on(ground: &Ground, search: &Search, filter: &Filter, budget: &mut Budget) -> Result<Found, Stop> {
    let Some(start) = ground.spot_of(search.start) else { return Ok(Found::Unreachable) };
    let mesh = ground.mesh;
    let attempt = |goal: Spot, budget: &mut Budget| {
        SCRATCH.with_borrow_mut(|scratch| scratch.route(ground, [start, goal], search, filter, budget))
    };
    let [from, to] = [search.start, search.goal].map(|end| mesh.cells.island(end.node as u32));
    let goal = ground.spot_of(search.goal).filter(|_| mesh.islands.leads(from, to));
    let found = goal.map_or(Ok(Found::Unreachable), |goal| attempt(goal, budget))?;
    if !search.allow_partial || matches!(found, Found::Complete(_)) {
        return Ok(found);
    }
    let mut reach = Reach::new(ground, search.start);
    if let (Found::TooLong, Some(goal)) = (&found, goal)
        && reach.includes(ground, goal.cell, budget)?
    {
        return Ok(found);
    }
    let nearest = snap::nearest_reachable(ground, search.goal.point, &mut reach, budget)?;
    Ok(match attempt(nearest.unwrap_or(start), budget)? {
        Found::Complete(route) => Found::Partial(route),
        other => other,
    })
}

impl Scratch {
    fn route(
        &mut self,
        ground: &Ground,
        [start, goal]: [Spot; 2],
        search: &Search,
        filter: &Filter,
        budget: &mut Budget,
    ) -> Result<Found, Stop> {
        if search.max_length.is_some_and(|leash| plan_distance(start.point, goal.point) > leash) {
            return Ok(Found::TooLong);
        }
        let mut route = Route { points: Vec::with_capacity(16), links: Vec::new() };
        route.points.push(ground.location(start));
        let mut writer = Writer { ground, line: search.line, filter, profile: &mut self.profile, route };
        if self.corridor.lay_straight(ground, [start, goal], ground.cheapest(), budget)? {
            writer.walk(&self.corridor, goal, budget)?;
            return Ok(Found::Complete(writer.route));
        }

        let index = ground.mesh.index.get().filter(|_| !search.repeatable);
        let landmarks = index.map_or(ground.mesh.first_landmarks.as_slice(), Vec::as_slice);
        let query = Query { ground, start, goal, landmarks, leash: search.max_length };
        match self.searcher.search(&query, &mut self.portals, budget)? {
            Outcome::Found => {}
            Outcome::Unreachable => return Ok(Found::Unreachable),
            Outcome::TooLong => return Ok(Found::TooLong),
        }

        let (mut from, mut portals) = (start, &self.portals[..]);
        loop {
            let (walked, rest) = portals.split_at(portals.iter().take_while(|portal| portal.way == Way::Edge).count());
            let cell = walked.last().map_or(from.cell, |portal| portal.to);
            let to = rest.first().map_or(goal, |entry| Spot { cell, point: ground.vertex(entry.left) });
            self.corridor.lay(ground, [from, to], walked, budget)?;
            writer.walk(&self.corridor, to, budget)?;
            let [entry, exit, onward @ ..] = rest else { return Ok(Found::Complete(writer.route)) };
            (from, portals) = (Spot { cell: exit.to, point: ground.vertex(exit.left) }, onward);
            writer.jump(entry.to, from);
        }
    }
}

/// Adds points to a route.
struct Writer<'a> {
    ground: &'a Ground<'a>,
    line: Line,
    filter: &'a Filter,
    profile: &'a mut Profile,
    route: Route,
}

impl Writer<'_> {
    fn jump(&mut self, connection: u32, landing: Spot) {
        let surface = self.ground.mesh.cells.terrain(connection).surface;
        self.route.links.push(Link { segment: self.route.points.len() - 1, surface });
        self.route.points.push(self.ground.location(landing));
    }

    /// Follows the corridor's line, from the route's last point to `end`.
    fn walk(&mut self, corridor: &Corridor, end: Spot, budget: &mut Budget) -> Result<(), Interrupted> {
        let (ground, mesh, points) = (self.ground, self.ground.mesh, &mut self.route.points);
        for (index, pair) in corridor.bends.windows(2).enumerate() {
            let corner = || Spot { cell: corridor.cell(pair[1].after), point: ground.vertex(pair[1].vertex) };
            let to = ground.location(if index + 2 == corridor.bends.len() { end } else { corner() });
            let last = points.len() - 1;
            if points[last].point == to.point {
                continue;
            }
            // The ground keeps clear of obstacles, but a chord over a dip or through a hill may not.
            let strays = |points: &[Location]| {
                let enters = |pair: &[Location]| {
                    self.filter.obstacles().any(|shape| shape.clip(pair[0].point, pair[1].point).is_some())
                };
                points.windows(2).any(enters)
            };
            if self.line != Line::Surface && !strays(&[points[last], to]) {
                points.push(to);
                continue;
            }
            let polygons = (pair[0].after..=pair[1].first).map(|step| ground.source(corridor.cell(step)));
            self.profile.survey(mesh, [points[last], to], polygons, budget)?;
            for tolerance in [mesh.surface_tolerance, mesh.surface_tolerance / 8.0, 1e-6] {
                points.truncate(last + 1);
                points.extend(self.profile.simplified(tolerance));
                if !strays(&points[last..]) {
                    break;
                }
            }
        }
        Ok(())
    }
}
