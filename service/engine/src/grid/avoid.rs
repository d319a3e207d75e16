//! A request's avoid shapes, laid over the cells.

pub(super) mod footprint;
pub(super) mod overlay;
pub(super) mod rims;
