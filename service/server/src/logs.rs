//! Logs, on standard error.

use std::fmt;
use std::io::IsTerminal;

use metrics::counter;
use tracing::Level;
use tracing::field::Field;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::{Writer, debug_fn};
use tracing_subscriber::prelude::*;

use crate::settings::{LogFormat, LogLevel};

/// From here on, a panic is also logged and counted.
pub(crate) fn start(format: LogFormat, level: LogLevel) {
    let level = match level {
        LogLevel::Error => Level::ERROR,
        LogLevel::Warn => Level::WARN,
        LogLevel::Info => Level::INFO,
        LogLevel::Debug => Level::DEBUG,
    };
    // Libraries log headers at their lower levels, and headers hold tokens.
    let targets = Targets::new().with_target("waypost", level).with_default(level.min(Level::WARN));
    let layer = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    let layer = match format {
        LogFormat::Text => {
            layer.fmt_fields(debug_fn(write_field).delimited(" ")).with_ansi(std::io::stderr().is_terminal()).boxed()
        }
        LogFormat::Json => layer.json().flatten_event(true).boxed(),
    };
    tracing_subscriber::registry().with(layer.with_filter(targets)).init();

    std::panic::set_hook(Box::new(|panic| {
        counter!("waypost_panics_total").increment(1);
        tracing::error!(%panic, "this is a bug in Waypost");
    }));
}

fn write_field(writer: &mut Writer<'_>, field: &Field, value: &dyn fmt::Debug) -> fmt::Result {
    if field.name() != "message" {
        write!(writer, "{field}=")?;
    }
    writer.write_str(&printable(&format!("{value:?}")))
}

/// `text` with its control characters escaped. A file's name could otherwise forge a line, or drive the terminal.
pub(crate) fn printable(text: &str) -> String {
    text.chars()
        .map(|letter| if letter.is_control() { letter.escape_debug().to_string() } else { letter.into() })
        .collect()
}
