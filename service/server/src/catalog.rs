//! What can be asked about, and its loaded data. Nothing here names a format or a game.

mod cache;
mod generation;
mod naming;
mod reload;
mod scan;
mod transports;

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use cache::Cache;
pub(crate) use generation::{Generation, MapEntry};
use metrics::gauge;
use parking_lot::RwLock;
pub(crate) use reload::Changes;
pub(crate) use scan::Locations;
pub(crate) use transports::Model;

use crate::data::Problem;
use crate::settings::Content;

const UPKEEP: Duration = Duration::from_millis(100);

/// The current [`Generation`], and the cache behind it.
pub(crate) struct Catalog {
    locations: Locations,
    current: RwLock<Arc<Generation>>,
    pub(crate) cache: Cache,
    scans_started: AtomicU64,
    /// Held during a reload: the number of the last scan, and what it changed.
    last_scan: tokio::sync::Mutex<(u64, Arc<Changes>)>,
}

impl Catalog {
    /// Scans the data folders, and loads nothing.
    pub(crate) fn open(locations: Locations, content: Content, cache_bytes: u64) -> Self {
        let scan = scan::scan(&locations, content);
        for Problem { path, message, .. } in &scan.problems {
            tracing::warn!(path, "{message}");
        }
        Self {
            locations,
            current: RwLock::new(Arc::new(Generation::new(scan))),
            cache: Cache::new(cache_bytes),
            scans_started: AtomicU64::new(0),
            last_scan: tokio::sync::Mutex::default(),
        }
    }

    /// A call keeps one of these from start to end.
    pub(crate) fn current(&self) -> Arc<Generation> {
        self.current.read().clone()
    }

    /// Loads and indexes the assets that the settings name, and the tables, patrols and links, so that their bad lines are
    /// listed. Whatever fails is a listed problem, and does not hold up the rest.
    pub(crate) async fn preload(&self) {
        let generation = self.current();
        let wanted = generation.scan.assets.iter().filter(|asset| asset.is_preloaded(&self.locations.preload));
        let slots: Vec<_> = wanted.flat_map(scan::Asset::slots).collect();
        for slot in &slots {
            let _ = self.cache.load_slot(slot).await;
        }
        for slot in &slots {
            let build = slot.index_build.lock().clone();
            futures_util::future::OptionFuture::from(build).await;
        }
    }

    /// Looks after the cache, for as long as it is polled.
    pub(crate) async fn keep_up(self: Arc<Self>) {
        loop {
            tokio::time::sleep(UPKEEP).await;
            self.cache.upkeep().await;
        }
    }

    /// Sets the gauges.
    pub(crate) async fn measure(&self) {
        let generation = self.current();
        gauge!("waypost_maps").set(generation.maps.len() as f64);
        gauge!("waypost_problems").set(generation.problems().len() as f64);
        self.cache.measure().await;
    }
}
