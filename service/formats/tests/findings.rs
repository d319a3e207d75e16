//! Inputs that failed a fuzz target, and others of their kind, each cut down to its cause.

use waypost_formats::folder::Folder;
use waypost_formats::movemap::{ClientSetOptions, ServerSetOptions, Terrain, read_client_set, read_server_set, write};
use waypost_test_support::MemoryFolder;

#[test]
fn a_terrain_too_high_for_single_precision_is_refused() {
    let folder: MemoryFolder = write::server_set(8, 8, 8, |_, _| true, |_, _| 0.0, |_, _| 1600.0).into_iter().collect();
    let read = |max_height| {
        let terrain = Terrain { max_height, ..write::terrain(8) };
        read_server_set(&folder, &ServerSetOptions { terrain, ..ServerSetOptions::default() })
    };
    assert!(read(800.0).is_ok());
    for max_height in [3e38, -3e38] {
        assert!(read(max_height).unwrap_err().cause.contains("from the origin"));
    }
}

#[test]
fn cells_too_small_or_too_large_for_single_precision_are_refused() {
    let read = |cell_size: f32| {
        let mut folder: MemoryFolder = write::client_set("a", 8, 8, &[&|_, _| Some(0.0)], &[]).into_iter().collect();
        for (name, offset) in [("movemap/a-l0.prmap", 24), ("movemap/a-l0.pdhmap", 28)] {
            let mut bytes = folder.require(name).unwrap();
            bytes[offset..offset + 4].copy_from_slice(&cell_size.to_le_bytes());
            folder.insert(name, bytes);
        }
        read_client_set(&folder, &ClientSetOptions::default())
    };
    assert!(read(0.01).is_ok() && read(1000.0).is_ok());
    assert!(read(1e-45).unwrap_err().cause.contains("too coarse"));
    assert!(read(8e37).unwrap_err().cause.contains("from the origin"));
}
