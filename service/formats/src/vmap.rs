//! The collision of a World of Warcraft map: terrain and its liquids in `maps/`, and placed models in `vmaps/`.
//!
//! All of a map's lists of spawns are read at once, since a model can reach into a tile that does not list it. Terrain
//! tiles and models are read when a query first needs them.

mod names;
mod spawns;
mod terrain;
#[cfg(test)]
mod tests;
pub mod write;

use std::sync::{Arc, Mutex, PoisonError, Weak};

use glam::{DVec2, UVec2, dvec3, uvec2};
pub use names::{Kind, Name};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use waypost_engine::budget::Budget;
use waypost_engine::collision::{CollisionError, Deferred, Model, Placement, Scene, Terrain, TerrainLayout};
use waypost_engine::geometry::Bounds;

use self::spawns::Spawn;
use crate::collision::{CollisionMap, Content, SKY, defer, read_file};
use crate::folder::Folder;
use crate::{ReadError, vmo};

/// The side of a tile, and of the whole grid in tiles.
const TILE: f64 = 1600.0 / 3.0;
const TILES: u32 = 64;
const HALF_WORLD: f64 = TILE * TILES as f64 / 2.0;
const LAYOUT: TerrainLayout = TerrainLayout {
    origin: DVec2::splat(-HALF_WORLD),
    cell_size: TILE / terrain::CELLS as f64,
    tile_cells: UVec2::splat(terrain::CELLS as u32),
    tiles: UVec2::splat(TILES),
    heights: (-500.0, 2000.0),
};
/// Absent models that a warning names.
const NAMED: usize = 20;

/// The models of one `vmaps` folder that are in memory, so that its maps share them.
#[derive(Debug, Default)]
pub struct Library(Mutex<FxHashMap<String, (u64, Weak<Model>)>>);

impl Library {
    /// The file is read each time, since a map may only be given the bytes that its version stands for.
    fn model(&self, file: &str, bytes: &[u8]) -> Result<Arc<Model>, ReadError> {
        let models = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let digest = xxhash_rust::xxh3::xxh3_64(bytes);
        if let Some(model) = models().get(file).filter(|known| known.0 == digest).and_then(|known| known.1.upgrade()) {
            return Ok(model);
        }
        let model = Arc::new(vmo::read_model(file, bytes)?);
        models().insert(file.to_owned(), (digest, Arc::downgrade(&model)));
        Ok(model)
    }
}

/// One map's files. Either folder may have none.
#[derive(Clone)]
pub struct Files {
    /// Its `.map` files.
    pub terrain: Arc<dyn Folder>,
    /// Its `.vmtree` and `.vmtile` files.
    pub spawns: Arc<dyn Folder>,
    /// The `.vmo` files of all maps.
    pub models: Arc<dyn Folder>,
    /// Shared by the maps that have those.
    pub library: Arc<Library>,
}

/// Opens a map's collision. With `liquids_only`, the props, buildings and tiles that hold none are left out.
pub fn read(files: &Files, liquids_only: bool) -> CollisionMap {
    let mut map = CollisionMap::default();
    let mut spawns = read_spawns(&*files.spawns, &mut map);
    map.warnings.extend(absence(files, !spawns.is_empty() || !map.damaged.is_empty()).map(str::to_owned));
    spawns.retain(|spawn| !(liquids_only && spawn.is_m2));
    let scene = place(spawns, files, liquids_only, &mut map);
    map.collision.add(Arc::new(scene));

    let mut terrain = Terrain::new(LAYOUT);
    for name in files.terrain.names() {
        if let Some(Name { kind: Kind::Terrain(tile), .. }) = Name::parse(&name) {
            terrain.insert(
                place_of(tile),
                defer(&files.terrain, &name, move |file, bytes| terrain::read(file, bytes, liquids_only)),
            );
        }
    }
    map.collision.add(Arc::new(terrain));
    map
}

/// What is missing altogether, as after an interrupted copy. A map without tiles is one model, and has no terrain.
fn absence(files: &Files, has_spawns: bool) -> Option<&'static str> {
    let has_tiles = files.spawns.names().iter().any(|name| name.to_lowercase().ends_with(".vmtile"));
    if has_tiles {
        files
            .terrain
            .names()
            .is_empty()
            .then_some("it has no .map files in maps/, so it has no terrain and no open water")
    } else {
        (!has_spawns)
            .then_some("no .vmtile file in vmaps/ places its models, so only terrain blocks sight, and no building")
    }
}

/// Tiles are numbered against the game's x and y, which are the engine's z and x.
fn place_of([a, b]: [u32; 2]) -> UVec2 {
    TILES - 1 - uvec2(b, a)
}

/// Each spawn of the map, once.
fn read_spawns(folder: &dyn Folder, map: &mut CollisionMap) -> Vec<Spawn> {
    let names = folder.names();
    let kinds = || names.iter().filter_map(|name| Some((name.as_str(), Name::parse(name)?.kind)));
    let tiles: Vec<_> = kinds()
        .filter_map(|(name, kind)| if let Kind::Spawns(tile) = kind { Some((name, tile)) } else { None })
        .collect();
    let mut spawns = Vec::new();
    if let Some((name, _)) = kinds().find(|(_, kind)| *kind == Kind::Tree) {
        match read_file(folder, name, spawns::read_tree) {
            Ok(own) => spawns = own,
            // A tiled map's tree holds only an index, which is not used.
            Err(error) if !tiles.is_empty() => map.damaged.push(error),
            Err(error) => {
                map.lose(error, Content::Both, Bounds::around([dvec3(-SKY, 0.0, -SKY), dvec3(SKY, 0.0, SKY)]))
            }
        }
    }
    let lists: Vec<_> = tiles.par_iter().map(|(name, _)| read_file(folder, name, spawns::read_tile)).collect();
    let mut seen = FxHashSet::default();
    for (list, (_, tile)) in lists.into_iter().zip(tiles) {
        match list {
            Ok(list) => spawns.extend(list.into_iter().filter(|spawn| seen.insert(spawn.identity()))),
            Err(error) => {
                let corner = |place: UVec2| dvec3(place.x.into(), 0.0, place.y.into()) * TILE - HALF_WORLD;
                map.lose(error, Content::Both, Bounds::around([corner(place_of(tile)), corner(place_of(tile) + 1)]));
            }
        }
    }
    spawns
}

fn place(spawns: Vec<Spawn>, files: &Files, liquids_only: bool, map: &mut CollisionMap) -> Scene {
    let present: FxHashSet<_> = files.models.names().iter().map(|name| name.to_lowercase()).collect();
    let (mut models, mut placements, mut absent) = (Vec::<Deferred<_>>::new(), Vec::new(), Vec::new());
    let mut numbers = FxHashMap::default();
    for spawn in &spawns {
        let number = *numbers.entry(spawn.name.as_str()).or_insert_with(|| {
            let file = format!("{}.vmo", spawn.name);
            if !present.contains(&file.to_lowercase()) {
                absent.push(file);
                return None;
            }
            let library = files.library.clone();
            // Without a box of its own, a spawn needs that of the triangles.
            let may_skip = liquids_only && spawn.bounds.is_some();
            let read = move |file: &str, bytes: &[u8]| match may_skip && !vmo::has_liquid(file, bytes)? {
                true => Ok(Arc::default()),
                false => library.model(file, bytes),
            };
            models.push(defer(&files.models, &file, read));
            Some(models.len() as u32 - 1)
        });
        let Some(number) = number else { continue };
        placements.extend(match spawn.bounds {
            Some(bounds) => Placement::new(number, spawn.to_world, bounds, spawn.is_m2),
            None => match models[number as usize].get(&mut Budget::unlimited()) {
                Ok(model) => Placement::of_box(number, spawn.to_world, model.bounds(), spawn.is_m2),
                // Its size is not known, so it is taken to be a tile across.
                Err(CollisionError::Damaged(_) | CollisionError::Interrupted(_)) => {
                    let bounds = Bounds::around([spawn.to_world.translation]).grown(TILE / 2.0);
                    Placement::new(number, spawn.to_world, bounds, spawn.is_m2)
                }
            },
        });
    }
    if !absent.is_empty() {
        absent.sort();
        let more = if absent.len() > NAMED { format!(" and {} more", absent.len() - NAMED) } else { String::new() };
        let names = absent[..absent.len().min(NAMED)].join(", ");
        map.warnings
            .push(format!("models that are placed but absent block nothing; extract them again: {names}{more}"));
    }
    Scene::new(models, placements)
}
