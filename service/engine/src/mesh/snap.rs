//! From a point to the ground near it.

use std::convert::Infallible;

use glam::{DVec3, Vec3Swizzles};

use super::ground::{Ground, Spot};
use super::reach::Reach;
use super::tree::Nearest;
use super::{Mesh, plane};
use crate::budget::{Budget, Stop};
use crate::geometry::Bounds;
use crate::space::{Filter, Floor, Snap};

/// When height is ignored it still decides between floors that are equally near in plan view.
const TIE_BREAKING_WEIGHT: f64 = 1e-3;

/// `bounds`, with no limit above or below.
pub(super) fn column(bounds: Bounds) -> Bounds {
    Bounds { min: bounds.min.with_y(f64::MIN), max: bounds.max.with_y(f64::MAX) }
}

/// A box around everywhere that `point` may be moved to.
pub(super) fn window(point: DVec3, snap: &Snap) -> Bounds {
    let reach = DVec3::new(snap.radius, snap.height, snap.radius);
    let bounds = Bounds { min: point - reach, max: point + reach };
    if snap.ignore_height { column(bounds) } else { bounds }
}

/// The ground straight under or over `point`, unless there is none or another floor is much nearer.
pub(super) fn snap(
    ground: &Ground,
    point: DVec3,
    snap: &Snap,
    reach: Option<&mut Reach>,
    budget: &mut Budget,
) -> Result<Option<Spot>, Stop> {
    let mut probe = Probe { ground, point, reach, best: None };
    let (mut gap, upright) = (f64::INFINITY, Snap { radius: 0.0, ..*snap });
    let window = window(point, &upright).grown(ground.mesh.tolerance);
    ground.mesh.tree.overlapping(window, |polygon| probe.try_polygon(polygon, &upright, 1.0, &mut gap, budget))?;
    if probe.best.is_none() || (!snap.ignore_height && gap > ground.mesh.agent.climb.into()) {
        // No slope of up to 60 degrees comes within half the gap, so whatever does is another floor.
        probe.try_around(snap, gap / 2.0, budget)?;
    }
    Ok(probe.best)
}

/// The point within `reach` that is nearest `point`, however far that is.
pub(super) fn nearest_reachable(
    ground: &Ground,
    point: DVec3,
    reach: &mut Reach,
    budget: &mut Budget,
) -> Result<Option<Spot>, Stop> {
    let mut probe = Probe { ground, point, reach: Some(reach), best: None };
    probe.try_around(&Snap { radius: f64::MAX, height: f64::MAX, ignore_height: false }, f64::INFINITY, budget)?;
    Ok(probe.best)
}

/// The height of each floor at `point`, lowest first.
pub(super) fn heights(mesh: &Mesh, point: DVec3) -> Vec<f64> {
    let mut heights = Vec::new();
    each_floor(mesh, point, |_, height| heights.push(height));
    heights.sort_by(f64::total_cmp);
    // Polygons that meet can disagree on the height of their edge, but floors have headroom between them.
    heights.dedup_by(|upper, lower| *upper - *lower < f64::from(mesh.agent.height) / 2.0);
    heights
}

pub(super) fn floor_under(mesh: &Mesh, point: DVec3) -> Option<Floor> {
    let mut highest: Option<(u32, f64)> = None;
    each_floor(mesh, point, |polygon, height| {
        if height <= point.y && highest.is_none_or(|(_, best)| height > best) {
            highest = Some((polygon, height));
        }
    });
    let (face, height) = highest?;
    Some(Floor { height, component: mesh.cells.island(face), surface: mesh.cells.terrain(face).surface, face })
}

/// Visits each polygon over or under `point`, with its height there.
fn each_floor(mesh: &Mesh, point: DVec3, mut visit: impl FnMut(u32, f64)) {
    let ground = Ground::plain(mesh, &Filter::default());
    let Ok(()) =
        mesh.tree.overlapping::<Infallible>(column(Bounds::around([point]).grown(mesh.tolerance)), |polygon| {
            if ground.nearest(polygon, point.xz()) == point.xz() {
                visit(polygon, ground.spot(polygon, point.xz()).point.y);
            }
            Ok(())
        });
}

struct Probe<'a> {
    ground: &'a Ground<'a>,
    point: DVec3,
    reach: Option<&'a mut Reach>,
    best: Option<Spot>,
}

impl Probe<'_> {
    fn try_around(&mut self, snap: &Snap, limit: f64, budget: &mut Budget) -> Result<(), Stop> {
        let mesh = self.ground.mesh;
        let height_weight = if snap.ignore_height { TIE_BREAKING_WEIGHT } else { 1.0 };
        let window = window(self.point, snap).grown(mesh.tolerance);
        let search = Nearest { point: self.point, height_weight, window, limit };
        mesh.tree.nearest(search, |polygon, limit| self.try_polygon(polygon, snap, height_weight, limit, budget))
    }

    /// Keeps the nearest point of `polygon` if it is within `snap` and nearer than `limit`, which it then lowers.
    fn try_polygon(
        &mut self,
        polygon: u32,
        snap: &Snap,
        height_weight: f64,
        limit: &mut f64,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let Self { ground, point, .. } = *self;
        budget.tick(1)?;
        if self.reach.as_ref().is_some_and(|reach| !reach.may_include(ground, polygon)) {
            return Ok(());
        }
        for cell in ground.open_cells(polygon) {
            if plane::is_far(ground.outline(cell), point.xz(), snap.radius + ground.mesh.tolerance) {
                continue;
            }
            let nearest = ground.nearest(cell, point.xz());
            let across = nearest.distance(point.xz());
            if across > snap.radius || across >= *limit {
                continue;
            }
            let spot = ground.spot(cell, nearest);
            let rise = (spot.point.y - point.y).abs();
            let distance = (across * across + (rise * height_weight).powi(2)).sqrt();
            if distance < *limit
                && (snap.ignore_height || rise <= snap.height + ground.mesh.tolerance)
                && self.reach.as_mut().map_or(Ok(true), |reach| reach.includes(ground, cell, budget))?
            {
                (*limit, self.best) = (distance, Some(spot));
            }
        }
        Ok(())
    }
}
