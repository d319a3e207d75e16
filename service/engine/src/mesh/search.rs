//! Searching: from two cells to the portals between them.

pub(super) mod astar;
pub(super) mod cone;
pub(super) mod exact;
pub(super) mod guide;
pub(super) mod landmarks;
pub(super) mod nodes;
pub(super) mod reach;

use crate::mesh::cells::{self, Portal, Way};
use crate::mesh::view::Spot;

/// The ends of a search. It runs from the same one of two points whichever is the start of the path, so that the way
/// back is the same way.
#[derive(Clone, Copy)]
pub(crate) struct Ends {
    pub(crate) start: Spot,
    pub(crate) goal: Spot,
    /// How one-way connections may not be crossed. It is [`Way::With`] if the search runs backwards.
    pub(crate) barred: Way,
}

impl Ends {
    pub(crate) fn new(start: Spot, goal: Spot) -> Self {
        if goal.point.to_array() < start.point.to_array() {
            Self { start: goal, goal: start, barred: Way::With }
        } else {
            Self { start, goal, barred: Way::Against }
        }
    }

    /// Turns the portals that the search found into those of the path.
    pub(crate) fn orient(self, portals: &mut [Portal]) {
        if self.barred == Way::With {
            cells::reverse(self.start.cell, portals);
        }
    }
}
