//! `SimulateProjectile`. It has no map, so its points stay in the caller's axes.

use std::fmt::Display;

use waypost_engine::frame::{Frame, GameVec};
use waypost_engine::projectile::{
    self, Area, AreaShape, Body, Cluster, Ending, Mode, Movement, Projectile, TargetMode, Track, UpAxis, Volley,
    VolleyError,
};
use waypost_proto::v1;

use super::call::Call;
use super::input::{self, Input, choices};
use super::output;
use crate::error::{Error, Reason, Result};

const DEFAULT_TICK_MS: u32 = 16;
const MAX_PARAMETER: f32 = 1e6;

const MODES: &[(v1::ProjectileMode, Mode)] = choices! {
    v1::ProjectileMode => Mode: Linear Parabolic Missile Meteoric Helix Curved Accelerated OnTarget Link Random
};
const TARGET_MODES: &[(v1::TargetMode, TargetMode)] = choices! {
    v1::TargetMode => TargetMode: CasterToTarget TargetToCaster DescendOnTarget AscendFromTarget DescendOnCaster
    AscendFromCaster OnTarget OnCaster LinkCasterToTarget LinkTargetToCaster
};
const AREA_SHAPES: &[(v1::AreaShape, AreaShape)] = choices! { v1::AreaShape => AreaShape: Box Sphere Cylinder };
const UP_AXES: &[(v1::UpAxis, UpAxis)] = choices! { v1::UpAxis => UpAxis: Y Z };

pub(super) async fn simulate(
    call: &Call<'_>,
    request: v1::SimulateProjectileRequest,
) -> Result<v1::SimulateProjectileResponse> {
    let seed = input::seed(request.seed);
    let volley = read_volley(call.input(Frame::YUp), request)?;
    let limits =
        projectile::Limits { projectiles: call.limits().projectiles.into(), ticks: call.limits().samples.into() };
    call.run(move |budget| match projectile::simulate(&volley, seed, limits, budget) {
        Ok(flights) => {
            Ok(v1::SimulateProjectileResponse { projectiles: flights.iter().map(write_projectile).collect(), seed })
        }
        Err(VolleyError::Interrupted(interrupted)) => Err(interrupted.into()),
        Err(error @ VolleyError::NegativeParameter) => Err(Error::new(Reason::InvalidField, error)),
        Err(error @ (VolleyError::TooManyProjectiles(..) | VolleyError::TooManyTicks(..))) => {
            Err(Error::new(Reason::OverLimit, error))
        }
    })
    .await
}

fn read_volley(input: Input<'_>, request: v1::SimulateProjectileRequest) -> Result<Volley> {
    input::required("targets", request.targets.first())?;
    input::at_most("targets", request.targets.len(), input.limits.projectiles)?;
    let cluster = |v1::Cluster { count, interval_ms, every_member_hits }| Cluster {
        count: count.unwrap_or(1),
        interval_ms,
        every_member_hits,
    };
    Ok(Volley {
        mode: input::choice("mode", request.mode, MODES)?,
        source: read_body(input, "source", input::required("source", request.source)?)?,
        targets: input::each(request.targets, |index, target| {
            read_body(input, format_args!("targets[{index}]"), target)
        })?,
        fly_time_ms: request.fly_time_ms,
        parameter: request
            .parameter
            .map(|value| input::within("parameter", value, -MAX_PARAMETER, MAX_PARAMETER))
            .transpose()?,
        target_mode: input::choice("target_mode", request.target_mode, TARGET_MODES)?,
        cluster: request.cluster.map_or(Cluster::SINGLE, cluster),
        area: request.area.map(|area| read_area(input, area)).transpose()?,
        tick_ms: input::span("tick_ms", request.tick_ms.unwrap_or(DEFAULT_TICK_MS))?,
        up_axis: input::choice("up_axis", request.up_axis, UP_AXES)?,
    })
}

fn read_area(input: Input<'_>, area: v1::Area) -> Result<Area> {
    let half_extents = input.point("area.half_extents", area.half_extents)?;
    if half_extents.min_element() < 0.0 {
        return Err(Error::invalid("area.half_extents", "must not be negative"));
    }
    Ok(Area { shape: input::choice("area.shape", area.shape, AREA_SHAPES)?, half_extents: GameVec(half_extents) })
}

fn read_body(input: Input<'_>, field: impl Display, body: v1::Body) -> Result<Body> {
    let position = input.optional_point(format_args!("{field}.position"), body.position)?.map(GameVec);
    let velocity = input.optional_point(format_args!("{field}.velocity"), body.velocity)?.map(GameVec);
    let movement = if body.track.is_empty() {
        let position = input::required(format_args!("{field}.position"), position)?;
        Movement::Steady { position, velocity: velocity.unwrap_or_default() }
    } else if velocity.is_some() {
        return Err(Error::invalid(format_args!("{field}.velocity"), "cannot be given with a track"));
    } else {
        input::at_most(format_args!("{field}.track"), body.track.len(), input.limits.route_points)?;
        let later = input::each(&body.track, |index, point| {
            Ok((point.time_ms, GameVec(input.point(format_args!("{field}.track[{index}].position"), point.position)?)))
        })?;
        let at_the_cast = position.filter(|_| later[0].0 > 0).map(|position| (0, position));
        let track = Track::new(at_the_cast.into_iter().chain(later).collect());
        Movement::Track(track.map_err(|_| Error::invalid(format_args!("{field}.track"), "must have rising times"))?)
    };
    Ok(Body { movement, gone_at_ms: body.gone_at_ms })
}

fn write_projectile(flight: &Projectile) -> v1::Projectile {
    let sample = |sample: &projectile::Sample| v1::ProjectileSample {
        time_ms: sample.time_ms,
        position: Some(output::game(sample.position)),
        forward: Some(output::game(sample.forward)),
    };
    v1::Projectile {
        target: flight.target as u32,
        launch_ms: flight.launch_ms,
        hit: flight.ending == Ending::Hit,
        hit_ms: flight.end_ms,
        hit_position: Some(output::game(flight.end_position)),
        samples: flight.samples.iter().map(sample).collect(),
    }
}
