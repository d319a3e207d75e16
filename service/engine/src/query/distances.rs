//! Path lengths from one point to many.

use glam::DVec3;

use super::path::{self, PathOutcome, PathQuery};
use crate::budget::{Budget, Interrupted};
use crate::space::{Filter, Snap, Space};

/// The lengths wanted from each source.
#[derive(Clone, Debug, PartialEq)]
pub struct DistanceQuery {
    /// Where the paths end.
    pub targets: Vec<DVec3>,
    /// How far any point may be moved.
    pub snap: Snap,
    /// Longer paths are [`PathOutcome::TooLong`].
    pub max_length: Option<f64>,
    /// Keeps only this many of the reachable targets, nearest first.
    pub nearest: Option<usize>,
}

/// The path from a source to one target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Distance {
    /// The index in [`DistanceQuery::targets`].
    pub target: usize,
    /// Never partial.
    pub outcome: PathOutcome,
    /// The length of the straight-shaped path, if it is complete.
    pub distance: Option<f64>,
}

/// The distances from `source`, in the order of the targets.
///
/// With [`DistanceQuery::nearest`], the nearest complete ones come first instead. They are followed by any target
/// whose search ran out of budget, since it may be nearer; if none is complete, by every target and its outcome.
pub fn distances_from(
    space: &dyn Space,
    source: DVec3,
    query: &DistanceQuery,
    filter: &Filter,
    budget: &mut Budget,
) -> Result<Vec<Distance>, Interrupted> {
    budget.start_query();
    let start = space.snap(source, &query.snap, filter, None, budget);
    let mut goals = Vec::with_capacity(query.targets.len());
    for (target, &point) in query.targets.iter().enumerate() {
        budget.start_query();
        budget.tick(4)?;
        let ends =
            start.and_then(|start| Ok((start, path::snap_goal(space, point, &query.snap, filter, start, budget)?)));
        let as_the_crow_flies = match ends {
            Ok((Some(start), Some(goal))) => start.point.distance(goal.point),
            _ => 0.0,
        };
        goals.push((as_the_crow_flies, target, ends));
    }
    if query.nearest.is_some() {
        goals.sort_by(|a, b| a.0.total_cmp(&b.0));
    }

    let (mut found, mut others): (Vec<Distance>, Vec<Distance>) = (Vec::new(), Vec::new());
    for (as_the_crow_flies, target, ends) in goals {
        let to_beat = query.nearest.and_then(|count| found.get(count.saturating_sub(1))?.distance);
        if to_beat.is_some_and(|to_beat| as_the_crow_flies > to_beat) {
            break;
        }
        budget.start_query();
        budget.tick(4)?;
        let max_length = to_beat.or(query.max_length);
        let one = PathQuery { max_length, ..PathQuery::new(source, query.targets[target], query.snap) };
        let path = ends.and_then(|(start, goal)| path::between(space, &one, start, goal, filter, budget));
        let path = path::or_budget_exceeded(path)?;
        let distance = (path.outcome == PathOutcome::Complete).then_some(path.length);
        let entry = Distance { target, outcome: path.outcome, distance };
        if query.nearest.is_some() && distance.is_some() {
            found.insert(found.partition_point(|other| (other.distance, other.target) < (distance, target)), entry);
        } else {
            others.push(entry);
        }
    }
    others.sort_by_key(|entry| entry.target);
    if !found.is_empty() {
        others.retain(|entry| entry.outcome == PathOutcome::BudgetExceeded);
    }
    found.truncate(query.nearest.unwrap_or(0));
    found.extend(others);
    Ok(found)
}
