//! The process-wide limit on calls.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use metrics::{counter, gauge};

use crate::error::{Error, Reason, Result};

/// Counts calls in. At most half of the limit may be waiting, which leaves room for calls that never wait.
pub(crate) struct Admission {
    limit: usize,
    in_flight: Arc<AtomicUsize>,
    waiting: Arc<AtomicUsize>,
}

/// A place, given back on drop.
pub(crate) struct Permit(Arc<AtomicUsize>);

impl Drop for Permit {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

impl Admission {
    pub(super) fn new(limit: usize) -> Self {
        Self { limit, in_flight: Arc::default(), waiting: Arc::default() }
    }

    /// A place for a call or a stream.
    pub(crate) fn enter(&self) -> Result<Permit> {
        take(&self.in_flight, self.limit).ok_or_else(|| shed("too many calls are in flight"))
    }

    /// A place to wait for a worker or a load.
    pub(crate) fn wait(&self) -> Result<Permit> {
        take(&self.waiting, self.limit / 2).ok_or_else(|| shed("too many calls are waiting"))
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.in_flight.load(Ordering::Relaxed) == 0
    }

    #[cfg(feature = "fuzzing")]
    pub(crate) fn has_waiting(&self) -> bool {
        self.waiting.load(Ordering::Relaxed) > 0
    }

    pub(crate) fn measure(&self) {
        gauge!("waypost_calls_in_flight").set(self.in_flight.load(Ordering::Relaxed) as f64);
        gauge!("waypost_calls_waiting").set(self.waiting.load(Ordering::Relaxed) as f64);
    }
}

fn take(count: &Arc<AtomicUsize>, limit: usize) -> Option<Permit> {
    let taken = count.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |now| (now < limit).then_some(now + 1));
    taken.ok().map(|_| Permit(count.clone()))
}

pub(super) fn shed(cause: &str) -> Error {
    counter!("waypost_shed_total").increment(1);
    Error::new(Reason::Overloaded, format_args!("the server is overloaded: {cause}"))
}
