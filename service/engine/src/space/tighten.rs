//! Pulling a clear line tight, in three dimensions. Every change leaves it clear, and none makes it dearer.

use glam::DVec3;

use crate::budget::{Budget, Interrupted};
use crate::geometry::{length, mean_cost};
use crate::space::Shape;

/// The most passes over the corners.
const MAX_PASSES: usize = 6;
/// The share of the length that a move must save to be worth a line test.
const MIN_MOVE_GAIN: f64 = 0.006;
/// The share that a pass must save to earn another.
const MIN_PASS_GAIN: f64 = 0.025;
/// Times that a move is halved before it is given up.
const HALVINGS: usize = 4;
/// Costs that differ by less than this share are equal.
const ROUNDING: f64 = 1e-9;

/// What tells whether a segment can be flown, and at what cost.
pub(crate) trait Lines {
    /// Whether every part of a clear segment is clear too. It is not where ends are rounded before they are tested.
    const PARTS_ARE_CLEAR: bool;

    fn is_clear(&self, from: DVec3, to: DVec3, budget: &mut Budget) -> Result<bool, Interrupted>;

    /// The fraction of the way at which it is first blocked, if it is.
    fn blocked_at(&self, from: DVec3, to: DVec3, budget: &mut Budget) -> Result<Option<f64>, Interrupted>;

    /// The length, with each part weighted by the dearest shape that it is in.
    fn cost(&self, from: DVec3, to: DVec3) -> f64;
}

pub(crate) fn tighten(points: Vec<DVec3>, sight: &impl Lines, budget: &mut Budget) -> Result<Vec<DVec3>, Interrupted> {
    let mut tightener = Tightener { sight, budget, least_gain: 0.0 };
    let mut points = tightener.skip_points(&points)?;
    tightener.least_gain = length(points.iter().copied()) * MIN_MOVE_GAIN;
    for _ in 0..MAX_PASSES {
        let before = tightener.cost(&points);
        points = tightener.move_corners(&points)?;
        if tightener.cost(&points) >= before * (1.0 - MIN_PASS_GAIN) {
            break;
        }
    }
    Ok(points)
}

struct Tightener<'a, L> {
    sight: &'a L,
    budget: &'a mut Budget,
    least_gain: f64,
}

impl<L: Lines> Tightener<'_, L> {
    /// Goes from each point kept to a far one that is in sight, found by bisection.
    fn skip_points(&mut self, points: &[DVec3]) -> Result<Vec<DVec3>, Interrupted> {
        let mut costs = vec![0.0];
        for pair in points.windows(2) {
            costs.push(costs[costs.len() - 1] + self.sight.cost(pair[0], pair[1]));
        }
        let mut kept = vec![points[0]];
        let mut from = 0;
        while from + 1 < points.len() {
            let mut seen = from + 1;
            let mut hidden = points.len();
            let mut next = points.len() - 1;
            if from == 0 {
                // The ends were tried before the search.
                next = seen.midpoint(hidden);
            }
            while seen + 1 < hidden {
                let limit = costs[next] * (1.0 + ROUNDING) - costs[from];
                if self.fits(&[points[from], points[next]], limit)? {
                    seen = next;
                } else {
                    hidden = next;
                }
                next = seen.midpoint(hidden);
            }
            kept.push(points[seen]);
            from = seen;
        }
        kept.dedup();
        Ok(kept)
    }

    /// Drops, moves or cuts off each corner in turn.
    fn move_corners(&mut self, points: &[DVec3]) -> Result<Vec<DVec3>, Interrupted> {
        let mut moved = vec![points[0]];
        for pair in points[1..].windows(2) {
            let before = moved[moved.len() - 1];
            let mut corner = pair[0];
            let after = pair[1];
            if self.fits(&[before, after], self.cost(&[before, corner, after]) * (1.0 + ROUNDING))? {
                continue;
            }
            // The edges of solids run along the axes, so those are the ways that a corner on one can slide.
            for axis in 0..3 {
                corner = self.slide(before, corner, after, best_along(axis, before, corner, after))?;
            }
            corner = self.slide(before, corner, after, corner.midpoint(after))?;
            corner = self.slide(before, corner, after, corner.midpoint(before))?;
            match self.cut(before, corner, after)? {
                Some(ends) => moved.extend(ends),
                None => moved.push(corner),
            }
        }
        moved.extend(points[1..].last());
        Ok(moved)
    }

    /// Moves `corner` some of the way to `wanted`, if that pays.
    fn slide(&mut self, before: DVec3, corner: DVec3, after: DVec3, mut wanted: DVec3) -> Result<DVec3, Interrupted> {
        let limit = self.cost(&[before, corner, after]) - self.least_gain;
        for _ in 0..HALVINGS {
            if self.fits(&[before, wanted, after], limit)? {
                return Ok(wanted);
            }
            wanted = wanted.midpoint(corner);
        }
        Ok(corner)
    }

    /// Two points to replace `corner`, one on each of its segments, if that pays.
    fn cut(&mut self, before: DVec3, corner: DVec3, after: DVec3) -> Result<Option<[DVec3; 2]>, Interrupted> {
        let mut ends = [before, after];
        for _ in 0..HALVINGS {
            ends = ends.map(|end| end.midpoint(corner));
            if self.fits(&ends, self.cost(&[ends[0], corner, ends[1]]) - 2.0 * self.least_gain)?
                && (L::PARTS_ARE_CLEAR
                    || (self.fits(&[before, ends[0]], f64::MAX)? && self.fits(&[ends[1], after], f64::MAX)?))
            {
                return Ok(Some(ends));
            }
        }
        Ok(None)
    }

    fn cost(&self, line: &[DVec3]) -> f64 {
        line.windows(2).map(|pair| self.sight.cost(pair[0], pair[1])).sum()
    }

    /// Whether `line` is clear and costs at most `limit`.
    fn fits(&mut self, line: &[DVec3], limit: f64) -> Result<bool, Interrupted> {
        self.budget.tick(1)?;
        let mut fits = self.cost(line) <= limit;
        for pair in line.windows(2) {
            fits = fits && self.sight.is_clear(pair[0], pair[1], self.budget)?;
        }
        Ok(fits)
    }
}

/// Where on the line through `corner` along `axis` the way from `before` to `after` is shortest.
fn best_along(axis: usize, before: DVec3, mut corner: DVec3, after: DVec3) -> DVec3 {
    let across = |point: DVec3| ((point - corner) * (DVec3::ONE - DVec3::AXES[axis])).length();
    let share = across(before) / (across(before) + across(after) + f64::MIN_POSITIVE);
    corner[axis] = before[axis] + (after[axis] - before[axis]) * share;
    corner
}

/// The length of a segment, with each part weighted by the dearest of `shapes` that it is in.
pub(crate) fn weighted_length(shapes: &[(Shape, f64)], from: DVec3, to: DVec3) -> f64 {
    if shapes.is_empty() {
        return from.distance(to);
    }
    let parts: Vec<_> = shapes.iter().filter_map(|&(shape, cost)| Some((shape.clip(from, to)?, cost))).collect();
    from.distance(to) * mean_cost(&parts)
}
