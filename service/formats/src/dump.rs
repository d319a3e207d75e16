//! The text of a database's tables, as SQL scripts and as CSV or TSV exports, whichever tables they are.
//!
//! A syntax tree for a whole dump would take gigabytes, and one bad row would lose all of it. So the text is cut into
//! statements and rows here, and `sqlparser` is given the pieces: column lists, values and conditions.

pub(crate) mod cursor;
pub(crate) mod decimal;
pub(crate) mod expression;
pub(crate) mod procedures;
pub(crate) mod records;
mod scan;
pub(crate) mod statements;
pub(crate) mod value;

use std::borrow::Cow;

use crate::{ReadError, text};

/// The text of a script or an export, unless it has none that can be read.
pub(crate) fn decode<'a>(path: &str, bytes: &'a [u8]) -> Result<Cow<'a, str>, ReadError> {
    text::refuse_unmarked_utf16(path, bytes)?;
    let text = text::decode_lossy(bytes);
    if text.trim().is_empty() {
        return Err(ReadError::new(path, "the file is empty"));
    }
    // Old Mac line ends. Where there are others, a lone CR is data.
    Ok(if text.contains('\n') { text } else { Cow::Owned(text.replace('\r', "\n")) })
}
