//! Answering: from a request to a route, a ray or points.

mod line;
pub(super) mod ray;
pub(super) mod route;
pub(super) mod sample;
pub(super) mod snap;
mod straighten;
