//! The command line.

mod bench;
mod check;
mod deck;
mod journey;
mod maps;
mod path;
mod render;
mod sight;
mod source;

use std::io::Write;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::settings::{Flags, Settings};
use crate::{logs, serve};

/// A stateless gRPC navigation service for game servers and bots.
///
/// With no command, it serves. The exit status is 0 for success; 1 if the answer is "no", such as no path or a
/// problem in the data; and 2 if the question could not be answered.
#[derive(Parser)]
#[command(name = "waypost", version, args_conflicts_with_subcommands = true)]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Subcommand)]
enum Command {
    /// Answer gRPC calls from the maps in the data folders, or from the demo world
    Serve(Flags),
    /// Load every map, table and patrol, and report what is wrong
    Check(check::Options),
    /// List the maps and decks
    Maps(maps::Options),
    /// Find a path on a map
    Path(path::Options),
    /// Plan a trip by lifts, portals, flight paths and ships, on one map or across many
    Journey(journey::Options),
    /// Say what lies between two points, and the ground and liquid at each
    Sight(sight::Options),
    /// Measure a transport's deck, or find a path on it
    Deck(deck::Options),
    /// Draw a map from above as a PNG, with a path
    Render(render::Options),
    /// Send path queries to a running server, and report their rate and latency
    Bench(bench::Options),
}

/// What a command has to say, for people and for programs.
struct Answer {
    is_yes: bool,
    text: String,
    json: serde_json::Value,
}

impl Cli {
    pub(crate) fn run(self) -> anyhow::Result<ExitCode> {
        match self.command.unwrap_or(Command::Serve(self.flags)) {
            Command::Serve(flags) => {
                let settings = Settings::load(flags)?;
                logs::start(settings.log_format, settings.log_level);
                block_on(serve::serve(settings)).map(|()| ExitCode::SUCCESS)
            }
            Command::Check(options) => print(options.source.local.json, check::run(&options)),
            Command::Maps(options) => print(options.source.local.json, maps::run(&options)),
            Command::Path(options) => print(options.source.local.json, path::run(&options)),
            Command::Journey(options) => print(options.source.local.json, journey::run(&options)),
            Command::Sight(options) => print(options.source.local.json, sight::run(&options)),
            Command::Deck(options) => print(options.source.local.json, deck::run(&options)),
            Command::Render(options) => print(options.local.json, render::run(&options)),
            Command::Bench(options) => print(options.json, bench::run(&options)),
        }
    }
}

fn block_on<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let runtime = tokio::runtime::Runtime::new()?;
    let result = runtime.block_on(work);
    // Loads that are still running have no caller left.
    runtime.shutdown_background();
    result
}

fn print(as_json: bool, command: impl Future<Output = anyhow::Result<Answer>>) -> anyhow::Result<ExitCode> {
    let Answer { is_yes, text, json } = block_on(command).map_err(|error| {
        let message = in_words(&error);
        if as_json {
            let _ = writeln!(std::io::stdout(), "{:#}", serde_json::json!({ "error": message }));
        }
        anyhow::Error::msg(message)
    })?;
    let text = if as_json { format!("{json:#}") } else { text };
    // Names come from files, and must not drive the terminal. A reader that has gone, such as `head`, is no error.
    let _ = writeln!(std::io::stdout(), "{}", text.trim_end().replace(|c: char| c.is_control() && c != '\n', "?"));
    Ok(if is_yes { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Without the gRPC codes, which say nothing that the messages do not.
fn in_words(error: &anyhow::Error) -> String {
    let causes = error.chain().map(|cause| match cause.downcast_ref::<waypost_client::Error>() {
        Some(refusal) => refusal.message().to_owned(),
        None => cause.to_string(),
    });
    causes.collect::<Vec<_>>().join(": ")
}

/// An enum value's name without its prefix, in lower case: `goal off map`.
fn words(name: &str, prefix: &str) -> String {
    name.trim_start_matches(prefix).to_lowercase().replace('_', " ")
}

/// `1 map`, `2 maps`.
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// As `--from` and `--to` take it.
fn point(point: waypost_proto::v1::Vec3) -> String {
    format!("{:.2},{:.2},{:.2}", point.x, point.y, point.z)
}
