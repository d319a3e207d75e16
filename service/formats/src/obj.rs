//! Wavefront OBJ geometry.
