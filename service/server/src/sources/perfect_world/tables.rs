//! The coordinate and task tables of one data folder.

use std::path::Path;
use std::sync::Arc;

use waypost_engine::resolve;
use waypost_formats::ReadError;
use waypost_formats::tables::{self, Parsed};

use crate::asset::{Lazy, Load, Part};
use crate::data::{DataFile, Inputs};

/// A row takes about this many times its text, once it is in a hash map.
const GROWTH: usize = 3;

/// A table or a line that cannot be read is a problem, and the rest are served.
pub(crate) struct Tables {
    pub(crate) content: resolve::Tables,
    bytes: usize,
}

impl Part for Tables {
    fn kind() -> &'static str {
        "tables"
    }

    fn memory_bytes(&self) -> usize {
        size_of::<Self>() + self.bytes
    }
}

pub(super) struct TableFiles {
    pub(super) coordinates: Option<DataFile>,
    pub(super) task_npcs: Option<DataFile>,
    pub(super) forced_tasks: Option<DataFile>,
    pub(super) instances: Option<DataFile>,
}

impl TableFiles {
    pub(super) fn iter(&self) -> impl Iterator<Item = &DataFile> {
        [&self.coordinates, &self.task_npcs, &self.forced_tasks, &self.instances].into_iter().flatten()
    }

    pub(super) fn offer(self, root: &Path) -> Lazy<Tables> {
        let names: Vec<_> = self.iter().map(|file| file.name().to_lowercase()).collect();
        let inputs = Arc::new(Inputs::new(root).files(self.iter()).note(names));
        Lazy::new("tables", &inputs, &[], move |load| Ok(self.read(load)))
    }

    fn read(&self, load: &mut Load) -> Tables {
        let mut reader = Reader { load, bytes: 0 };
        let instances = reader.read(self.instances.as_ref(), |name, bytes| Ok(tables::read_instances(name, bytes)));
        let content = resolve::Tables {
            coordinates: reader.read(self.coordinates.as_ref(), |name, bytes| Ok(tables::read_coord_data(name, bytes))),
            task_npcs: reader.read(self.task_npcs.as_ref(), |name, bytes| {
                tables::read_task_npcs(name, bytes).map(|table| Parsed { table, problems: Vec::new() })
            }),
            forced_tasks: reader
                .read(self.forced_tasks.as_ref(), |name, bytes| Ok(tables::read_force_navigate(name, bytes))),
            main_map: tables::main_map(&instances).map(str::to_owned),
        };
        Tables { content, bytes: reader.bytes }
    }
}

struct Reader<'a> {
    load: &'a mut Load,
    bytes: usize,
}

impl Reader<'_> {
    fn read<T: Default>(
        &mut self,
        file: Option<&DataFile>,
        parse: impl FnOnce(&str, &[u8]) -> Result<Parsed<T>, ReadError>,
    ) -> T {
        let Some(file) = file.filter(|file| !self.load.is_empty_table(file)) else { return T::default() };
        let weighed = |name: &str, bytes: &[u8]| {
            self.bytes += GROWTH * bytes.len();
            parse(name, bytes)
        };
        let read =
            if file.extension() == "txt" { self.load.text(file, weighed) } else { self.load.file(file, weighed) };
        let Parsed { table, problems } =
            read.unwrap_or_else(|error| Parsed { table: T::default(), problems: vec![error] });
        problems.into_iter().for_each(|problem| self.load.lose(problem));
        table
    }
}
