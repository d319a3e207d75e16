use std::time::Duration;

use glam::{Vec3, vec3};

use super::call::{Plan, Question};
use super::*;
use crate::{Code, api};

const ANCHOR: Vec3 = Vec3::ZERO;
const PLACE: Vec3 = vec3(8.0, 0.0, 0.0);
const TICK: u64 = 100;
const WALK: u64 = 4000;
const EXIT: u64 = 3000;
const RESERVE: u64 = 2000;

fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

fn rider(id: u64) -> Passenger {
    Passenger::new(id, ANCHOR, ANCHOR, ms(EXIT))
}

fn leaver(position: Vec3) -> Passenger {
    Passenger { position, status: Status::Leaving, ..rider(1) }
}

fn walk_to(target: Vec3) -> Plan {
    Plan::Walk { points: vec![target], target, duration: ms(WALK) }
}

/// A vehicle whose game moves nobody unless a test does.
struct Dock {
    controller: Controller,
    now: u64,
    departure: u64,
    aboard: Vec<Passenger>,
    calls: Vec<Call>,
}

impl Dock {
    /// After the first update.
    fn new(pause: u64, aboard: &[Passenger]) -> Self {
        Self::with(Options::default(), pause, aboard)
    }

    fn with(options: Options, pause: u64, aboard: &[Passenger]) -> Self {
        let controller = Controller::new("ferry", options);
        let mut dock = Self { controller, now: 0, departure: pause, aboard: aboard.to_vec(), calls: Vec::new() };
        dock.stall(0);
        dock
    }

    /// One tick into the pause, with a walk just begun.
    fn walking(pause: u64, passenger: Passenger, target: Vec3) -> Self {
        let mut dock = Self::new(pause, &[passenger]);
        dock.answer(walk_to(target));
        assert_eq!(dock.run(TICK), [Action::Walk { points: vec![target], duration: ms(WALK) }]);
        dock
    }

    fn stall(&mut self, length: u64) -> Vec<Action> {
        self.now += length;
        let update = self.controller.update(ms(self.now), ms(self.departure.saturating_sub(self.now)), &self.aboard);
        self.calls.extend(update.calls);
        update.orders.into_iter().map(|order| order.action).collect()
    }

    fn run(&mut self, length: u64) -> Vec<Action> {
        (0..length / TICK).flat_map(|_| self.stall(TICK)).collect()
    }

    /// Answers the oldest call.
    fn answer(&mut self, plan: Plan) {
        for passenger in self.calls.remove(0).waiting {
            let _ = passenger.send(plan.clone());
        }
    }

    fn walks(&self) -> &api::PlanDeckWalksRequest {
        match &self.calls[..] {
            [Call { question: Question::Walks(request), .. }] => request,
            calls => panic!("{calls:?}"),
        }
    }

    fn occupied(&self) -> Vec<Vec3> {
        self.walks().occupied.iter().map(|&place| place.into()).collect()
    }
}

#[test]
fn a_rider_walks_once_and_then_keeps_its_place_through_transit_and_later_pauses() {
    let mut dock = Dock::walking(10_000, rider(1), PLACE);
    dock.aboard[0].position = PLACE;
    assert_eq!(dock.run(20_000), []);
    dock.departure = 50_000;
    assert_eq!(dock.run(40_000), []);
    assert!(dock.calls.is_empty());
}

#[test]
fn nothing_is_asked_or_ordered_in_transit() {
    let mut dock = Dock::new(0, &[leaver(ANCHOR), rider(2)]);
    assert_eq!(dock.run(5000), []);
    assert!(dock.calls.is_empty());
}

#[test]
fn a_place_is_reserved_on_its_own_vehicle_until_its_passenger_goes() {
    let (mut dock, player) = (Dock::walking(30_000, rider(1), PLACE), vec3(0.0, 3.0, 0.0));
    dock.aboard.extend([rider(2), Passenger::bystander(3, player)]);
    dock.run(TICK);
    assert_eq!((dock.walks().walkers.len(), dock.occupied()), (1, vec![PLACE, player]));
    assert_eq!(Dock::new(30_000, &[rider(2)]).occupied(), []);

    dock.answer(Plan::Stay(Reason::Crowded));
    dock.aboard.remove(0);
    assert_eq!(dock.run(1100), [Action::Stay(Reason::Crowded)]);
    assert_eq!(dock.occupied(), [player]);
}

#[test]
fn a_latecomer_waits_until_the_places_before_it_are_known() {
    let mut dock = Dock::new(30_000, &[rider(1)]);
    dock.aboard.push(rider(2));
    dock.run(1000);
    assert_eq!(dock.walks().walkers[0].id, "1");
    dock.answer(walk_to(PLACE));
    dock.run(TICK);
    assert_eq!((dock.walks().walkers[0].id.as_str(), dock.occupied()), ("2", vec![PLACE]));
}

#[test]
fn a_change_in_the_passenger_or_an_early_departure_stops_a_walk() {
    type Change = fn(&mut Dock);
    let changes: [(Change, Reason); 5] = [
        (|dock| dock.aboard[0].status = Status::InCombat, Reason::InCombat),
        (|dock| dock.aboard[0].status = Status::Dead, Reason::Dead),
        (|dock| dock.aboard[0].status = Status::Bystander, Reason::Changed),
        (|dock| dock.aboard[0].exit_anchor = Vec3::Y, Reason::Changed),
        (|dock| dock.departure = 0, Reason::Departed),
    ];
    for (change, reason) in changes {
        for (passenger, target) in [(rider(1), PLACE), (leaver(PLACE), ANCHOR)] {
            let mut dock = Dock::walking(30_000, passenger, target);
            change(&mut dock);
            assert_eq!(dock.run(1000), [Action::Stop(reason.clone())]);
        }
    }
}

#[test]
fn a_leaver_sets_out_again_after_a_fight() {
    let mut dock = Dock::walking(30_000, leaver(PLACE), ANCHOR);
    dock.aboard[0].status = Status::InCombat;
    dock.run(5000);
    assert!(dock.calls.is_empty());
    dock.aboard[0].status = Status::Leaving;
    dock.run(TICK);
    dock.answer(walk_to(ANCHOR));
    assert!(matches!(dock.run(TICK)[..], [Action::Walk { .. }]));
}

#[test]
fn a_walk_stops_one_lag_before_the_last_second_and_a_half() {
    let mut dock = Dock::walking(7000, rider(1), PLACE);
    assert_eq!(dock.run(7000 - 1500 - 3 * TICK), []);
    assert_eq!(dock.run(TICK), [Action::Stop(Reason::Departing)]);
}

#[test]
fn a_leaver_that_never_arrives_times_out_and_does_not_exit() {
    let mut dock = Dock::walking(30_000, leaver(PLACE), ANCHOR);
    assert_eq!(dock.run(WALK + 2000 + TICK), []);
    assert_eq!(dock.run(TICK), [Action::Stop(Reason::TimedOut)]);
}

#[test]
fn a_leaver_exits_once_on_reaching_its_anchor() {
    let mut dock = Dock::walking(30_000, leaver(PLACE), ANCHOR);
    assert_eq!(dock.run(WALK), []);
    dock.aboard[0].position = ANCHOR;
    assert_eq!(dock.run(30_000), [Action::Exit]);
    assert!(dock.calls.is_empty());
}

#[test]
fn an_exit_needs_its_time_the_reserve_and_the_lag_to_the_millisecond() {
    let enough = TICK + EXIT + RESERVE + TICK;
    for (pause, action) in [(enough, Action::Exit), (enough - 1, Action::Stay(Reason::NoTime))] {
        let mut dock = Dock::new(pause, &[leaver(ANCHOR)]);
        dock.answer(Plan::AtAnchor);
        assert_eq!(dock.run(10_000), [action]);
    }
}

#[test]
fn a_late_plan_is_followed_only_if_it_still_fits() {
    for (passenger, needed) in [(rider(1), WALK), (leaver(PLACE), WALK + EXIT)] {
        for (delay, fits) in [(1000, true), (1100, false)] {
            let mut dock = Dock::new(1100 + needed + RESERVE + TICK, &[passenger]);
            dock.run(delay);
            dock.answer(walk_to(Vec3::X));
            let actions = dock.run(TICK);
            assert_eq!(matches!(actions[..], [Action::Walk { .. }]), fits, "{actions:?}");
            assert_eq!(actions == [Action::Stay(Reason::NoTime)], !fits);
        }
    }
}

#[test]
fn a_stall_on_the_way_back_calls_off_the_exit() {
    for (stall, position) in [(2000, PLACE / 2.0), (WALK, ANCHOR)] {
        let mut dock = Dock::walking(10_000, leaver(PLACE), ANCHOR);
        dock.aboard[0].position = position;
        assert_eq!(dock.stall(stall), [Action::Stop(Reason::NoTime)]);
    }
}

#[test]
fn a_stall_that_hides_a_crossing_ends_walks_and_voids_plans() {
    let mut walking = Dock::walking(10_000, leaver(PLACE), ANCHOR);
    (walking.aboard[0].position, walking.departure) = (ANCHOR, 500_000);
    assert_eq!(walking.stall(20_000), [Action::Stop(Reason::Departed)]);

    let mut waiting = Dock::new(10_000, &[leaver(ANCHOR)]);
    waiting.answer(Plan::AtAnchor);
    waiting.departure = 500_000;
    assert_eq!((waiting.stall(20_000), waiting.calls.len()), (vec![], 1));
}

#[test]
fn a_plan_is_dropped_if_its_passenger_has_moved_or_been_away() {
    let detours = [vec![leaver(PLACE)], vec![], vec![Passenger { status: Status::Dead, ..leaver(ANCHOR) }]];
    for detour in detours {
        let mut dock = Dock::new(30_000, &[leaver(ANCHOR)]);
        dock.aboard = detour;
        dock.run(TICK);
        dock.aboard = vec![leaver(ANCHOR)];
        dock.answer(Plan::AtAnchor);
        assert_eq!(dock.run(1000), []);
    }
}

#[test]
fn without_the_service_a_leaver_stays_says_so_once_and_keeps_asking() {
    for (is_dropped, code) in [(true, Code::Unavailable), (false, Code::DeadlineExceeded)] {
        let mut dock = Dock::new(30_000, &[leaver(ANCHOR)]);
        dock.calls.retain(|_| !is_dropped);
        let actions = dock.run(8000);
        assert!(matches!(&actions[..], [Action::Stay(Reason::CallFailed(error))] if error.code() == code));
        dock.calls.retain(|call| !call.waiting[0].is_closed());
        while dock.calls.is_empty() {
            assert!(dock.run(TICK).is_empty() && dock.now < 10_000);
        }
        dock.answer(Plan::AtAnchor);
        assert_eq!(dock.run(TICK), [Action::Exit]);
    }
}

#[test]
fn lag_is_the_worst_recent_gap_and_is_sent_with_the_pause() {
    let mut dock = Dock::new(60_000, &[]);
    dock.stall(900);
    dock.stall(400);
    dock.aboard.push(rider(1));
    dock.run(TICK);
    assert_eq!((dock.walks().lag_ms, dock.walks().pause_remaining_ms), (900, 58_600));
    for (wait, lag) in [(9400, 900), (TICK, 400), (400, TICK)] {
        dock.run(wait);
        assert_eq!(dock.controller.lag(), ms(lag));
    }
}

#[test]
fn the_tuning_binds_both_the_service_and_the_controller() {
    let tuning = api::DeckTuning { reserve_ms: Some(9000), ..Default::default() };
    let mut dock = Dock::with(Options { tuning, ..Options::default() }, 10_000, &[rider(1)]);
    assert_eq!(dock.walks().tuning, Some(tuning));
    dock.answer(walk_to(PLACE));
    assert_eq!(dock.run(TICK), [Action::Stay(Reason::NoTime)]);
}

#[test]
fn a_crowd_is_split_over_calls_and_a_bad_passenger_spoils_none() {
    let crowd: Vec<_> = (0..300).map(|id| Passenger { id, ..leaver(PLACE) }).collect();
    let sizes: Vec<_> = Dock::new(30_000, &crowd).calls.iter().map(|call| call.waiting.len()).collect();
    assert_eq!(sizes, [64, 64, 64, 64, 44]);

    let mut dock = Dock::new(30_000, &[]);
    let (lost, aimless) =
        (Passenger { position: Vec3::NAN, ..rider(2) }, Passenger { exit_anchor: Vec3::NAN, ..rider(3) });
    dock.aboard = vec![rider(1), rider(1), lost, aimless];
    assert_eq!(dock.run(1000), [Action::Stay(Reason::OffDeck), Action::Stay(Reason::NoPath)]);
    assert_eq!((dock.walks().walkers.len(), dock.occupied()), (1, vec![ANCHOR]));
}

#[test]
fn a_clock_that_goes_back_or_to_its_end_stops_walks() {
    for now in [Duration::ZERO, Duration::MAX] {
        let mut dock = Dock::walking(30_000, leaver(PLACE), ANCHOR);
        let update = dock.controller.update(now, Duration::MAX, &dock.aboard);
        assert_eq!(update.orders, [Order { passenger: 1, action: Action::Stop(Reason::Departed) }]);
    }
}

#[test]
fn a_plan_that_makes_no_sense_means_staying() {
    for decision in [api::ReturnDecision::Walk.into(), 0, 99] {
        let outward = Plan::outward(&api::WalkPlan { decision, ..Default::default() });
        let homeward = Plan::homeward(&api::ReturnPlan { decision, ..Default::default() });
        assert!(matches!((outward, homeward), (Plan::Stay(Reason::CallFailed(_)), Plan::Stay(Reason::CallFailed(_)))));
    }
}
