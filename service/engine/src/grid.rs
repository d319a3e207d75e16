//! Ground grids.
