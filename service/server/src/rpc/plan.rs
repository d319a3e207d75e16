//! `PlanNavigation`: from a clicked name to a walk or a ride.

use std::sync::Arc;

use waypost_engine::budget::Budget;
use waypost_engine::frame::GameVec;
use waypost_engine::resolve::{Action, ForcedRide, Trip, Verdict};
use waypost_engine::times::Times;
use waypost_proto::v1;

use super::call::Call;
use super::journey::Journey;
use super::path::CheckedPath;
use super::resolve::{Places, Question, TablesInUse};
use super::{curves, input, output};
use crate::catalog::MapEntry;
use crate::error::Result;

/// As in the game's client: an NPC often stands behind a counter, or on ground that the map leaves out.
const SNAP_RADIUS: f64 = 10.0;
/// A path that ends further above or below its target than this is worth a remark.
const OTHER_FLOOR: f64 = 5.0;

pub(super) async fn plan(call: &Call<'_>, request: v1::PlanNavigationRequest) -> Result<v1::PlanNavigationResponse> {
    let (entry, input) = call.find_map(&request.map)?;
    let wants_journey = request.journey.then(|| request.filter.clone());
    let v1::PlanNavigationRequest { start, shape, snap, filter, allow_partial, stop_distance, mode, .. } = request;
    // The start stands in for the goal until the target is found.
    let walk = v1::FindPathRequest {
        start,
        goal: start,
        mode,
        shape,
        snap,
        filter,
        allow_partial,
        stop_distance,
        ..Default::default()
    };
    let mut walk = CheckedPath::read(input, walk)?;
    walk.options.snap_at_least(SNAP_RADIUS);
    let times = input.times(request.times)?;

    let in_use = TablesInUse::open(call, Some(entry)).await?;
    match ForcedRide::of(&in_use.tables(), request.task_id, request.forced) {
        Some(forced) => ride(call, entry, &in_use, forced, times).await,
        None => {
            let target = input::required("target", request.target)?;
            let target = Arc::new(Question::read(call, "target.", target)?);
            let mut reply = walk_to(call, entry, &in_use, target, walk).await?;
            if let Some((filter, (goal, is_height_known))) = wants_journey.zip(beyond_a_walk(call, &reply)) {
                let start = Some(v1::Place { map: request.map, position: start });
                let shape = if shape == i32::from(v1::PathShape::Direct) { 0 } else { shape };
                let asked =
                    v1::PlanJourneyRequest { start, goal: Some(goal), mode, shape, snap, filter, ..Default::default() };
                let mut journey = Journey::read(call, asked)?;
                journey.options.snap_at_least(SNAP_RADIUS);
                journey.is_goal_height_known = is_height_known;
                reply.journey = Some(Box::pin(journey.plan(call)).await?);
            }
            Ok(reply)
        }
    }
}

/// The target, and whether its height is known, if no walk reaches it and its map has something to travel on.
fn beyond_a_walk(call: &Call<'_>, reply: &v1::PlanNavigationResponse) -> Option<(v1::Place, bool)> {
    let is_beyond = matches!(reply.action(), v1::NavigationAction::OtherMap | v1::NavigationAction::NoPath);
    let target = reply.resolved.as_ref().filter(|_| is_beyond)?;
    call.generation.get(&target.map)?.map.default_spaces().next()?;
    Some((v1::Place { map: target.map.clone(), position: target.position }, target.height_known))
}

async fn ride(
    call: &Call<'_>,
    entry: &MapEntry,
    in_use: &TablesInUse<'_>,
    forced: ForcedRide,
    times: Times,
) -> Result<v1::PlanNavigationResponse> {
    let curves = curves::Curves::load(call, &entry.map).await?;
    let version = in_use.version([curves.version()]);
    let limit = call.limits().samples.into();
    call.run(move |budget| {
        let (verdict, ride) = forced.begin(curves.bank(), budget)?;
        let mut reply = reply(verdict, version.clone());
        if let (Some(task), Some(ride)) = (&forced.entry, ride) {
            reply.curve = Some(v1::ForcedCurve {
                global_id: task.global_id,
                speed: task.speed as f32,
                camera_pitch_radians: task.camera_pitch_radians as f32,
                face_along_curve: task.face_along_curve,
                model_path: task.model_path.clone(),
                duration_ms: ride.duration_ms(),
                samples: curves::samples(&ride.samples(&times, limit, budget)?),
            });
        }
        Ok(reply)
    })
    .await
}

async fn walk_to(
    call: &Call<'_>,
    entry: &MapEntry,
    in_use: &TablesInUse<'_>,
    target: Arc<Question>,
    mut walk: CheckedPath,
) -> Result<v1::PlanNavigationResponse> {
    let frame = entry.map.frame();
    let start = frame.to_game(walk.query.start);
    let question = target.clone();
    let tables = in_use.loaded.clone();
    let map = entry.found_name.clone();
    let limits = *call.limits();
    let find = move |budget: &mut Budget| {
        question.ask(&tables, |tables, lookup| {
            let trip = Trip::plan(tables, &map, start, lookup, budget)?;
            Ok((Places::of(&trip.resolved, &limits)?, trip.entrance))
        })
    };
    let (mut places, entrance) = call.run(find).await?;
    let resolved = in_use.settle(&mut places).await?;
    let trip = Trip::resume(target.key(), &entry.found_name, places.best(), entrance);

    let (mut found, mut goal) = (None, None);
    if let Some(query) = trip.path_query(walk.query, frame) {
        (walk.query, goal) = (query, Some(query.goal).filter(|_| !query.snap.ignore_height));
        let mut job = walk.on(call, &entry.map).await?;
        // Tables hold world heights, which say little about a floor's height above the terrain.
        if job.relative_heights() {
            job.ignore_height();
        }
        found = Some(call.run(move |budget| job.answer_with_outcome(budget)).await?);
    }
    let (path, outcome) = found.unzip();
    let used = path.iter().map(|path| &*path.map_version).chain([&*resolved.map_version]);
    let mut verdict = reply(trip.verdict(outcome), in_use.version(used));
    let absolute = path.as_ref().filter(|path| !path.relative_heights);
    if let Some((goal, snapped)) = goal.zip(absolute.and_then(|path| path.goal?.point)) {
        let rise = frame.to_engine(GameVec(glam::Vec3::from(snapped).as_dvec3())).y - goal.y;
        if rise.abs() > OTHER_FLOOR {
            let side = if rise > 0.0 { "above" } else { "below" };
            verdict.reason += &format!(", but the ground there is {:.0} {side} it", rise.abs());
        }
    }
    Ok(v1::PlanNavigationResponse {
        resolved: Some(resolved),
        path,
        entrance: trip.entrance.map(output::game),
        ..verdict
    })
}

fn reply(Verdict { action, reason }: Verdict, map_version: String) -> v1::PlanNavigationResponse {
    let action = match action {
        Action::AutoMove => v1::NavigationAction::AutoMove,
        Action::ForcedCurve => v1::NavigationAction::ForcedCurve,
        Action::GiveUpTask => v1::NavigationAction::GiveUpTask,
        Action::TargetNotFound => v1::NavigationAction::TargetNotFound,
        Action::NoPath => v1::NavigationAction::NoPath,
        Action::OtherMap => v1::NavigationAction::OtherMap,
    };
    v1::PlanNavigationResponse { action: action.into(), reason, map_version, ..Default::default() }
}
