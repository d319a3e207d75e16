//! What is in the data folders. Nothing here writes to them.

mod file;
mod snapshot;
mod walk;

use std::fmt;
use std::path::Path;

pub(crate) use file::{DataFile, FileSet, is_named, is_same_file};
pub(crate) use snapshot::{Inputs, Snapshot, combined_version};
pub(crate) use walk::Tree;
use waypost_formats::ReadError;

/// Something that was recognised but cannot be used.
#[derive(Clone, Debug, Hash, PartialEq, Eq)]
pub(crate) struct Problem {
    pub(crate) path: String,
    pub(crate) message: String,
    pub(crate) scope: Scope,
}

/// How much a problem costs.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub(crate) enum Scope {
    File,
    /// The rest of the file is used.
    Line,
    /// The file is sound, but the process is short of descriptors or memory just now.
    Passing,
}

impl Problem {
    pub(crate) fn new(path: &Path, message: impl fmt::Display) -> Self {
        Self { path: path.display().to_string(), message: message.to_string(), scope: Scope::File }
    }
}

impl From<ReadError> for Problem {
    fn from(ReadError { file, line, cause }: ReadError) -> Self {
        match line {
            Some(line) => Self { path: file, message: format!("line {line}: {cause}"), scope: Scope::Line },
            None => Self { path: file, message: cause, scope: Scope::File },
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.path, self.message)
    }
}
