//! What a click leads to: a ride, a walk, another map, or nothing.

use rustc_hash::FxHashSet;

use super::lookup::ROWS_PER_TICK;
use super::{Candidate, ForcedTask, Key, Lookup, Resolution, Tables, resolve, same_map};
use crate::budget::{Budget, Interrupted};
use crate::curve::{CurveBank, CurveError, CurveId, Damage, Ride, RideOptions};
use crate::frame::{Frame, GameVec};
use crate::query::{PathOutcome, PathQuery};

/// What the player should do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Follow the path.
    AutoMove,
    /// Ride the task's curve.
    ForcedCurve,
    /// Abandon the task: it is forced, but has no entry or no curve.
    GiveUpTask,
    /// No source knows the target.
    TargetNotFound,
    /// The target is on this map, but no path was found.
    NoPath,
    /// Go to another map, through the entrance if one is known.
    OtherMap,
}

/// An action and its cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    /// For programs.
    pub action: Action,
    /// For people.
    pub reason: String,
}

/// A task that is ridden rather than walked, so that its target does not matter.
#[derive(Clone, Debug, PartialEq)]
pub struct ForcedRide {
    task_id: i64,
    /// Its line of `force_navigate.txt`.
    pub entry: Option<ForcedTask>,
}

impl ForcedRide {
    /// `None` unless the caller says that the task is `forced` or a table lists it.
    pub fn of(tables: &[&Tables], task_id: i64, forced: bool) -> Option<Self> {
        let entry = tables.iter().find_map(|tables| tables.forced_tasks.get(task_id)).cloned();
        (forced || entry.is_some()).then_some(Self { task_id, entry })
    }

    /// The verdict, with the ride unless the task is given up. Damage is an error, not a cause to give up.
    pub fn begin<'b>(
        &self,
        curves: &'b CurveBank,
        budget: &mut Budget,
    ) -> Result<(Verdict, Option<Ride<'b>>), CurveError> {
        let verdict = |action, what: &str| Verdict { action, reason: format!("task {} {what}", self.task_id) };
        let Some(entry) = &self.entry else {
            return Ok((verdict(Action::GiveUpTask, "is forced, but force_navigate.txt does not list it"), None));
        };
        let id = CurveId::Global(entry.global_id);
        let options = RideOptions { level: !entry.face_along_curve, ..RideOptions::at_speed(entry.speed) };
        match Ride::new(curves, id, options, budget) {
            Ok(ride) => Ok((verdict(Action::ForcedCurve, &format!("rides the curve with {id}")), Some(ride))),
            Err(CurveError::NotFound { .. }) => {
                Ok((verdict(Action::GiveUpTask, &format!("needs the curve with {id}, which this map lacks")), None))
            }
            Err(error @ (CurveError::BadSpeed | CurveError::TooSlow)) => {
                let cause = format!("task {}: {error}", self.task_id);
                Err(Damage { file: "force_navigate.txt".to_owned(), cause }.into())
            }
            Err(error) => Err(error),
        }
    }
}

/// The way to a target that is walked to.
#[derive(Clone, Debug, PartialEq)]
pub struct Trip<'a> {
    key: Key<'a>,
    map: &'a str,
    /// Where the target is. Of several other maps, the best is the one that `entrance` leads to.
    pub resolved: Resolution<'a>,
    /// The way from the player's map into the target's, if they differ and one is known.
    pub entrance: Option<GameVec>,
}

impl<'a> Trip<'a> {
    /// Finds `target` for a player at `start` on `map`, which stand in for its own origin and map if it has none.
    pub fn plan(
        tables: &[&'a Tables],
        map: &'a str,
        start: GameVec,
        target: &Lookup<'a>,
        budget: &mut Budget,
    ) -> Result<Self, Interrupted> {
        let asked_map = if target.map.is_empty() { map } else { target.map };
        let lookup = Lookup { map: asked_map, origin: target.origin.or(Some(start)), ..*target };
        let mut trip = Self { key: target.key, map, resolved: resolve(tables, &lookup, budget)?, entrance: None };
        let Some(best) = trip.resolved.best.filter(|best| !same_map(best.map, map)) else { return Ok(trip) };

        // Any map where the same source has the target will do, unless it is on the one that was asked for.
        let mut places = resolve(tables, &Lookup { max_candidates: usize::MAX, ..lookup }, budget)?.candidates;
        let on_asked_map = same_map(best.map, asked_map);
        places.retain(|place| place.source == best.source && same_map(place.map, asked_map) == on_asked_map);
        places.retain(|place| !same_map(place.map, map));
        if let Some((place, entrance)) = nearest_entrance(tables, map, start, places, budget)? {
            (trip.resolved.best, trip.entrance) = (Some(place), Some(entrance));
        }
        Ok(trip)
    }

    /// A trip that [`Trip::plan`] found earlier, for the same `key` and `map`.
    pub fn resume(key: Key<'a>, map: &'a str, best: Option<Candidate<'a>>, entrance: Option<GameVec>) -> Self {
        Self { key, map, resolved: Resolution { best, candidates: Vec::new() }, entrance }
    }

    /// `options` with its goal set to the target or the entrance, or `None` if there is nowhere to walk.
    /// `frame` is that of the player's map.
    pub fn path_query(&self, mut options: PathQuery, frame: Frame) -> Option<PathQuery> {
        let best = self.resolved.best?;
        let here = same_map(best.map, self.map);
        options.goal = frame.to_engine(if here { best.position } else { self.entrance? });
        options.snap.ignore_height |= here && !best.height_known;
        Some(options)
    }

    /// Judges the outcome of [`Trip::path_query`], which is `None` if no path was looked for.
    pub fn verdict(&self, outcome: Option<PathOutcome>) -> Verdict {
        let key = self.key;
        let (action, reason) = match self.resolved.best {
            None => (Action::TargetNotFound, format!("no source has a position for {key}")),
            Some(best) if same_map(best.map, self.map) => {
                let arrives = matches!(outcome, Some(PathOutcome::Complete | PathOutcome::Partial));
                let action = if arrives { Action::AutoMove } else { Action::NoPath };
                (action, format!("{key} is on this map; {}", describe(outcome)))
            }
            Some(Candidate { map, .. }) if self.entrance.is_some() => {
                (Action::OtherMap, format!("{key} is on {map}, whose entrance is on this map; {}", describe(outcome)))
            }
            Some(Candidate { map, .. }) => {
                (Action::OtherMap, format!("{key} is on {map}; no entrance to it is known on this map"))
            }
        };
        Verdict { action, reason }
    }
}

fn describe(outcome: Option<PathOutcome>) -> &'static str {
    match outcome {
        Some(PathOutcome::Complete) => "the path leads there",
        Some(PathOutcome::Partial) => "the path leads as near as it can",
        Some(PathOutcome::Unreachable) => "it cannot be reached from the start",
        Some(PathOutcome::StartOffMap) => "the start is too far from walkable space",
        Some(PathOutcome::GoalOffMap) => "it is too far from walkable space",
        Some(PathOutcome::TooLong) => "the path is too long",
        Some(PathOutcome::BudgetExceeded) => "the search ran out of budget",
        None => "no path was looked for",
    }
}

/// The entrance on `map` that is nearest `start` and leads to the map of one of `places`, and the first place there.
///
/// An entrance is a `coord_data.txt` row whose key is the map that it leads to.
fn nearest_entrance<'a>(
    tables: &[&Tables],
    map: &str,
    GameVec(start): GameVec,
    places: Vec<Candidate<'a>>,
    budget: &mut Budget,
) -> Result<Option<(Candidate<'a>, GameVec)>, Interrupted> {
    let mut nearest: Option<(Candidate, GameVec)> = None;
    let mut tried = FxHashSet::default();
    for place in places {
        budget.tick(1)?;
        if !tried.insert(place.map) {
            continue;
        }
        for tables in tables {
            for rows in tables.coordinates.rows(Key::from_text(place.map)).chunks(ROWS_PER_TICK) {
                budget.tick(2)?;
                for row in rows {
                    let nearer = nearest.is_none_or(|(_, best)| start.distance(row.position) < start.distance(best.0));
                    if nearer && same_map(tables.map_of(row), map) {
                        nearest = Some((place, GameVec(row.position)));
                    }
                }
            }
        }
    }
    Ok(nearest)
}
