//! From a gRPC path to its handler, with what every call shares on the way: decoding, and the size of the reply.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use prost::Message;
use tonic::body::Body;
use tonic::codec::CompressionEncoding;
use tonic::server::Grpc;
use tonic::{Request, Response, Status};
use tower::service_fn;

use super::codec::{Decoded, Guarded, Metered};
use super::weight::Shape;
use super::{
    App, Call, collision, curves, decks, distances, flight, journey, maps, output, path, patrols, plan, points,
    projectiles, resolve,
};

/// A reply takes about this many times its encoded size until it has been sent.
const REPLY_GROWTH: usize = 4;

pub(crate) const SERVICES: [&str; 6] = [
    "waypost.v1.CollisionService",
    "waypost.v1.DeckService",
    "waypost.v1.JourneyService",
    "waypost.v1.MapService",
    "waypost.v1.MotionService",
    "waypost.v1.NavigationService",
];

type Reply = BoxFuture<'static, http::Response<Body>>;
type Handler = fn(Arc<App>, http::Request<Body>) -> Reply;

/// The [`Handler`] of each unary call, by service and method.
macro_rules! unary_calls {
    ($path:expr, $($service:ident { $($method:ident => $handler:path,)* })*) => {
        match $path {
            $($(concat!("/waypost.v1.", stringify!($service), "/", stringify!($method)) => Some(|app, request| {
                Box::pin(async move {
                    static SHAPE: std::sync::LazyLock<Shape> = std::sync::LazyLock::new(|| Shape::of_call(stringify!($method)));
                    let app = &app;
                    let answer = service_fn(async |request| {
                        let (call, Decoded { message, memory: _held }) = Call::begin(app, request);
                        respond(app, $handler(&call, message).await?)
                    });
                    transport(app, &SHAPE).unary(answer, Metered::wrap(app, request)).await
                })
            }),)*)*
            _ => None,
        }
    };
}

/// The handler of a `waypost.v1` call.
pub(crate) fn handler(path: &str) -> Option<Handler> {
    if path == "/waypost.v1.NavigationService/StreamPaths" {
        return Some(stream_paths);
    }
    unary_calls! {
        path,
        MapService {
            ListMaps => maps::list,
            GetMap => maps::get,
            ReloadMaps => maps::reload,
        }
        NavigationService {
            FindPath => path::find,
            FindPaths => path::find_batch,
            ComputeDistances => distances::compute,
            FindNearestPoint => points::nearest,
            FindRandomPoints => points::random,
            Raycast => points::raycast,
            MoveAlongSurface => points::slide,
            GetHeights => points::heights,
            ResolveCoordinate => resolve::resolve,
            PlanNavigation => plan::plan,
        }
        CollisionService {
            CheckSight => collision::sight,
            ProbePoints => collision::probe,
        }
        MotionService {
            SampleCurve => curves::sample,
            SamplePatrol => patrols::sample,
            CheckPatrols => patrols::check,
            SimulateProjectile => projectiles::simulate,
            StepFlight => flight::step,
        }
        JourneyService {
            PlanJourney => journey::plan,
            SampleTransport => journey::sample_transport,
        }
        DeckService {
            InspectDeck => decks::inspect,
            FindDeckPath => decks::find_path,
            PlanDeckWalks => decks::plan_walks,
            PlanDeckReturns => decks::plan_returns,
        }
    }
}

fn stream_paths(app: Arc<App>, request: http::Request<Body>) -> Reply {
    static SHAPE: std::sync::LazyLock<Shape> = std::sync::LazyLock::new(|| Shape::of_call("StreamPaths"));
    Box::pin(async move {
        let answer = service_fn(|request: Request<_>| {
            let (call, queries) = Call::begin(&app, request);
            std::future::ready(Ok(Response::new(path::find_streamed(app.clone(), call.info, queries))))
        });
        transport(&app, &SHAPE).streaming(answer, Metered::wrap(&app, request)).await
    })
}

fn transport<Reply: Message + 'static, Request: Message + Default + 'static>(
    app: &Arc<App>,
    shape: &'static Shape,
) -> Grpc<Guarded<Reply, Request>> {
    Grpc::new(Guarded::new(app.clone(), shape))
        .accept_compressed(CompressionEncoding::Gzip)
        .max_decoding_message_size(app.limits.message_bytes as usize)
}

/// A large reply carries its share of memory, for the gate to hold until the caller has read it.
fn respond<T: Message>(app: &App, reply: T) -> Result<Response<T>, Status> {
    let bytes = reply.encoded_len();
    output::check_size(bytes, &app.limits)?;
    let mut response = Response::new(reply);
    if let Some(memory) = app.workers.admission.reserve(REPLY_GROWTH * bytes)? {
        response.extensions_mut().insert(Arc::new(memory));
    }
    Ok(response)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_call_in_the_schema_has_a_handler() {
        for service in crate::json::schema().services() {
            assert!(SERVICES.contains(&service.full_name()));
            assert!(service.methods().all(|method| handler(&crate::json::path_of(&method)).is_some()), "{service:?}");
        }
    }
}
