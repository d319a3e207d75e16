//! Names and ids to coordinates.
