//! Bidirectional flood fill: what can be reached from one place, worked out only as far as it is asked.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use glam::Vec3;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::budget::{Budget, Stop};
use crate::mesh::cells::Way;
use crate::mesh::view::View;
use crate::space::Location;

pub(crate) struct Reach {
    start: Vec3,
    components: FxHashSet<u32>,
    /// Whether closed cells make the components too hopeful. Only then are the sets below used.
    is_restricted: bool,
    reached: FxHashSet<u32>,
    /// Reached cells whose neighbours have not been looked at.
    frontier: VecDeque<u32>,
    cut_off: FxHashSet<u32>,
}

impl Reach {
    pub(crate) fn new(view: &View, start: Location) -> Self {
        let cell = view.spot_of(start).map(|spot| spot.cell);
        Self {
            start: start.point.as_vec3(),
            components: view.mesh.components.reached_from(view.mesh.cells.component(start.node as u32)),
            is_restricted: view.is_restricted(),
            reached: cell.into_iter().collect(),
            frontier: cell.into_iter().collect(),
            cut_off: FxHashSet::default(),
        }
    }

    /// A quick test, which is never wrong when it says no.
    pub(crate) fn may_include(&self, view: &View, cell: u32) -> bool {
        self.components.contains(&view.mesh.cells.component(view.source(cell)))
    }

    /// Whether there is a way to `target`, which is open.
    ///
    /// One flood spreads from the start while another heads back to it from the target, so the work is bounded by
    /// the smaller side when either is shut in.
    pub(crate) fn includes(&mut self, view: &View, target: u32, budget: &mut Budget) -> Result<bool, Stop> {
        if !self.may_include(view, target) || self.cut_off.contains(&target) {
            return Ok(false);
        }
        if !self.is_restricted || self.reached.contains(&target) {
            return Ok(true);
        }
        if self.frontier.is_empty() {
            return Ok(false);
        }
        // For each cell that leads to the target, the next cell on the way.
        let mut onward = FxHashMap::from_iter([(target, target)]);
        let mut waiting = BinaryHeap::from([Reverse((0, target))]);
        while let Some(Reverse((_, cell))) = waiting.pop() {
            if self.reached.contains(&cell) {
                let way = std::iter::successors(Some(cell), |cell| (*cell != target).then(|| onward[cell]));
                self.frontier.extend(way.filter(|&cell| self.reached.insert(cell)));
                return Ok(true);
            }
            budget.expand()?;
            for portal in view.portals(cell) {
                if portal.way != Way::With && view.is_open(portal.to) && !onward.contains_key(&portal.to) {
                    onward.insert(portal.to, cell);
                    let distance = view.gate(portal.first_gate).distance_squared(self.start);
                    waiting.push(Reverse((distance.to_bits(), portal.to)));
                }
            }
            self.spread(view, budget)?;
            if self.frontier.is_empty() {
                return Ok(self.reached.contains(&target));
            }
        }
        self.cut_off.extend(onward.into_keys());
        Ok(false)
    }

    /// Takes one step of the flood from the start, unless it has ended.
    fn spread(&mut self, view: &View, budget: &mut Budget) -> Result<(), Stop> {
        budget.expand()?;
        let Some(cell) = self.frontier.pop_front() else { return Ok(()) };
        let open = view.portals(cell).iter().filter(|portal| portal.way != Way::Against && view.is_open(portal.to));
        self.frontier.extend(open.map(|portal| portal.to).filter(|&cell| self.reached.insert(cell)));
        Ok(())
    }
}
