//! `DeckService`, on the demo's ferry and on models in a folder.

use futures_util::future::join_all;
use waypost_client::api::*;
use waypost_client::glam::{self, vec3};
use waypost_client::{Client, Code, Error};
use waypost_formats::{navmesh, obj, vmo};

use crate::harness::*;

const FERRY: &str = "Ferry.wmo.vmo";
const GANGWAY: glam::Vec3 = vec3(4.0, 4.5, 2.0);
const RAFT: &str = "v 0 1 0\nv 0 1 10\nv 10 1 10\nv 10 1 0\nf 1 2 3 4\n";

async fn inspect(client: &Client, transport: &str) -> Result<InspectDeckResponse, Error> {
    client.call(InspectDeckRequest { transport: transport.into(), ..Default::default() }).await
}

fn boarding(transport: &str, count: usize) -> PlanDeckWalksRequest {
    let walker =
        |number| DeckWalker { id: format!("bot{number}"), position: Some(GANGWAY.into()), ..Default::default() };
    PlanDeckWalksRequest {
        transport: transport.into(),
        walkers: (0..count).map(walker).collect(),
        pause_remaining_ms: 30_000,
        ..Default::default()
    }
}

#[tokio::test]
async fn a_path_on_the_ferry_climbs_its_stairs_and_converts_to_the_world() {
    let server = Server::demo();
    let (origin, roof) = (vec3(1000.0, -2000.0, 5.0), vec3(-4.0, 0.0, 4.5));
    let in_world = |local: glam::Vec3| origin + vec3(-local.y, local.x, local.z);
    let request = FindDeckPathRequest {
        transport: FERRY.to_lowercase(),
        start: Some(in_world(GANGWAY).into()),
        goal: Some(in_world(roof).into()),
        pose: Some(Pose { position: Some(origin.into()), yaw: std::f32::consts::FRAC_PI_2 }),
        inputs_in_world: true,
        ..Default::default()
    };
    let path = server.client().call(request.clone()).await.unwrap();
    assert!(path.length > 25.0 && roof.distance((*path.points.last().unwrap()).into()) < 0.2, "{path:?}");
    assert_near(path.duration_ms as f32, path.length * 500.0, 1.0);
    assert!(
        path.points
            .iter()
            .zip(&path.world_points)
            .all(|(&local, &world)| in_world(local.into()).distance(world.into()) < 0.01)
    );
    let unposed = FindDeckPathRequest { pose: None, ..request };
    assert_refused(server.client().call(unposed).await, Code::InvalidArgument, "INVALID_FIELD", "pose");
}

#[tokio::test]
async fn many_callers_share_one_mesh_and_their_walks_are_counted_and_logged() {
    let server = Server::demo();
    let client = server.client();
    let request = PlanDeckWalksRequest { seed: Some(7), ..boarding(FERRY, 10) };
    let replies = join_all((0..20).map(|_| client.call(request.clone()))).await;
    assert!(replies.iter().all(|reply| reply.is_ok() && *reply == replies[0]));
    assert_eq!(server.metric("waypost_loads_total", &[r#"kind="deck""#]), 1.0);
    assert_eq!(server.metric("waypost_deck_decisions_total", &[r#"plan="walk""#, r#"decision="walk""#]), 200.0);
    assert_eq!(server.logged("DECK_MESH")["model"], FERRY);
    assert_eq!(server.logged("DECK_WALK")["walker"], "bot0");
}

#[tokio::test]
async fn entries_share_their_model_and_settings_add_more() {
    let raft = vmo::write(&obj::read("raft.obj", RAFT.as_bytes()).unwrap());
    let prebuilt = navmesh::write::mmtile(
        &crate::meshes::strip_tiles()[0],
        waypost_engine::bake::Settings::default().agent(),
        "cmangos".parse().unwrap(),
    );
    let files = [("vmaps/SUBWAYCAR.M2.VMO", raft), ("mmaps/go3015.mmtile", prebuilt), ("raft.obj", RAFT.into())];
    let server = Folder::new(files).with_settings("[decks.'raft.obj']\nentries = [42]\nagent_radius = 3").serve();
    let client = server.client();
    let car = inspect(&client, "176080").await.unwrap();
    assert_eq!(inspect(&client, "176086").await.unwrap(), car);
    assert_eq!(server.metric("waypost_loads_total", &[r#"kind="deck""#]), 1.0);
    assert_near(car.area, 8.8 * 8.8, 8.0);
    assert_near(car.default_stand.unwrap().z, 1.0, 0.2);

    let raft = inspect(&client, "42").await.unwrap();
    assert_near(raft.area, 4.0 * 4.0, 4.0);
    assert_near(raft.default_stand.unwrap().y, 1.0, 0.2);
    assert_near(inspect(&client, "176310").await.unwrap().default_stand.unwrap().z, 5.0, 0.3);
    let entries: Vec<_> = list_maps(&client).await.transports.iter().map(|model| model.entries.len()).collect();
    assert_eq!(entries, [5, 1, 7]);
}

#[tokio::test]
async fn without_a_mesh_passengers_stay_and_the_other_calls_say_why() {
    let vast = "v 0 0 0\nv 0 0 90000\nv 90000 0 0\nf 1 2 3\n";
    let server = Folder::new([("Cut.wmo.vmo", "VMAP_5.0WMOD"), ("Empty.m2.vmo", ""), ("vast.obj", vast)]).serve();
    let client = server.client();
    for (transport, code, reason, words) in [
        ("Cut.wmo.vmo", Code::FailedPrecondition, "DATA_BROKEN", "Cut.wmo.vmo"),
        ("Empty.m2.vmo", Code::FailedPrecondition, "DATA_BROKEN", "Empty.m2.vmo"),
        ("vast.obj", Code::FailedPrecondition, "DATA_BROKEN", "cell_size"),
        ("176310", Code::FailedPrecondition, "DATA_BROKEN", "Transportship.wmo.vmo"),
        ("Cut.wmo", Code::NotFound, "TRANSPORT_NOT_FOUND", "did you mean \"Cut.wmo.vmo\""),
    ] {
        assert_refused(inspect(&client, transport).await, code, reason, words);
        assert_eq!(client.call(boarding(transport, 1)).await.unwrap().plans[0].decision(), WalkDecision::StayNoMesh);
        let leaver =
            DeckLeaver { position: Some(GANGWAY.into()), exit_anchor: Some(GANGWAY.into()), ..Default::default() };
        let leaving =
            PlanDeckReturnsRequest { transport: transport.into(), walkers: vec![leaver], ..Default::default() };
        assert_eq!(client.call(leaving).await.unwrap().plans[0].decision(), ReturnDecision::StayNoMesh);
    }
    assert_eq!(server.metric("waypost_loads_total", &[r#"kind="deck""#, r#"result="failed""#]), 3.0);
}
