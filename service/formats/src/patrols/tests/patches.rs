//! Update scripts that run too early, or without the routes that they change.

use super::*;

const BASE: &str = "INSERT INTO waypoints VALUES (1,1,1,0,0,''),(1,2,2,0,0,''),(2,1,3,0,0,'');";
const REWRITE: &str = "DELETE FROM waypoints WHERE entry = 1; INSERT INTO waypoints VALUES (1,1,1,0,0,'');";
const PARTIAL: [&str; 2] = [
    "UPDATE waypoints SET position_x = 9 WHERE entry = 1 AND pointid = 2;",
    "DELETE FROM waypoints WHERE entry = 1 AND pointid = 2; INSERT INTO waypoints VALUES (1,2,2,0,0,'');",
];

fn over_database(script: &str) -> Patrols {
    let mut collector = Collector::new(Settings { hides_database: true, ..Settings::default() });
    collector.add_file("patch.sql", script.as_bytes(), None);
    collector.finish()
}

#[test]
fn an_update_that_runs_before_its_dump_breaks_its_route() {
    for patch in [PARTIAL[0], REWRITE] {
        let patrols = load_all(&[("2024.sql", patch), ("waypoints.sql", BASE)]);
        assert_eq!(summary(&patrols), ["waypoints/1 broken at 1", "waypoints/2 3"], "{patch}");
        let [problem] = patrols.problems() else { panic!("{patch}: {:?}", patrols.problems()) };
        assert!(problem.file == "2024.sql" && problem.cause.ends_with("to follow waypoints.sql"), "{problem}");
        assert_eq!(load_all(&[("waypoints.sql", BASE), ("z.sql", patch)]).problems(), []);
    }
    let patrols = load_all(&[("2024.sql", "UPDATE waypoints SET delay = 5;"), ("waypoints.sql", BASE)]);
    assert_eq!((summary(&patrols), patrols.problems().len()), (summary(&load(BASE)), 1));
}

#[test]
fn deleting_rows_that_are_not_there_is_no_fault() {
    for condition in
        ["entry = 1", "entry IN (1, 5)", "entry BETWEEN 0 AND 999", "entry = 1 AND pointid = 2", "pointid > 1"]
    {
        let delete = format!("DELETE FROM waypoints WHERE {condition};");
        assert_clean(
            &load_all(&[("0_setup.sql", &delete), ("5_cave.sql", BASE)]),
            &["waypoints/1 1 2", "waypoints/2 3"],
        );
        assert_clean(&load(&delete), &[]);
    }
    assert_clean(&load_all(&[("a.sql", PARTIAL[0]), ("b.sql", REWRITE)]), &["waypoints/1 1"]);
}

#[test]
fn scripts_that_write_whole_routes_need_no_dump() {
    let append = "INSERT INTO waypoints VALUES (1,2,2,0,0,'');";
    let files = [("a.sql", REWRITE), ("b.sql", REWRITE), ("c.sql", append), ("d.sql", PARTIAL[0])];
    assert_clean(&load_all(&files), &["waypoints/1 1 9"]);
    assert_clean(&over_database(REWRITE), &["waypoints/1 1"]);
    assert_clean(&load("DELETE FROM path_points WHERE npctypeid = 7 AND zone = 'misty';"), &[]);
    assert_clean(&over_database(BASE), &["waypoints/1 1 2", "waypoints/2 3"]);
}

#[test]
fn a_file_cannot_change_part_of_a_databases_route() {
    let others = [
        "DELETE FROM waypoints WHERE entry = 1;",
        "INSERT INTO waypoints VALUES (1,58,1,0,0,'');",
        "REPLACE INTO waypoints VALUES (1,1,1,0,0,'');",
    ];
    for patch in PARTIAL.into_iter().chain(others) {
        let patrols = over_database(patch);
        assert_eq!(summary(&patrols), ["waypoints/1 broken at 1"], "{patch}");
        assert!(matches!(patrols.problems(), [problem] if problem.cause.contains("database")), "{patch}");
    }
    let patrols = over_database("UPDATE grid SET type = 3 WHERE id = 4 AND zoneid = 11;");
    assert_eq!(summary(&patrols), ["runnyeye:grid/4 broken at 1"]);
}

#[test]
fn aliases_are_followed_and_joins_that_only_read_are_passed_over() {
    let patrols = load(&format!(
        "{BASE} DELETE w FROM waypoints w WHERE w.entry = 2;
         UPDATE waypoints AS w SET w.position_x = 7 WHERE w.pointid = 2;
         UPDATE creature c JOIN waypoints w ON w.entry = c.id SET c.position_x = w.position_x WHERE w.entry = 1;
         DELETE c FROM creature c, waypoints WHERE waypoints.entry = 1;"
    ));
    assert_clean(&patrols, &["waypoints/1 1 7"]);
}

#[test]
fn an_update_in_a_procedure_is_applied_or_else_listed() {
    let update = |body: &str, call: &str| {
        let script =
            format!("DELIMITER ??\nCREATE PROCEDURE `add_migration`() BEGIN\n{body}\nEND??\nDELIMITER ;\n{call}");
        load_all(&[("a.sql", BASE), ("b.sql", &script)])
    };
    let guarded = format!(
        "DECLARE v INT DEFAULT 1; SET v = (SELECT COUNT(*) FROM `migrations` WHERE `id`='1');\nIF v=0 THEN\n{REWRITE}\nEND IF;"
    );
    assert_clean(&update(&guarded, "CALL add_migration();"), &["waypoints/1 1", "waypoints/2 3"]);
    let twice = update(REWRITE, "CALL add_migration(); CALL add_migration();");
    assert!(matches!(twice.problems(), [problem] if problem.cause.contains("dump the table again")));
    let looped = format!("WHILE @n > 0 DO {REWRITE} END WHILE;");
    for (patrols, advice) in
        [(update(&guarded, ""), "add a CALL"), (update(&looped, "CALL add_migration();"), "dump the table again")]
    {
        assert!(matches!(patrols.problems(), [problem] if problem.file == "b.sql" && problem.cause.contains(advice)));
    }
}

#[test]
fn a_change_that_only_a_database_can_follow_is_listed() {
    for script in [
        "SET @s = 'UPDATE waypoints SET position_x = 5'; PREPARE st FROM @s; EXECUTE st;",
        "EXECUTE IMMEDIATE 'UPDATE waypoints SET position_x = 5';",
        "DELIMITER //\nBEGIN NOT ATOMIC UPDATE waypoints SET position_x = 5; END//",
        "ALTER TABLE other RENAME TO waypoints;",
        "DELETE FROM waypoints WHERE entry IN (SELECT entry FROM other);",
    ] {
        let patrols = load_all(&[("a.sql", BASE), ("b.sql", script)]);
        assert!(matches!(patrols.problems(), [problem] if problem.cause.contains("dump the table again")), "{script}");
    }
    let harmless = "SET @s = 'UPDATE other SET a = 5'; PREPARE st FROM @s; EXECUTE st;";
    assert!(load_all(&[("a.sql", BASE), ("b.sql", harmless)]).problems().is_empty());
}
