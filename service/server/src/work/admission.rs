//! The process-wide limits on calls, and on the memory that they hold.

use std::sync::Arc;

use metrics::{counter, gauge};
use tokio::sync::Semaphore;

use super::Lane;
use crate::error::{Error, Reason, Result};
use crate::settings::Limits;

/// Memory is counted in these.
const UNIT_BYTES: usize = 1024;
/// Less than this is not counted, so that ordinary calls go on while large ones fill the limit.
const SMALL_BYTES: usize = 8 << 10;

/// A share of a limit, given back on drop.
pub(crate) type Permit = tokio::sync::OwnedSemaphorePermit;

/// Counts calls in. At most half of the limit may be waiting, which leaves room for calls that never wait.
pub(crate) struct Admission {
    in_flight: Limit,
    waiting: Limit,
    memory: Limit,
    watches: Limit,
}

struct Limit {
    free: Arc<Semaphore>,
    size: usize,
}

impl Limit {
    fn new(size: usize) -> Self {
        Self { free: Arc::new(Semaphore::new(size)), size }
    }

    fn take(&self, count: usize) -> Option<Permit> {
        self.free.clone().try_acquire_many_owned(count.try_into().ok()?).ok()
    }

    fn taken(&self) -> usize {
        self.size - self.free.available_permits()
    }
}

impl Admission {
    pub(super) fn new(limits: &Limits) -> Self {
        Self {
            in_flight: Limit::new(limits.calls as usize),
            waiting: Limit::new(limits.calls as usize / 2),
            watches: Limit::new(limits.calls as usize),
            memory: Limit::new((limits.in_flight_bytes / UNIT_BYTES as u64) as usize),
        }
    }

    /// A place for a call or a stream.
    pub(crate) fn enter(&self) -> Result<Permit> {
        self.in_flight.take(1).ok_or_else(|| shed("too many calls are in flight"))
    }

    /// A place for a watch of the health service. They need no token, so they must not crowd out calls.
    pub(crate) fn watch(&self) -> Result<Permit> {
        self.watches.take(1).ok_or_else(|| shed("too many health watches are open"))
    }

    /// A place to wait for a worker or a load. Work that is never refused goes without, if there is none.
    pub(crate) fn wait(&self, lane: Lane) -> Result<Option<Permit>> {
        match self.waiting.take(1) {
            None if lane.can_refuse() => Err(shed("too many calls are waiting")),
            place => Ok(place),
        }
    }

    /// Memory for a request or a reply. Nothing waits for it, since callers that each held a part would deadlock.
    pub(crate) fn reserve(&self, bytes: usize) -> Result<Option<Permit>> {
        if bytes < SMALL_BYTES {
            return Ok(None);
        }
        let memory = self.memory.take(bytes.div_ceil(UNIT_BYTES));
        memory.map(Some).ok_or_else(|| shed("large requests and replies fill limits.in_flight_bytes"))
    }

    /// Whether over half of the places to wait are taken.
    pub(super) fn is_crowded(&self) -> bool {
        2 * self.waiting.taken() > self.waiting.size
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.in_flight.taken() == 0
    }

    #[cfg(feature = "fuzzing")]
    pub(crate) fn has_waiting(&self) -> bool {
        self.waiting.taken() > 0
    }

    pub(crate) fn measure(&self) {
        gauge!("waypost_calls_in_flight").set(self.in_flight.taken() as f64);
        gauge!("waypost_calls_waiting").set(self.waiting.taken() as f64);
        gauge!("waypost_in_flight_bytes").set((self.memory.taken() * UNIT_BYTES) as f64);
    }
}

pub(super) fn shed(cause: &str) -> Error {
    counter!("waypost_shed_total").increment(1);
    Error::new(Reason::Overloaded, format_args!("the server is overloaded: {cause}"))
}
