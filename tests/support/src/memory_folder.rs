//! A folder for readers to read, with no disk.

use std::collections::BTreeMap;

use waypost_formats::ReadError;
use waypost_formats::folder::Folder;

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
