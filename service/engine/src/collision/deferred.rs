//! The content of a file that is read when a query first needs it.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use super::{CollisionError, Damage, Result};
use crate::budget::{Budget, Interrupted};

/// How long a failure is remembered. Some pass, such as running out of file descriptors.
const RETRY_AFTER: Duration = Duration::from_secs(1);

type Reader<T> = Box<dyn Fn() -> std::result::Result<T, Damage> + Send + Sync>;

/// Two threads that need it at once both read it, so that neither ever waits on the other.
pub struct Deferred<T> {
    name: String,
    value: OnceLock<T>,
    read: Reader<T>,
    failure: Mutex<Option<(Instant, Arc<Damage>)>>,
}

impl<T> Deferred<T> {
    /// `read` gives the same value each time that it succeeds.
    pub fn new(read: impl Fn() -> std::result::Result<T, Damage> + Send + Sync + 'static) -> Self {
        Self { name: String::new(), value: OnceLock::new(), read: Box::new(read), failure: Mutex::new(None) }
    }

    /// With a name that stands for the same file in another version of the map.
    pub fn named(self, name: String) -> Self {
        Self { name, ..self }
    }

    /// One that has been read already.
    pub fn ready(value: T) -> Self {
        Self { value: value.into(), ..Self::new(|| unreachable!("it has its value")) }
    }

    /// The value, if it has been read.
    pub fn peek(&self) -> Option<&T> {
        self.value.get()
    }

    /// The value, read now if need be.
    #[inline]
    pub fn get(&self, budget: &mut Budget) -> Result<&T> {
        self.value.get().map_or_else(|| self.read_now(budget), Ok)
    }

    #[cold]
    fn read_now(&self, budget: &mut Budget) -> Result<&T> {
        let failure = || self.failure.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, damage)) = failure().clone().filter(|(when, _)| when.elapsed() < RETRY_AFTER) {
            return Err(damage.into());
        }
        budget.prepare_to_block()?;
        match (self.read)() {
            Ok(value) => Ok(self.value.get_or_init(|| value)),
            Err(damage) => Err(failure().insert((Instant::now(), Arc::new(damage))).1.clone().into()),
        }
    }
}

/// A [`Deferred`] of any type.
pub trait DeferredFile {
    /// See [`Deferred::named`].
    fn name(&self) -> &str;

    /// Whether it is in memory.
    fn is_read(&self) -> bool;

    /// Reads it, unless that has been done.
    fn try_to_read(&self, budget: &mut Budget) -> std::result::Result<(), Interrupted>;

    /// Why the last read failed, if it did.
    fn damage(&self) -> Option<Arc<Damage>>;
}

impl<T> DeferredFile for Deferred<T> {
    fn name(&self) -> &str {
        &self.name
    }

    fn is_read(&self) -> bool {
        self.peek().is_some()
    }

    fn try_to_read(&self, budget: &mut Budget) -> std::result::Result<(), Interrupted> {
        match self.get(budget) {
            Err(CollisionError::Interrupted(interrupted)) => Err(interrupted),
            Ok(_) | Err(CollisionError::Damaged(_)) => Ok(()),
        }
    }

    fn damage(&self) -> Option<Arc<Damage>> {
        let failure = self.failure.lock().unwrap_or_else(PoisonError::into_inner);
        failure.as_ref().filter(|_| self.peek().is_none()).map(|(_, damage)| damage.clone())
    }
}
