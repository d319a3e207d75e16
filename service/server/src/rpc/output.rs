//! From the engine's types and frame to a reply's.

use glam::DVec3;
use metrics::counter;
use prost::Message;
use waypost_engine::frame::{Frame, GameVec};
use waypost_engine::geometry::Bounds;
use waypost_engine::query::PathOutcome;
use waypost_proto::v1;

use crate::error::{Error, Reason, Result};
use crate::settings::Limits;

pub(super) const PATH_OUTCOMES: &[(v1::PathOutcome, PathOutcome)] = &[
    (v1::PathOutcome::Complete, PathOutcome::Complete),
    (v1::PathOutcome::Partial, PathOutcome::Partial),
    (v1::PathOutcome::Unreachable, PathOutcome::Unreachable),
    (v1::PathOutcome::StartOffMap, PathOutcome::StartOffMap),
    (v1::PathOutcome::GoalOffMap, PathOutcome::GoalOffMap),
    (v1::PathOutcome::TooLong, PathOutcome::TooLong),
    (v1::PathOutcome::BudgetExceeded, PathOutcome::BudgetExceeded),
];

pub(super) fn point(frame: Frame, point: DVec3) -> v1::Vec3 {
    game(frame.to_game(point))
}

pub(super) fn game(GameVec(vector): GameVec) -> v1::Vec3 {
    vector.as_vec3().into()
}

pub(super) fn points(frame: Frame, points: &[DVec3]) -> Vec<v1::Vec3> {
    points.iter().map(|&each| point(frame, each)).collect()
}

pub(super) fn bounds(frame: Frame, Bounds { min, max }: Bounds) -> v1::Bounds {
    v1::Bounds { min: Some(point(frame, min)), max: Some(point(frame, max)) }
}

pub(super) fn snapped(frame: Frame, given: DVec3, moved: DVec3) -> v1::Snapped {
    v1::Snapped { point: Some(point(frame, moved)), distance: given.distance(moved) as f32 }
}

pub(super) fn path_outcome(outcome: PathOutcome) -> i32 {
    choice(outcome, PATH_OUTCOMES)
}

/// Lets an item's error fail that item alone, unless the whole call is out of time.
pub(super) fn alone<T>(item: Result<T>) -> Result<Result<T>> {
    match item {
        Err(error) if error.reason == Reason::DeadlineExceeded => Err(error),
        item => Ok(item),
    }
}

pub(super) fn item_error(error: Error) -> v1::ItemError {
    counter!("waypost_item_errors_total", "reason" => error.reason.key()).increment(1);
    error.into()
}

/// The wire's value for an enum, from the table that [`choice`](super::input::choice) reads the other way.
pub(super) fn choice<Wire: Into<i32> + Copy, T: PartialEq>(value: T, table: &[(Wire, T)]) -> i32 {
    table.iter().find(|(_, own)| *own == value).map_or(0, |&(wire, _)| wire.into())
}

/// Refuses a reply that a client with the usual limit could not read.
pub(super) fn check_size(bytes: usize, limits: &Limits) -> Result<()> {
    if bytes <= limits.message_bytes as usize { Ok(()) } else { Err(too_large(limits)) }
}

/// The size of a reply so far, so that one which is too large is refused before the rest of it is built.
pub(super) struct ReplySize {
    bytes: usize,
    limits: Limits,
}

impl ReplySize {
    pub(super) fn new(limits: &Limits) -> Self {
        Self { bytes: 0, limits: *limits }
    }

    /// Counts one more item in, and hands it back.
    pub(super) fn add<T: Message>(&mut self, item: T) -> Result<T> {
        self.bytes += item.encoded_len();
        check_size(self.bytes, &self.limits).map(|()| item)
    }
}

pub(super) fn too_large(limits: &Limits) -> Error {
    Error::new(
        Reason::ReplyTooLarge,
        format_args!("the reply would be over {} bytes; ask for less", limits.message_bytes),
    )
}
