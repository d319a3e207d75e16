//! The one source of random numbers.

use rand::SeedableRng;

/// A generator whose stream is the same on every platform.
pub type Rng = rand_pcg::Pcg64Mcg;

/// The generator for a request's seed.
pub fn seeded(seed: u64) -> Rng {
    Rng::seed_from_u64(seed)
}
