//! Reading files for one load, and the version that their bytes come to.

use std::hash::Hasher;

use waypost_formats::ReadError;
use waypost_formats::folder::Folder;
use xxhash_rust::xxh3::Xxh3;

use super::{DataFile, FileSet};

/// One load. It hashes what it reads, and no path, so that replicas agree on the version.
#[derive(Default)]
pub(crate) struct Reading(Xxh3);

impl Reading {
    /// Notes something besides bytes that changes answers.
    pub(crate) fn note(&mut self, setting: &str) {
        self.add(setting.as_bytes());
    }

    fn add(&mut self, bytes: &[u8]) {
        self.0.update(&(bytes.len() as u64).to_le_bytes());
        self.0.update(bytes);
    }

    /// Gives `parse` the label and the bytes of `file`.
    pub(crate) fn file<T>(
        &mut self,
        file: &DataFile,
        parse: impl FnOnce(&str, &[u8]) -> Result<T, ReadError>,
    ) -> Result<T, ReadError> {
        let label = file.label();
        let bytes = file.bytes().map_err(|error| ReadError::new(&label, error))?;
        self.add(&bytes);
        parse(&label, &bytes)
    }

    /// Lets `parse` read from `set`. Its error comes back with the file's whole path.
    pub(crate) fn folder<T>(
        &mut self,
        set: &FileSet,
        parse: impl FnOnce(&mut dyn Folder) -> Result<T, ReadError>,
    ) -> Result<T, ReadError> {
        parse(&mut HashingFolder { set, reading: self }).map_err(|error| {
            let known = set.get(&error.file.to_lowercase()).map(DataFile::label);
            ReadError { file: known.unwrap_or_else(|| set.folder().join(&error.file).display().to_string()), ..error }
        })
    }

    pub(crate) fn version(&self) -> String {
        format!("{:016x}", self.0.finish())
    }
}

/// The version of an answer that used several things.
pub(crate) fn combined_version<'a>(versions: impl IntoIterator<Item = &'a str>) -> String {
    let mut reading = Reading::default();
    versions.into_iter().for_each(|version| reading.note(version));
    reading.version()
}

struct HashingFolder<'a> {
    set: &'a FileSet,
    reading: &'a mut Reading,
}

impl Folder for HashingFolder<'_> {
    fn names(&self) -> Vec<String> {
        self.set.names()
    }

    fn read(&mut self, name: &str) -> Result<Option<Vec<u8>>, ReadError> {
        let key = name.to_lowercase();
        let Some(file) = self.set.get(&key) else { return Ok(None) };
        let bytes = file.bytes().map_err(|error| ReadError::new(name, error))?;
        self.reading.note(&key);
        self.reading.add(&bytes);
        Ok(Some(bytes))
    }
}
