//! Seeded, random requests to every call: each gets an answer or a clear error, and never a panic.

use std::collections::BTreeMap;

use fastrand::Rng;
use prost_reflect::{DescriptorPool, FieldDescriptor, Kind, MessageDescriptor};
use serde_json::{Map, Value, json};

use crate::harness::*;

/// `WAYPOST_TEST_ROUNDS` asks for a longer run.
const ROUNDS: u64 = 150;
const MAPS: [&str; 5] = ["valley", "keep", "maze", "house", "asteroids"];
const ODD_FLOATS: [f64; 9] = [0.0, -1.0, 1e-30, 1e-6, 0.5, 999_999.0, -999_999.0, 1e6, 3e38];
/// Left out less often than the others, so that most requests get as far as the engine.
const NEEDED: [&str; 24] = [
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
];

/// `wildness` is the chance that a value is an extreme one.
struct Author {
    rng: Rng,
    wildness: f64,
}

impl Author {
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
                None => 0.25,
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
            (Kind::Enum(kind), _) => {
                json!(rng.usize(usize::from(!is_wild)..kind.values().len() + usize::from(is_wild)))
            }
            (Kind::Bool, _) => json!(rng.bool()),
            (Kind::String, "transport") => json!("Ferry.wmo.vmo"),
            (Kind::String, "patrol" | "patrols") => json!(format!("waypoint_data/{}", rng.u8(1..4))),
            (Kind::String, _) => json!(rng.choice(MAPS)),
            (Kind::Float, _) if is_wild => json!(rng.choice(ODD_FLOATS)),
            // Quarters, to land on edges and corners.
            (Kind::Float, _) if rng.bool() => json!(f64::from(rng.u8(..24)) / 4.0),
            (Kind::Float, _) => json!(rng.f64() * if rng.bool() { 4.0 } else { 30.0 }),
            (Kind::Uint64, _) if is_wild => json!(u64::MAX - rng.u64(..2)),
            (Kind::Uint32, _) if is_wild => json!(rng.choice([0, 1, u32::MAX])),
            (Kind::Int32 | Kind::Int64, _) => json!(rng.choice([-1, 1, 2, 101, 1001, 1002, 2001, 2003, 2004, 2005])),
            (_, name) if name.ends_with("_ms") => json!(rng.u32(1..8000)),
            _ => json!(rng.u8(1..20)),
        }
    }
}

#[test]
fn no_request_causes_a_panic_a_timeout_or_a_number_that_is_not_finite() {
    let (server, schema) = (Server::demo(), DescriptorPool::decode(waypost_proto::SCHEMA).unwrap());
    let rounds = std::env::var("WAYPOST_TEST_ROUNDS").map_or(ROUNDS, |rounds| rounds.parse().unwrap());
    let methods = schema.services().flat_map(|service| service.methods().collect::<Vec<_>>());
    let methods: Vec<_> =
        methods.filter(|method| !method.is_client_streaming() && method.name() != "ReloadMaps").collect();
    let mut answered = BTreeMap::<_, u64>::new();
    for (seed, method) in (0..rounds).flat_map(|seed| methods.iter().map(move |method| (seed, method))) {
        let mut author = Author { rng: Rng::with_seed(seed), wildness: [0.0, 0.05, 0.3][seed as usize % 3] };
        let request = author.message(&method.input()).to_string();
        let (status, reply) = server.post(method.name(), "", "application/json", &request);
        let is_sound = match status {
            200 => !["\"NaN\"", "Infinity\"", "\"INTERNAL\""].iter().any(|word| reply.contains(word)),
            status => status == 400 || status == 404,
        };
        assert!(is_sound, "{} {request}\n{status} {reply:.2000}", method.name());
        *answered.entry(method.name()).or_default() += u64::from(status == 200);
    }
    assert!(answered.values().all(|&count| count >= rounds / 50), "too few were valid: {answered:?}");
    assert_eq!(server.metric("waypost_panics_total", &[]), 0.0);
}
