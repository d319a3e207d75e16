//! The options that path and point calls share: mode, snap and filter.

use std::fmt::Display;
use std::sync::Arc;

use waypost_engine::frame::Frame;
use waypost_engine::geometry::Sphere;
use waypost_engine::space::{Avoid, Filter, Shape, SlopeCost, Snap, Space, Surface, TravelMode, Zoned};
use waypost_proto::v1;

use super::call::Call;
use super::input::{self, Input};
use crate::asset::{Ability, Loaded, Map, MapSpace};
use crate::error::{Error, Reason, Result};

const MIN_COST: f32 = 0.001;
const MAX_COST: f32 = 1e6;

pub(super) const MODES: &[(v1::TravelMode, Option<TravelMode>)] = &[
    (v1::TravelMode::Unspecified, None),
    (v1::TravelMode::Ground, Some(TravelMode::Ground)),
    (v1::TravelMode::Flight, Some(TravelMode::Flight)),
    (v1::TravelMode::Swim, Some(TravelMode::Swim)),
    (v1::TravelMode::Amphibious, Some(TravelMode::Amphibious)),
];

pub(super) const SURFACES: &[(v1::Surface, Surface)] = &[
    (v1::Surface::Ground, Surface::Ground),
    (v1::Surface::Steep, Surface::Steep),
    (v1::Surface::Water, Surface::Water),
    (v1::Surface::Lava, Surface::Lava),
    (v1::Surface::Slime, Surface::Slime),
    (v1::Surface::Road, Surface::Road),
    (v1::Surface::Door, Surface::Door),
    (v1::Surface::Jump, Surface::Jump),
    (v1::Surface::Teleport, Surface::Teleport),
    (v1::Surface::Other, Surface::Other),
    (v1::Surface::ZoneLine, Surface::ZoneLine),
    (v1::Surface::Lift, Surface::Lift),
];

/// The engine's value for a request's `mode`. `None` stands for the map's default.
pub(crate) fn travel_mode(mode: i32) -> Result<Option<TravelMode>> {
    input::choice("mode", mode, MODES)
}

/// The options, checked as far as they can be without the map.
#[derive(Clone, Debug)]
pub(super) struct TravelOptions {
    pub(super) mode: Option<TravelMode>,
    snap: SnapOptions,
    pub(super) filter: Filter,
    zones: Vec<String>,
    /// The field that names surfaces, if one does.
    surfaces: Option<&'static str>,
}

/// A snap whose gaps are still to be filled from a default.
#[derive(Clone, Copy, Debug)]
pub(super) struct SnapOptions {
    radius: Option<f64>,
    height: Option<f64>,
    ignore_height: bool,
    least_default_radius: f64,
}

/// A map, with options that it can honour.
#[derive(Clone)]
pub(super) struct Travel {
    pub(super) map: Arc<Map>,
    pub(super) loaded: Arc<Loaded<MapSpace>>,
    /// What answers in place of the map's own space.
    instead: Option<Arc<dyn Space>>,
    pub(super) snap: Snap,
    pub(super) filter: Filter,
}

impl SnapOptions {
    pub(super) fn read(input: Input<'_>, field: &str, snap: Option<v1::Snap>) -> Result<Self> {
        let v1::Snap { radius, height, ignore_height } = snap.unwrap_or_default();
        Ok(Self {
            radius: radius.map(|radius| input.reach(format_args!("{field}.radius"), radius)).transpose()?,
            height: height.map(|height| input.reach(format_args!("{field}.height"), height)).transpose()?,
            ignore_height,
            least_default_radius: 0.0,
        })
    }

    pub(super) fn or(self, default: Snap) -> Snap {
        Snap {
            radius: self.radius.unwrap_or(default.radius.max(self.least_default_radius)),
            height: self.height.unwrap_or(default.height),
            ignore_height: self.ignore_height,
        }
    }
}

impl TravelOptions {
    /// Widens the map's default snap to `radius`, unless the request gives its own.
    pub(super) fn snap_at_least(&mut self, radius: f64) {
        self.snap.least_default_radius = radius;
    }

    pub(super) fn read(
        input: Input<'_>,
        mode: i32,
        snap: Option<v1::Snap>,
        filter: Option<v1::Filter>,
    ) -> Result<Self> {
        let mut filter = filter.unwrap_or_default();
        input::at_most("filter.zones", filter.zones.len(), input.limits.avoid_shapes)?;
        let named = [
            ("filter.exclude", filter.exclude.len()),
            ("filter.costs", filter.costs.len()),
            ("filter.slope", filter.slope.iter().len()),
        ];
        Ok(Self {
            mode: travel_mode(mode)?,
            snap: SnapOptions::read(input, "snap", snap)?,
            surfaces: named.into_iter().find_map(|(field, count)| (count > 0).then_some(field)),
            zones: std::mem::take(&mut filter.zones),
            filter: read_filter(input, filter)?,
        })
    }

    /// Loads what the mode needs, and refuses what `map` cannot honour.
    pub(super) async fn on(self, call: &Call<'_>, map: &Arc<Map>) -> Result<Travel> {
        let own = self.with_zones_of(map)?;
        let loaded = call.space(map, own.mode_on(map)?).await?;
        own.in_space(map, loaded)
    }

    /// Puts the zones that it names into its filter.
    pub(super) fn with_zones_of(mut self, map: &Map) -> Result<Self> {
        map.additions
            .zones_named(&std::mem::take(&mut self.zones))?
            .into_iter()
            .for_each(|zone| self.filter.add_zone(zone));
        Ok(self)
    }

    /// As [`TravelOptions::on`], for a journey's walks. Those take no links from the settings, and do without the water
    /// or the surfaces that `map` lacks.
    pub(super) async fn between_links(mut self, call: &Call<'_>, map: &Arc<Map>) -> Result<Travel> {
        if self.mode == Some(TravelMode::Amphibious) && map.space(TravelMode::Amphibious).is_err() {
            self.mode = Some(TravelMode::Ground);
        }
        let loaded = call.space(map, self.mode_on(map)?).await?;
        if !loaded.space.abilities().surfaces {
            let water = self.filter.cost(Surface::Water).filter(|&cost| cost >= 1.0);
            (self.filter, self.surfaces) = (self.filter.only_places(), None);
            water.into_iter().for_each(|cost| self.filter.set_cost(Surface::Water, cost));
        }
        let travel = self.in_space(map, loaded)?;
        Ok(Travel { instead: Some(Zoned::around(travel.loaded.bare.clone(), &travel.filter)), ..travel })
    }

    /// The mode of the space that answers. A move map without its water is its ground.
    fn mode_on(&self, map: &Map) -> Result<Option<TravelMode>> {
        let is_grid = map.parts.abilities.contains(&Ability::GridPaths);
        if self.mode == Some(TravelMode::Amphibious) && is_grid && self.filter.excludes(Surface::Water) {
            return map.space(TravelMode::Amphibious).map(|_| Some(TravelMode::Ground));
        }
        Ok(self.mode)
    }

    /// `loaded` is the space of this mode on `map`.
    fn in_space(self, map: &Arc<Map>, loaded: Arc<Loaded<MapSpace>>) -> Result<Travel> {
        let abilities = loaded.space.abilities();
        if let (Some(field), false) = (self.surfaces, abilities.surfaces) {
            let mut marked = loaded.space.surfaces();
            marked.retain(|&surface| surface != Surface::Ground);
            marked.extend((self.mode == Some(TravelMode::Amphibious)).then_some(Surface::Water));
            let is_named = |&surface: &Surface| self.filter.excludes(surface) || self.filter.cost(surface).is_some();
            let is_honoured = Surface::ALL.into_iter().filter(is_named).all(|surface| marked.contains(&surface));
            if marked.is_empty() || !is_honoured || self.filter.slope.is_some() {
                return Err(unsupported(map, field, "only meshes mark surfaces"));
            }
            if self.filter.cost(Surface::Water).is_some_and(|cost| cost < 1.0) {
                return Err(unsupported(map, "filter.costs", "on a move map, WATER costs at least 1"));
            }
        }
        if self.snap.ignore_height && abilities.mode.is_volume() {
            return Err(unsupported(map, "snap.ignore_height", "flight has no floors"));
        }
        let instead = (!self.filter.zones.is_empty()).then(|| Zoned::around(loaded.space.clone(), &self.filter));
        Ok(Travel {
            map: map.clone(),
            snap: self.snap.or(loaded.space.default_snap()),
            filter: self.filter,
            loaded,
            instead,
        })
    }
}

impl Travel {
    pub(super) fn space(&self) -> &dyn Space {
        &**self.instead.as_ref().unwrap_or(&self.loaded.space)
    }

    pub(super) fn frame(&self) -> Frame {
        self.map.frame()
    }

    pub(super) fn version(&self) -> &str {
        self.loaded.version()
    }

    pub(super) fn relative_heights(&self) -> bool {
        self.loaded.relative_heights
    }
}

pub(super) fn unsupported(map: &Map, field: &str, cause: &str) -> Error {
    Error::in_field(Reason::OptionUnsupported, field, format_args!("cannot be honoured on {:?}: {cause}", map.name))
}

fn read_filter(input: Input<'_>, v1::Filter { exclude, costs, avoid, slope, .. }: v1::Filter) -> Result<Filter> {
    let mut filter = Filter::default();
    for (index, surface) in exclude.into_iter().enumerate() {
        filter.exclude(input::choice(format_args!("filter.exclude[{index}]"), surface, SURFACES)?);
    }
    for (index, v1::SurfaceCost { surface, cost }) in costs.into_iter().enumerate() {
        let surface = input::choice(format_args!("filter.costs[{index}].surface"), surface, SURFACES)?;
        if let Some(cost) = cost {
            filter.set_cost(
                surface,
                input::within(format_args!("filter.costs[{index}].cost"), cost, MIN_COST, MAX_COST)?,
            );
        }
    }
    if let Some(v1::SlopeCost { degrees, cost }) = slope {
        let degrees = input::within("filter.slope.degrees", degrees, 0.0, 90.0)?;
        filter.slope = Some(SlopeCost { degrees, cost: input::within("filter.slope.cost", cost, 1.0, MAX_COST)? });
    }
    input::at_most("filter.avoid", avoid.len(), input.limits.avoid_shapes)?;
    for (index, avoid) in avoid.into_iter().enumerate() {
        filter.avoid.push(read_avoid(input, format_args!("filter.avoid[{index}]"), avoid)?);
    }
    Ok(filter)
}

fn read_avoid(input: Input<'_>, field: impl Display, v1::Avoid { shape, cost }: v1::Avoid) -> Result<Avoid> {
    let shape = match shape {
        Some(v1::avoid::Shape::Sphere(v1::Sphere { center, radius })) => Shape::Sphere(Sphere {
            center: input.point(format_args!("{field}.sphere.center"), center)?,
            radius: input.reach(format_args!("{field}.sphere.radius"), radius)?,
        }),
        Some(v1::avoid::Shape::Bounds(bounds)) => Shape::of_box(input.bounds(format_args!("{field}.bounds"), bounds)?),
        _ => return Err(Error::invalid(field, "needs a sphere or bounds")),
    };
    let cost = cost.map(|cost| input::within(format_args!("{field}.cost"), cost, 1.0, MAX_COST)).transpose()?;
    Ok(Avoid { shape, cost })
}
