//! The demo world without a socket, for the fuzz target that sends requests.

use std::sync::Arc;

use anyhow::Context;
use http::Request;
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};
use tonic::Status;
use tonic::service::Routes;

use super::auth::Guard;
use super::gate::Gate;
use crate::json;
use crate::rpc::App;
use crate::settings::Settings;

/// Short, since a fuzzer gains nothing from waiting for a large answer.
const DEADLINE: &str = "200m";

/// A server that has every map of the demo loaded and indexed.
pub struct Demo {
    runtime: Runtime,
    app: Arc<App>,
    gate: Gate,
}

impl Demo {
    /// Reads no settings and no data folder.
    pub fn start() -> anyhow::Result<Self> {
        let runtime = Builder::new_current_thread().enable_time().build()?;
        let mut settings = Settings::parse("preload = ['*']")?;
        let app = super::assemble(&mut settings)?;
        runtime.block_on(app.catalog.preload());
        let gate = Gate::new(Routes::default(), app.clone(), Arc::new(Guard::new(&settings)))?;
        Ok(Self { runtime, app, gate })
    }

    /// Sends `message` to the call with this name. Returns only once the work has stopped, so that a search which
    /// ignores its deadline shows as a hang.
    pub fn call(&self, name: &str, message: &[u8]) -> anyhow::Result<Result<Value, Status>> {
        let method = json::method(name).context("no such call")?;
        let head = Request::post(json::path_of(&method)).header("grpc-timeout", DEADLINE);
        let reply = self.runtime.block_on(self.gate.clone().call_with(head, message));
        while self.app.workers.admission.has_waiting() {
            std::thread::yield_now();
        }
        Ok(match reply {
            Ok(reply) => Ok(json::from_wire(method.output(), &reply)?),
            Err(status) => Err(status),
        })
    }
}

/// The request that grpcurl would make of this JSON.
pub fn encode(name: &str, json: &str) -> anyhow::Result<Vec<u8>> {
    Ok(json::to_wire(json::method(name).context("no such call")?.input(), json.as_bytes())?)
}
