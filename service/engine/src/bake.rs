//! Triangles to a navigation mesh.
