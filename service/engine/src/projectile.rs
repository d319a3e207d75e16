//! Projectile flight, tick by tick, by the rules of the Perfect World client. Nothing collides.
//!
//! No map is involved, so points go in and come out in the caller's own axes.

mod area;
mod body;
mod flight;
mod launch;
mod motion;
#[cfg(test)]
mod tests;
mod volley;
mod wander;

pub use area::{Area, AreaShape};
pub use body::{Body, Movement, Track, TrackError};
pub use flight::{Ending, Projectile, Sample};
use glam::DVec3;
pub use volley::{Cluster, Limits, Mode, TargetMode, UpAxis, Volley, VolleyError};

use crate::budget::Budget;
use crate::random::seeded;

/// Flies every projectile of `volley`: target by target, and in launch order for each.
pub fn simulate(
    volley: &Volley,
    seed: u64,
    limits: Limits,
    budget: &mut Budget,
) -> Result<Vec<Projectile>, VolleyError> {
    volley.check(limits)?;
    let mut rng = seeded(seed);
    let mut projectiles = Vec::new();
    for target in 0..volley.targets.len() {
        for member in 0..volley.cluster.count {
            projectiles.push(volley.fly(target, member, &mut rng, budget)?);
        }
    }
    Ok(projectiles)
}

/// The direction of `vector`, unless it is too short to have one.
fn direction(vector: DVec3) -> Option<DVec3> {
    let length = vector.length();
    (length >= 1e-6).then(|| vector / length)
}

/// Turns `vector` about a unit `axis`, so that a quarter turn about Y takes Z to X.
fn rotate(vector: DVec3, axis: DVec3, angle: f64) -> DVec3 {
    glam::DQuat::from_axis_angle(axis, angle) * vector
}
