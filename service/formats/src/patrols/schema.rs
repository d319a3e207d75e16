//! The tables, and what their columns mean.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

/// What a column means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field {
    Zone,
    Id,
    /// Tells apart the routes of one creature template.
    Path,
    Number,
    X,
    Y,
    Z,
    Facing,
    Wait,
    Speed,
    MoveType,
    Center,
    WanderType,
    PauseType,
    Flags,
}

/// How many values a row has besides its key.
pub(super) const SLOTS: usize = 7;

impl Field {
    /// Where a row keeps the value, unless it is part of the key. Fields that no table has together share a slot.
    pub(super) fn slot(self) -> Option<usize> {
        match self {
            Self::Zone | Self::Id | Self::Path | Self::Number => None,
            Self::X | Self::WanderType | Self::Flags => Some(0),
            Self::Y | Self::PauseType => Some(1),
            Self::Z => Some(2),
            Self::Facing => Some(3),
            Self::Wait => Some(4),
            Self::Speed => Some(5),
            Self::MoveType | Self::Center => Some(6),
        }
    }

    pub(super) fn is_whole(self) -> bool {
        !matches!(self, Self::X | Self::Y | Self::Z | Self::Facing | Self::Speed)
    }

    /// Checks a value against the field's range.
    pub(super) fn check(self, value: f64) -> Result<f64, String> {
        let (min, max) = match self {
            Self::Zone | Self::Id | Self::Number => (-1e15, 1e15),
            Self::Path => (0.0, u32::MAX.into()),
            Self::X | Self::Y | Self::Z | Self::Facing => (-1e6, 1e6),
            Self::Speed => (0.0, 1e6),
            Self::Wait | Self::Flags => (i32::MIN.into(), u32::MAX.into()),
            Self::MoveType => (0.0, 3.0),
            Self::Center => (0.0, 255.0),
            Self::WanderType => (0.0, 9.0),
            Self::PauseType => (0.0, 2.0),
        };
        if !(min..=max).contains(&value) {
            Err(format!("{value:?} is outside {min} to {max}"))
        } else if self.is_whole() && value.fract() != 0.0 {
            Err(format!("{value:?} is not a whole number"))
        } else {
            Ok(value)
        }
    }
}

/// The two tables with a row for each route sort first, so that they are known before any point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Table {
    Grid,
    WaypointPath,
    GridEntries,
    PathPoints,
    WaypointData,
    Waypoints,
    WaypointPathNode,
    CreatureMovement,
    CreatureMovementTemplate,
    CreatureMovementSpecial,
    ScriptWaypoint,
    /// CMaNGOS's `waypoint_path`, which holds points.
    MangosPath,
}

impl Table {
    pub(super) const ALL: [Self; 12] = [
        Self::Grid,
        Self::WaypointPath,
        Self::GridEntries,
        Self::PathPoints,
        Self::WaypointData,
        Self::Waypoints,
        Self::WaypointPathNode,
        Self::CreatureMovement,
        Self::CreatureMovementTemplate,
        Self::CreatureMovementSpecial,
        Self::ScriptWaypoint,
        Self::MangosPath,
    ];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Grid => "grid",
            Self::GridEntries => "grid_entries",
            Self::PathPoints => "path_points",
            Self::WaypointData => "waypoint_data",
            Self::Waypoints => "waypoints",
            Self::WaypointPath | Self::MangosPath => "waypoint_path",
            Self::WaypointPathNode => "waypoint_path_node",
            Self::CreatureMovement => "creature_movement",
            Self::CreatureMovementTemplate => "creature_movement_template",
            Self::CreatureMovementSpecial => "creature_movement_special",
            Self::ScriptWaypoint => "script_waypoint",
        }
    }

    pub(super) fn names() -> impl Iterator<Item = &'static str> + Clone {
        Self::ALL.into_iter().filter(|&table| table != Self::MangosPath).map(Self::name)
    }

    pub(super) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|table| table.name().eq_ignore_ascii_case(name))
    }

    /// The table with the longest name that a lower-case file name holds.
    pub(super) fn mentioned_in(stem: &str) -> Option<Self> {
        Self::ALL.into_iter().rev().filter(|table| stem.contains(table.name())).max_by_key(|table| table.name().len())
    }

    /// This table, and any other of the same name.
    pub(super) fn namesakes(self) -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(move |table| table.name() == self.name())
    }

    /// The table that a route is named after.
    pub(super) fn owner(self) -> Self {
        match self {
            Self::GridEntries => Self::Grid,
            Self::WaypointPathNode => Self::WaypointPath,
            other => other,
        }
    }

    /// The table that holds the points of this one's routes.
    pub(super) fn of_points(self) -> Self {
        match self {
            Self::Grid => Self::GridEntries,
            Self::WaypointPath => Self::WaypointPathNode,
            other => other,
        }
    }

    pub(super) fn has_zones(self) -> bool {
        matches!(self, Self::Grid | Self::GridEntries | Self::PathPoints)
    }

    pub(super) fn holds_points(self) -> bool {
        !matches!(self, Self::Grid | Self::WaypointPath)
    }

    /// The number that a route's first point usually has.
    pub(super) fn first_number(self) -> i64 {
        i64::from(self != Self::PathPoints)
    }

    /// The columns that matter, each with its spellings in lower case.
    pub(super) fn columns(self) -> Vec<(Field, &'static [&'static str])> {
        use Field::*;
        let own: &[(Field, &[&str])] = match self {
            Self::Grid => &[(Id, &["id"]), (Zone, &["zoneid"]), (WanderType, &["type"]), (PauseType, &["type2"])],
            Self::WaypointPath => {
                &[(Id, &["pathid"]), (MoveType, &["movetype"]), (Flags, &["flags"]), (Speed, &["velocity"])]
            }
            Self::GridEntries => &[
                (Id, &["gridid"]),
                (Zone, &["zoneid"]),
                (Number, &["number"]),
                (Facing, &["heading"]),
                (Wait, &["pause"]),
                (Center, &["centerpoint"]),
            ],
            Self::PathPoints => &[(Id, &["npctypeid"]), (Zone, &["zone"]), (Number, &["step"]), (Speed, &["moverate"])],
            Self::WaypointData => {
                &[(Id, &["id"]), (Number, &["point"]), (Speed, &["velocity"]), (MoveType, &["move_type"])]
            }
            Self::Waypoints => &[(Id, &["entry"]), (Number, &["pointid"])],
            Self::WaypointPathNode => &[(Id, &["pathid"]), (Number, &["nodeid"])],
            Self::CreatureMovement | Self::CreatureMovementSpecial => &[(Id, &["id"]), (Number, &["point"])],
            Self::CreatureMovementTemplate => &[(Id, &["entry"]), (Path, &["pathid"]), (Number, &["point"])],
            Self::ScriptWaypoint => &[(Id, &["entry"]), (Path, &["pathid"]), (Number, &["pointid", "point"])],
            Self::MangosPath => &[(Id, &["pathid"]), (Number, &["point"])],
        };
        let shared: &[(Field, &[&str])] = match self {
            Self::Grid | Self::WaypointPath => &[],
            Self::GridEntries | Self::PathPoints => &[(X, &["x"]), (Y, &["y"]), (Z, &["z"])],
            _ => &[
                (X, &["position_x", "positionx", "location_x"]),
                (Y, &["position_y", "positiony", "location_y"]),
                (Z, &["position_z", "positionz", "location_z"]),
                (Facing, &["orientation"]),
                (Wait, &["delay", "waittime"]),
            ],
        };
        [own, shared].concat()
    }

    pub(super) fn field(self, column: &str) -> Option<Field> {
        let column = plain_name(column);
        self.columns().into_iter().find(|(_, names)| names.contains(&column.as_str())).map(|(field, _)| field)
    }

    pub(super) fn requires(self, field: Field) -> bool {
        match field {
            Field::Id | Field::Number | Field::X | Field::Y => true,
            Field::Z => self != Self::PathPoints,
            _ => false,
        }
    }

    /// The columns of each released version of the table, in order.
    pub(super) fn versions(self) -> &'static [&'static str] {
        const VMANGOS: &str = "id point position_x position_y position_z orientation waittime wander_distance \
                               script_id path_id";
        match self {
            Self::Grid => &["id zoneid type type2"],
            Self::GridEntries => {
                &["gridid zoneid number x y z heading pause centerpoint", "gridid zoneid number x y z heading pause"]
            }
            Self::PathPoints => &["id npctypeid zone x y z moverate step"],
            Self::WaypointData => &[
                "id point position_x position_y position_z orientation delay move_type action action_chance wpguid",
                "id point position_x position_y position_z orientation velocity delay smoothtransition move_type \
                 action action_chance wpguid",
            ],
            Self::Waypoints => &[
                "entry pointid position_x position_y position_z orientation delay point_comment",
                "entry pointid position_x position_y position_z point_comment",
            ],
            Self::WaypointPath => &["pathid movetype flags comment", "pathid movetype flags velocity comment"],
            Self::WaypointPathNode => &["pathid nodeid positionx positiony positionz orientation delay"],
            Self::CreatureMovement => {
                &["id point positionx positiony positionz orientation waittime scriptid comment", VMANGOS]
            }
            Self::CreatureMovementTemplate => &[
                "entry pathid point positionx positiony positionz orientation waittime scriptid comment",
                "entry point position_x position_y position_z orientation waittime wander_distance script_id path_id",
            ],
            Self::CreatureMovementSpecial => &[VMANGOS],
            Self::ScriptWaypoint => &[
                "entry pointid location_x location_y location_z waittime point_comment",
                "entry pathid point positionx positiony positionz orientation waittime scriptid comment",
            ],
            Self::MangosPath => &["pathid point positionx positiony positionz orientation waittime scriptid comment"],
        }
    }

    /// The tables that have `column` in some version.
    pub(super) fn with_column(column: &str) -> &'static [Self] {
        static TABLES: LazyLock<FxHashMap<&str, Vec<Table>>> = LazyLock::new(|| {
            let mut tables = FxHashMap::<_, Vec<_>>::default();
            for table in Table::ALL {
                for column in table.versions().iter().flat_map(|version| version.split(' ')) {
                    tables.entry(column).or_default().push(table);
                }
            }
            tables.values_mut().for_each(Vec::dedup);
            tables
        });
        TABLES.get(plain_name(column).as_str()).map_or(&[], Vec::as_slice)
    }
}

fn plain_name(column: &str) -> String {
    column.trim().trim_matches(['`', '"', '\'']).to_lowercase().replace([' ', '-'], "_")
}
