//! Bounds on work: a count of expansions, a deadline and a way to cancel.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

/// Ticks between looks at the clock. A tick stands for about 100 ns, so work overruns by a few microseconds.
const TICKS_PER_POLL: u32 = 64;

/// The least time that must be left to start work which cannot be interrupted.
const BLOCKING: Duration = Duration::from_micros(500);

/// Why work ended without an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    /// The expansions ran out. This is an outcome to report, and says nothing about reachability.
    #[error("the search budget ran out")]
    Exhausted,
    /// Nobody is waiting for the answer any more.
    #[error(transparent)]
    Interrupted(#[from] Interrupted),
}

/// `None` if the expansions ran out, which leaves an interruption as the only error.
pub(crate) fn unless_exhausted<T>(result: Result<T, Stop>) -> Result<Option<T>, Interrupted> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(Stop::Exhausted) => Ok(None),
        Err(Stop::Interrupted(interrupted)) => Err(interrupted),
    }
}

/// The deadline passed, the caller went away, or a file is damaged, which [`Budget::take_fault`] then tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the work was interrupted")]
pub struct Interrupted;

/// A flag that stops the budgets that share it.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// Stops the work at its next poll.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// What one call may spend.
///
/// Every loop whose length depends on the request or the map calls `expand` or [`Budget::tick`]. The
/// server relies on it: it first tries a call on the async thread, under a deadline of some tens of microseconds.
#[derive(Clone, Debug)]
pub struct Budget {
    per_query: u64,
    /// The value of `spent` at which the current query must stop.
    query_end: u64,
    call_end: u64,
    spent: u64,
    ticks_to_poll: u32,
    deadline: Option<Instant>,
    cancel: Option<Cancel>,
    /// When its turn ends, and how many others are waiting for one.
    turn: Option<(Instant, Arc<AtomicUsize>)>,
    /// What [`Budget::is_first_in_call`] has been asked about.
    seen: Vec<u64>,
    /// See [`Budget::give_up`].
    fault: Option<String>,
}

impl Budget {
    /// A budget with these limits on expansions, and no deadline.
    pub fn new(per_query: u64, per_call: u64) -> Self {
        Self {
            per_query,
            query_end: per_query.min(per_call),
            call_end: per_call,
            spent: 0,
            ticks_to_poll: TICKS_PER_POLL,
            deadline: None,
            cancel: None,
            turn: None,
            seen: Vec::new(),
            fault: None,
        }
    }

    /// A budget that never runs out.
    pub fn unlimited() -> Self {
        Self::new(u64::MAX, u64::MAX)
    }

    /// Interrupts the work at `deadline`.
    #[must_use]
    pub fn until(self, deadline: Instant) -> Self {
        Self { deadline: Some(deadline), ..self }
    }

    /// Interrupts the work once `cancel` is set.
    #[must_use]
    pub fn cancelled_by(self, cancel: Cancel) -> Self {
        Self { cancel: Some(cancel), ..self }
    }

    /// Interrupts the work after `turn_ends` if `waiting` is above 0.
    #[must_use]
    pub fn yielding(self, turn_ends: Instant, waiting: Arc<AtomicUsize>) -> Self {
        Self { turn: Some((turn_ends, waiting)), ..self }
    }

    /// Counts expansions that an earlier budget of the same call has spent.
    pub fn carry(&mut self, spent: u64) {
        self.spent += spent;
        self.start_query();
    }

    /// Gives the next query its own allowance, out of what is left for the call.
    pub fn start_query(&mut self) {
        self.query_end = self.spent.saturating_add(self.per_query).min(self.call_end);
    }

    /// Whether this is the first time that the call has come across `key`.
    pub(crate) fn is_first_in_call(&mut self, key: u64) -> bool {
        let place = self.seen.binary_search(&key).err();
        place.inspect(|&place| self.seen.insert(place, key)).is_some()
    }

    /// Expansions so far.
    pub fn spent(&self) -> u64 {
        self.spent
    }

    /// Charges one search expansion, and one tick.
    #[inline]
    pub(crate) fn expand(&mut self) -> Result<(), Stop> {
        if self.spent >= self.query_end {
            return Err(Stop::Exhausted);
        }
        self.spent += 1;
        Ok(self.tick(1)?)
    }

    /// Charges `count` expansions, for a step of a search that can cost as much as that many.
    pub(crate) fn expand_by(&mut self, count: u64) -> Result<(), Stop> {
        self.expand()?;
        self.spent = self.spent.saturating_add(count.saturating_sub(1)).min(self.query_end);
        Ok(())
    }

    /// Ends a query that needs a damaged file, in a call that has no error of its own for that.
    pub(crate) fn give_up(&mut self, fault: String) -> Interrupted {
        self.fault = Some(fault);
        Interrupted
    }

    /// The damaged file and the cause, if that is what the last interruption stood for.
    pub fn take_fault(&mut self) -> Option<String> {
        self.fault.take()
    }

    /// Notes work that is not search, in units of roughly 100 ns. Only the deadline bounds it.
    #[inline]
    pub fn tick(&mut self, ticks: u32) -> Result<(), Interrupted> {
        if self.ticks_to_poll > ticks {
            self.ticks_to_poll -= ticks;
            return Ok(());
        }
        self.poll()
    }

    /// To be called before work that blocks, such as reading a file. It keeps that off the async thread, whose
    /// deadline is far shorter than [`BLOCKING`].
    pub(crate) fn prepare_to_block(&mut self) -> Result<(), Interrupted> {
        if self.deadline.is_some_and(|deadline| Instant::now() + BLOCKING >= deadline) {
            return Err(Interrupted);
        }
        self.poll()
    }

    /// Looks at the clock and the cancel flag now.
    #[cold]
    pub fn poll(&mut self) -> Result<(), Interrupted> {
        let stopped = self.cancel.as_ref().is_some_and(Cancel::is_cancelled)
            || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
            || (self.turn.as_ref())
                .is_some_and(|(ends, waiting)| waiting.load(Ordering::Relaxed) > 0 && Instant::now() >= *ends);
        self.ticks_to_poll = if stopped { 0 } else { TICKS_PER_POLL };
        if stopped { Err(Interrupted) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drain(budget: &mut Budget) -> (usize, Stop) {
        (0..).find_map(|done| budget.expand().err().map(|stop| (done, stop))).unwrap()
    }

    #[test]
    fn each_query_gets_its_allowance_until_the_call_runs_out() {
        let mut budget = Budget::new(10, 25);
        for expected in [10, 10, 5, 0] {
            budget.start_query();
            assert_eq!(drain(&mut budget), (expected, Stop::Exhausted));
        }
    }

    #[test]
    fn a_passed_deadline_interrupts_within_one_poll_and_stays() {
        let mut budget = Budget::unlimited().until(Instant::now());
        let (done, stop) = drain(&mut budget);
        assert_eq!(stop, Stop::Interrupted(Interrupted));
        assert!(done <= TICKS_PER_POLL as usize);
        assert_eq!(budget.tick(1), Err(Interrupted));
    }

    #[test]
    fn cancelling_interrupts() {
        let cancel = Cancel::default();
        let mut budget = Budget::unlimited().cancelled_by(cancel.clone());
        assert_eq!(budget.tick(1000), Ok(()));
        cancel.cancel();
        assert_eq!(budget.tick(1000), Err(Interrupted));
    }
}
