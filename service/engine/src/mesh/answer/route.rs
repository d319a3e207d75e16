//! From two locations to a route: which searches to run, and the points that describe what they find.

use std::cell::RefCell;

use glam::Vec3Swizzles;

use crate::budget::{Budget, Interrupted, Stop};
use crate::geometry::plan_distance;
use crate::mesh::answer::corridor::{Corridor, Tightening};
use crate::mesh::answer::profile::Profile;
use crate::mesh::answer::snap;
use crate::mesh::answer::waterline::Waterline;
use crate::mesh::cells::{Portal, Way};
use crate::mesh::hierarchy::{Hierarchy, Metric, Potentials, Router};
use crate::mesh::search::Ends;
use crate::mesh::search::astar::{Outcome, Query, Searcher};
use crate::mesh::search::exact::Exact;
use crate::mesh::search::guide::Guide;
use crate::mesh::search::landmarks::Landmarks;
use crate::mesh::search::reach::Reach;
use crate::mesh::view::footprint;
use crate::mesh::view::{Spot, View};
use crate::mesh::{Index, Mesh};
use crate::space::{Filter, Found, Line, Link, Location, Route, Search};

/// Searches with and without the index can pick different routes, whose lengths are well within this ratio.
const CLOSE_CALL: f64 = 1.25;

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

#[derive(Debug, Default)]
struct Scratch {
    exact: Exact,
    searcher: Searcher,
    router: Router,
    portals: Vec<Portal>,
    corridor: Corridor,
    profile: Profile,
}

/// With a `waterline`, deep water is crossed at its surface. The ends of `search` are on the ground all the same.
pub(crate) fn find(
    mesh: &Mesh,
    waterline: Option<Waterline>,
    search: &Search,
    filter: &Filter,
    budget: &mut Budget,
) -> Result<Found, Stop> {
    // Most shapes are nowhere near the route, and then need not be carved.
    let mut found = find_on(&View::plain(mesh, filter), waterline, search, filter, budget)?;
    let must_carve = match &found {
        Found::Complete(route) | Found::Partial(route) => passes_shapes(mesh, route, filter),
        Found::TooLong => search.allow_partial && !filter.avoid.is_empty(),
        Found::Unreachable => false,
    };
    if must_carve {
        found = find_on(&View::carved(mesh, filter, mesh.bounds, budget)?, waterline, search, filter, budget)?;
    }
    // A route that fitted its leash before the index was ready must still be found.
    if let (Found::Complete(route) | Found::Partial(route), Some(leash)) = (&found, search.max_length)
        && route.length() > leash
        && route.length() <= leash * CLOSE_CALL
        && !search.repeatable
        && matches!(mesh.index.get(), Some(Index::Landmarks(_)))
    {
        return find(mesh, waterline, &Search { repeatable: true, ..*search }, filter, budget);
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

fn find_on(
    view: &View,
    waterline: Option<Waterline>,
    search: &Search,
    filter: &Filter,
    budget: &mut Budget,
) -> Result<Found, Stop> {
    let Some(start) = view.spot_of(search.start) else { return Ok(Found::Unreachable) };
    let mesh = view.mesh;
    let attempt = |goal: Spot, budget: &mut Budget| {
        SCRATCH.with_borrow_mut(|scratch| scratch.route(&Job { view, waterline, start, goal, search, filter }, budget))
    };
    let [from, to] = [search.start, search.goal].map(|end| mesh.cells.component(end.node as u32));
    let goal = view.spot_of(search.goal).filter(|_| mesh.components.leads(from, to));
    let found = goal.map_or(Ok(Found::Unreachable), |goal| attempt(goal, budget))?;
    if !search.allow_partial || matches!(found, Found::Complete(_)) {
        return Ok(found);
    }
    let mut reach = Reach::new(view, search.start);
    if let (Found::TooLong, Some(goal)) = (&found, goal)
        && reach.includes(view, goal.cell, budget)?
    {
        return Ok(found);
    }
    let nearest = snap::nearest_reachable(view, search.goal.point, &mut reach, budget)?;
    Ok(match attempt(nearest.unwrap_or(start), budget)? {
        Found::Complete(route) => Found::Partial(route),
        other => other,
    })
}

/// One route to find.
struct Job<'a> {
    view: &'a View<'a>,
    waterline: Option<Waterline<'a>>,
    start: Spot,
    goal: Spot,
    search: &'a Search,
    filter: &'a Filter,
}

impl Job<'_> {
    fn index(&self) -> Option<&Index> {
        self.view.mesh.index.get().filter(|_| !self.search.repeatable)
    }

    fn fits_leash(&self, route: &Route) -> bool {
        self.search.max_length.is_none_or(|leash| route.length() <= leash)
    }
}

impl Scratch {
    fn route(&mut self, job: &Job, budget: &mut Budget) -> Result<Found, Stop> {
        let &Job { view, start, goal, search, .. } = job;
        let apart = plan_distance(start.point, goal.point);
        if search.max_length.is_some_and(|leash| apart > leash) {
            return Ok(Found::TooLong);
        }
        if self.corridor.lay_straight(view, [start, goal], view.cheapest(), budget)? {
            let mut writer = Writer::new(job, &mut self.profile);
            writer.walk(&self.corridor, goal, budget)?;
            return Ok(Found::Complete(writer.route));
        }
        let limit = view.mesh.thresholds.exact_length.min(search.max_length.unwrap_or(f64::MAX));
        let ends = Ends::new(start, goal);
        if apart < limit && self.exact.search(view, ends, limit, &mut self.portals, budget)? {
            ends.orient(&mut self.portals);
            return Ok(Found::Complete(self.write(job, Tightening::KinksOnly, budget)?));
        }

        // Asked first, since a zone's hierarchy can become ready at any moment.
        let has_local_costs = view.has_local_costs();
        let hierarchy = view.hierarchy().filter(|_| !search.repeatable);
        let metric = hierarchy.and_then(|hierarchy| hierarchy.metric(&view.costs));
        let metric = metric.as_deref();
        let guide = hierarchy.map(|hierarchy| (hierarchy, metric));
        // A leash makes a far goal cheap to refuse, unless the whole search is cheap anyway.
        let mut leashed = None;
        if search.max_length.is_some() && (metric.is_none() || has_local_costs) {
            match self.astar(job, guide, search.max_length, budget)? {
                Outcome::Unreachable => return Ok(Found::Unreachable),
                Outcome::TooLong => return Ok(Found::TooLong),
                Outcome::Found { was_held_back } => {
                    let route = self.write(job, Tightening::Revised, budget)?;
                    if !was_held_back && (hierarchy.is_none() || has_local_costs) {
                        return Ok(Found::Complete(route));
                    }
                    leashed = Some(route);
                }
            }
        }

        // The answer is the route that there would be without a leash, so that a leash never denies one.
        let hierarchy = hierarchy.filter(|_| !has_local_costs);
        let tightening = if hierarchy.is_some() { Tightening::RevisedTwice } else { Tightening::Revised };
        let found = match hierarchy {
            Some(hierarchy) => self.router.search(hierarchy, metric, view, [start, goal], &mut self.portals, budget),
            None => self.astar(job, guide, None, budget).map(|outcome| outcome != Outcome::Unreachable),
        };
        let route = match found {
            Ok(true) => self.write(job, tightening, budget)?,
            Ok(false) => return Ok(Found::Unreachable),
            Err(stop) => return leashed.filter(|_| stop == Stop::Exhausted).map(Found::Complete).ok_or(stop),
        };
        if job.fits_leash(&route) || !view.has_uneven_costs() {
            return Ok(Found::Complete(route));
        }
        // The cheapest route is too long, but a dearer one may not be.
        if leashed.is_none() && matches!(self.astar(job, guide, search.max_length, budget)?, Outcome::Found { .. }) {
            leashed = Some(self.write(job, Tightening::Revised, budget)?);
        }
        Ok(Found::Complete(leashed.unwrap_or(route)))
    }

    fn astar(
        &mut self,
        job: &Job,
        hierarchy: Option<(&Hierarchy, Option<&Metric>)>,
        leash: Option<f64>,
        budget: &mut Budget,
    ) -> Result<Outcome, Stop> {
        let view = job.view;
        let ends = Ends::new(job.start, job.goal);
        let Ends { start, goal, barred } = ends;
        let guide = match (job.index(), hierarchy) {
            (Some(Index::Landmarks(tables)), _) => {
                Landmarks::distances_of(tables, view, goal).map_or(Guide::None, Guide::Landmarks)
            }
            (_, Some((hierarchy, metric))) => Guide::Hierarchy(Potentials::new(
                hierarchy,
                metric,
                view,
                (goal, barred),
                &mut self.router.potentials,
                budget,
            )?),
            _ => Guide::None,
        };
        let outcome =
            self.searcher.search(&Query { view, start, goal, barred, leash }, guide, &mut self.portals, budget)?;
        if matches!(outcome, Outcome::Found { .. }) {
            ends.orient(&mut self.portals);
        }
        Ok(outcome)
    }

    /// The route through `portals`.
    fn write(&mut self, job: &Job, tightening: Tightening, budget: &mut Budget) -> Result<Route, Interrupted> {
        let view = job.view;
        let mut writer = Writer::new(job, &mut self.profile);
        let mut from = job.start;
        let mut portals = &self.portals[..];
        loop {
            let (walked, rest) = portals.split_at(portals.iter().take_while(|portal| portal.way == Way::Edge).count());
            let cell = walked.last().map_or(from.cell, |portal| portal.to);
            let to = rest.first().map_or(job.goal, |entry| Spot { cell, point: view.vertex(entry.left) });
            self.corridor.lay(view, [from, to], walked, tightening, budget)?;
            writer.walk(&self.corridor, to, budget)?;
            let [entry, exit, onward @ ..] = rest else { return Ok(writer.route) };
            (from, portals) = (Spot { cell: exit.to, point: view.vertex(exit.left) }, onward);
            writer.jump(entry.to, from);
        }
    }
}

/// Adds points to a route.
struct Writer<'a> {
    view: &'a View<'a>,
    waterline: Option<Waterline<'a>>,
    line: Line,
    filter: &'a Filter,
    profile: &'a mut Profile,
    route: Route,
}

impl<'a> Writer<'a> {
    fn new(job: &Job<'a>, profile: &'a mut Profile) -> Self {
        let mut route = Route { points: Vec::with_capacity(16), links: Vec::new() };
        route.points.push(job.view.location(job.start));
        Self { view: job.view, waterline: job.waterline, line: job.search.line, filter: job.filter, profile, route }
    }

    fn jump(&mut self, connection: u32, landing: Spot) {
        let surface = self.view.mesh.cells.area_type(connection).surface;
        self.route.links.push(Link { segment: self.route.points.len() - 1, surface });
        self.route.points.push(self.view.location(landing));
    }

    /// Follows the corridor's line, from the route's last point to `end`.
    fn walk(&mut self, corridor: &Corridor, end: Spot, budget: &mut Budget) -> Result<(), Interrupted> {
        let view = self.view;
        let mesh = self.view.mesh;
        let points = &mut self.route.points;
        if let (Some(waterline), Some(first)) = (self.waterline, points.last_mut()) {
            *first = waterline.afloat(*first, budget)?;
        }
        for (index, pair) in corridor.bends.windows(2).enumerate() {
            let corner = || Spot { cell: corridor.cell(pair[1].after), point: view.vertex(pair[1].vertex) };
            let to = view.location(if index + 2 == corridor.bends.len() { end } else { corner() });
            let last = points.len() - 1;
            if points[last].point == to.point {
                continue;
            }
            let polygons = (pair[0].after..=pair[1].first).map(|step| view.source(corridor.cell(step)));
            let is_wet = |waterline: &Waterline| {
                polygons
                    .clone()
                    .chain([points[last].node as u32, to.node as u32])
                    .any(|polygon| waterline.is_wet(polygon))
            };
            if let Some(waterline) = self.waterline.filter(is_wet) {
                let ground = mesh.cells.on_ground(points[last].node as u32, points[last].point.xz());
                self.profile.survey(mesh, [Location { point: ground, ..points[last] }, to], polygons, budget)?;
                let is_exact = self.line == Line::Surface || self.filter.has_obstacles();
                points.extend(self.profile.afloat(
                    waterline,
                    if is_exact { mesh.surface_tolerance } else { f64::INFINITY },
                    budget,
                )?);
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
