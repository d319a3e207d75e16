//! The nearest usable point.

use std::collections::BinaryHeap;

use glam::DVec3;
use rustc_hash::FxHashSet;

use super::view::{Branch, Cell, Key, Kind, View};
use crate::budget::{Budget, Interrupted, Stop};
use crate::collision::Probe;
use crate::geometry::{plan_distance, rounded};
use crate::queued::Queued;
use crate::space::{Snap, TravelMode};

/// Whether `found` is within `snap` of `point`, give or take `slack`.
fn is_within(found: DVec3, point: DVec3, snap: &Snap, slack: f64) -> bool {
    plan_distance(found, point) <= snap.radius + slack && (found.y - point.y).abs() <= snap.height + slack
}

/// `point` is rounded.
pub(super) fn snap(view: &mut View, point: DVec3, snap: &Snap, budget: &mut Budget) -> Result<Option<DVec3>, Stop> {
    let (passage, medium) = (view.passage, view.passage.medium);
    let Probe { ground, ceiling, pool } = medium.ask(budget, |collision, budget| collision.probe(point, budget))?;
    // Stored positions often lie a little under their floor, in the void beneath the map.
    let is_sunk = medium.mode == TravelMode::Flight
        && ground.is_none()
        && ceiling.is_some_and(|floor| floor - point.y <= snap.height.min(medium.voxel_size * 2.0));
    let is_usable = passage.is_usable(point, budget)?;
    if is_usable && !is_sunk {
        return Ok(Some(point));
    }

    // Straight up or down is exact, and needs no voxel, of which shallow water has none. A point on a surface counts
    // as usable, so stepping off it is not charged to the snap.
    let step = 4.0 * medium.margin;
    let level = pool.and_then(|pool| pool.level);
    let floors = [ground, ceiling.filter(|_| is_sunk || ground.is_none())].into_iter().flatten();
    let heights = floors
        .map(|floor| floor + medium.radius + step)
        .chain(level.into_iter().flat_map(|level| [level + step, level - step]));
    let nudges = [DVec3::Y, DVec3::X, DVec3::NEG_X, DVec3::Z, DVec3::NEG_Z, DVec3::NEG_Y].map(|way| point + way * step);
    let near = nudges.into_iter().filter(|_| !is_usable).chain(heights.map(|height| point.with_y(height)));
    let mut best: Option<DVec3> = None;
    for found in near.map(rounded).filter(|&found| is_within(found, point, snap, step + medium.margin)) {
        if best.is_none_or(|best| found.distance(point) < best.distance(point) - step)
            && passage.is_usable(found, budget)?
        {
            best = Some(found);
        }
    }
    if is_usable || best.is_some_and(|best| best.distance(point) < medium.voxel_size) {
        return Ok(best.or(Some(point)));
    }
    let to_beat = best.map_or(f64::INFINITY, |best| best.distance(point));
    let closer = Snap { radius: snap.radius.min(to_beat), height: snap.height.min(to_beat), ..*snap };
    let found = nearest_cell(view, point, &closer, &FxHashSet::default(), budget)?;
    Ok(found.filter(|found| found.distance(point) < to_beat).or(best))
}

/// Something that may hold the nearest point.
enum Lead<'a> {
    Branch(Branch<'a>),
    Cell(Cell),
}

/// Goes through the tree, nearest first, to a cell that is not `sealed`.
pub(super) fn nearest_cell(
    view: &mut View,
    point: DVec3,
    snap: &Snap,
    sealed: &FxHashSet<Key>,
    budget: &mut Budget,
) -> Result<Option<DVec3>, Stop> {
    let (size, place) = (view.voxel_size(), view.place(point));
    let (mut leads, mut queue) = (Vec::new(), BinaryHeap::new());
    let mut fresh = vec![Lead::Branch(view.root())];
    loop {
        for lead in fresh.drain(..) {
            let nearest = match &lead {
                Lead::Branch(branch) => branch.cube.bounds(size).nearest(point),
                Lead::Cell(cell) => view.middle(cell.nearest(place)),
            };
            if is_within(nearest, point, snap, 2.0 * size) {
                queue.push(Queued::new(nearest.distance(point) as f32, leads.len() as u32));
                leads.push(lead);
            }
        }
        let Some(next) = queue.pop() else { return Ok(None) };
        match &leads[next.item() as usize] {
            Lead::Cell(cell) => {
                if let Some(found) = nearest_among(view, std::iter::once(cell), point, snap, budget)? {
                    return Ok(Some(found));
                }
            }
            &Lead::Branch(branch) => match view.open(branch, budget)? {
                Kind::Split(children) => fresh.extend((0..8).map(|place| Lead::Branch(branch.child(children, place)))),
                kind => {
                    fresh.extend(kind.cells(branch.cube).filter(|cell| !sealed.contains(&cell.key())).map(Lead::Cell))
                }
            },
        }
    }
}

/// From the nearest voxel of `cells`, goes on towards `point` as far as it can.
pub(super) fn nearest_among<'c>(
    view: &mut View,
    cells: impl Iterator<Item = &'c Cell>,
    point: DVec3,
    snap: &Snap,
    budget: &mut Budget,
) -> Result<Option<DVec3>, Interrupted> {
    let mut best: Option<(f64, DVec3)> = None;
    for cell in cells {
        budget.tick(1)?;
        if best.is_none_or(|(least, _)| cell.cube.bounds(view.voxel_size()).distance(point) < least) {
            let middle = view.middle(cell.nearest(view.place(point)));
            best =
                best.filter(|(least, _)| *least <= middle.distance(point)).or(Some((middle.distance(point), middle)));
        }
    }
    let Some((_, middle)) = best else { return Ok(None) };
    // Further than a voxel, it could end in a crack that no search gets into.
    let (found, _) = view.passage.advance(middle, middle.move_towards(point, 1.5 * view.voxel_size()), budget)?;
    let found = if view.passage.is_usable(found, budget)? { found } else { rounded(middle) };
    Ok(is_within(found, point, snap, view.passage.medium.margin).then_some(found))
}
