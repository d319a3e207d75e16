//! How passengers walk, and the time that they have for it.

use crate::space::Snap;

/// How passengers behave. Every number is finite, and none is negative.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tuning {
    /// Units a second, above 0.
    pub speed: f64,
    /// The part of a pause that no plan may use.
    pub reserve_ms: u32,
    /// How long before the end of a pause all walking must stop.
    pub stop_margin_ms: u32,
    /// How far from its walker a target may be, in plan view.
    pub search_radius: f64,
    /// The least distance from a target to anyone else.
    pub spacing: f64,
    /// How far above or below the walker's floor an outward path may go.
    pub deck_height: f64,
    /// How far a point may be from the floor.
    pub snap: Snap,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            speed: 2.0,
            reserve_ms: 2000,
            stop_margin_ms: 1500,
            search_radius: 8.0,
            spacing: 1.5,
            deck_height: 1.0,
            snap: Snap { radius: 0.75, height: 1.0, ignore_height: false },
        }
    }
}

/// A transport's stay at a dock, as the caller last read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pause {
    /// Until it leaves. 0 while it is moving.
    pub remaining_ms: u32,
    /// The caller's worst recent delay between updates.
    pub lag_ms: u32,
}

impl Pause {
    /// When every walk must be stopped, counted from when the pause was read.
    pub fn stop_after_ms(self, tuning: &Tuning) -> u32 {
        self.remaining_ms.saturating_sub(tuning.stop_margin_ms).saturating_sub(self.lag_ms)
    }

    pub(super) fn is_over(self) -> bool {
        self.remaining_ms == 0
    }

    /// The longest walk that leaves time for `afterwards_ms`, the reserve and the lag. `None` if even standing still
    /// does not.
    pub(super) fn walking_ms(self, afterwards_ms: u32, tuning: &Tuning) -> Option<u32> {
        let spare = self.remaining_ms.checked_sub(afterwards_ms)?.checked_sub(tuning.reserve_ms)?;
        // The greatest duration also stands for all that are longer.
        Some(spare.checked_sub(self.lag_ms)?.min(u32::MAX - 1))
    }
}
