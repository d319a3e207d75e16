//! Random points, evenly by area.
//!
//! A point is proposed either in a usable cell that touches the ring or anywhere in the ring, whichever is the smaller
//! area, and kept if it is both. So neither a sparse map nor a thin ring wastes many draws.

use std::f64::consts::PI;

use glam::{DVec2, DVec3, Vec3Swizzles, dvec2, ivec2};
use rand::RngExt;

use super::snap::{EVERYWHERE, Usable};
use crate::budget::{Budget, Interrupted, Stop};
use crate::geometry::plan_distance;
use crate::grid::Grid;
use crate::grid::build::atlas::Sheet;
use crate::grid::cell::{Span, cell_of, floor};
use crate::random::Rng;
use crate::space::{Filter, Region, Ring, Sampler};

/// Points tried in one draw.
const TRIES: usize = 64;

pub(crate) struct CellSampler<'a> {
    usable: Usable<'a>,
    ring: Option<Ring>,
    /// The rows that have candidate cells.
    rows: Vec<Row<'a>>,
    /// The sheets that those rows are on.
    sheets: Vec<&'a Sheet>,
    cells: u32,
}

struct Row<'a> {
    sheet: &'a Sheet,
    number: i32,
    /// Candidate cells in all the rows before it.
    cells_before: u32,
}

impl<'a> CellSampler<'a> {
    pub(crate) fn new(
        grid: &'a Grid,
        region: &Region,
        filter: &Filter,
        budget: &mut Budget,
    ) -> Result<Self, Interrupted> {
        let ring = region.ring;
        let area = ring.map_or(EVERYWHERE, |ring| (ring.center.xz() - ring.radius, ring.center.xz() + ring.radius));
        let usable = Usable::new(grid, filter, area, region.reachable_from.map(cell_of), budget)?;
        let mut sampler = Self { usable, ring, rows: Vec::new(), sheets: Vec::new(), cells: 0 };
        for sheet in &grid.atlas.sheets {
            let rows = sheet.span(1, sheet.position(area.0).y, sheet.position(area.1).y);
            let cells_before_sheet = sampler.cells;
            for number in rows.first..=rows.last {
                let mut cells = 0;
                sampler.candidates(sheet, number, budget, |span| cells += span.len())?;
                if cells > 0 {
                    sampler.rows.push(Row { sheet, number, cells_before: sampler.cells });
                    sampler.cells += cells;
                }
            }
            if sampler.cells > cells_before_sheet {
                sampler.sheets.push(sheet);
            }
        }
        Ok(sampler)
    }

    /// Visits the usable cells of a row that touch the ring.
    fn candidates(
        &self,
        sheet: &Sheet,
        row: i32,
        budget: &mut Budget,
        mut visit: impl FnMut(Span),
    ) -> Result<(), Interrupted> {
        let Some(ring) = self.ring else {
            return self.usable.spans(row, Span::new(sheet.min.x, sheet.max.x), budget, visit);
        };
        let center = sheet.position(ring.center.xz());
        let to_middle = (f64::from(row) + 0.5 - center.y).abs();
        let half_chord = |radius: f64, gap: f64| ((radius / sheet.cell_size).powi(2) - gap * gap).max(0.0).sqrt();
        let outer = half_chord(ring.radius, (to_middle - 0.5).max(0.0));
        let inner = half_chord(ring.min_radius, to_middle + 0.5);
        let west = sheet.span(0, center.x - outer, center.x - inner);
        let mut east = sheet.span(0, center.x + inner, center.x + outer);
        east.first = east.first.max(floor(center.x - inner) + 1);
        self.usable.spans(row, west, budget, &mut visit)?;
        self.usable.spans(row, east, budget, visit)
    }

    fn propose_in_cell(&self, rng: &mut Rng, budget: &mut Budget) -> Result<(&'a Sheet, DVec2), Interrupted> {
        let chosen = rng.random_range(0..self.cells);
        let row = &self.rows[self.rows.partition_point(|row| row.cells_before <= chosen) - 1];
        let mut passed = row.cells_before;
        let mut column = 0;
        self.candidates(row.sheet, row.number, budget, |span| {
            if passed <= chosen {
                column = span.first + (chosen - passed) as i32;
            }
            passed += span.len();
        })?;
        let position = ivec2(column, row.number).as_dvec2() + dvec2(rng.random(), rng.random());
        Ok((row.sheet, row.sheet.point(position)))
    }

    fn propose_in_ring(&self, ring: Ring, rng: &mut Rng) -> (&'a Sheet, DVec2) {
        // No sine or cosine, whose last digits differ between platforms.
        let direction = loop {
            let vector = dvec2(rng.random(), rng.random()) * 2.0 - 1.0;
            if (1e-6..1.0).contains(&vector.length_squared()) {
                break vector.normalize();
            }
        };
        let (inner, outer) = (ring.min_radius.powi(2), ring.radius.powi(2));
        let distance = (inner + (outer - inner) * rng.random::<f64>()).sqrt();
        (self.sheets[rng.random_range(0..self.sheets.len() as u32) as usize], ring.center.xz() + direction * distance)
    }
}

impl Sampler for CellSampler<'_> {
    fn draw(&mut self, rng: &mut Rng, budget: &mut Budget) -> Result<Option<DVec3>, Stop> {
        if self.cells == 0 {
            return Ok(None);
        }
        let cell_area = f64::from(self.cells) * self.usable.grid.atlas.cell_size.powi(2);
        let ring_area = |ring: &Ring| PI * (ring.radius.powi(2) - ring.min_radius.powi(2)) * self.sheets.len() as f64;
        let small_ring = self.ring.filter(|ring| ring_area(ring) < cell_area);
        for _ in 0..TRIES {
            budget.tick(1)?;
            let (sheet, point) = match small_ring {
                Some(ring) => self.propose_in_ring(ring, rng),
                None => self.propose_in_cell(rng, budget)?,
            };
            if let Some(found) = self.usable.at(sheet, point)
                && self.ring.is_none_or(|ring| ring.spans(plan_distance(ring.center, found.point)))
            {
                return Ok(Some(found.point));
            }
        }
        Ok(None)
    }
}
