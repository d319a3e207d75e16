//! `PlanDeckWalks` and `PlanDeckReturns`. Without a mesh they answer "stay", so that a bot keeps its stand.

use std::sync::Arc;

use metrics::counter;
use waypost_engine::deck::{Leaver, Pause, ReturnPlan, WalkPlan, Walker};
use waypost_engine::frame::Frame;
use waypost_engine::random;
use waypost_proto::v1::{self, ReturnDecision, WalkDecision};

use super::{Placement, read_tuning, stopped};
use crate::asset::Loaded;
use crate::catalog::Model;
use crate::error::{Reason, Result};
use crate::rpc::call::Call;
use crate::rpc::input::{self, Input};
use crate::sources::decks::DeckMesh;

/// Ids are logged.
const ID_BYTES: u32 = 128;

pub(in crate::rpc) async fn plan_walks(
    call: &Call<'_>,
    request: v1::PlanDeckWalksRequest,
) -> Result<v1::PlanDeckWalksResponse> {
    let (model, input) = find_model(call, &request.transport)?;
    let placement = Placement::read(input, request.pose, request.inputs_in_world)?;
    input::at_most("walkers", request.walkers.len(), call.limits().walkers)?;
    let walkers = input::each(&request.walkers, |index, walker| {
        input::at_most(format_args!("walkers[{index}].id"), walker.id.len(), ID_BYTES)?;
        let position = input.point(format_args!("walkers[{index}].position"), walker.position)?;
        let anchor = input.optional_point(format_args!("walkers[{index}].exit_anchor"), walker.exit_anchor)?;
        Ok(Walker {
            position: placement.to_model(position),
            exit_anchor: anchor.map(|anchor| placement.to_model(anchor)),
        })
    })?;
    input::at_most("occupied", request.occupied.len(), call.limits().route_points)?;
    let occupied: Vec<_> =
        input.points("occupied", &request.occupied)?.into_iter().map(|point| placement.to_model(point)).collect();
    let tuning = read_tuning(input, request.tuning)?;
    let seed = input::seed(request.seed);
    let pause = Pause { remaining_ms: request.pause_remaining_ms, lag_ms: request.lag_ms };

    let mut plans = Vec::new();
    let mut map_version = String::new();
    if let Some(mesh) = mesh_of(call, model).await? {
        map_version = mesh.version().to_owned();
        let plan = move |budget: &mut _| {
            mesh.deck
                .plan_walks(&walkers, &occupied, pause, &tuning, &mut random::seeded(seed), budget)
                .map_err(stopped)
        };
        plans = call.run(plan).await?;
    }
    let write = |(index, v1::DeckWalker { id, .. })| {
        let mut reply = v1::WalkPlan { id, stop_after_ms: pause.stop_after_ms(&tuning), ..Default::default() };
        let decision = match plans.as_slice().get::<usize>(index) {
            Some(WalkPlan::Walk { target, course, return_duration_ms }) => {
                reply.target = Some(placement.local(*target));
                (reply.points, reply.world_points) = placement.both(&course.points);
                (reply.duration_ms, reply.return_duration_ms) = (course.duration_ms, *return_duration_ms);
                let request_id = &call.info.id;
                let duration_ms = course.duration_ms;
                tracing::info!(%request_id, model = label(model), walker = reply.id, duration_ms, seed, "DECK_WALK");
                WalkDecision::Walk
            }
            Some(WalkPlan::NotPaused) => WalkDecision::StayNotPaused,
            Some(WalkPlan::NoTime) => WalkDecision::StayNoTime,
            Some(WalkPlan::Crowded) => WalkDecision::StayCrowded,
            Some(WalkPlan::NoReturn) => WalkDecision::StayNoReturn,
            Some(WalkPlan::OffDeck) => WalkDecision::StayOffDeck,
            None => WalkDecision::StayNoMesh,
        };
        count(model, "walk", decision.as_str_name());
        v1::WalkPlan { decision: decision.into(), ..reply }
    };
    Ok(v1::PlanDeckWalksResponse {
        plans: request.walkers.into_iter().enumerate().map(write).collect(),
        seed,
        map_version,
    })
}

pub(in crate::rpc) async fn plan_returns(
    call: &Call<'_>,
    request: v1::PlanDeckReturnsRequest,
) -> Result<v1::PlanDeckReturnsResponse> {
    let (model, input) = find_model(call, &request.transport)?;
    let placement = Placement::read(input, request.pose, request.inputs_in_world)?;
    input::at_most("walkers", request.walkers.len(), call.limits().walkers)?;
    let leavers = input::each(&request.walkers, |index, walker| {
        input::at_most(format_args!("walkers[{index}].id"), walker.id.len(), ID_BYTES)?;
        Ok(Leaver {
            position: placement.to_model(input.point(format_args!("walkers[{index}].position"), walker.position)?),
            exit_anchor: placement
                .to_model(input.point(format_args!("walkers[{index}].exit_anchor"), walker.exit_anchor)?),
            exit_duration_ms: walker.exit_duration_ms,
        })
    })?;
    let tuning = read_tuning(input, request.tuning)?;
    let pause = Pause { remaining_ms: request.pause_remaining_ms, lag_ms: request.lag_ms };

    let mut plans = Vec::new();
    let mut map_version = String::new();
    if let Some(mesh) = mesh_of(call, model).await? {
        map_version = mesh.version().to_owned();
        plans =
            call.run(move |budget| mesh.deck.plan_returns(&leavers, pause, &tuning, budget).map_err(stopped)).await?;
    }
    let write = |(index, v1::DeckLeaver { id, .. })| {
        let mut reply = v1::ReturnPlan { id, stop_after_ms: pause.stop_after_ms(&tuning), ..Default::default() };
        let decision = match plans.as_slice().get::<usize>(index) {
            Some(ReturnPlan::Walk(course)) => {
                (reply.points, reply.world_points) = placement.both(&course.points);
                reply.duration_ms = course.duration_ms;
                ReturnDecision::Walk
            }
            Some(ReturnPlan::AtAnchor) => ReturnDecision::AtAnchor,
            Some(ReturnPlan::NotPaused) => ReturnDecision::StayNotPaused,
            Some(ReturnPlan::NoTime) => ReturnDecision::StayNoTime,
            Some(ReturnPlan::NoPath) => ReturnDecision::StayNoPath,
            Some(ReturnPlan::OffDeck) => ReturnDecision::StayOffDeck,
            None => ReturnDecision::StayNoMesh,
        };
        count(model, "return", decision.as_str_name());
        v1::ReturnPlan { decision: decision.into(), ..reply }
    };
    Ok(v1::PlanDeckReturnsResponse { plans: request.walkers.into_iter().enumerate().map(write).collect(), map_version })
}

/// The request is still checked if its model is unknown.
fn find_model<'a>(call: &'a Call<'_>, transport: &str) -> Result<(Option<&'a Model>, Input<'a>)> {
    let model = unless_meshless(call.generation.transports.find(transport))?;
    Ok((model, call.input(model.map_or(Frame::ZUp, |model| model.frame))))
}

async fn mesh_of(call: &Call<'_>, model: Option<&Model>) -> Result<Option<Arc<Loaded<DeckMesh>>>> {
    match model {
        Some(model) => unless_meshless(call.load(&model.mesh).await),
        None => Ok(None),
    }
}

fn unless_meshless<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if matches!(error.reason, Reason::TransportNotFound | Reason::DataBroken) => Ok(None),
        result => result.map(Some),
    }
}

fn label(model: Option<&Model>) -> &str {
    model.map_or("unknown", |model| &model.name)
}

fn count(model: Option<&Model>, plan: &'static str, decision: &str) {
    let decision = decision.split_once("_DECISION_").map_or(decision, |(_, short)| short).to_lowercase();
    counter!("waypost_deck_decisions_total", "model" => label(model).to_owned(), "plan" => plan, "decision" => decision).increment(1);
}
