//! Deciding where the layers of neighbouring sets continue each other. Height decides, not a layer's number.
//!
//! Patches that meet at one height become one floor, so that lines run straight across the border; at a cliff between
//! them, one cell is blocked. Where they cannot share a floor, as when one also runs over the other, each level pair
//! of cells becomes a seam.

use std::cmp::Reverse;

use glam::IVec2;
use rustc_hash::FxHashSet;
use waypost_engine::grid::Seam;

use super::patch::{Meeting, Patch};

/// Pairs of layers that are listed one by one for not meeting.
const MAX_LISTED_MISMATCHES: usize = 8;

pub(super) struct Stitching {
    /// The floor of each patch, counted from 0 in the order of the patches.
    pub(super) floor_of: Vec<usize>,
    /// Floors and cells to block.
    pub(super) cliff_edges: Vec<(usize, IVec2)>,
    /// Between floors.
    pub(super) seams: Vec<Seam>,
}

/// `files` names each set.
pub(super) fn stitch(patches: &[Patch], files: &[&str], warnings: &mut Vec<String>) -> Stitching {
    let pairs = (0..patches.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
    let mut meetings: Vec<([usize; 2], Meeting)> = pairs
        .filter(|&[a, b]| patches[a].set != patches[b].set)
        .map(|[a, b]| ([a, b], patches[a].meet(&patches[b])))
        .filter(|(_, meeting)| meeting.is_stacked || !meeting.level.is_empty() || !meeting.cliffs.is_empty())
        .collect();
    meetings.sort_by_key(|(_, meeting)| Reverse(meeting.level.len()));
    let level_ends = meetings
        .iter()
        .flat_map(|&([a, b], ref meeting)| meeting.level.iter().flat_map(move |&[in_a, in_b]| [(a, in_a), (b, in_b)]));
    let level_ends: FxHashSet<_> = level_ends.collect();
    // Whether each side of a cliff goes on across the border, in some other patch.
    let goes_on =
        |[a, b]: [usize; 2], [in_a, in_b]: [IVec2; 2]| [(a, in_a), (b, in_b)].map(|end| level_ends.contains(&end));

    let must_stay_apart = meetings.iter().filter(|(pair, meeting)| {
        meeting.is_stacked || meeting.cliffs.iter().any(|&cells| goes_on(*pair, cells) == [true; 2])
    });
    let must_stay_apart: Vec<_> = must_stay_apart.map(|&(pair, _)| pair).collect();
    let level = meetings.iter().filter(|(_, meeting)| !meeting.level.is_empty()).map(|&(pair, _)| pair);
    // Sets of one layer make a map of one layer, even where they do not meet.
    let grounds: Vec<_> = (0..patches.len()).filter(|&patch| patches[patch].layer == 0).collect();
    let floor_of =
        share_floors(patches, level.chain(grounds.iter().map(|&patch| [grounds[0], patch])), &must_stay_apart);

    let mut cliff_edges = Vec::new();
    let mut seams = Vec::new();
    let mut mismatches = Vec::new();
    for &(pair, ref meeting) in &meetings {
        let floors = pair.map(|patch| floor_of[patch]);
        if floors[0] == floors[1] {
            let spare_side = |&cells: &[IVec2; 2]| (floors[0], cells[usize::from(!goes_on(pair, cells)[1])]);
            cliff_edges.extend(meeting.cliffs.iter().map(spare_side));
        } else {
            seams.extend(
                meeting.level.iter().map(|cells| Seam { cells: cells.map(|cell| cell.as_uvec2()), layers: floors }),
            );
        }
        let count = meeting.cliffs.iter().filter(|&&cells| goes_on(pair, cells) == [false; 2]).count();
        if count > 0 {
            let [a, b] = pair.map(|patch| format!("layer {} of {}", patches[patch].layer, files[patches[patch].set]));
            mismatches.push(format!("{a} and {b} meet at different heights in {count} places, which no path crosses"));
        }
    }
    let unlisted = mismatches.len().saturating_sub(MAX_LISTED_MISMATCHES);
    warnings.extend(mismatches.into_iter().take(MAX_LISTED_MISMATCHES));
    warnings.extend((unlisted > 0).then(|| format!("{unlisted} more pairs of layers meet at different heights")));
    Stitching { floor_of, cliff_edges, seams }
}

/// Puts each of `wishes` on one floor, in turn, unless that would join a pair that must stay apart.
fn share_floors(
    patches: &[Patch],
    wishes: impl Iterator<Item = [usize; 2]>,
    must_stay_apart: &[[usize; 2]],
) -> Vec<usize> {
    // Until the end, a floor has the number of its first patch.
    let mut floor_of: Vec<_> = (0..patches.len()).collect();
    for [a, b] in wishes {
        let (kept, merged) = (floor_of[a].min(floor_of[b]), floor_of[a].max(floor_of[b]));
        let is_member = |patch: usize| floor_of[patch] == kept || floor_of[patch] == merged;
        // Layers of one set connect only at their joints. Patches are in the order of their sets.
        let sets: Vec<_> =
            (0..patches.len()).filter(|&patch| is_member(patch)).map(|patch| patches[patch].set).collect();
        if sets.is_sorted_by(|a, b| a < b) && !must_stay_apart.iter().any(|&[a, b]| is_member(a) && is_member(b)) {
            floor_of.iter_mut().filter(|floor| **floor == merged).for_each(|floor| *floor = kept);
        }
    }
    let firsts: Vec<_> = (0..patches.len()).filter(|&patch| floor_of[patch] == patch).collect();
    floor_of.iter().map(|floor| firsts.partition_point(|first| first < floor)).collect()
}
