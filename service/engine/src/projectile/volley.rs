//! One use of a skill, as the caller describes it, and the checks that it must pass.

use std::num::NonZeroU32;

use super::{Area, Body};
use crate::budget::Interrupted;
use crate::frame::Frame;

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
    pub(super) fn hits_caster(self) -> bool {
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
    pub(super) fn frame(self) -> Frame {
        match self {
            Self::Y => Frame::YUp,
            Self::Z => Frame::ZUpMirrored,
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

    pub(super) fn delay_ms(self, member: u32) -> u64 {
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

impl Volley {
    pub(super) fn parameter(&self) -> f64 {
        self.mode.default_parameter().map_or(0.0, |default| self.parameter.unwrap_or(default))
    }

    pub(super) fn check(&self, limits: Limits) -> Result<(), VolleyError> {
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
}
