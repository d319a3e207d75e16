//! `SampleCurve`.

use std::sync::Arc;

use waypost_engine::curve::{CurveBank, CurveError, CurveId, Pacing, Ride, RideOptions, Sample};
use waypost_engine::frame::Frame;
use waypost_proto::v1;
use waypost_proto::v1::sample_curve_request::Curve;

use super::call::{Call, OpenMap};
use super::input::choices;
use super::{input, output};
use crate::asset::{Loaded, Map};
use crate::error::{Error, Reason, Result};

const PACINGS: &[(v1::Pacing, Pacing)] = choices! { v1::Pacing => Pacing: Original ConstantSpeed };

pub(super) async fn sample(call: &Call<'_>, request: v1::SampleCurveRequest) -> Result<v1::SampleCurveResponse> {
    let (entry, input) = call.find_map(&request.map)?;
    let id = match request.curve {
        Some(Curve::GlobalId(id)) => CurveId::Global(id),
        Some(Curve::ObjectId(id)) => CurveId::Object(id),
        _ => return Err(Error::invalid("global_id or object_id", "is required")),
    };
    let options = RideOptions {
        speed: input::positive("speed", request.speed)?,
        reverse: request.reverse,
        looping: request.looping,
        follow_chain: request.follow_chain,
        level: request.level,
        pacing: input::choice("pacing", request.pacing, PACINGS)?,
    };
    let times = input.times(request.times)?;
    let limit = call.limits().samples.into();
    let bank = Curves::load(call, &entry.map).await?;
    call.run(move |budget| {
        let ride = Ride::new(bank.bank(), id, options, budget)?;
        Ok(v1::SampleCurveResponse {
            duration_ms: ride.duration_ms(),
            length: ride.length() as f32,
            action_name: ride.curve().action_name.clone(),
            next_global_id: ride.curve().next_global_id,
            samples: samples(&ride.samples(&times, limit, budget)?),
            map_version: bank.version().to_owned(),
        })
    })
    .await
}

/// A map's curves, of which it may have none.
pub(super) enum Curves {
    Some(Arc<Loaded<CurveBank>>),
    None(CurveBank, OpenMap),
}

impl Curves {
    pub(super) async fn load(call: &Call<'_>, map: &Map) -> Result<Self> {
        Ok(match &map.parts.curves {
            Some(curves) => Self::Some(call.load(curves).await?),
            None => Self::None(CurveBank::default(), call.open(map).await?),
        })
    }

    pub(super) fn bank(&self) -> &CurveBank {
        match self {
            Self::Some(bank) => bank,
            Self::None(empty, _) => empty,
        }
    }

    pub(super) fn version(&self) -> &str {
        match self {
            Self::Some(bank) => bank.version(),
            Self::None(_, open) => open.version(),
        }
    }
}

pub(super) fn samples(samples: &[Sample]) -> Vec<v1::CurveSample> {
    let stored = |vector| Some(output::point(Frame::YUp, vector));
    let sample = |sample: &Sample| v1::CurveSample {
        time_ms: sample.time_ms,
        position: stored(sample.position),
        forward: stored(sample.forward),
        up: stored(sample.up),
        finished: sample.finished,
    };
    samples.iter().map(sample).collect()
}

impl From<CurveError> for Error {
    fn from(error: CurveError) -> Self {
        match error {
            CurveError::NotFound { .. } => Self::new(Reason::CurveNotFound, error),
            CurveError::Damaged(_) => Self::new(Reason::DataBroken, error),
            CurveError::BadSpeed | CurveError::TooSlow => Self::invalid("speed", format_args!("will not do: {error}")),
            CurveError::TooManySamples(error) => error.into(),
            CurveError::Interrupted(interrupted) => interrupted.into(),
        }
    }
}
