//! Links and zones from the settings, the games' own links, and journeys over both.

use waypost_client::api::*;
use waypost_client::glam::{Vec3, vec3};
use waypost_client::{Client, Code};
use waypost_engine::bake::Settings;
use waypost_formats::{links, navmesh};

use crate::cli::run;
use crate::harness::*;
use crate::meshes::strip_tiles;

const CELLS: &str = "
    ...@...
    ...@...
    ...@...
";
const HOIST: &str = "[[maps.cells.links]]\nname = 'hoist'\nkind = 'lift'\nfrom = [2.5, 0, 1.5]\nto = [4.5, 0, 1.5]\nduration_ms = 9000\n";

fn cells(settings: &str) -> Server {
    Folder::new([("cells.map", grid(CELLS)), ("rooms.map", grid(ROOMS))]).with_settings(settings).serve()
}

async fn links_of(client: &Client, request: PlanJourneyRequest) -> Option<Vec<String>> {
    let journey = client.call(request).await.unwrap();
    assert_eq!(journey.duration_ms, journey.legs.iter().map(|leg| leg.wait_ms + leg.duration_ms).sum::<u64>());
    let links = journey.legs.iter().filter(|leg| leg.kind() != LegKind::Walk).map(|leg| leg.link.clone());
    (journey.outcome() == PathOutcome::Complete).then(|| links.collect())
}

#[tokio::test]
async fn a_link_is_taken_one_way_and_a_reload_changes_it() {
    let server = cells(HOIST);
    let client = server.client();
    let there = client.call(FindPathRequest::new("cells", cell(0, 1), cell(6, 1))).await.unwrap();
    assert_eq!((there.length, there.links), (6.0, vec![Link { segment: 1, surface: Surface::Lift.into() }]));
    let back = async || client.find_path(FindPathRequest::new("cells", cell(6, 1), cell(0, 1))).await.unwrap().outcome;
    assert_eq!(back().await, PathOutcome::Unreachable);

    server.folder().write("waypost.toml", format!("{HOIST}two_way = true"));
    assert_eq!(client.call(ReloadMapsRequest {}).await.unwrap().updated, ["cells"]);
    assert_eq!(back().await, PathOutcome::Complete);
    let journey = PlanJourneyRequest {
        speed: Some(1.0),
        ..PlanJourneyRequest::new(("cells", cell(6, 1)), ("cells", cell(0, 1)))
    };
    assert_eq!(client.call(journey).await.unwrap().duration_ms, 2000 + 9000 + 2000);
    assert_eq!(server.metric("waypost_journey_outcomes_total", &["complete"]), 1.0);
}

#[tokio::test]
async fn a_link_that_cannot_be_used_is_a_problem_that_names_it() {
    let link = |name, to, more| {
        format!("[[maps.cells.links]]\nname = '{name}'\nkind = 'jump'\nfrom = [0.5, 0, 0.5]\nto = {to}\n{more}\n")
    };
    let far = "[90, 0, 90]";
    let server = cells(
        &[link("astray", far, ""), link("abroad", far, "to_map = 'rooms'"), link("lost", far, "to_map = 'room'")]
            .concat(),
    );
    let client = server.client();
    for map in ["cells", "rooms"] {
        get_map(&client, map).await.unwrap();
    }
    let problems = list_maps(&client).await.problems;
    for words in [
        "\"astray\" is not used: its `to`",
        "\"abroad\" is not used: its `to`",
        "\"lost\" is not used: there is no map",
    ] {
        assert!(problems.iter().any(|problem| problem.message.contains(words)), "{words}: {problems:?}");
    }
    assert_eq!(problems.len(), 3);
}

#[test]
fn settings_that_cannot_be_a_link_or_a_zone_are_refused_by_their_key() {
    for (settings, words) in [
        (&*HOIST.replace("[4.5, 0, 1.5]", "[4.5, nan, 1.5]"), "links[0].to: expected three numbers"),
        ("[maps.cells.zones.door]\nboxes = [{ min = [1, 1, 1], max = [0, 2, 2] }]", "zones.door: boxes[0].max"),
        ("[maps.cells.zones.mud]\ncost = 0.5", "zones.mud: its cost"),
    ] {
        let (status, text) = run("maps", Some(&Folder::rooms().with_settings(settings)));
        assert!(status == 2 && text.contains(words), "{text}");
    }
}

#[tokio::test]
async fn a_zone_of_many_shapes_acts_only_when_it_is_named() {
    let posts: String =
        (0..=200).map(|post| format!("{{ center = [2.5, 0, {}], radius = 0.4 }},", f64::from(post) / 40.0)).collect();
    let server = cells(&format!("[maps.rooms.zones.fence]\nspheres = [{posts}]"));
    let client = server.client();
    assert_eq!(list_maps(&client).await.maps[1].zones, ["fence"]);
    let across = async |zones: &[&str]| {
        let filter = Some(Filter { zones: zones.iter().map(|&zone| zone.into()).collect(), ..Default::default() });
        client.find_path(FindPathRequest { filter, ..FindPathRequest::new("rooms", cell(0, 0), cell(5, 0)) }).await
    };
    assert_eq!(across(&[]).await.unwrap().outcome, PathOutcome::Complete);
    assert_eq!(across(&["fence"]).await.unwrap().outcome, PathOutcome::Unreachable);
    assert_refused(across(&["fense"]).await, Code::NotFound, "ZONE_NOT_FOUND", "did you mean \"fence\"");
}

#[tokio::test]
async fn the_demo_is_crossed_by_ferry_lift_and_teleport() {
    let server = Server::demo();
    let client = server.client();
    let request = PlanJourneyRequest::new(("harbour", vec3(20.0, 30.0, 2.0)), ("valley", vec3(-100.0, 0.0, -90.0)));
    assert_eq!(links_of(&client, request.clone()).await.unwrap(), ["transport/9000", "tower-lift", "valley-gate"]);
    let searched = server.metric("waypost_cache_lookups_total", &["walk", "miss"]);
    let journey = client.call(request.clone()).await.unwrap();
    assert!(searched > 0.0 && server.metric("waypost_cache_lookups_total", &["walk", "miss"]) == searched);
    assert_eq!(links_of(&client, PlanJourneyRequest { without: vec![LegKind::Ship.into()], ..request }).await, None);

    let sample = async |at_ms| {
        let times = Some(Times { at_ms, step_ms: None });
        client.call(SampleTransportRequest { transport: "Ferry.wmo.vmo".into(), times }).await.unwrap()
    };
    let SampleTransportResponse { stops, period_ms, .. } = sample(vec![0]).await;
    let (near, far, ship) = (&stops[0], &stops[1], &journey.legs[1]);
    assert_eq!((ship.wait_ms, near.map.as_str()), (period_ms / 2, "harbour"));
    assert!(ship.duration_ms.abs_diff(far.arrival_ms - near.arrival_ms - u64::from(near.pause_ms)) <= 1);
    let docked = sample(vec![period_ms + near.arrival_ms + 5000]).await.samples.remove(0);
    assert_eq!((docked.pose.unwrap().position, docked.pause_remaining_ms), (near.position, 20_000));

    let (status, text) = run("journey --from harbour:20,30,2 --to harbour:50,310,20", None);
    assert!(status == 0 && text.contains("lift tower-lift to harbour:50.00,307.00,20.00"), "{text}");
    assert_eq!(run("journey --from harbour:20,30,2 --to harbour:50,310,20 --without lift", None).0, 1);
}

/// Maps 7, 8 and 9 are the strip. Triggers lead from each to the next, and a flight of the Horde from 7 to 9.
fn three_strips() -> Folder {
    let (tiles, agent) = (strip_tiles(), Settings::default().agent());
    let bits = |point: Vec3| point.to_array().map(f32::to_bits);
    let trigger = |id, map| [&[id, map][..], &bits(vec3(4.0, 36.0, 9.0)), &[0; 5]].concat();
    let node = |id, map| [&[id, map][..], &bits(vec3(4.0, 6.0, 5.0)), &[0; 9], &[1, 0]].concat();
    let flight = links::write::path_nodes(6, 7, &[(Vec3::ZERO, 0), (Vec3::X * 32.0, 0)]);
    let teleports = "INSERT INTO areatrigger_teleport (id, target_map, target_position_x, target_position_y, target_position_z) \
        VALUES (1, 8, 4, 4, 5), (2, 9, 4, 4, 5), (3, 9, 4, 4, 500), (4, 9, 4, 4, 5);";
    let folder = Folder::new([
        ("dbc/AreaTrigger.dbc", links::write::dbc(&[trigger(1, 7), trigger(2, 8), trigger(3, 7)])),
        ("dbc/TaxiNodes.dbc", links::write::dbc(&[node(1, 7), node(2, 9)])),
        ("dbc/TaxiPath.dbc", links::write::dbc(&[vec![6, 1, 2, 0]])),
        ("dbc/TaxiPathNode.dbc", links::write::dbc(&flight)),
        ("links/teleports.sql", teleports.into()),
    ]);
    for map in 7..=9 {
        folder.write(&format!("mmaps/00{map}.mmap"), navmesh::write::mmap(&tiles, 50.0));
        let tile = navmesh::write::mmtile(&tiles[0], agent, "trinitycore".parse().unwrap());
        folder.write(&format!("mmaps/00{map}3232.mmtile"), tile);
    }
    folder
}

#[tokio::test]
async fn the_games_links_are_taken_as_the_request_allows_and_junk_is_counted() {
    let server = three_strips().serve();
    let client = server.client();
    let request = PlanJourneyRequest::new(("7", vec3(4.0, 4.0, 5.0)), ("9", vec3(4.0, 20.0, 5.0)));
    assert_eq!(links_of(&client, request.clone()).await.unwrap(), ["taxi/6"]);
    assert!(!list_maps(&client).await.maps[1].loaded, "a map that cannot be on the quickest way was loaded");
    for other in [
        PlanJourneyRequest { faction: Faction::Alliance.into(), ..request.clone() },
        PlanJourneyRequest { known_flight_nodes: Some(FlightNodes { ids: vec![1] }), ..request.clone() },
        PlanJourneyRequest { without_links: vec!["taxi/6".into()], ..request.clone() },
    ] {
        assert_eq!(links_of(&client, other).await.unwrap(), ["areatrigger/1", "areatrigger/2"]);
    }
    let warnings = get_map(&client, "9").await.unwrap().warnings.join("\n");
    assert!(
        warnings.contains("AreaTrigger.dbc lacks: 1 (areatrigger/4)") && warnings.contains("ground: 1 (areatrigger/3)"),
        "{warnings}"
    );
    let direct = PlanJourneyRequest { shape: PathShape::Direct.into(), ..request };
    assert_refused(client.call(direct).await, Code::InvalidArgument, "INVALID_FIELD", "shape");
}

#[tokio::test]
async fn a_broken_map_or_table_costs_only_the_ways_through_it() {
    let folder = three_strips();
    folder.write("mmaps/0083232.mmtile", "cut short");
    folder.write("links/more.sql", "INSERT INTO areatrigger_teleport VALUES (");
    let server = folder.serve();
    let request = PlanJourneyRequest::new(("7", vec3(4.0, 36.0, 5.0)), ("9", vec3(4.0, 4.0, 5.0)));
    assert_eq!(
        links_of(&server.client(), PlanJourneyRequest { speed: Some(20.0), ..request }).await.unwrap(),
        ["taxi/6"]
    );
    let problems = list_maps(&server.client()).await.problems;
    assert!(problems.iter().any(|problem| problem.path.ends_with("more.sql")), "{problems:?}");
}

#[tokio::test]
#[ignore = "needs WAYPOST_TEST_DATA"]
async fn the_zeppelins_stand_is_in_its_gondola() {
    let server = Server::on(&real_data().join("wow"));
    let deck = server.client().call(InspectDeckRequest { transport: "175080".into(), ..Default::default() }).await;
    assert_near(deck.unwrap().default_stand.unwrap().z, -17.9, 0.5);
}

#[tokio::test]
async fn an_obstacle_shuts_a_link_that_lies_behind_it_or_passes_through_it() {
    let wall = |min: Vec3, max: Vec3| {
        let shape = avoid::Shape::Bounds(Bounds { min: Some(min.into()), max: Some(max.into()) });
        Some(Filter { avoid: vec![Avoid { shape: Some(shape), cost: None }], ..Default::default() })
    };
    let server = three_strips().serve();
    let open = PlanJourneyRequest::new(("7", vec3(4.0, 4.0, 5.0)), ("8", vec3(4.0, 20.0, 5.0)));
    assert_eq!(links_of(&server.client(), open.clone()).await.unwrap(), ["areatrigger/1"]);
    let shut = PlanJourneyRequest { filter: wall(vec3(-50.0, 28.0, -50.0), vec3(50.0, 29.0, 50.0)), ..open };
    assert_eq!(links_of(&server.client(), shut).await, None);

    let server = cells(HOIST);
    let open = PlanJourneyRequest::new(("cells", cell(0, 1)), ("cells", cell(6, 1)));
    assert_eq!(links_of(&server.client(), open.clone()).await.unwrap(), ["hoist"]);
    let shut = PlanJourneyRequest { filter: wall(vec3(3.4, -1.0, 0.0), vec3(3.6, 1.0, 3.0)), ..open };
    assert_eq!(links_of(&server.client(), shut).await, None);
}

#[test]
fn half_of_the_flight_tables_is_a_problem() {
    let folder = three_strips();
    std::fs::remove_file(folder.path().join("dbc/TaxiPath.dbc")).unwrap();
    let (status, text) = run("check", Some(&folder));
    assert!(status == 1 && text.contains("no flight paths without TaxiPath.dbc"), "{text}");
}
