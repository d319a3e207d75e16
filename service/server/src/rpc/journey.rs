//! `JourneyService`.

mod network;
mod ships;
mod walks;

use std::collections::HashSet;
use std::sync::Arc;

use glam::DVec3;
use metrics::counter;
pub(super) use network::stranded_links;
use network::{Network, Wishes};
use prost::Message;
pub(super) use ships::sample_transport;
pub(crate) use walks::Walks;
use walks::{Halt, Traveller, Walk};
use waypost_engine::budget::{Budget, Stop};
use waypost_engine::journey::{Footing, Leg, Place, Planner};
use waypost_engine::query::{PathOutcome, PathShape};
use waypost_engine::space::Snap;
use waypost_proto::v1;
use xxhash_rust::xxh3::xxh3_64;

use super::call::Call;
use super::travel::{Travel, TravelOptions};
use super::{input, output, path};
use crate::asset::{Map, OUTCOMES};
use crate::error::{Error, Reason, Result};

const WALK_SPEED: f32 = 7.0;
/// A walk this short is no leg of its own.
const NO_WALK: f64 = 0.01;

const LINK_KINDS: &[(v1::LegKind, v1::LegKind)] = &[
    (v1::LegKind::Portal, v1::LegKind::Portal),
    (v1::LegKind::Ship, v1::LegKind::Ship),
    (v1::LegKind::FlightPath, v1::LegKind::FlightPath),
    (v1::LegKind::Lift, v1::LegKind::Lift),
];
const FACTIONS: &[(v1::Faction, v1::Faction)] = input::choices! { v1::Faction => v1::Faction: Any Alliance Horde };

pub(super) async fn plan(call: &Call<'_>, request: v1::PlanJourneyRequest) -> Result<v1::PlanJourneyResponse> {
    Box::pin(Journey::read(call, request)?.plan(call)).await
}

/// A valid request.
pub(super) struct Journey {
    ends: [(Arc<Map>, DVec3); 2],
    /// Those of the start's map.
    pub(super) options: TravelOptions,
    /// Hashes of what decides a walk on the start's map, and on any other.
    keys: [u64; 2],
    shape: PathShape,
    ms_per_unit: f64,
    wishes: Wishes,
    pub(super) is_goal_height_known: bool,
}

/// The legs of a way, or why there is none.
type Planned = std::result::Result<Vec<Leg<Arc<Walk>>>, PathOutcome>;

impl Journey {
    pub(super) fn read(call: &Call<'_>, request: v1::PlanJourneyRequest) -> Result<Self> {
        let end = |field: &str, place: Option<v1::Place>| {
            let v1::Place { map, position } = input::required(field, place)?;
            input::required(format_args!("{field}.map"), Some(&map).filter(|map| !map.is_empty()))?;
            let (entry, input) = call.find_map(&map)?;
            Ok::<_, Error>((entry.map.clone(), input.point(format_args!("{field}.position"), position)?))
        };
        let ends = [end("start", request.start)?, end("goal", request.goal)?];
        let v1::PlanJourneyRequest { mode, shape, snap, filter, .. } = request;
        let key = |filter| xxh3_64(&v1::FindPathRequest { mode, shape, filter, ..Default::default() }.encode_to_vec());
        let here = filter.clone().unwrap_or_default();
        let elsewhere = v1::Filter { avoid: Vec::new(), zones: Vec::new(), ..here.clone() };
        let keys = [key(Some(here)), key(Some(elsewhere))];
        let options =
            TravelOptions::read(call.input(ends[0].0.frame()), mode, snap, filter)?.with_zones_of(&ends[0].0)?;
        let shape = input::choice("shape", shape, path::SHAPES)?;
        if shape == PathShape::Direct {
            return Err(Error::invalid("shape", "cannot be DIRECT in a journey"));
        }
        if request.without.contains(&v1::LegKind::Walk.into()) {
            return Err(Error::invalid("without", "cannot hold WALK, since links are reached on foot"));
        }
        let wishes = Wishes {
            without: input::each(request.without, |index, kind| {
                input::choice(format_args!("without[{index}]"), kind, LINK_KINDS)
            })?
            .into_iter()
            .collect(),
            without_links: request.without_links.into_iter().collect(),
            faction: input::choice("faction", request.faction, FACTIONS)?,
            known_nodes: request.known_flight_nodes.map(|nodes| HashSet::from_iter(nodes.ids)),
            filter: options.filter.clone(),
        };
        let ms_per_unit = 1000.0 / input::within("speed", request.speed.unwrap_or(WALK_SPEED), 0.001, 1e6)?;
        Ok(Self { ends, options, keys, shape, ms_per_unit, wishes, is_goal_height_known: true })
    }

    pub(super) async fn plan(self, call: &Call<'_>) -> Result<v1::PlanJourneyResponse> {
        let network = Arc::new(Network::of(call, [&self.ends[0].0, &self.ends[1].0], &self.wishes).await?);
        let traveller = Traveller::new(call.app.walks.clone(), network.maps.len(), self.shape, self.ms_per_unit);
        let (planned, traveller) = self.search(call, &network, traveller).await?;
        let outcome = planned.as_ref().err().copied().unwrap_or(PathOutcome::Complete);
        counter!("waypost_journey_outcomes_total", "outcome" => OUTCOMES[outcome as usize]).increment(1);

        let mut legs = planned.unwrap_or_default();
        if legs.len() > 1 {
            legs.retain(|leg| !matches!(leg, Leg::Walk(walk) if walk.length < NO_WALK));
        }
        let mut size = output::ReplySize::new(call.limits());
        let legs = input::each(legs, |_, leg| size.add(self.write(&leg, &network, &traveller)))?;
        let duration_ms =
            legs.iter().fold(0_u64, |sum, leg| sum.saturating_add(leg.wait_ms).saturating_add(leg.duration_ms));
        Ok(v1::PlanJourneyResponse { outcome: output::path_outcome(outcome), duration_ms, legs })
    }

    /// Runs the planner on a worker, and comes back here whenever it needs another map.
    async fn search(
        &self,
        call: &Call<'_>,
        network: &Arc<Network>,
        mut traveller: Traveller,
    ) -> Result<(Planned, Traveller)> {
        let mut ends = Vec::new();
        for (end, (map, point)) in self.ends.iter().cloned().enumerate() {
            let (number, is_guess) = (network.number_of(&map), end == 1 && !self.is_goal_height_known);
            let travel = self.hold(call, network, number, &mut traveller).await?;
            let snap = Snap { ignore_height: travel.snap.ignore_height || is_guess, ..travel.snap };
            let snapped =
                call.run(move |budget| match travel.space().snap(point, &snap, &travel.filter, None, budget) {
                    Ok(found) => Ok(found.ok_or([PathOutcome::StartOffMap, PathOutcome::GoalOffMap][end])),
                    Err(Stop::Exhausted) => Ok(Err(PathOutcome::BudgetExceeded)),
                    Err(Stop::Interrupted(interrupted)) => Err(interrupted.into()),
                });
            match snapped.await? {
                Ok(location) => ends.push(Place { map: number, point: location.point, footing: Footing::On(location) }),
                Err(outcome) => return Ok((Err(outcome), traveller)),
            }
        }
        let (ends, rate) = ([ends[0], ends[1]], self.ms_per_unit);
        traveller.ends = Some(ends);

        let (mut planner, mut spent) = (None, 0);
        loop {
            let (own, is_first) = (network.clone(), planner.is_none());
            let work = move |budget: &mut Budget| {
                budget.carry(spent);
                let mut planner = planner.map_or_else(|| Planner::new(ends, &own.crossings, rate, budget), Ok)?;
                Ok((planner.run(&mut traveller, budget), Some(planner), traveller, budget.spent()))
            };
            let result;
            (result, planner, traveller, spent) =
                if is_first { call.run_bulk(work).await? } else { call.run_more(work).await? };
            match result {
                Ok(legs) => return Ok((legs.ok_or(PathOutcome::Unreachable), traveller)),
                Err(Halt::Exhausted) => return Ok((Err(PathOutcome::BudgetExceeded), traveller)),
                Err(Halt::Failed(error)) => return Err(error),
                Err(Halt::NeedsIndex(number)) => call.wait_for_indexes(&network.maps[number]).await,
                Err(Halt::NeedsMap(number)) => match self.hold(call, network, number, &mut traveller).await {
                    Err(error) if traveller.version(number).is_none() && is_of_the_map(&error) => {
                        traveller.pass_over(number)
                    }
                    held => _ = held?,
                },
            }
        }
    }

    async fn hold(
        &self,
        call: &Call<'_>,
        network: &Network,
        number: usize,
        traveller: &mut Traveller,
    ) -> Result<Travel> {
        let (map, mut options) = (&network.maps[number], self.options.clone());
        let is_elsewhere = !Arc::ptr_eq(map, &self.ends[0].0);
        if is_elsewhere {
            options.filter = options.filter.without_places();
        }
        traveller.make_room();
        let travel = options.between_links(call, map).await?;
        traveller.hold(number, travel.clone(), self.keys[usize::from(is_elsewhere)])?;
        Ok(travel)
    }

    fn write(&self, leg: &Leg<Arc<Walk>>, network: &Network, traveller: &Traveller) -> v1::Leg {
        let place = |map: usize, point| {
            let map = &network.maps[map];
            Some(v1::Place { map: map.name.clone(), position: Some(output::point(map.frame(), point)) })
        };
        let version = |map| traveller.version(map).unwrap_or_default().to_owned();
        match leg {
            Leg::Walk(walk) => v1::Leg {
                kind: v1::LegKind::Walk.into(),
                from: place(walk.map, walk.points[0]),
                to: place(walk.map, walk.points[walk.points.len() - 1]),
                points: output::points(network.maps[walk.map].frame(), &walk.points),
                duration_ms: (walk.length * self.ms_per_unit).round() as u64,
                map_version: version(walk.map),
                ..Default::default()
            },
            &Leg::Crossing(index) => {
                let (from, to) = (network.crossings[index].from, network.crossings[index].to);
                let (from, to, map_version) = (place(from.map, from.point), place(to.map, to.point), version(from.map));
                v1::Leg { from, to, map_version, ..network.ride(index) }
            }
        }
    }
}

/// Whether a map that lies on the way is unusable, which rules out that way and no other.
fn is_of_the_map(error: &Error) -> bool {
    matches!(error.reason, Reason::DataBroken | Reason::ModeUnavailable | Reason::OptionUnsupported)
}
