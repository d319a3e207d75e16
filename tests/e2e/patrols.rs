//! Patrols from requests, files and a database.

use std::net::TcpListener;

use mysql_async::prelude::Queryable;
use waypost_client::api::sample_patrol_request::Source;
use waypost_client::api::*;
use waypost_client::{Client, Code, Error};

use crate::harness::*;

const COLUMNS: &str = "waypoint_data (id, point, position_x, position_y, position_z)";

fn stored(map: &str, name: &str) -> SamplePatrolRequest {
    SamplePatrolRequest {
        map: map.into(),
        source: Some(Source::Patrol(name.into())),
        speed: Some(1.0),
        ..Default::default()
    }
}

async fn cycle_ms(client: &Client, name: &str) -> Result<u64, Error> {
    Ok(client.call(stored("rooms", name)).await?.cycle_ms)
}

async fn check_all(client: &Client, map: &str, only_broken: bool) -> CheckPatrolsResponse {
    client.call(CheckPatrolsRequest { map: map.into(), only_broken, ..Default::default() }).await.unwrap()
}

#[tokio::test]
async fn a_route_goes_round_walls_and_is_planned_once() {
    let server = Folder::rooms().serve();
    let client = server.client();
    let point = |position: waypost_client::glam::Vec3, wait_ms| RoutePoint {
        position: Some(position.into()),
        wait_ms,
        ..Default::default()
    };
    let route = Route { points: vec![point(cell(3, 0), 1000), point(cell(5, 0), 0)], ..Default::default() };
    let request = SamplePatrolRequest { source: Some(Source::Route(route)), ..stored("rooms", "") };
    let lap = client.call(request.clone()).await.unwrap();
    let there = client.find_path(FindPathRequest::new("rooms", cell(3, 0), cell(5, 0))).await.unwrap().length;
    assert_near(lap.cycle_ms as f32, 1000.0 + 2000.0 * there, 500.0);
    assert!(lap.samples[0].waiting && lap.samples.iter().any(|sample| sample.position.unwrap().z >= 4.0));

    let times = Some(Times { at_ms: vec![2000 + lap.cycle_ms * 50_000_000], ..Default::default() });
    let later = client.call(SamplePatrolRequest { times, ..request.clone() }).await.unwrap();
    assert_eq!(later.samples[0].position, lap.samples[20].position);
    assert_eq!(server.metric("waypost_cache_lookups_total", &[r#"kind="patrol_plan""#, r#"result="miss""#]), 1.0);

    let filter = Some(sphere(cell(4, 4), 0.8, None));
    let blocked = client.call(SamplePatrolRequest { filter, ..request }).await.unwrap();
    assert_eq!((blocked.outcome(), blocked.blocked_leg.unwrap().to_number), (PathOutcome::Unreachable, 1));
}

#[tokio::test]
async fn the_check_finds_the_demos_broken_route() {
    let server = Server::demo();
    let client = server.client();
    assert_eq!(get_map(&client, "valley").await.unwrap().patrols, ["waypoint_data/1", "waypoint_data/2"]);
    assert_eq!(check_all(&client, "valley", false).await.reports[0].legs.len(), 3);
    let [fisher] = check_all(&client, "valley", true).await.reports.try_into().unwrap();
    assert_eq!((fisher.patrol.as_str(), fisher.legs[0].outcome()), ("waypoint_data/2", PathOutcome::Unreachable));
    assert_refused(
        client.call(stored("valley", "waypoint_data/3")).await,
        Code::NotFound,
        "PATROL_NOT_FOUND",
        "waypoint_data/1",
    );
}

#[tokio::test]
async fn a_bad_row_breaks_its_own_route_and_names_its_line() {
    let folder = Folder::rooms();
    let rows =
        "(1, 1, 0.5, 0, 0.5),\n(1, 2, 3.5, 0, 0.5),\n(2, 1, 0.5, 0, 0.5),\n(2, 2, 'x', 0, 0.5),\n(3, 1, 900, 0, 900)";
    folder.write(
        "Patrols/dump.sql",
        format!("INSERT INTO {COLUMNS} VALUES\n{rows},\n(4, 1, 900, 0, 900), (4, 2, 0.5, 0, 0.5);"),
    );
    let server = folder.serve();
    let client = server.client();
    assert_eq!(cycle_ms(&client, "waypoint_data/1").await, Ok(6000));
    assert_refused(
        cycle_ms(&client, "waypoint_data/2").await,
        Code::FailedPrecondition,
        "DATA_BROKEN",
        "dump.sql: line 5",
    );
    assert!(list_maps(&client).await.problems[0].message.starts_with("line 5"));
    // These routes name no map. The second may be on this one, the third is not, and the fourth only starts off it.
    let reports = check_all(&client, "rooms", false).await.reports;
    let found: Vec<_> = reports.iter().map(|report| (report.patrol.as_str(), report.ok)).collect();
    assert_eq!(found, [("waypoint_data/1", true), ("waypoint_data/2", false), ("waypoint_data/4", false)]);
    assert_eq!(reports[2].points[0].position.unwrap().x, 900.0);

    server
        .folder()
        .write("Patrols/dump.sql", format!("INSERT INTO {COLUMNS} VALUES (1, 1, 0.5, 0, 0.5), (1, 2, 2.5, 0, 0.5);"));
    client.call(ReloadMapsRequest::default()).await.unwrap();
    assert_eq!(cycle_ms(&client, "waypoint_data/1").await, Ok(4000));
}

#[tokio::test]
async fn a_long_check_comes_in_pages_from_any_replica() {
    let rows: Vec<_> = (1..=60).map(|id| format!("({id}, 1, 3.5, 0, 0.5), ({id}, 2, 5.5, 0, 0.5)")).collect();
    let serve = |settings: &str, rows: &[String]| {
        let folder = Folder::rooms().with_settings(settings);
        folder.write("patrols/dump.sql", format!("INSERT INTO {COLUMNS} VALUES {};", rows.join(",")));
        folder.serve()
    };
    let request = |page_token| CheckPatrolsRequest { map: "rooms".into(), page_token, ..Default::default() };
    for limit in ["limits.message_bytes = 4096", "limits.call_expansions = 300"] {
        let replicas = [serve(limit, &rows), serve(limit, &rows)];
        let mut pages = vec![check_all(&replicas[0].client(), "rooms", false).await];
        while let Some(token) = pages.last().map(|page| page.next_page_token.clone()).filter(|token| !token.is_empty())
        {
            pages.push(replicas[pages.len() % 2].client().call(request(token)).await.unwrap());
        }
        let sound = pages.iter().flat_map(|page| &page.reports).filter(|report| report.ok);
        let names: Vec<_> = sound.map(|report| report.patrol.clone()).collect();
        assert_eq!(names, (1..=60).map(|id| format!("waypoint_data/{id}")).collect::<Vec<_>>(), "{limit}");
        assert!(pages.len() > 1, "{limit}");

        let changed = serve(limit, &rows[1..]);
        let stale = changed.client().call(request(pages[0].next_page_token.clone())).await;
        assert_refused(stale, Code::InvalidArgument, "INVALID_FIELD", "start again");
    }
}

#[tokio::test]
async fn too_long_a_cycle_is_refused_with_the_step_that_fits() {
    let folder = Folder::rooms().with_settings("limits.samples = 12");
    folder.write("patrols/a.sql", format!("INSERT INTO {COLUMNS} VALUES (1, 1, 0.5, 0, 0.5), (1, 2, 3.5, 0, 0.5);"));
    let server = folder.serve();
    let advice = "cycle of 6000 ms at a step of 100 ms: send a step_ms of at least 546, or at_ms";
    assert_refused(cycle_ms(&server.client(), "waypoint_data/1").await, Code::InvalidArgument, "OVER_LIMIT", advice);
    let times = Some(Times { step_ms: Some(546), ..Default::default() });
    let lap = server.client().call(SamplePatrolRequest { times, ..stored("rooms", "waypoint_data/1") }).await.unwrap();
    assert_eq!(lap.samples.len(), 12);
}

#[tokio::test]
async fn a_database_that_is_down_is_a_problem_that_names_no_password() {
    let folder = Folder::rooms();
    folder
        .write("patrols/rooms.sql", format!("INSERT INTO {COLUMNS} VALUES (1, 1, 0.5, 0, 0.5), (1, 2, 3.5, 0, 0.5);"));
    let rude = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = rude.local_addr().unwrap();
    std::thread::spawn(move || rude.incoming().for_each(drop));
    let [mysql, mariadb] = ["mysql", "mariadb"].map(|scheme| format!("{scheme}://bot:hunter2@{address}/world"));
    for (url, cause) in [(&*mysql, "cannot connect"), (&mariadb, "cannot connect"), ("postgres://bot:hunter2@[", "URL")]
    {
        let mut command = waypost();
        let server = Server::start(
            command.arg("--data").arg(folder.path()).env("WAYPOST_PATROL_DATABASE", url).args(["--log-level", "debug"]),
        );
        let client = server.client();
        assert_eq!(cycle_ms(&client, "waypoint_data/1").await, Ok(6000));
        assert_refused(
            cycle_ms(&client, "waypoint_data/2").await,
            Code::FailedPrecondition,
            "DATA_BROKEN",
            "patrols.database",
        );
        let (list, checked) = (list_maps(&client).await, check_all(&client, "rooms", false).await);
        assert_eq!((list.problems[0].path.as_str(), checked.warnings.len()), ("patrols.database", 1));
        assert!(checked.warnings[0].contains(cause), "{checked:?}");
        assert!(!format!("{list:?}{checked:?}{}", server.log()).contains("hunter2"));
    }
}

#[tokio::test]
#[ignore = "needs WAYPOST_TEST_DATABASE"]
async fn routes_come_from_a_real_database_and_stay_while_it_is_away() {
    let address =
        std::env::var("WAYPOST_TEST_DATABASE").expect("WAYPOST_TEST_DATABASE is a scratch server's HOST:PORT");
    let mut admin = mysql_async::Conn::from_url(format!("mysql://root@{address}/?prefer_socket=false")).await.unwrap();
    let setup = format!(
        "DROP DATABASE IF EXISTS waypost_test; CREATE DATABASE waypost_test; USE waypost_test;
         CREATE TABLE waypoint_data (id INT, point INT, position_x FLOAT, position_y FLOAT, position_z FLOAT, delay INT NULL);
         CREATE TABLE accounts (name TEXT);
         INSERT INTO {COLUMNS} VALUES (1, 2, 3.5, 0, 0.5), (1, 1, 0.5, 0, 0.5), (2, 1, 1.2345678, 0, 0.5);
         DROP USER IF EXISTS reader; CREATE USER reader IDENTIFIED BY 'hunter2'; GRANT SELECT ON waypost_test.* TO reader"
    );
    admin.query_drop(setup).await.unwrap();
    let settings = format!("patrols.database = 'mysql://reader:hunter2@{address}/waypost_test'");
    let server = Folder::rooms().with_settings(&settings).serve();
    let client = server.client();
    let reload = async || client.call(ReloadMapsRequest::default()).await.unwrap().problems;
    assert_eq!(cycle_ms(&client, "waypoint_data/1").await, Ok(6000));
    assert_eq!(
        client.call(stored("rooms", "waypoint_data/2")).await.unwrap().samples[0].position.unwrap().x,
        1.2345678
    );

    admin
        .query_drop("UPDATE waypoint_data SET position_x = 2.5 WHERE point = 2; ALTER USER reader ACCOUNT LOCK")
        .await
        .unwrap();
    assert!(matches!(&reload().await[..], [problem] if problem.path == "patrols.database"));
    assert_eq!(cycle_ms(&client, "waypoint_data/1").await, Ok(6000));

    admin.query_drop("ALTER USER reader ACCOUNT UNLOCK").await.unwrap();
    assert_eq!(reload().await, []);
    assert_eq!(cycle_ms(&client, "waypoint_data/1").await, Ok(4000));
    assert!(!server.log().contains("hunter2"));
}

/// `variable` holds a scratch server's `HOST:PORT`, a space, and the file of the authority that signed its certificate.
async fn read_over_tls(variable: &str, names_its_host: bool) {
    let server = std::env::var(variable).unwrap();
    let (address, authority) = server.split_once(' ').unwrap();
    let mut admin = mysql_async::Conn::from_url(format!("mysql://root@{address}/?prefer_socket=false")).await.unwrap();
    let setup = format!(
        "DROP DATABASE IF EXISTS waypost_tls; CREATE DATABASE waypost_tls; USE waypost_tls;
         CREATE TABLE waypoint_data (id INT, point INT, position_x FLOAT, position_y FLOAT, position_z FLOAT);
         INSERT INTO {COLUMNS} VALUES (1, 2, 3.5, 0, 0.5), (1, 1, 0.5, 0, 0.5);
         DROP USER IF EXISTS wary; CREATE USER wary IDENTIFIED BY 'a/b#c' REQUIRE SSL;
         GRANT SELECT ON waypost_tls.* TO wary"
    );
    admin.query_drop(setup).await.unwrap();
    let stranger = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap().cert.pem();
    for (options, trusted, refusal) in [
        ("?verify_identity=false", Some(authority), None),
        ("", Some(authority), (!names_its_host).then_some("verify_identity=false")),
        ("?require_ssl=true", None, Some("patrols.database_ca")),
        ("?verify_identity=false", Some("stranger.pem"), Some("certificate")),
        ("", Some("absent.pem"), Some("patrols.database_ca")),
    ] {
        let trusted = trusted.map_or(String::new(), |file| format!("database_ca = '{file}'"));
        let settings =
            format!("[patrols]\ndatabase = 'mysql://wary:a%2Fb%23c@{address}/waypost_tls{options}'\n{trusted}");
        let folder = Folder::rooms().with_settings(&settings);
        folder.write("stranger.pem", &stranger);
        let server = folder.serve();
        let cycle = cycle_ms(&server.client(), "waypoint_data/1").await;
        match refusal {
            None => assert_eq!(cycle, Ok(6000), "{settings}"),
            Some(words) => assert_refused(cycle, Code::FailedPrecondition, "DATA_BROKEN", words),
        }
    }
}

#[tokio::test]
#[ignore = "needs WAYPOST_TEST_MARIADB_TLS"]
async fn mariadb_is_read_over_tls_with_a_private_authority() {
    read_over_tls("WAYPOST_TEST_MARIADB_TLS", true).await;
}

#[tokio::test]
#[ignore = "needs WAYPOST_TEST_MYSQL_TLS"]
async fn mysql_is_read_over_tls_with_the_certificate_that_it_made_itself() {
    read_over_tls("WAYPOST_TEST_MYSQL_TLS", false).await;
}

#[tokio::test]
#[ignore = "needs WAYPOST_TEST_DATA"]
async fn the_check_reports_the_points_of_gfaydark_that_are_off_its_mesh() {
    let read = |name: &str| std::fs::read(real_data().join(name)).unwrap();
    let files = [
        ("gfaydark.nav", read("eqemu/nav/gfaydark.nav")),
        ("patrols/eqemu_gfaydark.sql", read("../samples/patrols/eqemu_gfaydark.sql")),
    ];
    let reports = check_all(&Folder::new(files).serve().client(), "gfaydark", false).await.reports;
    let beside = |point: &&PointReport| !point.on_map && point.status() == PointStatus::BesideMap;
    assert_eq!(reports.iter().flat_map(|report| &report.points).filter(beside).count(), 16);
}
