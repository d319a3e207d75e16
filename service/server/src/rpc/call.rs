//! What a handler has: one generation of the catalog, the limits, a deadline and the workers.

use std::sync::Arc;
use std::time::{Duration, Instant};

use waypost_engine::budget::Budget;
use waypost_engine::collision::Collision;
use waypost_engine::curve::CurveBank;
use waypost_engine::frame::Frame;
use waypost_engine::space::TravelMode;

use super::input::Input;
use super::{App, RequestId};
use crate::asset::{Ability, Lazy, Loaded, Map, MapSpace, Part};
use crate::catalog::{Generation, MapEntry};
use crate::data::Scope;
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

/// The parts that describe a map. It has at least one.
pub(super) struct OpenMap {
    /// Of its default travel mode.
    pub(super) space: Option<Arc<Loaded<MapSpace>>>,
    pub(super) curves: Option<Arc<Loaded<CurveBank>>>,
    /// Only of a map that has nothing else.
    pub(super) collision: Option<Arc<Loaded<Collision>>>,
}

impl OpenMap {
    /// As far as it is in memory. `None` if its default mode is not.
    pub(super) fn peek(map: &Map) -> Option<Self> {
        let space = map.default_spaces().find(|space| space.slot.failure().is_none()).and_then(Lazy::peek);
        let curves = map.parts.curves.as_ref().and_then(Lazy::peek);
        let collision = Self::lone_collision(map).and_then(Lazy::peek);
        let is_loaded = if map.default_spaces().next().is_some() {
            space.is_some()
        } else {
            curves.is_some() || collision.is_some()
        };
        is_loaded.then_some(Self { space, curves, collision })
    }

    fn lone_collision(map: &Map) -> Option<&Lazy<Collision>> {
        map.parts.collision.as_ref().filter(|_| map.default_spaces().next().is_none() && map.parts.curves.is_none())
    }

    pub(super) fn version(&self) -> &str {
        let of_curves = || self.curves.as_deref().map(Loaded::version);
        self.space
            .as_deref()
            .map(Loaded::version)
            .or_else(of_curves)
            .or(self.collision.as_deref().map(Loaded::version))
            .unwrap_or_default()
    }

    pub(super) fn relative_heights(&self) -> bool {
        self.space.as_ref().is_some_and(|space| space.relative_heights)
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
        let limit = self.limits().name_bytes;
        // The decoder leaves this to be checked here for the items of a batch or a stream, which fail alone.
        if name.len() > limit as usize {
            return Err(Error::in_field(Reason::OverLimit, "map", format_args!("is over the limit of {limit} bytes")));
        }
        let entry = self.generation.map(name)?;
        Ok((entry, self.input(entry.map.frame())))
    }

    pub(crate) async fn load<T: Part>(&self, lazy: &Lazy<T>) -> Result<Arc<Loaded<T>>> {
        let cache = &self.app.catalog.cache;
        if let Some(loaded) = cache.get(lazy).await {
            return Ok(loaded);
        }
        let _permit = self.app.workers.admission.wait(self.lane)?;
        // Boxed, because it is rare and would make every call's future larger.
        Box::pin(cache.load(lazy)).await.map_err(|problem| {
            Error::new(if problem.scope == Scope::Passing { Reason::Overloaded } else { Reason::DataBroken }, problem)
        })
    }

    /// Loads the space of `mode`, or else the map's default.
    pub(crate) async fn space(&self, map: &Map, mode: Option<TravelMode>) -> Result<Arc<Loaded<MapSpace>>> {
        if let Some(mode) = mode {
            return self.load(map.space(mode)?).await;
        }
        let mut first_failure = None;
        for space in map.default_spaces() {
            match self.load(space).await {
                Err(error) if error.reason == Reason::DataBroken => _ = first_failure.get_or_insert(error),
                result => return result,
            }
        }
        let lack =
            || Error::new(Reason::ModeUnavailable, format_args!("the map {:?} has nothing to travel on", map.name));
        Err(first_failure.unwrap_or_else(lack))
    }

    /// Waits for the indexes that are being built for `map`, or for the deadline.
    pub(super) async fn wait_for_indexes(&self, map: &Map) {
        let builds: Vec<_> = map.slots().into_iter().filter_map(|slot| slot.index_build.lock().clone()).collect();
        _ = tokio::time::timeout_at(self.deadline.into(), futures_util::future::join_all(builds)).await;
    }

    /// The map's liquids, for a picture, if it has any that can be read.
    pub(crate) async fn liquids(&self, map: &Map) -> Option<Arc<Loaded<Collision>>> {
        self.load(map.collision(&[Ability::Liquids]).ok()?).await.ok()
    }

    /// Loads what `GetMap` describes.
    pub(super) async fn open(&self, map: &Map) -> Result<OpenMap> {
        map.outcomes();
        let space = match map.default_spaces().next() {
            Some(_) => Some(self.space(map, None).await?),
            None => None,
        };
        let curves = match &map.parts.curves {
            Some(curves) => Some(self.load(curves).await?),
            None => None,
        };
        let collision = match OpenMap::lone_collision(map) {
            Some(collision) => Some(self.load(collision).await?),
            None => None,
        };
        Ok(OpenMap { space, curves, collision })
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

    /// Runs more queries of a call that has been let in, and so is not refused for the length of the queue.
    pub(super) async fn run_more<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Budget) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.app.workers.run_on(Lane::Admitted, self.deadline, work).await
    }
}
