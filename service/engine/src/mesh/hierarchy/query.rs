//! The portals of the cheapest way over the overlay. With a metric, each end walks up the elimination tree, with no
//! queue. Without one, A* over the overlay itself finds the same way, more slowly.

use super::ascent::Ascent;
use super::metric::THROUGH_CLUSTER;
use super::overlay::Leg;
use super::potentials::Memory;
use super::shortcuts::NO_NODE;
use super::{Hierarchy, Metric, Potentials};
use crate::budget::{Budget, Interrupted, Stop};
use crate::mesh::cells::{self, CLOSED, Cells, Portal, Way};
use crate::mesh::search::nodes::{Nodes, Queue};
use crate::mesh::search::reach::Reach;
use crate::mesh::view::{Spot, View};
use crate::queued::Queued;

/// In place of a hop's cluster: it is a shortcut.
const PACKED: u32 = u32::MAX;
/// Guesses at the most that a way is long: so many times the straight line, plus so many world units.
const GUESSES: [(f32, f32); 2] = [(1.05, 40.0), (1.5, 60.0)];
/// After this many expansions A* checks that closed ground has not cut its goal off.
const CHECK_REACH_AFTER: u64 = 1024;

/// The memory of a search, kept for the next.
#[derive(Debug, Default)]
pub(crate) struct Router {
    /// From the start, and from the goal.
    ends: [Ascent; 2],
    /// The nodes of the way. Each but the first has the cluster that is crossed to get there.
    hops: Vec<(u32, u32)>,
    packed: Vec<(u32, u32)>,
    vias: Vec<u32>,
    legs: Vec<Leg>,
    nodes: Nodes,
    queue: Queue,
    pub(crate) potentials: Memory,
}

impl Router {
    /// Whether there is a way, in which case `portals` become those that it crosses. `view` has no shapes.
    pub(crate) fn search(
        &mut self,
        hierarchy: &Hierarchy,
        metric: Option<&Metric>,
        view: &View,
        [start, goal]: [Spot; 2],
        portals: &mut Vec<Portal>,
        budget: &mut Budget,
    ) -> Result<bool, Stop> {
        let cells = &view.mesh.cells;
        let [forward, backward] = &mut self.ends;
        // What the ascents begin with is a chain of reads. Each is started a stage early, and arrives during other work.
        let Hierarchy { overlay, shortcuts, .. } = hierarchy;
        let clusters = [start, goal].map(|end| cells.cluster(end.cell));
        let nodes_of = |cluster| overlay.ports_of(cluster).map(|port| overlay.port(port).node);
        clusters.into_iter().flat_map(|cluster| overlay.ports_of(cluster)).for_each(|port| overlay.prefetch_port(port));
        [start, goal].iter().for_each(|end| view.mesh.prefetch_cluster(end.cell));
        for node in clusters.into_iter().flat_map(nodes_of) {
            overlay.prefetch_node(node);
            shortcuts.prefetch(node);
        }
        forward.local.spread(
            cells,
            &hierarchy.factors,
            start.cell,
            start.point.as_vec3(),
            Some(Way::Against),
            budget,
        )?;
        if let Some(metric) = metric {
            nodes_of(clusters[0]).for_each(|node| shortcuts.prefetch_arcs(node, &metric.up.costs));
            nodes_of(clusters[1]).for_each(|node| shortcuts.prefetch_arcs(node, &metric.down().costs));
        }
        backward.local.spread(cells, &hierarchy.factors, goal.cell, goal.point.as_vec3(), Some(Way::With), budget)?;
        let within = forward.local.to_point(goal.cell, goal.point.as_vec3());
        let length_to_beat = within.map_or(CLOSED, |(length, _)| length);
        self.hops.clear();
        match metric {
            Some(metric) => self.ascend(hierarchy, metric, cells, [start, goal], length_to_beat, budget)?,
            None => {
                let spent = budget.spent();
                let searched = self.explore(hierarchy, view, [start, goal], length_to_beat, budget);
                if !matches!(searched, Err(Stop::Interrupted(_))) {
                    hierarchy.note_demand(&view.costs, budget.spent() - spent, budget);
                }
                searched?;
            }
        }
        portals.clear();
        match within {
            _ if !self.hops.is_empty() => self.write_way(hierarchy, cells, [start, goal], portals),
            Some((_, visit)) => self.ends[0].local.write_way(cells, visit, portals),
            None => return Ok(false),
        }
        budget.tick(portals.len() as u32 / 4)?;
        Ok(true)
    }

    /// Fills `hops` if a way over the overlay is cheaper than one of `length_to_beat` within the start's cluster.
    fn ascend(
        &mut self,
        hierarchy: &Hierarchy,
        metric: &Metric,
        cells: &Cells,
        [start, goal]: [Spot; 2],
        length_to_beat: f32,
        budget: &mut Budget,
    ) -> Result<(), Interrupted> {
        let rate = |spot: Spot| metric.costs[cells.area_type_index(spot.cell)];
        let [from, to] = [start, goal].map(|end| end.point.as_vec3());
        let to_beat = rate(start) * length_to_beat;
        let [forward, backward] = &mut self.ends;
        let mut top = None;
        // Until the two ends meet nothing else prunes them, so the first tries guess that the way is direct.
        let guesses = GUESSES.map(|(factor, slack)| to_beat.min(rate(start) * (factor * from.distance(to) + slack)));
        for bound in guesses.into_iter().chain([to_beat]) {
            forward.begin(hierarchy, cells.cluster(start.cell), rate(start));
            backward.begin(hierarchy, cells.cluster(goal.cell), rate(goal));
            let mut best = bound;
            while forward.next != NO_NODE && backward.next != NO_NODE {
                let node = forward.next.min(backward.next);
                let depth = usize::from(hierarchy.shortcuts.node(node).depth);
                if forward.next == backward.next && forward.cost(depth) + backward.cost(depth) < best {
                    (best, top) = (forward.cost(depth) + backward.cost(depth), Some(depth));
                }
                if forward.next == node {
                    budget.tick(forward.step(hierarchy, &metric.up, to, best))?;
                }
                if backward.next == node {
                    budget.tick(backward.step(hierarchy, metric.down(), from, best))?;
                }
            }
            if top.is_some() || bound == to_beat {
                break;
            }
        }
        let Some(top) = top else { return Ok(()) };

        self.hops.extend(forward.nodes_below(top).map(|node| (node, PACKED)));
        self.hops.reverse();
        self.hops.extend(backward.nodes_below(top).skip(1).map(|node| (node, PACKED)));
        self.unpack(hierarchy, metric, budget)
    }

    /// Replaces the shortcuts in `hops`. It takes a level of them at a time, so that their reads of memory overlap.
    fn unpack(&mut self, hierarchy: &Hierarchy, metric: &Metric, budget: &mut Budget) -> Result<(), Interrupted> {
        loop {
            budget.tick(1 + self.hops.len() as u32 / 8)?;
            let arcs = self.hops.windows(2).filter(|pair| pair[1].1 == PACKED).map(|pair| {
                let (from, to) = (pair[0].0, pair[1].0);
                if from < to { (from, to, &metric.up) } else { (to, from, metric.down()) }
            });
            arcs.clone().for_each(|(lower, _, weights)| hierarchy.shortcuts.prefetch_arcs(lower, &weights.via));
            self.vias.clear();
            self.vias.extend(arcs.map(|(lower, upper, weights)| {
                let (bundle, lane) = hierarchy.shortcuts.arc(lower, upper);
                weights.via[bundle][lane]
            }));
            if self.vias.is_empty() {
                return Ok(());
            }
            std::mem::swap(&mut self.hops, &mut self.packed);
            self.hops.clear();
            self.hops.push(self.packed[0]);
            let mut vias = self.vias.iter();
            for &(node, cluster) in &self.packed[1..] {
                match if cluster == PACKED { vias.next() } else { None } {
                    None => self.hops.push((node, cluster)),
                    Some(via) if via & THROUGH_CLUSTER != 0 => self.hops.push((node, via & !THROUGH_CLUSTER)),
                    Some(&via) => self.hops.extend([(via, PACKED), (node, PACKED)]),
                }
            }
        }
    }

    /// As [`Router::ascend`], at costs that have no metric.
    fn explore(
        &mut self,
        hierarchy: &Hierarchy,
        view: &View,
        [start, goal]: [Spot; 2],
        length_to_beat: f32,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let Self { ends: [forward, backward], nodes, queue, potentials, hops, .. } = self;
        let overlay = &hierarchy.overlay;
        let mut potentials = Potentials::new(hierarchy, None, view, (goal, Way::Against), potentials, budget)?;
        nodes.reset(overlay.nodes.len());
        queue.drain().for_each(drop);
        // A node's `portal` is the cluster that was crossed to get there.
        let mut offer = |nodes: &mut Nodes, queue: &mut Queue, node: u32, cost: f32, parent: u32, cluster: u32| {
            let known = nodes.get(node);
            if cost < known.cost {
                let estimate = if known.cost == CLOSED { potentials.at_node(node) } else { known.estimate };
                (known.cost, known.estimate, known.parent, known.portal) = (cost, estimate, parent, cluster);
                queue.push(Queued::new(cost + estimate, node));
            }
        };
        let [first, last] = [start, goal].map(|end| view.mesh.cells.cluster(end.cell));
        for port in overlay.ports_of(first).map(|port| overlay.port(port)) {
            offer(
                nodes,
                queue,
                port.node,
                view.cost(start.cell) * forward.local.exit(port.first_gate).0,
                NO_NODE,
                first,
            );
        }

        let check_reach_at = budget.spent() + CHECK_REACH_AFTER;
        let mut best = (view.cost(start.cell) * length_to_beat, NO_NODE);
        while let Some(next) = queue.pop().filter(|next| next.cost() < best.0) {
            let here = *nodes.get(next.item());
            if next.cost() > here.cost + here.estimate {
                continue;
            }
            budget.expand()?;
            budget.tick(4)?;
            if budget.spent() == check_reach_at
                && !Reach::new(view, view.location(start)).includes(view, goal.cell, budget)?
            {
                return Ok(());
            }
            for own in overlay.nodes[next.item() as usize].ports {
                let port = overlay.port(own);
                let rate = view.cost(port.cell);
                if port.cluster == last && here.cost + rate * backward.local.exit(port.first_gate).0 < best.0 {
                    best = (here.cost + rate * backward.local.exit(port.first_gate).0, next.item());
                }
                for other in overlay.ports_of(port.cluster).filter(|&other| other != own && rate != CLOSED) {
                    let cost = here.cost + rate * overlay.length(own, other);
                    offer(nodes, queue, overlay.port(other).node, cost, next.item(), port.cluster);
                }
            }
        }
        let mut node = best.1;
        while node != NO_NODE {
            hops.push((node, nodes.get(node).portal));
            node = nodes.get(node).parent;
        }
        hops.reverse();
        Ok(())
    }

    /// Turns `hops`, and the ways between them and the two ends, into portals.
    fn write_way(&mut self, hierarchy: &Hierarchy, cells: &Cells, [start, goal]: [Spot; 2], portals: &mut Vec<Portal>) {
        let overlay = &hierarchy.overlay;
        let [forward, backward] = &mut self.ends;
        let mut port = overlay.port_in(self.hops[0].0, cells.cluster(start.cell));
        let visit = forward.local.exit(overlay.port(port).first_gate).1;
        forward.local.write_way(cells, visit, portals);
        overlay.prefetch_hops(&self.hops);
        self.legs.clear();
        self.legs.extend(self.hops.windows(2).map(|pair| overlay.leg(pair[0].0, pair[1].0, pair[1].1)));
        overlay.prefetch_ends(cells, &self.legs);
        for leg in &mut self.legs {
            // A way can touch a node and stay in the same cluster.
            portals.extend((leg.from != port).then(|| overlay.port(port).exit(cells)));
            leg.reserve(portals);
            port = leg.to;
        }
        overlay.write_legs(cells, &mut self.legs, portals);
        let last = overlay.port_in(overlay.port(port).node, cells.cluster(goal.cell));
        portals.extend((last != port).then(|| overlay.port(port).exit(cells)));
        let (first, visit) = (portals.len(), backward.local.exit(overlay.port(last).first_gate).1);
        backward.local.write_way(cells, visit, portals);
        cells::reverse(goal.cell, &mut portals[first..]);
    }
}
