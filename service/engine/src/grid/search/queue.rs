//! A priority queue for searches in which most entries are never taken out.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::grid::moves::STRAIGHT;

/// How far above the least priority the first horizon lies. Each later one lies half as far again.
const FIRST_REACH: u32 = 2 * STRAIGHT;

/// Only entries below a horizon are kept in order. Of equal priorities, the highest item comes out first: in a
/// search that is the newest, which dives through ties to the goal. No priority is below the last one taken out.
#[derive(Default)]
pub(crate) struct Queue {
    /// The last priority taken out, and the items pushed with it since.
    current: u32,
    ties: Vec<u32>,
    near: BinaryHeap<Reverse<u64>>,
    far: Vec<u64>,
    horizon: u32,
    reach: u32,
}

impl Queue {
    pub(crate) fn clear(&mut self) {
        self.near.clear();
        self.far.clear();
        self.ties.clear();
        (self.current, self.horizon, self.reach) = (0, 0, FIRST_REACH);
    }

    #[inline]
    pub(crate) fn push(&mut self, priority: u32, item: u32) {
        let entry = u64::from(priority) << 32 | u64::from(!item);
        if priority == self.current {
            self.ties.push(item)
        } else if priority < self.horizon {
            self.near.push(Reverse(entry))
        } else {
            self.far.push(entry)
        }
    }

    /// The least priority and its item.
    #[inline]
    pub(crate) fn pop(&mut self) -> Option<(u32, u32)> {
        if let Some(item) = self.ties.pop() {
            return Some((self.current, item));
        }
        if self.near.is_empty() {
            self.move_horizon()?;
        }
        let Reverse(entry) = self.near.pop()?;
        self.current = (entry >> 32) as u32;
        Some((self.current, !entry as u32))
    }

    fn move_horizon(&mut self) -> Option<()> {
        let least = (self.far.iter().min()? >> 32) as u32;
        self.horizon = least.saturating_add(self.reach);
        self.reach = self.reach.saturating_add(self.reach / 2);
        let mut kept = 0;
        for next in 0..self.far.len() {
            let entry = self.far[next];
            if entry >> 32 < u64::from(self.horizon) {
                self.near.push(Reverse(entry));
            } else {
                self.far[kept] = entry;
                kept += 1;
            }
        }
        self.far.truncate(kept);
        Some(())
    }
}
