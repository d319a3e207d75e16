//! Finding data, naming it and loading it.

use waypost_client::Code;
use waypost_client::api::*;

use crate::harness::*;

fn names(list: &ListMapsResponse) -> Vec<&str> {
    list.maps.iter().map(|map| map.name.as_str()).collect()
}

#[tokio::test]
async fn files_are_known_by_content_in_any_case_and_loaded_on_first_use() {
    let server = Folder::new([
        ("deep/er/Rooms.MAP", grid(ROOMS)),
        ("build/linker.map", b"Archive member included".to_vec()),
        ("notes.txt", b"type octile".to_vec()),
        (".hidden/copy.map", grid(ROOMS)),
    ])
    .serve();
    let client = server.client();
    let list = list_maps(&client).await;
    assert_eq!((names(&list), list.problems.len()), (vec!["Rooms"], 0));
    assert_eq!((list.maps[0].loaded, list.maps[0].bounds, list.maps[0].up_axis()), (false, None, UpAxis::Y));

    let info = get_map(&client, "Rooms").await.unwrap();
    assert!(info.loaded && info.memory_bytes > 0 && info.default_snap.is_some());
    assert_eq!(info.bounds.unwrap().max.unwrap().x, 11.0);
    server.logged("indexed");
    assert!(list_maps(&client).await.maps[0].indexed);
    assert_eq!(server.metric("waypost_loads_total", &[r#"kind="map""#]), 1.0);
}

#[tokio::test]
async fn a_half_copied_file_fails_its_own_map_and_is_read_once() {
    let whole = grid(ROOMS);
    let server = Folder::new([("good.map", &whole[..]), ("cut.map", &whole[..whole.len() - 20])]).serve();
    let client = server.client();
    for _ in 0..3 {
        assert_refused(get_map(&client, "cut").await, Code::FailedPrecondition, "DATA_BROKEN", "cut.map");
    }
    assert!(get_map(&client, "good").await.is_ok());
    assert!(list_maps(&client).await.problems[0].path.ends_with("cut.map"));
    assert_eq!(server.metric("waypost_loads_total", &[r#"result="failed""#]), 1.0);
}

#[tokio::test]
async fn a_file_cut_within_its_first_word_is_broken_and_not_unknown() {
    let server = Folder::new([("a.map", "type oc"), ("b.nav", "EQN"), ("c.obj", "")]).serve();
    for (map, file) in [("a", "a.map"), ("b", "b.nav"), ("c", "c.obj")] {
        assert_refused(get_map(&server.client(), map).await, Code::FailedPrecondition, "DATA_BROKEN", file);
    }
}

#[tokio::test]
async fn a_settings_file_that_is_passed_over_is_a_problem() {
    let folder = Folder::rooms().with_settings("auth.tokens = ['forgotten']");
    folder.write("other.toml", "data = ['.']");
    let server = Server::start(waypost().arg("--config").arg(folder.path().join("other.toml")));
    assert!(list_maps(&server.client()).await.problems[0].path.ends_with("waypost.toml"));
}

#[tokio::test]
async fn a_data_folder_with_nothing_in_it_is_a_problem() {
    assert_eq!(Folder::new([("notes.txt", "")]).serve().metric("waypost_problems", &[]), 1.0);
}

#[tokio::test]
async fn a_second_map_with_one_name_is_a_problem_until_it_is_renamed() {
    let files = || [("a/rooms.map", grid(ROOMS)), ("b/rooms.map", grid("..."))];
    let list = list_maps(&Folder::new(files()).serve().client()).await;
    assert_eq!(names(&list), ["rooms"]);
    assert!(list.problems[0].path.ends_with("b/rooms.map") && list.problems[0].message.contains("a/rooms.map"));

    let server = Folder::new(files()).with_settings("[maps.hall]\npath = 'b/rooms.map'\naliases = ['7']").serve();
    let list = list_maps(&server.client()).await;
    assert_eq!((names(&list), list.problems.len()), (vec!["hall", "rooms"], 0));
    let hall = get_map(&server.client(), "7").await.unwrap();
    assert_eq!((hall.name.as_str(), hall.bounds.unwrap().max.unwrap().x), ("hall", 3.0));
}

#[tokio::test]
async fn settings_that_match_nothing_are_problems() {
    let settings = "preload = ['gone']\n[maps.romos]\n[maps.rooms]\nopen_missing_tiles = true\naliases = ['rooms']";
    let problems = list_maps(&Folder::rooms().with_settings(settings).serve().client()).await.problems;
    for words in ["\"gone\"", "[maps.romos]", "maps.rooms.open_missing_tiles", "alias \"rooms\""] {
        assert!(problems.iter().any(|problem| problem.message.contains(words)), "{words} is not in {problems:?}");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_walk_survives_cycles_and_dangling_links() {
    let folder = Folder::rooms();
    std::os::unix::fs::symlink(folder.path(), folder.path().join("again")).unwrap();
    std::os::unix::fs::symlink("nothing", folder.path().join("dangling.map")).unwrap();
    let list = list_maps(&folder.serve().client()).await;
    assert_eq!(names(&list), ["rooms"]);
    assert!(matches!(&list.problems[..], [problem] if problem.path.ends_with("dangling.map")));
}

#[tokio::test]
async fn a_version_follows_the_bytes_and_not_the_place() {
    let version = async |name, drawing| {
        get_map(&Folder::new([(name, grid(drawing))]).serve().client(), "m").await.unwrap().version
    };
    assert_eq!(version("m.map", "..@").await, version("elsewhere/m.map", "..@").await);
    assert_ne!(version("m.map", "..@").await, version("m.map", ".@.").await);
}

#[tokio::test]
async fn maps_are_listed_in_pages() {
    let server = Folder::new((0..5).map(|number| (format!("{number}.map"), grid(".")))).serve();
    let (mut pages, mut page_token) = (Vec::new(), String::new());
    while pages.is_empty() || !page_token.is_empty() {
        let page = server.client().call(ListMapsRequest { page_size: 2, page_token }).await.unwrap();
        pages.push(names(&page).concat());
        page_token = page.next_page_token;
    }
    assert_eq!(pages, ["01", "23", "4"]);
}

#[tokio::test]
async fn a_map_larger_than_the_cache_is_refused_by_name() {
    let server = Folder::new([("thicket.map", thicket(2048))]).with_settings("cache_mib = 1").serve();
    assert_refused(get_map(&server.client(), "thicket").await, Code::FailedPrecondition, "DATA_BROKEN", "cache_mib");
}

#[tokio::test]
async fn a_gs_conf_with_no_terrain_is_a_warning() {
    let set = waypost_formats::movemap::write::server_set(16, 16, 16, |_, _| true, |_, _| 0.0, |_, _| 50.0);
    let cells = set.into_iter().filter(|(name, _)| name.starts_with("movemap/"));
    let folder = Folder::new(cells.map(|(name, bytes)| (format!("hill/{name}"), bytes)));
    folder.write("gs.conf", "");
    let server = folder.serve();
    let warnings = get_map(&server.client(), "hill").await.unwrap().warnings;
    assert!(warnings.iter().any(|warning| warning.contains("gs.conf: it has no [Terrain_")), "{warnings:?}");
}

#[tokio::test]
async fn a_model_is_voxelised_only_when_it_is_flown_and_says_beforehand_what_it_can_do() {
    let server = Server::demo();
    let client = server.client();
    let listed = list_maps(&client).await.maps;
    let abilities = |name: &str| listed.iter().find(|map| map.name == name).unwrap().abilities().collect::<Vec<_>>();
    assert!(abilities("house").contains(&Ability::SurfaceFilters) && !abilities("house").contains(&Ability::GridPaths));
    assert_eq!((abilities("maze"), abilities("asteroids")), (vec![Ability::GridPaths], vec![]));

    let house = get_map(&client, "house").await.unwrap();
    let (start, goal) = (house.example_start.unwrap().into(), house.example_goal.unwrap().into());
    let walk = client.find_path(FindPathRequest::new("house", start, goal)).await.unwrap();
    let loads = async |count| server.metric_reaches("waypost_loads_total", &[r#"kind="map""#], count).await;
    // Its triangles, and its ground.
    loads(2.0).await;

    let flight = FindPathRequest { mode: TravelMode::Flight.into(), ..FindPathRequest::new("house", start, goal) };
    assert_eq!(client.find_path(flight).await.unwrap().map_version, walk.map_version);
    loads(3.0).await;
    let flown = get_map(&client, "house").await.unwrap();
    assert!(flown.memory_bytes > 2 * house.memory_bytes);
    assert_eq!((flown.default_flight_snap, flown.version), (house.default_flight_snap, house.version));
}
