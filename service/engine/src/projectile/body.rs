//! The caster and the targets: where each is, and until when.

use crate::frame::GameVec;

/// One end of a flight.
#[derive(Clone, Debug, PartialEq)]
pub struct Body {
    /// Where it is over time.
    pub movement: Movement,
    /// It no longer exists from this time on, counted from the cast.
    pub gone_at_ms: Option<u64>,
}

/// Where a body is over time.
#[derive(Clone, Debug, PartialEq)]
pub enum Movement {
    /// Still, or at a constant velocity.
    Steady {
        /// At the cast.
        position: GameVec,
        /// Units a second.
        velocity: GameVec,
    },
    /// Through timed positions.
    Track(Track),
}

/// Positions at rising times, joined by straight lines. The body stands still before the first and after the last.
#[derive(Clone, Debug, PartialEq)]
pub struct Track(Vec<(u64, GameVec)>);

/// Why some timed positions are not a track.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TrackError {
    /// There are none.
    #[error("a track needs at least one point")]
    Empty,
    /// The point at this index is out of order.
    #[error("point {0} is not later than the one before it")]
    OutOfOrder(usize),
}

impl Track {
    /// Takes milliseconds since the cast, each with a position.
    pub fn new(points: Vec<(u64, GameVec)>) -> Result<Self, TrackError> {
        if points.is_empty() {
            return Err(TrackError::Empty);
        }
        match points.windows(2).position(|pair| pair[0].0 >= pair[1].0) {
            Some(before) => Err(TrackError::OutOfOrder(before + 1)),
            None => Ok(Self(points)),
        }
    }

    fn position_at(&self, time_ms: u64) -> GameVec {
        let next = self.0.partition_point(|&(at_ms, _)| at_ms <= time_ms);
        let (from_ms, from) = self.0[next.saturating_sub(1)];
        match self.0.get(next) {
            Some(&(to_ms, to)) if next > 0 => {
                GameVec(from.0.lerp(to.0, (time_ms - from_ms) as f64 / (to_ms - from_ms) as f64))
            }
            _ => from,
        }
    }
}

impl Body {
    pub(super) fn position_at(&self, time_ms: u64) -> GameVec {
        match &self.movement {
            Movement::Steady { position, velocity } => GameVec(position.0 + velocity.0 * (time_ms as f64 / 1000.0)),
            Movement::Track(track) => track.position_at(time_ms),
        }
    }

    pub(super) fn is_gone_at(&self, time_ms: u64) -> bool {
        self.gone_at_ms.is_some_and(|gone_at_ms| time_ms >= gone_at_ms)
    }
}
