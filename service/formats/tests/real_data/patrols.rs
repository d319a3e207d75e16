//! Patrol tables, on the meshes that they were made for.

use std::sync::Arc;

use glam::{DVec3, dvec3};
use waypost_engine::budget::Budget;
use waypost_engine::frame::{Frame, GameVec};
use waypost_engine::geometry::length;
use waypost_engine::mesh::Mesh;
use waypost_engine::patrol::{
    Course, Order, Pace, Patrol, PauseMode, PointStatus, Report, Route, Site, Speed, Waypoint, check,
};
use waypost_engine::space::{Filter, Snap, Space};
use waypost_formats::navmesh::{read_mmap, read_nav};
use waypost_formats::patrols::{Collector, Patrols, Settings};
use waypost_test_support::read_folder;

use crate::{data, read};

const NEAR: Snap = Snap { radius: 0.001, height: 6.0, ignore_height: false };

fn load(name: &str, bytes: &[u8]) -> Patrols {
    let mut collector = Collector::new(Settings::default());
    collector.add_file(name, bytes, None);
    collector.finish()
}

fn sample_file(name: &str) -> Patrols {
    load(name, &read(&format!("../samples/patrols/{name}")))
}

fn routes(patrols: &Patrols) -> impl Iterator<Item = &Arc<Route>> {
    patrols.all().iter().map(|patrol| patrol.route.as_ref().unwrap())
}

struct Map {
    mesh: Mesh,
    frame: Frame,
    filter: Filter,
}

impl Map {
    fn zone(name: &str) -> Self {
        let mesh = read_nav(name, &read(&format!("eqemu/nav/{name}.nav")), None).unwrap().mesh;
        Self { mesh, frame: Frame::ZUpMirrored, filter: Filter::default() }
    }

    fn site(&self) -> Site<'_> {
        Site::new(&self.mesh, self.frame, &self.filter)
    }

    fn check(&self, patrols: &Patrols, snap: Snap) -> Vec<Report> {
        routes(patrols)
            .map(|route| check(route, &Site { snap, ..self.site() }, &mut Budget::unlimited()).unwrap())
            .collect()
    }

    fn plan(&self, route: &Arc<Route>, speed: Speed) -> Patrol {
        let budget = &mut Budget::unlimited();
        let course = Course::new(route.clone(), &self.site(), budget).unwrap();
        Patrol::plan(&course, &self.site(), Pace { speed, seed: 1 }, budget).unwrap()
    }

    /// Walks every route that the check passes, and returns how many there were.
    fn assert_walked_on_the_ground(&self, patrols: &Patrols, tolerance: f64) -> usize {
        let reports = self.check(patrols, self.mesh.default_snap());
        let sound: Vec<_> = routes(patrols).zip(reports).filter(|(_, report)| report.is_ok()).collect();
        for (route, _) in &sound {
            let patrol = self.plan(route, Speed::default());
            for time in (0..500).map(|part| patrol.cycle_ms() * part / 500) {
                let position = self.frame.to_engine(patrol.sample(time, 0.0).position);
                let snap = Snap { radius: 0.05, height: tolerance, ignore_height: false };
                let ground = self.mesh.snap(position, &snap, &self.filter, None, &mut Budget::unlimited()).unwrap();
                assert!(ground.is_some(), "{position} at {time} ms is off the ground");
            }
        }
        sound.len()
    }
}

fn count(reports: &[Report], is_counted: impl Fn(PointStatus) -> bool) -> usize {
    reports.iter().flat_map(|report| &report.points).filter(|point| is_counted(point.status)).count()
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn every_sample_loads_or_names_its_cause() {
    for (name, map, route_count, point_count) in [
        ("eqemu_runnyeye.sql", Some("runnyeye"), 7, 288),
        ("eqemu_gfaydark.sql", Some("gfaydark"), 7, 529),
        ("azerothcore_waypoint_data.sql", None, 6, 206),
        ("azerothcore_waypoints.sql", None, 3, 14),
    ] {
        let patrols = sample_file(name);
        assert_eq!(patrols.problems(), []);
        assert_eq!(patrols.of_map(map).len(), route_count);
        assert_eq!(routes(&patrols).map(|route| route.points().len()).sum::<usize>(), point_count);
    }
    assert!(sample_file("azerothcore_waypoint_data.sql").find("0", "waypoint_data/802630").is_some());

    // The excerpt lacks the line that sets its first variable.
    let excerpt = read("../samples/patrols/trinitycore_waypoint_path.sql");
    let problem = load("excerpt.sql", &excerpt).problems()[0].to_string();
    assert_eq!(problem, "excerpt.sql: line 4: PathId: @CGUID is not set");
    let whole = load("whole.sql", &[b"SET @CGUID := 100;\n", &excerpt[..]].concat());
    assert_eq!(whole.find("0", "waypoint_path/1040").unwrap().route.as_ref().unwrap().points().len(), 4);
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn the_check_finds_the_points_off_the_mesh_of_gfaydark() {
    let (zone, patrols) = (Map::zone("gfaydark"), sample_file("eqemu_gfaydark.sql"));
    let reports = zone.check(&patrols, NEAR);
    assert_eq!(count(&reports, |status| status == PointStatus::OffMap), 16);
    assert_eq!(reports.iter().flat_map(|report| &report.points).filter(|point| point.snapped.is_some()).count(), 509);
    // The default snap reaches them, and the check still points them out.
    let lenient = zone.check(&patrols, zone.mesh.default_snap());
    let points = |reports: &[Report]| reports.iter().flat_map(|report| report.points.clone()).collect::<Vec<_>>();
    for (strict, lenient) in points(&reports).iter().zip(points(&lenient)) {
        assert!(strict.status != PointStatus::OffMap || lenient.status != PointStatus::Fine, "{lenient:?}");
    }
    assert!(lenient.iter().any(|report| !report.is_ok()));
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn the_grids_of_runnyeye_keep_to_their_floors() {
    let (zone, patrols) = (Map::zone("runnyeye"), sample_file("eqemu_runnyeye.sql"));
    assert_eq!(zone.assert_walked_on_the_ground(&patrols, 3.5), 7);
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn azerothcore_routes_keep_to_the_ground() {
    let mesh = read_mmap(&read_folder(&data("wow/mmaps"), |_| true), "000.mmap", None, None).unwrap().mesh;
    let map = Map { mesh, frame: Frame::ZUp, filter: Filter::default() };
    let walked = ["waypoint_data", "waypoints"]
        .map(|table| map.assert_walked_on_the_ground(&sample_file(&format!("azerothcore_{table}.sql")), 1.0));
    assert_eq!(walked, [6, 3]);
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn path_points_take_their_heights_from_misty() {
    const ENDS: [DVec3; 2] = [dvec3(-200.0, -200.0, 5.91), dvec3(-100.0, -100.0, 0.36)];
    let rows = "npctypeid,zone,x,y,z,MoveRate,step\n4057,misty,-200,-200,0,1,0\n4057,misty,-100,-100,0,1,1";
    let (zone, patrols) = (Map::zone("misty"), load("rows.csv", rows.as_bytes()));
    let run = zone.plan(patrols.find("misty", "path_points/4057").unwrap().route.as_ref().unwrap(), Speed::default());
    for (time, end) in [0, run.cycle_ms()].into_iter().zip(ENDS) {
        let lifted = run.sample(time, 3.1).position.0;
        assert!(lifted.distance(end + DVec3::Z * 3.1) < 0.1, "{lifted}");
    }
    let walked = length((0..run.cycle_ms() + 20).step_by(20).map(|time| run.sample(time, 0.0).position.0));
    assert!((walked * 1000.0 / run.cycle_ms() as f64 - 10.0).abs() < 0.05);

    let points =
        vec![Waypoint { wait_ms: 700, ..Waypoint::new(0, GameVec(ENDS[0])) }, Waypoint::new(1, GameVec(ENDS[1]))];
    let lap = zone.plan(&Arc::new(Route::new(points, Order::Loop, PauseMode::Full).unwrap()), Speed::Fallback(7.0));
    assert!(lap.cycle_ms() as f64 >= 700.0 + 2000.0 * ENDS[0].distance(ENDS[1]) / 7.0);
    for time in (0..8).map(|eighth| lap.cycle_ms() * eighth / 8) {
        assert_eq!(
            lap.sample(time + (10_u64.pow(12) / lap.cycle_ms() + 1) * lap.cycle_ms(), 0.0),
            lap.sample(time, 0.0)
        );
    }
}
