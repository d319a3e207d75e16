//! `DeckService`.

mod passengers;
mod placement;

pub(super) use passengers::{plan_returns, plan_walks};
use placement::Placement;
use waypost_engine::budget::Stop;
use waypost_engine::deck::Tuning;
use waypost_engine::query::PathOutcome;
use waypost_proto::v1;

use super::call::Call;
use super::input::{self, Input};
use super::output;
use super::travel::SnapOptions;
use crate::error::{Error, Reason, Result};

pub(super) async fn inspect(call: &Call<'_>, request: v1::InspectDeckRequest) -> Result<v1::InspectDeckResponse> {
    let model = call.generation.transports.find(&request.transport)?;
    let input = call.input(model.frame);
    let placement = Placement::read(input, request.pose, request.inputs_in_world)?;
    let stand = input.optional_point("stand", request.stand)?.map(|stand| placement.to_model(stand));
    let mesh = call.load(&model.mesh).await?;
    call.run_bulk(move |budget| {
        let found = mesh.deck.inspect(stand, budget).map_err(stopped)?;
        let probe = |probe: &waypost_engine::deck::Probe| v1::DeckProbe {
            position: Some(placement.local(probe.position)),
            reachable: probe.reachable,
            has_return: probe.has_return,
        };
        Ok(v1::InspectDeckResponse {
            polygon_count: found.polygon_count as u32,
            island_count: found.component_count as u32,
            area: found.area as f32,
            bounds: Some(output::bounds(placement.frame, found.bounds)),
            build_ms: mesh.build_ms,
            default_stand: Some(placement.local(found.default_stand)),
            probes: found.probes.iter().map(probe).collect(),
            stand: found.stand.map(|stand| placement.local(stand)),
            world_points: found.probes.iter().filter_map(|probe| placement.world(probe.position)).collect(),
            world_default_stand: placement.world(found.default_stand),
            map_version: mesh.version().to_owned(),
        })
    })
    .await
}

pub(super) async fn find_path(call: &Call<'_>, request: v1::FindDeckPathRequest) -> Result<v1::FindDeckPathResponse> {
    let model = call.generation.transports.find(&request.transport)?;
    let input = call.input(model.frame);
    let placement = Placement::read(input, request.pose, request.inputs_in_world)?;
    let start = placement.to_model(input.point("start", request.start)?);
    let goal = placement.to_model(input.point("goal", request.goal)?);
    let tuning = read_tuning(input, request.tuning)?;
    let mesh = call.load(&model.mesh).await?;
    call.run(move |budget| {
        let reply = |outcome| v1::FindDeckPathResponse {
            outcome: output::path_outcome(outcome),
            map_version: mesh.version().to_owned(),
            ..Default::default()
        };
        Ok(match mesh.deck.find_path(start, goal, &tuning, budget)? {
            Ok(course) => {
                let (points, world_points) = placement.both(&course.points);
                let length = course.length as f32;
                let duration_ms = course.duration_ms;
                v1::FindDeckPathResponse { points, world_points, length, duration_ms, ..reply(PathOutcome::Complete) }
            }
            Err(outcome) => reply(outcome),
        })
    })
    .await
}

fn read_tuning(input: Input<'_>, tuning: Option<v1::DeckTuning>) -> Result<Tuning> {
    let given = tuning.unwrap_or_default();
    let default = Tuning::default();
    let reach = |field, value: Option<f32>, default| value.map_or(Ok(default), |value| input.reach(field, value));
    Ok(Tuning {
        speed: given.speed.map_or(Ok(default.speed), |speed| input::positive("tuning.speed", speed))?,
        reserve_ms: given.reserve_ms.unwrap_or(default.reserve_ms),
        stop_margin_ms: given.stop_margin_ms.unwrap_or(default.stop_margin_ms),
        search_radius: reach("tuning.search_radius", given.search_radius, default.search_radius)?,
        spacing: reach("tuning.spacing", given.spacing, default.spacing)?,
        deck_height: reach("tuning.deck_height", given.deck_height, default.deck_height)?,
        snap: SnapOptions::read(input, "tuning.snap", given.snap)?.or(default.snap),
    })
}

/// These replies have no outcome that could say that the search gave up.
fn stopped(stop: Stop) -> Error {
    match stop {
        Stop::Exhausted => Error::new(Reason::OverLimit, "the deck needs more search expansions than the limits allow"),
        Stop::Interrupted(interrupted) => interrupted.into(),
    }
}
