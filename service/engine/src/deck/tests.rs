use glam::dvec3;

use super::*;
use crate::bake::Settings;
use crate::bake::tests::Sketch;
use crate::geometry::plan_distance;
use crate::mesh::{AreaType, Connection};
use crate::random::seeded;

const LONG_PAUSE: Pause = Pause { remaining_ms: 60_000, lag_ms: 250 };

fn deck(rows: &[&str]) -> Deck {
    Deck::new(Sketch::drawn(rows).bake(&Settings::DECK).unwrap()).unwrap()
}

fn open_deck() -> Deck {
    deck(&["...................."; 12])
}

fn two_rafts() -> Deck {
    deck(&["......  ........"; 6])
}

fn at(x: f64, z: f64) -> DVec3 {
    dvec3(x, 0.0, z)
}

fn path(deck: &Deck, start: DVec3, goal: DVec3) -> Result<Course, PathOutcome> {
    deck.find_path(start, goal, &Tuning::default(), &mut Budget::unlimited()).unwrap()
}

/// Points along a course, close together.
fn trace(course: &Course) -> impl Iterator<Item = DVec3> {
    course.points.windows(2).flat_map(|leg| (0..=100).map(|part| leg[0].lerp(leg[1], f64::from(part) / 100.0)))
}

fn walker(position: DVec3) -> Walker {
    Walker { position, exit_anchor: None }
}

fn walks(
    deck: &Deck,
    walkers: &[Walker],
    occupied: &[DVec3],
    pause: Pause,
    tuning: &Tuning,
    seed: u64,
) -> Vec<WalkPlan> {
    deck.plan_walks(walkers, occupied, pause, tuning, &mut seeded(seed), &mut Budget::unlimited()).unwrap()
}

fn walk(deck: &Deck, walker: Walker, pause: Pause, seed: u64) -> WalkPlan {
    walks(deck, &[walker], &[], pause, &Tuning::default(), seed).remove(0)
}

fn leave(deck: &Deck, position: DVec3, exit_anchor: DVec3, pause: Pause, tuning: &Tuning) -> ReturnPlan {
    let leaver = Leaver { position, exit_anchor, exit_duration_ms: 3000 };
    deck.plan_returns(&[leaver], pause, tuning, &mut Budget::unlimited()).unwrap().remove(0)
}

#[test]
fn a_path_goes_round_a_wall() {
    let deck = deck(&[
        ".....#.....",
        ".....#.....",
        ".....#.....",
        ".....#.....",
        "...........",
        "...........",
        "...........",
    ]);
    let course = path(&deck, at(2.0, 1.5), at(9.0, 1.5)).unwrap();
    assert!(trace(&course).all(|point| point.distance(point.clamp(at(5.0, 0.0), at(6.0, 4.0))) > 0.4));
    assert!((9.0..11.0).contains(&course.length), "{course:?}");
}

#[test]
fn a_path_goes_round_a_mast_thinner_than_a_cell() {
    let deck = deck(&[".........", ".........", ".........", "....|....", ".........", ".........", "........."]);
    let course = path(&deck, at(1.5, 3.5), at(7.5, 3.5)).unwrap();
    assert!(trace(&course).all(|point| plan_distance(point, at(4.5, 3.5)) > 0.45), "{course:?}");
}

#[test]
fn a_path_passes_under_a_high_ceiling_and_not_a_low_one() {
    let under = |plan| path(&deck(&[plan; 4]), at(2.0, 2.0), at(8.0, 2.0)).map(|course| course.points.len());
    assert_eq!((under("....^^...."), under("....__....")), (Ok(2), Err(PathOutcome::Unreachable)));
}

#[test]
fn a_path_follows_stairs_up_and_down() {
    let deck = deck(&["....12345666654321...."; 4]);
    let course = path(&deck, at(1.5, 2.0), at(20.5, 2.0)).unwrap();
    for point in trace(&course) {
        let steps = (point.x - 3.0).min(19.0 - point.x).floor().clamp(0.0, 6.0);
        assert!((point.y - 0.3 * steps).abs() < 0.6, "{point}");
    }
    assert!(course.length > 19.3);
    assert_eq!(f64::from(course.duration_ms), (course.length * 500.0).ceil());
}

#[test]
fn distant_points_and_separate_floors_have_no_path() {
    let (deck, stand) = (two_rafts(), at(3.0, 3.0));
    assert_eq!(path(&deck, stand, at(12.0, 3.0)), Err(PathOutcome::Unreachable));
    assert_eq!(path(&deck, stand, at(3.0, -0.5)), Err(PathOutcome::GoalOffMap));
    assert_eq!(path(&deck, stand.with_y(1.2), stand), Err(PathOutcome::StartOffMap));
    assert!(path(&deck, stand.with_y(0.9), at(3.0, 0.2)).is_ok());
}

#[test]
fn a_mesh_without_ground_is_no_deck() {
    assert_eq!(Deck::new(Mesh::new(Settings::DECK.agent(), &[]).unwrap()).err(), Some(NoGround));
}

#[test]
fn passengers_do_not_jump() {
    let mut tiles = Sketch::drawn(&["......  ........"; 6]).tiles(&Settings::DECK).unwrap();
    for surface in [Surface::Jump, Surface::Ground] {
        let area_type = AreaType::of(surface);
        let (start, end) = (at(5.0, 3.0).as_vec3(), at(9.0, 3.0).as_vec3());
        tiles[0].connections = vec![Connection { start, end, radius: 0.5, two_way: true, area_type }];
        let deck = Deck::new(Mesh::new(Settings::DECK.agent(), &tiles).unwrap()).unwrap();
        assert_eq!(path(&deck, at(3.0, 3.0), at(12.0, 3.0)), Err(PathOutcome::Unreachable));
        let stranded = Walker { position: at(3.0, 3.0), exit_anchor: Some(at(12.0, 3.0)) };
        assert_eq!(walk(&deck, stranded, LONG_PAUSE, 1), WalkPlan::NoReturn);
    }
}

#[test]
fn a_crowd_spreads_out_and_a_seed_repeats() {
    let (deck, tuning) = (deck(&["........"; 7]), Tuning::default());
    let walkers: Vec<_> = (0..20).map(|index| walker(at(3.0 + 0.1 * f64::from(index), 3.0))).collect();
    let occupied = [at(1.5, 1.5), dvec3(6.0, 0.9, 5.0)];
    for seed in 0..30 {
        let plans = walks(&deck, &walkers, &occupied, LONG_PAUSE, &tuning, seed);
        assert_eq!(plans, walks(&deck, &walkers, &occupied, LONG_PAUSE, &tuning, seed));
        let (mut targets, mut taken) = (Vec::new(), occupied.to_vec());
        for (plan, walker) in plans.iter().zip(&walkers) {
            match plan {
                WalkPlan::Walk { target, .. } => targets.push(*target),
                WalkPlan::Crowded => taken.push(walker.position),
                other => panic!("{other:?}"),
            }
        }
        assert!((4..15).contains(&targets.len()), "{}", targets.len());
        for target in targets {
            assert!(taken.iter().all(|&other| plan_distance(target, other) >= tuning.spacing));
            taken.push(target);
        }
    }
}

#[test]
fn passengers_on_another_floor_are_not_in_the_way() {
    let deck = deck(&["^^^^"; 4]);
    let tuning = Tuning { spacing: 2.5, ..Tuning::default() };
    let plan = |height| walks(&deck, &[walker(at(2.0, 2.0))], &[dvec3(2.0, height, 2.0)], LONG_PAUSE, &tuning, 1);
    assert_eq!(plan(0.0), [WalkPlan::Crowded]);
    assert!(matches!(plan(3.0)[0], WalkPlan::Walk { .. }));
}

#[test]
fn a_walk_stays_on_its_deck_all_the_way() {
    // The floor beyond the stairs is level with the walker's, and within the search radius.
    let (deck, tuning) = (deck(&["....12345654321......"; 4]), Tuning { search_radius: 20.0, ..Tuning::default() });
    for seed in 0..100 {
        let plan = walks(&deck, &[walker(at(3.0, 2.0))], &[], LONG_PAUSE, &tuning, seed).remove(0);
        let WalkPlan::Walk { target, course, .. } = plan else { panic!("{plan:?}") };
        assert!(target.x < 8.0 && course.points.iter().all(|point| point.y < 1.1), "{course:?}");
    }
}

#[test]
fn a_walk_fits_the_pause_and_the_way_back_need_not() {
    let deck = open_deck();
    let (position, anchor) = (at(3.0, 6.0), at(18.0, 6.0));
    for walking_ms in (300..3000).step_by(27) {
        let pause = Pause { remaining_ms: walking_ms + 2250, ..LONG_PAUSE };
        let plan = walk(&deck, Walker { position, exit_anchor: Some(anchor) }, pause, walking_ms.into());
        let WalkPlan::Walk { target, course, return_duration_ms } = plan else { panic!("{walking_ms}: {plan:?}") };
        assert!(course.duration_ms <= walking_ms && course.points.last() == Some(&target));
        assert!(return_duration_ms.abs_diff((target.distance(anchor) * 500.0) as u32) <= 2);
    }
}

#[test]
fn a_walker_who_stays_is_told_why() {
    let (deck, position) = (two_rafts(), at(3.0, 3.0));
    for (position, exit_anchor, remaining_ms, expected) in [
        (position, None, 0, WalkPlan::NotPaused),
        (position, None, 2249, WalkPlan::NoTime),
        (position, None, 2250, WalkPlan::NoTime),
        (at(3.0, 20.0), None, 60_000, WalkPlan::OffDeck),
        (position, Some(at(12.0, 3.0)), 60_000, WalkPlan::NoReturn),
        (position, Some(at(3.0, 20.0)), 60_000, WalkPlan::NoReturn),
    ] {
        assert_eq!(walk(&deck, Walker { position, exit_anchor }, Pause { remaining_ms, ..LONG_PAUSE }, 1), expected);
    }
}

#[test]
fn extreme_tunings_get_sensible_plans() {
    let (deck, usual) = (open_deck(), Tuning::default());
    let walks_under = |tuning| {
        let plans = walks(&deck, &[walker(at(3.0, 3.0))], &[], LONG_PAUSE, &tuning, 1);
        matches!(plans[0], WalkPlan::Walk { .. })
    };
    assert!(walks_under(Tuning { search_radius: 1e6, speed: 1e30, spacing: 1e6, deck_height: 0.0, ..usual }));
    assert!(walks_under(Tuning { search_radius: 0.1, spacing: 0.0, ..usual }));
    assert!(!walks_under(Tuning { search_radius: 0.0, ..usual }));
    assert!(!walks_under(Tuning { speed: 1e-30, ..usual }));
}

#[test]
fn a_return_needs_its_time_to_the_millisecond() {
    let (deck, tuning, anchor) = (open_deck(), Tuning::default(), at(3.0, 3.0));
    // Five units and a little, at two a second.
    for (position, walking_ms) in [(at(6.0, 7.001), 2501), (at(3.002, 3.0), 0)] {
        let needed = walking_ms + 3000 + 2000 + 250;
        let plan = |remaining_ms| leave(&deck, position, anchor, Pause { remaining_ms, ..LONG_PAUSE }, &tuning);
        match plan(needed) {
            ReturnPlan::Walk(course) => assert_eq!(course.duration_ms, walking_ms),
            other => assert_eq!((other, walking_ms), (ReturnPlan::AtAnchor, 0)),
        }
        assert_eq!((plan(needed - 1), plan(0)), (ReturnPlan::NoTime, ReturnPlan::NotPaused));
    }
}

#[test]
fn times_do_not_overflow() {
    let (deck, usual) = (open_deck(), Tuning::default());
    let endless = Pause { remaining_ms: u32::MAX, lag_ms: 0 };
    let leaver = Leaver { position: at(3.0, 3.0), exit_anchor: at(9.0, 3.0), exit_duration_ms: 0 };
    for (exit_duration_ms, pause, tuning) in [
        (u32::MAX, endless, usual),
        (0, Pause { lag_ms: u32::MAX, ..endless }, usual),
        (0, endless, Tuning { reserve_ms: u32::MAX, ..usual }),
        (0, endless, Tuning { reserve_ms: 0, speed: 1e-30, ..usual }),
    ] {
        let plans =
            deck.plan_returns(&[Leaver { exit_duration_ms, ..leaver }], pause, &tuning, &mut Budget::unlimited());
        assert_eq!(plans, Ok(vec![ReturnPlan::NoTime]));
    }
    assert_eq!(LONG_PAUSE.stop_after_ms(&usual), 58_250);
    assert_eq!(Pause { lag_ms: u32::MAX, ..LONG_PAUSE }.stop_after_ms(&usual), 0);
}

#[test]
fn a_return_may_change_decks_but_not_components() {
    let (deck, tuning) = (deck(&["....123456666  ...."; 4]), Tuning::default());
    let plan = |position, anchor| leave(&deck, position, anchor, LONG_PAUSE, &tuning);
    assert!(matches!(plan(dvec3(11.0, 1.8, 2.0), at(2.0, 2.0)), ReturnPlan::Walk(_)));
    assert_eq!(plan(at(17.0, 2.0), at(2.0, 2.0)), ReturnPlan::NoPath);
    assert_eq!(plan(at(2.0, 2.0), at(2.0, 20.0)), ReturnPlan::NoPath);
    assert_eq!(plan(at(2.0, 20.0), at(2.0, 2.0)), ReturnPlan::OffDeck);
}

#[test]
fn running_out_of_budget_is_not_taken_for_no_path() {
    let deck = deck(&[
        "....#....#....",
        "....#....#....",
        "....#....#....",
        "..............",
        "..............",
        "..............",
    ]);
    let (position, exit_anchor, tuning) = (at(2.0, 1.0), at(12.0, 1.0), Tuning::default());
    let answer = deck.find_path(position, exit_anchor, &tuning, &mut Budget::new(0, 0));
    assert_eq!(answer, Ok(Err(PathOutcome::BudgetExceeded)));
    let leavers = [Leaver { position, exit_anchor, exit_duration_ms: 0 }];
    assert_eq!(deck.plan_returns(&leavers, LONG_PAUSE, &tuning, &mut Budget::new(0, 0)), Err(Stop::Exhausted));
}

#[test]
fn an_inspection_measures_every_component_and_probes_from_the_stand() {
    let deck = two_rafts();
    let inspect = |stand| deck.inspect(stand, &mut Budget::unlimited()).unwrap();
    let Inspection { component_count, area, bounds, default_stand, probes, .. } = inspect(None);
    assert_eq!(component_count, 2);
    assert!((area - (4.6 + 6.6) * 4.6).abs() < 3.0 && bounds.min.x < 1.0 && bounds.max.x > 15.0, "{area} {bounds:?}");
    assert!(default_stand.x > 8.0);
    assert!(probes.iter().any(|probe| probe.reachable) && probes.iter().any(|probe| !probe.reachable));
    assert!(probes.iter().all(|probe| [probe.reachable, probe.has_return] == [probe.position.x > 7.0; 2]));
    let overboard = inspect(Some(at(3.0, -2.0)));
    assert!(overboard.stand.is_none() && overboard.probes.iter().all(|probe| !probe.reachable));
}

#[test]
fn without_heights_a_goal_takes_a_reachable_floor_and_passengers_keep_apart() {
    let deck = deck(&["^^^^"; 4]);
    let snap = Snap { ignore_height: true, ..Tuning::default().snap };
    let tuning = Tuning { snap, spacing: 2.5, ..Tuning::default() };
    let course = deck.find_path(at(1.5, 1.5), dvec3(2.5, 100.0, 2.5), &tuning, &mut Budget::unlimited()).unwrap();
    assert!(course.unwrap().points.iter().all(|point| point.y < 0.5));
    let far_below = dvec3(2.0, -50.0, 2.0);
    assert_eq!(walks(&deck, &[walker(far_below)], &[far_below], LONG_PAUSE, &tuning, 1), [WalkPlan::Crowded]);
}

#[test]
fn a_short_pause_is_not_blamed_on_the_crowd() {
    let pause = Pause { remaining_ms: 2750, ..LONG_PAUSE };
    let plans = walks(&open_deck(), &[walker(at(6.0, 6.0)); 2], &[], pause, &Tuning::default(), 1);
    assert_eq!(plans, [WalkPlan::NoTime, WalkPlan::NoTime]);
}

#[test]
fn a_passenger_beside_the_mesh_still_walks_to_an_anchor_on_its_edge() {
    let (deck, tuning, beside) = (open_deck(), Tuning::default(), at(6.0, 0.3));
    let edge = deck.snap(beside, &tuning.snap, &mut Budget::unlimited()).unwrap().unwrap().point;
    assert!(
        matches!(leave(&deck, beside, edge, LONG_PAUSE, &tuning), ReturnPlan::Walk(course) if course.duration_ms > 100)
    );
    assert_eq!(leave(&deck, beside, beside, LONG_PAUSE, &tuning), ReturnPlan::AtAnchor);
}
