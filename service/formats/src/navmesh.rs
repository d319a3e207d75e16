//! Detour meshes as servers store them: mmaps, EQEmu `.nav` files and RecastDemo sets (MSET).
//!
//! All three wrap the same version 7 tile. Links and bounding-volume trees in the files are never used.

mod areas;
mod mmap;
mod sets;
#[cfg(test)]
mod tests;
mod tile;
pub mod write;

use std::collections::BTreeMap;

pub use areas::{Family, UnknownFamily};
use glam::{Vec2, Vec3Swizzles};
pub use mmap::{is_alternative_tile_of, is_tile_of, read_mmap, read_transport_tile};
pub use sets::{read_mset, read_nav, recognises_mset, recognises_nav};
use waypost_engine::collision::Collision;
use waypost_engine::mesh::{Mesh, MeshBuilder};

use self::areas::Scheme;
use self::tile::StoredTile;
use crate::ReadError;
use crate::binary::Cursor;

/// A mesh, and what its operator should know about it.
#[derive(Debug)]
pub struct NavMesh {
    /// In Detour's axes, which are the engine's.
    pub mesh: Mesh,
    /// Faults that do not stop it from being used.
    pub warnings: Vec<String>,
    /// The files of liquids that could not be read.
    pub damaged: Vec<ReadError>,
}

/// Where a set's tiles are meant to lie, in plan view.
#[derive(Clone, Copy, Debug)]
struct Tiling {
    origin: Vec2,
    size: Vec2,
}

impl Tiling {
    const SIZE: usize = 28;

    fn read(cursor: &mut Cursor) -> Result<Self, ReadError> {
        let origin = cursor.vec3("the origin")?.xz();
        let size = Vec2::new(cursor.f32("the tile width")?, cursor.f32("the tile depth")?);
        cursor.take(8, "the limits on tiles and polygons")?;
        if !(origin.is_finite() && size.is_finite() && size.min_element() > 0.0) {
            return Err(cursor.error(format_args!("damaged: the origin is {origin} and the tile size is {size}")));
        }
        Ok(Self { origin, size })
    }

    fn agrees_with(&self, stored: &StoredTile) -> bool {
        let place = Vec2::new(stored.tile.column as f32, stored.tile.row as f32);
        ((stored.center - self.origin) / self.size - (place + 0.5)).abs().max_element() <= 0.51
    }
}

/// Gathers a map's tiles into a mesh.
#[derive(Debug, Default)]
struct Assembly {
    tiling: Option<Tiling>,
    builder: Option<MeshBuilder>,
    /// The name of the tile in each column, row and layer.
    places: BTreeMap<[i32; 3], String>,
    misplaced: Vec<String>,
}

impl Assembly {
    fn new(tiling: Tiling) -> Self {
        Self { tiling: Some(tiling), ..Self::default() }
    }

    /// The errors name no file: the caller knows whether a tile is one.
    fn add(&mut self, name: &str, stored: StoredTile, scheme: Scheme) -> Result<(), String> {
        if let Some(other) = self.places.insert([stored.tile.column, stored.tile.row, stored.layer], name.to_owned()) {
            return Err(format!("it has the same place in the mesh as {other}"));
        }
        if self.tiling.is_some_and(|tiling| !tiling.agrees_with(&stored)) {
            self.misplaced.push(name.to_owned());
        }
        let builder = self.builder.take().map_or_else(|| MeshBuilder::new(stored.agent), Ok);
        let added = builder.and_then(|builder| self.builder.insert(builder).add(&stored.interpret(scheme)));
        added.map_err(|error| format!("damaged: {error}"))
    }

    fn finish(
        mut self,
        file: &str,
        mut warnings: Vec<String>,
        liquids: Option<&Collision>,
    ) -> Result<NavMesh, ReadError> {
        let marked = self.builder.as_mut().zip(liquids).map(|(builder, liquids)| builder.mark_liquids(liquids));
        let damaged: Vec<_> = marked.iter().flatten().map(|it| ReadError::new(&it.file, &it.cause)).collect();
        warnings
            .extend(damaged.iter().map(|error| format!("the ground of {} keeps the mesh's own surfaces", error.file)));
        let Some(mesh) = self.builder.map(MeshBuilder::finish).filter(|mesh| mesh.polygon_count() > 0) else {
            return Err(ReadError::new(file, "the mesh has no polygon that can be walked on"));
        };
        if let Some(first) = self.misplaced.first() {
            warnings.push(format!(
                "{file}: {} of {} tiles, such as {first}, are not where this file's origin puts them and may not join \
                 their neighbours; were they all generated together?",
                self.misplaced.len(),
                self.places.len(),
            ));
        }
        Ok(NavMesh { mesh, warnings, damaged })
    }
}
