//! Projectile flight, tick by tick, by the rules of the Perfect World client. Nothing collides.
//!
//! No map is involved, so points go in and come out in the caller's own axes.

mod area;
mod body;
mod motion;
#[cfg(test)]
mod tests;
mod wander;

use std::num::NonZeroU32;

pub use area::{Area, AreaShape};
pub use body::{Body, Movement, Track, TrackError};
use glam::DVec3;

use crate::budget::{Budget, Interrupted};
use crate::frame::{Frame, GameVec};
use crate::random::{Rng, seeded};
use motion::{Launch, Motion};

/// How a projectile moves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Straight at the target, following it.
    #[default]
    Linear,
    /// Lobbed at where the target was.
    Parabolic,
    /// Leaves sideways or backwards, turns, and speeds up once locked on.
    Missile,
    /// Falls on the target. The parameter is a cluster's scatter radius.
    Meteoric,
    /// A narrowing spiral. The parameter is its first radius.
    Helix,
    /// Swings out to one side and back.
    Curved,
    /// Starts at rest and follows the target. The parameter is the acceleration.
    Accelerated,
    /// Stays on the target. The parameter is a cluster's scatter radius.
    OnTarget,
    /// A beam, anchored where the source was.
    Link,
    /// Wanders around the target. The parameter is the speed.
    Random,
}

impl Mode {
    /// `None` for a mode that has no parameter.
    fn default_parameter(self) -> Option<f64> {
        match self {
            Self::Meteoric => Some(2.0),
            Self::Helix | Self::OnTarget => Some(0.0),
            Self::Accelerated | Self::Random => Some(1.0),
            Self::Linear | Self::Parabolic | Self::Missile | Self::Curved | Self::Link => None,
        }
    }
}

/// A skill's target mode, in the game's order. Its only effect is to decide which end is hit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TargetMode {
    /// Hits the target.
    #[default]
    CasterToTarget,
    /// Hits the caster.
    TargetToCaster,
    /// Hits the target.
    DescendOnTarget,
    /// Hits the target.
    AscendFromTarget,
    /// Hits the caster.
    DescendOnCaster,
    /// Hits the caster.
    AscendFromCaster,
    /// Hits the target.
    OnTarget,
    /// Hits the caster.
    OnCaster,
    /// Hits the target.
    LinkCasterToTarget,
    /// Hits the caster.
    LinkTargetToCaster,
}

impl TargetMode {
    fn hits_caster(self) -> bool {
        use TargetMode::*;
        matches!(self, TargetToCaster | DescendOnCaster | AscendFromCaster | OnCaster | LinkTargetToCaster)
    }
}

/// Which of the caller's axes points up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum UpAxis {
    /// As in the original game.
    #[default]
    Y,
    /// The same flight, with y and z exchanged.
    Z,
}

impl UpAxis {
    fn frame(self) -> Frame {
        match self {
            Self::Y => Frame::YUp,
            Self::Z => Frame::EqEmu,
        }
    }
}

/// The projectiles that each target gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cluster {
    /// How many. With 0 nothing is launched.
    pub count: u32,
    /// The time between launches, or the delay of a lone projectile.
    pub interval_ms: u32,
    /// Without it, only the last member hits.
    pub every_member_hits: bool,
}

impl Cluster {
    /// One projectile, launched at once.
    pub const SINGLE: Self = Self { count: 1, interval_ms: 0, every_member_hits: false };

    fn delay_ms(self, member: u32) -> u64 {
        u64::from(self.interval_ms) * if self.count == 1 { 1 } else { u64::from(member) }
    }
}

/// One use of a skill. Every number in it is finite.
#[derive(Clone, Debug, PartialEq)]
pub struct Volley {
    /// How the projectiles move.
    pub mode: Mode,
    /// The caster.
    pub source: Body,
    /// Each gets a cluster of its own.
    pub targets: Vec<Body>,
    /// The deadline, counted from the cast: whatever has not arrived hits on the first tick after it.
    pub fly_time_ms: u32,
    /// See [`Mode`]. Modes that have no parameter ignore it, since every skill stores one.
    pub parameter: Option<f64>,
    /// Which end is hit.
    pub target_mode: TargetMode,
    /// How many projectiles, and when.
    pub cluster: Cluster,
    /// Spreads the launch points.
    pub area: Option<Area>,
    /// The length of a tick.
    pub tick_ms: NonZeroU32,
    /// The axes of every vector in the volley and its answer.
    pub up_axis: UpAxis,
}

/// The most that one volley may ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Targets times the cluster's count.
    pub projectiles: u64,
    /// Projectiles times the ticks up to the deadline.
    pub ticks: u64,
}

/// Why a volley was not simulated.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum VolleyError {
    /// The mode's radius, speed or acceleration is below zero.
    #[error("parameter must not be negative in this mode")]
    NegativeParameter,
    /// See [`Limits::projectiles`].
    #[error("targets times cluster.count is {0} projectiles, over the limit of {1}")]
    TooManyProjectiles(u64, u64),
    /// See [`Limits::ticks`].
    #[error("the projectiles need up to {0} ticks, over the limit of {1}: raise tick_ms or lower fly_time_ms")]
    TooManyTicks(u64, u64),
    /// Nobody is waiting for the answer any more.
    #[error(transparent)]
    Interrupted(#[from] Interrupted),
}

/// How a flight ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It arrived, or the deadline passed.
    Hit,
    /// As a hit, but a later member of its cluster deals the blow.
    Spent,
    /// What it was to hit vanished first.
    TargetGone,
    /// What was to launch it vanished first.
    SourceGone,
}

/// A projectile after one tick.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    /// Counted from the cast.
    pub time_ms: u64,
    /// Where it is.
    pub position: GameVec,
    /// Where it points: a unit vector.
    pub forward: GameVec,
}

/// One projectile's flight.
#[derive(Clone, Debug, PartialEq)]
pub struct Projectile {
    /// An index into [`Volley::targets`].
    pub target: usize,
    /// The tick of its launch. If it ended before that, the delay that it was waiting for.
    pub launch_ms: u64,
    /// How it ended.
    pub ending: Ending,
    /// The tick on which it ended, which for a hit is when damage should land.
    pub end_ms: u64,
    /// Where the body that it was to hit is at that time. The projectile itself may be elsewhere.
    pub end_position: GameVec,
    /// One for each tick from the launch to the end. Empty if it never launched.
    pub samples: Vec<Sample>,
}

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

impl Volley {
    fn parameter(&self) -> f64 {
        self.mode.default_parameter().map_or(0.0, |default| self.parameter.unwrap_or(default))
    }

    fn check(&self, limits: Limits) -> Result<(), VolleyError> {
        if self.parameter() < 0.0 {
            return Err(VolleyError::NegativeParameter);
        }
        let projectiles = (self.targets.len() as u64).saturating_mul(self.cluster.count.into());
        if projectiles > limits.projectiles {
            return Err(VolleyError::TooManyProjectiles(projectiles, limits.projectiles));
        }
        // There is a tick at the cast, and one after the deadline.
        let ticks = projectiles.saturating_mul(u64::from(self.fly_time_ms / self.tick_ms) + 2);
        if ticks > limits.ticks {
            return Err(VolleyError::TooManyTicks(ticks, limits.ticks));
        }
        Ok(())
    }

    fn launch(&self, source: DVec3, target: DVec3) -> Launch {
        Launch {
            source,
            target,
            fly_time: f64::from(self.fly_time_ms.max(1)) / 1000.0,
            parameter: self.parameter(),
            clustered: self.cluster.count > 1,
            area: self.area.map(|area| area.in_engine_axes(self.up_axis.frame())),
        }
    }

    fn fly(&self, target: usize, member: u32, rng: &mut Rng, budget: &mut Budget) -> Result<Projectile, Interrupted> {
        let (caster, other) = (&self.source, &self.targets[target]);
        let (from, to) = if self.target_mode.hits_caster() { (other, caster) } else { (caster, other) };
        let deals_blow = self.cluster.every_member_hits || member + 1 == self.cluster.count;
        let arrival = if deals_blow { Ending::Hit } else { Ending::Spent };
        let (frame, tick_ms) = (self.up_axis.frame(), u64::from(self.tick_ms.get()));
        let tick = tick_ms as f64 / 1000.0;

        let mut launch_ms = self.cluster.delay_ms(member);
        let mut flying: Option<Motion> = None;
        let mut samples = Vec::new();
        let mut age_ms = 0;
        let ending = loop {
            budget.tick(1)?;
            let goal = frame.to_engine(to.position_at(age_ms));
            let ending = if to.is_gone_at(age_ms) {
                Some(Ending::TargetGone)
            } else if age_ms > self.fly_time_ms.into() {
                // Nothing moves on this tick, except with the target that carries it.
                if let (Mode::OnTarget, Some(motion)) = (self.mode, &mut flying) {
                    motion.advance(tick, goal, rng);
                }
                Some(arrival)
            } else if let Some(motion) = &mut flying {
                motion.advance(tick, goal, rng).then_some(arrival)
            } else if age_ms < launch_ms {
                None
            } else if from.is_gone_at(age_ms) {
                Some(Ending::SourceGone)
            } else {
                launch_ms = age_ms;
                let launch = self.launch(frame.to_engine(from.position_at(age_ms)), goal);
                flying = Some(Motion::start(self.mode, &launch, rng));
                None
            };
            if let Some(motion) = &flying {
                let (position, forward) = (frame.to_game(motion.position), frame.to_game(motion.forward));
                samples.push(Sample { time_ms: age_ms, position, forward });
            }
            match ending {
                Some(ending) => break ending,
                None => age_ms += tick_ms,
            }
        };
        Ok(Projectile { target, launch_ms, ending, end_ms: age_ms, end_position: to.position_at(age_ms), samples })
    }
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
