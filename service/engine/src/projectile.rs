//! Projectile flight.
