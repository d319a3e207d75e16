//! The links of World of Warcraft: flight paths and ships from the client's tables, and area triggers.

use waypost_engine::journey::Timetable;

use super::dbc::Dbc;
use super::tables::{Table, Tables};
use super::{Collector, Found, Kind};

/// Yards a second on a flight path.
const FLIGHT_SPEED: f64 = 32.0;

pub(super) fn add(collector: &mut Collector, dbc: &Dbc, tables: &Tables) {
    flight_paths(collector, dbc);
    ships(collector, dbc);
    for (&id, row) in tables.rows(Table::Teleports) {
        let stored =
            || [Table::Triggers, Table::TriggerTemplates].into_iter().find_map(|table| tables.rows(table).get(&id));
        let source = match u32::try_from(id).ok().and_then(|id| dbc.triggers.get(&id)) {
            Some(&(map, center)) => Some((map.to_string(), Some(center))),
            None => stored().map(|row| (row.text("map"), row.point(["x", "y", "z"]))),
        };
        let (name, target) = (format!("areatrigger/{id}"), row.text("target_map"));
        let Some((map, center)) = source else {
            collector.leave_out(&target, name, "leading here from a trigger that AreaTrigger.dbc lacks");
            continue;
        };
        let to = (&*target, row.point(["target_position_x", "target_position_y", "target_position_z"]));
        collector.add(Found { name, from: (&map, center), to }, Kind::Portal, 0, 0);
    }
}

fn flight_paths(collector: &mut Collector, dbc: &Dbc) {
    for (&id, &nodes) in &dbc.paths {
        // The paths of ships and of quests share the table, and no faction has a mount for them.
        let [Some(from), Some(to)] = nodes.map(|node| dbc.nodes.get(&node)) else { continue };
        let (alliance, horde) = (from.alliance && to.alliance, from.horde && to.horde);
        let (name, maps, points) = (format!("taxi/{id}"), [from.map, to.map].map(|map| map.to_string()), dbc.path(id));
        if !(alliance || horde) || nodes[0] == nodes[1] {
            continue;
        }
        if points.len() < 2 {
            collector.leave_out(&maps[0], name, "having no points in TaxiPathNode.dbc");
            continue;
        }
        let flown = points.windows(2).filter(|pair| pair[0].map == pair[1].map && !pair[0].jumps);
        let length: f64 = flown.map(|pair| pair[0].position.0.distance(pair[1].position.0)).sum();
        let found = Found { name, from: (&maps[0], Some(from.position)), to: (&maps[1], Some(to.position)) };
        collector.add(
            found,
            Kind::FlightPath { nodes, alliance, horde },
            0,
            (1000.0 * length / FLIGHT_SPEED).round() as u64,
        );
    }
}

fn ships(collector: &mut Collector, dbc: &Dbc) {
    for ship in collector.settings.ships.clone() {
        let Some(timetable) = Timetable::new(&dbc.path(ship.path), ship.speed, ship.acceleration) else { continue };
        let calls = timetable.calls();
        for (stop, (from, to)) in calls.iter().zip(calls.iter().cycle().skip(1)).enumerate() {
            if (from.map, from.position) != (to.map, to.position) {
                let maps = [from.map, to.map].map(|map| map.to_string());
                let name = format!("transport/{}", ship.entry);
                let found =
                    Found { name, from: (&maps[0], Some(from.position.0)), to: (&maps[1], Some(to.position.0)) };
                collector.add(
                    found,
                    Kind::Ship { entry: ship.entry },
                    timetable.period_ms() / 2,
                    timetable.crossing_ms(stop),
                );
            }
        }
        collector.links.timetables.insert(ship.entry, timetable);
    }
}
