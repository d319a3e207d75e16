//! Straight moves over the ground, and slides along walls.

use std::cell::RefCell;

use glam::{DVec2, Vec3Swizzles};

use super::ground::Ground;
use super::plane::Course;
use super::walker::{ANY_COST, Walker};
use crate::budget::{Budget, Interrupted};
use crate::geometry::lift;
use crate::space::{Location, Ray};

thread_local! {
    static WALKER: RefCell<Walker> = RefCell::default();
}

pub(super) fn cast(ground: &Ground, start: Location, goal: DVec2, budget: &mut Budget) -> Result<Ray, Interrupted> {
    let course = Course::new(start.point.xz(), goal);
    let lifted = |normal: DVec2| Some(lift(normal, 0.0));
    if course.length == 0.0 {
        return Ok(Ray { end: start, fraction: 1.0, normal: None });
    }
    let Some(from) = ground.spot_of(start) else {
        return Ok(Ray { end: start, fraction: 0.0, normal: lifted(-course.direction) });
    };
    let end = |cell, point| ground.location(ground.spot(cell, ground.nearest(cell, point)));
    WALKER.with_borrow_mut(|walker| {
        walker.start(from.cell);
        if let Some(visit) = walker.follow(ground, &course, ANY_COST, budget)? {
            return Ok(Ray { end: end(walker.cell(visit), goal), fraction: 1.0, normal: None });
        }
        let (cell, distance, normal) = walker.wall(ground, &course);
        Ok(Ray { end: end(cell, course.at(distance)), fraction: distance / course.length, normal: lifted(normal) })
    })
}

/// Goes straight until a wall is hit, and from there keeps moving to wherever is nearer `goal`.
pub(super) fn slide(
    ground: &Ground,
    start: Location,
    goal: DVec2,
    budget: &mut Budget,
) -> Result<Location, Interrupted> {
    let ray = cast(ground, start, goal, budget)?;
    let (Some(_), Some(hit)) = (ray.normal, ground.spot_of(ray.end)) else { return Ok(ray.end) };
    WALKER.with_borrow_mut(|walker| {
        let (mut cell, mut point) = (hit.cell, ground.nearest(hit.cell, goal));
        loop {
            budget.tick(4)?;
            let gap = point.distance(goal);
            let is_nearer = |cell| ground.nearest(cell, goal).distance(goal) < gap - 1e-9;
            walker.start(cell);
            let Some(visit) = walker.go_round(ground, 0, point, |portal| ground.walks(portal, ANY_COST), is_nearer)
            else {
                return Ok(ground.location(ground.spot(cell, point)));
            };
            cell = walker.cell(visit);
            point = ground.nearest(cell, goal);
        }
    })
}
