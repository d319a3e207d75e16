//! What worked with a release still does. `.ci/run` also checks the schema against `tests/released/schema.binpb`.

use serde_json::{Value, json};
use waypost_formats::movemap::write;

use crate::harness::*;

#[test]
fn a_settings_file_with_every_released_key_loads_and_takes_effect() {
    let identity = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    let folder = Folder::new([
        ("waypost.toml", include_str!("../released/waypost.toml").to_owned()),
        ("certificate.pem", identity.cert.pem()),
        ("key.pem", identity.signing_key.serialize_pem()),
        ("floor.obj", "v 0 0 0\nv 0 0 9\nv 9 0 9\nv 9 0 0\nf 1 2 3 4".to_owned()),
        ("cube.3dmap", "voxel 4 4 4\n1 1 1".to_owned()),
        (
            "walk.sql",
            "INSERT INTO waypoint_data (id, point, position_x, position_y, position_z) VALUES (1, 1, 2, 0, 2);"
                .to_owned(),
        ),
        // Only their settings are read.
        ("yard/movemap/r0_0-c0_0-l0.cfg", String::new()),
        ("000.mmap", String::new()),
    ]);
    for (name, bytes) in write::server_set(16, 16, 16, |_, _| true, |_, _| 0.0, |_, _| 50.0) {
        folder.write(&format!("hill/{name}"), bytes);
    }
    let mut command = bare_waypost();
    command.args(["serve", "--config"]).arg(folder.path().join("waypost.toml")).env("WAYPOST_PATROL_DATABASE", "");
    let server = Server::start(&mut command);
    let call = |method, request| {
        serde_json::from_str::<Value>(&server.post(method, "caller", "application/json", request).1).unwrap()["reply"]
            .take()
    };

    let list = call("ListMaps", "{}");
    assert!(!list["problems"].to_string().contains("waypost.toml"), "{}", list["problems"]);
    assert_eq!((&list["limits"]["calls"], &list["transports"][0]["entries"]), (&json!(4000), &json!([9000])));
    assert_eq!(call("GetMap", r#"{"map": "7"}"#)["map"]["patrols"], json!(["waypoint_data/1"]));
    assert_eq!(call("GetMap", r#"{"map": "sky"}"#)["map"]["bounds"]["max"]["x"], 18.0);
    assert_eq!((server.get("/metrics", None).0, server.post("ListMaps", "", "application/json", "{}").0), (200, 401));
}
