//! `StreamPaths`, where a bad query fails alone.

use std::sync::Arc;

use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use metrics::counter;
use prost::Message;
use tonic::{Status, Streaming};
use waypost_engine::budget::Interrupted;
use waypost_proto::v1;
use waypost_proto::v1::stream_paths_response;

use super::FRAMING_BYTES;
use crate::error::{Error, Reason};
use crate::rpc::call::{Call, CallInfo};
use crate::rpc::output::item_error;
use crate::rpc::{App, input, output};
use crate::work::Lane;

pub(in crate::rpc) type Replies = BoxStream<'static, Result<v1::StreamPathsResponse, Status>>;

/// The transport pulls replies only as the client reads them, and queries are pulled only to make replies, so a
/// client that stops reading stops being read.
pub(in crate::rpc) fn find_streamed(
    app: Arc<App>,
    info: CallInfo,
    queries: Streaming<v1::StreamPathsRequest>,
) -> Replies {
    let labels = [
        ("grpc_type", "bidi_stream"),
        ("grpc_service", "waypost.v1.NavigationService"),
        ("grpc_method", "StreamPaths"),
    ];
    let received = counter!("grpc_server_msg_received_total", &labels);
    let sent = counter!("grpc_server_msg_sent_total", &labels);

    let (in_flight, draining, deadline) = (app.limits.stream_items as usize, app.draining.clone(), info.deadline);
    let message_bytes = app.limits.message_bytes;
    let ending = Box::pin(async move {
        let deadline = async {
            match deadline {
                Some(deadline) => tokio::time::sleep_until(deadline.into()).await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            () = draining.cancelled() => Error::new(Reason::ShuttingDown, "the server is shutting down; open another stream"),
            () = deadline => Interrupted.into(),
        }
    });
    let answers = queries
        .take_until(ending)
        .inspect_ok(move |_| received.increment(1))
        .map(move |query| {
            let (app, info) = (app.clone(), info.clone());
            let refuse =
                move |status: Status| Error::of_transport(status.code(), message_bytes).map_or(status, Status::from);
            async move { Ok(answer_item(&app, info, query.map_err(refuse)?).await) }
        })
        .buffer_unordered(in_flight);
    // Queries that were read are answered before the stream says why it ended early.
    let replies = stream::unfold(answers, async |mut answers| {
        let next = match answers.next().await {
            Some(reply) => reply,
            None => Err(answers.get_mut().get_mut().get_mut().take_result()?.into()),
        };
        Some((next, answers))
    });
    replies.inspect_ok(move |_| sent.increment(1)).boxed()
}

/// Each item is like a call of its own: it sees the catalog as it is then, and has its own deadline and budget.
async fn answer_item(app: &App, info: CallInfo, request: v1::StreamPathsRequest) -> v1::StreamPathsResponse {
    let call = Call { lane: Lane::Stream, ..Call::new(app, info) };
    let answer = async {
        let path = super::find(&call, input::required("query", request.query)?).await?;
        let fits = path.encoded_len() + 2 * FRAMING_BYTES <= app.limits.message_bytes as usize;
        if fits { Ok(path) } else { Err(output::too_large(&app.limits)) }
    };
    let result = match tokio::time::timeout_at(call.deadline.into(), answer).await {
        Ok(Ok(path)) => stream_paths_response::Result::Path(path),
        Ok(Err(error)) => stream_paths_response::Result::Error(item_error(error)),
        Err(_) => stream_paths_response::Result::Error(item_error(Interrupted.into())),
    };
    v1::StreamPathsResponse { id: request.id, result: Some(result) }
}
