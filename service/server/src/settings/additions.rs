//! The links and zones that an operator adds to a map.

use glam::DVec3;
use serde::{Deserialize, Serialize};
use waypost_engine::frame::{Frame, GameVec};
use waypost_engine::geometry::{Bounds, Sphere};
use waypost_engine::space::{Shape, Surface, Zone};

const MAX_SHAPES: usize = 100_000;
const MAX_COORDINATE: f32 = 1e6;

/// In the game's axes. Single precision, so that it equals the same point in a request.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(try_from = "Vec<f32>")]
pub(crate) struct Point([f32; 3]);

impl TryFrom<Vec<f32>> for Point {
    type Error = &'static str;

    fn try_from(numbers: Vec<f32>) -> Result<Self, Self::Error> {
        let point =
            <[f32; 3]>::try_from(numbers).ok().filter(|point| point.iter().all(|it| it.abs() <= MAX_COORDINATE));
        point.map(Self).ok_or("expected three numbers from -1,000,000 to 1,000,000")
    }
}

impl Point {
    pub(crate) fn game(self) -> GameVec {
        GameVec(DVec3::from(self.0.map(f64::from)))
    }
}

/// One `[[maps.NAME.links]]` table.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LinkSettings {
    pub(crate) name: String,
    pub(crate) kind: LinkKind,
    pub(crate) from: Point,
    pub(crate) to: Point,
    #[serde(default)]
    pub(crate) two_way: bool,
    #[serde(default)]
    pub(crate) duration_ms: u32,
    /// The map that `to` is on. Only journeys take such a link.
    pub(crate) to_map: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub(crate) enum LinkKind {
    Lift,
    Jump,
    Teleport,
}

impl From<LinkKind> for Surface {
    fn from(kind: LinkKind) -> Self {
        match kind {
            LinkKind::Lift => Self::Lift,
            LinkKind::Jump => Self::Jump,
            LinkKind::Teleport => Self::Teleport,
        }
    }
}

/// One `[maps.NAME.zones.ZONE]` table, whose shapes are sound.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "ZoneTable")]
pub(crate) struct ZoneSettings(ZoneTable);

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
struct ZoneTable {
    spheres: Vec<SphereTable>,
    boxes: Vec<BoxTable>,
    cost: Option<f32>,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct SphereTable {
    center: Point,
    radius: f32,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct BoxTable {
    min: Point,
    max: Point,
}

impl TryFrom<ZoneTable> for ZoneSettings {
    type Error = String;

    fn try_from(zone: ZoneTable) -> Result<Self, String> {
        let is_inverted = |bounds: &BoxTable| bounds.min.game().0.cmpgt(bounds.max.game().0).any();
        if zone.spheres.len() + zone.boxes.len() > MAX_SHAPES {
            Err(format!("it has over {MAX_SHAPES} shapes"))
        } else if zone.cost.is_some_and(|cost| !(1.0..=1e6).contains(&cost)) {
            Err("its cost must be from 1 to 1,000,000".to_owned())
        } else if let Some(index) = zone.spheres.iter().position(|it| !(0.0..=MAX_COORDINATE).contains(&it.radius)) {
            Err(format!("spheres[{index}].radius must be from 0 to 1,000,000"))
        } else if let Some(index) = zone.boxes.iter().position(is_inverted) {
            Err(format!("boxes[{index}].max must be no lower than min on any axis"))
        } else {
            Ok(Self(zone))
        }
    }
}

impl ZoneSettings {
    /// `frame` is that of its map.
    pub(crate) fn zone(&self, frame: Frame) -> Zone {
        let ZoneTable { spheres, boxes, cost } = &self.0;
        let place = |point: Point| frame.to_engine(point.game());
        let spheres =
            spheres.iter().map(|it| Shape::Sphere(Sphere { center: place(it.center), radius: it.radius.into() }));
        let boxes = boxes.iter().map(|it| Shape::of_box(Bounds { min: place(it.min), max: place(it.max) }));
        Zone::new(spheres.chain(boxes).collect(), cost.map(f64::from))
    }
}
