//! The landmarks of ALT (Goldberg and Harrelson): the cost from every gate to a few far-flung ones. By the triangle inequality, two gates are at least as
//! far apart as their costs to any landmark differ.
//!
//! Connections count as two-way here and nothing is closed, so the bound holds under every filter, once it is scaled
//! for costs that the filter lowers.

use std::collections::BinaryHeap;

use glam::Vec3;

use crate::budget::{Budget, Interrupted};
use crate::mesh::Mesh;
use crate::mesh::cells::{CLOSED, Cells, Costs};
use crate::mesh::components::Components;
use crate::mesh::search::cone::Cone;
use crate::mesh::view::{Spot, View};
use crate::queued::Queued;

const LANES: usize = 8;
const LANDMARKS: usize = 16;
const BLOCKS: usize = LANDMARKS / LANES;

/// Costs to eight landmarks, which are compared in one step.
type Block = [i16; LANES];

#[derive(Debug)]
pub(crate) struct Landmarks {
    /// The area type costs that it was measured with.
    costs: Costs,
    /// The cost that one step of a table entry stands for.
    unit: f32,
    /// For each gate.
    table: Vec<[Block; BLOCKS]>,
}

/// A goal's distances from the landmarks.
pub(crate) struct LandmarkDistances<'a> {
    landmarks: &'a Landmarks,
    goal: [Block; BLOCKS],
    unit: f32,
}

impl Landmarks {
    /// A table for the mesh's own costs and, if those differ, one for costs of 1.
    pub(crate) fn index(mesh: &Mesh, budget: &mut Budget) -> Result<Vec<Self>, Interrupted> {
        let mut choices = {
            let own = mesh.cells.own_costs();
            vec![own, own.map(|cost| if cost == CLOSED { cost } else { 1.0 })]
        };
        choices.dedup();
        choices.into_iter().map(|costs| Self::measure(&mesh.cells, &mesh.components, costs, budget)).collect()
    }

    /// Each group of components has its own landmarks, and each is as far as can be from those before it.
    fn measure(cells: &Cells, components: &Components, costs: Costs, budget: &mut Budget) -> Result<Self, Interrupted> {
        let mut table = vec![[[0; LANES]; BLOCKS]; cells.gates.len()];
        // The first landmark is the gate furthest along a diagonal.
        let mut remoteness: Vec<f32> = cells.gates.iter().map(|gate| gate.x + gate.z).collect();
        let mut sides = vec![0; cells.gates.len()];
        for cell in 0..cells.count() {
            budget.tick(1)?;
            cells.portals(cell).iter().flat_map(|portal| portal.gates()).for_each(|gate| sides[gate as usize] = cell);
        }
        let mut unit = 1.0;
        for landmark in 0..LANDMARKS {
            let mut seeds: Vec<Option<usize>> = vec![None; components.list.len()];
            for (gate, &cell) in sides.iter().enumerate() {
                budget.tick(1)?;
                let seed = &mut seeds[components.groups[cells.component(cell) as usize] as usize];
                if seed.is_none_or(|seed| remoteness[gate] > remoteness[seed]) {
                    *seed = Some(gate);
                }
            }
            let seeds = seeds.into_iter().flatten().map(|gate| (cells.gates[gate], sides[gate]));
            let reached = flood(cells, &costs, seeds, budget)?;
            if landmark == 0 {
                // No two gates are further apart than twice the furthest is from this one.
                unit = 2.0 * reached.iter().copied().fold(1.0, f32::max) / f32::from(i16::MAX);
                remoteness.fill(f32::INFINITY);
            }
            for (gate, &cost) in reached.iter().enumerate() {
                table[gate][landmark / LANES][landmark % LANES] = (cost / unit) as i16;
                remoteness[gate] = remoteness[gate].min(cost);
            }
        }
        Ok(Self { costs, unit, table })
    }

    /// The lowest and highest ratio of the ground's costs to the table's.
    fn ratios(&self, view: &View) -> (f32, f32) {
        let pairs = view.costs.iter().zip(&self.costs).take(view.mesh.cells.area_types.len());
        let ratios = pairs.filter(|&(&cost, _)| cost != CLOSED).map(|(cost, own)| cost / own);
        ratios.fold((f32::MAX, 0.0), |(low, high), ratio| (low.min(ratio), high.max(ratio)))
    }

    /// The distances of `goal` in whichever of `tables` suits the ground's costs best.
    pub(crate) fn distances_of<'a>(tables: &'a [Self], view: &View, goal: Spot) -> Option<LandmarkDistances<'a>> {
        let fits = tables.iter().map(|table| (table, table.ratios(view)));
        let (landmarks, (scale, _)) = fits.min_by(|(_, a), (_, b)| (a.1 / a.0).total_cmp(&(b.1 / b.0)))?;
        let cells = &view.mesh.cells;
        let polygon = view.source(goal.cell);
        let steps_per_length = landmarks.costs[cells.area_type_index(polygon)] / landmarks.unit;
        let mut blocks = [[i16::MAX; LANES]; BLOCKS];
        for gate in cells.portals(polygon).iter().flat_map(|portal| portal.gates()) {
            let last_leg = (cells.gates[gate as usize].distance(goal.point.as_vec3()) * steps_per_length) as i16;
            for (best, block) in blocks.iter_mut().zip(landmarks.row(gate)?) {
                *best = std::array::from_fn(|lane| best[lane].min(block[lane].saturating_add(last_leg)));
            }
        }
        Some(LandmarkDistances { landmarks, goal: blocks, unit: landmarks.unit * scale })
    }

    #[inline]
    fn row(&self, gate: u32) -> Option<&[Block]> {
        self.table.get(gate as usize).map(|row| &row[..])
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        size_of_val(&*self.table)
    }
}

impl LandmarkDistances<'_> {
    /// A cost that the way from `gate` to the goal cannot be under. It is 0 for a gate made by carving.
    #[inline]
    pub(crate) fn bound(&self, gate: u32) -> f32 {
        let mut gaps = [0; LANES];
        for (block, goal) in self.landmarks.row(gate).unwrap_or_default().iter().zip(&self.goal) {
            for lane in 0..LANES {
                gaps[lane] = gaps[lane].max(block[lane].max(goal[lane]) - block[lane].min(goal[lane]));
            }
        }
        // Less one step, for the rounding of the entries.
        f32::from(gaps.into_iter().fold(1, i16::max) - 1) * self.unit
    }
}

/// The cost of each gate from the nearest of `seeds`, which are points with their cells.
fn flood(
    cells: &Cells,
    costs: &Costs,
    seeds: impl Iterator<Item = (Vec3, u32)>,
    budget: &mut Budget,
) -> Result<Vec<f32>, Interrupted> {
    let mut reached = vec![f32::INFINITY; cells.gates.len()];
    let mut is_done = vec![false; cells.gates.len()];
    // The queue holds the numbers of slots, each with a gate, its portal and the way to it.
    let mut slots = Vec::new();
    let mut spare_slots = Vec::new();
    let mut queue = BinaryHeap::new();
    for (point, cell) in seeds {
        let mut next = Some((cell, Cone::open(point, 0.0, costs[cells.area_type_index(cell)])));
        while let Some((cell, cone)) = next.take() {
            budget.tick(2)?;
            for portal in cells.portals(cell) {
                for gate in portal.gates().map(|gate| gate as usize).filter(|&gate| !is_done[gate]) {
                    let cost = cone.cost_to(cells.gates[gate]);
                    if cost < reached[gate] {
                        reached[gate] = cost;
                        let slot = spare_slots.pop().unwrap_or(slots.len());
                        slots.resize(slots.len().max(slot + 1), (gate, portal, cone));
                        slots[slot] = (gate, portal, cone);
                        queue.push(Queued::new(cost, slot as u32));
                    }
                }
            }
            while let Some(queued) = next.is_none().then(|| queue.pop()).flatten() {
                let (gate, portal, cone) = slots[queued.item() as usize];
                spare_slots.push(queued.item() as usize);
                if !std::mem::replace(&mut is_done[gate], true) {
                    let ends = [portal.left, portal.right].map(|vertex| cells.vertices[vertex as usize]);
                    next = Some((
                        portal.to,
                        cone.through(cells.gates[gate], ends, costs[cells.area_type_index(portal.to)]),
                    ));
                }
            }
        }
    }
    Ok(reached)
}
