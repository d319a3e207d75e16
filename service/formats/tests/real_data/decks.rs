//! Transport models and baked meshes. Points are written in the game's axes.

use glam::{DVec3, dvec3};
use rand::RngExt;
use waypost_engine::bake::{Settings, Triangles, bake, bake_tiles};
use waypost_engine::budget::Budget;
use waypost_engine::deck::{Course, Deck, Inspection, Leaver, Pause, ReturnPlan, Tuning, WalkPlan, Walker};
use waypost_engine::frame::{Frame, GameVec};
use waypost_engine::geometry::plan_distance;
use waypost_engine::query::PathOutcome;
use waypost_engine::random::seeded;
use waypost_engine::space::{Filter, Region, Space};
use waypost_formats::{navmesh, obj, vmo};

use crate::read;

const SHIP: &str = "wow/vmaps/Transportship.wmo.vmo";
const SUBWAY: &str = "wow/vmaps/Subwaycar.m2.vmo";
const LIFT: &str = "wow/vmaps/Elevatorcar.m2.vmo";
const PAUSE: Pause = Pause { remaining_ms: 60_000, lag_ms: 250 };

fn at(x: f64, y: f64, z: f64) -> DVec3 {
    Frame::ZUp.to_engine(GameVec(dvec3(x, y, z)))
}

/// The heights at which a vertical line meets a model, and whether each face points up.
fn surfaces(model: &Triangles, point: DVec3) -> impl Iterator<Item = (f64, bool)> {
    let (low, high) = (point.with_y(-1000.0), point.with_y(1000.0));
    crossings(model, low, high).map(move |(part, normal)| (low.lerp(high, part).y, normal.y > 0.0))
}

/// How far along a segment each triangle that it passes through is, with the triangle's normal.
fn crossings(model: &Triangles, from: DVec3, to: DVec3) -> impl Iterator<Item = (f64, DVec3)> {
    model.corners().filter_map(move |[a, b, c]| {
        let normal = (b - a).cross(c - a);
        let part = (a - from).dot(normal) / (to - from).dot(normal);
        let point = from.lerp(to, part);
        let is_inside = [(a, b), (b, c), (c, a)].iter().all(|&(p, q)| (q - p).cross(point - p).dot(normal) >= -1e-9);
        ((0.0..=1.0).contains(&part) && is_inside).then_some((part, normal))
    })
}

struct Transport {
    model: Triangles,
    deck: Deck,
}

impl Transport {
    fn load(file: &str) -> Self {
        let model = vmo::read(file, &read(file)).unwrap();
        Self { deck: Deck::new(bake(&model, &Settings::DECK).unwrap()).unwrap(), model }
    }

    fn inspect(&self) -> Inspection {
        self.deck.inspect(None, &mut Budget::unlimited()).unwrap()
    }

    fn path(&self, start: DVec3, goal: DVec3) -> Result<Course, PathOutcome> {
        self.deck.find_path(start, goal, &Tuning::default(), &mut Budget::unlimited()).unwrap()
    }

    fn walks(&self, positions: &[DVec3], occupied: &[DVec3], seed: u64) -> Vec<WalkPlan> {
        let walkers: Vec<_> = positions.iter().map(|&position| Walker { position, exit_anchor: None }).collect();
        let (tuning, mut budget) = (Tuning::default(), Budget::unlimited());
        self.deck.plan_walks(&walkers, occupied, PAUSE, &tuning, &mut seeded(seed), &mut budget).unwrap()
    }

    fn assert_floor(&self, floor: DVec3) {
        let heights = self.deck.mesh().heights(floor);
        assert!(heights.iter().any(|height| (height - floor.y).abs() < 0.25), "{floor}: {heights:?}");
    }

    /// The course joins the two points, and at waist height touches nothing.
    fn assert_walk(&self, course: &Course, start: DVec3, goal: DVec3) {
        for (end, wanted) in [(course.points[0], start), (*course.points.last().unwrap(), goal)] {
            assert!(plan_distance(end, wanted) < 0.1 && (end.y - wanted.y).abs() < 0.4, "{end} is not {wanted}");
        }
        for leg in course.points.windows(2) {
            let waist = DVec3::Y * 1.1;
            assert_eq!(crossings(&self.model, leg[0] + waist, leg[1] + waist).next(), None, "{leg:?}");
        }
    }

    fn assert_stroll(&self, course: &Course, position: DVec3, target: DVec3) {
        self.assert_walk(course, position, target);
        assert!(plan_distance(position, target) <= 8.0);
        assert!(course.points.iter().all(|point| (point.y - course.points[0].y).abs() <= 1.001), "{course:?}");
    }
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn every_model_has_its_known_size_and_bakes() {
    for (file, vertices, triangles, high) in [
        (SHIP, 4811, 3508, at(44.464, 27.033, 59.176)),
        (SUBWAY, 309, 550, at(9.181, 6.615, 0.535)),
        (LIFT, 73, 90, at(5.049, 5.101, 13.113)),
        ("wow/vmaps/Prisonoubliettewater.wmo.vmo", 540, 596, at(81.859, 7.939, -3.084)),
        ("wow/vmaps/Trollhut_Desertsmall.wmo.vmo", 1104, 1146, at(5.436, 7.804, 19.3)),
        ("../samples/Gundrakgrate.wmo.vmo", 615, 430, at(41.646, 41.011, 0.748)),
    ] {
        let transport = Transport::load(file);
        let model = &transport.model;
        assert_eq!((model.vertices().len(), model.triangles().len()), (vertices, triangles), "{file}");
        assert!(model.bounds().max.abs_diff_eq(high, 0.001), "{file}: {:?}", model.bounds());
        assert_eq!(vmo::read("Renamed.vmo", &read(file)).as_ref(), Ok(model), "{file}");
        let stand = transport.inspect().default_stand;
        assert!(surfaces(model, stand).any(|(height, up)| up && (height - stand.y).abs() < 0.5), "{file}: {stand}");
    }
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn the_ship_is_walked_on_its_main_deck() {
    let ship = Transport::load(SHIP);
    let Inspection { area, default_stand, .. } = ship.inspect();
    assert!((1700.0..1870.0).contains(&area), "{area}");
    let (main_deck, amidships, cabin) = (at(12.0, 5.0, 6.1), at(0.0, 5.0, 6.1), at(-7.0, -2.0, 6.1));
    for goal in [amidships, cabin] {
        ship.assert_floor(goal);
        ship.assert_walk(&ship.path(main_deck + DVec3::Y * 0.7, goal - DVec3::Y * 0.5).unwrap(), main_deck, goal);
    }
    assert!(ship.path(default_stand, main_deck).is_ok());
    let (component, overboard) = (at(-33.0, 3.0, 12.4), at(12.0, 45.0, 6.1));
    assert_eq!(ship.path(main_deck, component), Err(PathOutcome::Unreachable));
    assert_eq!(ship.path(main_deck, overboard), Err(PathOutcome::GoalOffMap));
    assert_eq!(ship.path(overboard, main_deck), Err(PathOutcome::StartOffMap));
    assert_eq!(ship.path(main_deck + DVec3::Y * 2.5, amidships), Err(PathOutcome::StartOffMap));

    let leavers = [(cabin, main_deck), (main_deck, main_deck), (main_deck, component), (overboard, main_deck)]
        .map(|(position, exit_anchor)| Leaver { position, exit_anchor, exit_duration_ms: 3000 });
    let plans = ship.deck.plan_returns(&leavers, PAUSE, &Tuning::default(), &mut Budget::unlimited()).unwrap();
    let ReturnPlan::Walk(course) = &plans[0] else { panic!("{plans:?}") };
    ship.assert_walk(course, cabin, main_deck);
    assert_eq!(plans[1..], [ReturnPlan::AtAnchor, ReturnPlan::NoPath, ReturnPlan::OffDeck]);
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn passengers_spread_over_the_ship_without_leaving_their_deck() {
    let ship = Transport::load(SHIP);
    let rows = |xs: &[f64], y: f64| xs.iter().flat_map(|&x| [at(x, -y, 6.1), at(x, y, 6.1)]).collect::<Vec<_>>();
    let (crowd, occupied) = (rows(&[6.0, 9.0, 12.0, 15.0, 18.0, 28.0], 5.0), rows(&[7.0, 10.0, 13.0, 16.0], 2.0));
    for seed in 0..200 {
        let mut taken = occupied.clone();
        for (plan, &position) in ship.walks(&crowd, &occupied, seed).iter().zip(&crowd) {
            let WalkPlan::Walk { target, course, .. } = plan else { panic!("{seed} {position}: {plan:?}") };
            ship.assert_stroll(course, position, *target);
            assert!(taken.iter().all(|other| other.distance(*target) >= 1.5));
            taken.push(*target);
        }
    }
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn paths_all_over_the_ship_touch_nothing() {
    let ship = Transport::load(SHIP);
    let (mesh, mut rng) = (ship.deck.mesh(), seeded(1));
    let (filter, mut budget) = (Filter::default(), Budget::unlimited());
    let main_deck = mesh.snap(at(12.0, 5.0, 6.1), &mesh.default_snap(), &filter, None, &mut budget).unwrap();
    let mut sampler = mesh.sampler(&Region { ring: None, reachable_from: main_deck }, &filter, &mut budget).unwrap();
    for _ in 0..500 {
        let [start, goal] = [(); 2].map(|()| sampler.draw(&mut rng, &mut budget).unwrap().unwrap());
        ship.assert_walk(&ship.path(start, goal).unwrap(), start, goal);
    }
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn a_prebuilt_tile_of_the_ship_is_a_deck_too() {
    let baked = Transport::load(SHIP);
    let tiles = bake_tiles(&baked.model, &Settings::DECK).unwrap();
    let bytes = navmesh::write::mmtile(&tiles[0], Settings::DECK.agent(), navmesh::Family::Cmangos);
    let mesh = navmesh::read_transport_tile("go3015.mmtile", &bytes, None).unwrap().mesh;
    let prebuilt = Transport { deck: Deck::new(mesh).unwrap(), model: baked.model.clone() };
    assert_eq!(prebuilt.inspect(), baked.inspect());
    let (main_deck, cabin) = (at(12.0, 5.0, 6.1), at(-7.0, -2.0, 6.1));
    prebuilt.assert_walk(&prebuilt.path(main_deck, cabin).unwrap(), main_deck, cabin);
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn the_subway_car_has_its_floor_and_not_its_underside() {
    let car = Transport::load(SUBWAY);
    assert!((62.0..74.0).contains(&car.inspect().area), "{}", car.inspect().area);
    let (centre, end) = (at(0.0, 0.0, -10.47), at(5.0, 0.0, -11.25));
    car.assert_walk(&car.path(centre, end).unwrap(), centre, end);
    assert_eq!(car.path(at(0.0, 0.0, -16.7), centre), Err(PathOutcome::StartOffMap));
    for seed in 0..100 {
        let plan = car.walks(&[centre], &[], seed).remove(0);
        let WalkPlan::Walk { target, course, .. } = plan else { panic!("{plan:?}") };
        car.assert_stroll(&course, centre, target);
    }
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn the_lift_has_its_floor() {
    let lift = Transport::load(LIFT);
    for floor in [at(0.0, 0.0, 0.04), at(2.0, 1.0, 0.04), at(-2.0, -1.0, 0.04)] {
        lift.assert_floor(floor);
    }
    let Inspection { component_count, bounds, .. } = lift.inspect();
    assert!(component_count == 1 && bounds.min.y > 0.0 && bounds.max.y < 0.15, "{bounds:?}");
}

#[test]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn baked_obj_maps_lie_on_their_geometry() {
    for (file, triangles, area) in [
        ("recast/nav_test.obj", 1612, 4008.0),
        ("recast/dungeon.obj", 10_133, 1579.0),
        ("recast/undulating.obj", 5202, 8795.0),
    ] {
        let model = obj::read(file, &read(file)).unwrap();
        assert_eq!(model.triangles().len(), triangles);
        let mesh = bake(&model, &Settings::default()).unwrap();
        let found: f64 = mesh.components().iter().map(|component| component.area).sum();
        assert!((found / area - 1.0).abs() < 0.01, "{file}: {found}");

        let (bounds, mut rng) = (model.bounds(), seeded(1));
        let mut gaps = Vec::new();
        while gaps.len() < 1000 {
            let point = bounds.min + (bounds.max - bounds.min) * dvec3(rng.random(), 0.0, rng.random());
            for height in mesh.heights(point) {
                gaps.push(surfaces(&model, point).map(|(ground, _)| (ground - height).abs()).fold(f64::MAX, f64::min));
            }
        }
        gaps.sort_by(f64::total_cmp);
        assert!(gaps[500] < 0.3 && gaps[990] < 0.7, "{file}: {} and {}", gaps[500], gaps[990]);
    }
}
