//! A look at a deck, for someone setting up a transport.

use glam::{DVec3, dvec3};

use super::{Deck, Tuning};
use crate::budget::{Budget, Stop};
use crate::geometry::Bounds;
use crate::space::Snap;

/// Rows of probes on each side of the stand.
const PROBE_ROWS: i32 = 4;

/// What a deck is like.
#[derive(Clone, Debug, PartialEq)]
pub struct Inspection {
    /// How many polygons its mesh has.
    pub polygon_count: usize,
    /// How many floors it has that are not joined to each other.
    pub component_count: usize,
    /// The area of all components, in plan view.
    pub area: f64,
    /// Around all components.
    pub bounds: Bounds,
    /// A point well inside its main floor.
    pub default_stand: DVec3,
    /// Where the stand is on the floor. `None` if it is off the deck, and then no probe is reachable.
    pub stand: Option<DVec3>,
    /// The points of a nine by nine grid around the stand, as wide as a walk may go, that have a floor.
    pub probes: Vec<Probe>,
}

/// A trial walk from the stand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Probe {
    /// On the floor that is nearest the stand in height.
    pub position: DVec3,
    /// Whether there is a path to it.
    pub reachable: bool,
    /// Whether there is a path from it to the stand.
    pub has_return: bool,
}

impl Deck {
    /// Measures the deck, and tries walks around `stand`, or around the default stand.
    pub fn inspect(&self, stand: Option<DVec3>, budget: &mut Budget) -> Result<Inspection, Stop> {
        let tuning = Tuning::default();
        let components = self.mesh.components();
        let default_stand = self.default_stand;
        let center = stand.unwrap_or(default_stand);
        let stand = self.snap(center, &tuning.snap, budget)?;

        let step = tuning.search_radius / f64::from(PROBE_ROWS);
        let offsets = || (-PROBE_ROWS..=PROBE_ROWS).map(|row| f64::from(row) * step);
        let any_floor = Snap { ignore_height: true, ..tuning.snap };
        let mut probes = Vec::new();
        for offset in offsets().flat_map(|x| offsets().map(move |z| dvec3(x, 0.0, z))) {
            budget.start_query();
            let Some(place) = self.snap(center + offset, &any_floor, budget)? else { continue };
            let mut probe = Probe { position: place.point, reachable: false, has_return: false };
            if let Some(stand) = stand {
                probe.reachable = self.course(stand, place, &tuning, budget)?.is_some();
                probe.has_return = self.course(place, stand, &tuning, budget)?.is_some();
            }
            probes.push(probe);
        }
        Ok(Inspection {
            polygon_count: self.mesh.polygon_count(),
            component_count: components.len(),
            area: components.iter().map(|component| component.area).sum(),
            bounds: components.iter().map(|component| component.bounds).fold(Bounds::EMPTY, Bounds::union),
            default_stand,
            stand: stand.map(|stand| stand.point),
            probes,
        })
    }
}
