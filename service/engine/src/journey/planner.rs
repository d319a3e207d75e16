//! A* over the ends of links, with lazy edges.
//!
//! A walk is first queued at the least that it can cost, its straight line, and is only searched for when that turn
//! comes. The estimate of the rest is the cheapest way on with every walk straight, which needs no map at all.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::DVec3;
use rustc_hash::FxHashMap;

use super::Footing;
use crate::budget::{Budget, Interrupted};
use crate::space::Location;

/// Somewhere that a walk begins or ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    /// As the caller numbers them.
    pub map: usize,
    /// It need not be on the ground.
    pub point: DVec3,
    /// How the ground there is found.
    pub footing: Footing,
}

impl Place {
    /// Equal for places that are the same.
    pub fn key(&self) -> (usize, [u64; 3], u64) {
        (self.map, self.point.to_array().map(f64::to_bits), self.footing.key())
    }
}

/// A one-way link.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Crossing {
    /// Where it is entered.
    pub from: Place,
    /// Where it is left.
    pub to: Place,
    /// 0 or more.
    pub cost: f64,
}

/// What knows the maps. After an error, [`Planner::run`] can be called again, and goes on where it was.
pub trait Walker {
    /// What it finds between two places.
    type Walk: Clone;
    /// Why it cannot go on for now.
    type Error: From<Interrupted>;

    /// Where one can stand on arriving at `place`.
    fn landings(&mut self, place: &Place, budget: &mut Budget) -> Result<Vec<Location>, Self::Error>;

    /// The walk to `to` from a landing on its map, with its cost.
    fn walk(
        &mut self,
        from: Location,
        to: &Place,
        budget: &mut Budget,
    ) -> Result<Option<(f64, Self::Walk)>, Self::Error>;
}

/// One part of a way.
#[derive(Clone, Debug, PartialEq)]
pub enum Leg<Walk> {
    /// As the walker gave it.
    Walk(Walk),
    /// Holds the index of the crossing.
    Crossing(usize),
}

/// The start and the goal are the first exit and the first entrance.
const START: usize = 0;
const GOAL: usize = 0;

struct Entrance {
    place: Place,
    crossings: Vec<usize>,
    /// The least that the way on can cost.
    rest: f64,
    is_reached: bool,
}

struct Exit {
    place: Place,
    /// The entrance at the very same place, which needs no walk.
    transfer: Option<usize>,
    rest: f64,
    is_reached: bool,
}

/// A way from the start: its last leg, and the way before that.
struct Step<Walk> {
    before: Option<usize>,
    leg: Leg<Walk>,
}

/// What may be done next, with the cost and the way so far.
#[derive(Clone, Copy)]
struct Task {
    cost: f64,
    step: Option<usize>,
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Kind {
    /// To an entrance.
    Walk(Location, usize),
    Enter(usize),
    Exit(usize),
}

/// One search.
pub struct Planner<Walk> {
    entrances: Vec<Entrance>,
    exits: Vec<Exit>,
    /// For each crossing, its exit and its cost.
    crossings: Vec<(usize, f64)>,
    /// The entrances of each map.
    on_map: FxHashMap<usize, Vec<usize>>,
    /// The least cost of walking a unit.
    rate: f64,
    steps: Vec<Step<Walk>>,
    tasks: Vec<Task>,
    /// Costs are not negative, so their bits are in order.
    queue: BinaryHeap<Reverse<(u64, usize)>>,
    /// Each place that has been stood on, with the way there.
    landed: Vec<(Location, Option<usize>)>,
}

impl<Walk: Clone> Planner<Walk> {
    /// No walk costs less than `rate` times its length.
    pub fn new(
        [start, goal]: [Place; 2],
        crossings: &[Crossing],
        rate: f64,
        budget: &mut Budget,
    ) -> Result<Self, Interrupted> {
        let entrance = |place| Entrance { place, crossings: Vec::new(), rest: f64::INFINITY, is_reached: false };
        let exit = |place| Exit { place, transfer: None, rest: f64::INFINITY, is_reached: false };
        let (mut entrances, mut exits) = (vec![entrance(goal)], vec![exit(start)]);
        let (mut entrance_at, mut exit_at) = (FxHashMap::default(), FxHashMap::default());
        let mut arcs = Vec::with_capacity(crossings.len());
        for (index, crossing) in crossings.iter().enumerate() {
            budget.tick(1)?;
            let from = *entrance_at.entry(crossing.from.key()).or_insert(entrances.len());
            entrances.extend((from == entrances.len()).then(|| entrance(crossing.from)));
            entrances[from].crossings.push(index);
            let to = *exit_at.entry(crossing.to.key()).or_insert(exits.len());
            exits.extend((to == exits.len()).then(|| exit(crossing.to)));
            arcs.push((to, crossing.cost));
        }
        exits[1..].iter_mut().for_each(|exit| exit.transfer = entrance_at.get(&exit.place.key()).copied());
        let mut on_map = FxHashMap::<_, Vec<_>>::default();
        entrances.iter().enumerate().for_each(|(index, it)| on_map.entry(it.place.map).or_default().push(index));

        let (steps, tasks, queue, landed) = Default::default();
        let mut planner = Self { entrances, exits, crossings: arcs, on_map, rate, steps, tasks, queue, landed };
        planner.estimate(budget)?;
        planner.push(Task { cost: 0.0, step: None, kind: Kind::Exit(START) }, planner.exits[START].rest);
        Ok(planner)
    }

    /// The least that a walk can cost from within `slack` of `from`.
    fn least(&self, from: DVec3, slack: f64, to: &Place) -> f64 {
        self.rate * ((from - to.point).with_y(0.0).length() - slack - to.footing.slack()).max(0.0)
    }

    /// Dijkstra's search back from the goal.
    fn estimate(&mut self, budget: &mut Budget) -> Result<(), Interrupted> {
        let mut into = vec![Vec::new(); self.exits.len()];
        for (index, entrance) in self.entrances.iter().enumerate() {
            for &(exit, cost) in entrance.crossings.iter().map(|&crossing| &self.crossings[crossing]) {
                into[exit].push((index, cost));
            }
        }
        let mut exits_on = FxHashMap::<_, Vec<_>>::default();
        self.exits.iter().enumerate().for_each(|(index, it)| exits_on.entry(it.place.map).or_default().push(index));
        self.entrances[GOAL].rest = 0.0;
        let mut queue = BinaryHeap::from([Reverse((0, GOAL))]);
        while let Some(Reverse((bits, entrance))) = queue.pop() {
            let Entrance { place, rest, .. } = self.entrances[entrance];
            let Some(exits) = exits_on.get(&place.map).filter(|_| bits == rest.to_bits()) else { continue };
            budget.tick(1 + exits.len() as u32 / 16)?;
            for &exit in exits {
                let own = self.exits[exit].place;
                let rest = rest + self.least(own.point, own.footing.slack(), &place);
                if rest >= self.exits[exit].rest {
                    continue;
                }
                self.exits[exit].rest = rest;
                for &(before, cost) in &into[exit] {
                    if rest + cost < self.entrances[before].rest {
                        self.entrances[before].rest = rest + cost;
                        queue.push(Reverse(((rest + cost).to_bits(), before)));
                    }
                }
            }
        }
        Ok(())
    }

    fn push(&mut self, task: Task, rest: f64) {
        if rest.is_finite() {
            self.queue.push(Reverse(((task.cost + rest).to_bits(), self.tasks.len())));
            self.tasks.push(task);
        }
    }

    fn after(&mut self, before: Option<usize>, leg: Leg<Walk>) -> Option<usize> {
        self.steps.push(Step { before, leg });
        Some(self.steps.len() - 1)
    }

    fn legs(&self, last: Option<usize>) -> Vec<Leg<Walk>> {
        let steps = std::iter::successors(last, |&step| self.steps[step].before);
        let mut legs: Vec<_> = steps.map(|step| self.steps[step].leg.clone()).collect();
        legs.reverse();
        legs
    }

    /// The cheapest way, if there is any.
    pub fn run<W: Walker<Walk = Walk>>(
        &mut self,
        walker: &mut W,
        budget: &mut Budget,
    ) -> Result<Option<Vec<Leg<Walk>>>, W::Error> {
        // A task stays in the queue until the walker has answered.
        while let Some(&Reverse((_, index))) = self.queue.peek() {
            budget.tick(1)?;
            let Task { cost, step, kind } = self.tasks[index];
            match kind {
                Kind::Enter(GOAL) => return Ok(Some(self.legs(step))),
                Kind::Walk(_, entrance) | Kind::Enter(entrance) if self.entrances[entrance].is_reached => {
                    _ = self.queue.pop()
                }
                Kind::Exit(exit) if self.exits[exit].is_reached => _ = self.queue.pop(),
                Kind::Walk(from, entrance) => {
                    let found = walker.walk(from, &self.entrances[entrance].place, budget)?;
                    self.queue.pop();
                    if let Some((more, walk)) = found {
                        let step = self.after(step, Leg::Walk(walk));
                        self.push(
                            Task { cost: cost + more, step, kind: Kind::Enter(entrance) },
                            self.entrances[entrance].rest,
                        );
                    }
                }
                Kind::Enter(entrance) => {
                    self.queue.pop();
                    self.entrances[entrance].is_reached = true;
                    for crossing in std::mem::take(&mut self.entrances[entrance].crossings) {
                        let ((exit, more), step) =
                            (self.crossings[crossing], self.after(step, Leg::Crossing(crossing)));
                        self.push(Task { cost: cost + more, step, kind: Kind::Exit(exit) }, self.exits[exit].rest);
                    }
                }
                Kind::Exit(exit) => {
                    let landings = walker.landings(&self.exits[exit].place, budget)?;
                    self.queue.pop();
                    self.leave(exit, &landings, cost, step);
                    budget.tick(self.entrances.len() as u32 / 4)?;
                }
            }
        }
        Ok(None)
    }

    fn leave(&mut self, exit: usize, landings: &[Location], cost: f64, step: Option<usize>) {
        let Exit { place, transfer, .. } = self.exits[exit];
        self.exits[exit].is_reached = true;
        if let Some(entrance) = transfer {
            self.push(Task { cost, step, kind: Kind::Enter(entrance) }, self.entrances[entrance].rest);
        }
        let entrances = self.on_map.remove(&place.map).unwrap_or_default();
        for &landing in landings {
            self.landed.push((landing, step));
            for &entrance in entrances.iter().filter(|&&entrance| Some(entrance) != transfer) {
                let Entrance { place, rest, is_reached: false, .. } = self.entrances[entrance] else { continue };
                self.push(
                    Task { cost, step, kind: Kind::Walk(landing, entrance) },
                    self.least(landing.point, 0.0, &place) + rest,
                );
            }
        }
        self.on_map.insert(place.map, entrances);
    }

    /// Each place that was stood on, with the way there. On one map, after a run that found nothing, these are all.
    pub(crate) fn landed(&self) -> impl Iterator<Item = (Location, Vec<Leg<Walk>>)> {
        self.landed.iter().map(|&(location, step)| (location, self.legs(step)))
    }
}
