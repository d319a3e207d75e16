//! What a reader hands over to make a grid.

use glam::{DVec2, UVec2};

use super::Bitmap;
use super::atlas::MAX_COORDINATE;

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
    pub(super) fn flat(cells: Bitmap) -> Self {
        Self { corner: UVec2::ZERO, cells, relief: None }
    }
}

/// The heights of a layer.
pub trait Relief: Send + Sync {
    /// The height at `point` (x and z), which lies in `cell`, a free cell of the layer as the map numbers them.
    fn height(&self, cell: UVec2, point: DVec2) -> f64;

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

/// Why a grid cannot be made.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum GridError {
    /// A side is too long, or there are over [`Bitmap::MAX_CELLS`]. All layers count together.
    #[error(
        "a grid of {width} x {depth} cells is too large: the limits are {} a side and {} in all",
        Bitmap::MAX_SIDE,
        Bitmap::MAX_CELLS
    )]
    TooLarge {
        /// Columns.
        width: u64,
        /// Rows.
        depth: u64,
    },
    /// Its connected regions would take too much memory.
    #[error("the grid is too fragmented: its rows hold more than {0} separate stretches of free cells")]
    TooFragmented(usize),
    /// Points cross the wire as `f32`, which must tell the parts of a cell apart.
    #[error("cells of size {} cannot be placed at {}: coordinates would be too coarse", .0.cell_size, .0.origin)]
    BadPlacement(Placement),
    /// Its cells or its heights are too far from the origin.
    #[error("its cell size or its heights put part of the grid over {MAX_COORDINATE} from the origin")]
    TooFar,
    /// A joint or a seam does not join two free cells.
    #[error("the joint at cell {} is not free in both of layers {:?}", .0.cell, .0.layers)]
    BadJoint(Joint),
}
