//! Moving AI benchmark grids.
