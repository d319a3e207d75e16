//! The caller's clock, its lag, and what still fits a pause.

use std::collections::VecDeque;
use std::time::Duration;

use super::Options;

/// What is remembered of earlier updates.
#[derive(Debug, Default)]
pub(super) struct Clock {
    last_update: Option<Duration>,
    /// When the vehicle was due to leave, as of the last update.
    departure: Duration,
    /// Each is later and shorter than the one before it, so the first is the worst.
    gaps: VecDeque<Gap>,
}

#[derive(Debug)]
struct Gap {
    ended: Duration,
    length: Duration,
}

/// The time at one update.
#[derive(Clone, Copy, Debug)]
pub(super) struct Moment<'a> {
    pub(super) now: Duration,
    pub(super) pause_remaining: Duration,
    pub(super) lag: Duration,
    /// Whether the vehicle is in the same pause as at the last update.
    pub(super) same_pause: bool,
    pub(super) options: &'a Options,
}

impl Clock {
    pub(super) fn advance<'a>(&mut self, now: Duration, pause_remaining: Duration, options: &'a Options) -> Moment<'a> {
        match self.last_update.and_then(|last| now.checked_sub(last)) {
            Some(length) => {
                self.gaps.retain(|gap| gap.length > length && now - gap.ended < options.lag_window);
                self.gaps.push_back(Gap { ended: now, length });
            }
            // Times read before a clock went back mean nothing.
            None => *self = Self::default(),
        }
        // A stall can hide a whole crossing, so being docked both times is not enough.
        let same_pause = !pause_remaining.is_zero() && now < self.departure;
        (self.last_update, self.departure) = (Some(now), now.saturating_add(pause_remaining));
        Moment { now, pause_remaining, lag: self.lag(), same_pause, options }
    }

    pub(super) fn lag(&self) -> Duration {
        self.gaps.front().map_or(Duration::ZERO, |gap| gap.length)
    }
}

impl Moment<'_> {
    /// Whether the next update might come inside the stop margin.
    pub(super) fn is_departing(&self) -> bool {
        self.pause_remaining <= self.options.stop_margin().saturating_add(self.lag)
    }

    /// Whether there is time for a walk and for what follows it.
    pub(super) fn fits(&self, walk: Duration, afterwards: Duration) -> bool {
        // A walk must also be over before the stop margin ends it.
        let spare = afterwards.saturating_add(self.options.reserve()).max(self.options.stop_margin());
        let needed = [spare, self.lag].into_iter().try_fold(walk, Duration::checked_add);
        !self.is_departing() && needed.is_some_and(|needed| needed <= self.pause_remaining)
    }

    pub(super) fn after(&self, wait: Duration) -> Duration {
        self.now.saturating_add(wait)
    }
}
