//! Where a ship is at each moment of its round, in the game's own axes, with Z up.
//!
//! It follows a uniform Catmull-Rom curve through its nodes. From each stop to the next it speeds up, cruises and brakes.

use std::f64::consts::{PI, TAU};

use glam::DVec3;

use crate::frame::GameVec;

/// Straight pieces between two nodes. The periods in the servers' databases come from this many.
const CHORDS: u32 = 20;
/// A round that is longer than this many seconds is damage.
const LONGEST_ROUND: f64 = 1e6;

/// One node of a ship's path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PathNode {
    /// The game's number for its map.
    pub map: u32,
    /// It is finite.
    pub position: GameVec,
    /// Whether the ship jumps from here to the next node, as it does to one on another map.
    pub jumps: bool,
    /// Set if the ship stops here.
    pub pause_ms: Option<u32>,
}

/// A stop.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Call {
    /// As in [`PathNode`].
    pub map: u32,
    /// Of the model's origin.
    pub position: GameVec,
    /// Within the round.
    pub arrival_ms: u64,
    /// How long it stays.
    pub pause_ms: u32,
    /// How far along the round it is.
    distance: f64,
}

/// A ship at one moment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sailing {
    /// As in [`PathNode`].
    pub map: u32,
    /// Of the model's origin.
    pub position: GameVec,
    /// Radians from 0 to a whole turn. The models face backwards, so it is half a turn from the course.
    pub yaw: f64,
    /// 0 while it is under way.
    pub pause_remaining_ms: u32,
}

/// A point of the curve.
#[derive(Clone, Copy, Debug)]
struct Mark {
    map: u32,
    position: DVec3,
    tangent: DVec3,
    distance: f64,
}

/// One ship's round. Time 0 is at the second node of its path, since the first only steers.
#[derive(Clone, Debug)]
pub struct Timetable {
    marks: Vec<Mark>,
    calls: Vec<Call>,
    period_ms: u64,
    speed: f64,
    acceleration: f64,
}

impl Timetable {
    /// `speed` and `acceleration` are above 0. `None` if the path has no stop, or no length.
    pub fn new(nodes: &[PathNode], speed: f64, acceleration: f64) -> Option<Self> {
        let (mut marks, mut calls) = (Vec::<Mark>::new(), Vec::new());
        for run in nodes.chunk_by(|a, b| !a.jumps && a.map == b.map) {
            for (index, four) in run.windows(4).enumerate() {
                let [a, b, c, d] = [0, 1, 2, 3].map(|at| four[at].position.0);
                let [linear, square, cubic] =
                    [c - a, 2.0 * a - 5.0 * b + 4.0 * c - d, 3.0 * (b - c) + d - a].map(|it| it / 2.0);
                for chord in u32::from(index > 0)..=CHORDS {
                    let u = f64::from(chord) / f64::from(CHORDS);
                    let position = b + (linear + (square + cubic * u) * u) * u;
                    let step =
                        |last: &Mark| last.distance + if chord == 0 { 0.0 } else { last.position.distance(position) };
                    let (map, distance) = (four[1].map, marks.last().map_or(0.0, step));
                    marks.push(Mark {
                        map,
                        position,
                        tangent: linear + (2.0 * square + 3.0 * cubic * u) * u,
                        distance,
                    });
                    let node = [(0, four[1]), (CHORDS, four[2])].into_iter().find(|(at, _)| *at == chord);
                    if let Some((_, PathNode { position, pause_ms: Some(pause_ms), .. })) = node {
                        calls.push(Call { map, position, arrival_ms: 0, pause_ms, distance });
                    }
                }
            }
        }
        let mut table = Self { marks, calls, period_ms: 0, speed, acceleration };
        let (first, last) = (table.calls.first()?.distance, table.calls.len() - 1);
        // Time 0 lies on the leg from the last stop to the first, and braking is speeding up in reverse.
        let mut seconds = table.seconds_to(first, table.leg_length(last));
        for stop in 0..=last {
            table.calls[stop].arrival_ms = (1000.0 * seconds).round() as u64;
            seconds += f64::from(table.calls[stop].pause_ms) / 1000.0 + table.leg_seconds(table.leg_length(stop));
        }
        table.period_ms = (1000.0 * seconds).round() as u64 - table.calls[0].arrival_ms;
        (table.length() > 0.0 && table.period_ms > 0 && seconds < LONGEST_ROUND).then_some(table)
    }

    /// The time of one round.
    pub fn period_ms(&self) -> u64 {
        self.period_ms
    }

    /// At least one, in order.
    pub fn calls(&self) -> &[Call] {
        &self.calls
    }

    /// From leaving a stop to reaching the next.
    pub fn crossing_ms(&self, stop: usize) -> u64 {
        (1000.0 * self.leg_seconds(self.leg_length(stop))).round() as u64
    }

    /// Bytes held.
    pub fn memory_bytes(&self) -> usize {
        size_of_val(&*self.marks) + size_of_val(&*self.calls)
    }

    fn length(&self) -> f64 {
        self.marks.last().map_or(0.0, |last| last.distance)
    }

    fn leg_length(&self, stop: usize) -> f64 {
        self.calls.get(stop + 1).map_or(self.length() + self.calls[0].distance, |next| next.distance)
            - self.calls[stop].distance
    }

    /// The time in which it covers `distance` from rest, without braking.
    fn run_up(&self, distance: f64) -> f64 {
        let to_cruise = self.speed * self.speed / (2.0 * self.acceleration);
        (2.0 * distance.min(to_cruise) / self.acceleration).sqrt() + (distance - to_cruise).max(0.0) / self.speed
    }

    /// The reverse of [`Timetable::run_up`].
    fn run_up_distance(&self, seconds: f64) -> f64 {
        let speeding = seconds.clamp(0.0, self.speed / self.acceleration);
        self.acceleration * speeding * speeding / 2.0 + (seconds - speeding).max(0.0) * self.speed
    }

    fn leg_seconds(&self, length: f64) -> f64 {
        2.0 * self.run_up(length / 2.0)
    }

    /// The time to `distance` along a leg of `length`.
    fn seconds_to(&self, distance: f64, length: f64) -> f64 {
        if 2.0 * distance <= length {
            self.run_up(distance)
        } else {
            self.leg_seconds(length) - self.run_up(length - distance)
        }
    }

    /// At any time from 0 on.
    pub fn at(&self, time_ms: u64) -> Sailing {
        let time_ms = time_ms % self.period_ms;
        let stop = self
            .calls
            .partition_point(|call| call.arrival_ms <= time_ms)
            .checked_sub(1)
            .unwrap_or(self.calls.len() - 1);
        let call = self.calls[stop];
        let since = (time_ms + self.period_ms).saturating_sub(call.arrival_ms) % self.period_ms;
        let pause_remaining_ms = u64::from(call.pause_ms).saturating_sub(since) as u32;
        let (seconds, length) = (since.saturating_sub(call.pause_ms.into()) as f64 / 1000.0, self.leg_length(stop));
        let left = self.leg_seconds(length) - seconds;
        let made = if seconds <= left { self.run_up_distance(seconds) } else { length - self.run_up_distance(left) };
        // At time 0 the round begins, whichever way the sum has been rounded.
        let distance = if time_ms < self.calls[0].arrival_ms {
            (call.distance + made - self.length()).max(0.0)
        } else {
            call.distance + made
        };
        let next = self.marks.partition_point(|mark| mark.distance < distance).clamp(1, self.marks.len() - 1);
        let (from, to) = (self.marks[next - 1], self.marks[next]);
        let share = ((distance - from.distance) / (to.distance - from.distance).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
        let tangent = from.tangent.lerp(to.tangent, share);
        let (map, position) = if pause_remaining_ms > 0 {
            (call.map, call.position)
        } else {
            (to.map, GameVec(from.position.lerp(to.position, share)))
        };
        Sailing { map, position, yaw: (tangent.y.atan2(tangent.x) + PI).rem_euclid(TAU), pause_remaining_ms }
    }
}
