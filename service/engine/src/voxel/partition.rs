//! Cutting space into boxes that are wholly free or wholly solid.

use glam::Vec3;

use super::boxes::halves;
use super::grid::{Block, Survey};
use super::margin::Margin;
use super::tree::{BoxTree, Node, ROOT, WORLD};
use super::{PlacedGrid, VoxelError};
use crate::geometry::Bounds;

/// The most nodes in a tree. Half are boxes, and a free box takes about 100 bytes in all.
const MAX_NODES: usize = 24_000_000;
/// A slab of one kind is cut off if it is at least this share of its box's longest side. Thinner ones would have
/// too many neighbours, and would say little about the length of a path through them.
const MIN_SLAB: f64 = 0.15;

/// Builds the tree. With `extents`, only space inside one of them can be free.
pub(super) fn partition(
    grids: &[PlacedGrid],
    extents: Option<&[Bounds]>,
    margin: Margin,
) -> Result<BoxTree, VoxelError> {
    let mut builder = Builder { extents, margin, nodes: vec![Node::Solid], boxes: Vec::new() };
    builder.nodes[ROOT as usize] = builder.divide_between_grids(&WORLD, &grids.iter().collect::<Vec<_>>())?;
    Ok(BoxTree::new(builder.nodes, builder.boxes))
}

/// A plane across an axis.
type Cut = (usize, f64);

struct Builder<'a> {
    extents: Option<&'a [Bounds]>,
    margin: Margin,
    nodes: Vec<Node>,
    boxes: Vec<[Vec3; 2]>,
}

impl Builder<'_> {
    /// Cuts along the faces of the grids, until each part is inside or outside each of them.
    fn divide_between_grids(&mut self, bounds: &Bounds, grids: &[&PlacedGrid]) -> Result<Node, VoxelError> {
        let core = self.core(bounds);
        let grids: Vec<_> = grids.iter().copied().filter(|grid| grid.bounds().touches(&core)).collect();
        let extents = self.extents.unwrap_or_default().iter().copied().filter(|extent| extent.touches(&core));
        let boxes = grids.iter().map(|grid| grid.bounds()).chain(extents.clone());
        let hull = bounds.overlap(boxes.clone().fold(Bounds::EMPTY, Bounds::union));
        // The most central face keeps the tree shallow.
        let depth = |&(axis, plane): &Cut| (plane - hull.min[axis]).min(hull.max[axis] - plane);
        let faces =
            boxes.flat_map(|Bounds { min, max }| (0..3).flat_map(move |axis| [(axis, min[axis]), (axis, max[axis])]));
        match faces.filter(|&cut| self.leaves_room(bounds, cut)).max_by(|a, b| depth(a).total_cmp(&depth(b))) {
            Some(cut) => self.split(bounds, cut, |builder, half| builder.divide_between_grids(half, &grids)),
            None if self.extents.is_some() && extents.clone().next().is_none() => Ok(Node::Solid),
            None => self.divide(bounds, &grids),
        }
    }

    /// Cuts a box that lies inside all of `grids`.
    fn divide(&mut self, bounds: &Bounds, grids: &[&PlacedGrid]) -> Result<Node, VoxelError> {
        let Some((grid, others)) = grids.split_first() else { return Ok(self.add_box(bounds)) };
        let block = grid.block(&self.core(bounds));
        let survey = grid.grid().survey(block);
        if survey.solid.is_empty() {
            return self.divide(bounds, others);
        }
        if survey.free.is_empty() {
            return Ok(Node::Solid);
        }
        match self.choose_cut(bounds, grid, block, &survey) {
            Some(cut) => self.split(bounds, cut, |builder, half| builder.divide(half, grids)),
            None => Ok(Node::Solid),
        }
    }

    /// Cuts off the thickest slab of one kind, or else halves the longest side.
    fn choose_cut(&self, bounds: &Bounds, grid: &PlacedGrid, block: Block, survey: &Survey) -> Option<Cut> {
        let size = block.max - block.min;
        let least_slab = f64::from(size.max_element()) * MIN_SLAB;
        let mut best = None;
        for axis in 0..3 {
            let (min, max) = (block.min[axis], block.max[axis]);
            let mut offer = |is_slab: bool, thickness: u32, index: u32| {
                let rank = (is_slab, thickness);
                let cut = (axis, grid.plane(axis, index));
                if min < index && index < max && best.is_none_or(|(best, _)| rank > best) {
                    best = self.leaves_room(bounds, cut).then_some((rank, cut)).or(best);
                }
            };
            for Block { min: first, max: last } in [survey.solid, survey.free] {
                for (thickness, index) in [(first[axis] - min, first[axis]), (max - last[axis], last[axis])] {
                    if f64::from(thickness) >= least_slab {
                        offer(true, thickness, index);
                    }
                }
            }
            offer(false, size[axis], min.midpoint(max));
            offer(false, size[axis], min.midpoint(max) + 1);
        }
        best.map(|(_, cut)| cut)
    }

    fn split(
        &mut self,
        bounds: &Bounds,
        (axis, plane): Cut,
        mut divide: impl FnMut(&mut Self, &Bounds) -> Result<Node, VoxelError>,
    ) -> Result<Node, VoxelError> {
        let plane = plane as f32;
        let low = self.nodes.len();
        if low >= MAX_NODES {
            return Err(VoxelError::TooIntricate("the free space"));
        }
        self.nodes.extend([Node::Solid; 2]);
        for (index, half) in halves(bounds, axis, plane.into()).iter().enumerate() {
            self.nodes[low + index] = divide(self, half)?;
        }
        Ok(Node::Split { axis: axis as u8, plane, low: low as u32 })
    }

    fn add_box(&mut self, bounds: &Bounds) -> Node {
        self.boxes.push([bounds.min.as_vec3(), bounds.max.as_vec3()]);
        Node::Free(self.boxes.len() as u32 - 1)
    }

    /// `bounds` without the rim that rounding its planes may have added.
    fn core(&self, bounds: &Bounds) -> Bounds {
        bounds.grown(-self.margin.width() / 8.0)
    }

    /// Whether both halves would be thick enough. Only planes of different grids can be too close together.
    fn leaves_room(&self, bounds: &Bounds, (axis, plane): Cut) -> bool {
        (plane - bounds.min[axis]).min(bounds.max[axis] - plane) >= self.margin.thinnest()
    }
}
