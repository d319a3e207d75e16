//! Random points, kept apart.

use glam::{DVec3, I64Vec3};
use rustc_hash::FxHashMap;

use crate::budget::{Budget, Interrupted, Stop, unless_exhausted};
use crate::geometry::{plan_distance, rounded};
use crate::random::Rng;
use crate::space::{Filter, Region, Ring, Snap, Space, TravelMode};

/// One request for random points.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RandomQuery {
    /// Without one, anywhere on the map.
    pub ring: Option<Ring>,
    /// Keeps only points that can be reached from the ring's centre, once it is snapped.
    pub reachable: bool,
    /// How far the centre may be moved.
    pub snap: Snap,
    /// How many are wanted.
    pub count: usize,
    /// Draws allowed for each point wanted.
    pub attempts: usize,
    /// The least 3D distance between two points.
    pub spacing: f64,
}

/// The answer to a [`RandomQuery`].
#[derive(Clone, Debug, PartialEq)]
pub enum RandomPoints {
    /// As many as the attempts and the budget gave, up to the count.
    Drawn(Vec<DVec3>),
    /// There are none, and the centre does not snap.
    OffMap,
}

/// Draws points evenly by area, or by volume in flight.
pub fn random_points(
    space: &dyn Space,
    query: &RandomQuery,
    filter: &Filter,
    rng: &mut Rng,
    budget: &mut Budget,
) -> Result<RandomPoints, Interrupted> {
    let mut points = Vec::new();
    let mut fill = || -> Result<bool, Stop> {
        let center = query.ring.map(|ring| space.snap(ring.center, &query.snap, filter, None, budget)).transpose()?;
        let on_map = center.is_none_or(|center| center.is_some());
        if (query.reachable && !on_map) || query.ring.is_some_and(|ring| ring.min_radius >= ring.radius) {
            return Ok(on_map);
        }
        let region = Region { ring: query.ring, reachable_from: center.flatten().filter(|_| query.reachable) };
        let mut sampler = space.sampler(&region, filter, budget)?;
        let mut taken = Spacing::new(query.spacing);
        let mode = space.abilities().mode;
        for _ in 0..query.count * query.attempts {
            if points.len() == query.count {
                break;
            }
            budget.start_query();
            budget.tick(2)?;
            let Some(point) = sampler.draw(rng, budget)? else { continue };
            // Judged as the caller will see it.
            let point = rounded(point);
            if query.ring.is_none_or(|ring| is_inside(&ring, point, mode)) && taken.try_take(point) {
                points.push(point);
            }
        }
        Ok(on_map || !points.is_empty())
    };
    let is_off_map = unless_exhausted(fill())? == Some(false);
    Ok(if is_off_map { RandomPoints::OffMap } else { RandomPoints::Drawn(points) })
}

fn is_inside(ring: &Ring, point: DVec3, mode: TravelMode) -> bool {
    ring.spans(if mode.is_volume() { ring.center.distance(point) } else { plan_distance(ring.center, point) })
}

/// The points taken so far, in cubes as wide as the spacing.
struct Spacing {
    distance: f64,
    cubes: FxHashMap<I64Vec3, Vec<DVec3>>,
}

impl Spacing {
    fn new(distance: f64) -> Self {
        Self { distance, cubes: FxHashMap::default() }
    }

    fn try_take(&mut self, point: DVec3) -> bool {
        if self.distance == 0.0 {
            return true;
        }
        let cube = (point / self.distance.max(1e-6)).floor().as_i64vec3();
        let crowded = (0..27)
            .filter_map(|n| self.cubes.get(&(cube + I64Vec3::new(n % 3, n / 3 % 3, n / 9) - 1)))
            .flatten()
            .any(|other| other.distance(point) < self.distance);
        if !crowded {
            self.cubes.entry(cube).or_default().push(point);
        }
        !crowded
    }
}
