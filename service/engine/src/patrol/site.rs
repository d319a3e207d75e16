//! The map that a route is walked on, and which of its floors each point takes.

use glam::DVec3;

use super::Waypoint;
use crate::budget::{Budget, Interrupted, Stop};
use crate::collision::{Collision, CollisionError, Liquid};
use crate::frame::Frame;
use crate::space::{Filter, Location, Snap, Space, Surface, TravelMode};

/// Heights closer than this are on the same floor.
pub(super) const FLOOR_GAP: f64 = 1.0;
/// A point further above the water than this is in the air.
const FREEBOARD: f64 = 10.0;

/// A map, as one request sees it.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    /// Where the walker moves.
    pub space: &'a dyn Space,
    /// The axes of the route and of every answer.
    pub frame: Frame,
    /// How far a point may be moved.
    pub snap: Snap,
    /// What may be crossed.
    pub filter: &'a Filter,
    /// How far the game's own server looks for ground, for a point that `snap` misses while that is the default.
    pub reach: Option<Snap>,
    /// It tells a route on open water, and a point that stands on real ground where the mesh is off.
    pub collision: Option<&'a Collision>,
}

impl<'a> Site<'a> {
    /// With the space's own snap, no further reach and no collision.
    pub fn new(space: &'a dyn Space, frame: Frame, filter: &'a Filter) -> Self {
        Self { space, frame, snap: space.default_snap(), filter, reach: None, collision: None }
    }

    /// Whether `point` is in water, or above it with no floor between.
    pub(super) fn is_on_water(&self, point: DVec3, budget: &mut Budget) -> Result<bool, Interrupted> {
        let floor = self.space.floor_under(point + DVec3::Y * FLOOR_GAP);
        let pool = match self.collision.map(|collision| collision.pool(point, budget)) {
            Some(Err(CollisionError::Interrupted(interrupted))) => return Err(interrupted),
            pool => pool.and_then(Result::ok).flatten().filter(|pool| pool.liquid == Liquid::Water),
        };
        Ok(match (pool, floor) {
            (Some(pool), _) if pool.level.is_some_and(|level| point.y > level + FREEBOARD) => false,
            (Some(pool), Some(floor)) => pool.covers(floor.height) || floor.surface == Surface::Water,
            (Some(_), None) => true,
            (None, floor) => floor.is_some_and(|floor| floor.surface == Surface::Water),
        })
    }

    /// Whether `point` is on the ground that the collision has.
    pub(super) fn stands_on_solid(&self, point: DVec3, budget: &mut Budget) -> Result<bool, Interrupted> {
        match self.collision.map(|collision| collision.probe(point + DVec3::Y * FLOOR_GAP, budget)) {
            Some(Err(CollisionError::Interrupted(interrupted))) => Err(interrupted),
            Some(Ok(probe)) => Ok(probe.ground.is_some_and(|ground| ground > point.y - FLOOR_GAP)),
            _ => Ok(false),
        }
    }

    pub(super) fn mode(&self) -> TravelMode {
        self.space.abilities().mode
    }

    /// The floor nearest in height to `point`, however far that is, among those that `from` can reach if it is given.
    pub(super) fn any_floor(
        &self,
        point: DVec3,
        from: Option<Location>,
        budget: &mut Budget,
    ) -> Result<Option<Location>, Stop> {
        self.space.snap(point, &Snap { ignore_height: true, ..self.snap }, self.filter, from, budget)
    }

    /// Where a straight move from `from` arrives at or above or below `to`, unless something is in the way.
    pub(super) fn straight_to(
        &self,
        from: Location,
        to: DVec3,
        budget: &mut Budget,
    ) -> Result<Option<DVec3>, Interrupted> {
        let ray = self.space.raycast(from, to, self.filter, budget)?;
        Ok(ray.normal.is_none().then_some(ray.end.point))
    }

    /// Snaps `point`. One of unknown height takes a floor that `previous` reaches, or else one that reaches `next`.
    pub(super) fn place(
        &self,
        point: &Waypoint,
        previous: Option<Location>,
        next: Option<&Waypoint>,
        budget: &mut Budget,
    ) -> Result<Option<Location>, Stop> {
        let mut position = self.frame.to_engine(point.position);
        if self.mode().is_volume() || (point.height_known && !self.snap.ignore_height) {
            return self.space.snap(position, &self.snap, self.filter, None, budget);
        }
        if let (false, Some(previous)) = (point.height_known, previous) {
            position.y = previous.point.y;
        }
        let Some(nearest) = self.any_floor(position, None, budget)? else { return Ok(None) };
        let mut floors = self.space.heights(nearest.point);
        // With a single floor there is nothing to choose, and a point behind a wall must stay behind it.
        if floors.len() < 2 {
            return Ok(Some(nearest));
        }
        if previous.is_some() {
            return Ok(self.any_floor(position, previous, budget)?.or(Some(nearest)));
        }
        let Some(next) = next else { return Ok(Some(nearest)) };
        let next_snap = Snap { ignore_height: self.snap.ignore_height || !next.height_known, ..self.snap };
        floors.sort_by(|a, b| (a - position.y).abs().total_cmp(&(b - position.y).abs()));
        for height in floors {
            let Some(floor) = self.any_floor(nearest.point.with_y(height), None, budget)? else { continue };
            let onward = self.frame.to_engine(next.position);
            if self.space.snap(onward, &next_snap, self.filter, Some(floor), budget)?.is_some() {
                return Ok(Some(floor));
            }
        }
        Ok(Some(nearest))
    }
}
