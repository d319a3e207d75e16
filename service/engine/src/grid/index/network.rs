//! The graph's edges, sorted into those that lead on and dead ends.
//!
//! Most edges run into a wall: no edge can follow them on a shortest path, or only other dead ends can. They matter
//! only as the last hops before a goal. So they are kept backwards, to be found from the goal, and the search from the
//! start never sees them.

use super::graph::{Edge, Graph};
use crate::budget::{Budget, Interrupted};
use crate::grid::build::lattice::Lattice;
use crate::grid::heap_bytes;
use crate::grid::moves::Headings;

/// An edge that fewer hops can follow is a dead end.
const DEAD_END_HOPS: usize = 4;

pub(crate) struct Network {
    junctions: Vec<Junction>,
    ahead: Vec<Hop>,
    behind: Vec<Edge>,
    /// For each corner, and one to end the last: where its dead ends begin, and all that they join.
    dead_ends: Vec<(u32, Headings)>,
}

/// An edge that leads on.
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
    first: u32,
    end: u32,
}

impl Fan {
    pub(crate) fn is_empty(self) -> bool {
        self.first == self.end
    }
}

/// Where one corner's hops are.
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
    /// Lists in `edges` those of `corner` that lead on, in the order of their hops.
    fn sort(graph: &Graph, exits: &[Headings], corner: u32, obstacles: Headings, edges: &mut Vec<Edge>) {
        edges.clear();
        edges.extend(graph.edges(corner).iter().filter(|edge| leads_on(edge, exits)));
        edges.sort_by_key(|edge| Self::place(edge, obstacles));
    }

    fn place(edge: &Edge, obstacles: Headings) -> usize {
        edge.joins.extremes(obstacles).map_or(0, |(first, _)| first)
    }

    #[inline]
    fn fan(&self, onward: Headings) -> Fan {
        let wanted = if self.has_joint { Headings::ALL } else { onward };
        let Some((first, last)) = wanted.extremes(self.obstacles) else { return Fan { first: 0, end: 0 } };
        Fan { first: self.first + u32::from(self.starts[first]), end: self.first + u32::from(self.starts[last + 1]) }
    }
}

impl Network {
    /// `None` if a corner has too many edges.
    pub(crate) fn sort(lattice: &Lattice, graph: &Graph, budget: &mut Budget) -> Result<Option<Self>, Interrupted> {
        let exits = exits(graph, budget)?;
        let corners = 0..graph.corners.len();
        let mut junctions = Vec::with_capacity(exits.len());
        let mut hops = 0;
        let mut edges = Vec::new();
        for corner in corners.clone() {
            let obstacles = lattice.obstacles(graph.corners.cell(corner));
            Junction::sort(graph, &exits, corner, obstacles, &mut edges);
            budget.tick(2 + edges.len() as u32 / 4)?;
            if edges.len() > u16::MAX.into() {
                return Ok(None);
            }
            let start = |place| edges.partition_point(|edge| Junction::place(edge, obstacles) < place) as u16;
            let has_joint = edges.iter().any(|edge| edge.joins == Headings::ALL);
            junctions.push(Junction { first: hops, starts: std::array::from_fn(start), obstacles, has_joint });
            hops += edges.len() as u32;
        }

        let mut ahead = Vec::with_capacity(hops as usize);
        let mut behind = Vec::new();
        let mut dead_ends = Vec::with_capacity(exits.len() + 1);
        for (corner, &Junction { obstacles, .. }) in corners.zip(&junctions) {
            budget.tick(2 + graph.edges(corner).len() as u32 / 4)?;
            Junction::sort(graph, &exits, corner, obstacles, &mut edges);
            ahead.extend(edges.iter().map(|&Edge { target, cost, onward, .. }| Hop {
                target,
                cost,
                onward: junctions[target as usize].fan(onward),
            }));
            // Each edge has a twin that arrives here. Traced back from the goal, the twin matches the hops that can follow it.
            let twins = graph.edges(corner).iter().map(|edge| {
                let heading = edge.joins.reversed();
                Edge { joins: heading.onward(obstacles), onward: heading, ..*edge }
            });
            let first = behind.len();
            behind.extend(twins.filter(|twin| !twin.joins.meets(exits[corner as usize])));
            dead_ends.push((first as u32, joined_by(&behind[first..])));
        }
        dead_ends.push((behind.len() as u32, Headings::NONE));
        behind.shrink_to_fit();
        Ok(Some(Self { junctions, ahead, behind, dead_ends }))
    }

    /// The hops that can follow an arrival at `corner` with `heading`.
    #[inline]
    pub(crate) fn fan(&self, corner: u32, heading: Headings) -> Fan {
        let junction = &self.junctions[corner as usize];
        junction.fan(heading.onward(junction.obstacles))
    }

    #[inline]
    pub(crate) fn hops(&self, fan: Fan) -> &[Hop] {
        &self.ahead[fan.first as usize..fan.end as usize]
    }

    /// The dead ends into `corner` that a hop with `heading` can follow. Each has its source as its `target`, and its
    /// own heading as `onward`.
    #[inline]
    pub(crate) fn behind(&self, corner: u32, heading: Headings) -> impl Iterator<Item = &Edge> {
        let (first, joins) = self.dead_ends[corner as usize];
        let end = if joins.meets(heading) { self.dead_ends[corner as usize + 1].0 } else { first };
        self.behind[first as usize..end as usize].iter().filter(move |edge| edge.joins.meets(heading))
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        heap_bytes(&self.junctions) + heap_bytes(&self.ahead) + heap_bytes(&self.behind) + heap_bytes(&self.dead_ends)
    }
}

/// For each corner, the headings with which a shortest path can leave it and go on for [`DEAD_END_HOPS`].
fn exits(graph: &Graph, budget: &mut Budget) -> Result<Vec<Headings>, Interrupted> {
    let mut exits = vec![Headings::ALL; graph.corners.len() as usize];
    for _ in 0..DEAD_END_HOPS {
        let further = (0..graph.corners.len()).map(|corner| {
            budget.tick(1)?;
            Ok(joined_by(graph.edges(corner).iter().filter(|edge| leads_on(edge, &exits))))
        });
        exits = further.collect::<Result<_, Interrupted>>()?;
    }
    Ok(exits)
}

fn leads_on(edge: &Edge, exits: &[Headings]) -> bool {
    edge.onward.meets(exits[edge.target as usize])
}

fn joined_by<'a>(edges: impl IntoIterator<Item = &'a Edge>) -> Headings {
    edges.into_iter().fold(Headings::NONE, |all, edge| all.union(edge.joins))
}
