//! Sight, ground and liquid: what the world's solid geometry answers, wherever one can walk.
//!
//! A map's files may be read in the middle of a query, when it first needs them. No answer depends on what has been
//! read already. Every method charges the budget.

use std::sync::Arc;

use glam::DVec3;

use crate::budget::{Budget, Interrupted};
use crate::geometry::Bounds;
use crate::space::Surface;

/// A file that could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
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

/// The result of a collision query.
pub type Result<T> = std::result::Result<T, CollisionError>;

/// Solids for a query to pass through. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ignore {
    /// The height field.
    pub terrain: bool,
    /// Trees, rocks, fences and the like, as opposed to buildings and caves.
    pub props: bool,
}

impl Ignore {
    /// Everything solid counts.
    pub const NOTHING: Self = Self { terrain: false, props: false };
}

/// Where a segment first meets a solid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// Of the way, from 0 to 1.
    pub fraction: f64,
    /// A unit vector that faces the segment's start.
    pub normal: DVec3,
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

/// How much of a box is submerged. Both heights err towards saying less, and agree with [`Collision::liquid_at`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Wetness {
    /// No point of the box above this height is submerged. `None` if none at all is.
    pub top: Option<f64>,
    /// Every point of the box below this height is submerged, and in this liquid where there is only one.
    pub filled: Option<(Liquid, f64)>,
}

/// The solids and liquids of a map. Triangles are solid from both sides.
pub trait Collision: Send + Sync {
    /// A finite box around every solid. It is loose in height on a map whose terrain is read by the tile.
    fn bounds(&self) -> Bounds;

    /// Heap bytes held now. It grows as files are read.
    fn memory_bytes(&self) -> usize;

    /// The first solid strictly between two points.
    fn first_hit(&self, from: DVec3, to: DVec3, ignore: Ignore, budget: &mut Budget) -> Result<Option<Hit>>;

    /// The height of the first surface at or straight below `point`.
    fn ground(&self, point: DVec3, budget: &mut Budget) -> Result<Option<f64>>;

    /// The height of the first surface straight above `point`.
    fn ceiling(&self, point: DVec3, budget: &mut Budget) -> Result<Option<f64>>;

    /// The liquid that `point` is in. It casts no ray, so it is quick enough to ask for each vertex of a mesh.
    fn liquid_at(&self, point: DVec3, budget: &mut Budget) -> Result<Option<Pool>>;

    /// The highest liquid whose level is at or below `point`, and above the height `floor`.
    fn liquid_below(&self, point: DVec3, floor: f64, budget: &mut Budget) -> Result<Option<Pool>>;

    /// How much of `region` is submerged.
    fn wetness(&self, region: &Bounds, budget: &mut Budget) -> Result<Wetness>;

    /// Visits every triangle that touches `region`, and some that only come near it. The terrain's are among them,
    /// without its holes. The leaves of an octree are not.
    fn triangles(
        &self,
        region: &Bounds,
        ignore: Ignore,
        budget: &mut Budget,
        visit: &mut dyn FnMut([DVec3; 3]),
    ) -> Result<()>;

    /// A height that no solid in `region` rises above, or `None` if it has none. Models count by their boxes, so
    /// none has to be read. The region may be unbounded in height.
    fn highest_solid(&self, region: &Bounds, budget: &mut Budget) -> Result<Option<f64>>;

    /// The lowest and the highest terrain in the cells that `region` covers in plan view, holes or not.
    fn terrain_range(&self, region: &Bounds, budget: &mut Budget) -> Result<Option<(f64, f64)>>;
}
