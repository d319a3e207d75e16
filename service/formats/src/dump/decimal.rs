//! Numbers as spreadsheets write them: with either decimal mark, and perhaps with thousands separators.

use super::value::{Value, excerpt};

/// The decimal mark of one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DecimalMark {
    Point,
    Comma,
}

impl DecimalMark {
    fn letter(self) -> char {
        if self == Self::Point { '.' } else { ',' }
    }

    fn other(self) -> Self {
        if self == Self::Point { Self::Comma } else { Self::Point }
    }

    /// The decimal mark that `cell` must have been written with, if it shows that.
    pub(crate) fn shown_by(cell: &str) -> Option<Self> {
        let last = if cell.as_bytes()[cell.rfind([',', '.'])?] == b'.' { Self::Point } else { Self::Comma };
        let is_numeric = cell.chars().all(|letter| letter.is_ascii_digit() || ",.+-\u{2212}eE".contains(letter));
        (is_numeric && !is_ambiguous(cell) && cell.matches(last.letter()).count() == 1).then_some(last)
    }

    /// Reads a cell. A thousands separator is accepted only where a decimal mark follows and shows what it is.
    pub(crate) fn read(self, cell: &str, is_whole: bool) -> Result<Value<'_>, String> {
        let mark = self.letter();
        let separator = self.other().letter();
        if is_ambiguous(cell) && (is_whole || cell.contains(separator)) {
            return Err(format!("{} could hold a decimal mark or a thousands separator: remove it", excerpt(cell)));
        }
        if Self::shown_by(cell) == Some(self.other()) {
            return Err(format!("{} does not have this file's decimal mark, `{mark}`", excerpt(cell)));
        }
        if !cell.contains([',', '\u{2212}']) {
            return Ok(Value::text(cell));
        }
        let (whole, fraction) = cell.split_once(mark).unwrap_or((cell, ""));
        let is_grouped = whole.split(separator).skip(1).all(|group| group.len() == 3);
        let point = if fraction.is_empty() { "" } else { "." };
        let plain = format!("{}{point}{fraction}", whole.replace(separator, "")).replace('\u{2212}', "-");
        Ok(plain.parse().ok().filter(|_| is_grouped).map_or(Value::text(cell), Value::Number))
    }
}

/// Whether `cell` is like `1,204` or `1.204`.
fn is_ambiguous(cell: &str) -> bool {
    let Some((whole, fraction)) = cell.split_once([',', '.']) else { return false };
    let whole = whole.trim_start_matches(['-', '+', '\u{2212}']);
    fraction.len() == 3
        && (1..=3).contains(&whole.len())
        && !whole.starts_with('0')
        && whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit())
}
