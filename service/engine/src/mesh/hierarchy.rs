//! The index of a large mesh: a customizable contraction hierarchy (Dibbelt, Strasser and Wagner) over an overlay.
//!
//! Its nodes are not all portals, but only those between clusters. The way between two of them through a cluster is
//! stored with its taut length, which no filter changes. That makes the graph a fifth of the size, and its distances
//! close to true lengths. `order` ranks the nodes, `shortcuts` contracts them, and a `metric` is that at one set of costs.

mod ascent;
mod demand;
mod local;
mod metric;
mod order;
mod overlay;
mod potentials;
mod query;
mod shortcuts;

use std::sync::{Arc, Mutex, PoisonError, RwLock};

use demand::Demand;
pub(crate) use metric::Metric;
use overlay::Overlay;
pub(crate) use potentials::Potentials;
pub(crate) use query::Router;
use shortcuts::Shortcuts;

use crate::budget::{Budget, Interrupted};
use crate::mesh::Mesh;
use crate::mesh::cells::{CLOSED, Costs};
use crate::mesh::charges::Factors;

/// Sets of costs that are customized because they are in use, besides the mesh's own and those that are named.
const MAX_ON_DEMAND: usize = 4;

pub(crate) struct Hierarchy {
    /// Its lengths are multiplied by these.
    factors: Factors,
    overlay: Overlay,
    shortcuts: Shortcuts,
    /// At the mesh's own costs, under which nothing is closed.
    own: Arc<Metric>,
    others: RwLock<Vec<Arc<Metric>>>,
    demand: Mutex<Demand>,
}

impl Hierarchy {
    /// `None` for a mesh that is too open to have small separators, or too tangled to store.
    pub(crate) fn build(mesh: &Mesh, factors: Factors, budget: &mut Budget) -> Result<Option<Self>, Interrupted> {
        let Some(mut overlay) = Overlay::build(mesh, &factors, budget)? else { return Ok(None) };
        let depths = order::dissect(&mesh.clusters, budget)?;
        overlay.rank(|a, b| depths.separation(a, b));
        let Some(shortcuts) = Shortcuts::contract(&overlay, budget)? else { return Ok(None) };
        let own = Metric::customize(mesh, &overlay, &shortcuts, normalised(&mesh.cells.own_costs()), true, budget)?;
        Ok(Some(Self {
            factors,
            overlay,
            shortcuts,
            own: Arc::new(own),
            others: RwLock::default(),
            demand: Mutex::default(),
        }))
    }

    /// The metric for `costs`, if they have been customized. It counts as a use.
    pub(crate) fn metric(&self, costs: &Costs) -> Option<Arc<Metric>> {
        let costs = normalised(costs);
        if costs == self.own.costs {
            return Some(self.own.clone());
        }
        let others = self.others.read().unwrap_or_else(PoisonError::into_inner);
        others.iter().find(|metric| metric.costs == costs).inspect(|metric| metric.note_use()).cloned()
    }

    /// Notes that a search at `costs`, which have no metric, took `expansions`.
    pub(crate) fn note_demand(&self, costs: &Costs, expansions: u64, budget: &mut Budget) {
        self.demand().note(normalised(costs), expansions, budget);
    }

    pub(crate) fn wants_customizing(&self) -> bool {
        self.demand().is_steady() && self.place_for_another().is_some()
    }

    /// Customizes `named` for good, or else the costs in steady use. Returns whether `allowance` was enough.
    pub(crate) fn customize(
        &self,
        mesh: &Mesh,
        named: Option<&Costs>,
        allowance: usize,
        budget: &mut Budget,
    ) -> Result<bool, Interrupted> {
        let Some(costs) = named.map(normalised).or_else(|| self.demand().take_steady()) else { return Ok(true) };
        let place = if named.is_some() { Some(usize::MAX) } else { self.place_for_another() };
        let (Some(place), None) = (place, self.metric(&costs)) else { return Ok(true) };
        if place == usize::MAX && self.own.memory_bytes() > allowance {
            return Ok(false);
        }
        let metric = Arc::new(Metric::customize(mesh, &self.overlay, &self.shortcuts, costs, named.is_some(), budget)?);
        let mut others = self.others.write().unwrap_or_else(PoisonError::into_inner);
        match others.get_mut(place) {
            Some(idle) => *idle = metric,
            None => others.push(metric),
        }
        Ok(true)
    }

    /// The index in `others` of an idle metric to replace, or one past the end if there is room for more.
    fn place_for_another(&self) -> Option<usize> {
        let others = self.others.read().unwrap_or_else(PoisonError::into_inner);
        if others.iter().filter(|metric| !metric.is_permanent).count() < MAX_ON_DEMAND {
            return Some(usize::MAX);
        }
        others.iter().position(|metric| metric.is_idle())
    }

    fn demand(&self) -> std::sync::MutexGuard<'_, Demand> {
        self.demand.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        let metrics = 1 + self.others.read().unwrap_or_else(PoisonError::into_inner).len();
        self.overlay.memory_bytes() + self.shortcuts.memory_bytes() + metrics * self.own.memory_bytes()
    }
}

/// Scaled so that the lowest is 1. Costs in the same proportions choose the same paths.
fn normalised(costs: &Costs) -> Costs {
    let lowest = costs.iter().copied().fold(CLOSED, f32::min);
    costs.map(|cost| if cost == CLOSED { cost } else { cost / lowest })
}
