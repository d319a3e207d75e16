//! Steering along flight paths.
