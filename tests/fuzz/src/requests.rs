//! Requests to the demo world, through the server's own gate and handlers.

use std::sync::LazyLock;

use serde_json::Value;
use waypost::fuzzing::{self, Demo};

/// An input's first byte chooses among these. `ReloadMaps` has no fields.
pub const CALLS: [&str; 24] = [
    "CheckPatrols",
    "CheckSight",
    "ComputeDistances",
    "FindDeckPath",
    "FindNearestPoint",
    "FindPath",
    "FindPaths",
    "FindRandomPoints",
    "GetHeights",
    "GetMap",
    "InspectDeck",
    "ListMaps",
    "MoveAlongSurface",
    "PlanDeckReturns",
    "PlanDeckWalks",
    "PlanNavigation",
    "ProbePoints",
    "Raycast",
    "ResolveCoordinate",
    "SampleCurve",
    "SamplePatrol",
    "SimulateProjectile",
    "StepFlight",
    "StreamPaths",
];
/// Text that a reply repeats from its request, and that may therefore spell anything.
const ECHOED: [&str; 3] = ["id", "map", "next_page_token"];

static DEMO: LazyLock<Demo> = LazyLock::new(|| Demo::start().expect("the demo starts"));

/// The input that makes this call.
pub fn pack(call: &str, json: &str) -> Vec<u8> {
    let number = CALLS.iter().position(|own| *own == call).expect("a known call");
    [vec![number as u8], fuzzing::encode(call, json).expect("a request of that call")].concat()
}

pub(crate) fn send(input: &[u8]) -> bool {
    let Some((&number, message)) = input.split_first() else { return false };
    let call = CALLS[usize::from(number) % CALLS.len()];
    DEMO.call(call, message).expect("a reply of that call").map(|reply| assert_finite(call, &reply)).is_ok()
}

/// JSON spells a number that is not finite as text.
fn assert_finite(field: &str, value: &Value) {
    match value {
        Value::String(text) if !ECHOED.contains(&field) => {
            assert!(!["NaN", "Infinity", "-Infinity"].contains(&text.as_str()), "{field} is {text}");
        }
        Value::Array(items) => items.iter().for_each(|item| assert_finite(field, item)),
        Value::Object(fields) => fields.iter().for_each(|(name, value)| assert_finite(name, value)),
        _ => {}
    }
}
