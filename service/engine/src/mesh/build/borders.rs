//! Joins polygons across tile borders, where the two sides need not share vertices. The rules are Detour's, so that
//! a mesh connects here as it does in the server that it was built for.

use std::collections::BTreeMap;

use glam::DVec3;

use crate::mesh::build::join::Join;
use crate::mesh::cells::{BORDER_SLACK, Way};
use crate::mesh::{MeshError, Side, Tile};

/// Far beyond real tiles, which have a few hundred. These bound the work on a damaged one.
const MAX_EDGES: usize = 8192;
const MAX_JOINS_PER_EDGE: usize = 64;

/// One end of an edge.
#[derive(Clone, Copy, Debug)]
struct End {
    vertex: u32,
    along: f64,
    height: f64,
}

#[derive(Clone, Copy, Debug)]
struct Edge {
    polygon: u32,
    /// The coordinate that is constant on the border.
    across: f64,
    low: End,
    high: End,
}

impl Edge {
    fn height_at(&self, along: f64) -> f64 {
        let fraction = (along - self.low.along) / (self.high.along - self.low.along);
        self.low.height + (self.high.height - self.low.height) * fraction
    }

    /// The least step in height to `other`, if the two overlap.
    fn step_to(&self, other: &Self) -> Option<f64> {
        let (from, to) =
            (self.low.along.max(other.low.along) + BORDER_SLACK, self.high.along.min(other.high.along) - BORDER_SLACK);
        if from > to || (self.across - other.across).abs() > BORDER_SLACK {
            return None;
        }
        let [first, last] = [from, to].map(|along| other.height_at(along) - self.height_at(along));
        Some(if first * last < 0.0 { 0.0 } else { first.abs().min(last.abs()) })
    }
}

/// The edges on each side of each border. A border is known by whether it is crossed along X, and by the column and
/// row of the tile before it.
#[derive(Debug, Default)]
pub(crate) struct Borders(BTreeMap<(bool, i64, i64), [Vec<Edge>; 2]>);

impl Borders {
    /// Notes an edge of `polygon`, given as two vertices with their positions.
    pub(crate) fn add(
        &mut self,
        tile: &Tile,
        side: Side,
        polygon: u32,
        ends: [(u32, DVec3); 2],
    ) -> Result<(), MeshError> {
        let (column, row) = (i64::from(tile.column), i64::from(tile.row));
        let (border, beyond) = match side {
            Side::HighX => ((true, column, row), false),
            Side::LowX => ((true, column - 1, row), true),
            Side::HighZ => ((false, column, row), false),
            Side::LowZ => ((false, column, row - 1), true),
        };
        let (across, along) = if border.0 { (0, 2) } else { (2, 0) };
        let [a, b] = ends.map(|(vertex, point)| End { vertex, along: point[along], height: point.y });
        let (low, high) = if a.along <= b.along { (a, b) } else { (b, a) };
        let edges = &mut self.0.entry(border).or_default()[usize::from(beyond)];
        if edges.len() == MAX_EDGES {
            return Err(MeshError::TooMany("edges on one side of a tile"));
        }
        edges.push(Edge { polygon, across: ends[0].1[across], low, high });
        Ok(())
    }

    /// Adds a join for the overlap of each pair of edges that meet.
    pub(crate) fn join(&self, climb: f64, joins: &mut Vec<Join>) {
        let mut found = Vec::new();
        for (&(crossed_along_x, ..), [before, beyond]) in &self.0 {
            for edge in before {
                let steps = beyond.iter().filter_map(|other| Some((edge.step_to(other)?, other)));
                for (step, other) in steps.filter(|&(step, _)| step <= 2.0 * climb).take(MAX_JOINS_PER_EDGE) {
                    let low = if edge.low.along >= other.low.along { edge.low } else { other.low }.vertex;
                    let high = if edge.high.along <= other.high.along { edge.high } else { other.high }.vertex;
                    let (left, right) = if crossed_along_x { (high, low) } else { (low, high) };
                    found.push((step, Join { from: edge.polygon, to: other.polygon, left, right, way: Way::Edge }));
                }
            }
            // A cell's last join becomes its first portal, so where an edge meets two floors a ray tries the nearer.
            found.sort_by(|a, b| b.0.total_cmp(&a.0));
            joins.extend(found.drain(..).map(|(_, join)| join));
        }
    }
}
