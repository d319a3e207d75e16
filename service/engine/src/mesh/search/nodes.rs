//! What a search knows about each gate, and the gates that it has yet to expand. Apart from a directory of a quarter of
//! a byte for each gate, memory follows the gates touched.

use std::collections::BinaryHeap;

use crate::queued::Queued;

/// Gates in a page.
const PAGE: usize = 16;
/// More nodes than this are given back after a search.
pub(crate) const MAX_KEPT: usize = 1 << 18;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    /// The cost of the best way here so far.
    pub(crate) cost: f32,
    /// The estimated cost of the rest of the way.
    pub(crate) estimate: f32,
    /// The expansion that found that way.
    pub(crate) parent: u32,
    /// Which portal of that expansion's cell the gate is on.
    pub(crate) portal: u32,
}

impl Node {
    const UNSEEN: Self = Self { cost: f32::INFINITY, estimate: 0.0, parent: 0, portal: 0 };
}

/// Nodes in pages of neighbouring gates, each made when it is first touched.
#[derive(Debug, Default)]
pub(crate) struct Nodes {
    /// For each run of gates, one more than the index of its page, or 0.
    directory: Vec<u32>,
    pages: Vec<[Node; PAGE]>,
    /// The run of gates in each page.
    runs: Vec<u32>,
}

impl Nodes {
    /// Forgets everything, and makes room for gates numbered below `gate_count`.
    pub(crate) fn reset(&mut self, gate_count: usize) {
        for run in self.runs.drain(..) {
            self.directory[run as usize] = 0;
        }
        self.pages.clear();
        self.pages.shrink_to(MAX_KEPT / PAGE);
        self.directory.resize(self.directory.len().max(gate_count.div_ceil(PAGE)), 0);
    }

    #[inline(always)]
    pub(crate) fn get(&mut self, gate: u32) -> &mut Node {
        let run = gate as usize / PAGE;
        if self.directory[run] == 0 {
            self.add_page(run);
        }
        &mut self.pages[self.directory[run] as usize - 1][gate as usize % PAGE]
    }

    #[inline(never)]
    fn add_page(&mut self, run: usize) {
        self.pages.push([Node::UNSEEN; PAGE]);
        self.runs.push(run as u32);
        self.directory[run] = self.pages.len() as u32;
    }
}

/// A priority queue that keeps its best new entry out of the heap, since that is so often the next one taken.
#[derive(Debug, Default)]
pub(crate) struct Queue {
    held: Option<Queued>,
    heap: BinaryHeap<Queued>,
}

impl Queue {
    #[inline(always)]
    pub(crate) fn push(&mut self, entry: Queued) {
        if let Some(held) = self.held.replace(entry) {
            self.held = Some(held.max(entry));
            self.heap.push(held.min(entry));
        }
    }

    #[inline(always)]
    pub(crate) fn pop(&mut self) -> Option<Queued> {
        let Some(held) = self.held.take() else { return self.heap.pop() };
        match self.heap.peek_mut() {
            Some(mut top) if *top > held => Some(std::mem::replace(&mut top, held)),
            _ => Some(held),
        }
    }

    pub(crate) fn drain(&mut self) -> impl Iterator<Item = Queued> {
        self.heap.drain().chain(self.held.take())
    }
}
