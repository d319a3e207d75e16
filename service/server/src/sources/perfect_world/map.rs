//! The parts of one Perfect World map: its move map, placed by the tables, its collision and its curves.

use std::collections::BTreeMap;
use std::sync::Arc;

use waypost_engine::curve::CurveBank;
use waypost_engine::volume;
use waypost_formats::curves::CurveFile;
use waypost_formats::movemap::{self, ClientSetOptions, GsConf, MoveMap, ServerSetOptions, Terrain, World};
use waypost_formats::tables::{self, Instance};
use waypost_formats::{ReadError, text};

use super::CURVE_FILES;
use crate::asset::{Ability, Lazy, Load, MapParts, MapSpace};
use crate::data::{DataFile, FileSet};
use crate::settings::MapSettings;
use crate::sources::{Setup, modes};

/// Nothing is passable outside the air map.
const VOLUME: volume::Settings =
    volume::Settings { is_closed: true, tree_bytes: 32 << 20, ..volume::Settings::open(1.0) };

const NO_GS_CONF: &str = "there is no gs.conf in its data folder or the one above, so its terrain has the usual scale, \
    and its heights may be wrong";

const UNUSED: &str = "it has no ground, since its movemap/ holds no tiles; gs.conf does not use it either";

/// The files of a data folder that bear on all of its maps. They are parsed by the scan, since only a map's own lines
/// in them count towards its version.
pub(super) struct Shared {
    gs_conf: Result<Option<GsConf>, ReadError>,
    gs_conf_zeros: Option<ReadError>,
    instances: Result<Vec<Instance>, ReadError>,
    /// The `navigate.dat` for all maps.
    curves: Option<DataFile>,
}

impl Shared {
    pub(super) fn read(gs_conf: Option<&DataFile>, instances: Option<&DataFile>, curves: Option<DataFile>) -> Self {
        let bytes = |file: &DataFile| file.bytes().map_err(|error| ReadError::new(&file.label(), error));
        let mut gs_conf_zeros = None;
        let gs_conf = gs_conf.map(|file| {
            let label = file.label();
            let bytes = bytes(file)?;
            gs_conf_zeros = text::zero_fill(&label, &bytes);
            text::refuse_unmarked_utf16(&label, &bytes).map(|()| movemap::read_gs_conf(&label, &bytes))
        });
        let gs_conf = gs_conf.transpose();
        let instances =
            instances.map_or(Ok(Vec::new()), |file| Ok(tables::read_instances(&file.label(), &bytes(file)?).table));
        Self { gs_conf, gs_conf_zeros, instances, curves }
    }

    fn worlds_in<'a>(&'a self, folder: &'a str) -> impl Iterator<Item = World<'a>> {
        self.gs_conf.iter().flatten().flat_map(move |conf| conf.worlds_in(folder))
    }

    /// What the game calls the map in `folder`: its tags, and the names of its servers.
    pub(super) fn names_of(&self, folder: &str) -> Vec<String> {
        let names = |world: World| world.tag.map(|tag| tag.to_string()).into_iter().chain([world.name.to_owned()]);
        self.worlds_in(folder).flat_map(names).collect()
    }

    /// The folder of each world tag.
    pub(super) fn tags(&self) -> BTreeMap<i32, String> {
        let worlds = self.gs_conf.iter().flatten().flat_map(GsConf::worlds);
        worlds.filter_map(|world| Some((world.tag?, world.folder))).collect()
    }
}

pub(super) struct MapFolder {
    /// What the tables call it, whatever the map is named.
    pub(super) name: String,
    pub(super) set: FileSet,
    pub(super) shared: Arc<Shared>,
}

/// Which of the two kinds of move map is read, and how.
enum SetOptions {
    Server(ServerSetOptions),
    Client(ClientSetOptions),
}

impl MapFolder {
    pub(super) fn build(self, mut setup: Setup<'_>) -> MapParts {
        let names = || self.set.iter().map(|(name, _)| name);
        let has_client_files = names().any(|name| name.ends_with(".cfg") || name.ends_with(".prmap"));
        let is_client = setup.settings.client_set == Some(true)
            || (has_client_files && self.set.get("movemap/movemap.conf").is_none());
        let is_unused = self.is_unused() && setup.settings.open_missing_tiles != Some(true);
        // A server set without its `movemap.conf` is still one. Its reader will say what is missing.
        let has_ground = is_client || (!is_unused && names().any(|name| name.starts_with("movemap/")));
        let (format, keys): (_, &[_]) = match (has_ground, is_client) {
            (true, true) => ("movemap-client", &["client_set", "tiles"]),
            (true, false) => ("movemap-server", &["client_set", "open_missing_tiles", "agent_radius", "voxel_size"]),
            (false, _) => ("curves", &[]),
        };

        let shared_curves = self.shared.curves.as_ref().filter(|shared| shared.folder() != self.set.folder());
        let curve_files: Vec<_> =
            CURVE_FILES.iter().filter_map(|name| self.set.get(name)).chain(shared_curves).cloned().collect();
        let options = has_ground.then(|| self.options(is_client, setup.settings));
        let noted =
            options.as_ref().map(|options| options.as_ref().map(SetOptions::noted).map_err(|error| &error.cause));
        let inputs = Arc::new(
            setup
                .inputs(keys)
                .set(&self.set)
                .files(shared_curves)
                .note(noted)
                .note(matches!(self.shared.gs_conf, Ok(None))),
        );

        let curves = (!curve_files.is_empty()).then(|| {
            Lazy::new("curves", &inputs, &[], move |load| {
                load.warn(is_unused.then(|| UNUSED.to_owned()));
                Ok(read_curves(load, &curve_files))
            })
        });
        let Some(options) = options else { return MapParts { curves, ..MapParts::new(format, &inputs) } };
        let has_water = self.set.get(movemap::WATER_CONF).is_some();
        let collision = match &options {
            Ok(SetOptions::Server(ServerSetOptions { terrain, .. })) if names().any(|name| name.ends_with(".hmap")) => {
                let (set, terrain) = (self.set.clone(), terrain.clone());
                Some(Lazy::new("collision", &inputs, &[], move |load| {
                    let map = load.folder(&set, |_| movemap::read_collision(&load.open(&set), &terrain))?;
                    Ok(load.accept(map))
                }))
            }
            _ => None,
        };
        // The curves are small. With them in memory, a reload that keeps the ground keeps them too.
        let needs: Vec<_> = curves.iter().map(|curves| &curves.slot).collect();
        let additions = setup.additions.clone();
        let ground = Lazy::new("ground", &inputs, &needs, move |load| {
            let options = options.as_ref().map_err(Clone::clone)?;
            let MoveMap { grid, relative_heights, warnings } = load.folder(&self.set, |folder| match options {
                SetOptions::Server(options) => movemap::read_server_set(folder, options),
                SetOptions::Client(options) => movemap::read_client_set(folder, options),
            })?;
            load.warn(warnings);
            load.warn(self.shared.gs_conf.iter().flatten().filter_map(GsConf::warning));
            let is_guessed = !relative_heights && matches!(self.shared.gs_conf, Ok(None));
            load.warn(is_guessed.then(|| NO_GS_CONF.to_owned()));
            self.shared.gs_conf_zeros.iter().for_each(|zeros| load.lose(zeros.clone()));
            Ok(MapSpace { relative_heights, ..additions.on(load, grid) })
        });
        let parts = MapParts { curves, ..MapParts::walked(format, Ability::GridPaths, ground) };
        let parts =
            collision.into_iter().fold(parts, |parts, collision| parts.with_collision(collision, true, has_water));
        modes::add_amphibious(modes::add_volumes(parts, VOLUME, setup.settings), setup.additions)
    }

    /// Servers ship folders like this, for maps that were never finished.
    fn is_unused(&self) -> bool {
        matches!(self.shared.gs_conf, Ok(Some(_)))
            && self.shared.worlds_in(&self.name).next().is_none()
            && self
                .set
                .iter()
                .map(|(name, _)| name)
                .filter(|name| name.starts_with("movemap/"))
                .eq(["movemap/movemap.conf"])
    }

    fn terrain(&self) -> Result<Terrain, ReadError> {
        let Some(conf) = self.shared.gs_conf.as_ref().map_err(Clone::clone)? else { return Ok(Terrain::default()) };
        Ok(conf.terrain_for(&self.name)?.unwrap_or_default())
    }

    fn options(&self, is_client: bool, settings: &MapSettings) -> Result<SetOptions, ReadError> {
        let terrain = self.terrain()?;
        if !is_client {
            let open_missing_tiles = settings.open_missing_tiles == Some(true);
            let regions = self.shared.worlds_in(&self.name).filter_map(|world| world.region).collect();
            return Ok(SetOptions::Server(ServerSetOptions { terrain, open_missing_tiles, regions }));
        }
        let instances = self.shared.instances.as_ref().map_err(Clone::clone)?;
        let instance = instances.iter().find(|instance| instance.folder.eq_ignore_ascii_case(&self.name));
        Ok(SetOptions::Client(ClientSetOptions {
            tiles: settings.tiles.or(instance.map(|instance| (instance.rows, instance.columns))),
            route_files: instance.map(|instance| instance.route_files.clone()).unwrap_or_default(),
            terrain,
        }))
    }
}

impl SetOptions {
    /// What came from the shared files, for the map's version.
    fn noted(&self) -> impl serde::Serialize {
        let (terrain, regions, layout) = match self {
            Self::Server(options) => (&options.terrain, &options.regions[..], None),
            Self::Client(options) => (&options.terrain, &[][..], Some((options.tiles, &options.route_files))),
        };
        let regions: Vec<_> = regions.iter().map(|corners| corners.map(|corner| corner.to_array())).collect();
        let Terrain { squares, step, min_height, max_height } = *terrain;
        (squares, step, min_height, max_height, regions, layout)
    }
}

/// A broken curve file costs only its own curves.
fn read_curves(load: &mut Load, files: &[DataFile]) -> CurveBank {
    let mut curves = CurveBank::default();
    for file in files {
        let Some(layout) = CurveFile::named(&file.name()) else { continue };
        let bank = match load.file(file, |label, bytes| layout.read(label, bytes)) {
            Ok(bank) => {
                let (damaged, all) = (bank.damage().count(), bank.curves().len());
                let first = bank.damage().next();
                load.warn(
                    first.map(|first| {
                        format!("{}: {damaged} of {all} curves are refused; {}", file.name(), first.cause)
                    }),
                );
                let repaired = bank.curves().flatten().filter(|curve| curve.is_repaired).count();
                load.warn((repaired > 0).then(|| {
                        format!("{}: {repaired} of {all} curves have NaN anchors or lengths, and were repaired with straight segments", file.name())
                    }));
                bank
            }
            Err(error) => {
                load.lose(error.clone());
                CurveBank::unreadable(error.file, error.cause)
            }
        };
        curves = curves.or(&bank);
    }
    curves
}
