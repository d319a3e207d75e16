use glam::{Vec3, dvec3, vec3};
use rand::RngExt;
use waypost_engine::budget::Budget;
use waypost_engine::curve::{CurveId, Pacing, Ride, RideOptions};

use super::*;
use crate::testing::words;

/// A file of one straight curve, 16 long, laid out word by word. `head` is the record up to its point count.
fn file(version: i32, head: &[&[u8]]) -> Vec<u8> {
    let floats = |floats: &[f32]| floats.iter().flat_map(|float| float.to_le_bytes()).collect::<Vec<_>>();
    let points = floats(&[0.0, 5.0, 0.0, 300.0, 0.0, 0.0, 16.0, 5.0, 0.0, 300.0, 0.0, 0.0]);
    let segment = [floats(&[4.0, 5.0, 0.0, 8.0, 5.0, 0.0]), words(&[0, 1]), floats(&[16.0])].concat();
    [words(&[version, 1]), head.concat(), words(&[2]), points, words(&[1]), segment].concat()
}

const IDS: &[u8] = b"\x09\0\0\0\x17\xFC\xFF\xFF\x04\0\0\0";

fn sample() -> Vec<CurveRecord> {
    let bends = CurveRecord::through(1, &[Vec3::ZERO, vec3(9.0, 2.0, 0.0), vec3(9.0, 4.0, 20.0)]);
    let first = CurveRecord { global_id: -1001, next_global_id: -1002, action_name: "飞行".into(), ..bends.clone() };
    vec![first, CurveRecord { object_id: 2, global_id: -1002, ..bends }]
}

#[test]
fn every_record_version_is_read_with_or_without_the_prefix() {
    let cases = [
        (CurveFile::Navigate, file(1, &[b"\x01\0\0\0", &IDS[..4]]), NO_CURVE, NO_CURVE, ""),
        (CurveFile::Navigate, file(1, &[b"\x02\0\0\0", IDS]), -1001, 4, ""),
        (CurveFile::Navigate, file(3, &[b"\x03\0\0\0", IDS, b"\x04\0\0\0\xB7\xC9\xD0\xD0"]), -1001, 4, "飞行"),
        (CurveFile::ServerPaths, file(1, &[b"\x03\0\0\0", IDS]), -1001, 4, ""),
    ];
    for (layout, bytes, global_id, next, name) in cases {
        for bytes in [[b"MOXB", &bytes[..]].concat(), bytes] {
            let bank = layout.read("curves", &bytes).unwrap();
            let options = RideOptions::at_speed(8.0);
            let ride = Ride::new(&bank, CurveId::Object(9), options, &mut Budget::unlimited()).unwrap();
            let curve = ride.curve();
            assert_eq!((curve.global_id, curve.next_global_id, &*curve.action_name), (global_id, next, name));
            assert_eq!((ride.duration_ms(), ride.sample(1000).position), (2000, dvec3(6.5, 5.0, 0.0)));
        }
    }
}

#[test]
fn what_is_written_is_read_back() {
    let mut records = sample();
    for name in ["NAVIGATE.dat", "Path.sev"] {
        let layout = CurveFile::named(name).unwrap();
        assert_eq!(layout.records(name, &layout.write(&records)).unwrap(), records);
        records[0].action_name.clear();
    }
}

#[test]
fn unknown_versions_and_wrong_counts_are_refused_by_name() {
    let refusal = |bytes: &[u8]| CurveFile::ServerPaths.read("a/path.sev", bytes).unwrap_err().to_string();
    assert_eq!(refusal(&file(2, &[b"\x03\0\0\0", IDS])), "a/path.sev: version 2 is not supported; only 1 is");
    assert!(refusal(&file(1, &[b"\x05\0\0\0", IDS])).starts_with("a/path.sev: curve 1: record version 5 is not"));
    for count in [0, 1, 3, u32::MAX] {
        let mut bytes = CurveFile::ServerPaths.write(&sample());
        bytes[4..8].copy_from_slice(&count.to_le_bytes());
        assert!(refusal(&bytes).contains("damaged"), "{count}");
    }
    refusal(&CurveFile::Navigate.write(&sample()));
}

#[test]
fn a_damaged_file_is_refused_or_rides_finitely() {
    let whole = CurveFile::Navigate.write(&sample());
    assert!((0..whole.len()).all(|size| CurveFile::Navigate.read("cut", &whole[..size]).is_err()));
    let mut rng = waypost_engine::random::seeded(3);
    let mut ridden = 0;
    for round in 0..3000 {
        let mut bytes = whole.clone();
        for _ in 0..3 {
            bytes[rng.random_range(0..whole.len())] = rng.random();
        }
        let Ok(bank) = CurveFile::Navigate.read("flipped", &bytes) else { continue };
        let pacing = [Pacing::Original, Pacing::ConstantSpeed][round % 2];
        let options = RideOptions { follow_chain: true, pacing, ..RideOptions::at_speed(8.0) };
        if let Ok(ride) = Ride::new(&bank, CurveId::Global(-1001), options, &mut Budget::unlimited()) {
            let sample = ride.sample(rng.random_range(0..=u64::from(ride.duration_ms())));
            assert!(sample.position.is_finite() && sample.forward.is_normalized() && sample.up.is_normalized());
            ridden += 1;
        }
    }
    assert!(ridden > 500);
}
