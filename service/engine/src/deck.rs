//! Walks on ships and other transports.
//!
//! Every point is in the model's own frame; [`Pose`] converts to and from the world. A deck holds no passengers:
//! who stands where, and how long the transport stays, arrive with each call.

mod inspect;
mod pose;
mod returns;
#[cfg(test)]
mod tests;
mod tuning;
mod walks;

use glam::DVec3;

pub use self::inspect::{Inspection, Probe};
pub use self::pose::Pose;
pub use self::returns::{Leaver, ReturnPlan};
pub use self::tuning::{Pause, Tuning};
pub use self::walks::{WalkPlan, Walker};
use crate::budget::{Budget, Interrupted, Stop, unless_exhausted};
use crate::geometry;
use crate::mesh::Mesh;
use crate::query::{self, PathOutcome};
use crate::space::{Filter, Found, Line, Location, Search, Snap, Space, Surface};

/// How far a path may be from the floor. Any bend that could be seen gets a point.
const FLOOR_TOLERANCE: f64 = 0.01;

/// The walkable floors of one model, shared by every transport that uses it.
pub struct Deck {
    mesh: Mesh,
    on_foot: Filter,
    default_stand: DVec3,
}

/// A mesh without ground cannot be a deck.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("it has no ground to stand on")]
pub struct NoGround;

/// A complete path that follows the floor.
#[derive(Clone, Debug, PartialEq)]
pub struct Course {
    /// At least one, from the start to the goal.
    pub points: Vec<DVec3>,
    /// The length of the line, in 3D.
    pub length: f64,
    /// The length over the speed, rounded up. `u32::MAX` stands for anything longer, and fits no pause.
    pub duration_ms: u32,
}

impl Course {
    fn new(points: Vec<DVec3>, speed: f64) -> Self {
        let length = geometry::length(points.iter().copied());
        Self { points, length, duration_ms: (1000.0 * length / speed).ceil() as u32 }
    }
}

impl Deck {
    /// Takes a baked or a prebuilt mesh. It is indexed here, so that no plan depends on when it was asked for.
    pub fn new(mesh: Mesh) -> Result<Self, NoGround> {
        if mesh.components().is_empty() {
            return Err(NoGround);
        }
        let mesh = mesh.with_surface_tolerance(FLOOR_TOLERANCE);
        // An unlimited budget is never interrupted.
        let _ = mesh.build_index(usize::MAX, &mut Budget::unlimited());
        let mut on_foot = Filter::default();
        on_foot.exclude(Surface::Jump);
        on_foot.exclude(Surface::Teleport);
        Ok(Self { default_stand: mesh.components()[0].inside, mesh, on_foot })
    }

    /// Moves its default stand to the largest polygon at about `height`, if there is one.
    #[must_use]
    pub fn with_main_floor_at(self, height: f64) -> Self {
        let middle = |corners: &[DVec3]| corners.iter().sum::<DVec3>() / corners.len() as f64;
        let area = |corners: &[DVec3]| {
            corners.windows(2).map(|edge| (edge[0] - corners[0]).cross(edge[1] - corners[0]).y).sum::<f64>().abs()
        };
        let level = self
            .mesh
            .outlines()
            .map(|outline| outline.corners)
            .filter(|corners| (middle(corners).y - height).abs() < 0.5);
        let largest = level.max_by(|a, b| area(a).total_cmp(&area(b)));
        Self { default_stand: largest.map_or(self.default_stand, |corners| middle(&corners)), ..self }
    }

    /// Its mesh.
    pub fn mesh(&self) -> &Mesh {
        &self.mesh
    }

    /// The path between two points, as one query of `budget`, or why there is none. It is never partial.
    pub fn find_path(
        &self,
        start: DVec3,
        goal: DVec3,
        tuning: &Tuning,
        budget: &mut Budget,
    ) -> Result<Result<Course, PathOutcome>, Interrupted> {
        budget.start_query();
        Ok(unless_exhausted(self.connect(start, goal, tuning, budget))?.unwrap_or(Err(PathOutcome::BudgetExceeded)))
    }

    fn connect(
        &self,
        start: DVec3,
        goal: DVec3,
        tuning: &Tuning,
        budget: &mut Budget,
    ) -> Result<Result<Course, PathOutcome>, Stop> {
        let Some(start) = self.snap(start, &tuning.snap, budget)? else { return Ok(Err(PathOutcome::StartOffMap)) };
        let Some(goal) = self.snap_goal(goal, start, &tuning.snap, budget)? else {
            return Ok(Err(PathOutcome::GoalOffMap));
        };
        Ok(self.course(start, goal, tuning, budget)?.ok_or(PathOutcome::Unreachable))
    }

    fn snap(&self, point: DVec3, snap: &Snap, budget: &mut Budget) -> Result<Option<Location>, Stop> {
        self.mesh.snap(point, snap, &self.on_foot, None, budget)
    }

    /// A goal of unknown height takes a floor that `start` can reach.
    fn snap_goal(
        &self,
        goal: DVec3,
        start: Location,
        snap: &Snap,
        budget: &mut Budget,
    ) -> Result<Option<Location>, Stop> {
        query::snap_goal(&self.mesh, goal, snap, &self.on_foot, Some(start), budget)
    }

    /// `None` unless the whole way can be walked.
    fn course(
        &self,
        start: Location,
        goal: Location,
        tuning: &Tuning,
        budget: &mut Budget,
    ) -> Result<Option<Course>, Stop> {
        let search = Search { line: Line::Surface, ..Search::between(start, goal) };
        Ok(match self.mesh.search(&search, &self.on_foot, budget)? {
            Found::Complete(route) if route.links.is_empty() => {
                Some(Course::new(route.points.iter().map(|location| location.point).collect(), tuning.speed))
            }
            _ => None,
        })
    }
}
