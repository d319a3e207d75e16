//! Random maps, judged by the oracle before and after indexing.

use glam::{DVec2, DVec3, IVec2, UVec2, Vec3Swizzles, dvec2, dvec3, uvec2};
use rand::RngExt;

use super::oracle::Oracle;
use super::{Hills, avoiding, ball, block, locate, path, query, random_cell};
use crate::budget::Budget;
use crate::grid::{Bitmap, Grid, Joint, Layer, Placement};
use crate::query::{Path, PathOutcome, PathQuery, PathShape};
use crate::random::{Rng, seeded};
use crate::space::{Filter, Space};

/// Far enough out that `f32` steps by a thousandth of a cell.
const FAR: DVec2 = dvec2(9000.0, -12000.0);
const FLOOR_GAP: f64 = 20.0;

/// Specks, boxes and discs, in varying amounts. Some maps are wider than a word.
fn scatter(size: UVec2, rng: &mut Rng) -> Bitmap {
    let specks = [0.0, 0.01, 0.05, 0.2, 0.35][rng.random_range(0..5)];
    let lumps: Vec<_> = (0..rng.random_range(0..size.element_product() / 100 + 2))
        .map(|_| (random_cell(size, rng).as_ivec2(), random_cell(UVec2::splat(7), rng).as_ivec2(), rng.random()))
        .collect();
    let is_in = |offset: IVec2, half: IVec2, round: bool| {
        if round { offset.length_squared() <= half.x * half.y } else { offset.abs().cmple(half).all() }
    };
    Bitmap::from_fn(size.x, size.y, |x, z| {
        !rng.random_bool(specks)
            && !lumps.iter().any(|&(at, half, round)| is_in(uvec2(x, z).as_ivec2() - at, half, round))
    })
    .unwrap()
}

struct World {
    size: UVec2,
    origin: DVec2,
    layers: Vec<Bitmap>,
    joints: Vec<Joint>,
    grid: Grid,
}

impl World {
    fn new(layer_count: usize, rng: &mut Rng) -> Self {
        let size = random_cell([uvec2(30, 30), uvec2(150, 20), uvec2(20, 150)][rng.random_range(0..3)], rng) + 2;
        let origin = if rng.random() { FAR } else { DVec2::ZERO };
        let layers: Vec<_> = (0..layer_count).map(|_| scatter(size, rng)).collect();
        let joints: Vec<_> = (0..12)
            .map(|_| Joint { cell: random_cell(size, rng), layers: [0; 2].map(|_| rng.random_range(0..layer_count)) })
            .filter(|Joint { cell, layers: [a, b] }| a != b && layers[*a].contains(*cell) && layers[*b].contains(*cell))
            .collect();
        let reliefs = [
            Hills(|cell, point| (point.x * 0.7).sin() + f64::from(cell.y % 3)),
            Hills(|_, _| 20.0),
            Hills(|_, _| 40.0),
        ];
        let floors = layers
            .iter()
            .zip(reliefs)
            .map(|(cells, relief)| Layer { relief: Some(Box::new(relief)), ..Layer::flat(cells.clone()) });
        let mut grid = Grid::new(Placement { origin, cell_size: 1.0 }, floors.collect(), &joints).unwrap();
        // From no hierarchy at all, through one with a core, to a whole one.
        grid.effort = [0, 100, 2000, u64::MAX][size.element_sum() as usize % 4];
        Self { size, origin, layers, joints, grid }
    }

    fn oracle<'a>(&'a self, filter: &'a Filter) -> Oracle<'a> {
        Oracle { layers: &self.layers, joints: &self.joints, origin: self.origin, filter }
    }

    /// Often on a cell's centre, edge or corner, where mistakes hide.
    fn point(&self, rng: &mut Rng) -> DVec3 {
        let within = [0; 2].map(|_| [0.0, 0.5, 0.5, 0.999, rng.random(), rng.random()][rng.random_range(0..6)]);
        let point = (self.origin + random_cell(self.size, rng).as_dvec2() + DVec2::from(within)).as_vec2().as_dvec2();
        dvec3(point.x, FLOOR_GAP * rng.random_range(0..self.layers.len()) as f64, point.y)
    }

    fn filter(&self, rng: &mut Rng) -> Filter {
        avoiding((0..rng.random_range(1..6)).map(|_| {
            let corner = self.point(rng) + DVec3::Y * 500.0;
            let size = dvec3(rng.random_range(0.1..9.0), 1.0, f64::from(rng.random_range(1..9)));
            // The oracle lays a shape on every layer, so where there are several it is a box that reaches them all.
            let shape = match self.layers.len() {
                1 if rng.random() => ball(corner, size.x),
                1 => block(corner, corner + size),
                _ => block(corner.with_y(-5.0), corner + size),
            };
            (shape, [None, None, Some(1.3), Some(6.0)][rng.random_range(0..4)])
        }))
    }
}

fn layer_of(point: DVec3) -> usize {
    (point.y / FLOOR_GAP).round() as usize
}

/// The parts of a path on each layer, which must meet at its links.
fn legs(path: &Path) -> Vec<&[DVec3]> {
    let legs: Vec<_> = path.points.chunk_by(|&a, &b| layer_of(a) == layer_of(b)).collect();
    assert_eq!(legs.len(), path.links.len() + 1);
    for link in &path.links {
        let (from, to) = (path.points[link.segment], path.points[link.segment + 1]);
        assert!(from.xz() == to.xz() && layer_of(from) != layer_of(to));
    }
    legs
}

fn check_query(world: &World, start: DVec3, goal: DVec3, filter: &Filter) -> bool {
    let (grid, oracle) = (&world.grid, world.oracle(filter));
    let steps = path(grid, &query(grid, start, goal, PathShape::Grid), filter);
    let (Some(start), Some(goal)) = (steps.start, steps.goal) else { return false };
    let Some(cheapest) = oracle.cheapest((layer_of(start), oracle.cell(start)), (layer_of(goal), oracle.cell(goal)))
    else {
        assert_eq!(steps.outcome, PathOutcome::Unreachable);
        let straight = path(grid, &query(grid, start, goal, PathShape::Straight), filter);
        assert_eq!(straight.outcome, PathOutcome::Unreachable);
        return false;
    };
    assert_eq!(steps.outcome, PathOutcome::Complete);
    let ends = [steps.points[0], steps.points[steps.points.len() - 1]];
    assert_eq!(ends.map(|end| oracle.cell(end)), [start, goal].map(|end| oracle.cell(end)));
    let cost: f64 = legs(&steps).iter().map(|leg| oracle.walk(layer_of(leg[0]), leg)).sum();
    assert!((cost - cheapest).abs() < 1e-3 + 2e-4 * cheapest, "{cost} against {cheapest}");

    for shape in [PathShape::Grid, PathShape::Straight, PathShape::Smooth, PathShape::Surface] {
        let query = query(grid, start, goal, shape);
        let found = path(grid, &query, filter);
        assert_eq!(found.outcome, PathOutcome::Complete);
        for pair in legs(&found).iter().flat_map(|leg| leg.windows(2)) {
            assert!(oracle.is_clear(layer_of(pair[0]), pair[0], pair[1]), "{shape:?}: {pair:?}");
            let ray = grid.raycast(locate(grid, pair[0]), pair[1], filter, &mut Budget::unlimited()).unwrap();
            assert_eq!(ray.normal, None, "{shape:?}: {pair:?}");
        }
        if shape != PathShape::Grid {
            assert_eq!([found.points[0], found.points[found.points.len() - 1]], [start, goal]);
        }
        if shape == PathShape::Straight {
            let length: f64 = found.points.windows(2).map(|pair| pair[0].xz().distance(pair[1].xz())).sum();
            assert!(length <= cheapest + 1.42, "{length} against {cheapest}");
        }
        let leashed = path(grid, &PathQuery { max_length: Some(found.length), ..query }, filter);
        assert_eq!(leashed, found);
    }
    true
}

fn check_worlds(count: u64, layers: usize, with_shapes: bool) {
    let mut complete = 0;
    for seed in 0..count {
        let mut rng = seeded(seed);
        let world = World::new(layers, &mut rng);
        for _ in 0..2 {
            for _ in 0..4 {
                let filter = if with_shapes { world.filter(&mut rng) } else { Filter::default() };
                let (start, goal) = (world.point(&mut rng), world.point(&mut rng));
                println!("seed {seed}: {start} to {goal}");
                complete += u64::from(check_query(&world, start, goal, &filter));
            }
            world.grid.build_index(usize::MAX, &mut Budget::unlimited()).unwrap();
            assert!(world.grid.index().is_some());
        }
    }
    assert!(complete > 2 * count, "only {complete} paths were found");
}

#[test]
fn paths_are_shortest_and_clear() {
    check_worlds(250, 1, false);
}

#[test]
fn paths_among_avoid_shapes_are_cheapest_and_clear() {
    check_worlds(250, 1, true);
}

#[test]
fn paths_through_layers_are_shortest_and_clear() {
    check_worlds(80, 3, false);
}

#[test]
fn paths_through_layers_and_avoid_shapes_are_cheapest_and_clear() {
    check_worlds(60, 2, true);
}

#[test]
fn long_paths_round_one_shape_are_cheapest() {
    let mut complete = 0;
    for seed in 0..40 {
        let mut rng = seeded(seed);
        let size = uvec2(400, 24);
        let layers = vec![scatter(size, &mut rng)];
        let grid = Grid::flat(layers[0].clone()).unwrap();
        grid.build_index(usize::MAX, &mut Budget::unlimited()).unwrap();
        let world = World { size, origin: DVec2::ZERO, layers, joints: Vec::new(), grid };
        let [start, goal] = [5.5, 394.5].map(|x| dvec3(x, 0.0, rng.random_range(1.0..23.0)));
        let plain = path(&world.grid, &query(&world.grid, start, goal, PathShape::Grid), &Filter::default());
        let Some(&middle) = plain.points.get(plain.points.len() / 2) else { continue };
        for cost in [None, Some(2.0)] {
            let filter = avoiding([(ball(middle, rng.random_range(0.5..5.0)), cost)]);
            complete += u32::from(check_query(&world, start, goal, &filter));
        }
    }
    assert!(complete > 30, "only {complete} paths were found");
}

#[test]
fn repeatable_paths_do_not_change_with_the_index() {
    for seed in 0..60 {
        let mut rng = seeded(seed);
        let World { grid, .. } = &World::new(1, &mut rng);
        let Some((start, goal)) = grid.example() else { continue };
        let query = PathQuery { repeatable: true, ..query(grid, start, goal, PathShape::Straight) };
        let before = path(grid, &query, &Filter::default());
        assert_eq!(before.outcome, PathOutcome::Complete);
        grid.build_index(usize::MAX, &mut Budget::unlimited()).unwrap();
        assert_eq!(path(grid, &query, &Filter::default()), before);
    }
}

#[test]
fn a_partial_path_ends_at_the_nearest_reachable_point() {
    let mut partial = 0;
    for seed in 0..400 {
        let mut rng = seeded(seed);
        let world = World::new(1, &mut rng);
        let filter = world.filter(&mut rng);
        let (oracle, start, goal) = (world.oracle(&filter), world.point(&mut rng), world.point(&mut rng));
        let query = PathQuery { allow_partial: true, ..query(&world.grid, start, goal, PathShape::Straight) };
        let found = path(&world.grid, &query, &filter);
        let (Some(start), Some(goal)) = (found.start, found.goal) else { continue };
        let reachable = oracle.reachable((0, oracle.cell(start)));
        let arrives = reachable.contains(&(0, oracle.cell(goal)));
        assert_eq!(found.outcome, if arrives { PathOutcome::Complete } else { PathOutcome::Partial });
        let gap = found.points[found.points.len() - 1].xz().distance(goal.xz());
        assert!((gap - nearest(&world, reachable.iter().map(|place| place.1), goal)).abs() < 0.03, "seed {seed}");
        assert!(found.points.windows(2).all(|pair| oracle.is_clear(0, pair[0], pair[1])));
        partial += u32::from(!arrives);
    }
    assert!(partial > 50);
}

fn nearest(world: &World, cells: impl Iterator<Item = IVec2>, point: DVec3) -> f64 {
    let corners = cells.map(|cell| world.origin + cell.as_dvec2());
    corners.map(|low| point.xz().clamp(low, low + 1.0).distance(point.xz())).fold(f64::INFINITY, f64::min)
}

#[test]
fn a_snap_finds_the_nearest_usable_point_within_its_radius() {
    for seed in 0..300 {
        let mut rng = seeded(seed);
        let world = World::new(1, &mut rng);
        let filter = world.filter(&mut rng);
        let oracle = world.oracle(&filter);
        let away = [0.0, 0.0, 6.0, 900_000.0][rng.random_range(0..4)];
        let point = world.point(&mut rng) + dvec3(rng.random_range(-1.0..1.0), 1.0, rng.random_range(-1.0..1.0)) * away;
        let snap = crate::space::Snap { radius: [1.5, 5.0, 2e6][rng.random_range(0..3)], ..world.grid.default_snap() };
        let cells = (0..world.size.element_product()).map(|n| uvec2(n % world.size.x, n / world.size.x).as_ivec2());
        let best = nearest(&world, cells.filter(|&cell| oracle.rate((0, cell)).is_some()), point);
        match world.grid.snap(point, &snap, &filter, None, &mut Budget::unlimited()).unwrap() {
            Some(found) => {
                let moved = found.point.xz().distance(point.xz());
                assert!((moved - best).abs() < 0.03 && moved <= snap.radius + 1e-3, "seed {seed}");
                assert!(oracle.is_clear(0, found.point, found.point));
            }
            None => assert!(best > snap.radius - 0.03, "seed {seed}"),
        }
    }
}

#[test]
fn rays_are_exact_and_slides_stay_in_reach() {
    let mut hits = 0;
    for seed in 0..150 {
        let mut rng = seeded(seed);
        let world = World::new(1, &mut rng);
        let (grid, filter, budget) = (&world.grid, world.filter(&mut rng), &mut Budget::unlimited());
        let oracle = world.oracle(&filter);
        let Some(start) = grid.snap(world.point(&mut rng), &grid.default_snap(), &filter, None, budget).unwrap() else {
            continue;
        };
        let reachable = oracle.reachable((0, oracle.cell(start.point)));
        for _ in 0..40 {
            let goal =
                start.point + dvec3(rng.random_range(-12..12).into(), 0.0, rng.random_range(-12..12).into()) / 2.0;
            let ray = grid.raycast(start, goal, &filter, budget).unwrap();
            assert_eq!(ray.normal.is_none(), oracle.is_clear(0, start.point, goal), "seed {seed}: to {goal}");
            assert!(ray.end.point.xz().distance(start.point.lerp(goal, ray.fraction).xz()) < 0.03);
            let slid = grid.slide(start, goal, &filter, budget).unwrap().point;
            assert!([slid, ray.end.point].iter().all(|&end| reachable.contains(&(0, oracle.cell(end)))));
            assert!(slid.xz().distance(goal.xz()) < ray.end.point.xz().distance(goal.xz()) + 0.03);
            hits += u32::from(ray.normal.is_some());
        }
    }
    assert!((1000..5000).contains(&hits), "{hits}");
}
