//! Triangles to a navigation mesh.

mod triangles;

pub use triangles::{Triangles, TrianglesError};
