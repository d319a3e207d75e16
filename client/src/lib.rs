//! A client for Waypost, the gRPC navigation service: typed calls in [`glam`] vectors, with deadlines,
//! retries and several endpoints.
//!
//! ```no_run
//! use waypost_client::Client;
//! use waypost_client::api::{FindPathRequest, PathOutcome, PathShape};
//! use waypost_client::glam::vec3;
//!
//! # async fn walk() -> Result<(), waypost_client::Error> {
//! let client = Client::new("127.0.0.1:50051")?;
//! let request = FindPathRequest::new("valley", vec3(-100.0, 0.0, -90.0), vec3(60.0, 0.0, 50.0));
//! let path = client.find_path(FindPathRequest { shape: PathShape::Smooth.into(), ..request }).await?;
//! if path.outcome == PathOutcome::Complete {
//!     println!("{} points, {} long", path.points.len(), path.length);
//! }
//! # Ok(())
//! # }
//! ```
//!
//! A query that finds no path is still `Ok`, with an outcome that says why. An [`Error`] means that the question
//! could not be answered. [`Client::call`] sends any message of [`api`] and returns the whole reply.

mod builder;
mod client;
mod collision;
pub mod deck;
mod error;
mod navigation;
mod requests;

/// The messages of the `waypost.v1` schema.
///
/// Later releases add fields, so end each struct literal with `..Default::default()` and each pattern with `..`.
pub mod api {
    pub use waypost_proto::v1::*;
}

pub use builder::ClientBuilder;
pub use client::Client;
pub use collision::{Hit, Probe};
pub use error::{Code, Error};
pub use glam;
pub use navigation::{Path, RandomPoints, Ray, Snapped};
pub use requests::Request;
