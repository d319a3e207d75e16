//! What a search knows about each gate. Memory follows the gates touched, not the size of the mesh.

/// Gates in a page.
const PAGE: usize = 16;
/// More nodes than this are given back after a search.
pub(super) const MAX_KEPT: usize = 1 << 18;

#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    /// Of the best way here so far.
    pub(super) cost: f32,
    /// Of the rest of the way.
    pub(super) estimate: f32,
    /// The expansion that found that way.
    pub(super) parent: u32,
    /// Which portal of that expansion's cell the gate is on.
    pub(super) portal: u32,
}

impl Node {
    const UNSEEN: Self = Self { cost: f32::INFINITY, estimate: 0.0, parent: 0, portal: 0 };
}

/// Nodes in pages of neighbouring gates, each made when it is first touched.
#[derive(Debug, Default)]
pub(super) struct Nodes {
    /// For each run of gates, one more than the index of its page, or 0.
    directory: Vec<u32>,
    pages: Vec<[Node; PAGE]>,
    /// The run of gates in each page.
    runs: Vec<u32>,
}

impl Nodes {
    /// Forgets everything, and makes room for gates numbered below `gate_count`.
    pub(super) fn reset(&mut self, gate_count: usize) {
        for run in self.runs.drain(..) {
            self.directory[run as usize] = 0;
        }
        self.pages.clear();
        self.pages.shrink_to(MAX_KEPT / PAGE);
        self.directory.resize(self.directory.len().max(gate_count.div_ceil(PAGE)), 0);
    }

    #[inline]
    pub(super) fn get(&mut self, gate: u32) -> &mut Node {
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
