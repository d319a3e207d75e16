//! Transport models and baked meshes.
