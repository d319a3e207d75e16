//! A Perfect World map: its move map, placed by the tables, and its curves.

use waypost_engine::curve::CurveBank;
use waypost_formats::ReadError;
use waypost_formats::curves::CurveFile;
use waypost_formats::movemap::{self, ClientSetOptions, MoveMap, ServerSetOptions, Terrain};
use waypost_formats::tables::{self, Instance};

use crate::catalog::map::Parts;
use crate::data::{DataFile, MoveMapFiles, MoveMapKind, Problem, Reading};
use crate::settings::MapSettings;

pub(super) fn load(files: &MoveMapFiles, settings: &MapSettings, reading: &mut Reading) -> Result<Parts, Problem> {
    let mut conf_warning = None;
    // Of the shared tables, only this map's own part counts towards its version.
    let read = match files.kind {
        MoveMapKind::Server => {
            let open_missing_tiles = settings.open_missing_tiles == Some(true);
            let options = ServerSetOptions { terrain: terrain(files, &mut conf_warning)?, open_missing_tiles };
            reading.note(&format!("{options:?}"));
            Some(reading.folder(&files.set, |folder| movemap::read_server_set(folder, &options))?)
        }
        MoveMapKind::Client => {
            let instance = instance(files)?;
            let options = ClientSetOptions {
                tiles: settings.tiles.or(instance.as_ref().map(|instance| (instance.rows, instance.columns))),
                route_files: instance.map(|instance| instance.route_files).unwrap_or_default(),
                terrain: terrain(files, &mut conf_warning)?,
            };
            reading.note(&format!("{options:?}"));
            Some(reading.folder(&files.set, |folder| movemap::read_client_set(folder, &options))?)
        }
        MoveMapKind::CurvesOnly => None,
    };
    let mut parts = read.map_or_else(Parts::default, |MoveMap { grid, relative_heights, warnings }| Parts {
        relative_heights,
        ..super::ground(grid, warnings)
    });
    parts.warnings.extend(conf_warning);
    for file in &files.curves {
        add_curves(&mut parts, file, reading);
    }
    Ok(parts)
}

fn terrain(files: &MoveMapFiles, warning: &mut Option<String>) -> Result<Terrain, ReadError> {
    let Some(file) = &files.gs_conf else { return Ok(Terrain::default()) };
    let conf = Reading::default().file(file, |name, bytes| Ok(movemap::read_gs_conf(name, bytes)))?;
    *warning = conf.warning();
    Ok(conf.terrain_for(&files.folder_name)?.unwrap_or_default())
}

fn instance(files: &MoveMapFiles) -> Result<Option<Instance>, ReadError> {
    let Some(file) = &files.instances else { return Ok(None) };
    let instances = Reading::default().file(file, |name, bytes| Ok(tables::read_instances(name, bytes).table))?;
    Ok(instances.into_iter().find(|instance| instance.folder.eq_ignore_ascii_case(&files.folder_name)))
}

/// A broken curve file costs only its own curves.
fn add_curves(parts: &mut Parts, file: &DataFile, reading: &mut Reading) {
    let Some(layout) = CurveFile::named(&file.name()) else { return };
    let bank = reading.file(file, |name, bytes| layout.read(name, bytes));
    if let Ok(bank) = &bank
        && let Some(first) = bank.damage().next()
    {
        let (damaged, all) = (bank.damage().count(), bank.curves().len());
        parts.warnings.push(format!("{}: {damaged} of {all} curves are refused; {}", file.name(), first.cause));
    }
    let bank = bank.unwrap_or_else(|error| {
        parts.problems.push(error.clone().into());
        CurveBank::unreadable(error.file, error.cause)
    });
    parts.curves = std::mem::take(&mut parts.curves).or(&bank);
}
