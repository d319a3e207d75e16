//! The visible agent: where it is, which way it points and how it leans.

use glam::{DMat3, DQuat, DVec3};

use super::Tuning;

/// A hundredth of a degree. Smaller turns are not made.
const MIN_TURN: f64 = 0.01_f64.to_radians();
/// The bank follows the angle turned in this many seconds, whatever the length of a step.
const BANK_INTERVAL: f64 = 1.0 / 60.0;
/// How quickly the bank follows, as a rate of decay.
const BANK_RATE: f64 = 10.0;
/// Vectors shorter than this have no direction.
const NEGLIGIBLE: f64 = 1e-4;

#[derive(Clone, Copy, Debug)]
pub(super) struct Body {
    pub(super) position: DVec3,
    pub(super) velocity: DVec3,
    pub(super) nose: DVec3,
    /// The nose crossed with the top, before banking. Level, and remembered for when the nose is vertical.
    wing: DVec3,
    /// Positive in a turn that is positive about +Y. The top leans into that turn.
    pub(super) bank: f64,
}

impl Body {
    /// `orientation` is of unit length, and includes `bank`.
    pub(super) fn new(position: DVec3, velocity: DVec3, orientation: DQuat, bank: f64) -> Self {
        let unbanked = orientation * DQuat::from_rotation_x(bank);
        let mut body = Self { position, velocity, nose: unbanked * DVec3::X, wing: unbanked * DVec3::Z, bank };
        body.level();
        body
    }

    /// Turns +X to the nose and +Y to the top.
    pub(super) fn orientation(&self) -> DQuat {
        let unbanked = DMat3::from_cols(self.nose, self.wing.cross(self.nose), self.wing);
        DQuat::from_mat3(&unbanked) * DQuat::from_rotation_x(-self.bank)
    }

    pub(super) fn up(&self) -> DVec3 {
        let (sin, cos) = self.bank.sin_cos();
        self.wing.cross(self.nose) * cos - self.wing * sin
    }

    pub(super) fn angle_to(&self, direction: DVec3) -> f64 {
        self.nose.cross(direction).length().atan2(self.nose.dot(direction))
    }

    /// Turns and banks towards `direction`. Returns the angle to it from before the turn.
    pub(super) fn steer(&mut self, direction: DVec3, tuning: &Tuning, seconds: f64) -> f64 {
        let direction = if direction.length() < NEGLIGIBLE { self.nose } else { direction };
        let angle = self.angle_to(direction);
        let before = self.nose;
        let turned = self.turn(direction, tuning, seconds);
        // A turn that is straight up or down has no side to lean to, whatever rounding says.
        let sideways = before.cross(self.nose).y;
        let side = if sideways.abs() > turned * NEGLIGIBLE { sideways.signum() } else { 0.0 };
        let wanted = turned / seconds * BANK_INTERVAL * tuning.bank_amount * side;
        self.lean(wanted.clamp(-tuning.max_bank_angle, tuning.max_bank_angle), seconds);
        angle
    }

    /// Moves with its velocity, and back towards the corridor around `anchor` if it has left it.
    pub(super) fn travel(&mut self, anchor: DVec3, tuning: &Tuning, seconds: f64) {
        let free = self.position + self.velocity * seconds;
        let held = anchor + (free - anchor).clamp_length_max(tuning.max_path_offset);
        self.position = free + (held - free) * decayed(tuning.corridor_correction_rate, seconds);
    }

    /// One step without a path: it slows to a stop, levels out, and turns to `face` if that is given.
    pub(super) fn coast(&mut self, anchor: DVec3, face: Option<DVec3>, tuning: &Tuning, seconds: f64) {
        let heading = self.velocity.try_normalize().filter(|_| self.velocity.abs().max_element() > NEGLIGIBLE);
        self.velocity = heading.unwrap_or_default() * tuning.ramp(self.velocity.length(), 0.0, seconds);
        if heading.is_some() {
            self.travel(anchor, tuning, seconds);
        }
        if let (Some(heading), None) = (heading, face) {
            self.steer(heading, tuning, seconds);
        } else {
            self.turn(face.unwrap_or(self.nose), tuning, seconds);
            self.lean(0.0, seconds);
        }
    }

    /// Returns the angle turned.
    fn turn(&mut self, direction: DVec3, tuning: &Tuning, seconds: f64) -> f64 {
        let angle = self.angle_to(direction);
        if angle <= MIN_TURN {
            return 0.0;
        }
        let across = self.nose.cross(direction.normalize());
        let axis = if across.length() > NEGLIGIBLE { across.normalize() } else { self.wing.cross(self.nose) };
        let turned = angle.min(tuning.max_turn_rate * seconds);
        self.nose = (DQuat::from_axis_angle(axis, turned) * self.nose).normalize();
        self.level();
        turned
    }

    fn level(&mut self) {
        let level = self.nose.cross(DVec3::Y);
        let wing = if level.length() > NEGLIGIBLE { level } else { self.wing.reject_from_normalized(self.nose) };
        self.wing = wing.try_normalize().unwrap_or_else(|| self.nose.any_orthonormal_vector());
    }

    fn lean(&mut self, wanted: f64, seconds: f64) {
        self.bank += (wanted - self.bank) * decayed(BANK_RATE, seconds);
    }
}

/// The share of a gap that closes in `seconds`.
fn decayed(rate: f64, seconds: f64) -> f64 {
    1.0 - (-rate * seconds).exp()
}
