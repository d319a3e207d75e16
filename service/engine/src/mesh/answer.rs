//! Answering: from a request to a route, a ray or points.

mod corridor;
mod funnel;
mod profile;
pub(super) mod ray;
pub(super) mod route;
pub(super) mod sample;
pub(super) mod snap;
mod walker;
pub(super) mod waterline;
