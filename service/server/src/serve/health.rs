//! Readiness, told the same way on both ports, and the `grpc.health.v1` service.

use std::sync::Arc;

use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use tokio::sync::watch;
use tonic::{Request, Response, Status};
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::{HealthCheckRequest, HealthCheckResponse, health_server};

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    #[default]
    Starting,
    Ready,
    Stopping,
}

#[derive(Clone, Default)]
pub(super) struct Health(Arc<watch::Sender<Phase>>);

impl Health {
    pub(super) fn set_ready(&self) {
        if self.advance(Phase::Ready) {
            tracing::info!("ready");
        }
    }

    pub(super) fn set_stopping(&self) {
        self.advance(Phase::Stopping);
    }

    pub(super) fn is_ready(&self) -> bool {
        *self.0.borrow() == Phase::Ready
    }

    /// Phases never go back, so a preload that ends during a drain changes nothing.
    fn advance(&self, next: Phase) -> bool {
        self.0.send_if_modified(|phase| std::mem::replace(phase, next.max(*phase)) < next)
    }
}

/// The empty name is the whole server.
fn is_known(request: &Request<HealthCheckRequest>) -> bool {
    let service = request.get_ref().service.as_str();
    service.is_empty() || crate::rpc::SERVICES.contains(&service)
}

fn reply(phase: Phase) -> HealthCheckResponse {
    let status = if phase == Phase::Ready { ServingStatus::Serving } else { ServingStatus::NotServing };
    HealthCheckResponse { status: status.into() }
}

#[tonic::async_trait]
impl health_server::Health for Health {
    async fn check(&self, request: Request<HealthCheckRequest>) -> Result<Response<HealthCheckResponse>, Status> {
        if !is_known(&request) {
            return Err(Status::not_found("service not registered"));
        }
        Ok(Response::new(reply(*self.0.borrow())))
    }

    type WatchStream = BoxStream<'static, Result<HealthCheckResponse, Status>>;

    async fn watch(&self, request: Request<HealthCheckRequest>) -> Result<Response<Self::WatchStream>, Status> {
        if !is_known(&request) {
            // The protocol keeps such a call open. tonic's own service would end it.
            let unknown = HealthCheckResponse { status: ServingStatus::ServiceUnknown.into() };
            return Ok(Response::new(stream::iter([Ok(unknown)]).chain(stream::pending()).boxed()));
        }
        let mut phases = self.0.subscribe();
        phases.mark_changed();
        let replies = stream::unfold(phases, async |mut phases| {
            phases.changed().await.ok()?;
            let phase = *phases.borrow_and_update();
            Some((Ok(reply(phase)), phases))
        });
        Ok(Response::new(replies.boxed()))
    }
}
