//! EQEmu: a zone's `.nav` mesh, its `.map` of solids and its `.wtr` of liquids, in one folder or in three.

use std::collections::BTreeMap;
use std::sync::Arc;

use waypost_engine::frame::Frame;
use waypost_engine::space::Snap;
use waypost_engine::volume;
use waypost_formats::navmesh;
use waypost_formats::{eqemu, movingai};

use super::{Offer, Precedence, Scan, Setup, modes, share_out};
use crate::asset::{Ability, Game, Lazy, MapParts, MapSpace};
use crate::data::DataFile;
use crate::picture::Page;

const GAME: Game = Game {
    frame: Frame::ZUpMirrored,
    page: Page::WESTWARD,
    creature_height_offset: 3.1,
    patrol_reach: Some(Snap { radius: 10.0, height: 200.0, ignore_height: false }),
    collision_files: "the zone's .map file, beside its .nav or in base/",
    water_files: "the zone's .map and .wtr files; these have no levels, so they give SWIM alone",
    tells_solids_apart: false,
};

/// A unit is about a foot.
const VOLUME: volume::Settings = volume::Settings::open(1.0);

/// The meshes, the collision maps and the water maps of one name, each with the number of its data folder.
type Files<'a> = [Vec<(usize, &'a DataFile)>; 3];

#[derive(Clone)]
struct Zone {
    nav: Option<DataFile>,
    map: Option<DataFile>,
    water: Option<DataFile>,
}

pub(super) fn recognise(scan: &mut Scan<'_>) {
    let zone_of = |file: &DataFile| file.stem().to_lowercase();
    let mut zones = BTreeMap::<String, Files<'_>>::new();
    for found in scan.claim_by_head("nav", b"EQNAVMESH", navmesh::recognises_nav) {
        zones.entry(zone_of(found.1)).or_default()[0].push(found);
    }
    // A file that is named after a zone is its own even if its start is damaged, unless it is a benchmark grid.
    let is_own = |file: &DataFile, recognises: fn(&[u8]) -> bool| {
        file.head()
            .is_ok_and(|head| recognises(&head) || (zones.contains_key(&zone_of(file)) && !movingai::recognises(&head)))
    };
    let maps = scan.claim(|_, file| file.extension() == "map" && is_own(file, eqemu::recognises_map));
    let waters =
        scan.claim(|_, file| file.extension() == "wtr" && is_own(file, |head| head.starts_with(eqemu::WATER_MAGIC)));
    for (kind, files) in [(1, maps), (2, waters)] {
        files.into_iter().for_each(|found| zones.entry(zone_of(found.1)).or_default()[kind].push(found));
    }
    zones.values().for_each(|files| offer(scan, files));
}

fn offer(scan: &mut Scan<'_>, [navs, maps, waters]: &Files<'_>) {
    let (leaders, precedence) = match (&navs[..], &maps[..]) {
        ([], []) => (waters, Precedence::CollisionOnly),
        ([], _) => (maps, Precedence::CollisionOnly),
        _ => (navs, Precedence::OneFile),
    };
    let homes: Vec<_> = leaders.iter().map(|(_, file)| file.folder()).collect();
    let maps = share_out(&homes, maps, |(_, file)| file.folder(), "base");
    let waters = share_out(&homes, waters, |(_, file)| file.folder(), "water");
    for ((&(folder, file), map), water) in leaders.iter().zip(maps).zip(waters) {
        let [map, water] =
            [map, water].map(|found| found.inspect(|found| scan.is_used[found.0] = true).map(|found| found.1.clone()));
        let zone = Zone { nav: (!navs.is_empty()).then(|| file.clone()), map, water };
        scan.offer(Offer { precedence, ..Offer::of_file(folder, file, GAME, move |setup| build(zone, setup)) });
    }
}

fn build(zone: Zone, mut setup: Setup<'_>) -> MapParts {
    let keys: &[_] = match (&zone.nav, &zone.map) {
        (Some(_), Some(_)) => &["filters", "agent_radius", "voxel_size"],
        (Some(_), None) => &["filters"],
        (None, Some(_)) => &["agent_radius", "voxel_size"],
        (None, None) => &[],
    };
    let inputs = Arc::new(setup.inputs(keys).files(&zone.nav).files(&zone.map).files(&zone.water));
    let Zone { nav, map, water } = zone.clone();
    let (filters, additions) = (setup.settings.ready_filters(), setup.additions.clone());
    let parts = nav.map_or(MapParts::new("eqemu-map", &inputs), |nav| {
        let ground = Lazy::new("ground", &inputs, &[], move |load| {
            let liquids =
                water.as_ref().map(|water| eqemu::join(None, Some(load.file(water, eqemu::read_water))).collision);
            let mesh = load.file(&nav, |file, bytes| navmesh::read_nav(file, bytes, liquids.as_ref()))?;
            let mesh = load.accept_mesh(mesh);
            Ok(MapSpace { ready_filters: filters.clone(), ..additions.on_mesh(load, mesh) })
        });
        MapParts::walked("eqemu-nav", Ability::SurfaceFilters, ground)
    });
    let (has_solids, has_liquids) = (map.is_some(), zone.water.is_some());
    if !(has_solids || has_liquids) {
        return parts;
    }
    let collision = Lazy::new("collision", &inputs, &[], move |load| {
        let solids = zone.map.as_ref().map(|file| load.file(file, eqemu::read_map));
        let liquids = zone.water.as_ref().map(|file| load.file(file, eqemu::read_water));
        Ok(load.accept(eqemu::join(solids, liquids)))
    });
    modes::add_volumes(parts.with_collision(collision, has_solids, has_liquids), VOLUME, setup.settings)
}
