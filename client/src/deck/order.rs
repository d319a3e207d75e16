//! What the controller tells the game.

use std::fmt;
use std::time::Duration;

use glam::Vec3;

use crate::Error;

/// Something for one passenger to do. Carry it out in the tick that gave it: its time was checked for that moment.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Order {
    /// The passenger's [`id`](super::Passenger::id).
    pub passenger: u64,
    /// What it should do.
    pub action: Action,
}

/// What a passenger should do. Only [`Exit`](Self::Exit) takes it off the vehicle.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Action {
    /// Follow a path at a steady speed, and stand at its end.
    #[non_exhaustive]
    Walk {
        /// Along the floor, local to the model. At least one.
        points: Vec<Vec3>,
        /// The time for all of it.
        duration: Duration,
    },
    /// End the walk where the passenger is now.
    Stop(Reason),
    /// Begin the exit: the passenger is at its anchor, and there is time. The controller does not interrupt an exit.
    Exit,
    /// Nothing to do: this says why a passenger is left standing. It is not repeated while the reason and the pause
    /// stay the same.
    Stay(Reason),
}

/// Why a passenger stops or stays.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Reason {
    /// The vehicle has left, though it may have docked again since the last update.
    Departed,
    /// The pause has reached its stop margin.
    Departing,
    /// The passenger is fighting.
    InCombat,
    /// The passenger is dead.
    Dead,
    /// Its status or its anchor has changed in another way.
    Changed,
    /// It should have arrived by now.
    TimedOut,
    /// What it has to do does not fit the pause.
    NoTime,
    /// There is no free place nearby.
    Crowded,
    /// There is no way to its anchor.
    NoPath,
    /// It is not on any floor.
    OffDeck,
    /// The transport is unknown, or its model is missing or broken.
    NoMesh,
    /// The service gave no plan.
    CallFailed(Error),
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Departed => "the vehicle has left",
            Self::Departing => "the vehicle is about to leave",
            Self::InCombat => "in combat",
            Self::Dead => "dead",
            Self::Changed => "the status or the anchor has changed",
            Self::TimedOut => "the walk took too long",
            Self::NoTime => "there is not enough time",
            Self::Crowded => "there is no free place nearby",
            Self::NoPath => "there is no way to the anchor",
            Self::OffDeck => "not on any floor",
            Self::NoMesh => "the transport has no mesh",
            Self::CallFailed(error) => return write!(formatter, "the service gave no plan ({error})"),
        })
    }
}
