//! Voxel maps.
