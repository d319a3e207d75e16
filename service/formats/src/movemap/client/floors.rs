//! Making one grid of the layers of all sets.

use std::sync::Arc;

use glam::{DVec2, IVec2, UVec2};
use waypost_engine::grid::{Bitmap, Grid, GridError, Joint, Layer, Placement, Relief};

use super::patch::Patch;
use super::set::Set;
use super::stitch::{Stitching, stitch};
use crate::movemap::image::{BlockImage, height_range};
use crate::movemap::terrain::Landscape;

/// Each set comes with the cell at which it begins, and `files` names it.
pub(super) fn assemble(
    placement: Placement,
    sets: Vec<(UVec2, Set)>,
    files: &[&str],
    landscape: Option<Landscape>,
    warnings: &mut Vec<String>,
) -> Result<Grid, GridError> {
    let mut patches = Vec::new();
    let mut set_joints = Vec::new();
    let mut extent = UVec2::ZERO;
    for (number, (corner, set)) in sets.into_iter().enumerate() {
        extent = extent.max(corner + set.extent.size);
        set_joints.extend(set.joints.iter().map(|joint| (number, Joint { cell: joint.cell + corner, ..*joint })));
        for (layer, images) in set.layers.into_iter().enumerate() {
            patches.extend(images.map(|images| Patch::new(number, layer, corner, images)).transpose()?.flatten());
        }
    }
    let Stitching { floor_of, cliff_edges, mut seams } = stitch(&patches, files, warnings);
    let floor = |set, layer| Some(floor_of[patches.iter().position(|it| (it.set, it.layer) == (set, layer))?]);
    let joints = set_joints.into_iter().filter_map(|(set, Joint { cell, layers: [from, to] })| {
        Some(Joint { cell, layers: [floor(set, from)?, floor(set, to)?] })
    });
    let mut joints: Vec<_> = joints.collect();

    let mut floors: Vec<Vec<Patch>> = (0..=floor_of.iter().copied().max().unwrap_or(0)).map(|_| Vec::new()).collect();
    for (patch, &floor) in patches.into_iter().zip(&floor_of) {
        floors[floor].push(patch);
    }
    let mut layers = layers(floors, extent, landscape.map(Arc::new))?;
    for (floor, cell) in cliff_edges {
        let Layer { corner, cells, .. } = &mut layers[floor];
        cells.remove(cell.as_uvec2() - *corner);
    }
    let is_free = |floor: usize, cell: UVec2| layers[floor].cells.contains(cell - layers[floor].corner);
    joints.retain(|joint| joint.layers.iter().all(|&floor| is_free(floor, joint.cell)));
    seams.retain(|seam| seam.layers.iter().zip(seam.cells).all(|(&floor, cell)| is_free(floor, cell)));
    Grid::with_seams(placement, layers, &joints, &seams)
}

fn layers(floors: Vec<Vec<Patch>>, extent: UVec2, landscape: Option<Arc<Landscape>>) -> Result<Vec<Layer>, GridError> {
    let mut layers = Vec::new();
    for patches in floors {
        // The first floor spans all the sets, which gives the map its bounds.
        let is_first = layers.is_empty();
        let start = if is_first { (IVec2::ZERO, extent.as_ivec2()) } else { (IVec2::MAX, IVec2::MIN) };
        let (min, end) = patches.iter().fold(start, |(min, end), patch| (min.min(patch.min), end.max(patch.end())));
        let mut cells = Bitmap::new((end.x - min.x) as u64, (end.y - min.y) as u64)?;
        for patch in &patches {
            cells.paste(&patch.passable, patch.min - min);
        }
        let relief = PatchRelief { patches, landscape: landscape.clone(), counts_landscape: is_first };
        layers.push(Layer { corner: min.as_uvec2(), cells, relief: Some(Box::new(relief)) });
    }
    Ok(layers)
}

/// Where patches overlap, the first that is passable gives the height.
struct PatchRelief {
    patches: Vec<Patch>,
    landscape: Option<Arc<Landscape>>,
    /// All floors share the landscape, and one reports its memory.
    counts_landscape: bool,
}

impl Relief for PatchRelief {
    fn height(&self, cell: UVec2, point: DVec2) -> f64 {
        let raised = self.patches.iter().find_map(|patch| patch.height(cell.as_ivec2())).unwrap_or(0.0);
        raised + self.landscape.as_ref().map_or(0.0, |landscape| landscape.height(point))
    }

    fn range(&self) -> (f64, f64) {
        height_range(self.patches.iter().filter_map(|patch| patch.raised.as_ref()), self.landscape.as_deref())
    }

    fn memory_bytes(&self) -> usize {
        let own =
            |patch: &Patch| patch.passable.memory_bytes() + patch.raised.as_ref().map_or(0, BlockImage::memory_bytes);
        let landscape = self.landscape.as_ref().filter(|_| self.counts_landscape);
        self.patches.iter().map(own).sum::<usize>() + landscape.map_or(0, |landscape| landscape.memory_bytes())
    }
}
