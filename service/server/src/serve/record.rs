//! The record of one call: when it must end, and how it did.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use http::{HeaderMap, Response};
use http_body::Frame;
use tonic::body::Body;
use tonic::{Code, Status};

use super::call_metrics::Method;
use crate::error::Error;
use crate::rpc::RequestId;
use crate::work::Permit;

/// tonic's own timer answers `CANCELLED`, so ours ends a call first: by a tenth of its time, up to this.
const DEADLINE_LEAD: Duration = Duration::from_millis(5);

/// One call, counted and logged when it is dropped, however it ended.
pub(super) struct Record {
    method: Arc<Method>,
    pub(super) id: RequestId,
    began: Instant,
    pub(super) deadline: Option<Instant>,
    /// `None` if the caller went away first.
    status: Option<Status>,
    pub(super) permit: Option<Permit>,
    /// For a large reply.
    memory: Option<Arc<Permit>>,
}

impl Record {
    pub(super) fn start(method: Arc<Method>, headers: &HeaderMap) -> Self {
        method.start();
        let began = Instant::now();
        let deadline =
            timeout_in(headers).and_then(|timeout| began.checked_add(timeout - (timeout / 10).min(DEADLINE_LEAD)));
        Self { method, id: RequestId::of(headers), began, deadline, status: None, permit: None, memory: None }
    }

    /// A status is in the headers if the call failed at once, and otherwise in the trailers.
    fn note(&mut self, headers: &HeaderMap) {
        match code_in(headers) {
            Some(Code::Ok) => self.status = Some(Status::ok("")),
            // Reflection's streams end with tonic's own statuses, which must not count as bugs.
            Some(Code::Internal) => {
                self.status = Status::from_header_map(headers).map(|own| Error::of_transport(&own, 0).unwrap_or(own));
            }
            Some(_) => self.status = Status::from_header_map(headers),
            None => {}
        }
    }

    pub(super) fn attach(mut self, mut response: Response<Body>) -> Response<Recorded> {
        self.memory = response.extensions_mut().remove();
        self.note(response.headers());
        if self.status.is_some()
            && let Ok(id) = self.id.to_string().try_into()
        {
            response.headers_mut().insert(RequestId::HEADER, id);
        }
        response.map(|body| Recorded { body, record: self })
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        let now = Instant::now();
        // A client whose own timer fires first just resets the call.
        let is_late = self.deadline.is_some_and(|deadline| now + DEADLINE_LEAD >= deadline);
        let unanswered = if is_late { Code::DeadlineExceeded } else { Code::Cancelled };
        let (code, error) = self.status.as_ref().map_or((unanswered, ""), |status| (status.code(), status.message()));
        let took = now - self.began;
        self.method.finish(code, took);

        let request_id = &self.id;
        let method = &self.method.name;
        let seconds = took.as_secs_f64();
        // Callers' mistakes and overload are counted and not logged by default, since there can be millions.
        if code == Code::Internal {
            tracing::error!(%request_id, method, ?code, seconds, error, "call");
        } else {
            tracing::debug!(%request_id, method, ?code, seconds, error, "call");
        }
    }
}

/// A reply's body, which keeps its call's record and permit until it is sent.
pub(super) struct Recorded {
    body: Body,
    record: Record,
}

impl http_body::Body for Recorded {
    type Data = <Body as http_body::Body>::Data;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Self::Data>, Status>>> {
        let frame = ready!(Pin::new(&mut self.body).poll_frame(context));
        match &frame {
            Some(Ok(frame)) => frame.trailers_ref().into_iter().for_each(|trailers| self.record.note(trailers)),
            Some(Err(status)) => self.record.status = Some(status.clone()),
            None => {}
        }
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }
}

pub(super) fn code_in(headers: &HeaderMap) -> Option<Code> {
    headers.get(Status::GRPC_STATUS).map(|code| Code::from_bytes(code.as_bytes()))
}

/// `grpc-timeout` is up to eight digits and a unit.
fn timeout_in(headers: &HeaderMap) -> Option<Duration> {
    let (unit, digits) = headers.get("grpc-timeout")?.as_bytes().split_last()?;
    let count = u64::from(str::from_utf8(digits).ok()?.parse::<u32>().ok()?);
    Some(match unit {
        b'H' => Duration::from_secs(count * 3600),
        b'M' => Duration::from_secs(count * 60),
        b'S' => Duration::from_secs(count),
        b'm' => Duration::from_millis(count),
        b'u' => Duration::from_micros(count),
        b'n' => Duration::from_nanos(count),
        _ => return None,
    })
}
