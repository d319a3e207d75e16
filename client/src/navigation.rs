//! The everyday calls, in `glam` vectors. Their other options are reached through [`Client::call`].

use futures_util::{Stream, StreamExt, TryStreamExt};
use glam::Vec3;

use crate::api::{self, FindPathRequest, PathOutcome, PointOutcome, path_result, stream_paths_response};
use crate::{Client, Code, Error};

/// The answer to a path query.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Path {
    /// How the query ended.
    pub outcome: PathOutcome,
    /// Empty unless the outcome is complete or partial.
    pub points: Vec<Vec3>,
    /// The 3D length of `points`.
    pub length: f32,
    /// Where the start was moved to, unless it is off the map.
    pub start: Option<Snapped>,
    /// Where the goal was moved to, unless it is off the map.
    pub goal: Option<Snapped>,
    /// The segments that are jumps, teleports or joints between layers.
    pub links: Vec<api::Link>,
    /// One for each segment, if the query set `with_surfaces`.
    pub surfaces: Vec<api::Surface>,
    /// Whether heights are measured from the terrain, because the map lacks terrain files.
    pub relative_heights: bool,
    /// Changes when the map does, which makes older paths stale.
    pub map_version: String,
}

/// Where a point was moved to.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Snapped {
    /// The usable point.
    pub point: Vec3,
    /// How far it is from the point that was given.
    pub distance: f32,
}

/// Where a straight move ends.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ray {
    /// The last usable point.
    pub point: Vec3,
    /// The normal of what was hit; `None` if the way is clear.
    pub normal: Option<Vec3>,
    /// How much of the way was covered, from 0 to 1.
    pub fraction: f32,
}

/// The answer to [`Client::random_points`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RandomPoints {
    /// Whether there are as many as were asked for.
    pub outcome: PointOutcome,
    /// Those that were found.
    pub points: Vec<Vec3>,
    /// Gives the same points again, as the `seed` of an [`api::FindRandomPointsRequest`].
    pub seed: u64,
}

impl From<api::FindPathResponse> for Path {
    fn from(reply: api::FindPathResponse) -> Self {
        Self {
            outcome: reply.outcome(),
            // One that a later release adds keeps its place.
            surfaces: reply.surfaces.iter().map(|&it| it.try_into().unwrap_or(api::Surface::Other)).collect(),
            points: vectors(reply.points),
            length: reply.length,
            start: snapped(reply.start),
            goal: snapped(reply.goal),
            links: reply.links,
            relative_heights: reply.relative_heights,
            map_version: reply.map_version,
        }
    }
}

impl Client {
    /// Finds one path. If there is none, the answer is still `Ok`, and its [`outcome`](Path::outcome) says why.
    pub async fn find_path(&self, query: FindPathRequest) -> Result<Path, Error> {
        self.call(query).await.map(Path::from)
    }

    /// Finds many paths in one call, which is several times cheaper than one call each. A bad query fails alone.
    ///
    /// The answers are in the order of `queries`.
    pub async fn find_paths(&self, queries: Vec<FindPathRequest>) -> Result<Vec<Result<Path, Error>>, Error> {
        let results = self.call(api::FindPathsRequest { queries }).await?.results;
        let path = |item: api::PathResult| match item.result {
            Some(path_result::Result::Path(path)) => Ok(path.into()),
            Some(path_result::Result::Error(error)) => Err(Error::from_item(error)),
            _ => Err(unreadable_item()),
        };
        Ok(results.into_iter().map(path).collect())
    }

    /// Finds paths as `queries` yields them, and answers in any order, each under the id that came with it.
    ///
    /// A stream stays on one replica. If it fails, open another and send the ids that are still unanswered.
    pub async fn stream_paths<Queries: Stream<Item = (u64, FindPathRequest)> + Send + 'static>(
        &self,
        queries: Queries,
    ) -> Result<impl Stream<Item = Result<(u64, Result<Path, Error>), Error>> + Send + Unpin + use<Queries>, Error>
    {
        self.open_paths(None, queries).await
    }

    /// As [`Client::stream_paths`], for queries that are all on `map`. It tells proxies so, by `x-waypost-map`.
    pub async fn stream_paths_on<Queries: Stream<Item = (u64, FindPathRequest)> + Send + 'static>(
        &self,
        map: &str,
        queries: Queries,
    ) -> Result<impl Stream<Item = Result<(u64, Result<Path, Error>), Error>> + Send + Unpin + use<Queries>, Error>
    {
        self.open_paths(Some(map), queries).await
    }

    async fn open_paths<Queries: Stream<Item = (u64, FindPathRequest)> + Send + 'static>(
        &self,
        map: Option<&str>,
        queries: Queries,
    ) -> Result<impl Stream<Item = Result<(u64, Result<Path, Error>), Error>> + Send + Unpin + use<Queries>, Error>
    {
        let items = queries.map(|(id, query)| api::StreamPathsRequest { id, query: Some(query) }).boxed();
        let replies = self.open("/waypost.v1.NavigationService/StreamPaths", map, items).await?;
        Ok(replies.boxed().map_ok(|api::StreamPathsResponse { id, result }| match result {
            Some(stream_paths_response::Result::Path(path)) => (id, Ok(path.into())),
            Some(stream_paths_response::Result::Error(error)) => (id, Err(Error::from_item(error))),
            _ => (id, Err(unreadable_item())),
        }))
    }

    /// The length of the path from `source` to each target, or the outcome that says why there is none.
    pub async fn distances(
        &self,
        map: &str,
        source: Vec3,
        targets: &[Vec3],
    ) -> Result<Vec<Result<f32, PathOutcome>>, Error> {
        let sources = vec![source.into()];
        let targets = targets.iter().map(|&target| target.into()).collect();
        let reply =
            self.call(api::ComputeDistancesRequest { map: map.into(), sources, targets, ..Default::default() }).await?;
        let entries = reply.rows.into_iter().flat_map(|row| row.entries);
        Ok(entries.map(|entry| entry.distance.ok_or(entry.outcome())).collect())
    }

    /// Moves a point onto the map; `None` if nothing usable is within the map's default snap.
    pub async fn nearest_point(&self, map: &str, point: Vec3) -> Result<Option<Snapped>, Error> {
        let request = api::FindNearestPointRequest { map: map.into(), point: Some(point.into()), ..Default::default() };
        Ok(snapped(self.call(request).await?.nearest))
    }

    /// Up to `count` points within `radius` of `center` that can be reached from it.
    pub async fn random_points(&self, map: &str, center: Vec3, radius: f32, count: u32) -> Result<RandomPoints, Error> {
        let map = map.into();
        let center = Some(center.into());
        let radius = Some(radius);
        let request =
            api::FindRandomPointsRequest { map, center, radius, count, reachable: true, ..Default::default() };
        let reply = self.call(request).await?;
        Ok(RandomPoints { outcome: reply.outcome(), seed: reply.seed, points: vectors(reply.points) })
    }

    /// Where a straight move from `start` to `goal` ends; `None` if the start is off the map.
    pub async fn raycast(&self, map: &str, start: Vec3, goal: Vec3) -> Result<Option<Ray>, Error> {
        let map = map.into();
        let start = Some(start.into());
        let goal = Some(goal.into());
        let reply = self.call(api::RaycastRequest { map, start, goal, ..Default::default() }).await?;
        Ok(reply.point.map(|point| Ray {
            point: point.into(),
            normal: reply.normal.map(Vec3::from),
            fraction: reply.fraction,
        }))
    }

    /// Where a move from `start` towards `goal` ends, sliding along walls; `None` if the start is off the map.
    pub async fn move_along_surface(&self, map: &str, start: Vec3, goal: Vec3) -> Result<Option<Vec3>, Error> {
        let map = map.into();
        let start = Some(start.into());
        let goal = Some(goal.into());
        let reply = self.call(api::MoveAlongSurfaceRequest { map, start, goal, ..Default::default() }).await?;
        Ok(reply.point.map(Vec3::from))
    }

    /// The height of every floor over or under `point`, lowest first.
    pub async fn heights(&self, map: &str, point: Vec3) -> Result<Vec<f32>, Error> {
        Ok(self.call(api::GetHeightsRequest { map: map.into(), point: Some(point.into()) }).await?.heights)
    }
}

fn vectors(points: Vec<api::Vec3>) -> Vec<Vec3> {
    points.into_iter().map(Vec3::from).collect()
}

fn snapped(snapped: Option<api::Snapped>) -> Option<Snapped> {
    snapped.and_then(|api::Snapped { point, distance }| Some(Snapped { point: point?.into(), distance }))
}

fn unreadable_item() -> Error {
    Error::new(Code::Internal, "the item has neither a path nor an error")
}
