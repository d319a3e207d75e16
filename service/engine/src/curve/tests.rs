use std::num::NonZeroU32;
use std::time::Instant;

use glam::{DVec3, Vec3, dvec3, vec3};
use rand::RngExt;

use super::*;
use crate::budget::Budget;
use crate::times::Times;

const PACINGS: [Pacing; 2] = [Pacing::Original, Pacing::ConstantSpeed];

/// A straight run along X, whose object id is its global id.
pub(crate) fn line(global_id: i32, next_global_id: i32, from: f32, to: f32) -> CurveRecord {
    CurveRecord { global_id, next_global_id, ..CurveRecord::through(global_id, &[Vec3::X * from, Vec3::X * to]) }
}

fn bends() -> CurveRecord {
    CurveRecord::through(1, &[Vec3::ZERO, vec3(20.0, 9.0, 4.0), vec3(22.0, 3.0, 30.0), vec3(-40.0, 0.0, 35.0)])
}

fn bank(records: impl IntoIterator<Item = CurveRecord>) -> CurveBank {
    CurveBank::new("navigate.dat", records)
}

fn ride(bank: &CurveBank, options: RideOptions) -> Result<Ride<'_>, CurveError> {
    Ride::new(bank, CurveId::Object(1), options, &mut Budget::unlimited())
}

fn at(speed: f64) -> RideOptions {
    RideOptions::at_speed(speed)
}

#[track_caller]
fn assert_near(found: DVec3, expected: DVec3) {
    assert!(found.distance(expected) < 1e-4, "{found} is not {expected}");
}

#[test]
fn each_segment_is_timed_by_its_stored_length_in_whole_milliseconds() {
    let mut record = bends();
    for (segment, length) in record.segments.iter_mut().zip([1.0079, 0.0, 2.0079]) {
        segment.length = length;
    }
    let bank = bank([record.clone()]);
    let ride = ride(&bank, at(8.0)).unwrap();
    assert_eq!(ride.duration_ms(), 125 + 250);
    assert!((ride.length() - 3.0158).abs() < 1e-5);
    // The boundary belongs to the later segment, and the one of no duration is skipped.
    assert_near(ride.sample(125).position, record.points[2].position.into());
    let [a, b] = record.segments[2].anchors;
    let middle = (record.points[2].position + 3.0 * (a + b) + record.points[3].position) / 8.0;
    assert_near(ride.sample(250).position, middle.into());
    assert_eq!([374, 375, u64::MAX].map(|time| ride.sample(time).finished), [false, true, true]);
    assert_near(ride.sample(u64::MAX).position, record.points[3].position.into());
}

#[test]
fn the_rider_turns_evenly_between_the_stored_directions() {
    let mut record = line(1, NO_CURVE, 0.0, 9.0);
    (record.points[0].direction, record.points[1].direction) = (Vec3::Z * 300.0, Vec3::Y * 380.0);
    let bank = bank([record]);
    let (sin, cos) = 30_f64.to_radians().sin_cos();
    let sample = ride(&bank, at(1.0)).unwrap().sample(3000);
    assert_near(sample.forward, dvec3(0.0, sin, cos));
    assert_near(sample.up, dvec3(0.0, cos, -sin));

    // The end faces straight up, and level flight keeps its heading there.
    let level = ride(&bank, RideOptions { level: true, ..at(1.0) }).unwrap();
    for time in [3000, 9000] {
        assert_near(level.sample(time).forward, DVec3::Z);
        assert_eq!(level.sample(time).up, DVec3::Y);
    }
}

#[test]
fn a_missing_direction_is_replaced_by_the_tangent() {
    let mut record = line(1, NO_CURVE, 5.0, 0.0);
    (record.points[0].direction, record.points[1].direction) = (Vec3::NAN, Vec3::ZERO);
    assert_near(ride(&bank([record]), at(1.0)).unwrap().sample(2000).forward, DVec3::NEG_X);
}

#[test]
fn a_reversed_ride_mirrors_the_forward_one_and_never_flips() {
    let bank = bank([bends()]);
    for pacing in PACINGS {
        let forwards = ride(&bank, RideOptions { pacing, ..at(50.0) }).unwrap();
        let backwards = ride(&bank, RideOptions { pacing, reverse: true, ..at(50.0) }).unwrap();
        let duration = u64::from(forwards.duration_ms());
        // Rounding the duration leaves up to half a millisecond between the two at constant speed.
        let tolerance = if pacing == Pacing::Original { 1e-9 } else { 0.026 };
        for time in 0..=duration {
            let (out, back) = (forwards.sample(time), backwards.sample(duration - time));
            assert!(out.position.distance(back.position) < tolerance, "{pacing:?} at {time}");
            assert!(out.forward.distance(-back.forward) < tolerance && out.up.distance(back.up) < tolerance);
        }
    }
}

#[test]
fn a_loop_is_exact_at_any_elapsed_time() {
    let bank = bank([line(1, NO_CURVE, 0.0, 10.0)]);
    for pacing in PACINGS {
        let ride = ride(&bank, RideOptions { looping: true, pacing, ..at(10.0) }).unwrap();
        for (time, x) in [(250, 2.5), (1000, 0.0), (u64::MAX, 6.15)] {
            assert_near(ride.sample(time).position, DVec3::X * x);
            assert!(!ride.sample(time).finished);
        }
    }
}

#[test]
fn constant_speed_covers_equal_distances_where_the_original_does_not() {
    let mut record = bends();
    record.segments[0].anchors = [Vec3::ZERO; 2];
    let bank = bank([record]);
    let errors = |pacing| {
        let ride = ride(&bank, RideOptions { pacing, ..at(10.0) }).unwrap();
        let step = |time| ride.sample(time).position.distance(ride.sample(time + 1).position);
        (0..u64::from(ride.duration_ms()) - 1).map(|time| (step(time) / 0.01 - 1.0).abs()).collect::<Vec<_>>()
    };
    // One step cuts the corner that the moved anchors leave.
    assert!(errors(Pacing::ConstantSpeed).iter().filter(|&&error| error > 0.002).count() <= 1);
    assert!(errors(Pacing::Original).iter().any(|&error| error > 0.5));
}

#[test]
fn a_chain_ends_at_a_repeated_or_unknown_id() {
    for last_next in [NO_CURVE, 1, -1002, 3, 77] {
        let bank = bank([line(1, -1002, 0.0, 1.0), line(-1002, 3, 1.0, 3.0), line(3, last_next, 3.0, 7.0)]);
        assert_eq!(ride(&bank, at(1.0)).unwrap().duration_ms(), 1000);
        let chain = ride(&bank, RideOptions { follow_chain: true, ..at(1.0) }).unwrap();
        assert_eq!((chain.duration_ms(), chain.curve().next_global_id), (7000, -1002));
        assert_near(chain.sample(5000).position, DVec3::X * 5.0);
        let back = ride(&bank, RideOptions { follow_chain: true, reverse: true, ..at(1.0) }).unwrap();
        assert_near(back.sample(1000).position, DVec3::X * 6.0);
    }
}

#[test]
fn a_curve_of_no_duration_is_finished_even_when_looping() {
    let spot = vec3(1.0, 2.0, 3.0);
    for (points, speed) in [(vec![spot], 1.0), (vec![spot; 3], 1e-300), (vec![Vec3::ZERO, spot], 1e300)] {
        let bank = bank([CurveRecord::through(1, &points)]);
        for pacing in PACINGS {
            let ride = ride(&bank, RideOptions { looping: true, pacing, ..at(speed) }).unwrap();
            assert_eq!((ride.duration_ms(), ride.sample(0).finished), (0, true));
            assert_near(ride.sample(5).position, spot.into());
        }
    }
}

#[test]
fn impossible_speeds_and_sample_counts_are_refused() {
    let bank = bank([bends()]);
    for speed in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert_eq!(ride(&bank, at(speed)).unwrap_err(), CurveError::BadSpeed);
    }
    for (pacing, speed) in PACINGS.into_iter().flat_map(|pacing| [(pacing, 1e-6), (pacing, 1e-320)]) {
        assert_eq!(ride(&bank, RideOptions { pacing, ..at(speed) }).unwrap_err(), CurveError::TooSlow);
    }
    let (ride, times) = (ride(&bank, at(8.0)).unwrap(), Times::Every(NonZeroU32::new(100).unwrap()));
    let samples = ride.samples(&times, 1000, &mut Budget::unlimited()).unwrap();
    assert_eq!(samples.iter().position(|sample| sample.finished), Some(samples.len() - 1));
    assert!(matches!(ride.samples(&times, 10, &mut Budget::unlimited()), Err(CurveError::TooManySamples(_))));
    let late = &mut Budget::unlimited().until(Instant::now());
    assert!(matches!(ride.samples(&times, 1000, late), Err(CurveError::Interrupted(_))));
}

#[test]
fn a_curve_whose_derived_values_are_nan_is_ridden_straight_between_its_points() {
    let mut record = line(1, NO_CURVE, 0.0, 6.0);
    record.segments[0] = SegmentRecord { anchors: [glam::Vec3::NAN; 2], length: f32::NAN, ..record.segments[0] };
    let bank = bank([record]);
    assert!(bank.get(CurveId::Global(1)).unwrap().is_repaired);
    assert_eq!(ride(&bank, at(2.0)).unwrap().duration_ms(), 3000);
}

#[test]
fn a_damaged_curve_is_refused_alone() {
    type Harm = fn(&mut CurveRecord);
    let harms: [(Harm, &str); 5] = [
        (|record| record.points[1].position.y = f32::NAN, "segment 0: a control point has the coordinate NaN"),
        (|record| record.points[0].position.x = 3e38, "segment 0: a control point has the coordinate 3e38"),
        (|record| record.segments[0].length = -1.0, "segment 0: its length is -1.0"),
        (|record| record.segments[0].ends[1] = u32::MAX, "segment 0: it names point -1 of 2"),
        (|record| record.segments.clear(), "it has no segments"),
    ];
    for (harm, cause) in harms {
        let mut second = line(2, NO_CURVE, 1.0, 2.0);
        harm(&mut second);
        let bank = bank([line(1, 2, 0.0, 1.0), second]);
        let expected = format!("navigate.dat: the curve with global id 2 and object id 2 is damaged: {cause}");
        assert_eq!(bank.get(CurveId::Global(2)).unwrap_err().to_string(), expected);
        assert_eq!(bank.damage().count(), 1);
        assert!(ride(&bank, at(1.0)).is_ok());
        assert_eq!(ride(&bank, RideOptions { follow_chain: true, ..at(1.0) }).unwrap_err().to_string(), expected);
    }
}

#[test]
fn the_first_curve_with_an_id_stays() {
    let named = |id, name: &str| CurveRecord { action_name: name.to_owned(), ..line(id, NO_CURVE, 0.0, 1.0) };
    let own = bank([named(5, "first"), named(5, "second"), bends()]);
    let combined = own.clone().or(&bank([named(5, "shared"), named(9, "shared")]));
    assert_eq!(combined.get(CurveId::Global(5)).unwrap().action_name, "first");
    assert_eq!(combined.get(CurveId::Global(9)).unwrap().action_name, "shared");
    assert!(combined.memory_bytes() > own.memory_bytes());
    let miss = |id| combined.get(id).unwrap_err().to_string();
    assert_eq!(miss(CurveId::Global(7)), "no curve has global id 7; did you mean 5 or 9?");
    assert_eq!(miss(CurveId::Global(NO_CURVE)), "no curve has global id -1; did you mean 5?");
}

#[test]
fn an_unreadable_file_is_blamed_only_for_ids_found_nowhere_else() {
    let combined = CurveBank::unreadable("a/navigate.dat".into(), "cut short".into()).or(&bank([bends()]));
    assert!(combined.get(CurveId::Object(1)).is_ok());
    assert_eq!(combined.get(CurveId::Global(-1001)).unwrap_err().to_string(), "a/navigate.dat: cut short");
}

#[test]
fn degenerate_curves_give_finite_poses_with_square_unit_axes() {
    let mut rng = crate::random::seeded(5);
    let mut pick = |choices: &[f32]| choices[rng.random_range(0..choices.len())];
    let mut ridden = 0;
    for _ in 0..3000 {
        let mut record = bends();
        let pairs = record.points.iter_mut().flat_map(|point| [&mut point.position, &mut point.direction]);
        for vector in pairs.chain(record.segments.iter_mut().flat_map(|segment| &mut segment.anchors)) {
            let scale = pick(&[0.0, 1e-40, 1e-6, 1.0, 1.0, 300.0, 1e9]);
            *vector = Vec3::from_array([(); 3].map(|()| pick(&[0.0, 0.0, 1.0, -1.0]))) * scale;
        }
        record.segments.iter_mut().for_each(|segment| segment.length = pick(&[0.0, 1e-40, 1.0, 1e9]));
        let [reverse, looping, level, constant] = [(); 4].map(|()| pick(&[0.0, 1.0]) > 0.0);
        let (speed, pacing) = (pick(&[1e-44, 1e-3, 8.0, 1e7, 3e38]).into(), PACINGS[usize::from(constant)]);
        let bank = bank([record]);
        let ride = match ride(&bank, RideOptions { reverse, looping, level, pacing, ..at(speed) }) {
            Err(CurveError::TooSlow) => continue,
            ride => ride.unwrap(),
        };
        ridden += 1;
        for time in (0..=8).map(|eighth| u64::from(ride.duration_ms()) * eighth / 8).chain([u64::MAX]) {
            let Sample { position, forward, up, .. } = ride.sample(time);
            assert!(position.as_vec3().is_finite() && forward.is_normalized() && up.is_normalized(), "{ride:?}");
            assert!(forward.dot(up).abs() < 1e-6 && up.y > -1e-5, "{ride:?}");
        }
    }
    assert!(ridden > 1000);
}
