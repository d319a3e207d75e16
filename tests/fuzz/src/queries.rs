//! Uses what a reader accepted, since damage that gets past a reader shows only then.

use glam::DVec3;
use waypost_engine::budget::Budget;
use waypost_engine::collision::Ignore;
use waypost_engine::curve::{CurveBank, CurveId, Pacing, Ride, RideOptions};
use waypost_engine::query::{PathQuery, PathShape, find_path};
use waypost_engine::space::{Filter, Space, TravelMode};
use waypost_formats::collision::CollisionMap;

const EXPANSIONS: u64 = 5000;

fn budget() -> Budget {
    Budget::new(EXPANSIONS, EXPANSIONS)
}

/// Answers cross the wire in single precision.
#[track_caller]
pub(crate) fn assert_finite(point: DVec3) {
    assert!(point.as_vec3().is_finite(), "{point} is not finite");
}

/// Asks for paths and rays between the space's own example points, before and after it is indexed.
pub(crate) fn explore(space: &dyn Space) {
    let Some((start, goal)) = space.example() else { return };
    let bounds = space.bounds();
    [start, goal, bounds.min, bounds.max].into_iter().for_each(assert_finite);

    let (snap, filter) = (space.default_snap(), Filter::default());
    let walk = |start, goal, shape| {
        let query = PathQuery { shape, allow_partial: true, ..PathQuery::new(start, goal, snap) };
        let path = find_path(space, &query, &filter, &mut budget()).expect("nothing interrupts it");
        assert!(path.length.is_finite(), "the length is {}", path.length);
        path.points.into_iter().for_each(assert_finite);
    };
    walk(start, goal, PathShape::Straight);
    space.build_index(usize::MAX, &mut budget()).expect("nothing interrupts it");
    let is_ground = space.abilities().mode == TravelMode::Ground;
    walk(goal, start, if is_ground { PathShape::Surface } else { PathShape::Straight });
    walk(start, bounds.max, PathShape::Smooth);

    let Ok(Some(from)) = space.snap(start, &snap, &filter, None, &mut budget()) else { return };
    for target in [goal, bounds.max] {
        let ray = space.raycast(from, target, &filter, &mut budget()).expect("nothing interrupts it");
        assert!((0.0..=1.0).contains(&ray.fraction), "the fraction is {}", ray.fraction);
        assert_finite(ray.end.point);
        assert_finite(ray.normal.unwrap_or_default());
    }
}

/// Rides the chains that begin at the objects which the seeds number.
pub(crate) fn ride(bank: &CurveBank) {
    for (object, pacing) in [(1, Pacing::Original), (1, Pacing::ConstantSpeed), (2, Pacing::Original)] {
        let options = RideOptions { follow_chain: true, pacing, ..RideOptions::at_speed(8.0) };
        let Ok(ride) = Ride::new(bank, CurveId::Object(object), options, &mut budget()) else { continue };
        for quarter in 0..=4 {
            let sample = ride.sample(u64::from(ride.duration_ms()) * quarter / 4);
            assert_finite(sample.position);
            assert!(sample.forward.is_normalized() && sample.up.is_normalized(), "{sample:?}");
        }
    }
}

/// Asks for sight lines and probes across a map's collision, and returns whether all of its files are sound.
pub(crate) fn look(CollisionMap { collision, damaged, .. }: &CollisionMap) -> bool {
    let budget = &mut Budget::unlimited();
    let bounds = collision.bounds();
    let corners = [bounds.min, bounds.max, bounds.min.midpoint(bounds.max), DVec3::ZERO, DVec3::ONE];
    let points = || corners.into_iter().filter(|point| point.abs().cmple(DVec3::splat(1e6)).all());
    for from in points() {
        if let Ok(probe) = collision.probe(from, budget) {
            let heights = [probe.ground, probe.ceiling, probe.pool.and_then(|pool| pool.level)];
            heights.into_iter().flatten().for_each(|height| assert_finite(DVec3::Y * height));
        }
        for hit in points().filter_map(|to| collision.first_hit(from, to, Ignore::default(), budget).ok()?) {
            assert_finite(hit.normal * hit.fraction);
        }
    }
    collision.read_all(budget).is_ok() && damaged.is_empty() && collision.damage().is_empty()
}
