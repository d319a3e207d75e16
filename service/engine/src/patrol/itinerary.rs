//! The points that one cycle visits, in order.

use rand::seq::IndexedRandom;

use super::{Course, Order, Role, Site, Waypoint};
use crate::budget::{Budget, Interrupted};
use crate::random::Rng;

/// The most legs in a random cycle.
pub(super) const MAX_LEGS: usize = 1024;
/// A small route gets a shorter cycle, which still visits nearly every point several times.
const LEGS_PER_POINT: usize = 8;
const MIN_LEGS: usize = 64;

/// How many of the nearest points [`Order::RandomNearby`] and [`Order::RandomInSight`] choose among.
const NEARBY: usize = 10;
const NEARBY_IN_SIGHT: usize = 5;

/// One arrival at a point.
#[derive(Clone, Copy)]
pub(super) struct Visit {
    /// An index into the route's points.
    pub(super) point: usize,
    pub(super) waits: bool,
}

/// At least one visit, starting at the first point. Unless the order is [`Order::Once`], the last leads to the first.
pub(super) fn draw(
    course: &Course,
    site: &Site,
    rng: &mut Rng,
    budget: &mut Budget,
) -> Result<Vec<Visit>, Interrupted> {
    let points = course.route.points();
    let count = points.len();
    let stops = match course.route.order() {
        Order::Loop | Order::Once => (0..count).collect(),
        Order::BackAndForth => (0..count).chain((1..count - 1).rev()).collect(),
        Order::RandomAlongRoute => return along_route(points, rng, budget),
        Order::Random => closed_walk(count, rng, budget, |from, _| Ok(others(count, from).collect()))?,
        Order::RandomNearby => closed_walk(count, rng, budget, |from, _| Ok(nearest(points, from, NEARBY)))?,
        Order::RandomInSight => closed_walk(count, rng, budget, |from, budget| {
            let mut seen = Vec::new();
            for to in nearest(points, from, NEARBY_IN_SIGHT) {
                if course.is_in_sight((from, to), site, budget)? {
                    seen.push(to);
                }
            }
            Ok(seen)
        })?,
        Order::RandomFromFirst => {
            closed_walk(count, rng, budget, |from, _| Ok(if from == 0 { (1..count).collect() } else { vec![0] }))?
        }
        Order::RandomFromCenters => closed_walk(count, rng, budget, |from, _| {
            let is_center = |point: usize| points[point].role == Role::Center;
            Ok(others(count, from).filter(|&to| is_center(to) != is_center(from)).collect())
        })?,
    };
    Ok(stops.into_iter().map(|point| Visit { point, waits: true }).collect())
}

fn others(count: usize, point: usize) -> impl Iterator<Item = usize> {
    (0..count).filter(move |&other| other != point)
}

fn nearest(points: &[Waypoint], from: usize, wanted: usize) -> Vec<usize> {
    let distance = |to: usize| points[from].position.0.distance_squared(points[to].position.0);
    let closer = |a: &usize, b: &usize| distance(*a).total_cmp(&distance(*b)).then(a.cmp(b));
    let mut nearest: Vec<usize> = others(points.len(), from).collect();
    if nearest.len() > wanted {
        nearest.select_nth_unstable_by(wanted, closer);
        nearest.truncate(wanted);
    }
    nearest.sort_unstable();
    nearest
}

/// Charges for looking at every point of a route once.
fn charge_scan(count: usize, budget: &mut Budget) -> Result<(), Interrupted> {
    budget.tick(u32::try_from(count / 16 + 1).unwrap_or(u32::MAX))
}

/// A random walk from the first point, cut at the last stop from which the order could return there.
///
/// A walk can drift away for good, as among near neighbours. It is then kept whole, and its last leg goes back anyway.
fn closed_walk(
    count: usize,
    rng: &mut Rng,
    budget: &mut Budget,
    mut choices_after: impl FnMut(usize, &mut Budget) -> Result<Vec<usize>, Interrupted>,
) -> Result<Vec<usize>, Interrupted> {
    let wanted = count.saturating_mul(LEGS_PER_POINT).clamp(MIN_LEGS, MAX_LEGS);
    let mut walk = Vec::new();
    let mut here = 0;
    let mut closes_at = 0;
    while walk.len() < wanted {
        charge_scan(count, budget)?;
        walk.push(here);
        let choices = choices_after(here, budget)?;
        if choices.contains(&0) {
            closes_at = walk.len();
        }
        let Some(&next) = choices.choose(rng) else { break };
        here = next;
    }
    if closes_at >= walk.len().div_ceil(4) {
        walk.truncate(closes_at);
    }
    Ok(walk)
}

/// Goes up and down the list from target to target, always keeping enough legs to get back to the first point.
fn along_route(points: &[Waypoint], rng: &mut Rng, budget: &mut Budget) -> Result<Vec<Visit>, Interrupted> {
    let has_centers = points.iter().any(|point| point.role == Role::Center);
    let mut visits = vec![Visit { point: 0, waits: points[0].role != Role::Passing }];
    let mut here = 0;
    for _ in 0..points.len().saturating_mul(LEGS_PER_POINT).min(MAX_LEGS) {
        charge_scan(points.len(), budget)?;
        let role = if has_centers && points[here].role != Role::Center { Role::Center } else { Role::Ordinary };
        let fits = |target: usize| visits.len() - 1 + target.abs_diff(here) + target <= MAX_LEGS;
        let targets: Vec<_> = others(points.len(), here).filter(|&to| points[to].role == role && fits(to)).collect();
        let Some(&target) = targets.choose(rng) else { break };
        while here != target {
            here = if here < target { here + 1 } else { here - 1 };
            visits.push(Visit { point: here, waits: here == target });
        }
    }
    visits.extend((0..here).rev().map(|point| Visit { point, waits: false }));
    // The arrival back at the first point is the next cycle's first visit.
    visits.truncate((visits.len() - 1).max(1));
    Ok(visits)
}
