//! Made-up worlds of rooms, against Dijkstra's search over all walks and links.

use std::sync::Arc;

use glam::{DVec3, dvec3};
use rand::RngExt;

use super::*;
use crate::budget::{Budget, Stop};
use crate::frame::GameVec;
use crate::geometry::Sphere;
use crate::grid::{Bitmap, Grid};
use crate::query::{Path, PathOutcome, PathQuery, find_path};
use crate::random::{Rng, seeded};
use crate::space::{Avoid, Filter, Found, Linked, Location, PlacedLink, Search, Shape, Space, Surface, Zone, Zoned};

const SIDE: u32 = 30;

/// Nine rooms, some of them joined.
fn rooms(rng: &mut Rng) -> Arc<Grid> {
    let cells = Bitmap::from_fn(SIDE, SIDE, |x, z| (x % 10 != 9 && z % 10 != 9) || rng.random_bool(0.03));
    Arc::new(Grid::flat(cells.unwrap()).unwrap())
}

fn somewhere(grid: &Grid, rng: &mut Rng) -> Location {
    let [x, z] = [0; 2].map(|_| f64::from(10 * rng.random_range(0..3) + rng.random_range(0..9)) + 0.5);
    grid.snap(dvec3(x, 0.0, z), &grid.default_snap(), &Filter::default(), None, &mut Budget::unlimited())
        .unwrap()
        .unwrap()
}

fn walk(grid: &Grid, from: Location, to: Location) -> Option<f64> {
    let found = grid.search(&Search::between(from, to), &Filter::default(), &mut Budget::unlimited()).unwrap();
    if let Found::Complete(route) = found { Some(route.length()) } else { None }
}

fn on(place: &Place) -> Location {
    let Footing::On(location) = place.footing else { panic!("{place:?}") };
    location
}

/// Fails every third call, as one does that must wait for a map.
struct Fitful<'a> {
    maps: &'a [Arc<Grid>],
    calls: usize,
}

impl Walker for Fitful<'_> {
    type Walk = f64;
    type Error = Stop;

    fn landings(&mut self, place: &Place, _: &mut Budget) -> Result<Vec<Location>, Stop> {
        Ok(vec![on(place)])
    }

    fn walk(&mut self, from: Location, to: &Place, _: &mut Budget) -> Result<Option<(f64, f64)>, Stop> {
        self.calls += 1;
        if self.calls.is_multiple_of(3) {
            return Err(Stop::Exhausted);
        }
        Ok(walk(&self.maps[to.map], from, on(to)).map(|length| (length, length)))
    }
}

/// In millionths.
fn oracle(maps: &[Arc<Grid>], [start, goal]: [Place; 2], crossings: &[Crossing]) -> Option<u64> {
    let whole = |cost: f64| (cost * 1e6).round() as u64;
    let onward = |&node: &usize| {
        let here = crossings.get(node).map_or(start, |crossing| crossing.to);
        let to = |place: &Place| (place.map == here.map).then(|| walk(&maps[here.map], on(&here), on(place)))?;
        let links = crossings.iter().enumerate().filter_map(|(next, it)| Some((next, whole(to(&it.from)? + it.cost))));
        links.chain(to(&goal).map(|length| (usize::MAX, whole(length)))).collect::<Vec<_>>()
    };
    pathfinding::prelude::dijkstra(&crossings.len(), onward, |&node| node == usize::MAX).map(|(_, cost)| cost)
}

#[test]
fn journeys_agree_with_dijkstra_over_all_links() {
    let (mut found, mut most_links) = (0, 0);
    for seed in 0..150 {
        let rng = &mut seeded(seed);
        let maps: Vec<_> = (0..3).map(|_| rooms(rng)).collect();
        let place = |rng: &mut Rng| {
            let map = rng.random_range(0..maps.len());
            let location = somewhere(&maps[map], rng);
            Place { map, point: location.point, footing: Footing::On(location) }
        };
        // Few places, so that links share their ends as flight paths do.
        let places: Vec<_> = (0..24).map(|_| place(rng)).collect();
        let link = |_| {
            let [from, to] = [0; 2].map(|_| places[rng.random_range(0..places.len())]);
            Crossing { from, to, cost: rng.random_range(0.0..20.0) }
        };
        let (crossings, ends): (Vec<_>, _) = ((0..50).map(link).collect(), [place(rng), place(rng)]);

        let (walker, budget) = (&mut Fitful { maps: &maps, calls: 0 }, &mut Budget::unlimited());
        let mut planner = Planner::new(ends, &crossings, 1.0, budget).unwrap();
        let legs = std::iter::repeat_with(|| planner.run(walker, budget)).find_map(Result::ok).unwrap();
        let cost = |leg: &Leg<f64>| match *leg {
            Leg::Walk(length) => length,
            Leg::Crossing(index) => crossings[index].cost,
        };
        let (total, best) =
            (legs.as_ref().map(|legs| legs.iter().map(cost).sum::<f64>()), oracle(&maps, ends, &crossings));
        assert_eq!(total.is_some(), best.is_some(), "seed {seed}");
        assert!(
            (total.unwrap_or(0.0) - best.unwrap_or(0) as f64 / 1e6).abs() < 1e-4,
            "seed {seed}: {total:?}, {best:?}"
        );
        found += usize::from(total.is_some());
        most_links = most_links.max(legs.iter().flatten().filter(|leg| matches!(leg, Leg::Crossing(_))).count());
    }
    assert!((50..145).contains(&found) && most_links >= 4, "{found} found, with up to {most_links} links");
}

fn path(space: &dyn Space, [start, goal]: [DVec3; 2], allow_partial: bool, filter: &Filter) -> Path {
    let query = PathQuery { allow_partial, ..PathQuery::new(start, goal, space.default_snap()) };
    find_path(space, &query, filter, &mut Budget::unlimited()).unwrap()
}

#[test]
fn paths_over_added_links_agree_with_dijkstra() {
    let (mut linked_paths, mut partial) = (0, 0);
    for seed in 0..100 {
        let rng = &mut seeded(seed);
        let grid = rooms(rng);
        let link = |_| PlacedLink { from: somewhere(&grid, rng), to: somewhere(&grid, rng), surface: Surface::Lift };
        let links: Vec<_> = (0..6).map(link).collect();
        let place = |at: Location| Place { map: 0, point: at.point, footing: Footing::On(at) };
        let crossing = |link: &PlacedLink| Crossing {
            from: place(link.from),
            to: place(link.to),
            cost: link.from.point.distance(link.to.point),
        };
        let ends = [0; 2].map(|_| somewhere(&grid, rng));
        let best =
            oracle(std::slice::from_ref(&grid), ends.map(place), &links.iter().map(crossing).collect::<Vec<_>>());

        let (linked, points) = (Linked::new(grid.clone(), links.clone()), ends.map(|end| end.point));
        let found = path(&linked, points, true, &Filter::default());
        assert_eq!(found.outcome == PathOutcome::Complete, best.is_some(), "seed {seed}");
        assert!(best.is_none_or(|best| (found.length - best as f64 / 1e6).abs() < 1e-4), "seed {seed}");
        for marked in &found.links {
            assert!(links.iter().any(|link| [link.from.point, link.to.point] == found.points[marked.segment..][..2]));
        }
        linked_paths += usize::from(!found.links.is_empty());
        partial += usize::from(found.outcome == PathOutcome::Partial);

        let mut on_foot = Filter::default();
        on_foot.exclude(Surface::Lift);
        assert_eq!(path(&linked, points, true, &on_foot), path(&*grid, points, true, &Filter::default()));
    }
    assert!(linked_paths > 20 && partial > 10, "{linked_paths} with links, {partial} partial");
}

#[test]
fn a_link_and_a_walk_are_weighed_by_the_shapes_on_them() {
    let grid = Arc::new(Grid::flat(Bitmap::from_fn(40, 30, |_, _| true).unwrap()).unwrap());
    let at = |x, z| {
        let point = dvec3(x, 0.0, z);
        grid.snap(point, &grid.default_snap(), &Filter::default(), None, &mut Budget::unlimited()).unwrap().unwrap()
    };
    let costly = |center, radius| {
        let mut filter = Filter::default();
        filter.avoid.push(Avoid { shape: Shape::Sphere(Sphere { center, radius }), cost: Some(50.0) });
        filter
    };
    let takes = |link, filter: &Filter| {
        let ends = [dvec3(2.5, 0.0, 2.5), dvec3(37.5, 0.0, 2.5)];
        !path(&Linked::new(grid.clone(), vec![link]), ends, false, filter).links.is_empty()
    };
    let through = PlacedLink { from: at(10.5, 2.5), to: at(30.5, 2.5), surface: Surface::Jump };
    assert!(!takes(through, &costly(dvec3(20.0, 0.0, 2.5), 6.0)));
    // The shape spans the grid, so a walk cannot go round it.
    let far = PlacedLink { from: at(2.5, 28.5), to: at(37.5, 28.5), surface: Surface::Teleport };
    assert!(!takes(far, &Filter::default()) && takes(far, &costly(dvec3(20.0, 0.0, 15.0), 16.0)));
}

#[test]
fn a_zone_acts_as_its_shapes_do() {
    let open: Arc<dyn Space> = Arc::new(Grid::flat(Bitmap::from_fn(120, 120, |_, _| true).unwrap()).unwrap());
    let mut bent = 0;
    for seed in 0..16 {
        let rng = &mut seeded(seed);
        let mut point = || dvec3(rng.random_range(0.0..120.0), 0.0, rng.random_range(0.0..120.0));
        let shapes: Vec<_> = (0..150).map(|_| Shape::Sphere(Sphere { center: point(), radius: 3.0 })).collect();
        let (mut named, mut spelt, ends) = (Filter::default(), Filter::default(), [point(), point()]);
        spelt.avoid.extend(shapes.iter().map(|&shape| Avoid { shape, cost: None }));
        named.add_zone(&Arc::new(Zone::new(shapes, None)));
        let (found, expected) =
            (path(&*Zoned::around(open.clone(), &named), ends, false, &named), path(&*open, ends, false, &spelt));
        assert_eq!((found.outcome, found.start, found.goal), (expected.outcome, expected.start, expected.goal));
        assert!((found.length - expected.length).abs() <= 0.06 * expected.length, "{found:?} {expected:?}");
        assert!(
            found.points.windows(2).all(|pair| spelt.obstacles().all(|shape| shape.clip(pair[0], pair[1]).is_none()))
        );
        bent += usize::from(found.points.len() > 2);
    }
    assert!(bent > 8, "{bent}");
}

#[test]
fn a_ship_speeds_up_cruises_brakes_and_jumps() {
    // Two runs of 2,000 each, with a stop in the middle of both.
    let node = |n: u32| PathNode {
        map: n / 5,
        position: GameVec(DVec3::X * f64::from(n % 5) * 1000.0),
        jumps: false,
        pause_ms: (n % 5 == 2).then_some(60_000),
    };
    let table = Timetable::new(&(0..10).map(node).collect::<Vec<_>>(), 20.0, 1.0).unwrap();
    assert_eq!((table.period_ms(), table.crossing_ms(0)), (360_000, 120_000));
    assert_eq!(table.calls().iter().map(|call| call.arrival_ms).collect::<Vec<_>>(), [60_000, 240_000]);
    for (time_ms, map, x, pause) in [
        (0, 0, 1000.0, 0),
        (50_000, 0, 1950.0, 0),
        (70_000, 0, 2000.0, 50_000),
        (130_000, 0, 2050.0, 0),
        (190_000, 1, 1200.0, 0),
    ] {
        let sailing = table.at(time_ms + 7 * 360_000);
        assert_eq!((sailing.map, sailing.position.0.x.round(), sailing.pause_remaining_ms), (map, x, pause));
        assert_eq!(sailing.yaw, std::f64::consts::PI);
    }
    assert!(Timetable::new(&(0..3).map(node).collect::<Vec<_>>(), 20.0, 1.0).is_none());
}
