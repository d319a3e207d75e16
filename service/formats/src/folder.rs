//! The files of a map that is stored as several.

use crate::ReadError;

/// Files under one folder. Names are relative to it, use `/`, and match in any letter case.
pub trait Folder: Send + Sync {
    /// Every file's name as it is spelled on disk, sorted without regard to case.
    fn names(&self) -> Vec<String>;

    /// A file's bytes, or `None` if there is no such file.
    fn read(&self, name: &str) -> Result<Option<Vec<u8>>, ReadError>;

    /// What to call a file in an error that is given long after the folder was opened.
    fn label(&self, name: &str) -> String {
        name.to_owned()
    }

    /// The bytes of a file that must exist.
    fn require(&self, name: &str) -> Result<Vec<u8>, ReadError> {
        self.read(name)?.ok_or_else(|| ReadError::new(name, "the file is missing"))
    }
}
