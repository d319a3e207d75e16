//! Between a request's points, the model's and the world's.

use glam::DVec3;
use waypost_engine::deck::Pose;
use waypost_engine::frame::Frame;
use waypost_proto::v1;

use crate::error::{Error, Result};
use crate::rpc::input::Input;
use crate::rpc::output;

#[derive(Clone, Copy)]
pub(super) struct Placement {
    pub(super) frame: Frame,
    pose: Option<Pose>,
    inputs_in_world: bool,
}

impl Placement {
    pub(super) fn read(input: Input<'_>, pose: Option<v1::Pose>, inputs_in_world: bool) -> Result<Self> {
        let pose = match pose {
            Some(v1::Pose { yaw, .. }) if !yaw.is_finite() => return Err(Error::invalid("pose.yaw", "must be finite")),
            Some(v1::Pose { position, yaw }) => Some(Pose::new(input.point("pose.position", position)?, yaw.into())),
            None if inputs_in_world => return Err(Error::invalid("pose", "is required with inputs_in_world")),
            None => None,
        };
        Ok(Self { frame: input.frame, pose, inputs_in_world })
    }

    /// Where a request's point is on the model.
    pub(super) fn to_model(self, point: DVec3) -> DVec3 {
        self.pose.filter(|_| self.inputs_in_world).map_or(point, |pose| pose.to_local(point))
    }

    pub(super) fn local(&self, point: DVec3) -> v1::Vec3 {
        output::point(self.frame, point)
    }

    pub(super) fn world(&self, point: DVec3) -> Option<v1::Vec3> {
        self.pose.map(|pose| output::point(self.frame, pose.to_world(point)))
    }

    /// A reply's `points` and `world_points`.
    pub(super) fn both(&self, points: &[DVec3]) -> (Vec<v1::Vec3>, Vec<v1::Vec3>) {
        (output::points(self.frame, points), points.iter().filter_map(|&point| self.world(point)).collect())
    }
}
