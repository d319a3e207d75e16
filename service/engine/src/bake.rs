//! Triangles to a navigation mesh, by Recast's method. No other module knows the crate that does the work.

mod layout;
mod regions;
mod settings;
mod stages;
#[cfg(test)]
pub(crate) mod tests;
mod tile;
mod triangles;

use std::panic;

use self::layout::Layout;
pub use self::settings::{Settings, SettingsError};
pub use self::triangles::{Triangles, TrianglesError};
use crate::mesh::{Mesh, Tile};

/// Why there is no mesh. Each reads well after the name of the model.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum BakeError {
    /// A setting is out of range.
    #[error(transparent)]
    Settings(#[from] SettingsError),
    /// The model covers too many columns.
    #[error(
        "it is {width} by {depth} cells, over the limit of {limit} columns: raise cell_size",
        limit = layout::MAX_COLUMNS
    )]
    TooWide {
        /// Cells along X.
        width: u64,
        /// Cells along Z.
        depth: u64,
    },
    /// The model is this many cells high.
    #[error("it is {0} cells high, over the limit of {limit}: raise cell_height", limit = layout::MAX_LEVELS)]
    TooTall(u64),
    /// The model reaches this far from the origin, where an `f32` cannot tell its cells apart.
    #[error("it reaches {0:.0} from the origin, too far for cells of this size: move it, or use larger cells")]
    TooFar(f64),
    /// Baking would take too much time or memory, or overflow an index.
    #[error("it has too many overlapping surfaces for cells of this size: simplify it, or raise cell_size")]
    TooIntricate,
    /// No floor is level, wide and clear enough for the agent.
    #[error("it has no floor that the agent fits on: check its scale, which axis is up and which way its faces point")]
    NothingWalkable,
    /// The builder gave up.
    #[error("baking failed: {0}")]
    Failed(String),
}

/// The ground that the agent of `settings` can walk on. Only faces that point up are ground; all are obstacles.
pub fn bake(model: &Triangles, settings: &Settings) -> Result<Mesh, BakeError> {
    let tiles = bake_tiles(model, settings)?;
    Mesh::new(settings.agent(), &tiles).map_err(|error| BakeError::Failed(error.to_string()))
}

/// What [`bake`] makes its mesh from, for writing to a file.
pub fn bake_tiles(model: &Triangles, settings: &Settings) -> Result<Vec<Tile>, BakeError> {
    settings.check()?;
    let layout = Layout::new(model, settings)?;
    let tiles = guarded(|| {
        // One tile gives the fewest polygons, but on hills they may be too large to follow the ground.
        if layout.is_small() {
            match bake_each(model, &layout) {
                Ok(tiles) if !tiles.iter().any(tile::lacks_detail) => return Ok(tiles),
                Ok(_) | Err(BakeError::TooIntricate) => {}
                Err(error) => return Err(error),
            }
        }
        bake_each(model, &layout.tiled())
    })?;
    if tiles.is_empty() { Err(BakeError::NothingWalkable) } else { Ok(tiles) }
}

/// The tiles that have any ground.
fn bake_each(model: &Triangles, layout: &Layout) -> Result<Vec<Tile>, BakeError> {
    let mut tiles = Vec::new();
    for (place, triangles) in layout.share_out(model) {
        let origin = layout.field_origin(place);
        let corners =
            |&index: &u32| model.triangles()[index as usize].map(|vertex| model.vertices()[vertex as usize] - origin);
        if let Some((polygons, detail)) = stages::run(triangles.iter().map(corners), layout)? {
            tiles.push(tile::convert(&polygons, &detail, layout, place)?);
        }
    }
    Ok(tiles)
}

/// Turns a panic into an error. The builder indexes freely, and one odd model must not end the process.
fn guarded<T>(work: impl FnOnce() -> Result<T, BakeError> + panic::UnwindSafe) -> Result<T, BakeError> {
    panic::catch_unwind(work).unwrap_or_else(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Err(BakeError::Failed(message.unwrap_or("the builder panicked").to_owned()))
    })
}
