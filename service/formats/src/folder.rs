//! The files of a map that is stored as several.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::ReadError;

/// Files under one folder. Names are relative to it, use `/`, and match in any letter case.
pub trait Folder: Send + Sync {
    /// Every file's name as it is spelled on disk, sorted without regard to case.
    fn names(&self) -> Vec<String>;

    /// A file's bytes, or `None` if there is no such file.
    fn read(&self, name: &str) -> Result<Option<Vec<u8>>, ReadError>;

    /// The bytes of a file that must exist.
    fn require(&self, name: &str) -> Result<Vec<u8>, ReadError> {
        self.read(name)?.ok_or_else(|| ReadError::new(name, "the file is missing"))
    }
}

/// Files held in memory.
#[derive(Clone, Debug, Default)]
pub struct MemoryFolder(BTreeMap<String, (String, Vec<u8>)>);

impl MemoryFolder {
    /// Adds or replaces a file.
    pub fn insert(&mut self, name: &str, bytes: Vec<u8>) {
        self.0.insert(name.to_lowercase(), (name.to_owned(), bytes));
    }

    /// Takes a file away.
    pub fn remove(&mut self, name: &str) -> Option<Vec<u8>> {
        self.0.remove(&name.to_lowercase()).map(|(_, bytes)| bytes)
    }
}

impl<Name: AsRef<str>> FromIterator<(Name, Vec<u8>)> for MemoryFolder {
    fn from_iter<Files: IntoIterator<Item = (Name, Vec<u8>)>>(files: Files) -> Self {
        let mut folder = Self::default();
        for (name, bytes) in files {
            folder.insert(name.as_ref(), bytes);
        }
        folder
    }
}

impl Folder for MemoryFolder {
    fn names(&self) -> Vec<String> {
        self.0.values().map(|(name, _)| name.clone()).collect()
    }

    fn read(&self, name: &str) -> Result<Option<Vec<u8>>, ReadError> {
        Ok(self.0.get(&name.to_lowercase()).map(|(_, bytes)| bytes.clone()))
    }
}

/// Files on disk, for tests and benchmarks on real data. The server has its own, which also hashes what is read.
#[derive(Clone, Debug)]
pub struct DiskFolder(BTreeMap<String, (String, PathBuf)>);

impl DiskFolder {
    /// Lists the files under `root`.
    pub fn open(root: &Path) -> Result<Self, ReadError> {
        let mut files = BTreeMap::new();
        for entry in walkdir::WalkDir::new(root).follow_links(true) {
            let entry = entry.map_err(|error| ReadError::new(&root.to_string_lossy(), error))?;
            if let (true, Ok(relative)) = (entry.file_type().is_file(), entry.path().strip_prefix(root)) {
                let name = relative.to_string_lossy().replace('\\', "/");
                files.insert(name.to_lowercase(), (name, entry.into_path()));
            }
        }
        Ok(Self(files))
    }
}

impl Folder for DiskFolder {
    fn names(&self) -> Vec<String> {
        self.0.values().map(|(name, _)| name.clone()).collect()
    }

    fn read(&self, name: &str) -> Result<Option<Vec<u8>>, ReadError> {
        let Some((name, path)) = self.0.get(&name.to_lowercase()) else { return Ok(None) };
        std::fs::read(path).map(Some).map_err(|error| ReadError::new(name, error))
    }
}
