//! One projectile, from the cast to its end.

use glam::DVec3;

use super::launch::Launch;
use super::motion::Motion;
use super::{Mode, Volley};
use crate::budget::{Budget, Interrupted};
use crate::frame::GameVec;
use crate::random::Rng;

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

impl Volley {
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

    pub(super) fn fly(
        &self,
        target: usize,
        member: u32,
        rng: &mut Rng,
        budget: &mut Budget,
    ) -> Result<Projectile, Interrupted> {
        let caster = &self.source;
        let other = &self.targets[target];
        let (from, to) = if self.target_mode.hits_caster() { (other, caster) } else { (caster, other) };
        let deals_blow = self.cluster.every_member_hits || member + 1 == self.cluster.count;
        let arrival = if deals_blow { Ending::Hit } else { Ending::Spent };
        let frame = self.up_axis.frame();
        let tick_ms = u64::from(self.tick_ms.get());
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
