//! Everyone aboard one vehicle.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::mem;
use std::time::Duration;

use super::call::Asker;
use super::rider::{Rider, is_plausible};
use super::time::{Clock, Moment};
use super::{Call, Options, Order, Passenger, Status};

/// Well within the service's default limit.
const WALKERS_PER_CALL: usize = 64;

/// Directs the passengers of one vehicle, and holds the places that they have reserved on it.
///
/// It reads no clock and never waits. Vehicles that share a model each need their own.
#[derive(Debug)]
pub struct Controller {
    transport: String,
    options: Options,
    clock: Clock,
    riders: BTreeMap<u64, Rider>,
    seeds: fastrand::Rng,
}

/// What to do after an update.
#[derive(Debug)]
#[non_exhaustive]
#[must_use = "its orders must be carried out and its calls sent"]
pub struct Update {
    /// At most one for each passenger.
    pub orders: Vec<Order>,
    /// To [`send`](Call::send) in the background.
    pub calls: Vec<Call>,
}

impl Controller {
    /// For a vehicle whose `transport` is a game object entry, such as `176310`, or a model's file name.
    pub fn new(transport: impl Into<String>, options: Options) -> Self {
        let seeds = options.seed.map_or_else(fastrand::Rng::new, fastrand::Rng::with_seed);
        Self { transport: transport.into(), options, clock: Clock::default(), riders: BTreeMap::new(), seeds }
    }

    /// Checks every walk against the time that is left, and takes up the plans that have arrived.
    ///
    /// - `now` is the game's clock, from any fixed start. The gaps in it are the lag, so update on every tick, also
    ///   in transit and with nobody aboard.
    /// - `pause_remaining` is the time from `now` until the vehicle leaves, and zero while it is moving.
    /// - `aboard` is everyone on the vehicle. Whoever is left out is forgotten, and their place is free again.
    pub fn update(&mut self, now: Duration, pause_remaining: Duration, aboard: &[Passenger]) -> Update {
        let Self { transport, options, clock, riders, seeds } = self;
        let moment = clock.advance(now, pause_remaining, options);

        let mut known = mem::take(riders);
        let mut orders = Vec::new();
        for &passenger in aboard {
            let Entry::Vacant(entry) = riders.entry(passenger.id) else { continue };
            let rider = entry.insert(known.remove(&passenger.id).unwrap_or_else(|| Rider::new(passenger)));
            orders.extend(rider.update(passenger, &moment).map(|action| Order { passenger: passenger.id, action }));
        }

        let mut calls = Vec::new();
        while let Some(leavers) = ask(riders, Status::Leaving, &moment) {
            calls.push(Call::returns(transport, leavers, &moment));
        }
        // Two calls at once could give away the same place.
        let is_choosing = |rider: &Rider| rider.status() == Status::Riding && rider.is_waiting();
        if !riders.values().any(is_choosing)
            && let Some(walkers) = ask(riders, Status::Riding, &moment)
        {
            let others = riders.values().filter(|rider| !is_choosing(rider));
            let occupied = others.map(Rider::place).filter(|&place| is_plausible(place)).collect();
            calls.push(Call::walks(transport, walkers, occupied, seeds.u64(..), &moment));
        }
        Update { orders, calls }
    }

    /// The longest gap between updates within the [`lag_window`](Options::lag_window).
    pub fn lag(&self) -> Duration {
        self.clock.lag()
    }
}

/// One call's worth of the riders with `status` who need a plan. They now wait for it.
fn ask(riders: &mut BTreeMap<u64, Rider>, status: Status, moment: &Moment) -> Option<Vec<Asker>> {
    let needy = riders.values_mut().filter(|rider| rider.status() == status && rider.needs_plan(moment));
    let askers: Vec<_> = needy.take(WALKERS_PER_CALL).map(|rider| rider.ask(moment)).collect();
    (!askers.is_empty()).then_some(askers)
}
