//! Random points, evenly by volume.

use std::sync::Arc;

use glam::DVec3;
use rand::RngExt;

use super::block::SIDE;
use super::medium::Passage;
use super::search::{Front, Haste, Trail, search};
use super::tree::{Cube, Tree};
use super::view::{Cell, Kind, View};
use crate::budget::{Budget, Stop};
use crate::geometry::{Bounds, rounded};
use crate::random::{self, Rng};
use crate::space::tighten::Lines;
use crate::space::{Region, Ring, Sampler};

/// Points tried in one draw.
const TRIES: usize = 64;
/// A region needs no closer look if a quarter of this many points in it are usable.
const PROBES: usize = 32;
/// The most cubes or cells that are listed.
const MOST_PARTS: usize = 4096;

/// Proposes points, from the whole region or from a list of its parts, and keeps the usable ones.
pub(super) struct CubeSampler<'a> {
    tree: Arc<Tree>,
    passage: Passage<'a>,
    ring: Option<Ring>,
    extent: Bounds,
    /// Each with the volume up to and including it. `None` stands for the whole region.
    parts: Option<Vec<(Cell, f64)>>,
    /// Set if each point must be searched for from here.
    from: Option<DVec3>,
}

impl<'a> CubeSampler<'a> {
    pub(super) fn new(
        tree: Arc<Tree>,
        passage: Passage<'a>,
        region: &Region,
        budget: &mut Budget,
    ) -> Result<Self, Stop> {
        let limits = passage.medium.limits;
        let extent = region.ring.map_or(limits, |ring| ring.bounds().overlap(limits));
        let mut sampler = Self { tree, passage, ring: region.ring, extent, parts: None, from: None };
        let from = region.reachable_from.map(|from| from.point);
        if let Some(cells) = from.map(|from| sampler.flood(from, budget)).transpose()?.flatten() {
            sampler.parts = Some(sampler.weighed(cells));
            return Ok(sampler);
        }
        sampler.narrow(budget)?;
        Ok(Self { from, ..sampler })
    }

    /// The cells that `from` reaches without leaving the box round the region, unless they are too many or none.
    fn flood(&self, from: DVec3, budget: &mut Budget) -> Result<Option<Vec<Cell>>, Stop> {
        let view = &mut View::new(&self.tree, &self.passage);
        let (size, room) = (view.voxel_size(), self.extent.union(Bounds::around([from])));
        let mut front = Front::new(view, [from; 2], None, Haste::Careful, budget)?;
        while front.advance(view, |cube| cube.bounds(size).touches(&room), budget)?.is_some() {
            if front.visits.len() > MOST_PARTS {
                return Ok(None);
            }
        }
        Ok((!front.visits.is_empty()).then(|| front.visits.into_iter().map(|visit| visit.cell).collect()))
    }

    /// Splits the region's cubes, and drops the closed ones, until enough of what is left is usable.
    fn narrow(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        let mut view = View::new(&self.tree, &self.passage);
        let (mut parts, mut branches) = (None, vec![view.root()]);
        let mut free = Vec::new();
        while !branches.is_empty() && branches.len() <= MOST_PARTS && !self.is_open(parts.as_deref(), budget)? {
            for branch in std::mem::take(&mut branches) {
                match view.open(branch, budget)? {
                    Kind::Split(children) => branches.extend((0..8).map(|place| branch.child(children, place))),
                    kind => free.extend(kind.cells(branch.cube)),
                }
            }
            branches.retain(|branch| self.part_of(branch.cube).is_some());
            let unopened = branches.iter().map(|branch| Cell { cube: branch.cube, region: None });
            parts = Some(self.weighed(free.iter().cloned().chain(unopened).collect()));
        }
        self.parts = parts;
        Ok(())
    }

    fn part_of(&self, cube: Cube) -> Option<Bounds> {
        let part = cube.bounds(self.passage.medium.voxel_size).overlap(self.extent);
        (part.volume() > 0.0 && self.ring.is_none_or(|ring| ring.meets(&part))).then_some(part)
    }

    /// A region of a block counts as the whole block, and a point that misses it is tried again.
    fn weighed(&self, cells: Vec<Cell>) -> Vec<(Cell, f64)> {
        let mut total = 0.0;
        let weigh = |cell: Cell| {
            total += self.part_of(cell.cube)?.volume();
            Some((cell, total))
        };
        cells.into_iter().filter_map(weigh).collect()
    }

    fn is_open(&self, parts: Option<&[(Cell, f64)]>, budget: &mut Budget) -> Result<bool, Stop> {
        let (mut rng, mut usable) = (random::seeded(0), 0);
        for _ in 0..PROBES {
            usable += usize::from(self.try_once(parts, &mut rng, budget)?.is_some());
        }
        Ok(usable >= PROBES / 4)
    }

    fn try_once(
        &self,
        parts: Option<&[(Cell, f64)]>,
        rng: &mut Rng,
        budget: &mut Budget,
    ) -> Result<Option<DVec3>, Stop> {
        budget.tick(1)?;
        let within = |bounds: Bounds, rng: &mut Rng| {
            bounds.min + (bounds.max - bounds.min) * DVec3::new(rng.random(), rng.random(), rng.random())
        };
        let point = match (parts, self.ring) {
            (None, Some(ring)) => ring.draw(rng),
            (None, None) => within(self.extent, rng),
            (Some(parts), _) => {
                let wanted = rng.random::<f64>() * parts.last().map_or(0.0, |last| last.1);
                let Some((cell, _)) = parts.get(parts.partition_point(|part| part.1 < wanted)) else { return Ok(None) };
                let point = within(self.part_of(cell.cube).unwrap_or(self.extent), rng);
                let voxel = (point / self.passage.medium.voxel_size).floor().as_ivec3();
                if cell.cube.side == SIDE && !cell.contains(voxel) {
                    return Ok(None);
                }
                point
            }
        };
        let point = rounded(point);
        let is_in_ring = self.ring.is_none_or(|ring| ring.spans(ring.center.distance(point)));
        Ok((is_in_ring && self.passage.is_usable(point, budget)?).then_some(point))
    }
}

impl Sampler for CubeSampler<'_> {
    fn draw(&mut self, rng: &mut Rng, budget: &mut Budget) -> Result<Option<DVec3>, Stop> {
        let found =
            (0..TRIES).find_map(|_| self.try_once(self.parts.as_deref(), rng, budget).transpose()).transpose()?;
        let (Some(point), Some(from)) = (found, self.from) else { return Ok(found) };
        let view = &mut View::new(&self.tree, &self.passage);
        let is_reached = self.passage.is_clear(from, point, budget)?
            || matches!(search(view, [from, point], None, budget)?, Trail::Found(_));
        Ok(is_reached.then_some(point))
    }
}
