//! From rows to routes: what each server means by its columns, and which map a route is on.

use std::collections::BTreeMap;
use std::f64::consts::{FRAC_PI_2, TAU};
use std::sync::Arc;

use glam::dvec3;
use waypost_engine::frame::GameVec;
use waypost_engine::patrol::{Order, PauseMode, Role, Route, Waypoint};

use super::row::{RouteKey, Row, Scope};
use super::schema::{Field, Table};
use super::source::Source;
use super::store::Store;
use super::{Patrols, Settings, StoredPatrol, name_order, zones};
use crate::ReadError;

/// By EQEmu's `grid.type`. The two that run once differ only in what then happens to the creature.
const WANDER_TYPES: [Order; 10] = [
    Order::Loop,
    Order::RandomNearby,
    Order::Random,
    Order::BackAndForth,
    Order::Once,
    Order::RandomInSight,
    Order::Once,
    Order::RandomFromFirst,
    Order::RandomFromCenters,
    Order::RandomAlongRoute,
];
/// By `grid.type2`.
const PAUSE_TYPES: [PauseMode; 3] = [PauseMode::RandomHalf, PauseMode::Full, PauseMode::RandomFull];
const HEADINGS_A_TURN: f64 = 512.0;

const MOVE_TYPE_RUN: f64 = 1.0;
/// World of Warcraft's base running speed. Its walking speed is the service's default.
const RUN_SPEED: f64 = 7.0;
const FLAG_WALK_BACK: i64 = 1;
const MANGOS_NO_FACING: f64 = 100.0;

pub(super) fn patrols(mut store: Store, settings: &Settings) -> Patrols {
    let anywhere = store.scope_index(Scope::Anywhere);
    report_headers_without_points(&mut store, anywhere);
    let Store { rows, mut faults, mut problems, scopes, sources, .. } = store;
    problems.extend(sources.iter().filter_map(Source::unlisted));
    let stored = |key: RouteKey, source: Option<&Source>, route, warning| StoredPatrol {
        name: key.to_string(),
        map: map_of(&scopes[key.scope as usize], source, settings).map(Arc::from),
        route,
        warning,
    };

    let mut found: Vec<(StoredPatrol, &str)> = Vec::new();
    let mut headers = BTreeMap::new();
    let mut rows = rows.into_iter().peekable();
    while let Some(((key, number), first)) = rows.next() {
        if !key.table.holds_points() {
            headers.insert(key, first);
            continue;
        }
        let header_keys = [key.scope, anywhere].map(|scope| RouteKey { table: key.table.owner(), scope, ..key });
        let header = header_keys.iter().find_map(|key| headers.get(key));
        let mut points = vec![waypoint(key.table, number, &first, header, settings)];
        while let Some(((_, number), row)) = rows.next_if(|((route, _), _)| *route == key) {
            points.push(waypoint(key.table, number, &row, header, settings));
        }

        let source = &sources[first.source as usize];
        let warning = warning(key.table, header);
        let header_fault = header_keys.iter().filter(|key| !key.table.holds_points()).find_map(|key| faults.get(key));
        let route = match header_fault.cloned().or(faults.remove(&key)) {
            Some(fault) => Err(fault),
            None => {
                let (order, pause_mode) = order_and_pause_mode(key.table, header);
                Route::new(points, order, pause_mode).map_err(|cause| {
                    let fault =
                        source.error(Some(first.line as usize), format_args!("{}: {cause}", key.in_zone(&scopes)));
                    problems.push(fault.clone());
                    fault
                })
            }
        };
        found.push((stored(key, Some(source), route.map(Arc::new).map_err(Box::new), warning), &source.name));
    }

    let by_name: BTreeMap<&str, &Source> = sources.iter().map(|source| (source.name.as_str(), source)).collect();
    for (key, fault) in faults.into_iter().filter(|(key, _)| key.table.holds_points()) {
        let source = by_name.get(fault.file.as_str()).copied();
        found.push((stored(key, source, Err(Box::new(fault)), None), source.map_or("", |source| &source.name)));
    }

    found.sort_by(|(a, _), (b, _)| (&a.map, name_order(&a.name)).cmp(&(&b.map, name_order(&b.name))));
    found.dedup_by(|(repeat, repeat_file), (kept, kept_file)| {
        let clashes = (&repeat.map, &repeat.name) == (&kept.map, &kept.name);
        if clashes && repeat.route != kept.route {
            let fault = ReadError::new(repeat_file, format!("a different {} is in {kept_file}", kept.name));
            problems.push(fault.clone());
            kept.route = Err(Box::new(fault));
        }
        clashes
    });
    Patrols { patrols: found.into_iter().map(|(patrol, _)| patrol).collect(), problems }
}

/// Lists the rows of `grid` and `waypoint_path` that no points belong to.
fn report_headers_without_points(store: &mut Store, anywhere: u32) {
    let has_points = |header: RouteKey| {
        let scopes =
            if header.scope == anywhere { 0..store.scopes.len() as u32 } else { header.scope..header.scope + 1 };
        let mut routes = scopes.map(|scope| RouteKey { table: header.table.of_points(), scope, ..header });
        routes.any(|route| store.rows_of(route..=route).next().is_some() || store.faults.contains_key(&route))
    };
    let headers = store.rows.iter().take_while(|((route, _), _)| !route.table.holds_points());
    let unused: Vec<_> =
        headers.filter(|((route, _), _)| !has_points(*route)).map(|(key, row)| (key.0, *row)).collect();
    for (route, row) in unused {
        let cause = format!("{} has no rows in `{}`", route.in_zone(&store.scopes), route.table.of_points().name());
        store.report_in(row.source, Some(row.line as usize), cause);
    }
}

/// A row's zone decides, unless no such map is installed and the source holds nothing but that zone.
fn map_of(scope: &Scope, source: Option<&Source>, settings: &Settings) -> Option<String> {
    let zone = match scope {
        Scope::Anywhere => return None,
        Scope::Map(map) => return Some(map.clone()),
        Scope::ZoneName(name) => Some(name.as_str()),
        Scope::ZoneId(id) => settings.zones.get(id).map(String::as_str).or_else(|| zones::short_name(*id)),
    };
    let alone_in = source.filter(|source| !source.has_several_scopes);
    let map = zone.and_then(|zone| settings.installed(zone)).or_else(|| alone_in?.map.as_deref()).or(zone);
    match (map, scope, alone_in) {
        (None, Scope::ZoneId(id), None) => Some(format!("zone {id}")),
        _ => map.map(str::to_owned),
    }
}

fn order_and_pause_mode(table: Table, header: Option<&Row>) -> (Order, PauseMode) {
    let setting = |field| header.and_then(|header| header.get(field)).unwrap_or_default();
    match table {
        Table::GridEntries if header.is_some() => {
            (WANDER_TYPES[setting(Field::WanderType) as usize], PAUSE_TYPES[setting(Field::PauseType) as usize])
        }
        Table::WaypointPathNode if setting(Field::Flags) as i64 & FLAG_WALK_BACK != 0 => {
            (Order::BackAndForth, PauseMode::Full)
        }
        Table::PathPoints | Table::Waypoints | Table::ScriptWaypoint => (Order::Once, PauseMode::Full),
        _ => (Order::Loop, PauseMode::Full),
    }
}

fn warning(table: Table, header: Option<&Row>) -> Option<&'static str> {
    match table {
        Table::GridEntries if header.is_none() => Some("it has no row in `grid`, so it is taken to loop"),
        Table::WaypointPathNode if header.is_none() => Some("it has no row in `waypoint_path`, so it is taken to loop"),
        _ => None,
    }
}

fn waypoint(table: Table, number: i64, row: &Row, header: Option<&Row>, settings: &Settings) -> Waypoint {
    let [x, y, z, wait] = [Field::X, Field::Y, Field::Z, Field::Wait].map(|field| row.get(field).unwrap_or_default());
    let point = Waypoint::new(number, GameVec(dvec3(x, y, z)));
    let stored_speed = |row: &Row| row.get(Field::Speed).filter(|&speed| speed > 0.0);
    // Every server turns the creature only where it waits.
    let facing = row.get(Field::Facing).filter(|_| wait > 0.0);
    match table {
        Table::PathPoints => Waypoint {
            height_known: z != 0.0,
            speed: stored_speed(row).map(|rate| rate * 1000.0 / f64::from(settings.move_rate_tick_ms.get())),
            ..point
        },
        Table::GridEntries => Waypoint {
            wait_ms: (wait * 1000.0) as u32,
            // A heading starts at +y and turns towards +x.
            facing: facing.filter(|&heading| heading >= 0.0).map(|heading| FRAC_PI_2 - heading * TAU / HEADINGS_A_TURN),
            role: match row.get(Field::Center) {
                Some(1.0..) => Role::Center,
                _ if wait < 0.0 => Role::Passing,
                _ => Role::Ordinary,
            },
            ..point
        },
        _ => {
            let no_facing = match table {
                Table::WaypointPathNode | Table::WaypointData | Table::Waypoints => None,
                _ => Some(MANGOS_NO_FACING),
            };
            let gait = header.unwrap_or(row);
            Waypoint {
                wait_ms: wait as u32,
                facing: facing.filter(|&facing| Some(facing) != no_facing),
                speed: stored_speed(gait).or((gait.get(Field::MoveType) == Some(MOVE_TYPE_RUN)).then_some(RUN_SPEED)),
                ..point
            }
        }
    }
}
