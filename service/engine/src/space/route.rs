//! What a search is asked, and what it finds.

use super::{Location, Surface};

/// Which points describe a route.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Line {
    /// Corners only, from the start to the goal, every segment clear.
    #[default]
    Straight,
    /// The turning points of an optimal eight-neighbour path, at cell centres.
    Grid,
    /// [`Line::Straight`], with points added so that the line stays within half the agent's climb of the ground.
    Surface,
}

/// One search.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Search {
    /// Where the route starts.
    pub start: Location,
    /// Where it ends.
    pub goal: Location,
    /// Which points to return.
    pub line: Line,
    /// If the goal cannot be reached, go to the reachable point nearest it.
    pub allow_partial: bool,
    /// Lets the search give up once the route is certain to be longer. The caller tests the final length.
    pub max_length: Option<f64>,
    /// Asks for the same points whether or not the index is ready.
    pub repeatable: bool,
}

impl Search {
    /// A plain search for corners.
    pub fn between(start: Location, goal: Location) -> Self {
        Self { start, goal, line: Line::Straight, allow_partial: false, max_length: None, repeatable: false }
    }
}

/// How a search ended.
#[derive(Clone, Debug, PartialEq)]
pub enum Found {
    /// The route ends at the goal.
    Complete(Route),
    /// The route ends at the reachable point nearest the goal.
    Partial(Route),
    /// No route exists.
    Unreachable,
    /// No route within [`Search::max_length`] exists.
    TooLong,
}

/// A line through a space.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Route {
    /// At least one.
    pub points: Vec<Location>,
    /// The segments that are not walked, in order.
    pub links: Vec<Link>,
}

impl Route {
    /// The 3D length, links included.
    pub fn length(&self) -> f64 {
        crate::geometry::length(self.points.iter().map(|location| location.point))
    }

    /// The link that leaves `points[segment]`, if one does.
    pub fn link_at(&self, segment: usize) -> Option<Link> {
        self.links.binary_search_by_key(&segment, |link| link.segment).ok().map(|found| self.links[found])
    }
}

/// A segment that is a jump, a teleport or a joint between layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    /// The index of its first point.
    pub segment: usize,
    /// What kind it is.
    pub surface: Surface,
}
