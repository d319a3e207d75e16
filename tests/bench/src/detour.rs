//! C++ Detour, as the peer for mesh queries.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::ptr::NonNull;

use glam::Vec3;

const MOST_POINTS: usize = 8192;

unsafe extern "C" {
    fn detour_new(tiles: *const *const u8, sizes: *const c_int, count: c_int) -> *mut c_void;
    fn detour_free(peer: *mut c_void);
    fn detour_set_cost(peer: *mut c_void, area: c_int, cost: f32);
    fn detour_path(
        peer: *mut c_void,
        start: &Vec3,
        goal: &Vec3,
        reach: &Vec3,
        crossings: bool,
        points: *mut Vec3,
        room: c_int,
    ) -> c_int;
}

/// A mesh in Detour, with a query object that has as many nodes as Detour allows.
pub struct Detour {
    peer: NonNull<c_void>,
    points: Vec<Vec3>,
    /// Whether paths get a point at every polygon crossing, and not at corners alone.
    pub crossings: bool,
}

impl Detour {
    /// Takes version 7 tiles with links of either width. Detour trusts them, so they must be undamaged.
    pub fn from_tiles(tiles: &[Vec<u8>]) -> Self {
        let starts: Vec<*const u8> = tiles.iter().map(Vec::as_ptr).collect();
        let sizes: Vec<c_int> = tiles.iter().map(|tile| tile.len() as c_int).collect();
        // SAFETY: both arrays have an entry for each tile, and the tiles are copied.
        let peer = unsafe { detour_new(starts.as_ptr(), sizes.as_ptr(), tiles.len() as c_int) };
        let peer = NonNull::new(peer).expect("Detour accepts the tiles");
        Self { peer, points: vec![Vec3::ZERO; MOST_POINTS], crossings: false }
    }

    /// Sets the cost of one of the 64 areas. Each starts at 1.
    pub fn set_cost(&mut self, area: usize, cost: f32) {
        assert!(area < 64);
        // SAFETY: the peer is alive and the area is in range.
        unsafe { detour_set_cost(self.peer.as_ptr(), area as c_int, cost) }
    }

    /// Snaps both ends within the half extents `reach`, searches and straightens. `None` if the goal is not reached.
    pub fn path(&mut self, start: Vec3, goal: Vec3, reach: Vec3) -> Option<&[Vec3]> {
        let (peer, points) = (self.peer.as_ptr(), self.points.as_mut_ptr());
        // SAFETY: the peer is alive, a `Vec3` is three floats, and there is room for that many points.
        let count = unsafe { detour_path(peer, &start, &goal, &reach, self.crossings, points, MOST_POINTS as c_int) };
        (count > 0).then(|| &self.points[..count as usize])
    }
}

impl Drop for Detour {
    fn drop(&mut self) {
        // SAFETY: the peer came from `detour_new` and is not used again.
        unsafe { detour_free(self.peer.as_ptr()) }
    }
}
