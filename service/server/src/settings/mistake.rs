//! Saying what is wrong with `waypost.toml` without quoting it. Any value may be a secret in the wrong place, and these
//! messages reach logs and every caller of `ListMaps`.

use std::path::Path;

use anyhow::{anyhow, ensure};
use serde::de::DeserializeOwned;

/// Serde's words for what it expects, and plain ones. The longer of two that begin alike comes first.
const PLAIN_WORDS: [(&str, &str); 9] = [
    ("a nonzero ", "a whole number above 0"),
    ("a tuple of size 2", "a list of 2"),
    ("an array of length 3", "a list of 3"),
    ("a sequence", "a list"),
    ("a map", "a table"),
    ("struct ", "a table"),
    ("f64", "a number"),
    ("u32", "a whole number, 0 or more"),
    ("u64", "a whole number, 0 or more"),
];

pub(super) fn parse<T: DeserializeOwned>(text: &str) -> anyhow::Result<T> {
    let line = |error: &toml::de::Error| {
        1 + error.span().and_then(|span| text.get(..span.start)).unwrap_or_default().matches('\n').count()
    };
    // An error's own `Display` quotes the line. The messages for bad syntax are fixed phrases.
    let document = toml::Deserializer::parse(text).map_err(|error| {
        let has_drive =
            text.lines().nth(line(&error) - 1).is_some_and(|line| line.contains('"') && line.contains(":\\"));
        let is_escape = has_drive || error.message().contains("escape") || error.message().contains("unicode");
        let advice = if is_escape { "; put a Windows path in single quotes" } else { "" };
        anyhow!("line {}: {}{advice}", line(&error), error.message())
    })?;
    serde_path_to_error::deserialize(document).map_err(|error| {
        let key = error.path().to_string();
        let error = error.into_inner();
        anyhow!("line {}: {}", line(&error), without_value(&key, error.message()))
    })
}

/// Serde's messages have the form `what was found, expected what`.
fn without_value(key: &str, message: &str) -> String {
    let key = shown(key);
    let Some((found, expected)) = message.rsplit_once(", expected ") else { return format!("{key}: {message}") };
    let is_misspelt = |name| expected.split('`').any(|known| strsim::jaro_winkler(name, known) > 0.85);
    match found.strip_prefix("unknown field `").and_then(|name| name.strip_suffix('`')) {
        Some(name) if is_misspelt(name) && name.len() < 24 => message.to_owned(),
        // It may be a token that was pasted where a key goes.
        Some(_) => format!("unknown field, expected {expected}"),
        None => {
            let plain = PLAIN_WORDS.iter().find(|(words, _)| expected.starts_with(words));
            format!("{key}: expected {}", plain.map_or(expected, |(_, plain)| plain))
        }
    }
}

/// Whether a name or a path is more likely a key, or a database's address with its password.
fn may_be_secret(text: &str) -> bool {
    let has_password = text.rsplit_once('@').is_some_and(|(before, _)| before.contains(':'));
    let lower = text.to_lowercase();
    has_password || ["-----begin", "pwd=", "password="].iter().any(|mark| lower.contains(mark))
}

/// A name from the settings, for a message.
pub(crate) fn shown(name: &str) -> &str {
    if may_be_secret(name) { "(not shown)" } else { name }
}

/// A path is printed when its file cannot be read, so one that holds a secret in its place is refused first.
pub(super) fn check_path(path: &Path) -> anyhow::Result<()> {
    let is_refused = may_be_secret(&path.to_string_lossy()) && !path.exists();
    ensure!(!is_refused, "a setting that takes a path holds what looks like a key or a password");
    Ok(())
}

/// Between double quotes, the `\t` of `C:\temp` is a tab.
pub(super) fn check_escapes(path: &Path) -> anyhow::Result<()> {
    let is_garbled = path.to_string_lossy().contains(char::is_control) && !path.exists();
    ensure!(!is_garbled, "{path:?} does not exist, and has a control character; put a Windows path in single quotes");
    Ok(())
}
