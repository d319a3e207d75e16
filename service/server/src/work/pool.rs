//! A fixed set of threads behind one queue.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

/// Returns whether it did its work, as opposed to finding that its caller had gone.
type Job = Box<dyn FnOnce() -> bool + Send>;

/// The threads end when this is dropped. Admission bounds the queue.
pub(super) struct Pool {
    queue: crossbeam_channel::Sender<Job>,
    /// Jobs in the queue.
    queued: Arc<AtomicUsize>,
    threads: u64,
    /// A moving average over about 32 jobs. Lost updates do no harm.
    job_nanos: Arc<AtomicU64>,
}

impl Pool {
    /// Each thread calls `prepare` first.
    pub(super) fn start(name: &str, threads: NonZeroUsize, prepare: fn()) -> std::io::Result<Self> {
        let (queue, jobs) = crossbeam_channel::unbounded::<Job>();
        let job_nanos = Arc::<AtomicU64>::default();
        let queued = Arc::<AtomicUsize>::default();
        for number in 0..threads.get() {
            let jobs = jobs.clone();
            let job_nanos = job_nanos.clone();
            let queued = queued.clone();
            std::thread::Builder::new().name(format!("{name}-{number}")).spawn(move || {
                prepare();
                for job in jobs {
                    queued.fetch_sub(1, Ordering::Relaxed);
                    let began = Instant::now();
                    if job() {
                        let mean = job_nanos.load(Ordering::Relaxed);
                        let took = began.elapsed().as_nanos() as u64;
                        job_nanos.store(next_mean(mean, took), Ordering::Relaxed);
                    }
                }
            })?;
        }
        Ok(Self { queue, queued, threads: threads.get() as u64, job_nanos })
    }

    pub(super) fn push(&self, job: impl FnOnce() -> bool + Send + 'static) {
        self.queued.fetch_add(1, Ordering::Relaxed);
        // If every thread has gone, dropping the job tells its caller.
        let _ = self.queue.send(Box::new(job));
    }

    /// A live count of the jobs that are waiting for a thread.
    pub(super) fn queued(&self) -> Arc<AtomicUsize> {
        self.queued.clone()
    }

    pub(super) fn queued_per_thread(&self) -> usize {
        self.queue.len() / self.threads as usize
    }

    /// How long a job pushed now would wait for a thread.
    pub(super) fn expected_wait(&self) -> Duration {
        Duration::from_nanos(
            self.job_nanos.load(Ordering::Relaxed).saturating_mul(self.queue.len() as u64) / self.threads,
        )
    }
}

/// One very slow job must not make the queue look long, so a job counts for at most ten times the mean, or 10 ms.
fn next_mean(mean: u64, took: u64) -> u64 {
    mean - mean / 32 + took.min(mean.max(1_000_000).saturating_mul(10)) / 32
}

/// Lets calls run before the current thread. Only Linux sets this for a single thread.
pub(super) fn lower_priority() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(5);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mean_follows_many_slow_jobs_but_not_one() {
        const SECOND: u64 = 1_000_000_000;
        assert!(next_mean(0, SECOND) < SECOND / 1000);
        assert!((0..100).fold(0, |mean, _| next_mean(mean, SECOND)) > SECOND * 8 / 10);
    }
}
