//! Finds the points and legs of a route that cannot be walked.

use std::sync::Arc;

use glam::DVec3;

use super::course::{MESH_ERROR, Place};
use super::site::FLOOR_GAP;
use super::{Course, Order, Route, Site};
use crate::budget::{Budget, Interrupted, Stop, unless_exhausted};
use crate::frame::GameVec;
use crate::geometry::plan_distance;
use crate::query::PathOutcome;
use crate::space::Location;

/// A snap that moves a point further than this did more than keep it off an edge.
const EDGE_MARGIN: f64 = 0.01;

/// What was found at a point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PointStatus {
    /// Nothing is wrong with it.
    Fine,
    /// It is off the map, but near enough to be moved onto it. The route can still be walked.
    BesideMap,
    /// Nothing usable is near it, at any height.
    OffMap,
    /// Its height misses every floor, or picks one that its neighbours are not on.
    WrongFloor {
        /// The same place on the floor that was probably meant.
        likely: GameVec,
    },
    /// The budget ran out.
    Unchecked,
}

/// One point of a checked route.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PointReport {
    /// As in the route.
    pub number: i64,
    /// What was found.
    pub status: PointStatus,
    /// Where it was moved to, and how far, if it is on the map. A placeholder height is no part of the distance.
    pub snapped: Option<(GameVec, f64)>,
}

/// One leg of a checked route.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LegReport {
    /// Where it starts.
    pub from_number: i64,
    /// Where it ends.
    pub to_number: i64,
    /// How the search ended.
    pub outcome: PathOutcome,
    /// The 3D length, or 0 if there is no path.
    pub length: f64,
}

/// Every point and leg of a route.
#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    /// In the route's order.
    pub points: Vec<PointReport>,
    /// In walking order.
    pub legs: Vec<LegReport>,
    /// Whether it lies on water, and so is taken as straight legs at its own heights.
    pub is_afloat: bool,
}

impl Report {
    /// Whether the route can be walked as it was meant.
    pub fn is_ok(&self) -> bool {
        self.points.iter().all(|point| matches!(point.status, PointStatus::Fine | PointStatus::BesideMap))
            && self.legs.iter().all(|leg| leg.outcome == PathOutcome::Complete)
    }
}

/// Checks every point of `route`, and every leg that its order needs.
pub fn check(route: &Arc<Route>, site: &Site, budget: &mut Budget) -> Result<Report, Interrupted> {
    let course = Course::new(Arc::clone(route), site, budget)?;
    let points = route.points();

    let mut legs = Vec::new();
    let mut on_failed_leg = vec![false; points.len()];
    for (from, to) in route.legs() {
        let leg = course.leg((from, to), site, budget)?;
        let (outcome, length) = leg.map_or_else(|outcome| (outcome, 0.0), |leg| (PathOutcome::Complete, leg.length));
        if outcome == PathOutcome::Unreachable {
            (on_failed_leg[from], on_failed_leg[to]) = (true, true);
        }
        legs.push(LegReport { from_number: points[from].number, to_number: points[to].number, outcome, length });
    }

    let mut reports = Vec::with_capacity(points.len());
    for (index, point) in points.iter().enumerate() {
        budget.start_query();
        budget.tick(1)?;
        let status = unless_exhausted(judge(&course, index, on_failed_leg[index], site, budget))?;
        let status = status.unwrap_or(PointStatus::Unchecked);
        let snapped = course.places[index].location().map(|location| {
            let moved = location.point - site.frame.to_engine(point.position);
            (site.frame.to_game(location.point), if point.height_known { moved } else { moved.with_y(0.0) }.length())
        });
        reports.push(PointReport { number: point.number, status, snapped });
    }
    Ok(Report { points: reports, legs, is_afloat: course.is_afloat })
}

fn judge(
    course: &Course,
    index: usize,
    on_failed_leg: bool,
    site: &Site,
    budget: &mut Budget,
) -> Result<PointStatus, Stop> {
    let on_ground = !site.mode().is_volume();
    let wrong_floor = |likely| PointStatus::WrongFloor { likely: site.frame.to_game(likely) };
    let position = site.frame.to_engine(course.route.points()[index].position);
    let sound = |here: Location, budget: &mut Budget| {
        let moved = if on_ground { plan_distance(here.point, position) } else { here.point.distance(position) };
        // Where the mesh is too high or too low, a snap prefers a place beside the point to the floor at it.
        let is_its_floor = |height: &f64| (moved..MESH_ERROR.height).contains(&(height - position.y).abs());
        let is_fine = moved <= EDGE_MARGIN
            || (site.space.heights(position).iter().any(is_its_floor) && site.stands_on_solid(position, budget)?);
        Ok::<_, Interrupted>(if is_fine { PointStatus::Fine } else { PointStatus::BesideMap })
    };
    Ok(match course.places[index] {
        _ if course.is_afloat => PointStatus::Fine,
        Place::Unknown => PointStatus::Unchecked,
        // Its height is right, so the mesh has a hole.
        Place::OffMap if site.stands_on_solid(position, budget)? => PointStatus::OffMap,
        Place::OffMap if on_ground => {
            site.any_floor(position, None, budget)?.map_or(PointStatus::OffMap, |floor| wrong_floor(floor.point))
        }
        Place::OffMap => PointStatus::OffMap,
        Place::On(here)
            if on_ground && site.space.heights(here.point).len() > 1 && !site.stands_on_solid(position, budget)? =>
        {
            let neighbours = neighbours(course, index);
            match floor_of_neighbours(here.point, &neighbours, on_failed_leg, site, budget)? {
                Some(likely) => wrong_floor(likely),
                None => sound(here, budget)?,
            }
        }
        Place::On(here) => sound(here, budget)?,
    })
}

/// The points on the map that come just before and after one.
fn neighbours(course: &Course, index: usize) -> Vec<Location> {
    let count = course.places.len();
    let wraps = course.route.order() == Order::Loop && count > 2;
    let before = index.checked_sub(1).or(wraps.then_some(count - 1));
    let after = Some(index + 1).filter(|&after| after < count).or(wraps.then_some(0));
    before.into_iter().chain(after).filter_map(|neighbour| course.places[neighbour].location()).collect()
}

/// Another floor at `here` that all of its neighbours lead to.
///
/// A point that cannot be walked to or from only has to be reachable there. For one that can, a route may well mean
/// to climb, so both neighbours must arrive on the other floor by walking straight at it.
fn floor_of_neighbours(
    here: DVec3,
    neighbours: &[Location],
    on_failed_leg: bool,
    site: &Site,
    budget: &mut Budget,
) -> Result<Option<DVec3>, Stop> {
    if !on_failed_leg && neighbours.len() < 2 {
        return Ok(None);
    }
    let mut agreed: Option<DVec3> = None;
    for &neighbour in neighbours {
        let floor = if on_failed_leg {
            site.any_floor(here, Some(neighbour), budget)?.map(|floor| floor.point)
        } else {
            site.straight_to(neighbour, here, budget)?
        };
        let Some(floor) = floor else { return Ok(None) };
        let is_level_with = |other: DVec3| (floor.y - other.y).abs() < FLOOR_GAP;
        if is_level_with(here) || !agreed.is_none_or(is_level_with) {
            return Ok(None);
        }
        agreed = Some(floor);
    }
    Ok(agreed)
}
