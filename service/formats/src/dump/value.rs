//! One cell of a table.

use std::borrow::Cow;

/// As in SQL, text that spells a number can be used as one.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value<'a> {
    Null,
    Number(f64),
    Text(Cow<'a, str>),
}

impl<'a> Value<'a> {
    pub(crate) fn text(text: impl Into<Cow<'a, str>>) -> Self {
        Self::Text(text.into())
    }

    /// A finite number, or `None` for null.
    pub(crate) fn number(&self) -> Result<Option<f64>, String> {
        match self {
            Self::Null => Ok(None),
            Self::Number(number) if number.is_finite() => Ok(Some(*number)),
            Self::Number(_) => Err("the number is too large".to_owned()),
            Self::Text(text) => match text.trim().parse::<f64>() {
                Ok(number) if number.is_finite() => Ok(Some(number)),
                _ => Err(format!("{} is not a number", excerpt(text))),
            },
        }
    }
}

/// The start of `text`, quoted for a message.
pub(crate) fn excerpt(text: &str) -> String {
    let text = text.trim();
    match text.char_indices().enumerate().find(|&(count, (_, letter))| count == 40 || letter.is_control()) {
        Some((_, (end, _))) => format!("`{}...`", &text[..end]),
        None => format!("`{text}`"),
    }
}
