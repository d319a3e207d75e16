//! The cells where one request may put a point, and snapping to the nearest of them.

use std::borrow::Cow;

use glam::{DVec2, DVec3, IVec2, Vec3Swizzles, ivec2};

use crate::budget::{Budget, Interrupted};
use crate::geometry::plan_distance;
use crate::grid::Grid;
use crate::grid::avoid::overlay::Overlay;
use crate::grid::build::atlas::Sheet;
use crate::grid::build::components::Components;
use crate::grid::cell::{Span, cell_at, cell_of, floor, rounded};
use crate::space::{Filter, Location, Snap};

/// The whole plan, as a box.
pub(crate) const EVERYWHERE: (DVec2, DVec2) = (DVec2::NEG_INFINITY, DVec2::INFINITY);

/// Free cells that no impassable shape covers, perhaps only those of one component.
pub(crate) struct Usable<'a> {
    pub(crate) grid: &'a Grid,
    overlay: Overlay,
    components: Cow<'a, Components>,
    component: Option<u32>,
}

impl<'a> Usable<'a> {
    /// Only cells under `area`, a box in the world's plan, may be asked about.
    pub(crate) fn new(
        grid: &'a Grid,
        filter: &Filter,
        area: (DVec2, DVec2),
        reachable_from: Option<IVec2>,
        budget: &mut Budget,
    ) -> Result<Self, Interrupted> {
        // A shape anywhere on the map can cut a component in two.
        let overlay = Overlay::obstacles(grid, filter, reachable_from.map_or(area, |_| EVERYWHERE), budget)?;
        let components = if reachable_from.is_some() && !overlay.footprints.is_empty() {
            Cow::Owned(grid.components.without(|row| overlay.cuts(row), &grid.lattice, budget)?)
        } else {
            Cow::Borrowed(&grid.components)
        };
        let component = reachable_from.map(|cell| components.component(cell).unwrap_or(u32::MAX));
        Ok(Self { grid, overlay, components, component })
    }

    /// The location on `sheet` right at a point in the world, if that is usable.
    pub(crate) fn at(&self, sheet: &Sheet, point: DVec2) -> Option<Location> {
        let point = rounded(point);
        let cell = sheet.cell_under(point)?;
        let usable = match self.component {
            Some(component) => self.components.component(cell) == Some(component),
            None => self.grid.lattice.is_free(cell) && !self.overlay.blocks(cell),
        };
        usable.then(|| sheet.location(cell, point))
    }

    /// Visits the usable spans of `row` that lie `within` a span, in order.
    pub(crate) fn spans(
        &self,
        row: i32,
        within: Span,
        budget: &mut Budget,
        mut visit: impl FnMut(Span),
    ) -> Result<(), Interrupted> {
        let runs = self.components.runs(row, within);
        let cuts = self.overlay.cuts(row);
        for run in runs.iter().filter(|run| self.component.is_none_or(|component| component == run.component)) {
            cuts.remains(run.span().overlap(within), &mut visit);
        }
        budget.tick(1 + (runs.len() / 16 + self.overlay.footprints.len() / 4) as u32)
    }

    /// The usable location on `sheet` that is nearest a point in the world, in plan view and within `radius`.
    pub(crate) fn nearest(
        &self,
        sheet: &Sheet,
        point: DVec2,
        radius: f64,
        budget: &mut Budget,
    ) -> Result<Option<Location>, Interrupted> {
        if let Some(location) = self.at(sheet, point) {
            return Ok(Some(location));
        }
        let target = sheet.position(point);
        let mut best = None;
        let mut best_squared = (radius / sheet.cell_size).powi(2);
        let middle = floor(target.y).clamp(sheet.min.y, sheet.max.y);
        // Rows are taken outwards, and each only as far to the sides as could still beat the best.
        for distance in 0.. {
            let mut in_range = false;
            for row in [middle + distance, middle - distance - 1] {
                let gap = ((f64::from(row) + 0.5 - target.y).abs() - 0.5).max(0.0);
                if row < sheet.min.y || row > sheet.max.y || gap * gap > best_squared {
                    continue;
                }
                in_range = true;
                let half = (best_squared - gap * gap).sqrt();
                self.spans(row, sheet.span(0, target.x - half, target.x + half), budget, |span| {
                    let position = sheet.clamp(target, ivec2(span.first, row), ivec2(span.last, row));
                    if position.distance_squared(target) < best_squared {
                        (best, best_squared) = (Some(position), position.distance_squared(target));
                    }
                })?;
            }
            if !in_range {
                break;
            }
        }
        Ok(best.map(|position| {
            let point = sheet.point(position);
            sheet.location(cell_at(sheet.position(point)), point)
        }))
    }
}

pub(crate) fn snap(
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
pub(crate) fn nearest_reachable(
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
