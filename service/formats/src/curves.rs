//! Perfect World Bezier banks.
