//! The `key = value` lines of `movemap.conf` and `gs.conf`.

use crate::{ReadError, text};

/// The keys under one `[name]`. Names and keys are kept in lower case, and keys without their spaces.
#[derive(Clone, Debug, Default)]
pub(super) struct Section {
    file: String,
    pub(super) name: String,
    entries: Vec<Entry>,
}

#[derive(Clone, Debug)]
struct Entry {
    line: usize,
    key: String,
    value: String,
}

/// The keys that come before any `[name]`, and the named sections. Lines of any other form are comments.
pub(super) fn read_sections(file: &str, bytes: &[u8]) -> (Section, Vec<Section>) {
    let section = |name: &str| Section { file: file.to_owned(), name: name.trim().to_lowercase(), entries: Vec::new() };
    let mut unnamed = section("");
    let mut named = Vec::new();
    for (line, text) in text::lines(&text::decode(bytes)) {
        let text = text.split([';', '#']).next().unwrap_or_default().trim();
        if let Some((name, _)) = text.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            named.push(section(name));
        } else if let Some((key, value)) = text.split_once('=') {
            let entry = Entry { line, key: plain(key), value: value.trim().trim_matches('"').to_owned() };
            named.last_mut().unwrap_or(&mut unnamed).entries.push(entry);
        }
    }
    (unnamed, named)
}

fn plain(key: &str) -> String {
    key.split_whitespace().collect::<String>().to_lowercase()
}

impl Section {
    fn entries(&self, key: &str) -> impl Iterator<Item = &Entry> {
        let key = plain(key);
        self.entries.iter().filter(move |entry| entry.key == key)
    }

    pub(super) fn text(&self, key: &str) -> Option<&str> {
        self.entries(key).next().map(|entry| entry.value.as_str())
    }

    /// A whole number above 0.
    pub(super) fn count(&self, key: &str) -> Result<u32, ReadError> {
        self.parse(key, "a whole number above 0", |text| text.parse().ok().filter(|&count| count > 0))
    }

    /// A finite number, which may end in `f`.
    pub(super) fn number(&self, key: &str) -> Result<f32, ReadError> {
        self.parse(key, "a number", number)
    }

    /// A number above 0.
    pub(super) fn size(&self, key: &str) -> Result<f32, ReadError> {
        self.parse(key, "a number above 0", |text| number(text).filter(|&size| size > 0.0))
    }

    fn parse<T: PartialEq>(&self, key: &str, kind: &str, parse: impl Fn(&str) -> Option<T>) -> Result<T, ReadError> {
        let mut found = None;
        for Entry { line, value: text, .. } in self.entries(key) {
            let fault = |cause| Err(ReadError::at_line(&self.file, *line, cause));
            match parse(text.split("//").next().unwrap_or_default().trim_end()) {
                None => return fault(format!("`{key}` must be {kind}, not {text:?}")),
                value if found.is_some() && found != value => return fault(format!("`{key}` has two values")),
                value => found = value,
            }
        }
        let place = if self.name.is_empty() { String::new() } else { format!(" from [{}]", self.name) };
        found.ok_or_else(|| ReadError::new(&self.file, format_args!("`{key}` is missing{place}")))
    }
}

fn number(text: &str) -> Option<f32> {
    text.strip_suffix(['f', 'F']).unwrap_or(text).parse().ok().filter(|number: &f32| number.is_finite())
}
