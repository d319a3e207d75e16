//! The viewer at the admin port's `/`. The routes under `/viewer/` serve that page alone, and any release may change them.

mod bridge;
mod drawing;

use std::sync::Arc;

use axum::extract::Path;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use http::{StatusCode, header};
use serde_json::json;
use tonic::{Code, Status};

use super::gate::Gate;
use crate::error::Error;
use crate::rpc::App;
use crate::settings::Address;

/// Scripts and styles come from this server alone, so a name from a data file can never run as one.
const POLICY: &str = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'";
const SCRIPT: &str = "text/javascript; charset=utf-8";

const ASSETS: &[(&str, &str, &str)] = &[
    ("index.html", "text/html; charset=utf-8", include_str!("viewer/assets/index.html")),
    ("style.css", "text/css; charset=utf-8", include_str!("viewer/assets/style.css")),
    ("answer.js", SCRIPT, include_str!("viewer/assets/answer.js")),
    ("link.js", SCRIPT, include_str!("viewer/assets/link.js")),
    ("main.js", SCRIPT, include_str!("viewer/assets/main.js")),
    ("overlays.js", SCRIPT, include_str!("viewer/assets/overlays.js")),
    ("panel.js", SCRIPT, include_str!("viewer/assets/panel.js")),
    ("query.js", SCRIPT, include_str!("viewer/assets/query.js")),
    ("scene.js", SCRIPT, include_str!("viewer/assets/scene.js")),
    ("server.js", SCRIPT, include_str!("viewer/assets/server.js")),
    ("tiles.js", SCRIPT, include_str!("viewer/assets/tiles.js")),
];

#[derive(Clone)]
pub(super) struct Viewer {
    pub(super) app: Arc<App>,
    pub(super) gate: Gate,
    /// What a grpcurl line needs to reach this server.
    pub(super) grpc_address: Address,
    pub(super) uses_tls: bool,
    pub(super) needs_certificate: bool,
}

pub(super) fn routes(viewer: Viewer) -> Router {
    Router::new()
        .route("/", get(async || asset("index.html")))
        .route("/viewer/{name}", get(async |Path(name): Path<String>| asset(&name)))
        .route("/viewer/call/{method}", post(bridge::call))
        .route("/viewer/data/layout", get(drawing::layout))
        .route("/viewer/data/tile", get(drawing::tile))
        .route("/viewer/data/floor", get(drawing::floor))
        .route("/viewer/data/links", get(drawing::links))
        .route("/viewer/data/zone", get(drawing::zone))
        .route("/viewer/data/places", get(drawing::places))
        .with_state(viewer)
}

fn asset(name: &str) -> Response {
    match ASSETS.iter().find(|(own, ..)| *own == name) {
        Some(&(_, kind, text)) => (
            [
                (header::CONTENT_TYPE, kind),
                (header::CONTENT_SECURITY_POLICY, POLICY),
                (header::CACHE_CONTROL, "no-cache"),
            ],
            text,
        )
            .into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}

/// A gRPC status, as HTTP.
struct Refusal(Status);

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self(error.into())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let status = match self.0.code() {
            Code::InvalidArgument | Code::FailedPrecondition => StatusCode::BAD_REQUEST,
            Code::OutOfRange => StatusCode::PAYLOAD_TOO_LARGE,
            Code::NotFound => StatusCode::NOT_FOUND,
            Code::Unauthenticated => StatusCode::UNAUTHORIZED,
            Code::PermissionDenied => StatusCode::FORBIDDEN,
            Code::ResourceExhausted => StatusCode::TOO_MANY_REQUESTS,
            Code::DeadlineExceeded => StatusCode::GATEWAY_TIMEOUT,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        (status, Json(json!({ "message": self.0.message() }))).into_response()
    }
}
