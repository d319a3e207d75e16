//! Random worlds of hills, lakes and slabs, against tests that share nothing with the engine's.

use std::sync::Arc;

use glam::{DVec2, DVec3, UVec2, dvec3};
use rand::RngExt;

use super::{Settings, Volume};
use crate::budget::Budget;
use crate::collision::{
    Collision, Damage, Deferred, Heights, Liquid, Model, Scene, Terrain, TerrainLayout, TerrainTile,
};
use crate::geometry::{Bounds, Sphere, rounded};
use crate::query::{Path, PathOutcome, PathQuery, RandomPoints, RandomQuery, find_path, random_points};
use crate::random::{Rng, seeded};
use crate::space::TravelMode::{self, Flight, Swim};
use crate::space::{Avoid, Filter, Ring, Shape, Snap, Space};

const CELL: f64 = 4.0;
const CELLS: usize = 16;
const LAYOUT: TerrainLayout = TerrainLayout {
    origin: DVec2::ZERO,
    cell_size: CELL,
    tile_cells: UVec2::splat(CELLS as u32),
    tiles: UVec2::ONE,
    heights: (-20.0, 40.0),
};
const SETTINGS: Settings = Settings { is_closed: true, ..Settings::open(0.5) };

/// A terrain under a sea at height 0, with hollow boxes on it.
struct World {
    corners: Vec<f32>,
    boxes: Vec<Bounds>,
}

impl World {
    fn new(height: impl FnMut(usize) -> f32, boxes: &[[f64; 6]]) -> Self {
        let boxes =
            boxes.iter().map(|ends| Bounds { min: DVec3::from_slice(ends), max: DVec3::from_slice(&ends[3..]) });
        Self { corners: (0..(CELLS + 1).pow(2)).map(height).collect(), boxes: boxes.collect() }
    }

    /// Flat and dry.
    fn plain(boxes: &[[f64; 6]]) -> Self {
        Self::new(|_| 1.0, boxes)
    }

    /// Two ponds, 10 deep, with a dam between them at x = 32.
    fn ponds() -> Self {
        Self::new(|corner| if (7..=9).contains(&(corner % (CELLS + 1))) { 3.0 } else { -10.0 }, &[])
    }

    fn random(rng: &mut Rng) -> Self {
        let mut slab = |_| {
            let min = dvec3(rng.random_range(0.0..50.0), rng.random_range(-10.0..15.0), rng.random_range(0.0..50.0));
            let max = rounded(min + DVec3::from([0; 3].map(|_| rng.random_range(0.1..14.0))));
            [rounded(min).to_array(), max.to_array()].concat().try_into().unwrap()
        };
        let boxes: Vec<[f64; 6]> = (0..25).map(&mut slab).collect();
        Self::new(|_| rng.random_range(-14.0..5.0), &boxes)
    }

    fn volume(&self, mode: TravelMode, settings: Settings) -> Volume {
        let tile = TerrainTile {
            liquids: vec![Some(Liquid::Water)],
            levels: vec![0.0],
            ..TerrainTile::dry(Heights::Split(self.corners.clone()))
        };
        let mut terrain = Terrain::new(LAYOUT);
        terrain.insert(UVec2::ZERO, Deferred::ready(tile));
        let corner = |own: &Bounds, n: u32| {
            DVec3::select(glam::BVec3::new(n & 1 != 0, n & 2 != 0, n & 4 != 0), own.max, own.min)
        };
        let vertices = self.boxes.iter().flat_map(|own| (0..8).map(move |n| corner(own, n).as_vec3())).collect();
        let sides = [[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]];
        let quads = (0..self.boxes.len() as u32).flat_map(|number| sides.map(|side| side.map(|n| 8 * number + n)));
        let model = Model::new(vertices, quads.flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect()).unwrap();
        let mut collision = Collision::default();
        collision.add(Arc::new(terrain));
        collision.add(Arc::new(Scene::of(model)));
        Volume::new(collision, mode, settings).unwrap()
    }

    fn ground(&self, point: DVec3) -> f64 {
        let [(column, x), (row, z)] = [point.x, point.z].map(|part| {
            let cell = ((part / CELL) as usize).min(CELLS - 1);
            (cell, part / CELL - cell as f64)
        });
        let at = |east: usize, north: usize| f64::from(self.corners[(row + north) * (CELLS + 1) + column + east]);
        match x + z < 1.0 {
            true => at(0, 0) + x * (at(1, 0) - at(0, 0)) + z * (at(0, 1) - at(0, 0)),
            false => at(1, 1) + (1.0 - x) * (at(0, 1) - at(1, 1)) + (1.0 - z) * (at(1, 0) - at(1, 1)),
        }
    }

    fn is_free(&self, point: DVec3, mode: TravelMode) -> bool {
        point.y > self.ground(point) - 1e-6
            && (point.y < 0.0) == (mode == Swim)
            && self.boxes.iter().all(|own| !own.grown(-1e-6).contains(point))
    }

    fn free_point(&self, mode: TravelMode, rng: &mut Rng) -> DVec3 {
        let mut draw =
            || rounded(dvec3(rng.random_range(1.0..63.0), rng.random_range(-14.0..12.0), rng.random_range(1.0..63.0)));
        std::iter::repeat_with(&mut draw).find(|&point| self.is_free(point, mode)).unwrap()
    }

    fn assert_legal(&self, points: &[DVec3], mode: TravelMode, radius: f64, filter: &Filter) {
        for pair in points.windows(2) {
            let steps = (pair[0].distance(pair[1]) * 50.0) as u32 + 1;
            for point in (0..=steps).map(|step| pair[0].lerp(pair[1], f64::from(step) / f64::from(steps))) {
                assert!(self.is_free(point, mode) && !filter.blocks(point), "{point} of {points:?}");
                let gaps = self.boxes.iter().map(|own| own.distance(point)).chain([point.y - self.ground(point)]);
                assert!(gaps.fold(f64::MAX, f64::min) > radius - 1e-6, "{point} of {points:?}");
            }
        }
    }
}

fn ask(volume: &Volume, query: PathQuery, filter: &Filter) -> Path {
    find_path(volume, &query, filter, &mut Budget::new(1_000_000, u64::MAX)).unwrap()
}

fn query(start: DVec3, goal: DVec3) -> PathQuery {
    PathQuery::new(start, goal, SETTINGS.default_snap())
}

fn avoiding(center: DVec3, radius: f64, cost: Option<f64>) -> Filter {
    let mut filter = Filter::default();
    filter.avoid.push(Avoid { shape: Shape::Sphere(Sphere { center, radius }), cost });
    filter
}

#[test]
fn no_segment_meets_a_solid_or_leaves_its_medium() {
    let (mut complete, mut bent) = (0, 0);
    for seed in 0..24 {
        let rng = &mut seeded(seed);
        let (world, mode) = (World::random(rng), [Flight, Swim][seed as usize % 2]);
        let radius = if seed % 3 == 0 { 0.4 } else { 0.0 };
        let volume = world.volume(mode, Settings { agent_radius: radius, ..SETTINGS });
        for round in 0..12 {
            let [start, goal] = [0; 2].map(|_| world.free_point(mode, rng));
            let filter = if round % 3 == 0 {
                avoiding(start.midpoint(goal), start.distance(goal) / 5.0, None)
            } else {
                Filter::default()
            };
            let path = ask(&volume, PathQuery { allow_partial: true, ..query(start, goal) }, &filter);
            // A narrow place can leave no room for the radius, and the nearest that does may be inside a box.
            if path.start.is_some_and(|start| world.is_free(start, mode)) {
                world.assert_legal(&path.points, mode, radius, &filter);
            }
            complete += usize::from(path.outcome == PathOutcome::Complete);
            bent += usize::from(path.points.len() > 2);
        }
    }
    assert!(complete > 240 && bent > 180, "{complete} of 288 are complete, and {bent} bend");
}

#[test]
fn an_answer_does_not_depend_on_what_is_built() {
    let rng = &mut seeded(7);
    let world = World::random(rng);
    let (warm, forgetful) =
        (world.volume(Flight, SETTINGS), world.volume(Flight, Settings { tree_bytes: 0, ..SETTINGS }));
    for _ in 0..20 {
        let wanted = query(world.free_point(Flight, rng), world.free_point(Flight, rng));
        let [one, other] = [&warm, &forgetful].map(|volume| {
            let budget = &mut Budget::new(600, u64::MAX);
            (find_path(volume, &wanted, &Filter::default(), budget).unwrap(), budget.spent())
        });
        assert_eq!(one, other);
    }
    assert!(forgetful.memory_bytes() < warm.memory_bytes());
}

#[test]
fn a_flight_goes_through_a_window_and_not_into_a_sealed_room() {
    let wall =
        [[30.0, 0.0, 0.0, 31.0, 40.0, 20.0], [30.0, 0.0, 22.0, 31.0, 40.0, 64.0], [30.0, 3.0, 19.0, 31.0, 40.0, 23.0]];
    let world = World::plain(&[&wall[..], &[[45.0, 2.0, 45.0, 55.0, 9.0, 55.0]]].concat());
    let (air, start, none) = (world.volume(Flight, SETTINGS), dvec3(10.0, 2.0, 40.0), Filter::default());
    let through = ask(&air, query(start, dvec3(50.0, 2.0, 40.0)), &none);
    world.assert_legal(&through.points, Flight, 0.0, &none);
    assert!((53.5..56.0).contains(&through.length), "{through:?}");
    let leashed = PathQuery { max_length: Some(45.0), ..query(start, dvec3(50.0, 2.0, 40.0)) };
    assert_eq!(ask(&air, leashed, &none).outcome, PathOutcome::TooLong);

    let inside = query(start, dvec3(50.0, 5.0, 46.5));
    assert_eq!(ask(&air, inside, &none).outcome, PathOutcome::Unreachable);
    let near = ask(&air, PathQuery { allow_partial: true, ..inside }, &none);
    assert_eq!(near.outcome, PathOutcome::Partial);
    assert!(near.points.last().unwrap().distance(inside.goal) < 1.7, "{near:?}");
}

#[test]
fn ponds_that_do_not_meet_are_unreachable_unless_the_budget_ends_first() {
    let (water, across) = (World::ponds().volume(Swim, SETTINGS), query(dvec3(9.0, -5.0, 9.0), dvec3(55.0, -5.0, 9.0)));
    assert_eq!(ask(&water, across, &Filter::default()).outcome, PathOutcome::Unreachable);
    let short = find_path(&water, &across, &Filter::default(), &mut Budget::new(100, 100)).unwrap();
    assert_eq!(short.outcome, PathOutcome::BudgetExceeded);
}

#[test]
fn a_point_in_rock_or_in_the_wrong_element_is_moved_within_the_snap_or_reported() {
    let world = World::ponds();
    let snap = Snap { radius: 3.0, height: 3.0, ignore_height: false };
    for (mode, point, height) in [
        (Flight, dvec3(32.0, 1.0, 9.0), Some(3.0)),
        (Flight, dvec3(32.0, 3.0, 9.0), Some(3.0)),
        (Flight, dvec3(9.0, -2.0, 9.0), Some(0.0)),
        (Flight, dvec3(9.0, -6.0, 9.0), None),
        (Swim, dvec3(9.0, 2.0, 9.0), Some(0.0)),
        (Swim, dvec3(9.0, -12.0, 9.0), Some(-10.0)),
        (Swim, dvec3(32.0, 3.0, 9.0), None),
    ] {
        let found = world.volume(mode, SETTINGS).snap(point, &snap, &Filter::default(), None, &mut Budget::unlimited());
        let found = found.unwrap().map(|found| found.point);
        assert_eq!(found.map(|found| (found.y * 10.0).round() / 10.0), height, "{mode:?} at {point}");
        assert!(found.is_none_or(|found| world.is_free(found, mode)));
    }
}

#[test]
fn a_ray_stops_at_the_surface_from_both_sides() {
    for (mode, from, normal) in [(Flight, 4.0, DVec3::Y), (Swim, -4.0, DVec3::NEG_Y)] {
        let (volume, start) = (World::ponds().volume(mode, SETTINGS), super::location(dvec3(5.0, from, 5.0)));
        let ray = volume.raycast(start, dvec3(15.0, -from, 5.0), &Filter::default(), &mut Budget::unlimited()).unwrap();
        assert_eq!(ray.normal, Some(normal));
        assert!((ray.fraction - 0.5).abs() < 0.01 && ray.end.point.y * from > 0.0, "{ray:?}");
    }
}

#[test]
fn a_costly_shape_is_flown_round_when_that_is_cheaper() {
    let (air, wanted) =
        (World::plain(&[]).volume(Flight, SETTINGS), query(dvec3(5.0, 9.0, 30.0), dvec3(55.0, 9.0, 30.0)));
    let length = |cost| ask(&air, wanted, &avoiding(dvec3(30.0, 9.0, 30.0), 10.0, Some(cost))).length;
    assert_eq!(length(1.1), 50.0);
    assert!((54.0..57.0).contains(&length(5.0)), "{}", length(5.0));

    let mut both = avoiding(dvec3(30.0, 9.0, 30.0), 3.0, Some(50.0));
    both.avoid.extend(avoiding(dvec3(30.0, 9.0, 30.0), 22.0, Some(1.01)).avoid);
    let length = ask(&air, wanted, &both).length;
    assert!((50.3..52.0).contains(&length), "only the dear one is flown round: {length}");
}

#[test]
fn a_long_flight_climbs_out_of_a_dead_end_without_searching_along_all_its_walls() {
    let floor = [-4000.0, 0.0, -4000.0, 4000.0, 1.0, 4000.0];
    let end = [2000.0, 0.0, -1500.0, 2010.0, 900.0, 1500.0];
    let sides = [-1500.0, 1490.0].map(|z| [-1500.0, 0.0, z, 2000.0, 900.0, z + 10.0]);
    let roof = [500.0, 890.0, -1500.0, 2000.0, 900.0, 1500.0];
    let air = World::plain(&[floor, end, sides[0], sides[1], roof]).volume(Flight, Settings::open(2.0));
    let wanted = query(dvec3(1500.0, 5.0, 0.0), dvec3(3500.0, 5.0, 0.0));
    assert_eq!(ask(&air, wanted, &Filter::default()).outcome, PathOutcome::Complete);
}

#[test]
fn random_points_fill_the_pond_that_can_be_reached() {
    let (world, center) = (World::ponds(), dvec3(22.0, -2.0, 30.0));
    let draw = |reachable| {
        let ring = Some(Ring { center, min_radius: 0.0, radius: 200.0 });
        let query =
            RandomQuery { ring, reachable, snap: SETTINGS.default_snap(), count: 200, attempts: 30, spacing: 0.0 };
        let drawn = random_points(
            &world.volume(Swim, SETTINGS),
            &query,
            &Filter::default(),
            &mut seeded(1),
            &mut Budget::unlimited(),
        );
        let Ok(RandomPoints::Drawn(points)) = drawn else { panic!("{drawn:?}") };
        assert!(points.len() == 200 && points.iter().all(|&point| world.is_free(point, Swim)));
        points.iter().filter(|point| point.x > 32.0).count()
    };
    assert_eq!(draw(true), 0);
    assert!((70..130).contains(&draw(false)));
}

#[test]
fn a_damaged_file_is_named() {
    let mut terrain = Terrain::new(LAYOUT);
    terrain.insert(UVec2::ZERO, Deferred::new(|| Err(Damage { file: "a.map".into(), cause: "cut short".into() })));
    let mut collision = Collision::default();
    collision.add(Arc::new(terrain));
    let (air, budget) = (Volume::new(collision, Flight, SETTINGS).unwrap(), &mut Budget::unlimited());
    assert!(find_path(&air, &query(DVec3::ONE, DVec3::splat(9.0)), &Filter::default(), budget).is_err());
    assert_eq!(budget.take_fault().as_deref(), Some("a.map: cut short"));
}
