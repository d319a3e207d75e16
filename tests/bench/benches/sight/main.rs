//! Sight lines beside `parry3d`'s ray casts on the same triangles, with every answer compared.
//!
//! Its triangles are those of the placed models and the terrain, flattened into one mesh.

use glam::{DVec3, dvec3};
use parry3d::math::Vector;
use parry3d::query::{Ray, RayCast};
use parry3d::shape::TriMesh;
use waypost_bench::maps::zone_collision;
use waypost_bench::{at_least, at_most, geometric_mean, mean_micros, table, wanted};
use waypost_engine::budget::Budget;
use waypost_engine::collision::Ignore;
use waypost_engine::frame::{Frame, GameVec};

const MAPS: [&str; 5] = ["0", "389", "gfaydark", "najena", "poknowledge"];
const PASSES: usize = 50;
/// Hits that are further apart than this disagree.
const TOLERANCE: f64 = 0.02;

fn main() -> std::process::ExitCode {
    let ratios: Vec<_> = MAPS.into_iter().filter(|name| wanted(name)).map(measure).collect();
    at_least("times parry3d, geometric mean", geometric_mean(&ratios), 1.0);
    waypost_bench::exit_code()
}

fn lines(name: &str, frame: Frame) -> Vec<[DVec3; 2]> {
    let line = |row: &Vec<f64>| [0, 3].map(|at| frame.to_engine(GameVec(dvec3(row[at], row[at + 1], row[at + 2]))));
    table(&format!("collision/sight-{name}.tsv")).iter().map(line).collect()
}

fn vector(point: DVec3) -> Vector {
    point.as_vec3().to_array().into()
}

fn measure(name: &str) -> f64 {
    let ((collision, frame), budget) = (zone_collision(name), &mut Budget::unlimited());
    let lines = lines(name, frame);
    let mut corners = Vec::new();
    let keep = |solid| {
        if let waypost_engine::collision::Solid::Triangle(triangle) = solid {
            corners.extend(triangle.map(vector));
        }
        std::ops::ControlFlow::Continue(())
    };
    collision.solids(&collision.bounds(), budget, keep).expect("a sound map");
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
