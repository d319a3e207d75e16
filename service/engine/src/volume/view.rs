//! The tree as one request sees it: with its obstacles cut out.

use std::sync::Arc;

use glam::{DVec3, IVec3, Vec3A, ivec3};
use rustc_hash::FxHashMap;

use super::block::{Bits, Region, SIDE};
use super::medium::Passage;
use super::tree::{Content, Cube, Node, Tree};
use crate::budget::{Budget, Interrupted, Stop};
use crate::space::Shape;

/// What looking at a block is charged in expansions. It is charged whether or not the block has to be built, so that
/// no outcome depends on that.
const BLOCK_EXPANSIONS: u64 = 12;

/// A cube, with its node unless it lies within a free one.
#[derive(Clone, Copy)]
pub(super) struct Branch<'a> {
    pub(super) cube: Cube,
    node: Option<&'a Node>,
}

/// What a cube turns out to hold.
pub(super) enum Kind<'a> {
    Closed,
    Free,
    Split(Option<&'a [Node; 8]>),
    Block(Arc<[Region]>),
}

impl<'a> Branch<'a> {
    pub(super) fn child(self, nodes: Option<&'a [Node; 8]>, place: usize) -> Self {
        Self { cube: self.cube.child(place), node: nodes.map(|nodes| &nodes[place]) }
    }
}

/// A node of the search: a free cube, or one region of a block.
#[derive(Clone)]
pub(super) struct Cell {
    pub(super) cube: Cube,
    pub(super) region: Option<(Arc<[Region]>, usize)>,
}

/// Tells a cell from all others: its first voxel, and the number of its region.
pub(super) type Key = (IVec3, u32);

impl Cell {
    pub(super) fn key(&self) -> Key {
        (self.cube.min, self.region.as_ref().map_or(0, |region| region.1 as u32))
    }

    pub(super) fn region(&self) -> Option<&Region> {
        self.region.as_ref().map(|(regions, number)| &regions[*number])
    }

    pub(super) fn contains(&self, voxel: IVec3) -> bool {
        let own = voxel - self.cube.min;
        own.as_uvec3().max_element() < self.cube.side as u32
            && self.region().is_none_or(|region| region.voxels.contains(own))
    }

    /// Its voxel that is nearest a place in voxels.
    pub(super) fn nearest(&self, place: Vec3A) -> IVec3 {
        let found = self.region().and_then(|region| region.voxels.nearest(place - self.cube.min.as_vec3a()));
        found.map_or_else(|| self.cube.nearest(place), |own| self.cube.min + own)
    }
}

impl Kind<'_> {
    pub(super) fn cells(&self, cube: Cube) -> impl Iterator<Item = Cell> {
        let (count, regions) = match self {
            Self::Closed | Self::Split(_) => (0, None),
            Self::Free => (1, None),
            Self::Block(regions) => (regions.len(), Some(regions)),
        };
        (0..count).map(move |number| Cell { cube, region: regions.map(|regions| (regions.clone(), number)) })
    }
}

pub(super) struct View<'a> {
    tree: &'a Tree,
    pub(super) passage: &'a Passage<'a>,
    /// The blocks that obstacles reach into, by their first voxel.
    carved: FxHashMap<IVec3, Arc<[Region]>>,
}

impl<'a> View<'a> {
    pub(super) fn new(tree: &'a Tree, passage: &'a Passage<'a>) -> Self {
        Self { tree, passage, carved: FxHashMap::default() }
    }

    pub(super) fn root(&self) -> Branch<'a> {
        Branch { cube: self.tree.cube, node: Some(&self.tree.root) }
    }

    pub(super) fn voxel_size(&self) -> f64 {
        self.passage.medium.voxel_size
    }

    /// In voxels, from the middle of the one at the origin.
    pub(super) fn place(&self, point: DVec3) -> Vec3A {
        (point / self.voxel_size() - 0.5).as_vec3a()
    }

    pub(super) fn voxel_at(&self, point: DVec3) -> IVec3 {
        (point / self.voxel_size()).floor().as_ivec3()
    }

    pub(super) fn middle(&self, voxel: IVec3) -> DVec3 {
        (voxel.as_dvec3() + 0.5) * self.voxel_size()
    }

    /// As a step of a search.
    pub(super) fn open(&mut self, branch: Branch<'a>, budget: &mut Budget) -> Result<Kind<'a>, Stop> {
        budget.expand_by(if branch.cube.side == SIDE { BLOCK_EXPANSIONS } else { 1 })?;
        Ok(self.kind(branch, budget)?)
    }

    #[inline]
    fn content(&self, Branch { cube, node }: Branch<'a>, budget: &mut Budget) -> Result<&'a Content, Interrupted> {
        let Some(node) = node else { return Ok(&Content::Free) };
        node.content().map_or_else(|| self.tree.build(node, cube, self.passage.medium, budget), Ok)
    }

    fn kind(&mut self, branch: Branch<'a>, budget: &mut Budget) -> Result<Kind<'a>, Interrupted> {
        let kind = match self.content(branch, budget)? {
            Content::Closed => return Ok(Kind::Closed),
            Content::Free => Kind::Free,
            Content::Split(children) => Kind::Split(Some(children)),
            Content::Block(regions) => Kind::Block(regions.clone()),
        };
        if self.passage.obstacles.is_empty() { Ok(kind) } else { self.carve(branch.cube, kind, budget) }
    }

    /// The branch of `side` that holds `voxel`, or else the larger leaf that does. `None` if that is closed.
    #[inline]
    pub(super) fn descend(
        &mut self,
        voxel: IVec3,
        side: i32,
        budget: &mut Budget,
    ) -> Result<Option<Branch<'a>>, Interrupted> {
        let mut branch = self.root();
        if (voxel - branch.cube.min).as_uvec3().max_element() >= branch.cube.side as u32 {
            return Ok(None);
        }
        while branch.cube.side > side {
            let children = match self.content(branch, budget)? {
                Content::Split(children) => Some(&**children),
                _ => match self.kind(branch, budget)? {
                    Kind::Closed => return Ok(None),
                    Kind::Split(children) => children,
                    Kind::Free | Kind::Block(_) => break,
                },
            };
            branch = branch.child(children, branch.cube.place_of(voxel));
        }
        Ok(Some(branch))
    }

    pub(super) fn cell_at(&mut self, voxel: IVec3, budget: &mut Budget) -> Result<Option<Cell>, Interrupted> {
        budget.tick(1)?;
        let Some(branch) = self.descend(voxel, SIDE, budget)? else { return Ok(None) };
        Ok(self.kind(branch, budget)?.cells(branch.cube).find(|cell| cell.contains(voxel)))
    }

    fn carve(&mut self, cube: Cube, kind: Kind<'a>, budget: &mut Budget) -> Result<Kind<'a>, Interrupted> {
        let (size, obstacles) = (self.voxel_size(), &self.passage.obstacles);
        let bounds = cube.bounds(size);
        budget.tick(obstacles.len() as u32 / 16)?;
        let mut touching = obstacles.iter().filter(|shape| shape.reaches_into(&bounds)).peekable();
        if touching.clone().any(|shape| shape.covers(&bounds)) {
            return Ok(Kind::Closed);
        }
        let mut free = match kind {
            _ if touching.peek().is_none() => return Ok(kind),
            Kind::Closed | Kind::Split(_) => return Ok(kind),
            Kind::Free if cube.side > SIDE => return Ok(Kind::Split(None)),
            _ if let Some(regions) = self.carved.get(&cube.min) => return Ok(Kind::Block(regions.clone())),
            Kind::Free => Bits::ALL,
            Kind::Block(regions) => Bits::union(regions.iter().map(|region| region.voxels.clone())),
        };
        for shape in touching {
            budget.tick(40)?;
            for (y, z) in (0..SIDE).flat_map(|y| (0..SIDE).map(move |z| (y, z))) {
                let mut row = Cube { min: cube.min + ivec3(0, y, z), side: 1 }.bounds(size);
                row.max.x = bounds.max.x;
                let (low, high) = match *shape {
                    _ if !shape.reaches_into(&row) => continue,
                    Shape::Bounds(own) => (own.min.x, own.max.x),
                    Shape::Sphere(ball) => {
                        let gap = (row.nearest(ball.center) - ball.center).with_x(0.0);
                        let half = (ball.radius.powi(2) - gap.length_squared()).max(0.0).sqrt();
                        (ball.center.x - half, ball.center.x + half)
                    }
                };
                free.remove(y, z, ((low - bounds.min.x) / size) as i32, ((high - bounds.min.x) / size) as i32);
            }
        }
        let regions: Arc<[Region]> = free.into_regions().into();
        self.carved.insert(cube.min, regions.clone());
        Ok(Kind::Block(regions))
    }
}
