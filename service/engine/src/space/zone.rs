//! A named set of shapes, which can be far more than a search could take at once.

use std::fmt;

use glam::DVec3;

use super::Shape;
use crate::budget::{Budget, Interrupted};
use crate::bvh::Bvh;
use crate::collision::Hit;
use crate::geometry::Bounds;

/// Shapes with one cost, and a tree to find them by.
pub struct Zone {
    shapes: Vec<Shape>,
    cost: Option<f64>,
    bvh: Bvh,
}

impl Zone {
    /// `cost` is as in [`Avoid`](super::Avoid).
    pub fn new(shapes: Vec<Shape>, cost: Option<f64>) -> Self {
        Self { bvh: Bvh::new(shapes.iter().map(Shape::bounds)), shapes, cost }
    }

    /// In the order in which they were given.
    pub fn shapes(&self) -> &[Shape] {
        &self.shapes
    }

    /// `None` if it is impassable.
    pub fn cost(&self) -> Option<f64> {
        self.cost
    }

    /// Visits the shapes whose boxes touch `window`, each with its number.
    pub(crate) fn near<E>(&self, window: Bounds, mut visit: impl FnMut(u32, &Shape) -> Result<(), E>) -> Result<(), E> {
        self.bvh.overlapping(window, |number| visit(number, &self.shapes[number as usize]))
    }

    /// Where a line of sight first enters it. One with a cost blocks nothing.
    pub fn first_hit(&self, from: DVec3, to: DVec3, budget: &mut Budget) -> Result<Option<Hit>, Interrupted> {
        let mut first = None;
        if self.cost.is_none() && from != to {
            self.bvh.along(from, to, |number, limit| {
                let shape = &self.shapes[number as usize];
                if let Some((enter, _)) = shape.clip(from, to).filter(|(enter, _)| enter <= limit) {
                    *limit = enter;
                    first = Some(Hit::new(enter, shape.outward(from.lerp(to, enter)), to - from));
                }
                budget.tick(1)
            })?;
        }
        Ok(first)
    }
}

/// A zone is equal only to itself.
impl PartialEq for Zone {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl fmt::Debug for Zone {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Zone of {} shapes at the cost {:?}", self.shapes.len(), self.cost)
    }
}
