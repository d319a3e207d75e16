//! Which terrain tiles, lists of spawns and models make up each map's collision.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use waypost_formats::collision::CollisionMap;
use waypost_formats::movingai;
use waypost_formats::vmap::{self, Kind, Library, Name};

use crate::asset::Load;
use crate::data::{DataFile, FileSet};
use crate::sources::{Scan, share_out};

/// One map's collision.
#[derive(Clone)]
pub(super) struct CollisionFiles {
    terrain: FileSet,
    spawns: FileSet,
    /// Which of them the map places is not known without parsing, so all count towards its version.
    models: FileSet,
    library: Arc<Library>,
}

impl CollisionFiles {
    pub(super) fn sets(&self) -> [&FileSet; 3] {
        [&self.terrain, &self.spawns, &self.models]
    }

    /// See [`vmap::read`].
    pub(super) fn read(&self, load: &Load, liquids_only: bool) -> CollisionMap {
        let [terrain, spawns, models] = self.sets().map(|set| load.open(set));
        vmap::read(&vmap::Files { terrain, spawns, models, library: self.library.clone() }, liquids_only)
    }
}

/// One map's files of one kind in one folder, and the number of their data folder.
type Group<'a> = (usize, Vec<&'a DataFile>);

/// The collision files of all data folders.
pub(super) struct Folders<'a> {
    /// By map.
    terrain: BTreeMap<u32, Vec<Group<'a>>>,
    spawns: BTreeMap<u32, Vec<Group<'a>>>,
    models: BTreeMap<&'a Path, (FileSet, Arc<Library>)>,
}

impl<'a> Folders<'a> {
    pub(super) fn claim(scan: &mut Scan<'a>, models: impl Iterator<Item = &'a DataFile>) -> Self {
        let is_grid =
            |file: &DataFile| file.extension() == "map" && file.head().is_ok_and(|head| movingai::recognises(&head));
        let (mut terrain, mut spawns) = (BTreeMap::new(), BTreeMap::new());
        for (folder, file) in scan.claim(|_, file| Name::parse(&file.name()).is_some() && !is_grid(file)) {
            let Some(Name { map, kind }) = Name::parse(&file.name()) else { continue };
            scan.is_used[folder] = true;
            let maps = if matches!(kind, Kind::Terrain(_)) { &mut terrain } else { &mut spawns };
            let groups: &mut Vec<Group<'_>> = maps.entry(map).or_default();
            match groups.iter_mut().find(|group| folder_of(group) == file.folder()) {
                Some((_, files)) => files.push(file),
                None => groups.push((folder, vec![file])),
            }
        }
        let mut by_folder = BTreeMap::<_, Vec<_>>::new();
        models.for_each(|file| by_folder.entry(file.folder()).or_default().push(file));
        let models = by_folder.into_iter().map(|(path, files)| (path, (FileSet::new(path, files), Arc::default())));
        Self { terrain, spawns, models: models.collect() }
    }

    /// The collision of `map` for each of the folders that it has a mesh in.
    pub(super) fn share_out(&self, map: u32, homes: &[&Path]) -> Vec<Option<CollisionFiles>> {
        let [terrain, spawns] = [(&self.terrain, "maps"), (&self.spawns, "vmaps")]
            .map(|(maps, usual)| share_out(homes, maps.get(&map).map_or(&[][..], Vec::as_slice), folder_of, usual));
        let nothing = FileSet::new(Path::new(""), []);
        let set = |group: Option<&Group<'_>>| {
            group.map_or(nothing.clone(), |group| FileSet::new(folder_of(group), group.1.iter().copied()))
        };
        let join = |(terrain, spawns): (Option<&Group<'_>>, Option<&Group<'_>>)| {
            terrain.or(spawns)?;
            // Some servers give each map's spawns a folder within that of the models.
            let models =
                spawns.and_then(|group| folder_of(group).ancestors().take(2).find_map(|path| self.models.get(path)));
            let (models, library) = models.cloned().unwrap_or((nothing.clone(), Arc::default()));
            Some(CollisionFiles { terrain: set(terrain), spawns: set(spawns), models, library })
        };
        terrain.into_iter().zip(spawns).map(join).collect()
    }

    /// The maps that have no mesh: the id of each, and a file that stands for it with the number of its data folder.
    pub(super) fn without_mesh(
        &self,
        has_mesh: impl Fn(u32) -> bool,
    ) -> Vec<(u32, usize, &'a DataFile, CollisionFiles)> {
        let maps: BTreeSet<_> =
            self.spawns.keys().chain(self.terrain.keys()).copied().filter(|&map| !has_mesh(map)).collect();
        let mut found = Vec::new();
        for map in maps {
            let leaders = self.spawns.get(&map).unwrap_or_else(|| &self.terrain[&map]);
            let homes: Vec<_> = leaders.iter().map(folder_of).collect();
            for ((folder, files), collision) in leaders.iter().zip(self.share_out(map, &homes)) {
                let file = files.iter().find(|file| file.extension() == "vmtree").unwrap_or(&files[0]);
                found.extend(collision.map(|collision| (map, *folder, *file, collision)));
            }
        }
        found
    }
}

fn folder_of<'a>((_, files): &'a Group<'_>) -> &'a Path {
    files[0].folder()
}
