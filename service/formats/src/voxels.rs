//! Voxel benchmark maps.
