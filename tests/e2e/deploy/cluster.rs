//! A Kubernetes API server with no nodes: it validates objects and runs nothing.

use std::process::Command;

use serde_json::{Value, json};

use super::programs::*;
use crate::harness::Folder;

pub(super) const NAMESPACE: &str = "games";
const TOKEN: &str = "test-token";

pub(super) struct Cluster {
    _daemons: [Daemon; 2],
    home: Folder,
}

impl Cluster {
    pub(super) fn start() -> Self {
        let [api, store, peer] = free_addresses();
        let kubeconfig = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "users": [{"name": "test", "user": {"token": TOKEN}}],
            "clusters": [{"name": "test", "cluster": {
                "server": format!("https://{api}"),
                "certificate-authority": "certificates/apiserver.crt",
            }}],
        });
        let accounts = rcgen::KeyPair::generate().unwrap();
        let home = Folder::new([
            ("kubeconfig", kubeconfig.to_string()),
            ("tokens.csv", format!("{TOKEN},test,test,system:masters\n")),
            ("accounts.key", accounts.serialize_pem()),
            ("accounts.pub", accounts.public_key_pem()),
        ]);
        let mut etcd = Daemon::start(program("etcd", &home).args([
            "--data-dir=store".to_owned(),
            "--unsafe-no-fsync".to_owned(),
            format!("--listen-client-urls=http://{store}"),
            format!("--advertise-client-urls=http://{store}"),
            format!("--listen-peer-urls=http://{peer}"),
            format!("--initial-advertise-peer-urls=http://{peer}"),
            format!("--initial-cluster=default=http://{peer}"),
        ]));
        etcd.until(|_| get(store, "/health"));
        let mut server = Daemon::start(program("kube-apiserver", &home).args([
            &format!("--etcd-servers=http://{store}"),
            &format!("--secure-port={}", api.port()),
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=192.0.2.0/24",
            "--cert-dir=certificates",
            "--token-auth-file=tokens.csv",
            &format!("--service-account-issuer=https://{api}"),
            "--service-account-key-file=accounts.pub",
            "--service-account-signing-key-file=accounts.key",
        ]));
        server.until(|_| std::net::TcpStream::connect(api).map_err(|error| error.to_string()));
        server.until(|_| attempt(kubectl(&home).args(["get", "--raw=/readyz"])));

        home.write("setup.yaml", include_str!("cluster.yaml"));
        run(kubectl(&home).args(["create", "--filename=setup.yaml"]));
        server.until(|_| attempt(kubectl(&home).args(["get", "servicemonitors"])));
        Self { _daemons: [server, etcd], home }
    }

    /// The objects as the server would store them. Unknown fields and warnings are errors.
    pub(super) fn admit(&self, manifests: &str) -> Result<Vec<Value>, String> {
        self.home.write("manifests.yaml", manifests);
        let strictly = ["--dry-run=server", "--validate=strict", "--warnings-as-errors", "--output=json"];
        let list = attempt(kubectl(&self.home).args(["apply", "--filename=manifests.yaml"]).args(strictly))?;
        Ok(serde_json::from_str::<Value>(&list).unwrap()["items"].as_array().unwrap().clone())
    }
}

fn kubectl(home: &Folder) -> Command {
    let mut command = program("kubectl", home);
    command.args(["--kubeconfig=kubeconfig", "--request-timeout=60s"]);
    command
}
