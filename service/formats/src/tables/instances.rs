//! `instance.txt`: each map's id, folder and size.
//!
//! An entry is `"name" { id "folder" rows, columns }`. Later clients add a jump flag, the route files and a block of
//! minimap textures before the closing brace.

use super::syntax::{Fields, each_line, excerpt, number};
use super::{Parsed, Problems};

const MAIN_INSTANCE: i32 = 1;
const MAX_TILES_A_SIDE: u32 = 1000;

/// One entry. A folder may have several.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instance {
    /// The main map is 1.
    pub id: i32,
    /// The map's folder, which is also its name in the other tables.
    pub folder: String,
    /// Tiles from north to south, 1 to 1,000.
    pub rows: u32,
    /// Tiles from west to east, 1 to 1,000.
    pub columns: u32,
    /// The `.cfg` files of its client move maps, as written. Older files list none.
    pub route_files: Vec<String>,
}

/// The folder of the main map.
pub fn main_map(instances: &[Instance]) -> Option<&str> {
    instances.iter().find(|instance| instance.id == MAIN_INSTANCE).map(|instance| instance.folder.as_str())
}

struct Token {
    line: usize,
    text: String,
}

type Fault = (usize, String);

/// Reads the entries in file order. One that cannot be read is skipped whole.
pub fn read_instances(file: &str, bytes: &[u8]) -> Parsed<Vec<Instance>> {
    let mut problems = Problems::new(file);
    let mut instances = Vec::new();
    let mut faults = Vec::new();
    let mut tokens = Vec::new();
    each_line(bytes, &mut problems, |line, content| {
        tokens.extend(Fields(content).map(|text| Token { line, text: text.to_owned() }));
        Ok(())
    });

    let mut rest = &tokens[..];
    while !rest.is_empty() {
        let (before, from_brace) = rest.split_at(rest.iter().position(|token| token.text == "{").unwrap_or(rest.len()));
        // Only the display name belongs between entries.
        let name_line = before.last().filter(|_| !from_brace.is_empty()).map(|name| name.line);
        if let Some(stray) = before.iter().find(|token| Some(token.line) != name_line) {
            faults.push((stray.line, format!("{} starts text that is outside any {{ }} entry", excerpt(&stray.text))));
        }
        let Some((brace, inside)) = from_brace.split_first() else { break };
        let (fields, after) = split_entry(inside);
        let fields = fields.ok_or_else(|| (brace.line, "the entry is never closed with }".to_owned()));
        match fields.and_then(|fields| instance(brace.line, &fields)) {
            Ok(instance) => instances.push(instance),
            Err(fault) => faults.push(fault),
        }
        rest = after;
    }
    for (line, cause) in faults {
        problems.report(line, cause);
    }
    problems.beside(instances)
}

/// An entry's own fields, without inner blocks, if it is closed; and what follows it.
fn split_entry(tokens: &[Token]) -> (Option<Vec<&Token>>, &[Token]) {
    let mut fields = Vec::new();
    let mut depth = 0_usize;
    for (index, token) in tokens.iter().enumerate() {
        match token.text.as_str() {
            // Textures are names, so a number after a brace is the id of the next entry.
            "{" if tokens.get(index + 1).is_some_and(is_number) => return (None, &tokens[index..]),
            "{" => depth += 1,
            "}" if depth == 0 => return (Some(fields), &tokens[index + 1..]),
            "}" => depth -= 1,
            _ if depth == 0 => fields.push(token),
            _ => {}
        }
    }
    (None, &[])
}

fn is_number(token: &Token) -> bool {
    token.text.parse::<f64>().is_ok()
}

fn instance(line: usize, fields: &[&Token]) -> Result<Instance, Fault> {
    let [id, folder, rows, columns, later @ ..] = fields else {
        return Err((line, format!("expected an id, a folder, rows and columns but found {} fields", fields.len())));
    };
    let tiles = |token: &Token, name| {
        number(&token.text, name, "a whole number from 1 to 1,000", |count| (1..=MAX_TILES_A_SIDE).contains(count))
            .map_err(|cause| (token.line, cause))
    };
    if folder.text.is_empty() {
        return Err((folder.line, "the folder is empty".to_owned()));
    }
    // With half of the size missing, the jump flag would pass for the other half.
    if rows.line != columns.line && later.first().is_some_and(|token| !is_number(token)) {
        return Err((rows.line, "expected rows and columns".to_owned()));
    }
    let routes = later.iter().filter(|token| !token.text.is_empty() && !is_number(token));
    Ok(Instance {
        id: number(&id.text, "the instance id", "a whole number", |_| true).map_err(|cause| (id.line, cause))?,
        folder: folder.text.clone(),
        rows: tiles(rows, "the row count")?,
        columns: tiles(columns, "the column count")?,
        route_files: routes.map(|token| token.text.clone()).collect(),
    })
}
