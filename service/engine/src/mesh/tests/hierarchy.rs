//! The searches for large meshes, on small random ones, against Dijkstra's search over the squares.

use glam::{IVec2, ivec2};
use pathfinding::prelude::dijkstra_all;
use rand::RngExt;

use super::*;
use crate::geometry::Bounds;
use crate::random::{Rng, seeded};
use crate::space::{Avoid, Shape};

const SIZE: i32 = 28;
const SMALL: Thresholds = Thresholds { exact_length: 4.0, cluster_polygons: 16, hierarchy_polygons: 0 };
const JUMP: AreaType = AreaType::of(Surface::Jump);
const TELEPORT: AreaType = AreaType { surface: Surface::Teleport, cost: 0.1 };

struct World {
    drawing: Drawing,
    /// Each way that a link may be taken.
    links: Vec<([IVec2; 2], AreaType)>,
}

fn middle(at: IVec2) -> DVec3 {
    square(at.x as u32, at.y as u32)
}

fn square_of(point: DVec3) -> IVec2 {
    point.xz().floor().as_ivec2()
}

impl World {
    /// Boxes of holes, water and road, and a few links.
    fn random(rng: &mut Rng) -> Self {
        let mut rows = [[b'.'; SIZE as usize]; SIZE as usize];
        for _ in 0..45 {
            let letter = b"###~="[rng.random_range(0..5)];
            let [x, z] = [0; 2].map(|_| rng.random_range(0..SIZE as usize));
            let [width, depth] = if rng.random() { [rng.random_range(1..12), 2] } else { [2, rng.random_range(1..12)] };
            rows.iter_mut()
                .skip(z)
                .take(depth)
                .flat_map(|row| row.iter_mut().skip(x).take(width))
                .for_each(|it| *it = letter);
        }
        let mut world =
            Self { drawing: Drawing::new(&String::from_utf8(rows.join(&b' ')).unwrap()), links: Vec::new() };
        for area_type in [JUMP, JUMP, JUMP, TELEPORT] {
            let (ends, two_way) = ([0; 2].map(|_| world.usable(&Filter::default(), rng)), rng.random_bool(0.3));
            world.drawing = world.drawing.linked(ends.map(middle), two_way, area_type);
            world.links.push((ends, area_type));
            world.links.extend(two_way.then_some(([ends[1], ends[0]], area_type)));
        }
        world
    }

    /// The cost of a unit of length in a square, or `None` if it is closed.
    fn rate(&self, at: IVec2, filter: &Filter) -> Option<f64> {
        let surface = self.drawing.surface(at).filter(|&surface| !filter.excludes(surface))?;
        let is_covered = filter.obstacles().any(|shape| shape.clip(middle(at), middle(at) + 0.01).is_some());
        (!is_covered).then(|| filter.cost(surface).unwrap_or(1.0))
    }

    fn usable(&self, filter: &Filter, rng: &mut Rng) -> IVec2 {
        let mut squares = std::iter::repeat_with(|| IVec2::from([0; 2].map(|_| rng.random_range(0..SIZE))));
        squares.find(|&at| self.rate(at, filter).is_some()).unwrap()
    }

    fn link_cost(&self, ends: [IVec2; 2], filter: &Filter) -> Option<f64> {
        let (_, area_type) = self.links.iter().find(|link| link.0 == ends && !filter.excludes(link.1.surface))?;
        let length = middle(ends[0]).distance(middle(ends[1]));
        Some(length * filter.cost(area_type.surface).unwrap_or(area_type.cost.into()))
    }

    /// The cost of the cheapest way from centre to centre, in steps to eight neighbours.
    fn cheapest(&self, start: IVec2, goal: IVec2, filter: &Filter) -> Option<f64> {
        let onward = |&at: &IVec2| {
            let steps = (0..9).map(|n| ivec2(n % 3 - 1, n / 3 - 1)).filter_map(move |step| {
                self.rate(at + step.with_x(0), filter).and(self.rate(at + step.with_y(0), filter))?;
                let rate = self.rate(at, filter)?.midpoint(self.rate(at + step, filter)?);
                Some((at + step, rate * step.as_dvec2().length()))
            });
            let links = self.links.iter().filter(move |link| link.0[0] == at).filter_map(|&(ends, _)| {
                self.rate(ends[1], filter).and(Some((ends[1], self.link_cost(ends, filter)?)))
            });
            steps.chain(links).map(|(next, cost)| (next, (cost * 1e6) as u64))
        };
        if start == goal { Some(0.0) } else { Some(dijkstra_all(&start, onward).get(&goal)?.1 as f64 / 1e6) }
    }

    /// The cost of a path. It panics if that leaves open ground, or takes a link that is not there.
    fn cost_of(&self, path: &Path, filter: &Filter) -> f64 {
        let segment = |(index, pair): (usize, &[DVec3])| {
            if path.links.iter().any(|link| link.segment == index) {
                return self.link_cost([pair[0], pair[1]].map(square_of), filter).expect("a link leads this way");
            }
            let rate = |sample: u32| {
                let point = pair[0].lerp(pair[1], (f64::from(sample) + 0.5) / 200.0);
                let near =
                    [(1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0)].map(|(x, z)| point + dvec3(x, 0.0, z) * 0.11);
                near.iter().filter_map(|&at| self.rate(square_of(at), filter)).reduce(f64::min).expect("open ground")
            };
            pair[0].distance(pair[1]) * (0..200).map(rate).sum::<f64>() / 200.0
        };
        path.points.windows(2).enumerate().map(segment).sum()
    }
}

fn random_filter(kind: u64, rng: &mut Rng) -> Filter {
    let mut filter = match kind % 4 {
        0 => Filter::default(),
        1 => excluding(Surface::Water),
        2 => costing(Surface::Water, 4.0),
        _ => excluding(Surface::Jump),
    };
    if kind.is_multiple_of(3) {
        filter.exclude(Surface::Teleport);
        filter.exclude(Surface::Jump);
        let corner = square(rng.random_range(2..22), rng.random_range(2..22)) - 0.5;
        let shape = Shape::Bounds(Bounds { min: corner, max: corner + 3.0 });
        filter.avoid.push(Avoid { shape, cost: None });
    }
    filter
}

#[test]
fn paths_agree_with_dijkstra_before_the_index_after_it_and_once_customized() {
    let (mut ours, mut theirs, mut linked, mut unreachable) = (0.0, 0.0, 0, 0);
    for seed in 0..48 {
        let rng = &mut seeded(seed);
        let world = World::random(rng);
        let (mesh, filter) = (world.drawing.mesh_with(SMALL), random_filter(seed, rng));
        let pairs = [0; 8].map(|_| [0; 2].map(|_| world.usable(&filter, rng)));
        let cheapest = pairs.map(|[start, goal]| world.cheapest(start, goal, &filter));
        for stage in 0..3 {
            for ([start, goal], cheapest) in pairs.into_iter().zip(cheapest) {
                let ask = query(&mesh, middle(start), middle(goal));
                let found = answer(&mesh, ask, &filter);
                let place = format!("seed {seed}, stage {stage}: {start} to {goal}");
                let Some(cheapest) = cheapest else {
                    assert_eq!(found.outcome, PathOutcome::Unreachable, "{place}");
                    unreachable += 1;
                    continue;
                };
                assert_eq!(found.outcome, PathOutcome::Complete, "{place}");
                let cost = world.cost_of(&found, &filter);
                assert!(cost <= 1.1 * cheapest + 1.0, "{place} costs {cost}, against {cheapest}");
                (ours, theirs, linked) = (ours + cost, theirs + cheapest, linked + found.links.len());
                let leashed = answer(&mesh, PathQuery { max_length: Some(found.length), ..ask }, &filter);
                assert_eq!(leashed.outcome, PathOutcome::Complete, "{place}");
            }
            let budget = &mut Budget::unlimited();
            let done = if stage == 0 {
                mesh.build_index(usize::MAX, budget)
            } else {
                mesh.customize(Some(&filter), usize::MAX, budget)
            };
            assert!(done.unwrap() && mesh.hierarchy().is_some());
        }
    }
    assert!(ours < 0.97 * theirs, "{ours} against {theirs}");
    assert!(linked > 50 && unreachable > 50, "{linked} links, {unreachable} unreachable");
}

#[test]
fn the_way_back_is_as_long() {
    let filter = &random_filter(1, &mut seeded(0));
    for seed in 0..20 {
        let rng = &mut seeded(seed);
        let mut world = World::random(rng);
        world.drawing = world.drawing.unlinked();
        for mesh in [world.drawing.mesh_with(SMALL), indexed(world.drawing.mesh_with(SMALL))] {
            for _ in 0..10 {
                let [a, b] = [0; 2].map(|_| middle(world.usable(filter, rng)));
                let [there, back] =
                    [(a, b), (b, a)].map(|(from, to)| answer(&mesh, query(&mesh, from, to), filter).length);
                assert_near(there, back, 0.04 * there);
            }
        }
    }
}

/// A mesh on which a path round the water is long work without a metric.
fn marsh() -> (Mesh, PathQuery) {
    let row = |z| if z % 20 == 10 { "~".repeat(56) + "...." } else { ".".repeat(60) };
    let mesh = indexed(Drawing::new(&(0..60).map(row).collect::<Vec<_>>().join(" ")).mesh_with(SMALL));
    let ask = query(&mesh, square(1, 1), square(1, 58));
    (mesh, ask)
}

#[test]
fn costs_in_steady_use_are_customized_and_then_cost_less_work() {
    let ((mesh, ask), filter) = (marsh(), costing(Surface::Water, 500.0));
    let work = || {
        let mut budget = Budget::unlimited();
        (find_path(&mesh, &ask, &filter, &mut budget).unwrap().length, budget.spent())
    };
    let (before, bytes) = (work(), mesh.memory_bytes());
    assert!(!mesh.wants_customizing());
    assert!((0..20).any(|_| work() == before && mesh.wants_customizing()));
    assert!(!mesh.customize(Some(&costing(Surface::Water, 7.0)), 0, &mut Budget::unlimited()).unwrap());
    assert!(mesh.customize(None, usize::MAX, &mut Budget::unlimited()).unwrap());
    assert!(!mesh.wants_customizing() && mesh.memory_bytes() > bytes);
    let after = work();
    assert_near(after.0, before.0, 0.01 * before.0);
    assert!(after.1 * 10 < before.1, "{after:?} against {before:?}");
}

#[test]
fn a_cost_that_changes_with_every_call_sets_off_nothing() {
    let (mesh, ask) = marsh();
    for call in 0..40 {
        let (filter, budget) = (costing(Surface::Water, 500.0 + f64::from(call)), &mut Budget::unlimited());
        for _ in 0..5 {
            assert_eq!(find_path(&mesh, &ask, &filter, budget).unwrap().outcome, PathOutcome::Complete);
        }
        assert!(!mesh.wants_customizing());
    }
}

#[test]
fn a_large_costly_zone_is_gone_round_before_the_index_and_after_it() {
    use crate::geometry::Sphere;
    use crate::space::{Zone, Zoned};

    // A band across the floor, but for a gap at its far end.
    let post = |number: u32| Shape::Sphere(Sphere { center: dvec3(f64::from(number) / 40.0, 0.0, 30.5), radius: 0.4 });
    let zone = std::sync::Arc::new(Zone::new((0..2200).map(post).collect(), Some(500.0)));
    let mesh = Drawing::new(&vec![".".repeat(60); 60].join(" ")).mesh_with(SMALL).with_zones([&zone]);
    let (mesh, mut filter) = (std::sync::Arc::new(mesh), Filter::default());
    filter.add_zone(&zone);
    let ask = query(&mesh, square(1, 1), square(1, 58));
    let work = |filter: &Filter| {
        let mut budget = Budget::unlimited();
        (find_path(&*Zoned::around(mesh.clone(), filter), &ask, filter, &mut budget).unwrap().length, budget.spent())
    };
    let before = work(&filter);
    assert!(mesh.build_index(usize::MAX, &mut Budget::unlimited()).unwrap());
    let after = work(&filter);
    let round = 54.5_f64.hypot(28.5) + 1.0 + 54.5_f64.hypot(27.5);
    assert_near(before.0, round, 0.02 * round);
    assert_near(after.0, round, 0.02 * round);
    assert!(after.1 * 3 < before.1, "{after:?} against {before:?}");
    assert_near(work(&Filter::default()).0, 57.0, 0.01);
}
