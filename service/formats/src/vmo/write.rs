//! Models for tests and the demo world.

use waypost_engine::bake::Triangles;
use waypost_engine::frame::Frame;

use super::{BOX_SIZE, GROUP_HEAD_SIZE, RECORD_SIZE};
use crate::binary::words;

/// A file of one group that [`read`](super::read) turns back into `model`, whatever it is named. Its boxes and
/// search trees are empty, so it is no use to a game server.
pub fn write(model: &Triangles) -> Vec<u8> {
    let points = model.vertices().iter().map(|&vertex| Frame::ZUp.to_game(vertex).0.as_vec3());
    let points: Vec<_> = points.map(|point| point.to_array().map(f32::to_bits)).collect();
    let header_size = 8;
    let flags = 0;
    let root_id = 1;
    let groups = 1;
    let liquid_size = 0;
    [
        b"VMAP_4.E".to_vec(),
        tagged(b"WMOD", &[header_size, flags, root_id]),
        tagged(b"GMOD", &[groups]),
        vec![0; GROUP_HEAD_SIZE],
        chunk(b"VERT", &points),
        chunk(b"TRIM", model.triangles()),
        empty_tree(b"MBIH"),
        tagged(b"LIQU", &[liquid_size]),
        empty_tree(b"GBIH"),
    ]
    .concat()
}

pub(crate) fn tagged(tag: &[u8; 4], values: &[u32]) -> Vec<u8> {
    [tag.to_vec(), words(values.iter().copied())].concat()
}

pub(crate) fn chunk(tag: &[u8; 4], records: &[[u32; 3]]) -> Vec<u8> {
    let size = 4 + RECORD_SIZE * records.len();
    tagged(tag, &[&[size as u32, records.len() as u32], records.as_flattened()].concat())
}

pub(crate) fn empty_tree(tag: &[u8; 4]) -> Vec<u8> {
    tagged(tag, &[0; BOX_SIZE / 4 + 2])
}
