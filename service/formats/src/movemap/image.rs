//! The two containers that both sets use: a bit for each cell, and a height for each cell.

use glam::{UVec2, uvec2};
use waypost_engine::grid::Bitmap;

use super::terrain::Landscape;
use crate::ReadError;
use crate::binary::{CLIENT_MARK, Cursor};

/// Stored heights are whole numbers of these, in metres.
pub(super) const HEIGHT_UNIT: f64 = 1.0 / 64.0;
/// Real files have 4 or 6.
const MAX_BLOCK_EXPONENT: u32 = 12;

/// Starts after the mark that the client's file layer puts on some files.
pub(super) fn open<'a>(file: &'a str, bytes: &'a [u8]) -> Cursor<'a> {
    let mut cursor = Cursor::new(file, bytes);
    let _ = cursor.eat(CLIENT_MARK) || cursor.eat(b"MOXT");
    cursor
}

/// The cells that an image covers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Extent {
    pub(super) size: UVec2,
    pub(super) cell_size: f32,
}

impl Extent {
    fn read(cursor: &mut Cursor) -> Result<Self, ReadError> {
        let size = uvec2(cursor.u32("the width")?, cursor.u32("the height")?);
        let cell_size = cursor.f32("the cell size")?;
        if size.min_element() == 0 || !(cell_size.is_finite() && cell_size > 0.0) {
            return Err(cursor.error(format_args!("damaged: it claims {}", Self { size, cell_size })));
        }
        Ok(Self { size, cell_size })
    }

    /// Fails `file` unless it covers the same cells as `source` says.
    pub(super) fn require(self, file: &str, expected: Self, source: &str) -> Result<(), ReadError> {
        if self != expected {
            return Err(ReadError::new(file, format_args!("it has {self}, but {source} has {expected}")));
        }
        Ok(())
    }
}

impl std::fmt::Display for Extent {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} x {} cells of {:?} m", self.size.x, self.size.y, self.cell_size)
    }
}

/// The header's last field says how much follows, which exposes a half-copied file.
fn check_body_size(cursor: &mut Cursor) -> Result<(), ReadError> {
    let expected = cursor.u32("the body size")? as usize;
    let present = cursor.rest().len();
    if expected != present {
        return Err(cursor.error(format_args!("cut short or damaged: the body has {present} of {expected} bytes")));
    }
    Ok(())
}

fn check_all_read(cursor: &Cursor) -> Result<(), ReadError> {
    match cursor.rest().len() {
        0 => Ok(()),
        left => Err(cursor.error(format_args!("damaged: {left} bytes are left over after the image"))),
    }
}

/// Reads a `.rmap` or a `.prmap`. Row 0 is the southern one, and a set bit is passable.
pub(super) fn read_bit_image(file: &str, bytes: &[u8]) -> Result<(Bitmap, Extent), ReadError> {
    let mut cursor = open(file, bytes);
    let is_new_form = cursor.eat(b"fpmb");
    let version = cursor.u32("the version")?;
    if !is_new_form && version != 1 {
        return Err(cursor.error("not a passability image: it is a placeholder, or it is damaged"));
    }
    check_body_size(&mut cursor)?;
    let (stride, rows) = (cursor.u32("the row size")?, cursor.u32("the row count")?);
    let extent = Extent::read(&mut cursor)?;
    if (stride, rows) != (extent.size.x.div_ceil(8), extent.size.y) {
        return Err(cursor.error(format_args!("damaged: {rows} rows of {stride} bytes do not hold {extent}")));
    }
    let bits = cursor.take((stride as usize).saturating_mul(rows as usize), "the cells")?;
    check_all_read(&cursor)?;
    Ok((Bitmap::from_bytes(extent.size.x, extent.size.y, bits).map_err(|error| cursor.error(error))?, extent))
}

/// A `.dhmap` or a `.pdhmap`: each cell's height above the terrain, in square blocks.
pub(super) struct BlockImage {
    /// A block has `1 << exponent` cells a side.
    exponent: u32,
    blocks_across: u32,
    /// For each block, which stored one it is; negative if all of it has the default.
    index: Vec<i32>,
    values: Vec<i16>,
    default: i16,
}

impl BlockImage {
    /// The image must cover the `expected` cells, which are those of the file `source`.
    pub(super) fn read(file: &str, bytes: &[u8], expected: Extent, source: &str) -> Result<Self, ReadError> {
        let mut cursor = open(file, bytes);
        let version = cursor.u32("the version")?;
        if !matches!(version, 1 | 2) {
            return Err(cursor.error("not a height image of version 1 or 2: it is a placeholder, or it is damaged"));
        }
        check_body_size(&mut cursor)?;
        let (value_size, default) =
            if version == 2 { (cursor.u32("the value size")?, cursor.i16("the default")?) } else { (2, 0) };
        if value_size != 2 {
            return Err(cursor.error(format_args!("its values have {value_size} bytes each, not 2")));
        }
        let blocks = uvec2(cursor.u32("the blocks across")?, cursor.u32("the blocks down")?);
        let exponent = cursor.u32("the block size")?;
        let extent = Extent::read(&mut cursor)?;
        if exponent > MAX_BLOCK_EXPONENT || blocks != extent.size.map(|cells| cells.div_ceil(1 << exponent)) {
            return Err(cursor.error(format_args!("damaged: its blocks do not add up to {extent}")));
        }
        let index = cursor.records((blocks.x as usize).saturating_mul(blocks.y as usize), "the block index")?;
        let index: Vec<_> = index.iter().copied().map(i32::from_le_bytes).collect();
        let stored = cursor.count(2 << (2 * exponent), "the block count")?;
        if let Some(block) = index.iter().find(|&&block| !(-1..stored as i64).contains(&block.into())) {
            return Err(cursor.error(format_args!("damaged: the index names block {block} of {stored}")));
        }
        let values = cursor.records(stored << (2 * exponent), "the blocks")?;
        check_all_read(&cursor)?;
        extent.require(file, expected, source)?;
        // Signed, as the client has them. The server would put the few negative ones a kilometre up.
        let values = values.iter().copied().map(i16::from_le_bytes).collect();
        Ok(Self { exponent, blocks_across: blocks.x, index, values, default })
    }

    /// Metres above the terrain at a cell of the image.
    pub(super) fn raised(&self, cell: UVec2) -> f64 {
        let block = cell >> self.exponent;
        let within = cell & ((1 << self.exponent) - 1);
        let value = match usize::try_from(self.index[(block.y * self.blocks_across + block.x) as usize]) {
            Ok(stored) => {
                self.values[(stored << (2 * self.exponent)) + (within.y << self.exponent | within.x) as usize]
            }
            Err(_) => self.default,
        };
        f64::from(value) * HEIGHT_UNIT
    }

    pub(super) fn memory_bytes(&self) -> usize {
        size_of_val(&self.index[..]) + size_of_val(&self.values[..])
    }
}

/// Bounds on the heights that `images` give over `landscape`. They allow for cells that have no image.
pub(super) fn height_range<'a>(
    images: impl Iterator<Item = &'a BlockImage>,
    landscape: Option<&Landscape>,
) -> (f64, f64) {
    let values = images.flat_map(|image| image.values.iter().chain([&image.default]));
    let (low, high) = values.fold((0, 0), |(low, high), &value| (value.min(low), value.max(high)));
    let (lowest, highest) = landscape.map_or((0.0, 0.0), |landscape| landscape.range);
    (lowest + f64::from(low) * HEIGHT_UNIT, highest + f64::from(high) * HEIGHT_UNIT)
}
