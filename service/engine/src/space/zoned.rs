//! A space that honours a filter's zones, by giving the space within it only the shapes that matter.
//!
//! A search is made without them, and then again with those that its route came near, until it comes near no more.
//! Shapes only ever add cost, so that route is the one that all of them would give.

use std::sync::Arc;

use glam::DVec3;
use rustc_hash::FxHashSet;

use super::{
    Avoid, Filter, Floor, Found, Location, Ray, Region, Sampler, Search, Snap, Space, Surface, forward_to_inner,
};
use crate::budget::{Budget, Interrupted, Stop};
use crate::geometry::Bounds;
use crate::random::Rng;

/// With more shapes than this in its way, a query has exceeded its budget.
const MOST_SHAPES: usize = 4096;
/// A segment is looked along in pieces of this many margins.
const PIECE: f64 = 32.0;

/// See the module.
pub struct Zoned {
    inner: Arc<dyn Space>,
}

/// A filter, with some of the shapes of its zones among its own.
struct Chosen<'a> {
    space: &'a dyn Space,
    filter: Filter,
    /// The number of a zone, and of one of its shapes.
    taken: FxHashSet<(usize, u32)>,
    /// A shape this near a line can change it.
    margin: f64,
}

impl Chosen<'_> {
    /// On the ground a shape may count at any height.
    fn reach(&self, bounds: Bounds, margin: f64) -> Bounds {
        let Bounds { min, max } = bounds.grown(margin);
        match self.space.abilities().mode.is_volume() {
            true => Bounds { min, max },
            false => Bounds { min: min.with_y(f64::MIN), max: max.with_y(f64::MAX) },
        }
    }

    /// Takes the shapes whose boxes are near `window`, and `wanted`. Returns whether any is new.
    fn take(
        &mut self,
        window: Bounds,
        wanted: impl Fn(Bounds, Option<f64>) -> bool,
        budget: &mut Budget,
    ) -> Result<bool, Interrupted> {
        let (before, window) = (self.taken.len(), self.reach(window, self.margin));
        let Filter { zones, avoid, .. } = &mut self.filter;
        for (number, zone) in zones.iter().enumerate().filter(|(_, zone)| !self.space.charges(zone)) {
            zone.near(window, |own, &shape| {
                if self.taken.len() <= MOST_SHAPES
                    && wanted(shape.bounds(), zone.cost())
                    && self.taken.insert((number, own))
                {
                    avoid.push(Avoid { shape, cost: zone.cost() });
                }
                budget.tick(1)
            })?;
        }
        Ok(self.taken.len() > before)
    }

    fn take_obstacles(&mut self, window: Bounds, budget: &mut Budget) -> Result<bool, Interrupted> {
        self.take(window, |_, cost| cost.is_none(), budget)
    }

    /// Takes the shapes near a line. Returns whether any is new.
    fn take_along(&mut self, points: &[DVec3], budget: &mut Budget) -> Result<bool, Interrupted> {
        let (mut has_new, margin, is_volume) = (false, self.margin, self.space.abilities().mode.is_volume());
        let room = self.reach(self.space.bounds(), margin);
        for pair in points.windows(2) {
            let Some((enter, leave)) = room.clip(pair[0], pair[1]) else { continue };
            let [from, to] = [enter, leave].map(|share| pair[0].lerp(pair[1], share));
            let is_near = |shape: Bounds, _| {
                let height = |point: DVec3| if is_volume { point } else { point.with_y(shape.min.y) };
                shape.grown(margin).clip(height(from), height(to)).is_some()
            };
            let pieces = (from.distance(to) / (PIECE * margin)).ceil().max(1.0);
            for piece in 0..pieces as u32 {
                budget.tick(1)?;
                let ends = [piece, piece + 1].map(|end| from.lerp(to, f64::from(end) / pieces));
                has_new |= self.take(Bounds::around(ends), is_near, budget)?;
            }
        }
        Ok(has_new)
    }

    fn is_full(&self) -> bool {
        self.taken.len() > MOST_SHAPES
    }
}

impl Zoned {
    /// `inner` itself, if it needs no help with the zones of `filter`.
    pub fn around(inner: Arc<dyn Space>, filter: &Filter) -> Arc<dyn Space> {
        if filter.zones.iter().all(|zone| inner.charges(zone)) { inner } else { Arc::new(Self { inner }) }
    }

    fn none_of(&self, filter: &Filter) -> Chosen<'_> {
        let margin = self.inner.default_snap().radius / 2.0;
        Chosen { space: &*self.inner, filter: filter.clone(), taken: FxHashSet::default(), margin }
    }

    /// Leaves in `chosen` the shapes that decided it.
    fn search_among(&self, search: &Search, chosen: &mut Chosen, budget: &mut Budget) -> Result<Found, Stop> {
        let narrow = chosen.margin;
        for round in 0.. {
            let found = self.inner.search(search, &chosen.filter, budget)?;
            let (Found::Complete(route) | Found::Partial(route)) = &found else { return Ok(found) };
            let points: Vec<_> = route.points.iter().map(|location| location.point).collect();
            if !chosen.take_along(&points, budget)? {
                return if chosen.is_full() { Err(Stop::Exhausted) } else { Ok(found) };
            }
            // A wall of shapes is then learnt in a few rounds, and not a gap at a time.
            chosen.margin = narrow * 2_f64.powf(f64::from(round) / 2.0).min(64.0);
            chosen.take_along(&points, budget)?;
            chosen.margin = narrow;
        }
        Err(Stop::Exhausted)
    }
}

impl Space for Zoned {
    forward_to_inner!();

    fn memory_bytes(&self) -> usize {
        0
    }

    fn surfaces(&self) -> Vec<Surface> {
        self.inner.surfaces()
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
        let chosen = &mut self.none_of(filter);
        while !chosen.is_full() {
            let Some(found) = self.inner.snap(point, snap, &chosen.filter, reachable_from, budget)? else {
                return Ok(None);
            };
            let before = chosen.taken.len();
            chosen.take_obstacles(
                Bounds::around([found.point, found.point.move_towards(point, chosen.margin)]),
                budget,
            )?;
            if let Some(from) = reachable_from.filter(|_| chosen.taken.len() == before) {
                self.search_among(&Search::between(from, found), chosen, budget)?;
            }
            if chosen.taken.len() == before {
                return Ok(Some(found));
            }
        }
        Err(Stop::Exhausted)
    }

    fn search(&self, search: &Search, filter: &Filter, budget: &mut Budget) -> Result<Found, Stop> {
        self.search_among(search, &mut self.none_of(filter), budget)
    }

    fn raycast(&self, start: Location, goal: DVec3, filter: &Filter, budget: &mut Budget) -> Result<Ray, Interrupted> {
        // The shapes are taken from the start on, so those that are too many lie behind thousands of others.
        let chosen = &mut self.none_of(filter);
        let end = self.inner.raycast(start, goal, filter, budget)?.end;
        chosen.take_along(&[start.point, end.point], budget)?;
        self.inner.raycast(start, goal, &chosen.filter, budget)
    }

    fn slide(
        &self,
        start: Location,
        goal: DVec3,
        filter: &Filter,
        budget: &mut Budget,
    ) -> Result<Location, Interrupted> {
        let chosen = &mut self.none_of(filter);
        chosen.take_obstacles(Bounds::around([goal]).grown(start.point.distance(goal)), budget)?;
        match chosen.is_full() {
            true => Ok(self.raycast(start, goal, filter, budget)?.end),
            false => self.inner.slide(start, goal, &chosen.filter, budget),
        }
    }

    fn sampler<'a>(
        &'a self,
        region: &Region,
        filter: &'a Filter,
        budget: &mut Budget,
    ) -> Result<Box<dyn Sampler + 'a>, Stop> {
        let inner = self.inner.sampler(region, filter, budget)?;
        if filter.zones.iter().all(|zone| zone.cost().is_some()) {
            return Ok(inner);
        }
        Ok(Box::new(ZonedSampler { inner, space: self, filter, from: region.reachable_from }))
    }
}

struct ZonedSampler<'a> {
    inner: Box<dyn Sampler + 'a>,
    space: &'a Zoned,
    filter: &'a Filter,
    from: Option<Location>,
}

impl Sampler for ZonedSampler<'_> {
    fn draw(&mut self, rng: &mut Rng, budget: &mut Budget) -> Result<Option<DVec3>, Stop> {
        let Some(point) = self.inner.draw(rng, budget)? else { return Ok(None) };
        Ok(self.space.snap(point, &Snap::IN_PLACE, self.filter, self.from, budget)?.map(|found| found.point))
    }
}
