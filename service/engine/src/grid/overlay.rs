//! A request's avoid shapes, as cells. A shape claims every cell that it covers any part of.

use glam::{DVec2, IVec2, Vec3Swizzles, ivec2};

use super::Grid;
use super::atlas::{Sheet, cell_at, floor};
use super::bitmap::Span;
use crate::budget::{Budget, Interrupted};
use crate::geometry::{Bounds, Sphere, lift, mean_cost};
use crate::space::{Avoid, Filter, Shape};

/// Higher costs choose the same paths, and could overflow.
const MAX_COST: f64 = 1e6;
/// A shape this many cells over a floor is still in the way of an agent on it.
const HEADROOM: f64 = 2.0;
/// Heights looked at in each run of cells, to tell which floors a shape is on.
const HEIGHT_SAMPLES: u32 = 8;

/// One shape on one sheet.
pub(super) struct Footprint {
    /// In positions of the atlas, and cut through its middle by height 0.
    outline: Shape,
    pub(super) min: IVec2,
    pub(super) max: IVec2,
    /// `None` if it is impassable.
    pub(super) cost: Option<f64>,
}

impl Footprint {
    fn new(avoid: &Avoid, sheet: &Sheet) -> Option<Self> {
        let bounds = avoid.shape.bounds();
        let (low, high) = (sheet.position(bounds.min.xz()), sheet.position(bounds.max.xz()));
        let outline = match avoid.shape {
            Shape::Sphere(Sphere { center, radius }) => Shape::Sphere(Sphere {
                center: lift(sheet.position(center.xz()), 0.0),
                radius: radius / sheet.cell_size,
            }),
            Shape::Bounds(_) => Shape::Bounds(Bounds { min: lift(low, -1.0), max: lift(high, 1.0) }),
        };
        let (min, max) = (cell_at(low).max(sheet.min), (-cell_at(-high) - 1).min(sheet.max));
        let cost = avoid.cost.map(|cost| cost.clamp(1.0, MAX_COST));
        (low.cmplt(high).all() && min.cmple(max).all()).then_some(Self { outline, min, max, cost })
    }

    pub(super) fn covers(&self, cell: IVec2) -> bool {
        let in_box = cell.cmpge(self.min).all() && cell.cmple(self.max).all();
        let Shape::Sphere(Sphere { center, radius }) = self.outline else { return in_box };
        let gap = ((cell.as_dvec2() + 0.5 - center.xz()).abs() - 0.5).max(DVec2::ZERO);
        in_box && gap.length_squared() < radius * radius
    }

    /// The cells that it covers on a line that runs along `axis`.
    pub(super) fn span(&self, axis: usize, line: i32) -> Option<Span> {
        if !Span::new(self.min[1 - axis], self.max[1 - axis]).contains(line) {
            return None;
        }
        let mut span = Span::new(self.min[axis], self.max[axis]);
        if let Shape::Sphere(Sphere { center, radius }) = self.outline {
            let gap = ((f64::from(line) + 0.5 - center.xz()[1 - axis]).abs() - 0.5).max(0.0);
            let (middle, half) = (center.xz()[axis], (radius * radius - gap * gap).max(0.0).sqrt());
            span = span.overlap(Span::new(floor(middle - half) - 1, floor(middle + half) + 1));
            // Trimmed by `covers`, so that rows and columns agree whatever the rounding.
            let covers = |along| self.covers(if axis == 0 { ivec2(along, line) } else { ivec2(line, along) });
            span.first = (span.first..=span.last).find(|&along| covers(along))?;
            span.last = (span.first..=span.last).rfind(|&along| covers(along))?;
        }
        Some(span)
    }

    /// How far the floor under it is from the heights `low` to `high`. `None` if there is no floor.
    fn height_gap(
        &self,
        grid: &Grid,
        (low, high): (f64, f64),
        budget: &mut Budget,
    ) -> Result<Option<f64>, Interrupted> {
        let sheet = grid.atlas.sheet_at(self.min);
        let (mut lowest, mut highest) = (f64::INFINITY, f64::NEG_INFINITY);
        for row in self.min.y..=self.max.y {
            budget.tick(1)?;
            let Some(covered) = self.span(0, row) else { continue };
            for run in grid.regions.runs(row, covered) {
                budget.tick(2)?;
                let span = run.span().overlap(covered);
                let stride = span.len().div_ceil(HEIGHT_SAMPLES) as usize;
                for column in (span.first..span.last).step_by(stride).chain([span.last]) {
                    let height = sheet.center(ivec2(column, row)).point.y;
                    (lowest, highest) = (lowest.min(height), highest.max(height));
                }
                if lowest <= high && highest >= low {
                    return Ok(Some(0.0));
                }
            }
        }
        Ok((lowest <= highest).then_some((lowest - high).max(low - highest)))
    }
}

#[derive(Default)]
pub(super) struct Overlay {
    pub(super) footprints: Vec<Footprint>,
}

impl Overlay {
    /// Every shape of `filter`.
    pub(super) fn new(grid: &Grid, filter: &Filter, budget: &mut Budget) -> Result<Self, Interrupted> {
        Self::of(grid, filter.avoid.iter().filter(|avoid| avoid.cost != Some(1.0)), budget)
    }

    /// The impassable shapes of `filter` that matter to the cells under a box in the world's plan.
    pub(super) fn obstacles(
        grid: &Grid,
        filter: &Filter,
        (min, max): (DVec2, DVec2),
        budget: &mut Budget,
    ) -> Result<Self, Interrupted> {
        let matters = |avoid: &&Avoid| {
            let bounds = avoid.shape.bounds().grown(grid.atlas.cell_size);
            avoid.cost.is_none() && bounds.min.xz().cmple(max).all() && bounds.max.xz().cmpge(min).all()
        };
        Self::of(grid, filter.avoid.iter().filter(matters), budget)
    }

    /// A shape lies on each floor that it reaches or, if it reaches none, on the nearest over or under it.
    fn of<'a>(grid: &Grid, shapes: impl Iterator<Item = &'a Avoid>, budget: &mut Budget) -> Result<Self, Interrupted> {
        let mut footprints = Vec::new();
        for avoid in shapes {
            budget.tick(1)?;
            let on_sheets = grid.atlas.sheets.iter().filter_map(|sheet| Footprint::new(avoid, sheet));
            if on_sheets.clone().nth(1).is_none() {
                footprints.extend(on_sheets);
                continue;
            }
            let bounds = avoid.shape.bounds();
            let heights = (bounds.min.y - HEADROOM * grid.atlas.cell_size, bounds.max.y);
            let mut floors = Vec::new();
            for footprint in on_sheets {
                floors.extend(footprint.height_gap(grid, heights, budget)?.map(|gap| (gap, footprint)));
            }
            let nearest = floors.iter().map(|&(gap, _)| gap).fold(f64::INFINITY, f64::min);
            footprints.extend(floors.into_iter().filter(|&(gap, _)| gap == nearest).map(|(_, footprint)| footprint));
        }
        Ok(Self { footprints })
    }

    pub(super) fn impassable(&self) -> impl Iterator<Item = &Footprint> {
        self.footprints.iter().filter(|footprint| footprint.cost.is_none())
    }

    pub(super) fn has_costs(&self) -> bool {
        self.footprints.iter().any(|footprint| footprint.cost.is_some())
    }

    #[inline]
    pub(super) fn blocks(&self, cell: IVec2) -> bool {
        self.impassable().any(|footprint| footprint.covers(cell))
    }

    /// What multiplies length in `cell`.
    pub(super) fn cost_at(&self, cell: IVec2) -> f64 {
        let costs = self.footprints.iter().filter_map(|footprint| footprint.cost.filter(|_| footprint.covers(cell)));
        costs.fold(1.0, f64::max)
    }

    /// The length of a segment on `sheet`, with each part inside a shape multiplied by its cost.
    pub(super) fn cost_along(&self, sheet: &Sheet, from: DVec2, to: DVec2) -> f64 {
        let inside =
            |footprint: &Footprint| Some((footprint.outline.clip(lift(from, 0.0), lift(to, 0.0))?, footprint.cost?));
        let parts: Vec<_> = self.footprints.iter().filter(|it| sheet.holds(it.min)).filter_map(inside).collect();
        from.distance(to) * mean_cost(&parts)
    }

    pub(super) fn cuts(&self, row: i32) -> Cuts {
        let mut spans: Vec<_> = self.impassable().filter_map(|footprint| footprint.span(0, row)).collect();
        spans.sort_unstable();
        Cuts(spans)
    }
}

/// The impassable spans of one row, by their first cell.
pub(super) struct Cuts(Vec<Span>);

impl Cuts {
    /// Visits what is left of `span`, in order.
    #[inline]
    pub(super) fn remains(&self, mut span: Span, mut visit: impl FnMut(Span)) {
        for cut in &self.0 {
            let before = Span::new(span.first, span.last.min(cut.first - 1));
            if !before.is_empty() {
                visit(before);
            }
            span.first = span.first.max(cut.last + 1);
        }
        if !span.is_empty() {
            visit(span);
        }
    }
}
