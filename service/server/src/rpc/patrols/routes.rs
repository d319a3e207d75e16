//! The route that a request means: its own, or a stored one.

use std::sync::Arc;

use waypost_engine::patrol::{Order, PauseMode, Role, Route, Waypoint};
use waypost_formats::patrols::StoredPatrol;
use waypost_proto::v1;

use crate::asset::{Loaded, Map};
use crate::error::{Error, Reason, Result};
use crate::rpc::call::Call;
use crate::rpc::input::{self, Input, choices};
use crate::rpc::output;
use crate::sources::patrols::PatrolBook;

/// Suggestions are looked for among this many names, since a database can hold hundreds of thousands.
const NAMES_COMPARED: usize = 2_000;

const ORDERS: &[(v1::PatrolOrder, Order)] = choices! {
    v1::PatrolOrder => Order: Loop Once BackAndForth Random RandomNearby RandomInSight RandomFromFirst
    RandomFromCenters RandomAlongRoute
};
const PAUSE_MODES: &[(v1::PauseMode, PauseMode)] = choices! { v1::PauseMode => PauseMode: Full RandomHalf RandomFull };

/// The table's first row is the default, which a reply spells out.
pub(super) fn write_order(order: Order) -> i32 {
    output::choice(order, &ORDERS[1..])
}

pub(super) fn read(input: Input<'_>, route: v1::Route) -> Result<Arc<Route>> {
    input::at_most("route.points", route.points.len(), input.limits.route_points)?;
    let points = input::each(route.points, |index, point| {
        let position =
            input.frame.to_game(input.point(format_args!("route.points[{index}].position"), point.position)?);
        Ok(Waypoint {
            wait_ms: point.wait_ms,
            facing: point.facing.map(f64::from),
            speed: point.speed.map(f64::from),
            role: if point.center { Role::Center } else { Role::Ordinary },
            ..Waypoint::new(index as i64, position)
        })
    })?;
    let order = input::choice("route.order", route.order, ORDERS)?;
    let route = Route::new(points, order, input::choice("route.pause_mode", route.pause_mode, PAUSE_MODES)?);
    route.map(Arc::new).map_err(|error| Error::invalid("route.points", format_args!("will not do: {error}")))
}

/// The files are asked before the database, so that they answer while it is down.
pub(super) async fn find(call: &Call<'_>, map: &Map, name: &str) -> Result<(StoredPatrol, Arc<Loaded<PatrolBook>>)> {
    let mut searched = Vec::new();
    for source in &call.generation.patrols {
        let book = call.load(source).await?;
        if let Some(stored) = book.patrols.find(&map.name, name) {
            return Ok((stored.clone(), book));
        }
        searched.push(book);
    }
    let known = searched.iter().flat_map(|book| [Some(&*map.name), None].map(|map| book.patrols.of_map(map))).flatten();
    let known = known.take(NAMES_COMPARED).map(|stored| stored.name.as_str());
    Err(Error::not_found(Reason::PatrolNotFound, &format!("patrol on {} named", map.name), name, known))
}

pub(super) fn usable(stored: &StoredPatrol) -> Result<Arc<Route>> {
    stored.route.clone().map_err(|fault| {
        let map = stored.map.as_ref().map(|map| format!(" of {map}")).unwrap_or_default();
        Error::new(Reason::DataBroken, format_args!("{}{map} is broken: {fault}", stored.name))
    })
}
