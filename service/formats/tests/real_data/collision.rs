//! Real terrain, models and zones, against answers that were found by brute force.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DVec3, dvec3};
use waypost_engine::budget::Budget;
use waypost_engine::collision::{Collision, Ignore};
use waypost_engine::frame::{Frame, GameVec};
use waypost_formats::folder::Folder;
use waypost_formats::{eqemu, vmap};
use waypost_test_support::read_folder;

use crate::{data, read};

const TOLERANCE: f64 = 0.02;

fn open(name: &str) -> (Collision, Frame) {
    let (map, frame) = if name.parse::<u32>().is_ok() {
        let own = |folder: &str| -> Arc<dyn Folder> {
            Arc::new(read_folder(&data(folder), |file| file.starts_with(&format!("{name:0>3}"))))
        };
        let models = Arc::new(read_folder(&data("wow/vmaps"), |file| file.ends_with(".vmo")));
        (
            vmap::read(
                &vmap::Files { terrain: own("wow/maps"), spawns: own("wow/vmaps"), models, library: Arc::default() },
                false,
            ),
            Frame::ZUp,
        )
    } else {
        let water = std::fs::read(data(&format!("eqemu/water/{name}.wtr"))).ok();
        let solids = eqemu::read_map(name, &read(&format!("eqemu/base/{name}.map")));
        (eqemu::join(Some(solids), water.map(|bytes| eqemu::read_water(name, &bytes))), Frame::ZUpMirrored)
    };
    assert_eq!(map.damaged, []);
    (map.collision, frame)
}

/// Each row's points, and its fields by name.
fn rows(table: &str, frame: Frame) -> Vec<(Vec<DVec3>, HashMap<String, String>)> {
    let text = String::from_utf8(read(&format!("../cases/collision/{table}.tsv"))).unwrap();
    let (header, rows) = text.trim_start_matches("# ").split_once('\n').unwrap();
    let row = |line: &str| {
        let numbers: Vec<f64> = line.split('\t').map(|field| field.parse().unwrap_or(f64::NAN)).collect();
        let points = numbers.as_chunks().0.iter().map(|&[x, y, z]| frame.to_engine(GameVec(dvec3(x, y, z))));
        (points.collect(), header.split('\t').map(str::to_owned).zip(line.split('\t').map(str::to_owned)).collect())
    };
    let rows: Vec<_> = rows.lines().map(row).collect();
    assert!(rows.len() >= 50, "{table}");
    rows
}

#[track_caller]
fn assert_same(found: Option<f64>, expected: Option<f64>, point: DVec3) {
    assert!(
        (found.unwrap_or(1e9) - expected.unwrap_or(1e9)).abs() <= TOLERANCE,
        "at {point}: {found:?}, not {expected:?}"
    );
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn first_hits_and_grounds_are_the_known_ones() {
    let budget = &mut Budget::unlimited();
    for name in ["0", "389", "gfaydark", "najena", "poknowledge"] {
        let (collision, frame) = open(name);
        for (ends, fields) in rows(&format!("sight-{name}"), frame) {
            let hit = collision.first_hit(ends[0], ends[1], Ignore::default(), budget).unwrap();
            let reach = |fraction: Option<f64>| Some(fraction.unwrap_or(1.0) * ends[0].distance(ends[1]));
            assert_same(reach(hit.map(|hit| hit.fraction)), reach(fields["fraction"].parse().ok()), ends[0]);
        }
        for (points, fields) in rows(&format!("ground-{name}"), frame) {
            assert_same(collision.probe(points[0], budget).unwrap().ground, fields["height"].parse().ok(), points[0]);
        }
    }
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn liquids_are_the_known_ones() {
    for name in ["0", "389", "najena", "poknowledge"] {
        let (collision, frame) = open(name);
        for (points, fields) in rows(&format!("liquid-{name}"), frame) {
            let pool = collision.probe(points[0], &mut Budget::unlimited()).unwrap().pool;
            let kind = pool.map_or("none".to_owned(), |pool| format!("{:?}", pool.liquid).to_lowercase());
            assert_eq!(
                kind,
                fields["kind"].replace("ocean", "water").replace("magma", "lava"),
                "{name} at {}",
                points[0]
            );
            assert_same(
                pool.and_then(|pool| pool.level),
                fields.get("level").and_then(|level| level.parse().ok()),
                points[0],
            );
        }
    }
}
