//! The gRPC services. Every handler has the same steps: find the map, validate, load, run the engine, encode.

mod call;
mod curves;
mod decks;
mod distances;
mod flight;
mod input;
mod maps;
mod output;
mod path;
mod patrols;
mod plan;
mod points;
mod projectiles;
mod request_id;
mod resolve;
mod travel;

use std::sync::Arc;

pub(crate) use call::{Call, CallInfo};
pub(crate) use patrols::Plans;
pub(crate) use request_id::RequestId;
use tokio_util::sync::CancellationToken;
use tonic::service::Routes;
use tonic::{Request, Response, Status, Streaming};
use waypost_proto::servers::deck_service_server::{self, DeckService, DeckServiceServer};
use waypost_proto::servers::map_service_server::{self, MapService, MapServiceServer};
use waypost_proto::servers::motion_service_server::{self, MotionService, MotionServiceServer};
use waypost_proto::servers::navigation_service_server::{self, NavigationService, NavigationServiceServer};
use waypost_proto::v1::*;

use crate::catalog::Catalog;
use crate::settings;
use crate::work::Workers;

/// What all calls share.
pub(crate) struct App {
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) plans: Arc<Plans>,
    pub(crate) workers: Workers,
    pub(crate) limits: settings::Limits,
    /// Set when the server stops taking calls.
    pub(crate) draining: CancellationToken,
}

pub(crate) const SERVICES: [&str; 4] = [
    deck_service_server::SERVICE_NAME,
    map_service_server::SERVICE_NAME,
    motion_service_server::SERVICE_NAME,
    navigation_service_server::SERVICE_NAME,
];

/// Every `waypost.v1` service.
pub(crate) fn routes(app: &Arc<App>) -> Routes {
    let limit = app.limits.message_bytes as usize;
    Routes::new(MapServiceServer::new(Handlers(app.clone())).max_decoding_message_size(limit))
        .add_service(DeckServiceServer::new(Handlers(app.clone())).max_decoding_message_size(limit))
        .add_service(MotionServiceServer::new(Handlers(app.clone())).max_decoding_message_size(limit))
        .add_service(NavigationServiceServer::new(Handlers(app.clone())).max_decoding_message_size(limit))
}

struct Handlers(Arc<App>);

/// Implements a service's trait from a table of its unary calls, followed by any items written out.
macro_rules! service {
    ($service:ident { $($method:ident($request:ty) -> $reply:ty = $handler:path;)* } $($rest:tt)*) => {
        #[tonic::async_trait]
        impl $service for Handlers {
            $(async fn $method(&self, request: Request<$request>) -> Result<Response<$reply>, Status> {
                let (call, request) = Call::begin(&self.0, request);
                let reply = $handler(&call, request).await?;
                output::check_size(&reply, &self.0.limits)?;
                Ok(Response::new(reply))
            })*
            $($rest)*
        }
    };
}

service! {
    MapService {
        list_maps(ListMapsRequest) -> ListMapsResponse = maps::list;
        get_map(GetMapRequest) -> GetMapResponse = maps::get;
        reload_maps(ReloadMapsRequest) -> ReloadMapsResponse = maps::reload;
    }
}

service! {
    NavigationService {
        find_path(FindPathRequest) -> FindPathResponse = path::find;
        find_paths(FindPathsRequest) -> FindPathsResponse = path::find_batch;
        compute_distances(ComputeDistancesRequest) -> ComputeDistancesResponse = distances::compute;
        find_nearest_point(FindNearestPointRequest) -> FindNearestPointResponse = points::nearest;
        find_random_points(FindRandomPointsRequest) -> FindRandomPointsResponse = points::random;
        raycast(RaycastRequest) -> RaycastResponse = points::raycast;
        move_along_surface(MoveAlongSurfaceRequest) -> MoveAlongSurfaceResponse = points::slide;
        get_heights(GetHeightsRequest) -> GetHeightsResponse = points::heights;
        resolve_coordinate(ResolveCoordinateRequest) -> ResolveCoordinateResponse = resolve::resolve;
        plan_navigation(PlanNavigationRequest) -> PlanNavigationResponse = plan::plan;
    }

    type StreamPathsStream = path::Replies;

    async fn stream_paths(
        &self,
        request: Request<Streaming<StreamPathsRequest>>,
    ) -> Result<Response<path::Replies>, Status> {
        let (call, queries) = Call::begin(&self.0, request);
        Ok(Response::new(path::find_streamed(self.0.clone(), call.info, queries)))
    }
}

service! {
    MotionService {
        sample_curve(SampleCurveRequest) -> SampleCurveResponse = curves::sample;
        sample_patrol(SamplePatrolRequest) -> SamplePatrolResponse = patrols::sample;
        check_patrols(CheckPatrolsRequest) -> CheckPatrolsResponse = patrols::check;
        simulate_projectile(SimulateProjectileRequest) -> SimulateProjectileResponse = projectiles::simulate;
        step_flight(StepFlightRequest) -> StepFlightResponse = flight::step;
    }
}

service! {
    DeckService {
        inspect_deck(InspectDeckRequest) -> InspectDeckResponse = decks::inspect;
        find_deck_path(FindDeckPathRequest) -> FindDeckPathResponse = decks::find_path;
        plan_deck_walks(PlanDeckWalksRequest) -> PlanDeckWalksResponse = decks::plan_walks;
        plan_deck_returns(PlanDeckReturnsRequest) -> PlanDeckReturnsResponse = decks::plan_returns;
    }
}
