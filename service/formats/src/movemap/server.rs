//! The server's set: one layer in tiles, laid out by `movemap.conf`.

use glam::{DVec2, UVec2, Vec3Swizzles, uvec2};
use waypost_engine::geometry::Bounds;
use waypost_engine::grid::{Bitmap, Grid, Layer, Placement, Relief};

use super::image::{BlockImage, Extent, height_range, read_bit_image};
use super::settings::read_sections;
use super::terrain::{Landscape, Tiling};
use super::{MoveMap, Terrain, ranges};
use crate::ReadError;
use crate::folder::Folder;

pub(super) const CONF: &str = "movemap/movemap.conf";

/// What a server set's own files do not say.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ServerSetOptions {
    /// From `gs.conf`.
    pub terrain: Terrain,
    /// Makes a tile without files passable, as the original server does. Otherwise it is blocked.
    pub open_missing_tiles: bool,
    /// From `gs.conf`: the low and high corners of where players can be. With none, that is everywhere.
    pub regions: Vec<[DVec2; 2]>,
}

/// Reads the map in `folder`, which holds `movemap/` and, for absolute heights, `map/`.
pub fn read_server_set(folder: &dyn Folder, options: &ServerSetOptions) -> Result<MoveMap, ReadError> {
    let conf = folder.require(CONF)?;
    crate::text::refuse_unmarked_utf16(CONF, &conf)?;
    let (tiling, extent) = read_conf(&conf)?;
    let size = tiling.count.as_u64vec2() * extent.size.as_u64vec2();
    let in_conf = |error| ReadError::new(CONF, error);
    let mut cells = Bitmap::new(size.x, size.y).map_err(in_conf)?;
    let open_tile = options.open_missing_tiles.then(|| Bitmap::from_fn(extent.size.x, extent.size.y, |_, _| true));
    let open_tile = open_tile.transpose().map_err(in_conf)?;

    let mut present = Vec::new();
    let mut missing = Vec::new();
    let mut warnings = Vec::new();
    let mut raised = Vec::new();
    for tile in tiling.tiles() {
        let number = tiling.number(tile);
        let (passable, heights) = read_tile(folder, number, extent, &mut warnings)?.unzip();
        if let Some(passable) = passable.as_ref().or(open_tile.as_ref()) {
            cells.paste(passable, (tile * extent.size).as_ivec2());
        }
        if passable.is_some() { &mut present } else { &mut missing }.push(number);
        raised.push(heights);
    }
    if present.is_empty() && !options.open_missing_tiles {
        return Err(ReadError::new(
            CONF,
            "none of its tiles has both an N.rmap and an N.dhmap; add them, or list the folder in `ignore`",
        ));
    }
    let is_played = |tile: UVec2| {
        let Bounds { min, max } = tiling.region(tile);
        options.regions.is_empty()
            || options.regions.iter().any(|&[low, high]| min.xz().cmplt(high).all() && max.xz().cmpgt(low).all())
    };
    let played: Vec<_> = tiling.tiles().filter(|&tile| is_played(tile)).map(|tile| tiling.number(tile)).collect();
    let wanted: Vec<_> = missing.iter().copied().filter(|number| played.binary_search(number).is_ok()).collect();
    let placement = Placement { origin: tiling.origin(), cell_size: extent.cell_size.into() };
    if !options.regions.is_empty() && !options.regions.iter().any(|&region| has_ground(&cells, &placement, region)) {
        warnings.push("it has no walkable ground in its playable region, which is base_region in gs.conf".to_owned());
    } else if !wanted.is_empty() {
        let state = if options.open_missing_tiles { "open" } else { "blocked" };
        let advice =
            if options.open_missing_tiles { "" } else { "; add their N.rmap and N.dhmap, or set open_missing_tiles" };
        warnings.push(format!(
            "{} of {} tiles are missing, and {state}: {}{advice}",
            wanted.len(),
            played.len(),
            ranges(&wanted)
        ));
    }

    let opened = if options.open_missing_tiles { &missing[..] } else { &[] };
    let landscape = Landscape::read(folder, &options.terrain, tiling, &present, opened, &mut warnings)?;
    let relative_heights = landscape.is_none();
    let relief = TiledRelief { tiling, tile_cells: extent.size, raised, landscape };
    let layer = Layer { corner: UVec2::ZERO, cells, relief: Some(Box::new(relief)) };
    Ok(MoveMap { grid: Grid::new(placement, vec![layer], &[]).map_err(in_conf)?, relative_heights, warnings })
}

fn has_ground(cells: &Bitmap, placement: &Placement, region: [DVec2; 2]) -> bool {
    let [low, high] =
        region.map(|corner| ((corner - placement.origin) / placement.cell_size).as_uvec2().min(cells.size()));
    (low.y..high.y).any(|row| (low.x..high.x).any(|column| cells.contains(uvec2(column, row))))
}

/// The tiles, and the cells of each.
pub(super) fn read_conf(bytes: &[u8]) -> Result<(Tiling, Extent), ReadError> {
    let (conf, _) = read_sections(CONF, bytes);
    let count = uvec2(conf.count("Map Width")?, conf.count("Map Length")?);
    if count.as_u64vec2().element_product() > Tiling::MAX_TILES {
        let cause = format!("{} x {} tiles are too many: the limit is {}", count.x, count.y, Tiling::MAX_TILES);
        return Err(ReadError::new(CONF, cause));
    }
    let size = uvec2(conf.count("Submap Width")?, conf.count("Submap Length")?);
    let cell_size = conf.size("Pixel Size")?;
    Ok((Tiling { count, size: size.as_dvec2() * f64::from(cell_size) }, Extent { size, cell_size }))
}

/// `None` unless both of the tile's files are there.
pub(super) fn read_tile(
    folder: &dyn Folder,
    number: u32,
    expected: Extent,
    warnings: &mut Vec<String>,
) -> Result<Option<(Bitmap, BlockImage)>, ReadError> {
    let (bits_file, heights_file) = (format!("movemap/{number}.rmap"), format!("movemap/{number}.dhmap"));
    let (mut passable, mut heights) = (None, None);
    if let Some(bytes) = folder.read(&bits_file)? {
        let (bits, extent) = read_bit_image(&bits_file, &bytes)?;
        extent.require(&bits_file, expected, CONF)?;
        passable = Some(bits);
    }
    if let Some(bytes) = folder.read(&heights_file)? {
        heights = Some(BlockImage::read(&heights_file, &bytes, expected, CONF)?);
    }
    if passable.is_some() != heights.is_some() {
        let absent = if passable.is_some() { heights_file } else { bits_file };
        warnings.push(format!("{absent} is missing, so tile {number} counts as missing"));
    }
    Ok(passable.zip(heights))
}

struct TiledRelief {
    tiling: Tiling,
    tile_cells: UVec2,
    /// By tile number, from 0.
    raised: Vec<Option<BlockImage>>,
    landscape: Option<Landscape>,
}

impl Relief for TiledRelief {
    fn height(&self, cell: UVec2, point: DVec2) -> f64 {
        let image = &self.raised[self.tiling.number(cell / self.tile_cells) as usize - 1];
        let raised = image.as_ref().map_or(0.0, |image| image.raised(cell % self.tile_cells));
        raised + self.landscape.as_ref().map_or(0.0, |landscape| landscape.height(point))
    }

    fn prefetch(&self, point: DVec2) {
        if let Some(landscape) = &self.landscape {
            landscape.prefetch(point);
        }
    }

    fn range(&self) -> (f64, f64) {
        height_range(self.raised.iter().flatten(), self.landscape.as_ref())
    }

    fn memory_bytes(&self) -> usize {
        size_of_val(&self.raised[..])
            + self.raised.iter().flatten().map(BlockImage::memory_bytes).sum::<usize>()
            + self.landscape.as_ref().map_or(0, Landscape::memory_bytes)
    }
}
