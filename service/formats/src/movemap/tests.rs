//! Both sets, through files that `write` makes and files put together byte by byte.

mod client;
mod collision;
mod server;

use glam::{DVec3, dvec3};
use rand::RngExt;
use waypost_engine::budget::Budget;
use waypost_engine::query::{Path, PathQuery, find_path};
use waypost_engine::space::{Filter, Space};

use super::MoveMap;
use crate::ReadError;
use crate::folder::Folder;
use crate::testing::MemoryFolder;

fn heights(map: &MoveMap, x: f64, z: f64) -> Vec<f64> {
    map.grid.heights(dvec3(x, 0.0, z)).into_iter().map(|height| (height * 1000.0).round() / 1000.0).collect()
}

fn path(map: &MoveMap, start: DVec3, goal: DVec3) -> Path {
    let query = PathQuery::new(start, goal, map.grid.default_snap());
    find_path(&map.grid, &query, &Filter::default(), &mut Budget::unlimited()).unwrap()
}

fn edit(folder: &mut MemoryFolder, name: &str, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = folder.remove(name).unwrap();
    change(&mut bytes);
    folder.insert(name, bytes);
}

/// A cut binary file must fail by name. Flipped bytes and lying counts may also leave a map, which must then work.
fn check_damage(sound: &MemoryFolder, read: impl Fn(&MemoryFolder) -> Result<MoveMap, ReadError>) {
    let mut rng = waypost_engine::random::seeded(3);
    let (mut maps, mut errors) = (0, 0);
    for name in sound.names() {
        for round in 0..60 {
            let mut folder = sound.clone();
            edit(&mut folder, &name, |bytes| {
                let at = rng.random_range(0..if round % 2 == 0 { bytes.len() - 4 } else { bytes.len().min(48) - 4 });
                match round % 3 {
                    0 => bytes.truncate(at),
                    1 => bytes[at] ^= 1 << rng.random_range(0..8),
                    _ => bytes[at / 4 * 4..][..4]
                        .copy_from_slice(&[-1, 0, i32::MAX, 70_000][round / 3 % 4].to_le_bytes()),
                }
            });
            let was_cut = round % 3 == 0 && !name.ends_with(".conf");
            match read(&folder) {
                Ok(map) => {
                    assert!(!was_cut, "{name} was cut, and read");
                    let (start, goal) = map.grid.example().unwrap();
                    assert!(path(&map, start, goal).length.is_finite());
                    maps += 1;
                }
                Err(error) => {
                    assert!(!was_cut || error.file == name, "{name} was cut: {error}");
                    errors += 1;
                }
            }
        }
    }
    assert!(maps > 20 && errors > 100);
}
