//! The volume over which launch points are spread.

use glam::{DVec3, Vec3Swizzles};
use rand::RngExt;

use super::direction;
use crate::frame::{Frame, GameVec};
use crate::random::Rng;

/// The shape of an [`Area`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AreaShape {
    /// A box.
    #[default]
    Box,
    /// The ellipsoid inside the box.
    Sphere,
    /// The upright cylinder inside the box.
    Cylinder,
}

/// A volume that is turned to face along the shot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Area {
    /// Its shape.
    pub shape: AreaShape,
    /// Zero or more. x is across the shot, the up axis is vertical, and the third is along the shot.
    pub half_extents: GameVec,
}

impl Area {
    pub(super) fn in_engine_axes(self, frame: Frame) -> Volume {
        Volume { shape: self.shape, size: frame.to_engine(self.half_extents) }
    }
}

/// An [`Area`] with Y up.
#[derive(Clone, Copy, Debug)]
pub(super) struct Volume {
    pub(super) shape: AreaShape,
    pub(super) size: DVec3,
}

impl Volume {
    /// An offset from the centre, drawn evenly, for a shot along `shot`.
    pub(super) fn draw(&self, shot: DVec3, rng: &mut Rng) -> DVec3 {
        let level = direction(shot).unwrap_or_default().with_y(0.0);
        let along = if level.length() < 0.01 { DVec3::Z } else { level.normalize() };
        let offset = self.size * self.draw_unscaled(rng);
        offset.x * DVec3::Y.cross(along) + offset.y * DVec3::Y + offset.z * along
    }

    fn draw_unscaled(&self, rng: &mut Rng) -> DVec3 {
        loop {
            let point = DVec3::from_array([(); 3].map(|()| rng.random_range(-1.0..=1.0)));
            let inside = match self.shape {
                AreaShape::Box => true,
                AreaShape::Sphere => point.length_squared() <= 1.0,
                AreaShape::Cylinder => point.xz().length_squared() <= 1.0,
            };
            if inside {
                return point;
            }
        }
    }

    /// Whether a wandering projectile may head for `offset` from its target. As in the game, this uses the world's
    /// axes, and the round shapes reach the corners of the box.
    pub(super) fn is_in_range(&self, offset: DVec3) -> bool {
        match self.shape {
            AreaShape::Box => offset.abs().cmple(self.size).all(),
            AreaShape::Sphere => offset.length_squared() <= self.size.length_squared(),
            AreaShape::Cylinder => {
                offset.y.abs() <= self.size.y && offset.xz().length_squared() <= self.size.xz().length_squared()
            }
        }
    }
}
