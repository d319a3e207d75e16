//! A loaded map.

use std::sync::atomic::{AtomicBool, Ordering};

use glam::DVec3;
use metrics::{Counter, counter};
use waypost_engine::budget::{Budget, Interrupted};
use waypost_engine::curve::CurveBank;
use waypost_engine::frame::Frame;
use waypost_engine::query::PathOutcome;
use waypost_engine::space::{Space, TravelMode};

use super::Asset;
use crate::data::Problem;
use crate::error::{Error, Reason, Result};

/// What a map's files gave. A part that failed without failing the map is kept as its problem.
#[derive(Default)]
pub(super) struct Parts {
    pub(super) ground: Option<std::result::Result<Box<dyn Space>, Problem>>,
    pub(super) flight: Option<std::result::Result<Box<dyn Space>, Problem>>,
    pub(super) curves: CurveBank,
    /// Curve files that could not be read.
    pub(super) problems: Vec<Problem>,
    pub(super) relative_heights: bool,
    pub(super) warnings: Vec<String>,
}

/// Immutable and shared.
pub(crate) struct Map {
    pub(crate) name: String,
    pub(crate) frame: Frame,
    pub(crate) version: String,
    /// A start and a goal in the default travel mode.
    pub(crate) example: Option<(DVec3, DVec3)>,
    parts: Parts,
    indexed: AtomicBool,
    /// In the order of [`PathOutcome`]. Held here so that the label is always a name from the catalog.
    outcomes: [Counter; 7],
}

impl Map {
    pub(super) fn new(name: &str, frame: Frame, version: String, parts: Parts) -> Self {
        let outcomes =
            ["complete", "partial", "unreachable", "start_off_map", "goal_off_map", "too_long", "budget_exceeded"]
                .map(|outcome| counter!("waypost_path_outcomes_total", "map" => name.to_owned(), "outcome" => outcome));
        let mut map =
            Self { name: name.to_owned(), frame, version, example: None, parts, indexed: false.into(), outcomes };
        map.example = map.space(None).ok().and_then(Space::example);
        map
    }

    /// The spaces that loaded, ground first.
    pub(crate) fn spaces(&self) -> impl Iterator<Item = &dyn Space> {
        [&self.parts.ground, &self.parts.flight].into_iter().flatten().flatten().map(Box::as_ref)
    }

    /// Without a mode: ground where the map has it, otherwise flight.
    pub(crate) fn space(&self, mode: Option<TravelMode>) -> Result<&dyn Space> {
        let Parts { ground, flight, .. } = &self.parts;
        let (space, lack) = match mode {
            Some(TravelMode::Swim | TravelMode::Amphibious) => (None, "has no water"),
            Some(TravelMode::Ground) => (ground.as_ref(), "has no ground to walk on"),
            Some(TravelMode::Flight) => {
                (flight.as_ref(), "has no voxels for flight, which need OBJ geometry or a .3dmap")
            }
            None if matches!((ground, flight), (None | Some(Err(_)), Some(Ok(_)))) => (flight.as_ref(), ""),
            None => (ground.as_ref().or(flight.as_ref()), "has nothing to travel on"),
        };
        match space {
            Some(Ok(space)) => Ok(space.as_ref()),
            Some(Err(problem)) => Err(Error::new(Reason::DataBroken, problem)),
            None => Err(Error::new(Reason::ModeUnavailable, format_args!("the map {:?} {lack}", self.name))),
        }
    }

    pub(crate) fn curves(&self) -> &CurveBank {
        &self.parts.curves
    }

    pub(crate) fn relative_heights(&self) -> bool {
        self.parts.relative_heights
    }

    pub(crate) fn warnings(&self) -> Vec<String> {
        self.problems().iter().map(Problem::to_string).chain(self.parts.warnings.iter().cloned()).collect()
    }

    pub(crate) fn count(&self, outcome: PathOutcome) {
        self.outcomes[outcome as usize].increment(1);
    }
}

impl Asset for Map {
    const KIND: &'static str = "map";

    fn memory_bytes(&self) -> usize {
        size_of::<Self>() + self.curves().memory_bytes() + self.spaces().map(Space::memory_bytes).sum::<usize>()
    }

    fn needs_index(&self) -> bool {
        !self.indexed.load(Ordering::Acquire)
    }

    fn build_index(&self, budget: &mut Budget) -> std::result::Result<(), Interrupted> {
        self.spaces().try_for_each(|space| space.build_index(usize::MAX, budget).map(drop))?;
        self.indexed.store(true, Ordering::Release);
        Ok(())
    }

    fn forgo_index(&mut self) {
        self.indexed = true.into();
        self.parts
            .warnings
            .push("searches are slow, because its index does not fit in the cache; raise cache_mib".to_owned());
    }

    fn version(&self) -> Option<&str> {
        Some(&self.version)
    }

    fn regression_from(&self, older: &Self) -> Option<&'static str> {
        if self.spaces().count() < older.spaces().count() {
            Some("it has lost its ground or its voxels")
        } else {
            (self.relative_heights() && !older.relative_heights())
                .then_some("it has lost its terrain, which would change every height")
        }
    }

    fn problems(&self) -> Vec<Problem> {
        let spaces = [&self.parts.ground, &self.parts.flight].into_iter().flatten();
        spaces.filter_map(|space| space.as_ref().err()).chain(&self.parts.problems).cloned().collect()
    }
}
