//! The agent that a mesh is baked for, and how finely.

use crate::mesh::Agent;

/// The builder keeps headroom and clearance in a byte each.
const MAX_HEIGHT_CELLS: f64 = 255.0;
const MAX_RADIUS_CELLS: f64 = 127.0;

/// Lets 0.3 count as three cells of 0.1, although the quotient is a little less.
const ROUNDING: f64 = 1e-6;

/// How to bake, in the model's units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// The side of a cell in plan view, from 0.001 to 1,000. A third to a half of the agent's radius suits most.
    pub cell_size: f64,
    /// The height of a cell, from 0.001 to 1,000.
    pub cell_height: f64,
    /// The headroom needed: 3 to 255 cells, rounded up.
    pub agent_height: f64,
    /// The distance kept from walls and edges: 0 to 127 cells, rounded up.
    pub agent_radius: f64,
    /// The highest step: 0 to 255 cells, rounded down.
    pub agent_climb: f64,
    /// The steepest ground, from 0 to below 90.
    pub max_slope_degrees: f64,
}

/// A setting that is out of range.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("{field} is {value}, but must be {range}")]
pub struct SettingsError {
    /// The name of the field of [`Settings`].
    pub field: &'static str,
    /// What it was.
    pub value: f64,
    /// What it may be, in words.
    pub range: &'static str,
}

impl Default for Settings {
    /// Recast's usual agent, a person in metres.
    fn default() -> Self {
        Self {
            cell_size: 0.3,
            cell_height: 0.2,
            agent_height: 2.0,
            agent_radius: 0.6,
            agent_climb: 0.9,
            max_slope_degrees: 45.0,
        }
    }
}

impl Settings {
    /// For transports: finer cells, and steps low enough to keep passengers off benches and rails.
    pub const DECK: Self = Self {
        cell_size: 0.15,
        cell_height: 0.1,
        agent_height: 2.0,
        agent_radius: 0.6,
        agent_climb: 0.4,
        max_slope_degrees: 45.0,
    };

    /// Finds the first setting that is out of range.
    pub(super) fn check(&self) -> Result<(), SettingsError> {
        let require =
            |field, value, valid, range| if valid { Ok(()) } else { Err(SettingsError { field, value, range }) };
        let Self { cell_size, cell_height, agent_height, agent_radius, agent_climb, max_slope_degrees: slope } = *self;
        for (field, size) in [("cell_size", cell_size), ("cell_height", cell_height)] {
            require(field, size, (0.001..=1000.0).contains(&size), "from 0.001 to 1000")?;
        }
        let valid = (3.0..=MAX_HEIGHT_CELLS).contains(&self.height_cells());
        require("agent_height", agent_height, valid, "from 3 to 255 times cell_height")?;
        let valid = agent_radius >= 0.0 && self.radius_cells() <= MAX_RADIUS_CELLS;
        require("agent_radius", agent_radius, valid, "from 0 to 127 times cell_size")?;
        let valid = agent_climb >= 0.0 && self.climb_cells() <= MAX_HEIGHT_CELLS;
        require("agent_climb", agent_climb, valid, "from 0 to 255 times cell_height")?;
        require("max_slope_degrees", slope, (0.0..90.0).contains(&slope), "from 0 to below 90")
    }

    /// The agent, as a mesh records it.
    pub fn agent(&self) -> Agent {
        Agent { height: self.agent_height as f32, radius: self.agent_radius as f32, climb: self.agent_climb as f32 }
    }

    pub(super) fn height_cells(&self) -> f64 {
        (self.agent_height / self.cell_height - ROUNDING).ceil()
    }

    pub(super) fn radius_cells(&self) -> f64 {
        (self.agent_radius / self.cell_size - ROUNDING).ceil()
    }

    pub(super) fn climb_cells(&self) -> f64 {
        (self.agent_climb / self.cell_height + ROUNDING).floor()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_number_of_cells_is_not_rounded_away() {
        let settings = Settings { agent_climb: 0.3, agent_radius: 1.05, ..Settings::DECK };
        assert_eq!([settings.height_cells(), settings.radius_cells(), settings.climb_cells()], [20.0, 7.0, 3.0]);
    }

    #[test]
    fn a_bad_setting_is_named() {
        let good = Settings::default();
        assert_eq!((good.check(), Settings::DECK.check()), (Ok(()), Ok(())));
        for value in [f64::NAN, f64::INFINITY, -0.01, 5000.0] {
            for (field, settings) in [
                ("cell_size", Settings { cell_size: value, ..good }),
                ("cell_height", Settings { cell_height: value, ..good }),
                ("agent_height", Settings { agent_height: value, ..good }),
                ("agent_radius", Settings { agent_radius: value, ..good }),
                ("agent_climb", Settings { agent_climb: value, ..good }),
                ("max_slope_degrees", Settings { max_slope_degrees: value, ..good }),
            ] {
                assert_eq!(settings.check().unwrap_err().field, field);
            }
        }
    }
}
