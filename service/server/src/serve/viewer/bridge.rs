//! JSON calls from the page, passed through the same gate and handlers as gRPC's.

use std::time::Instant;

use axum::Json;
use axum::body::Bytes;
use axum::extract::{Path, State};
use http::{HeaderMap, Request, header};
use http_body_util::{BodyExt, Full};
use serde_json::{Value, json};
use tonic::Status;
use tonic::body::Body;
use tower::Service;

use super::{Refusal, Viewer};
use crate::error::Error;
use crate::serve::auth::AdminPort;
use crate::{json, work};

/// A flag and a length go before each gRPC message.
const PREFIX_BYTES: usize = 5;

pub(super) async fn call(
    State(mut viewer): State<Viewer>,
    Path(name): Path<String>,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Json<Value>, Refusal> {
    drop(viewer.gate.admit_viewer(&headers)?);
    // Another site's page cannot send this type without asking first, and is not answered.
    if headers.get(header::CONTENT_TYPE).is_none_or(|kind| kind != "application/json") {
        return Err(Error::invalid("content-type", "must be application/json").into());
    }
    let method = json::method(&name).filter(|method| method.name() != "ReloadMaps");
    let method = method.ok_or_else(|| Refusal(Status::not_found("the viewer has no such call")))?;
    let message = json::to_wire(method.input(), &body)
        .map_err(|error| Error::invalid("the JSON", format_args!("will not do: {error}")))?;

    let framed = [&[0][..], &(message.len() as u32).to_be_bytes(), &message].concat();
    let mut request = Request::post(format!("/{}/{name}", method.parent_service().full_name())).extension(AdminPort);
    if let Some(authorization) = headers.get(header::AUTHORIZATION) {
        request = request.header(header::AUTHORIZATION, authorization);
    }
    let request = request.body(Body::new(Full::new(Bytes::from(framed)))).map_err(|_| work::internal())?;

    let began = Instant::now();
    let Ok(response) = viewer.gate.call(request).await;
    if let Some(status) = Status::from_header_map(response.headers()) {
        return Err(Refusal(status));
    }
    let reply = response.into_body().collect().await.map_err(Refusal)?.to_bytes();
    let micros = began.elapsed().as_micros() as u64;
    let reply = reply.get(PREFIX_BYTES..).and_then(|reply| json::from_wire(method.output(), reply).ok());
    Ok(Json(json!({ "reply": reply.ok_or_else(work::internal)?, "micros": micros })))
}
