//! JSON calls from the page, passed through the same gate and handlers as gRPC's.

use std::time::Instant;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{Path, State};
use axum::response::IntoResponse;
use http::{HeaderMap, Request, header};
use prost_reflect::MessageDescriptor;
use tonic::Status;

use super::{Refusal, Viewer};
use crate::error::Error;
use crate::json;
use crate::rpc::App;
use crate::serve::auth::AdminPort;
use crate::work::Permit;

/// A message takes up to about this many times its size while it is turned into JSON, or out of it.
const JSON_GROWTH: usize = 48;

pub(super) async fn call(
    State(mut viewer): State<Viewer>,
    Path(name): Path<String>,
    headers: HeaderMap,
    body: Body,
) -> Result<impl IntoResponse, Refusal> {
    drop(viewer.gate.admit_viewer(&headers)?);
    // Another site's page cannot send this type without asking first, and is not answered.
    if headers.get(header::CONTENT_TYPE).is_none_or(|kind| kind != "application/json") {
        return Err(Error::invalid("content-type", "must be application/json").into());
    }
    let method = json::method(&name).filter(|method| !method.is_client_streaming() && name != "ReloadMaps");
    let method = method.ok_or_else(|| Refusal(Status::not_found("the viewer has no such call")))?;
    let message = read(&viewer.app, method.input(), body).await?;

    let mut request = Request::post(json::path_of(&method)).extension(AdminPort);
    if let Some(authorization) = headers.get(header::AUTHORIZATION) {
        request = request.header(header::AUTHORIZATION, authorization);
    }

    let began = Instant::now();
    let reply = viewer.gate.call_with(request, &message).await.map_err(Refusal)?;
    let micros = began.elapsed().as_micros() as u64;
    let _memory = viewer.app.workers.admission.reserve(JSON_GROWTH * reply.len())?;
    let convert = move || json::text_from_wire(method.output(), &reply);
    let reply = tokio::task::spawn_blocking(convert).await.ok().and_then(Result::ok).ok_or_else(Error::internal)?;
    let body = Bytes::from_owner(Reply { text: format!(r#"{{"reply":{reply},"micros":{micros}}}"#), _memory });
    Ok(([(header::CONTENT_TYPE, "application/json")], body))
}

/// The encoded message for a body of JSON. Its memory is reserved before it is read.
async fn read(app: &App, kind: MessageDescriptor, body: Body) -> Result<Vec<u8>, Refusal> {
    let limit = app.limits.message_bytes as usize;
    let too_large =
        || Refusal(Status::out_of_range(format!("the JSON is cut short, or over the limit of {limit} bytes")));
    let bytes = body.size_hint().exact().map_or(limit, |bytes| bytes as usize);
    if bytes > limit {
        return Err(too_large());
    }
    let memory = app.workers.admission.reserve(JSON_GROWTH * bytes)?;
    let json = axum::body::to_bytes(body, bytes).await.map_err(|_| too_large())?;
    let convert = move || (json::to_wire(kind, &json), memory).0;
    let message = tokio::task::spawn_blocking(convert).await.map_err(|_| Error::internal())?;
    Ok(message.map_err(|error| Error::invalid("the JSON", format_args!("will not do: {error}")))?)
}

/// Holds its memory until the page has read it.
struct Reply {
    text: String,
    _memory: Option<Permit>,
}

impl AsRef<[u8]> for Reply {
    fn as_ref(&self) -> &[u8] {
        self.text.as_bytes()
    }
}
