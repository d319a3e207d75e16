//! Detour tiles and the files that hold them.
