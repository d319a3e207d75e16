//! Planned patrols, kept so that sampling one again costs no search.

use std::sync::Arc;

use metrics::{Counter, counter};
use moka::policy::EvictionPolicy;
use moka::sync::Cache;
use waypost_engine::budget::Budget;
use waypost_engine::patrol::{Course, Pace, Patrol, PlanError, Route, Site, Speed};

/// A course holds the legs, and serves any speed and seed. A timetable is a course at one of each.
#[derive(Clone, Copy, Hash, PartialEq, Eq)]
enum Key {
    Course(u128),
    Timetable { course: u128, speed: (bool, u64), seed: Option<u64> },
}

#[derive(Clone)]
enum Plan {
    Course(Arc<Course>),
    Timetable(Arc<Patrol>),
}

/// Apart from the maps' cache, so that callers' routes can never push a map out.
pub(crate) struct Plans {
    cache: Cache<Key, Plan>,
    hits: Counter,
    misses: Counter,
}

impl Plans {
    pub(crate) fn new(capacity_bytes: u64) -> Self {
        let weigh = |_: &Key, plan: &Plan| {
            let bytes = match plan {
                Plan::Course(course) => course.memory_bytes(),
                Plan::Timetable(patrol) => patrol.memory_bytes(),
            };
            (bytes / 1024 + 1).try_into().unwrap_or(u32::MAX)
        };
        let cache =
            Cache::builder().max_capacity(capacity_bytes / 1024).weigher(weigh).eviction_policy(EvictionPolicy::lru());
        let lookups =
            |result: &'static str| counter!("waypost_cache_lookups_total", "kind" => "patrol_plan", "result" => result);
        Self { cache: cache.build(), hits: lookups("hit"), misses: lookups("miss") }
    }

    /// `course` is a hash of the route and the site.
    pub(super) fn get(
        &self,
        course: u128,
        route: &Arc<Route>,
        site: &Site<'_>,
        pace: Pace,
        budget: &mut Budget,
    ) -> Result<Arc<Patrol>, PlanError> {
        let (Speed::Fixed(speed) | Speed::Fallback(speed)) = pace.speed;
        let speed = (matches!(pace.speed, Speed::Fixed(_)), speed.to_bits());
        let key = Key::Timetable { course, speed, seed: route.uses_seed().then_some(pace.seed) };
        if let Some(Plan::Timetable(patrol)) = self.cache.get(&key) {
            self.hits.increment(1);
            return Ok(patrol);
        }

        let legs = match self.cache.get(&Key::Course(course)) {
            Some(Plan::Course(legs)) => legs,
            _ => Arc::new(Course::new(route.clone(), site, budget)?),
        };
        let planned = Patrol::plan(&legs, site, pace, budget).map(Arc::new);
        // Even after a failure: the legs found so far need not be searched for again.
        self.cache.insert(Key::Course(course), Plan::Course(legs));
        let patrol = planned?;
        self.misses.increment(1);
        self.cache.insert(key, Plan::Timetable(patrol.clone()));
        Ok(patrol)
    }
}
