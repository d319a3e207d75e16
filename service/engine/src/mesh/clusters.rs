//! Small patches of ground, each joined within itself and of one area type.
//!
//! So a filter opens or closes a cluster as a whole, and never changes the best way through it. Their graph is some
//! tens of times smaller than that of the cells, and tells exactly what can be reached under any filter's surfaces.

use glam::Vec3;

use crate::mesh::build::join::Join;
use crate::mesh::cells::{Cells, Way};
use crate::mesh::components::first_of_each_set;

#[derive(Debug)]
pub(crate) struct Clusters {
    /// With one more that ends the last.
    list: Vec<Cluster>,
    links: Vec<Link>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cluster {
    /// One of its cells, which has the cost of them all.
    pub(crate) cell: u32,
    pub(crate) center: Vec3,
    /// The run of nearby polygons that it is part of.
    pub(crate) run: u32,
    first_link: u32,
}

/// All the portals from one cluster to another.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub(crate) to: u32,
    pub(crate) way: Way,
    pub(crate) portals: u16,
}

impl Clusters {
    /// Writes each cell's cluster into it. `nearby` lists the polygons so that each aligned run of `size` is compact.
    /// A connection is a cluster of its own.
    pub(crate) fn label(cells: &mut Cells, joins: &[Join], nearby: &[u32], size: usize) -> Self {
        let mut kinds = vec![(0, 0); cells.count() as usize];
        for (place, &polygon) in nearby.iter().enumerate() {
            kinds[polygon as usize] = ((place / size) as u32, cells.list[polygon as usize].area_type);
        }
        let is_inner = |join: &&Join| join.way == Way::Edge && kinds[join.from as usize] == kinds[join.to as usize];
        let firsts = first_of_each_set(cells.count(), joins.iter().filter(is_inner).map(|join| (join.from, join.to)));

        let mut list = Vec::new();
        let mut sizes = Vec::new();
        for (cell, &first) in (0..).zip(&firsts) {
            if first == cell {
                cells.list[cell as usize].cluster = list.len() as u32;
                list.push(Cluster { cell, run: kinds[cell as usize].0, ..Cluster::default() });
                sizes.push(0.0);
            }
            let cluster = cells.cluster(first);
            cells.list[cell as usize].cluster = cluster;
            list[cluster as usize].center += cells.vertices[cells.corners(cell)[0] as usize];
            sizes[cluster as usize] += 1.0;
        }
        list.iter_mut().zip(sizes).for_each(|(cluster, size)| cluster.center /= size);
        list.push(Cluster::default());

        let mut crossings = Vec::new();
        for join in joins.iter().filter(|join| firsts[join.from as usize] != firsts[join.to as usize]) {
            let (from, to) = (cells.cluster(join.from), cells.cluster(join.to));
            crossings.extend([(from, to, join.way), (to, from, join.way.reversed())]);
        }
        crossings.sort_unstable();
        let mut links = Vec::new();
        for same in crossings.chunk_by(|a, b| a == b) {
            let (from, to, way) = same[0];
            links.push(Link { to, way, portals: same.len().try_into().unwrap_or(u16::MAX) });
            list[from as usize + 1].first_link += 1;
        }
        for cluster in 1..list.len() {
            list[cluster].first_link += list[cluster - 1].first_link;
        }
        list.shrink_to_fit();
        links.shrink_to_fit();
        Self { list, links }
    }

    pub(crate) fn count(&self) -> u32 {
        self.list.len() as u32 - 1
    }

    pub(crate) fn get(&self, cluster: u32) -> &Cluster {
        &self.list[cluster as usize]
    }

    pub(crate) fn links(&self, cluster: u32) -> &[Link] {
        &self.links[self.get(cluster).first_link as usize..self.get(cluster + 1).first_link as usize]
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        size_of_val(&*self.list) + size_of_val(&*self.links)
    }
}
