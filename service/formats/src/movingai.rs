//! The `.map` grids of the Moving AI benchmarks.

use waypost_engine::grid::{Bitmap, Grid};

use crate::{ReadError, text};

/// Whether a file that begins with `head` is such a grid. Emulators keep unrelated files of the same extension.
pub fn recognises(head: &[u8]) -> bool {
    let head = text::head(head);
    let mut words = head.split_whitespace();
    ["type", "octile"].iter().all(|expected| words.next().is_some_and(|word| word.eq_ignore_ascii_case(expected)))
}

/// Reads a grid in which column c of row r has its centre at (c + 0.5, 0, r + 0.5).
pub fn read(file: &str, bytes: &[u8]) -> Result<Grid, ReadError> {
    text::refuse_unmarked_utf16(file, bytes)?;
    let text = text::decode_lossy(bytes);
    let mut lines = text::lines(&text).map(|(number, line)| (number, line.trim())).filter(|(_, line)| !line.is_empty());
    let (width, height) = read_header(file, &mut lines)?;
    Bitmap::new(width.into(), height.into()).map_err(|error| ReadError::new(file, error))?;

    let mut rows = Vec::new();
    for (number, line) in lines {
        let fault = if rows.len() == height as usize {
            format!("there are more rows than the height of {height}")
        } else if let Some((column, letter)) = (1..).zip(line.chars()).find(|&(_, letter)| is_free(letter).is_none()) {
            format!("{letter:?} in column {column} is not one of the terrain letters . G S W T @ O")
        } else if line.len() != width as usize {
            format!("cut short or damaged: the row has {} cells, but the width is {width}", line.len())
        } else {
            rows.push(line.as_bytes());
            continue;
        };
        return Err(ReadError::at_line(file, number, fault));
    }
    if rows.len() < height as usize {
        return Err(ReadError::new(file, format_args!("cut short: it has {} of its {height} rows", rows.len())));
    }
    Bitmap::from_fn(width, height, |column, row| is_free(rows[row as usize][column as usize].into()) == Some(true))
        .and_then(Grid::flat)
        .map_err(|error| ReadError::new(file, error))
}

/// The width and the height.
fn read_header<'a>(file: &str, lines: impl Iterator<Item = (usize, &'a str)>) -> Result<(u32, u32), ReadError> {
    let mut is_octile = false;
    let mut width = None;
    let mut height = None;
    for (number, line) in lines {
        let fault = |cause: &str| ReadError::at_line(file, number, cause);
        let size = |word: &str| {
            word.parse().ok().filter(|&size| size > 0).ok_or_else(|| fault("the size is not a whole number above 0"))
        };
        match line.to_ascii_lowercase().split_whitespace().take(3).collect::<Vec<_>>()[..] {
            ["type", "octile"] => is_octile = true,
            _ if !is_octile => return Err(fault("expected `type octile`")),
            ["width", word] if width.is_none() => width = Some(size(word)?),
            ["height", word] if height.is_none() => height = Some(size(word)?),
            ["map"] => return width.zip(height).ok_or_else(|| fault("`height` and `width` must come before `map`")),
            _ => return Err(fault("expected `height`, `width` and `map`, once each")),
        }
    }
    Err(ReadError::new(file, "cut short: the header has no `map` line"))
}

/// Swamp costs the same as ground, and water cannot be entered from land, as in the benchmarks' own answers.
fn is_free(letter: char) -> Option<bool> {
    match letter {
        '.' | 'G' | 'S' => Some(true),
        'W' | 'T' | '@' | 'O' => Some(false),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use glam::dvec3;
    use rand::RngExt;
    use waypost_engine::space::Space;

    use super::*;
    use crate::testing::utf16;

    const MAP: &str = "type octile\nheight 2\nwidth 4\nmap\n.GSW\nT@O.\n";

    fn drawn(bytes: &[u8]) -> String {
        let grid = read("a.map", bytes).unwrap();
        let is_free =
            |cell: u32| !grid.heights(dvec3(f64::from(cell % 4) + 0.5, 0.0, f64::from(cell / 4) + 0.5)).is_empty();
        (0..8).map(|cell| if is_free(cell) { '.' } else { '#' }).collect()
    }

    #[test]
    fn every_way_of_saving_gives_the_same_cells() {
        let texts =
            [MAP.to_owned(), MAP.trim().replace('\n', "\r\n"), format!("\u{feff}{MAP}\n\n"), MAP.replace('\n', " \n")];
        for bytes in texts.map(String::into_bytes).into_iter().chain([utf16(MAP)]) {
            assert!(recognises(&bytes));
            assert_eq!(drawn(&bytes), "...####.");
        }
    }

    #[test]
    fn other_map_files_are_not_recognised() {
        for head in [&b"MAPSv1.9\0\0"[..], b"", b"type", b"type hex\n"] {
            assert!(!recognises(head));
        }
    }

    #[test]
    fn a_fault_is_named_with_its_line() {
        for (from, to, expected) in [
            ("T@O.\n", "", "a.map: cut short: it has 1 of its 2 rows"),
            ("T@O.", "T@", "a.map: line 6: cut short or damaged: the row has 2 cells, but the width is 4"),
            ("T@O.", "T@O.\n....", "a.map: line 7: there are more rows than the height of 2"),
            (".GSW", ".G?W", "a.map: line 5: '?' in column 3 is not"),
            ("width 4", "width -4", "a.map: line 3: the size is not a whole number above 0"),
            ("width 4", "width 4000000000", "a.map: a grid of 4000000000 x 2 cells is too large"),
            ("width 4\n", "", "a.map: line 3: `height` and `width` must come before `map`"),
        ] {
            let error = read("a.map", MAP.replace(from, to).as_bytes()).unwrap_err().to_string();
            assert!(error.starts_with(expected), "{error}");
        }
    }

    #[test]
    fn damage_gives_a_grid_of_the_same_size_or_a_named_error() {
        let mut rng = waypost_engine::random::seeded(1);
        for _ in 0..2000 {
            let mut bytes = MAP.as_bytes().to_vec();
            bytes[rng.random_range(0..MAP.len())] = rng.random();
            bytes.truncate(rng.random_range(0..3 * MAP.len()));
            match read("a.map", &bytes) {
                Ok(grid) => assert_eq!(grid.bounds().max, dvec3(4.0, 0.0, 2.0)),
                Err(error) => assert_eq!(error.file, "a.map"),
            }
        }
    }
}
