//! Random drawings, against shortest paths over a visibility graph that knows only the squares.

use glam::{DVec2, IVec2, Vec3, ivec2};
use pathfinding::prelude::{bfs, dijkstra};
use rand::RngExt;

use super::*;
use crate::geometry::Sphere;
use crate::random::{Rng, seeded};
use crate::space::{Avoid, Shape};

const SIZE: i32 = 12;

struct World {
    drawing: Drawing,
    /// Far from zero in half the worlds, where `f32` is coarse.
    origin: DVec3,
}

impl World {
    /// Holes and water, of which no two touch only at a corner.
    fn random(seed: u64, rng: &mut Rng) -> Self {
        let mut rows = [[b'.'; SIZE as usize]; SIZE as usize];
        for _ in 0..70 {
            let [x, z] = [0; 2].map(|_| rng.random_range(0..SIZE as usize));
            let before = std::mem::replace(&mut rows[z][x], if rng.random() { b'#' } else { b'~' });
            let is_pinched = |pair: &[[u8; SIZE as usize]]| {
                let open = |row: usize, x: usize| pair[row][x] == b'.';
                (1..SIZE as usize)
                    .any(|x| open(0, x - 1) == open(1, x) && open(0, x) == open(1, x - 1) && open(0, x) != open(1, x))
            };
            if rows.windows(2).any(is_pinched) {
                rows[z][x] = before;
            }
        }
        let origin = if seed.is_multiple_of(2) { Vec3::ZERO } else { Vec3::new(-16_999.7, 0.0, 12_345.6) };
        let drawing = Drawing::new(&String::from_utf8(rows.join(&b' ')).unwrap());
        Self { drawing: drawing.placed(move |at| origin + Vec3::new(at.x, 0.0, at.y)), origin: origin.as_dvec3() }
    }

    fn is_dry(&self, square: IVec2) -> bool {
        self.drawing.surface(square) == Some(Surface::Ground)
    }

    /// On a lattice of quarters, so that many lie on edges and vertices.
    fn dry_point(&self, rng: &mut Rng) -> DVec2 {
        let mut squares = std::iter::repeat_with(|| IVec2::from([0; 2].map(|_| rng.random_range(0..SIZE))));
        let square = squares.find(|&square| self.is_dry(square)).unwrap();
        square.as_dvec2() + DVec2::from([0; 2].map(|_| f64::from(rng.random_range(0..=4)) / 4.0))
    }

    fn lift(&self, point: DVec2) -> DVec3 {
        self.origin + dvec3(point.x, 0.0, point.y)
    }

    /// Whether the whole segment is within `slack` of dry squares.
    fn is_clear(&self, from: DVec2, to: DVec2, slack: f64) -> bool {
        let lines = (0..=SIZE).flat_map(|line| ((f64::from(line) - from) / (to - from)).to_array());
        let mut cuts: Vec<f64> = lines.filter(|cut| (0.0..1.0).contains(cut)).chain([0.0, 1.0]).collect();
        cuts.sort_by(f64::total_cmp);
        cuts.windows(2).map(|pair| from.lerp(to, pair[0].midpoint(pair[1]))).all(|point| {
            let around = [DVec2::ONE, DVec2::NEG_ONE, DVec2::new(1.0, -1.0), DVec2::new(-1.0, 1.0)];
            around.iter().any(|offset| self.is_dry((point + offset * slack).floor().as_ivec2()))
        })
    }

    fn shortest(&self, start: DVec2, goal: DVec2) -> Option<f64> {
        let around = [ivec2(0, 0), ivec2(1, 0), ivec2(0, 1), ivec2(1, 1)];
        let vertices = (0..SIZE * SIZE).map(|index| ivec2(index % SIZE, index / SIZE));
        let corners = vertices.filter(|&at| around.iter().filter(|&&offset| self.is_dry(at - offset)).count() == 3);
        let points: &Vec<DVec2> = &[start, goal].into_iter().chain(corners.map(|at| at.as_dvec2())).collect();
        let in_sight = |&from: &usize| {
            let seen = (0..points.len()).filter(move |&to| self.is_clear(points[from], points[to], 1e-9));
            seen.map(move |to| (to, (points[from].distance(points[to]) * 1e6) as u64))
        };
        dijkstra(&0, in_sight, |&point| point == 1).map(|(_, length)| length as f64 / 1e6)
    }

    fn route(&self, mesh: &Mesh, ends: [DVec2; 2], filter: &Filter, repeatable: bool) -> Option<Route> {
        let [start, goal] = ends.map(|end| locate(mesh, self.lift(end), filter));
        let search = Search { repeatable, ..Search::between(start?, goal?) };
        let Found::Complete(route) = mesh.search(&search, filter, &mut Budget::unlimited()).unwrap() else {
            return None;
        };
        for pair in route.points.windows(2) {
            let [from, to] = [0, 1].map(|end| (pair[end].point - self.origin).xz());
            assert!(self.is_clear(from, to, 0.01), "{from} to {to} leaves the ground");
            let ray = mesh.raycast(pair[0], pair[1].point, filter, &mut Budget::unlimited()).unwrap();
            assert_eq!(ray.normal, None, "a ray from {from} to {to} is blocked");
        }
        Some(route)
    }
}

#[test]
fn short_routes_are_the_shortest() {
    for seed in 0..60 {
        let rng = &mut seeded(seed);
        let mut world = World::random(seed, rng);
        // With nothing closed, the search may leave out more corners.
        let filter = if seed < 30 { excluding(Surface::Water) } else { Filter::default() };
        if seed >= 30 {
            world.drawing = world.drawing.without(b'~');
        }
        let mesh = world.drawing.mesh();
        for _ in 0..10 {
            let ends = [world.dry_point(rng), world.dry_point(rng)];
            let length = world.route(&mesh, ends, &filter, false).map_or(-1.0, |route| route.length());
            let shortest = world.shortest(ends[0], ends[1]).unwrap_or(-1.0);
            assert_near(length, shortest, 0.02 + 0.01 * shortest.abs());
        }
    }
}

#[test]
fn long_routes_exist_when_they_should_and_are_nearly_the_shortest() {
    let (mut ours, mut best, filter) = (0.0, 0.0, excluding(Surface::Water));
    let never_exact = Thresholds { exact_length: 0.0, ..Thresholds::default() };
    for seed in 0..30 {
        let rng = &mut seeded(seed);
        let world = World::random(seed, rng);
        let (plain, indexed) = (world.drawing.mesh_with(never_exact), indexed(world.drawing.mesh_with(never_exact)));
        for _ in 0..10 {
            let ends = [world.dry_point(rng), world.dry_point(rng)];
            let shortest = world.shortest(ends[0], ends[1]);
            for mesh in [&plain, &indexed] {
                let length = world.route(mesh, ends, &filter, false).map(|route| route.length());
                assert_eq!(length.is_some(), shortest.is_some(), "seed {seed}: {ends:?}");
                let (length, shortest) = (length.unwrap_or(0.0), shortest.unwrap_or(0.0));
                assert!(
                    (shortest - 0.02..=1.1 * shortest + 0.02).contains(&length),
                    "seed {seed}: {length}, {shortest}"
                );
                (ours, best) = (ours + length, best + shortest);
            }
            assert_eq!(world.route(&plain, ends, &filter, true), world.route(&indexed, ends, &filter, true));
        }
    }
    assert_near(ours / best, 1.0, 0.003);
}

#[test]
fn a_ray_is_clear_exactly_when_its_segment_is_on_the_ground() {
    let filter = excluding(Surface::Water);
    for seed in 0..30 {
        let rng = &mut seeded(seed);
        let world = World::random(seed, rng);
        let mesh = world.drawing.mesh();
        for _ in 0..300 {
            let (from, to) = (world.dry_point(rng), world.dry_point(rng));
            let start = locate(&mesh, world.lift(from), &filter).unwrap();
            let ray = mesh.raycast(start, world.lift(to), &filter, &mut Budget::unlimited()).unwrap();
            let end = (ray.end.point - world.origin).xz();
            assert!(world.is_clear(from, end, 0.02), "seed {seed}: {from} to {to} got to {end}");
            let beyond = from.lerp(to, ray.fraction).move_towards(to, 0.2);
            let is_right =
                if ray.normal.is_some() { !world.is_clear(from, beyond, 1e-9) } else { end.distance(to) < 0.01 };
            assert!(is_right, "seed {seed}: {from} to {to} stopped at {end}");
        }
    }
}

#[test]
fn obstacles_are_never_entered_and_block_no_more_than_the_squares_round_them() {
    let mut rerouted = 0;
    for seed in 0..60 {
        let rng = &mut seeded(seed);
        let world = World::random(seed, rng);
        let (mesh, mut filter) = (indexed(world.drawing.mesh()), excluding(Surface::Water));
        for round in [true, false, true, true, false] {
            let center = world.lift(world.dry_point(rng));
            let sphere = Shape::Sphere(Sphere { center, radius: rng.random_range(0.1..1.2) });
            filter.avoid.push(Avoid { shape: if round { sphere } else { Shape::Bounds(sphere.bounds()) }, cost: None });
        }
        let is_free = |square: IVec2| {
            let bounds = Bounds::around([square, square + 1].map(|corner| world.lift(corner.as_dvec2())));
            world.is_dry(square) && filter.obstacles().all(|shape| !shape.bounds().grown(0.05).touches(&bounds))
        };
        for _ in 0..10 {
            let [start, goal] = [0; 2].map(|_| world.dry_point(rng).as_ivec2());
            let next = |&square: &IVec2| [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y].map(|step| square + step);
            let free_next = |square: &IVec2| next(square).into_iter().filter(|&next| is_free(next));
            let has_way = is_free(start) && bfs(&start, free_next, |&at| at == goal).is_some();
            let route = world.route(&mesh, [start, goal].map(|square| square.as_dvec2() + 0.5), &filter, false);
            assert!(route.is_some() || !has_way, "seed {seed}: {start} to {goal}");
            rerouted += usize::from(has_way);
            for pair in route.iter().flat_map(|route| route.points.windows(2)) {
                let [from, to] = [0, 1].map(|end| pair[end].point.as_vec3().as_dvec3());
                assert!(filter.obstacles().all(|shape| shape.clip(from, to).is_none()), "seed {seed}: {from} to {to}");
            }
        }
    }
    assert!(rerouted > 100, "only {rerouted} pairs had a way");
}
