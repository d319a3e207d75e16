//! `FindPaths` and `StreamPaths`, where a bad query fails alone.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use metrics::counter;
use prost::Message;
use tonic::{Status, Streaming};
use waypost_engine::budget::{Budget, Interrupted};
use waypost_proto::v1;
use waypost_proto::v1::{path_result, stream_paths_response};

use super::call::{Call, CallInfo};
use super::output::item_error;
use super::path::{self, CheckedPath, PathJob};
use super::{App, input, output};
use crate::catalog::Map;
use crate::error::{Error, Reason, Result};
use crate::settings::Limits;
use crate::work::{self, Lane};

/// Room that is kept in a batch's reply for each item, so that "too large" can always be said.
const ERROR_BYTES: usize = 100;
/// Tags and lengths around one item.
const FRAMING_BYTES: usize = 12;

pub(super) async fn batch(call: &Call<'_>, request: v1::FindPathsRequest) -> Result<v1::FindPathsResponse> {
    let limits = *call.limits();
    input::at_most("queries", request.queries.len(), limits.batch_queries)?;
    let mut maps = BTreeMap::<&str, Result<Arc<Map>>>::new();
    let mut jobs = Vec::with_capacity(request.queries.len());
    for query in request.queries {
        let prepare = async {
            let (entry, input) = call.find_map(&query.map)?;
            let checked = CheckedPath::read(input, query)?;
            let map = match maps.get(entry.name.as_str()) {
                Some(map) => map.clone(),
                None => {
                    let map = call.load(&entry.data).await;
                    maps.entry(&entry.name).or_insert(map).clone()
                }
            };
            checked.on(map?)
        };
        match prepare.await {
            // The whole call, so that the client's retry applies.
            Err(error) if error.reason == Reason::Overloaded => return Err(error),
            job => jobs.push(job),
        }
    }
    call.run_bulk(move |budget| answer_all(jobs, &limits, budget)).await
}

fn answer_all(jobs: Vec<Result<PathJob>>, limits: &Limits, budget: &mut Budget) -> Result<v1::FindPathsResponse> {
    let mut room = (limits.message_bytes as usize).saturating_sub(jobs.len() * ERROR_BYTES);
    let mut results = Vec::with_capacity(jobs.len());
    for job in jobs {
        budget.tick(8)?;
        let mut result = match output::alone(job.and_then(|job| work::guarded(|| job.answer(budget))))? {
            Ok(path) => path_result::Result::Path(path),
            Err(error) => path_result::Result::Error(item_error(error)),
        };
        match (room + ERROR_BYTES).checked_sub(result.encoded_len() + FRAMING_BYTES) {
            Some(left) => room = left,
            None => result = path_result::Result::Error(item_error(output::too_large(limits))),
        }
        results.push(v1::PathResult { result: Some(result) });
    }
    Ok(v1::FindPathsResponse { results })
}

pub(super) type Replies = BoxStream<'static, std::result::Result<v1::StreamPathsResponse, Status>>;

/// The transport pulls replies only as the client reads them, and queries are pulled only to make replies, so a
/// client that stops reading stops being read.
pub(super) fn stream(app: Arc<App>, info: CallInfo, queries: Streaming<v1::StreamPathsRequest>) -> Replies {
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
        let path = path::find(&call, input::required("query", request.query)?).await?;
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
