//! `StreamPaths`, where a bad query fails alone.

use std::sync::Arc;
use std::task::{Poll, ready};

use futures_util::stream::{self, BoxStream, FuturesUnordered};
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
use crate::rpc::codec::Decoded;
use crate::rpc::output::item_error;
use crate::rpc::{App, input, output};
use crate::work::Lane;

type Replies = BoxStream<'static, Result<v1::StreamPathsResponse, Status>>;

/// The transport pulls replies only as the client reads them, and queries are pulled only to make replies, so a
/// client that stops reading stops being read. So does one whose queries the workers cannot keep up with.
pub(in crate::rpc) fn find_streamed(
    app: Arc<App>,
    info: CallInfo,
    queries: Streaming<Decoded<v1::StreamPathsRequest>>,
) -> Replies {
    let labels = [
        ("grpc_type", "bidi_stream"),
        ("grpc_service", "waypost.v1.NavigationService"),
        ("grpc_method", "StreamPaths"),
    ];
    let received = counter!("grpc_server_msg_received_total", &labels);
    let sent = counter!("grpc_server_msg_sent_total", &labels);

    let in_flight = app.limits.stream_items as usize;
    let draining = app.draining.clone();
    let deadline = info.deadline;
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
    let mut queries = queries.take_until(ending);
    let mut answers = FuturesUnordered::new();
    // Set once there is nothing more to read, with the cause if the stream is ending early.
    let mut end: Option<Option<Status>> = None;
    let replies = stream::poll_fn(move |context| {
        loop {
            if let Poll::Ready(Some(reply)) = answers.poll_next_unpin(context) {
                return Poll::Ready(Some(Ok(reply)));
            }
            // Queries that were read are answered before the stream says why it ended early.
            if let Some(cause) = &mut end {
                return if answers.is_empty() { Poll::Ready(cause.take().map(Err)) } else { Poll::Pending };
            }
            // The next answer wakes this again.
            if !answers.is_empty() && (answers.len() >= in_flight || !app.workers.wants_more_from_streams()) {
                return Poll::Pending;
            }
            match ready!(queries.poll_next_unpin(context)) {
                Some(Ok(query)) => {
                    received.increment(1);
                    answers.push(answer_item(app.clone(), info.clone(), query));
                }
                Some(Err(status)) => end = Some(Some(Error::of_transport(&status, message_bytes).unwrap_or(status))),
                None => end = Some(queries.take_result().map(Status::from)),
            }
        }
    });
    replies.inspect_ok(move |_| sent.increment(1)).boxed()
}

/// Each item is like a call of its own: it sees the catalog as it is then, and has its own deadline and budget.
async fn answer_item(
    app: Arc<App>,
    info: CallInfo,
    request: Decoded<v1::StreamPathsRequest>,
) -> v1::StreamPathsResponse {
    let Decoded { message: request, memory: _held } = request;
    let call = Call { lane: Lane::Stream, ..Call::new(&app, info) };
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
