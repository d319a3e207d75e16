//! What every gRPC call passes through: authentication, admission, a deadline, and a record of how it ended.

use std::convert::Infallible;
use std::panic::AssertUnwindSafe;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use http::{HeaderMap, Request, Response};
use http_body::Frame;
use tonic::body::Body;
use tonic::service::Routes;
use tonic::{Code, Status};
use tower::Service;
use waypost_engine::budget::Interrupted;

use super::auth::{Access, Guard};
use super::call_metrics::{Method, Methods};
use crate::error::{Error, Result};
use crate::rpc::{App, CallInfo, RequestId};
use crate::work::{self, Permit};

/// tonic's own timer answers `CANCELLED`, so ours ends a call first: by a tenth of its time, up to this.
const DEADLINE_LEAD: Duration = Duration::from_millis(5);

#[derive(Clone)]
pub(super) struct Gate {
    routes: Routes,
    shared: Arc<Shared>,
}

struct Shared {
    app: Arc<App>,
    guard: Arc<Guard>,
    methods: Methods,
}

impl Gate {
    pub(super) fn new(routes: Routes, app: Arc<App>, guard: Arc<Guard>) -> anyhow::Result<Self> {
        Ok(Self { routes, shared: Arc::new(Shared { app, guard, methods: Methods::register()? }) })
    }

    /// For a request of the viewer's, on the admin port.
    pub(super) fn admit_viewer(&self, headers: &HeaderMap) -> Result<Permit> {
        self.shared.guard.check_viewer(headers)?;
        self.shared.app.workers.admission.enter()
    }

    fn admit(&self, request: &Request<Body>) -> Result<Option<Permit>> {
        let access = match request.uri().path() {
            "/grpc.health.v1.Health/Check" | "/grpc.health.v1.Health/Watch" => Access::Open,
            "/waypost.v1.MapService/ReloadMaps" => Access::Admin,
            _ => Access::Caller,
        };
        self.shared.guard.check(access, request)?;
        (access != Access::Open).then(|| self.shared.app.workers.admission.enter()).transpose()
    }
}

impl Service<Request<Body>> for Gate {
    type Response = Response<Recorded>;
    type Error = Infallible;
    type Future = BoxFuture<'static, std::result::Result<Self::Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<std::result::Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, mut request: Request<Body>) -> Self::Future {
        let mut record = Record::start(self.shared.methods.at(request.uri().path()).clone(), request.headers());
        match self.admit(&request) {
            Ok(permit) => record.permit = permit,
            Err(error) => return std::future::ready(Ok(record.attach(Status::from(error).into_http()))).boxed(),
        }
        let limits = &self.shared.app.limits;
        let info = CallInfo { id: record.id.clone(), deadline: record.deadline };
        let (deadline, message_bytes) = (info.work_deadline(limits), limits.message_bytes);
        request.extensions_mut().insert(info);
        let handled = AssertUnwindSafe(self.routes.call(request)).catch_unwind();
        Box::pin(async move {
            let error = match tokio::time::timeout_at(deadline.into(), handled).await {
                Ok(Ok(Ok(response))) => {
                    match code_in(response.headers()).and_then(|code| Error::of_transport(code, message_bytes)) {
                        Some(error) => error,
                        None => return Ok(record.attach(response)),
                    }
                }
                Ok(Err(_panic)) => work::internal(),
                Err(_elapsed) => Interrupted.into(),
            };
            Ok(record.attach(Status::from(error).into_http()))
        })
    }
}

/// One call, counted and logged when it is dropped, however it ended.
struct Record {
    method: Arc<Method>,
    id: RequestId,
    began: Instant,
    deadline: Option<Instant>,
    /// `None` if the caller went away first.
    status: Option<Status>,
    permit: Option<Permit>,
}

impl Record {
    fn start(method: Arc<Method>, headers: &HeaderMap) -> Self {
        method.start();
        let began = Instant::now();
        let deadline =
            timeout_in(headers).and_then(|timeout| began.checked_add(timeout - (timeout / 10).min(DEADLINE_LEAD)));
        Self { method, id: RequestId::of(headers), began, deadline, status: None, permit: None }
    }

    /// A status is in the headers if the call failed at once, and otherwise in the trailers.
    fn note(&mut self, headers: &HeaderMap) {
        match code_in(headers) {
            Some(Code::Ok) => self.status = Some(Status::ok("")),
            Some(_) => self.status = Status::from_header_map(headers),
            None => {}
        }
    }

    fn attach(mut self, mut response: Response<Body>) -> Response<Recorded> {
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

        let (request_id, method, seconds) = (&self.id, &self.method.name, took.as_secs_f64());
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
    ) -> Poll<Option<std::result::Result<Frame<Self::Data>, Status>>> {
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

fn code_in(headers: &HeaderMap) -> Option<Code> {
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
