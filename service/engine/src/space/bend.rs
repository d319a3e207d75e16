//! A way with one slight bend. Most flights need no more, and one that is hardly longer than the straight line is
//! hardly longer than the best, so it needs no search.

use glam::DVec3;

use crate::budget::{Budget, Interrupted};
use crate::space::tighten::Lines;

/// The most that it may be longer than the straight line, as a ratio.
const STRETCH: f64 = 1.08;
/// The sides to try, as parts upwards and sideways.
const SIDES: [(f64, f64); 6] = [(1.0, 0.0), (0.0, 1.0), (0.0, -1.0), (0.707, 0.707), (0.707, -0.707), (-1.0, 0.0)];
/// The bend is halved towards the obstacle until it is within this share of the least that would do.
const SLACK: f64 = 0.3;
const MOST_HALVINGS: usize = 24;

/// The corner of a clear way, if there is one. The straight line is blocked from `first` of the way on.
pub(crate) fn corner(
    passage: &impl Lines,
    [start, goal]: [DVec3; 2],
    first: f64,
    budget: &mut Budget,
) -> Result<Option<DVec3>, Interrupted> {
    let last = 1.0 - passage.blocked_at(goal, start, budget)?.unwrap_or(1.0 - first);
    // Where two lines meet that pass both ends of the obstacle equally far off.
    let share = first / (first + 1.0 - last).max(f64::MIN_POSITIVE);
    let (ahead, length) = (goal - start).normalize_and_length();
    let sideways = ahead.cross(DVec3::Y).normalize_or(DVec3::X);
    // The corners that give the greatest stretch lie on an ellipse round the ends.
    let reach = length / 2.0 * ((STRETCH.powi(2) - 1.0) * (1.0 - ((2.0 * share - 1.0) / STRETCH).powi(2))).sqrt();
    for (up, aside) in SIDES {
        let at = |far: f64| start.lerp(goal, share) + (sideways.cross(ahead) * up + sideways * aside) * far;
        // The shorter segment first, as it is the quicker to test and the likelier to be blocked.
        let [near, other] = if share < 0.5 { [start, goal] } else { [goal, start] };
        let mut is_clear =
            |far| Ok(passage.is_clear(near, at(far), budget)? && passage.is_clear(other, at(far), budget)?);
        if !is_clear(reach)? {
            continue;
        }
        let (mut blocked, mut clear) = (0.0, reach);
        for _ in 0..MOST_HALVINGS {
            if clear - blocked <= SLACK * clear {
                break;
            }
            let middle = f64::midpoint(blocked, clear);
            *if is_clear(middle)? { &mut clear } else { &mut blocked } = middle;
        }
        return Ok(Some(at(clear)));
    }
    Ok(None)
}
