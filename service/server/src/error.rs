//! Why a call cannot be answered, and how that is put on the wire.

use std::collections::HashMap;
use std::fmt::Display;

use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};
use waypost_engine::budget::Interrupted;
use waypost_engine::collision::CollisionError;
use waypost_engine::times::TooManySamples;
pub(crate) use waypost_proto::v1::ErrorReason as Reason;
use waypost_proto::v1::ItemError;

/// Status messages travel in headers, which peers limit to a few kilobytes.
const MESSAGE_CHARS: usize = 600;

fn code(reason: Reason) -> Code {
    match reason {
        Reason::InvalidField | Reason::OverLimit | Reason::ReplyTooLarge => Code::InvalidArgument,
        Reason::MapNotFound
        | Reason::CurveNotFound
        | Reason::TransportNotFound
        | Reason::PatrolNotFound
        | Reason::ZoneNotFound => Code::NotFound,
        Reason::DataBroken | Reason::ModeUnavailable | Reason::OptionUnsupported => Code::FailedPrecondition,
        Reason::Overloaded => Code::ResourceExhausted,
        Reason::DeadlineExceeded => Code::DeadlineExceeded,
        Reason::ShuttingDown => Code::Unavailable,
        Reason::Unauthenticated => Code::Unauthenticated,
        Reason::AdminOnly => Code::PermissionDenied,
        Reason::Internal => Code::Internal,
        // The schema's enum is open. A test keeps its values out of this arm.
        _ => Code::Unknown,
    }
}

/// A call, or one item of it, that cannot be answered.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Error {
    pub(crate) reason: Reason,
    message: String,
    /// The request's field that is at fault, if one is.
    field: Option<String>,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(reason: Reason, message: impl Display) -> Self {
        let mut message = message.to_string();
        if let Some((cut, _)) = message.char_indices().nth(MESSAGE_CHARS) {
            message.replace_range(cut.., "...");
        }
        Self { reason, message, field: None }
    }

    /// An error about one field. `fault` continues the sentence that the field's name starts.
    pub(crate) fn in_field(reason: Reason, field: impl Display, fault: impl Display) -> Self {
        Self { field: Some(field.to_string()), ..Self::new(reason, format_args!("{field} {fault}")) }
    }

    pub(crate) fn invalid(field: impl Display, fault: impl Display) -> Self {
        Self::in_field(Reason::InvalidField, field, fault)
    }

    /// For a panic, which the hook has logged and counted.
    pub(crate) fn internal() -> Self {
        Self::new(Reason::Internal, "the server hit a bug, which is in its log")
    }

    /// For a caller that left before its request had arrived.
    pub(crate) fn abandoned() -> Status {
        Status::cancelled("the call ended before its request had arrived")
    }

    /// Restates a refusal that tonic made by itself, which unlike ours has no details. It calls a caller's mistakes
    /// `INTERNAL`, which here means a bug and fires an alert.
    pub(crate) fn of_transport(status: &Status, message_bytes: u32) -> Option<Status> {
        let is_cut_short =
            ["Missing request message", "Unexpected EOF"].iter().any(|text| status.message().starts_with(text));
        let error = match status.code() {
            _ if !status.details().is_empty() => return None,
            Code::Internal if is_cut_short => return Some(Self::abandoned()),
            Code::Internal => Self::new(Reason::InvalidField, status.message()),
            Code::OutOfRange | Code::ResourceExhausted => {
                Self::new(Reason::OverLimit, format_args!("the request is over the limit of {message_bytes} bytes"))
            }
            _ => return None,
        };
        Some(error.into())
    }

    /// An unknown name, with the known ones that it resembles.
    pub(crate) fn not_found<'a>(reason: Reason, noun: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Self {
        let name: String = name.chars().take(64).collect();
        let lower = name.to_lowercase();
        let mut near: Vec<_> = known
            .map(|known| (strsim::jaro_winkler(&lower, &known.to_lowercase()), known))
            .filter(|&(likeness, _)| likeness > 0.75)
            .collect();
        near.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
        let near: Vec<_> = near.iter().take(3).map(|(_, known)| format!("{known:?}")).collect();
        let hint = if near.is_empty() { String::new() } else { format!("; did you mean {}?", near.join(" or ")) };
        Self::new(reason, format_args!("there is no {noun} {name:?}{hint}"))
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<Interrupted> for Error {
    fn from(_: Interrupted) -> Self {
        Self::new(Reason::DeadlineExceeded, "the deadline passed before the answer was ready")
    }
}

impl From<CollisionError> for Error {
    fn from(error: CollisionError) -> Self {
        match error {
            CollisionError::Interrupted(interrupted) => interrupted.into(),
            CollisionError::Damaged(damage) => Self::new(Reason::DataBroken, damage),
        }
    }
}

impl From<TooManySamples> for Error {
    fn from(TooManySamples { wanted, limit }: TooManySamples) -> Self {
        Self::in_field(Reason::OverLimit, "times", format_args!("comes to {wanted} samples, over the limit of {limit}"))
    }
}

impl From<Error> for Status {
    fn from(Error { reason, message, field }: Error) -> Self {
        let code = code(reason);
        let metadata: HashMap<_, _> = field.iter().map(|field| ("field".to_owned(), field.clone())).collect();
        let mut details = ErrorDetails::with_error_info(reason.key(), waypost_proto::ERROR_DOMAIN, metadata);
        if let (Code::InvalidArgument, Some(field)) = (code, field) {
            details.add_bad_request_violation(field, &message);
        }
        Self::with_error_details(code, message, details)
    }
}

impl From<Error> for ItemError {
    fn from(Error { reason, message, .. }: Error) -> Self {
        Self { code: code(reason) as i32, reason: reason.key().to_owned(), message }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_reason_in_the_schema_is_sent_as_its_name_with_a_code() {
        let schema = prost_reflect::DescriptorPool::decode(waypost_proto::SCHEMA).unwrap();
        for value in schema.get_enum_by_name("waypost.v1.ErrorReason").unwrap().values().skip(1) {
            let error = Error::new(Reason::try_from(value.number()).unwrap(), "");
            let (status, item) = (Status::from(error.clone()), ItemError::from(error.clone()));
            assert_eq!(format!("ERROR_REASON_{}", item.reason), value.name());
            assert_eq!(status.get_details_error_info().unwrap().reason, item.reason);
            assert_eq!(Reason::from_key(&item.reason), Some(error.reason));
            assert_ne!(status.code(), Code::Unknown, "{}", value.name());
        }
    }

    #[test]
    fn an_unknown_name_suggests_only_near_ones() {
        let message = |name| Error::not_found(Reason::MapNotFound, "map", name, ["world", "a02"].into_iter()).message;
        assert_eq!(message("Wrold"), r#"there is no map "Wrold"; did you mean "world"?"#);
        assert_eq!(message("zzz"), r#"there is no map "zzz""#);
        assert!(message(&"é".repeat(1_000_000)).len() < 200);
    }
}
