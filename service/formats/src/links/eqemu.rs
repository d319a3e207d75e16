//! The links of EQEmu: zone points, and doors that teleport.

use std::collections::BTreeMap;

use super::tables::{Row, Table, Tables};
use super::{Collector, Found, Kind};
use crate::patrols::zones;

/// The values of `opentype` that teleport.
const TELEPORTS: [f64; 2] = [57.0, 58.0];

pub(super) fn add(collector: &mut Collector, tables: &Tables) {
    // Other versions of a zone are its instances.
    let rows = |table| {
        tables.rows(table).iter().filter(|(_, row): &(_, &Row)| row.number("version").is_none_or(|it| it <= 0.0))
    };
    let named = tables.rows(Table::Zones).iter().map(|(&id, row)| (id, row.text("short_name")));
    let names: BTreeMap<_, _> = named.chain(collector.settings.zones.clone()).collect();
    for (id, row) in rows(Table::ZonePoints) {
        let (name, zone) = (format!("zone_point/{id}"), row.text("zone"));
        let target = row.number("target_zone_id").map(|id| id as i64);
        let Some(target) = target.and_then(|id| names.get(&id).map(String::as_str).or(zones::short_name(id))) else {
            collector.leave_out(&zone, name, "leading to an unknown zone");
            continue;
        };
        let (from, to) = (row.point(["x", "y", "z"]), row.point(["target_x", "target_y", "target_z"]));
        collector.add(Found { name, from: (&zone, from), to: (target, to) }, Kind::Portal, 0, 0);
    }
    for (id, row) in rows(Table::Doors) {
        let (zone, target) = (row.text("zone"), row.text("dest_zone"));
        if row.number("opentype").is_some_and(|kind| TELEPORTS.contains(&kind)) && !["", "none"].contains(&&*target) {
            let (from, to) = (row.point(["pos_x", "pos_y", "pos_z"]), row.point(["dest_x", "dest_y", "dest_z"]));
            collector.add(
                Found { name: format!("door/{id}"), from: (&zone, from), to: (&target, to) },
                Kind::Portal,
                0,
                0,
            );
        }
    }
}
