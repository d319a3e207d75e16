//! A route placed on a map: its points snapped, and its legs searched for as they are needed.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use glam::DVec3;
use rustc_hash::FxHashMap;

use super::leg::Leg;
use super::site::FLOOR_GAP;
use super::{Route, Site};
use crate::budget::{Budget, Interrupted, unless_exhausted};
use crate::query::{PathOutcome, PathQuery, PathShape, find_path};
use crate::space::Location;

/// A random route can have the square of its points in legs. Those past this many are searched for each time.
const MAX_REMEMBERED_LEGS: usize = 8192;

/// Where a point of the route is on the map.
#[derive(Clone, Copy, Debug)]
pub(super) enum Place {
    On(Location),
    OffMap,
    /// The budget ran out before that was known.
    Unknown,
}

impl Place {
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
    legs: Mutex<FxHashMap<(usize, usize), Searched>>,
}

impl Course {
    /// Snaps the route's points.
    pub fn new(route: Arc<Route>, site: &Site, budget: &mut Budget) -> Result<Self, Interrupted> {
        let points = route.points();
        let mut places = Vec::with_capacity(points.len());
        let mut previous = None;
        for (index, point) in points.iter().enumerate() {
            budget.start_query();
            budget.tick(1)?;
            let place = match unless_exhausted(site.place(point, previous, points.get(index + 1), budget))? {
                Some(location) => location.map_or(Place::OffMap, Place::On),
                None => Place::Unknown,
            };
            previous = place.location().or(previous);
            places.push(place);
        }
        Ok(Self { route, places, legs: Mutex::default() })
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
        let path = find_path(site.space, &query, site.filter, budget)?;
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
        Ok(site.straight_to(from, to.point, budget)?.is_some_and(|end| (end.y - to.point.y).abs() < FLOOR_GAP))
    }
}
