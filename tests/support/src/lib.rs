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
    // Each has a 32-bit reference and a length before it.
    while let Some((&[_, _, _, _, length @ ..], after)) = rest.split_first_chunk::<8>() {
        let tile;
        (tile, rest) = after.split_at(u32::from_le_bytes(length) as usize);
        tiles.extend((!tile.is_empty()).then(|| tile.to_vec()));
    }
    tiles
}
