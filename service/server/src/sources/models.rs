//! Files of no particular game: OBJ models, voxels, Recast's `MSET` meshes and Moving AI grids.

use std::path::Path;
use std::sync::Arc;

use glam::DVec3;
use waypost_engine::bake::{self, Triangles};
use waypost_engine::collision::{Collision, Model, Scene};
use waypost_engine::frame::Frame;
use waypost_engine::space::TravelMode::{Flight, Ground};
use waypost_engine::voxel::{self, PlacedGrid, VoxelError, Voxels};
use waypost_formats::navmesh;
use waypost_formats::{movingai, obj, voxels};

use super::decks::{DeckFile, DeckFormat};
use super::{Offer, Precedence, Scan, Setup};
use crate::asset::{Ability, Game, Lazy, Load, MapParts, MapSpace, Part, Preview};
use crate::data::{DataFile, Problem};
use crate::picture::Page;
use crate::settings::{GridSettings, MapSettings};

const GAME: Game = Game {
    frame: Frame::YUp,
    page: Page::MODEL,
    creature_height_offset: 0.0,
    patrol_reach: None,
    collision_files: "OBJ geometry",
    water_files: "the collision files of a game",
    tells_solids_apart: false,
};

/// A `.3dmap` does not say.
const BITMAP_VOXEL_SIZE: f64 = 1.0;

const VOXEL_KEYS: &[&str] = &["agent_radius", "voxel_size", "outside_is_free", "grids"];
const OBJ_KEYS: &[&str] = &[
    "agent_height",
    "agent_radius",
    "agent_climb",
    "max_slope_degrees",
    "cell_size",
    "cell_height",
    "voxel_size",
    "outside_is_free",
    "grids",
    "filters",
];

pub(super) fn recognise(scan: &mut Scan<'_>) {
    let grids = scan.claim_by_head("map", b"type octile", movingai::recognises);
    offer_each(scan, &grids, build_grid);
    let models = scan.claim_by_head("obj", b"", obj::recognises);
    offer_each(scan, &models, build_model);
    for (folder, file) in models {
        scan.offer_deck(folder, DeckFile { file: file.clone(), format: DeckFormat::Obj, frame: GAME.frame });
    }
    let voxels = scan.claim(|_, file| file.extension() == "3dmap");
    offer_each(scan, &voxels, |file, setup| build_voxels(Some(file), setup));
    // A set has no extension of its own. A file that cannot be opened may be anything, so it is no problem.
    let sets = scan
        .claim(|_, file| file.extension() != "map" && file.head().is_ok_and(|head| navmesh::recognises_mset(&head)));
    offer_each(scan, &sets, build_mset);
}

fn offer_each(scan: &mut Scan<'_>, files: &[(usize, &DataFile)], build: fn(DataFile, Setup<'_>) -> MapParts) {
    for &(folder, file) in files {
        let own = file.clone();
        scan.offer(Offer::of_file(folder, file, GAME, move |setup| build(own, setup)));
    }
}

/// A map that is made by its `grids` setting alone, which is written in `settings_file`.
pub(crate) fn offer_of_grids(name: &str, settings_file: &Path) -> Offer {
    Offer {
        name: name.to_owned(),
        aliases: Vec::new(),
        path: settings_file.to_owned(),
        folder: 0,
        game: GAME,
        precedence: Precedence::Folder,
        build: Box::new(|setup| build_voxels(None, setup)),
    }
}

fn build_grid(file: DataFile, mut setup: Setup<'_>) -> MapParts {
    let inputs = Arc::new(setup.inputs(&[]).files([&file]));
    let additions = setup.additions.clone();
    let ground = Lazy::new("ground", &inputs, &[], move |load| {
        let grid = load.text(&file, movingai::read)?;
        Ok(additions.on(load, grid))
    });
    MapParts::walked("movingai", Ability::GridPaths, ground)
}

fn build_mset(file: DataFile, mut setup: Setup<'_>) -> MapParts {
    let inputs = Arc::new(setup.inputs(&["filters"]).files([&file]));
    let (filters, additions) = (setup.settings.ready_filters(), setup.additions.clone());
    let ground = Lazy::new("ground", &inputs, &[], move |load| {
        let mesh = load.file(&file, navmesh::read_mset)?;
        let mesh = load.accept_mesh(mesh);
        Ok(MapSpace { ready_filters: filters.clone(), ..additions.on_mesh(load, mesh) })
    });
    MapParts::walked("mset", Ability::SurfaceFilters, ground)
}

impl Part for Triangles {
    fn memory_bytes(&self) -> usize {
        size_of::<Self>() + self.memory_bytes()
    }
}

/// A model is served as long as it can be either walked or flown.
fn build_model(file: DataFile, mut setup: Setup<'_>) -> MapParts {
    let air = Arc::new(Air::new(setup.settings, file.path()));
    let inputs = Arc::new(setup.inputs(OBJ_KEYS).files([&file]).files(air.files()));
    let triangles = Lazy::new("triangles", &inputs, &[], move |load| Ok(load.text(&file, obj::read)?));

    let model = triangles.clone();
    let (own_air, additions) = (air.clone(), setup.additions.clone());
    let ground = Lazy::new("ground", &inputs, &[&triangles.slot], move |load| {
        let triangles = load.need(&model)?;
        let Air { settings, path, .. } = &*own_air;
        let mesh = bake::bake(&triangles, &settings.agent().or(bake::Settings::default()))
            .map_err(|error| Problem::new(path, format_args!("it cannot be walked: {error}")))?;
        let ready_filters = settings.ready_filters();
        Ok(MapSpace { flight: own_air.preview(&triangles), ready_filters, ..additions.on_mesh(load, mesh) })
    });

    let model = triangles.clone();
    let flight = Lazy::new("flight", &inputs, &[&triangles.slot], move |load| {
        let triangles = load.need(&model)?;
        let grids = match air.read_listed(load) {
            Some(grids) => grids?,
            None => vec![voxel::voxelise(&triangles, air.settings.voxel_size).map_err(cannot_fly(&air.path))?],
        };
        air.join(grids, true)
    });
    let model = triangles.clone();
    let collision = Lazy::new("collision", &inputs, &[&triangles.slot], move |load| {
        let mut collision = Collision::default();
        collision.add(Arc::new(Scene::of(Model::from(&**load.need(&model)?))));
        Ok(collision)
    });
    let mut parts = MapParts::walked("obj", Ability::SurfaceFilters, ground).with_collision(collision, true, false);
    parts.spaces.push((Flight, flight));
    MapParts { default_modes: &[Ground, Flight], ..parts }
}

fn build_voxels(file: Option<DataFile>, mut setup: Setup<'_>) -> MapParts {
    let first_listed = setup.settings.grids.iter().flatten().map(|grid| grid.path.as_path()).next();
    let air = Air::new(setup.settings, file.as_ref().map(DataFile::path).or(first_listed).unwrap_or(setup.path));
    let inputs = Arc::new(setup.inputs(VOXEL_KEYS).files(&file).files(air.files()));
    let flight = Lazy::new("flight", &inputs, &[], move |load| {
        let grids = match (air.read_listed(load), &file) {
            (Some(grids), _) => grids?,
            (None, Some(file)) => vec![read_grid(load, file, None, air.settings.voxel_size)?],
            (None, None) => Vec::new(),
        };
        let is_open = grids.len() > 1 || air.files().any(is_model);
        air.join(grids, is_open)
    });
    MapParts { spaces: vec![(Flight, flight)], default_modes: &[Flight], ..MapParts::new("voxels", &inputs) }
}

/// The settings of a map's flight.
struct Air {
    settings: MapSettings,
    /// What problems of the whole name.
    path: std::path::PathBuf,
    /// The `grids` setting, each with its file.
    listed: Option<Vec<(GridSettings, Result<DataFile, Problem>)>>,
}

impl Air {
    fn new(settings: &MapSettings, path: &Path) -> Self {
        let with_file = |grid: &GridSettings| (grid.clone(), DataFile::at(&grid.path));
        let listed = settings.grids.as_ref().map(|grids| grids.iter().map(with_file).collect());
        Self { settings: settings.clone(), path: path.to_owned(), listed }
    }

    fn files(&self) -> impl Iterator<Item = &DataFile> {
        self.listed.iter().flatten().filter_map(|(_, file)| file.as_ref().ok())
    }

    fn agent_radius(&self) -> f64 {
        self.settings.agent_radius.unwrap_or(0.0)
    }

    /// What the voxels of `model` will be like, without making them. `None` if the settings list other grids.
    fn preview(&self, model: &Triangles) -> Option<Preview> {
        let size = self.settings.voxel_size.unwrap_or_else(|| voxel::default_voxel_size(model));
        let default_snap = voxel::default_snap(size, self.agent_radius());
        let bounds = voxel::bounds_of_voxels(model, size).ok()?;
        self.listed.is_none().then_some(Preview { default_snap, bounds })
    }

    fn read_listed(&self, load: &mut Load) -> Option<Result<Vec<PlacedGrid>, Problem>> {
        let read = |(grid, file): &(GridSettings, Result<DataFile, Problem>)| {
            read_grid(load, &file.clone()?, grid.origin, grid.voxel_size.or(self.settings.voxel_size))
        };
        Some(self.listed.as_ref()?.iter().map(read).collect())
    }

    fn join(&self, grids: Vec<PlacedGrid>, open_by_default: bool) -> Result<MapSpace, Problem> {
        let outside_is_free = self.settings.outside_is_free.unwrap_or(open_by_default);
        let settings = voxel::Settings { agent_radius: self.agent_radius(), outside_is_free };
        Voxels::new(grids, &settings).map(MapSpace::new).map_err(cannot_fly(&self.path))
    }
}

fn is_model(file: &DataFile) -> bool {
    file.extension() == "obj"
}

fn read_grid(
    load: &mut Load,
    file: &DataFile,
    origin: Option<[f64; 3]>,
    voxel_size: Option<f64>,
) -> Result<PlacedGrid, Problem> {
    let placed = if !is_model(file) {
        load.text(file, voxels::read)?
            .place(origin.map_or(DVec3::ZERO, DVec3::from), voxel_size.unwrap_or(BITMAP_VOXEL_SIZE))
    } else if origin.is_none() {
        voxel::voxelise(&load.text(file, obj::read)?, voxel_size)
    } else {
        return Err(Problem::new(file.path(), "a model is placed by its own coordinates, so its grid takes no origin"));
    };
    placed.map_err(cannot_fly(file.path()))
}

fn cannot_fly(path: &Path) -> impl Fn(VoxelError) -> Problem {
    move |error| Problem::new(path, format_args!("it cannot be flown: {error}"))
}
