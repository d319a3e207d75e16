//! A part that may not be loaded yet, and where its loading stands.

use std::any::Any;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use futures_util::future::{BoxFuture, Shared};
use parking_lot::Mutex;
use tokio::time::Instant;

use super::{AnyLoaded, Load, Loaded, Outcome, Part};
use crate::data::{Inputs, Problem, Scope, Snapshot};

/// A [`Slot`] whose type is known. Cheap to clone.
pub(crate) struct Lazy<T> {
    pub(crate) slot: Arc<Slot>,
    part: PhantomData<T>,
}

impl<T> Clone for Lazy<T> {
    fn clone(&self) -> Self {
        Self { slot: self.slot.clone(), part: PhantomData }
    }
}

impl<T: Part> Lazy<T> {
    /// `role` tells it from the other parts that share `inputs`. `read` may ask for the parts in `needs`.
    pub(crate) fn new(
        role: &'static str,
        inputs: &Arc<Inputs>,
        needs: &[&Arc<Slot>],
        read: impl Fn(&mut Load) -> Result<T, Problem> + Send + Sync + 'static,
    ) -> Self {
        static KEYS: AtomicU64 = AtomicU64::new(0);
        let slot = Slot {
            key: KEYS.fetch_add(1, Ordering::Relaxed),
            kind: T::kind(),
            role,
            inputs: inputs.clone(),
            needs: needs.iter().map(|&need| need.clone()).collect(),
            read: Box::new(move |mut load| read(&mut load).map(|part| Arc::new(load.finish(part)) as _)),
            state: Mutex::new(State::Unread),
            index_build: Mutex::default(),
            pinned: OnceLock::new(),
        };
        Self { slot: Arc::new(slot), part: PhantomData }
    }

    /// The part if it is in memory. This does not count as a use.
    pub(crate) fn peek(&self) -> Option<Arc<Loaded<T>>> {
        self.slot.peek().map(Self::typed)
    }

    /// `loaded` must have come from a slot of this type.
    pub(crate) fn typed(loaded: Arc<dyn AnyLoaded>) -> Arc<Loaded<T>> {
        (loaded as Arc<dyn Any + Send + Sync>).downcast().expect("a slot loads the type that it was made with")
    }
}

/// The place of one part of an asset.
pub(crate) struct Slot {
    /// Unique in the process.
    pub(crate) key: u64,
    pub(crate) kind: &'static str,
    pub(crate) role: &'static str,
    pub(crate) inputs: Arc<Inputs>,
    /// Parts that are loaded first.
    pub(crate) needs: Vec<Arc<Slot>>,
    read: Box<dyn Fn(Load) -> Outcome + Send + Sync>,
    pub(crate) state: Mutex<State>,
    /// Ends with the latest build.
    pub(crate) index_build: Mutex<Option<Shared<BoxFuture<'static, ()>>>>,
    /// Set when the files may no longer give this part, so that eviction must not lose it.
    pinned: OnceLock<Arc<dyn AnyLoaded>>,
}

pub(crate) enum State {
    Unread,
    Loading(Shared<BoxFuture<'static, Outcome>>),
    /// It may have been evicted since. Its problems are still listed.
    Read(Weak<dyn AnyLoaded>, Vec<Problem>),
    Failed {
        problem: Problem,
        /// Without a time, only a reload tries again.
        retry: Option<Instant>,
        /// While this lives, another try would read the same bytes.
        snapshot: Weak<Snapshot>,
    },
}

impl Slot {
    /// Runs the loader, and blocks. `needs` holds the outcomes of [`Slot::needs`], in order.
    pub(crate) fn read(&self, snapshot: &Arc<Snapshot>, needs: Vec<Outcome>) -> Outcome {
        if let Some(passing) = needs.iter().filter_map(|need| need.as_ref().err()).find(|p| p.scope == Scope::Passing) {
            return Err(passing.clone());
        }
        let failures_before = snapshot.passing_failures();
        let needs = self.needs.iter().map(|need| need.key).zip(needs).collect();
        let outcome = (self.read)(Load::new(snapshot.clone(), needs));
        if snapshot.passing_failures() == failures_before {
            return outcome;
        }
        let message = "the server ran out of file descriptors or memory while reading it";
        Err(Problem { scope: Scope::Passing, ..Problem::new(self.inputs.path(), message) })
    }

    /// The part if it is in memory. This does not count as a use.
    pub(crate) fn peek(&self) -> Option<Arc<dyn AnyLoaded>> {
        match &*self.state.lock() {
            State::Read(loaded, _) => loaded.upgrade(),
            _ => self.pinned(),
        }
    }

    /// Why the last load failed, if it did.
    pub(crate) fn failure(&self) -> Option<Problem> {
        match &*self.state.lock() {
            State::Failed { problem, .. } => Some(problem.clone()),
            _ => None,
        }
    }

    /// What the last load found wrong.
    pub(crate) fn problems(&self) -> Vec<Problem> {
        match &*self.state.lock() {
            State::Unread | State::Loading(_) => Vec::new(),
            State::Read(loaded, problems) => {
                let later = loaded.upgrade().map(|loaded| loaded.part().later_problems());
                problems.iter().cloned().chain(later.unwrap_or_default()).collect()
            }
            State::Failed { problem, .. } => vec![problem.clone()],
        }
    }

    /// Holds on to the part, if it is in memory, for as long as this lives.
    pub(crate) fn pin(&self) {
        if let Some(loaded) = self.peek() {
            self.pinned.get_or_init(|| loaded);
        }
    }

    pub(crate) fn pinned(&self) -> Option<Arc<dyn AnyLoaded>> {
        self.pinned.get().cloned()
    }
}
