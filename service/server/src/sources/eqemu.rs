//! EQEmu: a zone's `.nav` mesh.

use std::sync::Arc;

use waypost_engine::frame::Frame;
use waypost_formats::navmesh::{self, NavMesh};

use super::{Offer, Scan, Setup};
use crate::asset::{Ability, Game, Lazy, MapParts, MapSpace};
use crate::data::DataFile;
use crate::picture::Page;

const GAME: Game = Game { frame: Frame::ZUpMirrored, page: Page::WESTWARD, creature_height_offset: 3.1 };

pub(super) fn recognise(scan: &mut Scan<'_>) {
    for (folder, file) in scan.claim_by_head("nav", b"EQNAVMESH", navmesh::recognises_nav) {
        let nav = file.clone();
        scan.offer(Offer::of_file(folder, file, GAME, move |setup| build(nav, setup)));
    }
}

fn build(nav: DataFile, mut setup: Setup<'_>) -> MapParts {
    let inputs = Arc::new(setup.inputs(&["filters"]).files([&nav]));
    let filters = setup.settings.ready_filters();
    let ground = Lazy::new("ground", &inputs, &[], move |load| {
        let NavMesh { mesh, warnings } = load.file(&nav, navmesh::read_nav)?;
        load.warn(warnings);
        Ok(MapSpace { ready_filters: filters.clone(), ..MapSpace::new(mesh) })
    });
    MapParts::walked("eqemu-nav", Ability::SurfaceFilters, ground)
}
