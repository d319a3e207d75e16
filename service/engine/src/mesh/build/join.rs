//! The openings between cells while a mesh is built, and the portals that they become.

use crate::mesh::cells::{self, Cells, Portal, Way};

/// The distance between gates, in median widths of a portal.
const GATE_SPACING: f64 = 3.0;

/// An opening between two cells, as seen on the way from the first to the second.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Join {
    pub(crate) from: u32,
    pub(crate) to: u32,
    pub(crate) left: u32,
    pub(crate) right: u32,
    pub(crate) way: Way,
}

/// Gives each join its gates, and a portal in each of its cells.
pub(crate) fn add_portals(cells: &mut Cells, joins: &[Join]) {
    let width = |join: &Join| cells.vertices[join.left as usize].distance(cells.vertices[join.right as usize]);
    let mut widths: Vec<f32> = joins.iter().map(width).filter(|&width| width > 0.0).collect();
    let middle = widths.len() / 2;
    let median = if widths.is_empty() { 1.0 } else { *widths.select_nth_unstable_by(middle, f32::total_cmp).1 };
    cells.gate_spacing = GATE_SPACING * f64::from(median);

    // Each cell's mark starts at the end of its portals and moves back as they are filled in.
    for cell in joins.iter().flat_map(|join| [join.from, join.to]) {
        cells.list[cell as usize].first_portal += 1;
    }
    for cell in 1..cells.list.len() {
        cells.list[cell].first_portal += cells.list[cell - 1].first_portal;
    }
    cells.portals = vec![Portal::default(); 2 * joins.len()];
    for &Join { from, to, left, right, way } in joins {
        let gates = cells::spread_gates(cells.vertex(left), cells.vertex(right), cells.gate_spacing);
        let portal =
            Portal { left, right, to, first_gate: cells.gates.len() as u32, gate_count: gates.len() as u8, way };
        cells.gates.extend(gates);
        for (cell, portal) in [(from, portal), (to, portal.reversed(from))] {
            let mark = &mut cells.list[cell as usize].first_portal;
            *mark -= 1;
            cells.portals[*mark as usize] = portal;
        }
    }
}
