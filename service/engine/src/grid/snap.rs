//! Choosing a floor and a place on it for a requested point.

use glam::{DVec3, Vec3Swizzles};

use super::Grid;
use super::atlas::cell_of;
use super::usable::{EVERYWHERE, Usable};
use crate::budget::{Budget, Interrupted};
use crate::geometry::plan_distance;
use crate::space::{Filter, Location, Snap};

pub(super) fn snap(
    grid: &Grid,
    point: DVec3,
    snap: &Snap,
    filter: &Filter,
    reachable_from: Option<Location>,
    budget: &mut Budget,
) -> Result<Option<Location>, Interrupted> {
    let area = (point.xz() - snap.radius, point.xz() + snap.radius);
    let usable = Usable::new(grid, filter, area, reachable_from.map(cell_of), budget)?;
    let any_height = snap.ignore_height || grid.atlas.sheets.len() == 1;
    best_floor(&usable, point, snap.radius, budget, |found| {
        let rise = (found.y - point.y).abs();
        if any_height {
            Some((plan_distance(found, point), rise))
        } else {
            (rise <= snap.height).then(|| (found.distance(point), rise))
        }
    })
}

/// Where a partial path ends: the point nearest `goal` that can be reached from `start`.
pub(super) fn nearest_reachable(
    grid: &Grid,
    start: Location,
    goal: DVec3,
    filter: &Filter,
    budget: &mut Budget,
) -> Result<Location, Interrupted> {
    let usable = Usable::new(grid, filter, EVERYWHERE, Some(cell_of(start)), budget)?;
    let radius = start.point.distance(goal) + grid.atlas.cell_size;
    Ok(best_floor(&usable, goal, radius, budget, |found| Some((found.distance(goal), 0.0)))?.unwrap_or(start))
}

/// Takes each sheet's nearest point in plan view, and returns the first with the lowest `rank`.
fn best_floor(
    usable: &Usable,
    point: DVec3,
    radius: f64,
    budget: &mut Budget,
    rank: impl Fn(DVec3) -> Option<(f64, f64)>,
) -> Result<Option<Location>, Interrupted> {
    let mut best: Option<((f64, f64), Location)> = None;
    for sheet in &usable.grid.atlas.sheets {
        if let Some(found) = usable.nearest(sheet, point.xz(), radius, budget)?
            && let Some(rank) = rank(found.point)
            && best.is_none_or(|(best_rank, _)| rank < best_rank)
        {
            best = Some((rank, found));
        }
    }
    Ok(best.map(|(_, location)| location))
}
