//! The rise and fall of the ground under a straight segment.

use glam::{DVec3, Vec3Swizzles};

use crate::budget::{Budget, Interrupted};
use crate::geometry::{lift, simplify_profile};
use crate::mesh::Mesh;
use crate::mesh::answer::waterline::Waterline;
use crate::mesh::plane::Course;
use crate::space::Location;

/// How far a swimmer may stray from the surface of a river that falls.
const LEVEL_TOLERANCE: f64 = 0.05;

/// A point on every detail edge that a segment crosses.
#[derive(Debug, Default)]
pub(crate) struct Profile {
    points: Vec<DVec3>,
    polygons: Vec<u32>,
    /// Distance along the segment and height, within one polygon.
    crossings: Vec<(f64, f64)>,
}

impl Profile {
    /// Surveys the ground from `from` to `to`, which passes through `polygons` in order.
    pub(crate) fn survey(
        &mut self,
        mesh: &Mesh,
        [from, to]: [Location; 2],
        polygons: impl Iterator<Item = u32>,
        budget: &mut Budget,
    ) -> Result<(), Interrupted> {
        let course = Course::new(from.point.xz(), to.point.xz());
        let tolerance = mesh.tolerance;
        self.points.clear();
        self.polygons.clear();
        self.push(from.point, from.node as u32);
        let mut last = (0.0, from.point.y);
        let mut last_polygon = None;
        let mut level = None;
        for polygon in polygons.filter(|&polygon| last_polygon.replace(polygon) != Some(polygon)) {
            budget.tick(2)?;
            // Level ground adds no point until it ends.
            if mesh.cells.is_level_at(polygon, last.1) {
                level = Some(polygon);
                continue;
            }
            let mut crossings = std::mem::take(&mut self.crossings);
            crossings.clear();
            crossings.extend(mesh.cells.triangles(polygon).filter_map(|t| span(&course, t, tolerance)).flatten());
            crossings.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            if let Some(&(distance, _)) = crossings.first()
                && let Some(level) = level.take()
                && distance > last.0 + tolerance
            {
                last.0 = distance;
                self.push(lift(course.at(distance), last.1), level);
            }
            for &(distance, height) in &crossings {
                // Two polygons can give one place two heights, and then the line has a step in it.
                let is_step = distance >= last.0 - tolerance && (height - last.1).abs() > mesh.surface_tolerance / 2.0;
                if distance > last.0 + tolerance || is_step {
                    last = (distance.max(last.0), height);
                    self.push(lift(course.at(last.0), height), polygon);
                }
            }
            self.crossings = crossings;
        }
        let repeats_end = last.0 >= course.length - tolerance && (last.1 - to.point.y).abs() <= mesh.surface_tolerance;
        if repeats_end && self.points.len() > 1 {
            self.points.pop();
            self.polygons.pop();
        }
        self.push(to.point, to.node as u32);
        Ok(())
    }

    fn push(&mut self, point: DVec3, polygon: u32) {
        self.points.push(point);
        self.polygons.push(polygon);
    }

    /// As [`Profile::simplified`], but deep water is crossed at its surface, with a point where that begins and ends.
    pub(crate) fn afloat(
        &self,
        waterline: Waterline,
        tolerance: f64,
        budget: &mut Budget,
    ) -> Result<Vec<Location>, Interrupted> {
        // Each with whether it is afloat.
        let mut line: Vec<(Location, bool)> = Vec::with_capacity(self.points.len() + 2);
        let mut before: Option<(Location, Option<f64>)> = None;
        for (&point, &polygon) in self.points.iter().zip(&self.polygons) {
            let (here, level) = (Location { point, node: polygon.into() }, waterline.level(point, polygon, budget)?);
            if let Some((last, last_level)) = before
                && let Some(level) = level.xor(last_level)
            {
                let share = (level - waterline.depth() - last.point.y) / (point.y - last.point.y);
                let edge = Location { point: last.point.lerp(point, share).with_y(level), ..here };
                line.extend((0.0..1.0).contains(&share).then_some((edge, true)));
            }
            line.push((Location { point: point.with_y(level.unwrap_or(point.y)), ..here }, level.is_some()));
            before = Some((here, level));
        }
        let mut kept = Vec::new();
        for stretch in line.chunk_by(|a, b| a.1 == b.1) {
            let points: Vec<_> = stretch.iter().map(|(at, _)| at.point).collect();
            let tolerance = if stretch[0].1 { tolerance.min(LEVEL_TOLERANCE) } else { tolerance };
            kept.extend(simplify_profile(&points, tolerance).into_iter().map(|index| stretch[index].0));
        }
        Ok(kept.split_off(1))
    }

    /// The points after the first that keep a line within `tolerance` of the ground.
    pub(crate) fn simplified(&self, tolerance: f64) -> impl Iterator<Item = Location> {
        let kept = simplify_profile(&self.points, tolerance).into_iter().skip(1);
        kept.map(|index| Location { point: self.points[index], node: self.polygons[index].into() })
    }
}

/// Where `course` enters and leaves a triangle, each as a distance and a height. `None` if it only brushes a corner.
#[inline]
fn span(course: &Course, triangle: [DVec3; 3], tolerance: f64) -> Option<[(f64, f64); 2]> {
    let sides = triangle.map(|corner| course.left_of(corner.xz()));
    if sides.iter().all(|&side| side > tolerance) || sides.iter().all(|&side| side < -tolerance) {
        return None;
    }
    let (mut enter, mut leave) = ((f64::INFINITY, 0.0), (f64::NEG_INFINITY, 0.0));
    for (a, b) in [(0, 1), (1, 2), (2, 0)] {
        let point = if sides[a].abs() <= tolerance {
            triangle[a]
        } else if sides[a] * sides[b] < 0.0 && sides[b].abs() > tolerance {
            triangle[a].lerp(triangle[b], sides[a] / (sides[a] - sides[b]))
        } else {
            continue;
        };
        let crossing = (course.along(point.xz()), point.y);
        enter = if crossing.0 < enter.0 { crossing } else { enter };
        leave = if crossing.0 > leave.0 { crossing } else { leave };
    }
    let from = enter.0.max(0.0);
    let to = leave.0.min(course.length);
    let slope = (leave.1 - enter.1) / (leave.0 - enter.0);
    (to - from > tolerance).then(|| [from, to].map(|distance| (distance, enter.1 + slope * (distance - enter.0))))
}
