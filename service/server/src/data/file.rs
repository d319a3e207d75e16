//! Files as the scan saw them, on disk or built in.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::Problem;

/// Files are read whole, and a failed allocation would end the process.
const MAX_FILE_BYTES: u64 = 1 << 30;
const HEAD_BYTES: u64 = 256;
const HASH_BUFFER_BYTES: usize = 128 << 10;

/// A file as the scan saw it. Cheap to clone. Its [`Hash`] differs from that of a later scan if the file has changed.
#[derive(Clone, Debug)]
pub(crate) struct DataFile(Arc<Scanned>);

#[derive(Debug)]
struct Scanned {
    path: PathBuf,
    content: Content,
    /// The last digest, with the file's stamp at the time. Many maps share one model file.
    digest: Mutex<Option<(Stamp, u64)>>,
}

#[derive(Debug, Hash)]
enum Content {
    Disk(Stamp),
    BuiltIn(Vec<u8>),
}

/// What the file system says of a file, which changes whenever its bytes do.
#[derive(Clone, Copy, Debug, Hash, PartialEq)]
struct Stamp {
    size: u64,
    modified: Option<SystemTime>,
    /// Its number and change time. Copying tools keep sizes and modification times, but cannot keep these.
    inode: (u64, i64, i64),
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let inode = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let inode = (0, 0, 0);
        Self { size: metadata.len(), modified: metadata.modified().ok(), inode }
    }
}

impl Hash for DataFile {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.0.path, &self.0.content).hash(hasher);
    }
}

impl DataFile {
    fn new(path: PathBuf, content: Content) -> Self {
        Self(Arc::new(Scanned { path, content, digest: Mutex::default() }))
    }

    pub(super) fn on_disk(path: PathBuf, metadata: &Metadata) -> Self {
        Self::new(path, Content::Disk(Stamp::of(metadata)))
    }

    /// A file that the settings name.
    pub(crate) fn at(path: &Path) -> Result<Self, Problem> {
        match std::fs::metadata(path) {
            Ok(metadata) if metadata.is_file() => Ok(Self::on_disk(path.to_owned(), &metadata)),
            Ok(_) => Err(Problem::new(path, "it is not a file")),
            Err(error) => Err(Problem::new(path, error)),
        }
    }

    pub(super) fn built_in(path: PathBuf, bytes: Vec<u8>) -> Self {
        Self::new(path, Content::BuiltIn(bytes))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0.path
    }

    /// The folder that holds it.
    pub(crate) fn folder(&self) -> &Path {
        self.path().parent().unwrap_or(self.path())
    }

    /// The path, for errors to name.
    pub(crate) fn label(&self) -> String {
        self.path().display().to_string()
    }

    /// The last part of the path, as it is spelled.
    pub(crate) fn name(&self) -> String {
        self.path().file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// In lower case.
    pub(crate) fn extension(&self) -> String {
        self.path().extension().unwrap_or_default().to_string_lossy().to_lowercase()
    }

    /// The name without its extension.
    pub(crate) fn stem(&self) -> String {
        self.path().file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Enough of the start to recognise a format by.
    pub(crate) fn head(&self) -> io::Result<Vec<u8>> {
        let mut head = Vec::with_capacity(HEAD_BYTES as usize);
        match &self.0.content {
            Content::Disk(_) => open(self.path())?.0.take(HEAD_BYTES).read_to_end(&mut head)?,
            Content::BuiltIn(bytes) => bytes.take(HEAD_BYTES).read_to_end(&mut head)?,
        };
        Ok(head)
    }

    /// The whole file, as it is now.
    pub(crate) fn bytes(&self) -> io::Result<Vec<u8>> {
        if let Content::BuiltIn(bytes) = &self.0.content {
            return Ok(bytes.clone());
        }
        let (file, stamp) = open(self.path())?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(checked_size(stamp)? as usize)?;
        file.take(stamp.size).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    pub(crate) fn has_same_bytes(&self, other: &Self) -> bool {
        self.path() == other.path()
            || (self.size() == other.size() && matches!((self.digest(), other.digest()), (Ok(a), Ok(b)) if a == b))
    }

    /// In bytes, at the time of the scan.
    pub(crate) fn size(&self) -> u64 {
        match &self.0.content {
            Content::Disk(stamp) => stamp.size,
            Content::BuiltIn(bytes) => bytes.len() as u64,
        }
    }

    /// The [`xxh3_64`] of the whole file, as it is now.
    pub(super) fn digest(&self) -> io::Result<u64> {
        if let Content::BuiltIn(bytes) = &self.0.content {
            return Ok(xxh3_64(bytes));
        }
        let mut known = self.0.digest.lock();
        if let Some((stamp, digest)) = *known
            && stamp == Stamp::of(&std::fs::metadata(self.path())?)
        {
            return Ok(digest);
        }
        let (file, stamp) = open(self.path())?;
        let size = checked_size(stamp)?;
        let mut hasher = Xxh3::new();
        io::copy(&mut io::BufReader::with_capacity(HASH_BUFFER_BYTES, file.take(size)), &mut hasher)?;
        Ok(known.insert((stamp, hasher.digest())).1)
    }
}

/// Does not block on a FIFO that has taken a file's place since the scan.
fn open(path: &Path) -> io::Result<(File, Stamp)> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, rustix::fs::OFlags::NONBLOCK.bits() as i32);
    let file = options.read(true).open(path)?;
    let metadata = file.metadata()?;
    if metadata.is_file() { Ok((file, Stamp::of(&metadata))) } else { Err(io::Error::other("it is not a file")) }
}

fn checked_size(stamp: Stamp) -> io::Result<u64> {
    if stamp.size > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("the file is over the limit of {} MiB", MAX_FILE_BYTES >> 20)));
    }
    Ok(stamp.size)
}

/// Files under one folder, which a reader asks for by name. Cheap to clone and to hash.
#[derive(Clone, Debug)]
pub(crate) struct FileSet {
    folder: PathBuf,
    /// By relative name, in lower case.
    files: Arc<BTreeMap<String, DataFile>>,
    hash: u64,
}

impl Hash for FileSet {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(self.hash);
    }
}

impl FileSet {
    pub(crate) fn new<'a>(folder: &Path, files: impl IntoIterator<Item = &'a DataFile>) -> Self {
        let files: BTreeMap<_, _> =
            files.into_iter().map(|file| (relative(folder, file).to_lowercase(), file.clone())).collect();
        let mut hasher = DefaultHasher::new();
        files.hash(&mut hasher);
        Self { folder: folder.to_owned(), files: Arc::new(files), hash: hasher.finish() }
    }

    /// `name` is in lower case.
    pub(crate) fn get(&self, name: &str) -> Option<&DataFile> {
        self.files.get(name)
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    /// Each file, with its relative name in lower case.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &DataFile)> {
        self.files.iter().map(|(name, file)| (name.as_str(), file))
    }

    /// Relative, and as they are spelled.
    pub(super) fn names(&self) -> Vec<String> {
        self.files.values().map(|file| relative(&self.folder, file)).collect()
    }
}

fn relative(folder: &Path, file: &DataFile) -> String {
    file.path().strip_prefix(folder).unwrap_or(file.path()).to_string_lossy().replace('\\', "/")
}

pub(crate) fn is_same_file(a: &Path, b: &Path) -> bool {
    a == b || a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

/// Whether the last part of `path` is `name`, in any letter case.
pub(crate) fn is_named(path: &Path, name: &str) -> bool {
    path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name))
}
