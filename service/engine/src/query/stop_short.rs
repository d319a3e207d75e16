//! Ending a path before its goal.

use super::PathQuery;
use crate::budget::{Budget, Interrupted};
use crate::space::{Filter, Location, Route, Space};

/// Places tried on each segment for a view of the goal.
const SIGHT_STEPS: u32 = 16;

/// Cuts `route` at the query's stop distance from its end, or later if the goal must be in sight.
pub(super) fn shorten<E: From<Interrupted>>(
    space: &dyn Space,
    route: &mut Route,
    query: &PathQuery,
    filter: &Filter,
    budget: &mut Budget,
    sees: impl Fn(Location, Location, &mut Budget) -> Result<bool, E>,
) -> Result<(), E> {
    let Some(&goal) = route.points.last() else { return Ok(()) };
    let mut to_walk = route.length() - query.stop_distance;
    for segment in 0..route.points.len() - 1 {
        let from = route.points[segment];
        let to = route.points[segment + 1].point;
        let length = from.point.distance(to);
        let first = if to_walk > 0.0 { to_walk / length } else { 0.0 };
        to_walk -= length;
        // An agent cannot stop half way through a jump.
        let is_link = route.link_at(segment).is_some();
        if first >= 1.0 || (is_link && first > 0.0) {
            continue;
        }
        for step in 0..if is_link { 1 } else { SIGHT_STEPS } {
            let fraction = first + (1.0 - first) * f64::from(step) / f64::from(SIGHT_STEPS);
            let end = if fraction > 0.0 {
                space.raycast(from, from.point.lerp(to, fraction), filter, budget)?.end
            } else {
                from
            };
            if !query.stop_needs_sight || sees(end, goal, budget)? {
                route.points.truncate(segment + 1);
                route.links.retain(|link| link.segment < segment);
                route.points.extend((fraction > 0.0).then_some(end));
                return Ok(());
            }
        }
    }
    Ok(())
}
