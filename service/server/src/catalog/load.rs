//! From each kind of files to a loaded map.

use waypost_engine::frame::Frame;
use waypost_engine::space::TravelMode::Ground;
use waypost_engine::space::{Space, TravelMode};
use waypost_formats::{ReadError, movemap, movingai};

use super::map::{Map, Parts};
use crate::data::{MapFiles, MoveMapFiles, Problem, Reading};
use crate::settings::MapSettings;

/// What is known of a kind of map before it is loaded.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Format {
    pub(crate) name: &'static str,
    pub(crate) frame: Frame,
    pub(crate) modes: &'static [TravelMode],
    /// The keys of `[maps.NAME]` that mean something to it.
    pub(super) settings: &'static [&'static str],
}

impl Format {
    pub(super) fn of(files: &MapFiles) -> Self {
        let (name, frame, modes, settings): (_, _, &[_], &[_]) = match files {
            MapFiles::MoveMap(_) => ("movemap-server", Frame::YUp, &[Ground], &["open_missing_tiles"]),
            MapFiles::BenchmarkGrid(_) => ("movingai", Frame::YUp, &[Ground], &[]),
        };
        Self { name, frame, modes, settings }
    }
}

pub(super) fn map(name: &str, files: &MapFiles, settings: &MapSettings) -> Result<Map, Problem> {
    let (format, mut reading) = (Format::of(files), Reading::default());
    for (key, value) in settings.given().iter().filter(|(key, _)| format.settings.contains(key)) {
        reading.note(&format!("{key}={value}"));
    }
    let parts = match files {
        MapFiles::MoveMap(files) => move_map(files, settings, &mut reading)?,
        MapFiles::BenchmarkGrid(file) => ground(reading.file(file, movingai::read)?, Vec::new()),
    };
    for warning in &parts.warnings {
        tracing::warn!(map = name, "{warning}");
    }
    Ok(Map::new(name, format.frame, reading.version(), parts))
}

fn ground(space: Box<dyn Space>, warnings: Vec<String>) -> Parts {
    Parts { ground: Some(Ok(space)), warnings, ..Parts::default() }
}

fn move_map(files: &MoveMapFiles, settings: &MapSettings, reading: &mut Reading) -> Result<Parts, ReadError> {
    // Only this map's own section counts towards its version.
    let terrain = |file| {
        Reading::default().file(file, |name, bytes| movemap::read_gs_conf(name, bytes).terrain_for(&files.folder_name))
    };
    let terrain = files.gs_conf.as_ref().map(terrain).transpose()?.flatten().unwrap_or_default();
    reading.note(&format!("{terrain:?}"));
    let options = movemap::ServerSetOptions { terrain, open_missing_tiles: settings.open_missing_tiles == Some(true) };
    let read = reading.folder(&files.set, |folder| movemap::read_server_set(folder, &options))?;
    Ok(Parts { relative_heights: read.relative_heights, ..ground(read.grid, read.warnings) })
}
