//! Readiness, told the same way on both ports.

use std::sync::Arc;

use tokio::sync::Mutex;
use tonic_health::ServingStatus;
use tonic_health::pb::health_server::{self, HealthServer};
use tonic_health::server::HealthReporter;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Starting,
    Ready,
    Stopping,
}

#[derive(Clone)]
pub(super) struct Health {
    reporter: HealthReporter,
    phase: Arc<Mutex<Phase>>,
}

impl Health {
    pub(super) async fn starting() -> (Self, HealthServer<impl health_server::Health>) {
        let (reporter, service) = tonic_health::server::health_reporter();
        let health = Self { reporter, phase: Arc::new(Mutex::new(Phase::Starting)) };
        health.advance(Phase::Starting).await;
        (health, service)
    }

    pub(super) async fn set_ready(&self) {
        if self.advance(Phase::Ready).await {
            tracing::info!("ready");
        }
    }

    pub(super) async fn set_stopping(&self) {
        self.advance(Phase::Stopping).await;
    }

    pub(super) async fn is_ready(&self) -> bool {
        *self.phase.lock().await == Phase::Ready
    }

    /// Phases never go back, so a preload that ends during a drain changes nothing.
    async fn advance(&self, next: Phase) -> bool {
        let mut phase = self.phase.lock().await;
        *phase = next.max(*phase);
        let status = if *phase == Phase::Ready { ServingStatus::Serving } else { ServingStatus::NotServing };
        // The empty name is the whole server.
        for service in [""].into_iter().chain(crate::rpc::SERVICES) {
            self.reporter.set_service_status(service, status).await;
        }
        *phase == next
    }
}
