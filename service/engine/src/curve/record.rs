//! A curve as a file stores it, and the checks that it must pass.

use glam::{DVec3, Vec3};

use super::segment::{Bezier, Segment};

/// Stands for "none" where a record has a global id.
pub const NO_CURVE: i32 = -1;

/// Larger coordinates and lengths are damage. Below it, every answer is finite as an `f32`.
const MAX_MAGNITUDE: f32 = 1e9;

/// One curve of a file, not yet checked.
#[derive(Clone, Debug, PartialEq)]
pub struct CurveRecord {
    /// See [`super::CurveId::Object`].
    pub object_id: i32,
    /// See [`super::CurveId::Global`]. May be [`NO_CURVE`].
    pub global_id: i32,
    /// The curve that follows in a chain, or [`NO_CURVE`].
    pub next_global_id: i32,
    /// The rider's animation; empty for the default.
    pub action_name: String,
    /// What the segments join.
    pub points: Vec<CurvePoint>,
    /// In riding order. One need not start where the last ended.
    pub segments: Vec<SegmentRecord>,
}

/// An end of a segment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CurvePoint {
    /// Where it is.
    pub position: Vec3,
    /// The way a rider faces here, of any length. It need not be the tangent.
    pub direction: Vec3,
}

/// One cubic piece.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SegmentRecord {
    /// The indices of the points that it starts and ends at.
    pub ends: [u32; 2],
    /// The two inner control points, as positions.
    pub anchors: [Vec3; 2],
    /// The editor's estimate, which sets the original timing.
    pub length: f32,
}

impl CurveRecord {
    /// A smooth curve through `positions` that faces the way it goes, with no global id, chain or action.
    pub fn through(object_id: i32, positions: &[Vec3]) -> Self {
        let point = |(index, &position): (usize, &Vec3)| {
            let before = index.saturating_sub(1);
            let after = (index + 1).min(positions.len() - 1);
            CurvePoint { position, direction: (positions[after] - positions[before]) / (after - before).max(1) as f32 }
        };
        let points: Vec<_> = positions.iter().enumerate().map(point).collect();
        let segment = |(index, pair): (u32, &[CurvePoint])| {
            let (head, tail) = (pair[0], pair[1]);
            let anchors = [head.position + head.direction / 3.0, tail.position - tail.direction / 3.0];
            let bezier = Bezier::new([head.position, anchors[0], anchors[1], tail.position].map(DVec3::from));
            SegmentRecord { ends: [index, index + 1], anchors, length: bezier.length() as f32 }
        };
        let segments = (0..).zip(points.windows(2)).map(segment).collect();
        Self { object_id, global_id: NO_CURVE, next_global_id: NO_CURVE, action_name: String::new(), points, segments }
    }

    /// Works out anchors and lengths that are NaN, as the editor leaves them beside two equal points. Returns whether
    /// there were any. The positions are the author's, so a segment becomes straight between them.
    pub(super) fn repair(&mut self) -> bool {
        let mut is_repaired = false;
        for segment in &mut self.segments {
            let [Some(head), Some(tail)] = segment.ends.map(|end| self.points.get(end as usize)) else { continue };
            let (head, tail) = (head.position, tail.position);
            if segment.length.is_nan() || segment.anchors.iter().any(|anchor| anchor.is_nan()) {
                for (anchor, share) in segment.anchors.iter_mut().zip([1.0 / 3.0, 2.0 / 3.0]) {
                    *anchor = if anchor.is_nan() { head.lerp(tail, share) } else { *anchor };
                }
                let [first, second] = segment.anchors;
                segment.length = Bezier::new([head, first, second, tail].map(DVec3::from)).length() as f32;
                is_repaired = true;
            }
        }
        is_repaired
    }

    /// At least one segment, or what is wrong.
    pub(super) fn checked_segments(&self) -> Result<Box<[Segment]>, String> {
        match (&self.points[..], &self.segments[..]) {
            ([only], []) => {
                let standstill = SegmentRecord { ends: [0, 0], anchors: [only.position; 2], length: 0.0 };
                Ok(Box::new([self.check(&standstill)?]))
            }
            (_, []) => Err("it has no segments".to_owned()),
            (_, segments) => (segments.iter().enumerate())
                .map(|(index, segment)| self.check(segment).map_err(|cause| format!("segment {index}: {cause}")))
                .collect(),
        }
    }

    fn check(&self, segment: &SegmentRecord) -> Result<Segment, String> {
        let point = |index: u32| {
            let count = self.points.len();
            self.points.get(index as usize).ok_or_else(|| format!("it names point {} of {count}", index.cast_signed()))
        };
        let (head, tail) = (point(segment.ends[0])?, point(segment.ends[1])?);
        let controls = [head.position, segment.anchors[0], segment.anchors[1], tail.position];
        if let Some(value) =
            controls.iter().flat_map(Vec3::to_array).find(|v| !(-MAX_MAGNITUDE..=MAX_MAGNITUDE).contains(v))
        {
            return Err(format!("a control point has the coordinate {value:?}"));
        }
        if !(0.0..=MAX_MAGNITUDE).contains(&segment.length) {
            return Err(format!("its length is {:?}", segment.length));
        }
        Ok(Segment::new(controls.map(DVec3::from), [head.direction.into(), tail.direction.into()], segment.length))
    }
}
