//! Patrol tables.
