//! All layers side by side in one bitmap, so that one search serves them all.
//!
//! Points in the world are rounded to `f32` in plan view, so that what is tested is what the caller receives.

use glam::{DVec2, IVec2, Vec3Swizzles, ivec2};

use super::bitmap::Bitmap;
use super::lattice::Lattice;
use super::layer::{Joint, Layer, Placement, Relief, Seam};
use crate::geometry::{Bounds, is_within, lift};
use crate::grid::cell::{Span, cell_at, floor, key, rounded};
use crate::grid::moves::{JOINT, octile};
use crate::grid::{GridError, MAX_COORDINATE, heap_bytes};
use crate::space::Location;

/// Limits on [`Sheet::margin`].
const MIN_MARGIN: f64 = 1.0 / 1024.0;
const MAX_MARGIN: f64 = 1.0 / 16.0;
/// Far finer than any map, and far above where `f32` begins to lose digits.
const MIN_CELL_SIZE: f64 = 1e-9;

pub(crate) struct Atlas {
    /// One for each layer that has a free cell.
    pub(crate) sheets: Vec<Sheet>,
    pub(crate) bounds: Bounds,
    pub(crate) cell_size: f64,
}

/// The part of the atlas that holds one layer, cropped to its free cells. Blocked cells surround it.
pub(crate) struct Sheet {
    pub(crate) min: IVec2,
    pub(crate) max: IVec2,
    /// Added to a cell of the map, gives the cell of the atlas.
    pub(crate) shift: IVec2,
    /// The clearance, in cells, that keeps a segment clear when its points are rounded.
    pub(crate) margin: f64,
    pub(crate) cell_size: f64,
    /// Where the atlas's cell (0, 0) would lie if it were on this sheet.
    origin: DVec2,
    relief: Option<Box<dyn Relief>>,
}

impl Atlas {
    pub(crate) fn pack(
        placement: Placement,
        layers: Vec<Layer>,
        joints: impl Iterator<Item = Seam>,
    ) -> Result<(Self, Lattice), GridError> {
        let bounds = bounds(placement, &layers)?;
        let farthest = bounds.reach().xz().max_element();
        let margin = 4.0 * f64::from(f32::EPSILON) * farthest / placement.cell_size;
        if !(placement.origin.is_finite()
            && placement.cell_size >= MIN_CELL_SIZE
            && (farthest as f32).is_finite()
            && margin <= MAX_MARGIN)
        {
            return Err(GridError::BadPlacement(placement));
        }
        if !is_within(bounds.reach(), MAX_COORDINATE) {
            return Err(GridError::TooFar);
        }

        let boxes: Vec<_> = layers.iter().map(|layer| layer.cells.occupied()).collect();
        let sizes: Vec<_> = boxes.iter().flatten().map(|&(min, max)| (max - min + 1).as_ivec2()).collect();
        let (places, size) = shelve(&sizes)?;
        let mut free = Bitmap::clear(size.as_uvec2());
        let mut sheets = Vec::with_capacity(sizes.len());
        let mut sheet_of_layer = Vec::new();
        for (layer, occupied) in layers.into_iter().zip(boxes) {
            let number = sheets.len();
            sheet_of_layer.push(occupied.map(|_| number));
            let Some((first, _)) = occupied else { continue };
            let min = places[number];
            free.paste(&layer.cells, min - first.as_ivec2());
            let shift = min - (first + layer.corner).as_ivec2();
            sheets.push(Sheet {
                min,
                max: min + sizes[number] - 1,
                shift,
                margin: margin.max(MIN_MARGIN),
                cell_size: placement.cell_size,
                origin: placement.origin - shift.as_dvec2() * placement.cell_size,
                relief: layer.relief,
            });
        }

        let ends = |Seam { cells, layers }| {
            let [from, to] = [0, 1].map(|end| {
                let sheet = &sheets[(*sheet_of_layer.get(layers[end])?)?];
                Some(cells[end].as_ivec2().wrapping_add(sheet.shift))
                    .filter(|&cell| sheet.holds(cell) && free.get(cell))
            });
            let is_sound = |_: &_| layers[0] != layers[1] && cells[0].manhattan_distance(cells[1]) <= 1;
            from.zip(to).filter(is_sound).ok_or(GridError::BadJoint(Joint { cell: cells[0], layers }))
        };
        let joints = joints.map(ends).collect::<Result<Vec<_>, _>>()?;
        Ok((Self { sheets, bounds, cell_size: placement.cell_size }, Lattice::new(free, &joints)))
    }

    /// The sheet that holds a free cell.
    pub(crate) fn sheet_at(&self, cell: IVec2) -> &Sheet {
        self.sheets.iter().find(|sheet| sheet.holds(cell)).unwrap_or(&self.sheets[0])
    }

    /// Where a free cell lies on the map, whatever its layer.
    pub(crate) fn in_plan(&self, cell: IVec2) -> IVec2 {
        cell - self.sheet_at(cell).shift
    }

    /// The cost of taking the joint between two cells.
    pub(crate) fn joint_cost(&self, from: IVec2, to: IVec2) -> u32 {
        JOINT + octile(self.in_plan(to) - self.in_plan(from))
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        let reliefs = self.sheets.iter().filter_map(|sheet| sheet.relief.as_ref());
        heap_bytes(&self.sheets) + reliefs.map(|relief| relief.memory_bytes()).sum::<usize>()
    }
}

fn bounds(placement: Placement, layers: &[Layer]) -> Result<Bounds, GridError> {
    let at = |cell: DVec2, height| lift(placement.origin + cell * placement.cell_size, height);
    let mut corners = Vec::new();
    for layer in layers {
        let end = layer.corner.as_u64vec2() + layer.cells.size().as_u64vec2();
        if end.max_element() > Bitmap::MAX_SIDE {
            return Err(GridError::TooLarge { width: end.x, depth: end.y });
        }
        let (low, high) = layer.relief.as_ref().map_or((0.0, 0.0), |relief| relief.range());
        corners.extend([at(layer.corner.as_dvec2(), low), at(end.as_dvec2(), high)]);
    }
    if corners.is_empty() {
        corners.push(at(DVec2::ZERO, 0.0));
    }
    Ok(Bounds::around(corners))
}

/// Places boxes in rows as wide as the widest, one cell apart. Returns their low corners and the size of the whole.
fn shelve(sizes: &[IVec2]) -> Result<(Vec<IVec2>, IVec2), GridError> {
    let mut whole = ivec2(sizes.iter().map(|size| size.x).max().unwrap_or(0) + 2, 1);
    let mut next = IVec2::ONE;
    let mut places = Vec::new();
    for size in sizes {
        if next.x + size.x >= whole.x {
            next = ivec2(1, whole.y);
        }
        places.push(next);
        next.x += size.x + 1;
        whole.y = whole.y.max(next.y + size.y + 1);
        let (width, depth) = (whole.x as u64 - 2, whole.y as u64 - 2);
        if depth > Bitmap::MAX_SIDE || width * depth > Bitmap::MAX_CELLS {
            return Err(GridError::TooLarge { width, depth });
        }
    }
    Ok((places, whole))
}

impl Sheet {
    pub(crate) fn holds(&self, cell: IVec2) -> bool {
        cell.cmpge(self.min).all() && cell.cmple(self.max).all()
    }

    /// The cells of the sheet on `axis` that the positions from `low` to `high` fall in.
    pub(crate) fn span(&self, axis: usize, low: f64, high: f64) -> Span {
        Span::new(floor(low), floor(high)).overlap(Span::new(self.min[axis], self.max[axis]))
    }

    pub(crate) fn is_flat(&self) -> bool {
        self.relief.is_none()
    }

    /// The position of a point in the world, which need not be over the sheet.
    pub(crate) fn position(&self, point: DVec2) -> DVec2 {
        (point - self.origin) / self.cell_size
    }

    pub(crate) fn point(&self, position: DVec2) -> DVec2 {
        rounded(self.origin + position * self.cell_size)
    }

    pub(crate) fn cell_under(&self, point: DVec2) -> Option<IVec2> {
        Some(cell_at(self.position(point))).filter(|&cell| self.holds(cell))
    }

    pub(crate) fn height(&self, cell: IVec2, point: DVec2) -> f64 {
        self.relief.as_ref().map_or(0.0, |relief| relief.height((cell - self.shift).as_uvec2(), point))
    }

    /// Starts reading the height at `point`.
    #[inline]
    pub(crate) fn prefetch(&self, point: DVec2) {
        if let Some(relief) = &self.relief {
            relief.prefetch(point);
        }
    }

    /// `point` is rounded, and lies in the free `cell`.
    pub(crate) fn location(&self, cell: IVec2, point: DVec2) -> Location {
        Location { point: lift(point, self.height(cell, point)), node: key(cell).into() }
    }

    pub(crate) fn center(&self, cell: IVec2) -> Location {
        self.location(cell, self.point(cell.as_dvec2() + 0.5))
    }

    /// The centres of free cells.
    pub(crate) fn centers(&self, cells: &[IVec2]) -> impl Iterator<Item = Location> {
        cells.iter().for_each(|cell| self.prefetch(self.point(cell.as_dvec2() + 0.5)));
        cells.iter().map(|&cell| self.center(cell))
    }

    /// The position nearest `position` that is safely inside the box of cells from `min` to `max`.
    pub(crate) fn clamp(&self, position: DVec2, min: IVec2, max: IVec2) -> DVec2 {
        let inset = 2.0 * self.margin;
        position.clamp(min.as_dvec2() + inset, max.as_dvec2() + (1.0 - inset))
    }

    /// The location in the free `cell` that is nearest `position`.
    pub(crate) fn nearest_in(&self, cell: IVec2, position: DVec2) -> Location {
        self.location(cell, self.point(self.clamp(position, cell, cell)))
    }
}
