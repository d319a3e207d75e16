//! Marks the ground that lies under a liquid, which most generators leave as plain ground.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use glam::{DVec2, DVec3};
use rayon::prelude::*;

use super::MeshBuilder;
use crate::budget::Budget;
use crate::collision::{self, Collision, CollisionError, Damage, Liquid};
use crate::geometry::Bounds;
use crate::mesh::AreaType;
use crate::mesh::cells::MAX_AREA_TYPES;
use crate::space::Surface;

/// Polygons that follow each other lie together, so this many are ruled out at a time.
const RUN: u32 = 32;
/// How far the middle of a polygon is taken to lie below the lowest corner of its run at most, in heights of the agent.
const SAG: f64 = 1.0;

impl MeshBuilder {
    /// Gives a polygon the surface of a liquid if any corner or its middle is deeper in that than the agent is tall.
    /// One that the mesh calls a liquid lies on its surface, and takes its true kind. Costs stay as they were.
    ///
    /// Returns the files that could not be read. The polygons that needed them are left as they are.
    pub fn mark_liquids(&mut self, collision: &Collision) -> BTreeSet<Arc<Damage>> {
        let runs = (0..self.cells.count()).into_par_iter().step_by(RUN as usize);
        let found: Vec<_> =
            runs.flat_map_iter(|first| self.wet_among(first..self.cells.count().min(first + RUN), collision)).collect();
        let mut damaged = BTreeSet::new();
        // For each area type and liquid, the area type that stands for both.
        let mut wet_types = [[None; 3]; MAX_AREA_TYPES];
        for (polygon, liquid) in found {
            match liquid {
                Ok(liquid) => {
                    let dry = self.cells.area_type_index(polygon);
                    let wet = *wet_types[dry][liquid as usize].get_or_insert_with(|| self.wet_type(dry, liquid));
                    self.cells.list[polygon as usize].area_type = wet as u8;
                }
                Err(CollisionError::Damaged(damage)) => _ = damaged.insert(damage),
                Err(CollisionError::Interrupted(_)) => unreachable!("the budget has no deadline"),
            }
        }
        damaged
    }

    /// Those of `polygons` that are wet, or that need a damaged file.
    fn wet_among(&self, polygons: Range<u32>, collision: &Collision) -> Vec<(u32, collision::Result<Liquid>)> {
        let budget = &mut Budget::unlimited();
        let corners = Bounds::around(polygons.clone().flat_map(|polygon| self.cells.outline(polygon)));
        let reach = DVec3::Y * (SAG + 1.0) * f64::from(self.agent.height);
        let near = collision.wet_part(&Bounds { min: corners.min - reach, max: corners.max + reach }, budget);
        if near.is_empty() {
            return Vec::new();
        }
        polygons.filter_map(|polygon| Some((polygon, self.liquid_of(polygon, &near, budget)?))).collect()
    }

    fn liquid_of(&self, polygon: u32, collision: &Collision, budget: &mut Budget) -> Option<collision::Result<Liquid>> {
        let height = f64::from(self.agent.height);
        let is_afloat =
            matches!(self.cells.area_type(polygon).surface, Surface::Water | Surface::Lava | Surface::Slime);
        let mut liquid_at = |ground: DVec3| {
            let point = ground + DVec3::Y * if is_afloat { -height / 2.0 } else { height };
            collision.pool(point, budget).map(|pool| Some(pool.filter(|pool| pool.covers(point.y))?.liquid)).transpose()
        };
        let middle = || self.cells.plan_outline(polygon).sum::<DVec2>() / self.cells.corners(polygon).len() as f64;
        self.cells
            .outline(polygon)
            .find_map(&mut liquid_at)
            .or_else(|| liquid_at(self.cells.on_ground(polygon, middle())))
    }

    /// The index of the area type `dry` under `liquid`. It stays `dry` if the mesh has no room for another.
    fn wet_type(&mut self, dry: usize, liquid: Liquid) -> usize {
        let own = self.cells.area_types[dry];
        let wet = AreaType { surface: liquid.into(), ..own };
        let plain = |&index: &usize| self.cells.area_types[index] == wet && !self.cells.called_slime.contains(&index);
        if let Some(known) =
            (0..self.cells.area_types.len()).find(plain).filter(|_| own.surface != Surface::Slime || own == wet)
        {
            return known;
        }
        if self.area_types.len() == MAX_AREA_TYPES {
            return dry;
        }
        self.cells.called_slime.extend((own.surface == Surface::Slime).then_some(self.cells.area_types.len()));
        self.area_types.push(wet);
        self.cells.area_types.push(wet);
        self.cells.area_types.len() - 1
    }
}
