//! A number for every corner.

use glam::IVec2;
use prefetch_index::prefetch_index;

use crate::budget::{Budget, Interrupted};
use crate::grid::build::lattice::Lattice;
use crate::grid::cell::{cell_of_key, key};
use crate::grid::heap_bytes;

/// Their landmarks take 256 MiB.
const MAX_CORNERS: usize = 1 << 21;

/// Corners that are near each other get near numbers, so that a search touches few pages of memory.
pub(crate) struct Corners {
    /// The key of each.
    keys: Vec<u32>,
    /// For each square of 64 by 64 cells, its index in `squares`. Those without a corner share the first.
    directory: Vec<u32>,
    squares_across: usize,
    squares: Vec<[Tile; 64]>,
}

/// 8 by 8 cells. Its corners have consecutive numbers, in the order of their bits.
#[derive(Clone, Copy, Default)]
struct Tile {
    corners: u64,
    first: u32,
}

impl Corners {
    /// `None` if there are too many.
    pub(crate) fn list(lattice: &Lattice, budget: &mut Budget) -> Result<Option<Self>, Interrupted> {
        let mut keys = Vec::new();
        for row in 0..lattice.size().y {
            budget.tick(8)?;
            keys.extend(lattice.corners(row).map(key));
            if keys.len() > MAX_CORNERS {
                return Ok(None);
            }
        }
        keys.sort_by_cached_key(|&key| (z_order(cell_of_key(key) / 8), key));
        keys.shrink_to_fit();
        let size = lattice.size().as_uvec2().map(|side| side.div_ceil(64));
        let squares_across = size.x as usize;
        let mut directory = vec![0; size.element_product() as usize];
        let mut squares = vec![[Tile::default(); 64]];
        for (number, &key) in (0..).zip(&keys) {
            let (square, tile, bit) = address(cell_of_key(key), squares_across);
            if directory[square] == 0 {
                directory[square] = squares.len() as u32;
                squares.push([Tile::default(); 64]);
            }
            let tile = &mut squares[directory[square] as usize][tile];
            *tile = Tile { corners: tile.corners | bit, first: number - tile.corners.count_ones() };
        }
        squares.shrink_to_fit();
        Ok(Some(Self { keys, directory, squares_across, squares }))
    }

    pub(crate) fn len(&self) -> u32 {
        self.keys.len() as u32
    }

    #[inline]
    pub(crate) fn cell(&self, corner: u32) -> IVec2 {
        cell_of_key(self.keys[corner as usize])
    }

    /// The number of the corner at `cell`, which must be one.
    #[inline]
    pub(crate) fn at(&self, cell: IVec2) -> u32 {
        let (tile, bit) = self.tile(cell);
        tile.first + (tile.corners & (bit - 1)).count_ones()
    }

    /// Starts reading whether `cell` is a corner, and which.
    #[inline(always)]
    pub(crate) fn prefetch(&self, cell: IVec2) {
        let (square, tile, _) = address(cell, self.squares_across);
        prefetch_index(&self.squares[self.directory[square] as usize][..], tile);
    }

    #[inline(always)]
    pub(crate) fn contains(&self, cell: IVec2) -> bool {
        let (tile, bit) = self.tile(cell);
        tile.corners & bit != 0
    }

    #[inline(always)]
    fn tile(&self, cell: IVec2) -> (Tile, u64) {
        let (square, tile, bit) = address(cell, self.squares_across);
        (self.squares[self.directory[square] as usize][tile], bit)
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        heap_bytes(&self.keys) + heap_bytes(&self.directory) + heap_bytes(&self.squares)
    }
}

/// Where a cell is kept: its square's place in the directory, its tile's in the square, and its mask in the tile.
#[inline(always)]
fn address(cell: IVec2, squares_across: usize) -> (usize, usize, u64) {
    let (x, z) = (cell.x as usize, cell.y as usize);
    (z / 64 * squares_across + x / 64, z / 8 % 8 * 8 + x / 8 % 8, 1 << (z % 8 * 8 + x % 8))
}

/// Interleaves the bits of a tile's column and row. A cell's have 16, so these have 13.
fn z_order(tile: IVec2) -> i32 {
    (0..13).fold(0, |order, bit| order | (tile.x >> bit & 1) << (2 * bit) | (tile.y >> bit & 1) << (2 * bit + 1))
}
