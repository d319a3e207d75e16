//! From files to assets, with one module for each game. A module recognises its own files, names the settings that
//! apply to them, and says how each part is loaded.
//!
//! A scan parses no map: it goes by names, by the first bytes of some files, and by a game's small settings files.

mod database;
pub(crate) mod decks;
mod eqemu;
pub(crate) mod links;
mod models;
mod modes;
pub(crate) mod patrols;
mod perfect_world;
mod warcraft;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use models::offer_of_grids;
pub(crate) use perfect_world::Tables;

use waypost_engine::space::TravelMode;

use crate::asset::{Additions, Game, Lazy, Map, MapParts};
use crate::data::{DataFile, Inputs, Problem, Tree, is_named};
use crate::settings::MapSettings;

/// In the order in which they may claim a file.
const RECOGNISERS: [fn(&mut Scan<'_>); 6] = [
    perfect_world::recognise,
    patrols::recognise,
    links::recognise,
    warcraft::recognise,
    eqemu::recognise,
    models::recognise,
];

/// The extensions of dumps and exports.
const TABLES: [&str; 4] = ["sql", "csv", "tsv", "txt"];

/// The keys of `[maps.NAME]` that are the same for every kind of map. All but the first need ground.
const ADDITIONS: [&str; 3] = ["zones", "links", "arrivals"];

/// What the data folders hold.
#[derive(Default)]
pub(crate) struct Found {
    /// Of two with one name, the earlier is served.
    pub(crate) maps: Vec<Offer>,
    /// Of two with one name, the earlier is used.
    pub(crate) decks: Vec<decks::DeckFile>,
    pub(crate) patrols: Vec<DataFile>,
    pub(crate) links: links::LinkFiles,
    /// One for each data folder.
    pub(crate) tables: Vec<Lazy<Tables>>,
    pub(crate) problems: Vec<Problem>,
}

/// The files of one map, waiting for its settings.
pub(crate) struct Offer {
    /// The name that its files give it.
    pub(crate) name: String,
    /// Other names that they give it, which yield to any that is in use.
    pub(crate) aliases: Vec<String>,
    /// Its file or folder.
    pub(crate) path: PathBuf,
    /// Which data folder that is in, counted from 0.
    pub(crate) folder: usize,
    pub(crate) game: Game,
    precedence: Precedence,
    build: Box<dyn FnOnce(Setup<'_>) -> MapParts>,
}

/// Which of two maps in one data folder gets a name that both have.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    OneFile,
    Tiles,
    Folder,
    /// Collision with nothing to travel on. It yields to every other map, in whichever data folder.
    CollisionOnly,
}

/// What an offer is built with.
struct Setup<'a> {
    path: &'a Path,
    settings: &'a MapSettings,
    additions: &'a Arc<Additions>,
    /// The keys that the source has said it uses.
    used: &'a mut &'static [&'static str],
}

impl Setup<'_> {
    /// Starts the map's inputs with these keys of `[maps.NAME]`. Any other key that is set is a problem.
    fn inputs(&mut self, keys: &'static [&'static str]) -> Inputs {
        *self.used = keys;
        let mut given = self.settings.given();
        given.retain(|key, _| keys.contains(&key.as_str()) || ADDITIONS.contains(&key.as_str()));
        Inputs::new(self.path).note(given)
    }
}

impl Offer {
    /// A map that is named after `file`.
    fn of_file(
        folder: usize,
        file: &DataFile,
        game: Game,
        build: impl FnOnce(Setup<'_>) -> MapParts + 'static,
    ) -> Self {
        let name = file.stem();
        let path = file.path().to_owned();
        Self { name, aliases: Vec::new(), path, folder, game, precedence: Precedence::OneFile, build: Box::new(build) }
    }

    /// The map, and the keys in `settings` that mean nothing to it. Those were written in `settings_file`.
    pub(crate) fn build(self, name: &str, settings: &MapSettings, settings_file: &Path) -> (Map, Vec<String>) {
        let mut used: &[&str] = &[];
        let additions = Arc::new(Additions::new(settings, self.game.frame, settings_file));
        let parts = (self.build)(Setup { path: &self.path, settings, additions: &additions, used: &mut used });
        let map = Map::new(name, self.game, parts, additions);
        let shared = if map.space(TravelMode::Ground).is_ok() { &ADDITIONS[..] } else { &ADDITIONS[..1] };
        let is_unused = |key: &String| !used.contains(&key.as_str()) && !shared.contains(&key.as_str());
        (map, settings.given().into_keys().filter(is_unused).collect())
    }
}

/// A scan of all data folders in progress.
struct Scan<'a> {
    trees: &'a [Tree],
    /// The files that no source has claimed yet, each with the number of its data folder.
    unclaimed: Vec<(usize, &'a DataFile)>,
    /// For each data folder, whether anything in it is used.
    is_used: Vec<bool>,
    decks: Vec<(usize, decks::DeckFile)>,
    found: Found,
}

impl<'a> Scan<'a> {
    /// Takes the files that are `wanted`, so that no later source sees them.
    fn claim(&mut self, mut wanted: impl FnMut(usize, &DataFile) -> bool) -> Vec<(usize, &'a DataFile)> {
        self.unclaimed.extract_if(.., |(folder, file)| wanted(*folder, file)).collect()
    }

    /// Claims the files with `extension` that `recognises` knows by their first bytes. Another program's file is left
    /// alone, but one that was cut short within its `magic` is ours, and broken.
    fn claim_by_head(
        &mut self,
        extension: &str,
        magic: &[u8],
        recognises: fn(&[u8]) -> bool,
    ) -> Vec<(usize, &'a DataFile)> {
        let mut unreadable = Vec::new();
        let mut claimed = self.claim(|_, file| {
            file.extension() == extension
                && match file.head() {
                    Ok(head) => recognises(&head) || magic.starts_with(&head),
                    Err(error) => {
                        unreadable.push(Problem::new(file.path(), error));
                        true
                    }
                }
        });
        let labels: std::collections::HashSet<_> = unreadable.iter().map(|problem| &problem.path).collect();
        claimed.retain(|(_, file)| !labels.contains(&file.label()));
        self.found.problems.extend(unreadable);
        claimed
    }

    /// Claims the dumps and exports of tables that are under folders called `name`.
    fn claim_tables(&mut self, name: &str) -> Vec<DataFile> {
        let trees = self.trees;
        let packed = ["gz", "zip", "7z", "xls", "xlsx", "ods"];
        for (_, file) in self.claim(|folder, file| is_in_folder(file, &trees[folder].root, name, &packed)) {
            self.problem(file.path(), "not read: unpack it, or save it as CSV");
        }
        let tables = self.claim(|folder, file| is_in_folder(file, &trees[folder].root, name, &TABLES));
        tables.iter().for_each(|&(folder, _)| self.is_used[folder] = true);
        tables.into_iter().map(|(_, file)| file.clone()).collect()
    }

    fn offer(&mut self, offer: Offer) {
        self.is_used[offer.folder] = true;
        self.found.maps.push(offer);
    }

    fn offer_deck(&mut self, folder: usize, deck: decks::DeckFile) {
        self.is_used[folder] = true;
        self.decks.push((folder, deck));
    }

    fn problem(&mut self, path: &Path, message: impl std::fmt::Display) {
        self.found.problems.push(Problem::new(path, message));
    }
}

/// Whether `file` has one of `extensions`, and is under a folder called `name` in the data folder `root`.
fn is_in_folder(file: &DataFile, root: &Path, name: &str, extensions: &[&str]) -> bool {
    let mut folders = file.path().ancestors().skip(1).take_while(|folder| folder.starts_with(root));
    extensions.contains(&&*file.extension())
        && !file.stem().eq_ignore_ascii_case("readme")
        && folders.any(|folder| is_named(folder, name))
}

/// Shares out the `items` of one map name, each in a folder, among the maps of that name, which are in `homes`. An item
/// goes to the nearest homes. A home keeps the nearest of those that it is given, or else one in a folder called `usual`.
fn share_out<'a, T>(homes: &[&Path], items: &'a [T], folder: impl Fn(&T) -> &Path, usual: &str) -> Vec<Option<&'a T>> {
    let nearness =
        |home: &Path, item: &T| home.components().zip(folder(item).components()).take_while(|(a, b)| a == b).count();
    let choose = |&home: &&Path| {
        let is_given = |item: &&T| homes.iter().all(|other| nearness(other, item) <= nearness(home, item));
        items.iter().rev().filter(is_given).max_by_key(|item| (nearness(home, item), is_named(folder(item), usual)))
    };
    homes.iter().map(choose).collect()
}

pub(crate) fn recognise(trees: &[Tree]) -> Found {
    let files = trees.iter().enumerate().flat_map(|(folder, tree)| tree.files.iter().map(move |file| (folder, file)));
    let problems = trees.iter().flat_map(|tree| tree.problems.clone()).collect();
    let found = Found { problems, ..Found::default() };
    let mut scan =
        Scan { trees, unclaimed: files.collect(), is_used: vec![false; trees.len()], decks: Vec::new(), found };
    for recognise in RECOGNISERS {
        recognise(&mut scan);
    }

    let Scan { mut found, is_used, mut decks, .. } = scan;
    for (tree, _) in trees.iter().zip(is_used).filter(|(_, is_used)| !is_used) {
        found.problems.push(Problem::new(&tree.root, "this data folder has nothing that Waypost reads"));
    }
    let rank = |offer: &Offer| (offer.precedence == Precedence::CollisionOnly, offer.folder, offer.precedence);
    found.maps.sort_by(|a, b| (rank(a), &a.path).cmp(&(rank(b), &b.path)));
    decks.sort_by(|(a, one), (b, other)| (a, one.file.path()).cmp(&(b, other.file.path())));
    found.decks = decks.into_iter().map(|(_, deck)| deck).collect();
    found
}
