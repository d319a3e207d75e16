//! Flight and swimming among a map's collision, which is too large to turn into voxels.
//!
//! Segments are tested against the collision itself (`medium`). Only when neither the straight line nor one with
//! a slight `bend` is clear does a `search` run, over an octree that is built where it goes (`tree`). The octree's smallest cubes are blocks of voxels, and the
//! search takes each connected region of a `block` as one node. What is built depends on the place alone, so the tree
//! is only a cache.

mod block;
mod medium;
mod route;
mod sample;
mod search;
mod snap;
#[cfg(test)]
mod tests;
mod tree;
mod view;

use std::sync::{Arc, PoisonError, RwLock};

use glam::DVec3;

use self::medium::{Medium, Passage};
use self::tree::Tree;
use self::view::View;
use crate::budget::{Budget, Interrupted, Stop};
use crate::collision::Collision;
use crate::geometry::{Bounds, rounded};
use crate::space::{
    Abilities, Filter, Floor, Found, Location, Ray, Region, Sampler, Search, Snap, Space, Surface, TravelMode,
};
use crate::voxel::VoxelError;

/// The default snap, in voxels, beyond the agent's radius.
const SNAP_VOXELS: f64 = 4.0;
/// How far space reaches round the solids of a map that has no limits of its own.
const HEADROOM: f64 = 500.0;

/// What a map's files do not say.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// The least distance to keep from solids.
    pub agent_radius: f64,
    /// The search is sure to find a gap that is three voxels wider than the agent.
    pub voxel_size: f64,
    /// Whether space ends with the box of the collision.
    pub is_closed: bool,
    /// The tree starts afresh when it weighs this much.
    pub tree_bytes: usize,
}

impl Settings {
    /// For an agent that is a point, on a map with open sky.
    pub const fn open(voxel_size: f64) -> Self {
        Self { agent_radius: 0.0, voxel_size, is_closed: false, tree_bytes: 96 << 20 }
    }

    /// The snap for requests that give none.
    pub fn default_snap(&self) -> Snap {
        let reach = SNAP_VOXELS * self.voxel_size + self.agent_radius;
        Snap { radius: reach, height: reach, ignore_height: false }
    }

    fn check(&self) -> Result<(), VoxelError> {
        if !(0.125..=64.0).contains(&self.voxel_size) {
            return Err(VoxelError::Setting { name: "the voxel size", range: "from 0.125 to 64" });
        }
        if !(0.0..=16.0 * self.voxel_size).contains(&self.agent_radius) {
            return Err(VoxelError::Setting { name: "the agent radius", range: "from 0 to 16 voxels" });
        }
        Ok(())
    }
}

/// The air of a map, or its water.
pub struct Volume {
    medium: Medium,
    settings: Settings,
    /// A query keeps the one that it began with.
    tree: RwLock<Arc<Tree>>,
}

impl Volume {
    /// `mode` is flight or swimming.
    pub fn new(collision: Collision, mode: TravelMode, settings: Settings) -> Result<Self, VoxelError> {
        settings.check()?;
        // A map whose only model is absent has nothing in the way, as for sight.
        let solids = Some(collision.bounds()).filter(|bounds| bounds.min.is_finite());
        let solids =
            solids.or((!settings.is_closed).then(|| Bounds::around([DVec3::ZERO]))).ok_or(VoxelError::Empty)?;
        let limits = if settings.is_closed { solids } else { solids.grown(HEADROOM) };
        let medium = Medium::new(collision, mode, limits, &settings)?;
        Ok(Self { tree: RwLock::new(Arc::new(Tree::new(&medium))), medium, settings })
    }

    fn tree(&self) -> Arc<Tree> {
        let tree = self.tree.read().unwrap_or_else(PoisonError::into_inner).clone();
        if tree.memory_bytes() <= self.settings.tree_bytes {
            return tree;
        }
        let fresh = Arc::new(Tree::new(&self.medium));
        *self.tree.write().unwrap_or_else(PoisonError::into_inner) = fresh.clone();
        fresh
    }
}

/// No search starts from a stored node, so a location is its point.
fn location(point: DVec3) -> Location {
    Location { point: rounded(point), node: 0 }
}

impl Space for Volume {
    fn abilities(&self) -> Abilities {
        Abilities { mode: self.medium.mode, grid_lines: false, surfaces: false }
    }

    fn bounds(&self) -> Bounds {
        self.medium.limits
    }

    fn default_snap(&self) -> Snap {
        self.settings.default_snap()
    }

    fn example(&self) -> Option<(DVec3, DVec3)> {
        None
    }

    fn memory_bytes(&self) -> usize {
        self.tree.read().unwrap_or_else(PoisonError::into_inner).memory_bytes()
    }

    fn snap(
        &self,
        point: DVec3,
        snap: &Snap,
        filter: &Filter,
        reachable_from: Option<Location>,
        budget: &mut Budget,
    ) -> Result<Option<Location>, Stop> {
        let (tree, passage) = (self.tree(), Passage::new(&self.medium, filter));
        let view = &mut View::new(&tree, &passage);
        let found = match (snap::snap(view, rounded(point), snap, budget)?, reachable_from) {
            // From inside an obstacle there is no search to make.
            (Some(found), Some(from)) if !filter.blocks(from.point) => {
                route::nearest_reachable(view, from.point, found, (point, snap), budget)?
            }
            (found, _) => found,
        };
        Ok(found.map(location))
    }

    fn search(&self, search: &Search, filter: &Filter, budget: &mut Budget) -> Result<Found, Stop> {
        route::find(self, search, filter, budget)
    }

    fn raycast(&self, start: Location, goal: DVec3, filter: &Filter, budget: &mut Budget) -> Result<Ray, Interrupted> {
        let (end, hit) = Passage::new(&self.medium, filter).advance(start.point, goal, budget)?;
        let fraction = hit.map_or(1.0, |_| (start.point.distance(end) / start.point.distance(goal)).min(1.0));
        Ok(Ray { end: location(end), fraction, normal: hit.map(|hit| hit.normal) })
    }

    fn heights(&self, _: DVec3) -> Vec<f64> {
        Vec::new()
    }

    fn floor_under(&self, point: DVec3) -> Option<Floor> {
        let is_free = self.medium.holds(point, &mut Budget::unlimited()) == Ok(true);
        is_free.then_some(Floor { height: point.y, component: 0, surface: Surface::Other, face: 0 })
    }

    fn sampler<'a>(
        &'a self,
        region: &Region,
        filter: &'a Filter,
        budget: &mut Budget,
    ) -> Result<Box<dyn Sampler + 'a>, Stop> {
        Ok(Box::new(sample::CubeSampler::new(self.tree(), Passage::new(&self.medium, filter), region, budget)?))
    }
}
