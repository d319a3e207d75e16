//! Finding a course, and telling whether one still holds.
//!
//! An obstacle may appear around an agent. Its course then begins with a way out, which has a point of its own just
//! beyond the obstacle. That point is how a later call tells it from a course that merely runs through.

use glam::DVec3;

use super::course::Course;
use crate::budget::{Budget, Interrupted, unless_exhausted};
use crate::query::{PathOutcome, PathQuery, find_path};
use crate::space::{Filter, Location, Snap, Space};

/// How far a flight may be moved out of a solid, unless the map's snap is wider.
const TAKE_OFF_SNAP: f64 = 5.0;
/// The cost of flying inside an obstacle, which keeps the way out short.
const ESCAPE_COST: f64 = 10.0;
/// How far beyond an obstacle the way out ends, as a share of the map's snap.
const ESCAPE_CLEARANCE: f64 = 1.0 / 16.0;

/// A line to fly, or why there is none.
type Way = Result<Vec<DVec3>, PathOutcome>;

/// What to fly. With a failure, the points only lead out of an obstacle, or there are none.
pub(super) struct Plan {
    pub(super) points: Option<Vec<DVec3>>,
    pub(super) failure: Option<PathOutcome>,
}

impl From<Way> for Plan {
    fn from(way: Way) -> Self {
        Self { failure: way.as_ref().err().copied(), points: way.ok() }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Planner<'a> {
    pub(super) space: &'a dyn Space,
    pub(super) filter: &'a Filter,
}

impl Planner<'_> {
    pub(super) fn plan(self, from: DVec3, target: DVec3, budget: &mut Budget) -> Result<Plan, Interrupted> {
        let solids = Planner { filter: &Filter::default(), ..self };
        let reach = self.space.default_snap().radius.max(TAKE_OFF_SNAP);
        let Some(start) = solids.locate(from, reach, None, budget)? else {
            return Ok(Err(PathOutcome::StartOffMap).into());
        };
        if !self.filter.blocks(start.point) {
            return Ok(self.way_on(start.point, target, budget)?.into());
        }
        let mut points = match self.way_out(start, target, budget)? {
            Ok(points) => points,
            failed => return Ok(failed.into()),
        };
        let onward = self.way_on(points[points.len() - 1], target, budget)?;
        let failure = onward.as_ref().err().copied();
        points.extend(onward.into_iter().flatten().skip(1));
        Ok(Plan { points: Some(points), failure })
    }

    /// Where a path to `target` would end.
    pub(super) fn goal(self, target: DVec3, budget: &mut Budget) -> Result<Option<DVec3>, Interrupted> {
        Ok(self.locate(target, self.space.default_snap().radius, None, budget)?.map(|goal| goal.point))
    }

    pub(super) fn clears_solids(self, course: &Course, budget: &mut Budget) -> Result<bool, Interrupted> {
        Planner { filter: &Filter::default(), ..self }.is_clear(course.points(), budget)
    }

    /// Whether the rest of `course` keeps out of every obstacle, apart from a way out of those that it is in.
    pub(super) fn clears_obstacles(self, course: &Course, budget: &mut Budget) -> Result<bool, Interrupted> {
        if !self.filter.has_obstacles() && self.filter.zones.is_empty() {
            return Ok(true);
        }
        let rest = course.rest();
        if !self.filter.blocks(rest[0]) {
            return self.is_clear(&rest, budget);
        }
        let Some((next, exit)) = self.exit(&rest) else { return Ok(false) };
        Ok(exit.distance(rest[next]) <= self.clearance()
            && Planner { filter: &self.relaxed(rest[0]), ..self }.is_clear(&rest[..=next], budget)?
            && self.is_clear(&rest[next..], budget)?)
    }

    /// From exactly `start`. A path begins a little way off if that is close to an obstacle, so the gap is flown too.
    fn way_on(self, start: DVec3, target: DVec3, budget: &mut Budget) -> Result<Way, Interrupted> {
        match self.way(start, target, budget)? {
            Ok(points) if points[0] != start => {
                let gap = Planner { filter: &Filter::default(), ..self }.way(start, points[0], budget)?;
                Ok(gap.map(|gap| [&gap, &points[1..]].concat()))
            }
            way => Ok(way),
        }
    }

    /// From inside an obstacle to just outside it: on a side that leads to `target`, or else wherever is nearest.
    fn way_out(self, start: Location, target: DVec3, budget: &mut Budget) -> Result<Way, Interrupted> {
        let relaxed = Planner { filter: &self.relaxed(start.point), ..self };
        let mut way = Err(PathOutcome::StartOffMap);
        if let Some(goal) = self.goal(target, budget)? {
            way = relaxed.way(start.point, goal, budget)?;
        }
        if way.is_err()
            && let Some(nearest) = self.locate(start.point, f64::INFINITY, Some(start), budget)?
        {
            way = relaxed.way(start.point, nearest.point, budget)?;
        }
        Ok(way.map(|points| match self.exit(&points) {
            Some((next, exit)) => [&points[..next], &[exit]].concat(),
            None => points,
        }))
    }

    /// The filter in which the obstacles around `point` are merely dear.
    fn relaxed(self, point: DVec3) -> Filter {
        let mut filter = self.filter.clone();
        for avoid in filter.avoid.iter_mut().filter(|avoid| avoid.shape.contains(point)) {
            avoid.cost.get_or_insert(ESCAPE_COST);
        }
        filter
    }

    /// The place just after a line first gets out of the obstacles, and the index of the point that ends its segment.
    fn exit(self, points: &[DVec3]) -> Option<(usize, DVec3)> {
        points.windows(2).zip(1..).find_map(|(pair, next)| {
            let (from, to) = (pair[0], pair[1]);
            let mut spans: Vec<_> = self.filter.obstacles().filter_map(|shape| shape.clip(from, to)).collect();
            spans.sort_by(|a, b| a.0.total_cmp(&b.0));
            let out = spans.iter().fold(0.0, |out, &(enter, leave)| if enter <= out { leave.max(out) } else { out });
            (out < 1.0).then(|| (next, from.lerp(to, out).move_towards(to, self.clearance())))
        })
    }

    fn clearance(self) -> f64 {
        self.space.default_snap().radius * ESCAPE_CLEARANCE
    }

    fn way(self, start: DVec3, goal: DVec3, budget: &mut Budget) -> Result<Way, Interrupted> {
        let query = PathQuery { repeatable: true, ..PathQuery::new(start, goal, self.space.default_snap()) };
        let path = find_path(self.space, &query, self.filter, budget)?;
        Ok(if path.outcome == PathOutcome::Complete { Ok(path.points) } else { Err(path.outcome) })
    }

    fn is_clear(self, points: &[DVec3], budget: &mut Budget) -> Result<bool, Interrupted> {
        let start = Planner { filter: &Filter::default(), ..self }.locate(points[0], 0.0, None, budget)?;
        let Some(mut from) = start.map(|start| Location { point: points[0], ..start }) else { return Ok(false) };
        for &to in &points[1..] {
            let ray = self.space.raycast(from, to, self.filter, budget)?;
            if ray.normal.is_some() {
                return Ok(false);
            }
            from = ray.end;
        }
        Ok(true)
    }

    /// Snaps `point`, across and vertically, by up to `reach`.
    fn locate(
        self,
        point: DVec3,
        reach: f64,
        reachable_from: Option<Location>,
        budget: &mut Budget,
    ) -> Result<Option<Location>, Interrupted> {
        let snap = Snap { radius: reach, height: reach, ignore_height: false };
        Ok(unless_exhausted(self.space.snap(point, &snap, self.filter, reachable_from, budget))?.flatten())
    }
}
