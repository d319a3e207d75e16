//! A block of 16 voxels each way, one bit each, and the connected regions of its free voxels.

use glam::{IVec3, Vec3A, ivec3};

/// Voxels along a side.
pub(super) const SIDE: i32 = 16;
const ROWS: usize = (SIDE * SIDE) as usize;

/// The voxels of one side of a block, as rows of bits along [`Face::across`].
pub(super) type Mask = [u16; SIDE as usize];

/// One of the six sides of a cube.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Face(u8);

impl Face {
    pub(super) const ALL: [Self; 6] = [Self(0), Self(1), Self(2), Self(3), Self(4), Self(5)];

    pub(super) fn axis(self) -> usize {
        usize::from(self.0 / 2)
    }

    pub(super) fn is_high(self) -> bool {
        self.0 % 2 == 1
    }

    pub(super) fn outward(self) -> IVec3 {
        IVec3::AXES[self.axis()] * if self.is_high() { 1 } else { -1 }
    }

    pub(super) fn opposite(self) -> Self {
        Self(self.0 ^ 1)
    }

    /// The axes that a mask's bits and its rows run along.
    pub(super) fn across(self) -> [usize; 2] {
        [[2, 1], [0, 2], [0, 1]][self.axis()]
    }
}

/// A set of a block's voxels. A row runs along x, and rows follow each other along z and then y.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Bits([u16; ROWS]);

fn row_of(voxel: IVec3) -> usize {
    (voxel.y * SIDE + voxel.z) as usize
}

fn voxel_of(row: usize, x: i32) -> IVec3 {
    ivec3(x, row as i32 / SIDE, row as i32 % SIDE)
}

/// The rows that lie against `row`.
fn beside(row: usize) -> impl Iterator<Item = usize> {
    let side = SIDE as usize;
    let (before, after) = ((!row.is_multiple_of(side)).then(|| row - 1), (row % side < side - 1).then_some(row + 1));
    [before, after, row.checked_sub(side), (row + side < ROWS).then_some(row + side)].into_iter().flatten()
}

/// The set bit nearest `wanted`, of a row that has one.
#[inline]
fn nearest_bit(row: u16, wanted: f32) -> i32 {
    let (row, start) = (u32::from(row), (wanted + 0.5).clamp(0.0, 15.0) as u32);
    let up = (start + (row >> start).trailing_zeros()) as i32;
    let down = start as i32 - (row << (31 - start)).leading_zeros() as i32;
    if (up as f32 - wanted).abs() <= (wanted - down as f32).abs() && up < SIDE || down < 0 { up } else { down }
}

/// The bit and the row of `mask` that are nearest a place in it.
#[inline]
pub(super) fn nearest_in(mask: &Mask, [bit, row]: [f32; 2]) -> Option<[i32; 2]> {
    let (mut best, mut least) = (None, f32::MAX);
    for (number, &bits) in (0..).zip(mask).filter(|(_, bits)| **bits != 0) {
        let found = nearest_bit(bits, bit);
        let distance = (found as f32 - bit).powi(2) + (number as f32 - row).powi(2);
        if distance < least {
            (best, least) = (Some([found, number]), distance);
        }
    }
    best
}

impl Bits {
    const NONE: Self = Self([0; ROWS]);
    pub(super) const ALL: Self = Self([u16::MAX; ROWS]);

    pub(super) fn contains(&self, voxel: IVec3) -> bool {
        self.0[row_of(voxel)] >> voxel.x & 1 == 1
    }

    /// Takes out the voxels from `first` to `last` along x, as far as they are in the block.
    #[inline]
    pub(super) fn remove(&mut self, y: i32, z: i32, first: i32, last: i32) {
        let (first, last) = (first.max(0), last.min(SIDE - 1));
        if first <= last {
            self.0[row_of(ivec3(0, y, z))] &= !((u16::MAX >> (SIDE - 1 - last)) & (u16::MAX << first));
        }
    }

    pub(super) fn has_row(&self, y: i32, z: i32) -> bool {
        self.0[row_of(ivec3(0, y, z))] != 0
    }

    pub(super) fn union(sets: impl Iterator<Item = Self>) -> Self {
        sets.fold(Self::NONE, |all, set| Self(std::array::from_fn(|row| all.0[row] | set.0[row])))
    }

    pub(super) fn count(&self) -> u32 {
        self.0.iter().map(|row| row.count_ones()).sum()
    }

    /// Its voxel whose middle is nearest `point`, which is in voxels from the middle of the first.
    pub(super) fn nearest(&self, point: Vec3A) -> Option<IVec3> {
        let rows = self.0.iter().enumerate().filter(|(_, bits)| **bits != 0);
        let found = rows.map(|(row, &bits)| voxel_of(row, nearest_bit(bits, point.x)));
        found.min_by(|a, b| a.as_vec3a().distance_squared(point).total_cmp(&b.as_vec3a().distance_squared(point)))
    }

    /// Splits it into the sets that are joined by faces.
    pub(super) fn into_regions(mut self) -> Vec<Region> {
        let (mut regions, mut pending) = (Vec::new(), Vec::new());
        for first in 0..ROWS {
            while self.0[first] != 0 {
                let mut region = Self::NONE;
                pending.push((first, self.0[first] & self.0[first].wrapping_neg()));
                while let Some((row, seeds)) = pending.pop() {
                    let (mut run, mut before) = (seeds & self.0[row], 0);
                    if run == 0 {
                        continue;
                    }
                    for _ in 0..if self.0[row] == u16::MAX { 0 } else { SIDE } {
                        (before, run) = (run, (run | run << 1 | run >> 1) & self.0[row]);
                        if run == before {
                            break;
                        }
                    }
                    let run = if before == 0 { u16::MAX } else { run };
                    self.0[row] &= !run;
                    region.0[row] |= run;
                    pending.extend(beside(row).filter(|&next| self.0[next] & run != 0).map(|next| (next, run)));
                }
                regions.push(Region::new(region));
            }
        }
        regions
    }

    /// The voxels of a way with the fewest steps, after `from` and up to `to`. The two are joined.
    pub(super) fn way(&self, from: IVec3, to: IVec3) -> Vec<IVec3> {
        let mut reached = Self::NONE;
        reached.0[row_of(to)] = 1 << to.x;
        let mut waves = Vec::new();
        while !reached.contains(from) && waves.last() != Some(&reached) {
            // A layer of nothing on each side spares the loop its tests, so that it runs many rows at a time.
            let (side, mut padded) = (SIDE as usize, [0; ROWS + 2 * SIDE as usize]);
            padded[side..side + ROWS].copy_from_slice(&reached.0);
            let grown = std::array::from_fn(|row| {
                let own = padded[row + side];
                let before = if row.is_multiple_of(side) { 0 } else { padded[row + side - 1] };
                let after = if row % side == side - 1 { 0 } else { padded[row + side + 1] };
                (own | own << 1 | own >> 1 | before | after | padded[row] | padded[row + 2 * side]) & self.0[row]
            });
            waves.push(std::mem::replace(&mut reached, Self(grown)));
        }
        let mut here = from;
        let step = |wave: &Self| {
            let is_in = |next: &IVec3| next.as_uvec3().max_element() < SIDE as u32 && wave.contains(*next);
            let steps = Face::ALL.into_iter().map(|face| here + face.outward()).filter(is_in);
            here = steps.min_by_key(|next| next.distance_squared(to))?;
            Some(here)
        };
        waves.iter().rev().map_while(step).collect()
    }
}

/// Free voxels that are joined within their block.
#[derive(Debug)]
pub(super) struct Region {
    faces: [Mask; 6],
    pub(super) voxels: Bits,
}

impl Region {
    fn new(voxels: Bits) -> Self {
        let face = |face: Face| {
            let layer = if face.is_high() { SIDE - 1 } else { 0 };
            std::array::from_fn(|row| match (face.axis(), row as i32) {
                (0, y) => (0..SIDE).fold(0, |bits, z| bits | (voxels.0[row_of(ivec3(0, y, z))] >> layer & 1) << z),
                (1, z) => voxels.0[row_of(ivec3(0, layer, z))],
                (_, y) => voxels.0[row_of(ivec3(0, y, layer))],
            })
        };
        Self { faces: Face::ALL.map(face), voxels }
    }

    pub(super) fn face(&self, face: Face) -> &Mask {
        &self.faces[usize::from(face.0)]
    }

    /// Whether it is too small to matter, and leads nowhere. Foliage has hundreds of these.
    pub(super) fn is_crumb(&self) -> bool {
        self.faces.as_flattened().iter().all(|&row| row == 0) && self.voxels.count() < 8
    }
}
