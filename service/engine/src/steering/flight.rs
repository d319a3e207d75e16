//! An agent during one call: when it plans, and how it moves in a step.

use glam::DVec3;

use super::body::Body;
use super::course::Course;
use super::planner::Planner;
use super::state::REPATH_COOLDOWN_MS;
use super::{FlightError, FlightState, Flown, Orders, Sample, Tuning, require};
use crate::budget::{Budget, Interrupted};
use crate::query::PathOutcome;
use crate::space::{Filter, Space};

/// The least that a target must move to earn a new plan.
const MIN_TARGET_MOVE: f64 = 1.0;

/// An agent whose state has been checked.
pub(super) struct Flight<'a> {
    planner: Planner<'a>,
    tuning: &'a Tuning,
    body: Body,
    /// Only while moving.
    course: Option<Course>,
    path_position: DVec3,
    path_speed: f64,
    direct: bool,
    planned_target: Option<DVec3>,
    cooldown_ms: u32,
    failure: Option<PathOutcome>,
}

impl<'a> Flight<'a> {
    pub(super) fn resume(
        space: &'a dyn Space,
        filter: &'a Filter,
        tuning: &'a Tuning,
        state: &FlightState,
    ) -> Result<Self, FlightError> {
        state.check()?;
        let given = state.path_position.or(state.path.first().copied()).unwrap_or(state.position);
        let course = (!state.path.is_empty()).then(|| Course::resume(state.path.clone(), given, state.path_progress));
        let is_on_path = course.as_ref().is_none_or(Option::is_some);
        require(is_on_path, "state.path_position", "must be on the first segment of state.path")?;
        let course = course.flatten();
        Ok(Self {
            planner: Planner { space, filter },
            tuning,
            body: Body::new(state.position, state.velocity, state.orientation.normalize(), state.bank),
            path_position: course.as_ref().map_or(given, Course::position),
            course,
            path_speed: state.path_speed,
            direct: state.direct,
            planned_target: state.planned_target,
            cooldown_ms: state.repath_cooldown_ms,
            failure: state.failure,
        })
    }

    fn suspend(self) -> FlightState {
        let (path, path_progress) = self.course.map(Course::suspend).unwrap_or_default();
        FlightState {
            position: self.body.position,
            velocity: self.body.velocity,
            orientation: self.body.orientation(),
            bank: self.body.bank,
            direct: self.direct && !path.is_empty(),
            path,
            path_position: Some(self.path_position),
            path_progress,
            path_speed: self.path_speed,
            planned_target: self.planned_target,
            repath_cooldown_ms: self.cooldown_ms,
            failure: self.failure,
        }
    }

    /// Whether the course must be planned again, for a new map or a new obstacle.
    pub(super) fn is_outdated(&self, stale: bool, budget: &mut Budget) -> Result<bool, FlightError> {
        let Some(course) = self.course.as_ref().filter(|_| !self.direct) else { return Ok(false) };
        if stale {
            return Ok(true);
        }
        require(self.planner.clears_solids(course, budget)?, "state.path", "passes through a solid")?;
        Ok(!self.planner.clears_obstacles(course, budget)?)
    }

    pub(super) fn obey(&mut self, orders: &Orders, must_replan: bool, budget: &mut Budget) -> Result<(), Interrupted> {
        if orders.cancel {
            (self.course, self.planned_target, self.failure, self.cooldown_ms) = (None, None, None, 0);
        }
        let changes_mode = self.course.is_some() && self.direct != orders.direct;
        let is_under_way = |target| self.course.is_some() && self.planned_target == Some(target);
        match orders.destination {
            Some(target) if must_replan || changes_mode || !(orders.track_target || is_under_way(target)) => {
                self.plan(target, orders.direct, budget)
            }
            None if must_replan => {
                let target = self.planned_target.or(self.course.as_ref().map(Course::end));
                target.map_or(Ok(()), |target| self.plan(target, false, budget))
            }
            _ => Ok(()),
        }
    }

    /// Plans for a tracked target, if it is time to.
    pub(super) fn track(&mut self, orders: &Orders, budget: &mut Budget) -> Result<(), Interrupted> {
        let (Some(target), true, None) = (orders.destination, orders.track_target, self.failure) else { return Ok(()) };
        // The default snap is two voxels.
        let two_voxels = self.planner.space.default_snap().radius;
        let moved = self.planned_target.map_or(f64::INFINITY, |planned| planned.distance(target));
        let is_due = if self.course.is_some() {
            self.cooldown_ms == 0 && moved > two_voxels.max(MIN_TARGET_MOVE)
        } else {
            let reach = self.tuning.reached_distance.max(two_voxels / 4.0);
            let is_far = |point: DVec3| point.distance(self.path_position) > reach;
            // The agent may already be as near as a path can get to a target inside a solid.
            is_far(target) && (moved > 0.0 || orders.direct || self.planner.goal(target, budget)?.is_none_or(is_far))
        };
        if is_due {
            self.plan(target, orders.direct, budget)?;
            self.cooldown_ms = REPATH_COOLDOWN_MS;
        }
        Ok(())
    }

    fn plan(&mut self, target: DVec3, direct: bool, budget: &mut Budget) -> Result<(), Interrupted> {
        (self.planned_target, self.direct) = (Some(target), direct);
        let from = self.path_position;
        let plan = if direct { Ok(vec![from, target]).into() } else { self.planner.plan(from, target, budget)? };
        (self.failure, self.course) = (plan.failure, plan.points.map(Course::new));
        self.path_position = self.course.as_ref().map_or(self.path_position, Course::position);
        Ok(())
    }

    pub(super) fn advance(&mut self, step_ms: u32, face: Option<DVec3>) {
        self.cooldown_ms = self.cooldown_ms.saturating_sub(step_ms);
        let seconds = f64::from(step_ms) / 1000.0;
        let Self { tuning, body, .. } = self;
        match &mut self.course {
            Some(course) => {
                let angle = body.steer(course.ahead(tuning.look_ahead_distance) - body.position, tuning, seconds);
                let wanted = tuning.wanted_speed(angle, course.remaining());
                self.path_speed = tuning.ramp(self.path_speed, wanted, seconds);
                course.advance(self.path_speed * seconds);
                self.path_position = course.position();
                body.velocity = body.nose * tuning.ramp(body.velocity.length(), wanted, seconds);
                body.travel(self.path_position, tuning, seconds);
                let must_get_out =
                    !self.direct && course.remaining() > 0.0 && self.planner.filter.blocks(self.path_position);
                if course.remaining() <= tuning.reached_distance && !must_get_out {
                    self.course = None;
                }
            }
            None => {
                self.path_speed = tuning.ramp(self.path_speed, 0.0, seconds);
                body.coast(self.path_position, face, tuning, seconds);
            }
        }
    }

    pub(super) fn sample(&self, time_ms: u64) -> Sample {
        let Self { body, path_position, .. } = *self;
        Sample { time_ms, position: body.position, forward: body.nose, up: body.up(), path_position }
    }

    pub(super) fn finish(self, face: Option<DVec3>, samples: Vec<Sample>) -> Flown {
        let remaining = self.course.as_ref().map(Course::remaining);
        Flown {
            approaching: remaining.is_some_and(|remaining| remaining < self.tuning.braking_distance()),
            remaining_distance: remaining.unwrap_or_default(),
            remaining_turn_angle: face.map_or(0.0, |face| self.body.angle_to(face)),
            state: self.suspend(),
            samples,
        }
    }
}
