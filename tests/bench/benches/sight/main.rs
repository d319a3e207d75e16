//! Sight lines beside `parry3d`'s ray casts on the same triangles, with every answer compared.
//!
//! Its triangles are those of the placed models and the terrain, flattened into one mesh.

use std::sync::Arc;

use glam::{DVec3, dvec3};
use parry3d::math::Vector;
use parry3d::query::{Ray, RayCast};
use parry3d::shape::TriMesh;
use waypost_bench::{at_least, at_most, data, geometric_mean, mean_micros, read, wanted};
use waypost_engine::budget::Budget;
use waypost_engine::collision::{Collision, Ignore};
use waypost_engine::frame::{Frame, GameVec};
use waypost_formats::folder::Folder;
use waypost_formats::{eqemu, vmap};
use waypost_test_support::read_folder;

const MAPS: [&str; 5] = ["0", "389", "gfaydark", "najena", "poknowledge"];
const PASSES: usize = 50;
/// Hits that are further apart than this disagree.
const TOLERANCE: f64 = 0.02;

fn main() -> std::process::ExitCode {
    let ratios: Vec<_> = MAPS.into_iter().filter(|name| wanted(name)).map(measure).collect();
    at_least("times parry3d, geometric mean", geometric_mean(&ratios), 1.0);
    waypost_bench::exit_code()
}

fn open(name: &str) -> (Collision, Frame) {
    if name.parse::<u32>().is_err() {
        let solids = eqemu::read_map(name, &read(&format!("eqemu/base/{name}.map")));
        return (eqemu::join(Some(solids), None).collision, Frame::ZUpMirrored);
    }
    let own = |folder: &str| -> Arc<dyn Folder> {
        Arc::new(read_folder(&data(folder), |file| file.starts_with(&format!("{name:0>3}"))))
    };
    let models = Arc::new(read_folder(&data("wow/vmaps"), |file| file.ends_with(".vmo")));
    let files = vmap::Files { terrain: own("wow/maps"), spawns: own("wow/vmaps"), models, library: Arc::default() };
    (vmap::read(&files, false).collision, Frame::ZUp)
}

fn lines(name: &str, frame: Frame) -> Vec<[DVec3; 2]> {
    let table = String::from_utf8(read(&format!("../cases/collision/sight-{name}.tsv"))).expect("the cases are text");
    let line = |row: &str| {
        let numbers: Vec<f64> = row.split('\t').take(6).map(|field| field.parse().expect("a number")).collect();
        [0, 3].map(|at| frame.to_engine(GameVec(dvec3(numbers[at], numbers[at + 1], numbers[at + 2]))))
    };
    table.lines().skip(1).map(line).collect()
}

fn vector(point: DVec3) -> Vector {
    point.as_vec3().to_array().into()
}

fn measure(name: &str) -> f64 {
    let ((collision, frame), budget) = (open(name), &mut Budget::unlimited());
    let lines = lines(name, frame);
    let mut corners = Vec::new();
    collision
        .triangles(&collision.bounds(), budget, |triangle| corners.extend(triangle.map(vector)))
        .expect("a sound map");
    let count = corners.len() as u32 / 3;
    let mesh =
        TriMesh::new(corners, (0..count).map(|n| [3 * n, 3 * n + 1, 3 * n + 2]).collect()).expect("it has triangles");

    let mut ours =
        |&[from, to]: &[DVec3; 2]| collision.first_hit(from, to, Ignore::default(), budget).expect("a sound map");
    let theirs = |&[from, to]: &[DVec3; 2]| {
        mesh.cast_local_ray_and_get_normal(&Ray::new(vector(from), vector(to - from)), 1.0, false)
    };
    let differs = |line: &&[DVec3; 2]| {
        let gap =
            ours(line).map_or(1.0, |hit| hit.fraction) - theirs(line).map_or(1.0, |hit| hit.time_of_impact.into());
        gap.abs() * line[0].distance(line[1]) > TOLERANCE
    };
    at_most(
        &format!("{name}: disagreements in {} lines", lines.len()),
        lines.iter().filter(differs).count() as f64,
        0.0,
    );
    let (our_time, their_time) = (mean_micros(&lines, PASSES, ours), mean_micros(&lines, PASSES, theirs));
    println!("       {name}: {count} triangles; {our_time:.2} us, parry3d {their_time:.2} us");
    at_least(&format!("{name}: times parry3d"), their_time / our_time, 1.0);
    their_time / our_time
}
