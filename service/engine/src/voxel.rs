//! Voxel spaces for flight.
