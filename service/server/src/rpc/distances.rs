//! `ComputeDistances`.

use waypost_engine::budget::Budget;
use waypost_engine::query::{self, Distance, DistanceQuery};
use waypost_proto::v1;

use super::call::Call;
use super::travel::TravelOptions;
use super::{input, output};
use crate::error::{Error, Result};

/// A call with no more pairs than this is as cheap as a single query.
const FEW_PAIRS: usize = 8;

pub(super) async fn compute(
    call: &Call<'_>,
    request: v1::ComputeDistancesRequest,
) -> Result<v1::ComputeDistancesResponse> {
    let (entry, input) = call.find_map(&request.map)?;
    let pairs = request.sources.len().max(1).saturating_mul(request.targets.len().max(1));
    input::at_most("sources times targets", pairs, call.limits().distance_pairs)?;
    let (sources, targets) = (input.points("sources", &request.sources)?, input.points("targets", &request.targets)?);
    let max_length = request.max_length.map(|leash| input::not_negative("max_length", leash)).transpose()?;
    if request.nearest == Some(0) {
        return Err(Error::invalid("nearest", "must be 1 or more"));
    }
    let options = TravelOptions::read(input, request.mode, request.snap, request.filter)?;
    let travel = options.on(call, &entry.map).await?;
    let query =
        DistanceQuery { targets, snap: travel.snap, max_length, nearest: request.nearest.map(|count| count as usize) };

    let work = move |budget: &mut Budget| {
        let mut rows = Vec::with_capacity(sources.len());
        for &source in &sources {
            let row = query::distances_from(travel.space(), source, &query, &travel.filter, budget)?;
            rows.push(v1::DistanceRow { entries: row.into_iter().map(entry_of).collect() });
        }
        Ok(v1::ComputeDistancesResponse { rows, map_version: travel.version().to_owned() })
    };
    if pairs <= FEW_PAIRS { call.run(work).await } else { call.run_bulk(work).await }
}

fn entry_of(Distance { target, outcome, distance }: Distance) -> v1::DistanceEntry {
    v1::DistanceEntry {
        target: target as u32,
        outcome: output::path_outcome(outcome),
        distance: distance.map(|distance| distance as f32),
    }
}
