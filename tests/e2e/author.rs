//! Writes seeded, random requests from the schema.

use fastrand::Rng;
use prost_reflect::{DescriptorPool, FieldDescriptor, Kind, MessageDescriptor, MethodDescriptor};
use serde_json::{Map, Value, json};

const MAPS: [&str; 6] = ["valley", "keep", "maze", "harbour", "house", "asteroids"];
const ODD_FLOATS: [f64; 9] = [0.0, -1.0, 1e-30, 1e-6, 0.5, 999_999.0, -999_999.0, 1e6, 3e38];
/// Left out less often than the others, so that most requests get as far as the engine.
const NEEDED: [&str; 27] = [
    "map",
    "transport",
    "start",
    "goal",
    "point",
    "position",
    "center",
    "state",
    "source",
    "targets",
    "sources",
    "x",
    "y",
    "z",
    "min",
    "max",
    "walkers",
    "agents",
    "exit_anchor",
    "points",
    "target",
    "queries",
    "pause_remaining_ms",
    "half_extents",
    "kind",
    "surface",
    "leavers",
];

/// `wildness` is the chance that a value is an extreme one.
pub(crate) struct Author {
    rng: Rng,
    wildness: f64,
    /// One that has what the call needs.
    map: &'static str,
}

impl Author {
    pub(crate) fn request(method: &MethodDescriptor, seed: u64, wildness: f64) -> Value {
        let mut rng = Rng::with_seed(seed);
        let maps = match method.name() {
            "SampleCurve" | "SamplePatrol" | "CheckPatrols" | "CheckSight" | "ProbePoints" => &MAPS[..1],
            "GetHeights" | "MoveAlongSurface" => &MAPS[..5],
            "StepFlight" => &MAPS[4..],
            _ => &MAPS,
        };
        Self { map: rng.choice(maps).unwrap(), rng, wildness }.message(&method.input())
    }

    fn message(&mut self, kind: &MessageDescriptor) -> Value {
        let choices: Vec<_> = kind.oneofs().filter(|group| !group.is_synthetic()).collect();
        let chosen: Vec<_> =
            choices.iter().filter_map(|group| self.rng.choice(group.fields().collect::<Vec<_>>())).collect();
        let mut fields = Map::new();
        for field in kind.fields() {
            let chance = match field.containing_oneof().filter(|group| choices.contains(group)) {
                Some(_) => f64::from(chosen.contains(&field)),
                None if NEEDED.contains(&field.name()) || kind.name() == "SampleCurveRequest" => {
                    1.0 - self.wildness / 10.0
                }
                None if field.name() == "zones" && self.map != "harbour" => self.wildness / 10.0,
                None => 0.15 + self.wildness,
            };
            if self.rng.f64() < chance {
                let value = if field.is_list() {
                    (0..self.rng.u8(1..4)).map(|_| self.value(&field)).collect()
                } else {
                    self.value(&field)
                };
                fields.insert(field.name().to_owned(), value);
            }
        }
        fields.into()
    }

    fn value(&mut self, field: &FieldDescriptor) -> Value {
        let is_wild = self.rng.f64() < self.wildness;
        let rng = &mut self.rng;
        match (field.kind(), field.name()) {
            (Kind::Message(kind), _) => self.message(&kind),
            (Kind::Enum(kind), _) if !is_wild && kind.name() == "TravelMode" => json!(0),
            (Kind::Enum(kind), _) => {
                json!(rng.usize(usize::from(!is_wild)..kind.values().len() + usize::from(is_wild)))
            }
            (Kind::Bool, _) => json!(rng.bool()),
            (Kind::String, "transport") => json!("Ferry.wmo.vmo"),
            (Kind::String, "patrol" | "patrols") => json!(format!("waypoint_data/{}", rng.u8(1..4))),
            (Kind::String, "zones") if !is_wild => json!("bonfire"),
            (Kind::String, "page_token") if !is_wild => json!(""),
            (Kind::String, _) if is_wild => json!(rng.choice(MAPS)),
            (Kind::String, _) => json!(self.map),
            (Kind::Float, _) if is_wild => json!(rng.choice(ODD_FLOATS)),
            // Quarters, to land on edges and corners.
            (Kind::Float, _) if rng.bool() => json!(f64::from(rng.u8(..24)) / 4.0),
            (Kind::Float, _) => json!(rng.f64() * if rng.bool() { 4.0 } else { 30.0 }),
            (Kind::Uint64, _) if is_wild => json!(u64::MAX - rng.u64(..2)),
            (Kind::Uint32, _) if is_wild => json!(rng.choice([0, 1, u32::MAX])),
            (Kind::Int32, "global_id") if !is_wild => json!(rng.i32(1001..=1002)),
            (Kind::Int32, "object_id") if !is_wild => json!(rng.i32(1..=2)),
            (Kind::Int32 | Kind::Int64, _) => json!(rng.choice([-1, 1, 2, 101, 1001, 1002, 2001, 2003, 2004, 2005])),
            (_, name) if name.ends_with("_ms") => json!(rng.u32(1..8000)),
            _ => json!(rng.u8(1..20)),
        }
    }
}

/// Every call that takes one request and changes nothing.
pub(crate) fn queries() -> Vec<MethodDescriptor> {
    let schema = DescriptorPool::decode(waypost_proto::SCHEMA).unwrap();
    let methods = schema.services().flat_map(|service| service.methods().collect::<Vec<_>>());
    methods.filter(|method| !method.is_client_streaming() && method.name() != "ReloadMaps").collect()
}
