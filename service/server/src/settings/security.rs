//! The `[tls]` and `[auth]` tables.

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;

use anyhow::ensure;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

/// PEM files for the gRPC port.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Tls {
    pub(crate) certificate: PathBuf,
    pub(crate) key: PathBuf,
    /// If set, callers need a certificate that it signed.
    pub(crate) client_ca: Option<PathBuf>,
}

impl Tls {
    pub(super) fn paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        [&mut self.certificate, &mut self.key].into_iter().chain(&mut self.client_ca)
    }
}

/// Bearer tokens. Each list may hold several, so that one can be replaced without a gap.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Auth {
    /// If there are any, every call but health needs one of these or of `admin_tokens`.
    #[serde(deserialize_with = "tokens")]
    pub(crate) tokens: Vec<Secret>,
    /// If there are any, `ReloadMaps` needs one.
    #[serde(deserialize_with = "tokens")]
    pub(crate) admin_tokens: Vec<Secret>,
    /// Lets `/metrics` be read without a token.
    pub(crate) open_metrics: bool,
}

impl Auth {
    /// Tokens have no flags, since other users of a machine can read a command line.
    pub(super) fn override_from_environment(&mut self) -> anyhow::Result<()> {
        for (variable, tokens) in
            [("WAYPOST_TOKENS", &mut self.tokens), ("WAYPOST_ADMIN_TOKENS", &mut self.admin_tokens)]
        {
            if let Some(list) = std::env::var_os(variable) {
                *tokens = list.to_string_lossy().split(',').map(|token| Secret(token.trim().to_owned())).collect();
                // An empty variable is most often a secret that failed to mount: it must not open the server.
                ensure!(tokens.iter().all(Secret::is_token), "{variable} must be {TOKEN_RULE}, separated by commas");
            }
        }
        Ok(())
    }
}

const TOKEN_RULE: &str = "a list of tokens, each of printable ASCII without spaces";

/// Serde's own messages quote the value that they reject.
fn tokens<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Secret>, D::Error> {
    let tokens = Vec::<Secret>::deserialize(deserializer).ok().filter(|tokens| tokens.iter().all(Secret::is_token));
    tokens.ok_or_else(|| D::Error::custom(format_args!("expected {TOKEN_RULE}")))
}

/// Text that must not reach a log.
#[derive(Clone, Deserialize, PartialEq)]
pub(crate) struct Secret(pub(super) String);

impl Secret {
    /// One that cannot be guessed, from the keys that the system gives each hash map.
    pub(crate) fn random() -> Self {
        Self([0, 1].map(|half| format!("{:016x}", RandomState::new().hash_one(half))).concat())
    }

    pub(crate) fn expose(&self) -> &str {
        &self.0
    }

    fn is_token(&self) -> bool {
        !self.0.is_empty() && self.0.bytes().all(|byte| byte.is_ascii_graphic())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("<secret>")
    }
}
