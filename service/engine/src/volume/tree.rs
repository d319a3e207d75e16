//! The octree of a medium. A node is built when it is first looked at, and never changes.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use glam::{BVec3, DVec3, IVec3, Vec3A, dvec3};

use super::block::{Bits, Region, SIDE};
use super::medium::Medium;
use crate::budget::{Budget, Interrupted};
use crate::collision::{Slabs, Solid, Wetness};
use crate::geometry::Bounds;
use crate::space::TravelMode;

/// A cube that is wider than this is split unseen, since looking at it would read the files of all that is under it.
const WIDEST: f64 = 520.0;

/// A cube of the tree, in voxels from the origin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Cube {
    pub(super) min: IVec3,
    pub(super) side: i32,
}

impl Cube {
    pub(super) fn last(self) -> IVec3 {
        self.min + self.side - 1
    }

    /// Its voxel whose middle is nearest `point`, which is in voxels from the middle of the one at the origin.
    pub(super) fn nearest(self, point: Vec3A) -> IVec3 {
        (point - self.min.as_vec3a() + 0.5).as_ivec3().clamp(IVec3::ZERO, IVec3::splat(self.side - 1)) + self.min
    }

    pub(super) fn child(self, place: usize) -> Self {
        let side = self.side / 2;
        Self { min: self.min + IVec3::from(BVec3::new(place & 1 != 0, place & 2 != 0, place & 4 != 0)) * side, side }
    }

    /// The place of the child that holds `voxel`.
    #[inline]
    pub(super) fn place_of(self, voxel: IVec3) -> usize {
        voxel.cmpge(self.min + self.side / 2).bitmask() as usize
    }

    pub(super) fn bounds(self, voxel_size: f64) -> Bounds {
        Bounds { min: self.min.as_dvec3() * voxel_size, max: (self.min + self.side).as_dvec3() * voxel_size }
    }
}

#[derive(Default)]
pub(super) struct Node(OnceLock<Content>);

impl Node {
    /// `None` until it is built.
    #[inline]
    pub(super) fn content(&self) -> Option<&Content> {
        self.0.get()
    }
}

pub(super) enum Content {
    Closed,
    Free,
    Split(Box<[Node; 8]>),
    Block(Arc<[Region]>),
}

pub(super) struct Tree {
    pub(super) root: Node,
    pub(super) cube: Cube,
    bytes: AtomicUsize,
}

impl Tree {
    pub(super) fn new(medium: &Medium) -> Self {
        let reach = (medium.limits.reach().max_element() / medium.voxel_size) as u32 + 1;
        let reach = reach.next_power_of_two().max(SIDE as u32) as i32;
        Self { root: Node::default(), cube: Cube { min: IVec3::splat(-reach), side: 2 * reach }, bytes: 0.into() }
    }

    pub(super) fn memory_bytes(&self) -> usize {
        self.bytes.load(Ordering::Relaxed)
    }

    /// Two threads that need a node at once both build it, so that neither waits on the other.
    #[cold]
    pub(super) fn build<'a>(
        &self,
        node: &'a Node,
        cube: Cube,
        medium: &Medium,
        budget: &mut Budget,
    ) -> Result<&'a Content, Interrupted> {
        let content = survey(cube, medium, budget)?;
        let bytes = match &content {
            Content::Closed | Content::Free => 0,
            Content::Split(children) => size_of_val(&**children),
            Content::Block(regions) => size_of_val(&**regions) + 2 * size_of::<usize>(),
        };
        Ok(node.0.get_or_init(|| {
            self.bytes.fetch_add(bytes, Ordering::Relaxed);
            content
        }))
    }
}

fn survey(cube: Cube, medium: &Medium, budget: &mut Budget) -> Result<Content, Interrupted> {
    budget.tick(2)?;
    let bounds = cube.bounds(medium.voxel_size);
    let split = || Content::Split(Box::default());
    if bounds.overlap(medium.limits).volume() == 0.0 {
        return Ok(Content::Closed);
    }
    if cube.side > SIDE && f64::from(cube.side) * medium.voxel_size > WIDEST {
        return Ok(split());
    }
    let wetness = wetness(&bounds, medium, budget)?;
    if wetness == Wetness::Dry && medium.mode == TravelMode::Swim {
        return Ok(Content::Closed);
    }
    let (middle, half_side) = (bounds.min.midpoint(bounds.max), (bounds.max.x - bounds.min.x) / 2.0);
    let touches = |solid| Slabs::around(solid, half_side, medium.radius, medium.margin).contain(middle);
    if wetness != Wetness::Mixed && !medium.any_solid(bounds, budget, touches)? {
        return Ok(if medium.holds(middle, budget)? { Content::Free } else { Content::Closed });
    }
    if cube.side > SIDE {
        return Ok(split());
    }
    let regions = voxelise(cube, medium, budget)?;
    Ok(if regions.is_empty() { Content::Closed } else { Content::Block(regions.into()) })
}

/// The limits of the medium are a shore like any other.
fn wetness(bounds: &Bounds, medium: &Medium, budget: &mut Budget) -> Result<Wetness, Interrupted> {
    let inner = bounds.grown(-medium.margin);
    let is_within = medium.limits.contains(inner.min) && medium.limits.contains(inner.max);
    Ok(match medium.wetness(&inner, budget)? {
        Wetness::Dry if medium.mode == TravelMode::Swim => Wetness::Dry,
        wetness if is_within => wetness,
        _ => Wetness::Mixed,
    })
}

fn voxelise(cube: Cube, medium: &Medium, budget: &mut Budget) -> Result<Vec<Region>, Interrupted> {
    let size = medium.voxel_size;
    let first = (cube.min.as_dvec3() + 0.5) * size;
    let (mut free, mut rows) = (Bits::ALL, 0);
    medium.any_solid(cube.bounds(size), budget, |solid| {
        // In this frame the middles of voxels are whole numbers.
        let own = |point: DVec3| (point - first) / size;
        let solid = match solid {
            Solid::Triangle(corners) => Solid::Triangle(corners.map(own)),
            Solid::Leaf(Bounds { min, max }) => Solid::Leaf(Bounds { min: own(min), max: own(max) }),
        };
        let slabs = Slabs::around(solid, 0.5, medium.radius / size, medium.margin / size);
        let (low, high) = (slabs.bounds().min.ceil().as_ivec3(), slabs.bounds().max.floor().as_ivec3());
        for y in low.y.max(0)..=high.y.min(SIDE - 1) {
            for z in low.z.max(0)..=high.z.min(SIDE - 1) {
                rows += 1;
                let row = || slabs.clip(dvec3(0.0, y.into(), z.into()), DVec3::X, (0.0, f64::from(SIDE)));
                if let Some(((enter, leave), _)) = free.has_row(y, z).then(row).flatten() {
                    free.remove(y, z, SIDE - (f64::from(SIDE) - enter) as i32, leave as i32);
                }
            }
        }
        false
    })?;
    budget.tick(50 + rows / 4)?;
    close_shores(Cube { min: IVec3::ZERO, side: SIDE }, cube.min, &mut free, medium, budget)?;

    let mut kept = Vec::new();
    for region in free.into_regions().into_iter().filter(|region| !region.is_crumb()) {
        // A cave can open into the rock round it, so both its top and its bottom are tried.
        for height in [f32::from(SIDE as i16), 0.0] {
            let Some(voxel) = region.voxels.nearest(Vec3A::new(8.0, height, 8.0)) else { continue };
            if medium.holds(first + voxel.as_dvec3() * size, budget)? {
                kept.push(region);
                break;
            }
        }
    }
    Ok(kept)
}

/// Closes the voxels of `part` that a shore passes through, which leaves each region on one side of it.
fn close_shores(
    part: Cube,
    block: IVec3,
    free: &mut Bits,
    medium: &Medium,
    budget: &mut Budget,
) -> Result<(), Interrupted> {
    let bounds = Cube { min: block + part.min, ..part }.bounds(medium.voxel_size);
    let mut close = |part: Cube| {
        let rows = (part.min.y..=part.last().y).flat_map(|y| (part.min.z..=part.last().z).map(move |z| (y, z)));
        rows.for_each(|(y, z)| free.remove(y, z, part.min.x, part.last().x));
    };
    let is_swum = medium.mode == TravelMode::Swim;
    match wetness(&bounds, medium, budget)? {
        Wetness::Dry if is_swum => close(part),
        Wetness::Dry => {}
        Wetness::Even if is_swum => {}
        // A surface can lie just between two voxels, and is then in neither.
        Wetness::Even => close(part),
        Wetness::Mixed if part.side > 1 => {
            for child in (0..8).map(|place| part.child(place)) {
                if child.side > 1 || free.contains(child.min) {
                    close_shores(child, block, free, medium, budget)?;
                }
            }
        }
        Wetness::Mixed => {
            let Bounds { min, max } = bounds.grown(-medium.margin);
            for place in [0, 7, 1, 6, 2, 5, 3, 4] {
                let corner = DVec3::select(BVec3::new(place & 1 != 0, place & 2 != 0, place & 4 != 0), max, min);
                if !medium.holds(corner, budget)? {
                    close(part);
                    break;
                }
            }
        }
    }
    Ok(())
}
