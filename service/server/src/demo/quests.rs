//! Who stands where, and the rides that tasks force: the tables and curves of `valley`.

use glam::{DVec2, Vec3, dvec2};
use waypost_engine::curve::CurveRecord;
use waypost_formats::curves::CurveFile;
use waypost_formats::tables::write_task_npcs;

use super::File;
use super::valley::{self, CAMP, LAKE, VILLAGE};

const KITE_RIDE: i32 = 1001;

pub(super) fn files() -> Vec<File> {
    let row = |key: &str, at: DVec2| format!("{key} valley {} {:.2} {}\n", at.x, valley::height(at), at.y);
    let coordinates = [
        "ID map x y z\n// A merchant in the village, a hermit on the island, and wolves in two places.\n".to_owned(),
        row("2001", VILLAGE),
        row("2002", LAKE),
        row("2003", dvec2(-110.0, 10.0)),
        row("2003", dvec2(110.0, -10.0)),
        "// A guard on the keep's wall, and the way into the keep.\n2004 keep 12.5 6 20.5\n".to_owned(),
        row("keep", dvec2(110.0, 110.0)),
    ];
    let instances = "\"Valley\"\n{\n1\n\"valley\"\n1, 1\n}\n";
    vec![
        ("coord_data.txt".to_owned(), coordinates.concat().into_bytes()),
        // A scout at the camp, with no height.
        ("task_npc.data".to_owned(), write_task_npcs(&[(2005, [CAMP.x as i16, 0, CAMP.y as i16])])),
        ("force_navigate.txt".to_owned(), format!("\"101,{KITE_RIDE},12,15,1,kite.ecm\"\n").into_bytes()),
        ("instance.txt".to_owned(), instances.as_bytes().to_vec()),
        ("valley/navigate.dat".to_owned(), CurveFile::Navigate.write(&rides())),
    ]
}

/// A kite from the camp to the island, chained to one that goes on to the village.
fn rides() -> [CurveRecord; 2] {
    let ride = |number: i32, stops: &[(DVec2, f64)]| {
        let positions: Vec<_> = stops
            .iter()
            .map(|&(at, above)| Vec3::new(at.x as f32, (valley::height(at) + above) as f32, at.y as f32))
            .collect();
        CurveRecord {
            global_id: KITE_RIDE + number,
            action_name: "glide".to_owned(),
            ..CurveRecord::through(number + 1, &positions)
        }
    };
    let out = ride(0, &[(CAMP, 0.0), (dvec2(-100.0, -40.0), 25.0), (dvec2(-60.0, 5.0), 18.0), (LAKE, 0.0)]);
    let on = ride(1, &[(LAKE, 0.0), (dvec2(30.0, -30.0), 30.0), (dvec2(85.0, 10.0), 20.0), (VILLAGE, 0.0)]);
    [CurveRecord { next_global_id: on.global_id, ..out }, on]
}
