//! The cells that one avoid shape claims: every one that it covers any part of.

use glam::{DVec2, IVec2, Vec3Swizzles, ivec2};

use crate::budget::{Budget, Interrupted};
use crate::geometry::{Bounds, Sphere, lift};
use crate::grid::Grid;
use crate::grid::build::atlas::Sheet;
use crate::grid::cell::{Span, cell_at, floor};
use crate::grid::scan::sight::Trace;
use crate::space::{Avoid, Shape};

/// Higher costs choose the same paths, and could overflow.
const MAX_COST: f64 = 1e6;
/// Heights looked at in each run of cells, to tell which floors a shape is on.
const HEIGHT_SAMPLES: u32 = 8;

/// One shape on one sheet.
pub(crate) struct Footprint {
    /// In positions of the atlas, and cut through its middle by height 0.
    pub(crate) outline: Shape,
    pub(crate) min: IVec2,
    pub(crate) max: IVec2,
    /// `None` if it is impassable.
    pub(crate) cost: Option<f64>,
}

impl Footprint {
    pub(crate) fn new(avoid: &Avoid, sheet: &Sheet) -> Option<Self> {
        let bounds = avoid.shape.bounds();
        let (low, high) = (sheet.position(bounds.min.xz()), sheet.position(bounds.max.xz()));
        let outline = match avoid.shape {
            Shape::Sphere(Sphere { center, radius }) => Shape::Sphere(Sphere {
                center: lift(sheet.position(center.xz()), 0.0),
                radius: radius / sheet.cell_size,
            }),
            Shape::Bounds(_) => Shape::Bounds(Bounds { min: lift(low, -1.0), max: lift(high, 1.0) }),
        };
        let min = cell_at(low).max(sheet.min);
        let max = (-cell_at(-high) - 1).min(sheet.max);
        let cost = avoid.cost.map(|cost| cost.clamp(1.0, MAX_COST));
        (low.cmplt(high).all() && min.cmple(max).all()).then_some(Self { outline, min, max, cost })
    }

    pub(crate) fn covers(&self, cell: IVec2) -> bool {
        let in_box = cell.cmpge(self.min).all() && cell.cmple(self.max).all();
        let Shape::Sphere(Sphere { center, radius }) = self.outline else { return in_box };
        let gap = ((cell.as_dvec2() + 0.5 - center.xz()).abs() - 0.5).max(DVec2::ZERO);
        in_box && gap.length_squared() < radius * radius
    }

    /// The cells that it covers on a line that runs along `axis`.
    pub(crate) fn span(&self, axis: usize, line: i32) -> Option<Span> {
        if !Span::new(self.min[1 - axis], self.max[1 - axis]).contains(line) {
            return None;
        }
        let mut span = Span::new(self.min[axis], self.max[axis]);
        if let Shape::Sphere(Sphere { center, radius }) = self.outline {
            let gap = ((f64::from(line) + 0.5 - center.xz()[1 - axis]).abs() - 0.5).max(0.0);
            let middle = center.xz()[axis];
            let half = (radius * radius - gap * gap).max(0.0).sqrt();
            span = span.overlap(Span::new(floor(middle - half) - 1, floor(middle + half) + 1));
            // Trimmed by `covers`, so that rows and columns agree whatever the rounding.
            let covers = |along| self.covers(if axis == 0 { ivec2(along, line) } else { ivec2(line, along) });
            span.first = (span.first..=span.last).find(|&along| covers(along))?;
            span.last = (span.first..=span.last).rfind(|&along| covers(along))?;
        }
        Some(span)
    }

    pub(crate) fn touches(&self, trace: &Trace) -> bool {
        trace.touches(self.min, self.max, |axis, line| self.span(axis, line))
    }

    /// How far the floor under it is from the heights `low` to `high`. `None` if there is no floor.
    pub(crate) fn height_gap(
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
            for run in grid.components.runs(row, covered) {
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
