//! Finds the edits that missed their routes: those that ran before a dump, or were meant for a database.
//!
//! Deleting rows that are not there is no miss, unless they may be in the database. Only the end shows whether any
//! other did harm, since a later statement may replace the whole route.

use std::collections::BTreeMap;

use super::row::{RouteKey, Scope};
use super::store::{Change, Patch, Store};

/// Where the rows of a route came from.
struct Origin {
    first_source: u32,
    last_source: u32,
    first_number: i64,
    first_line: usize,
}

const NOT_HELD: &str = "no earlier file holds; put its table's dump before this file, or write all of the route here, \
    since a file cannot change part of a database's";

/// Reports each edit that missed, and breaks the routes that it left short or stale.
pub(super) fn settle(store: &mut Store, hides_database: bool) {
    let mut patches = std::mem::take(&mut store.patches);
    patches.retain(|patch| hides_database || patch.change != Change::DeletesPoints);
    if patches.is_empty() && !hides_database {
        return;
    }
    let origins = origins(store);
    let anywhere = store.scope_index(Scope::Anywhere);
    let mut by_route = BTreeMap::<RouteKey, Vec<&Patch>>::new();
    for patch @ Patch { target, .. } in &patches {
        let routes = target.spans(store).flat_map(|span| origins.range(span));
        if patch.change == Change::DeletesWhole || target.is_one_route() {
            let mut routes: Vec<RouteKey> = routes.map(|(&route, _)| route).collect();
            if routes.is_empty() && target.is_one_route() {
                let scope = target.scope.unwrap_or(anywhere);
                let path = target.path.unwrap_or_default();
                routes.push(RouteKey { table: target.table, scope, id: *target.ids.start(), path });
            }
            routes.into_iter().for_each(|route| by_route.entry(route).or_default().push(patch));
            continue;
        }
        // A statement that names no route must not break every one.
        let sources = routes.take_while(|_| !patch.was_held).map(|(_, origin)| origin.last_source);
        let later = sources.max().filter(|&source| source > patch.source);
        let routes = match later {
            Some(source) => defined_later(store, source),
            None if hides_database => "may be in the database, which a file cannot change".to_owned(),
            None => continue,
        };
        let cause = format!("the statement is for routes of `{}` that {routes}", target.table.name());
        store.report_in(patch.source, Some(patch.line), cause);
    }

    for (&route, patches) in &by_route {
        judge(route, patches, origins.get(&route), hides_database, store);
    }
    for (&route, origin) in origins.iter().filter(|(route, _)| hides_database && route.table.holds_points()) {
        let source = &store.sources[origin.first_source as usize];
        let may_be_part = origin.first_number > route.table.first_number() || source.replaces_rows;
        if may_be_part && !source.whole_tables.contains(&route.table) && !by_route.contains_key(&route) {
            let cause = format!(
                "these rows may be only part of the database's {}: delete all of it first",
                route.in_zone(&store.scopes)
            );
            let fault = store.report_in(origin.first_source, Some(origin.first_line), cause);
            store.mark_broken(route, &fault);
        }
    }
}

fn origins(store: &Store) -> BTreeMap<RouteKey, Origin> {
    let mut origins = BTreeMap::new();
    for (&(route, first_number), row) in &store.rows {
        let source = row.source;
        let first_line = row.line as usize;
        let origin = origins.entry(route).or_insert(Origin {
            first_source: source,
            last_source: source,
            first_number,
            first_line,
        });
        origin.first_source = origin.first_source.min(source);
        origin.last_source = origin.last_source.max(source);
    }
    origins
}

fn defined_later(store: &Store, source: u32) -> String {
    let file = &store.sources[source as usize].name;
    format!("a later file defines; files run in the order of their paths, so name this one to follow {file}")
}

/// Goes through the edits of one route, in the order in which they ran.
fn judge(route: RouteKey, patches: &[&Patch], origin: Option<&Origin>, hides_database: bool, store: &mut Store) {
    let later_than = |patch: &Patch| origin.map(|origin| origin.last_source).filter(|&source| source > patch.source);
    let report = |patch: &Patch, store: &mut Store| {
        let why = later_than(patch).map_or(NOT_HELD.to_owned(), |source| defined_later(store, source));
        let cause = format!("the statement changes {}, which {why}", route.in_zone(&store.scopes));
        store.report_in(patch.source, Some(patch.line), cause)
    };
    let (mut deleted, mut missed) = (None::<&Patch>, None::<&Patch>);
    for &patch in patches {
        if patch.change == Change::DeletesWhole {
            // The route starts afresh, and is sound whatever came before.
            (deleted, missed) = (Some(patch), None);
        } else if deleted.is_none() {
            missed.get_or_insert(patch);
        }
    }
    let is_undone = |patch: &&Patch| match origin {
        // A dump has been mixed into the route that this script wrote in its place.
        Some(_) => !patch.was_held && later_than(patch).is_some() && store.restated.contains(&route),
        None => hides_database && route.table.holds_points() && !store.faults.contains_key(&route),
    };
    if let Some(patch) = missed.or(deleted.filter(is_undone)) {
        let fault = report(patch, store);
        let table = if origin.is_some() { route.table } else { route.table.of_points() };
        store.mark_broken(RouteKey { table, ..route }, &fault);
    }
}
