//! A route placed on a map: its points snapped, and its legs searched for as they are needed.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use glam::DVec3;
use rustc_hash::FxHashMap;

use super::leg::Leg;
use super::site::FLOOR_GAP;
use super::{Route, Site, Waypoint};
use crate::budget::{Budget, Interrupted, unless_exhausted};
use crate::journey::SCRAP_AREA;
use crate::query::{Path, PathOutcome, PathQuery, PathShape, find_path};
use crate::space::{Location, Snap, Surface};

/// A random route can have the square of its points in legs. Those past this many are searched for each time.
const MAX_REMEMBERED_LEGS: usize = 8192;

/// How far a server's mesh can be from the real ground. Its polygons span gullies, and keep clear of rocks.
pub(super) const MESH_ERROR: Snap = Snap { radius: 5.0, height: 8.0, ignore_height: false };

/// Where a point of the route is on the map.
#[derive(Clone, Copy, Debug)]
pub(super) enum Place {
    On(Location),
    OffMap,
    /// The budget ran out before that was known.
    Unknown,
}

impl Place {
    /// From a snap that may have run out of budget.
    fn of(snapped: Option<Option<Location>>) -> Self {
        snapped.map_or(Self::Unknown, |location| location.map_or(Self::OffMap, Self::On))
    }

    pub(super) fn location(self) -> Option<Location> {
        match self {
            Self::On(location) => Some(location),
            Self::OffMap | Self::Unknown => None,
        }
    }

    /// The point, or the outcome of a path that needs it.
    pub(super) fn point_or(self, off_map: PathOutcome) -> Result<DVec3, PathOutcome> {
        match self {
            Self::On(location) => Ok(location.point),
            Self::OffMap => Err(off_map),
            Self::Unknown => Err(PathOutcome::BudgetExceeded),
        }
    }
}

/// A leg, or why there is none.
pub(super) type Searched = Result<Arc<Leg>, PathOutcome>;

/// A route on one [`Site`], which every later call must be given again. It serves any speed and seed.
#[derive(Debug)]
pub struct Course {
    pub(super) route: Arc<Route>,
    pub(super) places: Vec<Place>,
    /// If so, its legs are straight, and its places are no locations of the space.
    pub(super) is_afloat: bool,
    legs: Mutex<FxHashMap<(usize, usize), Searched>>,
}

impl Course {
    /// Snaps the route's points. A route that lies on water, and cannot be walked there, keeps them as they are.
    pub fn new(route: Arc<Route>, site: &Site, budget: &mut Budget) -> Result<Self, Interrupted> {
        let mut course = Self::on_ground(route, site, budget)?;
        if course.lies_on_water(site, budget)? && !course.can_be_walked(site, budget)? {
            let afloat =
                |point: &Waypoint| Place::On(Location { point: site.frame.to_engine(point.position), node: 0 });
            let places = course.route.points().iter().map(afloat).collect();
            return Ok(Self { places, legs: Mutex::default(), is_afloat: true, ..course });
        }
        if !site.mode().is_volume() && site.snap == site.space.default_snap() {
            course.reach_further(site, budget)?;
            course.leave_scraps(site, budget)?;
        }
        Ok(Self { legs: Mutex::default(), ..course })
    }

    /// Finds ground for the points that the snap missed, where the game's server would or the mesh is at fault.
    fn reach_further(&mut self, site: &Site, budget: &mut Budget) -> Result<(), Interrupted> {
        for (point, place) in self.route.points().iter().zip(&mut self.places) {
            let position = site.frame.to_engine(point.position);
            if matches!(place, Place::OffMap) && (site.reach.is_some() || site.stands_on_solid(position, budget)?) {
                budget.start_query();
                let found = site.space.snap(position, &site.reach.unwrap_or(MESH_ERROR), site.filter, None, budget);
                *place = Place::of(unless_exhausted(found)?);
            }
        }
        Ok(())
    }

    /// Moves each point that has landed on a scrap of mesh, such as a rock, to the route's own ground beside that.
    fn leave_scraps(&mut self, site: &Site, budget: &mut Budget) -> Result<(), Interrupted> {
        let is_land = |location: &Location| site.space.area_around(*location) >= SCRAP_AREA;
        let Some(mut land) = self.places.iter().filter_map(|place| place.location()).find(is_land) else {
            return Ok(());
        };
        for (point, place) in self.route.points().iter().zip(&mut self.places) {
            let Place::On(here) = *place else { continue };
            if is_land(&here) {
                land = here;
                continue;
            }
            budget.start_query();
            let position = if point.height_known { site.frame.to_engine(point.position) } else { here.point };
            let found = site.space.snap(position, &MESH_ERROR, site.filter, Some(land), budget);
            *place = Place::On(unless_exhausted(found)?.flatten().unwrap_or(here));
        }
        Ok(())
    }

    fn on_ground(route: Arc<Route>, site: &Site, budget: &mut Budget) -> Result<Self, Interrupted> {
        let points = route.points();
        let mut places = Vec::with_capacity(points.len());
        let mut previous = None;
        for (index, point) in points.iter().enumerate() {
            budget.start_query();
            budget.tick(1)?;
            let place = Place::of(unless_exhausted(site.place(point, previous, points.get(index + 1), budget))?);
            previous = place.location().or(previous);
            places.push(place);
        }
        Ok(Self { route, places, legs: Mutex::default(), is_afloat: false })
    }

    /// Whether most of its points do. A boat may well start at a pier.
    fn lies_on_water(&self, site: &Site, budget: &mut Budget) -> Result<bool, Interrupted> {
        let points = self.route.points();
        if site.mode().is_volume()
            || site.filter.excludes(Surface::Water)
            || points.iter().any(|point| !point.height_known)
        {
            return Ok(false);
        }
        let mut wet = 0;
        for point in points {
            budget.tick(4)?;
            wet += usize::from(site.is_on_water(site.frame.to_engine(point.position), budget)?);
        }
        Ok(2 * wet > points.len())
    }

    fn can_be_walked(&self, site: &Site, budget: &mut Budget) -> Result<bool, Interrupted> {
        if self.places.iter().any(|place| matches!(place, Place::OffMap)) {
            return Ok(false);
        }
        for ends in self.route.legs() {
            if matches!(self.leg(ends, site, budget)?, Err(PathOutcome::Unreachable)) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Bytes held now. This grows as legs are searched for, so weigh it after planning a patrol.
    pub fn memory_bytes(&self) -> usize {
        let legs = self.legs();
        size_of::<Self>()
            + self.route.memory_bytes()
            + size_of_val(&*self.places)
            + legs.capacity() * size_of::<((usize, usize), Searched)>()
            + legs.values().flatten().map(|leg| leg.memory_bytes()).sum::<usize>()
    }

    fn legs(&self) -> MutexGuard<'_, FxHashMap<(usize, usize), Searched>> {
        self.legs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The leg between the points at two indices.
    pub(super) fn leg(
        &self,
        (from, to): (usize, usize),
        site: &Site,
        budget: &mut Budget,
    ) -> Result<Searched, Interrupted> {
        budget.tick(1)?;
        if let Some(known) = self.legs().get(&(from, to)) {
            return Ok(known.clone());
        }
        let start = self.places[from].point_or(PathOutcome::StartOffMap);
        let (start, goal) = match (start, self.places[to].point_or(PathOutcome::GoalOffMap)) {
            (Ok(start), Ok(goal)) => (start, goal),
            (Err(outcome), _) | (_, Err(outcome)) => return Ok(Err(outcome)),
        };
        let query = PathQuery {
            shape: if site.mode().is_volume() { PathShape::Straight } else { PathShape::Surface },
            repeatable: true,
            // The ends have their floors already.
            ..PathQuery::new(start, goal, site.space.default_snap())
        };
        let path =
            if self.is_afloat { Path::direct(&query) } else { find_path(site.space, &query, site.filter, budget)? };
        let searched = Leg::new(&path).map(Arc::new).ok_or(path.outcome);
        let mut legs = self.legs();
        if path.outcome != PathOutcome::BudgetExceeded && legs.len() < MAX_REMEMBERED_LEGS {
            legs.insert((from, to), searched.clone());
        }
        Ok(searched)
    }

    /// Whether the walker can go straight from one point to another.
    pub(super) fn is_in_sight(
        &self,
        (from, to): (usize, usize),
        site: &Site,
        budget: &mut Budget,
    ) -> Result<bool, Interrupted> {
        let (Place::On(from), Place::On(to)) = (self.places[from], self.places[to]) else { return Ok(false) };
        Ok(self.is_afloat
            || site.straight_to(from, to.point, budget)?.is_some_and(|end| (end.y - to.point.y).abs() < FLOOR_GAP))
    }
}
