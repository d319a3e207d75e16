//! Files as the scan saw them, on disk or built in.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::Problem;

/// Files are read whole, and a failed allocation would end the process.
const MAX_FILE_BYTES: u64 = 1 << 30;
const HEAD_BYTES: u64 = 256;

/// A file as the scan saw it. Its hash changes when the file does.
#[derive(Clone, Debug, Hash)]
pub(crate) struct DataFile {
    path: PathBuf,
    content: Content,
}

#[derive(Clone, Debug, Hash)]
enum Content {
    Disk { size: u64, modified: Option<SystemTime>, inode: (u64, i64, i64) },
    BuiltIn(Arc<[u8]>),
}

impl DataFile {
    pub(crate) fn on_disk(path: PathBuf, metadata: &Metadata) -> Self {
        // Copying tools keep sizes and modification times, but cannot keep the inode's change time.
        #[cfg(unix)]
        let inode = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let inode = (0, 0, 0);
        Self { path, content: Content::Disk { size: metadata.len(), modified: metadata.modified().ok(), inode } }
    }

    /// A file that the settings name.
    pub(crate) fn at(path: &Path) -> Result<Self, Problem> {
        match std::fs::metadata(path) {
            Ok(metadata) if metadata.is_file() => Ok(Self::on_disk(path.to_owned(), &metadata)),
            Ok(_) => Err(Problem::new(path, "it is not a file")),
            Err(error) => Err(Problem::new(path, error)),
        }
    }

    pub(crate) fn built_in(path: PathBuf, bytes: Vec<u8>) -> Self {
        Self { path, content: Content::BuiltIn(bytes.into()) }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// The path, for errors to name.
    pub(crate) fn label(&self) -> String {
        self.path.display().to_string()
    }

    /// The last part of the path, as it is spelled.
    pub(crate) fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// In lower case.
    pub(crate) fn extension(&self) -> String {
        self.path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
    }

    /// The name without its extension.
    pub(super) fn stem(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Enough of the start to recognise a format by.
    pub(super) fn head(&self) -> io::Result<Vec<u8>> {
        self.first(HEAD_BYTES)
    }

    fn first(&self, limit: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        match &self.content {
            Content::Disk { size, .. } => {
                bytes.try_reserve_exact((*size).min(limit) as usize)?;
                File::open(&self.path)?.take(limit).read_to_end(&mut bytes)?
            }
            Content::BuiltIn(all) => all.take(limit).read_to_end(&mut bytes)?,
        };
        Ok(bytes)
    }

    /// The whole file.
    pub(crate) fn bytes(&self) -> io::Result<Vec<u8>> {
        let too_large = || io::Error::other(format!("the file is over the limit of {} MiB", MAX_FILE_BYTES >> 20));
        if matches!(self.content, Content::Disk { size, .. } if size > MAX_FILE_BYTES) {
            return Err(too_large());
        }
        let bytes = self.first(MAX_FILE_BYTES + 1)?;
        if bytes.len() as u64 > MAX_FILE_BYTES { Err(too_large()) } else { Ok(bytes) }
    }
}

/// The files of one map, under one folder.
#[derive(Clone, Debug, Hash)]
pub(crate) struct FileSet {
    folder: PathBuf,
    /// By relative name, in lower case.
    files: BTreeMap<String, DataFile>,
}

impl FileSet {
    pub(super) fn new<'a>(folder: &Path, files: impl IntoIterator<Item = &'a DataFile>) -> Self {
        let files = files.into_iter().map(|file| (relative(folder, file).to_lowercase(), file.clone())).collect();
        Self { folder: folder.to_owned(), files }
    }

    /// `name` is in lower case.
    pub(crate) fn get(&self, name: &str) -> Option<&DataFile> {
        self.files.get(name)
    }

    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    /// Relative, and as they are spelled.
    pub(super) fn names(&self) -> Vec<String> {
        self.files.values().map(|file| relative(&self.folder, file)).collect()
    }
}

fn relative(folder: &Path, file: &DataFile) -> String {
    file.path.strip_prefix(folder).unwrap_or(&file.path).to_string_lossy().replace('\\', "/")
}

pub(crate) fn is_same_file(a: &Path, b: &Path) -> bool {
    a == b || a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}
