//! A game that carries out orders blindly, and judges each by the true clock and the model's boxes.
//!
//! Times are in milliseconds.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;
use waypost_client::Client;
use waypost_client::deck::{Action, Call, Controller, Options, Passenger, Reason, Status};
use waypost_client::glam::Vec3;

use super::barge::{self, CABIN_ROOF, GANGWAYS};

const TICK: u64 = 250;
const RESERVE: u64 = 2000;
const STOP_MARGIN: u64 = 1500;
const LAG_WINDOW: u64 = 10_000;
/// Units a millisecond.
const SPEED: f32 = 0.002;
/// The index of the pause at which everyone wants to get off.
const DESTINATION: usize = 1;

struct Bot {
    passenger: Passenger,
    boards: u64,
    fight: Range<u64>,
    dies: u64,
    /// Below 1 for a bot that cannot keep up with its plans.
    pace: f32,
    /// The points still to pass.
    path: VecDeque<Vec3>,
    has_walked_back: bool,
}

pub(super) struct Journey {
    seed: u64,
    rng: Rng,
    /// Nothing goes wrong on a calm journey, so everyone must get off.
    is_calm: bool,
    /// At the origin, at the destination, and at a dock where nobody wants to get off.
    pauses: [Range<u64>; 3],
    bots: Vec<Bot>,
    /// The time of every update so far.
    updates: Vec<u64>,
    events: Vec<&'static str>,
}

impl Bot {
    fn new(id: u64, is_calm: bool, pauses: &[Range<u64>; 3], rng: &mut Rng) -> Self {
        let mut suffers = |one_in| !is_calm && rng.u8(..one_in) == 0;
        let (fights, dies, is_slow, is_stranded) = (suffers(4), suffers(12), suffers(6), suffers(40));
        let anchor = if is_stranded { CABIN_ROOF } else { GANGWAYS[rng.usize(..2)] };
        let mut early_in_a_pause = || pauses[rng.usize(..2)].start + rng.u64(..6000);
        let (fight, death) = (early_in_a_pause(), early_in_a_pause());
        Self {
            passenger: Passenger::new(id, GANGWAYS[0], anchor, Duration::from_millis(rng.u64(500..4000))),
            boards: if rng.u8(..4) == 0 { rng.u64(pauses[0].clone()) } else { 0 },
            fight: if fights { fight..fight + rng.u64(500..5000) } else { 0..0 },
            dies: if dies { death } else { u64::MAX },
            pace: if is_slow { 0.3 + 0.6 * rng.f32() } else { 1.0 },
            path: VecDeque::new(),
            has_walked_back: false,
        }
    }

    fn walk_for(&mut self, time: u64) {
        let mut reach = SPEED * self.pace * time as f32;
        while let Some(&next) = self.path.front() {
            let distance = self.passenger.position.distance(next);
            if distance > reach {
                self.passenger.position = self.passenger.position.lerp(next, reach / distance);
                return;
            }
            (self.passenger.position, reach) = (next, reach - distance);
            self.path.pop_front();
        }
    }

    fn is_at_anchor(&self) -> bool {
        self.passenger.position.distance(self.passenger.exit_anchor) <= 0.45
    }
}

impl Journey {
    pub(super) fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (is_calm, mut start) = (rng.u8(..10) == 0, 0);
        let pauses = [4000..14_000, 6000..24_000, 8000..12_000].map(|lengths| {
            let pause = start..start + if is_calm { 22_000 } else { rng.u64(lengths) };
            start = pause.end + rng.u64(2000..6000);
            pause
        });
        let bots = (0..4).map(|id| Bot::new(id, is_calm, &pauses, &mut rng)).collect();
        Self { seed, rng, is_calm, pauses, bots, updates: Vec::new(), events: Vec::new() }
    }

    /// Panics at anything unsafe, and returns what happened.
    pub(super) async fn run(mut self, client: &Client, cut_off: &Client) -> Vec<&'static str> {
        let mut options = Options::default();
        options.seed = Some(self.seed);
        let mut controller = Controller::new(barge::NAME, options);
        // The service keeps no state, so holding a call back is the same as holding back its reply.
        let mut in_flight = Vec::<(Range<u64>, Call)>::new();
        let mut now = 0;
        while now < self.pauses[2].end && !self.bots.is_empty() {
            for (flight, call) in in_flight.extract_if(.., |(flight, _)| flight.end <= now).collect::<Vec<_>>() {
                if self.pause_at(flight.start) != self.pause_at(now) {
                    self.events.push("reply after the departure");
                }
                match self.rng.u8(..40) {
                    0 if !self.is_calm => call.send(cut_off).await,
                    1 | 2 if !self.is_calm => drop(call),
                    _ => call.send(client).await,
                }
            }
            let aboard = self.advance_to(now);
            let update = controller.update(Duration::from_millis(now), Duration::from_millis(self.left()), &aboard);
            in_flight.extend(update.calls.into_iter().map(|call| (now..now + self.reply_delay(), call)));
            update.orders.into_iter().for_each(|order| self.carry_out(order.passenger, order.action));
            self.check_who_walks();
            now += self.gap();
        }
        if self.is_calm {
            assert!(self.bots.is_empty(), "journey {} was calm, yet someone is still aboard", self.seed);
            self.events.push("calm journey");
        }
        self.events
    }

    fn reply_delay(&mut self) -> u64 {
        if !self.is_calm && self.rng.u8(..4) == 0 { self.rng.u64(..5000) } else { 0 }
    }

    fn gap(&mut self) -> u64 {
        match self.rng.u16(..600) {
            0..8 if !self.is_calm => self.rng.u64(500..4000),
            8..11 if !self.is_calm => self.rng.u64(4000..30_000),
            _ => self.rng.u64(TICK - 50..TICK + 50),
        }
    }

    fn now(&self) -> u64 {
        self.updates.last().copied().unwrap_or(0)
    }

    fn pause_at(&self, time: u64) -> Option<usize> {
        self.pauses.iter().position(|pause| pause.contains(&time))
    }

    /// Of the pause.
    fn left(&self) -> u64 {
        self.pause_at(self.now()).map_or(0, |pause| self.pauses[pause].end - self.now())
    }

    /// What is left of the pause after `time`, the reserve and the lag, if they fit.
    fn spare_after(&self, time: u64) -> Option<u64> {
        let recent = self.updates.windows(2).rev().take_while(|gap| self.now() - gap[1] < LAG_WINDOW);
        self.left().checked_sub(time + RESERVE + recent.map(|gap| gap[1] - gap[0]).max().unwrap_or(0))
    }

    /// Moves the world on, and returns who is aboard.
    fn advance_to(&mut self, now: u64) -> Vec<Passenger> {
        let (before, pause) = (self.now(), self.pause_at(now));
        self.updates.push(now);
        if self.pause_at(before).zip(pause).is_some_and(|(then, now)| then != now) {
            self.events.push("stall over a departure and an arrival");
        }
        if self.pauses.iter().any(|pause| before < pause.start && pause.end <= now) {
            self.events.push("stall over a whole pause");
        }
        for bot in &mut self.bots {
            if !bot.path.is_empty() {
                bot.walk_for(now - before);
                assert!(barge::can_stand_at(bot.passenger.position), "journey {}: {:?}", self.seed, bot.passenger);
            }
            bot.passenger.status = match pause {
                _ if now >= bot.dies => Status::Dead,
                _ if bot.fight.contains(&now) => Status::InCombat,
                Some(DESTINATION) => Status::Leaving,
                _ => Status::Riding,
            };
        }
        self.bots.iter().filter(|bot| bot.boards <= now).map(|bot| bot.passenger).collect()
    }

    fn carry_out(&mut self, id: u64, action: Action) {
        let index = self.bots.iter().position(|bot| bot.passenger.id == id).unwrap();
        let Passenger { position, status, exit_duration, .. } = self.bots[index].passenger;
        let (is_leaving, exit) = (status == Status::Leaving, exit_duration.as_millis() as u64);
        let context = format!("journey {}, bot {id} at {} ms with {} ms left", self.seed, self.now(), self.left());
        let event = match action {
            Action::Walk { points, .. } => {
                let length: f32 = points.windows(2).map(|leg| leg[0].distance(leg[1])).sum();
                let needed = (length / SPEED) as u64 + if is_leaving { exit } else { 0 };
                assert!(self.spare_after(needed).is_some(), "{context}: a walk that needs {needed} ms");
                assert!(position.distance(points[0]) < 0.2, "{context}: a walk from somewhere else");
                assert!(points.windows(2).all(|leg| barge::can_walk(leg[0], leg[1])), "{context}: {points:?}");
                if !barge::can_walk(position, points[points.len() - 1]) {
                    self.events.push("walk round an obstacle");
                }
                self.bots[index].path = points.into();
                self.bots[index].has_walked_back |= is_leaving;
                if is_leaving { "walk back" } else { "walk out" }
            }
            Action::Exit => {
                let bot = self.bots.remove(index);
                assert!(is_leaving && bot.is_at_anchor(), "{context}: an exit by {:?}", bot.passenger);
                let spare = self.spare_after(exit).unwrap_or_else(|| panic!("{context}: an exit of {exit} ms"));
                self.events.extend((spare < 1000).then_some("exit with under a second to spare"));
                self.events.extend((!bot.has_walked_back).then_some("exit without a walk"));
                "exit"
            }
            Action::Stop(reason) => {
                self.bots[index].path.clear();
                if is_leaving && self.bots[index].is_at_anchor() && self.spare_after(exit).is_none() {
                    self.events.push("stop at the anchor, too late to exit");
                }
                match reason {
                    Reason::Departed => "stop: departed",
                    Reason::Departing => "stop: departing",
                    Reason::InCombat => "stop: combat",
                    Reason::Dead => "stop: death",
                    Reason::TimedOut => "stop: timeout",
                    Reason::NoTime => "stop: no time",
                    _ => panic!("{context}: {reason}"),
                }
            }
            Action::Stay(Reason::NoTime) => "stay: no time",
            Action::Stay(Reason::NoPath) => "stay: no path",
            Action::Stay(Reason::Crowded) => "stay: crowded",
            Action::Stay(Reason::CallFailed(_)) => "stay: call failed",
            _ => panic!("{context}: {action:?}"),
        };
        self.events.push(event);
    }

    /// A bot that is within the controller's tolerance of its goal has arrived, and may take its last step.
    fn check_who_walks(&self) {
        let is_under_way = |bot: &&Bot| bot.path.back().is_some_and(|goal| goal.distance(bot.passenger.position) > 0.3);
        for Bot { passenger, .. } in self.bots.iter().filter(is_under_way) {
            let may_walk = self.left() > STOP_MARGIN && matches!(passenger.status, Status::Riding | Status::Leaving);
            assert!(may_walk, "journey {}: {passenger:?} walks on at {} ms", self.seed, self.now());
        }
    }
}
