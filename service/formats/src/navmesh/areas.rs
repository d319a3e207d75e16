//! What the area and flags of a polygon mean. Each server family has its own numbers, and no file says whose it holds.

use std::fmt;
use std::str::FromStr;

use waypost_engine::mesh::AreaType;
use waypost_engine::space::Surface::{
    self, Door, Ground, Jump, Lava, Other, Road, Slime, Steep, Teleport, Water, ZoneLine,
};

/// The World of Warcraft server whose generator made a set of mmaps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    /// `azerothcore`
    AzerothCore,
    /// `trinitycore`
    TrinityCore,
    /// `cmangos`
    Cmangos,
    /// `vmangos`
    Vmangos,
}

/// A name that is not a [`Family`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected a server family: azerothcore, trinitycore, cmangos or vmangos")]
pub struct UnknownFamily;

impl Family {
    const ALL: [Self; 4] = [Self::AzerothCore, Self::TrinityCore, Self::Cmangos, Self::Vmangos];

    /// As the settings spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::AzerothCore => "azerothcore",
            Self::TrinityCore => "trinitycore",
            Self::Cmangos => "cmangos",
            Self::Vmangos => "vmangos",
        }
    }

    /// The schemes that it has used, the likeliest for this mmap version first.
    pub(super) fn schemes(self, version: u32) -> &'static [Scheme] {
        match self {
            Self::AzerothCore => &[Scheme::Mangos],
            Self::TrinityCore => &[Scheme::Trinity, Scheme::OldTrinity],
            Self::Cmangos if version >= 8 => &[Scheme::Trinity, Scheme::Mangos],
            Self::Cmangos => &[Scheme::Mangos, Scheme::Trinity],
            Self::Vmangos => &[Scheme::Vmangos],
        }
    }
}

impl fmt::Display for Family {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl FromStr for Family {
    type Err = UnknownFamily;

    fn from_str(name: &str) -> Result<Self, UnknownFamily> {
        let found = Self::ALL.into_iter().find(|family| family.name().eq_ignore_ascii_case(name));
        found.ok_or(UnknownFamily)
    }
}

/// How a polygon or a connection is marked in a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Mark {
    pub(super) area: u8,
    pub(super) flags: u16,
}

/// One way of numbering surfaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scheme {
    Mangos,
    Trinity,
    OldTrinity,
    Vmangos,
    EqEmu,
    RecastDemo,
}

/// Area, flags, surface and default cost.
type Row = (u8, u16, Surface, f32);

const EQEMU_PORTAL: u16 = 1 << 9;
const EQEMU_DISABLED: Mark = Mark { area: 11, flags: 1 << 11 };
const RECAST_DISABLED: u16 = 16;

impl Scheme {
    pub(super) const WARCRAFT: [Self; 4] = [Self::Mangos, Self::Trinity, Self::OldTrinity, Self::Vmangos];

    fn rows(self) -> &'static [Row] {
        match self {
            Self::Mangos => &[(1, 1, Ground, 1.0), (2, 2, Lava, 1.0), (4, 4, Slime, 1.0), (8, 8, Water, 1.0)],
            Self::Trinity => &[(11, 1, Ground, 1.0), (10, 2, Steep, 1.0), (9, 4, Water, 1.0), (8, 8, Lava, 1.0)],
            Self::OldTrinity => &[(63, 1, Ground, 1.0), (62, 2, Water, 1.0), (61, 4, Lava, 1.0)],
            Self::Vmangos => &[
                (1, 1, Ground, 1.0),
                (3, 0x11, Steep, 1.0),
                (6, 8, Water, 1.0),
                (5, 9, Water, 1.0), // shallow
                (7, 2, Lava, 1.0),
                (8, 4, Slime, 1.0),
            ],
            Self::EqEmu => &[
                (0, 1, Ground, 1.0),
                (1, 1 << 1, Water, 3.0),
                (2, 1 << 2, Lava, 5.0),
                (3, 1 << 3, ZoneLine, 1.0),
                (4, 1 << 4, Other, 1.0), // player against player
                (5, 1 << 5, Slime, 2.0),
                (6, 1 << 6, Other, 2.0), // ice
                (7, 1 << 7, Water, 4.0), // frigid
                (8, 1 << 8, Other, 1.0), // general
                (9, EQEMU_PORTAL, Teleport, 0.1),
                (10, 1 << 10, Road, 0.1), // preferred
            ],
            Self::RecastDemo => &[
                (0, 1, Ground, 1.0),
                (1, 2, Water, 1.0),
                (2, 1, Road, 1.0),
                (3, 5, Door, 1.0),
                (4, 1, Ground, 1.0), // grass
                (5, 8, Jump, 1.0),
                (63, 1, Ground, 1.0), // Recast's own, left as it was
            ],
        }
    }

    /// Whether its generator writes polygons so marked.
    pub(super) fn writes(self, mark: Mark) -> bool {
        self.rows().iter().any(|&(area, flags, ..)| Mark { area, flags } == mark)
    }

    /// What a polygon is, or `None` if it is switched off.
    pub(super) fn ground(self, mark: Mark) -> Option<AreaType> {
        let is_off = match self {
            Self::EqEmu => mark.area == EQEMU_DISABLED.area || mark.flags == EQEMU_DISABLED.flags,
            Self::RecastDemo => mark.flags & RECAST_DISABLED != 0,
            _ => false,
        };
        // Warcraft servers go by flags. The others price by area.
        let by_area = matches!(self, Self::EqEmu | Self::RecastDemo);
        let row = self.rows().iter().find(|row| if by_area { row.0 == mark.area } else { row.1 == mark.flags });
        let area_type = row.map_or(AreaType::of(Other), |&(_, _, surface, cost)| AreaType { surface, cost });
        (mark.flags != 0 && !is_off).then_some(area_type)
    }

    /// What an off-mesh connection is, or `None` if it is switched off.
    pub(super) fn connection(self, mark: Mark) -> Option<AreaType> {
        let surface = if self == Self::EqEmu && mark.flags & EQEMU_PORTAL != 0 { Teleport } else { Jump };
        self.ground(mark).map(|area_type| AreaType { surface, ..area_type })
    }

    /// How to mark `area_type`: as plain ground, if the scheme has no number for it.
    pub(super) fn mark(self, area_type: Option<AreaType>) -> Mark {
        let Some(area_type) = area_type else { return Mark { area: 0, flags: 0 } };
        let alike = || self.rows().iter().filter(|row| row.2 == area_type.surface);
        let (area, flags, ..) =
            *alike().find(|row| row.3 == area_type.cost).or(alike().next()).unwrap_or(&self.rows()[0]);
        Mark { area, flags }
    }
}
