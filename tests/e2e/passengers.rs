//! The passenger controller of the client crate.
