//! Getting back to the exit in time to leave.

use glam::DVec3;

use super::{Course, Deck, Pause, Tuning};
use crate::budget::{Budget, Stop};
use crate::geometry::plan_distance;
use crate::query::PathOutcome;

/// A passenger this near its anchor has arrived. World positions come back rounded by a few thousandths.
const ARRIVED: f64 = 0.05;

/// A passenger who wants to get off.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Leaver {
    /// Where it stands.
    pub position: DVec3,
    /// Where its exit begins.
    pub exit_anchor: DVec3,
    /// How long the exit takes from there.
    pub exit_duration_ms: u32,
}

/// What a [`Leaver`] should do. All but the first two mean staying aboard.
#[derive(Clone, Debug, PartialEq)]
pub enum ReturnPlan {
    /// Walk to the anchor. There is time for that and for the exit.
    Walk(Course),
    /// Begin the exit. There is time for it.
    AtAnchor,
    /// The transport is moving.
    NotPaused,
    /// The walk and the exit do not fit the pause.
    NoTime,
    /// The anchor is off the deck, or cannot be reached.
    NoPath,
    /// The passenger is not on any floor.
    OffDeck,
}

impl Deck {
    /// A plan for each of `leavers`, in order. Each is one query of `budget`.
    pub fn plan_returns(
        &self,
        leavers: &[Leaver],
        pause: Pause,
        tuning: &Tuning,
        budget: &mut Budget,
    ) -> Result<Vec<ReturnPlan>, Stop> {
        leavers.iter().map(|leaver| self.plan_return(leaver, pause, tuning, budget)).collect()
    }

    fn plan_return(
        &self,
        leaver: &Leaver,
        pause: Pause,
        tuning: &Tuning,
        budget: &mut Budget,
    ) -> Result<ReturnPlan, Stop> {
        if pause.is_over() {
            return Ok(ReturnPlan::NotPaused);
        }
        budget.start_query();
        let mut course = match self.connect(leaver.position, leaver.exit_anchor, tuning, budget)? {
            Ok(course) => course,
            Err(PathOutcome::StartOffMap) => return Ok(ReturnPlan::OffDeck),
            Err(_) => return Ok(ReturnPlan::NoPath),
        };
        // Both may snap to one place on the mesh's edge while the passenger is still a step away.
        let is_near = |point: DVec3| plan_distance(leaver.position, point) <= ARRIVED;
        if let [.., anchor] = course.points[..]
            && course.length <= ARRIVED
            && !is_near(course.points[0])
            && !is_near(leaver.exit_anchor)
        {
            course = Course::new(vec![leaver.position.with_y(anchor.y), anchor], tuning.speed);
        }
        Ok(match pause.walking_ms(leaver.exit_duration_ms, tuning) {
            Some(_) if course.length <= ARRIVED => ReturnPlan::AtAnchor,
            Some(walking_ms) if course.duration_ms <= walking_ms => ReturnPlan::Walk(course),
            _ => ReturnPlan::NoTime,
        })
    }
}
