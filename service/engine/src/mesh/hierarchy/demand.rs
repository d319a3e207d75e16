//! Which sets of costs are in steady use, and so worth customizing.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::budget::Budget;
use crate::mesh::cells::Costs;

/// Calls are counted, and not queries, so that a caller who varies a cost from one batch to the next sets off nothing.
const STEADY_CALLS: u32 = 3;
/// Costs that are used only for short paths, which are quick without a metric, take long to come to this.
const WORTH_EXPANSIONS: u64 = 2_000;
const REMEMBERED: usize = 16;

/// The sets of costs that were used last, the latest first.
#[derive(Default)]
pub(super) struct Demand(Vec<Use>);

struct Use {
    costs: Costs,
    calls: u32,
    expansions: u64,
}

impl Use {
    fn is_steady(&self) -> bool {
        self.calls >= STEADY_CALLS && self.expansions >= WORTH_EXPANSIONS
    }
}

impl Demand {
    pub(super) fn note(&mut self, costs: Costs, expansions: u64, budget: &mut Budget) {
        let known = self.0.iter().position(|known| known.costs == costs).map(|index| self.0.remove(index));
        let mut used = known.unwrap_or(Use { costs, calls: 0, expansions: 0 });
        used.calls =
            used.calls.saturating_add(budget.is_first_in_call(FxBuildHasher.hash_one(costs.map(f32::to_bits))).into());
        used.expansions += expansions;
        self.0.truncate(REMEMBERED - 1);
        self.0.insert(0, used);
    }

    pub(super) fn is_steady(&self) -> bool {
        self.0.iter().any(Use::is_steady)
    }

    pub(super) fn take_steady(&mut self) -> Option<Costs> {
        Some(self.0.remove(self.0.iter().position(Use::is_steady)?).costs)
    }
}
