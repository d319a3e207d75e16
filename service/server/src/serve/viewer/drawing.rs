//! What the page needs that no call gives: pictures of a map, its links and zones, and the places in its tables.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Query, State};
use axum::response::IntoResponse;
use glam::{DVec3, UVec2, dvec2};
use http::{HeaderMap, header};
use serde::Deserialize;
use serde_json::{Value, json};
use waypost_engine::budget::Interrupted;
use waypost_engine::frame::Frame;
use waypost_engine::space::{Floor, Shape, Space, Surface};
use waypost_formats::links::End;
use waypost_proto::v1;

use super::{Refusal, Viewer};
use crate::asset::{Lazy, Loaded, MapSpace};
use crate::error::{Error, Reason, Result};
use crate::picture::{Colouring, Page, Picture, Window, surface_colour};
use crate::rpc::{Call, CallInfo, travel_mode};
use crate::settings::Address;
use crate::sources::decks::DeckMesh;

const TILE_PIXELS: u32 = 256;

/// A query string. Each route reads the part that it needs.
#[derive(Deserialize, Default)]
#[serde(default)]
pub(super) struct Asked {
    map: String,
    /// In place of a map.
    transport: Option<String>,
    /// As the schema names it.
    mode: String,
    /// On the page, in game units.
    left: f64,
    top: f64,
    pixel: f64,
    ceiling: f64,
    colouring: Colouring,
    home: Option<u32>,
    zone: String,
}

struct Subject {
    data: Data,
    frame: Frame,
    page: Page,
}

enum Data {
    Map(Arc<Loaded<MapSpace>>),
    Deck(Arc<Loaded<DeckMesh>>),
    /// A map that has only curves.
    Nothing(Error),
}

impl Subject {
    async fn load(call: &Call<'_>, asked: &Asked) -> Result<Self> {
        let reach = 4.0 * f64::from(call.limits().coordinate);
        if ![asked.left, asked.top, asked.pixel, asked.ceiling].iter().all(|number| number.abs() <= reach) {
            return Err(Error::invalid("the window", "is out of range"));
        }
        if let Some(transport) = &asked.transport {
            let model = call.generation.transports.find(transport)?;
            // Transports are long in the game's x, and screens are wide.
            let page = if model.frame.is_z_up() { Page { right: DVec3::Z, down: DVec3::NEG_X } } else { Page::MODEL };
            return Ok(Self { data: Data::Deck(call.load(&model.mesh).await?), frame: model.frame, page });
        }
        let entry = call.generation.map(&asked.map)?;
        let mode = v1::TravelMode::from_str_name(&asked.mode).unwrap_or_default();
        let data = match call.space(&entry.map, travel_mode(mode.into())?).await {
            Err(error) if error.reason == Reason::ModeUnavailable => Data::Nothing(error),
            space => Data::Map(space?),
        };
        Ok(Self { data, frame: entry.map.frame(), page: entry.map.game.page })
    }

    fn space(&self) -> Result<&dyn Space> {
        match &self.data {
            Data::Map(loaded) => Ok(&*loaded.space),
            Data::Nothing(error) => Err(error.clone()),
            Data::Deck(mesh) => Ok(mesh.deck.mesh()),
        }
    }
}

/// Gives `work` a token check, a place in the admission limit and a deadline, as a call has.
async fn as_call<T>(
    viewer: &Viewer,
    headers: &HeaderMap,
    work: impl AsyncFnOnce(&Call<'_>) -> Result<T>,
) -> std::result::Result<T, Refusal> {
    let _permit = viewer.gate.admit_viewer(headers)?;
    let call = Call::new(&viewer.app, CallInfo::default());
    let worked = tokio::time::timeout_at(call.deadline.into(), work(&call)).await;
    Ok(worked.unwrap_or_else(|_| Err(Interrupted.into()))?)
}

pub(super) async fn layout(
    State(viewer): State<Viewer>,
    Query(asked): Query<Asked>,
    headers: HeaderMap,
) -> impl IntoResponse {
    let subject = as_call(&viewer, &headers, async |call| Subject::load(call, &asked).await).await?;
    let bounds = subject.space().map_or(waypost_engine::geometry::Bounds::EMPTY, Space::bounds);
    let (top_left, bottom_right) = subject.page.extent(bounds);
    let in_game = |axis| subject.frame.to_game(axis).0.to_array();
    let grpc_port = match viewer.grpc_address {
        Address::Tcp(address) => Some(address.port()),
        Address::Unix(_) => None,
    };
    Ok::<_, Refusal>(Json(json!({
        "right": in_game(subject.page.right),
        "down": in_game(subject.page.down),
        "up": in_game(DVec3::Y),
        "extent": bounds.min.is_finite().then_some([top_left.x, top_left.y, bottom_right.x, bottom_right.y]),
        "heights": if bounds.min.is_finite() { [bounds.min.y, bounds.max.y] } else { [0.0; 2] },
        "grpc_port": grpc_port,
        "grpc_socket": grpc_port.is_none().then(|| viewer.grpc_address.to_string()),
        "uses_tls": viewer.uses_tls,
        "needs_certificate": viewer.needs_certificate,
        "legend": Surface::ALL.map(|surface| (surface.name(), surface_colour(surface).to_array())),
    })))
}

pub(super) async fn tile(
    State(viewer): State<Viewer>,
    Query(asked): Query<Asked>,
    headers: HeaderMap,
) -> impl IntoResponse {
    let draw = async |call: &Call<'_>| {
        let subject = Subject::load(call, &asked).await?;
        let Asked { left, top, pixel, ceiling, colouring, home, .. } = asked;
        let window = Window {
            page: subject.page,
            top_left: dvec2(left, top),
            pixel,
            size: UVec2::splat(TILE_PIXELS),
            ceiling,
            colouring,
            home,
        };
        let liquids = match call.generation.map(&asked.map) {
            Ok(entry) if asked.transport.is_none() => call.liquids(&entry.map).await,
            _ => None,
        };
        call.run_bulk(move |budget| {
            Picture::of(subject.space()?, liquids.as_ref().map(|it| &***it), &window, budget)?
                .to_png()
                .map_err(|_| Error::internal())
        })
        .await
    };
    as_call(&viewer, &headers, draw).await.map(|png| ([(header::CONTENT_TYPE, "image/png")], png))
}

/// The floor that is drawn at a place, or null.
pub(super) async fn floor(
    State(viewer): State<Viewer>,
    Query(asked): Query<Asked>,
    headers: HeaderMap,
) -> impl IntoResponse {
    let look = async |call: &Call<'_>| {
        let subject = Subject::load(call, &asked).await?;
        let floor = subject.space()?.floor_under(subject.page.point(dvec2(asked.left, asked.top), asked.ceiling));
        Ok(Json(floor.map(|Floor { height, component, surface, .. }| {
            json!({ "height": height, "component": component, "surface": surface.name() })
        })))
    };
    as_call(&viewer, &headers, look).await
}

/// Each row of `coord_data.txt` on the map, as `[key, x, y, z]`.
pub(super) async fn places(
    State(viewer): State<Viewer>,
    Query(asked): Query<Asked>,
    headers: HeaderMap,
) -> impl IntoResponse {
    let list = async |call: &Call<'_>| {
        let entry = call.generation.map(&asked.map)?;
        let tables = call.load(&call.generation.tables[entry.folder]).await?;
        let map = entry.found_name.clone();
        call.run_bulk(move |_| {
            let rows = tables.content.coordinates.on_map(&map);
            Ok(Json(rows.map(|(key, at)| json!([key, at.0.x, at.0.y, at.0.z])).collect::<Value>()))
        })
        .await
    };
    as_call(&viewer, &headers, list).await
}

/// The ends of the links that paths take, and of those that only journeys do, as `[name, from, to]`. An end on another
/// map is null.
pub(super) async fn links(
    State(viewer): State<Viewer>,
    Query(asked): Query<Asked>,
    headers: HeaderMap,
) -> impl IntoResponse {
    let list = async |call: &Call<'_>| {
        let (subject, map) = (Subject::load(call, &asked).await?, call.generation.map(&asked.map)?.map.clone());
        let books: Vec<_> = call.generation.links.iter().filter_map(Lazy::peek).collect();
        call.run_bulk(move |_| {
            let in_game = |point| subject.frame.to_game(point).0.to_array();
            let walked = subject.space().map(Space::links).unwrap_or_default();
            let walked = walked
                .iter()
                .map(|link| json!([link.surface.name(), in_game(link.from.point), in_game(link.to.point)]));
            let here = |end: &End| (end.map == map.name).then(|| end.position.0.to_array());
            let found =
                books.iter().flat_map(|book| &book.links).map(|link| (&link.name, here(&link.from), here(&link.to)));
            let leaving = map.additions.links.iter().filter(|link| link.to_map.is_some());
            let ridden = found.chain(leaving.map(|link| (&link.name, Some(link.from.game().0.to_array()), None)));
            let ridden: Vec<_> = ridden.filter(|(_, from, to)| from.or(*to).is_some()).collect();
            Ok(Json(json!({ "walked": walked.collect::<Value>(), "ridden": ridden })))
        })
        .await
    };
    as_call(&viewer, &headers, list).await
}

/// A zone's cost and its shapes, each as two corners of its box and whether it is a sphere.
pub(super) async fn zone(
    State(viewer): State<Viewer>,
    Query(asked): Query<Asked>,
    headers: HeaderMap,
) -> impl IntoResponse {
    let list = async |call: &Call<'_>| {
        let map = &call.generation.map(&asked.map)?.map;
        let (zone, frame) = (map.additions.zones_named(std::slice::from_ref(&asked.zone))?[0].clone(), map.frame());
        call.run_bulk(move |_| {
            let corners = |shape: &Shape| {
                [shape.bounds().min, shape.bounds().max].map(|at| frame.to_game(at).0.as_vec3().to_array())
            };
            let shapes: Vec<_> =
                zone.shapes().iter().map(|shape| (corners(shape), matches!(shape, Shape::Sphere(_)))).collect();
            Ok(Json((zone.cost(), shapes)))
        })
        .await
    };
    as_call(&viewer, &headers, list).await
}
