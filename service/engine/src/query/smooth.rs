//! Rounding the corners of a route.

use glam::DVec3;

use super::sight::sees;
use crate::budget::{Budget, Interrupted};
use crate::geometry;
use crate::space::{Filter, Location, Route, Space};

/// The longest stretch on each side of a corner to round, in default snap radii, which follow the agent's size.
const REACH: f64 = 1.5;
/// Turns gentler than this many radians are left alone, and rounded ones are split into steps of about this size.
const TURN_STEP: f64 = 0.2;

/// Replaces each corner of `route` by a curve, where one is clear.
pub(super) fn round_corners(
    space: &dyn Space,
    route: &Route,
    filter: &Filter,
    budget: &mut Budget,
) -> Result<Route, Interrupted> {
    let mut rounded = Route::default();
    for (index, &corner) in route.points.iter().enumerate() {
        let link = route.link_at(index);
        let walked_in = index > 0 && route.link_at(index - 1).is_none();
        let curve = match (rounded.points.last(), route.points.get(index + 1)) {
            (Some(&last), Some(&next)) if walked_in && link.is_none() => {
                round(space, last, [route.points[index - 1], corner, next], filter, budget)?
            }
            _ => None,
        };
        match curve {
            Some(curve) => rounded.points.extend(curve),
            None => rounded.points.push(corner),
        }
        if let Some(mut link) = link {
            link.segment = rounded.points.len() - 1;
            rounded.links.push(link);
        }
    }
    Ok(rounded)
}

/// The points that replace one corner. `last` is where the rounded line has got to.
fn round(
    space: &dyn Space,
    last: Location,
    [before, corner, after]: [Location; 3],
    filter: &Filter,
    budget: &mut Budget,
) -> Result<Option<Vec<Location>>, Interrupted> {
    let mask = if space.abilities().mode.is_volume() { DVec3::ONE } else { DVec3::new(1.0, 0.0, 1.0) };
    let (incoming, in_length) = ((corner.point - before.point) * mask).normalize_and_length();
    let (outgoing, out_length) = ((after.point - corner.point) * mask).normalize_and_length();
    let turn = incoming.angle_between(outgoing);
    if in_length == 0.0 || out_length == 0.0 || turn < TURN_STEP {
        return Ok(None);
    }
    let steps = (turn / TURN_STEP).ceil() as u32;
    let widest = (REACH * space.default_snap().radius).min(0.45 * in_length.min(out_length));
    for reach in [widest, widest / 2.0, widest / 4.0] {
        let (entry, exit) = (corner.point - incoming * reach, corner.point + outgoing * reach);
        let inside =
            bezier([entry, entry.lerp(corner.point, 2.0 / 3.0), exit.lerp(corner.point, 2.0 / 3.0), exit], steps);
        // A taut path touches its obstacle, which leaves no room inside: swing wide and pass through the corner.
        let through = (incoming + outgoing).normalize_or_zero() * reach / 3.0;
        let mut wide = bezier([entry, entry + incoming * reach / 3.0, corner.point - through, corner.point], steps);
        wide.pop();
        wide.extend(bezier([corner.point, corner.point + through, exit - outgoing * reach / 3.0, exit], steps));
        for curve in [inside, wide] {
            if let Some(points) = walk(space, last, &curve, after, filter, budget)? {
                return Ok(Some(points));
            }
        }
    }
    Ok(None)
}

fn bezier(controls: [DVec3; 4], steps: u32) -> Vec<DVec3> {
    (0..=steps).map(|step| geometry::bezier(controls, f64::from(step) / f64::from(steps))).collect()
}

/// Puts `curve` on the ground, if it is clear from `from`, along itself and on to `to`.
fn walk(
    space: &dyn Space,
    mut from: Location,
    curve: &[DVec3],
    to: Location,
    filter: &Filter,
    budget: &mut Budget,
) -> Result<Option<Vec<Location>>, Interrupted> {
    let mut points = Vec::with_capacity(curve.len());
    for &point in curve {
        let ray = space.raycast(from, point, filter, budget)?;
        if ray.normal.is_some() {
            return Ok(None);
        }
        from = ray.end;
        points.push(from);
    }
    Ok(sees(space, from, to, filter, budget)?.then_some(points))
}
