//! What can be changed about a controller.

use std::time::Duration;

use crate::api::DeckTuning;

// The service's defaults, for a tuning that leaves them unset.
const RESERVE_MS: u32 = 2000;
const STOP_MARGIN_MS: u32 = 1500;

/// How a [`Controller`](super::Controller) behaves. Start from [`Options::default`] and set fields.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// Speed, spacing, the reserve and the stop margin. The controller and the service use the same values.
    pub tuning: DeckTuning,
    /// How long a gap between updates counts as lag after it has ended. Default: 10 s.
    pub lag_window: Duration,
    /// How long to wait for a plan. Default: 3 s.
    pub reply_timeout: Duration,
    /// How long to wait before asking again, after a refusal, a failed call or a walk that timed out. Default: 1 s.
    pub retry_interval: Duration,
    /// How much longer than planned a walk may take, on top of the lag. Default: 2 s.
    pub walk_grace: Duration,
    /// How far a passenger may be from a point and still be at it, in game units. Default: 0.3.
    pub tolerance: f32,
    /// Makes the choice of places repeatable. Default: a random one.
    pub seed: Option<u64>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            tuning: DeckTuning::default(),
            lag_window: Duration::from_secs(10),
            reply_timeout: Duration::from_secs(3),
            retry_interval: Duration::from_secs(1),
            walk_grace: Duration::from_secs(2),
            tolerance: 0.3,
            seed: None,
        }
    }
}

impl Options {
    pub(super) fn reserve(&self) -> Duration {
        Duration::from_millis(self.tuning.reserve_ms.unwrap_or(RESERVE_MS).into())
    }

    pub(super) fn stop_margin(&self) -> Duration {
        Duration::from_millis(self.tuning.stop_margin_ms.unwrap_or(STOP_MARGIN_MS).into())
    }
}
