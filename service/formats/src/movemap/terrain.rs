//! The terrain under a move map: one `map/N.hmap` of vertex heights for each tile.

use glam::{DVec2, UVec2, dvec2, dvec3, uvec2};
use prefetch_index::prefetch_index;
use waypost_engine::geometry::Bounds;

use super::ranges;
use crate::ReadError;
use crate::folder::Folder;

/// Stored heights are shares of the height range. Anything this far from 0 is damage.
const MAX_SHARE: f32 = 16.0;

/// How terrain files are laid out and scaled, which they do not say themselves. The default is what nearly every
/// real map has.
#[derive(Clone, Debug, PartialEq)]
pub struct Terrain {
    /// Squares in a tile, along x and along z. A file has one more vertex each way.
    pub squares: (u32, u32),
    /// The side of a square, in metres.
    pub step: f32,
    /// The height that a stored 0 stands for.
    pub min_height: f32,
    /// The height that a stored 1 stands for.
    pub max_height: f32,
}

impl Default for Terrain {
    fn default() -> Self {
        Self { squares: (512, 512), step: 2.0, min_height: 0.0, max_height: 800.0 }
    }
}

/// Equal tiles, centred on the world's origin.
#[derive(Clone, Copy)]
pub(super) struct Tiling {
    /// Columns and rows.
    pub(super) count: UVec2,
    /// One tile's extent in metres.
    pub(super) size: DVec2,
}

impl Tiling {
    /// The real main map has 88.
    pub(super) const MAX_TILES: u64 = 1 << 14;

    /// The south-west corner.
    pub(super) fn origin(self) -> DVec2 {
        -self.size * self.count.as_dvec2() / 2.0
    }

    /// Files are numbered from 1 in the north-west, but `tile` counts from the south-west as cells do.
    pub(super) fn number(self, tile: UVec2) -> u32 {
        (self.count.y - 1 - tile.y) * self.count.x + tile.x + 1
    }

    /// A tile's box, at height 0.
    pub(super) fn region(self, tile: UVec2) -> Bounds {
        let corner = |tile: UVec2| self.origin() + tile.as_dvec2() * self.size;
        Bounds::around([tile, tile + 1].map(corner).map(|corner| dvec3(corner.x, 0.0, corner.y)))
    }

    /// The tiles whose file is in `folder`, each with the name of that, which is in lower case.
    pub(super) fn present(self, folder: &dyn Folder, name: impl Fn(UVec2) -> String) -> Vec<(UVec2, String)> {
        let names: rustc_hash::FxHashSet<_> = folder.names().iter().map(|name| name.to_lowercase()).collect();
        self.tiles().map(|tile| (tile, name(tile))).filter(|(_, name)| names.contains(name)).collect()
    }

    /// Every tile, in the order of their numbers.
    pub(super) fn tiles(self) -> impl Iterator<Item = UVec2> {
        (0..self.count.y).rev().flat_map(move |row| (0..self.count.x).map(move |column| uvec2(column, row)))
    }
}

/// The heights of the whole terrain.
pub(super) struct Landscape {
    terrain: Terrain,
    tiling: Tiling,
    /// By tile number, from 0. Rows run from the north. A tile without a file is empty, and at the least height.
    tiles: Vec<Vec<f32>>,
    /// The lowest and the highest point, in metres.
    pub(super) range: (f64, f64),
}

/// Where a point is on the terrain.
struct Place<'a> {
    /// Those of its tile.
    shares: &'a [f32],
    /// The index of the north-west corner of its square.
    first: usize,
    /// East and south of that corner, in squares.
    offset: DVec2,
}

impl Landscape {
    /// Reads the terrain of the tiles numbered `needed`, and of any of `optional` that have one. If one of `needed`
    /// has none, there is no landscape and a warning instead.
    pub(super) fn read(
        folder: &dyn Folder,
        terrain: &Terrain,
        tiling: Tiling,
        needed: &[u32],
        optional: &[u32],
        warnings: &mut Vec<String>,
    ) -> Result<Option<Self>, ReadError> {
        let name = |number: u32| format!("map/{number}.hmap");
        let present: rustc_hash::FxHashSet<_> = folder.names().iter().map(|name| name.to_lowercase()).collect();
        let missing: Vec<_> = needed.iter().copied().filter(|&number| !present.contains(&name(number))).collect();
        if !missing.is_empty() {
            let tiles = ranges(&missing);
            warnings.push(format!(
                "heights are relative to the terrain; for world heights, add map/N.hmap for N = {tiles}"
            ));
            return Ok(None);
        }

        let mut tiles = vec![Vec::new(); tiling.count.element_product() as usize];
        for &number in needed.iter().chain(optional) {
            if let Some(bytes) = folder.read(&name(number))? {
                tiles[number as usize - 1] = read_tile(&name(number), &bytes, terrain, tiling)?;
            }
        }
        let start = if optional.is_empty() { (MAX_SHARE, -MAX_SHARE) } else { (0.0, 0.0) };
        let (low, high) = tiles.iter().flatten().fold(start, |(low, high), &share| (share.min(low), share.max(high)));
        let (low, high) = (terrain.scale(low.into()), terrain.scale(high.into()));
        Ok(Some(Self { terrain: terrain.clone(), tiling, tiles, range: (low.min(high), low.max(high)) }))
    }

    #[inline]
    fn locate(&self, point: DVec2) -> Place<'_> {
        let in_tiles = (point - self.tiling.origin()) / self.tiling.size;
        let tile = in_tiles.as_uvec2().min(self.tiling.count - 1);
        let squares = UVec2::from(self.terrain.squares);
        let within = (in_tiles - tile.as_dvec2()).clamp(DVec2::ZERO, DVec2::ONE);
        let from_north_west = dvec2(within.x, 1.0 - within.y) * squares.as_dvec2();
        let square = from_north_west.as_uvec2().min(squares - 1);
        Place {
            shares: &self.tiles[self.tiling.number(tile) as usize - 1],
            first: square.y as usize * self.row_length() + square.x as usize,
            offset: from_north_west - square.as_dvec2(),
        }
    }

    fn row_length(&self) -> usize {
        self.terrain.squares.0 as usize + 1
    }

    pub(super) fn prefetch(&self, point: DVec2) {
        let Place { shares, first, .. } = self.locate(point);
        prefetch_index(shares, first);
        prefetch_index(shares, first + self.row_length());
    }

    pub(super) fn height(&self, point: DVec2) -> f64 {
        let Place { shares, first, offset: DVec2 { x: east, y: south } } = self.locate(point);
        if shares.is_empty() {
            return self.terrain.scale(0.0);
        }
        let corner = |east: usize, south: usize| f64::from(shares[first + south * self.row_length() + east]);
        // Each square is two triangles, split from its north-west corner to its south-east.
        let third = if east < south { corner(0, 1) } else { corner(1, 0) };
        let (more, less) = (east.max(south), east.min(south));
        self.terrain.scale(corner(0, 0) * (1.0 - more) + third * (more - less) + corner(1, 1) * less)
    }

    pub(super) fn memory_bytes(&self) -> usize {
        size_of_val(&self.tiles[..]) + self.tiles.iter().map(|tile| size_of_val(&tile[..])).sum::<usize>()
    }
}

impl Terrain {
    pub(super) fn scale(&self, share: f64) -> f64 {
        f64::from(self.min_height) + share * (f64::from(self.max_height) - f64::from(self.min_height))
    }
}

pub(super) fn read_tile(file: &str, bytes: &[u8], terrain: &Terrain, tiling: Tiling) -> Result<Vec<f32>, ReadError> {
    let (across, down) = (u128::from(terrain.squares.0) + 1, u128::from(terrain.squares.1) + 1);
    if bytes.len() as u128 != across * down * 4 {
        let present = bytes.len();
        let expected = across * down * 4;
        let cause = format!(
            "cut short, or not of the size that gs.conf gives: it has {present} bytes, \
             and {across} x {down} heights take {expected}"
        );
        return Err(ReadError::new(file, cause));
    }
    let size = UVec2::from(terrain.squares).as_dvec2() * f64::from(terrain.step);
    if !size.abs_diff_eq(tiling.size, tiling.size.min_element() * 1e-5) {
        let (own, tile) = (size.as_vec2(), tiling.size.as_vec2());
        let cause = format!("by gs.conf it covers {} x {} m, but a tile is {} x {} m", own.x, own.y, tile.x, tile.y);
        return Err(ReadError::new(file, cause));
    }
    let shares: Vec<_> = bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
    match shares.iter().position(|share| !(-MAX_SHARE..=MAX_SHARE).contains(share)) {
        Some(index) => Err(ReadError::new(file, format_args!("damaged: height {index} is {:?}", shares[index]))),
        None => Ok(shares),
    }
}
