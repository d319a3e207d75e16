//! A space with links of its operator's own, such as lifts.
//!
//! They lie over the space, and are no part of it: a route is planned as a journey whose walks are the space's. So
//! grids and meshes take them alike, with their indexes as they are, and a real journey can leave them out.

use std::sync::Arc;

use glam::DVec3;

use super::{
    Filter, Floor, Found, Link, Location, Ray, Region, Route, Sampler, Search, Snap, Space, Surface, forward_to_inner,
};
use crate::budget::{Budget, Interrupted, Stop};
use crate::journey::{Crossing, Footing, Leg, Place, Planner, Walker};

/// What multiplies a teleport's length unless a filter says otherwise, as on EQEmu's meshes.
const TELEPORT_COST: f64 = 0.1;

/// One direction of a link.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PlacedLink {
    /// Where it is entered.
    pub from: Location,
    /// Where it is left.
    pub to: Location,
    /// Its kind.
    pub surface: Surface,
}

/// See the module.
pub struct Linked {
    inner: Arc<dyn Space>,
    links: Vec<PlacedLink>,
}

fn place(location: Location) -> Place {
    Place { map: 0, point: location.point, footing: Footing::On(location) }
}

impl Linked {
    /// The ends of `links` are locations of `inner`.
    pub fn new(inner: Arc<dyn Space>, links: Vec<PlacedLink>) -> Self {
        Self { inner, links }
    }

    /// The links that `filter` leaves, each with its cost.
    fn open(&self, filter: &Filter, budget: &mut Budget) -> Result<Vec<(PlacedLink, Crossing)>, Stop> {
        let is_plain = *filter == Filter::default();
        let mut open = Vec::with_capacity(self.links.len());
        for &link in self.links.iter().filter(|link| !filter.excludes(link.surface)) {
            budget.tick(1)?;
            let mut is_usable = |end: Location| {
                Ok::<_, Stop>(is_plain || self.inner.snap(end.point, &Snap::IN_PLACE, filter, None, budget)?.is_some())
            };
            if !is_usable(link.from)? || !is_usable(link.to)? {
                continue;
            }
            let [from, to] = [link.from.point, link.to.point];
            if link.surface == Surface::Teleport || !filter.bars(from, to, budget)? {
                let cost = link_cost(link.surface, [from, to], filter, budget)?;
                open.push((link, Crossing { from: place(link.from), to: place(link.to), cost }));
            }
        }
        Ok(open)
    }
}

fn link_cost(surface: Surface, [from, to]: [DVec3; 2], filter: &Filter, budget: &mut Budget) -> Result<f64, Stop> {
    Ok(match surface {
        Surface::Teleport => filter.cost(surface).unwrap_or(TELEPORT_COST) * from.distance(to),
        _ => filter.cost(surface).unwrap_or(1.0) * filter.weigh(from, to, budget)?,
    })
}

/// The length of a route of `space`, weighted by the filter's costs for surfaces and shapes.
fn walk_cost(space: &dyn Space, route: &Route, filter: &Filter, budget: &mut Budget) -> Result<f64, Stop> {
    let mut cost = 0.0;
    for (segment, pair) in route.points.windows(2).enumerate() {
        let (mut from, link) = (pair[0].point, route.link_at(segment));
        let pieces = match link {
            None if filter.least_cost().is_some() => space.surfaces_along(pair[0], pair[1], filter, budget)?,
            _ => vec![(link.map_or(Surface::Ground, |link| link.surface), pair[1])],
        };
        for (surface, end) in pieces {
            cost += filter.cost(surface).unwrap_or(1.0) * filter.weigh(from, end.point, budget)?;
            from = end.point;
        }
    }
    Ok(cost)
}

struct Stretches<'a> {
    space: &'a dyn Space,
    search: &'a Search,
    filter: &'a Filter,
    /// The walk from the start to the goal, which has been searched for already.
    direct: &'a Found,
    was_too_long: bool,
}

impl Walker for Stretches<'_> {
    type Walk = Arc<Route>;
    type Error = Stop;

    fn landings(&mut self, place: &Place, budget: &mut Budget) -> Result<Vec<Location>, Stop> {
        place.footing.landings(self.space, (place.point, false), self.filter, budget)
    }

    fn walk(&mut self, start: Location, to: &Place, budget: &mut Budget) -> Result<Option<(f64, Arc<Route>)>, Stop> {
        let Footing::On(goal) = to.footing else { return Ok(None) };
        let found = match (start, goal) == (self.search.start, self.search.goal) {
            true => self.direct.clone(),
            false => self.space.search(&Search { start, goal, ..*self.search }, self.filter, budget)?,
        };
        self.was_too_long |= found == Found::TooLong;
        let Found::Complete(route) = found else { return Ok(None) };
        Ok(Some((walk_cost(self.space, &route, self.filter, budget)?, Arc::new(route))))
    }
}

fn join(legs: &[Leg<Arc<Route>>], links: &[(PlacedLink, Crossing)]) -> Route {
    let mut route = Route::default();
    for leg in legs {
        let crossing;
        let part = match leg {
            Leg::Walk(walk) => walk,
            &Leg::Crossing(index) => {
                let PlacedLink { from, to, surface } = links[index].0;
                crossing = Route { points: vec![from, to], links: vec![Link { segment: 0, surface }] };
                &crossing
            }
        };
        route.points.pop_if(|last| part.points.first().is_some_and(|first| first.point == last.point));
        route.links.extend(part.links.iter().map(|link| Link { segment: route.points.len() + link.segment, ..*link }));
        route.points.extend(&part.points);
    }
    route
}

impl Space for Linked {
    forward_to_inner!();

    fn memory_bytes(&self) -> usize {
        self.inner.memory_bytes() + size_of_val(&*self.links)
    }

    fn surfaces(&self) -> Vec<Surface> {
        let own = self.inner.surfaces();
        let is_there =
            |surface: &Surface| own.contains(surface) || self.links.iter().any(|link| link.surface == *surface);
        Surface::ALL.into_iter().filter(is_there).collect()
    }

    fn links(&self) -> Vec<PlacedLink> {
        [self.inner.links(), self.links.clone()].concat()
    }

    fn floor_under(&self, point: DVec3) -> Option<Floor> {
        self.inner.floor_under(point)
    }

    fn snap(
        &self,
        point: DVec3,
        snap: &Snap,
        filter: &Filter,
        reachable_from: Option<Location>,
        budget: &mut Budget,
    ) -> Result<Option<Location>, Stop> {
        let Some(from) = reachable_from else { return self.inner.snap(point, snap, filter, None, budget) };
        let (mut links, mut landings, mut best) = (self.open(filter, budget)?, vec![from], None::<Location>);
        while let Some(landing) = landings.pop() {
            let found = self.inner.snap(point, snap, filter, Some(landing), budget)?;
            best = best
                .into_iter()
                .chain(found)
                .min_by(|a, b| a.point.distance(point).total_cmp(&b.point.distance(point)));
            for entry @ (link, _) in std::mem::take(&mut links) {
                match self.inner.snap(link.from.point, &Snap::IN_PLACE, filter, Some(landing), budget)? {
                    Some(_) => landings.push(link.to),
                    None => links.push(entry),
                }
            }
        }
        Ok(best)
    }

    fn search(&self, wanted: &Search, filter: &Filter, budget: &mut Budget) -> Result<Found, Stop> {
        let search = &Search { allow_partial: false, ..*wanted };
        let direct = self.inner.search(search, filter, budget)?;
        budget.tick(self.links.len() as u32 / 8)?;
        let nearest = |end: Location, own: fn(&PlacedLink) -> Location| {
            self.links.iter().map(|link| own(link).point.distance(end.point)).fold(f64::INFINITY, f64::min)
        };
        let least = nearest(search.start, |link| link.from) + nearest(search.goal, |link| link.to);
        let rate = filter.least_cost().map_or(1.0, |cost| cost.min(1.0));
        if let Found::Complete(route) = &direct
            && walk_cost(&*self.inner, route, filter, budget)? <= rate * least
        {
            return Ok(direct);
        }

        let links = self.open(filter, budget)?;
        let crossings: Vec<_> = links.iter().map(|link| link.1).collect();
        let mut planner = Planner::new([search.start, search.goal].map(place), &crossings, rate, budget)?;
        let mut stretches = Stretches { space: &*self.inner, search, filter, direct: &direct, was_too_long: false };
        if let Some(legs) = planner.run(&mut stretches, budget)? {
            let route = join(&legs, &links);
            // A teleport counts towards a leash in full, so a walk may fit where the cheaper way does not.
            let is_denied = search.max_length.is_some_and(|leash| route.length() > leash);
            return Ok(if is_denied && matches!(direct, Found::Complete(_)) { direct } else { Found::Complete(route) });
        }
        if stretches.was_too_long || !wanted.allow_partial {
            return Ok(if stretches.was_too_long { Found::TooLong } else { Found::Unreachable });
        }
        let gap =
            |route: &Route| route.points.last().map_or(f64::INFINITY, |end| end.point.distance(search.goal.point));
        let mut best: Option<Route> = None;
        for (start, mut legs) in planner.landed() {
            if let Found::Partial(route) = self.inner.search(&Search { start, ..*wanted }, filter, budget)?
                && best.as_ref().is_none_or(|best| gap(&route) < gap(best))
            {
                legs.push(Leg::Walk(Arc::new(route)));
                best = Some(join(&legs, &links));
            }
        }
        Ok(best.map_or(Found::TooLong, Found::Partial))
    }

    fn raycast(&self, start: Location, goal: DVec3, filter: &Filter, budget: &mut Budget) -> Result<Ray, Interrupted> {
        self.inner.raycast(start, goal, filter, budget)
    }

    fn slide(
        &self,
        start: Location,
        goal: DVec3,
        filter: &Filter,
        budget: &mut Budget,
    ) -> Result<Location, Interrupted> {
        self.inner.slide(start, goal, filter, budget)
    }

    fn sampler<'a>(
        &'a self,
        region: &Region,
        filter: &'a Filter,
        budget: &mut Budget,
    ) -> Result<Box<dyn Sampler + 'a>, Stop> {
        self.inner.sampler(region, filter, budget)
    }
}
