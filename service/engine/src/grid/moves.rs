//! The eight steps, what they cost, and which of them can follow which on a shortest path.

use glam::{IVec2, ivec2};

use super::lattice::Lattice;

/// Step costs. Their ratio is the square root of 2 to seven digits, and whole numbers make ties exact.
pub(super) const STRAIGHT: u32 = 2378;
pub(super) const DIAGONAL: u32 = 3363;
/// Just enough that a path never changes layer for nothing.
pub(super) const JOINT: u32 = 1;

/// Anticlockwise from +x. Even directions are straight, and odd ones diagonal.
pub(super) const STEPS: [IVec2; 8] =
    [ivec2(1, 0), ivec2(1, 1), ivec2(0, 1), ivec2(-1, 1), ivec2(-1, 0), ivec2(-1, -1), ivec2(0, -1), ivec2(1, -1)];

/// The cost of covering `offset` with nothing in the way.
#[inline]
pub(super) fn octile(offset: IVec2) -> u32 {
    let offset = offset.abs().as_uvec2();
    offset.max_element() * STRAIGHT + offset.min_element() * (DIAGONAL - STRAIGHT)
}

/// Splits `offset` into its diagonal part and its straight part.
pub(super) fn split(offset: IVec2) -> (IVec2, IVec2) {
    let diagonal = offset.signum() * offset.abs().min_element();
    (diagonal, offset - diagonal)
}

/// A set of directions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Moves(u8);

impl Moves {
    pub(super) const ALL: Self = Self(u8::MAX);

    /// The one or two directions that cover `offset`.
    pub(super) fn covering(offset: IVec2) -> Self {
        const BY_SIGNS: [u8; 9] = [1 << 5, 1 << 6, 1 << 7, 1 << 4, 0, 1 << 0, 1 << 3, 1 << 2, 1 << 1];
        let bit = |part: IVec2| BY_SIGNS[(4 + part.x.signum() + 3 * part.y.signum()) as usize];
        let (diagonal, straight) = split(offset);
        Self(bit(diagonal) | bit(straight))
    }

    /// The directions in which a shortest path may leave `cell`, if it can arrive by each of `self`.
    ///
    /// Any turn of more than 45 degrees can be cut short, except a right angle around an obstacle.
    pub(super) fn onward(self, lattice: &Lattice, cell: IVec2) -> Self {
        let after = |direction: usize| {
            let mut allowed = 0b1000_0011_u8.rotate_left(direction as u32);
            if direction.is_multiple_of(2) {
                for side in [(direction + 2) % 8, (direction + 6) % 8] {
                    allowed |= u8::from(!lattice.is_free(cell - STEPS[direction] + STEPS[side])) << side;
                }
            }
            allowed
        };
        Self((0..8).filter(|&direction| self.has(direction)).fold(u8::MAX, |all, direction| all & after(direction)))
    }

    #[inline]
    pub(super) fn has(self, direction: usize) -> bool {
        self.0 >> direction & 1 != 0
    }

    pub(super) fn includes(self, other: Self) -> bool {
        other.0 & !self.0 == 0
    }

    /// Sorts the sets that [`Moves::covering`] gives by their angle, starting after `direction`.
    pub(super) fn angle_from(self, direction: usize) -> u32 {
        let turned = self.0.rotate_right(direction as u32);
        2 * turned.trailing_zeros() + turned.count_ones()
    }
}
