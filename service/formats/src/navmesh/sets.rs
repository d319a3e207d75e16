//! Files that hold all of a mesh's tiles: EQEmu's `.nav` and RecastDemo's MSET.

use waypost_engine::collision::Collision;

use super::areas::Scheme;
use super::tile::{self, StoredTile};
use super::{Assembly, NavMesh, Tiling};
use crate::ReadError;
use crate::binary::Cursor;

pub(super) const NAV_MAGIC: &[u8] = b"EQNAVMESH";
pub(super) const NAV_VERSION: u32 = 2;
pub(super) const MSET_MAGIC: &[u8] = b"TESM";
pub(super) const MSET_VERSION: u32 = 1;
const MAX_INFLATED_MIB: u64 = 512;

/// Whether a file that starts with `head` is an EQEmu mesh.
pub fn recognises_nav(head: &[u8]) -> bool {
    head.starts_with(NAV_MAGIC)
}

/// Whether a file that starts with `head` is a RecastDemo set.
pub fn recognises_mset(head: &[u8]) -> bool {
    head.starts_with(MSET_MAGIC)
}

/// Reads an EQEmu `.nav` file, with that server's default costs. Ground under `liquids` takes their surface.
pub fn read_nav(file: &str, bytes: &[u8], liquids: Option<&Collision>) -> Result<NavMesh, ReadError> {
    Set::split(Cursor::new(file, &inflate(file, bytes)?))?.assemble(file, Scheme::EqEmu, liquids)
}

/// Reads a RecastDemo set with 32- or 64-bit references.
pub fn read_mset(file: &str, bytes: &[u8]) -> Result<NavMesh, ReadError> {
    Set::split(mset_body(file, bytes)?)?.assemble(file, Scheme::RecastDemo, None)
}

fn inflate(file: &str, bytes: &[u8]) -> Result<Vec<u8>, ReadError> {
    let mut cursor = Cursor::new(file, bytes);
    if !cursor.eat(NAV_MAGIC) {
        return Err(cursor.error("not an EQEmu mesh: it does not start with EQNAVMESH"));
    }
    let version = cursor.u32("the version")?;
    if version != NAV_VERSION {
        return Err(cursor.error(format_args!("the version is {version}, and only version {NAV_VERSION} is read")));
    }
    cursor.inflate(MAX_INFLATED_MIB)
}

fn mset_body<'a>(file: &'a str, bytes: &'a [u8]) -> Result<Cursor<'a>, ReadError> {
    let mut cursor = Cursor::new(file, bytes);
    if !cursor.eat(MSET_MAGIC) {
        return Err(cursor.error("not a RecastDemo set: it does not start with TESM"));
    }
    match cursor.u32("the version")? {
        MSET_VERSION => Ok(cursor),
        version => Err(cursor.error(format_args!("the set's version is {version:#x}, and only version 1 is read"))),
    }
}

/// What follows the header in both kinds of file.
struct Set<'a> {
    tiling: Tiling,
    tiles: Vec<&'a [u8]>,
}

impl<'a> Set<'a> {
    fn split(mut cursor: Cursor<'a>) -> Result<Self, ReadError> {
        let count = cursor.count(8, "the tile count")?;
        let tiling = Tiling::read(&mut cursor)?;
        // Only the place of the first tile says how wide references are, and whether they are padded.
        let starts_at = |offset: usize| cursor.rest().get(offset..).is_some_and(|rest| rest.starts_with(tile::MAGIC));
        let layout =
            [(4, 0), (8, 4), (8, 0)].into_iter().find(|(reference, padding)| starts_at(reference + 4 + padding));
        let (reference, padding) = layout.unwrap_or((4, 0));
        let mut tiles = Vec::new();
        for _ in 0..count {
            cursor.take(reference, "a tile's reference")?;
            let size = cursor.u32("a tile's length")?;
            cursor.take(padding, "padding")?;
            tiles.push(cursor.take(size as usize, "a tile")?);
        }
        match cursor.rest().len() {
            0 => Ok(Self { tiling, tiles }),
            left => Err(cursor.error(format_args!("damaged: {left} bytes follow the last of its {count} tiles"))),
        }
    }

    fn assemble(self, file: &str, scheme: Scheme, liquids: Option<&Collision>) -> Result<NavMesh, ReadError> {
        let mut assembly = Assembly::new(self.tiling);
        for (index, bytes) in self.tiles.into_iter().enumerate() {
            let name = format!("tile {}", index + 1);
            let stored = StoredTile::read(file, bytes).map_err(|error| error.cause);
            let added = stored.and_then(|stored| assembly.add(&name, stored, scheme));
            added.map_err(|cause| ReadError::new(file, format_args!("{name}: {cause}")))?;
        }
        assembly.finish(file, Vec::new(), liquids)
    }
}
