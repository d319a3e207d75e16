//! Bezier banks.
