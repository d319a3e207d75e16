//! Sight, ground and liquid: what the world's solid geometry answers, wherever one can walk.
//!
//! A map's [`Collision`] is a list of [`Element`]s, such as its terrain and its placed models. Their files may be read
//! in the middle of a query, when it first needs them. No answer depends on what has been read already.

mod deferred;
mod model;
mod octree;
mod scene;
mod solid;
mod terrain;
#[cfg(test)]
mod tests;

use std::ops::ControlFlow;
use std::sync::Arc;

pub use deferred::{Deferred, DeferredFile};
use glam::DVec3;
pub use model::{Model, Sheet};
pub use octree::{Node, Octree, OctreeError, Octrees};
use rustc_hash::FxHashSet;
pub use scene::{Placement, Scene};
pub(crate) use solid::Slabs;
pub use solid::Solid;
pub use terrain::{Heights, Terrain, TerrainLayout, TerrainTile};

use crate::budget::{Budget, Interrupted};
use crate::geometry::Bounds;
use crate::space::Surface;

/// A solid this near a point is at that point. It covers the rounding of a height that was sent as `f32`.
pub(crate) const TOUCHING: f64 = 0.001;

/// A file that could not be read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
#[error("{file}: {cause}")]
pub struct Damage {
    /// Its path.
    pub file: String,
    /// In words that an operator can act on.
    pub cause: String,
}

/// Why a collision query has no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CollisionError {
    /// Nobody is waiting for it any more, or too little time is left to read a file that it needs.
    #[error(transparent)]
    Interrupted(#[from] Interrupted),
    /// It needs a damaged file.
    #[error(transparent)]
    Damaged(#[from] Arc<Damage>),
}

impl CollisionError {
    /// For the calls of a space, which can only be interrupted.
    pub(crate) fn interrupt(self, budget: &mut Budget) -> Interrupted {
        match self {
            Self::Interrupted(interrupted) => interrupted,
            Self::Damaged(damage) => budget.give_up(damage.to_string()),
        }
    }
}

/// The result of a collision query.
pub type Result<T> = std::result::Result<T, CollisionError>;

/// Solids for a line to pass through. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ignore {
    /// The height field.
    pub terrain: bool,
    /// Trees, rocks, fences and the like, as opposed to buildings and caves.
    pub props: bool,
}

/// Where a segment first meets a solid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// Of the way, from 0 to 1.
    pub fraction: f64,
    /// A unit vector that faces the segment's start.
    pub normal: DVec3,
}

impl Hit {
    /// `normal` may have any length, and face either way along `step`. Adding 0 turns a -0 into 0, for people to read.
    pub(crate) fn new(fraction: f64, normal: DVec3, step: DVec3) -> Self {
        Self { fraction, normal: (normal * -normal.dot(step).signum()).normalize_or(-step.normalize_or_zero()) + 0.0 }
    }
}

/// A kind of liquid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Liquid {
    /// Fresh, salt or frigid.
    Water,
    /// Lava.
    Lava,
    /// Slime.
    Slime,
}

impl From<Liquid> for Surface {
    fn from(liquid: Liquid) -> Self {
        match liquid {
            Liquid::Water => Self::Water,
            Liquid::Lava => Self::Lava,
            Liquid::Slime => Self::Slime,
        }
    }
}

/// A body of liquid, at one place in plan view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pool {
    /// What it holds.
    pub liquid: Liquid,
    /// The height of its surface, where the map's files have one.
    pub level: Option<f64>,
}

impl Pool {
    /// Whether a point at `height` is in it. One without a level is only ever found by a point that is.
    pub fn covers(self, height: f64) -> bool {
        self.level.is_none_or(|level| height < level)
    }
}

/// How much of a box is in liquid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wetness {
    /// None of it.
    Dry,
    /// Points of it that no solid parts are in the same liquid, or else both dry.
    Even,
    /// A surface or an edge of a liquid may pass through it, or the edge of the terrain.
    Mixed,
}

/// Is given each solid, until it has seen enough.
pub type Visit<'a> = &'a mut dyn FnMut(Solid) -> ControlFlow<()>;

/// What is at, under and over one point.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Probe {
    /// The height of the first surface at or straight below it.
    pub ground: Option<f64>,
    /// The height of the first surface straight above it.
    pub ceiling: Option<f64>,
    /// The liquid that it is in or, failing that, the highest between it and the ground.
    pub pool: Option<Pool>,
}

/// One kind of a map's solids or liquids. Every method charges the budget.
pub trait Element: Send + Sync {
    /// A finite box around its solids, or [`Bounds::EMPTY`].
    fn bounds(&self) -> Bounds {
        Bounds::EMPTY
    }

    /// Heap bytes held now. It grows as files are read.
    fn memory_bytes(&self) -> usize;

    /// The first solid from `from` to `to`, both included. Triangles are solid from both sides.
    fn first_hit(&self, _from: DVec3, _to: DVec3, _ignore: Ignore, _budget: &mut Budget) -> Result<Option<Hit>> {
        Ok(None)
    }

    /// The height of the first surface at or straight below `point`.
    fn ground(&self, point: DVec3, budget: &mut Budget) -> Result<Option<f64>> {
        first_towards(self, point, self.bounds().min.y.min(point.y) - 1.0, budget)
    }

    /// The height of the first surface straight above `point`.
    fn ceiling(&self, point: DVec3, budget: &mut Budget) -> Result<Option<f64>> {
        first_towards(self, point, self.bounds().max.y.max(point.y) + 1.0, budget)
    }

    /// Visits its solids that touch `region`, and some that only come near it.
    fn solids(&self, _region: &Bounds, _budget: &mut Budget, _visit: Visit) -> Result<ControlFlow<()>> {
        Ok(ControlFlow::Continue(()))
    }

    /// Whether `point` is under or inside it, rather than in the open.
    fn buries(&self, _point: DVec3, _budget: &mut Budget) -> Result<bool> {
        Ok(false)
    }

    /// Whether it may have a cave at `point`, whatever buries that.
    fn hollows(&self, _point: DVec3, _budget: &mut Budget) -> Result<bool> {
        Ok(false)
    }

    /// It may say [`Wetness::Mixed`] of any box, but seldom does of a small one that is not.
    fn wetness(&self, _region: &Bounds, _budget: &mut Budget) -> Result<Wetness> {
        Ok(Wetness::Dry)
    }

    /// False if no point of `region` is in its liquids, and no query there would fail.
    fn may_be_wet(&self, _region: &Bounds, _budget: &mut Budget) -> bool {
        true
    }

    /// The liquid that `point` is in or, failing that, the highest straight below it.
    fn pool(&self, _point: DVec3, _budget: &mut Budget) -> Result<Option<Pool>> {
        Ok(None)
    }

    /// Its files that are read on demand.
    fn deferred(&self) -> Vec<&dyn DeferredFile> {
        Vec::new()
    }
}

fn first_towards(
    element: &(impl Element + ?Sized),
    from: DVec3,
    height: f64,
    budget: &mut Budget,
) -> Result<Option<f64>> {
    let hit = element.first_hit(from, from.with_y(height), Ignore::default(), budget)?;
    Ok(hit.map(|hit| from.y + (height - from.y) * hit.fraction))
}

/// Of two pools at a point at `height`: the first that covers it, or else the higher.
fn choose_pool(known: Option<Pool>, new: Pool, height: f64) -> Option<Pool> {
    known.filter(|known| known.covers(height) || (!new.covers(height) && known.level >= new.level)).or(Some(new))
}

/// The solids and liquids of a map.
#[derive(Clone, Default)]
pub struct Collision(Vec<Arc<dyn Element>>);

impl Collision {
    /// Adds an element. Where liquids overlap, the earlier one's counts.
    pub fn add(&mut self, element: Arc<dyn Element>) {
        self.0.push(element);
    }

    /// A box around every solid, or [`Bounds::EMPTY`]. It is loose in height where terrain is read by the tile.
    pub fn bounds(&self) -> Bounds {
        self.0.iter().map(|element| element.bounds()).fold(Bounds::EMPTY, Bounds::union)
    }

    /// Heap bytes held now. It grows as files are read.
    pub fn memory_bytes(&self) -> usize {
        self.0.iter().map(|element| element.memory_bytes()).sum()
    }

    /// The first solid between two points. One that only touches an end is not in the way.
    pub fn first_hit(&self, from: DVec3, to: DVec3, ignore: Ignore, budget: &mut Budget) -> Result<Option<Hit>> {
        budget.tick(1)?;
        let margin = TOUCHING / from.distance(to);
        let (mut reach, mut first) = (1.0 - margin, None);
        for element in &self.0 {
            if reach > margin
                && let Some(hit) = element.first_hit(from.lerp(to, margin), from.lerp(to, reach), ignore, budget)?
            {
                reach = margin + (reach - margin) * hit.fraction;
                first = Some(Hit { fraction: reach, ..hit });
            }
        }
        Ok(first)
    }

    /// The ground, the ceiling and the liquid at `point`.
    pub fn probe(&self, point: DVec3, budget: &mut Budget) -> Result<Probe> {
        budget.tick(1)?;
        let raised = point + DVec3::Y * TOUCHING;
        let mut probe = Probe::default();
        for element in &self.0 {
            probe.ground = probe.ground.into_iter().chain(element.ground(raised, budget)?).reduce(f64::max);
            probe.ceiling = probe.ceiling.into_iter().chain(element.ceiling(raised, budget)?).reduce(f64::min);
        }
        probe.pool = self.pool(point, budget)?.filter(|pool| pool.covers(point.y) || pool.level > probe.ground);
        Ok(probe)
    }

    /// The liquid that `point` is in or, failing that, the highest straight below it, whatever lies between.
    pub fn pool(&self, point: DVec3, budget: &mut Budget) -> Result<Option<Pool>> {
        let mut chosen = None;
        for element in &self.0 {
            if let Some(pool) = element.pool(point, budget)? {
                chosen = choose_pool(chosen, pool, point.y);
            }
        }
        Ok(chosen)
    }

    /// The part of it whose liquids may reach into `region`.
    pub(crate) fn wet_part(&self, region: &Bounds, budget: &mut Budget) -> Self {
        Self(self.0.iter().filter(|element| element.may_be_wet(region, budget)).cloned().collect())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Visits the solids that touch `region`, and some that only come near it. Returns whether `visit` saw enough.
    pub fn solids(
        &self,
        region: &Bounds,
        budget: &mut Budget,
        mut visit: impl FnMut(Solid) -> ControlFlow<()>,
    ) -> Result<bool> {
        self.any(|element| Ok(element.solids(region, budget, &mut visit)?.is_break()))
    }

    /// Whether `point` is inside a solid leaf, or under the terrain and in no cave.
    pub fn is_in_rock(&self, point: DVec3, budget: &mut Budget) -> Result<bool> {
        Ok(self.any(|element| element.buries(point, budget))? && !self.any(|element| element.hollows(point, budget))?)
    }

    /// See [`Element::wetness`].
    pub(crate) fn wetness(&self, region: &Bounds, budget: &mut Budget) -> Result<Wetness> {
        let mut most = Wetness::Dry;
        self.any(|element| {
            most = most.max(element.wetness(region, budget)?);
            Ok(most == Wetness::Mixed)
        })?;
        Ok(most)
    }

    fn any(&self, mut holds: impl FnMut(&dyn Element) -> Result<bool>) -> Result<bool> {
        self.0.iter().map(|element| holds(&**element)).find(|found| *found != Ok(false)).unwrap_or(Ok(false))
    }

    /// Reads every file that is still unread.
    pub fn read_all(&self, budget: &mut Budget) -> std::result::Result<(), Interrupted> {
        self.files().try_for_each(|file| file.try_to_read(budget))
    }

    /// Reads the files that `older`, an earlier version of the same map, has read.
    pub fn read_like(&self, older: &Self, budget: &mut Budget) -> std::result::Result<(), Interrupted> {
        let in_use: FxHashSet<_> = older.files().filter(|file| file.is_read()).map(DeferredFile::name).collect();
        self.files().filter(|file| in_use.contains(file.name())).try_for_each(|file| file.try_to_read(budget))
    }

    fn files(&self) -> impl Iterator<Item = &dyn DeferredFile> {
        self.0.iter().flat_map(|element| element.deferred())
    }

    /// What is wrong with the files that have been read on demand so far.
    pub fn damage(&self) -> Vec<Arc<Damage>> {
        self.files().filter_map(DeferredFile::damage).collect()
    }
}

/// A place whose file could not be read. A query that depends on it fails, where it might otherwise be wrong.
pub struct Unknown {
    /// What the file covers.
    pub region: Bounds,
    /// Whether the file has solids.
    pub has_solids: bool,
    /// Whether it has liquids.
    pub has_liquids: bool,
    /// What is wrong with it.
    pub damage: Arc<Damage>,
}

impl Unknown {
    fn fail_if<T>(&self, is_needed: bool) -> Result<Option<T>> {
        if is_needed { Err(self.damage.clone().into()) } else { Ok(None) }
    }

    fn is_in_column(&self, point: DVec3) -> bool {
        self.region.contains(point.with_y(self.region.min.y))
    }
}

impl Element for Unknown {
    fn memory_bytes(&self) -> usize {
        size_of::<Self>()
    }

    fn first_hit(&self, from: DVec3, to: DVec3, _: Ignore, _: &mut Budget) -> Result<Option<Hit>> {
        self.fail_if(self.has_solids && self.region.clip(from, to).is_some())
    }

    fn ground(&self, point: DVec3, _: &mut Budget) -> Result<Option<f64>> {
        self.fail_if(self.has_solids && self.is_in_column(point))
    }

    fn solids(&self, region: &Bounds, _: &mut Budget, _: Visit) -> Result<ControlFlow<()>> {
        self.fail_if::<()>(self.has_solids && self.region.touches(region)).map(|_| ControlFlow::Continue(()))
    }

    fn wetness(&self, region: &Bounds, _: &mut Budget) -> Result<Wetness> {
        Ok(if self.has_liquids && self.region.touches(region) { Wetness::Mixed } else { Wetness::Dry })
    }

    fn pool(&self, point: DVec3, _: &mut Budget) -> Result<Option<Pool>> {
        self.fail_if(self.has_liquids && self.is_in_column(point))
    }
}
