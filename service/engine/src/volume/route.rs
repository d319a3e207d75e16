//! From two locations to a route, or to the nearest point that can be reached.

use glam::DVec3;
use rustc_hash::FxHashSet;

use super::medium::Passage;
use super::search::{Trail, search};
use super::view::View;
use super::{Volume, location, snap};
use crate::budget::{Budget, Stop, unless_exhausted};
use crate::space::tighten::{Lines, tighten};
use crate::space::{Filter, Found, Route, Search, Snap, bend};

/// The most further searches that costly shapes set off.
const MOST_LEVELS: usize = 4;
const ANYWHERE: Snap = Snap { radius: f64::INFINITY, height: f64::INFINITY, ignore_height: false };

pub(super) fn find(volume: &Volume, wanted: &Search, filter: &Filter, budget: &mut Budget) -> Result<Found, Stop> {
    let (tree, passage) = (volume.tree(), Passage::new(&volume.medium, filter));
    let view = &mut View::new(&tree, &passage);
    let (start, mut goal) = (wanted.start.point, wanted.goal.point);
    let mut found = shortest(view, [start, goal], wanted.max_length, budget)?;
    if found == Err(Found::Unreachable) && wanted.allow_partial {
        goal = nearest_reachable(view, start, goal, (goal, &ANYWHERE), budget)?.unwrap_or(start);
        found = shortest(view, [start, goal], wanted.max_length, budget)?;
    }
    let mut points = match found {
        Ok(points) => points,
        Err(outcome) => return Ok(outcome),
    };

    // The search knows no costs. So the shortest way is weighed against those that keep out of all costly shapes, and
    // out of ever fewer of the dearest.
    let cost = |points: &[DVec3]| points.windows(2).map(|pair| passage.cost(pair[0], pair[1])).sum::<f64>();
    let mut levels: Vec<_> = passage.costly.iter().map(|&(_, cost)| cost).collect();
    levels.sort_by(f64::total_cmp);
    levels.dedup();
    let unwary = points.clone();
    for &level in levels.iter().step_by(levels.len().div_ceil(MOST_LEVELS).max(1)) {
        let dear = passage.costly.iter().filter(|(_, cost)| *cost >= level).map(|(shape, _)| shape);
        let dear: Vec<_> = dear.filter(|shape| !shape.contains(start) && !shape.contains(goal)).collect();
        if !unwary.windows(2).any(|pair| dear.iter().any(|shape| shape.clip(pair[0], pair[1]).is_some())) {
            break;
        }
        let mut wary = Passage::new(&volume.medium, filter);
        let grown = dear.into_iter().map(|shape| shape.grown(volume.medium.margin));
        wary.obstacles.extend(grown.filter(|shape| !shape.contains(start) && !shape.contains(goal)));
        let round = shortest(&mut View::new(&tree, &wary), [start, goal], wanted.max_length, budget);
        if let Some(Ok(round)) = unless_exhausted(round)?
            && cost(&round) < cost(&points)
            && wanted.max_length.is_none_or(|leash| crate::geometry::length(round.iter().copied()) <= leash)
        {
            points = round;
        }
    }
    let route = Route { points: points.into_iter().map(location).collect(), links: Vec::new() };
    Ok(if goal == wanted.goal.point { Found::Complete(route) } else { Found::Partial(route) })
}

fn shortest(
    view: &mut View,
    ends @ [start, goal]: [DVec3; 2],
    leash: Option<f64>,
    budget: &mut Budget,
) -> Result<Result<Vec<DVec3>, Found>, Stop> {
    if leash.is_some_and(|leash| start.distance(goal) > leash) {
        return Ok(Err(Found::TooLong));
    }
    let Some(fraction) = view.passage.blocked_at(start, goal, budget)? else {
        return Ok(Ok(if start == goal { vec![start] } else { ends.to_vec() }));
    };
    let fits = |corner: &DVec3| leash.is_none_or(|leash| start.distance(*corner) + corner.distance(goal) <= leash);
    if let Some(corner) = bend::corner(view.passage, ends, fraction, budget)?.filter(fits) {
        return Ok(Ok(vec![start, corner, goal]));
    }
    Ok(match search(view, ends, leash, budget)? {
        Trail::Found(points) => Ok(tighten(points, view.passage, budget)?),
        Trail::StartShutIn(_) | Trail::GoalShutIn(_) => Err(Found::Unreachable),
        Trail::TooLong => Err(Found::TooLong),
    })
}

/// The point nearest `point` and within `snap` that `from` reaches. `nearest` is the answer if it reaches that.
pub(super) fn nearest_reachable(
    view: &mut View,
    from: DVec3,
    mut nearest: DVec3,
    (point, snap): (DVec3, &Snap),
    budget: &mut Budget,
) -> Result<Option<DVec3>, Stop> {
    let mut sealed = FxHashSet::default();
    let mut is_first = true;
    while !view.passage.is_clear(from, nearest, budget)? {
        let next = match search(view, [from, nearest], None, budget)? {
            Trail::Found(_) | Trail::TooLong => break,
            Trail::StartShutIn(front) => {
                return Ok(snap::nearest_among(
                    view,
                    front.visits.iter().map(|visit| &visit.cell),
                    point,
                    snap,
                    budget,
                )?);
            }
            Trail::GoalShutIn(front) if front.visits.is_empty() && !is_first => None,
            Trail::GoalShutIn(front) => {
                sealed.extend(front.places.into_keys());
                snap::nearest_cell(view, point, snap, &sealed, budget)?
            }
        };
        let Some(next) = next else { return Ok(None) };
        (nearest, is_first) = (next, false);
    }
    Ok(Some(nearest))
}
