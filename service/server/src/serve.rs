//! The life of the process: listen, become ready, reload on request, drain.

mod admin;
mod auth;
mod call_metrics;
#[cfg(feature = "fuzzing")]
pub mod fuzzing;
mod gate;
mod health;
mod listener;
mod record;
mod registry;
mod signals;
mod silence;
mod socket;
mod transport;
mod viewer;

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use auth::Guard;
use gate::Gate;
use health::Health;
use listener::{Listener, SocketFile};
use signals::{Signal, Signals};
use tokio::time::{sleep, timeout};
use tonic::codec::CompressionEncoding;
use tonic::service::Routes;
use tonic::transport::Server;
use tonic_health::pb::health_server::HealthServer;

use crate::catalog::{Catalog, Locations};
use crate::demo;
use crate::rpc::{App, Plans, Walks};
use crate::settings::{Address, Auth, Connections, Secret, Settings};
use crate::work::Workers;

/// Planned patrols get this fraction of the cache's size, on top of it.
const PLANS_SHARE: u64 = 16;
/// The same for the walks between links.
const WALKS_SHARE: u64 = 16;
/// The most that health and reflection read. Their requests hold one name, and health needs no token.
const SMALL_REQUEST_BYTES: usize = 4096;
/// Time for clients to see GOAWAY, and for calls that crossed it to arrive. Idle connections get no longer.
const GOAWAY_GRACE: Duration = Duration::from_millis(500);

/// Serves until SIGTERM or SIGINT.
pub(crate) async fn serve(mut settings: Settings) -> anyhow::Result<()> {
    raise_open_file_limit();
    let mut signals = Signals::listen().context("listening for signals")?;
    let metrics = registry::install()?;
    let listener = Listener::bind(&settings.listen).await.context("--listen")?;
    let socket_file = listener.socket_file();
    let admin_listener = Listener::bind(&Address::Tcp(settings.admin_listen)).await.context("--admin-listen")?;
    let (address, admin_address) = (listener.address.clone(), admin_listener.address.clone());
    let server = transport::configure(&settings)?;

    let app = assemble(&mut settings)?;
    tokio::spawn(app.catalog.clone().keep_up());
    let guard = Arc::new(Guard::new(&settings));
    guard.warn_if_open(&settings);
    let health = Health::default();

    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(waypost_proto::SCHEMA)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
            .register_encoded_file_descriptor_set(tonic_types::pb::FILE_DESCRIPTOR_SET)
    };
    macro_rules! small {
        ($service:expr) => {
            $service.accept_compressed(CompressionEncoding::Gzip).max_decoding_message_size(SMALL_REQUEST_BYTES)
        };
    }
    let routes = Routes::new(small!(HealthServer::new(health.clone())))
        .add_service(small!(reflection().build_v1()?))
        .add_service(small!(reflection().build_v1alpha()?));
    let gate = Gate::new(routes.prepare(), app.clone(), guard.clone())?;
    let viewer = viewer::Viewer {
        app: app.clone(),
        gate: gate.clone(),
        grpc_address: address.clone(),
        uses_tls: settings.tls.is_some(),
        needs_certificate: settings.tls.as_ref().is_some_and(|tls| tls.client_ca.is_some()),
    };
    let incoming = transport::incoming(listener, settings.connections);
    let drained = app.draining.clone().cancelled_owned();
    let mut grpc = tokio::spawn(async move { server.serve_with_incoming_shutdown(gate, incoming, drained).await });
    tokio::spawn(admin::serve(
        admin_listener,
        admin::Admin { app: app.clone(), health: health.clone(), guard, metrics },
        settings.viewer.then_some(viewer),
    ));

    let maps = app.catalog.current().maps.len();
    let config = settings.file.as_ref().map(|file| file.display().to_string());
    tracing::info!(grpc = %address, admin = %admin_address, maps, config, "listening");
    if settings.data.is_empty() {
        demo::print_welcome(&address, &admin_address);
    }
    let catalog = app.catalog.clone();
    let starting = health.clone();
    tokio::spawn(async move {
        catalog.preload().await;
        starting.set_ready();
    });

    loop {
        tokio::select! {
            ended = &mut grpc => return ended?.context("the gRPC server stopped"),
            signal = signals.next() => match signal {
                Signal::Stop => break,
                Signal::Reload => {
                    let catalog = app.catalog.clone();
                    tokio::spawn(async move { catalog.reload().await });
                }
            },
        }
    }
    tokio::select! {
        () = drain(&app, &health, settings.connections, socket_file, grpc) => tracing::info!("stopped"),
        () = signals.stop() => tracing::warn!("stopped at once, on a second signal"),
    }
    Ok(())
}

/// Serves this process alone, for as long as it lives: on a loopback port, behind the token that is returned.
pub(crate) async fn embedded(mut settings: Settings) -> anyhow::Result<(Arc<App>, Address, String)> {
    let token = Secret::random();
    (settings.tls, settings.auth) = (None, Auth { tokens: vec![token.clone()], ..Auth::default() });
    let app = assemble(&mut settings)?;
    tokio::spawn(app.catalog.clone().keep_up());
    app.catalog.preload().await;
    let listener = Listener::bind(&Address::Tcp((Ipv4Addr::LOCALHOST, 0).into())).await?;
    let address = listener.address.clone();
    let gate = Gate::new(Routes::default(), app.clone(), Arc::new(Guard::new(&settings)))?;
    tokio::spawn(Server::builder().serve_with_incoming(gate, transport::incoming(listener, settings.connections)));
    Ok((app, address, token.expose().to_owned()))
}

fn assemble(settings: &mut Settings) -> anyhow::Result<Arc<App>> {
    let locations =
        Locations { folders: settings.data.clone(), settings: settings.places(), preload: settings.preload.clone() };
    let cache_bytes = u64::from(settings.cache_mib.get()) << 20;
    Ok(Arc::new(App {
        catalog: Arc::new(Catalog::open(locations, settings.take_content(), cache_bytes)),
        plans: Arc::new(Plans::new(cache_bytes / PLANS_SHARE)),
        walks: Arc::new(Walks::new(cache_bytes / WALKS_SHARE)),
        workers: Workers::start(settings.workers, &settings.limits).context("starting workers")?,
        limits: settings.limits,
        draining: Default::default(),
    }))
}

/// Says "not serving", waits for balancers to notice, then lets the calls in flight finish, for a bounded time.
async fn drain(
    app: &App,
    health: &Health,
    connections: Connections,
    socket_file: Option<SocketFile>,
    closed: impl Future,
) {
    tracing::info!("draining");
    health.set_stopping();
    sleep(Duration::from_millis(connections.shutdown_delay_ms.into())).await;
    drop(socket_file);
    app.draining.cancel();
    let idle = async {
        sleep(GOAWAY_GRACE).await;
        while !app.workers.admission.is_idle() {
            sleep(Duration::from_millis(20)).await;
        }
        // The last reply may still be on its way out.
        sleep(GOAWAY_GRACE).await;
    };
    let finished = futures_util::future::select(Box::pin(closed), Box::pin(idle));
    if timeout(Duration::from_millis(connections.drain_ms.into()), finished).await.is_err() {
        tracing::warn!("some calls had not finished after connections.drain_ms");
    }
}

/// The usual soft limit of 1,024 is too few for a thousand bots.
fn raise_open_file_limit() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let maximum = getrlimit(Resource::Nofile).maximum;
        let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
    }
}
