use glam::{IVec3, dvec3};
use pathfinding::prelude::{bfs_reach, dijkstra};
use rustc_hash::FxHashSet;

use super::*;
use crate::query::{PathOutcome, PathShape};
use crate::random::seeded;

const WALL: &str = "
    ....#....
    ....#....
    ....#....
    .........";

const POCKET: &str = "
    .........
    .....###.
    .....#.#.
    .....###.";

fn free_beside(grid: &VoxelGrid, voxel: UVec3) -> impl Iterator<Item = UVec3> {
    let beside = IVec3::AXES.into_iter().flat_map(move |step| [step, -step].map(|it| voxel.wrapping_add_signed(it)));
    beside.filter(|&next| next.cmplt(grid.size()).all() && !grid.is_solid(next))
}

fn center(placed: &PlacedGrid, voxel: UVec3) -> DVec3 {
    rounded(cube(placed, voxel).min + placed.voxel_size() / 2.0)
}

#[test]
fn a_path_is_pulled_tight_around_a_wall() {
    let path = World::drawn(3, WALL).path(dvec3(0.5, 1.5, 0.5), dvec3(8.5, 1.5, 0.5));
    let shortest = 2.0 * 3.5_f64.hypot(2.5) + 1.0;
    assert!((shortest..shortest * 1.01).contains(&path.length), "{path:?}");
}

#[test]
fn solids_that_touch_at_an_edge_leave_no_gap() {
    let world = World::drawn(1, ".# #.");
    let (start, goal) = (dvec3(0.5, 0.5, 0.5), dvec3(1.5, 0.5, 1.5));
    assert_eq!(world.path(start, goal).outcome, PathOutcome::Unreachable);
    let ray = world.space.raycast(world.space.location(start), goal, &Filter::default(), &mut Budget::unlimited());
    assert!((0.49..0.5).contains(&ray.unwrap().fraction));
}

#[test]
fn a_sealed_pocket_is_unreachable_with_no_search() {
    let world = World::drawn(1, POCKET);
    let query = world.query(dvec3(0.5, 0.5, 2.5), dvec3(6.4, 0.5, 2.5));
    let path = find_path(&world.space, &query, &Filter::default(), &mut Budget::new(0, 0)).unwrap();
    assert_eq!(path.outcome, PathOutcome::Unreachable);

    let partial = world.find(&PathQuery { allow_partial: true, ..query }, &Filter::default());
    assert_eq!(partial.outcome, PathOutcome::Partial);
    assert!(partial.points.last().unwrap().distance(dvec3(5.0, 0.5, 2.5)) < 0.01);
}

#[test]
fn a_start_in_a_solid_is_moved_within_the_snap_or_reported() {
    let world = World::drawn(1, "######..");
    let goal = dvec3(7.5, 0.5, 0.5);
    assert!(world.path(dvec3(4.5, 0.5, 0.5), goal).start.unwrap().distance(dvec3(6.0, 0.5, 0.5)) < 0.01);
    assert_eq!(world.path(dvec3(3.5, 0.5, 0.5), goal).outcome, PathOutcome::StartOffMap);
    assert_eq!(world.path(goal, DVec3::splat(1e6)).outcome, PathOutcome::GoalOffMap);
}

#[test]
fn a_leash_and_a_budget_are_told_apart_from_no_path() {
    let world = World::drawn(3, WALL);
    let query = world.query(dvec3(3.5, 1.5, 0.5), dvec3(5.5, 1.5, 0.5));
    let leashed = |leash| world.find(&PathQuery { max_length: Some(leash), ..query }, &Filter::default()).outcome;
    assert_eq!([3.0, 6.0, 6.3].map(leashed), [PathOutcome::TooLong, PathOutcome::TooLong, PathOutcome::Complete]);
    let path = find_path(&world.space, &query, &Filter::default(), &mut Budget::new(1, 1)).unwrap();
    assert_eq!(path.outcome, PathOutcome::BudgetExceeded);
}

#[test]
fn reachability_agrees_with_a_flood_fill_and_paths_are_no_longer_than_its_steps() {
    let (mut rng, mut counts) = (seeded(1), [0, 0]);
    for _ in 0..200 {
        let placed = rubble(&mut rng);
        let (world, grid) = (World::new(vec![placed.clone()], CLOSED), placed.grid());
        let free: Vec<_> = voxels(grid.size()).filter(|&voxel| !grid.is_solid(voxel)).collect();
        for _ in 0..free.len().min(10) {
            let [start, goal] = [(); 2].map(|()| free[rng.random_range(0..free.len())]);
            let steps = dijkstra(&start, |&at| free_beside(grid, at).map(|next| (next, 1)), |&at| at == goal);
            let path = world.path(center(&placed, start), center(&placed, goal));
            assert_eq!(path.outcome, if steps.is_some() { PathOutcome::Complete } else { PathOutcome::Unreachable });
            assert!(steps.as_ref().is_none_or(|it| path.length <= f64::from(it.1) * placed.voxel_size() * 1.05));
            counts[usize::from(steps.is_some())] += 1;
        }
    }
    assert!(counts[0] > 100 && counts[1] > 1000, "{counts:?}");
}

#[test]
fn a_partial_path_ends_at_the_nearest_point_that_a_flood_fill_reaches() {
    let (mut rng, mut partial) = (seeded(2), 0);
    for _ in 0..400 {
        let placed = rubble(&mut rng);
        let (world, grid) = (World::new(vec![placed.clone()], CLOSED), placed.grid());
        let Some(start) = voxels(grid.size()).find(|&voxel| !grid.is_solid(voxel)) else { continue };
        let query = world.query(center(&placed, start), random_in(&placed.bounds(), &mut rng));
        let path = world.find(&PathQuery { allow_partial: true, ..query }, &Filter::default());
        if path.outcome == PathOutcome::Partial {
            let goal = path.goal.unwrap();
            let reached: FxHashSet<_> = bfs_reach(start, |&at| free_beside(grid, at)).collect();
            let gaps = reached.iter().map(|&it| cube(&placed, it)).map(|it| goal.clamp(it.min, it.max).distance(goal));
            let excess = path.points.last().unwrap().distance(goal) - gaps.fold(f64::MAX, f64::min);
            assert!((0.0..0.04).contains(&excess), "{excess}");
            world.assert_clear(&path.points, &Filter::default());
            partial += 1;
        }
    }
    assert!(partial > 30);
}

#[test]
fn no_segment_of_any_shape_touches_a_solid_among_several_grids() {
    let (mut rng, mut bent) = (seeded(3), 0);
    for round in 0..300 {
        let mut grids = vec![rubble(&mut rng)];
        let near = grids[0].bounds().grown(3.0);
        for _ in 0..round % 3 {
            let other = rubble(&mut rng);
            grids.push(other.grid().clone().place(random_in(&near, &mut rng), other.voxel_size()).unwrap());
        }
        let world = World::new(grids, if round % 2 == 0 { OPEN } else { CLOSED });
        for index in 0..12 {
            let [start, goal] = [(); 2].map(|()| random_in(&world.space.bounds(), &mut rng));
            let query = PathQuery {
                shape: if index % 2 == 0 { PathShape::Straight } else { PathShape::Smooth },
                stop_distance: if index % 3 == 0 { rng.random_range(0.0..4.0) } else { 0.0 },
                stop_needs_sight: index == 6,
                ..world.query(start, goal)
            };
            let path = world.find(&query, &Filter::default());
            world.assert_clear(&path.points, &Filter::default());
            for pair in path.points.windows(2).filter(|_| query.shape == PathShape::Straight) {
                let (from, to) = (world.space.location(rounded(pair[0])), rounded(pair[1]));
                let ray = world.space.raycast(from, to, &Filter::default(), &mut Budget::unlimited()).unwrap();
                assert_eq!(ray.normal, None);
            }
            bent += usize::from(path.points.len() > 2);
        }
    }
    assert!(bent > 1000, "{bent}");
}

#[test]
fn a_path_goes_around_a_grid_only_if_the_outside_is_free() {
    let grids = || {
        let place = |plan, x, size| drawn(4, plan).place(dvec3(x, 0.0, 0.0), size).unwrap();
        vec![place("... ... ...", 0.0, 1.0), place("## ## ## ##", 3.0, 2.0), place(".... .... ....", 7.0, 0.5)]
    };
    let (start, goal) = (dvec3(1.0, 1.0, 1.0), dvec3(8.0, 1.0, 1.0));
    assert_eq!(World::new(grids(), CLOSED).path(start, goal).outcome, PathOutcome::Unreachable);
    let open = World::new(grids(), OPEN);
    let shortest = 5.0_f64.sqrt() + 4.0 + 2.0_f64.sqrt();
    assert!((shortest..shortest * 1.02).contains(&open.path(start, goal).length));
    let far = open.path(dvec3(-1e6, 4.0, 4.0), dvec3(1e6, 4.0, 4.0));
    assert!((2e6..2e6 + 1.0).contains(&far.length), "{far:?}");
    open.assert_clear(&far.points, &Filter::default());
}

#[test]
fn grids_that_abut_are_joined_and_leave_no_crack() {
    let pair = |plan: &str, settings| {
        let place = |x| drawn(3, plan).place(dvec3(x, 0.0, 0.0), 0.1).unwrap();
        World::new(vec![place(0.0), place(0.300_01)], settings)
    };
    assert_eq!(pair("... ...", CLOSED).path(DVec3::splat(0.05), dvec3(0.55, 0.1, 0.1)).points.len(), 2);
    assert!(pair("###", OPEN).path(dvec3(0.300_005, 0.15, -0.1), dvec3(0.300_005, 0.15, 0.2)).length > 0.45);
}

#[test]
fn landmarks_shorten_the_search_in_a_maze_and_keep_its_answer() {
    // Shelves with a gap at alternate ends, strewn with pillars.
    let is_solid = |at: UVec3| match at.z % 8 {
        7 => (if at.z % 16 == 7 { at.x } else { 59 - at.x }) >= 4,
        z => z % 3 == 1 && (at.x + at.y).is_multiple_of(3),
    };
    let world = World::new(vec![grid(uvec3(60, 4, 63), is_solid).place(DVec3::ZERO, 1.0).unwrap()], CLOSED);
    let (start, goal) = (dvec3(30.5, 2.0, 32.5), dvec3(30.5, 2.0, 62.5));
    assert!(world.space.landmark_distances(world.space.location(start), world.space.location(goal)).is_some());
    let mut budget = Budget::unlimited();
    let path = find_path(&world.space, &world.query(start, goal), &Filter::default(), &mut budget).unwrap();
    world.assert_clear(&path.points, &Filter::default());
    assert!((160.0..185.0).contains(&path.length), "{}", path.length);
    assert!(budget.spent() < u64::from(world.space.tree.box_count()) / 4, "{}", budget.spent());
}
