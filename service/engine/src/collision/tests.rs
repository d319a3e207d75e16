//! Random scenes and terrains, against a test of every triangle.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use glam::{DAffine3, DQuat, DVec2, UVec2, Vec3, dvec2, dvec3, uvec2, vec3};
use rand::RngExt;

use super::*;
use crate::random::{Rng, seeded};

fn within(reach: f64, rng: &mut Rng) -> DVec3 {
    DVec3::from([0; 3].map(|_| rng.random_range(-reach..reach)))
}

fn of(element: impl Element + 'static) -> Collision {
    let mut collision = Collision::default();
    collision.add(Arc::new(element));
    collision
}

/// By the signs of volumes, which is not how the engine does it.
fn brute_force(triangles: &[[DVec3; 3]], from: DVec3, to: DVec3) -> Option<(f64, DVec3)> {
    let hit = |&[a, b, c]: &[DVec3; 3]| {
        let normal = (b - a).cross(c - a).normalize();
        let (before, after) = (normal.dot(from - a), normal.dot(to - a));
        let sides = [(a, b), (b, c), (c, a)].map(|(p, q)| (p - from).cross(q - from).dot(to - from) > 0.0);
        (before * after < 0.0 && sides.iter().all(|&side| side == sides[0]))
            .then(|| (before / (before - after), normal * before.signum()))
    };
    triangles.iter().filter_map(hit).min_by(|a, b| a.0.total_cmp(&b.0))
}

/// Returns how many of the lines were blocked.
fn compare(collision: &Collision, triangles: &[[DVec3; 3]], center: DVec3, ignore: Ignore, rng: &mut Rng) -> usize {
    let budget = &mut Budget::unlimited();
    let mut blocked = 0;
    for round in 0..60 {
        let from = center + within(30.0, rng);
        // Some lines lie along an axis, and some come from very far away.
        let step =
            within(if round % 10 == 0 { 9e5 } else { 40.0 }, rng) * if round % 7 == 0 { DVec3::X } else { DVec3::ONE };
        let (from, to) = (from + step, from);
        let (found, expected) =
            (collision.first_hit(from, to, ignore, budget).unwrap(), brute_force(triangles, from, to));
        assert_eq!(found.is_some(), expected.is_some(), "{from} to {to}");
        if let (Some(found), Some((fraction, normal))) = (found, expected) {
            assert!((found.fraction - fraction).abs() * step.length() < 1e-3, "{from} to {to}");
            assert!(found.normal.distance(normal) < 1e-3, "{from} to {to}");
            blocked += 1;
        }
        if ignore == Ignore::default() {
            let mut near = Vec::new();
            let keep = |solid| {
                if let Solid::Triangle(triangle) = solid {
                    near.push(triangle);
                }
                ControlFlow::Continue(())
            };
            collision.solids(&Bounds::around([from, to]), budget, keep).unwrap();
            assert_eq!(brute_force(&near, from, to).is_some(), expected.is_some(), "{from} to {to}");
            let probe = collision.probe(to, budget).unwrap();
            for (found, reach) in [(probe.ground, -500.0), (probe.ceiling, 500.0)] {
                let expected = brute_force(triangles, to, to + DVec3::Y * reach).map(|hit| to.y + reach * hit.0);
                assert!(
                    (found.unwrap_or(1e9) - expected.unwrap_or(1e9)).abs() < 1e-4,
                    "at {to}: {found:?}, {expected:?}"
                );
            }
        }
    }
    blocked
}

#[test]
fn scenes_of_rotated_and_scaled_models_agree_with_brute_force() {
    const COUNTS: [u32; 3] = [1, 9, 70];
    let mut blocked = 0;
    for seed in 0..40 {
        let rng = &mut seeded(seed);
        let center = if seed % 2 == 0 { DVec3::ZERO } else { dvec3(-16_000.3, 200.0, 9_000.7) };
        let models = COUNTS.map(|count| {
            let vertices = (0..3 * count).map(|_| within(4.0, rng).as_vec3()).collect();
            Arc::new(Model::new(vertices, (0..count).map(|n| [3 * n, 3 * n + 1, 3 * n + 2]).collect()).unwrap())
        });
        let (mut placements, mut all, mut buildings) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..rng.random_range(1..80) {
            let (model, is_prop) = (rng.random_range(0..3), rng.random());
            let scale = within(1.0, rng).map(|scale| scale * 2.0 + 0.1_f64.copysign(scale));
            let rotation = DQuat::from_scaled_axis(within(3.0, rng));
            let to_world = DAffine3::from_scale_rotation_translation(scale, rotation, center + within(25.0, rng));
            placements.extend(Placement::of_box(model as u32, to_world, models[model].bounds(), is_prop));
            let placed =
                || (0..COUNTS[model]).map(|n| models[model].triangle(n).map(|at| to_world.transform_point3(at)));
            all.extend(placed());
            buildings.extend(placed().filter(|_| !is_prop));
        }
        let collision = of(Scene::new(models.map(Deferred::ready).into(), placements));
        blocked += compare(&collision, &all, center, Ignore::default(), rng);
        compare(&collision, &buildings, center, Ignore { props: true, terrain: false }, rng);
    }
    assert!((200..2000).contains(&blocked), "{blocked}");
}

const LAYOUT: TerrainLayout = TerrainLayout {
    origin: dvec2(-25.0, -20.0),
    cell_size: 4.2,
    tile_cells: uvec2(4, 3),
    tiles: UVec2::splat(3),
    heights: (-10.0, 10.0),
};

#[test]
fn terrains_with_holes_and_missing_tiles_agree_with_brute_force() {
    let mut blocked = 0;
    for seed in 0..40 {
        let rng = &mut seeded(seed);
        let (mut terrain, mut triangles) = (Terrain::new(LAYOUT), Vec::new());
        for place in (0..9).map(|n| uvec2(n % 3, n / 3)) {
            let kind = rng.random_range(0..4);
            let [corners, centers] =
                [20, 12].map(|count| (0..count).map(|_| rng.random_range(-9.0..9.0)).collect::<Vec<f32>>());
            let holes: Vec<bool> = (0..12).map(|_| rng.random_bool(0.1)).collect();
            for cell in (0..12).filter(|&cell| kind > 0 && !holes[cell]) {
                let at = |x: f64, z: f64, height: f32| {
                    let within = dvec2((cell % 4) as f64 + x, (cell / 4) as f64 + z);
                    let plan = LAYOUT.origin + ((place * LAYOUT.tile_cells).as_dvec2() + within) * LAYOUT.cell_size;
                    dvec3(plan.x, if kind == 1 { corners[0] } else { height }.into(), plan.y)
                };
                let corner = |x: usize, z: usize| at(x as f64, z as f64, corners[(cell / 4 + z) * 5 + cell % 4 + x]);
                let [a, b, c, d, center] =
                    [corner(0, 0), corner(1, 0), corner(1, 1), corner(0, 1), at(0.5, 0.5, centers[cell])];
                match kind {
                    3 => triangles.extend([[a, b, center], [b, c, center], [c, d, center], [d, a, center]]),
                    _ => triangles.extend([[a, b, d], [b, c, d]]),
                }
            }
            let heights = match kind {
                0 => continue,
                1 => Heights::Flat(corners[0]),
                2 => Heights::Split(corners),
                _ => Heights::Fanned(corners, centers),
            };
            terrain.insert(place, Deferred::ready(TerrainTile { holes, ..TerrainTile::dry(heights) }));
        }
        let collision = of(terrain);
        blocked += compare(&collision, &triangles, DVec3::ZERO, Ignore::default(), rng);
        compare(&collision, &[], DVec3::ZERO, Ignore { terrain: true, props: false }, rng);
    }
    assert!((150..2000).contains(&blocked), "{blocked}");
}

/// Level squares that reach from -5 to 5.
fn floors(heights: &[f32]) -> Model {
    let corners = |&y: &f32| [vec3(-5.0, y, -5.0), vec3(5.0, y, -5.0), vec3(5.0, y, 5.0), vec3(-5.0, y, 5.0)];
    let vertices: Vec<Vec3> = heights.iter().flat_map(corners).collect();
    let triangles = (0..vertices.len() as u32).step_by(4).flat_map(|n| [[n, n + 1, n + 2], [n, n + 2, n + 3]]);
    Model::new(vertices, triangles.collect()).unwrap()
}

fn wet_at(collision: &Collision, x: f64, y: f64) -> Option<(Liquid, f64, bool)> {
    let pool = collision.probe(dvec3(x, y, 1.0), &mut Budget::unlimited()).unwrap().pool?;
    Some((pool.liquid, (pool.level? * 100.0).round() / 100.0, pool.covers(y)))
}

#[test]
fn a_surface_at_a_point_is_its_ground_and_does_not_block_it() {
    let (collision, budget) = (of(Scene::of(floors(&[0.1, 3.0]))), &mut Budget::unlimited());
    // On the edge that two triangles share.
    let on_floor = dvec3(1.0, 0.099_999_9, 1.0);
    let Probe { ground, ceiling, .. } = collision.probe(on_floor, budget).unwrap();
    assert_eq!([ground, ceiling].map(|height| height.map(|height| height as f32)), [Some(0.1), Some(3.0)]);
    for goal in [on_floor, dvec3(2.0, 3.0, 1.0)] {
        assert_eq!(collision.first_hit(on_floor, goal, Ignore::default(), budget), Ok(None));
    }
}

#[test]
fn a_pier_hides_the_sea_and_a_cave_is_not_in_it() {
    let mut terrain = Terrain::new(LAYOUT);
    let sea =
        TerrainTile { liquids: vec![Some(Liquid::Water)], levels: vec![0.0], ..TerrainTile::dry(Heights::Flat(-8.0)) };
    terrain.insert(uvec2(1, 1), Deferred::ready(sea));
    let mut collision = of(Scene::of(floors(&[2.0])));
    collision.add(Arc::new(terrain));
    assert_eq!(wet_at(&collision, 0.0, 3.0), None);
    assert_eq!(wet_at(&collision, 7.0, 3.0), Some((Liquid::Water, 0.0, false)));
    assert_eq!(wet_at(&collision, 0.0, -1.0), Some((Liquid::Water, 0.0, true)));
    assert_eq!(wet_at(&collision, 0.0, -20.0), None);
}

#[test]
fn a_pool_in_a_building_is_placed_with_it_and_leaves_the_floor_below_dry() {
    let mut model = floors(&[0.0, 4.0]);
    model.sheets.push(Sheet {
        liquid: Liquid::Lava,
        corner: DVec2::splat(-5.0),
        cell: dvec2(5.0, 10.0),
        count: uvec2(2, 1),
        levels: vec![5.0; 6],
        is_wet: vec![false, true],
        room: 2..4,
        bottom: 0.0,
    });
    let to_world = DAffine3::from_scale_rotation_translation(DVec3::splat(2.0), DQuat::IDENTITY, DVec3::Y * 100.0);
    let placement = Placement::of_box(0, to_world, model.bounds(), false).unwrap();
    let collision = of(Scene::new(vec![Deferred::ready(Arc::new(model))], vec![placement]));
    assert_eq!(wet_at(&collision, 3.0, 109.0), Some((Liquid::Lava, 110.0, true)));
    assert_eq!(wet_at(&collision, 3.0, 120.0), Some((Liquid::Lava, 110.0, false)));
    assert_eq!([wet_at(&collision, -3.0, 109.0), wet_at(&collision, 3.0, 101.0)], [None; 2]);
}

#[test]
fn a_tile_is_read_once_by_the_first_query_that_has_time_and_its_damage_fails_only_its_own() {
    let reads = Arc::new(AtomicU32::new(0));
    let counted = reads.clone();
    let mut terrain = Terrain::new(LAYOUT);
    let read = move || Ok(TerrainTile::dry(Heights::Flat(counted.fetch_add(1, Ordering::Relaxed) as f32)));
    terrain.insert(uvec2(1, 1), Deferred::new(read));
    let damage = Damage { file: "a.map".to_owned(), cause: "cut short".to_owned() };
    let own = damage.clone();
    terrain.insert(uvec2(2, 1), Deferred::new(move || Err(own.clone())));
    let (collision, budget) = (of(terrain), &mut Budget::unlimited());

    let hurried = &mut Budget::unlimited().until(Instant::now() + Duration::from_micros(60));
    assert_eq!(collision.probe(DVec3::Y, hurried), Err(Interrupted.into()));
    assert_eq!(reads.load(Ordering::Relaxed), 0);
    assert_eq!(collision.probe(dvec3(12.0, 1.0, 0.0), budget), Err(Arc::new(damage.clone()).into()));
    assert!((0..2).all(|_| collision.probe(DVec3::Y, budget).unwrap().ground == Some(0.0)));
    assert_eq!((collision.read_all(budget), collision.damage()), (Ok(()), vec![Arc::new(damage)]));
    assert_eq!(reads.load(Ordering::Relaxed), 1);
}
