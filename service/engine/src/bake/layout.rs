//! The grid of cells laid over a model, and its division into tiles. Sizes are checked here, before any work.

use glam::{DVec3, IVec2, Vec3Swizzles, dvec3, ivec2};

use super::{BakeError, Settings, Triangles};
use crate::geometry::Bounds;

pub(super) const MAX_COLUMNS: u64 = 16_000_000;
/// The builder keeps heights in 13 bits.
pub(super) const MAX_LEVELS: u64 = 8190;
/// Columns drawn into, summed over the triangles: some tens of seconds' work.
const MAX_COVERAGE: f64 = 256e6;

/// The most that is tried as one tile.
const SMALL_COLUMNS: i32 = 512 * 512;
const SMALL_SIDE: i32 = 1024;
/// A polygon this wide has room in its detail mesh for every height sample.
const TILE_SIDE: i32 = 64;

/// The grid is shifted by this part of a cell. Models are full of round numbers, and a thin wall that lies exactly
/// between two cells can be rounded out of both.
const NUDGE: f64 = 1.0 / 64.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    pub(super) settings: Settings,
    /// The low corner of the first cell.
    origin: DVec3,
    /// Cells along X and Z.
    size: IVec2,
    /// Cells along Y.
    pub(super) levels: i32,
    /// Cells that a tile owns.
    pub(super) tile_size: IVec2,
    /// Cells that a tile also looks at on every side, so that it agrees with its neighbours.
    pub(super) border: i32,
}

impl Layout {
    /// One tile over the whole model.
    pub(super) fn new(model: &Triangles, settings: &Settings) -> Result<Self, BakeError> {
        let Bounds { min, max } = model.bounds();
        let cell = cell(settings);
        // Floors are rounded up to the top of their cell, so the lowest lies just under one.
        let origin = min - cell * dvec3(NUDGE, 1.0 - NUDGE, NUDGE);
        let [width, levels, depth] = ((max - origin) / cell).ceil().as_u64vec3().to_array();
        if width.saturating_mul(depth) > MAX_COLUMNS {
            return Err(BakeError::TooWide { width, depth });
        }
        if levels > MAX_LEVELS {
            return Err(BakeError::TooTall(levels));
        }
        let reach = model.bounds().reach();
        if (reach * f64::from(f32::EPSILON)).cmpgt(cell / 2.0).any() {
            return Err(BakeError::TooFar(reach.max_element()));
        }
        if model.corners().map(|corners| coverage(corners, settings.cell_size)).sum::<f64>() > MAX_COVERAGE {
            return Err(BakeError::TooIntricate);
        }
        let size = ivec2(width as i32, depth as i32);
        Ok(Self { settings: *settings, origin, size, levels: levels as i32, tile_size: size, border: 0 })
    }

    pub(super) fn is_small(&self) -> bool {
        self.size.max_element() <= SMALL_SIDE && self.size.element_product() <= SMALL_COLUMNS
    }

    /// The same cells, in many tiles.
    pub(super) fn tiled(self) -> Self {
        let border = self.settings.radius_cells() as i32 + 3;
        Self { tile_size: IVec2::splat(TILE_SIDE.max(4 * border)), border, ..self }
    }

    /// The size of a cell along each axis.
    pub(super) fn cell(&self) -> DVec3 {
        cell(&self.settings)
    }

    /// The point that is `cells` from the low corner of the tile at `place`. Tiles agree on it exactly.
    pub(super) fn point(&self, place: IVec2, cells: DVec3) -> DVec3 {
        let first = (place * self.tile_size).as_dvec2();
        self.origin + (dvec3(first.x, 0.0, first.y) + cells) * self.cell()
    }

    /// The low corner of the border around the tile at `place`.
    pub(super) fn field_origin(&self, place: IVec2) -> DVec3 {
        self.point(place, dvec3(-1.0, 0.0, -1.0) * f64::from(self.border))
    }

    /// The place of each tile that has triangles near it, and their indices.
    pub(super) fn share_out(&self, model: &Triangles) -> impl Iterator<Item = (IVec2, Vec<u32>)> {
        let last = (self.size - 1) / self.tile_size;
        let place = |point: DVec3, margin: i32| {
            let cell = ((point - self.origin) / self.cell()).xz().as_ivec2();
            ((cell + margin) / self.tile_size).clamp(IVec2::ZERO, last)
        };
        let columns = last.x + 1;
        let mut shares = vec![Vec::new(); (last + 1).element_product() as usize];
        for (index, corners) in (0..).zip(model.corners()) {
            let Bounds { min, max } = Bounds::around(corners);
            let low = place(min, -self.border);
            let high = place(max, self.border);
            for row in low.y..=high.y {
                for column in low.x..=high.x {
                    shares[(row * columns + column) as usize].push(index);
                }
            }
        }
        let places = (0..).map(move |index| ivec2(index % columns, index / columns));
        places.zip(shares).filter(|(_, share)| !share.is_empty())
    }
}

fn cell(settings: &Settings) -> DVec3 {
    dvec3(settings.cell_size, settings.cell_height, settings.cell_size)
}

/// Roughly the work of drawing a triangle, in columns: those inside it, those along its edges, and a row of each
/// tile that its box touches.
fn coverage([a, b, c]: [DVec3; 3], cell_size: f64) -> f64 {
    let [a, b, c] = [a, b, c].map(|corner| corner.xz() / cell_size);
    let extent = a.max(b).max(c) - a.min(b).min(c);
    (b - a).perp_dot(c - a).abs() / 2.0 + extent.element_sum() + extent.element_product() / f64::from(TILE_SIDE)
}
