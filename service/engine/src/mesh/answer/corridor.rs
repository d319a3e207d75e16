//! Makes the line through a search's cells as short as it can be.
//!
//! The search keeps one way to each gate, so its corridor can pass on the wrong side of a vertex or of a small obstacle.
//! Wherever the taut line bends, the corridor is moved to the inside of the bend if that ground costs no more.

use glam::{DVec2, Vec3Swizzles};
use rustc_hash::FxHashSet;

use crate::budget::{Budget, Interrupted};
use crate::mesh::answer::funnel::{self, Bend, Step};
use crate::mesh::answer::walker::Walker;
use crate::mesh::cells::{Portal, Surroundings};
use crate::mesh::plane::Course;
use crate::mesh::view::{Spot, View};

/// Nearly every line settles in a few passes.
const MAX_PASSES: usize = 64;

/// How hard a corridor is worked on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Tightening {
    /// For a corridor that is known to pass each obstacle on its best side. Only bends in open ground are looked at.
    KinksOnly,
    /// For one that is made of taut stretches. Later passes would each pull the whole line, for under a thousandth.
    RevisedTwice,
    Revised,
}

/// The cells of one walked stretch of a route, and the line through them.
#[derive(Debug, Default)]
pub(crate) struct Corridor {
    first_cell: u32,
    steps: Vec<Step>,
    pub(crate) bends: Vec<Bend>,
    /// The steps of the next pass.
    revised: Vec<Step>,
    /// Bends that have been looked at, each with its neighbours, by vertex.
    tried: FxHashSet<[u32; 3]>,
    walker: Walker,
    detour: Vec<Portal>,
}

impl Corridor {
    /// The cell that comes before step `step`.
    pub(crate) fn cell(&self, step: usize) -> u32 {
        step.checked_sub(1).map_or(self.first_cell, |before| self.steps[before].portal.to)
    }

    /// Whether `goal` is in sight of `start`, over cells that cost up to `ceiling`. If so, that is the corridor.
    pub(crate) fn lay_straight(
        &mut self,
        view: &View,
        [start, goal]: [Spot; 2],
        ceiling: f32,
        budget: &mut Budget,
    ) -> Result<bool, Interrupted> {
        let (from, to) = (start.point.xz(), goal.point.xz());
        if view.cost(start.cell) > ceiling || !self.sight(view, (start.cell, from), (goal.cell, to), ceiling, budget)? {
            return Ok(false);
        }
        self.first_cell = start.cell;
        self.steps.clear();
        extend(&mut self.steps, self.detour.iter().map(|portal| step(view, portal)));
        self.bends.clear();
        self.bends.extend([Bend::end(from, 0), Bend::end(to, self.steps.len())]);
        Ok(true)
    }

    /// Lays the corridor from `start` through `portals` to `goal`, and tightens it.
    pub(crate) fn lay(
        &mut self,
        view: &View,
        [start, goal]: [Spot; 2],
        portals: &[Portal],
        tightening: Tightening,
        budget: &mut Budget,
    ) -> Result<(), Interrupted> {
        self.first_cell = start.cell;
        self.steps.clear();
        self.tried.clear();
        extend(&mut self.steps, portals.iter().map(|portal| step(view, portal)));
        let from = start.point.xz();
        let to = goal.point.xz();
        let tolerance = view.mesh.tolerance;
        let last_pass = match tightening {
            Tightening::KinksOnly | Tightening::RevisedTwice => 3,
            Tightening::Revised => MAX_PASSES,
        };
        for pass in 1.. {
            budget.tick(self.steps.len() as u32 / 8)?;
            funnel::pin_hairpins(from, &mut self.steps, to, tolerance);
            funnel::pull(from, &self.steps, to, tolerance, &mut self.bends);
            if pass == last_pass || !self.revise(view, tightening, budget)? {
                break;
            }
        }
        Ok(())
    }

    /// Moves the corridor to the inside of each bend that allows it, and says whether any did.
    fn revise(&mut self, view: &View, tightening: Tightening, budget: &mut Budget) -> Result<bool, Interrupted> {
        self.revised.clear();
        // The steps before this one are accounted for in the revised corridor.
        let mut done = 0;
        for index in 1..self.bends.len() - 1 {
            let [before, bend, after] = [self.bends[index - 1], self.bends[index], self.bends[index + 1]];
            let key = [before.vertex, bend.vertex, after.vertex];
            // Far from the ends of a line, the search's choice of a side for an obstacle is nearly always the best.
            let is_near_end = tightening != Tightening::KinksOnly && (index == 1 || index + 2 == self.bends.len());
            let is_worth_trying = is_near_end || view.mesh.cells.surroundings(bend.vertex) != Surroundings::Wall;
            if !is_worth_trying || before.after < done || !self.tried.insert(key) {
                continue;
            }
            budget.tick(2)?;
            let replaced = if self.cut_across(view, before, after, budget)? {
                before.after..after.first
            } else if self.pass_inside(view, bend) {
                bend.first..bend.after
            } else {
                continue;
            };
            extend(&mut self.revised, self.steps[done..replaced.start].iter().copied());
            extend(&mut self.revised, self.detour.iter().map(|portal| step(view, portal)));
            done = replaced.end;
        }
        if done > 0 {
            extend(&mut self.revised, self.steps[done..].iter().copied());
            std::mem::swap(&mut self.steps, &mut self.revised);
        }
        Ok(done > 0)
    }

    /// Looks for a straight way between the bends on either side of one, and makes it the detour.
    fn cut_across(&mut self, view: &View, from: Bend, to: Bend, budget: &mut Budget) -> Result<bool, Interrupted> {
        let ceiling = (from.after..=to.first).map(|step| view.cost(self.cell(step))).fold(f32::MAX, f32::min);
        self.sight(view, (self.cell(from.after), from.point), (self.cell(to.first), to.point), ceiling, budget)
    }

    /// Looks for a way round the other side of a bend's vertex, and makes it the detour.
    fn pass_inside(&mut self, view: &View, bend: Bend) -> bool {
        let (from, to) = (self.cell(bend.first), self.cell(bend.after));
        let ceiling = view.cost(from).min(view.cost(to));
        let outside = self.steps[bend.first].portal.first_gate;
        let allows = |portal: &Portal| portal.first_gate != outside && view.walks(portal, ceiling);
        self.walker.start(from);
        let found = self.walker.go_round(view, 0, bend.point, allows, |cell| cell == to);
        found.map(|visit| self.walker.write_way(visit, &mut self.detour)).is_some()
    }

    /// Looks for a straight way from one cell and point to another, and makes it the detour.
    fn sight(
        &mut self,
        view: &View,
        (from_cell, from): (u32, DVec2),
        (to_cell, to): (u32, DVec2),
        ceiling: f32,
        budget: &mut Budget,
    ) -> Result<bool, Interrupted> {
        self.walker.start(from_cell);
        let arrival = self.walker.follow(view, &Course::new(from, to), ceiling, budget)?;
        // The ray may have ended next to the cell, or on another floor.
        let found = arrival.and_then(|visit| {
            self.walker.go_round(view, visit, to, |portal| view.walks(portal, ceiling), |cell| cell == to_cell)
        });
        Ok(found.map(|visit| self.walker.write_way(visit, &mut self.detour)).is_some())
    }
}

fn step(view: &View, portal: &Portal) -> Step {
    let (left, right) = view.ends(portal);
    Step { portal: *portal, left, right }
}

/// Adds steps. One that goes back through the last portal undoes it.
fn extend(steps: &mut Vec<Step>, more: impl Iterator<Item = Step>) {
    for step in more {
        if steps.pop_if(|last| last.portal.first_gate == step.portal.first_gate).is_none() {
            steps.push(step);
        }
    }
}
