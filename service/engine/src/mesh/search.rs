//! Searching: from two cells to the portals between them.

pub(super) mod astar;
mod cone;
pub(super) mod landmarks;
mod nodes;
pub(super) mod reach;
