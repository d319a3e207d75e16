//! C++ Recast, through `peers/recast.cpp`.
#![allow(unsafe_code)]

use waypost_engine::bake::{Settings, Triangles};
use waypost_engine::mesh::Tile;
use waypost_formats::navmesh;

unsafe extern "C" {
    fn recast_bake(
        vertices: *const [f32; 3],
        vertex_count: i32,
        triangles: *const [u32; 3],
        triangle_count: i32,
        settings: &[f64; 6],
    ) -> f64;
    fn recast_add_tree(tile: *const u8, size: i32, settings: &[f64; 6], out: *mut u8, room: i32) -> i32;
}

/// A model in Recast's own types, so that converting it is not timed.
pub struct Model {
    vertices: Vec<[f32; 3]>,
    triangles: Vec<[u32; 3]>,
}

impl Model {
    pub fn new(model: &Triangles) -> Self {
        let vertices = model.vertices().iter().map(|vertex| vertex.as_vec3().to_array()).collect();
        Self { vertices, triangles: model.triangles().to_vec() }
    }

    /// Bakes it as one tile, and returns the area of the mesh.
    pub fn bake(&self, settings: &Settings) -> f64 {
        let settings = fields(settings);
        let Self { vertices, triangles } = self;
        // SAFETY: the counts are those of the arrays, and `Triangles` has checked that every index is in range.
        unsafe {
            recast_bake(vertices.as_ptr(), vertices.len() as i32, triangles.as_ptr(), triangles.len() as i32, &settings)
        }
    }
}

/// `tile` in Detour's format, with the tree that makes its snaps fast and that our own writer leaves out.
pub fn detour_tile(tile: &Tile, settings: &Settings) -> Vec<u8> {
    let plain = navmesh::write::tile(tile, settings.agent());
    let mut out = vec![0; 2 * plain.len()];
    // SAFETY: the tile is undamaged, and both sizes are those of the buffers.
    let size = unsafe {
        recast_add_tree(plain.as_ptr(), plain.len() as i32, &fields(settings), out.as_mut_ptr(), out.len() as i32)
    };
    assert!(size > 0, "Detour rebuilds the tile");
    out.truncate(size as usize);
    out
}

fn fields(settings: &Settings) -> [f64; 6] {
    let Settings { cell_size, cell_height, agent_height, agent_radius, agent_climb, max_slope_degrees } = *settings;
    [cell_size, cell_height, agent_height, agent_radius, agent_climb, max_slope_degrees]
}
