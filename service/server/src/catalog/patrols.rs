//! Stored patrols: one book from the files, and one from the database.

mod database;

use std::path::Path;
use std::sync::Arc;

use waypost_formats::patrols::{self, Collector, Patrols};

use super::{Asset, Generation, Lazy};
use crate::data::{DataFile, Problem, Reading, is_same_file};

/// The routes of one kind of source.
pub(crate) struct PatrolBook {
    pub(crate) patrols: Patrols,
    pub(crate) version: String,
    /// Files that could not be opened.
    unread: Vec<Problem>,
}

impl Asset for PatrolBook {
    const KIND: &'static str = "patrols";
    // A database may be down when they are next needed.
    const STAYS_LOADED: bool = true;

    fn memory_bytes(&self) -> usize {
        size_of::<Self>() + self.patrols.memory_bytes()
    }

    fn problems(&self) -> Vec<Problem> {
        self.patrols.problems().iter().cloned().map(Problem::from).chain(self.unread.iter().cloned()).collect()
    }
}

/// The book of `found` and the files that the settings add, then the database's if there is one.
pub(super) fn sources(found: Vec<DataFile>, generation: &mut Generation) -> Vec<Arc<Lazy<PatrolBook>>> {
    let given = &generation.content.patrols;
    let mut files: Vec<(DataFile, Option<String>)> = found.into_iter().map(|file| (file, None)).collect();
    for listed in &given.files {
        match files.iter_mut().find(|(file, _)| is_same_file(file.path(), &listed.path)) {
            Some((_, map)) => map.clone_from(&listed.map),
            None => match DataFile::at(&listed.path) {
                Ok(file) => files.push((file, listed.map.clone())),
                Err(problem) => generation.scan_problems.push(problem),
            },
        }
    }

    // A map's own name comes last, so that it wins.
    let entries = || generation.maps.values();
    let others =
        entries().flat_map(|entry| entry.aliases.iter().chain([&entry.found_name]).map(move |other| (other, entry)));
    let names = others.chain(entries().map(|entry| (&entry.name, entry)));
    let mut settings = patrols::Settings {
        maps: names.map(|(name, entry)| (name.to_lowercase(), entry.name.clone())).collect(),
        zones: given.zones.clone(),
        ..Default::default()
    };
    settings.move_rate_tick_ms = given.move_rate_tick_ms.unwrap_or(settings.move_rate_tick_ms);

    let for_files = patrols::Settings { hides_database: given.database.is_some(), ..settings.clone() };
    let inputs = (files.clone(), format!("{for_files:?}"));
    let mut sources = vec![Lazy::new(Path::new("patrols"), inputs, move || Ok(read_files(&files, &for_files)))];
    if let Some(url) = given.database.clone() {
        // Nothing shows whether a database has changed, so every reload reads it.
        let read = move || database::read(&url, &settings);
        sources.push(Lazy::new(Path::new(database::LABEL), fastrand::u128(..), read));
    }
    sources
}

fn start(settings: &patrols::Settings) -> (Collector, Reading) {
    let mut reading = Reading::default();
    reading.note(&format!("{settings:?}"));
    (Collector::new(settings.clone()), reading)
}

fn read_files(files: &[(DataFile, Option<String>)], settings: &patrols::Settings) -> PatrolBook {
    let ((mut collector, mut reading), mut unread) = (start(settings), Vec::new());
    for (file, map) in files {
        reading.note(&format!("{} {map:?}", file.name()));
        let added = reading.file(file, |path, bytes| {
            collector.add_file(path, bytes, map.as_deref());
            Ok(())
        });
        unread.extend(added.err().map(Problem::from));
    }
    PatrolBook { patrols: collector.finish(), version: reading.version(), unread }
}
