//! The gRPC services. Every handler has the same steps: find the map, validate, load, run the engine, encode.

mod call;
mod codec;
mod collision;
mod curves;
mod decks;
mod distances;
mod flight;
mod input;
mod journey;
mod maps;
mod output;
mod path;
mod patrols;
mod plan;
mod points;
mod projectiles;
mod request_id;
mod resolve;
mod routes;
mod travel;
mod weight;

use std::sync::Arc;

pub(crate) use call::{Call, CallInfo};
pub(crate) use codec::PREFIX_BYTES;
pub(crate) use journey::Walks;
pub(crate) use patrols::Plans;
pub(crate) use request_id::RequestId;
pub(crate) use routes::{SERVICES, handler};
use tokio_util::sync::CancellationToken;
pub(crate) use travel::travel_mode;

use crate::catalog::Catalog;
use crate::settings;
use crate::work::Workers;

/// What all calls share.
pub(crate) struct App {
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) plans: Arc<Plans>,
    pub(crate) walks: Arc<Walks>,
    pub(crate) workers: Workers,
    pub(crate) limits: settings::Limits,
    /// Set when the server stops taking calls.
    pub(crate) draining: CancellationToken,
}
