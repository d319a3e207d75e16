//! `StepFlight`.

use waypost_engine::budget::Budget;
use waypost_engine::space::TravelMode;
use waypost_engine::steering::{
    self, Agent, FlightError, FlightState, FlightStatus, Flown, Orders, Sample, Steps, Tuning,
};
use waypost_proto::v1;

use super::call::Call;
use super::input::{self, Input};
use super::output;
use super::travel::{Travel, TravelOptions};
use crate::error::{Error, Reason, Result};
use crate::work;

const DEFAULT_STEP_MS: u32 = 16;
const MAX_STEP_MS: u32 = 60_000;
/// A call for no more agents than this is as cheap as a single query.
const FEW_AGENTS: usize = 4;

pub(super) async fn step(call: &Call<'_>, request: v1::StepFlightRequest) -> Result<v1::StepFlightResponse> {
    let (entry, input) = call.find_map(&request.map)?;
    let step_ms = input::span("step_ms", request.step_ms.unwrap_or(DEFAULT_STEP_MS))?;
    input::at_most("step_ms", step_ms.get() as usize, MAX_STEP_MS)?;
    let steps = Steps { step_ms, count: request.steps.unwrap_or(1) };
    let count = request.agents.len();
    input::at_most("agents", count, call.limits().batch_queries)?;
    input::at_most("agents times steps", count.saturating_mul(steps.count as usize), call.limits().samples)?;
    let mut options = TravelOptions::read(input, request.mode, None, request.filter)?;
    if !options.mode.get_or_insert(TravelMode::Flight).is_volume() {
        return Err(Error::invalid("mode", "must be FLIGHT or SWIM"));
    }
    let travel = options.on(call, &entry.map).await?;
    let agents: Vec<_> = request.agents.into_iter().map(|agent| read_agent(input, agent, travel.version())).collect();

    let limits = *call.limits();
    let work = move |budget: &mut Budget| {
        let mut size = output::ReplySize::new(&limits);
        let flown = input::each(&agents, |_, agent| {
            budget.tick(8)?;
            let fly = |budget: &mut Budget| fly(&travel, agent.as_ref().map_err(Error::clone)?, steps, budget);
            match output::alone(work::guarded(budget, fly))? {
                Ok(flown) => size.add(flown).map(Ok),
                failed => Ok(failed),
            }
        })?;
        let reply = |flown: Result<_>| {
            flown
                .unwrap_or_else(|error| v1::FlownAgent { error: Some(output::item_error(error)), ..Default::default() })
        };
        Ok(v1::StepFlightResponse {
            agents: flown.into_iter().map(reply).collect(),
            map_version: travel.version().to_owned(),
        })
    };
    if count <= FEW_AGENTS { call.run(work).await } else { call.run_bulk(work).await }
}

fn fly(travel: &Travel, agent: &Agent, steps: Steps, budget: &mut Budget) -> Result<v1::FlownAgent> {
    match steering::fly(travel.space(), agent, steps, &travel.filter, budget) {
        Ok(flown) => Ok(write_agent(travel, flown)),
        Err(FlightError::Invalid { field, problem }) => Err(Error::in_field(Reason::InvalidField, field, problem)),
        Err(FlightError::Interrupted(interrupted)) => Err(interrupted.into()),
    }
}

fn read_agent(input: Input<'_>, agent: v1::FlightAgent, version: &str) -> Result<Agent> {
    let state = input::required("state", agent.state)?;
    let given = agent.tuning.unwrap_or_default();
    let default = Tuning::default();
    macro_rules! tuning {
        ($($field:ident)*) => { Tuning { $($field: given.$field.map_or(default.$field, f64::from)),* } };
    }
    Ok(Agent {
        stale: state.map_version != version,
        state: read_state(input, state)?,
        orders: Orders {
            destination: input.optional_point("destination", agent.destination)?,
            track_target: agent.track_target,
            direct: agent.direct,
            cancel: agent.cancel,
            face: input.optional_point("face", agent.face)?,
        },
        tuning: tuning! {
            speed acceleration deceleration reached_distance look_ahead_distance max_path_offset
            corridor_correction_rate max_turn_rate bank_amount max_bank_angle
        },
    })
}

fn read_state(input: Input<'_>, state: v1::FlightState) -> Result<FlightState> {
    input::at_most("state.path", state.path.len(), input.limits.route_points)?;
    let rotation = |v1::Quaternion { x, y, z, w }| glam::Quat::from_xyzw(x, y, z, w).as_dquat();
    let failure = (state.failure != 0).then(|| input::choice("state.failure", state.failure, output::PATH_OUTCOMES));
    Ok(FlightState {
        position: input.point("state.position", state.position)?,
        velocity: input.optional_point("state.velocity", state.velocity)?.unwrap_or_default(),
        orientation: input.frame.orientation_to_engine(state.orientation.map(rotation).unwrap_or_default()),
        bank: input.frame.handedness() * f64::from(state.bank),
        path: input.points("state.path", &state.path)?,
        path_position: input.optional_point("state.path_position", state.path_position)?,
        path_progress: state.path_progress.into(),
        path_speed: state.path_speed.into(),
        direct: state.direct,
        planned_target: input.optional_point("state.planned_target", state.planned_target)?,
        repath_cooldown_ms: state.repath_cooldown_ms,
        failure: failure.transpose()?,
    })
}

fn write_agent(travel: &Travel, flown: Flown) -> v1::FlownAgent {
    let point = |vector| output::point(travel.frame(), vector);
    let state = &flown.state;
    let [x, y, z, w] = travel.frame().orientation_to_game(state.orientation).as_quat().to_array();
    let failure = state.failure.map_or(0, output::path_outcome);
    let sample = |sample: &Sample| v1::FlightSample {
        time_ms: sample.time_ms,
        position: Some(point(sample.position)),
        forward: Some(point(sample.forward)),
        up: Some(point(sample.up)),
        path_position: Some(point(sample.path_position)),
    };
    v1::FlownAgent {
        state: Some(v1::FlightState {
            position: Some(point(state.position)),
            velocity: Some(point(state.velocity)),
            orientation: Some(v1::Quaternion { x, y, z, w }),
            bank: (travel.frame().handedness() * state.bank + 0.0) as f32,
            path: output::points(travel.frame(), &state.path),
            path_position: state.path_position.map(point),
            path_speed: state.path_speed as f32,
            planned_target: state.planned_target.map(point),
            repath_cooldown_ms: state.repath_cooldown_ms,
            map_version: travel.version().to_owned(),
            path_progress: state.path_progress as f32,
            direct: state.direct,
            failure,
        }),
        status: i32::from(match state.status() {
            FlightStatus::Idle => v1::FlightStatus::Idle,
            FlightStatus::Moving => v1::FlightStatus::Moving,
            FlightStatus::Failed => v1::FlightStatus::Failed,
        }),
        failure,
        approaching: flown.approaching,
        remaining_distance: flown.remaining_distance as f32,
        remaining_turn_angle: flown.remaining_turn_angle as f32,
        samples: flown.samples.iter().map(sample).collect(),
        error: None,
    }
}
