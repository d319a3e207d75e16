//! Something that can be loaded, and where its loading stands.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use futures_util::future::{BoxFuture, Shared};
use parking_lot::Mutex;
use tokio::time::Instant;
use waypost_engine::budget::{Budget, Interrupted};

use crate::data::Problem;

/// Something that is loaded from files and then never changes.
pub(crate) trait Asset: Send + Sync + 'static {
    /// Its label in metrics.
    const KIND: &'static str;
    /// Whether it is kept even when the cache needs room.
    const STAYS_LOADED: bool = false;

    fn memory_bytes(&self) -> usize;

    /// Whether [`Asset::build_index`] has work to do.
    fn needs_index(&self) -> bool {
        false
    }

    /// Background work that makes it faster, and heavier.
    fn build_index(&self, _budget: &mut Budget) -> Result<(), Interrupted> {
        Ok(())
    }

    /// Called in place of [`Asset::build_index`] if the index would not fit in the cache.
    fn forgo_index(&mut self) {}

    /// Equal for two loads that give the same answers.
    fn version(&self) -> Option<&str> {
        None
    }

    /// What it lacks that `older` has, if that is more likely a copy in progress than a wish.
    fn regression_from(&self, _older: &Self) -> Option<&'static str> {
        None
    }

    /// Files or lines that were lost without failing the whole.
    fn problems(&self) -> Vec<Problem> {
        Vec::new()
    }
}

pub(super) type Loaded<T> = Result<Arc<T>, Problem>;

/// An asset that may not be loaded yet.
pub(crate) struct Lazy<T> {
    pub(super) key: u64,
    pub(super) path: PathBuf,
    /// Of the files and settings. If two are equal, so is what they load.
    fingerprint: AtomicU64,
    pub(super) read: Box<dyn Fn() -> Result<T, Problem> + Send + Sync>,
    pub(super) state: Mutex<State<T>>,
    pub(super) index_is_too_large: AtomicBool,
    /// Ends with the latest build.
    pub(super) index_build: Mutex<Option<Shared<BoxFuture<'static, ()>>>>,
    /// Set when the files may no longer give this asset, so that eviction must not lose it.
    pub(super) pinned: OnceLock<Arc<T>>,
}

pub(super) enum State<T> {
    Unread,
    Loading(Shared<BoxFuture<'static, Loaded<T>>>),
    /// It may have been evicted since. Its problems are still listed.
    Read(Weak<T>, Vec<Problem>),
    /// Without a time, only a reload tries again.
    Failed(Problem, Option<Instant>),
}

impl<T: Asset> Lazy<T> {
    pub(super) fn new(
        path: &Path,
        inputs: impl Hash,
        read: impl Fn() -> Result<T, Problem> + Send + Sync + 'static,
    ) -> Arc<Self> {
        static KEYS: AtomicU64 = AtomicU64::new(0);
        let mut fingerprint = DefaultHasher::new();
        inputs.hash(&mut fingerprint);
        Arc::new(Self {
            key: KEYS.fetch_add(1, Ordering::Relaxed),
            path: path.to_owned(),
            fingerprint: fingerprint.finish().into(),
            index_is_too_large: AtomicBool::new(false),
            index_build: Mutex::default(),
            read: Box::new(read),
            state: Mutex::new(State::Unread),
            pinned: OnceLock::new(),
        })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// The asset if it is in memory. This does not count as a use.
    pub(crate) fn peek(&self) -> Option<Arc<T>> {
        match &*self.state.lock() {
            State::Read(asset, _) => asset.upgrade(),
            _ => self.pinned.get().cloned(),
        }
    }

    /// What the last load found wrong.
    pub(super) fn problems(&self) -> Vec<Problem> {
        match &*self.state.lock() {
            State::Unread | State::Loading(_) => Vec::new(),
            State::Read(_, problems) => problems.clone(),
            State::Failed(problem, _) => vec![problem.clone()],
        }
    }

    /// Whether a fresh load of `other` would give nothing new.
    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        self.fingerprint.load(Ordering::Relaxed) == other.fingerprint.load(Ordering::Relaxed)
            && !matches!(*self.state.lock(), State::Failed(..))
    }

    /// Notes that `other` turned out to load the same asset.
    pub(super) fn stand_for(&self, other: &Self) {
        self.fingerprint.store(other.fingerprint.load(Ordering::Relaxed), Ordering::Relaxed);
    }

    /// Holds on to the asset, if it is in memory, for as long as this lives.
    pub(super) fn pin(&self) -> Option<Arc<T>> {
        self.peek().map(|asset| self.pinned.get_or_init(|| asset).clone())
    }
}
