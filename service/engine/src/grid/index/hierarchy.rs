//! The upward arcs of the contraction hierarchy, laid out for searching.

use glam::IVec2;
use prefetch_index::prefetch_index;

use super::contraction::{Arc, Contracted, Shortcut, Way};
use super::graph::Edge;
use crate::budget::{Budget, Interrupted};
use crate::grid::cell::cell_of_key;
use crate::grid::heap_bytes;
use crate::grid::moves::Headings;

pub(crate) struct Hierarchy {
    junctions: Vec<Junction>,
    /// In the order of contraction, so that those near the top, which every search reads, lie together.
    hops: Vec<Hop>,
    /// For each hop.
    ways: Vec<Way>,
    first_in_core: u32,
    shortcuts: Vec<Shortcut>,
}

/// An upward arc.
#[derive(Clone, Copy)]
pub(crate) struct Hop {
    pub(crate) target: u32,
    pub(crate) cost: u32,
    /// The hops that can follow it.
    pub(crate) onward: Fan,
}

/// Some consecutive hops from one corner.
#[derive(Clone, Copy)]
pub(crate) struct Fan {
    pub(crate) first: u32,
    end: u32,
}

impl Fan {
    pub(crate) fn is_empty(self) -> bool {
        self.first == self.end
    }
}

/// Where one corner's hops are.
#[derive(Clone)]
struct Junction {
    first: u32,
    /// Where each heading's hops begin after `first`, and where the last end. Headings count from an obstacle, which no
    /// path turns through, so the hops that can follow an arrival lie together.
    starts: [u16; 17],
    obstacles: Headings,
    /// A joint can follow any arrival, so all hops are tried.
    has_joint: bool,
}

impl Junction {
    /// Sorts `arcs` into the order of their hops. `None` if there are too many.
    fn new(first: u32, arcs: &mut [Arc], obstacles: Headings) -> Option<Self> {
        u16::try_from(arcs.len()).ok()?;
        let place = |arc: &Arc| arc.edge.joins.extremes(obstacles).map_or(0, |(first, _)| first);
        arcs.sort_by_key(place);
        let starts = std::array::from_fn(|heading| arcs.partition_point(|arc| place(arc) < heading) as u16);
        Some(Self { first, starts, obstacles, has_joint: arcs.iter().any(|arc| arc.edge.joins == Headings::ALL) })
    }

    #[inline]
    fn fan(&self, onward: Headings) -> Fan {
        let wanted = if self.has_joint { Headings::ALL } else { onward };
        let Some((first, last)) = wanted.extremes(self.obstacles) else { return Fan { first: 0, end: 0 } };
        Fan { first: self.first + u32::from(self.starts[first]), end: self.first + u32::from(self.starts[last + 1]) }
    }
}

impl Hierarchy {
    /// `None` if a corner has too many arcs.
    pub(crate) fn sort(contracted: Contracted, budget: &mut Budget) -> Result<Option<Self>, Interrupted> {
        let Contracted { mut arcs, obstacles, order, core, mut shortcuts } = contracted;
        let upwards = || order.iter().chain(&core).map(|&corner| corner as usize);
        let blank = Junction { first: 0, starts: [0; 17], obstacles: Headings::NONE, has_joint: false };
        let mut junctions = vec![blank; arcs.len()];
        let mut count = 0;
        for corner in upwards() {
            budget.tick(2 + arcs[corner].len() as u32 / 4)?;
            let Some(junction) = Junction::new(count, &mut arcs[corner], obstacles[corner]) else { return Ok(None) };
            junctions[corner] = junction;
            count += arcs[corner].len() as u32;
        }
        let mut hops = Vec::with_capacity(count as usize);
        let mut ways = Vec::with_capacity(count as usize);
        for corner in upwards() {
            budget.tick(1 + arcs[corner].len() as u32 / 4)?;
            for Arc { edge: Edge { target, cost, onward, .. }, way } in std::mem::take(&mut arcs[corner]) {
                hops.push(Hop { target, cost, onward: junctions[target as usize].fan(onward) });
                ways.push(way);
            }
        }
        let first_in_core = core.first().map_or(count, |&corner| junctions[corner as usize].first);
        shortcuts.shrink_to_fit();
        Ok(Some(Self { junctions, hops, ways, first_in_core, shortcuts }))
    }

    /// The hops that can follow an arrival at `corner` with `heading`.
    #[inline]
    pub(crate) fn fan(&self, corner: u32, heading: Headings) -> Fan {
        let junction = &self.junctions[corner as usize];
        junction.fan(heading.onward(junction.obstacles))
    }

    #[inline]
    pub(crate) fn hops(&self, fan: Fan) -> &[Hop] {
        &self.hops[fan.first as usize..fan.end as usize]
    }

    /// Starts reading what [`Hierarchy::fan`] needs.
    #[inline]
    pub(crate) fn prefetch(&self, corner: u32) {
        prefetch_index(&self.junctions, corner as usize);
    }

    #[inline]
    pub(crate) fn prefetch_hops(&self, fan: Fan) {
        prefetch_index(&self.hops, fan.first as usize);
    }

    /// Whether these hops leave a corner that was never contracted. They lead to all its neighbours in the core.
    #[inline]
    pub(crate) fn is_in_core(&self, fan: Fan) -> bool {
        fan.first >= self.first_in_core
    }

    #[inline]
    pub(crate) fn way(&self, hop: u32) -> Way {
        self.ways[hop as usize]
    }

    /// The cells of a path that is given as cells, each with the way to the next.
    ///
    /// Shortcuts are opened a level at a time, so that the processor can wait for many at once.
    pub(crate) fn unpack(&self, mut path: Vec<(u32, Way)>, budget: &mut Budget) -> Result<Vec<IVec2>, Interrupted> {
        let mut finer = Vec::with_capacity(256);
        loop {
            budget.tick(1 + path.len() as u32 / 16)?;
            for &(cell, way) in &path {
                match way.open(&self.shortcuts) {
                    Some(Shortcut { via, halves }) => finer.extend([(cell, halves[0]), (via, halves[1])]),
                    None => finer.push((cell, way)),
                }
            }
            if finer.len() == path.len() {
                return Ok(path.into_iter().map(|(cell, _)| cell_of_key(cell)).collect());
            }
            std::mem::swap(&mut path, &mut finer);
            finer.clear();
        }
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        heap_bytes(&self.junctions) + heap_bytes(&self.hops) + heap_bytes(&self.ways) + heap_bytes(&self.shortcuts)
    }
}
