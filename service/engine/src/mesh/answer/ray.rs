//! Straight moves over the ground, and slides along walls.

use std::cell::RefCell;

use glam::{DVec2, Vec3Swizzles};

use crate::budget::{Budget, Interrupted};
use crate::geometry::lift;
use crate::mesh::answer::walker::{ANY_COST, Walker};
use crate::mesh::plane::Course;
use crate::mesh::view::View;
use crate::space::{Location, Ray};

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
