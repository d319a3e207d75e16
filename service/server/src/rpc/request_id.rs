//! What ties log lines to a call.

use std::fmt;

use http::{HeaderMap, HeaderValue};

/// The caller's `x-request-id` if it is plain and short, or else one of ours.
#[derive(Clone, Debug)]
pub(crate) enum RequestId {
    Given(HeaderValue),
    Made(u64),
}

impl RequestId {
    pub(crate) const HEADER: &str = "x-request-id";

    pub(crate) fn of(headers: &HeaderMap) -> Self {
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_.:".contains(byte);
        let given =
            headers.get(Self::HEADER).filter(|id| (1..=64).contains(&id.len()) && id.as_bytes().iter().all(is_plain));
        given.map_or_else(Self::default, |id| Self::Given(id.clone()))
    }
}

impl Default for RequestId {
    fn default() -> Self {
        Self::Made(fastrand::u64(..))
    }
}

impl fmt::Display for RequestId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Given(id) => formatter.write_str(id.to_str().unwrap_or_default()),
            Self::Made(id) => write!(formatter, "{id:016x}"),
        }
    }
}
