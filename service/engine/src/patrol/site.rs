//! The map that a route is walked on, and which of its floors each point takes.

use glam::DVec3;

use super::Waypoint;
use crate::budget::{Budget, Interrupted, Stop};
use crate::frame::Frame;
use crate::space::{Filter, Location, Snap, Space, TravelMode};

/// Heights closer than this are on the same floor.
pub(super) const FLOOR_GAP: f64 = 1.0;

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
}

impl Site<'_> {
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
