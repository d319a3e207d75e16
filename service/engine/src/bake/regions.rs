//! Repairs regions that cannot be made into polygons.
//!
//! On a spiral ramp one region can lie over itself, and its outline then crosses itself. The builder drops such a
//! region without a word, which would leave a hole in the floor.

use landmark::{CompactHeightfield, PolyMesh};
use rustc_hash::FxHashSet;

use super::BakeError;

/// Regions count from 1. Those from this number up are a tile's border.
const FIRST_BORDER: u16 = 0x8000;

pub(super) type Regions = FxHashSet<u16>;

fn is_ground(region: &u16) -> bool {
    (1..FIRST_BORDER).contains(region)
}

/// The region of each span of ground.
pub(super) fn of_each_span(open: &CompactHeightfield) -> impl Iterator<Item = u16> {
    open.spans().iter().map(|span| span.reg).filter(is_ground)
}

/// The regions that have two spans in one column.
pub(super) fn overlapping(open: &CompactHeightfield) -> Regions {
    let mut found = Regions::default();
    for column in open.cells().iter().filter_map(|cell| Some(&open.spans()[cell.index?..][..cell.count])) {
        let repeats = (1..column.len()).filter(|&top| column[..top].iter().any(|below| below.reg == column[top].reg));
        found.extend(repeats.map(|top| column[top].reg).filter(is_ground));
    }
    found
}

/// The regions of `least_cells` or more that got no polygon.
pub(super) fn lost(open: &CompactHeightfield, polygons: &PolyMesh, least_cells: i32) -> Regions {
    let mut cells = vec![0; of_each_span(open).max().map_or(0, |last| usize::from(last) + 1)];
    of_each_span(open).for_each(|region| cells[usize::from(region)] += 1);
    polygons.regs()[..polygons.poly_count()].iter().for_each(|&region| cells[usize::from(region)] = 0);
    (0..).zip(cells).filter(|&(_, cells)| cells >= least_cells).map(|(region, _)| region).collect()
}

/// Cuts `regions` into joined pieces, each within a band of `band` cells in height. A band no higher than the agent
/// cannot hold two floors.
pub(super) fn split(open: &mut CompactHeightfield, regions: &Regions, band: i32) -> Result<(), BakeError> {
    if regions.is_empty() {
        return Ok(());
    }
    let mut piece = of_each_span(open).max().unwrap_or(0);
    let key = |open: &CompactHeightfield, span: usize| (open.spans()[span].reg, open.spans()[span].y / band);
    for seed in 0..open.spans().len() {
        let wanted = key(open, seed);
        if !regions.contains(&wanted.0) {
            continue;
        }
        piece = Some(piece + 1).filter(is_ground).ok_or(BakeError::TooIntricate)?;
        let mut waiting = vec![seed];
        while let Some(span) = waiting.pop() {
            if key(open, span) == wanted {
                open.spans_mut()[span].reg = piece;
                waiting.extend((0..4).filter_map(|direction| open.get_con(span, direction)));
            }
        }
    }
    Ok(())
}
