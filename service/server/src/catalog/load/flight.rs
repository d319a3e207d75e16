//! A map's voxels: from its own file, or from the grids that its settings list.

use std::path::Path;

use glam::DVec3;
use waypost_engine::bake::Triangles;
use waypost_engine::space::Space;
use waypost_engine::voxel::{self, PlacedGrid, VoxelError, Voxels};
use waypost_formats::{obj, voxels};

use super::Recipe;
use crate::data::{DataFile, Problem, Reading};
use crate::settings::GridSettings;

type Loaded = Result<Box<dyn Space>, Problem>;

pub(super) fn from_model(recipe: &Recipe, file: &DataFile, triangles: &Triangles, reading: &mut Reading) -> Loaded {
    let grids = match &recipe.settings.grids {
        Some(grids) => listed(recipe, grids, reading)?,
        None => vec![voxel::voxelise(triangles, recipe.settings.voxel_size).map_err(grounded(file.path()))?],
    };
    join(recipe, grids, true).map_err(grounded(file.path()))
}

/// Without a file, the map is made by its `grids` setting alone.
pub(super) fn from_voxels(recipe: &Recipe, file: Option<&DataFile>, reading: &mut Reading) -> Loaded {
    let grids = match (&recipe.settings.grids, file) {
        (None, Some(file)) => vec![read_grid(file, None, recipe.settings.voxel_size, reading)?],
        (grids, _) => listed(recipe, grids.as_deref().unwrap_or_default(), reading)?,
    };
    let path = file.or(recipe.grids.iter().flatten().next()).map_or(Path::new(&recipe.name), DataFile::path);
    let is_open = grids.len() > 1 || recipe.grids.iter().flatten().any(is_model);
    join(recipe, grids, is_open).map_err(grounded(path))
}

fn listed(recipe: &Recipe, grids: &[GridSettings], reading: &mut Reading) -> Result<Vec<PlacedGrid>, Problem> {
    let read = |(file, grid): (&Result<DataFile, Problem>, &GridSettings)| {
        read_grid(&file.clone()?, grid.origin, grid.voxel_size.or(recipe.settings.voxel_size), reading)
    };
    recipe.grids.iter().zip(grids).map(read).collect()
}

fn is_model(file: &DataFile) -> bool {
    file.extension() == "obj"
}

fn read_grid(
    file: &DataFile,
    origin: Option<[f64; 3]>,
    voxel_size: Option<f64>,
    reading: &mut Reading,
) -> Result<PlacedGrid, Problem> {
    let placed = if !is_model(file) {
        reading.file(file, voxels::read)?.place(origin.map_or(DVec3::ZERO, DVec3::from), voxel_size.unwrap_or(1.0))
    } else if origin.is_none() {
        voxel::voxelise(&reading.file(file, obj::read)?, voxel_size)
    } else {
        return Err(Problem::new(file.path(), "a model is placed by its own coordinates, so its grid takes no origin"));
    };
    placed.map_err(grounded(file.path()))
}

fn join(recipe: &Recipe, grids: Vec<PlacedGrid>, open_by_default: bool) -> Result<Box<dyn Space>, VoxelError> {
    let settings = voxel::Settings {
        agent_radius: recipe.settings.agent_radius.unwrap_or(0.0),
        outside_is_free: recipe.settings.outside_is_free.unwrap_or(open_by_default),
    };
    Voxels::new(grids, &settings).map(super::boxed)
}

fn grounded(path: &Path) -> impl Fn(VoxelError) -> Problem {
    move |error| Problem::new(path, format_args!("it cannot be flown: {error}"))
}
