//! The alert rules and the dashboard, against a Prometheus that scrapes the server.

use std::fs;
use std::net::SocketAddr;
use std::time::Instant;

use serde_json::Value;
use waypost_client::api::*;
use waypost_client::glam::vec3;

use super::programs::*;
use crate::harness::*;

const RAFT: &str = "v 0 1 0\nv 0 1 10\nv 10 1 10\nv 10 1 0\nf 1 2 3 4\n";

/// An expression, and the labels that the text shown beside its result relies on.
#[derive(Debug)]
struct Query {
    expression: String,
    labels: Vec<String>,
}

impl Query {
    /// `caption` names labels as Grafana does, `{{map}}`, or as an alert does, `{{ $labels.map }}`.
    fn new(expression: &str, caption: &str) -> Self {
        let label = |rest: &str| rest.split_once("}}").unwrap().0.trim().trim_start_matches("$labels.").to_owned();
        Self {
            expression: expression.replace("$__rate_interval", "1m").replace("$instance", ".*"),
            labels: caption.split("{{").skip(1).map(label).collect(),
        }
    }

    fn has_data(&self, prometheus: SocketAddr) -> bool {
        let reply = post(prometheus, "/api/v1/query", "query", &self.expression);
        let reply: Value = serde_json::from_str(&reply.unwrap_or_else(|error| panic!("{self:?}: {error}"))).unwrap();
        items(&reply["data"]["result"]).any(|series| {
            series["value"][1] != "NaN" && self.labels.iter().all(|label| series["metric"][label].is_string())
        })
    }
}

fn dashboard_queries() -> Vec<Query> {
    let dashboard: Value =
        serde_json::from_slice(&fs::read(shipped("grafana/dashboards/waypost.json")).unwrap()).unwrap();
    let targets = items(&dashboard["panels"]).flat_map(|panel| items(&panel["targets"]));
    let variables = items(&dashboard["templating"]["list"]).filter(|variable| variable["type"] == "query");
    let label_values = |variable: &Value| {
        let arguments = text(&variable["query"]).strip_prefix("label_values(").unwrap().strip_suffix(')').unwrap();
        let (series, label) = arguments.rsplit_once(", ").unwrap();
        Query { expression: series.to_owned(), labels: vec![label.to_owned()] }
    };
    let panel = |target: &Value| Query::new(text(&target["expr"]), text(&target["legendFormat"]));
    targets.map(panel).chain(variables.map(label_values)).collect()
}

/// Without their thresholds, so that they have data while all is well.
fn alert_queries(prometheus: SocketAddr) -> Vec<Query> {
    let rules: Value = serde_json::from_str(&get(prometheus, "/api/v1/rules").unwrap()).unwrap();
    let query = |rule: &Value| {
        let (expression, threshold) = text(&rule["query"]).rsplit_once(['<', '>']).unwrap();
        assert!(threshold.trim().parse::<f64>().is_ok(), "{} does not end with its threshold", rule["name"]);
        Query::new(expression, &rule["annotations"].to_string())
    };
    items(&rules["data"]["groups"]).flat_map(|group| items(&group["rules"])).map(query).collect()
}

/// A little of everything that the dashboard shows: a load, paths of several outcomes, errors and passengers.
async fn make_traffic(server: &Server, round: usize) {
    let client = server.client();
    server.folder().write("changing.map", thicket(8 + round));
    client.call(ReloadMapsRequest::default()).await.unwrap();
    get_map(&client, "changing").await.unwrap();

    let query = |map: &str, goal| FindPathRequest::new(map, cell(0, 0), goal);
    for goal in [cell(6, 0), cell(9, 1), cell(900, 900)] {
        client.find_path(query("rooms", goal)).await.unwrap();
    }
    client.find_path(query("absent", cell(0, 0))).await.unwrap_err();
    client.find_paths(vec![query("absent", cell(0, 0))]).await.unwrap();

    let (position, exit_anchor) = (Some(vec3(5.0, 1.0, 5.0).into()), Some(vec3(2.0, 1.0, 2.0).into()));
    for transport in ["raft.obj", "absent"].map(str::to_owned) {
        let walkers = vec![DeckWalker { position, ..Default::default() }];
        let walks = PlanDeckWalksRequest { transport: transport.clone(), walkers, ..Default::default() };
        client.call(walks).await.unwrap();
        let walkers = vec![DeckLeaver { position, exit_anchor, ..Default::default() }];
        client.call(PlanDeckReturnsRequest { transport, walkers, ..Default::default() }).await.unwrap();
    }
}

#[tokio::test]
#[ignore = "needs prometheus"]
async fn every_dashboard_and_alert_query_has_data_after_traffic() {
    let server = Folder::new([("rooms.map", grid(ROOMS)), ("raft.obj", RAFT.into())]).serve();
    let changes = [("waypost:9464", server.admin.clone()), ("scrape_interval: 15s", "scrape_interval: 1s".to_owned())];
    let home = Folder::new([
        ("prometheus.yml", substituted("prometheus/prometheus.yml", &changes)),
        ("alerts.yml", fs::read_to_string(shipped("prometheus/alerts.yml")).unwrap()),
    ]);
    let [address] = free_addresses();
    let mut prometheus = Daemon::start(program("prometheus", &home).args([
        "--config.file=prometheus.yml",
        "--storage.tsdb.path=storage",
        &format!("--web.listen-address={address}"),
    ]));
    prometheus.until(|_| get(address, "/-/ready"));

    let (mut empty, alerts) = (dashboard_queries(), alert_queries(address));
    assert!(empty.len() > 20 && alerts.len() > 10);
    empty.extend(alerts);
    let began = Instant::now();
    for round in 0.. {
        make_traffic(&server, round).await;
        empty.retain(|query| !query.has_data(address));
        if empty.is_empty() {
            break;
        }
        assert!(began.elapsed() < PATIENCE / 2, "these have no data: {empty:#?}");
        tokio::time::sleep(5 * POLL).await;
    }

    for (expression, caption) in [("waypost_mapz", ""), ("sum by (mapz) (waypost_path_outcomes_total)", "{{mapz}}")] {
        assert!(!Query::new(expression, caption).has_data(address), "a misspelling passes: {expression}");
    }
}

#[test]
#[ignore = "needs promtool"]
fn promtool_accepts_the_configuration_and_each_alert_fires_in_its_unit_test() {
    let home = empty_folder();
    let (rules, tests) = (shipped("prometheus/alerts.yml"), shipped("prometheus/alerts.test.yml"));
    run(program("promtool", &home).args(["check", "config"]).arg(shipped("prometheus/prometheus.yml")));
    run(program("promtool", &home).args(["test", "rules"]).arg(&tests));

    let [rules, tests] = [rules, tests].map(|file| fs::read_to_string(file).unwrap());
    for alert in rules.lines().filter_map(|line| line.trim().strip_prefix("- alert: ")) {
        assert!(tests.contains(&format!("alertname=\"{alert}\"")), "{alert} has no unit test");
    }
}
