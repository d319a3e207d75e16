//! Where a rider is at any elapsed time.

use glam::DVec3;
use rustc_hash::FxHashSet;

use super::segment::Segment;
use super::{Curve, CurveBank, CurveError, CurveId, NO_CURVE};
use crate::budget::Budget;
use crate::times::Times;

/// How time maps onto a curve.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pacing {
    /// As the game does: each segment takes its stored length over the speed, cut to whole milliseconds, and its
    /// parameter runs evenly, so the real speed varies.
    #[default]
    Original,
    /// Equal distances along the arc in equal times.
    ConstantSpeed,
}

/// How to ride.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RideOptions {
    /// Units a second, above 0.
    pub speed: f64,
    /// From the end to the start, facing that way. A chain is reversed as a whole.
    pub reverse: bool,
    /// Starts again at the end. An open curve jumps.
    pub looping: bool,
    /// Goes on to each next curve, until an id repeats or names no curve.
    pub follow_chain: bool,
    /// Keeps forward horizontal and up vertical.
    pub level: bool,
    /// How time maps onto the curve.
    pub pacing: Pacing,
}

impl RideOptions {
    /// One curve, forwards, once, as the game rides it.
    pub fn at_speed(speed: f64) -> Self {
        Self { speed, reverse: false, looping: false, follow_chain: false, level: false, pacing: Pacing::Original }
    }
}

/// The rider at one instant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    /// The elapsed time that was asked for.
    pub time_ms: u64,
    /// On the curve.
    pub position: DVec3,
    /// A unit vector.
    pub forward: DVec3,
    /// A unit vector, square to `forward`.
    pub up: DVec3,
    /// Whether the ride is over. A looping one is only if it has no duration.
    pub finished: bool,
}

/// A segment's place in a ride. Progress is milliseconds under the original pacing, and distance at constant speed.
#[derive(Clone, Copy, Debug)]
struct Leg<'a> {
    segment: &'a Segment,
    start: f64,
    end: f64,
}

/// A timed run along a curve or a chain.
#[derive(Clone, Debug)]
pub struct Ride<'a> {
    curve: &'a Curve,
    options: RideOptions,
    /// In riding order, and never empty.
    legs: Vec<Leg<'a>>,
    duration_ms: u32,
    length: f64,
}

impl<'a> Ride<'a> {
    /// Times a ride that begins with the curve `id`.
    pub fn new(
        bank: &'a CurveBank,
        id: CurveId,
        options: RideOptions,
        budget: &mut Budget,
    ) -> Result<Self, CurveError> {
        if !(options.speed.is_finite() && options.speed > 0.0) {
            return Err(CurveError::BadSpeed);
        }
        let curve = bank.get(id)?;
        let mut legs = Vec::with_capacity(curve.segments.len());
        let rest = if options.follow_chain { followers(bank, curve, budget)? } else { Vec::new() };
        for segment in [curve].into_iter().chain(rest).flat_map(|curve| &curve.segments) {
            budget.tick(1)?;
            legs.push(Leg { segment, start: 0.0, end: 0.0 });
        }
        if options.reverse {
            legs.reverse();
        }

        // The game works in single precision, which decides where a time is cut.
        let ms_per_unit = 1000.0 / options.speed as f32;
        let mut progress = 0.0;
        let mut length = 0.0;
        for leg in &mut legs {
            let stored = leg.segment.stored_length;
            let measured = leg.segment.bezier.length();
            let (span, distance) = match options.pacing {
                Pacing::Original => ((stored * ms_per_unit) as u64 as f64, stored.into()),
                Pacing::ConstantSpeed => (measured, measured),
            };
            (leg.start, leg.end) = (progress, progress + span);
            progress += span;
            length += distance;
        }
        let duration_ms = match options.pacing {
            Pacing::Original => progress,
            Pacing::ConstantSpeed => (length * 1000.0 / options.speed).round(),
        };
        let duration_ms = u32::try_from(duration_ms as u64).map_err(|_| CurveError::TooSlow)?;
        Ok(Self { curve, options, legs, duration_ms, length })
    }

    /// The curve that was asked for: the first of a chain, whichever way it is ridden.
    pub fn curve(&self) -> &'a Curve {
        self.curve
    }

    /// The time for one pass.
    pub fn duration_ms(&self) -> u32 {
        self.duration_ms
    }

    /// The length of one pass: as stored under the original pacing, and as measured at constant speed.
    pub fn length(&self) -> f64 {
        self.length
    }

    /// The rider at each of `times`, which may come to at most `limit` samples.
    pub fn samples(&self, times: &Times, limit: u64, budget: &mut Budget) -> Result<Vec<Sample>, CurveError> {
        let instants = times.instants(self.duration_ms.into(), limit)?;
        let mut samples = Vec::with_capacity(instants.len());
        for time_ms in instants {
            budget.tick(2)?;
            samples.push(self.sample(time_ms));
        }
        Ok(samples)
    }

    /// The rider at one elapsed time, at a cost that does not depend on it.
    pub fn sample(&self, time_ms: u64) -> Sample {
        let RideOptions { reverse, looping, level, .. } = self.options;
        let duration_ms = u64::from(self.duration_ms);
        let into_pass = if looping { time_ms.checked_rem(duration_ms) } else { Some(time_ms) };
        let riding = into_pass.filter(|&time_ms| time_ms < duration_ms).and_then(|time_ms| self.place(time_ms as f64));
        let (segment, u) = riding.unwrap_or((self.legs[self.legs.len() - 1].segment, if reverse { 0.0 } else { 1.0 }));
        let (forward, up) = segment.orientation(u, reverse, level);
        Sample { time_ms, position: segment.bezier.position(u), forward, up, finished: riding.is_none() }
    }

    /// The segment and its own parameter. A boundary belongs to the later segment, so empty ones are skipped.
    fn place(&self, time_ms: f64) -> Option<(&'a Segment, f64)> {
        let RideOptions { speed, reverse, pacing, .. } = self.options;
        let progress = match pacing {
            Pacing::Original => time_ms,
            Pacing::ConstantSpeed => time_ms * speed / 1000.0,
        };
        let leg = self.legs.get(self.legs.partition_point(|leg| leg.end <= progress))?;
        let from_head = if reverse { leg.end - progress } else { progress - leg.start };
        let u = match pacing {
            Pacing::Original => from_head / (leg.end - leg.start),
            Pacing::ConstantSpeed => leg.segment.bezier.parameter_at(from_head),
        };
        Some((leg.segment, u))
    }
}

/// The curves that come after `first` in its chain.
fn followers<'a>(bank: &'a CurveBank, first: &Curve, budget: &mut Budget) -> Result<Vec<&'a Curve>, CurveError> {
    let mut ends_chain = FxHashSet::from_iter([NO_CURVE, first.global_id]);
    let mut curves = Vec::new();
    let mut next = first.next_global_id;
    while ends_chain.insert(next)
        && let Some(curve) = bank.find(CurveId::Global(next))?
    {
        budget.tick(1)?;
        curves.push(curve);
        next = curve.next_global_id;
    }
    Ok(curves)
}
