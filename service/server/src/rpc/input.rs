//! Checking a request's fields, once, into the engine's types and frame.

use std::fmt::Display;
use std::num::NonZeroU32;

use glam::DVec3;
use waypost_engine::frame::{Frame, GameVec};
use waypost_engine::geometry::Bounds;
use waypost_engine::times::Times;
use waypost_proto::v1;

use crate::error::{Error, Reason, Result};
use crate::settings::Limits;

/// Reads the fields of one request. Every error names its field.
#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    pub(super) limits: &'a Limits,
    pub(super) frame: Frame,
}

impl Input<'_> {
    pub(super) fn point(&self, field: impl Display, point: Option<v1::Vec3>) -> Result<DVec3> {
        let point = glam::Vec3::from(required(&field, point)?).as_dvec3();
        if !point.is_finite() {
            return Err(Error::invalid(field, "must be finite"));
        }
        let limit = self.limits.coordinate;
        if point.abs().max_element() > limit.into() {
            return Err(Error::in_field(Reason::OverLimit, field, format_args!("has a coordinate beyond {limit}")));
        }
        Ok(self.frame.to_engine(GameVec(point)))
    }

    pub(super) fn optional_point(&self, field: impl Display, point: Option<v1::Vec3>) -> Result<Option<DVec3>> {
        point.map(|point| self.point(field, Some(point))).transpose()
    }

    pub(super) fn points(&self, field: impl Display, points: &[v1::Vec3]) -> Result<Vec<DVec3>> {
        each(points, |index, &point| self.point(format_args!("{field}[{index}]"), Some(point)))
    }

    pub(super) fn bounds(&self, field: impl Display, v1::Bounds { min, max }: v1::Bounds) -> Result<Bounds> {
        let (min, max) = (self.point(format_args!("{field}.min"), min)?, self.point(format_args!("{field}.max"), max)?);
        if min.cmpgt(max).any() {
            return Err(Error::invalid(format_args!("{field}.max"), "must be no lower than min on any axis"));
        }
        Ok(Bounds { min, max })
    }

    pub(super) fn times(&self, times: Option<v1::Times>) -> Result<Times> {
        let v1::Times { at_ms, step_ms } = times.unwrap_or_default();
        at_most("times.at_ms", at_ms.len(), self.limits.samples)?;
        let step = span("times.step_ms", step_ms.unwrap_or(100))?;
        Ok(if at_ms.is_empty() { Times::Every(step) } else { Times::At(at_ms) })
    }

    /// A radius or other reach. One that spans all allowed coordinates means the same as any larger, so it is capped.
    pub(super) fn reach(&self, field: impl Display, value: f32) -> Result<f64> {
        Ok(not_negative(field, value)?.min(self.longest_reach()))
    }

    pub(super) fn longest_reach(&self) -> f64 {
        4.0 * f64::from(self.limits.coordinate)
    }
}

pub(super) fn required<T>(field: impl Display, value: Option<T>) -> Result<T> {
    value.ok_or_else(|| Error::invalid(field, "is required"))
}

/// Reads each item of a repeated field, given its index.
pub(super) fn each<Item, T>(
    items: impl IntoIterator<Item = Item>,
    mut read: impl FnMut(usize, Item) -> Result<T>,
) -> Result<Vec<T>> {
    items.into_iter().enumerate().map(|(index, item)| read(index, item)).collect()
}

pub(super) fn span(field: impl Display, ms: u32) -> Result<NonZeroU32> {
    NonZeroU32::new(ms).ok_or_else(|| Error::invalid(field, "must be 1 or more"))
}

pub(super) fn positive(field: impl Display, value: f32) -> Result<f64> {
    if value.is_finite() && value > 0.0 {
        Ok(value.into())
    } else {
        Err(Error::invalid(field, format_args!("must be finite and above 0, but is {value}")))
    }
}

pub(super) fn not_negative(field: impl Display, value: f32) -> Result<f64> {
    if value.is_finite() && value >= 0.0 {
        Ok(value.into())
    } else {
        Err(Error::invalid(field, format_args!("must be finite and not negative, but is {value}")))
    }
}

pub(super) fn within(field: impl Display, value: f32, low: f32, high: f32) -> Result<f64> {
    if (low..=high).contains(&value) {
        Ok(value.into())
    } else {
        Err(Error::invalid(field, format_args!("must be from {low} to {high}, but is {value}")))
    }
}

pub(super) fn at_most(field: impl Display, count: usize, limit: u32) -> Result<()> {
    if count <= limit as usize {
        Ok(())
    } else {
        Err(Error::in_field(Reason::OverLimit, field, format_args!("comes to {count}, over the limit of {limit}")))
    }
}

/// The engine's value for an enum field, from a table of the values that a request may hold.
pub(super) fn choice<Wire: Into<i32> + Copy, T: Copy>(
    field: impl Display,
    value: i32,
    table: &[(Wire, T)],
) -> Result<T> {
    match table.iter().find(|(wire, _)| (*wire).into() == value) {
        Some(&(_, chosen)) => Ok(chosen),
        None if value == 0 => Err(Error::invalid(field, "is required")),
        None => Err(Error::invalid(field, format_args!("cannot be {value}"))),
    }
}

/// A table for [`choice`] between two enums whose values have the same names. The first is the default.
macro_rules! choices {
    ($wire:ty => $own:ty: $first:ident $($value:ident)*) => {
        &[(<$wire>::Unspecified, <$own>::$first), (<$wire>::$first, <$own>::$first), $((<$wire>::$value, <$own>::$value)),*]
    };
}
pub(super) use choices;

/// The caller's seed, or a fresh one that is small enough to survive a client whose numbers are doubles.
pub(super) fn seed(seed: Option<u64>) -> u64 {
    seed.unwrap_or_else(|| fastrand::u64(..1 << 53))
}
