//! The game server's `gs.conf`, which says what each map is called, where it is played and how its terrain is scaled.

use glam::{DVec2, dvec2};

use super::Terrain;
use super::settings::{Section, read_sections};
use crate::ReadError;

/// The sections of a `gs.conf`.
#[derive(Clone, Debug)]
pub struct GsConf {
    file: String,
    sections: Vec<Section>,
}

/// Values are checked only when a map asks for them, so that a bad section fails its own map alone.
pub fn read_gs_conf(file: &str, bytes: &[u8]) -> GsConf {
    GsConf { file: file.to_owned(), sections: read_sections(file, bytes).1 }
}

impl GsConf {
    /// Set if no map at all can get its terrain from the file, as when it is empty or of another kind.
    pub fn warning(&self) -> Option<String> {
        let has_terrain = self.sections.iter().any(|section| section.name.starts_with("terrain_"));
        (!has_terrain).then(|| format!("{}: it has no [Terrain_...] section, so the defaults are used", self.file))
    }

    /// Each world or instance that has a folder, in the file's order.
    pub fn worlds(&self) -> impl Iterator<Item = World<'_>> {
        self.sections.iter().filter_map(|section| {
            let name = section.name.strip_prefix("world_").or_else(|| section.name.strip_prefix("instance_"))?;
            let folder = section.text("base_path")?.rsplit(['/', '\\']).find(|part| !part.is_empty())?.to_lowercase();
            let numbers = section.text("base_region").unwrap_or_default().split(['{', '}', ',']);
            let region = match numbers.filter_map(|number| number.trim().parse().ok()).collect::<Vec<f64>>()[..] {
                [west, south, east, north] => Some([dvec2(west, south), dvec2(east, north)]),
                _ => None,
            };
            let region = region.filter(|[min, max]| min.is_finite() && max.is_finite() && min.cmplt(*max).all());
            Some(World { name, folder, tag: section.text("tag").and_then(|tag| tag.parse().ok()), region })
        })
    }

    /// Those whose `base_path` ends in `folder_name`.
    pub fn worlds_in<'a>(&'a self, folder_name: &str) -> impl Iterator<Item = World<'a>> + use<'a> {
        let folder_name = folder_name.to_lowercase();
        self.worlds().filter(move |world| world.folder == folder_name)
    }

    /// The terrain of the first world or instance in `folder_name`, if it has one.
    pub fn terrain_for(&self, folder_name: &str) -> Result<Option<Terrain>, ReadError> {
        let of_world =
            |world: World| self.sections.iter().find(|it| it.name.strip_prefix("terrain_") == Some(world.name));
        self.worlds_in(folder_name).find_map(of_world).map(terrain).transpose()
    }
}

/// A `[World_NAME]` or `[Instance_NAME]` section. Its texts are in lower case.
#[derive(Clone, Debug, PartialEq)]
pub struct World<'a> {
    /// What its server is called, such as `gs01`.
    pub name: &'a str,
    /// The last part of its `base_path`.
    pub folder: String,
    /// The number that the game knows it by.
    pub tag: Option<i32>,
    /// The low and the high corner, in plan view, of where players can be.
    pub region: Option<[DVec2; 2]>,
}

fn terrain(section: &Section) -> Result<Terrain, ReadError> {
    Ok(Terrain {
        squares: (section.count("nAreaWidth")?, section.count("nAreaHeight")?),
        step: section.size("vGridSize")?,
        min_height: section.number("vHeightMin")?,
        max_height: section.number("vHeightMax")?,
    })
}
