//! What the tests, the benchmarks and the fuzz targets share, and the product does not need.

mod memory_folder;

use std::io::Read;
use std::path::Path;

pub use memory_folder::MemoryFolder;

/// The files under `root` whose relative names are `wanted`.
pub fn read_folder(root: &Path, wanted: impl Fn(&str) -> bool) -> MemoryFolder {
    let entries = walkdir::WalkDir::new(root).follow_links(true).into_iter();
    let files = entries.map(|entry| entry.expect("a readable folder")).filter(|entry| entry.file_type().is_file());
    let read = |entry: walkdir::DirEntry| {
        let name = entry.path().strip_prefix(root).ok()?.to_string_lossy().replace('\\', "/");
        wanted(&name).then(|| (name, std::fs::read(entry.path()).expect("a readable file")))
    };
    files.filter_map(read).collect()
}

/// The bytes of each tile in a sound `.nav` or MSET file, for giving to Detour itself.
pub fn detour_tiles(bytes: &[u8]) -> Vec<Vec<u8>> {
    /// A tile count, and Detour's parameters.
    const SET_HEADER: usize = 32;
    let mut set = Vec::new();
    match bytes.strip_prefix(b"EQNAVMESH") {
        Some(rest) => _ = flate2::read::ZlibDecoder::new(&rest[12..]).read_to_end(&mut set).expect("a zlib stream"),
        None => set.extend(&bytes[8..]),
    }
    let mut tiles = Vec::new();
    let mut rest = &set[SET_HEADER..];
    // Before each is a reference of either width, its length, and perhaps padding.
    let start = [8, 16, 12].into_iter().find(|&start| rest[start..].starts_with(b"VAND")).expect("a tile");
    let length_at = start.min(12) - 4;
    while let Some(length) = rest.get(length_at..).and_then(<[u8]>::first_chunk) {
        let tile;
        (tile, rest) = rest[start..].split_at(u32::from_le_bytes(*length) as usize);
        tiles.push(tile.to_vec());
    }
    tiles
}
