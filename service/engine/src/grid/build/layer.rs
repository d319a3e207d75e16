//! What a reader hands over to make a grid.

use glam::{DVec2, UVec2};

use super::bitmap::Bitmap;

/// Where the cells lie in plan view. Columns run along +x and rows along +z.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    /// The x and z of the low corner of cell (0, 0).
    pub origin: DVec2,
    /// The side of a cell.
    pub cell_size: f64,
}

/// One floor of a grid.
pub struct Layer {
    /// The map's cell at which `cells` begins.
    pub corner: UVec2,
    /// Set where an agent can stand.
    pub cells: Bitmap,
    /// Without one, the floor is at height 0.
    pub relief: Option<Box<dyn Relief>>,
}

impl Layer {
    /// A floor at height 0 that begins at the map's first cell.
    pub(crate) fn flat(cells: Bitmap) -> Self {
        Self { corner: UVec2::ZERO, cells, relief: None }
    }
}

/// The heights of a layer.
pub trait Relief: Send + Sync {
    /// The height at `point` (x and z), which lies in `cell`, a free cell of the layer as the map numbers them.
    fn height(&self, cell: UVec2, point: DVec2) -> f64;

    /// Starts reading what [`Relief::height`] needs, so that the reads for many points overlap.
    fn prefetch(&self, _point: DVec2) {}

    /// No height is below the first or above the second.
    fn range(&self) -> (f64, f64);

    /// Heap bytes held.
    fn memory_bytes(&self) -> usize;
}

/// A cell where an agent can change between two layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Joint {
    /// As the map numbers them. It is free in both layers.
    pub cell: UVec2,
    /// Indices of two different layers.
    pub layers: [usize; 2],
}

/// Two cells side by side, where an agent steps from one layer onto another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seam {
    /// As the map numbers them. They share an edge, and each is free in its layer.
    pub cells: [UVec2; 2],
    /// Indices of two different layers.
    pub layers: [usize; 2],
}
