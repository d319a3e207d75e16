//! Searching: from two cells to the chain of corners between them.

pub(super) mod indexed;
pub(super) mod online;
mod queue;

use glam::IVec2;

/// What a search over corners is asked.
#[derive(Clone, Copy)]
pub(crate) struct Ends {
    pub(crate) start: IVec2,
    pub(crate) goal: IVec2,
    /// It may give up on chains that cost more.
    pub(crate) max_cost: u64,
}

/// What a search over corners finds.
pub(crate) enum Chain {
    /// Cells from the start to the goal. Each is joined to the next, or reaches it by its steps in any order.
    Found(Vec<IVec2>),
    Unreachable,
    TooLong,
}
