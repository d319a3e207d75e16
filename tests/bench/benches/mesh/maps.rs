//! Real maps, with both sides given the same seeded pairs of points.

use glam::{DVec3, Vec3};
use waypost_bench::detour::Detour;
use waypost_bench::maps::mmap_tiles;
use waypost_bench::{at_least, at_most, data, geometric_mean, mean_micros, read, timed, wanted};
use waypost_engine::budget::Budget;
use waypost_engine::mesh::Mesh;
use waypost_engine::query::PathOutcome;
use waypost_engine::random::seeded;
use waypost_engine::space::{Filter, Region, Space, Surface};
use waypost_formats::navmesh;
use waypost_test_support::read_folder;

use crate::{path, plan_length};

/// The maps whose speed is averaged.
const ZONES: [&str; 4] = ["runnyeye", "poknowledge", "gfaydark", "dreadlands"];
pub const SMALL: &str = "all_tiles_navmesh";
const OTHERS: [&str; 5] = [SMALL, "misty", "najena", "000", "389"];
/// EQEmu's default cost for each area.
const EQEMU_COSTS: [f32; 11] = [1.0, 3.0, 5.0, 1.0, 1.0, 2.0, 2.0, 4.0, 1.0, 0.1, 0.1];
/// Each side keeps its best.
const PASSES: usize = 3;
const PAIRS: usize = 400;
const UNREACHABLE_PAIRS: usize = 40;

pub struct Map {
    pub mesh: Mesh,
    pub detour: Detour,
    is_eqemu: bool,
    load_seconds: f64,
}

impl Map {
    pub fn load(name: &str) -> Self {
        let is_eqemu = data(&format!("eqemu/nav/{name}.nav")).exists();
        let ((loaded, time), tiles) = if name.parse::<u32>().is_ok() {
            let (folder, mmap) = (read_folder(&data("wow/mmaps"), |_| true), format!("{name}.mmap"));
            (timed(|| navmesh::read_mmap(&folder, &mmap, None, None)), mmap_tiles(name))
        } else {
            let bytes = read(&if is_eqemu { format!("eqemu/nav/{name}.nav") } else { format!("recast/{name}.bin") });
            let reader = if is_eqemu {
                |file: &str, bytes: &[u8]| navmesh::read_nav(file, bytes, None)
            } else {
                navmesh::read_mset
            };
            (timed(|| reader(name, &bytes)), waypost_test_support::detour_tiles(&bytes))
        };
        let (mesh, detour) = (loaded.unwrap().mesh, Detour::from_tiles(&tiles));
        Self { mesh, detour, is_eqemu, load_seconds: time.as_secs_f64() }
    }

    /// The plan length of Detour's path.
    pub fn detour_length(&mut self, [start, goal]: [DVec3; 2]) -> Option<f64> {
        let points = self.detour_path([start, goal])?;
        Some(plan_length(points.iter().map(|point| point.as_dvec3())))
    }

    fn detour_path(&mut self, [start, goal]: [DVec3; 2]) -> Option<&[Vec3]> {
        // Narrow, which suits Detour. Without a tree it misses ground far above a polygon's corners, so EQEmu's
        // server looks a long way up and down.
        self.detour.path(start.as_vec3(), goal.as_vec3(), Vec3::new(2.0, if self.is_eqemu { 100.0 } else { 4.0 }, 2.0))
    }

    /// Pairs drawn evenly by area, for which both sides find a path or neither does.
    pub fn pairs(&mut self, count: usize, reachable: bool) -> Vec<[DVec3; 2]> {
        let (filter, mut rng, mut budget) = (Filter::default(), seeded(1), Budget::unlimited());
        let mut sampler =
            self.mesh.sampler(&Region { ring: None, reachable_from: None }, &filter, &mut budget).unwrap();
        let mut draw = || sampler.draw(&mut rng, &mut budget).unwrap().unwrap().as_vec3().as_dvec3();
        let wanted = if reachable { PathOutcome::Complete } else { PathOutcome::Unreachable };
        let drawn = (0..1000 * count).map(|_| [draw(), draw()]);
        let mut pairs: Vec<_> =
            drawn.filter(|&pair| path(&self.mesh, pair, &filter).0.outcome == wanted).take(count).collect();
        drop(sampler);
        let drawn = pairs.len();
        pairs.retain(|&pair| self.detour_path(pair).is_some() == reachable);
        println!("  {} of {drawn} {wanted:?} pairs are left out, since Detour disagrees", drawn - pairs.len());
        pairs
    }

    /// How many times faster than Detour the pairs are answered.
    fn race(&mut self, what: &str, pairs: &[[DVec3; 2]], filter: &Filter) -> f64 {
        let ours = mean_micros(pairs, PASSES, |&pair| path(&self.mesh, pair, filter));
        let theirs = mean_micros(pairs, PASSES, |&pair| self.detour_path(pair).map(<[Vec3]>::len));
        let expansions = pairs.iter().map(|&pair| path(&self.mesh, pair, filter).1).sum::<u64>() / pairs.len() as u64;
        let speed = theirs / ours;
        println!("  {what:<22} {ours:>8.2} us, Detour {theirs:>8.2} us, {speed:>7.1} times; {expansions} expansions");
        speed
    }

    /// Our total length over Detour's.
    fn compare_lengths(&mut self, pairs: &[[DVec3; 2]], filter: &Filter) -> f64 {
        let (mut ours, mut theirs, mut ratios) = (0.0, 0.0, Vec::new());
        for &pair in pairs {
            let own = plan_length(path(&self.mesh, pair, filter).0.points.into_iter());
            let other = self.detour_length(pair).unwrap();
            (ours, theirs) = (ours + own, theirs + other);
            ratios.push(own / other);
        }
        let (worst, long) = (ratios.iter().copied().fold(0.0, f64::max), ratios.iter().filter(|&&r| r > 1.05).count());
        println!(
            "  length over Detour's   {:>8.4}; worst {worst:.3}; {long} of {} over 1.05",
            ours / theirs,
            pairs.len()
        );
        ours / theirs
    }
}

struct Figures {
    name: &'static str,
    speed: f64,
    speed_with_own_costs: f64,
    speed_when_unreachable: f64,
    length: f64,
    first_answer_seconds: f64,
    index_seconds: f64,
}

fn measure(name: &'static str) -> Figures {
    let (mut map, own_costs, mut unit_costs) = (Map::load(name), Filter::default(), Filter::default());
    Surface::ALL.into_iter().for_each(|surface| unit_costs.set_cost(surface, 1.0));
    let example = map.mesh.example().unwrap().into();
    let first_answer_seconds = map.load_seconds + timed(|| path(&map.mesh, example, &own_costs)).1.as_secs_f64();
    println!("{name}: {} polygons, first answer after {first_answer_seconds:.3} s", map.mesh.polygon_count());

    let (pairs, apart) = (map.pairs(PAIRS, true), map.pairs(UNREACHABLE_PAIRS, false));
    map.race("before the index", &pairs[..pairs.len() / 4], &unit_costs);
    let index_seconds = timed(|| map.mesh.build_index(usize::MAX, &mut Budget::unlimited())).1.as_secs_f64();
    println!("  indexed in {index_seconds:.3} s; {:.1} MB", map.mesh.memory_bytes() as f64 / 1e6);
    let speed = map.race("costs of 1", &pairs, &unit_costs);
    let length = map.compare_lengths(&pairs, &unit_costs);
    let speed_when_unreachable = map.race("another component", &apart, &unit_costs);
    let mut speed_with_own_costs = speed;
    if map.is_eqemu {
        EQEMU_COSTS.into_iter().enumerate().for_each(|(area, cost)| map.detour.set_cost(area, cost));
        speed_with_own_costs = map.race("EQEmu's costs", &pairs, &own_costs);
    }
    Figures { name, speed, speed_with_own_costs, speed_when_unreachable, length, first_answer_seconds, index_seconds }
}

pub fn run() {
    let all: Vec<Figures> = ZONES.into_iter().chain(OTHERS).filter(|name| wanted(name)).map(measure).collect();
    let zones: Vec<&Figures> = all.iter().filter(|figures| ZONES.contains(&figures.name)).collect();
    if zones.len() == ZONES.len() {
        let mean = |figure: fn(&Figures) -> f64| geometric_mean(&zones.iter().copied().map(figure).collect::<Vec<_>>());
        at_least("four zones, times Detour with costs of 1", mean(|zone| zone.speed), 5.0);
        at_least("four zones, times Detour with EQEmu's costs", mean(|zone| zone.speed_with_own_costs), 5.0);
        at_least("four zones, times Detour for another component", mean(|zone| zone.speed_when_unreachable), 50.0);
    }
    for figures in &all {
        at_most(&format!("{}, length over Detour's", figures.name), figures.length, 1.0);
        if figures.name == SMALL {
            at_least(&format!("{SMALL}, times Detour"), figures.speed, 1.0);
            at_least(&format!("{SMALL}, times Detour for another component"), figures.speed_when_unreachable, 50.0);
        }
        if figures.name == "dreadlands" {
            at_most("dreadlands, seconds to the first answer", figures.first_answer_seconds, 0.5);
            at_most("dreadlands, seconds until indexed", figures.first_answer_seconds + figures.index_seconds, 5.0);
        }
    }
}
