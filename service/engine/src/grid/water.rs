//! The grid of an amphibious agent: the ground's cells, and those that only water blocks.

use std::sync::Arc;

use glam::{DVec2, IVec2, UVec2, Vec3Swizzles, ivec2};
use rayon::prelude::*;

use super::avoid::rims::Rims;
use super::build::atlas::Sheet;
use super::cell::{Span, cell_at};
use super::scan::sight::Crossings;
use super::{Bitmap, Grid, GridError, Layer, Placement, Relief, heap_bytes};
use crate::budget::{Budget, Interrupted};
use crate::collision::{Collision, Liquid, Wetness};
use crate::geometry::{Bounds, lift};
use crate::space::{Location, Surface};

/// A free cell that is deeper under water than this is swum too.
const WADING_DEPTH: f64 = 1.5;
/// Water beside a floor that is higher above it than this stays closed, or a swimmer could step onto a bridge.
const HIGHEST_BANK: f64 = 3.0;
/// How far into the water the point is put at which a line enters or leaves it, in cells.
const SHORE_GAP: f64 = 0.01;
/// Cells of a row that are ruled out at a time.
const RUN: i32 = 64;

/// For each row of the map, its stretches of water in order, each with its level.
struct Levels(Vec<Vec<(Span, f32)>>);

impl Levels {
    #[inline]
    fn at(&self, cell: IVec2) -> Option<f64> {
        let row = self.0.get(cell.y as usize)?;
        let (span, level) = row.get(row.partition_point(|(span, _)| span.last < cell.x))?;
        span.contains(cell.x).then_some(f64::from(*level))
    }

    fn cells(&self) -> impl Iterator<Item = IVec2> {
        let rows = self.0.iter().zip(0..);
        rows.flat_map(|(row, y)| {
            row.iter().flat_map(move |(span, _)| (span.first..=span.last).map(move |x| ivec2(x, y)))
        })
    }
}

pub(crate) struct Water {
    levels: Arc<Levels>,
    /// See [`Sheet::shift`].
    shift: IVec2,
    /// The free cells on both sides of a shore.
    pub(crate) shores: Rims,
}

struct WetRelief {
    ground: Arc<Grid>,
    levels: Arc<Levels>,
}

impl Relief for WetRelief {
    fn height(&self, cell: UVec2, point: DVec2) -> f64 {
        let sheet = &self.ground.atlas.sheets[0];
        self.levels.at(cell.as_ivec2()).unwrap_or_else(|| sheet.height(cell.as_ivec2() + sheet.shift, point))
    }

    fn prefetch(&self, point: DVec2) {
        self.ground.atlas.sheets[0].prefetch(point);
    }

    fn range(&self) -> (f64, f64) {
        let levels = self.levels.0.iter().flatten().map(|&(_, level)| f64::from(level));
        let Bounds { min, max } = self.ground.atlas.bounds;
        levels.fold((min.y, max.y), |(low, high), level| (low.min(level), high.max(level)))
    }

    /// The ground is weighed as a part of its own.
    fn memory_bytes(&self) -> usize {
        heap_bytes(&self.levels.0) + self.levels.0.iter().map(heap_bytes).sum::<usize>()
    }
}

impl Grid {
    /// The first layer of `ground`, with the cells that lie under open water of `liquids` free as well, at its level.
    /// Cells that need a damaged file stay as they are.
    pub fn amphibious(ground: Arc<Self>, liquids: &Collision) -> Result<Self, GridError> {
        let Bounds { min, max } = ground.atlas.bounds;
        let placement = Placement { origin: min.xz(), cell_size: ground.atlas.cell_size };
        let size = ((max - min).xz() / placement.cell_size).round().as_ivec2();
        let Some(sheet) = ground.atlas.sheets.first() else { return Self::new(placement, Vec::new(), &[]) };
        let rows = (0..size.y).into_par_iter().map(|row| ground.water_in(row, size.x, placement, liquids));
        let levels = Arc::new(Levels(rows.collect()));

        let mut cells = Bitmap::new(size.x as u64, size.y as u64)?;
        cells.paste(&ground.lattice.free[0], -sheet.shift);
        levels.cells().for_each(|cell| cells.set(cell));
        let relief = WetRelief { ground: ground.clone(), levels: levels.clone() };
        let grid =
            Self::new(placement, vec![Layer { corner: UVec2::ZERO, cells, relief: Some(Box::new(relief)) }], &[])?;

        let shift = grid.atlas.sheets[0].shift;
        let is_dry = |cell: &IVec2| {
            let own = *cell + sheet.shift;
            sheet.holds(own) && ground.lattice.is_free(own) && levels.at(*cell).is_none()
        };
        let banks = levels.cells().flat_map(|wet| around(wet).filter(is_dry).flat_map(move |dry| [wet, dry]));
        let shores = Rims::of_cells(banks.map(|cell| cell + shift).collect());
        Ok(Self { water: Some(Arc::new(Water { levels, shift, shores })), ..grid })
    }

    fn water_in(&self, row: i32, width: i32, placement: Placement, liquids: &Collision) -> Vec<(Span, f32)> {
        let (sheet, budget) = (&self.atlas.sheets[0], &mut Budget::unlimited());
        let middle = |cell: IVec2| placement.origin + (cell.as_dvec2() + 0.5) * placement.cell_size;
        let floor = |cell: IVec2| {
            let own = Some(cell + sheet.shift).filter(|&own| sheet.holds(own) && self.lattice.is_free(own))?;
            Some(sheet.height(own, middle(cell)))
        };
        let mut stretches: Vec<(Span, f32)> = Vec::new();
        for first in (0..width).step_by(RUN as usize) {
            let last = (first + RUN).min(width) - 1;
            let run = Bounds {
                min: lift(middle(ivec2(first, row)), f64::MIN),
                max: lift(middle(ivec2(last, row)), f64::MAX),
            };
            if liquids.wetness(&run, budget) == Ok(Wetness::Dry) {
                continue;
            }
            for cell in (first..=last).map(|column| ivec2(column, row)) {
                let pool = liquids.pool(lift(middle(cell), f64::MAX), budget).ok().flatten();
                let Some(level) = pool.filter(|pool| pool.liquid == Liquid::Water).and_then(|pool| pool.level) else {
                    continue;
                };
                let is_swum = match floor(cell) {
                    Some(floor) => level - floor > WADING_DEPTH,
                    None => {
                        liquids.is_in_rock(lift(middle(cell), level), budget) == Ok(false)
                            && around(cell).filter_map(floor).all(|bank| bank - level <= HIGHEST_BANK)
                    }
                };
                match stretches.last_mut() {
                    _ if !is_swum => {}
                    Some((span, known)) if span.last + 1 == cell.x && *known == level as f32 => span.last = cell.x,
                    _ => stretches.push((Span::new(cell.x, cell.x), level as f32)),
                }
            }
        }
        stretches.shrink_to_fit();
        stretches
    }
}

fn around(cell: IVec2) -> impl Iterator<Item = IVec2> {
    [0, 1, 2, 3, 5, 6, 7, 8].into_iter().map(move |place| cell + ivec2(place % 3, place / 3) - 1)
}

impl Water {
    #[inline]
    pub(crate) fn covers(&self, cell: IVec2) -> bool {
        self.levels.at(cell - self.shift).is_some()
    }

    /// Whether any cell in the box round two positions is water.
    fn is_near(&self, from: DVec2, to: DVec2) -> bool {
        let [min, max] = [from.min(to), from.max(to)].map(|corner| cell_at(corner) - self.shift);
        let rows = self.levels.0.get(min.y.max(0) as usize..=(max.y.max(0) as usize).min(self.levels.0.len() - 1));
        rows.unwrap_or_default().iter().any(|row| {
            row.get(row.partition_point(|(span, _)| span.last < min.x)).is_some_and(|(span, _)| span.first <= max.x)
        })
    }

    /// The parts of a segment between positions that are in water, as fractions of it.
    pub(crate) fn parts(&self, from: DVec2, to: DVec2) -> Vec<(f64, f64)> {
        let mut parts = Vec::new();
        if !self.is_near(from, to) {
            return parts;
        }
        let mut entered = self.covers(cell_at(from)).then_some(0.0);
        for crossing in Crossings::new(from, to) {
            match (entered, self.covers(crossing.from + crossing.step)) {
                (None, true) => entered = Some(crossing.fraction),
                (Some(enter), false) => {
                    parts.push((enter, crossing.fraction));
                    entered = None;
                }
                _ => {}
            }
        }
        parts.extend(entered.map(|enter| (enter, 1.0)));
        parts
    }

    /// The surfaces along a clear segment, each with the point at which it ends. Those at a shore are afloat.
    pub(crate) fn stretches(
        &self,
        sheet: &Sheet,
        from: Location,
        to: Location,
        budget: &mut Budget,
    ) -> Result<Vec<(Surface, Location)>, Interrupted> {
        let [start, end] = [from, to].map(|end| sheet.position(end.point.xz()));
        budget.tick(1 + start.distance(end) as u32 / 16)?;
        let gap = SHORE_GAP / start.distance(end);
        let at = |fraction: f64| {
            let point = sheet.point(start.lerp(end, fraction));
            sheet.location(cell_at(sheet.position(point)), point)
        };
        let mut stretches = Vec::new();
        // A segment that begins or ends at a shore has a sliver of the other side, which does not count.
        for (enter, leave) in self.parts(start, end).into_iter().filter(|(enter, leave)| leave - enter > 4.0 * gap) {
            stretches.extend((enter > 4.0 * gap).then(|| (Surface::Ground, at(enter + gap))));
            stretches.push((Surface::Water, if leave < 1.0 - 4.0 * gap { at(leave - gap) } else { to }));
        }
        stretches.extend(stretches.last().is_none_or(|last| last.1 != to).then_some((Surface::Ground, to)));
        Ok(stretches)
    }

    pub(super) fn memory_bytes(&self) -> usize {
        self.shores.memory_bytes()
    }
}
