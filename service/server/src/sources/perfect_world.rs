//! Perfect World: a folder for each map, with its move map, terrain and curves, and tables for them all.

mod map;
mod tables;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use map::{MapFolder, Shared};
use tables::TableFiles;
pub(crate) use tables::Tables;
use waypost_engine::frame::Frame;

use super::links::Regions;
use super::{Offer, Precedence, Scan, TABLES, is_in_folder};
use crate::asset::Game;
use crate::data::{DataFile, FileSet, is_named};
use crate::picture::Page;

const GAME: Game = Game {
    frame: Frame::YUp,
    page: Page::NORTHWARD,
    creature_height_offset: 0.0,
    patrol_reach: None,
    collision_files: "a server's movemap/ and map/*.hmap, with airmap/ for buildings and watermap/ for water",
    water_files: "a server's movemap/, map/*.hmap and watermap/",
    tells_solids_apart: false,
};

/// Of two curves with one id, the one in the earlier file is used.
const CURVE_FILES: [&str; 2] = ["navigate.dat", "path.sev"];

pub(super) fn recognise(scan: &mut Scan<'_>) {
    for folder in 0..scan.trees.len() {
        recognise_folder(scan, folder);
    }
}

fn recognise_folder(scan: &mut Scan<'_>, folder: usize) {
    let root = &scan.trees[folder].root;
    let mut map_folders = BTreeMap::<&Path, Vec<&DataFile>>::new();
    for (_, file) in scan.claim(|own, file| own == folder && map_folder(file).is_some()) {
        map_folders.entry(map_folder(file).unwrap_or(root)).or_default().push(file);
    }
    map_folders.retain(|_, files| files.iter().any(|file| !is_collision(file)));

    // A lone `navigate.dat` at the top, or above other maps, is theirs and not a map of its own.
    let paths: Vec<&Path> = map_folders.keys().copied().collect();
    let mut shared_curves = Vec::new();
    map_folders.retain(|&path, files| {
        let is_above = path == root || paths.iter().any(|other| *other != path && other.starts_with(path));
        let shared = files.iter().copied().find(|file| is_above && is_named(file.path(), CURVE_FILES[0]));
        shared_curves.extend(shared);
        shared.is_none() || files.len() > 1
    });
    let shared_curves = keep_one(scan, shared_curves);

    let mut table = |name: &str| {
        let is_table = |own, file: &DataFile| {
            own == folder && is_named(file.path(), name) && !is_in_folder(file, root, "patrols", &TABLES)
        };
        let files = scan.claim(is_table).into_iter().map(|(_, file)| file).collect();
        keep_one(scan, files)
    };
    // A server keeps it beside its `config` folder, which is what operators often name.
    let above = || DataFile::at(&root.canonicalize().ok()?.parent()?.join("gs.conf")).ok();
    let gs_conf = table("gs.conf").or_else(|| above().filter(|_| !map_folders.is_empty()));
    let tables = TableFiles {
        coordinates: table("coord_data.txt"),
        task_npcs: table("task_npc.data"),
        forced_tasks: table("force_navigate.txt"),
        instances: table("instance.txt"),
    };
    let shared = Arc::new(Shared::read(gs_conf.as_ref(), tables.instances.as_ref(), shared_curves));
    scan.is_used[folder] |= tables.iter().next().is_some();
    scan.found.tables.push(tables.offer(root));

    let tags = Arc::new(shared.tags());
    let is_of_a_map = |file: &DataFile| map_folders.contains_key(file.folder());
    for (_, file) in scan.claim(|own, file| own == folder && is_named(file.path(), "region.sev") && is_of_a_map(file)) {
        scan.found.links.regions.push(Regions {
            file: file.clone(),
            map: folder_name(file.folder()),
            tags: tags.clone(),
        });
    }
    for (path, files) in map_folders {
        let name = folder_name(path);
        let map = MapFolder { name: name.clone(), set: FileSet::new(path, files), shared: shared.clone() };
        let build = Box::new(move |setup: super::Setup<'_>| map.build(setup));
        let aliases = shared.names_of(&name);
        scan.offer(Offer {
            name,
            aliases,
            path: path.to_owned(),
            folder,
            game: GAME,
            precedence: Precedence::Folder,
            build,
        });
    }
}

/// The map's folder, if `file` is in its `movemap`, or holds its collision or curves.
fn map_folder(file: &DataFile) -> Option<&Path> {
    let parent = file.folder();
    if is_named(parent, "movemap") || is_collision(file) {
        return parent.parent();
    }
    CURVE_FILES.iter().any(|name| is_named(file.path(), name)).then_some(parent)
}

fn is_collision(file: &DataFile) -> bool {
    let kinds = [("map", "hmap"), ("airmap", "octr"), ("airmap", "conf"), ("watermap", "wmap"), ("watermap", "conf")];
    kinds.iter().any(|(folder, extension)| is_named(file.folder(), folder) && file.extension() == *extension)
}

/// Of tables with one name, the one nearest the top of the data folder is used.
fn keep_one(scan: &mut Scan<'_>, files: Vec<&DataFile>) -> Option<DataFile> {
    let kept = *files.iter().min_by_key(|file| file.path().components().count())?;
    for unused in files.iter().filter(|file| !file.has_same_bytes(kept)) {
        let message = format_args!("not used: a data folder has one such table, and {} is another", kept.label());
        scan.problem(unused.path(), message);
    }
    Some(kept.clone())
}

/// Also for a folder that was given as `.`.
fn folder_name(folder: &Path) -> String {
    let whole = if folder.file_name().is_some() { None } else { Path::new(".").join(folder).canonicalize().ok() };
    whole.as_deref().unwrap_or(folder).file_name().unwrap_or_default().to_string_lossy().into_owned()
}
