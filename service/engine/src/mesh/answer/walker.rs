//! Following a straight line from cell to cell.
//!
//! Taut routes start at vertices, graze others and run along edges, so those are the usual cases here. A line is as
//! wide as the mesh's tolerance, and at a vertex it tries every cell that it can get to round that vertex.

use glam::DVec2;

use crate::budget::{Budget, Interrupted};
use crate::mesh::cells::Portal;
use crate::mesh::plane::{self, Course};
use crate::mesh::view::View;

/// A ceiling that lets every open cell through.
pub(crate) const ANY_COST: f32 = f32::MAX;
/// The most cells that are tried round one point.
const MAX_AROUND: usize = 256;
/// The most floors that one ray tries.
const MAX_FORKS: usize = 8;

/// A cell, and how it was entered.
#[derive(Clone, Copy, Debug)]
struct Visit {
    portal: Portal,
    /// The visit before. The first has none.
    parent: Option<u32>,
}

/// Moves from cell to cell on foot, and remembers the way.
#[derive(Debug, Default)]
pub(crate) struct Walker {
    visits: Vec<Visit>,
    /// The visits from this one on are to cells that touch the point which the walk has got to.
    here: usize,
    /// Ways not yet taken, with their distances. An edge on a tile border can lead to more than one floor.
    forks: Vec<(Visit, f64)>,
    /// The cells at which a course was stopped.
    dead_ends: Vec<u32>,
}

impl Walker {
    pub(crate) fn start(&mut self, cell: u32) {
        self.visits.clear();
        self.visits.push(Visit { portal: Portal { to: cell, ..Portal::default() }, parent: None });
        self.here = 0;
    }

    pub(crate) fn cell(&self, visit: usize) -> u32 {
        self.visits[visit].portal.to
    }

    /// Adds the cell beyond `portal` to those that touch the current point.
    fn widen(&mut self, from: usize, portal: Portal) {
        let here = &self.visits[self.here..];
        if here.len() < MAX_AROUND && here.iter().all(|visit| visit.portal.to != portal.to) {
            self.visits.push(Visit { portal, parent: Some(from as u32) });
        }
    }

    /// Follows `course` through cells that cost up to `ceiling`, and returns the visit in which it ends if it does.
    pub(crate) fn follow(
        &mut self,
        view: &View,
        course: &Course,
        ceiling: f32,
        budget: &mut Budget,
    ) -> Result<Option<usize>, Interrupted> {
        self.forks.clear();
        self.dead_ends.clear();
        let mut covered = 0.0;
        for _ in 0..MAX_FORKS {
            if let Some(visit) = self.follow_floor(view, course, covered, ceiling, budget)? {
                return Ok(Some(visit));
            }
            self.dead_ends.extend(self.visits[self.here..].iter().map(|visit| visit.portal.to));
            let Some((visit, distance)) = self.forks.pop() else { break };
            (covered, self.here) = (distance, self.visits.len());
            self.visits.push(visit);
        }
        Ok(None)
    }

    /// Follows `course` on from `covered`, taking the first way at each fork.
    fn follow_floor(
        &mut self,
        view: &View,
        course: &Course,
        mut covered: f64,
        ceiling: f32,
        budget: &mut Budget,
    ) -> Result<Option<usize>, Interrupted> {
        let tolerance = view.mesh.tolerance;
        let end = course.at(course.length);
        let holds_end = |cell| {
            !plane::is_far(view.outline(cell), end, tolerance)
                && plane::nearest_in(view.outline(cell), end).distance(end) <= tolerance
        };
        let mut visit = self.here;
        while visit < self.visits.len() {
            budget.tick(1)?;
            let mut onward = None;
            let portals = view.portals(self.cell(visit));
            portals.iter().for_each(|portal| view.mesh.cells.prefetch(portal.to));
            for portal in portals {
                let Some(distance) = meeting(course, view.ends(portal), covered, tolerance) else { continue };
                let next = Visit { portal: *portal, parent: Some(visit as u32) };
                match onward {
                    _ if distance >= course.length - tolerance => return Ok(Some(visit)),
                    _ if !view.walks(portal, ceiling) => {}
                    _ if distance <= covered + tolerance => self.widen(visit, *portal),
                    None => onward = Some((next, distance)),
                    Some((Visit { portal: first, .. }, _)) => {
                        let shares_vertex = first.left == portal.right || first.right == portal.left;
                        self.forks.extend((!shares_vertex).then_some((next, distance)));
                    }
                }
            }
            if let Some((next, distance)) = onward {
                // Another floor can branch off at a vertex of the cell that the course ends in.
                if let Some(arrival) = (self.here..visit).find(|&visit| holds_end(self.cell(visit))) {
                    return Ok(Some(arrival));
                }
                (covered, self.here) = (distance, self.visits.len());
                self.visits.extend([next, self.visits[visit]]);
                visit = self.here;
            } else {
                visit += 1;
            }
        }
        Ok((self.here..self.visits.len()).find(|&visit| holds_end(self.cell(visit))))
    }

    /// Goes round `point` from the cell of visit `from`, by portals that `allows`, to a cell that `is_wanted`.
    pub(crate) fn go_round(
        &mut self,
        view: &View,
        from: usize,
        point: DVec2,
        allows: impl Fn(&Portal) -> bool,
        is_wanted: impl Fn(u32) -> bool,
    ) -> Option<usize> {
        self.here = self.visits.len();
        self.visits.push(self.visits[from]);
        let mut visit = self.here;
        while visit < self.visits.len() {
            if is_wanted(self.cell(visit)) {
                return Some(visit);
            }
            for portal in view.portals(self.cell(visit)) {
                let (left, right) = view.ends(portal);
                if plane::touches(point, left, right, view.mesh.tolerance) && allows(portal) {
                    self.widen(visit, *portal);
                }
            }
            visit += 1;
        }
        None
    }

    /// Replaces `portals` by those crossed on the way to `visit`.
    pub(crate) fn write_way(&self, mut visit: usize, portals: &mut Vec<Portal>) {
        portals.clear();
        while let Visit { portal, parent: Some(parent) } = self.visits[visit] {
            portals.push(portal);
            visit = parent as usize;
        }
        portals.reverse();
    }

    /// Where a course that [`Walker::follow`] could not finish stops: the cell, the distance and the wall's normal.
    pub(crate) fn wall(&self, view: &View, course: &Course) -> (u32, f64, DVec2) {
        let tolerance = view.mesh.tolerance;
        let mut best = (f64::NEG_INFINITY, (self.cell(self.here), 0.0, -course.direction));
        for &cell in &self.dead_ends {
            for (a, b) in plane::edges(view.outline(cell)) {
                let (left, right) = (course.left_of(a), course.left_of(b));
                if left < -tolerance || right > tolerance || left <= right {
                    continue;
                }
                let distance = course.along(a.lerp(b, (left / (left - right)).clamp(0.0, 1.0)));
                // At a vertex, open edges are as far along as the wall is.
                let is_open = view.portals(cell).iter().any(|portal| {
                    let (left, right) = view.ends(portal);
                    view.walks(portal, ANY_COST) && plane::touches(a.midpoint(b), left, right, tolerance)
                });
                let rank = distance - if is_open { 4.0 * tolerance } else { 0.0 };
                if rank > best.0 {
                    best = (rank, (cell, distance.clamp(0.0, course.length), (a - b).perp().normalize()));
                }
            }
        }
        best.1
    }
}

/// How far along `course` it leaves by the portal with these ends or brushes it, if that is not behind `covered`.
#[inline]
fn meeting(course: &Course, (left, right): (DVec2, DVec2), covered: f64, tolerance: f64) -> Option<f64> {
    let (left_side, right_side) = (course.left_of(left), course.left_of(right));
    if left_side > tolerance && right_side < -tolerance {
        return Some(course.along(left.lerp(right, left_side / (left_side - right_side))));
    }
    let distance = match (left_side.abs() <= tolerance, right_side.abs() <= tolerance) {
        (false, false) => return None,
        (true, true) => course.along(left).max(course.along(right)),
        (true, false) => course.along(left),
        (false, true) => course.along(right),
    };
    // A portal that is met at a shallow angle can have its near end well behind and still be underfoot.
    (distance >= covered - tolerance || plane::touches(course.at(covered), left, right, tolerance)).then_some(distance)
}
