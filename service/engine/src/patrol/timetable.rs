//! When the walker is where.

use std::sync::Arc;

use glam::{DVec3, dvec3};
use rustc_hash::FxHashSet;

use super::leg::Leg;
use super::{Course, Order, Site, Waypoint, itinerary};
use crate::budget::{Budget, Interrupted};
use crate::frame::{Frame, GameVec};
use crate::query::PathOutcome;
use crate::random::seeded;
use crate::space::TravelMode;

/// How fast the walker goes, in units a second, above zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Speed {
    /// On the way to each point that has no speed of its own.
    Fallback(f64),
    /// On every leg, whatever the points say.
    Fixed(f64),
}

impl Default for Speed {
    fn default() -> Self {
        Self::Fallback(2.5)
    }
}

impl Speed {
    fn towards(self, point: &Waypoint) -> f64 {
        match self {
            Self::Fallback(speed) => point.speed.unwrap_or(speed),
            Self::Fixed(speed) => speed,
        }
    }
}

/// What turns a course into a timetable.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pace {
    /// How fast the walker goes.
    pub speed: Speed,
    /// Draws random orders and waits.
    pub seed: u64,
}

/// Why there is no patrol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PlanError {
    /// The first leg of the cycle that has no path. This is an answer to give, not a failure of the call.
    #[error("there is no path from point {from_number} to point {to_number}: {outcome:?}")]
    Blocked {
        /// Why not.
        outcome: PathOutcome,
        /// Where the leg starts.
        from_number: i64,
        /// Where it ends.
        to_number: i64,
    },
    /// Nobody is waiting for the answer any more.
    #[error(transparent)]
    Interrupted(#[from] Interrupted),
}

/// The walker at one instant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    /// Where it is.
    pub position: GameVec,
    /// Which way it faces: a unit vector, level on the ground.
    pub forward: GameVec,
    /// The index, from 0, of the point that it stands at or is heading for.
    pub step: usize,
    /// Whether it is standing out a wait.
    pub waiting: bool,
    /// Whether it will never move again.
    pub finished: bool,
}

/// A wait at a point, then the leg to the next.
#[derive(Debug)]
struct Stage {
    /// Milliseconds into the cycle. They are not rounded, so that many short legs do not drift.
    arrives: f64,
    leaves: f64,
    point: usize,
    position: DVec3,
    facing: DVec3,
    /// The last point of a run has none.
    onward: Option<Onward>,
}

#[derive(Debug)]
struct Onward {
    leg: Arc<Leg>,
    to: usize,
    units_per_ms: f64,
}

impl Stage {
    /// The way that the walker faces at one end of the leg: 0 for its start, 1 for its end.
    fn heading(&self, end: f64, mode: TravelMode) -> Option<DVec3> {
        self.onward.as_ref().and_then(|Onward { leg, .. }| leg.at(leg.walked * end, mode).1)
    }
}

/// A timetable for one cycle.
#[derive(Debug)]
pub struct Patrol {
    /// At least one.
    stages: Vec<Stage>,
    cycle_ms: u64,
    repeats: bool,
    is_afloat: bool,
    frame: Frame,
    mode: TravelMode,
}

impl Patrol {
    /// Draws the cycle and times it. Only the legs that `course` does not know yet are searched for.
    pub fn plan(course: &Course, site: &Site, pace: Pace, budget: &mut Budget) -> Result<Self, PlanError> {
        let route = &course.route;
        let points = course.route.points();
        let mut rng = seeded(pace.seed);
        let visits = itinerary::draw(course, site, &mut rng, budget)?;
        let repeats = route.order() != Order::Once;

        let mut stages = Vec::with_capacity(visits.len());
        let mut clock = 0.0;
        for (index, visit) in visits.iter().enumerate() {
            let point = &points[visit.point];
            let next = visits.get(index + 1).or(repeats.then_some(&visits[0])).map(|next| next.point);
            let to_number = next.map_or(point.number, |next| points[next].number);
            let blocked = |outcome| PlanError::Blocked { outcome, from_number: point.number, to_number };
            let position = course.places[visit.point].point_or(PathOutcome::StartOffMap).map_err(blocked)?;

            let arrives = clock;
            if visit.waits {
                clock += f64::from(route.pause_mode().draw_ms(point.wait_ms, &mut rng));
            }
            let leaves = clock;
            let mut onward = None;
            if let Some(to) = next.filter(|&to| to != visit.point) {
                let leg = course.leg((visit.point, to), site, budget)?.map_err(blocked)?;
                let units_per_ms = pace.speed.towards(&points[to]) / 1000.0;
                clock += leg.walked / units_per_ms;
                onward = Some(Onward { leg, to, units_per_ms });
            }
            stages.push(Stage { arrives, leaves, point: visit.point, position, facing: DVec3::Z, onward });
        }

        // Rounding error must not add a millisecond to a cycle that is a whole number of them.
        let cycle_ms = (clock - 1e-6).ceil() as u64;
        let repeats = repeats && cycle_ms > 0 && stages.iter().any(|stage| stage.onward.is_some());
        let mut patrol =
            Self { stages, cycle_ms, repeats, is_afloat: course.is_afloat, frame: site.frame, mode: site.mode() };
        patrol.set_facings(points);
        Ok(patrol)
    }

    /// At a point with no facing of its own, the walker keeps the one that it came with.
    fn set_facings(&mut self, points: &[Waypoint]) {
        let mode = self.mode;
        let at_start = if self.repeats {
            self.stages.iter().rev().find_map(|stage| stage.heading(1.0, mode))
        } else {
            self.stages.iter().find_map(|stage| stage.heading(0.0, mode))
        };
        let mut facing = at_start.unwrap_or_else(|| yaw_direction(0.0, self.frame));
        for stage in &mut self.stages {
            stage.facing = points[stage.point].facing.map_or(facing, |yaw| yaw_direction(yaw, self.frame));
            facing = stage.heading(1.0, mode).unwrap_or(stage.facing);
        }
    }

    /// Whether it keeps its route's own heights, on water, so that a creature's height is in them already.
    pub fn is_afloat(&self) -> bool {
        self.is_afloat
    }

    /// The length of one cycle, or of the whole run if it does not repeat, rounded up.
    pub fn cycle_ms(&self) -> u64 {
        self.cycle_ms
    }

    /// The walker `time_ms` after it set out, lifted by `height_offset`. The cost does not depend on the time.
    pub fn sample(&self, time_ms: u64, height_offset: f64) -> Sample {
        let finished = !self.repeats && time_ms >= self.cycle_ms;
        let time = match (self.repeats, finished) {
            (true, _) => (time_ms % self.cycle_ms) as f64,
            (false, false) => time_ms as f64,
            (false, true) => f64::INFINITY,
        };
        // The first stage arrives at 0, so there always is one.
        let stage = &self.stages[self.stages.partition_point(|stage| stage.arrives <= time) - 1];
        let waiting = time < stage.leaves;
        let (position, forward, step) = match &stage.onward {
            Some(Onward { leg, to, units_per_ms }) if !waiting => {
                let (position, forward) = leg.at((time - stage.leaves) * units_per_ms, self.mode);
                (position, forward.unwrap_or(stage.facing), *to)
            }
            _ => (stage.position, stage.facing, stage.point),
        };
        let position = self.frame.to_game(position + DVec3::Y * height_offset);
        Sample { position, forward: self.frame.to_game(forward), step, waiting, finished }
    }

    /// Bytes held, counting the legs that it shares with its course.
    pub fn memory_bytes(&self) -> usize {
        let mut seen = FxHashSet::default();
        let legs = self.stages.iter().filter_map(|stage| Some(&stage.onward.as_ref()?.leg));
        let legs = legs.filter(|leg| seen.insert(Arc::as_ptr(leg)));
        size_of::<Self>() + size_of_val(&*self.stages) + legs.map(|leg| leg.memory_bytes()).sum::<usize>()
    }
}

/// See [`Waypoint::facing`].
fn yaw_direction(yaw: f64, frame: Frame) -> DVec3 {
    let (sin, cos) = yaw.sin_cos();
    frame.to_engine(GameVec(if frame.is_z_up() { dvec3(cos, sin, 0.0) } else { dvec3(sin, 0.0, cos) }))
}
