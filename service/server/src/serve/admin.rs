//! The admin port: plain HTTP for probes, Prometheus and the viewer.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use http::{HeaderMap, StatusCode, header};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto;
use hyper_util::service::TowerToHyperService;
use metrics_exporter_prometheus::PrometheusHandle;

use super::auth::Guard;
use super::health::Health;
use super::listener::Listener;
use super::registry;
use super::silence::{GREETING, Timed};
use super::viewer::{self, Viewer};
use crate::rpc::App;

/// Histogram samples are kept one by one until upkeep or a scrape folds them into buckets.
const UPKEEP: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub(super) struct Admin {
    pub(super) app: Arc<App>,
    pub(super) health: Health,
    pub(super) guard: Arc<Guard>,
    pub(super) metrics: PrometheusHandle,
}

pub(super) async fn serve(mut listener: Listener, admin: Admin, viewer: Option<Viewer>) {
    let metrics = admin.metrics.clone();
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(UPKEEP).await;
            let metrics = metrics.clone();
            let _ = tokio::task::spawn_blocking(move || metrics.run_upkeep()).await;
        }
    });
    let routes = Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(ready))
        .route("/metrics", get(scrape));
    // A peer is rightly silent while it waits for an answer.
    let patience = GREETING + Duration::from_millis(admin.app.limits.max_deadline_ms.into());
    let service =
        TowerToHyperService::new(routes.with_state(admin).merge(viewer.map(viewer::routes).unwrap_or_default()));
    // `axum::serve` sets no timer, and would wait for a request for ever.
    // HAProxy sends its health checks in HTTP/2 if the calls are.
    let mut http = auto::Builder::new(TokioExecutor::new());
    http.http1().timer(TokioTimer::new()).header_read_timeout(GREETING);
    loop {
        let io = Timed::new(listener.accept().await, Some(patience));
        tokio::spawn(http.serve_connection(TokioIo::new(io), service.clone()).into_owned());
    }
}

async fn ready(State(admin): State<Admin>) -> (StatusCode, &'static str) {
    if admin.health.is_ready() { (StatusCode::OK, "ready\n") } else { (StatusCode::SERVICE_UNAVAILABLE, "not ready\n") }
}

async fn scrape(State(admin): State<Admin>, headers: HeaderMap) -> Response {
    if !admin.guard.allows_metrics(&headers) {
        return (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], "a bearer token is needed\n")
            .into_response();
    }
    admin.app.catalog.measure().await;
    admin.app.workers.admission.measure();
    let render = move || {
        registry::measure_process();
        admin.metrics.render()
    };
    match tokio::task::spawn_blocking(render).await {
        Ok(text) => ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text).into_response(),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}
