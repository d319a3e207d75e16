//! Perfect World's client tables: `coord_data.txt`, `task_npc.data`, `force_navigate.txt` and `instance.txt`.
//!
//! The text files are edited by hand, so a line that cannot be read costs only itself.

mod coordinates;
mod forced;
mod instances;
mod syntax;
mod task_npcs;
#[cfg(test)]
mod tests;

use std::fmt::Display;

pub use coordinates::read_coord_data;
pub use forced::read_force_navigate;
pub use instances::{Instance, main_map, read_instances};
pub use task_npcs::{read_task_npcs, write_task_npcs};

use crate::ReadError;

/// Bad lines that are listed one by one. The wrong file altogether would otherwise give millions.
const MAX_LISTED_PROBLEMS: usize = 1000;

/// What a text file held.
#[derive(Clone, Debug, PartialEq)]
pub struct Parsed<Table> {
    /// The rows that could be read.
    pub table: Table,
    /// The lines that were skipped, in order. After the first thousand, one more problem counts the rest.
    pub problems: Vec<ReadError>,
}

/// Collects the bad lines of one file.
struct Problems<'a> {
    file: &'a str,
    listed: Vec<ReadError>,
    unlisted: usize,
}

impl<'a> Problems<'a> {
    fn new(file: &'a str) -> Self {
        Self { file, listed: Vec::new(), unlisted: 0 }
    }

    fn report(&mut self, line: usize, cause: impl Display) {
        if self.listed.len() < MAX_LISTED_PROBLEMS {
            self.listed.push(ReadError::at_line(self.file, line, cause));
        } else {
            self.unlisted += 1;
        }
    }

    fn beside<Table>(mut self, table: Table) -> Parsed<Table> {
        self.listed.sort_by_key(|problem| problem.line);
        if self.unlisted > 0 {
            self.listed.push(ReadError::new(self.file, format_args!("{} more lines cannot be read", self.unlisted)));
        }
        Parsed { table, problems: self.listed }
    }
}
