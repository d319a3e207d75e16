//! Bezier curves and their timing.
