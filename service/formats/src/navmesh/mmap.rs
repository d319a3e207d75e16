//! The mmaps of World of Warcraft servers: a `.mmap` file of parameters, and a `.mmtile` file for each tile.

use std::collections::BTreeSet;

use rayon::prelude::*;
use waypost_engine::collision::Collision;

use super::areas::{Family, Mark, Scheme};
use super::tile::{self, StoredTile};
use super::{Assembly, NavMesh, Tiling};
use crate::ReadError;
use crate::binary::Cursor;
use crate::folder::Folder;

pub(super) const MAGIC: &[u8] = b"PAMM";
const MIN_HEADER_SIZE: usize = 20;
const OFF_MESH_RECORD_SIZE: usize = 44;
/// Tiles that are parsed side by side, before they are added in order.
const TILES_AT_ONCE: usize = 16;
const SETTING: &str = "`family` under [maps.NAME] in waypost.toml";

/// Whether `tile_name` is a tile of `mmap_name`: `0014832.mmtile` of `001.mmap`, or `0001_48_32.mmtile` of
/// `0001.mmap`. Both may have the same folder in front.
pub fn is_tile_of(mmap_name: &str, tile_name: &str) -> bool {
    let (mmap_name, tile_name) = (mmap_name.to_lowercase(), tile_name.to_lowercase());
    let place = || tile_name.strip_prefix(mmap_name.strip_suffix(".mmap")?)?.strip_suffix(".mmtile");
    match place().map(str::as_bytes) {
        Some(&[a, b, c, d] | &[b'_', a, b, b'_', c, d]) => [a, b, c, d].iter().all(u8::is_ascii_digit),
        _ => false,
    }
}

/// Whether it is a tile that CMaNGOS swaps in when a building changes, such as `6313232_01.mmtile`. None is read.
pub fn is_alternative_tile_of(mmap_name: &str, tile_name: &str) -> bool {
    let tile_name = tile_name.to_lowercase();
    let parts = tile_name.strip_suffix(".mmtile").and_then(|stem| stem.rsplit_once('_'));
    parts.is_some_and(|(usual, number)| {
        number.parse::<u32>().is_ok() && is_tile_of(mmap_name, &format!("{usual}.mmtile"))
    })
}

/// Reads a map from its `.mmap` file and every tile of it in `folder`.
///
/// Without a `family`, the meaning of areas and flags is inferred from those that occur. Ground under `liquids`
/// takes their surface.
pub fn read_mmap(
    folder: &dyn Folder,
    mmap_name: &str,
    family: Option<Family>,
    liquids: Option<&Collision>,
) -> Result<NavMesh, ReadError> {
    let tiling = read_parameters(mmap_name, &folder.require(mmap_name)?)?;
    let mut names = folder.names();
    names.retain(|name| is_tile_of(mmap_name, name));
    if names.is_empty() {
        return Err(ReadError::new(mmap_name, "none of its .mmtile files is beside it"));
    }
    let mut reader = MmapReader::new(Assembly::new(tiling), family);
    for batch in names.chunks(TILES_AT_ONCE) {
        let tiles: Vec<_> = batch.par_iter().map(|name| read_tile(name, &folder.require(name)?)).collect();
        batch.iter().zip(tiles).try_for_each(|(name, tile)| reader.add(name, tile?))?;
    }
    reader.finish(mmap_name, liquids)
}

/// Reads a `go*.mmtile` file: one tile in a transport's own frame, with no `.mmap`.
pub fn read_transport_tile(file: &str, bytes: &[u8], family: Option<Family>) -> Result<NavMesh, ReadError> {
    let mut reader = MmapReader::new(Assembly::default(), family);
    reader.add(file, read_tile(file, bytes)?)?;
    reader.finish(file, None)
}

fn read_parameters(file: &str, bytes: &[u8]) -> Result<Tiling, ReadError> {
    let mut cursor = Cursor::new(file, bytes);
    if bytes.len() == Tiling::SIZE {
        return Tiling::read(&mut cursor);
    }
    if !cursor.eat(MAGIC) {
        let size = bytes.len();
        return Err(cursor.error(format_args!("not a .mmap file: it has {size} bytes, not 28, and no MMAP header")));
    }
    cursor.u32("the version")?;
    let tiling = Tiling::read(&mut cursor)?;
    // These are the generator's input. The tiles hold the connections that it made of them.
    cursor.count(OFF_MESH_RECORD_SIZE, "the off-mesh connection count")?;
    Ok(tiling)
}

/// The tile in a `.mmtile` file, and the file's mmap version.
fn read_tile(file: &str, bytes: &[u8]) -> Result<(StoredTile, u32), ReadError> {
    let mut cursor = Cursor::new(file, bytes);
    if !cursor.eat(MAGIC) {
        return Err(cursor.error("not a .mmtile file: it has no MMAP header"));
    }
    tile::check_version(cursor.u32("the Detour version")?).map_err(|cause| cursor.error(cause))?;
    let version = cursor.u32("the mmap version")?;
    let size = cursor.u32("the tile's length")? as usize;
    // Servers number their versions privately, so the header's length is taken from the tile's.
    match bytes.len().checked_sub(size) {
        Some(header) if header >= MIN_HEADER_SIZE && bytes[header..].starts_with(tile::MAGIC) => {
            Ok((StoredTile::read(file, &bytes[header..])?, version))
        }
        _ => Err(cursor.error(format_args!(
            "cut short or damaged: its {} bytes do not end with the tile of {size} bytes that its header promises",
            bytes.len()
        ))),
    }
}

/// A map being read, and what is known so far of its scheme.
struct MmapReader {
    assembly: Assembly,
    family: Option<Family>,
    /// Those that fit the tiles best. Empty before the first tile.
    schemes: Vec<Scheme>,
    marks: BTreeSet<Mark>,
    /// Tiles that the schemes still disagree on.
    waiting: Vec<(String, StoredTile)>,
}

impl MmapReader {
    fn new(assembly: Assembly, family: Option<Family>) -> Self {
        Self { assembly, family, schemes: Vec::new(), marks: BTreeSet::new(), waiting: Vec::new() }
    }

    fn add(&mut self, file: &str, (stored, version): (StoredTile, u32)) -> Result<(), ReadError> {
        if self.schemes.is_empty() {
            self.schemes = self.family.map_or(&Scheme::WARCRAFT[..], |family| family.schemes(version)).to_vec();
        }
        self.marks.extend(stored.polygon_marks.iter().filter(|mark| mark.flags != 0));
        let fit = |scheme: Scheme| self.marks.iter().filter(|&&mark| scheme.writes(mark)).count();
        let best = self.schemes.iter().map(|&scheme| fit(scheme)).max();
        self.schemes.retain(|&scheme| Some(fit(scheme)) == best);
        self.waiting.push((file.to_owned(), stored));
        if self.disputed_mark().is_none() { self.add_waiting() } else { Ok(()) }
    }

    fn disputed_mark(&self) -> Option<Mark> {
        let is_disputed = |mark| self.schemes.windows(2).any(|pair| pair[0].ground(mark) != pair[1].ground(mark));
        self.marks.iter().copied().find(|&mark| is_disputed(mark))
    }

    fn add_waiting(&mut self) -> Result<(), ReadError> {
        for (file, stored) in self.waiting.drain(..) {
            self.assembly.add(&file, stored, self.schemes[0]).map_err(|cause| ReadError::new(&file, cause))?;
        }
        Ok(())
    }

    fn finish(mut self, file: &str, liquids: Option<&Collision>) -> Result<NavMesh, ReadError> {
        self.add_waiting()?;
        let scheme = self.schemes[0];
        let strange = self.marks.iter().copied().find(|&mark| !scheme.writes(mark));
        let doubt = match (self.family, strange, self.disputed_mark()) {
            (Some(family), Some(mark), _) => Some((mark, format!("which {family} does not write"), "check")),
            (None, Some(mark), _) => Some((mark, "which fit no one server family".to_owned(), "set")),
            (None, None, Some(mark)) => Some((mark, "which server families read differently".to_owned(), "set")),
            (_, None, _) => None,
        };
        let warning = doubt.map(|(mark @ Mark { area, flags }, why, advice)| {
            let surface = scheme.ground(mark).map_or(String::new(), |area_type| format!("{:?}", area_type.surface));
            let surface = surface.to_uppercase();
            format!(
                "{file}: polygons have area {area} and flags {flags:#x}, {why}, and are taken as {surface}; \
                 {advice} {SETTING}"
            )
        });
        self.assembly.finish(file, warning.into_iter().collect(), liquids)
    }
}
