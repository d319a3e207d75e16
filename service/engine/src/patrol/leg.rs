//! The line between two points of a route, measured so that any distance along it is found quickly.

use glam::DVec3;

use crate::query::Path;
use crate::space::{Surface, TravelMode};

/// A complete path.
#[derive(Debug)]
pub(super) struct Leg {
    /// Empty if the ends are the same.
    segments: Box<[Segment]>,
    end: DVec3,
    /// The distance that takes time, which leaves out teleports.
    pub(super) walked: f64,
    /// The length of the path, as a path query gives it.
    pub(super) length: f64,
}

#[derive(Debug)]
struct Segment {
    start: DVec3,
    /// A unit vector.
    direction: DVec3,
    /// The distance walked before it.
    offset: f64,
}

impl Leg {
    /// `None` if the path has no points.
    pub(super) fn new(path: &Path) -> Option<Self> {
        let end = *path.points.last()?;
        let is_teleport = |segment| {
            let link = path.links.binary_search_by_key(&segment, |link| link.segment);
            link.is_ok_and(|link| path.links[link].surface == Surface::Teleport)
        };
        let mut segments = Vec::new();
        let mut walked = 0.0;
        for (index, pair) in path.points.windows(2).enumerate() {
            let (direction, length) = (pair[1] - pair[0]).normalize_and_length();
            if length > 1e-9 && !is_teleport(index) {
                segments.push(Segment { start: pair[0], direction, offset: walked });
                walked += length;
            }
        }
        Some(Self { segments: segments.into(), end, walked, length: path.length })
    }

    /// The position after walking `distance`, and the way that the walker faces there unless it is not going
    /// anywhere. On the ground it stays upright.
    pub(super) fn at(&self, distance: f64, mode: TravelMode) -> (DVec3, Option<DVec3>) {
        let begun = self.segments.partition_point(|segment| segment.offset <= distance);
        let Some(Segment { start, direction, offset }) = self.segments[..begun].last() else { return (self.end, None) };
        let position = if distance < self.walked { start + direction * (distance - offset) } else { self.end };
        let forward = if mode.is_volume() { Some(*direction) } else { direction.with_y(0.0).try_normalize() };
        (position, forward)
    }

    pub(super) fn memory_bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&*self.segments)
    }
}
