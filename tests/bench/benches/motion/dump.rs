//! Loading a million rows. Each load has a process of its own, so that the peak memory is that load's.

use std::fmt::Write;
use std::process::Command;

use waypost_bench::{Memory, at_most, timed};
use waypost_formats::patrols::{Collector, Settings};

/// Tells a child which shape and how many rows to load.
const CHILD_VARIABLE: &str = "WAYPOST_BENCH_DUMP";
const ROWS: usize = 1_000_000;
const POINTS_A_ROUTE: usize = 40;
const SHAPES: [&str; 5] = ["one statement", "mysqldump", "one row a statement", "update script", "csv"];
const COLUMNS: &str =
    "id,point,position_x,position_y,position_z,orientation,delay,move_type,action,action_chance,wpguid";

fn text_of(shape: &str, rows: usize) -> Result<String, std::fmt::Error> {
    let insert = format!("INSERT INTO `waypoint_data` (`{}`) VALUES ", COLUMNS.replace(',', "`, `"));
    let mut text = if shape == "csv" { COLUMNS.to_owned() } else { String::new() };
    for row in 0..rows {
        let (id, point) = (row / POINTS_A_ROUTE * 10, row % POINTS_A_ROUTE + 1);
        let (x, y) = ((row % 9973) as f64 * -1.237, (row % 7919) as f64 * 0.731);
        let rest = format!("{point},{x:.3},{y:.4},56.01999,NULL,{},0,0,100,0", row % 3 * 1000);
        match shape {
            "csv" => write!(text, "\n{id},{rest}"),
            "update script" if point == 1 => {
                write!(
                    text,
                    ";\nSET @PATH := {id};\nDELETE FROM waypoint_data WHERE id = @PATH;\n{insert}(@PATH,{rest})"
                )
            }
            "update script" => write!(text, ",\n(@PATH,{rest})"),
            "one row a statement" => write!(text, ";\n{insert}({id},{rest})"),
            _ if row == 0 || (shape == "mysqldump" && row % 15_000 == 0) => {
                write!(text, ";\nINSERT INTO `waypoint_data` VALUES ({id},{rest})")
            }
            _ => write!(text, ",({id},{rest})"),
        }?;
    }
    Ok(text)
}

/// If this process is a child, loads its dump and prints the seconds and the peak megabytes, the text included.
pub fn run_as_child() -> bool {
    let Ok(task) = std::env::var(CHILD_VARIABLE) else { return false };
    let (rows, shape) = task.split_once(' ').expect("a count and a shape");
    let rows = rows.parse().expect("a count");
    let text = text_of(shape, rows).expect("a string takes any text");
    let (patrols, time) = timed(|| {
        let mut collector = Collector::new(Settings::default());
        collector.add_file(if shape == "csv" { "export.csv" } else { "dump.sql" }, text.as_bytes(), None);
        drop(text);
        collector.finish()
    });
    assert_eq!(patrols.problems(), []);
    let loaded = patrols.all().iter().flat_map(|patrol| &patrol.route).map(|route| route.points().len());
    assert_eq!(loaded.sum::<usize>(), rows);
    println!("{} {}", time.as_secs_f64(), Memory::of(std::process::id()).peak);
    true
}

fn load(shape: &str, rows: usize) -> (f64, f64) {
    let program = std::env::current_exe().expect("the benchmark has a path");
    let output = Command::new(program).env(CHILD_VARIABLE, format!("{rows} {shape}")).output().expect("it starts");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let printed = String::from_utf8_lossy(&output.stdout);
    let figures: Vec<f64> = printed.split_whitespace().map(|figure| figure.parse().expect("a figure")).collect();
    (figures[0], figures[1])
}

pub fn run() {
    for shape in SHAPES {
        let ((quarter_seconds, quarter_megabytes), (seconds, megabytes)) = (load(shape, ROWS / 4), load(shape, ROWS));
        at_most(&format!("{shape}: seconds for a million rows"), seconds, 15.0);
        at_most(&format!("{shape}: peak megabytes"), megabytes, 500.0);
        at_most(&format!("{shape}: growth in time for 4 times the rows"), seconds / quarter_seconds, 5.0);
        at_most(&format!("{shape}: growth in memory"), megabytes / quarter_megabytes, 5.0);
    }
}
