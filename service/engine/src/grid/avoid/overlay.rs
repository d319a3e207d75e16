//! A request's avoid shapes and its cost of water, as cells.

use std::sync::Arc;

use glam::{DVec2, IVec2, Vec3Swizzles};

use super::footprint::Footprint;
use crate::budget::{Budget, Interrupted};
use crate::geometry::{lift, mean_cost};
use crate::grid::Grid;
use crate::grid::build::atlas::Sheet;
use crate::grid::cell::{CellBox, Cuts};
use crate::grid::water::Water;
use crate::space::{Avoid, Filter, Surface};

/// A shape this many cells over a floor is still in the way of an agent on it.
const HEADROOM: f64 = 2.0;

#[derive(Default)]
pub(crate) struct Overlay {
    pub(crate) footprints: Vec<Footprint>,
    /// Set if water costs more than ground.
    pub(crate) water: Option<(Arc<Water>, f64)>,
}

impl Overlay {
    /// Every shape of `filter`.
    pub(crate) fn new(grid: &Grid, filter: &Filter, budget: &mut Budget) -> Result<Self, Interrupted> {
        let water =
            filter.cost(Surface::Water).filter(|&cost| cost > 1.0).and_then(|cost| Some((grid.water.clone()?, cost)));
        Ok(Self { water, ..Self::of(grid, filter.avoid.iter().filter(|avoid| avoid.cost != Some(1.0)), budget)? })
    }

    /// The impassable shapes of `filter` that matter to the cells under a box in the world's plan.
    pub(crate) fn obstacles(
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
        Ok(Self { footprints, water: None })
    }

    pub(crate) fn impassable(&self) -> impl Iterator<Item = &Footprint> {
        self.footprints.iter().filter(|footprint| footprint.cost.is_none())
    }

    pub(crate) fn has_costs(&self) -> bool {
        self.water.is_some() || self.footprints.iter().any(|footprint| footprint.cost.is_some())
    }

    #[inline]
    pub(crate) fn blocks(&self, cell: IVec2) -> bool {
        self.impassable().any(|footprint| footprint.covers(cell))
    }

    /// Whether a shape, its rim or dear water may lie in `cells`.
    #[inline]
    pub(crate) fn is_near(&self, cells: CellBox) -> bool {
        self.water.is_some()
            || self
                .footprints
                .iter()
                .any(|footprint| cells.meets(CellBox { min: footprint.min - 1, max: footprint.max + 1 }))
    }

    /// What multiplies length in `cell`.
    pub(crate) fn cost_at(&self, cell: IVec2) -> f64 {
        let costs = self.footprints.iter().filter_map(|footprint| footprint.cost.filter(|_| footprint.covers(cell)));
        costs.fold(1.0, f64::max)
            * self.water.as_ref().filter(|(water, _)| water.covers(cell)).map_or(1.0, |water| water.1)
    }

    /// The length of a segment on `sheet`, with each part inside a shape multiplied by its cost.
    pub(crate) fn cost_along(&self, sheet: &Sheet, from: DVec2, to: DVec2) -> f64 {
        let inside =
            |footprint: &Footprint| Some((footprint.outline.clip(lift(from, 0.0), lift(to, 0.0))?, footprint.cost?));
        let parts: Vec<_> = self.footprints.iter().filter(|it| sheet.holds(it.min)).filter_map(inside).collect();
        from.distance(to) * mean_cost(&parts) * self.water_cost(from, to)
    }

    /// What water multiplies the length of a segment by.
    pub(crate) fn water_cost(&self, from: DVec2, to: DVec2) -> f64 {
        let Some((water, cost)) = &self.water else { return 1.0 };
        1.0 + (cost - 1.0) * water.parts(from, to).iter().map(|(enter, leave)| leave - enter).sum::<f64>()
    }

    pub(crate) fn cuts(&self, row: i32) -> Cuts {
        let mut spans: Vec<_> = self.impassable().filter_map(|footprint| footprint.span(0, row)).collect();
        spans.sort_unstable();
        Cuts(spans)
    }
}
