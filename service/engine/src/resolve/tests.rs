use std::time::Instant;

use glam::{DVec3, dvec3};
use rand::RngExt;

use super::*;
use crate::budget::{Budget, Interrupted};
use crate::curve::tests::line;
use crate::curve::{CurveBank, CurveError, NO_CURVE};
use crate::frame::{Frame, GameVec};
use crate::query::{PathOutcome, PathQuery};
use crate::space::Snap;

fn at(x: f64, y: f64, z: f64) -> GameVec {
    GameVec(dvec3(x, y, z))
}

/// Tables from lines of `key map x y z`, and task records.
fn tables(rows: &str, records: &[(u32, [i16; 3])]) -> Tables {
    let mut tables = Tables { task_npcs: records.iter().copied().collect(), ..Tables::default() };
    for row in rows.lines() {
        let fields: Vec<_> = row.split_whitespace().collect();
        let [x, y, z] = [2, 3, 4].map(|index| fields[index].parse().unwrap());
        tables.coordinates.push(Key::from_text(fields[0]), fields[1], at(x, y, z));
    }
    tables
}

fn find<'a>(tables: &'a Tables, lookup: Lookup<'a>) -> Resolution<'a> {
    resolve(&[tables], &lookup, &mut Budget::unlimited()).unwrap()
}

fn id(id: u32) -> Lookup<'static> {
    Lookup::new(Key::Id(id))
}

fn sources(resolution: &Resolution) -> Vec<Source> {
    resolution.candidates.iter().map(|candidate| candidate.source).collect()
}

fn region(kind: RegionKind, map: &str, x: f64) -> TaskRegion<'_> {
    TaskRegion { kind, min: at(x - 5.0, 200.0, 30.0), max: at(x + 5.0, 220.0, 50.0), map }
}

#[test]
fn sources_are_asked_in_the_default_or_the_given_order() {
    use Source::{CoordData, LiveObject as Live, LiveTemplate, TaskNpc, TaskRegion as Region};
    let tables = tables("7 world 4 4 4", &[(7, [3, 3, 3])]);
    let live_objects = &[
        LiveObject { id: 8, template_id: 7, position: at(2.0, 2.0, 2.0) },
        LiveObject { id: 7, template_id: 9, position: at(1.0, 1.0, 1.0) },
    ];
    let lookup = Lookup { map: "world", live_objects, task_regions: &[region(RegionKind::Reach, "", 5.0)], ..id(7) };
    let all = find(&tables, lookup);
    assert_eq!(sources(&all), [Live, LiveTemplate, TaskNpc, CoordData, Region]);
    assert!(
        all.candidates.iter().zip(1..).all(|(found, x)| found.position.0.x == f64::from(x) && found.map == "world")
    );
    assert_eq!(all.candidates[4].position, at(5.0, 210.0, 40.0));
    assert_eq!(all.best, Some(all.candidates[0]));

    let order = &[CoordData, TaskNpc, CoordData];
    assert_eq!(sources(&find(&tables, Lookup { order, ..lookup })), [CoordData, TaskNpc]);
    assert_eq!(sources(&find(&tables, Lookup { max_candidates: 2, ..lookup })), [Live, LiveTemplate]);
    let none = find(&tables, Lookup { max_candidates: 0, ..lookup });
    assert_eq!((none.best, none.candidates.len()), (all.best, 0));
    assert_eq!(find(&tables, id(8)), Resolution { best: None, candidates: Vec::new() });
}

#[test]
fn ids_match_signed_unsigned_or_as_text_but_an_unset_one_never_does() {
    let tables = tables("-2147483357 world 1 1 1", &[]);
    let live_objects = &[LiveObject { id: 0x8000_0123, template_id: 0, position: at(4.0, 5.0, 6.0) }];
    for key in [Key::from_id(0x8000_0123 - (1 << 32)), Key::from_id(0x8000_0123), Key::from_text("2147483939")] {
        let found = find(&tables, Lookup { live_objects, ..Lookup::new(key) });
        assert_eq!(sources(&found), [Source::LiveObject, Source::CoordData]);
    }
    assert_eq!(find(&tables, Lookup { live_objects, ..id(0) }).best, None);
}

#[test]
fn rows_rank_by_map_then_distance_then_file_order() {
    let mut rng = crate::random::seeded(2);
    for _ in 0..300 {
        let mut point = || GameVec(DVec3::from_array([(); 3].map(|()| rng.random_range(-3..3).into())));
        let (origin, positions) = (point(), [(); 90].map(|()| point()));
        let mut rows: Vec<_> = positions.map(|position| (["a", "A", "b"][rng.random_range(0..3)], position)).into();
        rows.truncate(rng.random_range(0..90));
        let mut folders = [Tables::default(), Tables::default()];
        for (index, &(map, position)) in rows.iter().enumerate() {
            folders[usize::from(index >= 50)].coordinates.push(Key::Id(1), map, position);
        }
        let (map, origin) = (["", "a", "c"][rng.random_range(0..3)], rng.random_bool(0.7).then_some(origin));
        let lookup = Lookup { map, origin, max_candidates: rng.random_range(1..30), ..id(1) };
        let found = resolve(&folders.each_ref(), &lookup, &mut Budget::unlimited()).unwrap().candidates;

        let (mut expected, others): (Vec<_>, _) =
            rows.into_iter().partition(|row| map.is_empty() || row.0.to_lowercase() == map);
        expected.sort_by_key(|row| origin.map(|origin| origin.0.distance_squared(row.1.0) as i64));
        expected.extend(others);
        expected.truncate(lookup.max_candidates);
        assert_eq!(found.iter().map(|found| (found.map, found.position)).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_name_matches_in_any_case_and_an_old_entrance_is_on_the_main_map() {
    let tables = Tables { main_map: Some("keep".into()), ..tables("Cave isle 1 1 1\ncave CAVE 2 2 2", &[]) };
    for name in ["cave", "CAVE"] {
        let found = find(&tables, Lookup { map: "keep", ..Lookup::new(Key::Name(name)) });
        let places: Vec<_> = found.candidates.iter().map(|found| (found.map, found.position.0.x)).collect();
        assert_eq!(places, [("keep", 2.0), ("isle", 1.0)]);
    }
}

#[test]
fn the_rows_on_a_map_are_listed_by_key() {
    let tables = tables("a02 a02 1 0 0\n30 world 2 0 0\n4 World 3 0 0\n4 a02 4 0 0\n4 world 5 0 0", &[]);
    let listed = |map| tables.coordinates.on_map(map).map(|(key, at)| format!("{key}:{}", at.0.x)).collect::<Vec<_>>();
    assert_eq!(listed("world"), ["4:3", "4:5", "30:2", "a02:1"]);
    assert_eq!(listed("A02"), ["4:4"]);
}

#[test]
fn regions_rank_by_map_then_distance_then_kind() {
    use RegionKind::{Delivery, Enter, Leave};
    let task_regions = &[region(Leave, "a", 1.0), region(Delivery, "b", 2.0), region(Enter, "a", 3.0)];
    let tables = Tables::default();
    for (origin, expected) in [(None, [3.0, 1.0, 2.0]), (Some(at(0.0, 0.0, 0.0)), [1.0, 3.0, 2.0])] {
        let found = find(&tables, Lookup { map: "a", origin, task_regions, ..id(1) });
        assert_eq!(found.candidates.iter().map(|found| found.position.0.x).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_task_record_borrows_from_its_nearest_row_within_five_units() {
    let rows = "1 far 14 70 10\n1 near 11 80 10\n2 cave 13 90 14\n3 cave 15.1 90 10\n5 cave 9 9 9\n1 twin 11 81 10";
    let records = [(1, [10, 0, 10]), (2, [10, 33, 10]), (3, [10, 0, 10]), (4, [10, 44, 10]), (5, [1; 3]), (5, [0; 3])];
    let tables = tables(rows, &records);
    for (lookup, map, y, known) in [
        (id(1), "near", 80.0, true),
        (Lookup { map: "twin", ..id(1) }, "twin", 81.0, true),
        (id(2), "cave", 33.0, true),
        (id(3), "world", 0.0, false),
        (id(4), "world", 44.0, true),
    ] {
        let expected = Candidate { source: Source::TaskNpc, map, position: at(10.0, y, 10.0), height_known: known };
        let found = find(&tables, lookup);
        assert_eq!(found.best, Some(expected));
    }
    assert_eq!(sources(&find(&tables, id(5))), [Source::CoordData]);
}

#[test]
fn a_record_with_no_row_beside_it_is_on_the_main_map_at_no_height() {
    let tables = Tables { main_map: Some("keep".into()), ..tables("1 cave 90 9 90", &[(1, [10, 0, 20])]) };
    let found = find(&tables, id(1));
    let best = found.best.unwrap();
    assert_eq!((best.map, best.position, best.height_known), ("keep", at(10.0, 0.0, 20.0), false));
    assert_eq!((found.candidates[0], found.candidates[1].position), (best, at(90.0, 9.0, 90.0)));
}

#[test]
fn a_long_lookup_stops_at_the_deadline() {
    let live_objects = &[LiveObject { id: 2, template_id: 2, position: GameVec::default() }; 500];
    let late = &mut Budget::unlimited().until(Instant::now());
    assert_eq!(resolve(&[], &Lookup { live_objects, ..id(1) }, late), Err(Interrupted));
}

#[test]
fn a_forced_task_is_ridden_or_given_up() {
    let mut tables = Tables::default();
    for (task_id, global_id) in [(101, -1001), (101, -1999), (102, -1999), (104, -1004), (105, -1001), (0, -1001)] {
        let (speed, model_path) = (if task_id == 105 { 1e-7 } else { 8.0 }, String::new());
        let task = ForcedTask { global_id, speed, camera_pitch_radians: 0.0, face_along_curve: false, model_path };
        tables.forced_tasks.push(task_id, task);
    }
    let mut climbing = line(-1001, -1004, 0.0, 16.0);
    climbing.points[0].direction.y = 16.0;
    let curves = CurveBank::new("navigate.dat", [climbing, line(-1004, NO_CURVE, 0.0, f32::NAN)]);
    let begin = |task_id, forced| {
        ForcedRide::of(&[&tables], task_id, forced).map(|ride| ride.begin(&curves, &mut Budget::unlimited()))
    };
    let (verdict, ride) = begin(101, false).unwrap().unwrap();
    let ride = ride.unwrap();
    assert_eq!((verdict.action, ride.duration_ms(), ride.sample(0).forward), (Action::ForcedCurve, 2000, DVec3::X));
    for (task_id, forced, culprit) in [(102, false, "-1999"), (103, true, "force_navigate.txt")] {
        let (verdict, ride) = begin(task_id, forced).unwrap().unwrap();
        assert!(verdict.action == Action::GiveUpTask && verdict.reason.contains(culprit) && ride.is_none());
    }
    assert!(begin(103, false).is_none() && begin(0, false).is_none());
    assert!(matches!(begin(104, false), Some(Err(CurveError::Damaged(_)))));
    let Some(Err(CurveError::Damaged(slow))) = begin(105, false) else { panic!("a crawl is not damage") };
    assert!(slow.to_string().starts_with("force_navigate.txt: task 105: the speed is too low"));
}

fn trip<'a>(tables: &'a Tables, map: &'a str, target: Lookup<'a>) -> (Trip<'a>, Option<PathQuery>) {
    let start = at(100.0, 0.0, 0.0);
    let trip = Trip::plan(&[tables], map, start, &target, &mut Budget::unlimited()).unwrap();
    let snap = Snap { radius: 2.0, height: 2.0, ignore_height: false };
    let query = trip.path_query(PathQuery::new(start.0, start.0, snap), Frame::YUp);
    (trip, query)
}

#[test]
fn a_target_on_this_map_is_walked_to() {
    let tables = tables("1 cave 100 0 0\n1 world 0 1 0\n1 world 90 1 0", &[(2, [5, 0, 5])]);
    let (walk, query) = trip(&tables, "World", id(1));
    assert_eq!(query.map(|query| (query.goal, query.snap.ignore_height)), Some((dvec3(90.0, 1.0, 0.0), false)));
    for (outcome, action) in [
        (PathOutcome::Complete, Action::AutoMove),
        (PathOutcome::Partial, Action::AutoMove),
        (PathOutcome::Unreachable, Action::NoPath),
        (PathOutcome::GoalOffMap, Action::NoPath),
        (PathOutcome::BudgetExceeded, Action::NoPath),
    ] {
        assert_eq!(walk.verdict(Some(outcome)).action, action);
    }
    let heightless = trip(&tables, "world", id(2)).1.unwrap();
    assert_eq!((heightless.goal, heightless.snap.ignore_height), (dvec3(5.0, 0.0, 5.0), true));
    let (miss, query) = trip(&tables, "world", id(3));
    assert_eq!((miss.verdict(None).action, query), (Action::TargetNotFound, None));
}

#[test]
fn a_target_elsewhere_leads_to_the_nearest_entrance_on_this_map() {
    let rows = "1 sealed 1 1 1\n1 cave 2 2 2\n1 tomb 3 3 3\n2 sealed 4 4 4\n3 old 5 5 5
                cave world 0 0 0\ntomb world 300 0 0\ntomb world 80 0 0\ncave isle 100 0 0\nold old 7 7 7";
    let tables = tables(rows, &[]);
    for (map, target, leads_to, entrance) in [
        ("world", id(1), "tomb", Some(at(80.0, 0.0, 0.0))),
        ("world", Lookup { max_candidates: 0, ..id(1) }, "tomb", Some(at(80.0, 0.0, 0.0))),
        ("world", Lookup { map: "cave", ..id(1) }, "cave", Some(at(0.0, 0.0, 0.0))),
        ("isle", id(1), "cave", Some(at(100.0, 0.0, 0.0))),
        ("world", id(2), "sealed", None),
        ("world", id(3), "old", Some(at(7.0, 7.0, 7.0))),
        ("isle", id(3), "old", None),
    ] {
        let (trip, query) = trip(&tables, map, target);
        assert_eq!((trip.resolved.best.unwrap().map, trip.entrance), (leads_to, entrance));
        assert_eq!(query.map(|query| GameVec(query.goal)), entrance);
        assert_eq!(trip.verdict(query.map(|_| PathOutcome::Unreachable)).action, Action::OtherMap);
    }
}
