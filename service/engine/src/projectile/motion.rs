//! How each mode moves, in units and seconds, with Y up.

use std::f64::consts::{FRAC_PI_2, PI};

use glam::{DVec3, dvec3};
use rand::RngExt;

use super::launch::{Launch, SLACK};
use super::wander::Wander;
use super::{Mode, direction, rotate};
use crate::random::Rng;

const GRAVITY: f64 = 9.8;
const MISSILE_SPEED: f64 = 5.0;
const MISSILE_ACCELERATION: f64 = 20.0;
const MISSILE_TURN_RATE: f64 = 270_f64.to_radians();
const MISSILE_LOCK_ANGLE: f64 = 15_f64.to_radians();
const METEOR_HEIGHT: f64 = 10.0;
const METEOR_SPEED: f64 = 8.0;
const HELIX_TURN_RATE: f64 = -4.0 * PI;
const CURVE_ACCELERATION: f64 = 20.0;

/// A projectile in flight.
pub(super) struct Motion {
    pub(super) position: DVec3,
    /// A unit vector.
    pub(super) forward: DVec3,
    elapsed: f64,
    rule: Rule,
}

enum Rule {
    Homing {
        speed: f64,
        acceleration: f64,
    },
    Missile {
        speed: f64,
    },
    /// Under a constant acceleration. A lob stays where it was on the tick of its arrival; a curve moves on.
    Arc {
        start: DVec3,
        velocity: DVec3,
        acceleration: DVec3,
        duration: f64,
        overshoots: bool,
    },
    Helix(Helix),
    Falling {
        start: DVec3,
    },
    Riding {
        offset: DVec3,
    },
    Anchored,
    Wandering(Wander),
}

struct Helix {
    start: DVec3,
    velocity: DVec3,
    duration: f64,
    /// From the line of flight to the spiral at its widest, at the start and a quarter turn on.
    spokes: [DVec3; 2],
}

impl Helix {
    fn position(&self, time: f64) -> DVec3 {
        // Only a flight shorter than a tick gets past 2, and would be flung far out.
        let progress = if time == 0.0 { 0.0 } else { (time / self.duration).min(2.0) };
        let (sin, cos) = (HELIX_TURN_RATE * time).sin_cos();
        self.start + self.velocity * time + (1.0 - progress) * (self.spokes[0] * cos + self.spokes[1] * sin)
    }
}

/// Two axes across a shot. They are not normalised, so a sloping shot swings less, as in the game.
fn side_axes(aim: DVec3) -> [DVec3; 2] {
    if aim.y.abs() <= 0.9 {
        let side = DVec3::Y.cross(aim);
        [side, aim.cross(side)]
    } else {
        let other = aim.cross(DVec3::X);
        [other.cross(aim), other]
    }
}

impl Motion {
    pub(super) fn start(mode: Mode, launch: &Launch, rng: &mut Rng) -> Self {
        let emitted = !matches!(mode, Mode::Meteoric | Mode::OnTarget | Mode::Link | Mode::Random);
        let start = launch.source + if emitted { launch.area_offset(rng) } else { DVec3::ZERO };
        let shot = launch.target - start;
        let aim = direction(shot).unwrap_or_default();
        let level_aim = direction(shot.with_y(0.0)).unwrap_or(DVec3::Z);
        let speed = launch.cruise_speed(shot.length());
        let duration = shot.length() / speed;

        let (position, forward, rule) = match mode {
            Mode::Linear => (start, aim, Rule::Homing { speed, acceleration: 0.0 }),
            Mode::Accelerated => (start, aim, Rule::Homing { speed: 0.0, acceleration: launch.parameter }),
            Mode::Parabolic => {
                let reach = shot.with_y(0.0).length();
                let duration = reach / launch.cruise_speed(reach);
                let acceleration = DVec3::NEG_Y * GRAVITY;
                // A shot straight up or down arrives on its first tick, and has no arc.
                let velocity = if duration > SLACK { shot / duration - acceleration * duration / 2.0 } else { aim };
                (start, velocity, Rule::Arc { start, velocity, acceleration, duration, overshoots: false })
            }
            Mode::Curved => {
                let side = side_axes(aim)[0] * if rng.random::<f64>() > 0.5 { -1.0 } else { 1.0 };
                let acceleration = -side * CURVE_ACCELERATION;
                let velocity = aim * speed - acceleration * duration / 2.0;
                (start, velocity, Rule::Arc { start, velocity, acceleration, duration, overshoots: true })
            }
            Mode::Missile => {
                let away = rotate(level_aim, DVec3::Y, FRAC_PI_2 + PI * rng.random::<f64>());
                (start, away, Rule::Missile { speed: MISSILE_SPEED })
            }
            Mode::Helix => {
                let spokes = side_axes(aim).map(|axis| axis * launch.parameter);
                let helix = Helix { start, velocity: aim * speed, duration, spokes };
                (helix.position(0.0), aim, Rule::Helix(helix))
            }
            Mode::Meteoric => {
                let start = launch.target + DVec3::Y * METEOR_HEIGHT + launch.scatter(rng);
                (start, DVec3::NEG_Y, Rule::Falling { start })
            }
            Mode::OnTarget => {
                let offset = launch.scatter(rng);
                (launch.target + offset, level_aim, Rule::Riding { offset })
            }
            Mode::Link => (start, aim, Rule::Anchored),
            Mode::Random => {
                let start = launch.target + launch.area_offset(rng);
                let heading = direction(dvec3(rng.random(), rng.random(), rng.random())).unwrap_or(DVec3::Z);
                (start, heading, Rule::Wandering(Wander::new(start, heading, launch, rng)))
            }
        };
        Self { position, forward: direction(forward).unwrap_or(DVec3::Z), elapsed: 0.0, rule }
    }

    /// Moves for `tick` seconds with the target at `goal`, and says whether the projectile has arrived.
    pub(super) fn advance(&mut self, tick: f64, goal: DVec3, rng: &mut Rng) -> bool {
        self.elapsed += tick;
        let Self { position, forward, elapsed: time, .. } = *self;
        let distance = position.distance(goal);
        let aim = direction(goal - position).unwrap_or(forward);
        match &mut self.rule {
            Rule::Homing { speed, acceleration } => {
                let step = (*speed + *acceleration * tick / 2.0) * tick;
                if step + SLACK >= distance {
                    return true;
                }
                *speed += *acceleration * tick;
                (self.position, self.forward) = (position + aim * step, aim);
                false
            }
            Rule::Missile { speed } => {
                let step = *speed * tick;
                if step + SLACK >= distance {
                    return true;
                }
                if forward.dot(aim) > MISSILE_LOCK_ANGLE.cos() {
                    *speed += MISSILE_ACCELERATION * tick;
                    (self.position, self.forward) = (position + aim * step, aim);
                } else {
                    let axis = direction(forward.cross(aim)).unwrap_or_else(|| forward.any_orthonormal_vector());
                    self.position += forward * step;
                    self.forward = rotate(forward, axis, MISSILE_TURN_RATE * tick).normalize();
                }
                false
            }
            &mut Rule::Arc { start, velocity, acceleration, duration, overshoots } => {
                let arrived = time + SLACK >= duration;
                if overshoots || !arrived {
                    self.position = start + (velocity + acceleration * time / 2.0) * time;
                    self.forward = direction(velocity + acceleration * time).unwrap_or(forward);
                }
                arrived
            }
            Rule::Helix(helix) => {
                self.position = helix.position(time);
                time + SLACK >= helix.duration
            }
            Rule::Falling { start } => {
                self.position = *start - DVec3::Y * METEOR_SPEED * time;
                self.position.y <= goal.y + SLACK
            }
            Rule::Riding { offset } => {
                self.position = goal + *offset;
                false
            }
            Rule::Anchored => false,
            Rule::Wandering(wander) => {
                self.position = wander.advance(tick, goal, rng);
                if self.position.distance(position) > 1e-4 {
                    self.forward = (self.position - position).normalize();
                }
                false
            }
        }
    }
}
