//! Telling what each file is, by its name and its first bytes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use waypost_formats::{movingai, navmesh, obj};

use super::{DataFile, FileSet, Problem, Tree};

/// What one data folder holds.
#[derive(Debug, Default)]
pub(crate) struct Found {
    pub(crate) maps: Vec<FoundMap>,
    /// Files that can be decks.
    pub(crate) models: Vec<DataFile>,
    pub(crate) patrols: Vec<DataFile>,
    pub(crate) tables: TableFiles,
    pub(crate) problems: Vec<Problem>,
    gs_conf: Option<DataFile>,
    /// The `navigate.dat` for all maps.
    shared_curves: Option<DataFile>,
}

#[derive(Debug)]
pub(crate) struct FoundMap {
    pub(crate) name: String,
    /// Its file or folder.
    pub(crate) path: PathBuf,
    pub(crate) files: MapFiles,
}

#[derive(Clone, Debug, Hash)]
pub(crate) enum MapFiles {
    MoveMap(Box<MoveMapFiles>),
    BenchmarkGrid(DataFile),
    /// The name of the `.mmap` file, and it with its tiles.
    Mmap {
        name: String,
        set: FileSet,
    },
    Nav(DataFile),
    Mset(DataFile),
    Obj(DataFile),
    /// Without a file, the settings list its grids.
    Voxels(Option<DataFile>),
}

/// A Perfect World map's folder, and the files elsewhere that bear on it.
#[derive(Clone, Debug, Hash)]
pub(crate) struct MoveMapFiles {
    /// What the tables call it, whatever the map is named.
    pub(crate) folder_name: String,
    pub(crate) kind: MoveMapKind,
    pub(crate) set: FileSet,
    /// Of two curves with one id, the one in the earlier file is used.
    pub(crate) curves: Vec<DataFile>,
    pub(crate) gs_conf: Option<DataFile>,
    pub(crate) instances: Option<DataFile>,
}

#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub(crate) enum MoveMapKind {
    Server,
    Client,
    CurvesOnly,
}

/// The tables for all maps under one data folder.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct TableFiles {
    pub(crate) coordinates: Option<DataFile>,
    pub(crate) task_npcs: Option<DataFile>,
    pub(crate) forced_tasks: Option<DataFile>,
    pub(crate) instances: Option<DataFile>,
}

impl TableFiles {
    pub(crate) fn is_empty(&self) -> bool {
        [&self.coordinates, &self.task_npcs, &self.forced_tasks, &self.instances].into_iter().all(Option::is_none)
    }
}

pub(crate) fn recognise(tree: &Tree) -> Found {
    let mut found = Found { problems: tree.problems.clone(), ..Found::default() };
    let mut map_folders = BTreeMap::<&Path, Vec<&DataFile>>::new();
    let mut mmap_folders = BTreeMap::<&Path, Vec<&DataFile>>::new();
    for file in &tree.files {
        if let Some(folder) = move_map_folder(file) {
            map_folders.entry(folder).or_default().push(file);
        } else if is_patrol_table(file, &tree.root, &["sql", "csv", "tsv", "txt"]) {
            found.patrols.push(file.clone());
        } else if is_patrol_table(file, &tree.root, &["gz", "zip", "7z", "xls", "xlsx", "ods"]) {
            found.problems.push(Problem::new(file.path(), "not read: unpack it, or save it as CSV"));
        } else if is_model(file) {
            found.models.push(file.clone());
        } else if let (Some(folder), "mmap" | "mmtile") = (file.path().parent(), file.extension().as_str()) {
            mmap_folders.entry(folder).or_default().push(file);
        } else if let Err(error) = found.add(file) {
            found.problems.push(Problem::new(file.path(), error));
        }
    }
    for (folder, files) in mmap_folders {
        found.add_mmaps(folder, files);
    }
    map_folders.retain(|_, files| files.iter().any(|file| file.extension() != "hmap"));

    // A lone `navigate.dat` at the top, or above other maps, is theirs and not a map of its own.
    let folders: Vec<&Path> = map_folders.keys().copied().collect();
    map_folders.retain(|&folder, files| {
        let is_above = folder == tree.root || folders.iter().any(|other| *other != folder && other.starts_with(folder));
        let shared = files.iter().find(|file| is_above && is_named(file.path(), "navigate.dat"));
        shared.into_iter().for_each(|file| keep_one(&mut found.shared_curves, file, &mut found.problems));
        shared.is_none() || files.len() > 1
    });
    for (folder, files) in map_folders {
        found.add_move_map(folder, &files);
    }
    found
}

/// The map's folder, if `file` is in its `movemap`, or holds its terrain or curves.
fn move_map_folder(file: &DataFile) -> Option<&Path> {
    let parent = file.path().parent()?;
    if is_named(parent, "movemap") || (is_named(parent, "map") && file.extension() == "hmap") {
        return parent.parent();
    }
    CURVE_FILES.iter().any(|name| is_named(file.path(), name)).then_some(parent)
}

const CURVE_FILES: [&str; 2] = ["navigate.dat", "path.sev"];

impl Found {
    fn add(&mut self, file: &DataFile) -> std::io::Result<()> {
        let table = match file.name().to_lowercase().as_str() {
            "gs.conf" => &mut self.gs_conf,
            "coord_data.txt" => &mut self.tables.coordinates,
            "task_npc.data" => &mut self.tables.task_npcs,
            "force_navigate.txt" => &mut self.tables.forced_tasks,
            "instance.txt" => &mut self.tables.instances,
            _ => return self.add_map_file(file),
        };
        keep_one(table, file, &mut self.problems);
        Ok(())
    }

    fn add_map_file(&mut self, file: &DataFile) -> std::io::Result<()> {
        let files = match file.extension().as_str() {
            "map" if starts_as(file, b"type octile", movingai::recognises)? => MapFiles::BenchmarkGrid(file.clone()),
            "nav" if starts_as(file, b"EQNAVMESH", navmesh::recognises_nav)? => MapFiles::Nav(file.clone()),
            "obj" if starts_as(file, b"", obj::recognises)? => {
                self.models.push(file.clone());
                MapFiles::Obj(file.clone())
            }
            "3dmap" => MapFiles::Voxels(Some(file.clone())),
            // Servers keep thousands of these, and none is a mesh.
            "map" | "vmtile" | "vmtree" | "m2" | "wmo" | "dbc" | "db2" => return Ok(()),
            // A set has no extension of its own. A file that cannot be opened may be anything, so it is no problem.
            _ if file.head().is_ok_and(|head| navmesh::recognises_mset(&head)) => MapFiles::Mset(file.clone()),
            _ => return Ok(()),
        };
        self.maps.push(FoundMap { name: file.stem(), path: file.path().to_owned(), files });
        Ok(())
    }

    fn add_mmaps(&mut self, folder: &Path, files: Vec<&DataFile>) {
        let (mmaps, tiles): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| file.extension() == "mmap");
        let mut tiles: Vec<_> = tiles.into_iter().map(|tile| (tile.name(), tile)).collect();
        for mmap in mmaps {
            let (Ok(number), name) = (mmap.stem().parse::<u32>(), mmap.name()) else { continue };
            let own = tiles.extract_if(.., |(tile, _)| navmesh::is_tile_of(&name, tile)).map(|(_, tile)| tile);
            let set = FileSet::new(folder, own.chain([mmap]));
            self.maps.push(FoundMap {
                name: number.to_string(),
                path: mmap.path().to_owned(),
                files: MapFiles::Mmap { name, set },
            });
        }
        if let Some((first, _)) = tiles.first() {
            let others = if tiles.len() > 1 { format!(" and {} more", tiles.len() - 1) } else { String::new() };
            let message = format!("there is no .mmap file beside the tile {first}{others}");
            self.problems.push(Problem::new(folder, message));
        }
    }

    fn add_move_map(&mut self, folder: &Path, files: &[&DataFile]) {
        let set = FileSet::new(folder, files.iter().copied());
        let has = |wanted: &str| files.iter().any(|file| file.extension() == wanted);
        let kind = if set.get("movemap/movemap.conf").is_some() {
            MoveMapKind::Server
        } else if has("cfg") || has("prmap") {
            MoveMapKind::Client
        } else if files.iter().any(|file| file.path().parent().is_some_and(|parent| is_named(parent, "movemap"))) {
            // Its reader will say what is missing.
            MoveMapKind::Server
        } else {
            MoveMapKind::CurvesOnly
        };
        let mut curves: Vec<DataFile> = CURVE_FILES.iter().filter_map(|name| set.get(name)).cloned().collect();
        curves.extend(self.shared_curves.clone().filter(|shared| shared.path().parent() != Some(folder)));

        let name = folder_name(folder);
        let (gs_conf, instances) = (self.gs_conf.clone(), self.tables.instances.clone());
        let files = MoveMapFiles { folder_name: name.clone(), kind, set, curves, gs_conf, instances };
        self.maps.push(FoundMap { name, path: folder.to_owned(), files: MapFiles::MoveMap(Box::new(files)) });
    }
}

fn is_patrol_table(file: &DataFile, root: &Path, extensions: &[&str]) -> bool {
    let mut folders = file.path().ancestors().skip(1).take_while(|folder| folder.starts_with(root));
    extensions.contains(&&*file.extension())
        && !file.stem().eq_ignore_ascii_case("readme")
        && folders.any(|folder| is_named(folder, "patrols"))
}

/// By name alone, since a real folder has 10,000.
fn is_model(file: &DataFile) -> bool {
    let is_transport = || file.stem().to_lowercase().strip_prefix("go").is_some_and(|id| id.parse::<u32>().is_ok());
    file.extension() == "vmo" || (file.extension() == "mmtile" && is_transport())
}

/// Another program's file is left alone, but one that was cut short within its `magic` is ours, and broken.
fn starts_as(file: &DataFile, magic: &[u8], recognises: fn(&[u8]) -> bool) -> std::io::Result<bool> {
    file.head().map(|head| recognises(&head) || magic.starts_with(&head))
}

/// Of two tables with one name, the one nearer the top of the data folder is used.
fn keep_one(slot: &mut Option<DataFile>, file: &DataFile, problems: &mut Vec<Problem>) {
    let kept = slot.get_or_insert_with(|| file.clone());
    if kept.path() != file.path() {
        let is_nearer = file.path().components().count() < kept.path().components().count();
        let unused = if is_nearer { std::mem::replace(kept, file.clone()) } else { file.clone() };
        let message = format!("not used: a data folder has one such table, and {} is another", kept.label());
        problems.push(Problem::new(unused.path(), message));
    }
}

/// Also for a folder that was given as `.`.
fn folder_name(folder: &Path) -> String {
    let whole = if folder.file_name().is_some() { None } else { Path::new(".").join(folder).canonicalize().ok() };
    whole.as_deref().unwrap_or(folder).file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn is_named(path: &Path, name: &str) -> bool {
    path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name))
}
