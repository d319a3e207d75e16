//! Nested dissection by inertial flow (Schild and Sommer): the clusters are cut in two, again and again, each time
//! across as few portals as can be. The portals of a cut rank above all those on either side of it.
//!
//! For each of four directions, the clusters at the two ends are held apart, and a maximum flow between them finds the
//! least cut. The flow is Dinic's.

use glam::{Vec2, Vec3Swizzles, vec2};

use crate::budget::{Budget, Interrupted};
use crate::mesh::clusters::Clusters;

const DIRECTIONS: [Vec2; 4] = [Vec2::X, Vec2::Y, vec2(1.0, 1.0), vec2(1.0, -1.0)];
/// The share of the clusters that is held at each end.
const HELD: f32 = 0.27;
const UNSEEN: u32 = u32::MAX;

/// The clusters in an order in which each part of each cut is a run.
pub(super) struct Dissection {
    /// Each cluster's place in that order.
    places: Vec<u32>,
    /// The cuts, each with the two halves of its run. A half with one cluster has no cut.
    cuts: Vec<Cut>,
}

struct Cut {
    /// The first place of the second half.
    middle: u32,
    /// The places that it divides.
    end: u32,
    len: u32,
    halves: [u32; 2],
}

impl Dissection {
    /// A key for the cut that parts two clusters, which sorts after those of all the cuts within its halves.
    pub(super) fn separation(&self, a: u32, b: u32) -> (u32, u32) {
        let [a, b] = [a, b].map(|cluster| self.places[cluster as usize]);
        let mut cut = &self.cuts[0];
        while (a >= cut.middle) == (b >= cut.middle) {
            cut = &self.cuts[cut.halves[usize::from(a >= cut.middle)] as usize];
        }
        (cut.end, cut.len)
    }
}

pub(super) fn dissect(clusters: &Clusters, budget: &mut Budget) -> Result<Dissection, Interrupted> {
    let mut order: Vec<u32> = (0..clusters.count()).filter(|&cluster| !clusters.links(cluster).is_empty()).collect();
    let mut dissection = Dissection { places: vec![UNSEEN; clusters.count() as usize], cuts: Vec::new() };
    order.iter().zip(0..).for_each(|(&cluster, place)| dissection.places[cluster as usize] = place);
    let mut network = Network::default();
    // Each run that is still to be cut, with the cut that it is a half of.
    let mut waiting = vec![(0..order.len(), None::<(usize, usize)>)];
    while let Some((run, parent)) = waiting.pop() {
        if run.len() < 2 {
            continue;
        }
        network.load(clusters, &order[run.clone()], run.start as u32, &dissection.places);
        let is_first = network.best_cut(budget)?;
        let members = order[run.clone()].iter().copied().zip(is_first);
        let (first, second): (Vec<_>, Vec<_>) = members.partition(|&(_, is_first)| is_first);
        for (place, &(cluster, _)) in (run.start..).zip(first.iter().chain(&second)) {
            (order[place], dissection.places[cluster as usize]) = (cluster, place as u32);
        }

        let (middle, number) = (run.start + first.len(), dissection.cuts.len());
        if let Some((parent, half)) = parent {
            dissection.cuts[parent].halves[half] = number as u32;
        }
        dissection.cuts.push(Cut { middle: middle as u32, end: run.end as u32, len: run.len() as u32, halves: [0; 2] });
        waiting.extend([(run.start..middle, Some((number, 0))), (middle..run.end, Some((number, 1)))]);
    }
    Ok(dissection)
}

#[derive(Clone, Copy)]
struct Edge {
    to: u32,
    /// The edge that runs the other way.
    twin: u32,
    capacity: i32,
    flow: i32,
}

/// The clusters of one run, numbered from 0.
#[derive(Default)]
struct Network {
    points: Vec<Vec2>,
    first_edges: Vec<u32>,
    edges: Vec<Edge>,
    /// The number of edges with room on them from the nearest source to each.
    levels: Vec<u32>,
    is_sink: Vec<bool>,
    /// For each, the first of its edges that may still lead to a sink in this phase.
    next_edges: Vec<u32>,
    queue: Vec<u32>,
}

impl Network {
    fn load(&mut self, clusters: &Clusters, members: &[u32], first_place: u32, places: &[u32]) {
        self.points.clear();
        self.first_edges.clear();
        self.edges.clear();
        for &cluster in members {
            self.points.push(clusters.get(cluster).center.xz());
            self.first_edges.push(self.edges.len() as u32);
            // A connection that leads back to its own cluster is linked to it twice.
            for links in clusters.links(cluster).chunk_by(|a, b| a.to == b.to) {
                let to = places[links[0].to as usize].wrapping_sub(first_place);
                if (to as usize) < members.len() {
                    let capacity = links.iter().map(|link| i32::from(link.portals)).sum();
                    self.edges.push(Edge { to, twin: 0, capacity, flow: 0 });
                }
            }
        }
        self.first_edges.push(self.edges.len() as u32);
        for from in 0..members.len() as u32 {
            for edge in self.edges_of(from) {
                let twin = self.edges_of(self.edges[edge].to).find(|&twin| self.edges[twin].to == from);
                self.edges[edge].twin = twin.unwrap_or(edge) as u32;
            }
        }
    }

    fn edges_of(&self, vertex: u32) -> std::ops::Range<usize> {
        self.first_edges[vertex as usize] as usize..self.first_edges[vertex as usize + 1] as usize
    }

    /// For each vertex, whether it is on the first side of the cut. Neither side is empty.
    fn best_cut(&mut self, budget: &mut Budget) -> Result<Vec<bool>, Interrupted> {
        let count = self.points.len();
        if let Some(sides) = self.cut_between_pieces() {
            return Ok(sides);
        }
        let held = ((count as f32 * HELD) as usize).max(1);
        let mut sorted: Vec<u32> = (0..count as u32).collect();
        // The portals cut for each vertex on the smaller side, with the sides.
        let mut best = (f32::INFINITY, Vec::new());
        for direction in DIRECTIONS {
            let along = |a: &u32, b: &u32| {
                self.points[*a as usize].dot(direction).total_cmp(&self.points[*b as usize].dot(direction))
            };
            let rest = sorted.select_nth_unstable_by(held - 1, along).2;
            rest.select_nth_unstable_by(rest.len() - held, along);
            let portals =
                self.maximum_flow(&sorted[..held], &sorted[count - held..], best.0 * (count / 2) as f32, budget)?;
            let near = self.queue.len();
            let score = portals / near.min(count - near) as f32;
            if score < best.0 {
                best = (score, self.levels.iter().map(|&level| level != UNSEEN).collect());
            }
        }
        Ok(best.1)
    }

    /// If the network is in pieces, a cut that shares them out and crosses nothing.
    fn cut_between_pieces(&mut self) -> Option<Vec<bool>> {
        let mut sides = vec![None; self.points.len()];
        let mut sizes = [0, 0];
        for seed in 0..self.points.len() {
            if sides[seed].is_some() {
                continue;
            }
            let is_first = sizes[1] <= sizes[0];
            sides[seed] = Some(is_first);
            self.queue.clear();
            self.queue.push(seed as u32);
            while let Some(vertex) = self.queue.pop() {
                sizes[usize::from(is_first)] += 1;
                for edge in &self.edges[self.edges_of(vertex)] {
                    if sides[edge.to as usize].replace(is_first).is_none() {
                        self.queue.push(edge.to);
                    }
                }
            }
        }
        (sizes[0] > 0).then(|| sides.into_iter().flatten().collect())
    }

    /// Afterwards `queue` and `levels` hold the sources' side of the least cut. It is infinite if it passes `enough`.
    fn maximum_flow(
        &mut self,
        sources: &[u32],
        sinks: &[u32],
        enough: f32,
        budget: &mut Budget,
    ) -> Result<f32, Interrupted> {
        self.edges.iter_mut().for_each(|edge| edge.flow = 0);
        self.is_sink.clear();
        self.is_sink.resize(self.points.len(), false);
        sinks.iter().for_each(|&sink| self.is_sink[sink as usize] = true);
        let mut total = 0.0;
        while self.find_levels(sources) {
            budget.tick(1 + self.queue.len() as u32 / 4)?;
            self.next_edges.clone_from(&self.first_edges);
            let mut path = Vec::new();
            for &source in sources {
                while let Some(flow) = self.augment(source, &mut path) {
                    total += flow as f32;
                }
            }
            if total > enough {
                return Ok(f32::INFINITY);
            }
        }
        Ok(total)
    }

    /// Returns whether any sink can still be reached.
    fn find_levels(&mut self, sources: &[u32]) -> bool {
        self.levels.clear();
        self.levels.resize(self.points.len(), UNSEEN);
        self.queue.clear();
        self.queue.extend(sources);
        sources.iter().for_each(|&source| self.levels[source as usize] = 0);
        let mut reaches_sink = false;
        let mut next = 0;
        while let Some(&vertex) = self.queue.get(next) {
            next += 1;
            for edge in &self.edges[self.edges_of(vertex)] {
                if edge.flow < edge.capacity && self.levels[edge.to as usize] == UNSEEN {
                    self.levels[edge.to as usize] = self.levels[vertex as usize] + 1;
                    match self.is_sink[edge.to as usize] {
                        true => reaches_sink = true,
                        false => self.queue.push(edge.to),
                    }
                }
            }
        }
        reaches_sink
    }

    /// Sends what it can along one path of rising levels from `source` to a sink.
    fn augment(&mut self, source: u32, path: &mut Vec<usize>) -> Option<i32> {
        path.clear();
        let mut vertex = source as usize;
        while !self.is_sink[vertex] {
            let index = self.next_edges[vertex] as usize;
            if index == self.first_edges[vertex + 1] as usize {
                let dead_end = self.edges[path.pop()?];
                vertex = self.edges[dead_end.twin as usize].to as usize;
                self.next_edges[vertex] += 1;
                continue;
            }
            let edge = self.edges[index];
            if edge.flow < edge.capacity && self.levels[edge.to as usize] == self.levels[vertex] + 1 {
                path.push(index);
                vertex = edge.to as usize;
            } else {
                self.next_edges[vertex] += 1;
            }
        }
        let flow = path.iter().map(|&edge| self.edges[edge].capacity - self.edges[edge].flow).min()?;
        for &edge in path.iter() {
            self.edges[edge].flow += flow;
            let twin = self.edges[edge].twin as usize;
            self.edges[twin].flow -= flow;
        }
        Some(flow)
    }
}
