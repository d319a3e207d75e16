//! Solids stored as a field of octrees: one for each cube of a level grid of cubes.
//!
//! A point on a face between two leaves belongs to the one with the higher coordinate. Nothing outside the cubes is
//! solid.

use std::ops::ControlFlow;

use glam::{BVec3, DVec3, UVec2, Vec3Swizzles, dvec3, uvec2};

use super::{Element, Hit, Ignore, Result, Solid, Visit};
use crate::budget::Budget;
use crate::geometry::Bounds;

/// The most levels below the root, which bounds every descent.
const MAX_DEPTH: u8 = 16;
/// Nodes visited in a tick of the budget.
const NODES_PER_TICK: u32 = 8;

/// A cube of an [`Octree`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node(u32);

impl Node {
    /// A leaf that holds nothing.
    pub const FREE: Self = Self(0);
    /// A leaf that is solid throughout.
    pub const SOLID: Self = Self(u32::MAX);

    /// A cube whose children are the eight nodes from `8 * group` on. `group` is above 0.
    pub fn divided(group: u32) -> Self {
        Self(group)
    }
}

/// Why some nodes are not a tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OctreeError {
    /// Holds the number of nodes.
    #[error("{0} nodes do not make whole groups of 8")]
    Count(usize),
    /// Holds the number of the node.
    #[error("node {0} has children that are missing, come before it or belong to another node")]
    Children(usize),
    /// Holds the number of the node.
    #[error("node {0} has children more than {MAX_DEPTH} levels deep")]
    Depth(usize),
}

/// The solids of one cube. The root is not stored: group 0 holds its children.
///
/// A child's place in its group is 4 for the high half in x, plus 2 for that in y, plus 1 for that in z.
#[derive(Clone, Debug)]
pub struct Octree(Vec<[Node; 8]>);

impl Octree {
    /// Checks that `nodes` form a tree in which children come after their parent.
    pub fn new(nodes: &[Node]) -> std::result::Result<Self, OctreeError> {
        let (groups @ [_, ..], []) = nodes.as_chunks::<8>() else { return Err(OctreeError::Count(nodes.len())) };
        let mut depths = vec![0; groups.len()];
        for (index, &node) in nodes.iter().enumerate() {
            if node == Node::FREE || node == Node::SOLID {
                continue;
            }
            let depth = depths[index / 8] + 1;
            match depths.get_mut(node.0 as usize) {
                _ if depth >= MAX_DEPTH => return Err(OctreeError::Depth(index)),
                Some(unclaimed @ 0) if node.0 as usize > index / 8 => *unclaimed = depth,
                _ => return Err(OctreeError::Children(index)),
            }
        }
        Ok(Self(groups.to_vec()))
    }

    fn child(&self, group: Node, high: BVec3) -> Node {
        self.0[group.0 as usize][4 * usize::from(high.x) + 2 * usize::from(high.y) + usize::from(high.z)]
    }

    fn leaves(&self, group: Node, cube: Cube, region: &Bounds, visit: Visit) -> ControlFlow<()> {
        for (&node, place) in self.0[group.0 as usize].iter().zip(0..).filter(|(node, _)| **node != Node::FREE) {
            let child = cube.child(BVec3::new(place & 4 != 0, place & 2 != 0, place & 1 != 0));
            match node {
                _ if !child.bounds().touches(region) => {}
                Node::SOLID => visit(Solid::Leaf(child.bounds()))?,
                inner => self.leaves(inner, child, region, visit)?,
            }
        }
        ControlFlow::Continue(())
    }

    fn is_solid_at(&self, mut cube: Cube, point: DVec3) -> bool {
        let mut group = ROOT;
        loop {
            let high = point.cmpge(cube.center);
            match self.child(group, high) {
                leaf @ (Node::FREE | Node::SOLID) => return leaf == Node::SOLID,
                inner => (group, cube) = (inner, cube.child(high)),
            }
        }
    }

    /// Visits the children of `group` in the order in which the segment passes through them.
    fn first_hit(&self, group: Node, cube: Cube, mut span: Span, segment: &mut Segment) -> Option<Span> {
        segment.nodes += 1;
        let Segment { from, step, .. } = *segment;
        let is_still = step.cmpeq(DVec3::ZERO);
        let crossings = DVec3::select(is_still, DVec3::INFINITY, (cube.center - from) / step);
        loop {
            let crossed = crossings.cmple(DVec3::splat(span.enter));
            let high = (crossed ^ step.cmplt(DVec3::ZERO)) | (is_still & from.cmpge(cube.center));
            let ahead = DVec3::select(crossed, DVec3::INFINITY, crossings);
            let next = ahead.min_element();
            let hit = match self.child(group, high) {
                Node::FREE => None,
                Node::SOLID => Some(span),
                inner => self.first_hit(inner, cube.child(high), Span { leave: next.min(span.leave), ..span }, segment),
            };
            if hit.is_some() || next >= span.leave {
                return hit;
            }
            span.enter = next;
            span.axis = Some(ahead.min_position());
        }
    }
}

/// Stands for the root where a group is wanted.
const ROOT: Node = Node(0);

#[derive(Clone, Copy)]
struct Cube {
    center: DVec3,
    half_side: f64,
}

impl Cube {
    fn child(self, high: BVec3) -> Self {
        let half_side = self.half_side / 2.0;
        Self { center: self.center + DVec3::select(high, DVec3::ONE, DVec3::NEG_ONE) * half_side, half_side }
    }

    fn bounds(self) -> Bounds {
        Bounds { min: self.center - self.half_side, max: self.center + self.half_side }
    }
}

struct Segment {
    from: DVec3,
    step: DVec3,
    /// How many have been visited.
    nodes: u32,
}

/// A part of a segment, as fractions of it.
#[derive(Clone, Copy)]
struct Span {
    enter: f64,
    leave: f64,
    /// The axis of the plane where it begins, unless it begins with the segment.
    axis: Option<usize>,
}

impl Segment {
    fn within(&self, Bounds { min, max }: Bounds) -> Option<Span> {
        let mut span = Span { enter: 0.0, leave: 1.0, axis: None };
        for axis in 0..3 {
            if self.step[axis] == 0.0 {
                (min[axis]..max[axis]).contains(&self.from[axis]).then_some(())?;
                continue;
            }
            let [low, high] = [min, max].map(|corner| (corner[axis] - self.from[axis]) / self.step[axis]);
            if low.min(high) > span.enter {
                span.enter = low.min(high);
                span.axis = Some(axis);
            }
            span.leave = span.leave.min(low.max(high));
        }
        (span.enter < span.leave).then_some(span)
    }
}

/// Equal cubes side by side, each with an octree or wholly free.
#[derive(Clone, Debug)]
pub struct Octrees {
    corner: DVec3,
    side: f64,
    count: UVec2,
    /// Along x, then z.
    trees: Vec<Option<Octree>>,
}

impl Octrees {
    /// `count` free cubes along x and z, from the low corner `corner`. The caller limits `count`, which is not 0.
    pub fn new(corner: DVec3, side: f64, count: UVec2) -> Self {
        Self { corner, side, count, trees: vec![None; count.element_product() as usize] }
    }

    /// Gives `tree` to the cube that is `tile` cubes from the low corner.
    pub fn insert(&mut self, tile: UVec2, tree: Octree) {
        self.trees[(tile.y * self.count.x + tile.x) as usize] = Some(tree);
    }

    fn trace(&self, segment: &mut Segment) -> Option<Span> {
        let tiles = self.tiles_under(&Bounds::around([segment.from, segment.from + segment.step]));
        let hits = tiles.filter_map(|(tree, cube)| {
            segment.nodes += 1;
            tree?.first_hit(ROOT, cube, segment.within(cube.bounds())?, segment)
        });
        hits.min_by(|a, b| a.enter.total_cmp(&b.enter))
    }

    /// The nearest tile, if `point` is beside them all.
    fn tile_at(&self, point: DVec3) -> UVec2 {
        ((point - self.corner).xz() / self.side).as_uvec2().min(self.count - 1)
    }

    fn tiles_under<'a>(&'a self, region: &Bounds) -> impl Iterator<Item = (Option<&'a Octree>, Cube)> + use<'a> {
        let [first, last] = [region.min, region.max].map(|corner| self.tile_at(corner));
        (first.y..=last.y).flat_map(move |z| (first.x..=last.x).map(move |x| self.tile(uvec2(x, z))))
    }

    fn tile(&self, tile: UVec2) -> (Option<&Octree>, Cube) {
        let center = self.corner + (dvec3(tile.x.into(), 0.0, tile.y.into()) + 0.5) * self.side;
        (self.trees[(tile.y * self.count.x + tile.x) as usize].as_ref(), Cube { center, half_side: self.side / 2.0 })
    }
}

impl Element for Octrees {
    fn bounds(&self) -> Bounds {
        Bounds { min: self.corner, max: self.corner + dvec3(self.count.x.into(), 1.0, self.count.y.into()) * self.side }
    }

    fn memory_bytes(&self) -> usize {
        size_of_val(&self.trees[..]) + self.trees.iter().flatten().map(|tree| size_of_val(&tree.0[..])).sum::<usize>()
    }

    /// A segment that starts inside a solid leaf is stopped at once.
    fn first_hit(&self, from: DVec3, to: DVec3, _: Ignore, budget: &mut Budget) -> Result<Option<Hit>> {
        let mut segment = Segment { from, step: to - from, nodes: 0 };
        let hit = self.trace(&mut segment);
        budget.tick(1 + segment.nodes / NODES_PER_TICK)?;
        let normal = |span: Span| span.axis.map_or(to - from, |axis| DVec3::AXES[axis]);
        Ok(hit.map(|span| Hit::new(span.enter, normal(span), to - from)))
    }

    fn solids(&self, region: &Bounds, budget: &mut Budget, visit: Visit) -> Result<ControlFlow<()>> {
        let mut count = 0;
        let mut counted = |leaf| {
            count += 1;
            visit(leaf)
        };
        let mut trees = self.tiles_under(region).filter_map(|(tree, cube)| Some((tree?, cube)));
        let flow = trees.try_for_each(|(tree, cube)| tree.leaves(ROOT, cube, region, &mut counted));
        budget.tick(1 + count)?;
        Ok(flow)
    }

    fn buries(&self, point: DVec3, _: &mut Budget) -> Result<bool> {
        let (tree, cube) = self.tile(self.tile_at(point));
        Ok(cube.bounds().contains(point) && tree.is_some_and(|tree| tree.is_solid_at(cube, point)))
    }

    /// Leaves are too coarse to stand on.
    fn ground(&self, _: DVec3, _: &mut Budget) -> Result<Option<f64>> {
        Ok(None)
    }
}

#[cfg(test)]
mod tests;
