//! Finds things by place: a packed bounding volume hierarchy, with eight boxes to a node.

use glam::{DVec3, Vec3, Vec4};
use prefetch_index::prefetch_index;

use crate::geometry::Bounds;

const WIDTH: usize = 8;
/// The most boxes of a level that [`Bvh::some_overlapping`] follows.
const MAX_WAVE: usize = 16;
/// Fewer entries than this are not worth sharing between threads.
const PARALLEL_FROM: usize = 1 << 15;

/// Eight boxes, by axis, so that they are tested together. Unused ones are empty.
#[derive(Clone, Debug)]
#[repr(align(64))]
struct Node {
    min: [[f32; WIDTH]; 3],
    max: [[f32; WIDTH]; 3],
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    min: Vec3,
    max: Vec3,
    item: u32,
}

#[derive(Debug)]
pub(crate) struct Bvh {
    /// The leaves first. Box `n` of a level holds node `n` of the level before.
    levels: Vec<Vec<Node>>,
    /// The item in each box of the leaves.
    items: Vec<u32>,
}

/// A search for whatever is nearest a point.
pub(crate) struct Nearest {
    pub(crate) point: DVec3,
    /// Multiplies differences in height.
    pub(crate) height_weight: f64,
    pub(crate) window: Bounds,
    /// Boxes further away than this are skipped.
    pub(crate) limit: f64,
}

/// A segment, as boxes are tested against it.
struct Ray {
    /// Its start, moved each way along it by what rounding to `f32` can lose, so that no box is missed.
    ahead: Vec3,
    behind: Vec3,
    inverse: Vec3,
    /// The fraction of it that is still wanted.
    limit: f64,
    nodes: u32,
}

impl Ray {
    #[inline]
    fn new(from: DVec3, to: DVec3) -> Self {
        let inverse = (to - from).as_vec3().recip().clamp(Vec3::splat(-1e20), Vec3::splat(1e20));
        let rounding = 4.0 * f32::EPSILON * from.abs().max(to.abs()).as_vec3() + 1e-6;
        let slack = rounding.copysign(inverse);
        Self { ahead: from.as_vec3() + slack, behind: from.as_vec3() - slack, inverse, limit: 1.0, nodes: 0 }
    }
}

impl Bvh {
    /// Takes the box of each item, in order.
    pub(crate) fn new(boxes: impl Iterator<Item = Bounds>) -> Self {
        let entry =
            |(bounds, item): (Bounds, u32)| Entry { min: bounds.min.as_vec3(), max: bounds.max.as_vec3(), item };
        let mut entries: Vec<Entry> = boxes.zip(0..).map(entry).collect();
        arrange(&mut entries);
        let items = entries.iter().map(|entry| entry.item).collect();
        let mut levels = Vec::new();
        loop {
            levels.push(entries.chunks(WIDTH).map(Node::new).collect());
            if entries.len() <= WIDTH {
                return Self { levels, items };
            }
            let merge = |a: Entry, b: Entry| Entry { min: a.min.min(b.min), max: a.max.max(b.max), ..a };
            entries = entries.chunks(WIDTH).filter_map(|chunk| chunk.iter().copied().reduce(merge)).collect();
        }
    }

    /// The items, so that each aligned run of a power of two of them is close together.
    pub(crate) fn order(&self) -> &[u32] {
        &self.items
    }

    /// Visits each item whose box touches `window`.
    pub(crate) fn overlapping<E>(&self, window: Bounds, mut visit: impl FnMut(u32) -> Result<(), E>) -> Result<(), E> {
        if self.items.is_empty() {
            return Ok(());
        }
        self.overlapping_in(self.levels.len() - 1, 0, &narrowed(window), &mut visit)
    }

    fn overlapping_in<E>(
        &self,
        level: usize,
        node: usize,
        window: &[Vec3; 2],
        visit: &mut impl FnMut(u32) -> Result<(), E>,
    ) -> Result<(), E> {
        if level == 0 {
            prefetch_index(&self.items, node * WIDTH);
        }
        let slots = self.levels[level][node].touching(window);
        if level > 0 {
            slots.clone().skip(1).for_each(|slot| self.levels[level - 1][node * WIDTH + slot].prefetch());
        }
        for slot in slots {
            match level {
                0 => visit(self.items[node * WIDTH + slot])?,
                _ => self.overlapping_in(level - 1, node * WIDTH + slot, window, visit)?,
            }
        }
        Ok(())
    }

    /// For prefetching: hands over the items whose boxes touch either window, but may leave some out. It goes down a
    /// level at a time, so that its reads of memory overlap.
    pub(crate) fn some_overlapping(&self, windows: [Bounds; 2], take: impl FnOnce(&[u32])) {
        let windows = windows.map(narrowed);
        // Nodes of the current level, each with the number of its window. It starts as the root, once for each.
        let mut wave = [(0, 0); MAX_WAVE];
        wave[..2].copy_from_slice(&[(0, 0), (0, 1)]);
        let mut count = if self.items.is_empty() { 0 } else { 2 };
        for (level, nodes) in self.levels.iter().enumerate().rev() {
            let parents = wave;
            for &(node, window) in &parents[..std::mem::take(&mut count)] {
                for slot in nodes[node as usize].touching(&windows[window]).take(MAX_WAVE - count) {
                    let child = node as usize * WIDTH + slot;
                    if level > 0 {
                        self.levels[level - 1][child].prefetch();
                    }
                    if level == 1 {
                        prefetch_index(&self.items, child * WIDTH);
                    }
                    wave[count] = (child as u32, window);
                    count += 1;
                }
            }
        }
        let mut items = [0; MAX_WAVE];
        items.iter_mut().zip(&wave[..count]).for_each(|(item, &(place, _))| *item = self.items[place as usize]);
        take(&items[..count]);
    }

    /// Visits items, nearer boxes first. `visit` is given the limit, which it lowers as it finds things.
    pub(crate) fn nearest<E>(
        &self,
        mut search: Nearest,
        mut visit: impl FnMut(u32, &mut f64) -> Result<(), E>,
    ) -> Result<(), E> {
        if self.items.is_empty() {
            return Ok(());
        }
        self.nearest_in(self.levels.len() - 1, 0, &mut search, &mut visit)
    }

    fn nearest_in<E>(
        &self,
        level: usize,
        node: usize,
        search: &mut Nearest,
        visit: &mut impl FnMut(u32, &mut f64) -> Result<(), E>,
    ) -> Result<(), E> {
        let boxes = &self.levels[level][node];
        let (mut order, mut count) = ([(0.0, 0); WIDTH], 0);
        for slot in boxes.touching(&narrowed(search.window)) {
            let corner = |side: &[[f32; WIDTH]; 3]| Vec3::new(side[0][slot], side[1][slot], side[2][slot]).as_dvec3();
            let gap = (corner(&boxes.min) - search.point).max(search.point - corner(&boxes.max)).max(DVec3::ZERO);
            order[count] = (gap.with_y(gap.y * search.height_weight).length(), node * WIDTH + slot);
            count += 1;
        }
        order[..count].sort_by(|a, b| a.0.total_cmp(&b.0));
        for &(distance, child) in &order[..count] {
            match level {
                _ if distance > search.limit => break,
                0 => visit(self.items[child], &mut search.limit)?,
                _ => self.nearest_in(level - 1, child, search, visit)?,
            }
        }
        Ok(())
    }

    /// Visits the items whose boxes the segment from `from` to `to` passes through, nearer boxes first. `visit` is
    /// given the fraction of the way that is still wanted, which it lowers as it hits things. Returns the nodes read.
    pub(crate) fn along<E>(
        &self,
        from: DVec3,
        to: DVec3,
        mut visit: impl FnMut(u32, &mut f64) -> Result<(), E>,
    ) -> Result<u32, E> {
        if self.items.is_empty() {
            return Ok(0);
        }
        let mut ray = Ray::new(from, to);
        self.along_in(self.levels.len() - 1, 0, &mut ray, &mut visit).map(|()| ray.nodes)
    }

    fn along_in<E>(
        &self,
        level: usize,
        node: usize,
        ray: &mut Ray,
        visit: &mut impl FnMut(u32, &mut f64) -> Result<(), E>,
    ) -> Result<(), E> {
        ray.nodes += 1;
        let (entries, mut slots) = self.levels[level][node].entered_by(ray);
        while slots != 0 {
            let mut nearest = slots.trailing_zeros() as usize % WIDTH;
            let mut others = slots & (slots - 1);
            while others != 0 {
                let slot = others.trailing_zeros() as usize % WIDTH;
                nearest = if entries[slot] < entries[nearest] { slot } else { nearest };
                others &= others - 1;
            }
            slots &= !(1 << nearest);
            match level {
                _ if f64::from(entries[nearest]) > ray.limit => break,
                0 => visit(self.items[node * WIDTH + nearest], &mut ray.limit)?,
                _ => self.along_in(level - 1, node * WIDTH + nearest, ray, visit)?,
            }
        }
        Ok(())
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        self.levels.iter().map(|level| size_of_val(&**level)).sum::<usize>() + size_of_val(&*self.items)
    }
}

impl Node {
    fn new(entries: &[Entry]) -> Self {
        let mut node = Self { min: [[f32::INFINITY; WIDTH]; 3], max: [[f32::NEG_INFINITY; WIDTH]; 3] };
        for (slot, entry) in entries.iter().enumerate() {
            for axis in 0..3 {
                (node.min[axis][slot], node.max[axis][slot]) = (entry.min[axis], entry.max[axis]);
            }
        }
        node
    }

    #[inline]
    fn prefetch(&self) {
        prefetch_index(&self.min[..], 0);
        prefetch_index(&self.min[..], 2);
        prefetch_index(&self.max[..], 1);
    }

    /// The fraction of the way at which `ray` enters each box, and a bit for each that it does enter.
    #[inline(always)]
    fn entered_by(&self, ray: &Ray) -> ([f32; WIDTH], u32) {
        let (mut entries, mut slots) = ([0.0; WIDTH], 0);
        for half in [0, 4] {
            let (mut enter, mut leave) = (Vec4::ZERO, Vec4::splat(ray.limit as f32));
            for axis in 0..3 {
                let (near, far) = if ray.inverse[axis] < 0.0 { (&self.max, &self.min) } else { (&self.min, &self.max) };
                enter = enter.max((Vec4::from_slice(&near[axis][half..]) - ray.ahead[axis]) * ray.inverse[axis]);
                leave = leave.min((Vec4::from_slice(&far[axis][half..]) - ray.behind[axis]) * ray.inverse[axis]);
            }
            enter.write_to_slice(&mut entries[half..]);
            slots |= enter.cmple(leave).bitmask() << half;
        }
        (entries, slots)
    }

    #[inline]
    fn touching(&self, [min, max]: &[Vec3; 2]) -> impl Iterator<Item = usize> + Clone + use<> {
        let half = |from: usize| {
            let axis = |axis: usize| {
                Vec4::from_slice(&self.min[axis][from..]).cmple(Vec4::splat(max[axis]))
                    & Vec4::from_slice(&self.max[axis][from..]).cmpge(Vec4::splat(min[axis]))
            };
            (axis(0) & axis(1) & axis(2)).bitmask()
        };
        let mut slots = half(0) | half(4) << 4;
        std::iter::from_fn(move || {
            let slot = (slots != 0).then(|| slots.trailing_zeros() as usize);
            slots &= slots.wrapping_sub(1);
            slot
        })
    }
}

/// The window's corners as finite `f32`, which no empty box touches.
fn narrowed(window: Bounds) -> [Vec3; 2] {
    [window.min.as_vec3().max(Vec3::MIN), window.max.as_vec3().min(Vec3::MAX)]
}

/// Orders entries so that each aligned run of 8, 64, 512 and so on is close together.
fn arrange(entries: &mut [Entry]) {
    if entries.len() <= WIDTH {
        return;
    }
    let run = WIDTH.pow((entries.len() - 1).ilog(WIDTH));
    let middle = entries.len().div_ceil(run) / 2 * run;
    let centers = entries.iter().map(|entry| entry.min + entry.max);
    let (low, high) = centers.fold((Vec3::MAX, Vec3::MIN), |(low, high), center| (low.min(center), high.max(center)));
    let axis = (high - low).max_position();
    entries.select_nth_unstable_by(middle, |a, b| (a.min[axis] + a.max[axis]).total_cmp(&(b.min[axis] + b.max[axis])));
    let (first, second) = entries.split_at_mut(middle);
    if second.len() > PARALLEL_FROM {
        rayon::join(|| arrange(first), || arrange(second));
    } else {
        arrange(first);
        arrange(second);
    }
}
