//! Making the layers of neighbouring sets into floors that run across the whole map.
//!
//! Every set's first layer is the ground, and they form one floor. A higher layer continues one of another set if the
//! two meet, and agree in height wherever they do.

use std::sync::Arc;

use glam::{DVec2, IVec2, UVec2, ivec2};
use waypost_engine::grid::{Bitmap, GridError, Joint, Layer, Relief};

use super::set::{Set, SetLayer};
use crate::movemap::image::{BlockImage, raised_range};
use crate::movemap::terrain::Landscape;

/// Heights this close, in metres, are the same floor. The client chooses a layer by the same measure.
const SAME_FLOOR: f64 = 1.0;

/// One layer of one set, in the map's cells.
struct Patch {
    set: usize,
    layer: usize,
    /// Where the set begins.
    corner: IVec2,
    /// Where `passable` begins. It is cropped to its passable cells.
    min: IVec2,
    passable: Bitmap,
    raised: Option<BlockImage>,
}

impl Patch {
    /// `None` if nothing is passable.
    fn new(set: usize, layer: usize, corner: UVec2, images: SetLayer) -> Result<Option<Self>, GridError> {
        let Some((min, max)) = images.passable.occupied() else { return Ok(None) };
        let mut passable = Bitmap::new((max.x - min.x + 1).into(), (max.y - min.y + 1).into())?;
        passable.paste(&images.passable, -min.as_ivec2());
        let (corner, min) = (corner.as_ivec2(), (corner + min).as_ivec2());
        Ok(Some(Self { set, layer, corner, min, passable, raised: images.raised }))
    }

    fn end(&self) -> IVec2 {
        self.min + self.passable.size().as_ivec2()
    }

    /// How far `cell` is above the terrain, if it is passable.
    fn raised(&self, cell: IVec2) -> Option<f64> {
        let raised = || self.raised.as_ref().map_or(0.0, |image| image.raised((cell - self.corner).as_uvec2()));
        self.passable.contains((cell - self.min).as_uvec2()).then(raised)
    }

    /// Whether the two agree in height wherever they share a cell or an edge. `None` if they do so nowhere.
    fn agrees_with(&self, other: &Self) -> Option<bool> {
        let (min, end) = (self.min.max(other.min - 1), self.end().min(other.end() + 1));
        let cells = (min.y..end.y).flat_map(|row| (min.x..end.x).map(move |column| ivec2(column, row)));
        let mut meetings = cells.filter_map(|cell| {
            let own = self.raised(cell)?;
            let mut near = [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y].into_iter();
            Some((own - near.find_map(|step| other.raised(cell + step))?).abs() < SAME_FLOOR)
        });
        Some(meetings.next()? && meetings.all(|agree| agree))
    }
}

pub(super) fn assemble(
    sets: Vec<(UVec2, Set)>,
    landscape: Option<Landscape>,
) -> Result<(Vec<Layer>, Vec<Joint>), GridError> {
    let mut floors: Vec<Vec<Patch>> = vec![Vec::new()];
    let mut set_joints = Vec::new();
    let mut extent = UVec2::ZERO;
    for (number, (corner, set)) in sets.into_iter().enumerate() {
        extent = extent.max(corner + set.extent.size);
        set_joints.extend(set.joints.iter().map(|joint| (number, Joint { cell: joint.cell + corner, ..*joint })));
        for (layer, images) in set.layers.into_iter().enumerate() {
            match images.map(|images| Patch::new(number, layer, corner, images)).transpose()?.flatten() {
                Some(patch) if layer == 0 => floors[0].push(patch),
                Some(patch) => add_upper(&mut floors, patch),
                None => {}
            }
        }
    }

    let floor_of =
        |set, layer| floors.iter().position(|floor| floor.iter().any(|patch| (patch.set, patch.layer) == (set, layer)));
    let joints = set_joints.into_iter().filter_map(|(set, Joint { cell, layers: [from, to] })| {
        Some(Joint { cell, layers: [floor_of(set, from)?, floor_of(set, to)?] })
    });
    // A ramp that two sets join up can meet itself, and then needs no joint.
    let joints = joints.filter(|joint| joint.layers[0] != joint.layers[1]).collect();

    let landscape = landscape.map(Arc::new);
    let mut layers = Vec::new();
    let mut counts_landscape = true;
    for (number, patches) in floors.into_iter().enumerate() {
        // The ground spans all the sets, which gives the map its bounds.
        let start = if number == 0 { (IVec2::ZERO, extent.as_ivec2()) } else { (IVec2::MAX, IVec2::MIN) };
        let (min, end) = patches.iter().fold(start, |(min, end), patch| (min.min(patch.min), end.max(patch.end())));
        let mut cells = Bitmap::new((end.x - min.x) as u64, (end.y - min.y) as u64)?;
        for patch in &patches {
            cells.paste(&patch.passable, patch.min - min);
        }
        let is_empty = patches.is_empty();
        let relief = PatchRelief { patches, landscape: landscape.clone(), counts_landscape };
        counts_landscape &= is_empty;
        layers.push(Layer { corner: min.as_uvec2(), cells, relief: Some(Box::new(relief)) });
    }
    Ok((layers, joints))
}

/// Gives `patch` a floor, and makes one of it and all the upper floors that it continues.
fn add_upper(floors: &mut Vec<Vec<Patch>>, patch: Patch) {
    let mut floor = vec![patch];
    for number in (1..floors.len()).rev() {
        let pairs = || floors[number].iter().flat_map(|old| floor.iter().map(move |new| (old, new)));
        let mut meetings = pairs().filter_map(|(old, new)| {
            // Layers of one set connect only at joints, so two that meet can never share a floor.
            old.agrees_with(new).map(|agree| agree && old.set != new.set)
        });
        let has_other_set = pairs().any(|(old, new)| old.set != new.set);
        if has_other_set && meetings.next() == Some(true) && meetings.all(|agree| agree) {
            drop(meetings);
            floor.splice(..0, floors.remove(number));
        }
    }
    floors.push(floor);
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
        let raised = self.patches.iter().find_map(|patch| patch.raised(cell.as_ivec2())).unwrap_or(0.0);
        raised + self.landscape.as_ref().map_or(0.0, |landscape| landscape.height(point))
    }

    fn range(&self) -> (f64, f64) {
        let (low, high) = raised_range(self.patches.iter().filter_map(|patch| patch.raised.as_ref()));
        self.landscape.as_ref().map_or((low, high), |landscape| (landscape.range.0 + low, landscape.range.1 + high))
    }

    fn memory_bytes(&self) -> usize {
        let own =
            |patch: &Patch| patch.passable.memory_bytes() + patch.raised.as_ref().map_or(0, BlockImage::memory_bytes);
        let landscape = self.landscape.as_ref().filter(|_| self.counts_landscape);
        self.patches.iter().map(own).sum::<usize>() + landscape.map_or(0, |landscape| landscape.memory_bytes())
    }
}
