//! What a map's settings add to its files: links, and zones.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use waypost_engine::budget::Budget;
use waypost_engine::frame::Frame;
use waypost_engine::mesh::Mesh;
use waypost_engine::space::{Filter, Linked, Location, PlacedLink, Space, TravelMode, Zone};

use super::{Load, MapSpace};
use crate::data::{Problem, Scope};
use crate::error::{Error, Reason, Result};
use crate::settings::{LinkSettings, MapSettings, Point, shown};

pub(crate) struct Additions {
    pub(crate) links: Vec<LinkSettings>,
    pub(crate) zones: BTreeMap<String, Arc<Zone>>,
    /// As in [`MapSettings::arrivals`].
    arrivals: Vec<(String, Point)>,
    frame: Frame,
    /// Where they were written.
    file: PathBuf,
}

impl Additions {
    pub(crate) fn new(settings: &MapSettings, frame: Frame, file: &Path) -> Self {
        let zones = settings.zones.iter().flatten().map(|(name, zone)| (name.clone(), Arc::new(zone.zone(frame))));
        Self {
            links: settings.links.clone().unwrap_or_default(),
            zones: zones.collect(),
            arrivals: settings.arrivals.clone().unwrap_or_default(),
            frame,
            file: file.to_owned(),
        }
    }

    /// The zones with these names from a request, once each.
    pub(crate) fn zones_named(&self, names: &[String]) -> Result<Vec<&Arc<Zone>>> {
        let mut zones = Vec::new();
        for name in names {
            let unknown = || {
                Error::not_found(
                    Reason::ZoneNotFound,
                    "zone of this map named",
                    name,
                    self.zones.keys().map(String::as_str),
                )
            };
            let zone = self.zones.get(name).ok_or_else(unknown)?;
            if !zones.contains(&zone) {
                zones.push(zone);
            }
        }
        Ok(zones)
    }

    pub(crate) fn on_mesh(&self, load: &mut Load, mesh: Mesh) -> MapSpace {
        self.on(load, mesh.with_zones(self.zones.values()))
    }

    /// `ground` with the links that stay on this map. An end that is off it is a problem, and costs that link alone.
    pub(crate) fn on(&self, load: &mut Load, ground: impl Space + 'static) -> MapSpace {
        let bare = MapSpace::new(ground);
        let mut place = |name: &str, key: &str, point: Point| -> Option<Location> {
            let (space, point) = (&bare.space, point.game());
            let snap = space.default_snap();
            let found =
                space.snap(self.frame.to_engine(point), &snap, &Filter::default(), None, &mut Budget::unlimited());
            // The ground reports it, so the amphibious mode need not.
            if matches!(found, Ok(None)) && space.abilities().mode == TravelMode::Ground {
                let message = format!(
                    "the link {:?} is not used: its `{key}`, {:.1}, is off the map, which has no ground within {:.1} \
                     sideways and {:.1} up or down",
                    shown(name),
                    point.0,
                    snap.radius,
                    snap.height
                );
                load.lose(Problem { scope: Scope::Line, ..Problem::new(&self.file, message) });
            }
            found.ok().flatten()
        };
        let mut added = Vec::new();
        for link in &self.links {
            let (from, surface) = (place(&link.name, "from", link.from), link.kind.into());
            let to = if link.to_map.is_none() { place(&link.name, "to", link.to) } else { None };
            if let (Some(from), Some(to)) = (from, to) {
                added.push(PlacedLink { from, to, surface });
                added.extend(link.two_way.then_some(PlacedLink { from: to, to: from, surface }));
            }
        }
        for (name, point) in &self.arrivals {
            place(name, "to", *point);
        }
        if added.is_empty() {
            bare
        } else {
            MapSpace { space: Arc::new(Linked::new(bare.space.clone(), added)), ..bare }
        }
    }
}
