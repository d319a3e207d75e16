//! World of Warcraft: a map's `.mmap` with its tiles, and the models of transports.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use waypost_engine::frame::Frame;
use waypost_formats::navmesh::{self, NavMesh};

use super::decks::{DeckFile, DeckFormat};
use super::{Offer, Precedence, Scan, Setup};
use crate::asset::{Ability, Game, Lazy, MapParts, MapSpace};
use crate::data::{DataFile, FileSet};
use crate::picture::Page;

const GAME: Game = Game { frame: Frame::ZUp, page: Page::WESTWARD, creature_height_offset: 0.0 };

/// Game object entries, and their model as a collision file or else as a prebuilt tile.
pub(super) const TRANSPORTS: [(std::ops::RangeInclusive<u32>, [&str; 2]); 2] = [
    (176_310..=176_310, ["Transportship.wmo.vmo", "go3015.mmtile"]),
    (176_080..=176_086, ["Subwaycar.m2.vmo", "go3831.mmtile"]),
];

pub(super) fn recognise(scan: &mut Scan<'_>) {
    // By name alone, since a real folder has 10,000.
    for (folder, file) in scan.claim(|_, file| file.extension() == "vmo" || is_transport_tile(file)) {
        let format = if is_transport_tile(file) { DeckFormat::Tile } else { DeckFormat::Vmo };
        scan.offer_deck(folder, DeckFile { file: file.clone(), format, frame: GAME.frame });
    }

    let mut mmap_folders = BTreeMap::<(usize, &Path), Vec<&DataFile>>::new();
    for (folder, file) in scan.claim(|_, file| matches!(&*file.extension(), "mmap" | "mmtile")) {
        mmap_folders.entry((folder, file.folder())).or_default().push(file);
    }
    for ((folder, path), files) in mmap_folders {
        offer_mmaps(scan, folder, path, files);
    }
    // Servers keep thousands of these, and no later source need open them.
    scan.claim(|_, file| matches!(&*file.extension(), "vmtile" | "vmtree" | "m2" | "wmo" | "dbc" | "db2"));
}

fn is_transport_tile(file: &DataFile) -> bool {
    file.extension() == "mmtile"
        && file.stem().to_lowercase().strip_prefix("go").is_some_and(|id| id.parse::<u32>().is_ok())
}

fn offer_mmaps(scan: &mut Scan<'_>, folder: usize, path: &Path, files: Vec<&DataFile>) {
    let (mmaps, tiles): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| file.extension() == "mmap");
    let mut tiles: Vec<_> = tiles.into_iter().map(|tile| (tile.name(), tile)).collect();
    for mmap in mmaps {
        let Ok(number) = mmap.stem().parse::<u32>() else { continue };
        let mmap_name = mmap.name();
        let own = tiles.extract_if(.., |(tile, _)| navmesh::is_tile_of(&mmap_name, tile)).map(|(_, tile)| tile);
        let set = FileSet::new(path, own.chain([mmap]));
        let offer = Offer::of_file(folder, mmap, GAME, move |setup| build(mmap_name, set, setup));
        scan.offer(Offer { name: number.to_string(), precedence: Precedence::Tiles, ..offer });
    }
    if let Some((first, _)) = tiles.first() {
        let others = if tiles.len() > 1 { format!(" and {} more", tiles.len() - 1) } else { String::new() };
        scan.problem(path, format_args!("there is no .mmap file beside the tile {first}{others}"));
    }
}

fn build(mmap_name: String, set: FileSet, mut setup: Setup<'_>) -> MapParts {
    let inputs = Arc::new(setup.inputs(&["family", "filters"]).set(&set));
    let family = setup.settings.family;
    let filters = setup.settings.ready_filters();
    let ground = Lazy::new("ground", &inputs, &[], move |load| {
        let NavMesh { mesh, warnings } = load.folder(&set, |folder| navmesh::read_mmap(folder, &mmap_name, family))?;
        load.warn(warnings);
        Ok(MapSpace { ready_filters: filters.clone(), ..MapSpace::new(mesh) })
    });
    MapParts::walked("mmap", Ability::SurfaceFilters, ground)
}
