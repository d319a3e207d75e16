//! Sight, ground and liquid, in `glam` vectors.

use glam::Vec3;

use crate::{Client, Error, api};

/// What a sight line meets first.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// Where.
    pub point: Vec3,
    /// The unit normal there, facing the line's start.
    pub normal: Vec3,
    /// How much of the way that is, from 0 to 1.
    pub fraction: f32,
}

/// What is at, under and over one point.
pub type Probe = api::ProbeResult;

impl Client {
    /// What each line from a start to a goal hits first, or `None` where it is clear. Add eye heights to both ends.
    pub async fn check_sight(&self, map: &str, lines: &[(Vec3, Vec3)]) -> Result<Vec<Option<Hit>>, Error> {
        let line =
            |&(start, goal): &(Vec3, Vec3)| api::SightLine { start: Some(start.into()), goal: Some(goal.into()) };
        let request =
            api::CheckSightRequest { map: map.into(), lines: lines.iter().map(line).collect(), ..Default::default() };
        let hit = |api::SightResult { point, normal, fraction, .. }| {
            Some(Hit { point: point?.into(), normal: normal?.into(), fraction })
        };
        Ok(self.call(request).await?.results.into_iter().map(hit).collect())
    }

    /// The ground, the ceiling and the liquid at each point.
    pub async fn probe_points(&self, map: &str, points: &[Vec3]) -> Result<Vec<Probe>, Error> {
        let points = points.iter().map(|&point| point.into()).collect();
        Ok(self.call(api::ProbePointsRequest { map: map.into(), points }).await?.results)
    }
}
