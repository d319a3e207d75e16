//! The links that the games' own files hold: one book from the files, and one from the database.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use waypost_formats::links::{self, Collector, DBC_FILES, Links, Ship};

use super::{Scan, database};
use crate::asset::{Lazy, Load, Part};
use crate::data::{DataFile, Inputs, is_named};
use crate::settings::PatrolSettings;

impl Part for Links {
    fn kind() -> &'static str {
        "links"
    }

    /// A database may be down when they are next needed.
    fn stays_loaded(&self) -> bool {
        true
    }

    fn memory_bytes(&self) -> usize {
        size_of::<Self>() + self.memory_bytes()
    }
}

#[derive(Clone, Default)]
pub(crate) struct LinkFiles {
    /// At most one of each of [`DBC_FILES`].
    dbc: Vec<DataFile>,
    tables: Vec<DataFile>,
    pub(super) regions: Vec<Regions>,
}

/// One `region.sev`.
#[derive(Clone)]
pub(super) struct Regions {
    pub(super) file: DataFile,
    /// The found name of its map.
    pub(super) map: String,
    /// The folder of each world tag.
    pub(super) tags: Arc<BTreeMap<i32, String>>,
}

pub(super) fn recognise(scan: &mut Scan<'_>) {
    scan.found.links.tables = scan.claim_tables("links");
    for name in DBC_FILES {
        // A server keeps a copy for each language under the one that it reads.
        let copies = scan.claim(|_, file| is_named(file.path(), name));
        if let Some(&(folder, file)) =
            copies.iter().min_by_key(|(folder, file)| (folder, file.path().components().count()))
        {
            scan.is_used[folder] = true;
            scan.found.links.dbc.push(file.clone());
        }
    }
    let found = |name| scan.found.links.dbc.iter().find(|file| is_named(file.path(), name)).cloned();
    match [found("taxinodes.dbc"), found("taxipath.dbc")] {
        [Some(file), None] => scan.problem(file.path(), "it gives no flight paths without TaxiPath.dbc"),
        [None, Some(file)] => scan.problem(file.path(), "it gives no flight paths without TaxiNodes.dbc"),
        _ => {}
    }
}

/// The book of `files`, then the database's if there is one. `maps` is as in [`links::Settings`].
pub(crate) fn books(
    files: LinkFiles,
    given: &PatrolSettings,
    maps: BTreeMap<String, String>,
    ships: Vec<Ship>,
) -> Vec<Lazy<Links>> {
    let settings = links::Settings { maps, zones: given.zones.clone(), ships };
    let of_database = given.database.clone().map(|url| {
        // A table says where a trigger leads, and only the client's file where it is.
        let dbc = files.dbc.iter().filter(|file| is_named(file.path(), "areatrigger.dbc")).cloned().collect();
        let files = LinkFiles { dbc, ..LinkFiles::default() };
        let (authority, settings) = (given.database_ca.clone(), settings.clone());
        Lazy::new("database", &Arc::new(files.inputs(database::LABEL, &settings).volatile()), &[], move |load| {
            let mut collector = files.read(load, &settings);
            load.add_to_version(database::read(&url, authority.as_deref(), &mut collector)?);
            Ok(finish(load, collector))
        })
    });
    let of_files = Lazy::new("files", &Arc::new(files.inputs("links", &settings)), &[], move |load| {
        let collector = files.read(load, &settings);
        Ok(finish(load, collector))
    });
    [of_files].into_iter().chain(of_database).collect()
}

impl LinkFiles {
    fn inputs(&self, label: &str, links::Settings { maps, zones, ships }: &links::Settings) -> Inputs {
        let named = || self.dbc.iter().chain(&self.tables);
        let names: Vec<_> = named().map(DataFile::name).collect();
        let regions: Vec<_> = self.regions.iter().map(|regions| (&regions.map, &*regions.tags)).collect();
        let ships: Vec<_> = ships.iter().map(|ship| (ship.entry, ship.path)).collect();
        let files = named().chain(self.regions.iter().map(|regions| &regions.file));
        Inputs::new(Path::new(label)).files(files).note((names, regions, maps, zones, ships))
    }

    /// A file that cannot be read costs its own links alone.
    fn read(&self, load: &mut Load, settings: &links::Settings) -> Collector {
        let mut collector = Collector::new(settings.clone());
        let mut read = Vec::new();
        for file in &self.dbc {
            read.push(load.file(file, |path, bytes| collector.add_dbc(path, bytes)));
        }
        for file in &self.tables {
            if !load.is_empty_table(file) {
                read.push(load.text(file, |path, bytes| collector.add_file(path, bytes)));
            }
        }
        for Regions { file, map, tags } in &self.regions {
            read.push(load.file(file, |path, bytes| collector.add_regions(path, bytes, map, tags)));
        }
        read.into_iter().filter_map(Result::err).for_each(|error| load.lose(error));
        collector
    }
}

fn finish(load: &mut Load, collector: Collector) -> Links {
    let links = collector.finish();
    links.problems.iter().for_each(|problem| load.lose(problem.clone()));
    links
}
