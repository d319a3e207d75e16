//! The exact line test, against solids and a request's shapes.

use glam::DVec3;

use super::Voxels;
use super::margin::Margin;
use super::tree::{BoxTree, Node, ROOT};
use crate::budget::{Budget, Interrupted};
use crate::space::tighten::{Lines, weighted_length};
use crate::space::{Filter, Shape};

/// BoxTree nodes or shapes tested in a tick of the budget.
const TESTS_PER_TICK: u32 = 16;

/// Where a segment first comes too near something.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hit {
    pub(super) fraction: f64,
    pub(super) normal: DVec3,
}

/// Tests segments, keeping a share of the margin from everything. A segment therefore cannot slip between two
/// solids that touch only at an edge or a corner.
pub(super) struct Sight<'a> {
    tree: &'a BoxTree,
    margin: Margin,
    share: f64,
    obstacles: Vec<Shape>,
    costed: Vec<(Shape, f64)>,
}

impl<'a> Sight<'a> {
    pub(super) fn new(voxels: &'a Voxels, filter: &Filter, share: f64) -> Self {
        let obstacles = filter.obstacles().map(|shape| voxels.margin.pad(shape, share)).collect();
        let costed = filter.costly_shapes();
        Self { tree: &voxels.tree, margin: voxels.margin, share, obstacles, costed }
    }

    pub(super) fn first_hit(&self, from: DVec3, to: DVec3, budget: &mut Budget) -> Result<Option<Hit>, Interrupted> {
        let shapes = self.obstacles.iter().filter_map(|shape| {
            let (fraction, _) = shape.clip(from, to)?;
            Some(Hit { fraction, normal: shape.outward(from.lerp(to, fraction)) })
        });
        Ok(shapes.chain(self.sweep::<true>(from, to, budget)?).min_by(|a, b| a.fraction.total_cmp(&b.fraction)))
    }

    /// A hit on a solid: the first one if `FIRST`, and otherwise any.
    fn sweep<const FIRST: bool>(
        &self,
        from: DVec3,
        to: DVec3,
        budget: &mut Budget,
    ) -> Result<Option<Hit>, Interrupted> {
        let (near, far) = (self.margin.at(from) * self.share, self.margin.at(to) * self.share);
        let axes = [0, 1, 2].map(|axis| Axis::new(from[axis], to[axis], near[axis], far[axis]));
        let mut sweep = Sweep::<FIRST> { tree: self.tree, axes, hit: None, tests: self.obstacles.len() as u32 };
        sweep.descend(ROOT, Span { enter: 0.0, leave: 1.0, axis: 0 });
        budget.tick(1 + sweep.tests / TESTS_PER_TICK)?;
        Ok(sweep.hit.map(|Span { enter, axis, .. }| {
            let normal = DVec3::AXES[axis] * (from - to)[axis].signum();
            Hit { fraction: enter, normal: if enter > 0.0 { normal } else { (from - to).normalize_or(DVec3::Y) } }
        }))
    }
}

impl Lines for Sight<'_> {
    const PARTS_ARE_CLEAR: bool = true;

    fn is_clear(&self, from: DVec3, to: DVec3, budget: &mut Budget) -> Result<bool, Interrupted> {
        let blocked = self.obstacles.iter().any(|shape| shape.clip(from, to).is_some());
        Ok(self.sweep::<false>(from, to, budget)?.is_none() && !blocked)
    }

    fn blocked_at(&self, from: DVec3, to: DVec3, budget: &mut Budget) -> Result<Option<f64>, Interrupted> {
        Ok(self.first_hit(from, to, budget)?.map(|hit| hit.fraction))
    }

    fn cost(&self, from: DVec3, to: DVec3) -> f64 {
        weighted_length(&self.costed, from, to)
    }
}

/// A part of the segment, as fractions, and the axis of the plane where it begins.
#[derive(Clone, Copy)]
struct Span {
    enter: f64,
    leave: f64,
    axis: usize,
}

/// How a small box, swept along the segment, moves on one axis.
#[derive(Clone, Copy)]
struct Axis {
    leading: Face,
    trailing: Face,
    /// Whether it meets the high side of a plane first.
    falls: bool,
}

impl Axis {
    /// The box reaches `near` each way at the start, and `far` at the end.
    fn new(from: f64, to: f64, near: f64, far: f64) -> Self {
        let forward = if to < from { -1.0 } else { 1.0 };
        let face = |side: f64| {
            // A face that does not move is treated as moving too little to matter.
            let distance = ((to - from) * forward + (far - near) * side).max(1e-200);
            Face { start: from + near * side * forward, per_unit: forward / distance }
        };
        Self { leading: face(1.0), trailing: face(-1.0), falls: to < from }
    }
}

#[derive(Clone, Copy)]
struct Face {
    start: f64,
    per_unit: f64,
}

impl Face {
    /// The fraction of the way at which it passes `plane`.
    fn passes(self, plane: f32) -> f64 {
        (f64::from(plane) - self.start) * self.per_unit
    }
}

struct Sweep<'a, const FIRST: bool> {
    tree: &'a BoxTree,
    axes: [Axis; 3],
    hit: Option<Span>,
    tests: u32,
}

impl<const FIRST: bool> Sweep<'_, FIRST> {
    fn descend(&mut self, mut node: u32, mut span: Span) {
        loop {
            self.tests += 1;
            let (axis, plane, low) = match self.tree.node(node) {
                Node::Free(_) => return,
                Node::Solid => return self.hit = Some(span),
                Node::Split { axis, plane, low } => (usize::from(axis), plane, low),
            };
            let Axis { leading, trailing, falls } = self.axes[axis];
            let (enters_far, leaves_near) = (leading.passes(plane), trailing.passes(plane));
            let reaches_far = enters_far <= span.leave;
            if enters_far.max(span.enter) <= leaves_near.min(span.leave) {
                self.descend(low + u32::from(falls), Span { leave: leaves_near.min(span.leave), ..span });
                if FIRST && enters_far > span.enter {
                    span.axis = axis;
                }
                span.enter = enters_far.max(span.enter);
                if self.hit.is_some_and(|hit| !FIRST || hit.enter <= span.enter) {
                    return;
                }
            }
            node = low + u32::from(falls != reaches_far);
        }
    }
}
