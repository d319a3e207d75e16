//! `SamplePatrol` and `CheckPatrols`.

mod check;
mod page;
mod plans;
mod routes;

use std::sync::Arc;

pub(super) use check::check;
pub(crate) use plans::Plans;
use prost::Message;
use waypost_engine::collision::Collision;
use waypost_engine::patrol::{self, Pace, Patrol, PlanError, Site, Speed};
use waypost_engine::query::PathOutcome;
use waypost_engine::times::Times;
use waypost_proto::v1;
use waypost_proto::v1::sample_patrol_request::Source;
use xxhash_rust::xxh3::Xxh3;

use super::call::Call;
use super::travel::{Travel, TravelOptions};
use super::{input, output};
use crate::asset::{Ability, Loaded, Map};
use crate::data::combined_version;
use crate::error::{Error, Reason, Result};

pub(super) async fn sample(call: &Call<'_>, request: v1::SamplePatrolRequest) -> Result<v1::SamplePatrolResponse> {
    let (entry, input) = call.find_map(&request.map)?;
    let v1::SamplePatrolRequest { source, mode, snap, filter, .. } = request;
    // Everything that decides the legs, apart from the data.
    let legs = v1::SamplePatrolRequest { source, mode, snap, filter, ..Default::default() };
    let mut course_key = Xxh3::new();
    course_key.update(&legs.encode_to_vec());

    let options = TravelOptions::read(input, mode, snap, legs.filter)?;
    let speed = request.speed.map(|speed| input::positive("speed", speed)).transpose()?;
    let times = input.times(request.times)?;
    let limit = call.limits().samples.into();
    let highest = call.limits().coordinate as f32;
    let lift = request.height_offset.map(|lift| input::within("height_offset", lift, -highest, highest)).transpose()?;
    let (route, speed, book_version) = match legs.source {
        Some(Source::Patrol(name)) => {
            let (stored, book) = routes::find(call, &entry.map, &name).await?;
            (routes::usable(&stored)?, speed.map(Speed::Fixed), Some(book.version().to_owned()))
        }
        Some(Source::Route(route)) => (routes::read(input, route)?, speed.map(Speed::Fallback), None),
        _ => return Err(Error::invalid("patrol or route", "is required")),
    };
    let ground = Ground::load(call, &entry.map, options).await?;
    let travel = &ground.travel;
    let map_version = match book_version {
        Some(book) => combined_version([travel.version(), &book]),
        None => travel.version().to_owned(),
    };
    course_key.update(map_version.as_bytes());

    let course_key = course_key.digest128();
    let plans = call.app.plans.clone();
    let pace = Pace { speed: speed.unwrap_or_default(), seed: input::seed(request.seed) };
    let usual_lift = travel.map.game.creature_height_offset;
    call.run(move |budget| {
        let mut reply = v1::SamplePatrolResponse {
            outcome: output::path_outcome(PathOutcome::Complete),
            seed: pace.seed,
            relative_heights: ground.travel.relative_heights(),
            map_version: map_version.clone(),
            ..Default::default()
        };
        match plans.get(course_key, &route, &ground.site(), pace, budget) {
            Ok(patrol) => {
                let lift = lift.unwrap_or(if patrol.is_afloat() { 0.0 } else { usual_lift });
                reply.cycle_ms = patrol.cycle_ms();
                reply.samples = input::each(instants(&times, patrol.cycle_ms(), limit)?, |_, time_ms| {
                    budget.tick(2)?;
                    Ok(sample_at(&patrol, time_ms, lift))
                })?;
            }
            Err(PlanError::Blocked { outcome, from_number, to_number }) => {
                reply.outcome = output::path_outcome(outcome);
                reply.blocked_leg = Some(v1::LegReport { from_number, to_number, outcome: reply.outcome, length: 0.0 });
            }
            Err(PlanError::Interrupted(interrupted)) => return Err(interrupted.into()),
        }
        Ok(reply)
    })
    .await
}

/// The caller cannot know how long a cycle is, so a refusal says what would fit.
fn instants(times: &Times, cycle_ms: u64, limit: u64) -> Result<Vec<u64>> {
    times.instants(cycle_ms, limit).map_err(|excess| {
        let Times::Every(step_ms) = times else { return excess.into() };
        let fitting = (limit > 1).then(|| cycle_ms.div_ceil(limit - 1)).and_then(|step| u32::try_from(step).ok());
        let other_step = fitting.map_or(String::new(), |step| format!("a step_ms of at least {step}, or "));
        let fault = format_args!(
            "comes to {} samples, over the limit of {limit}, for a cycle of {cycle_ms} ms at a step of {step_ms} ms: \
             send {other_step}at_ms",
            excess.wanted
        );
        Error::in_field(Reason::OverLimit, "times", fault)
    })
}

/// A map, loaded for patrols.
struct Ground {
    travel: Travel,
    collision: Option<Arc<Loaded<Collision>>>,
}

impl Ground {
    async fn load(call: &Call<'_>, map: &Arc<Map>, options: TravelOptions) -> Result<Self> {
        let travel = options.on(call, map).await?;
        let collision = match map.collision(&[Ability::Liquids]) {
            Ok(collision) => match call.load(collision).await {
                Err(error) if error.reason == Reason::DataBroken => None,
                loaded => Some(loaded?),
            },
            Err(_) => None,
        };
        Ok(Self { travel, collision })
    }

    fn site(&self) -> Site<'_> {
        let Self { travel, collision } = self;
        let collision = collision.as_deref().map(|collision| &**collision).filter(|_| !travel.relative_heights());
        Site {
            space: travel.space(),
            frame: travel.frame(),
            snap: travel.snap,
            filter: &travel.filter,
            reach: travel.map.game.patrol_reach,
            collision,
        }
    }
}

fn sample_at(patrol: &Patrol, time_ms: u64, lift: f64) -> v1::PatrolSample {
    let patrol::Sample { position, forward, step, waiting, finished } = patrol.sample(time_ms, lift);
    let (position, forward) = (Some(output::game(position)), Some(output::game(forward)));
    v1::PatrolSample { time_ms, position, forward, step: step as u32, waiting, finished }
}
