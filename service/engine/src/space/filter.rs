//! What one request may cross, and at what cost.

use std::sync::Arc;

use glam::DVec3;

use super::Zone;
use crate::budget::{Budget, Interrupted};
use crate::geometry::{Bounds, Sphere, mean_cost};

/// What a piece of ground or a link is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Surface {
    /// Ordinary ground.
    Ground,
    /// Ground that creatures can climb and players cannot.
    Steep,
    /// Water.
    Water,
    /// Lava.
    Lava,
    /// Slime.
    Slime,
    /// A road or other preferred way.
    Road,
    /// A doorway.
    Door,
    /// A link that is jumped.
    Jump,
    /// A link that is crossed at once.
    Teleport,
    /// Anything else that a map marks.
    Other,
    /// Ground that leads into another zone. A filter that names [`Surface::Other`] means this too.
    ZoneLine,
    /// A link that is ridden up or down.
    Lift,
}

impl Surface {
    /// Every surface, in the order of its discriminant.
    pub const ALL: [Self; 12] = [
        Self::Ground,
        Self::Steep,
        Self::Water,
        Self::Lava,
        Self::Slime,
        Self::Road,
        Self::Door,
        Self::Jump,
        Self::Teleport,
        Self::Other,
        Self::ZoneLine,
        Self::Lift,
    ];

    /// As the settings and the viewer spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ground => "ground",
            Self::Steep => "steep",
            Self::Water => "water",
            Self::Lava => "lava",
            Self::Slime => "slime",
            Self::Road => "road",
            Self::Door => "door",
            Self::Jump => "jump",
            Self::Teleport => "teleport",
            Self::Other => "other",
            Self::ZoneLine => "zone_line",
            Self::Lift => "lift",
        }
    }
}

/// A volume to avoid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// A ball.
    Sphere(Sphere),
    /// A box along the axes.
    Bounds(Bounds),
}

/// A flat box, such as a shut door, is given this thickness, since it would have no inside.
const THINNEST: f64 = 0.02;

impl Shape {
    /// A box, which may be flat.
    pub fn of_box(Bounds { min, max }: Bounds) -> Self {
        let padding = (THINNEST - (max - min)).max(DVec3::ZERO) / 2.0;
        Self::Bounds(Bounds { min: min - padding, max: max + padding })
    }

    /// A box around it.
    pub fn bounds(&self) -> Bounds {
        match *self {
            Self::Sphere(Sphere { center, radius }) => Bounds { min: center - radius, max: center + radius },
            Self::Bounds(bounds) => bounds,
        }
    }

    /// The part of a segment strictly inside, as fractions of the way from `from` to `to`.
    pub fn clip(&self, from: DVec3, to: DVec3) -> Option<(f64, f64)> {
        match self {
            Self::Sphere(sphere) => sphere.clip(from, to),
            Self::Bounds(bounds) => bounds.clip(from, to),
        }
    }

    /// Whether `point` is strictly inside.
    pub(crate) fn contains(&self, point: DVec3) -> bool {
        self.clip(point, point).is_some()
    }

    /// The unit normal of its surface nearest `point`, which is inside it or on it.
    pub(crate) fn outward(&self, point: DVec3) -> DVec3 {
        match self {
            Self::Sphere(sphere) => (point - sphere.center).normalize_or(DVec3::Y),
            Self::Bounds(bounds) => {
                let (below, above) = (point - bounds.min, bounds.max - point);
                let axis = below.min(above).min_position();
                DVec3::AXES[axis] * if below[axis] < above[axis] { -1.0 } else { 1.0 }
            }
        }
    }

    pub(crate) fn grown(&self, margin: f64) -> Self {
        match *self {
            Self::Sphere(sphere) => Self::Sphere(Sphere { radius: sphere.radius + margin, ..sphere }),
            Self::Bounds(bounds) => Self::Bounds(bounds.grown(margin)),
        }
    }

    pub(crate) fn reaches_into(&self, bounds: &Bounds) -> bool {
        match self {
            Self::Sphere(sphere) => bounds.distance(sphere.center) < sphere.radius,
            Self::Bounds(own) => own.overlap(*bounds).volume() > 0.0,
        }
    }

    pub(crate) fn covers(&self, bounds: &Bounds) -> bool {
        match self {
            Self::Sphere(sphere) => bounds.farthest_distance(sphere.center) <= sphere.radius,
            Self::Bounds(own) => own.contains(bounds.min) && own.contains(bounds.max),
        }
    }
}

/// A place to keep out of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Avoid {
    /// Where it is.
    pub shape: Shape,
    /// Multiplies length inside the shape, and is at least 1. Without it the shape is impassable.
    pub cost: Option<f64>,
}

/// The part of a segment that is inside a shape, as in [`Shape::clip`], and the shape's cost.
type Inside = ((f64, f64), Option<f64>);

/// A search copes with this many shapes as they are.
const FEW_SHAPES: usize = 32;

/// A request's changes to a map. The default changes nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    excluded: [bool; Surface::ALL.len()],
    costs: [Option<f64>; Surface::ALL.len()],
    /// Where shapes overlap, the highest cost applies. It multiplies the surface's.
    pub avoid: Vec<Avoid>,
    /// It multiplies the surface's cost too.
    pub slope: Option<SlopeCost>,
    /// More shapes. Only a [`Zoned`](super::Zoned) space honours them all.
    pub zones: Vec<Arc<Zone>>,
}

/// A cost for steep ground. It can never close ground, since coarse polygons misstate stairs and passes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SlopeCost {
    /// Ground that is steeper than this has the cost.
    pub degrees: f64,
    /// At least 1.
    pub cost: f64,
}

impl Filter {
    /// Makes `surface` impassable.
    pub fn exclude(&mut self, surface: Surface) {
        self.excluded[surface as usize] = true;
    }

    /// Multiplies length on `surface` by `cost`, which is above 0 and may be below 1.
    pub fn set_cost(&mut self, surface: Surface, cost: f64) {
        self.costs[surface as usize] = Some(cost);
    }

    /// Makes the shapes of `zone` apply. Those of a small one join the request's own.
    pub fn add_zone(&mut self, zone: &Arc<Zone>) {
        if self.avoid.len() + zone.shapes().len() <= FEW_SHAPES {
            self.avoid.extend(zone.shapes().iter().map(|&shape| Avoid { shape, cost: zone.cost() }));
        } else if !self.zones.contains(zone) {
            self.zones.push(zone.clone());
        }
    }

    /// The same without its shapes and zones, which are places on one map.
    #[must_use]
    pub fn without_places(&self) -> Self {
        Self { avoid: Vec::new(), zones: Vec::new(), ..*self }
    }

    /// The same with nothing but those.
    #[must_use]
    pub fn only_places(&self) -> Self {
        Self { avoid: self.avoid.clone(), zones: self.zones.clone(), ..Self::default() }
    }

    /// Whether `surface` is impassable.
    pub fn excludes(&self, surface: Surface) -> bool {
        self.excluded[surface as usize] || (surface == Surface::ZoneLine && self.excludes(Surface::Other))
    }

    /// The cost of `surface`, if the request replaces the map's own.
    pub fn cost(&self, surface: Surface) -> Option<f64> {
        self.costs[surface as usize].or_else(|| (surface == Surface::ZoneLine).then(|| self.cost(Surface::Other))?)
    }

    /// The shapes that cannot be entered.
    pub fn obstacles(&self) -> impl Iterator<Item = &Shape> {
        self.avoid.iter().filter(|avoid| avoid.cost.is_none()).map(|avoid| &avoid.shape)
    }

    /// The other shapes, each with its cost.
    pub(crate) fn costly_shapes(&self) -> Vec<(Shape, f64)> {
        self.avoid.iter().filter_map(|avoid| Some((avoid.shape, avoid.cost?))).collect()
    }

    /// Whether a segment enters an obstacle, of its own or of a zone's.
    pub fn bars(&self, from: DVec3, to: DVec3, budget: &mut Budget) -> Result<bool, Interrupted> {
        Ok(self.parts_inside(from, to, budget)?.iter().any(|(_, cost)| cost.is_none()))
    }

    /// The length of a segment, with each part weighted by the dearest shape that it is in.
    pub(crate) fn weigh(&self, from: DVec3, to: DVec3, budget: &mut Budget) -> Result<f64, Interrupted> {
        let parts = self.parts_inside(from, to, budget)?.into_iter().filter_map(|(part, cost)| Some((part, cost?)));
        Ok(from.distance(to) * mean_cost(&parts.collect::<Vec<_>>()))
    }

    fn parts_inside(&self, from: DVec3, to: DVec3, budget: &mut Budget) -> Result<Vec<Inside>, Interrupted> {
        budget.tick(self.avoid.len() as u32 / 16)?;
        let inside = |avoid: &Avoid| Some((avoid.shape.clip(from, to)?, avoid.cost));
        let mut parts: Vec<_> = self.avoid.iter().filter_map(inside).collect();
        for zone in &self.zones {
            zone.near(Bounds::around([from, to]), |_, &shape| {
                parts.extend(inside(&Avoid { shape, cost: zone.cost() }));
                budget.tick(1)
            })?;
        }
        Ok(parts)
    }

    /// The lowest cost that it gives a surface, if it gives any.
    pub(crate) fn least_cost(&self) -> Option<f64> {
        self.costs.into_iter().flatten().reduce(f64::min)
    }

    pub(crate) fn has_obstacles(&self) -> bool {
        self.obstacles().next().is_some()
    }

    /// Whether `point` is strictly inside an obstacle.
    pub(crate) fn blocks(&self, point: DVec3) -> bool {
        self.obstacles().any(|shape| shape.contains(point))
    }
}
