//! Which `.cfg` files to read, and where their names put them.

use glam::{DVec2, UVec2, uvec2};
use rustc_hash::FxHashSet;

use super::{ClientSetOptions, TILE};
use crate::ReadError;
use crate::movemap::terrain::Tiling;

/// The sets of one map. There is at least one.
pub(super) struct Layout {
    pub(super) tiling: Tiling,
    pub(super) placed: Vec<Placed>,
}

/// A `.cfg` and the tiles that it covers, ends included, with rows counted from the south.
pub(super) struct Placed {
    pub(super) file: String,
    pub(super) min: UVec2,
    max: UVec2,
}

impl Placed {
    pub(super) fn covers(&self, tile: UVec2) -> bool {
        tile.cmpge(self.min).all() && tile.cmple(self.max).all()
    }

    fn holds(&self, other: &Self) -> bool {
        self.covers(other.min) && self.covers(other.max)
    }
}

impl Layout {
    pub(super) fn of(
        names: &[String],
        options: &ClientSetOptions,
        warnings: &mut Vec<String>,
    ) -> Result<Self, ReadError> {
        let mut files = files(names, &options.route_files);
        let first_file = files.first().cloned().ok_or_else(|| ReadError::new("movemap", "it holds no .cfg file"))?;
        let present: FxHashSet<_> = names.iter().map(|name| name.to_lowercase()).collect();
        for absent in files.extract_if(.., |file| !present.contains(&file.to_lowercase())) {
            warnings.push(format!("{absent} is left out: it is listed, but the file is missing"));
        }
        let first_file = files.first().cloned().ok_or_else(|| ReadError::new(&first_file, "the file is missing"))?;
        let mut named: Vec<_> = files.iter().map(|file| tile_range(file)).collect();
        // A lone set needs no name to say where it goes.
        if let [range @ None] = &mut named[..] {
            let (rows, columns) = options.tiles.unwrap_or((1, 1));
            *range = Some((UVec2::ZERO, uvec2(columns, rows).saturating_sub(UVec2::ONE)));
        }

        let (first, count) = match options.tiles {
            Some((rows, columns)) => (UVec2::ZERO, uvec2(columns, rows)),
            None => {
                let all = named.iter().flatten().copied().reduce(|all, one| (all.0.min(one.0), all.1.max(one.1)));
                let (min, max) = all.unwrap_or_default();
                (min, max - min + 1)
            }
        };
        if !(1..=Tiling::MAX_TILES).contains(&count.as_u64vec2().element_product()) {
            let cause = format!("a map has 1 to {} tiles, not {} x {}", Tiling::MAX_TILES, count.y, count.x);
            return Err(ReadError::new(&first_file, cause));
        }

        let unplaceable = format!("the name is not rA_B-cP_Q within {} rows and {} columns", count.y, count.x);
        let mut placed: Vec<Placed> = Vec::new();
        for (file, range) in files.into_iter().zip(named) {
            let range = range.map(|(min, max)| (min - first, max - first)).filter(|(_, max)| max.cmplt(count).all());
            let Some((north_west, south_east)) = range else {
                warnings.push(format!("{file} is left out: {unplaceable}"));
                continue;
            };
            let min = uvec2(north_west.x, count.y - 1 - south_east.y);
            let new = Placed { file, min, max: uvec2(south_east.x, count.y - 1 - north_west.y) };
            let mut leave_out = |inner: &Placed, outer: &Placed| {
                warnings.push(format!("{} is left out: {} covers all of it", inner.file, outer.file));
            };
            if let Some(outer) = placed.iter().find(|old| old.holds(&new)) {
                leave_out(&new, outer);
            } else {
                placed.extract_if(.., |old| new.holds(old)).for_each(|old| leave_out(&old, &new));
                placed.push(new);
            }
        }
        if placed.is_empty() {
            return Err(ReadError::new(&first_file, unplaceable));
        }
        Ok(Self { tiling: Tiling { count, size: DVec2::splat(TILE) }, placed })
    }
}

fn files(names: &[String], listed: &[String]) -> Vec<String> {
    let is_cfg = |name: &str| name.to_lowercase().ends_with(".cfg");
    let listed = listed.iter().filter(|name| !name.is_empty());
    let mut files: Vec<_> =
        listed.map(|name| format!("movemap/{name}{}", if is_cfg(name) { "" } else { ".cfg" })).collect();
    if files.is_empty() {
        let in_movemap =
            |name: &str| name.to_lowercase().strip_prefix("movemap/").is_some_and(|rest| !rest.contains('/'));
        files.extend(names.iter().filter(|name| is_cfg(name) && in_movemap(name)).cloned());
    }
    files
}

/// The north-west and south-east tiles of `rA_B-cP_Q...`, as columns and rows from the north-west.
fn tile_range(file: &str) -> Option<(UVec2, UVec2)> {
    let name = file.rsplit('/').next()?.to_lowercase();
    let mut rest = name.as_str();
    let mut number_after = |mark: &str| {
        let digits = rest.strip_prefix(mark)?;
        rest = digits.trim_start_matches(|letter: char| letter.is_ascii_digit());
        digits[..digits.len() - rest.len()].parse::<u16>().ok().map(u32::from)
    };
    let [north, south, west, east] = [number_after("r")?, number_after("_")?, number_after("-c")?, number_after("_")?];
    (north <= south && west <= east).then_some((uvec2(west, north), uvec2(east, south)))
}
