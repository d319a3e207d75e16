//! One layer of one set, and how it meets a layer of another.

use glam::{IVec2, UVec2, ivec2};
use waypost_engine::grid::{Bitmap, GridError};

use super::set::SetLayer;
use crate::movemap::image::BlockImage;

/// Heights this close, in metres, are the same floor. The client chooses a layer by the same measure.
const SAME_FLOOR: f64 = 1.0;

/// In the map's cells.
pub(super) struct Patch {
    pub(super) set: usize,
    pub(super) layer: usize,
    /// Where the set begins.
    corner: IVec2,
    set_size: UVec2,
    /// Where `passable` begins. It is cropped to its passable cells.
    pub(super) min: IVec2,
    pub(super) passable: Bitmap,
    pub(super) raised: Option<BlockImage>,
}

/// How two patches of different sets lie against each other.
#[derive(Default)]
pub(super) struct Meeting {
    /// A cell of each, side by side across the border of a set, where they are at one height.
    pub(super) level: Vec<[IVec2; 2]>,
    /// Such pairs of cells that are at different heights.
    pub(super) cliffs: Vec<[IVec2; 2]>,
    /// Whether the sets overlap, and one patch mostly runs over the other there.
    pub(super) is_stacked: bool,
}

impl Patch {
    /// `None` if nothing is passable.
    pub(super) fn new(set: usize, layer: usize, corner: UVec2, images: SetLayer) -> Result<Option<Self>, GridError> {
        let Some((min, max)) = images.passable.occupied() else { return Ok(None) };
        let mut passable = Bitmap::new((max.x - min.x + 1).into(), (max.y - min.y + 1).into())?;
        passable.paste(&images.passable, -min.as_ivec2());
        let (corner, min) = (corner.as_ivec2(), (corner + min).as_ivec2());
        Ok(Some(Self { set, layer, corner, set_size: images.passable.size(), min, passable, raised: images.raised }))
    }

    pub(super) fn end(&self) -> IVec2 {
        self.min + self.passable.size().as_ivec2()
    }

    /// How far `cell` is above the terrain, if it is passable.
    pub(super) fn height(&self, cell: IVec2) -> Option<f64> {
        let raised = || self.raised.as_ref().map_or(0.0, |image| image.raised((cell - self.corner).as_uvec2()));
        self.passable.contains((cell - self.min).as_uvec2()).then(raised)
    }

    fn is_in_set(&self, cell: IVec2) -> bool {
        (cell - self.corner).as_uvec2().cmplt(self.set_size).all()
    }

    pub(super) fn meet(&self, other: &Self) -> Meeting {
        let min = self.min.max(other.min - 1);
        let end = self.end().min(other.end() + 1);
        let mut meeting = Meeting::default();
        let mut votes_for_stacked = 0_i64;
        for cell in (min.y..end.y).flat_map(|row| (min.x..end.x).map(move |column| ivec2(column, row))) {
            let Some(own) = self.height(cell) else { continue };
            let is_level = |cell| other.height(cell).map(|height| (height - own).abs() < SAME_FLOOR);
            votes_for_stacked += is_level(cell).map_or(0, |is_level| if is_level { -1 } else { 1 });
            for next in [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y].map(|step| cell + step) {
                if !(self.is_in_set(next) && other.is_in_set(cell))
                    && let Some(is_level) = is_level(next)
                {
                    if is_level { &mut meeting.level } else { &mut meeting.cliffs }.push([cell, next]);
                }
            }
        }
        Meeting { is_stacked: votes_for_stacked > 0, ..meeting }
    }
}
