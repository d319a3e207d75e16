//! World of Warcraft: a map's `.mmap` with its tiles, its collision, and the models of transports.

mod collision;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use waypost_engine::frame::Frame;
use waypost_engine::space::{Space, Surface};
use waypost_engine::volume;
use waypost_formats::navmesh;

use self::collision::{CollisionFiles, Folders};
use super::decks::{BuiltIn, DeckFile, DeckFormat};
use super::{Offer, Precedence, Scan, Setup, modes};
use crate::asset::{Ability, Game, Lazy, MapParts, MapSpace};
use crate::data::{DataFile, FileSet};
use crate::picture::Page;

const GAME: Game = Game {
    frame: Frame::ZUp,
    page: Page::WESTWARD,
    creature_height_offset: 0.0,
    patrol_reach: None,
    collision_files: "the server's maps/ and vmaps/ folders, with its .map, .vmtree, .vmtile and .vmo files",
    water_files: "the server's maps/ and vmaps/ folders",
    tells_solids_apart: true,
};

const VOLUME: volume::Settings = volume::Settings::open(0.5);

/// A map with more tiles than this is a continent.
const CONTINENT_TILES: usize = 200;
const NO_STEEP_GROUND: &str = "its mesh marks no steep ground, so excluding STEEP does nothing and players' paths may \
    climb cliffs; generate it with a newer tool, or use filter.slope";

/// The transports of the classic game.
pub(super) const TRANSPORTS: [BuiltIn; 3] = [
    BuiltIn {
        models: ["Transportship.wmo.vmo", "go3015.mmtile"],
        ships: &[(20_808, 241), (176_231, 292), (176_244, 293), (176_310, 295), (177_233, 303)],
        others: 0..0,
        floor_height: None,
    },
    BuiltIn {
        models: ["Transport_Zeppelin.wmo.vmo", "go3031.mmtile"],
        ships: &[(164_871, 302), (175_080, 285), (176_495, 301)],
        others: 0..0,
        // The top of the balloon is a larger floor than the gondola.
        floor_height: Some(-17.9),
    },
    BuiltIn { models: ["Subwaycar.m2.vmo", "go3831.mmtile"], ships: &[], others: 176_080..176_087, floor_height: None },
];

pub(super) fn recognise(scan: &mut Scan<'_>) {
    // By name alone, since a real folder has 10,000.
    let models = scan.claim(|_, file| file.extension() == "vmo" || is_transport_tile(file));
    for &(folder, file) in &models {
        let format = if is_transport_tile(file) { DeckFormat::Tile } else { DeckFormat::Vmo };
        scan.offer_deck(folder, DeckFile { file: file.clone(), format, frame: GAME.frame });
    }
    let collision = Folders::claim(scan, models.iter().map(|model| model.1).filter(|file| !is_transport_tile(file)));

    let mut mmap_folders = BTreeMap::<(usize, &Path), Vec<&DataFile>>::new();
    for (folder, file) in scan.claim(|_, file| matches!(&*file.extension(), "mmap" | "mmtile")) {
        mmap_folders.entry((folder, file.folder())).or_default().push(file);
    }
    let mut meshes = BTreeMap::<u32, Vec<Mmap<'_>>>::new();
    for ((folder, path), files) in mmap_folders {
        gather_mmaps(scan, folder, path, files)
            .into_iter()
            .for_each(|mmap| meshes.entry(mmap.number).or_default().push(mmap));
    }
    for (number, folder, file, files) in collision.without_mesh(|number| meshes.contains_key(&number)) {
        let offer = Offer::of_file(folder, file, GAME, move |setup| build(None, Some(files), setup));
        scan.offer(Offer { name: number.to_string(), precedence: Precedence::CollisionOnly, ..offer });
    }
    for (number, mmaps) in meshes {
        let homes: Vec<_> = mmaps.iter().map(|mmap| mmap.file.folder()).collect();
        for (Mmap { folder, file, set, .. }, files) in mmaps.into_iter().zip(collision.share_out(number, &homes)) {
            let mesh = Some((file.name(), set));
            let offer = Offer::of_file(folder, file, GAME, move |setup| build(mesh, files, setup));
            scan.offer(Offer { name: number.to_string(), precedence: Precedence::Tiles, ..offer });
        }
    }
    // Servers keep thousands of these, and no later source need open them.
    scan.claim(|_, file| {
        matches!(&*file.extension(), "vmtile" | "vmtileidx" | "vmtree" | "m2" | "wmo" | "dbc" | "db2")
    });
}

fn is_transport_tile(file: &DataFile) -> bool {
    file.extension() == "mmtile"
        && file.stem().to_lowercase().strip_prefix("go").is_some_and(|id| id.parse::<u32>().is_ok())
}

/// A `.mmap` file, with its tiles.
struct Mmap<'a> {
    number: u32,
    folder: usize,
    file: &'a DataFile,
    set: FileSet,
}

fn gather_mmaps<'a>(scan: &mut Scan<'_>, folder: usize, path: &Path, files: Vec<&'a DataFile>) -> Vec<Mmap<'a>> {
    let (mmaps, tiles): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| file.extension() == "mmap");
    let mut tiles: Vec<_> = tiles.into_iter().map(|tile| (tile.name(), tile)).collect();
    let gather = |file: &'a DataFile| {
        let (number, name) = (file.stem().parse().ok()?, file.name());
        tiles.retain(|(tile, _)| !navmesh::is_alternative_tile_of(&name, tile));
        let own = tiles.extract_if(.., |(tile, _)| navmesh::is_tile_of(&name, tile)).map(|(_, tile)| tile);
        Some(Mmap { number, folder, file, set: FileSet::new(path, own.chain([file])) })
    };
    let mmaps = mmaps.into_iter().filter_map(gather).collect();
    if let Some((first, _)) = tiles.first() {
        let others = if tiles.len() > 1 { format!(" and {} more", tiles.len() - 1) } else { String::new() };
        scan.problem(path, format_args!("there is no .mmap file beside the tile {first}{others}"));
    }
    mmaps
}

/// `mesh` is the name of the `.mmap` file, and all of the mesh's files.
fn build(mesh: Option<(String, FileSet)>, collision: Option<CollisionFiles>, mut setup: Setup<'_>) -> MapParts {
    let inputs = setup.inputs(match (&mesh, &collision) {
        (Some(_), Some(_)) => &["family", "filters", "agent_radius", "voxel_size"],
        (Some(_), None) => &["family", "filters"],
        (None, _) => &["agent_radius", "voxel_size"],
    });
    let sets = mesh.iter().map(|(_, set)| set).chain(collision.iter().flat_map(CollisionFiles::sets));
    let inputs = Arc::new(sets.fold(inputs, |inputs, set| inputs.set(set)));
    let (family, filters, liquids) = (setup.settings.family, setup.settings.ready_filters(), collision.clone());
    let additions = setup.additions.clone();
    let parts = mesh.map_or(MapParts::new("vmap", &inputs), |(mmap_name, set)| {
        let ground = Lazy::new("ground", &inputs, &[], move |load| {
            let liquids = liquids.as_ref().map(|files| files.read(load, true)).map(|map| load.accept(map));
            let mesh = load.folder(&set, |folder| navmesh::read_mmap(folder, &mmap_name, family, liquids.as_ref()))?;
            let mesh = load.accept_mesh(mesh);
            let lacks_steep = set.iter().count() > CONTINENT_TILES && !mesh.surfaces().contains(&Surface::Steep);
            load.warn(lacks_steep.then(|| NO_STEEP_GROUND.to_owned()));
            Ok(MapSpace { ready_filters: filters.clone(), ..additions.on_mesh(load, mesh) })
        });
        MapParts::walked("mmap", Ability::SurfaceFilters, ground)
    });
    let Some(files) = collision else { return parts };
    let collision = Lazy::new("collision", &inputs, &[], move |load| Ok(load.accept(files.read(load, false))));
    modes::add_amphibious(
        modes::add_volumes(parts.with_collision(collision, true, true), VOLUME, setup.settings),
        setup.additions,
    )
}
