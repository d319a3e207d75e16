//! The collision of an EQEmu zone: its triangles in a `.map` file, and its liquids in a `.wtr` file.

mod solids;
#[cfg(test)]
mod tests;
mod water;
pub mod write;

use std::sync::Arc;

use glam::DVec3;
use waypost_engine::collision::Element;
use waypost_engine::geometry::Bounds;

pub use self::solids::{read_map, recognises_map};
pub use self::water::{WATER_MAGIC, read_water};
use crate::ReadError;
use crate::collision::{CollisionMap, Content, SKY};

/// What reading one of a zone's files gave, if it has that file.
pub type Part = Option<Result<Arc<dyn Element>, ReadError>>;

/// Joins a zone's two files. A damaged one fails the queries that need it.
pub fn join(solids: Part, liquids: Part) -> CollisionMap {
    let mut map = CollisionMap::default();
    for (part, content) in [(solids, Content::Solids), (liquids, Content::Liquids)] {
        match part {
            Some(Ok(element)) => map.collision.add(element),
            Some(Err(error)) => map.lose(error, content, Bounds::around([DVec3::ZERO]).grown(SKY)),
            None => {}
        }
    }
    map
}
