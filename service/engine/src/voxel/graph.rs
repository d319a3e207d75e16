//! Which free boxes share a face, and which are connected at all.

use super::VoxelError;
use super::margin::Margin;
use super::tree::{BoxTree, ROOT};
use crate::geometry::Bounds;

/// The most shared faces in a map.
const MAX_PORTALS: usize = 32_000_000;

#[derive(Debug)]
pub(super) struct Graph {
    /// Where each box's neighbours begin, and where the last one's end.
    starts: Vec<u32>,
    neighbours: Vec<u32>,
    components: Vec<u32>,
    component_bounds: Vec<Bounds>,
}

impl Graph {
    pub(super) fn new(tree: &BoxTree, margin: Margin) -> Result<Self, VoxelError> {
        let portals = portals(tree, margin)?;
        let mut starts = vec![0; tree.box_count() as usize + 1];
        for &free_box in portals.as_flattened() {
            starts[free_box as usize] += 1;
        }
        for index in 1..starts.len() {
            starts[index] += starts[index - 1];
        }
        // Each list is filled from its end, which leaves `starts` at its beginning.
        let mut neighbours = vec![0; 2 * portals.len()];
        for (from, to) in portals.into_iter().flat_map(|[a, b]| [(a, b), (b, a)]) {
            starts[from as usize] -= 1;
            neighbours[starts[from as usize] as usize] = to;
        }
        let mut graph = Self { starts, neighbours, components: Vec::new(), component_bounds: Vec::new() };
        graph.label_components(tree);
        Ok(graph)
    }

    pub(super) fn neighbours(&self, free_box: u32) -> &[u32] {
        let index = free_box as usize;
        &self.neighbours[self.starts[index] as usize..self.starts[index + 1] as usize]
    }

    pub(super) fn component(&self, free_box: u32) -> u32 {
        self.components[free_box as usize]
    }

    pub(super) fn component_bounds(&self, component: u32) -> Bounds {
        self.component_bounds[component as usize]
    }

    /// The component with the most volume inside `bounds`.
    pub(super) fn roomiest_component(&self, tree: &BoxTree, bounds: &Bounds) -> Option<u32> {
        let mut volumes = vec![0.0; self.component_bounds.len()];
        for (free_box, &component) in (0..).zip(&self.components) {
            volumes[component as usize] += tree.bounds(free_box).overlap(*bounds).volume();
        }
        (0..).zip(volumes).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(component, _)| component)
    }

    pub(super) fn memory_bytes(&self) -> usize {
        let numbers = self.starts.len() + self.neighbours.len() + self.components.len();
        numbers * size_of::<u32>() + self.component_bounds.capacity() * size_of::<Bounds>()
    }

    fn label_components(&mut self, tree: &BoxTree) {
        const UNLABELLED: u32 = u32::MAX;
        let mut components = vec![UNLABELLED; tree.box_count() as usize];
        let mut pending = Vec::new();
        for seed in 0..tree.box_count() {
            if components[seed as usize] != UNLABELLED {
                continue;
            }
            let label = self.component_bounds.len() as u32;
            let mut bounds = Bounds::EMPTY;
            components[seed as usize] = label;
            pending.push(seed);
            while let Some(free_box) = pending.pop() {
                bounds = bounds.union(tree.bounds(free_box));
                for &next in self.neighbours(free_box) {
                    if std::mem::replace(&mut components[next as usize], label) == UNLABELLED {
                        pending.push(next);
                    }
                }
            }
            self.component_bounds.push(bounds);
        }
        self.components = components;
    }
}

/// Each pair of boxes that share a face, once.
fn portals(tree: &BoxTree, margin: Margin) -> Result<Vec<[u32; 2]>, VoxelError> {
    let mut portals = Vec::new();
    for free_box in 0..tree.box_count() {
        let bounds = tree.bounds(free_box);
        for axis in 0..3 {
            let mut beyond = bounds;
            (beyond.min[axis], beyond.max[axis]) = (bounds.max[axis], bounds.max[axis] + margin.width());
            tree.free_boxes_in(ROOT, &beyond, &mut |other| {
                if margin.portal(&bounds, &tree.bounds(other)).is_some() {
                    portals.push([free_box, other]);
                }
                (portals.len() <= MAX_PORTALS).then_some(()).ok_or(VoxelError::TooIntricate("the free space"))
            })?;
        }
    }
    Ok(portals)
}
