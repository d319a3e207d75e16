use std::f64::consts::{FRAC_PI_2, FRAC_PI_6, PI};

use glam::{DQuat, UVec3, dvec3};
use rand::RngExt;

use super::*;
use crate::random::seeded;
use crate::voxel::tests::{CLOSED, OPEN, World, avoiding, ball, grid, random_in, rounded, rubble};

const WALL: &str = "
    .....#.....
    .....#.....
    .....#.....
    ...........";
const LEFT: DVec3 = dvec3(0.5, 0.5, 0.5);
const RIGHT: DVec3 = dvec3(10.5, 0.5, 0.5);

fn sky() -> World {
    World::new(vec![grid(UVec3::ONE, |_| false).place(DVec3::ZERO, 0.5).unwrap()], OPEN)
}

fn carrying_on(state: FlightState) -> Agent {
    Agent { state, stale: false, orders: Orders::default(), tuning: Tuning::default() }
}

fn bound_for(start: DVec3, destination: DVec3) -> Agent {
    Agent {
        orders: Orders { destination: Some(destination), ..Orders::default() },
        ..carrying_on(FlightState::at(start))
    }
}

fn try_run(world: &World, agent: &Agent, step_ms: u32, count: u32, filter: &Filter) -> Result<Flown, FlightError> {
    let steps = Steps { step_ms: step_ms.try_into().unwrap(), count };
    let flown = fly(&world.space, agent, steps, filter, &mut Budget::unlimited())?;
    Ok(Flown { state: over_the_wire(flown.state), ..flown })
}

fn run(world: &World, agent: &Agent, step_ms: u32, count: u32) -> Flown {
    try_run(world, agent, step_ms, count, &Filter::default()).unwrap()
}

fn over_the_wire(state: FlightState) -> FlightState {
    let single = |value: f64| f64::from(value as f32);
    FlightState {
        position: rounded(state.position),
        velocity: rounded(state.velocity),
        orientation: state.orientation.as_quat().as_dquat(),
        bank: single(state.bank),
        path: state.path.into_iter().map(rounded).collect(),
        path_position: state.path_position.map(rounded),
        path_progress: single(state.path_progress),
        path_speed: single(state.path_speed),
        planned_target: state.planned_target.map(rounded),
        ..state
    }
}

fn assert_near(value: f64, expected: f64, tolerance: f64) {
    assert!((value - expected).abs() <= tolerance, "{value} is not {expected}");
}

#[test]
fn an_agent_on_a_found_path_always_arrives_and_stays_in_free_space() {
    let (mut rng, mut arrivals) = (seeded(1), 0);
    for round in 0..200 {
        let world = World::new(vec![rubble(&mut rng)], if round % 2 == 0 { OPEN } else { CLOSED });
        let [start, goal, obstacle] = [(); 3].map(|()| random_in(&world.space.bounds(), &mut rng));
        let filter = avoiding(None, (round % 3 == 0).then_some(ball(obstacle, 1.0)));
        let tuning = Tuning {
            speed: rng.random_range(2.0..40.0),
            reached_distance: [0.0, 1.0][round % 4 / 2],
            max_turn_rate: rng.random_range(0.2..10.0),
            ..Tuning::default()
        };
        let (step_ms, count) = [(16, 7), (50, 1), (1000, 1)][rng.random_range(0..3)];
        let mut flown = try_run(&world, &Agent { tuning, ..bound_for(start, goal) }, step_ms, 0, &filter).unwrap();
        let Some(&end) = flown.state.path.last() else { continue };
        for _ in 0..20_000 {
            flown = try_run(&world, &Agent { tuning, ..carrying_on(flown.state) }, step_ms, count, &filter).unwrap();
            flown.samples.iter().for_each(|sample| world.assert_clear(&[sample.path_position], &filter));
            if flown.state.status() != FlightStatus::Moving {
                break;
            }
        }
        assert_eq!(flown.state.status(), FlightStatus::Idle);
        assert!(flown.state.path_position.unwrap().distance(end) <= tuning.reached_distance + 0.01);
        arrivals += 1;
    }
    assert!(arrivals > 150);
}

#[test]
fn steps_too_small_for_single_precision_still_add_up() {
    let (world, start) = (sky(), DVec3::splat(100_000.0));
    let mut state = run(&world, &bound_for(start, start + DVec3::X * 2.0), 1, 1).state;
    for _ in 0..3000 {
        state = run(&world, &carrying_on(state), 1, 1).state;
    }
    assert_eq!(state.status(), FlightStatus::Idle);
}

#[test]
fn two_calls_equal_one_even_if_the_destination_is_repeated() {
    let (world, agent) = (World::drawn(1, WALL), bound_for(LEFT, RIGHT));
    let once = run(&world, &agent, 50, 40).state;
    for orders in [Orders::default(), agent.orders] {
        let twice = run(&world, &Agent { orders, ..carrying_on(run(&world, &agent, 50, 15).state) }, 50, 25).state;
        assert!(twice.position.distance(once.position) < 1e-4 && twice.velocity.distance(once.velocity) < 1e-4);
        assert!(twice.orientation.angle_between(once.orientation) < 1e-3 && twice.path == once.path);
    }
}

#[test]
fn it_speeds_up_cruises_and_brakes() {
    let (world, agent) = (sky(), bound_for(DVec3::ZERO, DVec3::X * 30.0));
    assert_near(run(&world, &agent, 100, 10).state.velocity.x, 3.0, 1e-6);
    let cruising = run(&world, &agent, 100, 30);
    // Sixteen steps gain 0.3 each, and fourteen are at 5.
    assert_near(cruising.remaining_distance, 30.0 - 0.03 * 136.0 - 7.0, 1e-6);
    assert!(!cruising.approaching && cruising.samples[29].time_ms == 3000);
    let approach = (600..).map(|count| run(&world, &agent, 10, count)).find(|flown| flown.approaching).unwrap();
    assert_near(approach.remaining_distance, 1.5625 - 0.025, 0.025);
    let arrived = run(&world, &agent, 10, 900);
    assert_eq!((arrived.state.status(), arrived.state.velocity), (FlightStatus::Idle, DVec3::ZERO));
}

#[test]
fn the_bank_is_nine_degrees_in_a_full_turn_at_any_rate() {
    for (rate, amount, expected) in
        [(60, 3.0, 9.0), (30, 3.0, 9.0), (250, 3.0, 9.0), (60, -3.0, -9.0), (60, 50.0, 30.0)]
    {
        let mut body = Body::new(DVec3::ZERO, DVec3::ZERO, DQuat::IDENTITY, 0.0);
        let tuning = Tuning { bank_amount: amount, ..Tuning::default() };
        for _ in 0..rate / 2 {
            body.steer(dvec3(-1.0, 0.0, -1.0), &tuning, 1.0 / f64::from(rate));
        }
        assert_near(body.bank.to_degrees(), expected * (1.0 - (-5.0_f64).exp()), 1e-6);
        // After a quarter turn the inside of the curve is towards -X.
        assert!(body.nose.distance(DVec3::NEG_Z) < 1e-9 && body.up().x * expected < 0.0);
        assert!((body.orientation() * DVec3::Y).distance(body.up()) < 1e-9);
    }
}

#[test]
fn it_turns_in_place_without_banking_even_to_face_backwards_or_up() {
    for (face, angle) in [(DVec3::NEG_X, PI), (DVec3::Y * 3.0, FRAC_PI_2), (DVec3::Z, FRAC_PI_2)] {
        let orders = Orders { face: Some(face), ..Orders::default() };
        let agent = Agent { orders, ..carrying_on(FlightState::at(LEFT)) };
        assert_near(run(&sky(), &agent, 50, 5).remaining_turn_angle, angle - PI / 4.0, 1e-9);
        let Flown { state, samples, .. } = run(&sky(), &agent, 50, 25);
        assert!(samples[24].forward.distance(face.normalize()) < 1e-3 && samples[24].up.is_normalized());
        assert_eq!((state.position, state.bank), (LEFT, 0.0));
    }
}

#[test]
fn the_corridor_pulls_the_body_back_softly() {
    let mut body = Body::new(DVec3::Y * 13.0, DVec3::ZERO, DQuat::IDENTITY, 0.0);
    body.travel(DVec3::ZERO, &Tuning::default(), 0.125);
    assert_near(body.position.y, 3.0 + 10.0 * (-1.0_f64).exp(), 1e-9);
}

#[test]
fn cancelling_coasts_to_a_stop() {
    let moving = run(&sky(), &bound_for(DVec3::ZERO, DVec3::X * 99.0), 100, 30).state;
    let agent = Agent { orders: Orders { cancel: true, ..Orders::default() }, ..carrying_on(moving.clone()) };
    let state = run(&sky(), &agent, 1, 1000).state;
    assert_eq!((state.status(), state.planned_target), (FlightStatus::Idle, None));
    assert_eq!(state.path_position, moving.path_position);
    assert_near(state.position.x - moving.position.x, 1.5625, 0.01);
}

#[test]
fn a_direct_move_ignores_the_wall_that_fails_a_search() {
    let (world, mut agent) = (World::drawn(1, ".....#....."), bound_for(LEFT, RIGHT));
    let failed = run(&world, &agent, 50, 1).state;
    assert_eq!((failed.status(), failed.failure), (FlightStatus::Failed, Some(PathOutcome::Unreachable)));
    (agent.state, agent.orders.direct) = (failed, true);
    let state = run(&world, &carrying_on(run(&world, &agent, 50, 5).state), 50, 200).state;
    assert!(state.status() == FlightStatus::Idle && state.path_position.unwrap().x >= 9.5);
}

#[test]
fn a_flight_starts_from_free_space_within_five() {
    let world = World::drawn(1, "########...");
    let start = |x| run(&world, &bound_for(LEFT.with_x(x), RIGHT), 50, 0).state;
    assert_near(start(3.5).path_position.unwrap().x, 8.0, 0.01);
    assert_eq!(start(2.5).failure, Some(PathOutcome::StartOffMap));
}

#[test]
fn a_tracked_target_earns_a_plan_when_it_has_moved_and_the_cooldown_is_over() {
    let track = |state: &FlightState, x: f64, count| {
        let orders = Orders { destination: Some(DVec3::X * x), track_target: true, ..Orders::default() };
        run(&sky(), &Agent { orders, ..carrying_on(state.clone()) }, 100, count).state
    };
    let planned = |state: FlightState| state.planned_target.map(|target| target.x);
    let idle = FlightState::at(DVec3::ZERO);
    assert_eq!(planned(track(&idle, 0.9, 1)), None);
    let moving = track(&idle, 50.0, 1);
    assert_eq!(planned(track(&moving, 60.0, 4)), Some(50.0));
    assert_eq!(planned(track(&moving, 60.0, 5)), Some(60.0));
    assert_eq!(planned(track(&moving, 50.9, 20)), Some(50.0));
    assert_eq!(planned(track(&FlightState { failure: Some(PathOutcome::Unreachable), ..idle }, 50.0, 20)), None);
}

#[test]
fn a_new_map_or_a_new_obstacle_replans() {
    let straight = run(&sky(), &bound_for(LEFT, RIGHT), 50, 1).state;
    let world = World::drawn(1, WALL);
    let replanned = run(&world, &Agent { stale: true, ..carrying_on(straight.clone()) }, 50, 1).state;
    let filter = avoiding(None, [ball(LEFT.midpoint(RIGHT), 2.0)]);
    let diverted = try_run(&sky(), &carrying_on(straight), 50, 1, &filter).unwrap().state;
    for (world, path, filter) in [(world, replanned.path, Filter::default()), (sky(), diverted.path, filter)] {
        assert_eq!(path.last(), Some(&RIGHT));
        world.assert_clear(&path, &filter);
    }
}

#[test]
fn bad_input_is_refused_by_name() {
    let world = World::drawn(1, WALL);
    let good = carrying_on(run(&world, &bound_for(LEFT, RIGHT), 50, 0).state);
    let refused = |spoil: fn(&mut Agent)| {
        let mut agent = good.clone();
        spoil(&mut agent);
        match try_run(&world, &agent, 50, 1, &Filter::default()) {
            Err(FlightError::Invalid { field, .. }) => field,
            other => panic!("{other:?}"),
        }
    };
    assert_eq!(refused(|agent| agent.state.path = vec![LEFT, RIGHT]), "state.path");
    assert_eq!(refused(|agent| agent.state.path.push(DVec3::NAN)), "state.path");
    assert_eq!(refused(|agent| agent.state.failure = Some(PathOutcome::Unreachable)), "state.path");
    assert_eq!(refused(|agent| agent.state.path_position = Some(RIGHT)), "state.path_position");
    assert_eq!(refused(|agent| agent.state.velocity.x = 1e30), "state.velocity");
    assert_eq!(refused(|agent| agent.state.orientation.w = 9.0), "state.orientation");
    assert_eq!(refused(|agent| agent.state.bank = f64::NAN), "state.bank");
    assert_eq!(refused(|agent| agent.state.path_speed = -1.0), "state.path_speed");
    assert_eq!(refused(|agent| agent.state.repath_cooldown_ms = 501), "state.repath_cooldown_ms");
    assert_eq!(refused(|agent| agent.tuning.speed = 0.0), "tuning.speed");
    assert_eq!(refused(|agent| agent.tuning.max_bank_angle = FRAC_PI_6.to_degrees()), "tuning.max_bank_angle");
    assert_eq!(refused(|agent| agent.orders.face = Some(DVec3::ZERO)), "face");
    assert_eq!(refused(|agent| agent.orders.track_target = true), "track_target");
}
