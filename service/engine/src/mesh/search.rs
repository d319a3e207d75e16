//! Searching: from two cells to the portals between them.

pub(super) mod astar;
pub(super) mod cone;
pub(super) mod exact;
pub(super) mod guide;
pub(super) mod landmarks;
pub(super) mod nodes;
pub(super) mod reach;
