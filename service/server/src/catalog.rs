//! What can be asked about, and its loaded data.

mod cache;
mod decks;
mod generation;
mod lazy;
mod load;
mod map;
mod patrols;
mod reload;
mod tables;

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use cache::Cache;
pub(crate) use decks::{DeckMesh, Model};
pub(crate) use generation::{Generation, MapEntry, Sources};
pub(crate) use lazy::{Asset, Lazy};
pub(crate) use map::Map;
use metrics::gauge;
use parking_lot::RwLock;
pub(crate) use patrols::PatrolBook;
pub(crate) use reload::Changes;
pub(crate) use tables::Tables;

use crate::data::Problem;
use crate::settings::Content;

/// The current [`Generation`], and the cache behind it.
pub(crate) struct Catalog {
    sources: Sources,
    current: RwLock<Arc<Generation>>,
    pub(crate) cache: Cache,
    scans_started: AtomicU64,
    /// Held during a reload: the number of the last scan, and what it changed.
    last_scan: tokio::sync::Mutex<(u64, Arc<Changes>)>,
}

impl Catalog {
    /// Scans the sources, and loads nothing.
    pub(crate) fn open(sources: Sources, content: Content, cache_bytes: u64) -> Self {
        let generation = Generation::scan(&sources, content);
        for Problem { path, message, .. } in &generation.scan_problems {
            tracing::warn!(path, "{message}");
        }
        Self {
            sources,
            current: RwLock::new(Arc::new(generation)),
            cache: Cache::new(cache_bytes),
            scans_started: AtomicU64::new(0),
            last_scan: tokio::sync::Mutex::default(),
        }
    }

    /// A call keeps one of these from start to end.
    pub(crate) fn current(&self) -> Arc<Generation> {
        self.current.read().clone()
    }

    /// Loads the tables and patrols, so that their bad lines are listed, and the maps and decks that the settings
    /// name. Whatever fails is a listed problem, and does not hold up the rest.
    pub(crate) async fn preload(&self) {
        let generation = self.current();
        for tables in &generation.tables {
            let _ = self.cache.load(tables).await;
        }
        for source in &generation.patrols {
            let _ = self.cache.load(source).await;
        }
        for entry in generation.preloaded(&self.sources.preload) {
            let _ = self.cache.load(&entry.data).await;
        }
        for model in self.sources.preload.iter().filter_map(|name| generation.transports.find(name).ok()) {
            let _ = self.cache.load(&model.mesh).await;
        }
        for entry in generation.preloaded(&self.sources.preload) {
            self.cache.finish(&entry.data).await;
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
