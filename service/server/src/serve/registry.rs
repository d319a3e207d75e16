//! The registry of metrics, with their help texts and buckets.

use metrics::{counter, describe_counter, describe_gauge, describe_histogram, gauge};
use metrics_exporter_prometheus::{Matcher, PrometheusBuilder, PrometheusHandle};

/// Seconds. Most calls take tens of microseconds, far below Prometheus's usual first bucket.
const CALL_BUCKETS: &[f64] = &[
    25e-6, 50e-6, 100e-6, 250e-6, 500e-6, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 60.0,
];
const LOAD_BUCKETS: &[f64] = &[0.001, 0.01, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0];

const COUNTERS: &[(&str, &str)] = &[
    ("grpc_server_started_total", "Calls started."),
    ("grpc_server_handled_total", "Calls finished, by status code."),
    ("grpc_server_msg_received_total", "Request messages received."),
    ("grpc_server_msg_sent_total", "Reply messages sent."),
    ("waypost_path_outcomes_total", "Path queries answered, by map and outcome."),
    ("waypost_journey_outcomes_total", "Journeys planned, by outcome."),
    ("waypost_sight_lines_total", "Sight lines answered, by whether they were blocked."),
    ("waypost_probed_points_total", "Points probed for ground, ceiling and liquid."),
    ("waypost_deck_decisions_total", "Passengers planned for, by model, kind of plan and decision."),
    ("waypost_item_errors_total", "Items of batches and streams that failed alone, by reason."),
    ("waypost_shed_total", "Calls and stream items refused because of overload."),
    ("waypost_panics_total", "Panics, each of which failed one call or one load."),
    ("waypost_cache_lookups_total", "Lookups in the cache, by kind and result."),
    ("waypost_cache_evictions_total", "Entries dropped from the cache to make room."),
    ("waypost_loads_total", "Loads from the data folders, by kind and result."),
    ("waypost_customizations_total", "Filters that an index was adapted to, because they were in steady use."),
    ("waypost_reloads_total", "Scans of the data folders since the first."),
];
const GAUGES: &[(&str, &str)] = &[
    ("waypost_build_info", "Always 1, with the release as a label."),
    ("waypost_calls_in_flight", "Calls and streams being served."),
    ("waypost_calls_waiting", "Calls and stream items that are queued, on a worker or waiting for a load."),
    ("waypost_in_flight_bytes", "Memory reserved for large requests and replies."),
    ("waypost_cache_bytes", "The weight of what is in the cache."),
    ("waypost_cache_capacity_bytes", "The most that the cache holds."),
    ("waypost_maps", "Maps in the catalog, loaded or not."),
    ("waypost_problems", "Files and settings that could not be used."),
    ("process_resident_memory_bytes", "Resident memory, on Linux."),
];
const HISTOGRAMS: &[(&str, &str)] = &[
    ("grpc_server_handling_seconds", "Time from a call's headers to its status."),
    ("waypost_load_seconds", "Time to load, by kind."),
    ("waypost_index_seconds", "Time to build a map's index."),
];

/// Installs the registry. Its owner must call [`PrometheusHandle::run_upkeep`] regularly, or samples pile up.
pub(super) fn install() -> anyhow::Result<PrometheusHandle> {
    let handle = PrometheusBuilder::new()
        .set_buckets(LOAD_BUCKETS)?
        .set_buckets_for_metric(Matcher::Prefix("grpc_server".to_owned()), CALL_BUCKETS)?
        .install_recorder()?;
    COUNTERS.iter().for_each(|&(name, help)| describe_counter!(name, help));
    GAUGES.iter().for_each(|&(name, help)| describe_gauge!(name, help));
    HISTOGRAMS.iter().for_each(|&(name, help)| describe_histogram!(name, help));
    // A series that appears only with its first event hides that event from `rate`.
    for name in [
        "waypost_shed_total",
        "waypost_panics_total",
        "waypost_cache_evictions_total",
        "waypost_customizations_total",
        "waypost_reloads_total",
    ] {
        counter!(name).increment(0);
    }
    for (kind, result) in
        ["map", "deck", "tables", "patrols", "links"].iter().flat_map(|&kind| [(kind, "loaded"), (kind, "failed")])
    {
        counter!("waypost_loads_total", "kind" => kind, "result" => result).increment(0);
    }
    gauge!("waypost_build_info", "version" => env!("CARGO_PKG_VERSION")).set(1);
    Ok(handle)
}

/// Sets the gauges that describe the process.
pub(super) fn measure_process() {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next());
    if let Some(kibibytes) = resident.and_then(|kibibytes| kibibytes.parse::<f64>().ok()) {
        gauge!("process_resident_memory_bytes").set(kibibytes * 1024.0);
    }
}
