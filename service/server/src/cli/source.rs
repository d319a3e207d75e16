//! Where a command's answers come from. Local data is served in this process, so both go through the same calls.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use clap::Args;
use waypost_client::{Client, ClientBuilder, Code, api};

use crate::rpc::App;
use crate::serve;
use crate::settings::{Flags, Settings};

/// Long enough to load or bake a large map.
const DEADLINE: Duration = Duration::from_secs(600);
const GREETING: Duration = Duration::from_secs(10);

#[derive(Args)]
pub(super) struct Local {
    /// A folder of map files; repeat it for several [default: WAYPOST_DATA, or the built-in demo world]
    #[arg(long, value_name = "DIR")]
    data: Vec<PathBuf>,
    /// The settings file [default: waypost.toml in the working folder or a data folder, if there is one]
    #[arg(long, value_name = "FILE", env = "WAYPOST_CONFIG")]
    config: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    pub(super) json: bool,
}

impl Local {
    /// Indexes `map` first, so that a path on it is the one that a warm server gives.
    pub(super) async fn start(&self, map: Option<&str>) -> anyhow::Result<(Arc<App>, Client)> {
        let mut settings = Settings::load(Flags::for_data(self.data.clone(), self.config.clone()))?;
        settings.limits.max_deadline_ms = DEADLINE.as_millis() as u32;
        settings.preload = map.into_iter().map(str::to_owned).collect();
        let is_demo = settings.data.is_empty();
        let (app, address, token) = serve::embedded(settings).await?;
        if let (true, Some(map)) = (is_demo, map) {
            app.catalog.current().map(map).context("without --data, only the demo world is read")?;
        }
        Ok((app, Client::builder([address.to_string()]).token(token).deadline(DEADLINE).build()?))
    }
}

#[derive(Args)]
pub(super) struct Credentials {
    /// The PEM authority to trust, for a server with TLS. A bearer token is taken from WAYPOST_TOKEN
    #[arg(long, value_name = "FILE")]
    ca_certificate: Option<PathBuf>,
    /// A PEM client certificate, for mutual TLS
    #[arg(long, value_name = "FILE", requires = "key")]
    certificate: Option<PathBuf>,
    /// Its PEM key
    #[arg(long, value_name = "FILE", requires = "certificate")]
    key: Option<PathBuf>,
}

impl Credentials {
    pub(super) fn client_for(&self, address: &str) -> anyhow::Result<ClientBuilder> {
        let read = |path: &PathBuf| std::fs::read(path).with_context(|| path.display().to_string());
        let mut client = Client::builder([address]).deadline(DEADLINE);
        if let Ok(token) = std::env::var("WAYPOST_TOKEN") {
            client = client.token(token);
        }
        if let Some(authority) = &self.ca_certificate {
            client = client.ca_certificate(read(authority)?);
        }
        if let (Some(certificate), Some(key)) = (&self.certificate, &self.key) {
            client = client.identity(read(certificate)?, read(key)?);
        }
        Ok(client)
    }
}

#[derive(Args)]
pub(super) struct Source {
    #[command(flatten)]
    pub(super) local: Local,
    /// Ask a running server instead of reading files
    #[arg(long, value_name = "ADDRESS", conflicts_with = "data")]
    server: Option<String>,
    #[command(flatten, next_help_heading = "With --server")]
    credentials: Credentials,
}

impl Source {
    /// The server itself too, if it is this process. `map` is as for [`Local::start`].
    pub(super) async fn open(&self, map: Option<&str>) -> anyhow::Result<(Option<Arc<App>>, Client)> {
        match &self.server {
            Some(address) => Ok((None, greet(self.credentials.client_for(address)?.build()?, address).await?)),
            None => self.local.start(map).await.map(|(app, client)| (Some(app), client)),
        }
    }
}

/// Fails soon, and with advice, if `address` is not a server that will answer.
pub(super) async fn greet(client: Client, address: &str) -> anyhow::Result<Client> {
    let hello = api::ListMapsRequest { page_size: 1, ..Default::default() };
    match client.with_deadline(GREETING).call(hello).await {
        Ok(_) => Ok(client),
        Err(error) if error.code() == Code::Unauthenticated => {
            Err(error).context("WAYPOST_TOKEN or --certificate is missing or wrong")
        }
        Err(error) => Err(error).with_context(|| format!("{address} does not answer as the gRPC port of a server")),
    }
}

/// Every page, as one.
pub(super) async fn list_maps(client: &Client) -> anyhow::Result<api::ListMapsResponse> {
    let mut all = client.call(api::ListMapsRequest::default()).await?;
    while !all.next_page_token.is_empty() {
        let page = client.call(api::ListMapsRequest { page_token: all.next_page_token, ..Default::default() }).await?;
        all.maps.extend(page.maps);
        all.next_page_token = page.next_page_token;
    }
    Ok(all)
}

pub(super) async fn get_map(client: &Client, map: &str) -> Result<api::MapInfo, waypost_client::Error> {
    Ok(client.call(api::GetMapRequest { map: map.to_owned() }).await?.map.unwrap_or_default())
}
