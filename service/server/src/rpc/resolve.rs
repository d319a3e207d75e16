//! `ResolveCoordinate`, in steps that `PlanNavigation` shares.

use std::collections::BTreeMap;
use std::sync::Arc;

use waypost_engine::budget::{Budget, Interrupted, Stop};
use waypost_engine::frame::{Frame, GameVec};
use waypost_engine::resolve::{self, Candidate, Key, LiveObject, Lookup, RegionKind, Resolution, Source, TaskRegion};
use waypost_engine::space::{Filter, Snap, Space, TravelMode};
use waypost_proto::v1;
use waypost_proto::v1::resolve_coordinate_request::Target;

use super::call::Call;
use super::{input, output};
use crate::asset::Loaded;
use crate::catalog::MapEntry;
use crate::data::combined_version;
use crate::error::{Reason, Result};
use crate::settings::Limits;
use crate::sources::Tables;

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
    let home = call.generation.get(&request.map);
    let question = Question::read(call, "", request)?;
    let in_use = TablesInUse::open(call, home).await?;
    let tables = in_use.loaded.clone();
    let limits = *call.limits();
    let find = move |budget: &mut Budget| {
        question.ask(&tables, |tables, lookup| Places::of(&resolve::resolve(tables, lookup, budget)?, &limits))
    };
    in_use.settle(&mut call.run(find).await?).await
}

/// A valid request, with its maps named as the tables name them.
pub(super) struct Question {
    target: Target,
    map: String,
    origin: Option<GameVec>,
    max_candidates: Option<usize>,
    live_objects: Vec<LiveObject>,
    /// Each with its map.
    task_regions: Vec<(TaskRegion<'static>, String)>,
    order: Vec<Source>,
}

impl Question {
    /// `prefix` goes before the name of each field.
    pub(super) fn read(call: &Call<'_>, prefix: &str, request: v1::ResolveCoordinateRequest) -> Result<Self> {
        // Positions are only compared and handed back, so they stay in the game's axes.
        let point = |field: std::fmt::Arguments<'_>, point| call.input(Frame::YUp).point(field, point).map(GameVec);
        let in_tables = |map: String| call.generation.get(&map).map_or(map, |entry| entry.found_name.clone());
        let target = input::required(format_args!("{prefix}id or {prefix}key"), request.target)?;
        let origin = request.origin.map(|origin| point(format_args!("{prefix}origin"), Some(origin))).transpose()?;
        let max_candidates = request.max_candidates.map(|count| count as usize);
        input::at_most(format_args!("{prefix}max_candidates"), max_candidates.unwrap_or(0), MAX_CANDIDATES)?;

        let live_objects = input::each(request.live_objects, |index, object| {
            let position = point(format_args!("{prefix}live_objects[{index}].position"), object.position)?;
            Ok(LiveObject { id: object.id, template_id: object.template_id, position })
        })?;
        let task_regions = input::each(request.task_regions, |index, region| {
            let checked = TaskRegion {
                kind: input::choice(format_args!("{prefix}task_regions[{index}].kind"), region.kind, REGION_KINDS)?,
                min: point(format_args!("{prefix}task_regions[{index}].min"), region.min)?,
                max: point(format_args!("{prefix}task_regions[{index}].max"), region.max)?,
                map: "",
            };
            Ok((checked, in_tables(region.map)))
        })?;
        let order = input::each(request.order, |index, source| {
            input::choice(format_args!("{prefix}order[{index}]"), source, SOURCES)
        })?;
        Ok(Self { target, map: in_tables(request.map), origin, max_candidates, live_objects, task_regions, order })
    }

    pub(super) fn key(&self) -> Key<'_> {
        match &self.target {
            Target::Id(id) => Key::from_id(*id),
            Target::Key(key) => Key::from_text(key),
            _ => Key::from_id(0),
        }
    }

    /// Gives `answer` the tables and the question as the engine takes them.
    pub(super) fn ask<T>(
        &self,
        tables: &[Arc<Loaded<Tables>>],
        answer: impl for<'a> FnOnce(&[&'a resolve::Tables], &Lookup<'a>) -> T,
    ) -> T {
        let regions: Vec<_> = self.task_regions.iter().map(|(region, map)| TaskRegion { map, ..*region }).collect();
        let default = Lookup::new(self.key());
        let lookup = Lookup {
            map: &self.map,
            origin: self.origin,
            live_objects: &self.live_objects,
            task_regions: &regions,
            order: &self.order,
            max_candidates: self.max_candidates.unwrap_or(default.max_candidates),
            ..default
        };
        answer(&contents(tables), &lookup)
    }
}

fn contents(tables: &[Arc<Loaded<Tables>>]) -> Vec<&resolve::Tables> {
    tables.iter().map(|tables| &tables.content).collect()
}

/// A [`Resolution`] that borrows nothing: the best place if there is one, then the candidates, each with its map.
pub(super) struct Places(Vec<(Candidate<'static>, String)>);

impl Places {
    /// Refuses before it copies them if their names alone would overfill a reply.
    pub(super) fn of(resolution: &Resolution<'_>, limits: &Limits) -> Result<Self> {
        let all = || resolution.best.iter().chain(&resolution.candidates);
        if all().map(|found| found.map.len()).sum::<usize>() > limits.message_bytes as usize {
            return Err(output::too_large(limits));
        }
        let own = |&Candidate { source, map, position, height_known }: &Candidate<'_>| {
            (Candidate { source, map: "", position, height_known }, map.to_owned())
        };
        Ok(Self(all().map(own).collect()))
    }

    pub(super) fn best(&self) -> Option<Candidate<'_>> {
        self.0.first().map(|(best, map)| Candidate { map, ..*best })
    }
}

/// The tables that a call may use: those of its map's data folder or, if it names no installed map, all.
pub(super) struct TablesInUse<'a> {
    call: &'a Call<'a>,
    home: Option<&'a MapEntry>,
    pub(super) loaded: Vec<Arc<Loaded<Tables>>>,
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
        contents(&self.loaded)
    }

    /// A hash of the tables, and of whatever else was used.
    pub(super) fn version<'b>(&'b self, others: impl IntoIterator<Item = &'b str>) -> String {
        combined_version(self.loaded.iter().map(|tables| tables.version()).chain(others))
    }

    /// The installed map that the tables mean by `name`.
    fn entry(&self, name: &str) -> Option<&'a MapEntry> {
        self.call.generation.found_as(name, self.home.map(|home| home.folder))
    }

    /// Takes missing heights from the ground, and makes the reply.
    pub(super) async fn settle(&self, Places(places): &mut Places) -> Result<v1::ResolveCoordinateResponse> {
        let mut heightless = BTreeMap::<&str, Vec<&mut GameVec>>::new();
        for (place, map) in places.iter_mut().filter(|(place, _)| !place.height_known) {
            heightless.entry(map).or_default().push(&mut place.position);
        }
        let mut versions = Vec::new();
        for (name, positions) in heightless {
            let Some(entry) = self.entry(name) else { continue };
            let ground = match self.call.space(&entry.map, Some(TravelMode::Ground)).await {
                // The position is still worth having, and `height_known` is false either way.
                Err(error) if matches!(error.reason, Reason::DataBroken | Reason::ModeUnavailable) => continue,
                ground => ground?,
            };
            versions.push(ground.version().to_owned());
            let points: Vec<_> = positions.iter().map(|position| entry.map.frame().to_engine(**position)).collect();
            let find = move |budget: &mut Budget| input::each(&points, |_, &at| Ok(floor(&*ground.space, at, budget)?));
            for (position, height) in positions.into_iter().zip(self.call.run(find).await?) {
                position.0.y = height.unwrap_or(0.0);
            }
        }

        let mut written = places.iter().map(|(found, map)| v1::Candidate {
            source: output::choice(found.source, SOURCES),
            map: self.entry(map).map_or(map, |entry| &entry.map.name).clone(),
            position: Some(output::game(found.position)),
            height_known: found.height_known,
        });
        let miss = || v1::Candidate { source: v1::CoordinateSource::NotFound.into(), ..Default::default() };
        let v1::Candidate { source, map, position, height_known } = written.next().unwrap_or_else(miss);
        Ok(v1::ResolveCoordinateResponse {
            source,
            position,
            map,
            height_known,
            candidates: written.collect(),
            map_version: self.version(versions.iter().map(String::as_str)),
        })
    }
}

/// The lowest floor under `point`. Records are rounded to whole metres, so one may lie just inside a wall.
fn floor(ground: &dyn Space, point: glam::DVec3, budget: &mut Budget) -> std::result::Result<Option<f64>, Interrupted> {
    budget.tick(4)?;
    if let Some(&lowest) = ground.heights(point).first() {
        return Ok(Some(lowest));
    }
    let snap = Snap { ignore_height: true, ..ground.default_snap() };
    match ground.snap(point, &snap, &Filter::default(), None, budget) {
        Ok(nearest) => Ok(nearest.map(|nearest| nearest.point.y)),
        Err(Stop::Exhausted) => Ok(None),
        Err(Stop::Interrupted(interrupted)) => Err(interrupted),
    }
}
