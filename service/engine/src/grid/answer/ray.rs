//! Moving in a straight line, cell by cell, until something is in the way.

use glam::{DVec2, DVec3, IVec2, Vec3Swizzles};

use crate::budget::{Budget, Interrupted};
use crate::geometry::lift;
use crate::grid::Grid;
use crate::grid::avoid::overlay::Overlay;
use crate::grid::build::atlas::Sheet;
use crate::grid::cell::{cell_at, cell_of, rounded};
use crate::grid::scan::sight::Crossings;
use crate::space::{Filter, Location, Ray};

/// Casts rays on one sheet towards one goal.
pub(crate) struct Caster<'a> {
    grid: &'a Grid,
    sheet: &'a Sheet,
    overlay: Overlay,
    goal: DVec2,
}

impl<'a> Caster<'a> {
    pub(crate) fn new(
        grid: &'a Grid,
        start: Location,
        goal: DVec3,
        filter: &Filter,
        budget: &mut Budget,
    ) -> Result<Self, Interrupted> {
        let from = start.point.xz();
        let goal = rounded(goal.xz());
        let overlay = Overlay::obstacles(grid, filter, (from.min(goal), from.max(goal)), budget)?;
        Ok(Self { grid, sheet: grid.atlas.sheet_at(cell_of(start)), overlay, goal })
    }

    fn is_free(&self, cell: IVec2) -> bool {
        self.grid.lattice.is_free(cell) && !self.overlay.blocks(cell)
    }

    pub(crate) fn cast(&self, start: Location, budget: &mut Budget) -> Result<Ray, Interrupted> {
        let from = self.sheet.position(start.point.xz());
        let to = self.sheet.position(self.goal);
        for (count, crossing) in Crossings::new(from, to).enumerate() {
            if count % 16 == 0 {
                budget.tick(1)?;
            }
            let mut steps = [crossing.step].into_iter().chain(crossing.or_step);
            if let Some(step) = steps.find(|&step| !self.is_free(crossing.from + step)) {
                let end = self.sheet.nearest_in(crossing.from, from.lerp(to, crossing.fraction));
                return Ok(Ray { end, fraction: crossing.fraction, normal: Some(lift((-step).as_dvec2(), 0.0)) });
            }
        }
        Ok(Ray { end: self.sheet.location(cell_at(to), self.goal), fraction: 1.0, normal: None })
    }

    /// At a wall, follows it for one cell and aims again. Neither coordinate ever moves away from the goal's.
    pub(crate) fn slide(&self, mut here: Location, budget: &mut Budget) -> Result<Location, Interrupted> {
        let goal = self.sheet.position(self.goal);
        loop {
            let ray = self.cast(here, budget)?;
            let Some(normal) = ray.normal else { return Ok(ray.end) };
            let cell = cell_of(ray.end);
            let along = usize::from(normal.x != 0.0);
            let next = cell + (cell_at(goal) - cell).signum() * IVec2::AXES[along];
            if next == cell || !self.is_free(next) {
                return Ok(self.sheet.nearest_in(cell, goal));
            }
            here = self.sheet.nearest_in(next, self.sheet.position(ray.end.point.xz()));
        }
    }
}
