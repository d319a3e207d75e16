//! From a point to the ground near it.

use std::convert::Infallible;

use glam::{DVec3, Vec3Swizzles};

use crate::budget::{Budget, Stop};
use crate::bvh::Nearest;
use crate::geometry::Bounds;
use crate::mesh::search::reach::Reach;
use crate::mesh::view::{Spot, View};
use crate::mesh::{Mesh, plane};
use crate::space::{Filter, Floor, Snap};

/// When height is ignored it still decides between floors that are equally near in plan view.
const TIE_BREAKING_WEIGHT: f64 = 1e-3;

/// `bounds`, with no limit above or below.
pub(crate) fn column(bounds: Bounds) -> Bounds {
    Bounds { min: bounds.min.with_y(f64::MIN), max: bounds.max.with_y(f64::MAX) }
}

/// A box around everywhere that `point` may be moved to.
pub(crate) fn window(point: DVec3, snap: &Snap) -> Bounds {
    let reach = DVec3::new(snap.radius, snap.height, snap.radius);
    let bounds = Bounds { min: point - reach, max: point + reach };
    if snap.ignore_height { column(bounds) } else { bounds }
}

/// The ground straight under or over `point`, unless there is none or another floor is much nearer.
pub(crate) fn snap(
    view: &View,
    point: DVec3,
    snap: &Snap,
    reach: Option<&mut Reach>,
    budget: &mut Budget,
) -> Result<Option<Spot>, Stop> {
    let mut probe = Probe { view, point, reach, best: None };
    let mut gap = f64::INFINITY;
    let upright = Snap { radius: 0.0, ..*snap };
    let window = window(point, &upright).grown(view.mesh.tolerance);
    // Each polygon is tried one find late, so that its memory is on the way meanwhile.
    let mut waiting = None;
    view.mesh.bvh.overlapping(window, |polygon| {
        view.mesh.cells.prefetch(polygon);
        waiting.replace(polygon).map_or(Ok(()), |polygon| probe.try_polygon(polygon, &upright, 1.0, &mut gap, budget))
    })?;
    waiting.map_or(Ok(()), |polygon| probe.try_polygon(polygon, &upright, 1.0, &mut gap, budget))?;
    if probe.best.is_none() || (!snap.ignore_height && gap > view.mesh.agent.climb.into()) {
        // No slope of up to 60 degrees comes within half the gap, so whatever does is another floor.
        probe.try_around(snap, gap / 2.0, budget)?;
    }
    Ok(probe.best)
}

/// Starts reading the ground straight under and over both `points`.
pub(crate) fn prefetch(mesh: &Mesh, points: [DVec3; 2], snap: &Snap) {
    let windows = points.map(|point| window(point, &Snap { radius: 0.0, ..*snap }));
    mesh.bvh.some_overlapping(windows, |polygons| mesh.cells.prefetch_polygons(polygons));
}

/// The point within `reach` that is nearest `point`, however far that is.
pub(crate) fn nearest_reachable(
    view: &View,
    point: DVec3,
    reach: &mut Reach,
    budget: &mut Budget,
) -> Result<Option<Spot>, Stop> {
    let window = reach.bounds(view, budget)?.grown(view.mesh.tolerance);
    let mut probe = Probe { view, point, reach: Some(reach), best: None };
    let anywhere = Snap { radius: f64::MAX, height: f64::MAX, ignore_height: false };
    let search = Nearest { point, height_weight: 1.0, window, limit: f64::INFINITY };
    view.mesh.bvh.nearest(search, |polygon, limit| probe.try_polygon(polygon, &anywhere, 1.0, limit, budget))?;
    Ok(probe.best)
}

/// The height of each floor at `point`, lowest first.
pub(crate) fn heights(mesh: &Mesh, point: DVec3) -> Vec<f64> {
    let mut heights = Vec::new();
    each_floor(mesh, point, |_, height| heights.push(height));
    heights.sort_by(f64::total_cmp);
    // Polygons that meet can disagree on the height of their edge, but floors have headroom between them.
    heights.dedup_by(|upper, lower| *upper - *lower < f64::from(mesh.agent.height) / 2.0);
    heights
}

pub(crate) fn floor_under(mesh: &Mesh, point: DVec3) -> Option<Floor> {
    let mut highest: Option<(u32, f64)> = None;
    each_floor(mesh, point, |polygon, height| {
        if height <= point.y && highest.is_none_or(|(_, best)| height > best) {
            highest = Some((polygon, height));
        }
    });
    let (face, height) = highest?;
    Some(Floor { height, component: mesh.cells.component(face), surface: mesh.cells.area_type(face).surface, face })
}

/// Visits each polygon over or under `point`, with its height there.
fn each_floor(mesh: &Mesh, point: DVec3, mut visit: impl FnMut(u32, f64)) {
    let view = View::plain(mesh, &Filter::default());
    let Ok(()) = mesh.bvh.overlapping::<Infallible>(column(Bounds::around([point]).grown(mesh.tolerance)), |polygon| {
        if view.nearest(polygon, point.xz()) == point.xz() {
            visit(polygon, view.spot(polygon, point.xz()).point.y);
        }
        Ok(())
    });
}

struct Probe<'a> {
    view: &'a View<'a>,
    point: DVec3,
    reach: Option<&'a mut Reach>,
    best: Option<Spot>,
}

impl Probe<'_> {
    fn try_around(&mut self, snap: &Snap, limit: f64, budget: &mut Budget) -> Result<(), Stop> {
        let mesh = self.view.mesh;
        let height_weight = if snap.ignore_height { TIE_BREAKING_WEIGHT } else { 1.0 };
        let window = window(self.point, snap).grown(mesh.tolerance);
        let search = Nearest { point: self.point, height_weight, window, limit };
        mesh.bvh.nearest(search, |polygon, limit| self.try_polygon(polygon, snap, height_weight, limit, budget))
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
        let Self { view, point, .. } = *self;
        budget.tick(1)?;
        if self.reach.as_ref().is_some_and(|reach| !reach.may_include(view, polygon)) {
            return Ok(());
        }
        view.mesh.cells.prefetch_parts(polygon);
        for cell in view.open_cells(polygon) {
            if plane::is_far(view.outline(cell), point.xz(), snap.radius + view.mesh.tolerance) {
                continue;
            }
            let nearest = view.nearest(cell, point.xz());
            let across = nearest.distance(point.xz());
            if across > snap.radius || across >= *limit {
                continue;
            }
            let spot = view.spot(cell, nearest);
            let rise = (spot.point.y - point.y).abs();
            let distance = (across * across + (rise * height_weight).powi(2)).sqrt();
            if distance < *limit
                && (snap.ignore_height || rise <= snap.height + view.mesh.tolerance)
                && self.reach.as_mut().map_or(Ok(true), |reach| reach.includes(view, cell, budget))?
            {
                (*limit, self.best) = (distance, Some(spot));
            }
        }
        Ok(())
    }
}
