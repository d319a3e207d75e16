//! A large costly zone on a mesh: whole polygons are charged, so that it needs no carving and can have a hierarchy.

use std::convert::Infallible;
use std::sync::{Arc, OnceLock};

use glam::{DVec3, Vec3Swizzles};

use super::cells::bounded_cost;
use super::hierarchy::Hierarchy;
use super::{Mesh, plane};
use crate::space::Zone;

/// A zone of no more shapes is cut out exactly.
const MOST_EXACT: usize = 1000;

/// What multiplies the cost of each cell.
#[derive(Clone, Debug, Default)]
pub(crate) struct Factors {
    /// A bit for each polygon that is charged. Without any, every factor is 1.
    charged: Arc<[u64]>,
    factor: f32,
}

impl Factors {
    #[inline(always)]
    pub(crate) fn of(&self, cell: u32) -> f32 {
        if self.charged.get(cell as usize / 64).is_some_and(|bits| bits >> (cell % 64) & 1 == 1) {
            self.factor
        } else {
            1.0
        }
    }
}

pub(crate) struct Charges {
    pub(crate) zone: Arc<Zone>,
    pub(crate) factors: Factors,
    /// Of a mesh that has one of its own.
    pub(crate) hierarchy: OnceLock<Hierarchy>,
}

impl Charges {
    /// `None` for a zone that is impassable or small.
    pub(super) fn new(mesh: &Mesh, zone: &Arc<Zone>) -> Option<Self> {
        let cost = zone.cost().filter(|_| zone.shapes().len() > MOST_EXACT)?;
        let mut charged = vec![0_u64; mesh.polygon_count().div_ceil(64)];
        let height = DVec3::Y * f64::from(mesh.agent.height);
        for shape in zone.shapes() {
            let bounds = shape.bounds();
            let Ok(()) = mesh.bvh.overlapping::<Infallible>(bounds.grown(height.y), |polygon| {
                let nearest = plane::nearest_in(mesh.cells.plan_outline(polygon), bounds.min.midpoint(bounds.max).xz());
                let mut feet = mesh.cells.outline(polygon).chain([mesh.cells.on_ground(polygon, nearest)]);
                if feet.any(|foot| shape.clip(foot, foot + height).is_some()) {
                    charged[polygon as usize / 64] |= 1 << (polygon % 64);
                }
                Ok(())
            });
        }
        let factors = Factors { charged: charged.into(), factor: bounded_cost(cost) };
        Some(Self { zone: zone.clone(), factors, hierarchy: OnceLock::new() })
    }

    pub(super) fn memory_bytes(&self) -> usize {
        size_of_val(&*self.factors.charged) + self.hierarchy.get().map_or(0, Hierarchy::memory_bytes)
    }
}
