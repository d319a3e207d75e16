//! CH-Potentials (Strasser and Zeitz): the cost from anywhere to one goal, worked out from a metric only where it is
//! asked for. They guide A* under costs and shapes that the metric does not have.

use glam::{Vec3, Vec4};

use super::local::Local;
use super::shortcuts::ROOT_DEPTH;
use super::{Hierarchy, Metric};
use crate::budget::{Budget, Interrupted};
use crate::mesh::cells::{CLOSED, Cells, Way};
use crate::mesh::search::nodes::Nodes;
use crate::mesh::view::{Spot, View};

/// The memory of [`Potentials`], kept for the next.
#[derive(Debug, Default)]
pub(crate) struct Memory {
    local: Local,
    /// A node's `cost` is its potential once its `portal` is 1.
    known: Nodes,
    /// By depth: the goal's ancestors, and the cost from each down to the goal.
    goal_line: Vec<u32>,
    to_goal: Vec<f32>,
    /// By depth: the ancestors of the node that was last worked out, and their potentials.
    line: Vec<u32>,
    on_line: Vec<f32>,
    line_length: usize,
    /// The cluster that was last asked about, with the place and the potential of each of its nodes.
    cluster: Option<u32>,
    exits: Vec<(Vec3, f32)>,
}

pub(crate) struct Potentials<'a> {
    hierarchy: &'a Hierarchy,
    metric: &'a Metric,
    cells: &'a Cells,
    memory: &'a mut Memory,
    goal: (u32, Vec3),
    /// From the metric's costs to the request's: the least ratio between them, so that no estimate is too high.
    scale: f32,
    /// For a search that runs against the direction of the path.
    is_reversed: bool,
}

impl<'a> Potentials<'a> {
    /// Without a metric for the view's costs, it uses the mesh's own. `barred` is the way that the search cannot take.
    pub(crate) fn new(
        hierarchy: &'a Hierarchy,
        metric: Option<&'a Metric>,
        view: &View<'a>,
        (goal, barred): (Spot, Way),
        memory: &'a mut Memory,
        budget: &mut Budget,
    ) -> Result<Self, Interrupted> {
        let Hierarchy { overlay, shortcuts, .. } = hierarchy;
        let metric = metric.unwrap_or(&hierarchy.own);
        let cells = &view.mesh.cells;
        let ratios = view.costs.iter().zip(&metric.costs).filter(|&(&cost, _)| cost != CLOSED);
        let scale = ratios.map(|(cost, own)| cost / own).fold(f32::MAX, f32::min);
        let is_reversed = barred == Way::With;
        let (cell, point) = (view.source(goal.cell), goal.point.as_vec3());

        memory.known.reset(overlay.nodes.len());
        (memory.line_length, memory.cluster) = (0, None);
        memory.line.resize(shortcuts.height, 0);
        memory.on_line.resize(shortcuts.height, CLOSED);
        memory.goal_line.clear();
        memory.to_goal.clear();
        let ports = overlay.ports_of(cells.cluster(cell)).map(|port| overlay.port(port));
        if let Some(lowest) = ports.clone().map(|port| port.node).min() {
            let length = usize::from(shortcuts.node(lowest).depth) + 1;
            memory.goal_line.resize(length, 0);
            memory.to_goal.resize(length, CLOSED);
            shortcuts.trace(lowest, &mut memory.goal_line, 0);
            memory.local.spread(cells, &hierarchy.factors, cell, point, Some(barred.reversed()), budget)?;
            let rate = metric.costs[cells.area_type_index(cell)];
            for port in ports {
                memory.to_goal[usize::from(shortcuts.node(port.node).depth)] =
                    rate * memory.local.exit(port.first_gate).0;
            }
        }
        let downward = if is_reversed { &metric.up } else { metric.down() };
        for depth in (ROOT_DEPTH..memory.goal_line.len()).rev() {
            let (node, cost) = (memory.goal_line[depth], memory.to_goal[depth]);
            budget.tick(shortcuts.bundles(node).len() as u32 / 32)?;
            for (base, steps) in shortcuts.bundle_costs(node, &downward.costs) {
                let known = &mut memory.to_goal[base..];
                Vec4::from_slice(known).min(cost + steps).write_to_slice(known);
            }
        }
        Ok(Self { hierarchy, metric, cells, memory, goal: (cells.cluster(cell), point), scale, is_reversed })
    }

    /// The estimate from a node of the overlay.
    #[inline]
    pub(super) fn at_node(&mut self, node: u32) -> f32 {
        let known = *self.memory.known.get(node);
        self.scale * if known.portal == 1 { known.cost } else { self.work_out(node) }
    }

    fn work_out(&mut self, node: u32) -> f32 {
        let shortcuts = &self.hierarchy.shortcuts;
        let Memory { known, goal_line, to_goal, line, on_line, line_length, .. } = &mut *self.memory;
        let upward = if self.is_reversed { self.metric.down() } else { &self.metric.up };
        let first_new = shortcuts.trace(node, line, *line_length);
        *line_length = usize::from(shortcuts.node(node).depth) + 1;
        for depth in first_new..*line_length {
            let known = known.get(line[depth]);
            if known.portal != 1 {
                let direct = if goal_line.get(depth) == Some(&line[depth]) { to_goal[depth] } else { CLOSED };
                let arcs = shortcuts.bundle_costs(line[depth], &upward.costs);
                let ways = arcs.map(|(base, steps)| steps + Vec4::from_slice(&on_line[base..]));
                known.cost = ways.fold(Vec4::splat(direct), Vec4::min).min_element();
                known.portal = 1;
            }
            on_line[depth] = known.cost;
        }
        on_line[*line_length - 1]
    }

    /// The estimate from `point` in `cell`, which is one of the mesh's own.
    #[inline]
    pub(crate) fn at_point(&mut self, cell: u32, point: Vec3) -> f32 {
        let cluster = self.cells.cluster(cell);
        if self.memory.cluster.replace(cluster) != Some(cluster) {
            let overlay = &self.hierarchy.overlay;
            self.memory.exits.clear();
            for node in overlay.ports_of(cluster).map(|port| overlay.port(port).node) {
                let exit = (overlay.nodes[node as usize].point, self.at_node(node));
                self.memory.exits.push(exit);
            }
            self.memory.exits.extend((cluster == self.goal.0).then_some((self.goal.1, 0.0)));
        }
        let rate = self.scale * self.metric.costs[self.cells.area_type_index(cell)];
        self.memory.exits.iter().map(|&(exit, onward)| rate * point.distance(exit) + onward).fold(CLOSED, lesser)
    }
}

/// Quicker than [`f32::min`], since it need not look for NaN.
#[inline]
fn lesser(a: f32, b: f32) -> f32 {
    if b < a { b } else { a }
}
