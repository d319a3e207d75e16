//! The `waypost.v1` schema, compiled.
//!
//! **Internal:** programs should use `waypost-client`, which offers these messages as `waypost_client::api`.

/// The messages and enums.
#[allow(missing_docs, clippy::large_enum_variant)]
pub mod v1 {
    include!(concat!(env!("OUT_DIR"), "/waypost.v1.rs"));
}

/// The schema as an encoded `FileDescriptorSet`, comments included.
pub const SCHEMA: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/schema.bin"));

/// The `domain` of every `ErrorInfo`.
pub const ERROR_DOMAIN: &str = "waypost";

/// The metadata key under which clients name the map or transport of a call, for proxies to hash on.
pub const MAP_HEADER: &str = "x-waypost-map";

const REASON_PREFIX: &str = "ERROR_REASON_";

impl From<glam::Vec3> for v1::Vec3 {
    fn from(glam::Vec3 { x, y, z }: glam::Vec3) -> Self {
        Self { x, y, z }
    }
}

impl From<v1::Vec3> for glam::Vec3 {
    fn from(v1::Vec3 { x, y, z }: v1::Vec3) -> Self {
        Self { x, y, z }
    }
}

impl v1::ErrorReason {
    /// As an `ErrorInfo` or an `ItemError` spells it, such as `MAP_NOT_FOUND`.
    pub fn key(self) -> &'static str {
        &self.as_str_name()[REASON_PREFIX.len()..]
    }

    /// `None` for a reason that a later release added.
    pub fn from_key(key: &str) -> Option<Self> {
        Self::from_str_name(&format!("{REASON_PREFIX}{key}"))
    }
}

impl v1::FindPathRequest {
    /// A query with every option at its default.
    pub fn new(map: impl Into<String>, start: glam::Vec3, goal: glam::Vec3) -> Self {
        Self { map: map.into(), start: Some(start.into()), goal: Some(goal.into()), ..Self::default() }
    }
}

impl v1::PlanJourneyRequest {
    /// A query with every option at its default. Each end is a map and a position on it.
    pub fn new(start: (&str, glam::Vec3), goal: (&str, glam::Vec3)) -> Self {
        let place =
            |(map, position): (&str, glam::Vec3)| v1::Place { map: map.into(), position: Some(position.into()) };
        Self { start: Some(place(start)), goal: Some(place(goal)), ..Self::default() }
    }
}
