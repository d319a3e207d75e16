//! Why a question could not be answered.

use tonic::Status;
use tonic_types::StatusExt;

use crate::api::ItemError;

/// The gRPC status codes that Waypost uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Code {
    /// The request, or the client's own configuration, is wrong. The message names the field.
    InvalidArgument,
    /// There is no such map, curve, patrol or transport.
    NotFound,
    /// The data is broken, or the map cannot honour an option.
    FailedPrecondition,
    /// The server is overloaded, and retries did not help.
    ResourceExhausted,
    /// The deadline passed.
    DeadlineExceeded,
    /// No server could be reached.
    Unavailable,
    /// The token or certificate is missing or wrong.
    Unauthenticated,
    /// The call needs an admin token.
    PermissionDenied,
    /// The server is older than this call.
    Unimplemented,
    /// A bug, or a code that Waypost does not use.
    Internal,
}

impl Code {
    /// Not a `From`, which would tie the public interface to one version of tonic.
    fn from_grpc(code: tonic::Code) -> Self {
        match code {
            tonic::Code::InvalidArgument | tonic::Code::OutOfRange => Self::InvalidArgument,
            tonic::Code::NotFound => Self::NotFound,
            tonic::Code::FailedPrecondition => Self::FailedPrecondition,
            tonic::Code::ResourceExhausted => Self::ResourceExhausted,
            tonic::Code::DeadlineExceeded => Self::DeadlineExceeded,
            // Waypost never cancels a call itself, so that code means a stream was reset on the way.
            tonic::Code::Unavailable | tonic::Code::Cancelled => Self::Unavailable,
            tonic::Code::Unauthenticated => Self::Unauthenticated,
            tonic::Code::PermissionDenied => Self::PermissionDenied,
            tonic::Code::Unimplemented => Self::Unimplemented,
            _ => Self::Internal,
        }
    }
}

/// A call, or one item of a batch or stream, that failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{code:?}: {message}")]
pub struct Error {
    code: Code,
    reason: Option<String>,
    message: String,
}

impl Error {
    /// The kind of failure.
    pub fn code(&self) -> Code {
        self.code
    }

    /// The server's fixed key for it, such as `MAP_NOT_FOUND`. `None` if it did not come from the server.
    pub fn reason(&self) -> Option<&str> {
        self.reason.as_deref()
    }

    /// For people: the field or file, and the cause.
    pub fn message(&self) -> &str {
        &self.message
    }

    pub(crate) fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, reason: None, message: message.into() }
    }

    /// The deepest cause is the one that says what happened, such as "connection refused".
    pub(crate) fn caused_by(code: Code, subject: &str, mut cause: &dyn std::error::Error) -> Self {
        while let Some(deeper) = cause.source() {
            cause = deeper;
        }
        Self::new(code, format!("{subject}: {cause}"))
    }

    pub(crate) fn from_status(status: &Status, endpoint: &str) -> Self {
        let reason = status.get_details_error_info().map(|info| info.reason);
        match std::error::Error::source(status) {
            // Only a status that the transport made has a source. It has several codes for a lost connection.
            Some(cause) => Self::caused_by(Code::Unavailable, endpoint, cause),
            // The connection ended in the middle of the reply.
            None if reason.is_none() && matches!(status.code(), tonic::Code::Unknown | tonic::Code::Internal) => {
                Self::new(Code::Unavailable, format!("{endpoint}: {}", status.message()))
            }
            None => Self { code: Code::from_grpc(status.code()), reason, message: status.message().to_owned() },
        }
    }

    pub(crate) fn from_item(ItemError { code, reason, message }: ItemError) -> Self {
        Self { code: Code::from_grpc(tonic::Code::from_i32(code)), reason: Some(reason), message }
    }

    /// Every call is safe to repeat, since the service keeps no state.
    pub(crate) fn is_worth_retrying(&self) -> bool {
        matches!(self.code, Code::Unavailable | Code::ResourceExhausted)
    }
}
