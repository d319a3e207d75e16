//! The commands other than `serve`.

use serde_json::Value;

use crate::harness::*;

/// The exit status, and what was printed to both streams.
pub(crate) fn run(arguments: &str, data: Option<&Folder>) -> (i32, String) {
    let mut command = bare_waypost();
    command.args(arguments.split(' '));
    if let Some(folder) = data {
        command.arg("--data").arg(folder.path()).current_dir(folder.path());
    }
    let output = command.output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

pub(crate) fn run_json(arguments: &str, data: Option<&Folder>) -> (i32, Value) {
    let (status, text) = run(&format!("{arguments} --json"), data);
    (status, serde_json::from_str(&text).unwrap_or_else(|_| panic!("{text}")))
}

#[test]
fn a_path_exits_with_yes_no_or_cannot() {
    let folder = Folder::rooms();
    let (status, text) = run("path rooms --from 3.5,0,0.5 --to 5.5,0,0.5 --shape grid", Some(&folder));
    assert_eq!((status, text.lines().next()), (0, Some("complete: 10.00 long, in 4 points")));
    let (status, reply) = run_json("path rooms --from -0.5,0,0.5 --to 10.5,0,0.5", Some(&folder));
    assert_eq!((status, &reply["outcome"]), (1, &"PATH_OUTCOME_UNREACHABLE".into()));
    let (status, text) = run("path room", Some(&folder));
    assert!(status == 2 && text.contains("did you mean \"rooms\""), "{text}");
    assert_eq!(run("path rooms --from 1,2 --to 1,2,3", Some(&folder)).0, 2);
    assert_eq!(run("path rooms --from 1,2,3", Some(&folder)).0, 2);
}

#[test]
fn a_mistake_gets_advice() {
    let (status, text) = run("path rooms --from 0.5,0,0.5 --to -30,0,0.5", Some(&Folder::rooms()));
    assert!(status == 1 && text.contains("nearest the goal at 0.00,0.00,0.50: 30.00 sideways"), "{text}");
    let output = bare_waypost().args(["path", "world", "--json"]).output().unwrap();
    let reply: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(reply["error"], "without --data, only the demo world is read: there is no map \"world\"");
}

#[test]
fn maps_and_decks_are_listed_from_files_or_from_a_server() {
    let (server, (status, local)) = (Server::demo(), run("maps", None));
    assert!(
        status == 0 && local.lines().any(|line| line.split_whitespace().eq(["house", "obj", "Y", "ground,", "flight"])),
        "{local}"
    );
    assert_eq!(run(&format!("maps --server {}", server.address), None), (0, local));

    let (status, deck) = run_json("deck ferry.wmo.vmo", None);
    assert!(status == 0 && deck["area"].as_f64().unwrap() > 200.0, "{deck}");
    assert_eq!(run("deck ferry.wmo.vmo --to 4,40,2", None), (1, "goal off map\n".to_owned()));
}

#[test]
fn a_check_names_each_fault_and_passes_sound_data() {
    let folder = Folder::rooms();
    assert_eq!(run("check", Some(&folder)).0, 0);
    folder.write("cut.map", &grid(ROOMS)[..50]);
    let points = "id,point,position_x,position_y,position_z\n1,1,0.5,0,0.5\n1,2,10.5,0,0.5\n1,3,90,0,90\n";
    folder.write("patrols/rooms.waypoint_data.csv", points);
    let (status, text) = run("check", Some(&folder));
    assert_eq!(status, 1);
    for words in [
        "cut.map",
        "waypoint_data/1 on rooms",
        "from point 1 to 2: unreachable",
        "point 3 at 90.00,0.00,90.00 is off map",
    ] {
        assert!(text.contains(words), "{words} is not in {text}");
    }
    let report = run_json("check", Some(&folder)).1;
    let broken = &report["broken_patrols"][0]["report"];
    assert_eq!((&report["maps"], &broken["order"]), (&1.into(), &"PATROL_ORDER_LOOP".into()));
    assert_eq!(broken["points"][2]["position"]["x"], 90.0);
    assert_eq!(run("check", Some(&Folder::new([("notes.txt", "")]))).0, 1);
}

#[test]
fn a_check_warns_of_patrols_that_are_on_no_map() {
    let folder = Folder::rooms();
    folder.write("patrols/far.csv", "id,point,position_x,position_y,position_z\n7,1,90,0,90\n7,2,95,0,90\n");
    folder.write("patrols/zones.csv", "gridid,zoneid,number,x,y,z\n1,11,1,0,0,0\n2,11,1,0,0,0\n");
    let (status, report) = run_json("check", Some(&folder));
    let expected = [
        "2 patrols not checked, since these maps are not served: runnyeye",
        "1 patrol not checked, since most of their points are off every map: waypoint_data/7",
    ];
    assert_eq!((status, &report["warnings"]["patrols"]), (0, &Value::from(expected.to_vec())));
}

#[test]
fn a_picture_shows_ground_walls_and_the_path() {
    let folder = Folder::rooms();
    assert_eq!(run("render rooms --from 0.5,0,4.5 --to 10.5,0,4.5 --size 583", Some(&folder)).0, 0);
    let file = std::io::Cursor::new(std::fs::read(folder.path().join("rooms.png")).unwrap());
    let mut reader = png::Decoder::new(file).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    assert_eq!(reader.next_frame(&mut pixels).unwrap().width, 583);
    // A cell is 50 pixels, after a margin of 16.5.
    let at = |column: usize, row: usize| pixels.as_chunks::<4>().0[(41 + 50 * row) * 583 + 41 + 50 * column];
    assert_eq!((at(4, 0), at(5, 4)), ([17, 22, 29, 255], [255, 194, 75, 255]));
    assert!(at(0, 0) == at(6, 0) && at(0, 0) != at(4, 0) && at(0, 0) != at(10, 0));
}

#[test]
fn a_bench_reports_what_the_server_counted() {
    let server = Folder::rooms().serve();
    let (status, report) =
        run_json(&format!("bench rooms --seconds 1 --callers 2 --batch 3 --server {}", server.address), None);
    let answered = report["outcomes"]["complete"].as_f64().unwrap();
    assert_eq!((status, answered), (0, 3.0 * report["calls"].as_f64().unwrap()));
    assert_eq!(server.metric("waypost_path_outcomes_total", &[]), answered);
    assert!(report["latency_ms"]["p50"].as_f64() <= report["latency_ms"]["p99"].as_f64());
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn every_real_map_passes_the_check() {
    let (status, report) = run_json(&format!("check --data {}", real_data().display()), None);
    assert!(status == 0 && report["maps"].as_u64() >= Some(30) && report["decks"] == 3, "{report:#}");
}
