//! A generated continent as large as a real one: rolling ground with trees, lakes and long mountain ranges, stored as
//! mmaps with 25 by 28 tiles.

use glam::{DVec3, IVec2, Vec3, ivec2};
use rand::RngExt;
use waypost_bench::{Memory, at_least, at_most, timed};
use waypost_engine::budget::Budget;
use waypost_engine::mesh::{Agent, AreaType, Corner, Mesh, Neighbour, Polygon, Side, Tile};
use waypost_engine::query::PathOutcome;
use waypost_engine::random::seeded;
use waypost_engine::space::{Filter, Snap, Space, Surface};
use waypost_formats::navmesh::{self, Family, write};
use waypost_test_support::MemoryFolder;

use crate::{EXPANSIONS, path};

const TILES: IVec2 = ivec2(25, 28);
const TILE_SIZE: f32 = 533.333_3;
/// Squares along a tile's edge. Each is one polygon, or an obstacle.
const SQUARES: i32 = 59;
const SQUARE_SIZE: f32 = TILE_SIZE / SQUARES as f32;
/// Squares from one mountain range to the next.
const ZONE: i32 = 236;
const AGENT: Agent = Agent { height: 1.6, radius: 0.533, climb: 1.067 };
const PAIRS: usize = 20;

/// A number from 0 to 1 that depends on the place and the purpose alone.
fn noise(place: IVec2, purpose: u64) -> f32 {
    let mixed = ((place.x as u64) << 36 ^ (place.y as u64) << 8 ^ purpose).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    seeded(mixed).random()
}

/// Ranges divide the land into zones. Two in three have a pass, so long routes wind and have dead ends to avoid.
fn is_mountain(square: IVec2) -> bool {
    let (zone, within) = (square / ZONE, square % ZONE);
    let blocks = |across: i32, along: i32, purpose: u64| {
        let pass = 10 + (noise(zone, purpose) * (ZONE - 20) as f32) as i32;
        across < 3 && ((along - pass).abs() > 5 || noise(zone, purpose + 1) > 0.67)
    };
    (zone.x > 0 && blocks(within.x, within.y, 10)) || (zone.y > 0 && blocks(within.y, within.x, 20))
}

fn area_type(square: IVec2) -> Option<AreaType> {
    let is_lake = noise(square / 16, 1) < 0.05;
    let is_open = !is_mountain(square) && noise(square, 2) > 0.15;
    is_open.then_some(AreaType::of(if is_lake { Surface::Water } else { Surface::Ground }))
}

fn vertex(place: IVec2) -> Vec3 {
    let jitter = |line: i32, purpose: u64| if line % SQUARES == 0 { 0.0 } else { 0.45 * (noise(place, purpose) - 0.5) };
    let x = (place.x as f32 + jitter(place.x, 3)) * SQUARE_SIZE - 6933.333;
    let z = (place.y as f32 + jitter(place.y, 4)) * SQUARE_SIZE - 16_000.0;
    Vec3::new(x, 30.0 * (x / 170.0).sin() * (z / 210.0).cos(), z)
}

fn tile(place: IVec2) -> Tile {
    let grid = |size: i32| (0..size * size).map(move |index| ivec2(index % size, index / size));
    let open: Vec<_> = grid(SQUARES).filter_map(|at| Some((at, area_type(place * SQUARES + at)?))).collect();
    let edges = [
        (ivec2(0, 0), IVec2::NEG_X, Side::LowX),
        (ivec2(0, 1), IVec2::Y, Side::HighZ),
        (ivec2(1, 1), IVec2::X, Side::HighX),
        (ivec2(1, 0), IVec2::NEG_Y, Side::LowZ),
    ];
    let polygon = |&(square, area_type): &(IVec2, AreaType)| {
        let corners = edges.map(|(offset, outward, side)| {
            let (corner, next) = (square + offset, square + outward);
            let neighbour = match open.binary_search_by_key(&(next.y, next.x), |(at, _)| (at.y, at.x)) {
                Ok(index) => Neighbour::Polygon(index as u32),
                Err(_) if next.min_element() < 0 || next.max_element() == SQUARES => Neighbour::Border(side),
                Err(_) => Neighbour::Wall,
            };
            Corner { vertex: (corner.y * (SQUARES + 1) + corner.x) as u32, neighbour }
        });
        Polygon { corners: corners.to_vec(), area_type: Some(area_type), detail: Vec::new() }
    };
    Tile {
        column: place.x,
        row: place.y,
        vertices: grid(SQUARES + 1).map(|at| vertex(place * SQUARES + at)).collect(),
        polygons: open.iter().map(polygon).collect(),
        connections: Vec::new(),
    }
}

fn files() -> MemoryFolder {
    let mut folder = MemoryFolder::default();
    folder.insert("001.mmap", write::mmap(&[tile(IVec2::ZERO)], TILE_SIZE));
    for place in (0..TILES.element_product()).map(|index| ivec2(index % TILES.x, index / TILES.x)) {
        let bytes = write::mmtile(&tile(place), AGENT, Family::AzerothCore);
        folder.insert(&format!("001{:02}{:02}.mmtile", place.y, place.x), bytes);
    }
    folder
}

/// Pairs on the mainland, from near one coast to near the opposite one.
fn end_to_end(mesh: &Mesh) -> Vec<[DVec3; 2]> {
    let (filter, mut rng, bounds) = (Filter::default(), seeded(1), mesh.bounds());
    let snap = Snap { radius: 1e5, height: 0.0, ignore_height: true };
    let locate = |point, from| mesh.snap(point, &snap, &filter, from, &mut Budget::unlimited()).unwrap();
    let mainland = locate(mesh.components()[0].inside, None);
    let pair = |index: usize| {
        [0.01, 0.99].map(|coast| {
            let along = rng.random_range(0.01..0.99);
            let share =
                if index.is_multiple_of(2) { DVec3::new(along, 0.5, coast) } else { DVec3::new(coast, 0.5, along) };
            locate(bounds.min + (bounds.max - bounds.min) * share, mainland).unwrap().point
        })
    };
    (0..PAIRS).map(pair).collect()
}

fn cross(mesh: &Mesh, pairs: &[[DVec3; 2]], when: &str, filter: &Filter) {
    let (paths, time) = timed(|| pairs.iter().map(|&pair| path(mesh, pair, filter)).collect::<Vec<_>>());
    let length = paths.iter().map(|(path, _)| path.length).sum::<f64>() / PAIRS as f64;
    println!("  {when}: {:.2} ms a path, {length:.0} units long", time.as_secs_f64() * 1e3 / PAIRS as f64);
    let complete = paths.iter().filter(|(path, _)| path.outcome == PathOutcome::Complete).count();
    let most = paths.iter().map(|&(_, expansions)| expansions).max().unwrap();
    at_least(&format!("continent {when}, share of paths complete"), complete as f64 / PAIRS as f64, 1.0);
    at_most(&format!("continent {when}, most expansions"), most as f64, EXPANSIONS as f64);
}

pub fn run() {
    let folder = files();
    let before = Memory::of(std::process::id()).resident;
    let (loaded, time) = timed(|| navmesh::read_mmap(&folder, "001.mmap", None));
    let mesh = loaded.unwrap().mesh;
    let (tiles, polygons) = (TILES.element_product(), mesh.polygon_count());
    println!("continent: {tiles} tiles, {polygons} polygons, loaded in {:.2} s", time.as_secs_f64());
    let (pairs, mut wet) = (end_to_end(&mesh), Filter::default());
    wet.set_cost(Surface::Water, 10.0);
    cross(&mesh, &pairs, "before the index", &Filter::default());
    let time = timed(|| mesh.build_index(usize::MAX, &mut Budget::unlimited())).1;
    let peak = Memory::of(std::process::id()).peak - before;
    println!("  indexed in {:.2} s; the process grew by {peak:.0} MB at most", time.as_secs_f64());
    cross(&mesh, &pairs, "indexed", &Filter::default());
    cross(&mesh, &pairs, "indexed, with costly water", &wet);
    at_most("continent, MiB held", mesh.memory_bytes() as f64 / f64::from(1 << 20), 2048.0);
}
