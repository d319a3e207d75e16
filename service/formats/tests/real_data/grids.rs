//! Move maps and benchmark grids.
