//! Spreading out after boarding.

use glam::DVec3;

use super::{Course, Deck, Pause, Tuning};
use crate::budget::{Budget, Stop};
use crate::geometry::plan_distance;
use crate::random::Rng;
use crate::space::{Location, Region, Ring, Snap, Space};

/// Targets drawn for one walker before it gives up. Most that fail cost no search.
const ATTEMPTS: usize = 96;
/// A shorter walk would look like a twitch.
const SHORTEST_WALK: f64 = 0.5;
/// Passengers further apart in height than this, and than their spacing, are on different floors.
const PASSENGER_HEIGHT: f64 = 2.0;
/// Covers the rounding in heights and distances.
const SLACK: f64 = 1e-4;
/// Finds again the floor that a target was drawn from.
const IN_PLACE: Snap = Snap { radius: 0.01, height: 0.1, ignore_height: false };

/// A passenger who may go for a walk.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Walker {
    /// Where it stands.
    pub position: DVec3,
    /// Where it must be able to get back to. Without one, where it stands.
    pub exit_anchor: Option<DVec3>,
}

/// What a [`Walker`] should do. All but the first mean staying where it is.
#[derive(Clone, Debug, PartialEq)]
pub enum WalkPlan {
    /// Walk, and stand there for the journey.
    Walk {
        /// The end of the course.
        target: DVec3,
        /// The way there.
        course: Course,
        /// How long the way back to the anchor takes. It is not charged to this pause.
        return_duration_ms: u32,
    },
    /// The transport is moving.
    NotPaused,
    /// No walk fits the pause.
    NoTime,
    /// No free place was found nearby.
    Crowded,
    /// The anchor is off the deck, or could not be reached again.
    NoReturn,
    /// The passenger is not on any floor.
    OffDeck,
}

impl Deck {
    /// A plan for each of `walkers`, in order. Each is one query of `budget`.
    ///
    /// Targets keep their spacing from each other, from `occupied` and from the walkers who stay.
    pub fn plan_walks(
        &self,
        walkers: &[Walker],
        occupied: &[DVec3],
        pause: Pause,
        tuning: &Tuning,
        rng: &mut Rng,
        budget: &mut Budget,
    ) -> Result<Vec<WalkPlan>, Stop> {
        // A walker holds its place until it has a target, since it may have to stay.
        let mut places: Vec<_> = walkers.iter().map(|walker| walker.position).chain(occupied.iter().copied()).collect();
        // With so loose a snap, a given height does not say which floor someone is on.
        if tuning.snap.ignore_height || tuning.snap.height >= PASSENGER_HEIGHT / 2.0 + SLACK {
            for place in &mut places {
                budget.tick(4)?;
                place.y = self.snap(*place, &tuning.snap, budget)?.map_or(place.y, |floor| floor.point.y);
            }
        }
        let mut planner = Planner { deck: self, places, pause, tuning };
        let plan = |(index, walker)| {
            budget.start_query();
            let plan = planner.plan(index, walker, rng, budget)?;
            if let WalkPlan::Walk { target, .. } = plan {
                planner.places[index] = target;
            }
            Ok(plan)
        };
        walkers.iter().enumerate().map(plan).collect()
    }
}

struct Planner<'a> {
    deck: &'a Deck,
    /// Where everyone will stand, the walkers first.
    places: Vec<DVec3>,
    pause: Pause,
    tuning: &'a Tuning,
}

impl Planner<'_> {
    fn plan(&self, index: usize, walker: &Walker, rng: &mut Rng, budget: &mut Budget) -> Result<WalkPlan, Stop> {
        let Self { deck, pause, tuning, .. } = *self;
        if pause.is_over() {
            return Ok(WalkPlan::NotPaused);
        }
        let Some(start) = deck.snap(walker.position, &tuning.snap, budget)? else { return Ok(WalkPlan::OffDeck) };
        let Some(anchor) = self.anchor(walker, start, budget)? else { return Ok(WalkPlan::NoReturn) };
        let Some(walking_ms) = pause.walking_ms(0, tuning) else { return Ok(WalkPlan::NoTime) };
        let reach = tuning.speed * f64::from(walking_ms) / 1000.0;
        let shortest = SHORTEST_WALK.min(tuning.search_radius / 2.0);
        if reach <= shortest {
            return Ok(WalkPlan::NoTime);
        }
        let ring = Ring { center: start.point, min_radius: shortest, radius: reach.min(tuning.search_radius) };
        if ring.radius <= ring.min_radius {
            return Ok(WalkPlan::Crowded);
        }

        let is_level = |point: &DVec3| (point.y - start.point.y).abs() <= tuning.deck_height + SLACK;
        let is_near = |point: &DVec3| {
            ring.spans(plan_distance(*point, start.point))
                && plan_distance(*point, walker.position) < tuning.search_radius
        };
        let region = Region { ring: Some(ring), reachable_from: Some(start) };
        let mut sampler = deck.mesh.sampler(&region, &deck.on_foot, budget)?;
        let mut refusal = if reach < tuning.search_radius { WalkPlan::NoTime } else { WalkPlan::Crowded };
        for _ in 0..ATTEMPTS {
            let Some(point) = sampler.draw(rng, budget)?.filter(is_level).filter(is_near) else { continue };
            if !self.is_free(point, index, budget)? {
                continue;
            }
            let Some(target) = deck.snap(point, &IN_PLACE, budget)? else { continue };
            let Some(course) = deck.course(start, target, tuning, budget)? else { continue };
            if !course.points.iter().all(is_level) {
                continue;
            }
            if course.duration_ms > walking_ms {
                refusal = WalkPlan::NoTime;
                continue;
            }
            // Every target is joined to the start, so if one has no way back, none has.
            let Some(back) = deck.course(target, anchor, tuning, budget)? else { return Ok(WalkPlan::NoReturn) };
            return Ok(WalkPlan::Walk { target: target.point, course, return_duration_ms: back.duration_ms });
        }
        Ok(refusal)
    }

    /// The walker's anchor, if it is on the same component.
    fn anchor(&self, walker: &Walker, start: Location, budget: &mut Budget) -> Result<Option<Location>, Stop> {
        let Some(anchor) = walker.exit_anchor else { return Ok(Some(start)) };
        let mesh = &self.deck.mesh;
        let anchor = self.deck.snap_goal(anchor, start, &self.tuning.snap, budget)?;
        Ok(anchor.filter(|&anchor| mesh.component_of(anchor) == mesh.component_of(start)))
    }

    /// Whether everyone but the walker at `index` is far enough from `point`.
    fn is_free(&self, point: DVec3, index: usize, budget: &mut Budget) -> Result<bool, Stop> {
        budget.tick(1 + (self.places.len() / 64) as u32)?;
        let spacing = self.tuning.spacing;
        let is_close = |other: &DVec3| {
            let offset = *other - point;
            offset.with_y(0.0).length_squared() < spacing * spacing && offset.y.abs() < spacing.max(PASSENGER_HEIGHT)
        };
        Ok(!self.places[..index].iter().chain(&self.places[index + 1..]).any(is_close))
    }
}
