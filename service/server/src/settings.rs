//! Settings: flags override `WAYPOST_*` variables, which override `waypost.toml`.

mod additions;
mod address;
mod content;
mod flags;
mod limits;
mod mistake;
mod security;

use std::io::ErrorKind;
use std::net::{Ipv4Addr, SocketAddr};
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::{fs, mem};

pub(crate) use additions::{LinkKind, LinkSettings, Point, ZoneSettings};
pub(crate) use address::Address;
use anyhow::{Context, ensure};
use clap::ValueEnum;
pub(crate) use content::{Content, DeckSettings, GridSettings, MapSettings, PatrolSettings};
pub(crate) use flags::Flags;
pub(crate) use limits::Limits;
pub(crate) use mistake::shown;
pub(crate) use security::{Auth, Secret, Tls};
use serde::Deserialize;
use waypost_formats::text;

const FILE_NAME: &str = "waypost.toml";

#[derive(Clone, Copy, Debug, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum LogFormat {
    Text,
    Json,
}

#[derive(Clone, Copy, Debug, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum LogLevel {
    Error,
    Warn,
    Info,
    Debug,
}

/// Everything that can be set, in the shape of `waypost.toml`.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    pub(crate) data: Vec<PathBuf>,
    pub(crate) listen: Address,
    pub(crate) admin_listen: SocketAddr,
    pub(crate) viewer: bool,
    pub(crate) preload: Vec<String>,
    pub(crate) cache_mib: NonZeroU32,
    pub(crate) workers: NonZeroUsize,
    pub(crate) log_format: LogFormat,
    pub(crate) log_level: LogLevel,
    pub(crate) limits: Limits,
    pub(crate) connections: Connections,
    pub(crate) tls: Option<Tls>,
    pub(crate) auth: Auth,
    ignore: content::Ignore,
    maps: content::Maps,
    decks: content::Decks,
    patrols: content::PatrolSettings,
    /// The file that these came from.
    #[serde(skip)]
    pub(crate) file: Option<PathBuf>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            data: Vec::new(),
            listen: Address::Tcp((Ipv4Addr::LOCALHOST, 50051).into()),
            admin_listen: (Ipv4Addr::LOCALHOST, 9464).into(),
            viewer: true,
            preload: Vec::new(),
            cache_mib: const { NonZeroU32::new(2048).expect("not zero") },
            workers: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            log_format: LogFormat::Text,
            log_level: LogLevel::Info,
            limits: Limits::default(),
            connections: Connections::default(),
            tls: None,
            auth: Auth::default(),
            ignore: content::Ignore::default(),
            maps: content::Maps::default(),
            decks: content::Decks::default(),
            patrols: content::PatrolSettings::default(),
            file: None,
        }
    }
}

/// How connections are kept and ended. Zero turns a timer off.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Connections {
    /// Between pings that find dead peers.
    pub(crate) keepalive_ms: u32,
    /// After this a client is asked to reconnect, which lets a TCP balancer spread the load again.
    pub(crate) max_age_ms: u32,
    /// Between reporting "not serving" and refusing calls, for balancers to notice.
    pub(crate) shutdown_delay_ms: u32,
    /// The longest wait for calls to finish on the way out.
    pub(crate) drain_ms: u32,
}

impl Default for Connections {
    fn default() -> Self {
        Self { keepalive_ms: 60_000, max_age_ms: 0, shutdown_delay_ms: 0, drain_ms: 10_000 }
    }
}

impl Settings {
    /// Combines the flags, the environment and the file.
    pub(crate) fn load(mut flags: Flags) -> anyhow::Result<Self> {
        if let (true, Some(folders)) = (flags.data.is_empty(), std::env::var_os("WAYPOST_DATA")) {
            flags.data = std::env::split_paths(&folders).filter(|folder| !folder.as_os_str().is_empty()).collect();
        }
        flags.preload.retain(|name| !name.is_empty());
        let file = flags.config.or_else(|| usual_places(&flags.data).find(|file| Self::is_at(file)));
        let base = file.as_deref().map(Self::read).transpose()?.unwrap_or_default();
        let mut settings = Self {
            data: if flags.data.is_empty() { base.data } else { flags.data },
            listen: flags.listen.unwrap_or(base.listen),
            admin_listen: flags.admin_listen.unwrap_or(base.admin_listen),
            preload: if flags.preload.is_empty() { base.preload } else { flags.preload },
            cache_mib: flags.cache_mib.unwrap_or(base.cache_mib),
            workers: flags.workers.unwrap_or(base.workers),
            log_format: flags.log_format.unwrap_or(base.log_format),
            log_level: flags.log_level.unwrap_or(base.log_level),
            ..base
        };
        settings.auth.override_from_environment()?;
        for folder in &settings.data {
            let found = fs::metadata(folder).with_context(|| format!("the data folder {}", folder.display()))?;
            ensure!(found.is_dir(), "{} is a file; --data takes the folder that holds it", folder.display());
        }
        Ok(settings)
    }

    /// Whether `file` may hold settings. A link that leads nowhere may, and so may a data folder that cannot be
    /// entered: passing over either could start a server without its tokens.
    pub(crate) fn is_at(file: &Path) -> bool {
        // A service is often started from a working folder that is not its own.
        let is_in_working_folder = file == Path::new(FILE_NAME);
        file.symlink_metadata()
            .map_or_else(|error| error.kind() != ErrorKind::NotFound && !is_in_working_folder, |_| true)
    }

    /// Reads the file alone. Its relative paths start from its own folder.
    pub(crate) fn read(file: &Path) -> anyhow::Result<Self> {
        let read = || -> anyhow::Result<Self> {
            ensure!(fs::metadata(file)?.is_file(), "it is not a file");
            let bytes = fs::read(file)?;
            text::refuse_unmarked_utf16("", &bytes).map_err(|error| anyhow::anyhow!(error.cause))?;
            let mut settings = Self::parse(&text::decode(&bytes))?;
            let folder = file.parent().unwrap_or(Path::new(""));
            let tls = settings.tls.iter_mut().flat_map(Tls::paths);
            let PatrolSettings { files, database_ca, .. } = &mut settings.patrols;
            let patrols = files.iter_mut().map(|file| &mut file.path).chain(database_ca);
            for path in settings.data.iter_mut().chain(tls).chain(patrols).chain(content::paths(&mut settings.maps)) {
                *path = folder.join(&*path);
                mistake::check_path(path)?;
            }
            settings.data.iter().try_for_each(|path| mistake::check_escapes(path))?;
            if let Address::Unix(path) = &mut settings.listen {
                *path = folder.join(&*path);
            }
            Ok(Self { file: Some(file.to_owned()), ..settings })
        };
        read().with_context(|| file.display().to_string())
    }

    pub(crate) fn parse(text: &str) -> anyhow::Result<Self> {
        let mut settings: Self = mistake::parse(text)?;
        settings.limits.check()?;
        settings.limits.settle();
        Ok(settings)
    }

    /// The file in use, then the other places where one would be found.
    pub(crate) fn places(&self) -> Vec<PathBuf> {
        self.file.clone().into_iter().chain(usual_places(&self.data)).collect()
    }

    /// Takes out the part that a reload reads again.
    pub(crate) fn take_content(&mut self) -> Content {
        let mut patrols = mem::take(&mut self.patrols);
        // It has no flag, since other users of a machine can read a command line.
        if let Ok(url) = std::env::var("WAYPOST_PATROL_DATABASE") {
            patrols.database = (!url.is_empty()).then_some(Secret(url));
        }
        let file = self.file.clone().unwrap_or_else(|| FILE_NAME.into());
        Content {
            file,
            ignore: mem::take(&mut self.ignore),
            maps: mem::take(&mut self.maps),
            decks: mem::take(&mut self.decks),
            patrols,
        }
    }
}

fn usual_places(data: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    [Path::new("")].into_iter().chain(data.iter().map(PathBuf::as_path)).map(|folder| folder.join(FILE_NAME))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(text: &str) -> String {
        Settings::parse(text).unwrap_err().to_string()
    }

    #[test]
    fn a_mistake_is_named_by_its_line_and_key() {
        for (text, message) in [
            ("workers = 2\ncache_mb = 5", "line 2: unknown field `cache_mb`, expected one of `data`,"),
            ("[maps.a]\n\ntiles = 'x'", "line 3: maps.a.tiles: expected a list of 2"),
            ("workers = 0", "line 1: workers: expected a whole number above 0"),
            ("log_level = 'loud'", "line 1: log_level: expected one of `error`, `warn`, `info`, `debug`"),
            ("patrols = 'x'", "line 1: patrols: expected a table"),
        ] {
            assert!(error(text).starts_with(message), "{}", error(text));
        }
        let garbled = mistake::check_escapes(Path::new("C:\temp")).unwrap_err().to_string();
        for message in [error(r#"data = ["C:\maps"]"#), error(r#"data = ["C:\temp\"]"#), garbled] {
            assert!(message.ends_with("put a Windows path in single quotes"), "{message}");
        }
    }

    #[test]
    fn no_mistake_quotes_a_value() {
        let keys = "data listen admin_listen viewer preload cache_mib log_format limits limits.calls connections tls \
                    auth auth.tokens auth.open_metrics maps maps.a maps.a.family maps.a.grids decks.a.entries patrols \
                    patrols.zones patrols.files";
        let values = ["'hunter2 '", "['hunter2 ']", "[hunter2]", "hunter2", "'a, expected hunter2'", "2718281828459"];
        let mut refused = 0;
        for (key, value) in keys.split(' ').flat_map(|key| values.map(|value| (key, value))) {
            let Err(error) = Settings::parse(&format!("{key} = {value}")) else { continue };
            assert!(!error.to_string().contains("hunter2") && !error.to_string().contains("27182"), "{error}");
            refused += 1;
        }
        assert!(refused > 120, "{refused}");
        // Pasted where a key goes.
        for text in ["'mysql://u:hunter2@db/world' = 1", "[auth]\nhunter2=1", "maps.'u:hunter2@db' = 1"] {
            assert!(!error(text).contains("hunter2"), "{}", error(text));
        }
    }

    #[test]
    fn flags_override_the_file_and_its_paths_start_beside_it() {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("maps")).unwrap();
        let file = folder.path().join(FILE_NAME);
        fs::write(&file, "\u{feff}data = ['maps']\r\nworkers = 3\r\ncache_mib = 7\r\n").unwrap();
        let flags = Flags { config: Some(file), workers: NonZeroUsize::new(5), ..Flags::default() };
        let settings = Settings::load(flags).unwrap();
        assert_eq!((settings.workers.get(), settings.cache_mib.get()), (5, 7));
        assert_eq!(settings.data, [folder.path().join("maps")]);
    }
}
