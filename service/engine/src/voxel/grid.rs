//! A box of voxels, one bit each.

use std::ops::Range;

use glam::{DVec3, UVec3};

use super::VoxelError;
use crate::geometry::Bounds;

/// The most voxels in one grid.
pub(super) const MAX_VOXELS: u64 = 256_000_000;

/// A box of voxels, each free or solid.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VoxelGrid {
    size: UVec3,
    /// Set bits are solid. They run along x, then y, then z, with one spare word at the end.
    words: Vec<u64>,
}

/// The voxels from `min` up to, but not including, `max`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Block {
    pub(super) min: UVec3,
    pub(super) max: UVec3,
}

impl Block {
    const EMPTY: Self = Self { min: UVec3::MAX, max: UVec3::ZERO };

    pub(super) fn is_empty(&self) -> bool {
        self.min.cmpge(self.max).any()
    }

    /// Grows to hold the set `bits` of the row that starts at `first`.
    fn include(&mut self, first: UVec3, bits: u64) {
        if bits != 0 {
            self.min = self.min.min(first + UVec3::new(bits.trailing_zeros(), 0, 0));
            self.max = self.max.max(first + UVec3::new(64 - bits.leading_zeros(), 1, 1));
        }
    }
}

/// The smallest blocks around the solid and the free voxels of some part of a grid.
#[derive(Clone, Copy, Debug)]
pub(super) struct Survey {
    pub(super) solid: Block,
    pub(super) free: Block,
}

impl VoxelGrid {
    /// A grid with every voxel free. The size is checked before anything is allocated.
    pub fn new(size: [u64; 3]) -> Result<Self, VoxelError> {
        match size.into_iter().fold(1, u64::saturating_mul) {
            0 => Err(VoxelError::Empty),
            count @ ..=MAX_VOXELS => {
                Ok(Self { size: size.map(|side| side as u32).into(), words: vec![0; count as usize / 64 + 2] })
            }
            _ => Err(VoxelError::TooLarge(size)),
        }
    }

    /// Voxels along each axis.
    pub fn size(&self) -> UVec3 {
        self.size
    }

    /// Whether `voxel` is inside the grid and solid.
    pub fn is_solid(&self, voxel: UVec3) -> bool {
        voxel.cmplt(self.size).all() && self.bits(voxel) & 1 == 1
    }

    /// Makes `voxel` solid or free. A voxel outside the grid is ignored.
    pub fn set(&mut self, voxel: UVec3, solid: bool) {
        if voxel.cmplt(self.size).all() {
            let index = self.index(voxel);
            let word = &mut self.words[index / 64];
            *word = *word & !(1 << (index % 64)) | u64::from(solid) << (index % 64);
        }
    }

    /// Makes every voxel solid.
    pub fn fill(&mut self) {
        self.words.fill(u64::MAX);
    }

    /// Puts the grid in the world, with its low corner at `origin`.
    pub fn place(self, origin: DVec3, voxel_size: f64) -> Result<PlacedGrid, VoxelError> {
        check_voxel_size(voxel_size)?;
        if !origin.is_finite() {
            return Err(VoxelError::Setting { name: "the origin", range: "finite" });
        }
        Ok(PlacedGrid { grid: self, origin, voxel_size, holds_surfaces: false })
    }

    /// Makes `length` voxels solid, along x from `first`.
    pub(super) fn fill_run(&mut self, first: UVec3, length: u32) {
        let mut index = self.index(first);
        let end = index + length as usize;
        while index < end {
            let count = (64 - index % 64).min(end - index);
            self.words[index / 64] |= low_bits(count as u32) << (index % 64);
            index += count;
        }
    }

    /// Each stretch of solid voxels along x, as its first voxel and its length. Long ones come in parts.
    pub(super) fn runs(&self) -> impl Iterator<Item = (UVec3, u32)> {
        let rows = (0..self.size.z).flat_map(|z| (0..self.size.y).map(move |y| (y, z)));
        rows.flat_map(|(y, z)| self.row(0..self.size.x, y, z)).flat_map(|(first, mut solid, _)| {
            std::iter::from_fn(move || {
                let start = solid.trailing_zeros();
                let length = solid.checked_shr(start)?.trailing_ones();
                solid &= !low_bits(start + length);
                Some((first + UVec3::X * start, length))
            })
        })
    }

    pub(super) fn survey(&self, block: Block) -> Survey {
        let mut survey = Survey { solid: Block::EMPTY, free: Block::EMPTY };
        for z in block.min.z..block.max.z {
            for y in block.min.y..block.max.y {
                for (first, solid, free) in self.row(block.min.x..block.max.x, y, z) {
                    survey.solid.include(first, solid);
                    survey.free.include(first, free);
                }
            }
        }
        survey
    }

    /// Part of a row, 64 voxels at a time: the first of them, the solid ones and the free ones.
    fn row(&self, xs: Range<u32>, y: u32, z: u32) -> impl Iterator<Item = (UVec3, u64, u64)> {
        let end = xs.end;
        xs.step_by(64).map(move |x| {
            let first = UVec3::new(x, y, z);
            let bits = self.bits(first);
            let wanted = low_bits((end - x).min(64));
            (first, bits & wanted, !bits & wanted)
        })
    }

    fn index(&self, voxel: UVec3) -> usize {
        (voxel.x + self.size.x * (voxel.y + self.size.y * voxel.z)) as usize
    }

    /// The 64 bits from `first` on.
    fn bits(&self, first: UVec3) -> u64 {
        let index = self.index(first);
        let pair = u128::from(self.words[index / 64]) | u128::from(self.words[index / 64 + 1]) << 64;
        (pair >> (index % 64)) as u64
    }
}

/// A word with from 1 to 64 low bits set.
fn low_bits(count: u32) -> u64 {
    u64::MAX >> (64 - count)
}

pub(super) fn check_voxel_size(size: f64) -> Result<(), VoxelError> {
    let valid = size.is_finite() && size > 0.0;
    valid.then_some(()).ok_or(VoxelError::Setting { name: "the voxel size", range: "above zero" })
}

/// A grid with a position and a scale.
#[derive(Clone, Debug, PartialEq)]
pub struct PlacedGrid {
    grid: VoxelGrid,
    origin: DVec3,
    voxel_size: f64,
    /// Whether its solid voxels stand for surfaces, which lie somewhere inside them.
    pub(super) holds_surfaces: bool,
}

impl PlacedGrid {
    /// Its voxels.
    pub fn grid(&self) -> &VoxelGrid {
        &self.grid
    }

    /// The edge of one voxel.
    pub fn voxel_size(&self) -> f64 {
        self.voxel_size
    }

    /// The box that it covers.
    pub fn bounds(&self) -> Bounds {
        Bounds { min: self.origin, max: self.origin + self.grid.size.as_dvec3() * self.voxel_size }
    }

    /// The voxels that `bounds` reaches into.
    pub(super) fn block(&self, bounds: &Bounds) -> Block {
        let min = ((bounds.min - self.origin) / self.voxel_size).as_uvec3();
        let max = ((bounds.max - self.origin) / self.voxel_size).ceil().as_uvec3();
        Block { min, max: max.min(self.grid.size) }
    }

    /// Where the voxels numbered `index` along `axis` begin.
    pub(super) fn plane(&self, axis: usize, index: u32) -> f64 {
        self.origin[axis] + f64::from(index) * self.voxel_size
    }
}
