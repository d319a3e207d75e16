//! Sound scripts and database rows, and what all the patrol tests share.

mod damage;
mod exports;
mod patches;

use std::f64::consts::FRAC_PI_2;

use waypost_engine::patrol::{Order, PauseMode, Role};

use super::*;
use crate::testing::utf16;

const NODES: &str = "INSERT INTO waypoint_path_node VALUES";
const EXPORT: &str = "gridid,zoneid,number,x,y,z,heading,pause\n4,11,1,1.5,2,3,NULL,0\n4,11,2,-1200.25,2,3,\\N,7\n";

fn collector() -> Collector {
    let maps = [("misty", "misty"), ("runnyeye", "runnyeye"), ("0", "0"), ("1", "1"), ("field", "field")];
    Collector::new(Settings {
        maps: maps.map(|(alias, map)| (alias.to_owned(), map.to_owned())).into(),
        zones: [(900, "field".to_owned())].into(),
        ..Settings::default()
    })
}

fn load_all(files: &[(&str, &str)]) -> Patrols {
    let mut collector = collector();
    for (path, text) in files {
        collector.add_file(path, text.as_bytes(), None);
    }
    collector.finish()
}

fn load(script: &str) -> Patrols {
    load_all(&[("dump.sql", script)])
}

/// Each patrol as `[map:]name` and the x of its points, or the line that broke it.
fn summary(patrols: &Patrols) -> Vec<String> {
    let describe = |patrol: &StoredPatrol| {
        let map = patrol.map.as_ref().map_or(String::new(), |map| format!("{map}:"));
        let points = match &patrol.route {
            Ok(route) => route.points().iter().map(|point| format!(" {}", point.position.0.x)).collect(),
            Err(fault) => format!(" broken at {}", fault.line.unwrap_or_default()),
        };
        format!("{map}{}{points}", patrol.name)
    };
    patrols.all().iter().map(describe).collect()
}

#[track_caller]
fn assert_clean(patrols: &Patrols, expected: &[&str]) {
    assert_eq!(patrols.problems(), []);
    assert_eq!(summary(patrols), expected);
}

fn route<'a>(patrols: &'a Patrols, map: &str, name: &str) -> &'a Route {
    patrols.find(map, name).unwrap().route.as_ref().unwrap()
}

const DUMP: &str = r#"/*M!999999\- enable the sandbox mode */
-- A dump; it's got 'quotes' in comments
/*!40101 SET @OLD_CHARACTER_SET_CLIENT=@@CHARACTER_SET_CLIENT, NAMES utf8mb4 */;
USE `world`;
DROP TABLE IF EXISTS `grid_entries`;
CREATE TABLE IF NOT EXISTS `grid_entries` (
  `zoneid` int(10) NOT NULL DEFAULT 0 COMMENT 'first, for once',
  `gridid` int(10) NOT NULL, `number` int(10) NOT NULL,
  `z` float(8,2), `y` float, `x` float, `pause` int, `heading` float, `centerpoint` tinyint,
  PRIMARY KEY (`zoneid`,`gridid`,`number`)
) ENGINE=InnoDB /*!80016 DEFAULT ENCRYPTION='N' */;
LOCK TABLES `grid_entries` WRITE;
/*!40000 ALTER TABLE `grid_entries` DISABLE KEYS */;
INSERT INTO `grid_entries` VALUES (11,5,7,3,2,-1.5e1,-1,-1,0),(11,5,2,3,2,1,4,128,1), # out of order
  (33,5,1,0,0,9,0,64,0);
INSERT INTO `quests` VALUES (1,'Go; INSERT INTO grid VALUES (\'a\'),(''b'') -- /*',"it's");
DELIMITER ;;
/*!50003 CREATE*/ /*!50003 TRIGGER t AFTER INSERT ON quests FOR EACH ROW BEGIN
DELETE FROM grid_entries WHERE gridid = 5; END */;;
DELIMITER ;
insert /*! IGNORE */ into world.GRID (`ID`, zoneid, `type`, type2) values (5, 11, 9, 2), ('5', '33', 3, 1)
"#;

#[test]
fn a_dump_gives_each_zone_its_own_grid() {
    let patrols = load(DUMP);
    assert_clean(&patrols, &["misty:grid/5 9", "runnyeye:grid/5 1 -15"]);
    let grid = route(&patrols, "runnyeye", "grid/5");
    assert_eq!((grid.order(), grid.pause_mode()), (Order::RandomAlongRoute, PauseMode::RandomFull));
    let [first, second] = grid.points() else { panic!() };
    assert_eq!(first.position.0.to_array(), [1.0, 2.0, 3.0]);
    assert_eq!((first.number, first.wait_ms, first.facing, first.role), (2, 4000, Some(0.0), Role::Center));
    assert_eq!((second.number, second.wait_ms, second.facing, second.role), (7, 0, None, Role::Passing));
    assert_eq!(route(&patrols, "misty", "grid/5").points()[0].facing, None);
    assert_eq!(patrols.find("0", "grid/5"), None);
    assert!(patrols.memory_bytes() > 3 * size_of_val(first));
}

#[test]
fn every_encoding_and_line_ending_gives_the_same_routes() {
    let wide = utf16(DUMP);
    let binary = [b"INSERT INTO blobs VALUES ('\xE9\\'');\n", DUMP.as_bytes()].concat();
    let texts = [DUMP.replace('\n', "\r\n"), DUMP.replace('\n', "\r"), format!("\u{FEFF}{DUMP}")];
    for bytes in texts.map(String::into_bytes).into_iter().chain([wide, binary]) {
        let mut collector = collector();
        collector.add_file("dump.SQL", &bytes, None);
        assert_eq!(collector.finish(), load(DUMP));
    }
}

#[test]
fn each_table_is_read_by_its_servers_rules() {
    let patrols = load(
        "INSERT INTO path_points VALUES (1,7,'Misty',1,2,0,1.5,0),(2,7,'misty',2,2,4,0,1);
         INSERT INTO grid_entries VALUES (7,33,1,1,2,3,0,2);
         INSERT INTO waypoint_data VALUES (1,0,1,2,3,0,500,1,0,100,0);
         INSERT INTO waypoint_data VALUES (2,1,1,2,3,1.5,4.5,500,0,1,0,100,0);
         INSERT INTO waypoints VALUES (3,1,1,2,3,'old');
         INSERT INTO waypoint_path VALUES (4,0,1,3.5,'a (comment)');
         INSERT INTO waypoint_path_node VALUES (4,1,1,2,3,0,250);
         INSERT INTO waypoint_path VALUES (5,1,1,2,3,100,9,0,NULL);
         INSERT INTO creature_movement VALUES (6,1,1,2,3,2,9,0,0,77);
         INSERT INTO script_waypoint VALUES (9,0,1,2,3,40,'escort');
         INSERT INTO creature_movement_template SET Entry=8, PathId=2, Point=1, PositionX=1, PositionY=2, PositionZ=3;",
    );
    assert_eq!(patrols.problems(), []);
    for (name, order, wait_ms, facing, speed) in [
        ("path_points/7", Order::Once, 0, None, Some(15.0)),
        ("grid/7", Order::Loop, 2000, Some(FRAC_PI_2), None),
        ("waypoint_data/1", Order::Loop, 500, Some(0.0), Some(7.0)),
        ("waypoint_data/2", Order::Loop, 500, Some(1.5), Some(4.5)),
        ("waypoints/3", Order::Once, 0, None, None),
        ("waypoint_path/4", Order::BackAndForth, 250, Some(0.0), Some(3.5)),
        ("waypoint_path/5", Order::Loop, 9, None, None),
        ("creature_movement/6", Order::Loop, 9, Some(2.0), None),
        ("script_waypoint/9", Order::Once, 40, None, None),
        ("creature_movement_template/8/2", Order::Loop, 0, None, None),
    ] {
        let route = route(&patrols, "misty", name);
        let point = route.points()[0];
        assert_eq!(
            (route.order(), point.wait_ms, point.facing, point.speed),
            (order, wait_ms, facing, speed),
            "{name}"
        );
        assert_eq!((point.position.0.y, point.height_known), (2.0, name != "path_points/7"));
        assert_eq!(patrols.find("misty", name).unwrap().warning.is_some(), name == "grid/7");
    }
    assert!(route(&patrols, "misty", "path_points/7").points()[1].height_known);
}

#[test]
fn update_scripts_change_the_routes_of_earlier_files() {
    let base = format!("{NODES} (10,1,1,0,0,0,0),(10,2,2,0,0,0,0),(20,1,3,0,0,0,0),(30,1,4,0,0,0,0),(30,2,5,0,0,0,0);");
    let update = format!(
        "SET @npc := 2, @Path = (@NPC - 1) * 10;
         DELETE FROM `waypoint_path_node` WHERE `PathId` IN (@PATH, @PATH+10);
         {NODES} (@PATH, 1, -(2 + 4) / 2, 0, 0, NULL, 0);
         UPDATE waypoint_path_node SET NodeId = NodeId + 1 WHERE PathId BETWEEN 25 AND 35 ORDER BY NodeId DESC;
         REPLACE INTO waypoint_path_node VALUES (30,1,6,0,0,0,0),(30,3,7,0,0,0,0),(30,4,8,0,0,0,0);
         INSERT IGNORE INTO waypoint_path_node VALUES (30,1,99,0,0,0,0);
         DELETE FROM waypoint_path_node WHERE PathId = 30 AND NodeId > 3;
         UPDATE waypoint_path_node SET Comment = CONCAT('a', 'b');"
    );
    let patrols = load_all(&[("000.sql", &base), ("2024_01_01.sql", &update)]);
    assert_clean(&patrols, &["0:waypoint_path/10 -3", "0:waypoint_path/30 6 4 7"]);
}

#[test]
fn a_map_comes_from_the_row_the_file_name_or_the_settings() {
    let entry =
        |zone| format!("DELETE FROM grid_entries; INSERT INTO grid_entries VALUES (1,{zone},1,{zone},0,0,0,0);");
    let node = |x| format!("{NODES} (1,1,{x},0,0,0,0);");
    let patrols = load_all(&[
        ("any.sql", &node(5)),
        ("patrols/0.sql", &node(6)),
        ("1.waypoint_path_node.sql", &node(7)),
        ("a.sql", &entry(11)),
        ("b.sql", &entry(900)),
        ("c.sql", &entry(202)),
        ("Misty.sql", &entry(901)),
    ]);
    let nodes = ["waypoint_path/1 5", "0:waypoint_path/1 6", "1:waypoint_path/1 7"];
    let grids = ["field:grid/1 900", "misty:grid/1 901", "poknowledge:grid/1 202", "runnyeye:grid/1 11"];
    assert_clean(&patrols, &[&nodes[..], &grids].concat());
    assert_eq!(route(&patrols, "misty", "waypoint_path/1").points()[0].position.0.x, 5.0);
    assert_eq!(route(&patrols, "1", "waypoint_path/1").points()[0].position.0.x, 7.0);
}

#[test]
fn database_rows_load_like_a_file() {
    let mut collector = collector();
    let columns = ["PathId", "NodeId", "PositionX", "PositionY", "PositionZ", "Orientation"];
    let mut rows = collector.add_table("database", "Waypoint_Path_Node", &columns, Some("0"));
    rows.push(&[Some("1"), Some("1"), Some("4.5"), Some("0"), Some("0"), None]);
    rows.push(&[Some("2"), Some("1"), None, Some("0"), Some("0"), None]);
    drop(rows);
    let patrols = collector.finish();
    assert_eq!(summary(&patrols), ["0:waypoint_path/1 4.5", "0:waypoint_path/2 broken at 0"]);
    assert_eq!(patrols.problems()[0].to_string(), "database: PathId 2, NodeId 1: PositionX: the value is missing");
    assert!(table_names().all(|name| Table::named(name).is_some()));
}
