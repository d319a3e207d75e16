//! `FindPath`, in steps that its batch and stream forms share.

mod batch;
mod stream;

use std::sync::Arc;

pub(super) use batch::find_batch;
use glam::DVec3;
pub(super) use stream::find_streamed;
use waypost_engine::budget::Budget;
use waypost_engine::collision::Collision;
use waypost_engine::query::{self, Path, PathOutcome, PathQuery, PathShape};
use waypost_engine::space::Snap;
use waypost_proto::v1;

use super::call::{Call, OpenMap};
use super::input::{self, Input, choices};
use super::output;
use super::travel::{self, Travel, TravelOptions};
use crate::asset::{Ability, Loaded, Map};
use crate::error::Result;

pub(super) const SHAPES: &[(v1::PathShape, PathShape)] =
    choices! { v1::PathShape => PathShape: Straight Grid Surface Smooth Direct };

/// Tags and lengths around one item of a batch or a stream.
const FRAMING_BYTES: usize = 12;

/// Stands in until the map's default is known.
const NO_SNAP: Snap = Snap { radius: 0.0, height: 0.0, ignore_height: false };

pub(super) async fn find(call: &Call<'_>, request: v1::FindPathRequest) -> Result<v1::FindPathResponse> {
    let (entry, input) = call.find_map(&request.map)?;
    let checked = CheckedPath::read(input, request)?;
    let job = checked.on(call, &entry.map).await?;
    call.run(move |budget| job.answer(budget)).await
}

fn read_ends(input: Input<'_>, start: Option<v1::Vec3>, goal: Option<v1::Vec3>) -> Result<[DVec3; 2]> {
    Ok([input.point("start", start)?, input.point("goal", goal)?])
}

/// A valid query, waiting for its map.
pub(super) struct CheckedPath {
    /// Its snap is not yet the real one, except that it may ask for heights to be ignored.
    pub(super) query: PathQuery,
    pub(super) options: TravelOptions,
    /// Set only where it is used.
    pub(super) eye_height: Option<f64>,
}

impl CheckedPath {
    pub(super) fn read(input: Input<'_>, request: v1::FindPathRequest) -> Result<Self> {
        let [start, goal] = read_ends(input, request.start, request.goal)?;
        let query = PathQuery {
            shape: input::choice("shape", request.shape, SHAPES)?,
            allow_partial: request.allow_partial,
            stop_distance: input::not_negative("stop_distance", request.stop_distance)?,
            stop_needs_sight: request.stop_needs_sight,
            max_length: request.max_length.map(|leash| input::not_negative("max_length", leash)).transpose()?,
            with_surfaces: request.with_surfaces,
            ..PathQuery::new(start, goal, NO_SNAP)
        };
        let eye_height = request.eye_height.map(|height| input.reach("eye_height", height)).transpose()?;
        Ok(Self {
            query,
            eye_height: eye_height.filter(|_| query.stop_needs_sight),
            options: TravelOptions::read(input, request.mode, request.snap, request.filter)?,
        })
    }

    /// Loads what it needs of `map`.
    pub(super) async fn on(self, call: &Call<'_>, map: &Arc<Map>) -> Result<PathJob> {
        if self.query.shape == PathShape::Direct {
            if self.query.with_surfaces {
                return Err(travel::unsupported(map, "with_surfaces", "DIRECT does not look at the map"));
            }
            // Boxed, because it is rare and would make every call's future larger.
            return Ok(PathJob::Direct(map.clone(), Box::pin(call.open(map)).await?, self.query));
        }
        let sight = match self.eye_height {
            Some(height) => Some((Box::pin(call.load(map.collision(&[Ability::Sight])?)).await?, height)),
            None => None,
        };
        let travel = self.options.on(call, map).await?;
        let abilities = travel.space().abilities();
        let snap = Snap { ignore_height: travel.snap.ignore_height || self.query.snap.ignore_height, ..travel.snap };
        match self.query.shape {
            PathShape::Grid if !abilities.grid_lines => {
                Err(travel::unsupported(&travel.map, "shape", "GRID needs a ground grid"))
            }
            PathShape::Surface if abilities.mode.is_volume() => {
                Err(travel::unsupported(&travel.map, "shape", "SURFACE needs ground"))
            }
            _ if self.query.with_surfaces && abilities.mode.is_volume() => {
                Err(travel::unsupported(&travel.map, "with_surfaces", "flight has no ground"))
            }
            _ => Ok(PathJob::Search(PathQuery { snap, ..self.query }, travel, sight)),
        }
    }
}

/// A query that is ready to run.
#[allow(clippy::large_enum_variant, reason = "the large variant is the usual one")]
pub(super) enum PathJob {
    Direct(Arc<Map>, OpenMap, PathQuery),
    /// With the solids and the eye height, if the goal must be in true sight.
    Search(PathQuery, Travel, Option<(Arc<Loaded<Collision>>, f64)>),
}

impl PathJob {
    pub(super) fn relative_heights(&self) -> bool {
        match self {
            Self::Direct(_, open, _) => open.relative_heights(),
            Self::Search(_, travel, _) => travel.relative_heights(),
        }
    }

    fn set_ends(&mut self, ends: [DVec3; 2]) {
        let (Self::Direct(_, _, query) | Self::Search(query, ..)) = self;
        [query.start, query.goal] = ends;
    }

    /// Lets the ends snap to a floor at any height.
    pub(super) fn ignore_height(&mut self) {
        let (Self::Direct(_, _, query) | Self::Search(query, ..)) = self;
        query.snap.ignore_height = true;
    }

    pub(super) fn answer(&self, budget: &mut Budget) -> Result<v1::FindPathResponse> {
        Ok(self.answer_with_outcome(budget)?.0)
    }

    pub(super) fn answer_with_outcome(&self, budget: &mut Budget) -> Result<(v1::FindPathResponse, PathOutcome)> {
        let (map, version, query, path) = match self {
            Self::Direct(map, open, query) => (map, open.version(), query, Path::direct(query)),
            Self::Search(query, travel, sight) => {
                let (space, filter) = (travel.space(), &travel.filter);
                let path = match sight {
                    Some((collision, eye)) => {
                        query::find_path_by_sight(space, query, filter, (collision, *eye), budget)?
                    }
                    None => query::find_path(space, query, filter, budget)?,
                };
                (&travel.map, travel.version(), query, path)
            }
        };
        // Nothing below can be interrupted, so a query that is started twice is counted once.
        map.outcomes()[path.outcome as usize].increment(1);
        let link = |link: &waypost_engine::space::Link| v1::Link {
            segment: link.segment as u32,
            surface: output::choice(link.surface, travel::SURFACES),
        };
        let reply = v1::FindPathResponse {
            outcome: output::path_outcome(path.outcome),
            points: output::points(map.frame(), &path.points),
            length: path.length as f32,
            start: path.start.map(|moved| output::snapped(map.frame(), query.start, moved)),
            goal: path.goal.map(|moved| output::snapped(map.frame(), query.goal, moved)),
            links: path.links.iter().map(link).collect(),
            surfaces: path.surfaces.iter().map(|&surface| output::choice(surface, travel::SURFACES)).collect(),
            relative_heights: self.relative_heights(),
            map_version: version.to_owned(),
        };
        Ok((reply, path.outcome))
    }
}
