//! The walks of a journey. Those between links are the same for everyone with the same costs, and are kept.

use std::sync::Arc;

use glam::DVec3;
use metrics::{Counter, counter};
use moka::policy::EvictionPolicy;
use moka::sync::Cache;
use waypost_engine::budget::{Budget, Interrupted, Stop};
use waypost_engine::journey::{Footing, Place, Walker};
use waypost_engine::query::{self, PathOutcome, PathQuery, PathShape};
use waypost_engine::space::Location;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::asset::AnyLoaded;
use crate::error::{Error, Reason};
use crate::rpc::travel::Travel;

/// A journey keeps no more maps than this from being evicted.
const HELD_MAPS: usize = 2;
/// After this many searches without an index, waiting for it is quicker than going on.
const SLOW_SEARCHES: u32 = 8;
/// About what the cache spends on an entry.
const ENTRY_BYTES: usize = 256;

pub(super) struct Walk {
    /// As its journey numbers them.
    pub(super) map: usize,
    /// At least one.
    pub(super) points: Arc<[DVec3]>,
    pub(super) length: f64,
}

/// A hash of a map's version and the options, a place on it, and for a walk where that begins.
type Key = (u64, [u64; 3], u64, Option<([u64; 3], u64)>);

/// Points, and their length.
type Line = (Arc<[DVec3]>, f64);

#[derive(Clone)]
enum Known {
    Landings(Arc<[Location]>),
    Walk(Option<Line>),
}

/// Apart from the maps' cache, so that callers' filters can never push a map out.
pub(crate) struct Walks {
    cache: Cache<Key, Known>,
    hits: Counter,
    misses: Counter,
}

impl Walks {
    pub(crate) fn new(capacity_bytes: u64) -> Self {
        let weigh = |_: &Key, known: &Known| {
            let points = if let Known::Walk(Some((points, _))) = known { size_of_val(&**points) } else { 0 };
            (ENTRY_BYTES + points).try_into().unwrap_or(u32::MAX)
        };
        let cache = Cache::builder().max_capacity(capacity_bytes).weigher(weigh).eviction_policy(EvictionPolicy::lru());
        let lookups =
            |result: &'static str| counter!("waypost_cache_lookups_total", "kind" => "walk", "result" => result);
        Self { cache: cache.build(), hits: lookups("hit"), misses: lookups("miss") }
    }
}

/// Why the planner cannot go on. Maps are given by their numbers.
pub(super) enum Halt {
    NeedsMap(usize),
    NeedsIndex(usize),
    Exhausted,
    Failed(Error),
}

impl From<Interrupted> for Halt {
    fn from(interrupted: Interrupted) -> Self {
        Self::Failed(interrupted.into())
    }
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Exhausted => Self::Exhausted,
            Stop::Interrupted(interrupted) => interrupted.into(),
        }
    }
}

/// What a journey knows of a map.
#[derive(Clone)]
enum Acquaintance {
    Unseen,
    Unusable,
    /// `key` starts the keys of its walks.
    Seen {
        version: String,
        key: u64,
        slow_searches: u32,
    },
}

/// Answers the planner from the cache, or else from the maps that it holds.
pub(super) struct Traveller {
    walks: Arc<Walks>,
    maps: Vec<Acquaintance>,
    /// The one that was used last comes last.
    held: Vec<(usize, Travel)>,
    /// The start and the goal, whose walks nobody else will want.
    pub(super) ends: Option<[Place; 2]>,
    shape: PathShape,
    ms_per_unit: f64,
}

impl Traveller {
    pub(super) fn new(walks: Arc<Walks>, maps: usize, shape: PathShape, ms_per_unit: f64) -> Self {
        Self { walks, maps: vec![Acquaintance::Unseen; maps], held: Vec::new(), ends: None, shape, ms_per_unit }
    }

    /// Lets go of a map, if need be, before the next is loaded.
    pub(super) fn make_room(&mut self) {
        self.held.drain(..(self.held.len() + 1).saturating_sub(HELD_MAPS));
    }

    /// `options` is a hash of those that `travel` was made with.
    pub(super) fn hold(&mut self, map: usize, travel: Travel, options: u64) -> Result<(), Error> {
        let version = travel.version().to_owned();
        match self.version(map) {
            None => {
                let key = xxh3_64_with_seed(version.as_bytes(), options);
                self.maps[map] = Acquaintance::Seen { version, key, slow_searches: 0 };
            }
            // It was evicted and read again, and its old locations mean nothing now.
            Some(before) if before != version => {
                return Err(Error::new(
                    Reason::DataBroken,
                    format_args!("the files of {:?} changed meanwhile", travel.map.name),
                ));
            }
            Some(_) => {}
        }
        self.held.push((map, travel));
        Ok(())
    }

    pub(super) fn pass_over(&mut self, map: usize) {
        self.maps[map] = Acquaintance::Unusable;
    }

    pub(super) fn version(&self, map: usize) -> Option<&str> {
        if let Acquaintance::Seen { version, .. } = &self.maps[map] { Some(version) } else { None }
    }

    fn key(&self, place: &Place, from: Option<Location>) -> Result<Key, Halt> {
        let Acquaintance::Seen { key, .. } = self.maps[place.map] else { return Err(Halt::NeedsMap(place.map)) };
        let (_, point, footing) = place.key();
        Ok((key, point, footing, from.map(|from| (from.point.to_array().map(f64::to_bits), from.node))))
    }

    fn travel(&mut self, map: usize) -> Result<&Travel, Halt> {
        let place = self.held.iter().rposition(|(own, _)| *own == map).ok_or(Halt::NeedsMap(map))?;
        self.held[place..].rotate_left(1);
        Ok(&self.held[self.held.len() - 1].1)
    }

    fn search(&mut self, from: Location, to: &Place, budget: &mut Budget) -> Result<Option<Line>, Halt> {
        let is_slow = self.travel(to.map)?.loaded.needs_index();
        if let (true, Acquaintance::Seen { slow_searches, .. }) = (is_slow, &mut self.maps[to.map]) {
            *slow_searches += 1;
            if *slow_searches == SLOW_SEARCHES {
                return Err(Halt::NeedsIndex(to.map));
            }
        }
        // Only such an entrance depends on where the walker comes from.
        let fixed = if to.footing == Footing::Near { None } else { Some(self.landings(to, budget)?.pop()) };
        let (wanted, travel) = (self.shape, self.travel(to.map)?);
        let (space, filter) = (travel.space(), &travel.filter);
        budget.start_query();
        let entrance = || to.footing.entrance(space, (to.point, travel.relative_heights()), from, filter, budget);
        let Some(goal) = fixed.map_or_else(entrance, Ok)? else { return Ok(None) };
        let shape = match wanted {
            PathShape::Grid if !space.abilities().grid_lines => PathShape::Straight,
            PathShape::Surface if space.abilities().mode.is_volume() => PathShape::Straight,
            shape => shape,
        };
        let query = PathQuery { shape, ..PathQuery::new(from.point, goal.point, travel.snap) };
        let path = query::between(space, &query, Some(from), Some(goal), filter, budget)?;
        Ok((path.outcome == PathOutcome::Complete).then(|| (path.points.into(), path.length)))
    }
}

impl Walker for Traveller {
    type Walk = Arc<Walk>;
    type Error = Halt;

    fn landings(&mut self, place: &Place, budget: &mut Budget) -> Result<Vec<Location>, Halt> {
        match (&self.maps[place.map], place.footing) {
            (Acquaintance::Unusable, _) => return Ok(Vec::new()),
            (_, Footing::On(location)) => return Ok(vec![location]),
            _ => {}
        }
        let key = self.key(place, None)?;
        if let Some(Known::Landings(landings)) = self.walks.cache.get(&key) {
            return Ok(landings.to_vec());
        }
        let travel = self.travel(place.map)?;
        budget.start_query();
        let point = (place.point, travel.relative_heights());
        let landings = place.footing.landings(travel.space(), point, &travel.filter, budget)?;
        self.walks.cache.insert(key, Known::Landings(landings.as_slice().into()));
        Ok(landings)
    }

    fn walk(&mut self, from: Location, to: &Place, budget: &mut Budget) -> Result<Option<(f64, Arc<Walk>)>, Halt> {
        let key = self.key(to, Some(from))?;
        let is_own = self.ends.is_some_and(|[start, goal]| *to == goal || start.footing == Footing::On(from));
        let found = if is_own {
            self.search(from, to, budget)?
        } else if let Some(Known::Walk(found)) = self.walks.cache.get(&key) {
            self.walks.hits.increment(1);
            found
        } else {
            let found = self.search(from, to, budget)?;
            self.walks.misses.increment(1);
            self.walks.cache.insert(key, Known::Walk(found.clone()));
            found
        };
        Ok(found.map(|(points, length)| (length * self.ms_per_unit, Arc::new(Walk { map: to.map, points, length }))))
    }
}
