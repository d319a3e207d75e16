//! Collision and water maps, for tests. Points are in the server's axes.

use glam::{Vec3, Vec3Swizzles};

use super::WATER_MAGIC;
use super::solids::VERSION_2;
use crate::binary::{deflated, floats, words};

/// A `.map` of version 2 that has only triangles of its own.
pub fn map(triangles: &[[Vec3; 3]]) -> Vec<u8> {
    let count = 3 * triangles.len() as u32;
    let vertices = floats(triangles.as_flattened().iter().flat_map(Vec3::to_array));
    [VERSION_2.to_vec(), deflated(&[words([count, count, 0, 0, 0, 0, 0, 0, 0, 0]), vertices, words(0..count)].concat())]
        .concat()
}

/// A `.wtr` of version 2. Each box has its type, its centre and its half extents.
pub fn water(boxes: &[(u32, Vec3, Vec3)]) -> Vec<u8> {
    let record = |&(kind, center, extents): &(u32, Vec3, Vec3)| {
        [words([kind]), floats([center.yxz(), Vec3::ZERO, Vec3::ONE, extents.yxz()].iter().flat_map(Vec3::to_array))]
            .concat()
    };
    [WATER_MAGIC.to_vec(), words([2, boxes.len() as u32]), boxes.iter().flat_map(record).collect()].concat()
}
