//! Building: the cells of a map, as they are stored when it loads.

pub(super) mod atlas;
pub(super) mod bitmap;
pub(super) mod components;
pub(super) mod lattice;
pub(super) mod layer;
