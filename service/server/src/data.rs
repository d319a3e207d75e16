//! What is in the data folders. Nothing here writes to them, and a scan reads only the head of a file.

mod file;
mod reading;
mod recognise;
mod walk;

use std::fmt;
use std::path::Path;

pub(crate) use file::{DataFile, FileSet, is_same_file};
pub(crate) use reading::{Reading, combined_version};
pub(crate) use recognise::{FoundMap, MapFiles, MoveMapFiles, MoveMapKind, TableFiles, recognise};
pub(crate) use walk::Tree;
use waypost_formats::ReadError;

/// Something that was recognised but cannot be used.
#[derive(Clone, Debug, Hash, PartialEq, Eq)]
pub(crate) struct Problem {
    pub(crate) path: String,
    pub(crate) message: String,
    /// Whether only one line of the file is lost.
    pub(crate) is_one_line: bool,
}

impl Problem {
    pub(crate) fn new(path: &Path, message: impl fmt::Display) -> Self {
        Self { path: path.display().to_string(), message: message.to_string(), is_one_line: false }
    }
}

impl From<ReadError> for Problem {
    fn from(ReadError { file, line, cause }: ReadError) -> Self {
        let message = match line {
            Some(line) => format!("line {line}: {cause}"),
            None => cause,
        };
        Self { path: file, message, is_one_line: line.is_some() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.path, self.message)
    }
}
