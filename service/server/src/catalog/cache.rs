//! Loading on first use, once however many callers wait, into a cache that is bounded in bytes.

use std::sync::{Arc, Weak};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use metrics::{Counter, counter, gauge, histogram};
use moka::ops::compute::Op;
use moka::policy::EvictionPolicy;
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio::time::Instant;
use waypost_engine::budget::{Budget, Cancel};

use crate::asset::{AnyLoaded, Lazy, Loaded, Outcome, Part, Slot, State};
use crate::data::{Problem, Scope, Snapshot};

/// How long a failed load is remembered, so that a broken file is not parsed on every call.
const RETRY_AFTER: Duration = Duration::from_secs(30);
/// Loads at once. Each holds memory that the cache does not count yet.
const LOADS: usize = 2;
const INDEX_BUILDS: usize = 2;
/// Long work is logged after this, and then at doubling intervals.
const FIRST_PROGRESS: Duration = Duration::from_millis(500);
const LONGEST_SILENCE: Duration = Duration::from_secs(10);
/// The longest that a load waits for calls to let go of evicted parts. A call may hold one while it asks for another.
const WAIT_FOR_ROOM: Duration = Duration::from_secs(5);

#[derive(Clone)]
struct Entry {
    slot: Weak<Slot>,
    loaded: Arc<dyn AnyLoaded>,
    bytes: usize,
    index_build: Cancel,
    hits: Counter,
}

/// Whether a part goes into the cache once it is read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Placing {
    InCache,
    /// It lives only as long as the caller holds it, and evicts nothing.
    Aside,
}

/// Cheap to clone.
#[derive(Clone)]
pub(crate) struct Cache {
    entries: moka::future::Cache<u64, Entry>,
    capacity: u64,
    loads: Arc<Semaphore>,
    index_builds: Arc<Semaphore>,
    customizations: Arc<Semaphore>,
    /// Slots whose parts were evicted, and may still be in use.
    evicted: Arc<Mutex<Vec<Weak<Slot>>>>,
}

impl Cache {
    pub(super) fn new(capacity: u64) -> Self {
        let evicted = Arc::<Mutex<Vec<Weak<Slot>>>>::default();
        let newly_evicted = evicted.clone();
        // Weights are 32 bits, hence KiB. The default policy could turn away a map that has just been loaded.
        let entries = moka::future::Cache::builder()
            .max_capacity(capacity / 1024)
            .weigher(|_, entry: &Entry| entry.bytes.div_ceil(1024).try_into().unwrap_or(u32::MAX))
            .eviction_policy(EvictionPolicy::lru())
            .eviction_listener(move |_, entry, cause| {
                if cause != moka::notification::RemovalCause::Replaced {
                    entry.index_build.cancel();
                }
                if cause.was_evicted() {
                    counter!("waypost_cache_evictions_total").increment(1);
                    let mut evicted = newly_evicted.lock();
                    evicted.retain(|slot| !slot.ptr_eq(&entry.slot));
                    evicted.push(entry.slot);
                }
            })
            .build();
        let loads = Arc::new(Semaphore::new(LOADS));
        Self {
            entries,
            capacity,
            loads,
            customizations: Arc::new(Semaphore::new(1)),
            index_builds: Arc::new(Semaphore::new(INDEX_BUILDS)),
            evicted,
        }
    }

    /// Bytes that may be held outside the cache: once by calls, in evicted parts, and once by a reload.
    pub(super) fn overdraft(&self) -> usize {
        (self.capacity / 8) as usize
    }

    /// The part, if it can be had without waiting.
    pub(crate) async fn get<T: Part>(&self, lazy: &Lazy<T>) -> Option<Arc<Loaded<T>>> {
        self.get_slot(&lazy.slot).await.map(Lazy::typed)
    }

    /// The part, loaded if need be. The load goes on if the caller gives up, so short deadlines cannot starve it.
    pub(crate) async fn load<T: Part>(&self, lazy: &Lazy<T>) -> Result<Arc<Loaded<T>>, Problem> {
        self.load_slot(&lazy.slot).await.map(Lazy::typed)
    }

    async fn get_slot(&self, slot: &Slot) -> Option<Arc<dyn AnyLoaded>> {
        let Some(entry) = self.entries.get(&slot.key).await else { return slot.pinned() };
        entry.hits.increment(1);
        // So that what a part needs is not evicted before it, and a reload that keeps the part keeps those too.
        for need in &slot.needs {
            self.entries.get(&need.key).await;
        }
        Some(entry.loaded)
    }

    pub(super) async fn load_slot(&self, slot: &Arc<Slot>) -> Outcome {
        if let Some(loaded) = self.get_slot(slot).await {
            return Ok(loaded);
        }
        counter!("waypost_cache_lookups_total", "kind" => slot.kind, "result" => "miss").increment(1);
        self.obtain(slot, Placing::InCache).await
    }

    /// Starts the slot's load, or joins the one that is running.
    pub(super) fn obtain(&self, slot: &Arc<Slot>, placing: Placing) -> BoxFuture<'static, Outcome> {
        let cache = self.clone();
        let own = slot.clone();
        let mut state = slot.state.lock();
        match &*state {
            State::Loading(loading) => return loading.clone().boxed(),
            State::Failed { problem, retry, snapshot }
                if retry.is_none_or(|retry| Instant::now() < retry) || snapshot.strong_count() > 0 =>
            {
                return std::future::ready(Err(problem.clone())).boxed();
            }
            // It was read aside, or evicted while in use. Reading it again would double its memory.
            State::Read(loaded, _) if let Some(loaded) = loaded.upgrade() => {
                let placed = async move {
                    if placing == Placing::InCache {
                        cache.admit(&own, &loaded).await;
                    }
                    Ok(loaded)
                };
                return placed.boxed();
            }
            _ => {}
        }
        let crash = crashed(slot);
        let task = tokio::spawn(cache.read(own, placing));
        let loading = task.map(move |ended| ended.unwrap_or(Err(crash))).boxed().shared();
        *state = State::Loading(loading.clone());
        loading.boxed()
    }

    async fn read(self, slot: Arc<Slot>, placing: Placing) -> Outcome {
        // Before the permit, or nested loads could hold every permit and wait for one more.
        let mut needs = Vec::new();
        for need in &slot.needs {
            needs.push(self.obtain(need, placing).await);
        }
        let permit = self.loads.acquire().await;
        self.wait_for_room().await;
        let began = Instant::now();
        let reader = slot.clone();
        let read = tokio::task::spawn_blocking(move || match reader.inputs.snapshot() {
            Ok(snapshot) => (Arc::downgrade(&snapshot), reader.read(&snapshot, needs)),
            Err(problem) => (Weak::new(), Err(problem)),
        });
        let (snapshot, outcome) =
            with_progress("loading", &slot, read).await.unwrap_or_else(|_| (Weak::new(), Err(crashed(&slot))));
        let seconds = began.elapsed().as_secs_f64();
        histogram!("waypost_load_seconds", "kind" => slot.kind).record(seconds);

        let loaded = outcome.map_err(|problem| fail(&slot, problem, Some(Instant::now() + RETRY_AFTER), snapshot))?;
        let bytes = loaded.part().memory_bytes();
        // It is refused for good, since it would otherwise be loaded on every call.
        if bytes as u64 > self.capacity {
            let needed = bytes.div_ceil(1 << 20);
            let capacity = self.capacity >> 20;
            let message = format!("it needs {needed} MiB and the whole cache is {capacity} MiB; raise cache_mib");
            return Err(fail(&slot, Problem::new(slot.inputs.path(), message), None, Weak::new()));
        }
        counter!("waypost_loads_total", "kind" => slot.kind, "result" => "loaded").increment(1);
        let path = slot.inputs.path().display();
        loaded.report().own_warnings().for_each(|warning| tracing::warn!(%path, "{warning}"));
        tracing::info!(kind = slot.kind, part = slot.role, %path, seconds, bytes, "loaded");

        if placing == Placing::InCache {
            self.admit(&slot, &loaded).await;
        }
        drop(permit);
        *slot.state.lock() = State::Read(Arc::downgrade(&loaded), loaded.report().problems.clone());
        if loaded.part().stays_loaded() {
            slot.pin();
        }
        Ok(loaded)
    }

    /// Waits while the evicted parts that calls still hold come to more than the overdraft.
    async fn wait_for_room(&self) {
        let give_up = Instant::now() + WAIT_FOR_ROOM;
        while self.evicted_bytes() > self.overdraft() && Instant::now() < give_up {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    }

    fn evicted_bytes(&self) -> usize {
        let mut bytes = 0;
        self.evicted.lock().retain(|slot| {
            let slot = slot.upgrade().filter(|slot| slot.pinned().is_none() && !self.entries.contains_key(&slot.key));
            slot.and_then(|slot| slot.peek()).inspect(|loaded| bytes += loaded.part().memory_bytes()).is_some()
        });
        bytes
    }

    /// Puts a part into the cache unless it is there, and starts to index it.
    pub(super) async fn admit(&self, slot: &Arc<Slot>, loaded: &Arc<dyn AnyLoaded>) {
        let entry = Entry {
            slot: Arc::downgrade(slot),
            loaded: loaded.clone(),
            bytes: loaded.part().memory_bytes(),
            index_build: Cancel::default(),
            hits: counter!("waypost_cache_lookups_total", "kind" => slot.kind, "result" => "hit"),
        };
        let cancel = entry.index_build.clone();
        if self.entries.entry(slot.key).or_insert(entry).await.is_fresh() && loaded.needs_index() {
            let build = tokio::spawn(self.clone().index(slot.clone(), Arc::downgrade(loaded), cancel));
            *slot.index_build.lock() = Some(build.map(drop).boxed().shared());
        }
        self.entries.run_pending_tasks().await;
    }

    /// `loaded` is weak so that a build that is waiting its turn does not keep an evicted part in memory.
    pub(super) async fn index(self, slot: Arc<Slot>, loaded: Weak<dyn AnyLoaded>, cancel: Cancel) {
        let _permit = self.index_builds.acquire().await;
        let Some(loaded) = loaded.upgrade() else { return };
        let began = Instant::now();
        let allowance = (self.capacity as usize).saturating_sub(loaded.part().memory_bytes());
        let indexed = loaded.clone();
        let built = crate::work::in_background("index", move || {
            indexed.part().build_index(allowance, &mut Budget::unlimited().cancelled_by(cancel))
        });
        let Some(Ok(fits)) = with_progress("indexing", &slot, built).await else { return };
        let seconds = began.elapsed().as_secs_f64();
        histogram!("waypost_index_seconds").record(seconds);
        let bytes = loaded.part().memory_bytes();
        self.reweigh(slot.key, bytes).await;
        loaded.report().index_fits.get_or_init(|| fits);
        tracing::info!(part = slot.role, path = %slot.inputs.path().display(), seconds, bytes, fits, "indexed");
    }

    async fn reweigh(&self, key: u64, bytes: usize) {
        let reweigh = async |present: Option<moka::Entry<u64, Entry>>| {
            present.map_or(Op::Nop, |present| Op::Put(Entry { bytes, ..present.into_value() }))
        };
        self.entries.entry(key).and_compute_with(reweigh).await;
        self.entries.run_pending_tasks().await;
    }

    /// Weighs again the parts that have grown, and adapts indexes to the filters that are in steady use.
    pub(super) async fn upkeep(&self) {
        let parts: Vec<_> = self.entries.iter().map(|(key, entry)| (*key, entry)).collect();
        for (key, entry) in parts {
            let bytes = entry.loaded.part().memory_bytes();
            if bytes != entry.bytes {
                self.reweigh(key, bytes).await;
            }
            if entry.loaded.part().wants_customizing()
                && let Ok(permit) = self.customizations.clone().try_acquire_owned()
            {
                tokio::spawn(self.clone().customize(entry).map(|()| drop(permit)));
            }
        }
    }

    async fn customize(self, Entry { slot, loaded, bytes, index_build, .. }: Entry) {
        let began = Instant::now();
        let allowance = (self.capacity as usize).saturating_sub(bytes);
        let work = move || loaded.part().customize(allowance, &mut Budget::unlimited().cancelled_by(index_build));
        let (Some(Ok(fits)), Some(slot)) = (crate::work::in_background("customize", work).await, slot.upgrade()) else {
            return;
        };
        counter!("waypost_customizations_total").increment(fits.into());
        let seconds = began.elapsed().as_secs_f64();
        tracing::info!(part = slot.role, path = %slot.inputs.path().display(), seconds, fits, "customized a filter");
    }

    /// Drops a part that a reload has replaced. Calls that began before the reload can still use it.
    pub(super) async fn retire(&self, slot: &Slot) {
        slot.pin();
        if self.entries.remove(&slot.key).await.is_some() {
            self.entries.run_pending_tasks().await;
        }
    }

    pub(super) async fn measure(&self) {
        self.entries.run_pending_tasks().await;
        gauge!("waypost_cache_bytes").set((self.entries.weighted_size() * 1024) as f64);
        gauge!("waypost_cache_capacity_bytes").set(self.capacity as f64);
    }
}

/// Logs every so often that `work` is still going on.
async fn with_progress<T>(doing: &str, slot: &Slot, work: impl Future<Output = T>) -> T {
    let began = Instant::now();
    let mut work = std::pin::pin!(work);
    let mut wait = FIRST_PROGRESS;
    loop {
        if let Ok(result) = tokio::time::timeout(wait, &mut work).await {
            return result;
        }
        let (files, all_files) = slot.inputs.progress();
        let seconds = began.elapsed().as_secs_f64();
        tracing::info!(part = slot.role, path = %slot.inputs.path().display(), seconds, files, all_files, "still {doing}");
        wait = (2 * wait).min(LONGEST_SILENCE);
    }
}

fn fail(slot: &Slot, problem: Problem, retry: Option<Instant>, snapshot: Weak<Snapshot>) -> Problem {
    counter!("waypost_loads_total", "kind" => slot.kind, "result" => "failed").increment(1);
    tracing::warn!(kind = slot.kind, part = slot.role, path = problem.path, "cannot load: {}", problem.message);
    *slot.state.lock() = match problem.scope {
        Scope::Passing => State::Unread,
        _ => State::Failed { problem: problem.clone(), retry, snapshot },
    };
    problem
}

fn crashed(slot: &Slot) -> Problem {
    Problem::new(slot.inputs.path(), "reading it hit a bug, which is in the server's log")
}

#[cfg(test)]
mod tests;
