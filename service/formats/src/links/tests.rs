use glam::{Vec3, vec3};

use super::*;

fn collector() -> Collector {
    let maps = ["0", "36", "misty", "runnyeye", "world", "a02"].map(|name| (name.to_owned(), name.to_owned())).into();
    Collector::new(Settings {
        maps,
        ships: vec![Ship { entry: 5, path: 9, speed: 20.0, acceleration: 1.0 }],
        ..Settings::default()
    })
}

fn summary(links: &Links) -> Vec<String> {
    let line = |Link { name, from, to, .. }: &Link| {
        format!("{name} {} {} > {} {}", from.map, from.position.0.x, to.map, to.position.0.x)
    };
    links.links.iter().map(line).collect()
}

fn of_files(files: &[(&str, &str)]) -> Links {
    let mut collector = collector();
    files.iter().for_each(|(name, text)| collector.add_file(name, text.as_bytes()).unwrap());
    collector.finish()
}

const POINTS: &str = "INSERT INTO zone_points (id, zone, y, x, z, target_y, target_x, target_z, target_zone_id) VALUES
    (1, 'Misty', 2, 1, 3, 5, 4, 6, 11), (2, 'misty', 0, 0, 0, 5, 4, 6, 11), (3, 'misty', 999999, 1, 3, 5, 4, 6, 11),
    (4, 'misty', 2, 1, 3, 5, 4, 6, 7777), (5, 'misty', 2, 1, 3, 5, 4, 6, 54);";

#[test]
fn junk_rows_are_counted_and_maps_that_are_not_installed_are_no_fault() {
    let links = of_files(&[("a.sql", POINTS)]);
    assert_eq!((summary(&links), links.problems.len()), (vec!["zone_point/1 misty 1 > runnyeye 4".to_owned()], 0));
    let warnings: Vec<_> = links.warnings("misty").collect();
    assert_eq!(warnings.len(), 3);
    assert!(warnings.contains(&"links left out for having no position: 1 (zone_point/2)".to_owned()), "{warnings:?}");
}

#[test]
fn scripts_run_in_order_and_what_cannot_be_run_is_listed() {
    let update = "SET @X := 7; UPDATE zone_points SET x = @X + 1, heading = 3 WHERE id = 2;\nDELETE FROM zone_points WHERE x = 1;
        UPDATE zone_points SET x = 1 WHERE heading = 2;\nINSERT INTO zone_points (id, zone) VALUES (9, 'misty');";
    let links = of_files(&[("a.sql", POINTS), ("b.sql", update)]);
    assert_eq!(summary(&links), ["zone_point/2 misty 8 > runnyeye 4"]);
    assert_eq!(links.problems.iter().map(|problem| problem.line).collect::<Vec<_>>(), [Some(3), Some(4)]);
}

#[test]
fn an_export_gives_what_its_script_does() {
    let export = "id;zone;pos_y;pos_x;pos_z;opentype;dest_zone;dest_x;dest_y;dest_z\r\n7;misty;2;1,5;3;58;RunnyEye;4;5;6\r\n\
        8;misty;2;1;3;5;runnyeye;4;5;6\r\n9;misty;2;1;3;57;NONE;0;0;0\r\n10;misty;2;one;3;57;misty;1;1;1\r\n";
    let links = of_files(&[("doors.csv", export)]);
    assert_eq!(summary(&links), ["door/7 misty 1.5 > runnyeye 4"]);
    assert!(
        matches!(&links.problems[..], [bad] if bad.line == Some(5) && bad.cause.starts_with("pos_x")),
        "{:?}",
        links.problems
    );
}

#[test]
fn client_tables_give_flight_paths_ships_and_the_entrances_of_triggers() {
    let at = |x: f32| [x, 1.0, 0.0].map(f32::to_bits);
    let node = |id: u32, x: f32, mounts: [u32; 2]| [&[id, 0][..], &at(x), &[0], &mounts].concat();
    let flight = write::path_nodes(6, 0, &[(vec3(1.0, 1.0, 0.0), 0), (vec3(321.0, 1.0, 0.0), 0)]);
    let ship = write::path_nodes(
        9,
        0,
        &[0, 60, 0, 60, 0]
            .map(|pause| (Vec3::ONE, pause))
            .into_iter()
            .zip(0_u16..)
            .map(|((one, pause), n)| (one.with_x(500.0 * f32::from(n)), pause))
            .collect::<Vec<_>>(),
    );
    let mut collector = collector();
    for (name, records) in [
        ("TaxiNodes.dbc", vec![node(2, 1.0, [0, 541]), node(4, 321.0, [9, 541])]),
        ("TaxiPath.dbc", vec![vec![6, 2, 4, 110], vec![7, 4, 2, 110]]),
        ("TaxiPathNode.dbc", [flight, ship].concat()),
        ("AreaTrigger.dbc", vec![[&[78, 0][..], &at(3.0), &[0; 5]].concat()]),
    ] {
        let bytes = write::dbc(&records);
        collector.add_dbc(name, &bytes).unwrap();
        assert!((0..bytes.len()).all(|length| self::collector().add_dbc(name, &bytes[..length]).is_err()));
    }
    collector.add_file("a.sql", b"INSERT INTO areatrigger_teleport VALUES (78,'In',0,0,0,0,36,4,5,6,0,0,'');").unwrap();
    let links = collector.finish();
    let expected =
        ["taxi/6 0 1 > 0 321", "transport/5 0 500 > 0 1500", "transport/5 0 1500 > 0 500", "areatrigger/78 0 3 > 36 4"];
    assert_eq!(summary(&links), expected);
    assert_eq!(
        (&links.links[0].kind, links.links[0].duration_ms),
        (&Kind::FlightPath { nodes: [2, 4], alliance: true, horde: false }, 10_000)
    );
    assert_eq!((links.links[1].wait_ms, links.links[1].duration_ms), (95_000, 70_000));
    assert_eq!(links.warnings("0").count(), 1);
}

#[test]
fn a_box_that_leads_underground_is_left_out() {
    let bytes = write::regions(&[(1, Vec3::ONE, 1, Vec3::ZERO), (1, Vec3::ONE, 102, Vec3::splat(4.0))]);
    let mut collector = collector();
    assert!(
        (0..bytes.len()).all(|length| collector.add_regions("r", &bytes[..length], "world", &BTreeMap::new()).is_err())
    );
    collector.add_regions("region.sev", &bytes, "world", &BTreeMap::new()).unwrap();
    let links = collector.finish();
    assert_eq!((summary(&links), links.warnings("world").count()), (vec!["region/1/1 world 1 > a02 4".to_owned()], 1));
}
