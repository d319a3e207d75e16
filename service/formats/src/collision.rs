//! What the readers of collision files share.

use std::sync::Arc;

use waypost_engine::collision::{Collision, Damage, Deferred, Unknown};
use waypost_engine::geometry::Bounds;

use crate::ReadError;
use crate::folder::Folder;

/// Beyond every map, in height.
pub(crate) const SKY: f64 = 1e9;

/// A map's collision, and what its operator should know about it.
#[derive(Default)]
pub struct CollisionMap {
    /// Some of its files are read only when a query needs them.
    pub collision: Collision,
    /// Faults that fail no query.
    pub warnings: Vec<String>,
    /// The files that were found damaged at once. The queries that need them fail.
    pub damaged: Vec<ReadError>,
}

/// What a file holds.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Content {
    Solids,
    Liquids,
    Both,
}

impl CollisionMap {
    /// Notes a damaged file, which covers `region` in plan view.
    pub(crate) fn lose(&mut self, error: ReadError, content: Content, region: Bounds) {
        self.collision.add(Arc::new(Unknown {
            region: Bounds { min: region.min.with_y(-SKY), max: region.max.with_y(SKY) },
            has_solids: content != Content::Liquids,
            has_liquids: content != Content::Solids,
            damage: Arc::new(error.clone().into()),
        }));
        self.damaged.push(error);
    }
}

impl From<ReadError> for Damage {
    fn from(ReadError { file, cause, .. }: ReadError) -> Self {
        Self { file, cause }
    }
}

/// Gives `parse` the label and the bytes of a file that must exist.
pub(crate) fn read_file<T>(
    folder: &dyn Folder,
    name: &str,
    parse: impl FnOnce(&str, &[u8]) -> Result<T, ReadError>,
) -> Result<T, ReadError> {
    let file = folder.label(name);
    parse(&file, &folder.require(name).map_err(|error| ReadError::new(&file, error.cause))?)
}

/// As [`read_file`], once a query needs it.
pub(crate) fn defer<T>(
    folder: &Arc<dyn Folder>,
    name: &str,
    parse: impl Fn(&str, &[u8]) -> Result<T, ReadError> + Send + Sync + 'static,
) -> Deferred<T> {
    let (folder, file) = (folder.clone(), name.to_owned());
    Deferred::new(move || Ok(read_file(&*folder, &file, &parse)?)).named(name.to_owned())
}
