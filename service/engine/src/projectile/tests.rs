use std::f64::consts::PI;
use std::num::NonZeroU32;

use glam::{Vec3Swizzles, dvec3};

use super::*;
use crate::frame::GameVec;

const LIMITS: Limits = Limits { projectiles: 1024, ticks: 50_000 };
const MODES: [Mode; 10] = {
    use Mode::*;
    [Linear, Parabolic, Missile, Meteoric, Helix, Curved, Accelerated, OnTarget, Link, Random]
};
const AHEAD: DVec3 = dvec3(20.0, 0.0, 0.0);

fn moving(position: DVec3, velocity: DVec3) -> Body {
    Body { movement: Movement::Steady { position: GameVec(position), velocity: GameVec(velocity) }, gone_at_ms: None }
}

fn still(position: DVec3) -> Body {
    moving(position, DVec3::ZERO)
}

/// From the origin, with two seconds to fly, in ticks of 10 ms.
fn shot(mode: Mode, target: DVec3) -> Volley {
    Volley {
        mode,
        source: still(DVec3::ZERO),
        targets: vec![still(target)],
        fly_time_ms: 2000,
        parameter: None,
        target_mode: TargetMode::CasterToTarget,
        cluster: Cluster::SINGLE,
        area: None,
        tick_ms: NonZeroU32::new(10).unwrap(),
        up_axis: UpAxis::Y,
    }
}

fn cluster(count: u32, interval_ms: u32) -> Cluster {
    Cluster { count, interval_ms, every_member_hits: false }
}

fn fire_all(volley: &Volley, seed: u64) -> Vec<Projectile> {
    simulate(volley, seed, LIMITS, &mut Budget::unlimited()).unwrap()
}

fn fire(volley: &Volley) -> Projectile {
    fire_all(volley, 7).remove(0)
}

#[track_caller]
fn assert_near(GameVec(actual): GameVec, expected: DVec3) {
    assert!(actual.distance(expected) < 1e-6, "{actual} is not {expected}");
}

/// Checks the hit time, and every position before it against a function of seconds.
#[track_caller]
fn assert_flight(projectile: &Projectile, hit_ms: u64, formula: impl Fn(f64) -> DVec3) {
    assert_eq!((projectile.ending, projectile.end_ms), (Ending::Hit, hit_ms));
    assert_eq!(projectile.samples.len() as u64, hit_ms / 10 + 1);
    for sample in &projectile.samples[..projectile.samples.len() - 1] {
        assert_near(sample.position, formula(sample.time_ms as f64 / 1000.0));
    }
}

#[test]
fn linear_cruises_at_twenty_and_hurries_to_meet_the_deadline() {
    let near = fire(&shot(Mode::Linear, AHEAD));
    assert_flight(&near, 1000, |t| AHEAD * t);
    assert_near(near.samples[100].position, AHEAD * 0.99);
    assert_near(near.end_position, AHEAD);
    assert_flight(&fire(&shot(Mode::Linear, AHEAD * 5.0)), 2000, |t| DVec3::X * 50.0 * t);
}

#[test]
fn linear_catches_a_fleeing_target() {
    let projectile = fire(&Volley { targets: vec![moving(AHEAD, DVec3::X * 4.0)], ..shot(Mode::Linear, AHEAD) });
    assert_flight(&projectile, 1250, |t| AHEAD * t);
    assert_near(projectile.end_position, DVec3::X * 25.0);
}

#[test]
fn parabolic_lobs_at_where_the_target_was() {
    let level = fire(&Volley { targets: vec![moving(AHEAD, DVec3::Z * 3.0)], ..shot(Mode::Parabolic, AHEAD) });
    assert_flight(&level, 1000, |t| dvec3(20.0 * t, 4.9 * t * (1.0 - t), 0.0));
    assert_near(level.samples[50].position, dvec3(10.0, 1.225, 0.0));
    assert_near(level.samples[0].forward, dvec3(20.0, 4.9, 0.0).normalize());
    assert_near(level.end_position, dvec3(20.0, 0.0, 3.0));
    let uphill = fire(&shot(Mode::Parabolic, dvec3(6.0, 5.0, 8.0)));
    assert_flight(&uphill, 500, |t| dvec3(12.0 * t, 12.45 * t - 4.9 * t * t, 16.0 * t));
}

#[test]
fn a_missile_leaves_backwards_turns_at_a_fixed_rate_and_then_speeds_up() {
    for seed in 0..20 {
        let projectile = fire_all(&Volley { fly_time_ms: 5000, ..shot(Mode::Missile, AHEAD) }, seed).remove(0);
        let flight = &projectile.samples[..projectile.samples.len() - 1];
        assert!(flight[0].forward.0.x <= 0.0 && flight[0].forward.0.y == 0.0);
        let mut speed = 5.0;
        for pair in flight.windows(2) {
            let (position, forward) = (pair[0].position.0, pair[0].forward.0);
            let aim = (AHEAD - position).normalize();
            if forward.angle_between(aim) < 15_f64.to_radians() {
                assert_near(pair[1].position, position + aim * speed * 0.01);
                speed += 0.2;
            } else {
                assert_near(pair[1].position, position + forward * 0.05);
                let turned = forward.angle_between(aim) - pair[1].forward.0.angle_between(aim);
                assert!((turned.to_degrees() - 2.7).abs() < 1e-3);
            }
        }
        assert!(flight[flight.len() - 1].position.0.distance(AHEAD) <= speed * 0.01);
    }
}

#[test]
fn a_meteor_falls_to_the_targets_present_height() {
    let fall = |t| dvec3(20.0, 10.0 - 8.0 * t, 0.0);
    assert_flight(&fire(&shot(Mode::Meteoric, AHEAD)), 1250, fall);
    let rising = vec![moving(AHEAD, dvec3(1.0, 2.0, 0.0))];
    assert_flight(&fire(&Volley { targets: rising, ..shot(Mode::Meteoric, AHEAD) }), 1000, fall);
}

#[test]
fn a_helix_narrows_over_two_turns_a_second() {
    let spiral = |target| fire(&Volley { parameter: Some(2.0), ..shot(Mode::Helix, target) });
    let around = |t: f64, a: DVec3, b: DVec3| 2.0 * (1.0 - t) * (a * (4.0 * PI * t).cos() - b * (4.0 * PI * t).sin());
    assert_flight(&spiral(AHEAD), 1000, |t| AHEAD * t + around(t, DVec3::NEG_Z, DVec3::Y));
    let (sloping, a, b) = (dvec3(12.0, 16.0, 0.0), dvec3(0.0, 0.0, -0.6), dvec3(-0.48, 0.36, 0.0));
    assert_flight(&spiral(sloping), 1000, |t| sloping * t + around(t, a, b));
    assert_flight(&spiral(DVec3::Y * 20.0), 1000, |t| DVec3::Y * 20.0 * t + around(t, DVec3::X, DVec3::NEG_Z));
}

#[test]
fn curved_swings_out_to_either_side() {
    let sides: Vec<f64> = (0..16)
        .map(|seed| {
            let projectile = fire_all(&shot(Mode::Curved, AHEAD), seed).remove(0);
            let side = projectile.samples[50].position.0.z.signum();
            assert_flight(&projectile, 1000, |t| dvec3(20.0 * t, 0.0, side * 10.0 * t * (1.0 - t)));
            assert_near(projectile.samples[100].position, AHEAD);
            assert_near(projectile.samples[100].forward, dvec3(20.0, 0.0, -side * 10.0).normalize());
            side
        })
        .collect();
    assert!(sides.contains(&1.0) && sides.contains(&-1.0));
}

#[test]
fn accelerated_starts_at_rest_and_hits_at_the_deadline_if_slow() {
    let quick = fire(&Volley { parameter: Some(40.0), ..shot(Mode::Accelerated, AHEAD) });
    assert_flight(&quick, 1000, |t| DVec3::X * 20.0 * t * t);
    let slow = fire(&shot(Mode::Accelerated, AHEAD));
    assert_flight(&slow, 2010, |t| DVec3::X * 0.5 * t * t);
    assert_near(slow.end_position, AHEAD);
}

#[test]
fn on_target_rides_a_track() {
    let track = Track::new(vec![(100, GameVec(AHEAD)), (600, GameVec(dvec3(20.0, 0.0, 5.0)))]).unwrap();
    let targets = vec![Body { movement: Movement::Track(track), gone_at_ms: None }];
    let projectile = fire(&Volley { targets, fly_time_ms: 705, ..shot(Mode::OnTarget, AHEAD) });
    assert_flight(&projectile, 710, |t| dvec3(20.0, 0.0, (10.0 * (t - 0.1)).clamp(0.0, 5.0)));
    assert_near(projectile.samples[70].forward, DVec3::X);
    assert_eq!(Track::new(vec![(5, GameVec(AHEAD)); 2]), Err(TrackError::OutOfOrder(1)));
    assert_eq!(Track::new(Vec::new()), Err(TrackError::Empty));
}

#[test]
fn a_link_stays_where_its_source_was() {
    let projectile = fire(&Volley { source: moving(DVec3::ZERO, DVec3::Z), ..shot(Mode::Link, AHEAD) });
    assert_flight(&projectile, 2010, |_| DVec3::ZERO);
    assert_near(projectile.samples[200].forward, DVec3::X);
}

#[test]
fn random_follows_bezier_legs_between_evenly_spaced_waypoints() {
    let area = Some(Area { shape: AreaShape::Box, half_extents: GameVec(dvec3(4.0, 2.0, 3.0)) });
    // Legs of 2 units at 10 a second take 20 ticks.
    let projectile = fire(&Volley { area, parameter: Some(10.0), ..shot(Mode::Random, AHEAD) });
    assert_eq!(projectile.end_ms, 2010);
    let waypoints: Vec<DVec3> = projectile.samples.iter().step_by(20).map(|sample| sample.position.0).collect();
    for leg in 0..9 {
        let [from, to, next] = [0, 1, 2].map(|ahead| waypoints[leg + ahead]);
        assert!((from.distance(to) - 2.0).abs() < 1e-9);
        let approach = to - (next - from) / 6.0;
        let leave = if leg == 0 { approach + (to - from) / 3.0 } else { from + (to - waypoints[leg - 1]) / 6.0 };
        let quarter = (27.0 * from + 27.0 * leave + 9.0 * approach + to) / 64.0;
        assert_near(projectile.samples[leg * 20 + 5].position, quarter);
    }
}

#[test]
fn random_without_an_area_stays_within_one_of_the_target() {
    let volley = Volley { parameter: Some(5.0), cluster: cluster(50, 0), ..shot(Mode::Random, AHEAD) };
    let samples = fire_all(&volley, 1).into_iter().flat_map(|projectile| projectile.samples);
    let farthest = samples.map(|sample| sample.position.0.distance(AHEAD)).fold(0.0, f64::max);
    assert!((0.6..=1.0).contains(&farthest), "{farthest}");
}

#[test]
fn launch_points_fill_the_area_turned_along_the_shot() {
    for (shape, in_sphere, in_cylinder) in
        [(AreaShape::Box, PI / 6.0, PI / 4.0), (AreaShape::Sphere, 1.0, 1.0), (AreaShape::Cylinder, 2.0 / 3.0, 1.0)]
    {
        let area = Some(Area { shape, half_extents: GameVec(dvec3(1.0, 2.0, 5.0)) });
        let volley = Volley { area, cluster: cluster(1000, 0), fly_time_ms: 0, ..shot(Mode::Linear, AHEAD) };
        let starts: Vec<DVec3> =
            fire_all(&volley, 3).iter().map(|shot| shot.samples[0].position.0 / dvec3(5.0, 2.0, 1.0)).collect();
        let share = |inside: fn(&&DVec3) -> bool| starts.iter().filter(inside).count() as f64 / 1000.0;
        assert_eq!(share(|start| start.abs().max_element() <= 1.0), 1.0);
        assert!((share(|start| start.length() <= 1.0) - in_sphere).abs() < 0.05);
        assert!((share(|start| start.xz().length() <= 1.0) - in_cylinder).abs() < 0.05);
        assert!(share(|start| start.x > 0.8) > 0.01);
    }
}

#[test]
fn only_clusters_scatter() {
    for mode in [Mode::Meteoric, Mode::OnTarget] {
        let spread = |count| {
            let volley = Volley { cluster: cluster(count, 0), parameter: Some(3.0), ..shot(mode, AHEAD) };
            let shots = fire_all(&volley, 1);
            shots.iter().map(|shot| shot.samples[9].position.0.xz().distance(AHEAD.xz())).fold(0.0, f64::max)
        };
        assert_eq!(spread(1), 0.0);
        assert!((2.5..=3.0).contains(&spread(100)));
    }
}

#[test]
fn a_cluster_launches_at_intervals_against_one_deadline() {
    let timings = |cluster| {
        let shots = fire_all(&Volley { cluster, ..shot(Mode::Linear, AHEAD) }, 1);
        shots.iter().map(|shot| (shot.launch_ms, shot.end_ms, shot.ending, shot.samples.len())).collect::<Vec<_>>()
    };
    let (spent, hit) = (Ending::Spent, Ending::Hit);
    assert_eq!(
        timings(cluster(4, 705)),
        [(0, 1000, spent, 101), (710, 1710, spent, 101), (1410, 2010, spent, 61), (2115, 2010, hit, 0)]
    );
    assert!(timings(Cluster { every_member_hits: true, ..cluster(3, 10) }).iter().all(|shot| shot.2 == hit));
    assert_eq!(timings(cluster(1, 300)), [(300, 1300, hit, 101)]);
    assert_eq!(timings(cluster(0, 300)), []);
    assert_eq!(fire(&Volley { fly_time_ms: 0, ..shot(Mode::Link, AHEAD) }).end_ms, 10);
}

#[test]
fn a_vanished_end_cancels_what_depends_on_it() {
    let until = |gone_at_ms, position| Body { gone_at_ms: Some(gone_at_ms), ..still(position) };
    let volley = Volley {
        source: until(100, DVec3::ZERO),
        targets: vec![until(495, AHEAD), until(1001, AHEAD)],
        cluster: Cluster { every_member_hits: true, ..cluster(2, 200) },
        ..shot(Mode::Linear, AHEAD)
    };
    let ends: Vec<_> = fire_all(&volley, 1).iter().map(|shot| (shot.target, shot.ending, shot.end_ms)).collect();
    let unlaunched = |target| (target, Ending::SourceGone, 200);
    assert_eq!(ends, [(0, Ending::TargetGone, 500), unlaunched(0), (1, Ending::Hit, 1000), unlaunched(1)]);
}

#[test]
fn five_target_modes_swap_the_ends() {
    use TargetMode::*;
    for target_mode in [CasterToTarget, DescendOnTarget, AscendFromTarget, OnTarget, LinkCasterToTarget] {
        assert_flight(&fire(&Volley { target_mode, ..shot(Mode::Linear, AHEAD) }), 1000, |t| AHEAD * t);
    }
    for target_mode in [TargetToCaster, DescendOnCaster, AscendFromCaster, OnCaster, LinkTargetToCaster] {
        let projectile = fire(&Volley { target_mode, ..shot(Mode::Linear, AHEAD) });
        assert_flight(&projectile, 1000, |t| AHEAD * (1.0 - t));
        assert_near(projectile.end_position, DVec3::ZERO);
    }
}

#[test]
fn z_up_is_the_same_flight_with_two_axes_exchanged() {
    let (target, size) = (dvec3(9.0, 4.0, -7.0), dvec3(1.0, 2.0, 3.0));
    let area = |size| Some(Area { shape: AreaShape::Cylinder, half_extents: GameVec(size) });
    for mode in MODES {
        let y_up = fire(&Volley { area: area(size), ..shot(mode, target) });
        let z_up = fire(&Volley { area: area(size.xzy()), up_axis: UpAxis::Z, ..shot(mode, target.xzy()) });
        assert_eq!(y_up.end_ms, z_up.end_ms);
        for (y_up, z_up) in y_up.samples.iter().zip(&z_up.samples) {
            assert_near(z_up.position, y_up.position.0.xzy());
            assert_near(z_up.forward, y_up.forward.0.xzy());
        }
    }
}

#[test]
fn degenerate_shots_hit_and_stay_finite() {
    let nothing = Some(Area { shape: AreaShape::Sphere, half_extents: GameVec(DVec3::ZERO) });
    for mode in MODES {
        for target in [DVec3::ZERO, DVec3::Y * 5.0, DVec3::NEG_Y * 5.0, DVec3::X * 1e-5, DVec3::X * 1e-300] {
            for (parameter, area, fly_time_ms) in [(0.0, None, 500), (2.0, nothing, 500), (2.0, None, 0)] {
                let projectile = fire(&Volley { parameter: Some(parameter), area, fly_time_ms, ..shot(mode, target) });
                assert_eq!(projectile.ending, Ending::Hit);
                for Sample { position, forward, .. } in projectile.samples {
                    assert!(position.0.length() < 16.0 && forward.0.is_normalized(), "{mode:?} at {target}");
                }
            }
        }
    }
    assert!(fire(&shot(Mode::Missile, DVec3::Y * 5.0)).end_ms < 2000);
    assert_eq!(fire(&shot(Mode::Parabolic, DVec3::Y * 5.0)).end_ms, 10);
}

#[test]
fn oversized_and_invalid_volleys_are_refused() {
    let refusal = |volley| simulate(&volley, 1, LIMITS, &mut Budget::unlimited()).unwrap_err();
    let base = || shot(Mode::Helix, AHEAD);
    assert_eq!(refusal(Volley { cluster: cluster(1025, 0), ..base() }), VolleyError::TooManyProjectiles(1025, 1024));
    assert_eq!(refusal(Volley { cluster: cluster(248, 0), ..base() }), VolleyError::TooManyTicks(50_096, 50_000));
    assert_eq!(refusal(Volley { parameter: Some(-1.0), ..base() }), VolleyError::NegativeParameter);
}
