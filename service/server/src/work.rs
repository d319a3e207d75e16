//! Where engine work runs, and how much of it is let in.

mod admission;
mod pool;

use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

pub(crate) use admission::{Admission, Permit};
use pool::Pool;
use waypost_engine::budget::{Budget, Cancel};

use crate::error::{Error, Reason, Result};
use crate::settings::Limits;

/// How long a query may hold an async thread. Most finish sooner, and a hop to a worker would double their cost.
const TRIAL: Duration = Duration::from_micros(60);

/// How long a query may hold a single-query worker while another query waits for one.
const TURN: Duration = Duration::from_millis(5);
/// Jobs that are waiting, for each thread, up to which streams are read ahead.
const READ_AHEAD: usize = 8;

/// Which queue work joins.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lane {
    /// Single queries have threads of their own, so that they never wait behind a batch.
    Single,
    /// The same for the items of streams, however long the queue: a stream is slowed by not being read.
    Stream,
    /// Queries that overran their turn, on threads of a lower priority.
    Long,
    Bulk,
    /// The rest of a batch, or a long item of a stream: the bulk threads, however long the queue.
    Admitted,
}

impl Lane {
    fn can_refuse(self) -> bool {
        !matches!(self, Self::Stream | Self::Admitted)
    }
}

/// The threads that run the engine.
pub(crate) struct Workers {
    pub(crate) admission: Admission,
    single: Pool,
    stream: Pool,
    long: Pool,
    bulk: Pool,
    budget: Budget,
}

impl Workers {
    pub(crate) fn start(threads: NonZeroUsize, limits: &Limits) -> std::io::Result<Self> {
        Ok(Self {
            admission: Admission::new(limits),
            single: Pool::start("single", threads, || {})?,
            stream: Pool::start("stream", threads, || {})?,
            long: Pool::start("long", threads, pool::lower_priority)?,
            bulk: Pool::start("bulk", threads, || {})?,
            budget: Budget::new(limits.query_expansions, limits.call_expansions),
        })
    }

    fn pool(&self, lane: Lane) -> &Pool {
        match lane {
            Lane::Single => &self.single,
            Lane::Stream => &self.stream,
            Lane::Long => &self.long,
            Lane::Bulk | Lane::Admitted => &self.bulk,
        }
    }

    /// Whether a stream that has a query in progress should read another.
    pub(crate) fn wants_more_from_streams(&self) -> bool {
        self.stream.queued_per_thread() + self.bulk.queued_per_thread() < READ_AHEAD && !self.admission.is_crowded()
    }

    /// Runs one query, from the start again each time that it proves too long for where it is: first on this thread,
    /// then on a worker, and then among the long queries.
    pub(crate) async fn run_query<T: Send + 'static>(
        &self,
        lane: Lane,
        deadline: Instant,
        work: impl Fn(&mut Budget) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let was_stopped =
            |result: &Result<T>| result.as_ref().is_err_and(|error| error.reason == Reason::DeadlineExceeded);
        let trial = guarded(&mut self.budget.clone().until(Instant::now() + TRIAL), &work);
        if !was_stopped(&trial) {
            return trial;
        }
        let queued = self.pool(lane).queued();
        let next_lane = if lane.can_refuse() { Lane::Long } else { Lane::Admitted };
        let turn = move |budget: &mut Budget| {
            let result = guarded(&mut budget.clone().yielding(Instant::now() + TURN, queued), &work);
            Ok((result, work))
        };
        match self.run_on(lane, deadline, turn).await? {
            (result, work) if was_stopped(&result) => self.run_on(next_lane, deadline, work).await,
            (result, _) => result,
        }
    }

    /// Runs many queries on a worker.
    pub(crate) async fn run_bulk<T: Send + 'static>(
        &self,
        deadline: Instant,
        work: impl FnOnce(&mut Budget) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.run_on(Lane::Bulk, deadline, work).await
    }

    pub(crate) async fn run_on<T: Send + 'static>(
        &self,
        lane: Lane,
        deadline: Instant,
        work: impl FnOnce(&mut Budget) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let pool = self.pool(lane);
        // Refusing now, while the caller can still try elsewhere, keeps workers on calls that will be answered in time.
        if lane.can_refuse() && pool.expected_wait() > deadline.saturating_duration_since(Instant::now()) / 2 {
            return Err(admission::shed("the queue is too long for this call's deadline"));
        }
        let permit = self.admission.wait(lane)?;
        let cancel = CancelOnDrop(Cancel::default());
        let mut budget = self.budget.clone().until(deadline).cancelled_by(cancel.0.clone());
        let (reply, answer) = tokio::sync::oneshot::channel();
        pool.push(move || {
            let wanted = budget.poll().map_err(Error::from);
            let ran = wanted.is_ok();
            let result = wanted.and_then(|()| guarded(&mut budget, work));
            drop(permit);
            // The caller may have gone.
            let _ = reply.send(result);
            ran
        });
        answer.await.unwrap_or_else(|_| Err(Error::internal()))
    }
}

/// Runs `work` on a thread that yields to calls. `None` if it could not start, or panicked.
pub(crate) async fn in_background<T: Send + 'static>(
    name: &str,
    work: impl FnOnce() -> T + Send + 'static,
) -> Option<T> {
    let (done, finished) = tokio::sync::oneshot::channel();
    // A thread of its own, since a lowered priority cannot be raised again.
    let started = std::thread::Builder::new().name(name.to_owned()).spawn(move || {
        pool::lower_priority();
        let _ = done.send(work());
    });
    started.ok()?;
    finished.await.ok()
}

/// Stops the work of a call whose future is dropped.
struct CancelOnDrop(Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

/// Turns a panic, which the hook has logged and counted, or a damaged file into an error for this work alone.
pub(crate) fn guarded<T>(budget: &mut Budget, work: impl FnOnce(&mut Budget) -> Result<T>) -> Result<T> {
    let result = catch_unwind(AssertUnwindSafe(|| work(budget))).unwrap_or_else(|_| Err(Error::internal()));
    budget.take_fault().map_or(result, |fault| Err(Error::new(Reason::DataBroken, fault)))
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use futures_util::FutureExt;

    use super::*;

    fn one_worker(calls: u32) -> Workers {
        Workers::start(NonZeroUsize::MIN, &Limits { calls, ..Limits::default() }).unwrap()
    }

    fn in_an_hour() -> Instant {
        Instant::now() + Duration::from_secs(3600)
    }

    fn endless(budget: &mut Budget) -> Result<()> {
        loop {
            budget.tick(1)?;
        }
    }

    #[tokio::test]
    async fn a_panic_fails_one_call_and_the_worker_lives() {
        let workers = one_worker(8);
        assert_eq!(
            workers.run_query::<()>(Lane::Single, in_an_hour(), |_| panic!("on purpose")).await,
            Err(Error::internal())
        );
        assert_eq!(workers.run_bulk::<()>(in_an_hour(), |_| panic!("on purpose")).await, Err(Error::internal()));
        assert_eq!(workers.run_bulk(in_an_hour(), |_| Ok(7)).await, Ok(7));
    }

    #[tokio::test]
    async fn endless_work_stops_at_its_deadline() {
        let error = one_worker(8)
            .run_query(Lane::Single, Instant::now() + Duration::from_millis(5), endless)
            .await
            .unwrap_err();
        assert_eq!(error.reason, Reason::DeadlineExceeded);
    }

    #[tokio::test]
    async fn dropping_a_call_frees_its_worker() {
        let workers = one_worker(8);
        let (started, is_running) = mpsc::channel();
        let mut call = Box::pin(workers.run_bulk(in_an_hour(), move |budget| {
            started.send(()).unwrap();
            endless(budget)
        }));
        assert!((&mut call).now_or_never().is_none());
        is_running.recv().unwrap();
        drop(call);
        assert_eq!(workers.run_bulk(in_an_hour(), |_| Ok(7)).await, Ok(7));
    }

    #[tokio::test]
    async fn a_long_query_gives_way_to_one_that_waits() {
        let workers = one_worker(8);
        // Too slow for the trial, and done at once on a worker.
        let short = |budget: &mut Budget| match std::thread::current().name() {
            Some("single-0") => Ok(7),
            _ => endless(budget).map(|()| 0),
        };
        tokio::select! {
            biased;
            _ = workers.run_query(Lane::Single, in_an_hour(), endless) => panic!("it has no end"),
            answer = workers.run_query(Lane::Single, in_an_hour(), short) => assert_eq!(answer, Ok(7)),
        }
    }

    #[tokio::test]
    async fn a_full_queue_sheds_expensive_calls_and_answers_cheap_ones() {
        let workers = one_worker(4);
        let mut stuck: Vec<_> = (0..2).map(|_| Box::pin(workers.run_bulk(in_an_hour(), endless))).collect();
        assert!(stuck.iter_mut().all(|call| call.now_or_never().is_none()));
        assert_eq!(workers.run_bulk(in_an_hour(), |_| Ok(())).await.unwrap_err().reason, Reason::Overloaded);
        assert_eq!(workers.run_query(Lane::Single, in_an_hour(), |_| Ok(7)).await, Ok(7));
    }
}
