//! The heap entry of searches whose costs are floats.

/// An entry for a max-heap that puts the lowest cost first, and among equals the lowest item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Queued(u64);

impl Queued {
    /// `cost` is not negative, so its bits are in the order of its value.
    #[inline]
    pub(crate) fn new(cost: f32, item: u32) -> Self {
        Self(!(u64::from(cost.to_bits()) << 32 | u64::from(item)))
    }

    #[inline]
    pub(crate) fn cost(self) -> f32 {
        f32::from_bits((!self.0 >> 32) as u32)
    }

    #[inline]
    pub(crate) fn item(self) -> u32 {
        !self.0 as u32
    }
}
