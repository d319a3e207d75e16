mod maps;

use std::collections::BTreeSet;
use std::f64::consts::FRAC_PI_2;
use std::sync::Arc;

use glam::{DVec3, dvec3};

use super::*;
use crate::budget::Budget;
use crate::frame::{Frame, GameVec};
use crate::query::PathOutcome;
use crate::space::{Filter, Snap, Space};
use maps::{Bridge, bumpy_mesh_of_level_ground, field, grid, platform};

const THIRTY_YEARS_MS: u64 = 30 * 365 * 24 * 3600 * 1000;
const SNAP: Snap = Snap { radius: 0.25, height: 1.5, ignore_height: false };

/// The centres of cells, as (column, height, row), numbered from 1.
fn points(cells: &[(u32, f64, u32)]) -> Vec<Waypoint> {
    let centre = |&(column, y, row)| GameVec(dvec3(f64::from(column) + 0.5, y, f64::from(row) + 0.5));
    (1..).zip(cells).map(|(number, cell)| Waypoint::new(number, centre(cell))).collect()
}

fn route(points: Vec<Waypoint>, order: Order) -> Arc<Route> {
    Arc::new(Route::new(points, order, PauseMode::Full).unwrap())
}

/// Its sides are 4, 3 and 5.
fn triangle() -> Vec<Waypoint> {
    points(&[(0, 0.0, 0), (4, 0.0, 0), (4, 0.0, 3)])
}

fn site<'a>(space: &'a dyn Space, filter: &'a Filter) -> Site<'a> {
    Site { snap: SNAP, ..Site::new(space, Frame::YUp, filter) }
}

fn plan_on(site: &Site, route: Arc<Route>, pace: Pace) -> Result<Patrol, PlanError> {
    let budget = &mut Budget::unlimited();
    Patrol::plan(&Course::new(route, site, budget)?, site, pace, budget)
}

/// At one unit a second.
fn plan(space: &dyn Space, route: Arc<Route>, seed: u64) -> Result<Patrol, PlanError> {
    plan_on(&site(space, &Filter::default()), route, Pace { speed: Speed::Fallback(1.0), seed })
}

fn report(space: &dyn Space, points: Vec<Waypoint>, order: Order) -> Report {
    check(&route(points, order), &site(space, &Filter::default()), &mut Budget::unlimited()).unwrap()
}

fn outcomes(report: &Report) -> Vec<(i64, i64, PathOutcome)> {
    report.legs.iter().map(|leg| (leg.from_number, leg.to_number, leg.outcome)).collect()
}

#[track_caller]
fn assert_near(GameVec(actual): GameVec, expected: DVec3) {
    assert!(actual.distance(expected) < 1e-2, "{actual} is not {expected}");
}

/// The points that one cycle heads for, and those at which it waits.
fn visits(patrol: &Patrol) -> (Vec<usize>, BTreeSet<usize>) {
    let samples: Vec<_> = (0..patrol.cycle_ms()).step_by(250).map(|time| patrol.sample(time, 0.0)).collect();
    let mut steps: Vec<_> = samples.iter().map(|sample| sample.step).collect();
    steps.dedup();
    (steps, samples.iter().filter(|sample| sample.waiting).map(|sample| sample.step).collect())
}

/// Thirty points in rows of ten, each with a wait.
fn scattered() -> Vec<Waypoint> {
    let cells: Vec<_> = (0..30).map(|index| (index % 10, 0.0, index / 10)).collect();
    points(&cells).into_iter().map(|point| Waypoint { wait_ms: 500, ..point }).collect()
}

#[test]
fn a_loop_waits_faces_walks_and_repeats_for_ever() {
    let mut points = triangle();
    points[0].wait_ms = 700;
    points[1] = Waypoint { wait_ms: 1000, facing: Some(-FRAC_PI_2), ..points[1] };
    points[2].speed = Some(3.0);
    let patrol = plan(&field(), route(points, Order::Loop), 0).unwrap();
    assert_eq!(patrol.cycle_ms(), 700 + 4000 + 1000 + 1000 + 5000);
    let closing = dvec3(-0.8, 0.0, -0.6);
    for (time, x, z, forward, step, waiting) in [
        (0, 0.5, 0.5, closing, 0, true),
        (1700, 1.5, 0.5, DVec3::X, 1, false),
        (5000, 4.5, 0.5, DVec3::NEG_X, 1, true),
        (6200, 4.5, 2.0, DVec3::Z, 2, false),
        (9200, 2.5, 2.0, closing, 0, false),
    ] {
        let sample = patrol.sample(time, 3.0);
        assert_near(sample.position, dvec3(x, 3.0, z));
        assert_near(sample.forward, forward);
        assert_eq!((sample.step, sample.waiting, sample.finished), (step, waiting, false));
        for laps in [1, THIRTY_YEARS_MS / patrol.cycle_ms(), u64::MAX / patrol.cycle_ms() - 1] {
            assert_eq!(patrol.sample(time + laps * patrol.cycle_ms(), 3.0), sample);
        }
    }
}

#[test]
fn once_finishes_and_back_and_forth_turns_round() {
    let once = plan(&field(), route(triangle(), Order::Once), 0).unwrap();
    assert_eq!(once.cycle_ms(), 7000);
    assert!(!once.sample(6999, 0.0).finished);
    for time in [7000, u64::MAX] {
        let end = once.sample(time, 0.0);
        assert_near(end.position, dvec3(4.5, 0.0, 3.5));
        assert_near(end.forward, DVec3::Z);
        assert_eq!((end.step, end.waiting, end.finished), (2, false, true));
    }
    let shuttle = plan(&field(), route(triangle(), Order::BackAndForth), 0).unwrap();
    assert_eq!((shuttle.cycle_ms(), visits(&shuttle).0), (14_000, vec![1, 2, 1, 0]));
}

#[test]
fn a_fixed_speed_overrides_the_points() {
    let points = triangle().into_iter().map(|point| Waypoint { speed: Some(4.0), ..point }).collect();
    let (field, filter, route) = (field(), Filter::default(), route(points, Order::Loop));
    let cycle = |speed| plan_on(&site(&field, &filter), route.clone(), Pace { speed, seed: 0 }).unwrap().cycle_ms();
    assert_eq!([cycle(Speed::default()), cycle(Speed::Fixed(2.0)), cycle(Speed::Fixed(1e-40))], [3000, 6000, u64::MAX]);
}

#[test]
fn a_route_that_goes_nowhere_stands_still_in_every_order() {
    use Order::*;
    let random = [Random, RandomNearby, RandomInSight, RandomFromFirst, RandomFromCenters, RandomAlongRoute];
    for order in [Loop, Once, BackAndForth].into_iter().chain(random) {
        for count in 1..4 {
            let patrol = plan(&field(), route(points(&vec![(2, 0.0, 2); count]), order), 1).unwrap();
            let sample = patrol.sample(12_345, 0.0);
            assert_near(sample.position, dvec3(2.5, 0.0, 2.5));
            assert!(patrol.cycle_ms() == 0 && sample.finished && sample.forward.0.is_normalized());
        }
    }
}

#[test]
fn an_order_that_cannot_go_round_is_a_flaw() {
    let mut points = points(&[(0, 0.0, 0), (2, 0.0, 2)]);
    points[0].wait_ms = 500;
    let stuck = route(points.clone(), Order::RandomFromCenters);
    assert!(stuck.flaw().is_some_and(|flaw| flaw.contains("no centre point")));
    let patrol = plan(&field(), stuck, 1).unwrap();
    assert!(patrol.sample(499, 0.0).waiting && patrol.sample(500, 0.0).finished);

    points[1].role = Role::Center;
    assert_eq!(route(points.clone(), Order::RandomFromCenters).flaw(), None);
    let is_flawed = |count| route(vec![points[0]; count], Order::RandomAlongRoute).flaw().is_some();
    assert_eq!([513, 514].map(is_flawed), [false, true]);
}

#[test]
fn legs_go_round_walls_at_an_even_speed_with_or_without_the_index() {
    let rows = [".....", ".###.", "...#.", "...#."];
    let (maze, route) = (grid(&rows), route(points(&[(2, 0.0, 3), (4, 0.0, 3)]), Order::Once));
    let trace = |patrol: Patrol| -> Vec<DVec3> {
        (0..patrol.cycle_ms()).step_by(50).map(|time| patrol.sample(time, 0.0).position.0).collect()
    };
    let walked = trace(plan(&maze, route.clone(), 0).unwrap());
    assert!(walked.iter().all(|at| rows[at.z as usize].as_bytes()[at.x as usize] == b'.'));
    assert!(walked.windows(2).all(|pair| (0.025..0.0501).contains(&pair[0].distance(pair[1]))));
    maze.build_index(usize::MAX, &mut Budget::unlimited()).unwrap();
    assert_eq!(trace(plan(&maze, route, 0).unwrap()), walked);
}

#[test]
fn a_course_searches_for_each_leg_once() {
    let (maze, filter) = (grid(&[".....", ".###.", "...#."]), Filter::default());
    let site = site(&maze, &filter);
    let route = route(points(&[(2, 0.0, 2), (4, 0.0, 2)]), Order::Loop);
    let course = Course::new(route, &site, &mut Budget::unlimited()).unwrap();
    let bare = course.memory_bytes();
    let plan = |mut budget| Patrol::plan(&course, &site, Pace::default(), &mut budget);
    assert!(matches!(plan(Budget::new(0, 0)), Err(PlanError::Blocked { outcome: PathOutcome::BudgetExceeded, .. })));
    let cold = plan(Budget::unlimited()).unwrap();
    assert_eq!(plan(Budget::new(0, 0)).unwrap().cycle_ms(), cold.cycle_ms());
    assert!(course.memory_bytes() > bare);
    let _: [&(dyn Send + Sync); 2] = [&course, &cold];
}

#[test]
fn random_orders_follow_their_rules_and_their_seed() {
    let mut points = scattered();
    (points[3].role, points[17].role) = (Role::Center, Role::Center);
    let distance = |from: usize, to: usize| points[from].position.0.distance(points[to].position.0);
    let rank = |from, to| (0..30).filter(|&other| other != from && distance(from, other) < distance(from, to)).count();
    let is_center = |point| point == 3 || point == 17;
    type Rule<'a> = &'a dyn Fn(usize, usize) -> bool;
    let rules: [(Order, Rule); 5] = [
        (Order::Random, &|_, _| true),
        (Order::RandomNearby, &|from, to| rank(from, to) < 10),
        (Order::RandomInSight, &|from, to| rank(from, to) < 5),
        (Order::RandomFromFirst, &|from, to| (from == 0) != (to == 0)),
        (Order::RandomFromCenters, &|from, to| is_center(from) != is_center(to)),
    ];
    for (order, allows) in rules {
        let steps = |seed| visits(&plan(&field(), route(points.clone(), order), seed).unwrap()).0;
        let walk = steps(1);
        assert_eq!((walk[0], walk[walk.len() - 1]), (0, 0));
        assert!(walk.windows(2).take(walk.len() - 2).all(|leg| allows(leg[0], leg[1])), "{order:?}");
        assert!(BTreeSet::from_iter(&walk).len() > 20, "{order:?}");
        assert!(steps(1) == walk && steps(2) != walk);
    }
}

#[test]
fn a_random_cycle_has_at_most_1024_legs() {
    let cells: Vec<_> = (0..700).map(|column| (column, 0.0, 0)).collect();
    let road = grid(&[&".".repeat(700)]);
    let along = plan(&road, route(points(&cells), Order::RandomAlongRoute), 5).unwrap();
    assert!((512_000..=1_024_000).contains(&along.cycle_ms()));
    let nearby = plan(&road, route(points(&cells), Order::RandomNearby), 5).unwrap();
    assert!((256..=1024).contains(&visits(&nearby).0.len()));
}

#[test]
fn walking_along_the_route_waits_only_at_targets() {
    let mut points = scattered();
    points[1..5].iter_mut().for_each(|point| point.role = Role::Passing);
    points.truncate(7);
    let (steps, waited) = visits(&plan(&field(), route(points, Order::RandomAlongRoute), 3).unwrap());
    assert!(steps.windows(2).all(|leg| leg[0].abs_diff(leg[1]) == 1));
    assert_eq!(waited, [0, 5, 6].into());
}

#[test]
fn a_point_out_of_sight_is_never_chosen() {
    let mut points = points(&[(0, 0.0, 0), (0, 0.0, 2), (2, 0.0, 0)]);
    points[0].wait_ms = 500;
    let patrol = plan(&grid(&[".#.", ".#.", ".#.", "..."]), route(points, Order::RandomInSight), 1).unwrap();
    assert_eq!(BTreeSet::from_iter(visits(&patrol).0), [0, 1].into());
}

#[test]
fn random_pauses_are_whole_seconds_in_their_range() {
    for (mode, seconds) in [(PauseMode::Full, 5..=5), (PauseMode::RandomHalf, 3..=5), (PauseMode::RandomFull, 0..=4)] {
        let route = Arc::new(Route::new(vec![Waypoint { wait_ms: 5000, ..triangle()[0] }], Order::Loop, mode).unwrap());
        assert_eq!(route.uses_seed(), mode != PauseMode::Full);
        let waits: BTreeSet<_> = (0..60).map(|seed| plan(&field(), route.clone(), seed).unwrap().cycle_ms()).collect();
        assert_eq!(waits, seconds.map(|seconds| seconds * 1000).collect());
    }
}

#[test]
fn z_up_games_keep_their_own_axes() {
    let (field, filter) = (field(), Filter::default());
    for frame in [Frame::ZUp, Frame::ZUpMirrored] {
        let position = frame.to_game(dvec3(1.5, 0.0, 2.5));
        let point = Waypoint { wait_ms: 10, facing: Some(FRAC_PI_2), ..Waypoint::new(1, position) };
        let site = Site { frame, ..site(&field, &filter) };
        let sample = plan_on(&site, route(vec![point], Order::Loop), Pace::default()).unwrap().sample(0, 3.1);
        assert_near(sample.position, position.0.with_z(3.1));
        assert_near(sample.forward, DVec3::Y);
    }
}

#[test]
fn heights_come_from_the_ground() {
    let patrol = plan(&Bridge::WithRamp.mesh(), route(points(&[(0, 1.0, 0), (7, 5.0, 0)]), Order::Once), 0).unwrap();
    for time in (0..=patrol.cycle_ms()).step_by(100) {
        let at = patrol.sample(time, 0.0);
        assert!((at.position.0.y - (at.position.0.x - 1.0).clamp(0.0, 4.0)).abs() <= 0.25, "{at:?}");
        assert_near(at.forward, DVec3::X);
    }
}

#[test]
fn a_placeholder_height_takes_the_floor_of_its_neighbour() {
    // Only the bridge reaches column 11, so the ground is the wrong floor in column 7 although it is nearer to 0.
    for cells in [[(11, 0.0, 0), (7, 0.0, 0)], [(7, 0.0, 0), (11, 0.0, 0)]] {
        let points = points(&cells).into_iter().map(|point| Waypoint { height_known: false, ..point }).collect();
        let patrol = plan(&Bridge::Alone.mesh(), route(points, Order::Once), 0).unwrap();
        assert_near(patrol.sample(2000, 0.0).position, dvec3(9.5, 4.0, 0.5));
    }
}

#[test]
fn a_teleport_takes_no_time() {
    let patrol =
        plan(&Bridge::WithTeleport.mesh(), route(points(&[(2, 0.0, 1), (8, 4.0, 1)]), Order::Once), 0).unwrap();
    assert!(patrol.cycle_ms().abs_diff(5000) < 20);
    assert_near(patrol.sample(1000, 0.0).position, dvec3(1.5, 0.0, 1.5));
    assert_near(patrol.sample(3000, 0.0).position, dvec3(10.5, 4.0, 1.5));
}

#[test]
fn a_flying_patrol_keeps_its_heights() {
    let patrol = plan(&maps::sky(), route(points(&[(1, 1.5, 1), (5, 4.5, 1)]), Order::Loop), 0).unwrap();
    assert_eq!(patrol.cycle_ms(), 10_000);
    assert_near(patrol.sample(2500, 0.0).position, dvec3(3.5, 3.0, 1.5));
    assert_near(patrol.sample(2500, 0.0).forward, dvec3(0.8, 0.6, 0.0));
}

#[test]
fn a_patrol_names_its_first_blocked_leg() {
    let rooms = grid(&["..#.."]);
    for (columns, outcome, from_number) in [
        ([2, 0, 1], PathOutcome::StartOffMap, 1),
        ([0, 1, 2], PathOutcome::GoalOffMap, 2),
        ([0, 1, 4], PathOutcome::Unreachable, 2),
    ] {
        let error = plan(&rooms, route(points(&columns.map(|column| (column, 0.0, 0))), Order::Loop), 0).unwrap_err();
        assert_eq!(error, PlanError::Blocked { outcome, from_number, to_number: from_number + 1 });
    }
}

#[test]
fn the_check_covers_the_way_back_when_the_order_needs_it() {
    use PathOutcome::{Complete, Unreachable};
    let one_way = Bridge::WithTeleport.mesh();
    let report = |order| report(&one_way, points(&[(2, 0.0, 1), (1, 0.0, 1), (11, 4.0, 0)]), order);
    assert!(report(Order::Once).is_ok());
    assert!((report(Order::Once).legs[0].length - 1.0).abs() < 1e-6);
    for order in [Order::Loop, Order::Random] {
        assert_eq!(outcomes(&report(order)), [(1, 2, Complete), (2, 3, Complete), (3, 1, Unreachable)]);
        assert!(!report(order).is_ok());
    }
    assert_eq!(outcomes(&report(Order::BackAndForth))[2..], [(3, 2, Unreachable), (2, 1, Complete)]);
}

#[test]
fn the_check_tells_a_wrong_floor_from_off_the_map() {
    let middle = |bridge: Bridge, cell| {
        let report = report(&bridge.mesh(), points(&[(6, 0.0, 1), cell, (9, 0.0, 1)]), Order::Once);
        (report.points[1].status, report.points[1].snapped.map(|(_, distance)| distance), report.is_ok())
    };
    let below = PointStatus::WrongFloor { likely: GameVec(dvec3(7.5, 0.0, 1.5)) };
    assert_eq!(middle(Bridge::Alone, (7, 0.5, 1)), (PointStatus::Fine, Some(0.5), true));
    assert_eq!(middle(Bridge::Alone, (7, 0.0, 9)), (PointStatus::OffMap, None, false));
    assert_eq!(middle(Bridge::Alone, (7, -9.0, 1)), (below, None, false));
    assert_eq!(middle(Bridge::Alone, (7, 3.0, 1)), (below, Some(1.0), false));
    // The bridge can be reached, but only by a long way round.
    assert_eq!(middle(Bridge::WithRamp, (7, 3.0, 1)), (below, Some(1.0), false));
    assert!(report(&Bridge::WithRamp.mesh(), points(&[(7, 0.0, 1), (7, 4.0, 1)]), Order::Loop).is_ok());
}

#[test]
fn a_point_just_off_the_map_is_noted_but_can_be_walked() {
    let mut points = triangle();
    points[0].position.0.x = -0.1;
    let report = report(&field(), points, Order::Loop);
    assert_eq!([report.points[0].status, report.points[1].status], [PointStatus::BesideMap, PointStatus::Fine]);
    assert!(report.is_ok());
}

#[test]
fn a_point_leaves_a_scrap_for_the_ground_of_its_route() {
    let is_sound = |side, height: f32| {
        let route = route(points(&[(18, 0.0, 18), (1, height.into(), 1)]), Order::Loop);
        let (mesh, filter) = (platform(side, height), Filter::default());
        check(&route, &Site::new(&mesh, Frame::YUp, &filter), &mut Budget::unlimited()).unwrap().is_ok()
    };
    assert!(is_sound(3, 4.0));
    assert!(!is_sound(16, 4.0));
}

#[test]
fn a_point_on_real_ground_under_a_bump_of_the_mesh_is_no_near_miss() {
    let ((mesh, ground), filter) = (bumpy_mesh_of_level_ground(), Filter::default());
    let status = |collision| {
        let site = Site { collision, ..Site::new(&mesh, Frame::YUp, &filter) };
        let route = route(points(&[(0, 0.0, 0), (1, 0.0, 0)]), Order::Loop);
        check(&route, &site, &mut Budget::unlimited()).unwrap().points[1].status
    };
    assert_eq!([status(None), status(Some(&ground))], [PointStatus::BesideMap, PointStatus::Fine]);
}

#[test]
fn invalid_points_are_not_a_route() {
    let refusal = |points| Route::new(points, Order::Loop, PauseMode::Full).unwrap_err();
    assert_eq!(refusal(Vec::new()), RouteError::Empty);
    assert_eq!(refusal(vec![Waypoint::new(4, GameVec(DVec3::NAN))]), RouteError::NotFinite(4));
    assert_eq!(refusal(vec![Waypoint { speed: Some(0.0), ..triangle()[0] }]), RouteError::Speed(1));
}
