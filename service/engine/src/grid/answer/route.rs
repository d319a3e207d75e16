//! Answering a search by the cheapest means that is right for it.

use std::f64::consts::SQRT_2;

use glam::{IVec2, Vec3Swizzles};

use super::line::RouteBuilder;
use super::snap;
use crate::budget::{Budget, Stop};
use crate::grid::Grid;
use crate::grid::avoid::overlay::Overlay;
use crate::grid::cell::{CellBox, cell_of};
use crate::grid::index::Index;
use crate::grid::moves::{STRAIGHT, octile};
use crate::grid::scan::sight::{Trace, is_open};
use crate::grid::search::{Chain, Ends, online};
use crate::space::{Filter, Found, Line, Search};

/// How far before and after the shapes a local detour may leave the path, in cells.
const DETOUR_REACH: u32 = 64;

pub(crate) fn find(grid: &Grid, search: &Search, filter: &Filter, budget: &mut Budget) -> Result<Found, Stop> {
    let overlay = Overlay::new(grid, filter, budget)?;
    let found = complete(grid, search, &overlay, budget)?;
    let may_be_cut_off = match found {
        Found::Unreachable => true,
        // The leash may have ended the search before it could learn that shapes bar the way.
        Found::TooLong => overlay.impassable().next().is_some(),
        Found::Complete(_) | Found::Partial(_) => false,
    };
    if !(search.allow_partial && may_be_cut_off) {
        return Ok(found);
    }
    let goal = snap::nearest_reachable(grid, search.start, search.goal.point, filter, budget)?;
    if goal.node == search.goal.node {
        return Ok(found);
    }
    Ok(match complete(grid, &Search { goal, ..*search }, &overlay, budget)? {
        Found::Complete(route) => Found::Partial(route),
        other => other,
    })
}

fn complete(grid: &Grid, search: &Search, overlay: &Overlay, budget: &mut Budget) -> Result<Found, Stop> {
    let ends = Ends { start: cell_of(search.start), goal: cell_of(search.goal), max_cost: max_cost(grid, search) };
    if grid.components.component(ends.start) != grid.components.component(ends.goal) {
        return Ok(Found::Unreachable);
    }
    let builder = RouteBuilder { grid, overlay, search };
    let sheet = grid.atlas.sheet_at(ends.start);
    if search.line != Line::Grid && sheet.holds(ends.goal) {
        let [from, to] = [search.start, search.goal].map(|end| sheet.position(end.point.xz()));
        let trace = Trace::new(from, to, sheet.margin);
        budget.tick(trace.ticks())?;
        if trace.is_free(&grid.lattice)
            && !overlay.footprints.iter().any(|footprint| footprint.touches(&trace))
            && overlay.water_cost(from, to) == 1.0
        {
            return Ok(Found::Complete(builder.direct(budget)?));
        }
    }

    // Shapes only ever add cost, so a shortest path that meets none is still the cheapest.
    let index = grid.index().filter(|_| !search.repeatable);
    let mut chain = shortest(grid, index, ends, budget)?;
    if let Chain::Found(cells) = &chain
        && builder.meets_a_shape(cells, budget)?
    {
        // The leash is on length, of which a cost says nothing.
        let max_cost = if overlay.has_costs() { u64::MAX } else { ends.max_cost };
        chain = match detour(grid, index, overlay, cells, budget)? {
            Some(cells) => Chain::Found(cells),
            None => online::search(grid, index, overlay, Ends { max_cost, ..ends }, budget)?,
        };
    }
    Ok(match chain {
        Chain::Found(cells) => Found::Complete(builder.draw(&cells, budget)?),
        Chain::Unreachable => Found::Unreachable,
        Chain::TooLong => Found::TooLong,
    })
}

/// The shortest chain between connected cells, leaving shapes aside.
fn shortest(grid: &Grid, index: Option<&Index>, ends: Ends, budget: &mut Budget) -> Result<Chain, Stop> {
    if u64::from(octile(grid.atlas.in_plan(ends.goal) - grid.atlas.in_plan(ends.start))) > ends.max_cost {
        return Ok(Chain::TooLong);
    }
    budget.tick(1 + (ends.goal - ends.start).abs().min_element() as u32 / 32)?;
    if grid.atlas.sheet_at(ends.start).holds(ends.goal) && is_open(&grid.lattice, ends.start, ends.goal) {
        return Ok(Chain::Found(vec![ends.start, ends.goal]));
    }
    match index {
        Some(index) => index.search(grid, ends, budget),
        None => online::search(grid, None, &Overlay::default(), ends, budget),
    }
}

/// A shortest `chain` with its part among the shapes replaced, if that can be done at no cost. A grid has so many
/// paths of equal length that it often can, and then no other path is cheaper.
fn detour(
    grid: &Grid,
    index: Option<&Index>,
    overlay: &Overlay,
    chain: &[IVec2],
    budget: &mut Budget,
) -> Result<Option<Vec<IVec2>>, Stop> {
    budget.tick((chain.len() * overlay.footprints.len() / 16) as u32)?;
    let is_near = |hop: &[IVec2]| overlay.is_near(CellBox::between(hop[0], hop[1]));
    let (Some(first), Some(last)) = (chain.windows(2).position(is_near), chain.windows(2).rposition(is_near)) else {
        return Ok(None);
    };
    let is_far = |a: usize, b: usize| chain[a].chebyshev_distance(chain[b]) > DETOUR_REACH;
    let from = (0..first).rfind(|&from| is_far(from, first)).unwrap_or(0);
    let to = (last + 1..chain.len()).find(|&to| is_far(to, last + 1)).unwrap_or(chain.len() - 1);
    if to - from == chain.len() - 1 {
        return Ok(None);
    }
    let cost = |hop: &[IVec2]| match grid.atlas.sheet_at(hop[0]).holds(hop[1]) {
        true => u64::from(octile(hop[1] - hop[0])),
        false => u64::from(grid.atlas.joint_cost(hop[0], hop[1])),
    };
    let ends = Ends { start: chain[from], goal: chain[to], max_cost: chain[from..=to].windows(2).map(cost).sum() };
    Ok(match online::search(grid, index, overlay, ends, budget)? {
        Chain::Found(part) => Some([&chain[..from], &part, &chain[to + 1..]].concat()),
        Chain::Unreachable | Chain::TooLong => None,
    })
}

/// The cost beyond which a chain's line is certain to be longer than the leash.
fn max_cost(grid: &Grid, search: &Search) -> u64 {
    let Some(leash) = search.max_length else { return u64::MAX };
    let cells = leash / grid.atlas.cell_size;
    // A straight line can run up a staircase of cells that the steps must zigzag through, and ends off their centres.
    let steps = if search.line == Line::Grid { cells + 1.0 } else { cells * SQRT_2 + 3.0 };
    (steps * f64::from(STRAIGHT)) as u64
}
