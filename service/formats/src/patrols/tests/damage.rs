//! Damage is reported, and costs only the routes that it touches.

use rand::RngExt;

use super::*;

#[test]
fn a_bad_row_breaks_its_own_route_alone() {
    for (bad, cause) in [
        ("(2,2,oops,0,0,0,0,0),", "positionx: `oops` is not a number"),
        ("(2,2,NULL,0,0,0,0,0),", "positionx: the value is missing"),
        ("(2,2,1e30,0,0,0,0,0),", "outside"),
        ("(2,2.5,1,0,0,0,0,0),", "not a whole number"),
        ("(2,2,1,0,0,0,0),", "8 values, not 9"),
        ("(2,1,9,0,0,0,0,0),", "the same key, at line 3"),
        ("(@GONE,2,1,0,0,0,0,0),", "@GONE is not set"),
        ("(2,2,1,0,0,0,0,0,", "not closed"),
        ("(2,2,1,0,0,0,0,'open),", "quote"),
        ("2,2,1,0,0,0,0,0),", "expected a row"),
    ] {
        let bad = bad.replace(",0,0,0,0", ",0,0,0,0,0");
        let rest = ",1,0,0,0,0,0,'it''s')";
        let patrols = load(&format!(
            "INSERT INTO creature_movement VALUES\n(1,1{rest},\n(2,1{rest},\n{bad}\n(2,3{rest},\n(3,1{rest};"
        ));
        let expected = ["creature_movement/1 1", "creature_movement/2 broken at 4", "creature_movement/3 1"];
        assert_eq!(summary(&patrols), expected, "{bad}");
        let [problem] = patrols.problems() else { panic!("{bad}: {:?}", patrols.problems()) };
        assert!(problem.to_string().starts_with("dump.sql: line 4: ") && problem.cause.contains(cause), "{problem}");
    }
}

#[test]
fn a_dump_on_one_line_is_read_on_after_an_open_row() {
    for bad in ["(2,1,1,0,0,'open)", "(2,1,1,0,0,'shut'"] {
        let patrols =
            load(&format!("INSERT INTO waypoints VALUES (1,1,1,0,0,'a'),{bad},(3,1,1,0,0,'b'),(4,1,1,0,0,'c');"));
        assert_eq!(summary(&patrols), ["waypoints/1 1", "waypoints/2 broken at 1", "waypoints/3 1", "waypoints/4 1"]);
    }
}

#[test]
fn a_dump_that_was_escaped_twice_is_refused_row_by_row() {
    // Enough rows that searching the rest of the file from each would take many minutes.
    let rows: Vec<_> = (0..100_000).map(|id| format!(r"({id},1,1,0,0,\'a\')")).collect();
    let patrols = load(&format!("INSERT INTO waypoints VALUES {};", rows.join(",")));
    assert_eq!(patrols.all().len(), rows.len());
    assert!(patrols.all().iter().all(|patrol| patrol.route.is_err()));
    assert!(patrols.problems()[0].cause.contains("quote"));
}

#[test]
fn text_may_hold_what_looks_like_rows_and_statements() {
    for text in ["a),(1,2,3", "it''s),(1,2,3,''4\\'", "a),\n(1,2,3)", "a;\nINSERT INTO waypoints VALUES (9,1,1,0,0,0);"]
    {
        let patrols = load(&format!(
            "INSERT INTO quests VALUES (1,'{text}'),(2,'b');\nUPDATE quests SET a = '{text}' WHERE id = 1;
             INSERT INTO waypoints VALUES (1,1,1,0,0,'{text}'),(1,2,2,0,0,'{text}' );"
        ));
        assert_clean(&patrols, &["waypoints/1 1 2"]);
    }
}

#[test]
fn a_grid_with_no_entries_is_reported() {
    let patrols =
        load("INSERT INTO grid VALUES (1,11,0,0),\n(1,33,0,0); INSERT INTO grid_entries VALUES (1,11,1,5,0,0,0,0);");
    assert_eq!(summary(&patrols), ["runnyeye:grid/1 5"]);
    let [problem] = patrols.problems() else { panic!("{:?}", patrols.problems()) };
    assert_eq!(problem.to_string(), "dump.sql: line 2: grid/1 of zone 33 (misty) has no rows in `grid_entries`");
}

#[test]
fn a_bad_statement_never_leaves_a_route_short() {
    let first = format!("{NODES} (1,1,1,0,0,0,0),(2,1,1,0,0,0,0)");
    let last = format!("\n{NODES} (3,1,1,0,0,0,0);");
    for middle in [
        format!(";\n{NODES} (2,2,1,0"),
        format!(";\n{NODES} (2,2,1,0,0,0,0),;"),
        ";\n(2,2,1,0,0,0,0);".to_owned(),
        ";\nINSRT INTO waypoint_path_node VALUES (2,2,1,0,0,0,0);".to_owned(),
        ";\nINSERT INTO waypoint_path_node VALUS (2,2,1,0,0,0,0);".to_owned(),
        ";\nINSERT INTO waypoint_path_node (PathId, NodeId, PositionX) VALUES (2,2,1);".to_owned(),
        ";\nUPDATE waypoint_path_node SET PositionX = RAND() WHERE PathId = 2;".to_owned(),
        ";\nDELETE FROM waypoint_path_node WHERE PathId = 2 AND Comment = 'x';".to_owned(),
        ";\nDELETE FROM waypoint_path_node WHERE PathId = 2 LIMIT 1;".to_owned(),
        ";\nUPDATE waypoint_path_node SET PositionX = 5 WHERE PathId = 2 ORDER BY NodeId LIMIT 1;".to_owned(),
        ";\nDELETE w FROM waypoint_path_node w JOIN c ON c.a = w.PathId WHERE c.PathId = 1 AND w.PathId = 2;"
            .to_owned(),
        ";\nDELETE FROM w USING c, waypoint_path_node AS w WHERE w.PathId = 2;".to_owned(),
        ";\nUPDATE c JOIN `waypoint_path_node` w USING (a) SET c.b = 1, w.`Delay` = 5 WHERE w.PathId = 2;".to_owned(),
        format!(";\n{NODES} (2,2,1{},0,0,0,0);", "+1".repeat(50_000)),
        format!(";\n{NODES} (2,2,{}1{},0,0,0,0);", "(".repeat(400), ")".repeat(400)),
    ] {
        let patrols = load(&format!("{first}{middle}{last}"));
        let expected = ["waypoint_path/1 1", "waypoint_path/2 broken at 2", "waypoint_path/3 1"];
        assert_eq!(summary(&patrols), expected, "{middle}");
        assert_eq!(patrols.problems()[0].line, Some(2));
    }
}

#[test]
fn an_unset_variable_costs_only_the_rows_that_use_it() {
    let patrols = load(&format!(
        "SET @PATH := 1; {NODES} (@PATH,1,1,0,0,0,0);
         SET @PATH := @GUID + 4; {NODES} (@PATH,1,2,0,0,0,0),(@PATH,2,2,0,0,0,0);
         SET @PATH := 1; SELECT MAX(id) + 1 INTO @PATH FROM t; {NODES} (@PATH,1,3,0,0,0,0);
         {NODES} (4,1,4,0,0,0,0);"
    ));
    assert_eq!(summary(&patrols), ["waypoint_path/1 1", "waypoint_path/4 4"]);
    assert_eq!(patrols.problems()[0].to_string(), "dump.sql: line 2: pathid: @GUID is not set");
    assert!(patrols.problems()[2].cause.contains("SELECT"));
}

#[test]
fn a_bad_grid_row_breaks_its_route_until_it_is_deleted() {
    let script = "INSERT INTO grid VALUES (1,11,12,0);\nINSERT INTO grid_entries VALUES (1,11,1,5,0,0,0,0);";
    assert_eq!(summary(&load(script)), ["runnyeye:grid/1 broken at 1"]);
    let mended = format!("{script} DELETE FROM grid WHERE zoneid = 11; INSERT INTO grid VALUES (1,11,2,0);");
    assert_eq!(summary(&load(&mended)), ["runnyeye:grid/1 5"]);
}

#[test]
fn a_flood_of_problems_is_counted() {
    let patrols = load(&format!("{NODES} {};", vec!["(1,1,x,0,0,0,0)"; 250].join(",")));
    assert_eq!(patrols.problems().len(), 101);
    assert_eq!(patrols.problems()[100].cause, "150 more problems are not listed");
}

#[test]
fn damaged_files_never_panic() {
    const MARKS: &[u8] = b"'\"`(),;\n\r\\/*-#@.= 9\xC3\xFF";
    let mut rng = waypost_engine::random::seeded(3);
    let script =
        format!("{DUMP}; SET @A := 2 * 3; UPDATE grid SET id = @A, type = 1 WHERE id IN (5); SELECT 1 INTO @A");
    for (path, text) in [("dump.sql", script.as_str()), ("grid_entries.csv", EXPORT)] {
        for _ in 0..2000 {
            let mut bytes = text.as_bytes().to_vec();
            for _ in 0..rng.random_range(1..6) {
                bytes[rng.random_range(0..text.len())] = MARKS[rng.random_range(0..MARKS.len())];
            }
            bytes.truncate(rng.random_range(0..text.len() * 2));
            let mut collector = collector();
            collector.add_file(path, &bytes, None);
            let patrols = collector.finish();
            assert!(!patrols.problems().is_empty() || patrols.all().iter().all(|patrol| patrol.route.is_ok()));
        }
    }
}
