//! What an asset is made from, and the version that this comes to.
//!
//! An asset's parts load at different times but share one version. So all of its files are hashed at its first use,
//! and each later read is checked against that hash.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rayon::prelude::*;
use serde::Serialize;
use waypost_formats::ReadError;
use waypost_formats::folder::Folder;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::{DataFile, FileSet, Problem, Scope};

/// The files and settings that decide an asset's answers.
#[derive(Debug, Default)]
pub(crate) struct Inputs {
    /// What problems of the whole asset name.
    path: PathBuf,
    files: Vec<DataFile>,
    sets: Vec<FileSet>,
    notes: Vec<String>,
    /// Set for a database, where nothing shows whether it has changed.
    is_volatile: bool,
    adopted_fingerprint: Mutex<Option<u64>>,
    /// It lives as long as any loaded part. After that, the files are hashed afresh.
    snapshot: Mutex<Weak<Snapshot>>,
}

impl Inputs {
    pub(crate) fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), ..Self::default() }
    }

    /// Adds files whose bytes matter, and whose names do not.
    pub(crate) fn files<'a>(mut self, files: impl IntoIterator<Item = &'a DataFile>) -> Self {
        self.files.extend(files.into_iter().cloned());
        self
    }

    /// Adds files whose relative names matter too.
    pub(crate) fn set(mut self, set: &FileSet) -> Self {
        self.sets.push(set.clone());
        self
    }

    /// Adds something else that changes answers. It must hold no path, so that replicas agree on the version.
    pub(crate) fn note(mut self, value: impl Serialize) -> Self {
        self.notes.push(serde_json::to_string(&value).unwrap_or_default());
        self
    }

    pub(crate) fn volatile(self) -> Self {
        Self { is_volatile: true, ..self }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Every file, with the name that counts towards the version.
    fn named_files(&self) -> impl Iterator<Item = (&str, &DataFile)> {
        self.files.iter().map(|file| ("", file)).chain(self.sets.iter().flat_map(FileSet::iter))
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.named_files().map(|(_, file)| file.path())
    }

    /// Equal for two scans that found the same files untouched, and the same settings. It reads nothing.
    pub(crate) fn fingerprint(&self) -> Option<u64> {
        let own = || {
            let mut hasher = DefaultHasher::new();
            (&self.path, &self.files, &self.sets, &self.notes).hash(&mut hasher);
            hasher.finish()
        };
        (!self.is_volatile).then(|| self.adopted_fingerprint.lock().unwrap_or_else(own))
    }

    /// Whether both would come to one version. It reads their files only if all else is equal.
    pub(crate) fn is_copy_of(&self, other: &Self) -> bool {
        let sized = |(name, file): (&str, &DataFile)| (name.to_owned(), file.size());
        self.notes == other.notes
            && self.named_files().map(sized).eq(other.named_files().map(sized))
            && self.named_files().zip(other.named_files()).all(|((_, own), (_, other))| own.has_same_bytes(other))
    }

    /// Notes that `later` turned out to have the same content, so that the next scan need not hash it again.
    pub(crate) fn stand_for(&self, later: &Self) {
        *self.adopted_fingerprint.lock() = later.fingerprint();
    }

    /// How many files have been read since the first use, and how many there are.
    pub(crate) fn progress(&self) -> (usize, usize) {
        let snapshot = self.snapshot.try_lock().and_then(|snapshot| snapshot.upgrade());
        (snapshot.map_or(0, |snapshot| snapshot.reads.load(Ordering::Relaxed)), self.named_files().count())
    }

    /// The snapshot that the loaded parts share, or else a new one. It blocks while it hashes.
    pub(crate) fn snapshot(&self) -> Result<Arc<Snapshot>, Problem> {
        let mut current = self.snapshot.lock();
        if let Some(snapshot) = current.upgrade() {
            return Ok(snapshot);
        }
        let files: Vec<_> = self.named_files().collect();
        let digests: Vec<_> = files.par_iter().map(|(_, file)| file.digest()).collect();

        let mut version = Version::default();
        self.notes.iter().for_each(|note| version.add(note.as_bytes()));
        let mut by_path = HashMap::with_capacity(files.len());
        for ((name, file), digest) in files.into_iter().zip(digests) {
            version.add(name.as_bytes());
            match &digest {
                Ok(digest) => version.add(&digest.to_le_bytes()),
                Err(error) if is_passing(error) => {
                    return Err(Problem { scope: Scope::Passing, ..Problem::new(file.path(), error) });
                }
                // It costs only the parts that read it.
                Err(_) => version.add(b""),
            }
            by_path.insert(file.path().to_owned(), digest.map_err(|error| error.to_string()));
        }
        let snapshot = Arc::new(Snapshot {
            version: version.finish(),
            digests: by_path,
            reads: 0.into(),
            passing_failures: 0.into(),
        });
        *current = Arc::downgrade(&snapshot);
        Ok(snapshot)
    }
}

/// An asset's files at one moment.
#[derive(Debug)]
pub(crate) struct Snapshot {
    pub(crate) version: String,
    /// Or why a file could not be read.
    digests: HashMap<PathBuf, Result<u64, String>>,
    reads: AtomicUsize,
    passing_failures: AtomicUsize,
}

impl Snapshot {
    /// The bytes that `file` had at that moment.
    pub(crate) fn read(&self, file: &DataFile) -> Result<Vec<u8>, ReadError> {
        let fail = |cause: &dyn std::fmt::Display| ReadError::new(&file.label(), cause);
        let digest = self.digests.get(file.path()).ok_or_else(|| fail(&"it is not among the map's files"))?;
        let digest = *digest.as_ref().map_err(|cause| fail(cause))?;
        let bytes = file.bytes().map_err(|error| {
            self.passing_failures.fetch_add(is_passing(&error).into(), Ordering::Relaxed);
            fail(&error)
        })?;
        if xxh3_64(&bytes) != digest {
            return Err(fail(&"it has changed since the rest of its map was loaded; reload"));
        }
        self.reads.fetch_add(1, Ordering::Relaxed);
        Ok(bytes)
    }

    /// How many reads have failed for want of descriptors or memory. What was read meanwhile is not to be kept.
    pub(crate) fn passing_failures(&self) -> usize {
        self.passing_failures.load(Ordering::Relaxed)
    }

    /// `set` as it was at that moment.
    pub(crate) fn folder(self: &Arc<Self>, set: &FileSet) -> Arc<dyn Folder> {
        Arc::new(SnapshotFolder { snapshot: self.clone(), set: set.clone() })
    }
}

struct SnapshotFolder {
    snapshot: Arc<Snapshot>,
    set: FileSet,
}

impl Folder for SnapshotFolder {
    fn names(&self) -> Vec<String> {
        self.set.names()
    }

    fn label(&self, name: &str) -> String {
        let known = self.set.get(&name.to_lowercase()).map(DataFile::label);
        known.unwrap_or_else(|| self.set.folder().join(name).display().to_string())
    }

    fn read(&self, name: &str) -> Result<Option<Vec<u8>>, ReadError> {
        let read = self.set.get(&name.to_lowercase()).map(|file| self.snapshot.read(file)).transpose();
        read.map_err(|error| ReadError::new(name, error.cause))
    }
}

fn is_passing(error: &io::Error) -> bool {
    #[cfg(unix)]
    if let Some(rustix::io::Errno::MFILE | rustix::io::Errno::NFILE) = rustix::io::Errno::from_io_error(error) {
        return true;
    }
    error.kind() == io::ErrorKind::OutOfMemory
}

#[derive(Default)]
struct Version(Xxh3);

impl Version {
    fn add(&mut self, bytes: &[u8]) {
        self.0.update(&(bytes.len() as u64).to_le_bytes());
        self.0.update(bytes);
    }

    fn finish(&self) -> String {
        format!("{:016x}", self.0.digest())
    }
}

/// The version of an answer that used several things.
pub(crate) fn combined_version<'a>(versions: impl IntoIterator<Item = &'a str>) -> String {
    let mut combined = Version::default();
    versions.into_iter().for_each(|version| combined.add(version.as_bytes()));
    combined.finish()
}
