//! Telling what each file is, by its name and its first bytes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use waypost_formats::movingai;

use super::{DataFile, FileSet, Problem, Tree};

/// What one data folder holds.
#[derive(Debug, Default)]
pub(crate) struct Found {
    pub(crate) maps: Vec<FoundMap>,
    pub(crate) tables: Tables,
    pub(crate) problems: Vec<Problem>,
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
}

/// A Perfect World map's folder.
#[derive(Clone, Debug, Hash)]
pub(crate) struct MoveMapFiles {
    /// What the tables call it, whatever the map is named.
    pub(crate) folder_name: String,
    pub(crate) set: FileSet,
    pub(crate) gs_conf: Option<DataFile>,
}

/// The tables for all maps under one data folder.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Tables {
    gs_conf: Option<DataFile>,
}

pub(crate) fn recognise(tree: &Tree) -> Found {
    let mut found = Found { problems: tree.problems.clone(), ..Found::default() };
    let mut map_folders = BTreeMap::<&Path, Vec<&DataFile>>::new();
    for file in &tree.files {
        if let Some(folder) = move_map_folder(file) {
            map_folders.entry(folder).or_default().push(file);
        } else if let Err(error) = found.add(file) {
            found.problems.push(Problem::new(file.path(), error));
        }
    }
    for (folder, files) in map_folders {
        found.add_move_map(folder, &files);
    }
    found
}

/// The map's folder, if `file` is in its `movemap` or is one of its terrain files.
fn move_map_folder(file: &DataFile) -> Option<&Path> {
    let parent = file.path().parent()?;
    let belongs = is_named(parent, "movemap") || (is_named(parent, "map") && extension(file) == "hmap");
    parent.parent().filter(|_| belongs)
}

impl Found {
    fn add(&mut self, file: &DataFile) -> std::io::Result<()> {
        let files = match (file.name().to_lowercase().as_str(), extension(file).as_str()) {
            ("gs.conf", _) => {
                keep_one(&mut self.tables.gs_conf, file, &mut self.problems);
                return Ok(());
            }
            (_, "map") if movingai::recognises(&file.head()?) => MapFiles::BenchmarkGrid(file.clone()),
            _ => return Ok(()),
        };
        let name = file.path().file_stem().unwrap_or_default().to_string_lossy().into_owned();
        self.maps.push(FoundMap { name, path: file.path().to_owned(), files });
        Ok(())
    }

    fn add_move_map(&mut self, folder: &Path, files: &[&DataFile]) {
        if files.iter().all(|file| extension(file) == "hmap") {
            return;
        }
        let name = folder_name(folder);
        let set = FileSet::new(folder, files.iter().copied());
        let files = MoveMapFiles { folder_name: name.clone(), set, gs_conf: self.tables.gs_conf.clone() };
        self.maps.push(FoundMap { name, path: folder.to_owned(), files: MapFiles::MoveMap(Box::new(files)) });
    }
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

fn extension(file: &DataFile) -> String {
    file.path().extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
