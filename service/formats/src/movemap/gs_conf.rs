//! The game server's `gs.conf`, which says how each map's terrain files are scaled.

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

    /// The terrain of the first world or instance whose `base_path` ends in `folder_name`, if it has one.
    pub fn terrain_for(&self, folder_name: &str) -> Result<Option<Terrain>, ReadError> {
        let folder_name = folder_name.to_lowercase();
        let mut terrains = self.sections.iter().filter_map(|world| {
            let tag = world.name.strip_prefix("world_").or_else(|| world.name.strip_prefix("instance_"))?;
            let folder = world.text("base_path")?.rsplit(['/', '\\']).find(|part| !part.is_empty())?;
            (folder.to_lowercase() == folder_name).then_some(())?;
            self.sections.iter().find(|section| section.name.strip_prefix("terrain_") == Some(tag))
        });
        terrains.next().map(terrain).transpose()
    }
}

fn terrain(section: &Section) -> Result<Terrain, ReadError> {
    Ok(Terrain {
        squares: (section.count("nAreaWidth")?, section.count("nAreaHeight")?),
        step: section.size("vGridSize")?,
        min_height: section.number("vHeightMin")?,
        max_height: section.number("vHeightMax")?,
    })
}
