//! `CheckPatrols`.

use std::collections::HashSet;
use std::sync::Arc;

use waypost_engine::budget::{Budget, Stop};
use waypost_engine::patrol::{self, LegReport, PointReport, PointStatus, Site, Waypoint};
use waypost_engine::space::Snap;
use waypost_formats::patrols::StoredPatrol;
use waypost_proto::v1;

use super::page::PageSize;
use super::{Ground, routes};
use crate::asset::Loaded;
use crate::data::combined_version;
use crate::error::{Error, Reason, Result};
use crate::rpc::call::Call;
use crate::rpc::travel::TravelOptions;
use crate::rpc::{input, output};
use crate::sources::patrols::PatrolBook;

pub(in crate::rpc) async fn check(
    call: &Call<'_>,
    request: v1::CheckPatrolsRequest,
) -> Result<v1::CheckPatrolsResponse> {
    let (entry, input) = call.find_map(&request.map)?;
    input::at_most("patrols", request.patrols.len(), call.limits().batch_queries)?;
    let own = request.route.map(|route| routes::read(input, route)).transpose()?;
    let accepts_beside = request.snap.is_some_and(|snap| snap.radius.is_some());
    let options = TravelOptions::read(input, request.mode, request.snap, request.filter)?;

    let mut chosen = Vec::new();
    let mut books = Vec::<Arc<Loaded<PatrolBook>>>::new();
    let mut warnings = Vec::new();
    for name in &request.patrols {
        let (stored, book) = routes::find(call, &entry.map, name).await?;
        chosen.push(stored);
        if !books.iter().any(|known| Arc::ptr_eq(known, &book)) {
            books.push(book);
        }
    }
    chosen.extend(own.map(|route| StoredPatrol { name: String::new(), map: None, route: Ok(route), warning: None }));
    let wants_all = chosen.is_empty();
    if !wants_all && !request.page_token.is_empty() {
        return Err(Error::invalid("page_token", "cannot be sent with patrols or a route"));
    }
    for source in call.generation.patrols.iter().filter(|_| wants_all) {
        match call.load(source).await {
            Ok(book) => books.push(book),
            Err(error) if error.reason == Reason::DataBroken => warnings.push(v1::ItemError::from(error).message),
            Err(error) => return Err(error),
        }
    }
    let ground = Ground::load(call, &entry.map, options).await?;

    let page_size = PageSize::new(call.limits());
    let mut size = output::ReplySize::new(call.limits());
    call.run_bulk(move |budget| {
        let (site, travel) = (ground.site(), &ground.travel);
        let map = &travel.map;
        let map_version = match books.as_slice() {
            [] => travel.version().to_owned(),
            books => combined_version([travel.version()].into_iter().chain(books.iter().map(|book| book.version()))),
        };
        let relative_heights = travel.relative_heights();
        let mut reply = v1::CheckPatrolsResponse { relative_heights, map_version, warnings, ..Default::default() };
        let wanted_report = |stored: &StoredPatrol, budget: &mut Budget| {
            if wants_all && !may_be_on(stored, &site, budget)? {
                return Ok(None);
            }
            Ok(Some(report(stored, &site, accepts_beside, budget)?)
                .filter(|report| !(request.only_broken && report.ok)))
        };
        if wants_all {
            let patrols = candidates(&map.name, &books, budget)?;
            page_size.fill(&mut reply, &request.page_token, &patrols, budget, wanted_report)?;
        }
        for stored in &chosen {
            reply.reports.extend(wanted_report(stored, budget)?.map(|report| size.add(report)).transpose()?);
        }
        Ok(reply)
    })
    .await
}

/// The map's own patrols, and those with no map. Of two with one name, the one that would be sampled.
fn candidates<'a>(
    map: &str,
    books: &'a [Arc<Loaded<PatrolBook>>],
    budget: &mut Budget,
) -> Result<Vec<&'a StoredPatrol>> {
    let mut all = Vec::new();
    let mut names = HashSet::new();
    for stored in books.iter().flat_map(|book| [Some(map), None].map(|map| book.patrols.of_map(map))).flatten() {
        budget.tick(1)?;
        if names.insert(&stored.name) {
            all.push(stored);
        }
    }
    Ok(all)
}

/// A patrol with no map is taken for this one's unless all of its points are known to be off it.
fn may_be_on(stored: &StoredPatrol, site: &Site<'_>, budget: &mut Budget) -> Result<bool> {
    let (None, Ok(route)) = (&stored.map, &stored.route) else { return Ok(true) };
    for point in route.points() {
        budget.start_query();
        budget.tick(1)?;
        let snap = Snap { ignore_height: site.snap.ignore_height || !point.height_known, ..site.snap };
        match site.space.snap(site.frame.to_engine(point.position), &snap, site.filter, None, budget) {
            Ok(None) => {}
            Ok(Some(_)) | Err(Stop::Exhausted) => return Ok(true),
            Err(Stop::Interrupted(interrupted)) => return Err(interrupted.into()),
        }
    }
    Ok(false)
}

/// A point beside the map is worth a warning, unless the caller said how far beside it may be.
fn report(
    stored: &StoredPatrol,
    site: &Site<'_>,
    accepts_beside: bool,
    budget: &mut Budget,
) -> Result<v1::PatrolReport> {
    let flaw = stored.route.as_ref().ok().and_then(|route| route.flaw());
    let mut warnings: Vec<_> = stored.warning.into_iter().chain(flaw).map(str::to_owned).collect();
    let map = stored.map.as_deref().unwrap_or_default().to_owned();
    let named =
        v1::PatrolReport { patrol: stored.name.clone(), map, warning: warnings.join("; "), ..Default::default() };
    let (found, route) = match routes::usable(stored) {
        Ok(route) => (patrol::check(&route, site, budget)?, route),
        Err(error) => return Ok(v1::PatrolReport { error: Some(output::item_error(error)), ..named }),
    };
    let leg = |&LegReport { from_number, to_number, outcome, length }| v1::LegReport {
        from_number,
        to_number,
        outcome: output::path_outcome(outcome),
        length: length as f32,
    };
    let points: Vec<_> = found
        .points
        .iter()
        .zip(route.points())
        .map(|(point, stored)| point_report(point, stored, accepts_beside))
        .collect();
    let ok = found.is_ok() && flaw.is_none();
    let beside =
        points.iter().filter(|point| ok && !point.on_map).filter_map(|point| Some((point.number, point.snapped?)));
    if let Some((number, farthest)) = beside.clone().max_by(|a, b| a.1.distance.total_cmp(&b.1.distance)) {
        let others =
            Some(beside.count() - 1).filter(|&others| others > 0).map(|others| format!(", and {others} more by less"));
        warnings.push(format!(
            "point {number} misses the route's ground by {:.2}{}",
            farthest.distance,
            others.unwrap_or_default()
        ));
    }
    warnings.extend(
        found.is_afloat.then(|| "it lies on water, and is sampled as straight legs at its own heights".to_owned()),
    );
    let order = routes::write_order(route.order());
    Ok(v1::PatrolReport {
        ok,
        order,
        warning: warnings.join("; "),
        points,
        legs: found.legs.iter().map(leg).collect(),
        ..named
    })
}

fn point_report(
    &PointReport { number, status, snapped }: &PointReport,
    stored: &Waypoint,
    accepts_beside: bool,
) -> v1::PointReport {
    let (status, likely) = match status {
        PointStatus::Fine => (v1::PointStatus::Fine, None),
        PointStatus::BesideMap => (v1::PointStatus::BesideMap, None),
        PointStatus::OffMap => (v1::PointStatus::OffMap, None),
        PointStatus::WrongFloor { likely } => (v1::PointStatus::WrongFloor, Some(likely)),
        PointStatus::Unchecked => (v1::PointStatus::Unchecked, None),
    };
    v1::PointReport {
        number,
        on_map: snapped.is_some() && (accepts_beside || status != v1::PointStatus::BesideMap),
        snapped: snapped
            .map(|(point, distance)| v1::Snapped { point: Some(output::game(point)), distance: distance as f32 }),
        status: status.into(),
        likely_position: likely.map(output::game),
        position: Some(output::game(stored.position)),
    }
}
