//! `SimulateProjectile`. The engine's own tests hold each mode to its formulas.

use waypost_client::Code;
use waypost_client::api::*;
use waypost_client::glam::{self, vec3};

use crate::harness::*;

fn at(position: glam::Vec3) -> Body {
    Body { position: Some(position.into()), ..Default::default() }
}

/// Level, 20 along x.
fn shot(mode: ProjectileMode) -> SimulateProjectileRequest {
    SimulateProjectileRequest {
        mode: mode.into(),
        source: Some(at(glam::Vec3::ZERO)),
        targets: vec![at(vec3(20.0, 0.0, 0.0))],
        fly_time_ms: 3000,
        tick_ms: Some(10),
        ..Default::default()
    }
}

#[tokio::test]
async fn a_lob_rises_along_the_callers_up_axis() {
    let server = Server::demo();
    for (up_axis, peak) in [(UpAxis::Unspecified, vec3(10.0, 1.225, 0.0)), (UpAxis::Z, vec3(10.0, 0.0, 1.225))] {
        let request = SimulateProjectileRequest { up_axis: up_axis.into(), ..shot(ProjectileMode::Parabolic) };
        let [lob] = server.client().call(request).await.unwrap().projectiles.try_into().unwrap();
        assert_eq!((lob.hit, lob.hit_ms), (true, 1000));
        assert!(peak.distance(lob.samples[50].position.unwrap().into()) < 0.01);
    }
}

#[tokio::test]
async fn targets_move_vanish_and_each_get_a_cluster() {
    let server = Server::demo();
    let start = at(vec3(20.0, 0.0, 0.0));
    let fleeing = Body { velocity: Some(vec3(10.0, 0.0, 0.0).into()), ..start.clone() };
    let tracked = Body {
        track: vec![TrackPoint { time_ms: 1000, position: Some(vec3(30.0, 0.0, 0.0).into()) }],
        ..start.clone()
    };
    let targets = vec![fleeing, tracked, Body { gone_at_ms: Some(500), ..start }];
    let cluster = Some(Cluster { count: Some(2), ..Default::default() });
    let request = SimulateProjectileRequest { targets, cluster, ..shot(ProjectileMode::Linear) };
    let flights = server.client().call(request).await.unwrap().projectiles;
    let blows: Vec<_> = flights.iter().map(|flight| (flight.target, flight.hit)).collect();
    assert_eq!(blows, [(0, false), (0, true), (1, false), (1, true), (2, false), (2, false)]);
    assert_near(flights[1].hit_ms as f32, 2000.0, 20.0);
    assert_near(flights[3].hit_ms as f32, 1500.0, 20.0);
}

#[tokio::test]
async fn the_work_is_counted_before_any_is_done() {
    let server = Server::demo();
    let client = server.client();
    let endless = SimulateProjectileRequest { fly_time_ms: u32::MAX, ..shot(ProjectileMode::Link) };
    assert_refused(client.call(endless).await, Code::InvalidArgument, "OVER_LIMIT", "fly_time_ms");
    let cluster = Some(Cluster { count: Some(u32::MAX), ..Default::default() });
    assert_refused(
        client.call(SimulateProjectileRequest { cluster, ..shot(ProjectileMode::Link) }).await,
        Code::InvalidArgument,
        "OVER_LIMIT",
        "cluster.count",
    );
    let frozen = SimulateProjectileRequest { tick_ms: Some(0), ..shot(ProjectileMode::Link) };
    assert_refused(client.call(frozen).await, Code::InvalidArgument, "INVALID_FIELD", "tick_ms");
}
