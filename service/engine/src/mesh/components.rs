//! Which stretches of ground hang together, and which of those connections join.

use glam::{DVec3, Vec3Swizzles};
use rustc_hash::FxHashSet;

use super::plane;
use crate::geometry::Bounds;
use crate::mesh::build::join::Join;
use crate::mesh::cells::{Cells, Way};

/// A stretch of ground that can be crossed without a connection.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Component {
    /// Its area in plan view.
    pub area: f64,
    /// A box around it.
    pub bounds: Bounds,
    /// A point on the ground, in the middle of its roomiest polygon.
    pub inside: DVec3,
}

#[derive(Debug)]
pub(crate) struct Components {
    /// Largest first.
    pub(crate) list: Vec<Component>,
    /// For each component, the first of those that connections join it to in either direction.
    pub(crate) groups: Vec<u32>,
    /// Each pair of components with a connection from the first to the second, sorted.
    crossings: Vec<(u32, u32)>,
}

impl Components {
    /// Finds the components, and writes each cell's into it. A connection belongs to the component where it starts.
    pub(crate) fn label(cells: &mut Cells, joins: &[Join], areas: &[f64], boxes: &[Bounds]) -> Self {
        let edges = joins.iter().filter(|join| join.way == Way::Edge);
        let firsts = first_of_each_set(cells.polygon_count, edges.map(|join| (join.from, join.to)));

        // Each component with its first polygon, and its roomiest polygon so far.
        let mut found: Vec<(Component, u32, (f64, u32))> = Vec::new();
        let mut numbers = vec![0; firsts.len()];
        for (polygon, &first) in (0..).zip(&firsts) {
            if first == polygon {
                numbers[first as usize] = found.len() as u32;
                found.push((Component { area: 0.0, bounds: Bounds::EMPTY, inside: DVec3::ZERO }, first, (0.0, first)));
            }
            let (component, _, roomiest) = &mut found[numbers[first as usize] as usize];
            component.area += areas[polygon as usize];
            component.bounds = component.bounds.union(boxes[polygon as usize]);
            let perimeter: f64 = plane::edges(cells.plan_outline(polygon)).map(|(a, b)| a.distance(b)).sum();
            let room = areas[polygon as usize] / perimeter;
            if room > roomiest.0 {
                *roomiest = (room, polygon);
            }
        }
        found.sort_by(|a, b| b.0.area.total_cmp(&a.0.area));
        for (number, (_, first, _)) in (0..).zip(&found) {
            numbers[*first as usize] = number;
        }
        for (cell, &first) in cells.list.iter_mut().zip(&firsts) {
            cell.component = numbers[first as usize];
        }
        let list: Vec<Component> = found
            .iter()
            .map(|&(component, _, (_, polygon))| Component { inside: cells.middle(polygon), ..component })
            .collect();

        // A connection's join from the ground comes before its join back to it.
        let mut crossings = Vec::new();
        for join in joins.iter().filter(|join| join.way != Way::Edge) {
            let from = cells.component(join.from);
            if join.to >= cells.polygon_count {
                cells.list[join.to as usize].component = from;
            } else {
                crossings.push((from, cells.component(join.to)));
                crossings.extend((join.way == Way::Both).then_some((cells.component(join.to), from)));
            }
        }
        crossings.sort_unstable();
        crossings.dedup();
        Self { groups: first_of_each_set(list.len() as u32, crossings.iter().copied()), list, crossings }
    }

    /// Whether there is a way from one component to another when nothing is excluded.
    pub(crate) fn leads(&self, from: u32, to: u32) -> bool {
        from == to || (self.groups[from as usize] == self.groups[to as usize] && self.reached_from(from).contains(&to))
    }

    /// The components to which `start` leads, itself included.
    pub(crate) fn reached_from(&self, start: u32) -> FxHashSet<u32> {
        let mut reached = FxHashSet::from_iter([start]);
        let mut waiting = vec![start];
        while let Some(component) = waiting.pop() {
            let first = self.crossings.partition_point(|&(from, _)| from < component);
            let onward = self.crossings[first..].iter().take_while(|&&(from, _)| from == component);
            waiting.extend(onward.map(|&(_, to)| to).filter(|&to| reached.insert(to)));
        }
        reached
    }

    /// Two points well apart on the largest component.
    pub(crate) fn example(&self, cells: &Cells, areas: &[f64]) -> Option<(DVec3, DVec3)> {
        let start = self.list.first()?.inside;
        let polygons = (0..cells.polygon_count).filter(|&polygon| cells.component(polygon) == 0);
        let sliver = self.list[0].area / polygons.clone().count() as f64 / 10.0;
        let far_corners = polygons.filter(|&polygon| areas[polygon as usize] >= sliver).flat_map(|polygon| {
            cells.outline(polygon).map(move |corner| (corner.distance_squared(start), polygon, corner))
        });
        let (_, polygon, corner) = far_corners.max_by(|a, b| a.0.total_cmp(&b.0))?;
        let goal = corner.midpoint(cells.middle(polygon));
        Some((start, cells.on_ground(polygon, goal.xz())))
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        size_of_val(&*self.list) + size_of_val(&*self.groups) + size_of_val(&*self.crossings)
    }
}

/// For each of `count` items, the lowest item that `pairs` join it to.
pub(crate) fn first_of_each_set(count: u32, pairs: impl Iterator<Item = (u32, u32)>) -> Vec<u32> {
    let mut firsts: Vec<u32> = (0..count).collect();
    for pair in pairs {
        let [a, b] = <[u32; 2]>::from(pair).map(|mut item| {
            while firsts[item as usize] != item {
                firsts[item as usize] = firsts[firsts[item as usize] as usize];
                item = firsts[item as usize];
            }
            item
        });
        firsts[a.max(b) as usize] = a.min(b);
    }
    for item in 0..firsts.len() {
        firsts[item] = firsts[firsts[item] as usize];
    }
    firsts
}
