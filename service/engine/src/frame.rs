//! Conversion between a game's axes and the engine's.

use glam::{DVec3, Vec3Swizzles};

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
        }
    }
}
