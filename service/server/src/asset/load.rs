//! What a part's loader works with.

use std::sync::{Arc, OnceLock};

use waypost_engine::collision::Collision;
use waypost_engine::mesh::Mesh;
use waypost_formats::collision::CollisionMap;
use waypost_formats::folder::Folder;
use waypost_formats::navmesh::NavMesh;
use waypost_formats::{ReadError, text};

use super::{Lazy, Loaded, Outcome, Part, Report};
use crate::data::{DataFile, FileSet, Problem, Snapshot, combined_version};

/// A longer table is not read twice to learn whether it is blank.
const BLANK_BYTES: u64 = 4096;

/// One load of one part.
pub(crate) struct Load {
    report: Report,
    /// The parts that it needs, by the keys of their slots.
    needs: Vec<(u64, Outcome)>,
}

impl Load {
    pub(super) fn new(snapshot: Arc<Snapshot>, needs: Vec<(u64, Outcome)>) -> Self {
        let version = snapshot.version.clone();
        let report = Report { version, snapshot, warnings: vec![], problems: vec![], index_fits: OnceLock::new() };
        Self { report, needs }
    }

    /// Gives `parse` the label and the bytes of `file`.
    pub(crate) fn file<T>(
        &self,
        file: &DataFile,
        parse: impl FnOnce(&str, &[u8]) -> Result<T, ReadError>,
    ) -> Result<T, ReadError> {
        parse(&file.label(), &self.report.snapshot.read(file)?)
    }

    /// As [`Load::file`]. A text format has no length to check, so a part that is zeros is noted as lost.
    pub(crate) fn text<T>(
        &mut self,
        file: &DataFile,
        parse: impl FnOnce(&str, &[u8]) -> Result<T, ReadError>,
    ) -> Result<T, ReadError> {
        let (parsed, zeros) =
            self.file(file, |label, bytes| Ok((parse(label, bytes), text::zero_fill(label, bytes))))?;
        let parsed = parsed.map_err(|error| zeros.clone().unwrap_or(error))?;
        self.report.problems.extend(zeros.map(Problem::from));
        Ok(parsed)
    }

    /// Whether a table holds nothing but white space, which is worth a warning.
    pub(crate) fn is_empty_table(&mut self, file: &DataFile) -> bool {
        let is_blank = |_: &str, bytes: &[u8]| Ok(text::decode(bytes).trim().is_empty());
        let is_empty = file.size() <= BLANK_BYTES && self.file(file, is_blank) == Ok(true);
        self.warn(is_empty.then(|| format!("{}: the table is empty", file.label())));
        is_empty
    }

    /// Lets `parse` read from `set`. Its error comes back with the file's whole path.
    pub(crate) fn folder<T>(
        &self,
        set: &FileSet,
        parse: impl FnOnce(&dyn Folder) -> Result<T, ReadError>,
    ) -> Result<T, ReadError> {
        let folder = self.open(set);
        parse(&*folder).map_err(|error| ReadError { file: folder.label(&error.file), ..error })
    }

    /// `set` as it is under this version, for a part that reads its files long after it has loaded.
    pub(crate) fn open(&self, set: &FileSet) -> Arc<dyn Folder> {
        self.report.snapshot.folder(set)
    }

    /// Notes the warnings and the damaged files of a map's collision.
    pub(crate) fn accept(&mut self, CollisionMap { collision, warnings, damaged }: CollisionMap) -> Collision {
        self.warn(warnings);
        damaged.into_iter().for_each(|error| self.lose(error));
        collision
    }

    /// Notes the warnings of a mesh, and the damaged files of its liquids.
    pub(crate) fn accept_mesh(&mut self, NavMesh { mesh, warnings, damaged }: NavMesh) -> Mesh {
        self.warn(warnings);
        damaged.into_iter().for_each(|error| self.lose(error));
        mesh
    }

    /// A part that this one was declared to need.
    pub(crate) fn need<T: Part>(&self, lazy: &Lazy<T>) -> Result<Arc<Loaded<T>>, Problem> {
        let (_, outcome) = self.needs.iter().find(|(key, _)| *key == lazy.slot.key).expect("the need is declared");
        outcome.clone().map(Lazy::typed)
    }

    /// Notes oddities that cost nothing.
    pub(crate) fn warn(&mut self, warnings: impl IntoIterator<Item = String>) {
        self.report.warnings.extend(warnings);
    }

    /// Notes a file or a line that is lost, while the rest is served.
    pub(crate) fn lose(&mut self, problem: impl Into<Problem>) {
        self.report.problems.push(problem.into());
    }

    /// Adds to the version a hash of what came from no file.
    pub(crate) fn add_to_version(&mut self, digest: u64) {
        self.report.version = combined_version([self.report.version.as_str(), &digest.to_string()]);
    }

    pub(super) fn finish<T>(self, part: T) -> Loaded<T> {
        Loaded { part, report: self.report }
    }
}
