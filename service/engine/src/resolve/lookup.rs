//! Where an id or a name is, from five sources in turn.

use glam::DVec3;

use super::tables::Row;
use super::{Key, Tables, same_map};
use crate::budget::{Budget, Interrupted};
use crate::frame::GameVec;
use crate::geometry::plan_distance;

/// How far, in plan view, a `coord_data.txt` row may be from a `task_npc.data` record and still be the same place.
const SAME_PLACE: f64 = 5.0;

/// Rows that can be scanned in one tick of a budget.
pub(super) const ROWS_PER_TICK: usize = 32;

/// Where a position came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// A live object with that runtime id.
    LiveObject,
    /// A live object with that template id.
    LiveTemplate,
    /// `task_npc.data`.
    TaskNpc,
    /// `coord_data.txt`.
    CoordData,
    /// The centre of one of the task's regions, whatever the key.
    TaskRegion,
}

const DEFAULT_ORDER: [Source; 5] =
    [Source::LiveObject, Source::LiveTemplate, Source::TaskNpc, Source::CoordData, Source::TaskRegion];

/// Something that the caller can see, on the lookup's map. Ids are compared by their low 32 bits, and 0 is none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LiveObject {
    /// Its runtime id.
    pub id: i64,
    /// What kind of thing it is.
    pub template_id: i64,
    /// Where it is.
    pub position: GameVec,
}

/// What a task uses a region for. Where nothing else decides, the earlier kind wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RegionKind {
    /// Where the task is given.
    Delivery,
    /// A place to reach.
    Reach,
    /// A place to enter.
    Enter,
    /// A place to leave.
    Leave,
}

/// A box that a task names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TaskRegion<'a> {
    /// What the task uses it for.
    pub kind: RegionKind,
    /// One corner.
    pub min: GameVec,
    /// The opposite corner.
    pub max: GameVec,
    /// Empty for the lookup's map.
    pub map: &'a str,
}

/// One question. Its positions are finite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lookup<'a> {
    /// What to find.
    pub key: Key<'a>,
    /// Positions on this map come first. Empty for none.
    pub map: &'a str,
    /// The nearest to this comes first: among the positions on `map`, or among all if there is no `map`.
    pub origin: Option<GameVec>,
    /// What the caller can see.
    pub live_objects: &'a [LiveObject],
    /// The regions of the task at hand.
    pub task_regions: &'a [TaskRegion<'a>],
    /// The sources to ask, in turn. Empty for all five, as [`Source`] lists them.
    pub order: &'a [Source],
    /// How many candidates to list. With 0 the best is still found.
    pub max_candidates: usize,
}

impl<'a> Lookup<'a> {
    /// Asks every source, for 16 candidates.
    pub fn new(key: Key<'a>) -> Self {
        Self { key, map: "", origin: None, live_objects: &[], task_regions: &[], order: &[], max_candidates: 16 }
    }

    fn prefers(&self, map: &str) -> bool {
        self.map.is_empty() || same_map(self.map, map)
    }

    /// Lower is better. The bits of a float that is not negative sort as it does.
    fn rank(&self, preferred: bool, position: DVec3) -> u32 {
        match self.origin {
            _ if !preferred => u32::MAX,
            Some(GameVec(origin)) => (origin.distance_squared(position) as f32).to_bits(),
            None => 0,
        }
    }
}

/// One place where the target may be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate<'a> {
    /// The table or the live object that gives this place.
    pub source: Source,
    /// Empty if neither the source nor the lookup names one.
    pub map: &'a str,
    /// Without a known height, Y is 0 until the caller takes it from the ground.
    pub position: GameVec,
    /// Whether a source gave the height.
    pub height_known: bool,
}

impl<'a> Candidate<'a> {
    fn new(source: Source, map: &'a str, position: DVec3) -> Self {
        Self { source, map, position: GameVec(position), height_known: true }
    }
}

/// The answer to a [`Lookup`].
#[derive(Clone, Debug, PartialEq)]
pub struct Resolution<'a> {
    /// `None` for a miss.
    pub best: Option<Candidate<'a>>,
    /// By source, then by rank.
    pub candidates: Vec<Candidate<'a>>,
}

/// Answers `lookup` from the tables of any number of data folders, of which the earlier win ties.
pub fn resolve<'a>(
    tables: &[&'a Tables],
    lookup: &Lookup<'a>,
    budget: &mut Budget,
) -> Result<Resolution<'a>, Interrupted> {
    let wanted = lookup.max_candidates.max(1);
    let mut candidates = Vec::new();
    let mut asked = [false; DEFAULT_ORDER.len()];
    for &source in if lookup.order.is_empty() { &DEFAULT_ORDER } else { lookup.order } {
        budget.tick(1)?;
        let settled = candidates.len();
        if settled < wanted && !std::mem::replace(&mut asked[source as usize], true) {
            gather(source, tables, lookup, wanted - settled, &mut candidates, budget)?;
            let gathered = candidates.split_off(settled);
            let mut ranks = Vec::with_capacity(gathered.len());
            for found in &gathered {
                budget.tick(1)?;
                ranks.push(ranked(lookup.rank(lookup.prefers(found.map), found.position.0), ranks.len()));
            }
            candidates.extend(best(ranks, wanted - settled).map(|index| gathered[index]));
        }
    }
    let best = candidates.first().copied();
    candidates.truncate(lookup.max_candidates);
    Ok(Resolution { best, candidates })
}

/// A rank in the high half and an index in the low, so that of equal ranks the earlier comes first.
#[inline]
fn ranked(rank: u32, index: usize) -> u64 {
    u64::from(rank) << 32 | index as u64
}

/// The indices of the `wanted` best of `keys`, which are from [`ranked`], in order.
fn best(mut keys: Vec<u64>, wanted: usize) -> impl Iterator<Item = usize> {
    if wanted < keys.len() {
        keys.select_nth_unstable(wanted);
        keys.truncate(wanted);
    }
    keys.sort_unstable();
    keys.into_iter().map(|key| key as u32 as usize)
}

/// Appends what one source has: at least its best `wanted`, with equals in their original order.
fn gather<'a>(
    source: Source,
    tables: &[&'a Tables],
    lookup: &Lookup<'a>,
    wanted: usize,
    found: &mut Vec<Candidate<'a>>,
    budget: &mut Budget,
) -> Result<(), Interrupted> {
    match source {
        Source::LiveObject | Source::LiveTemplate => {
            for object in lookup.live_objects {
                budget.tick(1)?;
                let key = Key::from_id(if source == Source::LiveObject { object.id } else { object.template_id });
                if key == lookup.key && key != Key::Id(0) {
                    found.push(Candidate::new(source, lookup.map, object.position.0));
                }
            }
        }
        Source::TaskNpc => {
            for tables in tables {
                found.extend(task_npc(tables, lookup, budget)?);
            }
        }
        Source::CoordData => {
            for tables in tables {
                best_rows(tables, lookup, wanted, found, budget)?;
            }
        }
        Source::TaskRegion => {
            for kind in [RegionKind::Delivery, RegionKind::Reach, RegionKind::Enter, RegionKind::Leave] {
                for region in lookup.task_regions {
                    budget.tick(1)?;
                    if region.kind == kind {
                        let map = if region.map.is_empty() { lookup.map } else { region.map };
                        found.push(Candidate::new(source, map, region.min.0.midpoint(region.max.0)));
                    }
                }
            }
        }
    }
    Ok(())
}

/// The record names no map and rarely has a height, so it borrows both from a row at the same place.
fn task_npc<'a>(
    tables: &'a Tables,
    lookup: &Lookup,
    budget: &mut Budget,
) -> Result<Option<Candidate<'a>>, Interrupted> {
    let Key::Id(id) = lookup.key else { return Ok(None) };
    let Some(position) = tables.task_npcs.position(id) else { return Ok(None) };
    let mut nearest: Option<((f64, bool), &Row)> = None;
    for rows in tables.coordinates.rows(lookup.key).chunks(ROWS_PER_TICK) {
        budget.tick(1)?;
        for row in rows.iter().filter(|row| plan_distance(row.position, position) <= SAME_PLACE) {
            // Copies of one dungeon repeat a row under several maps.
            let rank = (plan_distance(row.position, position), !lookup.prefers(tables.map_of(row)));
            if nearest.is_none_or(|(best, _)| rank < best) {
                nearest = Some((rank, row));
            }
        }
    }
    let has_height = position.y != 0.0;
    Ok(Some(match nearest {
        Some((_, row)) if has_height => Candidate::new(Source::TaskNpc, tables.map_of(row), position),
        Some((_, row)) => Candidate::new(Source::TaskNpc, tables.map_of(row), position.with_y(row.position.y)),
        None => Candidate { height_known: has_height, ..Candidate::new(Source::TaskNpc, tables.main_map(), position) },
    }))
}

/// A monster has hundreds of rows, so they are sifted as plain integers before any becomes a candidate.
fn best_rows<'a>(
    tables: &'a Tables,
    lookup: &Lookup,
    wanted: usize,
    found: &mut Vec<Candidate<'a>>,
    budget: &mut Budget,
) -> Result<(), Interrupted> {
    let rows = tables.coordinates.rows(lookup.key);
    let candidate = |row: &Row| Candidate::new(Source::CoordData, tables.map_of(row), row.position);
    if rows.len() <= wanted {
        for rows in rows.chunks(ROWS_PER_TICK) {
            budget.tick(4)?;
            found.extend(rows.iter().map(candidate));
        }
        return Ok(());
    }
    let mut ranks = Vec::with_capacity(rows.len());
    for run in rows.chunks(ROWS_PER_TICK).flat_map(|rows| rows.chunk_by(|a, b| a.map == b.map)) {
        budget.tick(1)?;
        let preferred = lookup.prefers(tables.map_of(&run[0]));
        ranks.extend(
            run.iter().zip(ranks.len()..).map(|(row, index)| ranked(lookup.rank(preferred, row.position), index)),
        );
    }
    found.extend(best(ranks, wanted).map(|index| candidate(&rows[index])));
    Ok(())
}
