//! The rules for one passenger.

use std::mem::{self, Discriminant};
use std::time::Duration;

use glam::Vec3;
use tokio::sync::oneshot::error::TryRecvError;
use tokio::sync::oneshot::{self, Receiver};

use super::call::{Asker, Plan};
use super::time::Moment;
use super::{Action, Passenger, Reason, Status};
use crate::Code;

/// What the controller remembers of a passenger.
#[derive(Debug)]
pub(super) struct Rider {
    /// As of the last update.
    passenger: Passenger,
    state: State,
    has_spread: bool,
    /// The last reason given in this pause.
    told: Option<Discriminant<Reason>>,
}

#[derive(Debug)]
enum State {
    Standing { until: Duration },
    Waiting { plan: Receiver<Plan>, asked_from: Vec3, until: Duration },
    Walking { target: Vec3, due: Duration },
    Exiting,
}

const READY: State = State::Standing { until: Duration::ZERO };

/// The service refuses a whole call for one wild point, which must not keep the other passengers aboard.
pub(super) fn is_plausible(point: Vec3) -> bool {
    point.abs().cmple(Vec3::splat(1e6)).all()
}

impl Rider {
    pub(super) fn new(passenger: Passenger) -> Self {
        Self { passenger, state: READY, has_spread: false, told: None }
    }

    pub(super) fn status(&self) -> Status {
        self.passenger.status
    }

    /// Where it will stand.
    pub(super) fn place(&self) -> Vec3 {
        match self.state {
            State::Walking { target, .. } => target,
            _ => self.passenger.position,
        }
    }

    pub(super) fn is_waiting(&self) -> bool {
        matches!(self.state, State::Waiting { .. })
    }

    pub(super) fn needs_plan(&self, moment: &Moment) -> bool {
        self.wants_to_move(moment) && self.hindrance(moment).is_none()
    }

    pub(super) fn ask(&mut self, moment: &Moment) -> Asker {
        let (sender, plan) = oneshot::channel();
        let until = moment.after(moment.options.reply_timeout);
        self.state = State::Waiting { plan, asked_from: self.passenger.position, until };
        (self.passenger, sender)
    }

    pub(super) fn update(&mut self, passenger: Passenger, moment: &Moment) -> Option<Action> {
        let before = mem::replace(&mut self.passenger, passenger);
        if let Some(reason) = self.interruption(&before, moment) {
            self.told = None;
            if let State::Walking { .. } = mem::replace(&mut self.state, READY) {
                return Some(Action::Stop(reason));
            }
        }
        match self.state {
            State::Standing { .. } if self.wants_to_move(moment) => self.tell(self.hindrance(moment)?),
            State::Standing { .. } | State::Exiting => None,
            State::Waiting { .. } => {
                let plan = self.take_plan(moment)?;
                self.follow(plan, moment)
            }
            State::Walking { target, due } => self.walk_on(target, due, moment),
        }
    }

    /// What has made its walk, or the plan that it waits for, out of date.
    fn interruption(&self, before: &Passenger, moment: &Moment) -> Option<Reason> {
        let Passenger { status, exit_anchor, .. } = self.passenger;
        if status != before.status {
            return Some(match status {
                Status::InCombat => Reason::InCombat,
                Status::Dead => Reason::Dead,
                _ if !moment.same_pause => Reason::Departed,
                _ => Reason::Changed,
            });
        }
        if !moment.same_pause {
            return Some(Reason::Departed);
        }
        // As bits, so that an anchor which is not a number equals itself.
        let bits = |point: Vec3| point.to_array().map(f32::to_bits);
        let anchor_moved = bits(exit_anchor) != bits(before.exit_anchor);
        (anchor_moved && !matches!(self.state, State::Exiting)).then_some(Reason::Changed)
    }

    fn wants_to_move(&self, moment: &Moment) -> bool {
        let has_errand = self.status() == Status::Leaving || (self.status() == Status::Riding && !self.has_spread);
        let is_ready = matches!(self.state, State::Standing { until } if until <= moment.now);
        has_errand && is_ready && !moment.pause_remaining.is_zero()
    }

    /// Why it is no use asking.
    fn hindrance(&self, moment: &Moment) -> Option<Reason> {
        if !is_plausible(self.passenger.position) {
            Some(Reason::OffDeck)
        } else if !is_plausible(self.passenger.exit_anchor) {
            Some(Reason::NoPath)
        } else {
            (!moment.fits(Duration::ZERO, self.passenger.time_after_walk())).then_some(Reason::NoTime)
        }
    }

    fn take_plan(&mut self, moment: &Moment) -> Option<Plan> {
        let State::Waiting { plan, asked_from, until } = &mut self.state else { return None };
        if !is_at(&self.passenger, *asked_from, moment) {
            self.state = READY;
            return None;
        }
        match plan.try_recv() {
            Ok(plan) => Some(plan),
            Err(TryRecvError::Empty) if moment.now < *until => None,
            Err(TryRecvError::Empty) => Some(Plan::failed(Code::DeadlineExceeded, "no reply within the reply timeout")),
            Err(TryRecvError::Closed) => Some(Plan::failed(Code::Unavailable, "the call was dropped")),
        }
    }

    /// The service checked the time as it was when asked, so it is checked again.
    fn follow(&mut self, plan: Plan, moment: &Moment) -> Option<Action> {
        let reason = match plan {
            Plan::Walk { points, target, duration } if moment.fits(duration, self.passenger.time_after_walk()) => {
                self.state = State::Walking { target, due: moment.after(duration) };
                self.has_spread |= self.status() == Status::Riding;
                self.told = None;
                return Some(Action::Walk { points, duration });
            }
            Plan::AtAnchor if moment.fits(Duration::ZERO, self.passenger.exit_duration) => return Some(self.exit()),
            Plan::Walk { .. } | Plan::AtAnchor => Reason::NoTime,
            Plan::Stay(reason) => reason,
        };
        self.rest(moment);
        self.tell(reason)
    }

    fn walk_on(&mut self, target: Vec3, due: Duration, moment: &Moment) -> Option<Action> {
        let is_leaving = self.status() == Status::Leaving;
        let has_arrived = moment.now >= due && is_at(&self.passenger, target, moment);
        let reason = if has_arrived && !is_leaving {
            self.state = READY;
            return None;
        } else if moment.is_departing() {
            Reason::Departing
        } else if is_leaving && !moment.fits(due.saturating_sub(moment.now), self.passenger.exit_duration) {
            Reason::NoTime
        } else if has_arrived {
            return Some(self.exit());
        } else if moment.now.saturating_sub(due) > moment.options.walk_grace.saturating_add(moment.lag) {
            Reason::TimedOut
        } else {
            return None;
        };
        self.rest(moment);
        self.told = Some(mem::discriminant(&reason));
        Some(Action::Stop(reason))
    }

    fn exit(&mut self) -> Action {
        self.state = State::Exiting;
        Action::Exit
    }

    fn rest(&mut self, moment: &Moment) {
        self.state = State::Standing { until: moment.after(moment.options.retry_interval) };
    }

    fn tell(&mut self, reason: Reason) -> Option<Action> {
        let kind = mem::discriminant(&reason);
        (self.told.replace(kind) != Some(kind)).then_some(Action::Stay(reason))
    }
}

fn is_at(passenger: &Passenger, point: Vec3, moment: &Moment) -> bool {
    passenger.position.distance(point) <= moment.options.tolerance
}
