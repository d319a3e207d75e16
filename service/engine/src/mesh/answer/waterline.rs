//! Where a walker on a mesh swims, and at what height.

use std::borrow::Cow;

use glam::DVec3;

use crate::budget::{Budget, Interrupted};
use crate::collision::{self, Collision, Liquid};
use crate::geometry::Bounds;
use crate::mesh::Mesh;
use crate::space::{Avoid, Filter, Location, Shape, Surface};

/// A coarse polygon can lie under the bed that it stands for, where there is no water. So the water is looked for this
/// many heights of the agent above it, in turn.
const LOOKS: [f64; 2] = [1.0, 8.0];

#[derive(Clone, Copy)]
pub(crate) struct Waterline<'a> {
    pub(crate) mesh: &'a Mesh,
    pub(crate) liquids: &'a Collision,
}

impl Waterline<'_> {
    /// Water that is deeper than this is swum.
    pub(crate) fn depth(self) -> f64 {
        self.mesh.agent.height.into()
    }

    pub(crate) fn is_wet(self, polygon: u32) -> bool {
        self.mesh.cells.area_type(polygon).surface == Surface::Water
    }

    fn level_at(self, point: DVec3, budget: &mut Budget) -> collision::Result<Option<f64>> {
        budget.tick(1)?;
        Ok(self.liquids.pool(point, budget)?.filter(|pool| pool.liquid == Liquid::Water).and_then(|pool| pool.level))
    }

    /// The level of the water over `ground`, if that is deep, and open to the air rather than filling a tunnel.
    pub(crate) fn deep_level(self, ground: DVec3, budget: &mut Budget) -> Result<Option<f64>, Interrupted> {
        let mut find = || {
            for look in LOOKS {
                if let Some(level) = self.level_at(ground + DVec3::Y * look * self.depth(), budget)? {
                    let is_deep = level - ground.y > self.depth();
                    return Ok(
                        (is_deep && self.level_at(ground.with_y(level - 0.01), budget)?.is_some()).then_some(level)
                    );
                }
            }
            Ok::<_, collision::CollisionError>(None)
        };
        find().map_err(|error| error.interrupt(budget))
    }

    /// The height at which an agent on `polygon` swims, if it does.
    pub(crate) fn level(self, ground: DVec3, polygon: u32, budget: &mut Budget) -> Result<Option<f64>, Interrupted> {
        if !self.is_wet(polygon) {
            return Ok(None);
        }
        if let Some(level) = self.deep_level(ground, budget)? {
            return Ok(Some(level));
        }
        // Some meshes lay polygons on the surface, a little above or below it.
        let probe =
            self.liquids.probe(ground + DVec3::Y * self.depth(), budget).map_err(|error| error.interrupt(budget))?;
        let is_deep = |level: &f64| probe.ground.is_none_or(|bed| level - bed > self.depth());
        Ok(probe
            .pool
            .and_then(|pool| pool.level)
            .filter(is_deep)
            .filter(|level| (level - ground.y).abs() <= self.depth()))
    }

    pub(crate) fn afloat(self, at: Location, budget: &mut Budget) -> Result<Location, Interrupted> {
        let level = self.level(at.point, at.node as u32, budget)?;
        Ok(Location { point: at.point.with_y(level.unwrap_or(at.point.y)), ..at })
    }

    /// `filter`, with a box down to the bed under each shape that cuts the surface of deep water.
    pub(crate) fn sunk_shapes<'f>(
        self,
        filter: &'f Filter,
        budget: &mut Budget,
    ) -> Result<Cow<'f, Filter>, Interrupted> {
        let mut sunk = Cow::Borrowed(filter);
        for avoid in &filter.avoid {
            let Bounds { min, max } = avoid.shape.bounds();
            let top = min.midpoint(max).with_y(max.y);
            let probe = self.liquids.probe(top, budget).map_err(|error| error.interrupt(budget))?;
            if let (Some(level), Some(bed)) = (probe.pool.and_then(|pool| pool.level), probe.ground)
                && (min.y..max.y).contains(&level)
                && level - bed > self.depth()
            {
                let shape =
                    Shape::Bounds(Bounds { min: min.with_y(self.mesh.bounds.min.y - 1.0), max: max.with_y(level) });
                sunk.to_mut().avoid.push(Avoid { shape, ..*avoid });
            }
        }
        Ok(sunk)
    }
}
