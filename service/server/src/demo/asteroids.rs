//! `asteroids`: a voxel map, 64 a side. The largest rock is hollow, and sealed.

use std::fmt::Write;

use glam::{IVec3, ivec3};

const SIDE: i32 = 64;
/// The centre, the radius and the radius of the hollow.
const ROCKS: [(IVec3, i32, i32); 6] = [
    (ivec3(32, 32, 32), 12, 5),
    (ivec3(14, 20, 40), 7, 0),
    (ivec3(50, 42, 18), 8, 0),
    (ivec3(20, 48, 16), 6, 0),
    (ivec3(46, 14, 46), 7, 0),
    (ivec3(44, 50, 50), 5, 0),
];

pub(super) fn file() -> super::File {
    let mut text = format!("voxel {SIDE} {SIDE} {SIDE}\n");
    for voxel in (0..SIDE.pow(3)).map(|index| ivec3(index % SIDE, index / SIDE % SIDE, index / SIDE.pow(2))) {
        let is_in = |&(center, radius, hollow): &(IVec3, i32, i32)| {
            (hollow.pow(2)..radius.pow(2)).contains(&voxel.distance_squared(center))
        };
        if ROCKS.iter().any(is_in) {
            let _ = writeln!(text, "{} {} {}", voxel.x, voxel.y, voxel.z);
        }
    }
    ("asteroids.3dmap".to_owned(), text.into_bytes())
}
