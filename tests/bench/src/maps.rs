//! The games' maps in the data folder, as the engine takes them. A number is a map of World of Warcraft.

use std::sync::Arc;

use waypost_engine::collision::Collision;
use waypost_engine::frame::Frame;
use waypost_engine::grid::Grid;
use waypost_engine::mesh::Mesh;
use waypost_formats::folder::Folder;
use waypost_formats::{eqemu, movemap, navmesh, vmap};
use waypost_test_support::read_folder;

use crate::{data, read};

fn own_files(folder: &str, name: &str) -> Arc<dyn Folder> {
    Arc::new(read_folder(&data(folder), |file| file.starts_with(&format!("{name:0>3}"))))
}

/// The collision of a map of World of Warcraft or a zone of EQEmu.
pub fn zone_collision(name: &str) -> (Collision, Frame) {
    if name.parse::<u32>().is_err() {
        let solids = eqemu::read_map(name, &read(&format!("eqemu/base/{name}.map")));
        let water = std::fs::read(data(&format!("eqemu/water/{name}.wtr"))).ok();
        return (
            eqemu::join(Some(solids), water.map(|bytes| eqemu::read_water(name, &bytes))).collision,
            Frame::ZUpMirrored,
        );
    }
    let models = Arc::new(read_folder(&data("wow/vmaps"), |file| file.ends_with(".vmo")));
    let [terrain, spawns] = ["wow/maps", "wow/vmaps"].map(|folder| own_files(folder, name));
    (vmap::read(&vmap::Files { terrain, spawns, models, library: Arc::default() }, false).collision, Frame::ZUp)
}

/// The mesh of the same, with its wet ground marked.
pub fn zone_mesh(name: &str) -> Mesh {
    let liquids = Some(&zone_collision(name).0);
    let read = match name.parse::<u32>() {
        Ok(_) => navmesh::read_mmap(&*own_files("wow/mmaps", name), &format!("{name:0>3}.mmap"), None, liquids),
        Err(_) => navmesh::read_nav(name, &read(&format!("eqemu/nav/{name}.nav")), liquids),
    };
    read.expect("a sound map").mesh
}

/// The Detour tiles of a map of World of Warcraft, without their files' headers.
pub fn mmap_tiles(name: &str) -> Vec<Vec<u8>> {
    let (folder, mmap) = (own_files("wow/mmaps", name), format!("{name:0>3}.mmap"));
    let names = folder.names().into_iter().filter(|tile| navmesh::is_tile_of(&mmap, tile));
    names.map(|tile| folder.require(&tile).expect("a tile").split_off(20)).collect()
}

/// The move map of a map of Perfect World.
pub fn move_map(name: &str) -> Grid {
    let folder = read_folder(&data(&format!("perfect-world/{name}")), |_| true);
    movemap::read_server_set(&folder, &Default::default()).expect("a sound map").grid
}

/// The collision of the same.
pub fn move_map_collision(name: &str) -> Collision {
    let folder: Arc<dyn Folder> = Arc::new(read_folder(&data(&format!("perfect-world/{name}")), |_| true));
    movemap::read_collision(&folder, &Default::default()).expect("a sound map").collision
}
