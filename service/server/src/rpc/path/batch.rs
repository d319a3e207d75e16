//! `FindPaths`, where a bad query fails alone.

use std::collections::BTreeMap;
use std::sync::Arc;

use waypost_engine::budget::Budget;
use waypost_proto::v1;
use waypost_proto::v1::path_result;

use super::{CheckedPath, FRAMING_BYTES, PathJob};
use crate::catalog::Map;
use crate::error::{Reason, Result};
use crate::rpc::call::Call;
use crate::rpc::output::item_error;
use crate::rpc::{input, output};
use crate::settings::Limits;
use crate::work;

/// Room that is kept in a batch's reply for each item, so that "too large" can always be said.
const ERROR_BYTES: usize = 100;

pub(in crate::rpc) async fn find_batch(
    call: &Call<'_>,
    request: v1::FindPathsRequest,
) -> Result<v1::FindPathsResponse> {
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
