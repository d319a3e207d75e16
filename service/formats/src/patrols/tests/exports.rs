//! Exports, and what spreadsheets do to them.

use super::*;

const HEADER: &str = "id;point;position_x;position_y;position_z";

fn export(text: &str) -> Patrols {
    load_all(&[("waypoint_data.csv", text)])
}

#[test]
fn a_row_that_starts_like_a_comment_is_still_a_row() {
    for bad in ["#REF!;2;2;0;0", "#REF!;#REF!;#REF!;#REF!;#REF!"] {
        let patrols = export(&format!("{HEADER}\n1;1;1;0;0\n{bad}\n1;3;3;0;0"));
        assert_eq!(summary(&patrols), ["waypoint_data/1 broken at 3"]);
    }
    let remarks = format!("note;{HEADER}\n# 2 guards\n# gate;1;1;1;0;0\n-- in 2024;;;;;\n-- well;1;2;2;0;0");
    assert_clean(&export(&remarks), &["waypoint_data/1 1 2"]);
}

#[test]
fn a_file_has_one_decimal_mark() {
    for (delimiter, cells) in [
        ("\t", ["2.5", "1,204.5", "1.204", "1,204", "2,5"]),
        (";", ["2,5", "1.204,5", "1,204", "1.204", "2.5"]),
        (";", ["2.5", "1,204.5", "1.204", "1,204", "1.204,5"]),
    ] {
        let rows: Vec<_> = (1..).zip(cells).map(|(id, x)| format!("{id};1;{x};0;0")).collect();
        let patrols = export(&format!("{HEADER}\n{}", rows.join("\n")).replace(';', delimiter));
        let expected = ["1 2.5", "2 1204.5", "3 1.204", "4 broken at 5", "5 broken at 6"];
        assert_eq!(summary(&patrols), expected.map(|route| format!("waypoint_data/{route}")));
    }
}

#[test]
fn a_renamed_wait_column_is_read_or_refused() {
    let with = |name: &str| export(&format!("{HEADER};{name}\n1;1;1;0;0;500"));
    for name in ["Delay (ms)", "delay_ms", "Wait Time"] {
        assert_eq!(route(&with(name), "0", "waypoint_data/1").points()[0].wait_ms, 500);
    }
    for name in ["Delay (s)", "Pause"] {
        assert_eq!(summary(&with(name)), ["waypoint_data/1 broken at 2"]);
        assert!(with(name).problems()[0].cause.contains(name));
    }
}

#[test]
fn exports_load_however_they_were_saved() {
    let grid = ("grids.tsv", "Type2\tTYPE\tZoneID\tID\n1\t3\t11\t4\n");
    let reference = load_all(&[("export.csv", EXPORT), grid]);
    assert_clean(&reference, &["runnyeye:grid/4 1.5 -1200.25"]);
    assert_eq!(route(&reference, "runnyeye", "grid/4").order(), Order::BackAndForth);
    for text in [
        EXPORT.replace(',', "\t"),
        EXPORT.replace(',', ";").replace('.', ","),
        EXPORT.replace(',', ";").replace("1.5", "1,5").replace("1200.25", "1.200,25"),
        EXPORT.replace("1200.25", "1,200.25").replace("-1,200.25", "\"-1,200.25\""),
        EXPORT.replace('\n', ",,\r\n,,,,\r\n\r\n"),
        format!("\u{FEFF}Patrols, by zone\n\n{}", EXPORT.to_uppercase()),
        EXPORT.repeat(2),
        EXPORT.split_once('\n').unwrap().1.replace(',', "\t"),
        "\"pause\"; z ;y;x;note;number;zoneid;gridid\n0;3;2;1,5;\"a;\nb\";1;11;4\n7;3;2;-1200,25;;2;11;4".to_owned(),
    ] {
        assert_eq!(load_all(&[grid, ("grid_entries.csv", &text)]), reference, "{text}");
    }
}

#[test]
fn a_bad_export_row_is_reported_on_its_line() {
    for bad in
        ["4,11,3,1,5,2,3,0,0", "4,11,3,1,2,3,0", "4,11,3,\"1,234\",2,3,0,0", "4,11,3,\"1,2,3,0,0", "?,11,3,1,2,3,0,0"]
    {
        let patrols = load_all(&[("a.csv", &format!("{EXPORT}\n{bad}\n5,11,1,9,0,0,0,0\n").replace('\n', "\r\n"))]);
        assert_eq!(summary(&patrols), ["runnyeye:grid/4 broken at 5", "runnyeye:grid/5 9"], "{bad}");
        assert_eq!(patrols.problems().len(), 1);
    }
    assert_eq!(load_all(&[("notes.csv", "a,b\n1,2\n")]).problems().len(), 1);
    assert!(load_all(&[("a.csv", "gridid,zoneid,number,x,y\n1,11,1,0,0")]).problems()[0].cause.contains("column `z`"));
}

#[test]
fn notes_and_empty_files_are_reported_and_break_nothing() {
    let patrols = load_all(&[("a.csv", &format!("{EXPORT}Total,,,7,4,6,,7\nExported in 2024\n```")), ("b.sql", " ")]);
    assert_eq!(summary(&patrols), ["runnyeye:grid/4 1.5 -1200.25"]);
    let lines: Vec<_> = patrols.problems().iter().map(|problem| problem.line).collect();
    assert_eq!(lines, [Some(4), Some(5), Some(6), None]);
}
