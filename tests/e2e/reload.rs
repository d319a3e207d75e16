//! Reloading: atomic, and never worse than before.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::future::{join, join_all};
use waypost_client::api::*;
use waypost_client::{Client, Code};

use crate::harness::*;

const OPEN: &str = "... ... ...";
const WALLED: &str = ".@. .@. ...";

async fn reload(client: &Client) -> ReloadMapsResponse {
    client.call(ReloadMapsRequest::default()).await.unwrap()
}

/// The length across the top row, and the version that said so.
async fn across(client: &Client) -> (f32, String) {
    let query =
        FindPathRequest { shape: PathShape::Grid.into(), ..FindPathRequest::new("yard", cell(0, 0), cell(2, 0)) };
    let path = client.find_path(query).await.unwrap();
    (path.length, path.map_version)
}

#[tokio::test]
async fn a_reload_says_what_changed() {
    let server = Folder::new([("yard.map", grid(OPEN)), ("old.map", grid(OPEN)), ("same.map", grid(OPEN))]).serve();
    let client = server.client();
    let before = across(&client).await;
    server.folder().write("yard.map", grid(WALLED));
    server.folder().write("new.map", grid(OPEN));
    std::fs::remove_file(server.folder().path().join("old.map")).unwrap();
    assert_eq!(across(&client).await, before);

    let changes = reload(&client).await;
    assert_eq!([changes.added, changes.updated, changes.removed], [["new"], ["yard"], ["old"]]);
    let after = across(&client).await;
    assert_eq!((before.0, after.0), (2.0, 6.0));
    assert_ne!(before.1, after.1);
    assert_refused(get_map(&client, "old").await, Code::NotFound, "MAP_NOT_FOUND", "old");
    assert_eq!(reload(&client).await, ReloadMapsResponse::default());
}

#[tokio::test]
async fn a_broken_file_keeps_the_map_until_a_whole_one_arrives() {
    let server = Folder::new([("yard.map", grid(OPEN))]).serve();
    let client = server.client();
    let before = across(&client).await;
    let walled = grid(WALLED);
    for copied in [0, walled.len() - 6] {
        server.folder().write("yard.map", &walled[..copied]);
        let changes = reload(&client).await;
        assert_eq!(changes.kept, ["yard"]);
        assert!(changes.problems[0].path.ends_with("yard.map"));
        assert_eq!(across(&client).await, before);
    }
    server.folder().write("yard.map", walled);
    let changes = reload(&client).await;
    assert_eq!((changes.updated, changes.problems), (vec!["yard".to_owned()], vec![]));
    assert_eq!(across(&client).await.0, 6.0);
}

#[tokio::test]
async fn a_reload_reads_the_settings_again_and_keeps_them_if_they_are_broken() {
    let server = Folder::rooms().with_settings("").serve();
    let client = server.client();
    server.folder().write("waypost.toml", "maps.rooms.aliases = ['home']");
    reload(&client).await;
    server.folder().write("waypost.toml", "maps.rooms.aliases = [");
    assert!(reload(&client).await.problems[0].path.ends_with("waypost.toml"));
    assert_eq!(get_map(&client, "home").await.unwrap().name, "rooms");
}

#[cfg(unix)]
#[tokio::test]
async fn sighup_reloads() {
    let server = Folder::rooms().serve();
    server.folder().write("yard.map", grid(OPEN));
    server.signal(rustix::process::Signal::HUP);
    server.logged("reloaded");
    assert_eq!(across(&server.client()).await.0, 2.0);
}

#[tokio::test]
async fn a_hundred_reloads_under_load_lose_no_call_and_mix_no_versions() {
    let server = Folder::new([("yard.map", grid(OPEN))]).with_settings("preload = ['yard']").serve();
    let (client, done) = (server.client(), AtomicBool::new(false));
    let caller = async || {
        let mut lengths = BTreeMap::new();
        while !done.load(Ordering::Relaxed) {
            let (length, version) = across(&client).await;
            assert_eq!(*lengths.entry(version).or_insert(length), length);
            let batch =
                client.find_paths(vec![FindPathRequest::new("yard", cell(0, 0), cell(2, 0)); 10]).await.unwrap();
            assert!(
                batch[0].is_ok()
                    && batch
                        .iter()
                        .all(|path| path.as_ref().unwrap().map_version == batch[0].as_ref().unwrap().map_version)
            );
        }
        lengths
    };
    let reloads = async {
        for drawing in [WALLED, OPEN].repeat(50) {
            server.folder().write("yard.map", grid(drawing));
            assert_eq!(reload(&client).await.updated, ["yard"]);
        }
        done.store(true, Ordering::Relaxed);
    };
    let (seen, ()) = join(join_all((0..4).map(|_| caller())), reloads).await;
    assert_eq!(seen.into_iter().flatten().collect::<BTreeMap<_, _>>().len(), 2);
}

#[tokio::test]
async fn touching_a_file_changes_nothing_and_new_settings_are_found() {
    let server = Folder::new([("yard.map", grid(OPEN))]).serve();
    let client = server.client();
    across(&client).await;
    server.folder().write("yard.map", grid(OPEN));
    server.folder().write("waypost.toml", "maps.yard.aliases = ['home']");
    assert_eq!(reload(&client).await, ReloadMapsResponse::default());
    assert!(get_map(&client, "home").await.is_ok());
}

#[tokio::test]
async fn a_successor_is_indexed_before_it_takes_over() {
    let server = Folder::new([("yard.map", thicket(100))]).with_settings("preload = ['yard']").serve();
    let client = server.client();
    assert!(list_maps(&client).await.maps[0].indexed);
    server.folder().write("yard.map", thicket(102));
    server.folder().write("waypost.toml", "");
    assert_eq!(reload(&client).await.updated, ["yard"]);
    assert!(list_maps(&client).await.maps[0].indexed);
}

#[tokio::test]
async fn a_kept_map_outlives_its_place_in_the_cache() {
    let (names, field) = (["a", "b", "c", "d", "e", "z"], |side| grid(&format!("{}\n", ".".repeat(side)).repeat(side)));
    let folder = Folder::new(names.map(|name| (format!("{name}.map"), field(1024))));
    let weight = get_map(&Server::on(folder.path()).client(), "a").await.unwrap().memory_bytes;
    let server = folder.with_settings(&format!("cache_mib = {}", (4 * weight).div_ceil(1 << 20))).serve();
    let client = server.client();
    for name in ["z", "a", "b", "c"] {
        get_map(&client, name).await.unwrap();
        server.folder().write(&format!("{name}.map"), if name == "z" { b"type octile".to_vec() } else { field(1023) });
    }
    assert_eq!(reload(&client).await.kept, ["z"]);
    for name in ["a", "b", "c", "d", "e"] {
        get_map(&client, name).await.unwrap();
    }
    assert!(server.metric("waypost_cache_evictions_total", &[]) > 0.0 && get_map(&client, "z").await.is_ok());
}

#[tokio::test]
async fn lost_terrain_or_a_lost_folder_changes_nothing() {
    use waypost_formats::movemap::write;
    let set = write::server_set(16, 16, 16, |_, _| true, |_, _| 0.0, |_, _| 50.0);
    let folder = Folder::new(set.into_iter().map(|(name, bytes)| (format!("data/hill/{name}"), bytes)));
    folder.write("data/gs.conf", write::gs_conf(&[("hill", write::terrain(16))]));
    let data = folder.path().join("data");
    let server = Server::on(&data);
    let client = server.client();
    let height = async || client.heights("hill", cell(0, 0)).await.unwrap();
    assert_eq!(height().await, [50.0]);

    std::fs::remove_dir_all(data.join("hill/map")).unwrap();
    assert_eq!(reload(&client).await.kept, ["hill"]);
    std::fs::remove_dir_all(&data).unwrap();
    assert_refused(
        client.call(ReloadMapsRequest::default()).await,
        Code::FailedPrecondition,
        "DATA_BROKEN",
        "nothing was reloaded",
    );
    assert_eq!(height().await, [50.0]);
}

#[cfg(unix)]
#[tokio::test]
async fn a_fifo_in_place_of_a_map_blocks_nothing() {
    let server = Folder::new(["yard.map", "cold.map", "other.map"].map(|name| (name, grid(OPEN)))).serve();
    let client = server.client();
    let before = across(&client).await;
    for name in ["yard.map", "cold.map"] {
        let path = server.folder().path().join(name);
        std::fs::remove_file(&path).unwrap();
        assert!(std::process::Command::new("mkfifo").arg(path).status().unwrap().success());
    }
    assert_refused(get_map(&client, "cold").await, Code::FailedPrecondition, "DATA_BROKEN", "not a file");
    assert_eq!(reload(&client).await.kept, ["cold", "yard"]);
    assert!(across(&client).await == before && get_map(&client, "other").await.is_ok());
}

#[cfg(unix)]
#[tokio::test]
async fn the_maps_of_a_folder_that_cannot_be_read_are_kept() {
    let folder = Folder::new([(".mount/yard.map", grid(OPEN)), ("lost+found/yard.map", grid(WALLED))]);
    let annex = folder.path().join("annex");
    std::os::unix::fs::symlink(".mount", &annex).unwrap();
    let server = folder.serve();
    let client = server.client();
    let before = across(&client).await;
    assert_eq!((before.0, list_maps(&client).await.problems), (2.0, vec![]));
    // Permissions do not stop root, who may be running this.
    std::fs::remove_file(&annex).unwrap();
    std::os::unix::fs::symlink("annex", &annex).unwrap();
    let changes = reload(&client).await;
    assert!(
        changes.kept == ["yard"] && changes.problems.iter().any(|problem| problem.path.ends_with("annex")),
        "{changes:?}"
    );
    assert_eq!(across(&client).await, before);
}

#[tokio::test]
async fn a_file_whose_tail_is_still_zeros_replaces_nothing() {
    let npcs: Vec<_> = (1..=8).map(|id| (id, [1, 2, 3])).collect();
    let floor = "v 0 0 0\nv 0 0 9\nv 9 0 9\nv 9 0 0\nf 1 2 3\nf 1 3 4\nf 1 3 4\nf 1 3 4\nf 1 3 4\n";
    let files = [
        ("hall.obj", floor.as_bytes().to_vec()),
        ("coord_data.txt", b"1 hall 1 0 1\n22 hall 2 0 2\n8 hall 3 0 3\n".to_vec()),
        ("task_npc.data", waypost_formats::tables::write_task_npcs(&npcs)),
    ];
    let server = Folder::new(files.clone()).with_settings("preload = ['hall']").serve();
    let client = server.client();
    let versions = async || {
        let target = Some(resolve_coordinate_request::Target::Id(8));
        let found = client.call(ResolveCoordinateRequest { target, ..Default::default() }).await.unwrap();
        (found.map_version, get_map(&client, "hall").await.unwrap().version)
    };
    let before = versions().await;
    for (name, whole) in files {
        let mut half = whole[..whole.len() - 24].to_vec();
        half.resize(whole.len(), 0);
        server.folder().write(name, half);
        let problems = reload(&client).await.problems;
        assert!(problems[0].path.ends_with(name) && problems[0].message.contains("zeros"), "{problems:?}");
        assert_eq!(versions().await, before);
        server.folder().write(name, whole);
    }
}
