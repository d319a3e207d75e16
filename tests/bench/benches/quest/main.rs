//! Table lookups and curve samples, each timed as the whole of a call's work in the engine.

use glam::dvec3;
use waypost_bench::{at_most, grpc, mean_micros, read, timed};
use waypost_engine::budget::Budget;
use waypost_engine::curve::{CurveId, Pacing, Ride, RideOptions};
use waypost_engine::frame::GameVec;
use waypost_engine::resolve::{Key, Lookup, Tables, resolve};
use waypost_engine::times::Times;
use waypost_formats::curves::CurveFile;
use waypost_formats::tables::{read_coord_data, read_task_npcs};

const PASSES: usize = 20;

fn main() -> std::process::ExitCode {
    grpc::serve_echo_if_asked();
    let (bare_call, tables) = (grpc::bare_call_micros(), load());
    for (what, micros) in lookups(&tables).into_iter().chain(samples()) {
        at_most(&format!("{what} ({micros:.2} us), over a bare call"), micros / bare_call, 0.1);
    }
    waypost_bench::exit_code()
}

fn load() -> Tables {
    let load = || read_coord_data("coord_data.txt", &read("perfect-world/coord_data.txt")).table;
    let (coordinates, time) = timed(load);
    let rows: usize = coordinates.keys().map(|(_, rows)| rows).sum();
    at_most(&format!("milliseconds to load {rows} rows"), time.as_secs_f64() * 1e3, 100.0);
    let task_npcs = read_task_npcs("task_npc.data", &read("perfect-world/task_npc.data")).expect("a sound table");
    Tables { coordinates, task_npcs, ..Tables::default() }
}

/// Mean microseconds to find the 16 candidates nearest a player on the main map.
fn lookups(tables: &Tables) -> Vec<(String, f64)> {
    let origin = Some(GameVec(dvec3(1300.0, 220.0, 1000.0)));
    let look_up = |&key: &Key| {
        let lookup = Lookup { map: "world", origin, ..Lookup::new(key) };
        resolve(&[tables], &lookup, &mut Budget::unlimited()).expect("no deadline").candidates.len()
    };
    let keys: Vec<_> = tables.coordinates.keys().map(|(key, _)| key).collect();
    let (commonest, rows) = tables.coordinates.keys().max_by_key(|&(_, rows)| rows).expect("a row");
    vec![
        (format!("lookup, over all {} keys", keys.len()), mean_micros(&keys, PASSES, look_up)),
        (format!("lookup of the key with {rows} rows"), mean_micros(&[commonest; 500], PASSES, look_up)),
    ]
}

/// Mean microseconds to find one of the main map's curves, time a looping ride and take one sample.
fn samples() -> Vec<(String, f64)> {
    let bank = CurveFile::ServerPaths.read("path.sev", &read("perfect-world/world/path.sev")).expect("a sound file");
    let ids: Vec<_> = bank.curves().flatten().map(|curve| CurveId::Object(curve.object_id)).collect();
    let mut figures = Vec::new();
    for pacing in [Pacing::Original, Pacing::ConstantSpeed] {
        for elapsed_ms in [1234, u64::MAX] {
            let options = RideOptions { looping: true, pacing, ..RideOptions::at_speed(8.0) };
            let times = Times::At(vec![elapsed_ms]);
            let micros = mean_micros(&ids.repeat(10), PASSES, |&id| {
                let budget = &mut Budget::unlimited();
                Ride::new(&bank, id, options, budget).and_then(|ride| ride.samples(&times, 1, budget)).expect("a ride")
            });
            figures.push((format!("curve sample at {elapsed_ms} ms, {pacing:?} pacing"), micros));
        }
    }
    figures
}
