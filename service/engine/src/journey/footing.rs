//! Where the ground is at the end of a link. The games' tables put it in the air, in a wall or over a scrap of mesh.

use std::f64::consts::TAU;

use glam::{DVec3, dvec3};

use crate::budget::{Budget, Stop};
use crate::space::{Filter, Location, Snap, Space, Surface};

/// How far from a link the ground may be that it is entered from, or left onto.
pub const REACH: f64 = 30.0;
/// Ground of less area than this that joins no other is a scrap. Beside a pier, that includes roofs and moored boats.
pub(crate) const SCRAP_AREA: f64 = 200.0;
const PIER_SCRAP_AREA: f64 = 3000.0;
/// How far a pier may be above or below the deck. It is less than a ship's freeboard, which keeps piers out of the sea.
const PIER_STEP: f64 = 6.5;

/// A link that has real ground of its own is not entered from further above or below than this.
const STOREY: f64 = 12.0;

/// How the ground at a place is found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Footing {
    /// It is on the ground already.
    On(Location),
    /// It is within the map's default snap of the ground.
    Snapped,
    /// The nearest within [`REACH`] that the walker can get to.
    Near,
    /// The nearest dry ground that is joined to the land, about as high as a deck this far above the place.
    Pier(f64),
}

impl Footing {
    pub(super) fn key(self) -> u64 {
        match self {
            Self::On(location) => location.node << 2,
            Self::Snapped => 1,
            Self::Near => 2,
            Self::Pier(height) => height.to_bits() | 3,
        }
    }

    /// How far the ground may be from the place, in plan view.
    pub(super) fn slack(self) -> f64 {
        if matches!(self, Self::On(_)) { 0.0 } else { REACH }
    }

    /// Where a walker at `from` enters a link at `point`. Heights that are `relative` to the terrain say nothing.
    pub fn entrance(
        self,
        space: &dyn Space,
        (point, relative): (DVec3, bool),
        from: Location,
        filter: &Filter,
        budget: &mut Budget,
    ) -> Result<Option<Location>, Stop> {
        match self {
            Self::Near => {
                let found = within_reach(space, (point, relative), point, REACH, filter, Some(from), budget)?;
                let is_on_another_floor = |found: Location| !relative && (found.point.y - point.y).abs() > STOREY;
                if !found.is_some_and(is_on_another_floor) {
                    return Ok(found);
                }
                let own = within_reach(space, (point, relative), point, STOREY / 2.0, filter, None, budget)?;
                Ok(found.filter(|_| own.is_none_or(|own| space.area_around(own) < SCRAP_AREA)))
            }
            _ => Ok(self.landings(space, (point, relative), filter, budget)?.pop()),
        }
    }

    /// Where one stands on leaving a link at `point`: the nearest ground and, if that is a scrap, the land beside it.
    pub fn landings(
        self,
        space: &dyn Space,
        place @ (point, _): (DVec3, bool),
        filter: &Filter,
        budget: &mut Budget,
    ) -> Result<Vec<Location>, Stop> {
        let mut dry = filter.clone();
        let (center, height, least_area) = match self {
            Self::On(location) => return Ok(vec![location]),
            Self::Snapped => {
                let snap = Snap { radius: space.default_snap().radius.min(REACH), ..space.default_snap() };
                let found = space.snap(point, &snap, filter, None, budget)?;
                return Ok(unless_barred(found, place, filter, budget)?.into_iter().collect());
            }
            Self::Near => (point, REACH, SCRAP_AREA),
            Self::Pier(deck) => {
                if space.abilities().surfaces {
                    dry.exclude(Surface::Water);
                }
                (point + DVec3::Y * deck, PIER_STEP, PIER_SCRAP_AREA)
            }
        };
        let is_land = |found: &Location| space.area_around(*found) >= least_area;
        let nearest = within_reach(space, place, center, height, &dry, None, budget)?;
        let mut landings: Vec<_> = nearest.into_iter().filter(|found| self == Self::Near || is_land(found)).collect();
        if nearest.is_none_or(|found| is_land(&found)) {
            return Ok(landings);
        }
        let mut land: Option<Location> = None;
        for (far, turn) in
            [5.0, 10.0, 17.0, 25.0].into_iter().flat_map(|far| (0..12).map(move |turn| (far, f64::from(turn) / 12.0)))
        {
            let around = center + dvec3((turn * TAU).cos(), 0.0, (turn * TAU).sin()) * far;
            let found = within_reach(space, place, around, height, &dry, None, budget)?.filter(is_land);
            land = land
                .into_iter()
                .chain(found)
                .min_by(|a, b| a.point.distance(center).total_cmp(&b.point.distance(center)));
        }
        if let Some(land) = land {
            landings.push(within_reach(space, place, center, height, &dry, Some(land), budget)?.unwrap_or(land));
        }
        Ok(landings)
    }
}

/// The ground nearest `center` and within `height` of it, if that is within reach of `point`.
fn within_reach(
    space: &dyn Space,
    (point, relative): (DVec3, bool),
    center: DVec3,
    height: f64,
    filter: &Filter,
    reachable_from: Option<Location>,
    budget: &mut Budget,
) -> Result<Option<Location>, Stop> {
    let found =
        space.snap(center, &Snap { radius: REACH, height, ignore_height: relative }, filter, reachable_from, budget)?;
    let found = found.filter(|&found| found.point.distance(beside(found, (point, relative))) <= REACH);
    unless_barred(found, (point, relative), filter, budget)
}

/// Where a link is, as seen from the `ground` near it.
fn beside(ground: Location, (point, relative): (DVec3, bool)) -> DVec3 {
    if relative { point.with_y(ground.point.y) } else { point }
}

/// The gap between a link and its ground is not walked, but an obstacle in it still shuts the link.
fn unless_barred(
    ground: Option<Location>,
    place: (DVec3, bool),
    filter: &Filter,
    budget: &mut Budget,
) -> Result<Option<Location>, Stop> {
    let Some(ground) = ground else { return Ok(None) };
    Ok((!filter.bars(ground.point, beside(ground, place), budget)?).then_some(ground))
}
