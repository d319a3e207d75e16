//! Conversion between a game's axes and the engine's.

use glam::{DMat3, DQuat, DVec3, Vec3Swizzles};

/// A point or direction in a game's own axes. The engine's own are plain [`DVec3`], Y up.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct GameVec(pub DVec3);

/// How a game's axes map onto the engine's. Each only reorders them, so lengths are kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Frame {
    /// The engine's own: Perfect World, OBJ, MSET and the benchmark maps.
    #[default]
    YUp,
    /// Z up, as in World of Warcraft: the engine's (x, y, z) is the game's (y, z, x).
    ZUp,
    /// Z up, as in EQEmu: the engine's (x, y, z) is the game's (x, z, y), which mirrors.
    ZUpMirrored,
}

impl Frame {
    /// Converts on the way in.
    pub fn to_engine(self, GameVec(vector): GameVec) -> DVec3 {
        match self {
            Self::YUp => vector,
            Self::ZUp => vector.yzx(),
            Self::ZUpMirrored => vector.xzy(),
        }
    }

    /// Converts on the way out.
    pub fn to_game(self, vector: DVec3) -> GameVec {
        GameVec(match self {
            Self::YUp => vector,
            Self::ZUp => vector.zxy(),
            Self::ZUpMirrored => vector.xzy(),
        })
    }

    /// -1 if it mirrors, which reverses the sense of every turn, and otherwise 1.
    pub fn handedness(self) -> f64 {
        if self == Self::ZUpMirrored { -1.0 } else { 1.0 }
    }

    /// From a rotation that turns the game's +X to a nose and its up axis to a top, to one that does so in the engine.
    pub fn orientation_to_engine(self, orientation: DQuat) -> DQuat {
        // One that is no rotation is left for the caller to refuse.
        if self == Self::YUp || (orientation.length() - 1.0).abs() > 1e-3 || !orientation.is_finite() {
            return orientation;
        }
        let [nose, top] = [DVec3::X, DVec3::Z].map(|axis| self.to_engine(GameVec(orientation.normalize() * axis)));
        DQuat::from_mat3(&DMat3::from_cols(nose, top, nose.cross(top)))
    }

    /// The reverse of [`Frame::orientation_to_engine`].
    pub fn orientation_to_game(self, orientation: DQuat) -> DQuat {
        if self == Self::YUp {
            return orientation;
        }
        let [nose, top] = [DVec3::X, DVec3::Y].map(|axis| self.to_game(orientation * axis).0);
        DQuat::from_mat3(&DMat3::from_cols(nose, top.cross(nose), top))
    }

    /// Whether the game's up axis is Z.
    pub fn is_z_up(self) -> bool {
        self != Self::YUp
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_frame_puts_up_on_y_and_converts_back() {
        let game = GameVec(DVec3::new(1.0, 2.0, 3.0));
        for (frame, engine) in
            [(Frame::YUp, [1.0, 2.0, 3.0]), (Frame::ZUp, [2.0, 3.0, 1.0]), (Frame::ZUpMirrored, [1.0, 3.0, 2.0])]
        {
            assert_eq!(frame.to_engine(game).to_array(), engine);
            assert_eq!(frame.to_game(frame.to_engine(game)), game);

            let turned = DQuat::from_scaled_axis(DVec3::new(0.3, -1.1, 0.5));
            let own = frame.orientation_to_engine(turned);
            let up = frame.to_game(DVec3::Y).0;
            assert!(frame.to_game(own * DVec3::X).0.distance(turned * DVec3::X) < 1e-9);
            assert!(frame.to_game(own * DVec3::Y).0.distance(turned * up) < 1e-9);
            assert!(frame.orientation_to_game(own).dot(turned).abs() > 1.0 - 1e-9);
        }
    }
}
