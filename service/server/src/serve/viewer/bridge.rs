//! JSON calls from the page, passed through the same gate and handlers as gRPC's.

use std::time::Instant;

use axum::Json;
use axum::body::Bytes;
use axum::extract::{Path, State};
use http::{HeaderMap, Request, header};
use serde_json::{Value, json};
use tonic::Status;

use super::{Refusal, Viewer};
use crate::error::Error;
use crate::json;
use crate::serve::auth::AdminPort;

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
    let method = json::method(&name).filter(|method| !method.is_client_streaming() && name != "ReloadMaps");
    let method = method.ok_or_else(|| Refusal(Status::not_found("the viewer has no such call")))?;
    let message = json::to_wire(method.input(), &body)
        .map_err(|error| Error::invalid("the JSON", format_args!("will not do: {error}")))?;

    let mut request = Request::post(json::path_of(&method)).extension(AdminPort);
    if let Some(authorization) = headers.get(header::AUTHORIZATION) {
        request = request.header(header::AUTHORIZATION, authorization);
    }

    let began = Instant::now();
    let reply = viewer.gate.call_with(request, &message).await.map_err(Refusal)?;
    let micros = began.elapsed().as_micros() as u64;
    let reply = json::from_wire(method.output(), &reply).map_err(|_| Error::internal())?;
    Ok(Json(json!({ "reply": reply, "micros": micros })))
}
