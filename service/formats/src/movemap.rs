//! Perfect World move maps.
