//! What spreadsheets do to an export.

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
