//! Coordinates, curves and `PlanNavigation`.

use waypost_client::api::resolve_coordinate_request::Target;
use waypost_client::api::sample_curve_request::Curve;
use waypost_client::api::*;
use waypost_client::glam::{self, vec3};
use waypost_client::{Client, Code};
use waypost_engine::curve::CurveRecord;
use waypost_formats::curves::CurveFile;
use waypost_formats::movemap::write;

use crate::harness::*;

const CAMP: glam::Vec3 = vec3(-100.0, 0.0, -90.0);

fn target(id: i64) -> ResolveCoordinateRequest {
    ResolveCoordinateRequest { target: Some(Target::Id(id)), ..Default::default() }
}

async fn click(client: &Client, map: &str, start: glam::Vec3, task_id: i64, id: i64) -> PlanNavigationResponse {
    let request = PlanNavigationRequest {
        map: map.into(),
        start: Some(start.into()),
        task_id,
        target: Some(target(id)),
        ..Default::default()
    };
    client.call(request).await.unwrap()
}

fn ride(map: &str, curve: Curve) -> SampleCurveRequest {
    SampleCurveRequest { map: map.into(), curve: Some(curve), speed: 10.0, ..Default::default() }
}

#[tokio::test]
async fn the_demo_has_every_action() {
    let server = Server::demo();
    let client = server.client();
    for (task, id, action) in [
        (0, 2001, NavigationAction::AutoMove),
        (0, 2002, NavigationAction::NoPath),
        (0, 2004, NavigationAction::OtherMap),
        (0, 9999, NavigationAction::TargetNotFound),
        (101, 9999, NavigationAction::ForcedCurve),
    ] {
        let plan = click(&client, "valley", CAMP, task, id).await;
        assert_eq!(plan.action(), action, "{}", plan.reason);
        assert_eq!(plan.path.is_some(), task == 0 && id != 9999);
        assert_eq!(plan.entrance.map(|entrance| entrance.x), (id == 2004).then_some(110.0));
        assert_eq!(plan.curve.is_some_and(|curve| curve.samples.last().unwrap().finished), task == 101);
    }
    assert_eq!(click(&client, "keep", glam::Vec3::ZERO, 101, 0).await.action(), NavigationAction::GiveUpTask);

    let climb = click(&client, "keep", vec3(-20.0, 0.0, -20.0), 0, 2004).await.path.unwrap();
    assert_eq!((climb.links.len(), climb.points.last().unwrap().y, climb.relative_heights), (1, 6.0, true));
}

#[tokio::test]
async fn a_missing_height_comes_from_the_ground() {
    let server = Server::demo();
    let client = server.client();
    let scout = client.call(target(2005)).await.unwrap();
    assert_eq!((scout.source(), scout.map.as_str(), scout.height_known), (CoordinateSource::TaskNpc, "valley", false));
    assert_eq!([scout.position.unwrap().y], *client.heights("valley", CAMP).await.unwrap());

    let near_the_east = ResolveCoordinateRequest { origin: Some(vec3(90.0, 0.0, 0.0).into()), ..target(2003) };
    let wolves = client.call(near_the_east).await.unwrap().candidates;
    assert_eq!(wolves.iter().map(|wolf| wolf.position.unwrap().x).collect::<Vec<_>>(), [110.0, -110.0]);
    let unkind = ResolveCoordinateRequest { task_regions: vec![TaskRegion::default()], ..target(1) };
    assert_refused(client.call(unkind).await, Code::InvalidArgument, "INVALID_FIELD", "task_regions[0].kind");
}

#[tokio::test]
async fn a_chain_is_ridden_to_its_end() {
    let server = Server::demo();
    let client = server.client();
    let one = client.call(ride("valley", Curve::GlobalId(1001))).await.unwrap();
    let both =
        client.call(SampleCurveRequest { follow_chain: true, ..ride("valley", Curve::ObjectId(1)) }).await.unwrap();
    assert_eq!((one.next_global_id, one.action_name.as_str()), (1002, "glide"));
    assert_eq!([&one, &both].map(|ride| ride.samples.last().unwrap().position.unwrap().x), [-30.0, 60.0]);
    assert_eq!(get_map(&client, "valley").await.unwrap().curves.len(), 2);

    assert_refused(client.call(ride("valley", Curve::GlobalId(1003))).await, Code::NotFound, "CURVE_NOT_FOUND", "1002");
    let crawl = SampleCurveRequest { speed: 0.01, ..ride("valley", Curve::GlobalId(1001)) };
    assert_refused(client.call(crawl).await, Code::InvalidArgument, "OVER_LIMIT", "times");
}

#[tokio::test]
async fn tables_and_shared_curves_follow_a_renamed_map_and_bad_parts_fail_alone() {
    let yard = write::client_set("r0_0-c0_0", 16, 16, &[&|_, _| Some(0.0)], &[]);
    let folder = Folder::new(yard.into_iter().map(|(name, bytes)| (format!("pw/a01/{}", name.to_uppercase()), bytes)));
    folder.write(
        "navigate.dat",
        CurveFile::Navigate.write(&[CurveRecord::through(5, &[glam::Vec3::ZERO, glam::Vec3::X])]),
    );
    folder.write("pw/a01/path.sev", [1, 0, 0, 0, 9]);
    folder.write("pw/coord_data.txt", "7 a01 3 0 3\n8 a01 3 0 oops\n");
    let server = folder.with_settings("maps.yard.path = 'pw/a01'").serve();
    let client = server.client();

    let plan = click(&client, "yard", glam::Vec3::ZERO, 0, 7).await;
    assert_eq!((plan.action(), plan.resolved.unwrap().map.as_str()), (NavigationAction::AutoMove, "yard"));
    assert_eq!(client.call(target(8)).await.unwrap().source(), CoordinateSource::NotFound);
    assert!(client.call(ride("yard", Curve::ObjectId(5))).await.is_ok());
    assert_refused(
        client.call(ride("yard", Curve::ObjectId(6))).await,
        Code::FailedPrecondition,
        "DATA_BROKEN",
        "path.sev",
    );
    let list = list_maps(&client).await;
    assert!(
        list.maps.len() == 1 && list.problems.len() == 2 && list.problems[1].message.starts_with("line 2"),
        "{list:?}"
    );

    server.folder().write("pw/coord_data.txt", "7 a01 oops\n8 a01 3 0 3\n");
    client.call(ReloadMapsRequest::default()).await.unwrap();
    assert_eq!(client.call(target(8)).await.unwrap().source(), CoordinateSource::CoordData);
}

#[tokio::test]
#[ignore = "needs WAYPOST_TEST_DATA"]
async fn paths_to_real_npcs_end_beside_them_at_their_height() {
    let server = Server::on(&real_data());
    let client = server.client();
    let table = std::fs::read(real_data().join("perfect-world/coord_data.txt")).unwrap();
    let table = String::from_utf8_lossy(&table);
    let (start, mut walked, mut elsewhere) = (vec3(1529.78, 219.7, 777.67), 0, Vec::new());
    // Every NPC that has one row, within 600 m of a start in a city.
    let rows: Vec<Vec<_>> = table.lines().map(|line| line.split_whitespace().collect()).collect();
    for row in rows.iter().filter(|row| row.len() == 5 && row[1] == "world") {
        let (Ok(id), npc) = (row[0].parse(), glam::Vec3::from([2, 3, 4].map(|axis| row[axis].parse().unwrap()))) else {
            continue;
        };
        if npc.distance(start) > 600.0 || rows.iter().filter(|other| other.first() == row.first()).count() > 1 {
            continue;
        }
        // The server's map has one layer, and does not reach those who stand on roofs, indoors or under water.
        let floor = client.heights("world", npc).await.unwrap();
        let plan = click(&client, "world", start, 0, id).await;
        if plan.action() == NavigationAction::AutoMove && floor.first().is_some_and(|floor| (floor - npc.y).abs() < 0.5)
        {
            let end = glam::Vec3::from(*plan.path.unwrap().points.last().unwrap());
            let resolved = glam::Vec3::from(plan.resolved.unwrap().position.unwrap());
            assert!(
                (end - resolved).with_y(0.0).length() < 2.0 && (end.y - npc.y).abs() < 1.0,
                "{id} is at {resolved}, not {end}"
            );
            walked += 1;
            if (end - npc).with_y(0.0).length() >= 2.0 {
                elsewhere.push(id);
            }
        }
    }
    // task_npc.data comes first, and puts these two 5 and 28 m from their rows.
    elsewhere.sort_unstable();
    assert_eq!((walked, elsewhere), (292, vec![8970, 12467]));
}
