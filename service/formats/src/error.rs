//! The one error that readers give.

use std::fmt;

/// What is wrong with a file. Also used for faults that cost only a line or a record.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct ReadError {
    /// The name that the reader was given for the file.
    pub file: String,
    /// Counted from 1, in a text file.
    pub line: Option<usize>,
    /// In words that an operator can act on.
    pub cause: String,
}

impl ReadError {
    /// A fault in `file`.
    pub fn new(file: &str, cause: impl fmt::Display) -> Self {
        Self { file: file.to_owned(), line: None, cause: cause.to_string() }
    }

    /// A fault on one line of `file`.
    pub(crate) fn at_line(file: &str, line: usize, cause: impl fmt::Display) -> Self {
        Self { line: Some(line), ..Self::new(file, cause) }
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(formatter, "{}: line {line}: {}", self.file, self.cause),
            None => write!(formatter, "{}: {}", self.file, self.cause),
        }
    }
}
