//! What the game says about those aboard.

use std::time::Duration;

use glam::Vec3;

/// Someone aboard, as the game sees them at one update.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Passenger {
    /// The game's own number for it. Of two with the same number, the second is ignored.
    pub id: u64,
    /// Where it is now, local to the model.
    pub position: Vec3,
    /// Where its exit begins, local to the model.
    pub exit_anchor: Vec3,
    /// How long the exit takes from there.
    pub exit_duration: Duration,
    /// What it wants, or what keeps it from walking.
    pub status: Status,
}

/// What a passenger wants, or what keeps it from walking. A change stops its walk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Status {
    /// It travels on. It takes one walk to a free place, in the first pause that allows it.
    Riding,
    /// It wants to get off at the dock where the vehicle is now.
    Leaving,
    /// It is fighting.
    InCombat,
    /// It is dead.
    Dead,
    /// Someone else moves it, such as a player. Others keep their distance from it.
    Bystander,
}

impl Passenger {
    /// A passenger who is [`Riding`](Status::Riding).
    pub fn new(id: u64, position: Vec3, exit_anchor: Vec3, exit_duration: Duration) -> Self {
        Self { id, position, exit_anchor, exit_duration, status: Status::Riding }
    }

    /// A [`Bystander`](Status::Bystander).
    pub fn bystander(id: u64, position: Vec3) -> Self {
        Self { status: Status::Bystander, ..Self::new(id, position, position, Duration::ZERO) }
    }

    /// The time that it needs in this pause once it has stopped walking.
    pub(super) fn time_after_walk(&self) -> Duration {
        if self.status == Status::Leaving { self.exit_duration } else { Duration::ZERO }
    }
}
