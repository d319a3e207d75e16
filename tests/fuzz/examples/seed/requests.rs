//! Valid requests that set every kind of field, since a fuzzer changes a field more easily than it adds one.

use serde_json::{Value, json};
use waypost_fuzz::requests::{CALLS, pack};

pub(crate) fn all() -> Vec<Vec<u8>> {
    let requests = [on_maps(), on_decks(), others()].concat();
    assert!(CALLS.iter().all(|call| requests.iter().any(|(own, _)| own == call)), "a call has no seed");
    requests.iter().map(|(call, request)| pack(call, &request.to_string())).collect()
}

fn at(x: f64, y: f64, z: f64) -> Value {
    json!({ "x": x, "y": y, "z": z })
}

fn on_maps() -> Vec<(&'static str, Value)> {
    let places = [
        ("valley", 1, at(40.0, 20.0, 50.0), at(60.0, 20.0, 50.0)),
        ("keep", 1, at(2.5, 0.1, 2.5), at(12.5, 6.0, 20.5)),
        ("maze", 1, at(6.5, 0.1, 1.5), at(1.5, 0.1, 5.5)),
        ("house", 1, at(5.0, 0.1, -4.0), at(4.0, 4.0, -3.0)),
        ("house", 2, at(5.0, 1.0, -4.0), at(4.0, 5.0, -3.0)),
        ("asteroids", 2, at(8.0, 32.0, 32.0), at(56.0, 32.0, 32.0)),
    ];
    places.into_iter().flat_map(|(map, mode, start, goal)| on_map(map, mode, start, goal)).collect()
}

fn on_map(map: &str, mode: u8, start: Value, goal: Value) -> Vec<(&'static str, Value)> {
    let snap = json!({ "radius": 6, "height": 6 });
    let mut filter = json!({ "avoid": [
        { "sphere": { "center": goal, "radius": 0.6 }, "cost": 3 },
        { "bounds": { "min": at(3.0, -1.0, -3.0), "max": at(3.5, 2.0, 4.0) } },
    ] });
    if (map, mode) == ("house", 1) {
        (filter["exclude"], filter["costs"]) = (json!([3]), json!([{ "surface": 1, "cost": 2 }]));
    }
    let with_options = |mut request: Value| {
        (request["map"], request["snap"], request["filter"]) = (json!(map), snap.clone(), filter.clone());
        request
    };
    let path = with_options(json!({
        "start": start, "goal": goal, "mode": mode, "shape": "PATH_SHAPE_SMOOTH", "allow_partial": true,
        "stop_distance": 1.5, "stop_needs_sight": true, "max_length": 500,
    }));
    let plain = json!({ "map": map, "start": start, "goal": goal, "mode": mode, "shape": "PATH_SHAPE_STRAIGHT" });
    let route = json!({
        "points": [{ "position": start, "wait_ms": 900, "facing": 1, "center": true }, { "position": goal, "speed": 4 }],
        "order": 3, "pause_mode": 2,
    });
    let mut requests = vec![
        ("CheckSight", json!({ "map": "valley", "lines": [{ "start": start, "goal": goal }] })),
        ("ProbePoints", json!({ "map": "valley", "points": [start, goal] })),
        ("FindPaths", json!({ "queries": [plain, path] })),
        ("StreamPaths", json!({ "id": 7, "query": plain })),
        ("FindPath", plain),
        ("FindPath", path),
        ("GetMap", json!({ "map": map })),
    ];
    let optioned = [
        ("ComputeDistances", json!({ "sources": [start], "targets": [goal, start], "nearest": 1, "max_length": 90 })),
        ("FindNearestPoint", json!({ "point": goal, "reachable_from": start })),
        (
            "FindRandomPoints",
            json!({ "center": start, "radius": 9, "min_radius": 1, "count": 3, "spacing": 1, "reachable": true, "seed": 1 }),
        ),
        ("Raycast", json!({ "start": start, "goal": goal })),
        ("CheckPatrols", json!({ "route": route })),
        (
            "SamplePatrol",
            json!({ "route": route, "speed": 3, "height_offset": 1, "seed": 1, "times": { "at_ms": [1, 90_000] } }),
        ),
    ];
    requests.extend(optioned.map(|(call, mut request)| {
        request["mode"] = json!(mode);
        (call, with_options(request))
    }));
    if mode == 1 {
        requests.push(("MoveAlongSurface", with_options(json!({ "start": start, "goal": goal }))));
        requests.push(("GetHeights", json!({ "map": map, "point": start })));
    } else {
        let state = json!({
            "position": start, "velocity": at(1.0, 0.5, 0.5), "orientation": { "y": 0.6, "w": 0.8 }, "bank": 0.1,
            "path": [start, goal], "path_position": start, "path_speed": 1, "planned_target": goal, "direct": true,
        });
        let tuning = json!({
            "speed": 5, "acceleration": 3, "deceleration": 8, "reached_distance": 1, "look_ahead_distance": 3,
            "max_path_offset": 3, "corridor_correction_rate": 8, "max_turn_rate": 3, "bank_amount": 3,
            "max_bank_angle": 0.5,
        });
        let agents = json!([
            { "state": { "position": start }, "destination": goal, "track_target": true, "tuning": tuning },
            { "state": state, "face": at(1.0, 1.0, 1.0), "tuning": tuning },
        ]);
        requests
            .push(("StepFlight", json!({ "map": map, "step_ms": 90, "steps": 9, "filter": filter, "agents": agents })));
    }
    requests
}

fn on_decks() -> Vec<(&'static str, Value)> {
    let (stand, anchor) = (at(4.0, -4.5, 2.0), at(4.0, 4.5, 2.0));
    let tuning = json!({
        "speed": 2, "reserve_ms": 2000, "stop_margin_ms": 1500, "search_radius": 8, "spacing": 1.5, "deck_height": 1,
        "snap": { "radius": 0.75, "height": 1 },
    });
    let walker = json!({ "id": "7", "position": stand, "exit_anchor": anchor });
    let leaver = json!({ "id": "7", "position": stand, "exit_anchor": anchor, "exit_duration_ms": 3000 });
    let requests = [
        ("InspectDeck", json!({ "stand": stand })),
        ("FindDeckPath", json!({ "start": stand, "goal": anchor, "tuning": tuning })),
        (
            "PlanDeckWalks",
            json!({ "walkers": [walker], "occupied": [anchor], "pause_remaining_ms": 20_000, "seed": 1, "tuning": tuning }),
        ),
        (
            "PlanDeckReturns",
            json!({ "walkers": [leaver], "pause_remaining_ms": 20_000, "lag_ms": 90, "tuning": tuning }),
        ),
    ];
    let on_ferry = |(call, mut request): (_, Value)| {
        request["transport"] = json!("Ferry.wmo.vmo");
        request["pose"] = json!({ "position": at(9.0, 8.0, 7.0), "yaw": 1.5 });
        (call, request)
    };
    requests.map(on_ferry).into()
}

fn others() -> Vec<(&'static str, Value)> {
    let (camp, times) = (at(-100.0, 20.0, -90.0), json!({ "step_ms": 5000 }));
    let target = json!({
        "id": 2003, "map": "valley", "origin": camp, "max_candidates": 3, "order": [5, 4, 3, 2, 1],
        "live_objects": [{ "id": 9, "template_id": 2003, "position": camp }],
        "task_regions": [{ "kind": 1, "min": camp, "max": at(1.0, 30.0, 1.0), "map": "valley" }],
    });
    let mut requests = vec![
        ("ListMaps", json!({ "page_size": 2, "page_token": "house" })),
        ("ResolveCoordinate", json!({ "key": "keep" })),
        ("PlanNavigation", json!({ "map": "valley", "start": camp, "target": target, "stop_distance": 2 })),
        ("PlanNavigation", json!({ "map": "valley", "start": camp, "target": { "id": 2004 } })),
        ("PlanNavigation", json!({ "map": "valley", "start": camp, "task_id": 101, "times": times })),
        ("ResolveCoordinate", target),
        (
            "SampleCurve",
            json!({
                "map": "valley", "global_id": 1001, "speed": 9, "times": times, "reverse": true, "looping": true,
                "follow_chain": true, "level": true, "pacing": 2,
            }),
        ),
        ("SamplePatrol", json!({ "map": "valley", "patrol": "waypoint_data/1", "times": times, "seed": 1 })),
        ("CheckPatrols", json!({ "map": "valley", "only_broken": true })),
    ];
    let track = json!([{ "time_ms": 100, "position": at(9.0, 1.0, 2.0) }, { "time_ms": 600, "position": camp }]);
    requests.extend((1..=10).map(|mode| {
        let volley = json!({
            "mode": mode, "target_mode": mode, "fly_time_ms": 900, "tick_ms": 90, "parameter": 2, "up_axis": 1, "seed": 1,
            "source": { "position": at(1.0, 2.0, 3.0), "velocity": at(1.0, 1.0, 1.0) },
            "targets": [{ "track": track, "gone_at_ms": 800 }],
            "cluster": { "count": 2, "interval_ms": 50 }, "area": { "shape": 2, "half_extents": at(1.0, 2.0, 3.0) },
        });
        ("SimulateProjectile", volley)
    }));
    requests
}
