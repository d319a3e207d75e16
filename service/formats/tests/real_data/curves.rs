//! The servers' `path.sev` files.

use glam::dvec3;
use waypost_engine::budget::Budget;
use waypost_engine::curve::{CurveBank, CurveId, Pacing, Ride, RideOptions};
use waypost_formats::curves::CurveFile;

fn bank(map: &str) -> CurveBank {
    let file = format!("perfect-world/{map}/path.sev");
    CurveFile::ServerPaths.read(&file, &crate::read(&file)).unwrap()
}

fn ride(bank: &CurveBank, object_id: i32, pacing: Pacing) -> Ride<'_> {
    let options = RideOptions { pacing, ..RideOptions::at_speed(8.0) };
    Ride::new(bank, CurveId::Object(object_id), options, &mut Budget::unlimited()).unwrap()
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn every_curve_is_ridden_and_those_with_nan_are_repaired() {
    for (map, curves, repaired) in [("world", 227, 0), ("a02", 5, 0), ("a27", 50, 39)] {
        let bank = bank(map);
        assert_eq!((bank.curves().len(), bank.damage().count()), (curves, 0), "{map}");
        assert_eq!(bank.curves().flatten().filter(|curve| curve.is_repaired).count(), repaired, "{map}");
        for curve in bank.curves().flatten() {
            let [original, even] =
                [Pacing::Original, Pacing::ConstantSpeed].map(|pacing| ride(&bank, curve.object_id, pacing));
            // The editor's estimate is a check on our own measure of the arc.
            let gap = (even.length() - original.length()).abs();
            assert!(gap <= 0.002 * original.length() + 0.05, "{map} {}: {gap}", curve.object_id);
            for ride in [original, even] {
                for time in (0..u64::from(ride.duration_ms()) + 100).step_by(100) {
                    let sample = ride.sample(time);
                    assert!(sample.position.is_finite() && sample.forward.is_normalized() && sample.up.is_normalized());
                }
            }
        }
    }
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn known_curves_have_their_start_length_and_duration() {
    for (map, object_id, start, length, duration_ms) in [
        ("world", 150_995_253, dvec3(-2708.759, 240.063, 3935.804), 357.608, 44699),
        ("a02", 394, dvec3(147.909, 218.772, -179.609), 236.150, 29517),
    ] {
        let bank = bank(map);
        let ride = ride(&bank, object_id, Pacing::Original);
        assert!(ride.sample(0).position.distance(start) < 0.002 && (ride.length() - length).abs() < 0.001);
        assert_eq!(ride.duration_ms(), duration_ms);
    }
}
