//! Listing a data folder.

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use globset::GlobSet;
use walkdir::WalkDir;

use super::{DataFile, Problem};

/// Ends a walk that was pointed at a whole disk, or that links have multiplied.
const MAX_ENTRIES: usize = 1_000_000;

/// The files under one data folder, in a fixed order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tree {
    pub(crate) root: PathBuf,
    pub(crate) files: Vec<DataFile>,
    /// What could not be listed.
    pub(crate) problems: Vec<Problem>,
    /// Paths that exist but could not be looked into, or that are neither files nor folders.
    pub(crate) unread: Vec<PathBuf>,
    /// The files and folders that the settings leave out.
    pub(crate) ignored: Vec<PathBuf>,
}

impl Tree {
    /// Follows links, and leaves out hidden names and anything that is not a plain file. `ignore` is tried on each name,
    /// and on each path from `root`.
    pub(crate) fn walk(root: &Path, ignore: &GlobSet) -> Self {
        let mut tree = Self { root: root.to_owned(), ..Self::default() };
        let entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
        let is_ignored = |path: &Path| {
            let name = path.file_name().map(Path::new);
            path != root && name.into_iter().chain(path.strip_prefix(root)).any(|text| ignore.is_match(text))
        };
        let mut ignored = Vec::new();
        let visible = entries.filter_entry(|entry| {
            let is_left_out = is_ignored(entry.path());
            ignored.extend(is_left_out.then(|| entry.path().to_owned()));
            entry.depth() == 0 || !(is_left_out || is_hidden(entry.file_name()))
        });
        for (count, entry) in visible.enumerate() {
            if count == MAX_ENTRIES {
                tree.problems.push(Problem::new(root, format_args!("only the first {MAX_ENTRIES} entries were read")));
                break;
            }
            match entry.and_then(|entry| Ok((entry.metadata()?, entry))) {
                Ok((metadata, entry)) if metadata.is_file() => {
                    tree.files.push(DataFile::on_disk(entry.into_path(), &metadata));
                }
                Ok((metadata, _)) if metadata.is_dir() => {}
                Ok((_, entry)) => tree.unread.push(entry.into_path()),
                Err(error) => {
                    let path = error.path().unwrap_or(root);
                    // A link back to a parent has no I/O error, and holds nothing new.
                    let Some(cause) = error.io_error() else { continue };
                    if path == root || !(is_ignored(path) || path.file_name().is_some_and(is_hidden)) {
                        tree.problems.push(Problem::new(path, cause));
                        tree.unread.extend((cause.kind() != ErrorKind::NotFound).then(|| path.to_owned()));
                    }
                }
            }
        }
        Self { ignored, ..tree }
    }

    pub(crate) fn built_in(root: &str, mut files: Vec<(String, Vec<u8>)>) -> Self {
        files.sort();
        let files = files.into_iter().map(|(name, bytes)| DataFile::built_in(Path::new(root).join(name), bytes));
        Self { root: root.into(), files: files.collect(), ..Self::default() }
    }
}

/// `lost+found` is at the top of every volume, and only root can read it.
fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") || name == "lost+found"
}
