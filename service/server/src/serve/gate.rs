//! What every gRPC call passes through: authentication, admission, a deadline, and a record of how it ended.

use std::convert::Infallible;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::task::{Context, Poll};

use axum::body::Bytes;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use http::{HeaderMap, Request, Response, request};
use http_body_util::{BodyExt, Full};
use tonic::Status;
use tonic::body::Body;
use tonic::service::Routes;
use tower::Service;
use waypost_engine::budget::Interrupted;

use super::auth::{Access, Guard};
use super::call_metrics::Methods;
use super::record::{Record, Recorded, code_in};
use crate::error::{Error, Result};
use crate::rpc::{self, App, CallInfo, PREFIX_BYTES};
use crate::work::Permit;

#[derive(Clone)]
pub(super) struct Gate {
    /// The services that are not ours: health and reflection.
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

    /// Makes a call from within this process, with one encoded message. Returns the encoded reply.
    pub(super) async fn call_with(
        &mut self,
        head: request::Builder,
        message: &[u8],
    ) -> std::result::Result<Bytes, Status> {
        let framed = [&[0][..], &(message.len() as u32).to_be_bytes(), message].concat();
        let request = head.body(Body::new(Full::new(Bytes::from(framed)))).map_err(|_| Error::internal())?;
        let Ok(response) = self.call(request).await;
        if let Some(status) = Status::from_header_map(response.headers()) {
            return Err(status);
        }
        let reply = response.into_body().collect().await?.to_bytes();
        Ok(reply.slice(PREFIX_BYTES.min(reply.len())..))
    }

    fn admit(&self, request: &Request<Body>) -> Result<Option<Permit>> {
        let access = match request.uri().path() {
            "/grpc.health.v1.Health/Check" | "/grpc.health.v1.Health/Watch" => Access::Open,
            "/waypost.v1.MapService/ReloadMaps" => Access::Admin,
            _ => Access::Caller,
        };
        self.shared.guard.check(access, request)?;
        let admission = &self.shared.app.workers.admission;
        match access {
            Access::Open if request.uri().path().ends_with("Check") => Ok(None),
            Access::Open => admission.watch().map(Some),
            _ => admission.enter().map(Some),
        }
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
        let deadline = info.work_deadline(limits);
        let message_bytes = limits.message_bytes;
        request.extensions_mut().insert(info);
        let handled = match rpc::handler(request.uri().path()) {
            Some(handler) => handler(self.shared.app.clone(), request),
            None => self.routes.call(request).map(|Ok(response)| response).boxed(),
        };
        let handled = AssertUnwindSafe(handled).catch_unwind();
        Box::pin(async move {
            let refusal = match tokio::time::timeout_at(deadline.into(), handled).await {
                Ok(Ok(response)) => {
                    let status = code_in(response.headers()).and_then(|_| Status::from_header_map(response.headers()));
                    match status.and_then(|status| Error::of_transport(&status, message_bytes)) {
                        Some(refusal) => refusal,
                        None => return Ok(record.attach(response)),
                    }
                }
                Ok(Err(_panic)) => Error::internal().into(),
                Err(_elapsed) => Error::from(Interrupted).into(),
            };
            Ok(record.attach(refusal.into_http()))
        })
    }
}
