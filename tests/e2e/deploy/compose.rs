//! The Compose file, as far as it can be checked without a container engine.

use std::path::Path;

use serde_json::Value;

use super::programs::*;

fn services(maps: Option<&Path>) -> Value {
    let home = empty_folder();
    let mut command = program("docker-compose", &home);
    command.env("DOCKER_HOST", format!("unix://{}/no-engine", home.path().display()));
    command.envs(maps.map(|maps| ("WAYPOST_MAPS", maps)));
    let config = run(command.arg("--file").arg(shipped("compose.yaml")).args(["config", "--format", "json"]));
    serde_json::from_str::<Value>(&config).unwrap()["services"].take()
}

#[test]
#[ignore = "needs docker-compose"]
fn compose_mounts_files_that_exist_and_publishes_only_on_loopback() {
    let services = services(None);
    assert!(Path::new(services["waypost"]["build"]["context"].as_str().unwrap()).join("Dockerfile").is_file());
    for name in ["waypost", "prometheus", "grafana"] {
        let list = |key: &str| services[name][key].as_array().unwrap().iter();
        assert!(list("ports").all(|port| port["host_ip"] == "127.0.0.1"), "{name}");
        for mount in list("volumes").filter(|volume| volume["type"] == "bind") {
            assert!(Path::new(mount["source"].as_str().unwrap()).exists(), "{mount}");
        }
    }
}

#[test]
#[ignore = "needs docker-compose"]
fn compose_serves_the_demo_unless_it_is_given_maps() {
    assert_eq!(services(None)["waypost"]["environment"]["WAYPOST_DATA"], "");

    let maps = empty_folder();
    let waypost = &services(Some(maps.path()))["waypost"];
    let mount = &waypost["volumes"][0];
    assert_eq!(mount["source"].as_str(), maps.path().to_str());
    assert_eq!((&mount["target"], &mount["read_only"]), (&waypost["environment"]["WAYPOST_DATA"], &true.into()));
}
