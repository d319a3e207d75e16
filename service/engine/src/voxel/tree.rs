//! The k-d tree whose leaves are the free and the solid boxes.

use glam::{DVec3, Vec3};

use super::boxes::Corners;
use crate::geometry::Bounds;

/// Free space outside the grids ends here, well beyond any point or shape of a request.
const HORIZON: f64 = 8e6;
/// The box of the root.
pub(super) const WORLD: Bounds = Bounds { min: DVec3::splat(-HORIZON), max: DVec3::splat(HORIZON) };
/// The number of the root.
pub(super) const ROOT: u32 = 0;

/// A part of space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Node {
    Solid,
    /// Holds the number of its box.
    Free(u32),
    /// The node below the plane is numbered `low`, and the one above it comes next.
    Split {
        axis: u8,
        plane: f32,
        low: u32,
    },
}

#[derive(Debug)]
pub(super) struct BoxTree {
    nodes: Vec<Node>,
    boxes: Vec<[Vec3; 2]>,
}

impl BoxTree {
    pub(super) fn new(mut nodes: Vec<Node>, mut boxes: Vec<[Vec3; 2]>) -> Self {
        nodes.shrink_to_fit();
        boxes.shrink_to_fit();
        Self { nodes, boxes }
    }

    pub(super) fn node(&self, node: u32) -> Node {
        self.nodes[node as usize]
    }

    /// How many free boxes there are.
    pub(super) fn box_count(&self) -> u32 {
        self.boxes.len() as u32
    }

    pub(super) fn bounds(&self, free_box: u32) -> Bounds {
        let [min, max] = self.boxes[free_box as usize];
        Bounds { min: min.as_dvec3(), max: max.as_dvec3() }
    }

    pub(super) fn corners(&self, free_box: u32) -> Corners {
        let [min, max] = self.boxes[free_box as usize];
        Corners { min: min.into(), max: max.into() }
    }

    pub(super) fn memory_bytes(&self) -> usize {
        size_of_val(&self.nodes[..]) + size_of_val(&self.boxes[..])
    }

    /// The free box that holds `point`, if it is free.
    pub(super) fn locate(&self, point: DVec3) -> Option<u32> {
        let point = point.to_array();
        let mut node = ROOT;
        loop {
            match self.node(node) {
                Node::Solid => return None,
                Node::Free(free_box) => return Some(free_box),
                Node::Split { axis, plane, low } => node = low + u32::from(point[usize::from(axis)] >= plane.into()),
            }
        }
    }

    /// Visits each free box under `node` that reaches into `region`, until `visit` fails.
    pub(super) fn free_boxes_in<E>(
        &self,
        mut node: u32,
        region: &Bounds,
        visit: &mut impl FnMut(u32) -> Result<(), E>,
    ) -> Result<(), E> {
        loop {
            match self.node(node) {
                Node::Solid => return Ok(()),
                Node::Free(free_box) => return visit(free_box),
                Node::Split { axis, plane, low } => {
                    let (axis, plane) = (usize::from(axis), f64::from(plane));
                    let above = region.max[axis] > plane;
                    if above && region.min[axis] < plane {
                        self.free_boxes_in(low, region, visit)?;
                    }
                    node = low + u32::from(above);
                }
            }
        }
    }
}
