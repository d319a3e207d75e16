//! `FindPaths`, where a bad query fails alone.

use std::collections::HashMap;
use std::sync::Arc;

use glam::DVec3;
use waypost_engine::budget::Budget;
use waypost_proto::v1;
use waypost_proto::v1::path_result;

use super::{CheckedPath, FRAMING_BYTES, PathJob, read_ends};
use crate::asset::Map;
use crate::error::{Reason, Result};
use crate::rpc::call::Call;
use crate::rpc::input::Input;
use crate::rpc::output::item_error;
use crate::rpc::{input, output};
use crate::settings::Limits;
use crate::work;

/// Room that is kept in a batch's reply for each item, so that "too large" can always be said.
const ERROR_BYTES: usize = 100;

/// Queries that follow each other and differ only in their ends, as most of a tick's do. They are checked and prepared once.
struct Run<T> {
    shared: T,
    /// With the place of each in the batch.
    ends: Vec<(usize, [DVec3; 2])>,
}

/// The queries on one map.
type Round<T> = Vec<Run<T>>;

/// Answers one map at a time, so that a batch holds no more in memory than a single query does.
pub(in crate::rpc) async fn find_batch(
    call: &Call<'_>,
    request: v1::FindPathsRequest,
) -> Result<v1::FindPathsResponse> {
    let count = request.queries.len();
    input::at_most("queries", count, call.limits().batch_queries)?;
    let mut answers = Answers::new(count, *call.limits());
    let mut rounds = Vec::<(&Arc<Map>, Round<CheckedPath>)>::new();
    let mut round_of_map = HashMap::new();
    // The request that began the latest run, without its ends, and the round that it is in.
    let mut latest: Option<(v1::FindPathRequest, Input, usize)> = None;
    for (index, mut query) in request.queries.into_iter().enumerate() {
        let (start, goal) = (query.start.take(), query.goal.take());
        if let Some((_, input, round)) = latest.as_ref().filter(|(first, ..)| *first == query)
            && let Some(run) = rounds[*round].1.last_mut()
        {
            match read_ends(*input, start, goal) {
                Ok(ends) => run.ends.push((index, ends)),
                Err(error) => answers.set(index, Err(error)),
            }
            continue;
        }
        let whole = v1::FindPathRequest { start, goal, ..query.clone() };
        match call
            .find_map(&query.map)
            .and_then(|(entry, input)| Ok((&entry.map, input, CheckedPath::read(input, whole)?)))
        {
            Ok((map, input, checked)) => {
                let round = *round_of_map.entry(Arc::as_ptr(map).addr()).or_insert_with(|| {
                    rounds.push((map, Vec::new()));
                    rounds.len() - 1
                });
                let ends = vec![(index, [checked.query.start, checked.query.goal])];
                rounds[round].1.push(Run { shared: checked, ends });
                latest = Some((query, input, round));
            }
            Err(error) => answers.set(index, Err(error)),
        }
    }

    for (number, (map, runs)) in rounds.into_iter().enumerate() {
        let mut jobs = Vec::with_capacity(runs.len());
        for Run { shared, ends } in runs {
            match shared.on(call, map).await {
                Ok(shared) => jobs.push(Run { shared, ends }),
                // The whole call, so that the client's retry applies.
                Err(error) if error.reason == Reason::Overloaded => return Err(error),
                Err(error) => ends.into_iter().for_each(|(index, _)| answers.set(index, Err(error.clone()))),
            }
        }
        let work = move |budget: &mut Budget| answers.after(jobs, budget);
        answers = if number == 0 { call.run_bulk(work).await? } else { call.run_more(work).await? };
    }
    Ok(v1::FindPathsResponse { results: answers.results })
}

/// A reply in the making.
struct Answers {
    results: Vec<v1::PathResult>,
    limits: Limits,
    /// Bytes left in the reply.
    room: usize,
    /// Expansions of the rounds so far.
    spent: u64,
}

impl Answers {
    fn new(count: usize, limits: Limits) -> Self {
        let room = (limits.message_bytes as usize).saturating_sub(count * ERROR_BYTES);
        Self { results: vec![v1::PathResult::default(); count], limits, room, spent: 0 }
    }

    fn after(mut self, jobs: Round<PathJob>, budget: &mut Budget) -> Result<Self> {
        budget.carry(self.spent);
        for Run { shared: mut job, ends } in jobs {
            for (index, ends) in ends {
                budget.tick(8)?;
                job.set_ends(ends);
                self.set(index, output::alone(work::guarded(budget, |budget| job.answer(budget)))?);
            }
        }
        Ok(Self { spent: budget.spent(), ..self })
    }

    fn set(&mut self, index: usize, answer: Result<v1::FindPathResponse>) {
        let mut result = match answer {
            Ok(path) => path_result::Result::Path(path),
            Err(error) => path_result::Result::Error(item_error(error)),
        };
        match (self.room + ERROR_BYTES).checked_sub(result.encoded_len() + FRAMING_BYTES) {
            Some(left) => self.room = left,
            None => result = path_result::Result::Error(item_error(output::too_large(&self.limits))),
        }
        self.results[index].result = Some(result);
    }
}
