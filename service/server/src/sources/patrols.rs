//! Stored patrols, of any game: one book from the files, and one from the database.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use waypost_formats::patrols::{self, Collector, Patrols};

use super::{Scan, database};
use crate::asset::{Lazy, Load, Part};
use crate::data::{DataFile, Inputs, Problem, is_same_file};
use crate::settings::PatrolSettings;

/// The routes of one kind of source.
pub(crate) struct PatrolBook {
    pub(crate) patrols: Patrols,
}

impl Part for PatrolBook {
    fn kind() -> &'static str {
        "patrols"
    }

    /// A database may be down when they are next needed.
    fn stays_loaded(&self) -> bool {
        true
    }

    fn memory_bytes(&self) -> usize {
        size_of::<Self>() + self.patrols.memory_bytes()
    }
}

pub(super) fn recognise(scan: &mut Scan<'_>) {
    scan.found.patrols = scan.claim_tables("patrols");
}

/// The book of `found` and the files that the settings add, then the database's if there is one. `maps` is as in
/// [`patrols::Settings`].
pub(crate) fn books(
    found: Vec<DataFile>,
    given: &PatrolSettings,
    maps: BTreeMap<String, String>,
    problems: &mut Vec<Problem>,
) -> Vec<Lazy<PatrolBook>> {
    let mut files: Vec<(DataFile, Option<String>)> = found.into_iter().map(|file| (file, None)).collect();
    for listed in &given.files {
        match files.iter_mut().find(|(file, _)| is_same_file(file.path(), &listed.path)) {
            Some((_, map)) => map.clone_from(&listed.map),
            None => match DataFile::at(&listed.path) {
                Ok(file) => files.push((file, listed.map.clone())),
                Err(problem) => problems.push(problem),
            },
        }
    }
    let mut settings = patrols::Settings { maps, zones: given.zones.clone(), ..Default::default() };
    settings.move_rate_tick_ms = given.move_rate_tick_ms.unwrap_or(settings.move_rate_tick_ms);

    let for_files = patrols::Settings { hides_database: given.database.is_some(), ..settings.clone() };
    let names: Vec<_> = files.iter().map(|(file, map)| (file.name(), map)).collect();
    let of_files = inputs("patrols", &for_files).files(files.iter().map(|(file, _)| file)).note(names);
    let mut books =
        vec![Lazy::new("files", &Arc::new(of_files), &[], move |load| Ok(read_files(load, &files, &for_files)))];
    if let Some(url) = given.database.clone() {
        let authority = given.database_ca.clone();
        let of_database = Arc::new(inputs(database::LABEL, &settings).volatile());
        books.push(Lazy::new("database", &of_database, &[], move |load| {
            let mut collector = Collector::new(settings.clone());
            load.add_to_version(database::read(&url, authority.as_deref(), &mut collector)?);
            Ok(finish(load, collector))
        }));
    }
    books
}

fn inputs(label: &str, settings: &patrols::Settings) -> Inputs {
    let patrols::Settings { move_rate_tick_ms, maps, zones, hides_database } = settings;
    Inputs::new(Path::new(label)).note((move_rate_tick_ms, maps, zones, hides_database))
}

fn read_files(load: &mut Load, files: &[(DataFile, Option<String>)], settings: &patrols::Settings) -> PatrolBook {
    let mut collector = Collector::new(settings.clone());
    for (file, map) in files {
        if load.is_empty_table(file) {
            continue;
        }
        let added = load.text(file, |path, bytes| {
            collector.add_file(path, bytes, map.as_deref());
            Ok(())
        });
        added.unwrap_or_else(|unread| load.lose(unread));
    }
    finish(load, collector)
}

fn finish(load: &mut Load, collector: Collector) -> PatrolBook {
    let patrols = collector.finish();
    patrols.problems().iter().for_each(|problem| load.lose(problem.clone()));
    PatrolBook { patrols }
}
