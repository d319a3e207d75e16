//! JSON calls from the page, passed through the same gate and handlers as gRPC's.

use std::time::Instant;

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::response::IntoResponse;
use http::{HeaderMap, Request, header};
use tonic::Status;

use super::{Refusal, Viewer};
use crate::error::Error;
use crate::json;
use crate::serve::auth::AdminPort;
use crate::work::Permit;

/// A reply takes about this many times its encoded size while it becomes JSON.
const JSON_GROWTH: usize = 32;

pub(super) async fn call(
    State(mut viewer): State<Viewer>,
    Path(name): Path<String>,
    headers: HeaderMap,
    body: Bytes,
) -> Result<impl IntoResponse, Refusal> {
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
    let _memory = viewer.app.workers.admission.reserve(JSON_GROWTH * reply.len())?;
    let convert = move || json::text_from_wire(method.output(), &reply);
    let reply = tokio::task::spawn_blocking(convert).await.ok().and_then(Result::ok).ok_or_else(Error::internal)?;
    let body = Bytes::from_owner(Reply { text: format!(r#"{{"reply":{reply},"micros":{micros}}}"#), _memory });
    Ok(([(header::CONTENT_TYPE, "application/json")], body))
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
