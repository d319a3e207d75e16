//! The settings that say what files cannot. A reload reads them again.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::PathBuf;

use globset::{GlobBuilder, GlobSet};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use waypost_engine::bake;
use waypost_engine::space::{Filter, Surface};
use waypost_formats::navmesh::Family;

use super::{LinkSettings, Point, Secret, ZoneSettings};

pub(super) type Maps = BTreeMap<String, MapSettings>;
pub(super) type Decks = BTreeMap<String, DeckSettings>;

/// The tables of `waypost.toml` that describe the data.
#[derive(Clone, Debug, Default)]
pub(crate) struct Content {
    /// Where they were written, for problems to name.
    pub(crate) file: PathBuf,
    pub(crate) ignore: Ignore,
    pub(crate) maps: Maps,
    pub(crate) decks: Decks,
    pub(crate) patrols: PatrolSettings,
}

/// Patterns of names and paths that a scan passes over, in any letter case.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub(crate) struct Ignore(pub(crate) GlobSet);

impl TryFrom<Vec<String>> for Ignore {
    type Error = String;

    fn try_from(patterns: Vec<String>) -> Result<Self, String> {
        let mut set = GlobSet::builder();
        for (index, pattern) in patterns.iter().enumerate() {
            let mut glob = GlobBuilder::new(pattern.trim_start_matches("./").trim_end_matches('/'));
            if pattern.starts_with('/') || pattern.contains('\\') {
                return Err(format!(
                    "pattern {} must start within a data folder, and have / between folders",
                    index + 1
                ));
            }
            let glob = glob.case_insensitive(true).literal_separator(true).build();
            set.add(glob.map_err(|error| format!("pattern {}: {}", index + 1, error.kind()))?);
        }
        set.build().map(Self).map_err(|error| error.kind().to_string())
    }
}

pub(super) fn paths(maps: &mut Maps) -> impl Iterator<Item = &mut PathBuf> {
    maps.values_mut()
        .flat_map(|map| map.path.iter_mut().chain(map.grids.iter_mut().flatten().map(|grid| &mut grid.path)))
}

/// One `[maps.NAME]` table. It is serialised into the map's version, without what changes no answer.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct MapSettings {
    /// Gives the table's name to the map that was found at this path.
    #[serde(skip_serializing)]
    pub(crate) path: Option<PathBuf>,
    #[serde(skip_serializing)]
    pub(crate) aliases: Vec<String>,
    /// Uses the client's move map in a folder that also has the server's.
    pub(crate) client_set: Option<bool>,
    pub(crate) open_missing_tiles: Option<bool>,
    /// Rows and columns.
    pub(crate) tiles: Option<(u32, u32)>,
    #[serde(deserialize_with = "family", serialize_with = "family_name")]
    pub(crate) family: Option<Family>,
    agent_height: Option<f64>,
    pub(crate) agent_radius: Option<f64>,
    agent_climb: Option<f64>,
    max_slope_degrees: Option<f64>,
    cell_size: Option<f64>,
    cell_height: Option<f64>,
    pub(crate) voxel_size: Option<f64>,
    pub(crate) outside_is_free: Option<bool>,
    pub(crate) grids: Option<Vec<GridSettings>>,
    filters: Option<Vec<FilterSettings>>,
    pub(crate) links: Option<Vec<LinkSettings>>,
    pub(crate) zones: Option<BTreeMap<String, ZoneSettings>>,
    /// The name and the end of each link that leads here from the table of any map.
    #[serde(skip_deserializing)]
    pub(crate) arrivals: Option<Vec<(String, Point)>>,
}

/// A filter that the map's index is to be ready for.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
struct FilterSettings {
    exclude: Vec<SurfaceName>,
    costs: BTreeMap<SurfaceName, Cost>,
}

/// As the schema names it, in any letter case and without its prefix.
#[derive(Clone, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(try_from = "String")]
struct SurfaceName(usize);

impl TryFrom<String> for SurfaceName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let names = Surface::ALL.map(Surface::name);
        let found = names.iter().position(|known| known.eq_ignore_ascii_case(&name));
        found.map(Self).ok_or_else(|| format!("expected one of {}", names.join(", ")))
    }
}

/// Single precision, so that it equals the cost in a request.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(try_from = "f32")]
struct Cost(f32);

impl TryFrom<f32> for Cost {
    type Error = &'static str;

    fn try_from(cost: f32) -> Result<Self, Self::Error> {
        (0.001..=1e6).contains(&cost).then_some(Self(cost)).ok_or("expected a cost from 0.001 to 1,000,000")
    }
}

/// One of the voxel grids of a map that has several.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct GridSettings {
    /// Replicas may keep their files in different places.
    #[serde(skip_serializing)]
    pub(crate) path: PathBuf,
    pub(crate) origin: Option<[f64; 3]>,
    pub(crate) voxel_size: Option<f64>,
}

/// One `[decks."MODEL"]` table. The one for `*` applies to every model.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct DeckSettings {
    pub(crate) entries: Vec<u32>,
    /// The route of its entries, in `TaxiPathNode.dbc`.
    pub(crate) taxi_path: Option<u32>,
    /// Of the floor that passengers board, above the model's origin.
    pub(crate) floor_height: Option<f32>,
    #[serde(deserialize_with = "family")]
    pub(crate) family: Option<Family>,
    agent_height: Option<f64>,
    agent_radius: Option<f64>,
    agent_climb: Option<f64>,
    max_slope_degrees: Option<f64>,
    cell_size: Option<f64>,
    cell_height: Option<f64>,
}

impl DeckSettings {
    pub(crate) fn agent(&self) -> AgentSettings {
        let Self { agent_height, agent_radius, agent_climb, max_slope_degrees, cell_size, cell_height, .. } = *self;
        AgentSettings([agent_height, agent_radius, agent_climb, max_slope_degrees, cell_size, cell_height])
    }
}

/// The `[patrols]` table.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct PatrolSettings {
    pub(crate) database: Option<Secret>,
    /// A PEM file of the authority that signed the database's certificate.
    pub(crate) database_ca: Option<PathBuf>,
    pub(crate) move_rate_tick_ms: Option<NonZeroU32>,
    /// EQEmu zone ids, with their maps' names.
    pub(crate) zones: BTreeMap<i64, String>,
    pub(crate) files: Vec<PatrolFile>,
}

/// A file of patrols that is not in a `patrols` folder, or whose rows name no map.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PatrolFile {
    pub(crate) path: PathBuf,
    pub(crate) map: Option<String>,
}

/// Changes to how a mesh is baked.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct AgentSettings([Option<f64>; 6]);

impl AgentSettings {
    pub(crate) fn or(self, default: bake::Settings) -> bake::Settings {
        let [height, radius, climb, slope, cell_size, cell_height] = self.0;
        bake::Settings {
            agent_height: height.unwrap_or(default.agent_height),
            agent_radius: radius.unwrap_or(default.agent_radius),
            agent_climb: climb.unwrap_or(default.agent_climb),
            max_slope_degrees: slope.unwrap_or(default.max_slope_degrees),
            cell_size: cell_size.unwrap_or(default.cell_size),
            cell_height: cell_height.unwrap_or(default.cell_height),
        }
    }
}

impl MapSettings {
    pub(crate) fn agent(&self) -> AgentSettings {
        let Self { agent_height, agent_radius, agent_climb, max_slope_degrees, cell_size, cell_height, .. } = *self;
        AgentSettings([agent_height, agent_radius, agent_climb, max_slope_degrees, cell_size, cell_height])
    }

    pub(crate) fn ready_filters(&self) -> Vec<Filter> {
        let filter = |FilterSettings { exclude, costs }: &FilterSettings| {
            let mut filter = Filter::default();
            exclude.iter().for_each(|surface| filter.exclude(Surface::ALL[surface.0]));
            costs.iter().for_each(|(surface, cost)| filter.set_cost(Surface::ALL[surface.0], cost.0.into()));
            filter
        };
        self.filters.iter().flatten().map(filter).collect()
    }

    /// The keys that are set and change answers, each with its value.
    pub(crate) fn given(&self) -> BTreeMap<String, serde_json::Value> {
        let Ok(serde_json::Value::Object(keys)) = serde_json::to_value(self) else { return BTreeMap::new() };
        keys.into_iter().filter(|(_, value)| !value.is_null()).collect()
    }
}

fn family_name<S: Serializer>(family: &Option<Family>, serializer: S) -> Result<S::Ok, S::Error> {
    family.map(Family::name).serialize(serializer)
}

fn family<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Family>, D::Error> {
    String::deserialize(deserializer)?.parse().map(Some).map_err(D::Error::custom)
}
