//! Models made of boxes.

use std::fmt::Write;

use glam::Vec3;

/// Indices into a box's corners, whose bits are x, y and z. Each face winds anticlockwise from outside.
const FACES: [[usize; 4]; 6] = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];

/// Y is up.
#[derive(Default)]
pub(super) struct Blocks(Vec<(Vec3, Vec3)>);

impl Blocks {
    pub(super) fn add(&mut self, low: [f32; 3], high: [f32; 3]) {
        self.0.push((low.into(), high.into()));
    }

    /// Solid steps of 0.25 that fill the box, rising along x.
    pub(super) fn add_stairs(&mut self, low: [f32; 3], high: [f32; 3]) {
        let steps = ((high[1] - low[1]) * 4.0).round();
        for step in 0..steps as u32 {
            let x = low[0] + (high[0] - low[0]) * step as f32 / steps;
            self.add([x, low[1], low[2]], [high[0], low[1] + (step + 1) as f32 / 4.0, high[2]]);
        }
    }

    pub(super) fn quads(&self) -> impl Iterator<Item = [Vec3; 4]> {
        self.0.iter().flat_map(|&(low, high)| {
            let corner = move |bits: usize| Vec3::select([bits & 1 > 0, bits & 2 > 0, bits & 4 > 0].into(), high, low);
            FACES.map(|face| face.map(corner))
        })
    }

    pub(super) fn to_obj(&self) -> Vec<u8> {
        let mut text = String::new();
        for quad in self.quads() {
            for Vec3 { x, y, z } in quad {
                let _ = writeln!(text, "v {x} {y} {z}");
            }
            text.push_str("f -4 -3 -2 -1\n");
        }
        text.into_bytes()
    }
}
