//! The Helm chart: Kubernetes accepts what it renders, and the server starts as its pod would.

use std::process::Command;

use serde_json::{Value, json};
use waypost_client::api::*;
use waypost_client::{Client, Code};

use super::cluster::{Cluster, NAMESPACE};
use super::programs::*;
use crate::harness::*;

const EVERYTHING: &str = include_str!("everything.yaml");
const NOTHING: &str = "{settings: {connections: null}, disruptionBudget: {enabled: false}, resources: null}";

fn helm(arguments: &[&str], values: &str) -> Result<String, String> {
    let home = Folder::new([("values.yaml", values)]);
    let mut command = program("helm", &home);
    attempt(command.args(arguments).arg(shipped("helm/waypost")).args(["--values=values.yaml", "-n", NAMESPACE]))
}

fn render(values: &str) -> Result<String, String> {
    helm(&["template", "nav"], values)
}

/// What the API server made of the chart.
struct Release(Vec<Value>);

impl Release {
    fn admitted(cluster: &Cluster, values: &str) -> Self {
        Self(render(values).and_then(|manifests| cluster.admit(&manifests)).unwrap_or_else(|error| panic!("{error}")))
    }

    fn kinds(&self) -> String {
        let mut kinds: Vec<_> = self.0.iter().map(|object| text(&object["kind"])).collect();
        kinds.sort_unstable();
        kinds.join(" ")
    }

    fn one(&self, kind: &str) -> &Value {
        self.0.iter().find(|object| object["kind"] == kind).unwrap()
    }

    fn pod(&self) -> &Value {
        &self.one("Deployment")["spec"]["template"]["spec"]
    }

    /// Lays out the pod's volumes under `root`, and gives the container's command with its paths moved there.
    /// `stores` holds the files of each Secret and claim, by name.
    fn container(&self, root: &Folder, stores: &Value) -> Command {
        let container = &self.pod()["containers"][0];
        let mounts: Vec<_> = items(&container["volumeMounts"]).collect();
        let moved = |content: &str| {
            let paths = mounts.iter().map(|mount| text(&mount["mountPath"]));
            paths.fold(content.to_owned(), |own, path| own.replace(path, &format!("{}{path}", root.path().display())))
        };
        for mount in &mounts {
            assert_eq!(mount["readOnly"], true);
            let volume = items(&self.pod()["volumes"]).find(|volume| volume["name"] == mount["name"]).unwrap();
            let store =
                volume["secret"]["secretName"].as_str().or(volume["persistentVolumeClaim"]["claimName"].as_str());
            let files = store.map_or(&self.one("ConfigMap")["data"], |store| &stores[store]);
            let files = mount["subPath"].as_str().map_or(files, |folder| &files[folder]);
            for (name, content) in files.as_object().unwrap() {
                root.write(&format!(".{}/{name}", text(&mount["mountPath"])), moved(text(content)));
            }
        }
        let mut command = waypost();
        command.args(items(&container["args"]).map(|argument| moved(text(argument))));
        for variable in items(&container["env"]) {
            let secret = &variable["valueFrom"]["secretKeyRef"];
            let value = variable.get("value").unwrap_or_else(|| &stores[text(&secret["name"])][text(&secret["key"])]);
            command.env(text(&variable["name"]), text(value));
        }
        command
    }

    fn assert_probes_pass(&self, server: &Server) {
        for probe in ["startupProbe", "livenessProbe", "readinessProbe"] {
            let request = &self.pod()["containers"][0][probe]["httpGet"];
            assert_eq!((text(&request["port"]), server.get(text(&request["path"]), None).0), ("admin", 200));
        }
    }
}

/// One test, since an API server takes seconds to start.
#[tokio::test]
#[ignore = "needs helm, etcd, kube-apiserver and kubectl"]
async fn kubernetes_accepts_the_chart_and_its_pods_serve() {
    let cluster = Cluster::start();

    let bare = Release::admitted(&cluster, NOTHING);
    assert_eq!(bare.kinds(), "ConfigMap Deployment Service");
    assert_eq!(bare.pod()["terminationGracePeriodSeconds"], 15);
    assert_serves_the_demo(&bare).await;

    let usual = Release::admitted(&cluster, "");
    assert_eq!(usual.kinds(), "ConfigMap Deployment PodDisruptionBudget Service");
    assert_eq!(usual.pod()["terminationGracePeriodSeconds"], 20);
    assert_serves_the_demo(&usual).await;

    let full = Release::admitted(&cluster, EVERYTHING);
    let kinds =
        "ConfigMap Deployment HorizontalPodAutoscaler PodDisruptionBudget Service Service Service ServiceMonitor";
    assert_eq!(full.kinds(), kinds);
    assert_eq!(full.pod()["terminationGracePeriodSeconds"], 28);
    assert_serves_its_volume_securely(&full).await;

    let manifests = render("").unwrap();
    for (right, wrong, words) in
        [("readinessProbe", "readyProbe", "unknown field"), ("drop: [ALL]", "drop: []", "PodSecurity")]
    {
        let refusal = cluster.admit(&manifests.replace(right, wrong)).unwrap_err();
        assert!(refusal.contains(words), "{refusal}");
    }
}

async fn assert_serves_the_demo(release: &Release) {
    let root = empty_folder();
    let server = Server::start(&mut release.container(&root, &Value::Null));
    release.assert_probes_pass(&server);
    assert_eq!(server.metric("waypost_cache_capacity_bytes", &[]), f64::from(1 << 30));
    get_map(&server.client(), "valley").await.unwrap();
}

async fn assert_serves_its_volume_securely(release: &Release) {
    let issued = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let (certificate, key) = (issued.cert.pem(), issued.signing_key.serialize_pem());
    let stores = json!({
        "maps": {"live": {"rooms.map": String::from_utf8(grid(ROOMS)).unwrap(), "guards.sql": ""}},
        "certificates": {"tls.crt": certificate, "tls.key": key, "ca.crt": certificate},
        "tokens": {"tokens": "bot,scraper", "admin": "operator", "prometheus": "scraper"},
    });
    let root = empty_folder();
    let server = Server::start(&mut release.container(&root, &stores));
    release.assert_probes_pass(&server);

    let anonymous = || Client::builder([&server.address]).deadline(PATIENCE).ca_certificate(&certificate);
    let client = |token: &str| anonymous().identity(&certificate, &key).token(token).build().unwrap();
    let path = client("bot").find_path(FindPathRequest::new("lobby", cell(0, 0), cell(6, 0))).await.unwrap();
    assert_eq!(path.outcome, PathOutcome::Complete);
    assert_eq!(list_maps(&client("bot")).await.limits.unwrap().call_expansions, 20_000_000);
    let reload = async |client: Client| client.call(ReloadMapsRequest::default()).await.err().map(|error| error.code());
    assert_eq!(reload(client("operator")).await, None);
    assert_eq!(reload(client("bot")).await, Some(Code::PermissionDenied));
    assert_eq!(reload(client("stranger")).await, Some(Code::Unauthenticated));
    assert_eq!(reload(anonymous().token("operator").build().unwrap()).await, Some(Code::Unauthenticated));

    let secret = &release.one("ServiceMonitor")["spec"]["endpoints"][0]["authorization"]["credentials"];
    let token = stores[text(&secret["name"])][text(&secret["key"])].as_str();
    assert_eq!((server.get("/metrics", None).0, server.get("/metrics", token).0), (401, 200));
}

#[test]
#[ignore = "needs helm"]
fn helm_lint_passes_with_options_on_and_off() {
    for values in [NOTHING, "", EVERYTHING] {
        helm(&["lint", "--strict"], values).unwrap();
    }
    let chart = std::fs::read_to_string(shipped("helm/waypost/Chart.yaml")).unwrap();
    assert!(chart.contains(concat!("appVersion: \"", env!("CARGO_PKG_VERSION"), "\"")));
}

#[test]
#[ignore = "needs helm"]
fn values_that_cannot_work_are_refused_with_their_cure() {
    for (values, words) in [
        ("settings: {listen: '127.0.0.1:1'}", "settings.listen is set by the chart"),
        ("settings: {auth: {tokens: [plain]}}", "give tokens with auth.secret"),
        ("tls: {mutual: true}", "needs tls.secret"),
        ("{auth: {secret: tokens}, serviceMonitor: {enabled: true}}", "set serviceMonitor.tokenKey"),
    ] {
        let refusal = render(values).unwrap_err();
        assert!(refusal.contains(words), "{refusal}");
    }
    render("{auth: {secret: tokens}, serviceMonitor: {enabled: true}, settings: {auth: {open_metrics: true}}}")
        .unwrap();
}
