//! What a handler has: one generation of the catalog, the limits, a deadline and the workers.

use std::sync::Arc;
use std::time::{Duration, Instant};

use waypost_engine::budget::Budget;
use waypost_engine::frame::Frame;

use super::input::Input;
use super::{App, RequestId};
use crate::catalog::{Asset, Generation, Lazy, MapEntry};
use crate::error::{Error, Reason, Result};
use crate::settings::Limits;
use crate::work::Lane;

/// What the gate learned from a call's headers.
#[derive(Clone, Debug, Default)]
pub(crate) struct CallInfo {
    pub(crate) id: RequestId,
    /// When the caller stops waiting, if it said.
    pub(crate) deadline: Option<Instant>,
}

impl CallInfo {
    /// When work that starts now must end.
    pub(crate) fn work_deadline(&self, limits: &Limits) -> Instant {
        let now = Instant::now();
        let after = |ms: u32| now + Duration::from_millis(ms.into());
        self.deadline.unwrap_or_else(|| after(limits.default_deadline_ms)).min(after(limits.max_deadline_ms))
    }
}

/// One unary call, or one item of a stream.
pub(crate) struct Call<'a> {
    pub(super) app: &'a App,
    pub(crate) generation: Arc<Generation>,
    pub(super) info: CallInfo,
    pub(crate) deadline: Instant,
    /// Where [`Call::run`] sends a query that is not quick.
    pub(super) lane: Lane,
}

impl<'a> Call<'a> {
    pub(crate) fn new(app: &'a App, info: CallInfo) -> Self {
        Self {
            app,
            generation: app.catalog.current(),
            deadline: info.work_deadline(&app.limits),
            info,
            lane: Lane::Single,
        }
    }

    pub(super) fn begin<T>(app: &'a App, mut request: tonic::Request<T>) -> (Self, T) {
        (Self::new(app, request.extensions_mut().remove().unwrap_or_default()), request.into_inner())
    }

    pub(crate) fn limits(&self) -> &'a Limits {
        &self.app.limits
    }

    /// A reader for fields whose points are in `frame`.
    pub(super) fn input(&self, frame: Frame) -> Input<'a> {
        Input { limits: self.limits(), frame }
    }

    /// The named map, not yet loaded, so that a bad request never causes a load; and a reader for its points.
    pub(super) fn find_map(&self, name: &str) -> Result<(&MapEntry, Input<'a>)> {
        let entry = self.generation.map(name)?;
        Ok((entry, self.input(entry.format.frame)))
    }

    pub(crate) async fn load<T: Asset>(&self, lazy: &Arc<Lazy<T>>) -> Result<Arc<T>> {
        let cache = &self.app.catalog.cache;
        if let Some(asset) = cache.get(lazy).await {
            return Ok(asset);
        }
        let _permit = self.app.workers.admission.wait()?;
        // Boxed, because it is rare and would make every call's future larger.
        Box::pin(cache.load(lazy)).await.map_err(|problem| Error::new(Reason::DataBroken, problem))
    }

    /// Runs one query. `work` may be started twice, so it has no side effects.
    pub(super) async fn run<T: Send + 'static>(
        &self,
        work: impl Fn(&mut Budget) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.app.workers.run_query(self.lane, self.deadline, work).await
    }

    /// Runs many queries.
    pub(crate) async fn run_bulk<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Budget) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.app.workers.run_bulk(self.deadline, work).await
    }
}
