//! `.map` files: the heights, holes and liquids of one tile.
//!
//! The files' rows and columns both run against the engine's axes, so each array is simply reversed.

use waypost_engine::collision::{Heights, Liquid, TerrainTile};

use crate::ReadError;
use crate::binary::Cursor;
use crate::vmo::expect;

/// Along a tile, and along one of its 16 x 16 chunks.
pub(super) const CELLS: usize = 128;
const CHUNK: usize = 8;
const CHUNKS: usize = 256;
/// What a dry cell has for a level.
const NO_LEVEL: f32 = -500.0;
const MAX_HEIGHT: f32 = 1e5;

/// What differs between the versions.
#[derive(Clone, Copy)]
struct Version {
    has_build: bool,
    has_holes: bool,
    /// Whether a liquid's header has 16 bits each of flags and kinds, or 8 and an entry.
    has_wide_kinds: bool,
    has_entries: bool,
    /// The kind bits of magma and of slime.
    kinds: [u8; 2],
}

impl Version {
    fn read(cursor: &mut Cursor) -> Result<Self, ReadError> {
        let classic =
            Self { has_build: false, has_holes: true, has_wide_kinds: true, has_entries: true, kinds: [1, 4] };
        let later = Self { has_build: true, has_wide_kinds: false, kinds: [4, 8], ..classic };
        match &cursor.array("the version")? {
            b"z1.3" => Ok(classic),
            b"z1.4" => Ok(Self { has_wide_kinds: false, ..classic }),
            b"v1.1" => Ok(Self { has_holes: false, has_wide_kinds: true, has_entries: false, ..later }),
            [9 | 10, 0, 0, 0] => Ok(later),
            other => Err(cursor.error(format_args!(
                "its version is \"{}\", and only z1.3, z1.4, v1.1, 9 and 10 are read",
                other.escape_ascii()
            ))),
        }
    }

    fn liquid(self, bits: u8) -> Option<Liquid> {
        match self.kinds.map(|kind| bits & kind != 0) {
            [true, _] => Some(Liquid::Lava),
            [_, true] => Some(Liquid::Slime),
            _ => (bits != 0).then_some(Liquid::Water),
        }
    }
}

/// With `liquids_only`, a tile that has none is left flat.
pub(super) fn read(file: &str, bytes: &[u8], liquids_only: bool) -> Result<TerrainTile, ReadError> {
    let mut header = Cursor::new(file, bytes);
    if !header.eat(b"MAPS") {
        return Err(header.error("it is not a terrain tile, which starts with \"MAPS\""));
    }
    let version = Version::read(&mut header)?;
    header.take(if version.has_build { 12 } else { 8 }, "the header")?;
    let mut section = |what: &str| {
        let (offset, size) = (header.u32(what)? as usize, header.u32(what)? as usize);
        let mut cursor = Cursor::new(file, bytes);
        cursor.take(offset, what)?;
        Ok::<_, ReadError>((offset != 0).then_some((cursor, size)))
    };
    let (heights, liquid) = (section("the heights")?, section("the liquid")?);
    let holes = if version.has_holes { section("the holes")? } else { None };

    if liquids_only && liquid.is_none() {
        return Ok(TerrainTile::dry(Heights::Flat(NO_LEVEL)));
    }
    let (mut cursor, _) = heights.ok_or_else(|| ReadError::new(file, "damaged: it has no heights"))?;
    let mut tile = TerrainTile::dry(read_heights(&mut cursor)?);
    if let Some((mut cursor, _)) = liquid {
        read_liquid(&mut cursor, version, &mut tile)?;
    }
    if let Some((mut cursor, size @ 1..)) = holes {
        tile.holes = read_holes(&mut cursor, size)?;
    }
    Ok(tile)
}

/// A value for each cell in the engine's order, from the file's row and column, and the number of their chunk.
fn by_cell<T>(value: impl Fn(usize, usize, usize) -> T) -> Vec<T> {
    let of_cell = |cell: usize| value(cell / CELLS, cell % CELLS, cell / CELLS / CHUNK * 16 + cell % CELLS / CHUNK);
    (0..CELLS * CELLS).rev().map(of_cell).collect()
}

fn read_heights(cursor: &mut Cursor) -> Result<Heights, ReadError> {
    expect(cursor, "MHGT")?;
    let (flags, low, high) =
        (cursor.u32("the heights' flags")?, cursor.f32("the lowest height")?, cursor.f32("the highest height")?);
    let mut samples = |count: usize| {
        let what = "the heights";
        let mut samples: Vec<f32> = match flags.trailing_zeros() {
            0 => vec![low],
            1 => cursor
                .records(count, what)?
                .iter()
                .map(|&n| low + f32::from(u16::from_le_bytes(n)) * ((high - low) / 65535.0))
                .collect(),
            2 => cursor.take(count, what)?.iter().map(|&n| low + f32::from(n) * ((high - low) / 255.0)).collect(),
            _ => cursor.floats(count, what)?,
        };
        samples.reverse();
        if samples.iter().fold(true, |all, height| all & (height.abs() <= MAX_HEIGHT)) {
            Ok(samples)
        } else {
            Err(cursor.error(format_args!("damaged: a height is not a number within {MAX_HEIGHT} of 0")))
        }
    };
    let (corners, centers) = (samples((CELLS + 1) * (CELLS + 1))?, samples(CELLS * CELLS)?);
    Ok(if let [height] = corners[..] { Heights::Flat(height) } else { Heights::Fanned(corners, centers) })
}

fn read_holes(cursor: &mut Cursor, size: usize) -> Result<Vec<bool>, ReadError> {
    let bits = cursor.take(size, "the holes")?;
    let is_set = |bit: usize| bits[bit / 8] >> (bit % 8) & 1 != 0;
    match size / CHUNKS {
        _ if bits.iter().all(|&byte| byte == 0) => Ok(Vec::new()),
        2 => Ok(by_cell(|row, column, chunk| is_set(16 * chunk + 4 * (row % CHUNK / 2) + column % CHUNK / 2))),
        8 => Ok(by_cell(|row, column, chunk| is_set(64 * chunk + 8 * (row % CHUNK) + column % CHUNK))),
        _ => Err(cursor.error(format_args!("damaged: its holes take {size} bytes, and not 512 or 2048"))),
    }
}

fn read_liquid(cursor: &mut Cursor, version: Version, tile: &mut TerrainTile) -> Result<(), ReadError> {
    expect(cursor, "MLIQ")?;
    let [flags, narrow_kinds, wide_kinds, _] = cursor.array("the liquid's flags")?;
    let [first_column, first_row, columns, rows] = cursor.array("the liquid's window")?.map(usize::from);
    let level = cursor.f32("the liquid's level")?;
    let mut kinds = [if version.has_wide_kinds { wide_kinds } else { narrow_kinds }; CHUNKS];
    if flags & 1 == 0 {
        cursor.take(if version.has_entries { 2 * CHUNKS } else { 0 }, "the liquid's entries")?;
        kinds = cursor.array("the liquid's kinds")?;
    }
    let levels = if flags & 2 == 0 { Some(cursor.floats(rows * columns, "the liquid's levels")?) } else { None };
    let level_at = |row: usize, column: usize| {
        let row = row.checked_sub(first_row).filter(|&row| row < rows)?;
        let column = column.checked_sub(first_column).filter(|&column| column < columns)?;
        let level = levels.as_ref().map_or(level, |levels| levels[row * columns + column]);
        (level > NO_LEVEL && level <= MAX_HEIGHT).then_some(level)
    };
    let kinds = kinds.map(|bits| version.liquid(bits));
    // Open sea is the same throughout.
    let is_even =
        levels.is_none() && kinds == [kinds[0]; CHUNKS] && level_at(0, 0).and(level_at(CELLS - 1, CELLS - 1)).is_some();
    tile.liquids =
        if is_even { vec![kinds[0]] } else { by_cell(|row, column, chunk| level_at(row, column).and(kinds[chunk])) };
    tile.levels = if levels.is_some() {
        by_cell(|row, column, _| level_at(row, column).unwrap_or(NO_LEVEL))
    } else {
        vec![level]
    };
    Ok(())
}
