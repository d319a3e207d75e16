//! A path, and how far along it an agent is.

use glam::DVec3;

use crate::geometry::rounded;

/// A path being flown. Distances are measured along it from its first point.
#[derive(Clone, Debug)]
pub(super) struct Course {
    /// At least two.
    points: Vec<DVec3>,
    /// The distance of each point along the path.
    distances: Vec<f64>,
    /// The agent's distance along the path.
    travelled: f64,
}

impl Course {
    /// At the start of `points`, of which there is at least one. They are rounded now as the wire will round them, so
    /// that the line flown is the same in every call.
    pub(super) fn new(points: Vec<DVec3>) -> Self {
        let mut points: Vec<_> = points.into_iter().map(rounded).collect();
        points.resize(points.len().max(2), points[0]);
        let mut distances = vec![0.0];
        for (index, pair) in points.windows(2).enumerate() {
            distances.push(distances[index] + pair[0].distance(pair[1]));
        }
        Self { points, distances, travelled: 0.0 }
    }

    /// At `position`, if that is on the first segment. `progress` refines it, as far as the two agree.
    pub(super) fn resume(points: Vec<DVec3>, position: DVec3, progress: f64) -> Option<Self> {
        let mut course = Self::new(points);
        let (from, to) = (course.points[0], course.points[1]);
        let rounding = from.abs().max(to.abs()).max_element().max(1.0) * 4.0 * f64::from(f32::EPSILON);
        let projected = (position - from).dot((to - from).normalize_or_zero());
        let candidates = [progress, projected].map(|distance| distance.clamp(0.0, course.distances[1]));
        course.travelled =
            candidates.into_iter().find(|&distance| course.at(distance).distance(position) <= rounding)?;
        Some(course)
    }

    /// The points from the start of the agent's segment on, and how far along that segment it is.
    pub(super) fn suspend(mut self) -> (Vec<DVec3>, f64) {
        let segment = self.segment(self.travelled);
        (self.points.split_off(segment), self.travelled - self.distances[segment])
    }

    pub(super) fn position(&self) -> DVec3 {
        self.at(self.travelled)
    }

    pub(super) fn end(&self) -> DVec3 {
        self.points[self.points.len() - 1]
    }

    pub(super) fn remaining(&self) -> f64 {
        (self.distances[self.distances.len() - 1] - self.travelled).max(0.0)
    }

    /// The point `distance` further on, or the end.
    pub(super) fn ahead(&self, distance: f64) -> DVec3 {
        self.at(self.travelled + distance)
    }

    pub(super) fn advance(&mut self, distance: f64) {
        self.travelled += distance;
    }

    pub(super) fn points(&self) -> &[DVec3] {
        &self.points
    }

    /// The agent's position, and the points after it.
    pub(super) fn rest(&self) -> Vec<DVec3> {
        [&[self.position()], &self.points[self.segment(self.travelled) + 1..]].concat()
    }

    fn segment(&self, distance: f64) -> usize {
        self.distances[1..self.points.len() - 1].partition_point(|&start| start <= distance)
    }

    fn at(&self, distance: f64) -> DVec3 {
        let segment = self.segment(distance);
        let start = self.distances[segment];
        let end = self.distances[segment + 1];
        if distance >= end {
            return self.points[segment + 1];
        }
        self.points[segment].lerp(self.points[segment + 1], (distance - start) / (end - start))
    }
}
