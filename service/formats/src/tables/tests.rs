use encoding_rs::GBK;
use glam::dvec3;
use rand::RngExt;
use waypost_engine::frame::GameVec;
use waypost_engine::resolve::{CoordTable, ForcedTask, ForcedTasks, Key};

use super::*;
use crate::testing::utf16;

const COORDINATES: &str = "7 keep 1.5 2 -3\n7 洞穴 4 5 6\ncave keep 7 8 9e1";
const FORCED: &str = "\"101,-1001,8.5,90,1,模型\\big kite.ecm\"\n\"102,-1002,30,0,2,\"";
const INSTANCES: &str = r#""城堡"
{
1 // id
"keep"
11, 8
}
"Cave"
{
102
"cave"
1, 2
1
"r0_0-c0_0-l0.cfg" "r0_0-c1_1-l0.cfg"
{
"maps//cave.dds"
}
}"#;

/// The text in every encoding and line ending, with and without comments and blank lines.
fn saved_every_way(text: &str) -> Vec<Vec<u8>> {
    let commented = format!("// 说明 \"\n\n/* two\n9 lines 1 2 3 */\n{}\n \t\n#end", text.replace('\n', " # note\n\n"));
    let mut files = Vec::new();
    for (text, ending) in [text, &commented].into_iter().flat_map(|text| ["\n", "\r\n", "\r"].map(|end| (text, end))) {
        let text = text.replace('\n', ending);
        let marked = format!("\u{feff}{text}{ending}");
        files.push(GBK.encode(&text).0.into_owned());
        files.push(utf16(&text));
        files.push(marked.encode_utf16().flat_map(u16::to_be_bytes).collect());
        files.extend([text, marked].map(String::into_bytes));
    }
    files
}

#[track_caller]
fn assert_all_read_as<T: PartialEq + std::fmt::Debug>(read: fn(&str, &[u8]) -> Parsed<T>, texts: &[&str], table: T) {
    let expected = Parsed { table, problems: Vec::new() };
    for text in texts {
        for bytes in saved_every_way(text) {
            assert_eq!(read("table", &bytes), expected, "{text}");
        }
    }
}

fn bad_lines<T>(parsed: &Parsed<T>) -> Vec<usize> {
    parsed.problems.iter().filter_map(|problem| problem.line).collect()
}

fn coordinates() -> CoordTable {
    let mut table = CoordTable::default();
    table.push(Key::Id(7), "keep", GameVec(dvec3(1.5, 2.0, -3.0)));
    table.push(Key::Id(7), "洞穴", GameVec(dvec3(4.0, 5.0, 6.0)));
    table.push(Key::Name("cave"), "keep", GameVec(dvec3(7.0, 8.0, 90.0)));
    table
}

fn forced() -> ForcedTasks {
    let mut table = ForcedTasks::default();
    for (task_id, global_id, speed, camera_pitch_radians, face_along_curve, model) in
        [(101, -1001, 8.5, std::f64::consts::FRAC_PI_2, true, "模型\\big kite.ecm"), (102, -1002, 30.0, 0.0, false, "")]
    {
        let model_path = model.to_owned();
        table.push(task_id, ForcedTask { global_id, speed, camera_pitch_radians, face_along_curve, model_path });
    }
    table
}

fn instances() -> Vec<Instance> {
    let route_files = vec!["r0_0-c0_0-l0.cfg".into(), "r0_0-c1_1-l0.cfg".into()];
    vec![
        Instance { id: 1, folder: "keep".into(), rows: 11, columns: 8, route_files: Vec::new() },
        Instance { id: 102, folder: "cave".into(), rows: 1, columns: 2, route_files },
    ]
}

#[test]
fn coordinates_read_the_same_however_they_are_typed() {
    let texts = [
        COORDINATES,
        &format!("ID\t地图 横 高 纵\n{COORDINATES}\nID 地图 横 高 纵"),
        &COORDINATES.replace(' ', "\t"),
        &COORDINATES.replace(' ', ", "),
        &COORDINATES.replace("7 keep", "7.0 keep"),
        &COORDINATES.replace("4 5 6", "4,5,6"),
        &COORDINATES.replace("7 ", "7\u{3000}"),
        "  \"7\";\"keep\";+1.50;2.;-3//note\n007 /* a */ 洞穴 4 5 6 \n\"cave\" keep 7 8 90\n,,,,",
    ];
    assert_all_read_as(read_coord_data, &texts, coordinates());
}

#[test]
fn a_bad_coordinate_line_is_reported_and_never_becomes_a_zero() {
    for bad in [
        "8 keep 1 two 3",
        "8 keep x y z",
        "8 keep 1 2",
        "8.5 keep 1 2 3",
        "4294967303 keep 1 2 3",
        "8 keep 1 2 3 4",
        "12O4 keep 1 2 3",
        "0x10 keep 1 2 3",
        "-8a keep 1 2 3",
        "１２ keep 1 2 3",
        "8 1,5 2 3",
        "8 keep 1,5 2",
        "8;keep;1;2,5",
        "8,keep,1, ,2,3",
        "8,keep,1,,3",
        "8 keep 1,5 2,5 3,5",
        "8 keep 1 NaN 3",
        "8 keep 1 2 1e30",
        "8 \"keep 1 2 3",
        "8 \"\" 1 2 3",
        "/* never closed",
        "junk",
    ] {
        for (text, line) in [(format!("{bad}\n{COORDINATES}"), 1), (format!("{COORDINATES}\n\n{bad}"), 5)] {
            let parsed = read_coord_data("coord_data.txt", text.as_bytes());
            assert_eq!((bad_lines(&parsed), parsed.table), (vec![line], coordinates()), "{bad}");
        }
    }
    let problem = &read_coord_data("coord_data.txt", b"8 keep 1 two 3").problems[0];
    assert_eq!(problem.to_string(), "coord_data.txt: line 1: y is \"two\", which is not a number within 1,000,000");
}

#[test]
fn endless_bad_lines_are_counted_rather_than_listed() {
    let problems = read_coord_data("wrong.txt", "junk\n".repeat(1500).as_bytes()).problems;
    assert_eq!((problems.len(), &*problems[1000].cause), (1001, "500 more lines cannot be read"));
}

#[test]
fn forced_tasks_read_the_same_quoted_or_not() {
    let bare = FORCED.replace('"', "");
    let texts = [
        FORCED,
        &bare,
        &bare.replace(',', "\t"),
        &bare.replace(',', " "),
        &FORCED.replace('\n', " "),
        &format!("task,curve,speed,angle,dir,model\n{bare}\n101,-5,1,0,0,later.ecm"),
        "\"101\",\"-1001\",\"8.5\",\"90\",\"1\",\"模型\\big kite.ecm\",extra\n(102, -1002, 30, 0, 0)",
    ];
    assert_all_read_as(read_force_navigate, &texts, forced());
}

#[test]
fn text_after_the_model_is_no_part_of_its_path() {
    for path in ["m.ecm", "models//v1.2 big kite.ecm", "a.b/m.ecm"] {
        for after in [" extra", " more.txt", "//c", "/* c */", "#c", "，x", "；x", "\u{3000}x", ",,x"] {
            let bare = format!("9,-1,8,5,1,{path}{after}");
            for line in [format!("\"{bare}\""), bare.replace(' ', "\t"), bare] {
                let parsed = read_force_navigate("force_navigate.txt", line.as_bytes());
                assert_eq!(parsed.table.get(9).map(|task| &*task.model_path), Some(path), "{line}");
            }
        }
    }
    let commented = read_force_navigate("force_navigate.txt", b"9,-1,8,5,1,m.ecm/*\n8,-1,8,5,1,m.ecm\n*/");
    assert!(commented.table.get(8).is_none() && commented.problems.is_empty());
}

#[test]
fn a_bad_forced_task_is_reported_and_skipped() {
    for bad in [
        "9,-1,8",
        "9,-1,0,0,1,a",
        "9,-1,fast,0,1,a",
        "9,-1,,0,1,a",
        "9,-1,8,5,0,1,a",
        "9,-1,8,,5,1,a",
        "9,-1,8,5,1,,a",
        "9 -1 8,5 1",
        "9 -1 8 5 1 a b",
        "\"9,-1,8,0,1,a",
    ] {
        let parsed = read_force_navigate("force_navigate.txt", format!("\n{bad}\n{FORCED}").as_bytes());
        assert_eq!((bad_lines(&parsed), parsed.table), (vec![2], forced()), "{bad}");
    }
}

#[test]
fn old_and_later_instances_are_read() {
    let one_line = INSTANCES.replace("// id", "").replace('\n', " ");
    let no_routes = INSTANCES.replace("11, 8", "11\t8\n0\n\"\"\n{\n}");
    assert_all_read_as(read_instances, &[INSTANCES, &one_line, &no_routes], instances());
    assert_eq!(main_map(&instances()), Some("keep"));
}

#[test]
fn a_bad_instance_costs_only_itself() {
    for (bad, line) in [
        ("\"A\"\n{\nx\n\"a\"\n1, 1\n}", 3),
        ("\"A\"\n{\n5\n\"a\"\n0, 1\n}", 5),
        ("\"A\"\n{\n5\n\"a\"\n}", 2),
        ("\"A\"\n{\n5\n\"a\"\n1, 1", 2),
        ("\"A\"\n5\n\"a\"\n1, 1\n}", 1),
        ("\"A\"\n{\n5\n\"a\"\n3\n1\n\"r.cfg\"\n{\n}\n}", 5),
    ] {
        let parsed = read_instances("instance.txt", format!("{bad}\n{INSTANCES}").as_bytes());
        assert_eq!((bad_lines(&parsed), parsed.table), (vec![line], instances()), "{bad}");
    }
}

#[test]
fn task_records_store_the_height_last() {
    let bytes = b"\x18\0\0\0\0\0\0\0\x01\0\x01\0\x07\0\0\0\xFF\xFF\x03\0\x02\0\0\0";
    let records = [(7, [-1, 2, 3])];
    assert_eq!(write_task_npcs(&records), bytes);
    assert_eq!(read_task_npcs("task_npc.data", bytes), Ok(records.into_iter().collect()));
}

#[test]
fn a_task_table_with_a_wrong_size_version_or_count_is_refused() {
    let whole = write_task_npcs(&[(7, [1, 2, 3]), (8, [4, 5, 6])]);
    assert!((0..whole.len()).all(|size| read_task_npcs("cut", &whole[..size]).is_err()));
    for (offset, flip) in [0, 1, 2, 3, 8, 9, 10, 11].into_iter().flat_map(|offset| [(offset, 3), (offset, 0xFF)]) {
        let mut bytes = whole.clone();
        bytes[offset] ^= flip;
        assert_eq!(read_task_npcs("task_npc.data", &bytes).unwrap_err().file, "task_npc.data");
    }
}

#[test]
fn a_damaged_line_leaves_the_lines_before_it_alone() {
    let mut rng = waypost_engine::random::seeded(4);
    let mut damaged = |text: &str| {
        let mut copy = text.as_bytes()[..rng.random_range(1..text.len())].to_vec();
        for _ in 0..3 {
            let index = rng.random_range(0..copy.len());
            copy[index] = if rng.random() { rng.random() } else { b"\"{}/*#,(\n"[rng.random_range(0..9)] };
        }
        [text.as_bytes(), b"\n", &copy].concat()
    };
    for _ in 0..2000 {
        let table = read_coord_data("table", &damaged(COORDINATES)).table;
        assert!(table.keys().any(|(key, _)| key == Key::Name("cave")));
        assert_eq!(read_force_navigate("table", &damaged(FORCED)).table.get(102), forced().get(102));
        assert_eq!(read_instances("table", &damaged(INSTANCES)).table[..2], instances());
    }
}
