//! From each kind of files to a loaded map.

mod flight;
mod move_map;

use waypost_engine::bake;
use waypost_engine::frame::Frame;
use waypost_engine::space::TravelMode::{Flight, Ground};
use waypost_engine::space::{Space, TravelMode};
use waypost_formats::navmesh::{self, NavMesh};
use waypost_formats::{movingai, obj};

use super::map::{Map, Parts};
use crate::data::{DataFile, MapFiles, MoveMapKind, Problem, Reading};
use crate::picture::Page;
use crate::settings::MapSettings;

/// What is known of a kind of map before it is loaded.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Format {
    pub(crate) name: &'static str,
    pub(crate) frame: Frame,
    pub(crate) page: Page,
    pub(crate) modes: &'static [TravelMode],
    /// The keys of `[maps.NAME]` that mean something to it.
    pub(super) settings: &'static [&'static str],
}

const OBJ_SETTINGS: &[&str] = &[
    "agent_height",
    "agent_radius",
    "agent_climb",
    "max_slope_degrees",
    "cell_size",
    "cell_height",
    "voxel_size",
    "outside_is_free",
    "grids",
];

impl Format {
    pub(super) fn of(files: &MapFiles) -> Self {
        let (name, frame, modes, settings): (_, _, &[_], &[_]) = match files {
            MapFiles::MoveMap(files) => match files.kind {
                MoveMapKind::Server => ("movemap-server", Frame::YUp, &[Ground], &["client_set", "open_missing_tiles"]),
                MoveMapKind::Client => ("movemap-client", Frame::YUp, &[Ground], &["client_set", "tiles"]),
                MoveMapKind::CurvesOnly => ("curves", Frame::YUp, &[], &[]),
            },
            MapFiles::BenchmarkGrid(_) => ("movingai", Frame::YUp, &[Ground], &[]),
            MapFiles::Mmap { .. } => ("mmap", Frame::ZUp, &[Ground], &["family"]),
            MapFiles::Nav(_) => ("eqemu-nav", Frame::ZUpMirrored, &[Ground], &[]),
            MapFiles::Mset(_) => ("mset", Frame::YUp, &[Ground], &[]),
            MapFiles::Obj(_) => ("obj", Frame::YUp, &[Ground, Flight], OBJ_SETTINGS),
            MapFiles::Voxels(_) => {
                ("voxels", Frame::YUp, &[Flight], &["agent_radius", "voxel_size", "outside_is_free", "grids"])
            }
        };
        let page = match files {
            MapFiles::MoveMap(_) => Page::PERFECT_WORLD,
            _ if frame.is_z_up() => Page::WESTWARD,
            _ => Page::MODEL,
        };
        Self { name, frame, page, modes, settings }
    }
}

/// Everything that a map is made from.
pub(super) struct Recipe {
    pub(super) name: String,
    pub(super) files: MapFiles,
    pub(super) settings: MapSettings,
    /// The files of the `grids` setting, in its order.
    pub(super) grids: Vec<Result<DataFile, Problem>>,
}

impl Recipe {
    pub(super) fn load(&self) -> Result<Map, Problem> {
        let (format, reading) = (Format::of(&self.files), &mut Reading::default());
        for (key, value) in self.settings.given().iter().filter(|(key, _)| format.settings.contains(key)) {
            reading.note(&format!("{key}={value}"));
        }
        let mesh = |NavMesh { mesh, warnings }| ground(mesh, warnings);
        let parts = match &self.files {
            MapFiles::MoveMap(files) => move_map::load(files, &self.settings, reading)?,
            MapFiles::BenchmarkGrid(file) => ground(reading.file(file, movingai::read)?, Vec::new()),
            MapFiles::Mmap { name, set } => {
                mesh(reading.folder(set, |folder| navmesh::read_mmap(folder, name, self.settings.family))?)
            }
            MapFiles::Nav(file) => mesh(reading.file(file, navmesh::read_nav)?),
            MapFiles::Mset(file) => mesh(reading.file(file, navmesh::read_mset)?),
            MapFiles::Obj(file) => self.model(file, reading)?,
            MapFiles::Voxels(file) => {
                Parts { flight: Some(Ok(flight::from_voxels(self, file.as_ref(), reading)?)), ..Parts::default() }
            }
        };
        for warning in &parts.warnings {
            tracing::warn!(map = self.name, "{warning}");
        }
        Ok(Map::new(&self.name, format.frame, reading.version(), parts))
    }

    /// A model is served as long as it can be either walked or flown.
    fn model(&self, file: &DataFile, reading: &mut Reading) -> Result<Parts, Problem> {
        let triangles = reading.file(file, obj::read)?;
        let mesh = bake::bake(&triangles, &self.settings.agent().or(bake::Settings::default()));
        let mesh = mesh.map_err(|error| Problem::new(file.path(), format_args!("it cannot be walked: {error}")));
        match (mesh, flight::from_model(self, file, &triangles, reading)) {
            (Err(problem), Err(_)) => Err(problem),
            (mesh, flight) => Ok(Parts { ground: Some(mesh.map(boxed)), flight: Some(flight), ..Parts::default() }),
        }
    }
}

fn ground(space: impl Space + 'static, warnings: Vec<String>) -> Parts {
    Parts { ground: Some(Ok(boxed(space))), warnings, ..Parts::default() }
}

fn boxed(space: impl Space + 'static) -> Box<dyn Space> {
    Box::new(space)
}
