//! Seeded, random requests to every call: each gets an answer or a clear error, and never a panic.

use std::collections::BTreeMap;

use crate::author::{Author, queries};
use crate::harness::*;

/// `WAYPOST_TEST_ROUNDS` asks for a longer run.
const ROUNDS: u64 = 150;

#[test]
fn no_request_causes_a_panic_a_timeout_or_a_number_that_is_not_finite() {
    let server = Server::demo();
    let rounds = std::env::var("WAYPOST_TEST_ROUNDS").map_or(ROUNDS, |rounds| rounds.parse().unwrap());
    let methods = queries();
    let mut answered = BTreeMap::<_, u64>::new();
    for (seed, method) in (0..rounds).flat_map(|seed| methods.iter().map(move |method| (seed, method))) {
        let request = Author::request(method, seed, [0.0, 0.05, 0.3][seed as usize % 3]).to_string();
        let (status, reply) = server.post(method.name(), "", "application/json", &request);
        let is_sound = match status {
            200 => !["\"NaN\"", "Infinity\"", "\"INTERNAL\""].iter().any(|word| reply.contains(word)),
            status => status == 400 || status == 404,
        };
        assert!(is_sound, "{} {request}\n{status} {reply:.2000}", method.name());
        *answered.entry(method.name()).or_default() += u64::from(status == 200);
    }
    assert!(answered.values().all(|&count| count >= rounds / 4), "too few were valid: {answered:?}");
    assert_eq!(server.metric("waypost_panics_total", &[]), 0.0);
}
