//! The funnel algorithm (Lee and Preparata): the shortest line through a row of portals, in plan view.
//!
//! Here it works within a tolerance, and says at which steps each bend lies, so that the corridor can be revised.

use glam::DVec2;

use crate::mesh::cells::{BORDER_SLACK, Portal};
use crate::mesh::plane::{self, Course};

/// A portal with the positions of its ends.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub(crate) portal: Portal,
    pub(crate) left: DVec2,
    pub(crate) right: DVec2,
}

/// A point of the line. The line crosses the steps from `first` up to `after` at this very point.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bend {
    pub(crate) point: DVec2,
    /// The vertex that it is, or [`Bend::FREE`] at the ends of the line.
    pub(crate) vertex: u32,
    pub(crate) first: usize,
    pub(crate) after: usize,
}

impl Bend {
    const FREE: u32 = u32::MAX;

    /// An end of the line, in the cell before `step`.
    pub(crate) fn end(point: DVec2, step: usize) -> Self {
        Self { point, vertex: Self::FREE, first: step, after: step }
    }
}

/// One side of the funnel: the way to the tightest portal end so far, and the index of its step.
#[derive(Clone, Copy)]
struct Side {
    offset: DVec2,
    step: usize,
}

/// Narrows each hairpin to one point, since a funnel cannot follow it.
///
/// An edge on a tile border can lead to two floors, so a corridor can enter a cell and leave it by the same stretch of
/// the same edge. The line must still go to that edge.
pub(crate) fn pin_hairpins(start: DVec2, steps: &mut [Step], goal: DVec2, tolerance: f64) {
    for index in 1..steps.len() {
        let entry = steps[index - 1];
        let exit = steps[index];
        if (entry.right - entry.left).dot(exit.right - exit.left) >= 0.0 {
            continue;
        }
        let edge = Course::new(entry.left, entry.right);
        let is_on_edge = |end: DVec2| edge.left_of(end).abs() <= BORDER_SLACK + tolerance;
        let [low, high] = [(exit.right, exit.portal.right), (exit.left, exit.portal.left)];
        let low = if edge.along(low.0) > 0.0 { low } else { (entry.left, entry.portal.left) };
        let high = if edge.along(high.0) < edge.length { high } else { (entry.right, entry.portal.right) };
        if !is_on_edge(exit.left) || !is_on_edge(exit.right) || edge.along(high.0) - edge.along(low.0) <= tolerance {
            continue;
        }
        let middle = |step: &Step| step.left.midpoint(step.right);
        let before = index.checked_sub(2).map_or(start, |before| middle(&steps[before]));
        let after = steps.get(index + 1).map_or(goal, middle);
        let length = |point: DVec2| before.distance(point) + point.distance(after);
        let (point, vertex) = if length(low.0) <= length(high.0) { low } else { high };
        for step in &mut steps[index - 1..=index] {
            *step = Step { portal: Portal { left: vertex, right: vertex, ..step.portal }, left: point, right: point };
        }
    }
}

/// Replaces `bends` by the line from `start` through `steps` to `goal`, ends included.
pub(crate) fn pull(start: DVec2, steps: &[Step], goal: DVec2, tolerance: f64, bends: &mut Vec<Bend>) {
    let touches = |point: DVec2, step: &Step| {
        step.left == point || step.right == point || plane::touches(point, step.left, step.right, tolerance)
    };
    let mut bend = Bend::end(start, 0);
    let slack = tolerance / 4.0;
    bends.clear();
    let mut push = |bend: Bend| {
        // A vertex that the line only grazes is no corner.
        if matches!(bends[..], [.., before, last] if plane::touches(last.point, before.point, bend.point, slack)) {
            bends.pop();
        }
        bends.push(bend);
    };
    loop {
        // A portal through the apex has no direction from it, and is crossed there anyway.
        bend.after += steps[bend.after..].iter().take_while(|step| touches(bend.point, step)).count();
        push(bend);
        let found = next_corner(bend, steps, goal, slack);
        let (point, vertex, step) = found.unwrap_or((goal, Bend::FREE, steps.len()));
        let first = step - steps[bend.after..step].iter().rev().take_while(|step| touches(point, step)).count();
        bend = Bend { point, vertex, first, after: steps.len().min(step + 1) };
        if found.is_none() {
            return push(bend);
        }
    }
}

/// The first portal end after `apex` that the line must bend round: its position, its vertex and its step.
fn next_corner(apex: Bend, steps: &[Step], goal: DVec2, slack: f64) -> Option<(DVec2, u32, usize)> {
    let first = steps.get(apex.after)?;
    let [mut left, mut right] =
        [first.left, first.right].map(|end| Side { offset: end - apex.point, step: apex.after });
    // Points that are in line but for rounding must not close the funnel.
    let is_clearly_left = |of: DVec2, offset: DVec2| {
        let turn = of.perp_dot(offset);
        turn > 0.0 && turn * turn > slack * slack * of.length_squared().max(offset.length_squared())
    };
    for step in apex.after + 1..=steps.len() {
        let (new_left, new_right) = steps.get(step).map_or((goal, goal), |step| (step.left, step.right));
        let (new_left, new_right) = (new_left - apex.point, new_right - apex.point);
        let left_closes = left.offset.perp_dot(new_left) <= 0.0;
        let right_closes = right.offset.perp_dot(new_right) >= 0.0;
        if right_closes && is_clearly_left(left.offset, new_right) {
            return Some((steps[left.step].left, steps[left.step].portal.left, left.step));
        }
        if left_closes && is_clearly_left(new_left, right.offset) {
            return Some((steps[right.step].right, steps[right.step].portal.right, right.step));
        }
        // Where the way goes out to a point and back along the same line, as from a floor to the one over it.
        if new_left == new_right && !is_clearly_left(left.offset, new_left) && !is_clearly_left(new_left, right.offset)
        {
            let is_left_nearer = left.offset.length_squared() <= right.offset.length_squared();
            let near = if is_left_nearer { left } else { right };
            let is_shut = !is_clearly_left(right.offset, left.offset);
            if is_shut && near.offset.dot(new_left - near.offset) < -slack * near.offset.length() {
                let Step { portal, left, right } = steps[near.step];
                return Some(if is_left_nearer {
                    (left, portal.left, near.step)
                } else {
                    (right, portal.right, near.step)
                });
            }
        }
        if left_closes {
            left = Side { offset: new_left, step };
        }
        if right_closes {
            right = Side { offset: new_right, step };
        }
    }
    None
}
