//! The command line.

use clap::{Parser, Subcommand};

use crate::settings::{Flags, Settings};
use crate::{serve, telemetry};

/// A stateless gRPC navigation service for game servers and bots.
///
/// With no command, it serves.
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
}

impl Cli {
    pub(crate) fn run(self) -> anyhow::Result<()> {
        match self.command.unwrap_or(Command::Serve(self.flags)) {
            Command::Serve(flags) => {
                let settings = Settings::load(flags)?;
                telemetry::start_logging(settings.log_format, settings.log_level);
                serve::run(settings)
            }
        }
    }
}
