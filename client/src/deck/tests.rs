use std::time::Duration;

use glam::Vec3;

use super::call::{Plan, Question};
use super::*;
use crate::api;

fn ms(count: i64) -> Duration {
    Duration::from_millis(count.max(0).unsigned_abs())
}

fn point(text: &str) -> Vec3 {
    Vec3::from_slice(&text.split(',').map(|part| part.parse().unwrap()).collect::<Vec<_>>())
}

fn spell_point(Vec3 { x, y, z }: Vec3) -> String {
    format!("{x},{y},{z}")
}

fn spell_order(Order { passenger, action }: Order) -> String {
    match action {
        Action::Walk { points, duration } => {
            format!("{passenger} walk {} {}", spell_point(points[0]), duration.as_millis())
        }
        Action::Exit => format!("{passenger} exit"),
        Action::Stop(reason) => format!("{passenger} stop {reason:?}"),
        Action::Stay(Reason::CallFailed(error)) => format!("{passenger} stay CallFailed {:?}", error.code()),
        Action::Stay(reason) => format!("{passenger} stay {reason:?}"),
    }
}

fn spell_call(call: &Call) -> String {
    let (kind, ids, occupied): (_, Vec<_>, &[_]) = match &call.question {
        Question::Walks(request) => ("walks", request.walkers.iter().map(|it| &it.id).collect(), &request.occupied),
        Question::Returns(request) => ("returns", request.walkers.iter().map(|it| &it.id).collect(), &[]),
    };
    let last = if let [_, .., last] = ids[..] { format!(" to {last}") } else { String::new() };
    let beside: String = occupied.iter().map(|&place| format!(" beside {}", spell_point(place.into()))).collect();
    format!("{kind} {}{last}{beside}", ids[0])
}

/// Runs the commands of `vectors.txt`.
struct Dock {
    controller: Controller,
    now: i64,
    departure: i64,
    aboard: Vec<Passenger>,
    calls: Vec<Call>,
}

impl Dock {
    fn new(options: Options) -> Self {
        Self {
            controller: Controller::new("ferry", options),
            now: 0,
            departure: 0,
            aboard: Vec::new(),
            calls: Vec::new(),
        }
    }

    fn stall(&mut self, length: i64) -> Vec<String> {
        self.now += length;
        let update = self.controller.update(ms(self.now), ms(self.departure - self.now), &self.aboard);
        self.calls.extend(update.calls);
        update.orders.into_iter().map(spell_order).collect()
    }

    fn answer(&mut self, plan: &Plan) {
        self.calls.remove(0).waiting.into_iter().for_each(|passenger| _ = passenger.send(plan.clone()));
    }

    fn run(&mut self, command: &str) -> Vec<String> {
        let number = |word: &str| word.parse::<i64>().unwrap();
        match command.split_whitespace().collect::<Vec<_>>()[..] {
            ["reserve", time] => {
                let tuning = api::DeckTuning { reserve_ms: Some(time.parse().unwrap()), ..Default::default() };
                *self = Self::new(Options { tuning, ..Options::default() });
            }
            ["depart", time] => self.departure = number(time),
            [command @ ("aboard" | "also" | "crowd"), id, status, position, ref anchor @ ..] => {
                let statuses = [Status::Riding, Status::Leaving, Status::InCombat, Status::Dead, Status::Bystander];
                let status = statuses.into_iter().find(|known| format!("{known:?}") == status).unwrap();
                let (id, anchor) = (id.parse().unwrap(), anchor.first().map_or(Vec3::ZERO, |anchor| point(anchor)));
                let passenger = |id| Passenger { status, ..Passenger::new(id, point(position), anchor, ms(3000)) };
                self.aboard.retain(|_| command == "also");
                self.aboard.extend((if command == "crowd" { 1 } else { id }..=id).map(passenger));
            }
            ["nobody"] => self.aboard.clear(),
            ["stall", time] => return self.stall(number(time)),
            ["run", time] => return (0..number(time) / 100).flat_map(|_| self.stall(100)).collect(),
            ["answer", "walk", to] => {
                self.answer(&Plan::Walk { points: vec![point(to)], target: point(to), duration: ms(4000) })
            }
            ["answer", "anchor"] => self.answer(&Plan::AtAnchor),
            ["answer", "crowded"] => self.answer(&Plan::Stay(Reason::Crowded)),
            ["drop"] => self.calls.clear(),
            ["calls"] => return self.calls.iter().map(spell_call).collect(),
            ["sent"] if let Question::Walks(sent) = &self.calls[0].question => {
                let reserve = Options { tuning: sent.tuning.unwrap(), ..Options::default() }.reserve().as_millis();
                return vec![format!("pause {} lag {} reserve {reserve}", sent.pause_remaining_ms, sent.lag_ms)];
            }
            ["lag"] => return vec![self.controller.lag().as_millis().to_string()],
            _ => panic!("{command}"),
        }
        Vec::new()
    }
}

#[test]
fn the_vectors_hold() {
    let (mut dock, mut case) = (Dock::new(Options::default()), "");
    for line in include_str!("vectors.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if !line.starts_with(' ') {
            (dock, case) = (Dock::new(Options::default()), line);
            continue;
        }
        let (commands, expected) = line.split_once(" -> ").unwrap_or((line, ""));
        let given: Vec<_> = commands.split(';').flat_map(|command| dock.run(command)).collect();
        assert_eq!(given.join("; "), expected, "{case}:{line}");
    }
    assert_ne!(case, "");
}

#[test]
fn a_clock_that_goes_to_its_end_stops_walks() {
    let mut dock = Dock::new(Options::default());
    for command in ["depart 30000", "aboard 1 Leaving 8,0,0", "stall 0", "answer walk 0,0,0", "run 100"] {
        dock.run(command);
    }
    let update = dock.controller.update(Duration::MAX, Duration::MAX, &dock.aboard);
    assert_eq!(update.orders, [Order { passenger: 1, action: Action::Stop(Reason::Departed) }]);
}

#[test]
fn a_plan_that_makes_no_sense_means_staying() {
    for decision in [api::ReturnDecision::Walk.into(), 0, 99] {
        let outward = Plan::outward(&api::WalkPlan { decision, ..Default::default() });
        let homeward = Plan::homeward(&api::ReturnPlan { decision, ..Default::default() });
        assert!(matches!((outward, homeward), (Plan::Stay(Reason::CallFailed(_)), Plan::Stay(Reason::CallFailed(_)))));
    }
}
