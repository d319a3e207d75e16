//! Distances from a few far-apart boxes, which tell a search in caves how long the way round is.
//!
//! They are measured between boxes, so they can be wrong by about the width of one. They are therefore used only
//! over distances that are several times the widest box of the component, which leaves out open space.

use std::collections::BinaryHeap;

use glam::Vec3A;
use rustc_hash::FxHashMap;

use super::graph::Graph;
use super::tree::BoxTree;
use crate::geometry::Bounds;
use crate::queued::Queued;

/// Landmarks in each component.
const LANDMARKS: usize = 8;
/// Components with fewer boxes are searched quickly enough without.
const MIN_BOXES: usize = 512;
/// The shortest distance to use them for, in widths of the widest box.
const MIN_WIDTHS: f32 = 3.0;

/// The distances of a search's target from the landmarks.
#[derive(Clone, Copy, Debug)]
pub(super) struct LandmarkDistances([f32; LANDMARKS]);

#[derive(Debug)]
pub(super) struct Landmarks {
    /// For each box, about how far its nearest part is from each landmark of its component. Empty if none has any.
    distances: Vec<[f32; LANDMARKS]>,
    /// For each component with landmarks, the shortest distance to use them for.
    least_distances: FxHashMap<u32, f32>,
}

impl Landmarks {
    pub(super) fn new(tree: &BoxTree, graph: &Graph) -> Self {
        let mut boxes: Vec<u32> = (0..tree.box_count()).collect();
        boxes.sort_by_key(|&free_box| graph.component(free_box));
        let mut landmarks = Self { distances: Vec::new(), least_distances: FxHashMap::default() };
        let mut flood = Flood { tree, graph, arrivals: Vec::new() };
        for members in boxes.chunk_by(|&a, &b| graph.component(a) == graph.component(b)) {
            let component = graph.component(members[0]);
            let least = members.iter().map(|&member| width(tree, member)).fold(0.0, f32::max) * MIN_WIDTHS;
            let Bounds { min, max } = graph.component_bounds(component);
            if members.len() >= MIN_BOXES && f64::from(least) < min.distance(max) {
                landmarks.least_distances.insert(component, least);
                landmarks.distances.resize(boxes.len(), [0.0; LANDMARKS]);
                flood.arrivals.resize(boxes.len(), Arrival::NONE);
                landmarks.place(members, &mut flood);
            }
        }
        landmarks
    }

    /// The distances of the box `to`, if that is far enough from the box `from`. Both are in `component`.
    pub(super) fn landmark_distances(
        &self,
        tree: &BoxTree,
        component: u32,
        from: u32,
        to: u32,
    ) -> Option<LandmarkDistances> {
        let least = *self.least_distances.get(&component)?;
        Some(LandmarkDistances(self.distances[to as usize]))
            .filter(|landmark_distances| self.estimate(landmark_distances, tree, from) >= least)
    }

    /// About the least length of a path from anywhere in `free_box` to the target.
    pub(super) fn estimate(&self, LandmarkDistances(target): &LandmarkDistances, tree: &BoxTree, free_box: u32) -> f32 {
        let across = width(tree, free_box);
        let bounds = self.distances[free_box as usize].iter().zip(target);
        bounds.map(|(here, target)| (here - target).max(target - here - across)).fold(0.0, f32::max)
    }

    pub(super) fn memory_bytes(&self) -> usize {
        size_of_val(&self.distances[..])
    }

    /// Puts each landmark of one component as far as it can be from those before it.
    fn place(&mut self, members: &[u32], flood: &mut Flood) {
        let mut landmark = members[0];
        for slot in 0..LANDMARKS {
            flood.spread(landmark);
            let mut farthest = 0.0;
            for &member in members {
                let distances = &mut self.distances[member as usize];
                distances[slot] = std::mem::replace(&mut flood.arrivals[member as usize], Arrival::NONE).distance;
                let nearest = distances[..=slot].iter().copied().fold(f32::MAX, f32::min);
                if nearest > farthest {
                    (farthest, landmark) = (nearest, member);
                }
            }
        }
    }
}

fn width(tree: &BoxTree, free_box: u32) -> f32 {
    let corners = tree.corners(free_box);
    corners.min.distance(corners.max)
}

#[derive(Clone, Copy)]
struct Arrival {
    entry: Vec3A,
    distance: f32,
}

impl Arrival {
    const NONE: Self = Self { entry: Vec3A::ZERO, distance: f32::INFINITY };
}

/// Dijkstra's search, entering each box at the nearest point of the shared face.
struct Flood<'a> {
    tree: &'a BoxTree,
    graph: &'a Graph,
    arrivals: Vec<Arrival>,
}

impl Flood<'_> {
    fn spread(&mut self, source: u32) {
        let entry = self.tree.corners(source).nearest_point(Vec3A::ZERO);
        self.arrivals[source as usize] = Arrival { entry, distance: 0.0 };
        let mut open = BinaryHeap::from([Queued::new(0.0, source)]);
        while let Some(queued) = open.pop() {
            let free_box = queued.item();
            let here = self.arrivals[queued.item() as usize];
            if queued.cost() != here.distance {
                continue;
            }
            for &next in self.graph.neighbours(free_box) {
                // Both boxes hold the shared face, so the nearest point of the next one is on it.
                let entry = self.tree.corners(next).nearest_point(here.entry);
                let distance = here.distance + entry.distance(here.entry);
                if distance < self.arrivals[next as usize].distance {
                    self.arrivals[next as usize] = Arrival { entry, distance };
                    open.push(Queued::new(distance, next));
                }
            }
        }
    }
}
