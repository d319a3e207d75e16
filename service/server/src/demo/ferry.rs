//! `Ferry.wmo.vmo`: a transport, 32 long in x and 12 wide, with its deck at z = 2. It has a rail, a mast and a
//! cabin, with stairs to the cabin's roof.

use glam::vec3;
use waypost_engine::bake::Triangles;
use waypost_formats::vmo;

use super::blocks::Blocks;

pub(super) fn file() -> Option<super::File> {
    let mut ferry = Blocks::default();
    ferry.add([-16.0, 0.0, -6.0], [16.0, 2.0, 6.0]);
    for side in [-6.0, 5.8] {
        // The rail has a gap for the gangway.
        ferry.add([-16.0, 2.0, side], [2.0, 3.0, side + 0.2]);
        ferry.add([6.0, 2.0, side], [16.0, 3.0, side + 0.2]);
    }
    for end in [-16.0, 15.8] {
        ferry.add([end, 2.0, -6.0], [end + 0.2, 3.0, 6.0]);
    }
    ferry.add([8.5, 2.0, -0.5], [9.5, 12.0, 0.5]);
    ferry.add([-7.0, 2.0, -3.0], [-1.0, 4.5, 3.0]);
    ferry.add_stairs([-13.0, 2.0, -1.5], [-7.0, 4.5, 1.5]);

    // A quarter turn, since the engine's z is the game's x.
    let vertices: Vec<_> =
        ferry.quads().flatten().map(|corner| vec3(-corner.z, corner.y, corner.x).as_dvec3()).collect();
    let quads = (0..vertices.len() as u32).step_by(4);
    let triangles = quads.flat_map(|first| [[first, first + 1, first + 2], [first, first + 2, first + 3]]).collect();
    Some(("Ferry.wmo.vmo".to_owned(), vmo::write(&Triangles::new(vertices, triangles).ok()?)))
}
