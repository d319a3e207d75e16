//! Whether one location can be reached from another in a straight line.

use crate::budget::{Budget, Interrupted};
use crate::space::{Filter, Location, Space};

/// Heights closer than this are the same floor.
const SAME_FLOOR: f64 = 0.25;

/// Whether a ray from `from` gets to `target` itself, and not to a floor over or under it.
pub(super) fn sees(
    space: &dyn Space,
    from: Location,
    target: Location,
    filter: &Filter,
    budget: &mut Budget,
) -> Result<bool, Interrupted> {
    let ray = space.raycast(from, target.point, filter, budget)?;
    let tolerance = SAME_FLOOR.max(space.default_snap().height / 4.0);
    Ok(ray.normal.is_none() && (ray.end.node == target.node || (ray.end.point.y - target.point.y).abs() <= tolerance))
}
