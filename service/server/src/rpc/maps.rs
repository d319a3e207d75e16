//! `MapService`.

use std::ops::Bound;

use prost::Message;
use waypost_engine::frame::Frame;
use waypost_engine::geometry::Bounds;
use waypost_engine::space::{Space, TravelMode};
use waypost_proto::v1;

use super::call::Call;
use super::{output, travel};
use crate::catalog::{Asset, Generation, Map, MapEntry, Model};
use crate::data::Problem;
use crate::error::Result;

const PAGE_SIZE: usize = 1_000;
/// A broken table can have a problem on every line.
const PROBLEMS: usize = 1_000;
const PATROLS: usize = 10_000;

pub(super) async fn list(call: &Call<'_>, request: v1::ListMapsRequest) -> Result<v1::ListMapsResponse> {
    let mut reply = v1::ListMapsResponse { limits: Some((*call.limits()).into()), ..Default::default() };
    if request.page_token.is_empty() {
        reply.problems = problems(&call.generation);
        reply.transports = call.generation.transports.models.values().map(describe_model).collect();
    }
    let page_size = if request.page_size == 0 { PAGE_SIZE } else { PAGE_SIZE.min(request.page_size as usize) };
    // A page also ends before it outgrows a message.
    let mut room = call.limits().message_bytes as usize / 2;
    // The token is the last name of the page before, so it holds across reloads and replicas.
    for (_, entry) in call.generation.maps.range::<str, _>((Bound::Excluded(&*request.page_token), Bound::Unbounded)) {
        if let (true, Some(last)) = (reply.maps.len() == page_size || room == 0, reply.maps.last()) {
            reply.next_page_token = last.name.clone();
            break;
        }
        let info = describe(&call.generation, entry, entry.data.peek().as_deref());
        room = room.saturating_sub(info.encoded_len());
        reply.maps.push(info);
    }
    Ok(reply)
}

pub(super) async fn get(call: &Call<'_>, request: v1::GetMapRequest) -> Result<v1::GetMapResponse> {
    let entry = call.generation.map(&request.map)?;
    let map = call.load(&entry.data).await?;
    Ok(v1::GetMapResponse { map: Some(describe(&call.generation, entry, Some(&map))) })
}

pub(super) async fn reload(call: &Call<'_>, _: v1::ReloadMapsRequest) -> Result<v1::ReloadMapsResponse> {
    let _permit = call.app.workers.admission.wait()?;
    let changes = call.app.catalog.reload().await?;
    Ok(v1::ReloadMapsResponse {
        added: changes.added.clone(),
        updated: changes.updated.clone(),
        removed: changes.removed.clone(),
        kept: changes.kept.clone(),
        problems: problems(&call.app.catalog.current()),
    })
}

fn problems(generation: &Generation) -> Vec<v1::Problem> {
    let mut problems = generation.problems();
    if let Some(next) = problems.get(PROBLEMS) {
        let message = format!("{} more problems, here and in later files, are not listed", problems.len() - PROBLEMS);
        problems[PROBLEMS] = Problem { message, ..next.clone() };
        problems.truncate(PROBLEMS + 1);
    }
    problems.into_iter().map(|Problem { path, message, .. }| v1::Problem { path, message }).collect()
}

fn up_axis(frame: Frame) -> i32 {
    if frame.is_z_up() { v1::UpAxis::Z } else { v1::UpAxis::Y }.into()
}

fn describe_model(model: &Model) -> v1::TransportInfo {
    v1::TransportInfo {
        name: model.name.clone(),
        entries: model.entries.clone(),
        up_axis: up_axis(model.frame),
        loaded: model.mesh.peek().is_some(),
    }
}

fn describe(generation: &Generation, entry: &MapEntry, map: Option<&Map>) -> v1::MapInfo {
    let frame = entry.format.frame;
    let listed = v1::MapInfo {
        name: entry.name.clone(),
        aliases: entry.aliases.clone(),
        format: entry.format.name.to_owned(),
        up_axis: up_axis(frame),
        modes: entry.format.modes.iter().map(|&mode| output::choice(Some(mode), travel::MODES)).collect(),
        ..Default::default()
    };
    let Some(map) = map else { return listed };
    let books: Vec<_> = generation.patrols.iter().filter_map(|source| source.peek()).collect();
    let patrols = books.iter().flat_map(|book| book.patrols.of_map(Some(&entry.name)));
    let snap = |mode| {
        let snap = map.space(mode).ok()?.default_snap();
        Some(v1::Snap { radius: Some(snap.radius as f32), height: Some(snap.height as f32), ignore_height: false })
    };
    let bounds = map.spaces().map(Space::bounds).reduce(Bounds::union);
    v1::MapInfo {
        modes: map.spaces().map(|space| output::choice(Some(space.abilities().mode), travel::MODES)).collect(),
        loaded: true,
        indexed: !map.needs_index(),
        version: map.version.clone(),
        bounds: bounds.filter(|bounds| bounds.min.is_finite()).map(|bounds| output::bounds(frame, bounds)),
        default_snap: snap(None),
        default_flight_snap: snap(Some(TravelMode::Flight)),
        relative_heights: map.relative_heights(),
        example_start: map.example.map(|(start, _)| output::point(frame, start)),
        example_goal: map.example.map(|(_, goal)| output::point(frame, goal)),
        memory_bytes: map.memory_bytes() as u64,
        curves: (map.curves().curves().flatten())
            .map(|curve| v1::CurveInfo { object_id: curve.object_id, global_id: curve.global_id })
            .collect(),
        patrols: patrols.take(PATROLS).map(|stored| stored.name.clone()).collect(),
        warnings: map.warnings(),
        ..listed
    }
}
