//! `keep`: a Perfect World client set, 64 m square. A yard, and over it a ramp that climbs to a walkway.

use glam::uvec2;
use waypost_engine::grid::Joint;
use waypost_formats::movemap::write;

use super::File;

const WALKWAY_HEIGHT: f32 = 6.0;

pub(super) fn files() -> Vec<File> {
    let yard = |column: u32, row: u32| {
        let is_hall = (26..40).contains(&column) && (24..40).contains(&row);
        ((4..60).contains(&column) && (4..60).contains(&row) && !is_hall).then_some(0.0)
    };
    let upper = |column: u32, row: u32| match (column, row) {
        (10..14, 26..50) => Some((row - 26) as f32 / 24.0 * WALKWAY_HEIGHT),
        (10..54, 50..55) => Some(WALKWAY_HEIGHT),
        _ => None,
    };
    let foot_of_ramp = Joint { cell: uvec2(12, 26), layers: [0, 1] };
    super::in_folder("keep", write::client_set("r0_0-c0_0", 64, 64, &[&yard, &upper], &[foot_of_ramp]))
}
