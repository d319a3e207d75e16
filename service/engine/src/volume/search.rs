//! Weighted A* over cells, from both ends in turn until they meet.
//!
//! A neighbouring cube is queued unopened, and only built and split when its turn comes. A cell is entered at the voxel
//! of its face that suits the way so far. Searching from both ends also soon finds that either is shut in.

use std::collections::BinaryHeap;

use glam::{DVec3, IVec3, Vec3A};
use rustc_hash::FxHashMap;

use super::block::{Face, Mask, nearest_in};
use super::tree::Cube;
use super::view::{Branch, Cell, Key, Kind, View};
use crate::budget::{Budget, Interrupted, Stop};
use crate::queued::Queued;
use crate::space::tighten::Lines;

/// How a search orders its cubes.
#[derive(Clone, Copy)]
pub(super) enum Haste {
    /// Nearly by length. It fills every fold of a mountain before it climbs over.
    Careful,
    /// Large cubes first, which finds the way over and round things.
    Soaring,
    /// Straight at the target, which finds tunnels.
    Greedy,
}

/// A careful search that has not ended starts again in each of these ways in turn, after so many expansions in all.
const RESTARTS: [(u64, Haste); 2] = [(30_000, Haste::Soaring), (230_000, Haste::Greedy)];
/// A cube of this side counts as open air, however far it is from the ends.
const ROOMY: f32 = 64.0;
/// An end that lies in a closed voxel is joined to the free ones that it sees within this many.
const FOOTHOLD: i32 = 2;
/// Marks an item of the queue that is an arrival, and not a lead.
const ARRIVAL: u32 = 1 << 31;
const NO_PARENT: u32 = u32::MAX;

/// A way into a cell.
#[derive(Clone)]
pub(super) struct Visit {
    pub(super) cell: Cell,
    entry: IVec3,
    /// The voxel before that, in the parent's cell.
    before: IVec3,
    parent: u32,
    cost: f32,
}

/// A cube that lies against a face of a visited cell.
#[derive(Clone, Copy)]
struct Lead<'a> {
    branch: Branch<'a>,
    parent: u32,
    face: Face,
}

/// The search from one end.
pub(super) struct Front<'a> {
    origin: DVec3,
    haste: Haste,
    /// The two ends, in voxels.
    ends: [Vec3A; 2],
    /// In voxels.
    leash: f32,
    /// Whether the leash kept it out of any cube.
    pub(super) held_back: bool,
    pub(super) visits: Vec<Visit>,
    pub(super) places: FxHashMap<Key, u32>,
    leads: Vec<Lead<'a>>,
    arrivals: Vec<Visit>,
    open: BinaryHeap<Queued>,
}

impl<'a> Front<'a> {
    /// It keeps to where a way from `origin` to `target` can pass and be no longer than `leash`.
    pub(super) fn new(
        view: &mut View<'a>,
        [origin, target]: [DVec3; 2],
        leash: Option<f64>,
        haste: Haste,
        budget: &mut Budget,
    ) -> Result<Self, Interrupted> {
        let mut front = Self {
            origin,
            haste,
            ends: [origin, target].map(|end| view.place(end)),
            leash: leash.map_or(f32::MAX, |leash| (leash / view.voxel_size()) as f32 + 2.0 * FOOTHOLD as f32),
            held_back: false,
            visits: Vec::with_capacity(32),
            places: FxHashMap::with_capacity_and_hasher(32, Default::default()),
            leads: Vec::with_capacity(128),
            arrivals: Vec::with_capacity(64),
            open: BinaryHeap::with_capacity(128),
        };
        let home = view.voxel_at(origin);
        if let Some(cell) = view.cell_at(home, budget)? {
            front.seed(cell, home);
            return Ok(front);
        }
        let side = 2 * FOOTHOLD + 1;
        let offset = |n: i32| IVec3::new(n % side, n / side % side, n / side / side) - FOOTHOLD;
        let mut near: Vec<_> = (0..side.pow(3)).map(|n| home + offset(n)).collect();
        near.sort_by_cached_key(|voxel| voxel.as_vec3a().distance_squared(front.ends[0]).to_bits());
        for (rank, voxel) in near.into_iter().enumerate() {
            if rank > 26 && !front.arrivals.is_empty() {
                break;
            }
            if !front.arrivals.iter().any(|seed| seed.cell.contains(voxel))
                && let Some(cell) = view.cell_at(voxel, budget)?
                && view.passage.is_clear(origin, view.middle(voxel), budget)?
            {
                front.seed(cell, voxel);
            }
        }
        Ok(front)
    }

    fn seed(&mut self, cell: Cell, entry: IVec3) {
        self.open.push(Queued::new(0.0, ARRIVAL | self.arrivals.len() as u32));
        let cost = entry.as_vec3a().distance(self.ends[0]);
        self.arrivals.push(Visit { cell, entry, before: entry, parent: NO_PARENT, cost });
    }

    /// Visits the most promising cell, and returns its place in `visits`. `None` once all in reach are visited.
    /// Cubes that are not `wanted` are left out.
    pub(super) fn advance(
        &mut self,
        view: &mut View<'a>,
        wanted: impl Fn(Cube) -> bool,
        budget: &mut Budget,
    ) -> Result<Option<u32>, Stop> {
        while let Some(next) = self.open.pop() {
            if next.item() & ARRIVAL == 0 {
                let lead = self.leads[next.item() as usize];
                if wanted(lead.branch.cube) {
                    self.follow(lead, view, budget)?;
                }
                continue;
            }
            let visit = &self.arrivals[(next.item() & !ARRIVAL) as usize];
            let place = self.visits.len() as u32;
            if *self.places.entry(visit.cell.key()).or_insert(place) != place {
                continue;
            }
            budget.expand()?;
            budget.tick(5)?;
            let (cube, exits) =
                (visit.cell.cube, Face::ALL.map(|face| visit.cell.region().is_none_or(|it| *it.face(face) != [0; 16])));
            self.visits.push(visit.clone());
            for (face, _) in Face::ALL.into_iter().zip(exits).filter(|(_, is_open)| *is_open) {
                if let Some(branch) = view.descend(cube.min + face.outward() * cube.side, cube.side, budget)? {
                    self.offer(Lead { branch, parent: place, face });
                }
            }
            return Ok(Some(place));
        }
        Ok(None)
    }

    fn offer(&mut self, lead: Lead<'a>) {
        let cube = lead.branch.cube;
        let [from_origin, to_target] = self.ends.map(|end| clamped(end, cube.min, cube.last()).distance(end));
        if from_origin + to_target > self.leash {
            self.held_back = true;
            return;
        }
        let (first, last) = self.portal(&lead);
        let entry = self.crossing(&lead, first, last);
        self.open.push(Queued::new(self.priority(&lead, entry).1, self.leads.len() as u32));
        self.leads.push(lead);
    }

    /// The first and the last voxel of the lead's cube that lie against its parent's.
    #[inline]
    fn portal(&self, lead: &Lead) -> (IVec3, IVec3) {
        let (from, to, step) = (self.visits[lead.parent as usize].cell.cube, lead.branch.cube, lead.face.outward());
        ((from.min + step).max(to.min), (from.last() + step).min(to.last()))
    }

    /// About where the shortest way to the target that passes a portal does so.
    #[inline]
    fn crossing(&self, lead: &Lead, first: IVec3, last: IVec3) -> Vec3A {
        let (from, to) = (self.visits[lead.parent as usize].entry.as_vec3a(), self.ends[1]);
        let [before, after] = [from, to].map(|end| clamped(end, first, last).distance(end));
        clamped(from + (to - from) * (before / (before + after + f32::MIN_POSITIVE)), first, last)
    }

    /// The cost of the way to `entry`, and its priority.
    #[inline]
    fn priority(&self, lead: &Lead, entry: Vec3A) -> (f32, f32) {
        let parent = &self.visits[lead.parent as usize];
        let cost = parent.cost + parent.entry.as_vec3a().distance(entry);
        let [from_origin, rest] = self.ends.map(|end| end.distance(entry));
        // A cube waits its turn if it is small for its distance from the nearer end, which keeps a flight in open air.
        let (away, side) = (from_origin.min(rest), lead.branch.cube.side as f32);
        let detour = || ((0.25 * away).min(ROOMY) / side).max(1.0).log2() * self.ends[0].distance(self.ends[1]);
        let ahead = match self.haste {
            Haste::Careful => 1.3 * rest + (0.1 * away - side).max(0.0),
            Haste::Soaring => 2.0 * rest + 4.0 * detour(),
            Haste::Greedy => 5.0 * rest + 0.3 * detour(),
        };
        (cost, cost + ahead)
    }

    fn follow(&mut self, lead: Lead<'a>, view: &mut View<'a>, budget: &mut Budget) -> Result<(), Stop> {
        let Lead { branch, parent, face } = lead;
        let kind = view.open(branch, budget)?;
        if let Kind::Split(children) = kind {
            for place in (0..8).filter(|place| (place >> face.axis() & 1 == 1) != face.is_high()) {
                self.offer(Lead { branch: branch.child(children, place), ..lead });
            }
            return Ok(());
        }
        let (first, last) = self.portal(&lead);
        let ideal = self.crossing(&lead, first, last);
        for cell in kind.cells(branch.cube) {
            if self.places.contains_key(&cell.key()) {
                continue;
            }
            let leaving = self.visits[parent as usize].cell.region().map(|region| region.face(face));
            let mask: Option<Mask> = match (leaving, cell.region().map(|region| region.face(face.opposite()))) {
                (Some(one), Some(other)) => Some(std::array::from_fn(|row| one[row] & other[row])),
                (one, other) => one.or(other).copied(),
            };
            let (own, [bit, row]) = (ideal - first.as_vec3a(), face.across());
            let entry = match mask.map(|mask| nearest_in(&mask, [own[bit], own[row]])) {
                None => first + (own + 0.5).as_ivec3(),
                Some(Some([along, down])) => first + IVec3::AXES[bit] * along + IVec3::AXES[row] * down,
                Some(None) => continue,
            };
            let (cost, priority) = self.priority(&lead, entry.as_vec3a());
            self.open.push(Queued::new(priority, ARRIVAL | self.arrivals.len() as u32));
            self.arrivals.push(Visit { cell, entry, before: entry - face.outward(), parent, cost });
        }
        Ok(())
    }

    /// A clear line from `voxel`, which is in the cell of a visit, back to the origin.
    pub(super) fn way_back(
        &self,
        view: &View,
        mut place: u32,
        voxel: IVec3,
        budget: &mut Budget,
    ) -> Result<Vec<DVec3>, Interrupted> {
        // The last voxel that is written, and the one after it, which is in the cell at hand.
        let (mut last, mut inside) = (voxel, voxel);
        let mut points = vec![view.middle(voxel)];
        while let Some(visit) = self.visits.get(place as usize) {
            if !view.passage.is_clear(view.middle(last), view.middle(visit.entry), budget)? {
                points.push(view.middle(inside));
                let corner = visit.cell.cube.min;
                let way = visit.cell.region().map(|region| region.voxels.way(inside - corner, visit.entry - corner));
                budget.tick(20)?;
                points.extend(way.into_iter().flatten().map(|own| view.middle(corner + own)));
            }
            points.push(view.middle(visit.entry));
            (last, inside, place) = (visit.entry, visit.before, visit.parent);
        }
        points.push(self.origin);
        points.dedup();
        Ok(points)
    }
}

#[inline]
fn clamped(place: Vec3A, first: IVec3, last: IVec3) -> Vec3A {
    place.max(first.as_vec3a()).min(last.as_vec3a())
}

/// How a search from both ends came out.
pub(super) enum Trail<'a> {
    /// A line that is clear, but not yet tight.
    Found(Vec<DVec3>),
    /// All that the start reaches has been visited.
    StartShutIn(Box<Front<'a>>),
    GoalShutIn(Box<Front<'a>>),
    TooLong,
}

pub(super) fn search<'a>(
    view: &mut View<'a>,
    [start, goal]: [DVec3; 2],
    leash: Option<f64>,
    budget: &mut Budget,
) -> Result<Trail<'a>, Stop> {
    let begin = |haste, view: &mut View<'a>, budget: &mut Budget| {
        let forward = Front::new(view, [start, goal], leash, haste, budget)?;
        Ok::<_, Interrupted>([forward, Front::new(view, [goal, start], leash, haste, budget)?])
    };
    let (mut fronts, began) = (begin(Haste::Careful, view, budget)?, budget.spent());
    let mut restarts = RESTARTS.into_iter().peekable();
    for turn in [0, 1].into_iter().cycle() {
        if let Some((_, haste)) = restarts.next_if(|&(patience, _)| budget.spent() - began > patience) {
            fronts = begin(haste, view, budget)?;
        }
        let Some(place) = fronts[turn].advance(view, |_| true, budget)? else {
            let [forward, backward] = fronts;
            return Ok(match turn {
                _ if [&forward, &backward][turn].held_back => Trail::TooLong,
                0 => Trail::StartShutIn(Box::new(forward)),
                _ => Trail::GoalShutIn(Box::new(backward)),
            });
        };
        let visit = &fronts[turn].visits[place as usize];
        // The other end's own cells count before it has had the turns to visit them.
        let other = &fronts[1 - turn];
        let is_seed = |seed: &&Visit| seed.parent == NO_PARENT;
        if let Some(seed) = other.arrivals.iter().take_while(is_seed).find(|seed| seed.cell.key() == visit.cell.key()) {
            let mut points = fronts[turn].way_back(view, place, seed.entry, budget)?;
            points.insert(0, other.origin);
            if turn == 0 {
                points.reverse();
            }
            return Ok(Trail::Found(points));
        }
        if let Some(&met) = other.places.get(&visit.cell.key()) {
            let mut halves = [
                fronts[turn].way_back(view, place, visit.entry, budget)?,
                other.way_back(view, met, visit.entry, budget)?,
            ];
            halves.swap(0, turn);
            let [mut points, rest] = halves;
            points.reverse();
            points.extend(&rest[1..]);
            return Ok(Trail::Found(points));
        }
    }
    unreachable!("the turns never end")
}
