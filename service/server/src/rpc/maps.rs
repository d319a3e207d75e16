//! `MapService`.

use std::collections::HashSet;
use std::ops::Bound;

use prost::Message;
use waypost_engine::frame::Frame;
use waypost_engine::geometry::Bounds;
use waypost_engine::space::{Snap, TravelMode};
use waypost_proto::v1;

use super::call::{Call, OpenMap};
use super::{journey, output, travel};
use crate::asset::{Ability, AnyLoaded, Lazy, Map, MapSpace};
use crate::catalog::{Generation, MapEntry, Model};
use crate::data::Problem;
use crate::error::Result;

const PAGE_SIZE: usize = 1_000;
/// A broken table can have a problem on every line.
const PROBLEMS: usize = 1_000;
const PATROLS: usize = 10_000;

const ABILITIES: &[(v1::Ability, Ability)] = &[
    (v1::Ability::GridPaths, Ability::GridPaths),
    (v1::Ability::SurfaceFilters, Ability::SurfaceFilters),
    (v1::Ability::Sight, Ability::Sight),
    (v1::Ability::GroundProbes, Ability::GroundProbes),
    (v1::Ability::Liquids, Ability::Liquids),
];

pub(super) async fn list(call: &Call<'_>, request: v1::ListMapsRequest) -> Result<v1::ListMapsResponse> {
    let mut reply = v1::ListMapsResponse { limits: Some((*call.limits()).into()), ..Default::default() };
    if request.page_token.is_empty() {
        reply.problems = problems(&call.generation);
        reply.warnings = call.generation.warnings().into_iter().take(PROBLEMS).collect();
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
        let info = describe(&call.generation, entry, OpenMap::peek(&entry.map));
        room = room.saturating_sub(info.encoded_len());
        reply.maps.push(info);
    }
    Ok(reply)
}

pub(super) async fn get(call: &Call<'_>, request: v1::GetMapRequest) -> Result<v1::GetMapResponse> {
    let entry = call.generation.map(&request.map)?;
    let open = call.open(&entry.map).await?;
    // A flight that cannot be described otherwise is loaded. If that fails, it is among the warnings.
    if let (Some(flight), Some(None)) = (voxels(&entry.map), open.space.as_ref().map(|space| space.flight)) {
        let _ = call.load(flight).await;
    }
    let stranded = journey::stranded_links(call, &entry.map, open.space.clone()).await?;
    let mut info = describe(&call.generation, entry, Some(open));
    info.warnings.extend(stranded);
    Ok(v1::GetMapResponse { map: Some(info) })
}

pub(super) async fn reload(call: &Call<'_>, _: v1::ReloadMapsRequest) -> Result<v1::ReloadMapsResponse> {
    let _permit = call.app.workers.admission.wait(call.lane)?;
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

/// Its flight, unless that comes from its collision and so adds nothing to its description.
fn voxels(map: &Map) -> Option<&Lazy<MapSpace>> {
    map.space(TravelMode::Flight).ok().filter(|_| map.parts.volume_snap.is_none())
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

fn describe(generation: &Generation, entry: &MapEntry, open: Option<OpenMap>) -> v1::MapInfo {
    let map = &entry.map;
    let frame = entry.map.frame();
    let slots = map.slots();
    let in_memory: Vec<_> = slots.iter().filter_map(|slot| slot.peek()).collect();
    let spaces = map.parts.spaces.iter().filter(|(_, space)| open.is_none() || space.slot.failure().is_none());
    let listed = v1::MapInfo {
        name: map.name.clone(),
        aliases: entry.aliases.clone(),
        format: map.parts.format.to_owned(),
        up_axis: up_axis(frame),
        modes: spaces.map(|&(mode, _)| output::choice(Some(mode), travel::MODES)).collect(),
        abilities: map.parts.abilities.iter().map(|&ability| output::choice(ability, ABILITIES)).collect(),
        zones: map.additions.zones.keys().cloned().collect(),
        creature_height_offset: map.game.creature_height_offset as f32,
        memory_bytes: in_memory.iter().map(|loaded| loaded.part().memory_bytes() as u64).sum(),
        ..Default::default()
    };
    let Some(open) = open else { return listed };
    let space = open.space.as_deref();
    let example = space.and_then(|space| space.example);
    let flight = voxels(map).filter(|flight| flight.slot.failure().is_none());
    let flight = flight.and_then(|flight| flight.peek().map(|flight| flight.preview()).or(space?.flight));
    let bounds = space.map(|space| space.space.bounds()).into_iter().chain(flight.map(|flight| flight.bounds));
    let bounds = bounds.chain(open.collision.as_ref().map(|collision| collision.bounds()));
    let surfaces = space.map(|space| space.space.surfaces()).unwrap_or_default();
    let books: Vec<_> = generation.patrols.iter().filter_map(Lazy::peek).collect();
    let patrols = books.iter().flat_map(|book| book.patrols.of_map(Some(&map.name)));
    let failures = slots.iter().filter_map(|slot| slot.failure()).map(|problem| problem.to_string());
    let warnings = failures.chain(in_memory.iter().flat_map(|loaded| loaded.report().warnings()));
    let links: Vec<_> = generation.links.iter().filter_map(Lazy::peek).collect();
    let warnings = warnings.chain(links.iter().flat_map(|links| links.warnings(&map.name)));
    // Two parts that read one file give its warning twice.
    let mut given = HashSet::new();
    v1::MapInfo {
        loaded: true,
        indexed: space.is_none_or(|space| !space.needs_index()),
        version: open.version().to_owned(),
        bounds: (bounds.reduce(Bounds::union).filter(|bounds| bounds.min.is_finite()))
            .map(|bounds| output::bounds(frame, bounds)),
        default_snap: space.map(|space| write_snap(space.space.default_snap())),
        default_flight_snap: flight.map(|flight| flight.default_snap).or(map.parts.volume_snap).map(write_snap),
        surfaces: surfaces.into_iter().map(|surface| output::choice(surface, travel::SURFACES)).collect(),
        relative_heights: open.relative_heights(),
        example_start: example.map(|(start, _)| output::point(frame, start)),
        example_goal: example.map(|(_, goal)| output::point(frame, goal)),
        curves: (open.curves.iter().flat_map(|curves| curves.curves().flatten()))
            .map(|curve| v1::CurveInfo { object_id: curve.object_id, global_id: curve.global_id })
            .collect(),
        patrols: patrols.take(PATROLS).map(|stored| stored.name.clone()).collect(),
        warnings: warnings.filter(|warning| given.insert(warning.clone())).collect(),
        ..listed
    }
}

fn write_snap(snap: Snap) -> v1::Snap {
    v1::Snap { radius: Some(snap.radius as f32), height: Some(snap.height as f32), ignore_height: false }
}
