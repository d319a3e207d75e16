//! The calls about single points: nearest, random, rays, sliding and heights.

use glam::DVec3;
use waypost_engine::budget::{Budget, Stop};
use waypost_engine::query::{self, RandomPoints, RandomQuery};
use waypost_engine::random;
use waypost_engine::space::{Location, Ring, TravelMode};
use waypost_proto::v1::{self, PointOutcome};

use super::call::Call;
use super::input::{self, Input};
use super::output;
use super::travel::{Travel, TravelOptions};
use crate::error::{Error, Result};

/// A call for no more random points than this is as cheap as a single query.
const FEW_POINTS: usize = 64;

/// A snapped point, or the outcome that says why there is none.
type Snapped = std::result::Result<Location, PointOutcome>;

fn snap(travel: &Travel, point: DVec3, reachable_from: Option<Location>, budget: &mut Budget) -> Result<Snapped> {
    match travel.space().snap(point, &travel.snap, &travel.filter, reachable_from, budget) {
        Ok(found) => Ok(found.ok_or(PointOutcome::OffMap)),
        Err(Stop::Exhausted) => Ok(Err(PointOutcome::BudgetExceeded)),
        Err(Stop::Interrupted(interrupted)) => Err(interrupted.into()),
    }
}

fn outcome(snapped: Snapped) -> i32 {
    snapped.err().unwrap_or(PointOutcome::Found).into()
}

pub(super) async fn nearest(
    call: &Call<'_>,
    request: v1::FindNearestPointRequest,
) -> Result<v1::FindNearestPointResponse> {
    let (entry, input) = call.find_map(&request.map)?;
    let point = input.point("point", request.point)?;
    let from = input.optional_point("reachable_from", request.reachable_from)?;
    let options = TravelOptions::read(input, request.mode, request.snap, request.filter)?;
    let travel = options.on(call, &entry.map).await?;
    call.run(move |budget| {
        let found = match from.map(|from| snap(&travel, from, None, budget)).transpose()?.transpose() {
            Ok(from) => snap(&travel, point, from, budget)?,
            Err(outcome) => Err(outcome),
        };
        Ok(v1::FindNearestPointResponse {
            outcome: outcome(found),
            nearest: found.ok().map(|found| output::snapped(travel.frame(), point, found.point)),
            relative_heights: travel.relative_heights(),
            map_version: travel.version().to_owned(),
        })
    })
    .await
}

pub(super) async fn random(
    call: &Call<'_>,
    request: v1::FindRandomPointsRequest,
) -> Result<v1::FindRandomPointsResponse> {
    let (entry, input) = call.find_map(&request.map)?;
    let count = request.count.max(1) as usize;
    input::at_most("count", count, call.limits().random_points)?;
    let ring = read_ring(input, &request)?;
    let spacing = input.reach("spacing", request.spacing)?;
    let seed = input::seed(request.seed);
    let options = TravelOptions::read(input, request.mode, request.snap, request.filter)?;
    let travel = options.on(call, &entry.map).await?;
    let attempts = call.limits().random_attempts as usize;
    let query = RandomQuery { ring, reachable: request.reachable, snap: travel.snap, count, attempts, spacing };

    let work = move |budget: &mut Budget| {
        let drawn = query::random_points(travel.space(), &query, &travel.filter, &mut random::seeded(seed), budget)?;
        let (outcome, points) = match drawn {
            RandomPoints::Drawn(points) if points.len() == count => (PointOutcome::Found, points),
            RandomPoints::Drawn(points) => (PointOutcome::NotEnough, points),
            RandomPoints::OffMap => (PointOutcome::OffMap, Vec::new()),
        };
        Ok(v1::FindRandomPointsResponse {
            outcome: outcome.into(),
            points: output::points(travel.frame(), &points),
            seed,
            relative_heights: travel.relative_heights(),
            map_version: travel.version().to_owned(),
        })
    };
    if count <= FEW_POINTS { call.run(work).await } else { call.run_bulk(work).await }
}

fn read_ring(input: Input<'_>, request: &v1::FindRandomPointsRequest) -> Result<Option<Ring>> {
    let radius = request.radius.map(|radius| input.reach("radius", radius)).transpose()?;
    let min_radius = input.reach("min_radius", request.min_radius)?;
    if radius.is_some_and(|radius| min_radius > radius) {
        return Err(Error::invalid("min_radius", "must be no more than radius"));
    }
    match input.optional_point("center", request.center)? {
        Some(center) => Ok(Some(Ring { center, min_radius, radius: radius.unwrap_or(input.longest_reach()) })),
        None if radius.is_some() || min_radius > 0.0 || request.reachable => {
            Err(Error::invalid("center", "is required with radius, min_radius or reachable"))
        }
        None => Ok(None),
    }
}

pub(super) async fn raycast(call: &Call<'_>, request: v1::RaycastRequest) -> Result<v1::RaycastResponse> {
    let (entry, input) = call.find_map(&request.map)?;
    let (start, goal) = (input.point("start", request.start)?, input.point("goal", request.goal)?);
    let options = TravelOptions::read(input, request.mode, request.snap, request.filter)?;
    let travel = options.on(call, &entry.map).await?;
    call.run(move |budget| {
        let space = travel.space();
        let start = snap(&travel, start, None, budget)?;
        let ray = start.ok().map(|start| space.raycast(start, goal, &travel.filter, budget)).transpose()?;
        let normal = ray.and_then(|ray| ray.normal);
        Ok(v1::RaycastResponse {
            outcome: outcome(start),
            hit: normal.is_some(),
            point: ray.map(|ray| output::point(travel.frame(), ray.end.point)),
            normal: normal.map(|normal| output::point(travel.frame(), normal)),
            fraction: ray.map_or(0.0, |ray| ray.fraction as f32),
            relative_heights: travel.relative_heights(),
            map_version: travel.version().to_owned(),
        })
    })
    .await
}

pub(super) async fn slide(
    call: &Call<'_>,
    request: v1::MoveAlongSurfaceRequest,
) -> Result<v1::MoveAlongSurfaceResponse> {
    let (entry, input) = call.find_map(&request.map)?;
    let (start, goal) = (input.point("start", request.start)?, input.point("goal", request.goal)?);
    let options = TravelOptions::read(input, v1::TravelMode::Ground.into(), request.snap, request.filter)?;
    let travel = options.on(call, &entry.map).await?;
    call.run(move |budget| {
        let space = travel.space();
        let start = snap(&travel, start, None, budget)?;
        let end = start.ok().map(|start| space.slide(start, goal, &travel.filter, budget)).transpose()?;
        Ok(v1::MoveAlongSurfaceResponse {
            outcome: outcome(start),
            point: end.map(|end| output::point(travel.frame(), end.point)),
            relative_heights: travel.relative_heights(),
            map_version: travel.version().to_owned(),
        })
    })
    .await
}

pub(super) async fn heights(call: &Call<'_>, request: v1::GetHeightsRequest) -> Result<v1::GetHeightsResponse> {
    let (entry, input) = call.find_map(&request.map)?;
    let point = input.point("point", request.point)?;
    let ground = call.space(&entry.map, Some(TravelMode::Ground)).await?;
    Ok(v1::GetHeightsResponse {
        heights: ground.space.heights(point).into_iter().map(|height| height as f32).collect(),
        relative_heights: ground.relative_heights,
        map_version: ground.version().to_owned(),
    })
}
