//! Marks the ground that lies under a liquid, which most generators leave as plain ground.

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::{DVec3, Vec3Swizzles};
use rayon::prelude::*;

use super::MeshBuilder;
use crate::budget::Budget;
use crate::collision::{self, Collision, CollisionError, Damage, Liquid};
use crate::mesh::cells::MAX_AREA_TYPES;
use crate::mesh::{AreaType, Polygon};
use crate::space::Surface;

impl MeshBuilder {
    /// Gives a polygon the surface of a liquid if any corner or its middle is deeper in that than the agent is tall.
    /// One that the mesh calls a liquid lies on its surface, and takes its true kind. Costs stay as they were.
    ///
    /// Returns the files that could not be read. The polygons that needed them are left as they are.
    pub fn mark_liquids(&mut self, collision: &Collision) -> BTreeSet<Arc<Damage>> {
        let look = |budget: &mut Budget, polygon| {
            self.liquid_of(polygon, collision, budget).transpose().map(|found| (polygon, found))
        };
        let found: Vec<_> =
            (0..self.cells.count()).into_par_iter().map_init(Budget::unlimited, look).flatten_iter().collect();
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

    fn liquid_of(&self, polygon: u32, collision: &Collision, budget: &mut Budget) -> collision::Result<Option<Liquid>> {
        let mut points = [DVec3::ZERO; Polygon::MAX_CORNERS + 1];
        let count = self.cells.corners(polygon).len();
        points.iter_mut().zip(self.cells.outline(polygon)).for_each(|(point, corner)| *point = corner);
        points[count] = self.cells.on_ground(polygon, points.iter().sum::<DVec3>().xz() / count as f64);
        let height = f64::from(self.agent.height);
        let is_afloat =
            matches!(self.cells.area_type(polygon).surface, Surface::Water | Surface::Lava | Surface::Slime);
        let rise = if is_afloat { -height / 2.0 } else { height };
        collision.liquid_at_any(&points.map(|point| point + DVec3::Y * rise)[..=count], budget)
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
