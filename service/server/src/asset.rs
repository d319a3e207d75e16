//! The things that the catalog serves, each made of parts that load on their own first use.
//!
//! `sources` makes these from files, and `catalog` loads, caches and replaces them.

mod additions;
mod load;
mod map;
mod slot;

use std::any::Any;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

pub(crate) use additions::Additions;
pub(crate) use load::Load;
pub(crate) use map::{Ability, Game, Map, MapParts, MapSpace, OUTCOMES, Preview};
pub(crate) use slot::{Lazy, Slot, State};
use waypost_engine::budget::{Budget, Interrupted};

use crate::data::{Problem, Snapshot};

/// Something that is loaded from files as a whole.
pub(crate) trait Part: Any + Send + Sync {
    /// Its label in metrics.
    fn kind() -> &'static str
    where
        Self: Sized,
    {
        "map"
    }

    /// Whether it is kept even when the cache needs room.
    fn stays_loaded(&self) -> bool {
        false
    }

    fn memory_bytes(&self) -> usize;

    /// What is wrong with files that it has read since it was loaded.
    fn later_problems(&self) -> Vec<Problem> {
        Vec::new()
    }

    /// Whether it has an index to build.
    fn has_index(&self) -> bool {
        false
    }

    /// Background work that makes it faster, and at most `allowance` bytes heavier. Returns whether that was enough.
    fn build_index(&self, _allowance: usize, _budget: &mut Budget) -> Result<bool, Interrupted> {
        Ok(true)
    }

    /// Whether [`Part::customize`] has work to do.
    fn wants_customizing(&self) -> bool {
        false
    }

    /// Adapts its index to a filter that is in steady use. The rest is as for [`Part::build_index`].
    fn customize(&self, _allowance: usize, _budget: &mut Budget) -> Result<bool, Interrupted> {
        Ok(true)
    }

    /// Reads those of its files that `older` has read on demand, so that their damage is known before it takes over.
    fn read_like(&self, _older: &dyn Any) {}

    /// What it lacks that `older` has, if that is more likely a copy in progress than a wish.
    fn regression_from(&self, _older: &dyn Any) -> Option<&'static str> {
        None
    }
}

/// A part in memory.
#[derive(Debug)]
pub(crate) struct Loaded<T> {
    part: T,
    pub(crate) report: Report,
}

/// What is known of a loaded part, whatever its type.
#[derive(Debug)]
pub(crate) struct Report {
    pub(crate) version: String,
    /// Held so that the asset's other parts load from the same bytes.
    pub(crate) snapshot: Arc<Snapshot>,
    warnings: Vec<String>,
    /// Files or lines that were lost without failing the part.
    pub(crate) problems: Vec<Problem>,
    /// Set once indexing has ended: whether the index fitted in the cache.
    pub(crate) index_fits: OnceLock<bool>,
}

impl Report {
    pub(crate) fn own_warnings(&self) -> impl Iterator<Item = &String> {
        self.warnings.iter()
    }

    /// Its problems too.
    pub(crate) fn warnings(&self) -> impl Iterator<Item = String> {
        let slow = "searches are slow, because its index does not fit in the cache; raise cache_mib";
        let slow = (self.index_fits.get() == Some(&false)).then(|| slow.to_owned());
        self.problems.iter().map(Problem::to_string).chain(self.warnings.iter().cloned()).chain(slow)
    }
}

impl<T> Loaded<T> {
    pub(crate) fn version(&self) -> &str {
        &self.report.version
    }
}

impl<T> Deref for Loaded<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.part
    }
}

/// A [`Loaded`] of any type, as the cache holds it.
pub(crate) trait AnyLoaded: Any + Send + Sync {
    fn part(&self) -> &dyn Part;

    fn report(&self) -> &Report;

    fn needs_index(&self) -> bool {
        self.part().has_index() && self.report().index_fits.get().is_none()
    }
}

impl<T: Part> AnyLoaded for Loaded<T> {
    fn part(&self) -> &dyn Part {
        &self.part
    }

    fn report(&self) -> &Report {
        &self.report
    }
}

/// How a load ended.
pub(crate) type Outcome = Result<Arc<dyn AnyLoaded>, Problem>;
