//! The travel modes that a map has by way of its collision: flight, swimming, and crossing water at its surface.

use std::sync::Arc;

use waypost_engine::collision::Collision;
use waypost_engine::grid::Grid;
use waypost_engine::mesh::{AmphibiousMesh, Mesh};
use waypost_engine::space::TravelMode;
use waypost_engine::volume::{self, Volume};

use crate::asset::{Ability, Additions, Lazy, MapParts, MapSpace};
use crate::data::Problem;
use crate::settings::MapSettings;

/// Adds flight if the map has solids, and swimming if it has liquids too. `usual` is the game's.
pub(super) fn add_volumes(mut parts: MapParts, usual: volume::Settings, given: &MapSettings) -> MapParts {
    let Some(collision) = parts.collision.clone().filter(|_| parts.abilities.contains(&Ability::Sight)) else {
        return parts;
    };
    let settings = volume::Settings {
        agent_radius: given.agent_radius.unwrap_or(usual.agent_radius),
        voxel_size: given.voxel_size.unwrap_or(usual.voxel_size),
        ..usual
    };
    let swim = parts.abilities.contains(&Ability::Liquids).then_some((TravelMode::Swim, "swim"));
    for (mode, role) in [(TravelMode::Flight, "flight")].into_iter().chain(swim) {
        let (need, path) = (collision.clone(), parts.inputs.path().to_owned());
        let space = Lazy::new(role, &parts.inputs, &[&collision.slot], move |load| {
            let collision = load.need(&need)?;
            let volume = Volume::new(Collision::clone(&collision), mode, settings)
                .map_err(|error| Problem::new(&path, format_args!("it cannot be flown or swum: {error}")))?;
            Ok(MapSpace::new(volume).holding(vec![collision]))
        });
        parts.spaces.push((mode, space));
    }
    MapParts { volume_snap: Some(settings.default_snap()), ..parts }
}

/// Adds the amphibious mode, if the map has ground and liquids. Those must have levels.
pub(super) fn add_amphibious(mut parts: MapParts, additions: &Arc<Additions>) -> MapParts {
    let ground = parts.spaces.iter().find(|(mode, _)| *mode == TravelMode::Ground).map(|(_, ground)| ground.clone());
    let liquids = parts.collision.clone().filter(|_| parts.abilities.contains(&Ability::Liquids));
    let Some((ground, liquids)) = ground.zip(liquids) else { return parts };
    let (is_grid, path) = (parts.abilities.contains(&Ability::GridPaths), parts.inputs.path().to_owned());
    let additions = additions.clone();
    let needs = [&ground.slot.clone(), &liquids.slot.clone()];
    let space = Lazy::new("amphibious", &parts.inputs, &needs, move |load| {
        let (ground, liquids) = (load.need(&ground)?, load.need(&liquids)?);
        let space = match is_grid {
            true if ground.relative_heights => {
                return Err(Problem::new(&path, "its water cannot be crossed, since some of its terrain is missing"));
            }
            true => additions
                .on(load, Grid::amphibious(ground.own(), &liquids).map_err(|error| Problem::new(&path, error))?),
            false => additions.on(load, AmphibiousMesh::new(ground.own::<Mesh>(), Collision::clone(&liquids))),
        };
        Ok(space.holding(vec![ground, liquids]))
    });
    parts.spaces.push((TravelMode::Amphibious, space));
    parts
}
