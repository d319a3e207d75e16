//! The gates that a search has yet to expand.

use std::collections::BinaryHeap;

use crate::queued::Queued;

/// A priority queue that keeps its best new entry out of the heap, since that is so often the next one taken.
#[derive(Debug, Default)]
pub(super) struct Queue {
    held: Option<Queued>,
    heap: BinaryHeap<Queued>,
}

impl Queue {
    #[inline]
    pub(super) fn push(&mut self, entry: Queued) {
        if let Some(held) = self.held.replace(entry) {
            self.held = Some(held.max(entry));
            self.heap.push(held.min(entry));
        }
    }

    #[inline]
    pub(super) fn pop(&mut self) -> Option<Queued> {
        let Some(held) = self.held.take() else { return self.heap.pop() };
        match self.heap.peek_mut() {
            Some(mut top) if *top > held => Some(std::mem::replace(&mut top, held)),
            _ => Some(held),
        }
    }

    pub(super) fn drain(&mut self) -> impl Iterator<Item = Queued> {
        self.heap.drain().chain(self.held.take())
    }
}
