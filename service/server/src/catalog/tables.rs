//! The coordinate and task tables of one data folder.

use waypost_engine::resolve;
use waypost_formats::ReadError;
use waypost_formats::tables::{self, Parsed};

use super::Asset;
use crate::data::{DataFile, Problem, Reading, TableFiles};

/// A table or a line that cannot be read is a problem, and the rest are served.
pub(crate) struct Tables {
    pub(crate) content: resolve::Tables,
    pub(crate) version: String,
    bytes: usize,
    problems: Vec<Problem>,
}

#[derive(Default)]
struct Loader {
    reading: Reading,
    bytes: usize,
    problems: Vec<Problem>,
}

impl Loader {
    fn read<T: Default>(
        &mut self,
        file: Option<&DataFile>,
        parse: impl FnOnce(&str, &[u8]) -> Result<Parsed<T>, ReadError>,
    ) -> T {
        let Some(file) = file else { return T::default() };
        self.reading.note(&file.name().to_lowercase());
        let read = self.reading.file(file, |name, bytes| {
            // A row takes about three times its text, once it is in a hash map.
            self.bytes += 3 * bytes.len();
            parse(name, bytes)
        });
        let Parsed { table, problems } =
            read.unwrap_or_else(|error| Parsed { table: T::default(), problems: vec![error] });
        self.problems.extend(problems.into_iter().map(Problem::from));
        table
    }
}

impl Tables {
    pub(super) fn load(files: &TableFiles) -> Self {
        let mut loader = Loader::default();
        let instances = loader.read(files.instances.as_ref(), |name, bytes| Ok(tables::read_instances(name, bytes)));
        let content = resolve::Tables {
            coordinates: loader
                .read(files.coordinates.as_ref(), |name, bytes| Ok(tables::read_coord_data(name, bytes))),
            task_npcs: loader.read(files.task_npcs.as_ref(), |name, bytes| {
                tables::read_task_npcs(name, bytes).map(|table| Parsed { table, problems: Vec::new() })
            }),
            forced_tasks: loader
                .read(files.forced_tasks.as_ref(), |name, bytes| Ok(tables::read_force_navigate(name, bytes))),
            main_map: tables::main_map(&instances).map(str::to_owned),
        };
        Self { content, version: loader.reading.version(), bytes: loader.bytes, problems: loader.problems }
    }
}

impl Asset for Tables {
    const KIND: &'static str = "tables";

    fn memory_bytes(&self) -> usize {
        size_of::<Self>() + self.bytes
    }

    fn problems(&self) -> Vec<Problem> {
        self.problems.clone()
    }
}
