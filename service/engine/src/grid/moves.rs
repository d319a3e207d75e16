//! The eight steps, what they cost, and which of them can follow which on a shortest path.

use glam::{IVec2, ivec2};

/// Step costs. Their ratio is the square root of 2 to seven digits, and whole numbers make ties exact.
pub(crate) const STRAIGHT: u32 = 2378;
pub(crate) const DIAGONAL: u32 = 3363;
/// Just enough that a path never changes layer for nothing.
pub(crate) const JOINT: u32 = 1;

/// Anticlockwise from +x. Even directions are straight, and odd ones diagonal.
pub(crate) const STEPS: [IVec2; 8] =
    [ivec2(1, 0), ivec2(1, 1), ivec2(0, 1), ivec2(-1, 1), ivec2(-1, 0), ivec2(-1, -1), ivec2(0, -1), ivec2(1, -1)];

/// The cost of covering `offset` with nothing in the way.
#[inline]
pub(crate) fn octile(offset: IVec2) -> u32 {
    let offset = offset.abs().as_uvec2();
    offset.max_element() * STRAIGHT + offset.min_element() * (DIAGONAL - STRAIGHT)
}

/// Splits `offset` into its diagonal part and its straight part.
pub(crate) fn split(offset: IVec2) -> (IVec2, IVec2) {
    let diagonal = offset.signum() * offset.abs().min_element();
    (diagonal, offset - diagonal)
}

/// A set of the 16 headings that a hop can have: bit 2d is direction d alone, and bit 2d + 1 mixes it with the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Headings(u16);

impl Headings {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const ALL: Self = Self(u16::MAX);

    /// The one heading of `offset`. A hop that goes nowhere, as a joint does, fits all.
    #[inline]
    pub(crate) fn of(offset: IVec2) -> Self {
        // By the signs of z and x; then for more z than x, as much of each, and more x.
        const BITS: [[[u8; 3]; 3]; 3] =
            [[[11, 10, 9], [12; 3], [13, 14, 15]], [[8; 3], [16; 3], [0; 3]], [[5, 6, 7], [4; 3], [3, 2, 1]]];
        let place = |value: i32| (value.signum() + 1) as usize;
        let bit = BITS[place(offset.y)][place(offset.x)][place(offset.x.abs() - offset.y.abs())];
        1_u16.checked_shl(bit.into()).map_or(Self::ALL, Self)
    }

    /// The diagonal directions whose steps pass `test`.
    #[inline]
    pub(crate) fn diagonals(test: impl Fn(IVec2) -> bool) -> Self {
        let bit = |diagonal: usize| u16::from(test(STEPS[diagonal])) << (2 * diagonal);
        Self(bit(1) | bit(3) | bit(5) | bit(7))
    }

    /// The headings with which a shortest path can go on after a hop with this one, at a cell with these `obstacles`.
    ///
    /// The steps of a hop can come in any order. Any turn of more than 45 degrees between two steps can be cut short,
    /// except a right angle around an obstacle.
    #[inline]
    pub(crate) fn onward(self, obstacles: Self) -> Self {
        if self == Self::ALL {
            return Self::ALL;
        }
        // Worked out with the nearest straight direction turned to bit 8, so that the diagonal one is bit 6 or 10.
        let turn = (self.0.trailing_zeros() + 9) / 4 * 4;
        let (heading, obstacles) = (self.0.rotate_right(turn), obstacles.0.rotate_right(turn));
        let when = |condition: bool, headings: u16| if condition { headings } else { 0 };
        let around_left = when(obstacles & bits(14, 14) != 0, bits(11, 12));
        let around_right = when(obstacles & bits(2, 2) != 0, bits(4, 5));
        let after_straight = bits(6, 10) | around_left | around_right | when(heading == bits(10, 10), u16::MAX);
        let after_diagonal = when(heading <= bits(8, 8), bits(4, 8)) | when(heading >= bits(8, 8), bits(8, 12));
        let blocked = obstacles | obstacles << 1 | obstacles >> 1;
        Self((after_straight & after_diagonal & !blocked).rotate_left(turn))
    }

    #[inline]
    pub(crate) fn has(self, direction: usize) -> bool {
        self.0 >> (2 * direction) & 1 != 0
    }

    #[inline]
    pub(crate) fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// The first and last of these headings, counted anticlockwise from the first of `from`.
    #[inline]
    pub(crate) fn extremes(self, from: Self) -> Option<(usize, usize)> {
        let turned = self.0.rotate_right(from.0.trailing_zeros());
        turned.checked_ilog2().map(|last| (turned.trailing_zeros() as usize, last as usize))
    }

    pub(crate) fn reversed(self) -> Self {
        Self(self.0.rotate_left(8))
    }

    /// About how many pairs of the hops that leave a cell make a turn that a shortest path can take there.
    pub(crate) fn count_turns(hops: impl Iterator<Item = Self>, obstacles: Self) -> u64 {
        let mut counts = [0; 16];
        hops.for_each(|heading| counts[heading.0.trailing_zeros() as usize] += 1);
        let followers = |bit: usize| {
            let onward = Self(1 << bit).reversed().onward(obstacles);
            (0..16).filter(|next| onward.0 >> next & 1 != 0).map(|next| counts[next]).sum::<u64>()
        };
        (0..16).filter(|&bit| counts[bit] > 0).map(|bit| counts[bit] * followers(bit)).sum::<u64>() / 2
    }
}

/// The bits from `first` to `last`.
const fn bits(first: u32, last: u32) -> u16 {
    (u16::MAX << first) & (u16::MAX >> (15 - last))
}
