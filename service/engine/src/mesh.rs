//! Navigation meshes.
