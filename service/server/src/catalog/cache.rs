//! Loading on first use, once however many callers wait, into a cache that is bounded in bytes.

use std::any::Any;
use std::path::Path;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures_util::FutureExt;
use metrics::{Counter, counter, gauge, histogram};
use moka::ops::compute::Op;
use moka::policy::EvictionPolicy;
use tokio::sync::Semaphore;
use tokio::time::Instant;
use waypost_engine::budget::{Budget, Cancel};

use super::lazy::{Asset, Lazy, Loaded, State};
use crate::data::Problem;

/// How long a failed load is remembered, so that a broken file is not parsed on every call.
const RETRY_AFTER: Duration = Duration::from_secs(30);
/// Loads at once. Each holds memory that the cache does not count yet.
const LOADS: usize = 4;
const INDEX_BUILDS: usize = 2;

#[derive(Clone)]
struct Entry {
    asset: Arc<dyn Any + Send + Sync>,
    bytes: usize,
    index_build: Cancel,
    hits: Counter,
}

/// Cheap to clone.
#[derive(Clone)]
pub(crate) struct Cache {
    entries: moka::future::Cache<u64, Entry>,
    capacity: u64,
    loads: Arc<Semaphore>,
    index_builds: Arc<Semaphore>,
}

impl Cache {
    pub(super) fn new(capacity: u64) -> Self {
        // Weights are 32 bits, hence KiB. The default policy could turn away a map that has just been loaded.
        let entries = moka::future::Cache::builder()
            .max_capacity(capacity / 1024)
            .weigher(|_, entry: &Entry| entry.bytes.div_ceil(1024).try_into().unwrap_or(u32::MAX))
            .eviction_policy(EvictionPolicy::lru())
            .eviction_listener(|_, entry, cause| {
                if cause.was_evicted() {
                    counter!("waypost_cache_evictions_total").increment(1);
                }
                if cause != moka::notification::RemovalCause::Replaced {
                    entry.index_build.cancel();
                }
            })
            .build();
        let (loads, index_builds) = (Semaphore::new(LOADS).into(), Semaphore::new(INDEX_BUILDS).into());
        Self { entries, capacity, loads, index_builds }
    }

    /// The asset, if it can be had without waiting.
    pub(crate) async fn get<T: Asset>(&self, lazy: &Lazy<T>) -> Option<Arc<T>> {
        let Some(entry) = self.entries.get(&lazy.key).await else { return lazy.pinned.get().cloned() };
        entry.hits.increment(1);
        entry.asset.downcast().ok()
    }

    /// The asset, loaded if need be. The load goes on if the caller gives up, so short deadlines cannot starve it.
    pub(crate) async fn load<T: Asset>(&self, lazy: &Arc<Lazy<T>>) -> Loaded<T> {
        if let Some(asset) = self.get(lazy).await {
            return Ok(asset);
        }
        counter!("waypost_cache_lookups_total", "kind" => T::KIND, "result" => "miss").increment(1);
        let loading = {
            let mut state = lazy.state.lock();
            match &*state {
                State::Loading(loading) => loading.clone(),
                State::Failed(problem, retry) if retry.is_none_or(|retry| Instant::now() < retry) => {
                    return Err(problem.clone());
                }
                // The load finished between the lookup and the lock.
                State::Read(asset, _)
                    if self.entries.contains_key(&lazy.key)
                        && let Some(asset) = asset.upgrade() =>
                {
                    return Ok(asset);
                }
                _ => {
                    let (task, path) = (tokio::spawn(self.clone().read(lazy.clone())), lazy.path.clone());
                    let loading = task.map(move |ended| ended.unwrap_or_else(|_| Err(crashed(&path)))).boxed().shared();
                    *state = State::Loading(loading.clone());
                    loading
                }
            }
        };
        loading.await
    }

    /// Waits until a loaded asset is as fast as it will get.
    pub(super) async fn finish<T: Asset>(&self, lazy: &Arc<Lazy<T>>) {
        let Some(build) = lazy.index_build.lock().clone() else { return };
        build.await;
        if lazy.index_is_too_large.load(Ordering::Relaxed) {
            let _ = self.load(lazy).await;
        }
    }

    async fn read<T: Asset>(self, lazy: Arc<Lazy<T>>) -> Loaded<T> {
        let permit = self.loads.acquire().await;
        let (began, reader) = (Instant::now(), lazy.clone());
        let read = tokio::task::spawn_blocking(move || (reader.read)()).await;
        drop(permit);
        let seconds = began.elapsed().as_secs_f64();
        histogram!("waypost_load_seconds", "kind" => T::KIND).record(seconds);

        let asset = match read.unwrap_or_else(|_| Err(crashed(&lazy.path))) {
            Ok(mut asset) => {
                if lazy.index_is_too_large.load(Ordering::Relaxed) {
                    asset.forgo_index();
                }
                Arc::new(asset)
            }
            Err(problem) => return Err(fail(&lazy, problem, Some(Instant::now() + RETRY_AFTER))),
        };
        let bytes = asset.memory_bytes();
        // It is refused for good, since it would otherwise be loaded on every call.
        if bytes as u64 > self.capacity {
            let (needed, capacity) = (bytes.div_ceil(1 << 20), self.capacity >> 20);
            let message = format!("it needs {needed} MiB and the whole cache is {capacity} MiB; raise cache_mib");
            return Err(fail(&lazy, Problem::new(&lazy.path, message), None));
        }
        counter!("waypost_loads_total", "kind" => T::KIND, "result" => "loaded").increment(1);
        tracing::info!(kind = T::KIND, path = %lazy.path.display(), seconds, bytes, "loaded");

        let hits = counter!("waypost_cache_lookups_total", "kind" => T::KIND, "result" => "hit");
        let entry = Entry { asset: asset.clone(), bytes, index_build: Cancel::default(), hits };
        self.entries.insert(lazy.key, entry.clone()).await;
        self.entries.run_pending_tasks().await;
        if asset.needs_index() {
            let build = tokio::spawn(self.clone().index(lazy.clone(), Arc::downgrade(&asset), entry.index_build));
            *lazy.index_build.lock() = Some(build.map(drop).boxed().shared());
        }
        *lazy.state.lock() = State::Read(Arc::downgrade(&asset), asset.problems());
        if T::STAYS_LOADED {
            lazy.pin();
        }
        Ok(asset)
    }

    /// `asset` is weak so that a build that is waiting its turn does not keep an evicted map in memory.
    async fn index<T: Asset>(self, lazy: Arc<Lazy<T>>, asset: Weak<T>, cancel: Cancel) {
        let _permit = self.index_builds.acquire().await;
        let Some(asset) = asset.upgrade() else { return };
        let (began, indexed, (done, finished)) = (Instant::now(), asset.clone(), tokio::sync::oneshot::channel());
        // A thread of its own, since a lowered priority cannot be raised again.
        let started = std::thread::Builder::new().name("index".to_owned()).spawn(move || {
            crate::work::lower_priority();
            done.send(indexed.build_index(&mut Budget::unlimited().cancelled_by(cancel)))
        });
        if started.is_err() || finished.await != Ok(Ok(())) {
            return;
        }
        let seconds = began.elapsed().as_secs_f64();
        histogram!("waypost_index_seconds").record(seconds);
        let weight = Some(asset.memory_bytes()).filter(|&bytes| bytes as u64 <= self.capacity);
        // An index cannot be taken off again, so the next use loads the asset afresh and goes without.
        lazy.index_is_too_large.store(weight.is_none(), Ordering::Relaxed);
        tracing::info!(path = %lazy.path.display(), seconds, bytes = asset.memory_bytes(), "indexed");
        let reweigh = async |present: Option<moka::Entry<u64, Entry>>| match (present, weight) {
            (Some(present), Some(bytes)) => Op::Put(Entry { bytes, ..present.into_value() }),
            (Some(_), None) => Op::Remove,
            (None, _) => Op::Nop,
        };
        self.entries.entry(lazy.key).and_compute_with(reweigh).await;
        self.entries.run_pending_tasks().await;
    }

    /// Drops an asset that a reload has replaced. Calls that began before the reload can still use it.
    pub(super) async fn retire<T: Asset>(&self, lazy: &Lazy<T>) {
        lazy.pin();
        self.entries.invalidate(&lazy.key).await;
        self.entries.run_pending_tasks().await;
    }

    pub(super) async fn measure(&self) {
        self.entries.run_pending_tasks().await;
        gauge!("waypost_cache_bytes").set((self.entries.weighted_size() * 1024) as f64);
        gauge!("waypost_cache_capacity_bytes").set(self.capacity as f64);
    }
}

fn fail<T: Asset>(lazy: &Lazy<T>, problem: Problem, retry: Option<Instant>) -> Problem {
    counter!("waypost_loads_total", "kind" => T::KIND, "result" => "failed").increment(1);
    tracing::warn!(kind = T::KIND, path = problem.path, "cannot load: {}", problem.message);
    *lazy.state.lock() = State::Failed(problem.clone(), retry);
    problem
}

fn crashed(path: &Path) -> Problem {
    Problem::new(path, "reading it hit a bug, which is in the server's log")
}

#[cfg(test)]
mod tests;
