//! Files of links, for the tests and the demo world.

use glam::Vec3;

use crate::binary::{floats, words};

/// A client table with no strings. Every record has the same number of fields.
pub fn dbc(records: &[Vec<u32>]) -> Vec<u8> {
    let fields = records.first().map_or(0, Vec::len) as u32;
    [b"WDBC".to_vec(), words([records.len() as u32, fields, 4 * fields, 1]), words(records.concat()), vec![0]].concat()
}

/// The records of `TaxiPathNode.dbc` for one path on one map. Each point has its pause in seconds, or 0.
pub fn path_nodes(path: u32, map: u32, points: &[(Vec3, u32)]) -> Vec<Vec<u32>> {
    let record = |(index, &(position, pause)): (u32, &(Vec3, u32))| {
        [
            &[100 * path + index, path, index, map][..],
            &position.to_array().map(f32::to_bits),
            &[2 * u32::from(pause > 0), pause],
        ]
        .concat()
    };
    (0..).zip(points).map(record).collect()
}

/// A `region.sev` with one safe area. Each box is a source tag, a centre, a target tag and a target.
pub fn regions(boxes: &[(u32, Vec3, u32, Vec3)]) -> Vec<u8> {
    let record = |&(source, center, target, arrival): &(u32, Vec3, u32, Vec3)| {
        [words([1, target, source, 0]), floats([center, Vec3::splat(3.0), arrival].iter().flat_map(Vec3::to_array))]
            .concat()
    };
    [words([5, 1, boxes.len() as u32, 0, 0, 1, 0, 0, 0])]
        .into_iter()
        .chain(boxes.iter().map(record))
        .flatten()
        .collect()
}
