//! C++ Detour with 64-bit references, which a continent needs.
#![allow(unsafe_code)]

use std::ptr::null_mut;

use glam::Vec3;
use recastnavigation_sys::*;
use waypost_formats::folder::Folder;
use waypost_formats::navmesh::is_tile_of;

/// The most that Detour allows.
const NODES: i32 = 65_535;
const LONGEST_PATH: usize = 8192;
const MMTILE_HEADER: usize = 20;
/// Half the box in which an end is looked for.
const REACH: Vec3 = Vec3::new(2.0, 4.0, 2.0);

pub struct Detour {
    mesh: *mut dtNavMesh,
    query: *mut dtNavMeshQuery,
    filter: dtQueryFilter,
    corridor: Vec<dtPolyRef>,
    points: Vec<Vec3>,
}

impl Detour {
    /// Loads the tiles as a server does. Detour trusts them, so they must be undamaged, and have 64-bit links.
    pub fn load(folder: &dyn Folder, mmap: &str) -> Self {
        let parameters = folder.require(mmap).expect("the .mmap file");
        assert_eq!(parameters.len(), size_of::<dtNavMeshParams>());
        // SAFETY: the parameters have the right size, and each tile is copied into memory that Detour then owns.
        unsafe {
            let (mesh, query) = (dtAllocNavMesh(), dtAllocNavMeshQuery());
            assert_eq!((*mesh).init(&parameters.as_ptr().cast::<dtNavMeshParams>().read_unaligned()), DT_SUCCESS);
            for name in folder.names().iter().filter(|name| is_tile_of(mmap, name)) {
                let tile = &folder.require(name).expect("a tile")[MMTILE_HEADER..];
                let copy = dtAlloc(tile.len(), dtAllocHint_DT_ALLOC_PERM).cast::<u8>();
                copy.copy_from(tile.as_ptr(), tile.len());
                let flags = dtTileFlags_DT_TILE_FREE_DATA as i32;
                assert_eq!((*mesh).addTile(copy, tile.len() as i32, flags, 0, null_mut()), DT_SUCCESS);
            }
            assert_eq!((*query).init(mesh, NODES), DT_SUCCESS);
            let filter = dtQueryFilter::new();
            Self { mesh, query, filter, corridor: vec![0; LONGEST_PATH], points: vec![Vec3::ZERO; LONGEST_PATH] }
        }
    }

    /// Two snaps, the search and the straight path. `None` if the goal is not reached.
    pub fn path(&mut self, start: Vec3, goal: Vec3) -> Option<&[Vec3]> {
        let floats = |point: &Vec3| point.as_ref().as_ptr();
        let (mut length, mut count) = (0, 0);
        // SAFETY: the query is alive, a `Vec3` is three floats, and both buffers have the room that is stated.
        unsafe {
            let query = &mut *self.query;
            let [(first, from), (last, to)] = [start, goal].map(|end| {
                let (mut polygon, mut point) = (0, Vec3::ZERO);
                query.findNearestPoly(
                    floats(&end),
                    floats(&REACH),
                    &self.filter,
                    &mut polygon,
                    point.as_mut().as_mut_ptr(),
                );
                (polygon, point)
            });
            let (corridor, room) = (self.corridor.as_mut_ptr(), LONGEST_PATH as i32);
            query.findPath(first, last, floats(&from), floats(&to), &self.filter, corridor, &mut length, room);
            if length == 0 || self.corridor[length as usize - 1] != last {
                return None;
            }
            let points = self.points.as_mut_ptr().cast();
            query.findStraightPath(
                floats(&from),
                floats(&to),
                corridor,
                length,
                points,
                null_mut(),
                null_mut(),
                &mut count,
                room,
                0,
            );
        }
        Some(&self.points[..count as usize])
    }
}

impl Drop for Detour {
    fn drop(&mut self) {
        // SAFETY: both came from Detour's allocator, and are not used again.
        unsafe {
            dtFreeNavMeshQuery(self.query);
            dtFreeNavMesh(self.mesh);
        }
    }
}
