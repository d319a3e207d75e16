//! How much longer than the true shortest path ours and Detour's are, on the mesh built from nav_test.
//!
//! `polyanya` is exact in plan view. It is given the largest component, and pairs whose ends have only one floor.

use glam::{DVec3, Vec3Swizzles};
use polyanya::{Coords, Polygon, Vertex};
use waypost_engine::budget::Budget;
use waypost_engine::geometry::plan_distance;
use waypost_engine::mesh::Mesh;
use waypost_engine::space::{Filter, Space};

use crate::maps::{Map, SMALL};
use crate::{path, plan_length};

const PAIRS: usize = 2000;
/// Points this close in plan view, and in height, are one point.
const SAME_PLACE: f64 = 0.01;
const SAME_FLOOR: f64 = 1.8;

fn is_same(a: DVec3, b: DVec3) -> bool {
    plan_distance(a, b) < SAME_PLACE && (a.y - b.y).abs() < SAME_FLOOR
}

/// The largest component with shared vertices, and with each edge split where another polygon has a corner on it.
fn conforming(mesh: &Mesh) -> (Vec<DVec3>, Vec<Vec<u32>>) {
    let outlines: Vec<_> = mesh.outlines().filter(|outline| outline.component == 0).collect();
    let mut vertices: Vec<DVec3> = Vec::new();
    for &corner in outlines.iter().flat_map(|outline| &outline.corners) {
        if !vertices.iter().any(|&known| is_same(known, corner)) {
            vertices.push(corner);
        }
    }
    let on_edge = |(&from, &to): (&DVec3, &DVec3)| {
        let fraction = |vertex: DVec3| (vertex - from).xz().dot((to - from).xz()) / (to - from).xz().length_squared();
        let is_on =
            |vertex: DVec3| is_same(from.lerp(to, fraction(vertex).clamp(0.0, 1.0)), vertex) && !is_same(vertex, to);
        let mut found: Vec<u32> = (0..vertices.len() as u32).filter(|&index| is_on(vertices[index as usize])).collect();
        found.sort_by(|&a, &b| fraction(vertices[a as usize]).total_cmp(&fraction(vertices[b as usize])));
        found
    };
    // Reversed, since the oracle winds its polygons the other way.
    let ring = |corners: &[DVec3]| {
        let mut ring: Vec<u32> = corners.iter().zip(corners.iter().cycle().skip(1)).flat_map(on_edge).collect();
        ring.reverse();
        ring
    };
    let polygons = outlines.iter().map(|outline| ring(&outline.corners)).collect();
    (vertices, polygons)
}

fn oracle(mesh: &Mesh) -> polyanya::Mesh {
    let (places, polygons) = conforming(mesh);
    // A vertex lists the polygons round it in order, with a mark wherever there is a gap.
    let vertex = |(&place, index): (&DVec3, u32)| {
        let wedge = |(ring, polygon): (&Vec<u32>, u32)| {
            let at = ring.iter().position(|&corner| corner == index)?;
            Some((polygon, ring[(at + 1) % ring.len()], ring[(at + ring.len() - 1) % ring.len()]))
        };
        let mut wedges: Vec<_> = polygons.iter().zip(0..).filter_map(wedge).collect();
        let angle = |towards: u32| (places[towards as usize] - place).xz().to_angle();
        wedges.sort_by(|a, b| angle(a.1).total_cmp(&angle(b.1)));
        let pairs = wedges.iter().zip(wedges.iter().cycle().skip(1));
        let around = pairs.flat_map(|(wedge, next)| [Some(wedge.0), (wedge.2 != next.1).then_some(u32::MAX)]);
        Vertex::new(place.xz().as_vec2().to_array().into(), around.flatten().collect())
    };
    let vertices = places.iter().zip(0..).map(vertex).collect();
    polyanya::Mesh::new(vertices, polygons.iter().map(|ring| Polygon::new(ring.clone(), false)).collect()).unwrap()
}

fn report(whose: &str, lengths: &[(f64, f64)]) {
    let excess = |(length, shortest): (f64, f64)| 100.0 * (length / shortest - 1.0);
    let mean = excess(lengths.iter().fold((0.0, 0.0), |sum, pair| (sum.0 + pair.0, sum.1 + pair.1)));
    let [least, most] = [f64::min, f64::max].map(|pick| lengths.iter().copied().map(excess).reduce(pick).unwrap());
    println!("  {whose:<8} {mean:.3} % too long on average; from {least:.3} % to {most:.1} %");
}

pub fn run() {
    let mut map = Map::load(SMALL);
    map.mesh.build_index(usize::MAX, &mut Budget::unlimited()).unwrap();
    let (oracle, filter) = (oracle(&map.mesh), Filter::default());
    let (mut ours, mut detours) = (Vec::new(), Vec::new());
    for pair in map.pairs(PAIRS, true) {
        let mesh = &map.mesh;
        let is_plain = |end: DVec3| {
            let location = mesh.snap(end, &mesh.default_snap(), &filter, None, &mut Budget::unlimited()).unwrap();
            mesh.heights(end).len() == 1 && mesh.component_of(location.unwrap()) == 0
        };
        if pair.into_iter().all(is_plain) {
            let [start, goal] = pair.map(|end| Coords::on_mesh(end.xz().as_vec2().to_array().into()));
            let shortest = f64::from(oracle.path(start, goal).expect("the oracle finds a path").length);
            ours.push((plan_length(path(mesh, pair, &filter).0.points.into_iter()), shortest));
            detours.push((map.detour_length(pair).unwrap(), shortest));
        }
    }
    println!("nav_test: {} paths beside the true shortest", ours.len());
    report("Waypost", &ours);
    report("Detour", &detours);
}
