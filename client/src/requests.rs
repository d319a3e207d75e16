//! Which call each request message belongs to.

use crate::api::*;

/// A message of [`api`](crate::api) that [`Client::call`](crate::Client::call) can send. It cannot be implemented
/// outside this crate.
pub trait Request: sealed::Route + prost::Message + Clone + 'static {
    /// Its reply.
    type Response: prost::Message + Default + 'static;
}

mod sealed {
    pub trait Route {
        const PATH: &'static str;

        /// The map or transport that it is about, for proxies to hash on.
        fn affinity(&self) -> Option<&str>;
    }
}

macro_rules! requests {
    ($($service:ident.$method:ident($request:ty) -> $response:ty, |$own:pat_param| $affinity:expr;)*) => {$(
        impl Request for $request {
            type Response = $response;
        }

        impl sealed::Route for $request {
            const PATH: &'static str = concat!("/waypost.v1.", stringify!($service), "/", stringify!($method));

            fn affinity(&self) -> Option<&str> {
                let $own = self;
                $affinity
            }
        }
    )*};
}

requests! {
    MapService.ListMaps(ListMapsRequest) -> ListMapsResponse, |_| None;
    MapService.GetMap(GetMapRequest) -> GetMapResponse, |own| Some(&own.map);
    MapService.ReloadMaps(ReloadMapsRequest) -> ReloadMapsResponse, |_| None;
    NavigationService.FindPath(FindPathRequest) -> FindPathResponse, |own| Some(&own.map);
    NavigationService.FindPaths(FindPathsRequest) -> FindPathsResponse, |own| Some(&own.queries.first()?.map);
    NavigationService.ComputeDistances(ComputeDistancesRequest) -> ComputeDistancesResponse, |own| Some(&own.map);
    NavigationService.FindNearestPoint(FindNearestPointRequest) -> FindNearestPointResponse, |own| Some(&own.map);
    NavigationService.FindRandomPoints(FindRandomPointsRequest) -> FindRandomPointsResponse, |own| Some(&own.map);
    NavigationService.Raycast(RaycastRequest) -> RaycastResponse, |own| Some(&own.map);
    NavigationService.MoveAlongSurface(MoveAlongSurfaceRequest) -> MoveAlongSurfaceResponse, |own| Some(&own.map);
    NavigationService.GetHeights(GetHeightsRequest) -> GetHeightsResponse, |own| Some(&own.map);
    NavigationService.ResolveCoordinate(ResolveCoordinateRequest) -> ResolveCoordinateResponse, |own| Some(&own.map);
    NavigationService.PlanNavigation(PlanNavigationRequest) -> PlanNavigationResponse, |own| Some(&own.map);
    CollisionService.CheckSight(CheckSightRequest) -> CheckSightResponse, |own| Some(&own.map);
    CollisionService.ProbePoints(ProbePointsRequest) -> ProbePointsResponse, |own| Some(&own.map);
    MotionService.SampleCurve(SampleCurveRequest) -> SampleCurveResponse, |own| Some(&own.map);
    MotionService.SamplePatrol(SamplePatrolRequest) -> SamplePatrolResponse, |own| Some(&own.map);
    MotionService.CheckPatrols(CheckPatrolsRequest) -> CheckPatrolsResponse, |own| Some(&own.map);
    MotionService.SimulateProjectile(SimulateProjectileRequest) -> SimulateProjectileResponse, |_| None;
    MotionService.StepFlight(StepFlightRequest) -> StepFlightResponse, |own| Some(&own.map);
    JourneyService.PlanJourney(PlanJourneyRequest) -> PlanJourneyResponse, |own| Some(&own.start.as_ref()?.map);
    JourneyService.SampleTransport(SampleTransportRequest) -> SampleTransportResponse, |own| Some(&own.transport);
    DeckService.InspectDeck(InspectDeckRequest) -> InspectDeckResponse, |own| Some(&own.transport);
    DeckService.FindDeckPath(FindDeckPathRequest) -> FindDeckPathResponse, |own| Some(&own.transport);
    DeckService.PlanDeckWalks(PlanDeckWalksRequest) -> PlanDeckWalksResponse, |own| Some(&own.transport);
    DeckService.PlanDeckReturns(PlanDeckReturnsRequest) -> PlanDeckReturnsResponse, |own| Some(&own.transport);
}
