//! `SampleTransport`.

use waypost_engine::budget::Budget;
use waypost_engine::frame::Frame;
use waypost_engine::journey::Sailing;
use waypost_proto::v1;

use crate::catalog::Generation;
use crate::error::{Error, Reason, Result};
use crate::rpc::call::Call;
use crate::rpc::{input, output};

pub(in crate::rpc) async fn sample_transport(
    call: &Call<'_>,
    request: v1::SampleTransportRequest,
) -> Result<v1::SampleTransportResponse> {
    let entry = find_entry(&call.generation, &request.transport)?;
    let times = call.input(Frame::ZUp).times(request.times)?;
    let ship = call.generation.transports.entries[&entry].clone();
    let Some(path) = ship.taxi_path else {
        let lack = format_args!("transport {entry} follows no taxi path; `taxi_path` under [decks.MODEL] gives it one");
        return Err(Error::new(Reason::OptionUnsupported, lack));
    };
    // Routes come from the files alone.
    let book = call.load(&call.generation.links[0]).await?;
    let (generation, limit) = (call.generation.clone(), call.limits().samples.into());
    call.run(move |budget: &mut Budget| {
        let timetable = book.timetables.get(&entry).ok_or_else(|| {
            let lack = format_args!("transport {entry} needs TaxiPathNode.dbc, with a path {path} that has a stop");
            Error::new(Reason::DataBroken, lack)
        })?;
        let name = |map: u32| {
            let number = map.to_string();
            generation.found_as(&number, None).map_or(number, |entry| entry.map.name.clone())
        };
        let stops = timetable.calls().iter().map(|stop| v1::TransportStop {
            map: name(stop.map),
            position: Some(output::game(stop.position)),
            arrival_ms: stop.arrival_ms,
            pause_ms: stop.pause_ms,
        });
        let samples = input::each(times.instants(timetable.period_ms(), limit)?, |_, time_ms| {
            budget.tick(3)?;
            let Sailing { map, position, yaw, pause_remaining_ms } = timetable.at(time_ms);
            let pose = Some(v1::Pose { position: Some(output::game(position)), yaw: yaw as f32 });
            Ok(v1::TransportSample { time_ms, map: name(map), pose, pause_remaining_ms })
        })?;
        Ok(v1::SampleTransportResponse {
            model: ship.model.clone(),
            period_ms: timetable.period_ms(),
            stops: stops.collect(),
            samples,
            map_version: book.version().to_owned(),
        })
    })
    .await
}

/// Its model need not be installed.
fn find_entry(generation: &Generation, transport: &str) -> Result<u32> {
    if let Some(entry) = transport.parse().ok().filter(|entry| generation.transports.entries.contains_key(entry)) {
        return Ok(entry);
    }
    match generation.transports.find(transport)?.entries[..] {
        [entry] => Ok(entry),
        [] => Err(Error::new(Reason::OptionUnsupported, "no entry uses this model, so it has no route")),
        ref entries => {
            Err(Error::invalid("transport", format_args!("must be one of this model's entries: {entries:?}")))
        }
    }
}
