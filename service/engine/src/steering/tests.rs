use std::f64::consts::{FRAC_PI_2, FRAC_PI_6, PI};

use glam::{DQuat, UVec3, dvec3};
use rand::RngExt;

use super::body::Body;
use super::*;
use crate::geometry::Bounds;
use crate::query::PathOutcome;
use crate::random::seeded;
use crate::space::Shape;
use crate::voxel::tests::{CLOSED, OPEN, World, avoiding, ball, grid, random_in, rounded, rubble};

const WALL: &str = "
    .....#.....
    .....#.....
    .....#.....
    ...........";
const LEFT: DVec3 = dvec3(0.5, 0.5, 0.5);
const RIGHT: DVec3 = dvec3(10.5, 0.5, 0.5);

impl FlightState {
    /// At rest, level, with its nose along +X.
    fn at(position: DVec3) -> Self {
        Self {
            position,
            velocity: DVec3::ZERO,
            orientation: DQuat::IDENTITY,
            bank: 0.0,
            path: Vec::new(),
            path_position: None,
            path_progress: 0.0,
            path_speed: 0.0,
            direct: false,
            planned_target: None,
            repath_cooldown_ms: 0,
            failure: None,
        }
    }
}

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
        let (Some(&end), None) = (flown.state.path.last(), flown.state.failure) else { continue };
        let mut is_caught = true;
        for _ in 0..20_000 {
            flown = try_run(&world, &Agent { tuning, ..carrying_on(flown.state) }, step_ms, count, &filter).unwrap();
            for &Sample { path_position, .. } in &flown.samples {
                is_caught &= filter.obstacles().any(|shape| shape.contains(path_position));
                world.assert_clear(&[path_position], &if is_caught { Filter::default() } else { filter.clone() });
            }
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
    assert_eq!((state.path_position, state.path_speed), (moving.path_position, 0.0));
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

/// Flies a step a call until the agent stops, with no jump and no solid touched. Also counts the changes of path.
fn fly_out(world: &World, mut state: FlightState, filter: &Filter) -> (FlightState, usize) {
    let mut plans = 0;
    for _ in 0..5000 {
        if state.status() != FlightStatus::Moving {
            return (state, plans);
        }
        let next = try_run(world, &carrying_on(state.clone()), 50, 1, filter).unwrap().state;
        let [before, after] = [&state, &next].map(|state| state.path_position.unwrap());
        assert!(before.distance(after) < 0.3, "from {before} to {after}");
        world.assert_clear(&[after], &Filter::default());
        world.assert_clear(&next.path, &Filter::default());
        plans += usize::from(!state.path.ends_with(&next.path));
        state = next;
    }
    panic!("it never stops: {state:?}");
}

#[test]
fn an_agent_caught_in_an_obstacle_flies_out_on_its_own_side_of_a_wall() {
    let room = grid(UVec3::new(30, 10, 10), |at| at.x == 20);
    let world = World::new(vec![room.place(DVec3::ZERO, 1.0).unwrap()], CLOSED);
    let (start, center, target) = (dvec3(19.5, 5.0, 5.0), dvec3(18.0, 5.0, 5.0), DVec3::splat(5.0));
    let moving = run(&world, &bound_for(start, target), 50, 1).state;
    let block = Shape::Bounds(Bounds { min: center - 6.0, max: center + 6.0 });
    // A radius of 7 leaves the corners by the wall free, but cut off.
    let single = [ball(center, 4.0), ball(center, 7.0), ball(center, 8.0), block].map(|shape| vec![shape]);
    for shapes in single.into_iter().chain([vec![block, ball(center, 8.0)]]) {
        let (state, plans) = fly_out(&world, moving.clone(), &avoiding(None, shapes));
        assert_eq!((state.status(), plans), (FlightStatus::Idle, 1));
        assert!(state.path_position.unwrap().distance(target) <= 1.0);
    }

    let over_the_target = avoiding(None, [ball(center, 17.0)]);
    let (state, plans) = fly_out(&world, moving, &over_the_target);
    assert_eq!((state.status(), state.failure, plans), (FlightStatus::Failed, Some(PathOutcome::GoalOffMap), 1));
    world.assert_clear(&[state.path_position.unwrap()], &over_the_target);
}

#[test]
fn the_way_out_is_short_even_if_the_old_path_led_through() {
    let (world, filter) = (sky(), avoiding(None, [ball(DVec3::X * 18.0, 20.0)]));
    let moving = run(&world, &bound_for(DVec3::ZERO, DVec3::X * 60.0), 50, 1).state;
    let path = try_run(&world, &carrying_on(moving), 50, 0, &filter).unwrap().state.path;
    let inside = path.windows(2).filter_map(|pair| {
        filter.avoid[0].shape.clip(pair[0], pair[1]).map(|(enter, leave)| (leave - enter) * pair[0].distance(pair[1]))
    });
    assert!((1.9..4.0).contains(&inside.sum::<f64>()), "{path:?}");
}

#[test]
fn an_agent_caught_among_rubble_gets_out_without_replanning_on_the_way() {
    let (mut rng, mut escapes, mut all_plans) = (seeded(2), 0, 0);
    for round in 0..300 {
        let world = World::new(vec![rubble(&mut rng)], if round % 2 == 0 { OPEN } else { CLOSED });
        let [start, goal] = [(); 2].map(|()| random_in(&world.space.bounds(), &mut rng));
        let moving = run(&world, &bound_for(start, goal), 50, 0).state;
        let Some(&start) = moving.path.first() else { continue };
        let center = random_in(&Bounds { min: start - 0.5, max: start + 0.5 }, &mut rng);
        let filter = avoiding(None, [ball(center, rng.random_range(1.0..3.0))]);
        let (state, plans) = fly_out(&world, moving, &filter);
        let end = state.path_position.unwrap();
        let is_out = !filter.avoid[0].shape.contains(end);
        assert!(
            is_out || (state.status() == FlightStatus::Failed && end == start && world.space.bounds().contains(end))
        );
        (escapes, all_plans) = (escapes + usize::from(is_out), all_plans + plans);
    }
    assert!(escapes > 200 && all_plans < escapes * 11 / 10, "{escapes} escapes took {all_plans} plans");
}

fn tracking(state: FlightState, target: DVec3) -> Agent {
    Agent {
        orders: Orders { destination: Some(target), track_target: true, ..Orders::default() },
        ..carrying_on(state)
    }
}

#[test]
fn tracking_plans_in_no_steps_and_follows_a_change_of_mode_at_once() {
    let (world, mut agent) = (World::drawn(1, WALL), tracking(FlightState::at(LEFT), RIGHT));
    for direct in [true, false, true] {
        agent.orders.direct = direct;
        agent.state = run(&world, &agent, 50, 0).state;
        assert_eq!((agent.state.status(), agent.state.direct), (FlightStatus::Moving, direct));
        assert_eq!(agent.state.path.len() == 2, direct);
    }
}

#[test]
fn an_idle_tracker_sets_off_for_an_unmoved_target_unless_it_can_get_no_nearer() {
    let target = DVec3::X * 30.0;
    let tuning = Tuning { reached_distance: 10.0, ..Tuning::default() };
    let short = run(&sky(), &Agent { tuning, ..tracking(FlightState::at(DVec3::ZERO), target) }, 100, 100).state;
    assert_eq!(short.status(), FlightStatus::Idle);
    assert_eq!(run(&sky(), &tracking(short, target), 100, 1).state.status(), FlightStatus::Moving);

    let (world, buried) = (World::drawn(1, ".....####"), LEFT.with_x(6.5));
    let beside = run(&world, &tracking(FlightState::at(LEFT), buried), 100, 100).state;
    let later = run(&world, &tracking(beside.clone(), buried), 100, 1).state;
    assert_eq!((later.status(), later.repath_cooldown_ms), (FlightStatus::Idle, 0));
    assert_eq!(later.path_position, beside.path_position);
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
    assert_eq!(refused(|agent| agent.state.failure = Some(PathOutcome::Complete)), "state.failure");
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
