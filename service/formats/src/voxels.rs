//! `.3dmap` voxel maps: a line `voxel X Y Z` with the size, then a line `x y z` for each solid voxel.
//!
//! Under the header `rev_voxel X Y Z`, the lines list the free voxels instead.

use glam::U64Vec3;
use waypost_engine::voxel::VoxelGrid;

use crate::{ReadError, text};

/// Reads a voxel map. Any bad line fails the file, since a missing solid would let paths through a wall.
pub fn read(file: &str, bytes: &[u8]) -> Result<VoxelGrid, ReadError> {
    text::refuse_unmarked_utf16(file, bytes)?;
    let text = text::decode_lossy(bytes);
    let mut lines = content(&text);
    let (number, first) = lines.next().ok_or_else(|| ReadError::new(file, "it is empty"))?;
    let fault = |cause: &dyn std::fmt::Display| ReadError::at_line(file, number, cause);
    let (lists_solids, size) = header(first)
        .and_then(|(lists_solids, rest)| Some((lists_solids, triple(rest)?)))
        .ok_or_else(|| fault(&"expected `voxel X Y Z`, with three whole numbers"))?;
    let mut grid = VoxelGrid::new(size.to_array()).map_err(|error| fault(&error))?;
    if !lists_solids {
        grid.fill();
    }
    for (number, line) in lines {
        let voxel = triple(line)
            .ok_or_else(|| ReadError::at_line(file, number, "expected `x y z`: three whole numbers, counted from 0"))?;
        if voxel.cmpge(size).any() {
            return Err(ReadError::at_line(file, number, format!("voxel {voxel} is outside the map's size of {size}")));
        }
        grid.set(voxel.as_uvec3(), lists_solids);
    }
    Ok(grid)
}

/// The lines that are not blank, with their numbers.
fn content(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text::lines(text).map(|(number, line)| (number, line.trim_end_matches('\x1a').trim()));
    lines.filter(|(_, line)| !line.is_empty())
}

/// Whether the lines after this header list solid voxels, and what follows its keyword.
fn header(line: &str) -> Option<(bool, &str)> {
    let (keyword, rest) = line.split_at(line.find(|letter: char| letter.is_ascii_digit() || letter == '-')?);
    let words = keyword.split(|letter: char| letter.is_whitespace() || letter == '_');
    match words.collect::<String>().to_ascii_lowercase().as_str() {
        "voxel" => Some((true, rest)),
        "revvoxel" => Some((false, rest)),
        _ => None,
    }
}

fn triple(text: &str) -> Option<U64Vec3> {
    let mut numbers = text.split_whitespace().map(|word| word.parse().ok());
    let triple = U64Vec3::new(numbers.next()??, numbers.next()??, numbers.next()??);
    numbers.next().is_none().then_some(triple)
}

#[cfg(test)]
mod tests {
    use glam::uvec3;
    use rand::RngExt;

    use super::*;
    use crate::testing::utf16;

    const MAP: &str = "voxel 4 3 2\n0 0 0\n3 2 1\n1 2 0\n";

    fn solids(grid: &VoxelGrid) -> Vec<[u32; 3]> {
        let all = (0..24).map(|index| uvec3(index % 4, index / 4 % 3, index / 12));
        all.filter(|&voxel| grid.is_solid(voxel)).map(Into::into).collect()
    }

    #[test]
    fn listed_voxels_are_solid_however_the_file_was_saved() {
        let texts = [
            MAP.to_owned(),
            MAP.replace('\n', "\r\n"),
            MAP.replace(' ', "\t").to_uppercase(),
            MAP.trim_end().to_owned(),
            format!("\u{feff}\n{MAP} \n\n\x1a"),
        ];
        for bytes in texts.map(String::into_bytes).into_iter().chain([utf16(MAP)]) {
            let grid = read("a.3dmap", &bytes).unwrap();
            assert_eq!((grid.size(), solids(&grid)), (uvec3(4, 3, 2), vec![[0, 0, 0], [1, 2, 0], [3, 2, 1]]));
        }
    }

    #[test]
    fn a_reversed_map_lists_its_free_voxels() {
        for prefix in ["rev_", "rev "] {
            let grid = read("a.3dmap", format!("{prefix}{MAP}").as_bytes()).unwrap();
            assert_eq!(solids(&grid).len(), 21);
            assert!(!grid.is_solid(uvec3(3, 2, 1)));
        }
    }

    #[test]
    fn other_files_are_refused() {
        for head in ["", "version 1\nA.3dmap\n", "type octile\nheight 4\n", "voxels are 3D pixels", "1 2 3"] {
            assert!(read("a.3dmap", head.as_bytes()).is_err(), "{head}");
        }
    }

    #[test]
    fn each_fault_names_its_line_and_cause() {
        for (text, expected) in [
            ("\n", "a.3dmap: it is empty"),
            ("voxel 4 3\n", "line 1: expected `voxel X Y Z`"),
            ("voxel -4 3 2\n", "line 1: expected `voxel X Y Z`"),
            ("voxel 4 0 2\n", "line 1: there are no voxels"),
            ("voxel 100000 100000 100000\n", "line 1: 100000 x 100000 x 100000 voxels is over the limit"),
            ("voxel 4294967296 4294967296 1\n", "over the limit"),
            ("voxel 4 3 2\n\n1 1\n", "line 3: expected `x y z`"),
            ("voxel 4 3 2\n1 1 1 1\n", "line 2: expected `x y z`"),
            ("voxel 4 3 2\n1 -1 1\n", "line 2: expected `x y z`"),
            ("voxel 4 3 2\n1 3 1\n", "line 2: voxel [1, 3, 1] is outside the map's size of [4, 3, 2]"),
        ] {
            let error = read("a.3dmap", text.as_bytes()).unwrap_err().to_string();
            assert!(error.contains(expected), "{error}");
        }
    }

    #[test]
    fn a_damaged_file_is_refused_or_gains_no_solids() {
        let mut rng = waypost_engine::random::seeded(6);
        let mut refused = 0;
        for _ in 0..2000 {
            let mut bytes = MAP.as_bytes().to_vec();
            bytes[rng.random_range(0..MAP.len())] ^= 1 << rng.random_range(0..8);
            bytes.truncate(rng.random_range(MAP.len() / 2..MAP.len() * 2));
            match read("a.3dmap", &bytes) {
                Ok(grid) => assert!(solids(&grid).len() <= 3),
                Err(_) => refused += 1,
            }
        }
        assert!(refused > 1000);
    }
}
