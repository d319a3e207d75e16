//! A map: what is known of it before anything is loaded, and its parts.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use glam::DVec3;
use metrics::{Counter, counter};
use waypost_engine::budget::{Budget, Interrupted};
use waypost_engine::collision::Collision;
use waypost_engine::curve::CurveBank;
use waypost_engine::frame::Frame;
use waypost_engine::geometry::Bounds;
use waypost_engine::space::{Filter, Snap, Space, TravelMode};

use super::{Additions, AnyLoaded, Lazy, Part, Slot};
use crate::data::{Inputs, Problem};
use crate::error::{Error, Reason, Result};
use crate::picture::Page;

/// In the order of [`waypost_engine::query::PathOutcome`].
pub(crate) const OUTCOMES: [&str; 7] =
    ["complete", "partial", "unreachable", "start_off_map", "goal_off_map", "too_long", "budget_exceeded"];

/// A game's conventions. Nothing infers them from a frame or from a format's name.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Game {
    pub(crate) frame: Frame,
    pub(crate) page: Page,
    /// How far above the ground its servers keep a creature's position, in game units.
    pub(crate) creature_height_offset: f64,
    /// How far they look for ground at a patrol's point, where that is further than a map's snap.
    pub(crate) patrol_reach: Option<Snap>,
    /// The files that give a map sight and ground, for an error to name.
    pub(crate) collision_files: &'static str,
    /// The same for water.
    pub(crate) water_files: &'static str,
    /// Whether those tell terrain, props and buildings apart.
    pub(crate) tells_solids_apart: bool,
}

/// Something that only some maps can be asked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Ability {
    GridPaths,
    SurfaceFilters,
    Sight,
    GroundProbes,
    Liquids,
}

/// What a source makes of one map's files and settings. None of it is loaded yet.
pub(crate) struct MapParts {
    /// Every part shares these, and so has the same version.
    pub(crate) inputs: Arc<Inputs>,
    pub(crate) format: &'static str,
    pub(crate) abilities: Vec<Ability>,
    pub(crate) spaces: Vec<(TravelMode, Lazy<MapSpace>)>,
    /// For a request that names no mode: the first of these that loads.
    pub(crate) default_modes: &'static [TravelMode],
    pub(crate) curves: Option<Lazy<CurveBank>>,
    pub(crate) collision: Option<Lazy<Collision>>,
    /// The default snap of flight and swimming, if they come from the collision.
    pub(crate) volume_snap: Option<Snap>,
}

impl MapParts {
    /// With no parts yet, and walked by default.
    pub(crate) fn new(format: &'static str, inputs: &Arc<Inputs>) -> Self {
        Self {
            inputs: inputs.clone(),
            format,
            abilities: Vec::new(),
            spaces: Vec::new(),
            default_modes: &[TravelMode::Ground],
            curves: None,
            collision: None,
            volume_snap: None,
        }
    }

    /// With ground, and the ability that its kind of ground has.
    pub(crate) fn walked(format: &'static str, ability: Ability, ground: Lazy<MapSpace>) -> Self {
        let bare = Self::new(format, &ground.slot.inputs);
        Self { abilities: vec![ability], spaces: vec![(TravelMode::Ground, ground)], ..bare }
    }

    /// Adds collision, which has solids, liquids or both.
    pub(crate) fn with_collision(mut self, collision: Lazy<Collision>, has_solids: bool, has_liquids: bool) -> Self {
        self.abilities.extend([Ability::Sight, Ability::GroundProbes].into_iter().filter(|_| has_solids));
        self.abilities.extend(has_liquids.then_some(Ability::Liquids));
        Self { collision: Some(collision), ..self }
    }
}

/// A map that may not be loaded.
pub(crate) struct Map {
    pub(crate) name: String,
    pub(crate) game: Game,
    pub(crate) parts: MapParts,
    pub(crate) additions: Arc<Additions>,
    outcomes: OnceLock<[Counter; OUTCOMES.len()]>,
}

impl Map {
    pub(crate) fn new(name: &str, game: Game, parts: MapParts, additions: Arc<Additions>) -> Self {
        Self { name: name.to_owned(), game, parts, additions, outcomes: OnceLock::new() }
    }

    pub(crate) fn frame(&self) -> Frame {
        self.game.frame
    }

    pub(crate) fn space(&self, mode: TravelMode) -> Result<&Lazy<MapSpace>> {
        let found = self.parts.spaces.iter().find(|(own, _)| *own == mode);
        found.map(|(_, space)| space).ok_or_else(|| {
            let Game { collision_files, water_files, .. } = self.game;
            let lack = match mode {
                TravelMode::Ground => "has no ground to walk on".to_owned(),
                TravelMode::Flight => format!("has nothing to fly through, which needs {collision_files}"),
                TravelMode::Swim => format!("has no water to swim in, which needs {water_files}"),
                TravelMode::Amphibious => format!("lacks ground, or water with a level, which needs {water_files}"),
            };
            Error::new(Reason::ModeUnavailable, format_args!("the map {:?} {lack}", self.name))
        })
    }

    /// Its collision, if that gives any of `abilities`.
    pub(crate) fn collision(&self, abilities: &[Ability]) -> Result<&Lazy<Collision>> {
        let is_able = abilities.iter().any(|ability| self.parts.abilities.contains(ability));
        self.parts.collision.as_ref().filter(|_| is_able).ok_or_else(|| {
            let (name, files) = (&self.name, self.game.collision_files);
            Error::new(Reason::OptionUnsupported, format_args!("the map {name:?} has no solids, which need {files}"))
        })
    }

    /// The spaces to try in turn for a request that names no mode.
    pub(crate) fn default_spaces(&self) -> impl Iterator<Item = &Lazy<MapSpace>> {
        let of_mode = |mode| self.parts.spaces.iter().find(|(own, _)| own == mode).map(|(_, space)| space);
        self.parts.default_modes.iter().filter_map(of_mode)
    }

    /// Every part, each after those that it needs.
    pub(crate) fn slots(&self) -> Vec<&Arc<Slot>> {
        fn add<'a>(slot: &'a Arc<Slot>, slots: &mut Vec<&'a Arc<Slot>>) {
            if slots.iter().all(|known| known.key != slot.key) {
                slot.needs.iter().for_each(|need| add(need, slots));
                slots.push(slot);
            }
        }
        let MapParts { spaces, curves, collision, .. } = &self.parts;
        let mut slots = Vec::new();
        let others = curves.iter().map(|curves| &curves.slot).chain(collision.iter().map(|collision| &collision.slot));
        for slot in spaces.iter().map(|(_, space)| &space.slot).chain(others) {
            add(slot, &mut slots);
        }
        slots
    }

    /// What it lacks that `older` has, if that is more likely a copy in progress than a wish.
    pub(crate) fn regression_from(&self, older: &Self) -> Option<&'static str> {
        (self.parts.spaces.len() < older.parts.spaces.len()).then_some("it has lost its ground, its air or its water")
    }

    /// Its counters of paths, by outcome. They appear with its first use, and their label is never a caller's text.
    pub(crate) fn outcomes(&self) -> &[Counter] {
        self.outcomes.get_or_init(|| {
            OUTCOMES.map(
                |outcome| counter!("waypost_path_outcomes_total", "map" => self.name.clone(), "outcome" => outcome),
            )
        })
    }
}

/// Where one travel mode can go on a map.
pub(crate) struct MapSpace {
    pub(crate) space: Arc<dyn Space>,
    /// The same without the links from the settings.
    pub(crate) bare: Arc<dyn Space>,
    /// That again, for a part that is built on a mesh or a grid.
    pub(crate) own: Arc<dyn Any + Send + Sync>,
    /// The parts that it is built on, which stay in memory with it.
    pub(crate) _holds: Vec<Arc<dyn AnyLoaded>>,
    /// Whether its heights are above the terrain, because terrain files are missing.
    pub(crate) relative_heights: bool,
    /// A start and a goal.
    pub(crate) example: Option<(DVec3, DVec3)>,
    /// The map's flight, where it can be described without loading it.
    pub(crate) flight: Option<Preview>,
    /// Filters that its index is adapted to from the start.
    pub(crate) ready_filters: Vec<Filter>,
}

/// What describes a space.
#[derive(Clone, Copy)]
pub(crate) struct Preview {
    pub(crate) default_snap: Snap,
    pub(crate) bounds: Bounds,
}

impl MapSpace {
    pub(crate) fn new(space: impl Space + 'static) -> Self {
        let space = Arc::new(space);
        Self {
            example: space.example(),
            bare: space.clone(),
            own: space.clone(),
            _holds: Vec::new(),
            space,
            relative_heights: false,
            flight: None,
            ready_filters: Vec::new(),
        }
    }

    pub(crate) fn holding(self, parts: Vec<Arc<dyn AnyLoaded>>) -> Self {
        Self { _holds: parts, ..self }
    }

    /// `T` is the type that it was made of.
    pub(crate) fn own<T: Space + 'static>(&self) -> Arc<T> {
        self.own.clone().downcast().unwrap_or_else(|_| unreachable!("a source knows what its ground is"))
    }

    pub(crate) fn preview(&self) -> Preview {
        Preview { default_snap: self.space.default_snap(), bounds: self.space.bounds() }
    }
}

impl Part for MapSpace {
    fn memory_bytes(&self) -> usize {
        size_of::<Self>() + self.space.memory_bytes()
    }

    fn has_index(&self) -> bool {
        true
    }

    fn build_index(&self, allowance: usize, budget: &mut Budget) -> std::result::Result<bool, Interrupted> {
        let ceiling = self.space.memory_bytes().saturating_add(allowance);
        let mut fits = self.bare.build_index(allowance, budget)?;
        for filter in &self.ready_filters {
            fits &= self.bare.customize(Some(filter), ceiling.saturating_sub(self.space.memory_bytes()), budget)?;
        }
        Ok(fits)
    }

    fn wants_customizing(&self) -> bool {
        self.bare.wants_customizing()
    }

    fn customize(&self, allowance: usize, budget: &mut Budget) -> std::result::Result<bool, Interrupted> {
        self.bare.customize(None, allowance, budget)
    }

    fn regression_from(&self, older: &dyn Any) -> Option<&'static str> {
        (self.relative_heights && !older.downcast_ref::<Self>()?.relative_heights)
            .then_some("it has lost its terrain, which would change every height")
    }
}

impl Part for CurveBank {
    fn memory_bytes(&self) -> usize {
        size_of::<Self>() + self.memory_bytes()
    }
}

impl Part for Collision {
    fn memory_bytes(&self) -> usize {
        size_of::<Self>() + self.memory_bytes()
    }

    fn read_like(&self, older: &dyn Any) {
        _ = older.downcast_ref().map(|older| self.read_like(older, &mut Budget::unlimited()));
    }

    fn later_problems(&self) -> Vec<Problem> {
        self.damage().iter().map(|damage| Problem::new(damage.file.as_ref(), &damage.cause)).collect()
    }
}
