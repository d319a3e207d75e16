//! Patrol routes and their timing.
