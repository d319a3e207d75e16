//! The exact tests: whether a point or a segment is in the air, or in the water, and clear of solids.
//!
//! Ends are rounded to `f32` before they are tested, so that what is tested is what the caller receives.

use std::ops::ControlFlow;

use glam::DVec3;

use super::Settings;
use crate::budget::{Budget, Interrupted};
use crate::collision::{self, Collision, Hit, Ignore, Liquid, Slabs, Solid, Wetness};
use crate::geometry::{Bounds, rounded};
use crate::space::tighten::{Lines, weighted_length};
use crate::space::{Filter, Shape, TravelMode};
use crate::voxel::VoxelError;

/// The margin as a share of the farthest coordinate: several times what rounding can move a point.
const RELATIVE_MARGIN: f64 = 4.0 * f32::EPSILON as f64;
/// More than a line of sight overlooks at its ends.
const LEAST_MARGIN: f64 = 0.004;
/// Where a segment may cross a shore, points of it are tested this far apart.
const SHORE_STEP: f64 = 0.04;
/// An agent with a radius is swept this many voxels at a time.
const SWEEP_VOXELS: f64 = 16.0;

pub(super) struct Medium {
    collision: Collision,
    pub(super) mode: TravelMode,
    pub(super) limits: Bounds,
    pub(super) radius: f64,
    pub(super) voxel_size: f64,
    /// What a point keeps from solids besides the radius, so that it is clear which side of them it is on.
    pub(super) margin: f64,
}

impl Medium {
    pub(super) fn new(
        collision: Collision,
        mode: TravelMode,
        limits: Bounds,
        &Settings { agent_radius: radius, voxel_size, .. }: &Settings,
    ) -> Result<Self, VoxelError> {
        let margin = (limits.reach().max_element() * RELATIVE_MARGIN).max(LEAST_MARGIN);
        if voxel_size < 8.0 * margin {
            return Err(VoxelError::TooFine { size: voxel_size, least: 8.0 * margin });
        }
        Ok(Self { collision, mode, limits, radius, voxel_size, margin })
    }

    /// Puts a question to the collision.
    pub(super) fn ask<T>(
        &self,
        budget: &mut Budget,
        question: impl FnOnce(&Collision, &mut Budget) -> collision::Result<T>,
    ) -> Result<T, Interrupted> {
        question(&self.collision, budget).map_err(|error| error.interrupt(budget))
    }

    /// Whether `point` is in the right element and not in rock, however near a solid it is.
    pub(super) fn holds(&self, point: DVec3, budget: &mut Budget) -> Result<bool, Interrupted> {
        budget.tick(2)?;
        let wanted = (self.mode == TravelMode::Swim).then_some(Liquid::Water);
        self.ask(budget, |collision, budget| {
            Ok(self.limits.contains(point)
                && collision.pool(point, budget)?.filter(|pool| pool.covers(point.y)).map(|pool| pool.liquid) == wanted
                && !collision.is_in_rock(point, budget)?)
        })
    }

    pub(super) fn wetness(&self, region: &Bounds, budget: &mut Budget) -> Result<Wetness, Interrupted> {
        self.ask(budget, |collision, budget| collision.wetness(region, budget))
    }

    /// Whether `touches` holds for any solid near `region`.
    pub(super) fn any_solid(
        &self,
        region: Bounds,
        budget: &mut Budget,
        mut touches: impl FnMut(Solid) -> bool,
    ) -> Result<bool, Interrupted> {
        let visit = |solid| if touches(solid) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        let region = region.grown(self.radius + self.margin);
        self.ask(budget, |collision, budget| collision.solids(&region, budget, visit))
    }

    fn has_room(&self, point: DVec3, budget: &mut Budget) -> Result<bool, Interrupted> {
        let touches = |solid| Slabs::around(solid, 0.0, self.radius + self.margin, 0.0).contain(point);
        Ok(!self.any_solid(Bounds::around([point]), budget, touches)?)
    }

    /// The first solid. It looks a little past `to`, so that no corner lies in a surface.
    fn first_solid(&self, from: DVec3, to: DVec3, budget: &mut Budget) -> Result<Option<Hit>, Interrupted> {
        let (direction, length) = (to - from).normalize_and_length();
        if length == 0.0 {
            return Ok(None);
        }
        let beyond = length + self.margin / 2.0;
        if self.radius == 0.0 {
            // A line of sight overlooks this much at its start.
            let start = from - direction * collision::TOUCHING;
            let end = from + direction * beyond;
            let hit =
                self.ask(budget, |collision, budget| collision.first_hit(start, end, Ignore::default(), budget))?;
            return Ok(hit.map(|hit| Hit { fraction: (hit.fraction * beyond / length).min(1.0), ..hit }));
        }
        let stride = SWEEP_VOXELS * self.voxel_size;
        for piece in 0..(beyond / stride).ceil() as u32 {
            let start = f64::from(piece) * stride;
            let (mut end, mut normal) = ((start + stride).min(beyond), None);
            self.any_solid(Bounds::around([start, end].map(|far| from + direction * far)), budget, |solid| {
                if let Some((span, axis)) =
                    Slabs::around(solid, 0.0, self.radius, 0.0).clip(from, direction, (start, end))
                {
                    (end, normal) = (span.0, Some(axis));
                }
                false
            })?;
            if let Some(normal) = normal {
                return Ok(Some(Hit::new((end / length).min(1.0), normal, direction)));
            }
        }
        Ok(None)
    }

    /// A point of a segment that is in the element, and one just after it that is not. No solid is in the way.
    fn first_shore(&self, from: DVec3, to: DVec3, budget: &mut Budget) -> Result<Option<[DVec3; 2]>, Interrupted> {
        match self.wetness(&Bounds::around([from, to]), budget)? {
            Wetness::Dry if self.mode == TravelMode::Flight => Ok(None),
            Wetness::Mixed if from.distance_squared(to) > SHORE_STEP * SHORE_STEP => {
                let middle = from.midpoint(to);
                self.first_shore(from, middle, budget)?
                    .map_or_else(|| self.first_shore(middle, to, budget), |it| Ok(Some(it)))
            }
            _ => Ok((!self.holds(to, budget)?).then_some([from, to])),
        }
    }
}

/// The medium, with one request's shapes.
pub(super) struct Passage<'a> {
    pub(super) medium: &'a Medium,
    /// Grown by the margin.
    pub(super) obstacles: Vec<Shape>,
    pub(super) costly: Vec<(Shape, f64)>,
}

impl<'a> Passage<'a> {
    pub(super) fn new(medium: &'a Medium, filter: &Filter) -> Self {
        let obstacles = filter.obstacles().map(|shape| shape.grown(medium.margin)).collect();
        Self { medium, obstacles, costly: filter.costly_shapes() }
    }

    /// Whether a path may start or end at `point`, which is rounded.
    pub(super) fn is_usable(&self, point: DVec3, budget: &mut Budget) -> Result<bool, Interrupted> {
        Ok(!self.obstacles.iter().any(|shape| shape.contains(point))
            && self.medium.holds(point, budget)?
            && self.medium.has_room(point, budget)?)
    }

    /// The last point that a straight move gets to, and what stopped it.
    pub(super) fn advance(
        &self,
        from: DVec3,
        to: DVec3,
        budget: &mut Budget,
    ) -> Result<(DVec3, Option<Hit>), Interrupted> {
        let (from, to) = (rounded(from), rounded(to));
        let Some(hit) = self.first_hit(from, to, budget)? else { return Ok((to, None)) };
        // Further back each time, since a move that grazes a surface comes off it slowly.
        for margins in [2.0, 8.0, 64.0, 512.0] {
            let fraction = hit.fraction - margins * self.medium.margin / from.distance(to);
            let end = rounded(from.lerp(to, fraction));
            if fraction > 0.0 && self.is_usable(end, budget)? && self.is_clear(from, end, budget)? {
                return Ok((end, Some(hit)));
            }
        }
        Ok((from, Some(hit)))
    }

    fn first_hit(&self, from: DVec3, to: DVec3, budget: &mut Budget) -> Result<Option<Hit>, Interrupted> {
        let (medium, step) = (self.medium, to - from);
        let shapes = self.obstacles.iter().filter_map(|shape| {
            let (fraction, _) = shape.clip(from, to)?;
            Some(Hit { fraction, normal: shape.outward(from.lerp(to, fraction)) })
        });
        let limit = (!medium.limits.contains(to)).then(|| {
            let fraction = medium.limits.grown(1e-6).clip(from, to).map_or(0.0, |(_, leave)| leave);
            Hit::new(fraction, Shape::Bounds(medium.limits).outward(from.lerp(to, fraction)), step)
        });
        let mut first = shapes.chain(limit).min_by(|a, b| a.fraction.total_cmp(&b.fraction));
        let reach = first.map_or(1.0, |hit| hit.fraction);
        if let Some(hit) = medium.first_solid(from, from.lerp(to, reach), budget)? {
            first = Some(Hit { fraction: reach * hit.fraction, ..hit });
        }
        let end = first.map_or(to, |hit| from.lerp(to, hit.fraction).move_towards(from, medium.margin));
        let Some([mut inside, mut outside]) = medium.first_shore(from, end, budget)? else { return Ok(first) };
        while inside.distance(outside) > medium.margin {
            let middle = inside.midpoint(outside);
            *if medium.holds(middle, budget)? { &mut inside } else { &mut outside } = middle;
        }
        let is_level = medium.holds(outside.with_y(inside.y), budget)?;
        let normal = if is_level { DVec3::Y } else { step.with_y(0.0) };
        Ok(Some(Hit::new(from.distance(inside) / step.length().max(f64::MIN_POSITIVE), normal, step)))
    }
}

impl Lines for Passage<'_> {
    const PARTS_ARE_CLEAR: bool = false;

    fn is_clear(&self, from: DVec3, to: DVec3, budget: &mut Budget) -> Result<bool, Interrupted> {
        let (from, to, medium) = (rounded(from), rounded(to), self.medium);
        budget.tick(self.obstacles.len() as u32 / 16)?;
        Ok(medium.limits.contains(to)
            && !self.obstacles.iter().any(|shape| shape.clip(from, to).is_some())
            && medium.first_solid(from, to, budget)?.is_none()
            && medium.first_shore(from, to, budget)?.is_none())
    }

    fn blocked_at(&self, from: DVec3, to: DVec3, budget: &mut Budget) -> Result<Option<f64>, Interrupted> {
        Ok(self.first_hit(from, to, budget)?.map(|hit| hit.fraction))
    }

    fn cost(&self, from: DVec3, to: DVec3) -> f64 {
        weighted_length(&self.costly, from, to)
    }
}
