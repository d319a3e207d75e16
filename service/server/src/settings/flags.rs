//! The command line's share of the settings.

use std::net::SocketAddr;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;

use clap::Args;

use super::{Address, LogFormat, LogLevel};

/// The settings that can also be given on the command line.
#[derive(Args, Clone, Debug, Default)]
pub(crate) struct Flags {
    /// A folder of map files; repeat it for several [default: WAYPOST_DATA, or the built-in demo world]
    #[arg(long, value_name = "DIR")]
    pub(super) data: Vec<PathBuf>,
    /// The settings file [default: waypost.toml in the working folder or a data folder, if there is one]
    #[arg(long, value_name = "FILE", env = "WAYPOST_CONFIG")]
    pub(super) config: Option<PathBuf>,
    /// The address for gRPC: IP:PORT, or unix:PATH for a Unix socket [default: 127.0.0.1:50051]
    #[arg(long, value_name = "ADDRESS", env = "WAYPOST_LISTEN")]
    pub(super) listen: Option<Address>,
    /// The address for the viewer, /metrics, /healthz and /readyz [default: 127.0.0.1:9464]
    #[arg(long, value_name = "ADDRESS", env = "WAYPOST_ADMIN_LISTEN")]
    pub(super) admin_listen: Option<SocketAddr>,
    /// Maps to load before reporting ready, or * for all
    #[arg(long, value_name = "MAP,...", env = "WAYPOST_PRELOAD", value_delimiter = ',')]
    pub(super) preload: Vec<String>,
    /// The most memory for loaded maps, in MiB [default: 2048]
    #[arg(long, value_name = "MIB", env = "WAYPOST_CACHE_MIB")]
    pub(super) cache_mib: Option<NonZeroU32>,
    /// Threads for searching [default: one a core]
    #[arg(long, value_name = "COUNT", env = "WAYPOST_WORKERS")]
    pub(super) workers: Option<NonZeroUsize>,
    /// How logs are written to standard error [default: text]
    #[arg(long, value_name = "FORMAT", env = "WAYPOST_LOG_FORMAT")]
    pub(super) log_format: Option<LogFormat>,
    /// The least that is logged; debug logs every call [default: info]
    #[arg(long, value_name = "LEVEL", env = "WAYPOST_LOG_LEVEL")]
    pub(super) log_level: Option<LogLevel>,
}

impl Flags {
    pub(crate) fn for_data(data: Vec<PathBuf>, config: Option<PathBuf>) -> Self {
        Self { data, config, ..Self::default() }
    }
}
