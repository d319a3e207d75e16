//! A route as an operator wrote it, in the game's own axes.

use rand::RngExt;

use super::itinerary::MAX_LEGS;
use crate::frame::GameVec;
use crate::random::Rng;

/// Which point comes next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// The following one, and after the last, the first.
    #[default]
    Loop,
    /// The following one, stopping at the last.
    Once,
    /// To the end and back again.
    BackAndForth,
    /// Any other.
    Random,
    /// One of the 10 nearest.
    RandomNearby,
    /// One of the 5 nearest that can be reached in a straight line.
    RandomInSight,
    /// The first point and any other, by turns.
    RandomFromFirst,
    /// A [`Role::Center`] point and one that is not, by turns.
    RandomFromCenters,
    /// Along the list to a random target, waiting only there. Centres are visited between targets.
    RandomAlongRoute,
}

/// How a point's wait is drawn, in whole seconds if the wait is, and otherwise in milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PauseMode {
    /// All of it.
    #[default]
    Full,
    /// From about half of it to all of it.
    RandomHalf,
    /// From none of it to just under all of it.
    RandomFull,
}

impl PauseMode {
    pub(super) fn draw_ms(self, wait_ms: u32, rng: &mut Rng) -> u32 {
        if self == Self::Full || wait_ms == 0 {
            return wait_ms;
        }
        let unit = if wait_ms.is_multiple_of(1000) { 1000 } else { 1 };
        let drawn = rng.random_range(0..wait_ms / unit);
        if self == Self::RandomHalf { wait_ms - drawn / 2 * unit } else { drawn * unit }
    }
}

/// What a point is to the random orders.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// Nothing special.
    #[default]
    Ordinary,
    /// A centre for [`Order::RandomFromCenters`] and [`Order::RandomAlongRoute`].
    Center,
    /// Never the target of [`Order::RandomAlongRoute`].
    Passing,
}

/// One point of a route.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Waypoint {
    /// What reports call it.
    pub number: i64,
    /// Where it is.
    pub position: GameVec,
    /// If not, the height is a placeholder, and the point takes a floor that its neighbour can reach.
    pub height_known: bool,
    /// How long the walker stands here.
    pub wait_ms: u32,
    /// Which way it faces while it stands, in radians: from +x towards +y if Z is up, from +z towards +x if Y is.
    pub facing: Option<f64>,
    /// Units a second on the way to this point.
    pub speed: Option<f64>,
    /// How the random orders treat it.
    pub role: Role,
}

impl Waypoint {
    /// A point that is walked through.
    pub fn new(number: i64, position: GameVec) -> Self {
        Self { number, position, height_known: true, wait_ms: 0, facing: None, speed: None, role: Role::Ordinary }
    }
}

/// Why some points are not a route.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RouteError {
    /// There are none.
    #[error("a route needs at least one point")]
    Empty,
    /// The point with this number holds a NaN or an infinity.
    #[error("the position and facing of point {0} must be finite")]
    NotFinite(i64),
    /// The point with this number could never be reached.
    #[error("the speed of point {0} must be finite and above 0")]
    Speed(i64),
}

/// One or more valid points, and how to go through them.
#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    points: Box<[Waypoint]>,
    order: Order,
    pause_mode: PauseMode,
}

impl Route {
    /// Checks the points.
    pub fn new(points: Vec<Waypoint>, order: Order, pause_mode: PauseMode) -> Result<Self, RouteError> {
        if points.is_empty() {
            return Err(RouteError::Empty);
        }
        for point in &points {
            if !point.position.0.is_finite() || !point.facing.is_none_or(f64::is_finite) {
                return Err(RouteError::NotFinite(point.number));
            }
            if !point.speed.is_none_or(|speed| speed.is_normal() && speed > 0.0) {
                return Err(RouteError::Speed(point.number));
            }
        }
        Ok(Self { points: points.into(), order, pause_mode })
    }

    /// At least one.
    pub fn points(&self) -> &[Waypoint] {
        &self.points
    }

    /// Which point comes next.
    pub fn order(&self) -> Order {
        self.order
    }

    /// How waits are drawn.
    pub fn pause_mode(&self) -> PauseMode {
        self.pause_mode
    }

    /// Why its order cannot take a walker round its points, on any map.
    pub fn flaw(&self) -> Option<&'static str> {
        let count = |role| self.points.iter().filter(|point| point.role == role).count();
        let centers = count(Role::Center);
        match self.order {
            _ if self.points.len() == 1 => None,
            Order::RandomFromCenters if centers == 0 => Some("it has no centre point, so it never moves"),
            Order::RandomFromCenters if centers == self.points.len() => {
                Some("it has nothing but centre points, so it never moves")
            }
            Order::RandomAlongRoute if self.points[1..].iter().all(|point| point.role == Role::Passing) => {
                Some("no point after the first can be a target, so it never moves")
            }
            Order::RandomAlongRoute if self.points.len() > MAX_LEGS / 2 + 1 => {
                Some("a cycle of 1,024 legs reaches only its first 513 points")
            }
            _ => None,
        }
    }

    /// The legs that show whether it can be walked, as pairs of indices.
    pub(super) fn legs(&self) -> Vec<(usize, usize)> {
        let last = self.points.len() - 1;
        let outward = (0..last).map(|from| (from, from + 1));
        match self.order {
            Order::Once => outward.collect(),
            Order::BackAndForth | Order::RandomAlongRoute => {
                outward.chain((0..last).rev().map(|to| (to + 1, to))).collect()
            }
            // A ring can be walked exactly when each of its points can reach every other, so it serves random orders too.
            _ => outward.chain((last > 0).then_some((last, 0))).collect(),
        }
    }

    /// Whether the seed makes any difference. If not, one [`Patrol`](super::Patrol) serves every seed.
    pub fn uses_seed(&self) -> bool {
        !matches!(self.order, Order::Loop | Order::Once | Order::BackAndForth)
            || (self.pause_mode != PauseMode::Full && self.points.iter().any(|point| point.wait_ms > 0))
    }

    /// Bytes held.
    pub fn memory_bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&*self.points)
    }
}
