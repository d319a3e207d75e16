//! Saying what is wrong with `waypost.toml` without quoting it. Any value may be a secret in the wrong place, and these
//! messages reach logs and every caller of `ListMaps`.

use std::path::Path;

use anyhow::{anyhow, ensure};
use serde::de::DeserializeOwned;

/// No key of ours is longer. A token or a line of a PEM file that was pasted where a key goes usually is.
const KEY_BYTES: usize = 20;

pub(super) fn parse<T: DeserializeOwned>(text: &str) -> anyhow::Result<T> {
    let line = |error: &toml::de::Error| {
        1 + error.span().and_then(|span| text.get(..span.start)).unwrap_or_default().matches('\n').count()
    };
    // An error's own `Display` quotes the line. The messages for bad syntax are fixed phrases.
    let document = toml::Deserializer::parse(text).map_err(|error| {
        let is_escape = error.message().contains("escape") || error.message().contains("unicode");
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
    let Some((found, expected)) = message.rsplit_once(", expected ") else { return format!("{key}: {message}") };
    match found.strip_prefix("unknown field `").and_then(|name| name.strip_suffix('`')) {
        Some(name) if name.len() <= KEY_BYTES && !name.contains([':', '@']) => message.to_owned(),
        Some(_) => format!("unknown field, expected {expected}"),
        None if expected.starts_with("struct ") || expected == "a map" => format!("{key}: expected a table"),
        None => format!("{key}: expected {expected}"),
    }
}

/// A path is printed when its file cannot be read, so one that holds a secret in its place is refused first.
pub(super) fn check_path(path: &Path) -> anyhow::Result<()> {
    let text = path.to_string_lossy();
    ensure!(!text.contains("-----BEGIN"), "a setting that takes the path of a PEM file holds the file's text");
    ensure!(!(text.contains("://") && text.contains('@')), "a setting that takes a path holds a URL");
    Ok(())
}
