//! Straight moves over the ground, and slides along walls.

use std::cell::RefCell;

use glam::{DVec2, Vec3Swizzles};

use crate::budget::{Budget, Interrupted};
use crate::geometry::lift;
use crate::mesh::answer::walker::{ANY_COST, Walker};
use crate::mesh::plane::Course;
use crate::mesh::view::View;
use crate::space::{Filter, Location, Ray, Surface};

thread_local! {
    static WALKER: RefCell<Walker> = RefCell::default();
}

pub(crate) fn cast(view: &View, start: Location, goal: DVec2, budget: &mut Budget) -> Result<Ray, Interrupted> {
    let course = Course::new(start.point.xz(), goal);
    let lifted = |normal: DVec2| Some(lift(normal, 0.0));
    if course.length == 0.0 {
        return Ok(Ray { end: start, fraction: 1.0, normal: None });
    }
    let Some(from) = view.spot_of(start) else {
        return Ok(Ray { end: start, fraction: 0.0, normal: lifted(-course.direction) });
    };
    let end = |cell, point| view.location(view.spot(cell, view.nearest(cell, point)));
    WALKER.with_borrow_mut(|walker| {
        walker.start(from.cell);
        if let Some(visit) = walker.follow(view, &course, ANY_COST, budget)? {
            return Ok(Ray { end: end(walker.cell(visit), goal), fraction: 1.0, normal: None });
        }
        let (cell, distance, normal) = walker.wall(view, &course);
        Ok(Ray { end: end(cell, course.at(distance)), fraction: distance / course.length, normal: lifted(normal) })
    })
}

/// The surfaces along a segment that can be walked, each with the point at which it ends.
pub(crate) fn surfaces(
    view: &View,
    [from, to]: [Location; 2],
    filter: &Filter,
    budget: &mut Budget,
) -> Result<Vec<(Surface, Location)>, Interrupted> {
    let course = Course::new(from.point.xz(), to.point.xz());
    let surface_of = |cell| view.mesh.cells.area_type(cell).surface;
    let mut portals = Vec::new();
    WALKER.with_borrow_mut(|walker| {
        walker.start(from.node as u32);
        let arrival = if course.length > 0.0 { walker.follow(view, &course, ANY_COST, budget)? } else { None };
        arrival.inspect(|&visit| walker.write_way(visit, &mut portals));
        Ok(())
    })?;

    // Each cell with the distance at which it is left. Those that are only grazed do not count.
    let exits = portals.iter().map(|portal| {
        let (left, right) = view.ends(portal);
        let share = course.left_of(left) / (course.left_of(left) - course.left_of(right));
        course.along(left.lerp(right, if share.is_finite() { share.clamp(0.0, 1.0) } else { 0.0 })).min(course.length)
    });
    let cells = std::iter::once(from.node as u32).chain(portals.iter().map(|portal| portal.to));
    let mut stretches: Vec<(u32, f64)> = Vec::new();
    for (cell, exit) in cells.zip(exits.chain([course.length])) {
        if exit > stretches.last().map_or(0.0, |last| last.1) + 2.0 * view.mesh.tolerance {
            stretches.pop_if(|last| surface_of(last.0) == surface_of(cell));
            stretches.push((cell, exit));
        }
    }
    let last = stretches.pop().map_or(from.node as u32, |(cell, _)| cell);
    let change = |(cell, exit): (u32, f64)| {
        // The segment is known to keep out of obstacles, and a point on the ground under it may not.
        let point = match filter.has_obstacles() {
            true => from.point.lerp(to.point, exit / course.length),
            false => view.spot(cell, course.at(exit)).point,
        };
        (surface_of(cell), Location { point, node: cell.into() })
    };
    Ok(stretches.into_iter().map(change).chain([(surface_of(last), to)]).collect())
}

/// Goes straight until a wall is hit, and from there keeps moving to wherever is nearer `goal`.
pub(crate) fn slide(view: &View, start: Location, goal: DVec2, budget: &mut Budget) -> Result<Location, Interrupted> {
    let ray = cast(view, start, goal, budget)?;
    let (Some(_), Some(hit)) = (ray.normal, view.spot_of(ray.end)) else { return Ok(ray.end) };
    WALKER.with_borrow_mut(|walker| {
        let mut cell = hit.cell;
        let mut point = view.nearest(hit.cell, goal);
        loop {
            budget.tick(4)?;
            let gap = point.distance(goal);
            let is_nearer = |cell| view.nearest(cell, goal).distance(goal) < gap - 1e-9;
            walker.start(cell);
            let Some(visit) = walker.go_round(view, 0, point, |portal| view.walks(portal, ANY_COST), is_nearer) else {
                return Ok(view.location(view.spot(cell, point)));
            };
            cell = walker.cell(visit);
            point = view.nearest(cell, goal);
        }
    })
}
