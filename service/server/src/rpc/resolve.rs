//! `ResolveCoordinate`. A lookup costs about as much as decoding its request, so it stays on the async thread.

use std::sync::Arc;

use waypost_engine::budget::Budget;
use waypost_engine::frame::{Frame, GameVec};
use waypost_engine::resolve::{self, Candidate, Key, LiveObject, Lookup, RegionKind, Resolution, Source, TaskRegion};
use waypost_engine::space::TravelMode;
use waypost_proto::v1;
use waypost_proto::v1::resolve_coordinate_request::Target;

use super::call::Call;
use super::{input, output};
use crate::catalog::{Map, MapEntry, Tables};
use crate::data::combined_version;
use crate::error::{Error, Reason, Result};

const MAX_CANDIDATES: u32 = 10_000;

const SOURCES: &[(v1::CoordinateSource, Source)] = &[
    (v1::CoordinateSource::LiveObject, Source::LiveObject),
    (v1::CoordinateSource::LiveTemplate, Source::LiveTemplate),
    (v1::CoordinateSource::TaskNpc, Source::TaskNpc),
    (v1::CoordinateSource::CoordData, Source::CoordData),
    (v1::CoordinateSource::TaskRegion, Source::TaskRegion),
];

const REGION_KINDS: &[(v1::RegionKind, RegionKind)] = &[
    (v1::RegionKind::Delivery, RegionKind::Delivery),
    (v1::RegionKind::Reach, RegionKind::Reach),
    (v1::RegionKind::Enter, RegionKind::Enter),
    (v1::RegionKind::Leave, RegionKind::Leave),
];

pub(super) async fn resolve(
    call: &Call<'_>,
    request: v1::ResolveCoordinateRequest,
) -> Result<v1::ResolveCoordinateResponse> {
    let question = Question::read(call, "", &request)?;
    let in_use = TablesInUse::open(call, call.generation.get(&request.map)).await?;
    let mut resolution = resolve::resolve(&in_use.tables(), &question.lookup(), &mut Budget::unlimited())?;
    in_use.settle(&mut resolution).await
}

/// A valid request, with its maps named as the tables name them.
pub(super) struct Question<'a> {
    lookup: Lookup<'a>,
    live_objects: Vec<LiveObject>,
    task_regions: Vec<TaskRegion<'a>>,
    order: Vec<Source>,
}

impl<'a> Question<'a> {
    /// `prefix` goes before the name of each field.
    pub(super) fn read(call: &'a Call<'_>, prefix: &str, request: &'a v1::ResolveCoordinateRequest) -> Result<Self> {
        // Positions are only compared and handed back, so they stay in the game's axes.
        let point = |field: std::fmt::Arguments<'_>, point| call.input(Frame::YUp).point(field, point).map(GameVec);
        let in_tables = |map: &'a str| call.generation.get(map).map_or(map, |entry| &entry.found_name);
        let key = match &request.target {
            Some(Target::Id(id)) => Key::from_id(*id),
            Some(Target::Key(key)) => Key::from_text(key),
            _ => return Err(Error::invalid(format_args!("{prefix}id or {prefix}key"), "is required")),
        };
        let mut lookup = Lookup { map: in_tables(&request.map), ..Lookup::new(key) };
        lookup.origin = request.origin.map(|origin| point(format_args!("{prefix}origin"), Some(origin))).transpose()?;
        if let Some(count) = request.max_candidates {
            input::at_most(format_args!("{prefix}max_candidates"), count as usize, MAX_CANDIDATES)?;
            lookup.max_candidates = count as usize;
        }

        let live_objects = input::each(&request.live_objects, |index, object| {
            let position = point(format_args!("{prefix}live_objects[{index}].position"), object.position)?;
            Ok(LiveObject { id: object.id, template_id: object.template_id, position })
        })?;
        let task_regions = input::each(&request.task_regions, |index, region| {
            Ok(TaskRegion {
                kind: input::choice(format_args!("{prefix}task_regions[{index}].kind"), region.kind, REGION_KINDS)?,
                min: point(format_args!("{prefix}task_regions[{index}].min"), region.min)?,
                max: point(format_args!("{prefix}task_regions[{index}].max"), region.max)?,
                map: in_tables(&region.map),
            })
        })?;
        let order = input::each(&request.order, |index, &source| {
            input::choice(format_args!("{prefix}order[{index}]"), source, SOURCES)
        })?;
        Ok(Self { lookup, live_objects, task_regions, order })
    }

    pub(super) fn lookup(&self) -> Lookup<'_> {
        Lookup { live_objects: &self.live_objects, task_regions: &self.task_regions, order: &self.order, ..self.lookup }
    }
}

/// The tables that a call may use: those of its map's data folder or, if it names no installed map, all.
pub(super) struct TablesInUse<'a> {
    call: &'a Call<'a>,
    home: Option<&'a MapEntry>,
    loaded: Vec<Arc<Tables>>,
}

impl<'a> TablesInUse<'a> {
    pub(super) async fn open(call: &'a Call<'a>, home: Option<&'a MapEntry>) -> Result<Self> {
        let mut loaded = Vec::new();
        for (folder, tables) in call.generation.tables.iter().enumerate() {
            if home.is_none_or(|home| home.folder == folder) {
                loaded.push(call.load(tables).await?);
            }
        }
        Ok(Self { call, home, loaded })
    }

    pub(super) fn tables(&self) -> Vec<&resolve::Tables> {
        self.loaded.iter().map(|tables| &tables.content).collect()
    }

    /// A hash of the tables, and of whatever else was used.
    pub(super) fn version<'b>(&'b self, others: impl IntoIterator<Item = &'b str>) -> String {
        combined_version(self.loaded.iter().map(|tables| &*tables.version).chain(others))
    }

    /// The installed map that the tables mean by `name`.
    fn entry(&self, name: &str) -> Option<&'a MapEntry> {
        self.call.generation.found_as(name, self.home.map(|home| home.folder))
    }

    /// Takes missing heights from the ground, and makes the reply.
    pub(super) async fn settle(&self, resolution: &mut Resolution<'_>) -> Result<v1::ResolveCoordinateResponse> {
        let mut grounds: Vec<(&str, Arc<Map>)> = Vec::new();
        for name in resolution.maps_needing_ground() {
            let Some(entry) = self.entry(name) else { continue };
            match self.call.load(&entry.data).await {
                Ok(map) => grounds.push((name, map)),
                // The position is still worth having, and `height_known` is false either way.
                Err(error) if error.reason == Reason::DataBroken => {}
                Err(error) => return Err(error),
            }
        }
        resolution.settle(|name, position| {
            let (_, map) = grounds.iter().find(|(own, _)| *own == name)?;
            ground_height(map, position)
        });

        let candidate = |found: &Candidate<'_>| v1::Candidate {
            source: output::choice(found.source, SOURCES),
            map: self.entry(found.map).map_or(found.map, |entry| &entry.name).to_owned(),
            position: Some(output::game(found.position)),
            height_known: found.height_known,
        };
        let miss = || v1::Candidate { source: v1::CoordinateSource::NotFound.into(), ..Default::default() };
        let v1::Candidate { source, map, position, height_known } =
            resolution.best.as_ref().map_or_else(miss, candidate);
        Ok(v1::ResolveCoordinateResponse {
            source,
            position,
            map,
            height_known,
            candidates: resolution.candidates.iter().map(candidate).collect(),
            map_version: self.version(grounds.iter().map(|(_, map)| map.version.as_str())),
        })
    }
}

/// The lowest floor under `position`. Records are rounded to whole metres, so one may lie just inside a wall.
fn ground_height(map: &Map, position: GameVec) -> Option<f64> {
    let (space, point) = (map.space(Some(TravelMode::Ground)).ok()?, map.frame.to_engine(position));
    space.heights(point).first().copied().or_else(|| {
        let snap = waypost_engine::space::Snap { ignore_height: true, ..space.default_snap() };
        Some(space.snap(point, &snap, &Default::default(), None, &mut Budget::unlimited()).ok()??.point.y)
    })
}
