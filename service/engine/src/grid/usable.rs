//! The cells where one request may put a point, and the nearest of them.

use std::borrow::Cow;

use glam::{DVec2, IVec2, ivec2};

use super::Grid;
use super::atlas::{Sheet, cell_at, floor, rounded};
use super::overlay::Overlay;
use super::regions::Regions;
use super::span::Span;
use crate::budget::{Budget, Interrupted};
use crate::space::{Filter, Location};

/// The whole plan, as a box.
pub(super) const EVERYWHERE: (DVec2, DVec2) = (DVec2::NEG_INFINITY, DVec2::INFINITY);

/// Free cells that no impassable shape covers, perhaps only those of one region.
pub(super) struct Usable<'a> {
    pub(super) grid: &'a Grid,
    overlay: Overlay,
    regions: Cow<'a, Regions>,
    region: Option<u32>,
}

impl<'a> Usable<'a> {
    /// Only cells under `area`, a box in the world's plan, may be asked about.
    pub(super) fn new(
        grid: &'a Grid,
        filter: &Filter,
        area: (DVec2, DVec2),
        reachable_from: Option<IVec2>,
        budget: &mut Budget,
    ) -> Result<Self, Interrupted> {
        // A shape anywhere on the map can cut a region in two.
        let overlay = Overlay::obstacles(grid, filter, reachable_from.map_or(area, |_| EVERYWHERE), budget)?;
        let regions = if reachable_from.is_some() && !overlay.footprints.is_empty() {
            Cow::Owned(grid.regions.under(&overlay, &grid.lattice, budget)?)
        } else {
            Cow::Borrowed(&grid.regions)
        };
        let region = reachable_from.map(|cell| regions.region(cell).unwrap_or(u32::MAX));
        Ok(Self { grid, overlay, regions, region })
    }

    /// The location on `sheet` right at a point in the world, if that is usable.
    pub(super) fn at(&self, sheet: &Sheet, point: DVec2) -> Option<Location> {
        let point = rounded(point);
        let cell = sheet.cell_under(point)?;
        let usable = match self.region {
            Some(region) => self.regions.region(cell) == Some(region),
            None => self.grid.lattice.is_free(cell) && !self.overlay.blocks(cell),
        };
        usable.then(|| sheet.location(cell, point))
    }

    /// Visits the usable spans of `row` that lie `within` a span, in order.
    pub(super) fn spans(
        &self,
        row: i32,
        within: Span,
        budget: &mut Budget,
        mut visit: impl FnMut(Span),
    ) -> Result<(), Interrupted> {
        let (runs, cuts) = (self.regions.runs(row, within), self.overlay.cuts(row));
        for run in runs.iter().filter(|run| self.region.is_none_or(|region| region == run.region)) {
            cuts.remains(run.span().overlap(within), &mut visit);
        }
        budget.tick(1 + (runs.len() / 16 + self.overlay.footprints.len() / 4) as u32)
    }

    /// The usable location on `sheet` that is nearest a point in the world, in plan view and within `radius`.
    pub(super) fn nearest(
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
        let (mut best, mut best_squared) = (None, (radius / sheet.cell_size).powi(2));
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
