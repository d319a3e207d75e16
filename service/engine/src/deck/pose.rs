//! Where a transport is in the world.

use glam::{DMat3, DVec3};

/// A transport's place and heading. Transports neither pitch nor roll.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    position: DVec3,
    rotation: DMat3,
}

impl Pose {
    /// The model's origin is at `position`, turned by `yaw` radians, anticlockwise seen from above. That is World of
    /// Warcraft's orientation unchanged.
    pub fn new(position: DVec3, yaw: f64) -> Self {
        Self { position, rotation: DMat3::from_rotation_y(yaw) }
    }

    /// Where a point of the model is in the world.
    pub fn to_world(&self, local: DVec3) -> DVec3 {
        self.position + self.rotation * local
    }

    /// Where a point of the world is on the model.
    pub fn to_local(&self, world: DVec3) -> DVec3 {
        self.rotation.transpose() * (world - self.position)
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::FRAC_PI_2;

    use glam::dvec3;

    use super::*;
    use crate::frame::{Frame, GameVec};

    #[test]
    fn any_yaw_turns_the_games_x_towards_its_y_and_back() {
        let engine = |x, y, z| Frame::ZUp.to_engine(GameVec(dvec3(x, y, z)));
        for yaw in [0.0, 0.7, FRAC_PI_2, 2.0 * FRAC_PI_2, 3.0 * FRAC_PI_2, -2.5, 1000.0] {
            let pose = Pose::new(engine(17_000.0, -2000.0, 5.0), yaw);
            let (sin, cos) = yaw.sin_cos();
            let local = engine(12.0, 5.0, 6.0);
            let world = engine(17_000.0 + 12.0 * cos - 5.0 * sin, -2000.0 + 12.0 * sin + 5.0 * cos, 11.0);
            assert!(pose.to_world(local).abs_diff_eq(world, 1e-9), "{yaw}");
            assert!(pose.to_local(world).abs_diff_eq(local, 1e-9), "{yaw}");
        }
    }
}
